// The program's own Graphviz drawings: a row of small ones, and one of them in place of our page.

import { byId, html } from "./dom.js";

/** @typedef {import("./python.js").Drawing} Drawing */

/** In an `img`, a drawing can run no script and follow no link. @param {string} svg @param {string} alt */
const picture = (svg, alt) => html("img", { alt, src: `data:image/svg+xml,${encodeURIComponent(svg)}` });

export class Drawings {
  /** @param {import("./python.js").Python} python @param {(line: number) => number | null} lineNow */
  constructor(python, lineNow) {
    this.python = python;
    this.lineNow = lineNow;
    /** @type {Drawing[]} */
    this.all = [];
    /** Null while our page is on show. @type {Drawing | null} */
    this.chosen = null;
    this.hasPage = this.busy = false;
  }

  /** @param {Drawing[]} all @param {boolean} hasPage */
  show(all, hasPage) {
    [this.all, this.hasPage] = [all, hasPage];
    this.choose(hasPage ? null : (all.at(-1) ?? null));
    this.layOut();
  }

  /** One at a time, so that other work need not wait for them all. */
  async layOut() {
    const next = [this.chosen, ...this.all].find((each) => each && !(each.svg ?? each.refusal));
    if (this.busy || !next) return;
    this.busy = true;
    const { svg, refusal, stopped } = await this.python.ask({
      job: "drawing",
      source: next.source,
      engine: next.engine,
    });
    Object.assign(next, { svg, refusal });
    this.busy = false;
    this.showRow();
    if (next === this.chosen) this.showChosen();
    if (!(stopped && this.all.includes(next))) this.layOut();
  }

  /** @param {Drawing | null} drawing */
  choose(drawing) {
    this.chosen = drawing;
    this.showRow();
    this.showChosen();
  }

  showRow() {
    const row = byId("drawings");
    const [focused, scrolled] = [
      [...row.children].findIndex((each) => each === document.activeElement),
      row.scrollLeft,
    ];
    /** @param {Drawing | null} drawing @param {(Node | string)[]} content */
    const tile = (drawing, ...content) =>
      html("button", { ariaPressed: String(drawing === this.chosen), onclick: () => this.choose(drawing) }, ...content);
    const tiles = this.all.map((each) => {
      const line = each.line && this.lineNow(each.line);
      const small = each.svg ? picture(each.svg, "") : html("span", {}, each.refusal ? "not drawn" : "…");
      return tile(each, small, line ? `Line ${line}` : "Drawing");
    });
    row.replaceChildren(...(this.hasPage && tiles.length ? [tile(null, "stepgrad's page")] : []), ...tiles);
    row.scrollLeft = scrolled;
    /** @type {HTMLElement | undefined} */ (row.children[focused])?.focus();
  }

  showChosen() {
    const { svg, refusal } = this.chosen ?? {};
    const stage = byId("drawing");
    const said = html("p", {}, refusal ? `This was not drawn. ${refusal}` : "Drawing…");
    const whole = svg && Object.assign(picture(svg, "Your drawing"), { title: "Click to zoom" });
    if (whole) whole.onclick = () => stage.classList.toggle("zoomed");
    Object.assign(stage, { hidden: !this.chosen, className: "" }).replaceChildren(whole || said);
  }
}
