// The array view: a card for each array on the stage, and under it one rule with its grids.

import { makeArrow, setText } from "../graph/cards.js";
import { data, isLeaf, isLiteral } from "../core/data.js";
import { html, setClasses, svg } from "../core/dom.js";
import { EdgeScene } from "./edges.js";
import { sayMisread } from "../core/fields.js";
import { Grid, isHeatMap, rowsAndColumns } from "./grid.js";
import {
  addedBy,
  arrayCards,
  arrayRules,
  beatOfRule,
  computedCards,
  entryName,
  gradientsOf,
  localsOf,
  seedBeat,
  rowSoftmax,
  valuesOf,
} from "./model.js";
import { accountOfGradient, accountOfValue } from "./pointing.js";
import { state } from "../core/state.js";

/**
 * @typedef {import("./model.js").Part} Part
 * @typedef {{card: number, what: string, place: number}} Pointed
 * @typedef {{open: (rule: number, place: number) => void, edit: (leaf: number) => void,
 *   drag: (handle: HTMLElement, leafOf: () => number | null) => void}} ArrayActions
 */

const [CARD_TITLE, CARD_MARGIN] = [24, 6]; // as in array_content.py
const [RULE_CELL, RULE_MAP, RULE_TYPE] = [/** @type {import("../core/data.js").Point} */ ([88, 30]), 170, 20];

export class ArrayView {
  /** @param {import("./model.js").Arrays} arrays */
  constructor({ size, items, links }) {
    this.view = { size, items };
    this.links = links;
    /** @type {ArrayActions | null} */
    this.actions = null;
    /** What the pointer or the keyboard was last on, and at which beat. @type {(Pointed & {beat: number}) | null} */
    this.pointed = null;
    this.grids = arrayCards.map(({ shape, kind }, card) =>
      ["value", "grad"]
        .slice(0, kind === "constant" ? 1 : 2)
        .map((what) => new Grid({ card, what }, shape, items[card].cell, shape.length ? 13 : 15)),
    );
    this.cards = items.map((_, card) => this.makeCard(card));
    this.arrows = links.map(makeArrow);
    this.element = svg("g", { class: "scene arrays" }, this.arrows, this.cards);
    /** The grids of the equation, of which the first is its result. @type {Grid[]} */
    this.parts = [];
    this.panel = { beat: -1, picture: html("p"), lines: html("div", { id: "entry-sum", role: "status" }) };
  }

  /** @param {number} card */
  makeCard(card) {
    const [{ at, width, height, second }, { name, tag, shape, kind }] = [this.view.items[card], arrayCards[card]];
    const [title, about] = [
      svg("text", { class: "title", x: CARD_MARGIN, y: 17 }),
      `${tag} ${shape.length === 1 ? `(${shape},)` : shape.join("×")}`,
    ];
    setText(title, name, "bold 17px", width - 2 * CARD_MARGIN - 8 * about.length);
    const left = (width - this.grids[card][0].width - second[0]) / 2;
    this.grids[card].forEach((grid, n) => {
      grid.element.setAttribute("transform", `translate(${left + n * second[0]} ${CARD_TITLE + n * second[1]})`);
    });
    return svg(
      "g",
      {
        class: `card ${kind === "leaves" ? "leaf" : ""}`,
        transform: `translate(${at[0] - width / 2} ${at[1] - height / 2})`,
      },
      svg("rect", { width, height, rx: 8 }),
      [title, svg("text", { class: "about", x: width - CARD_MARGIN, y: 17, "text-anchor": "end" }, about)],
      this.grids[card].map(({ element }) => element),
    );
  }

  /** @param {ArrayActions} actions */
  connect(actions) {
    this.actions = actions;
    for (const grid of this.grids.flat()) this.listenTo(grid);
  }

  /** @param {Grid} grid */
  listenTo(grid) {
    const [{ card, what }, { element }] = [grid.shows, grid];
    const point = (/** @type {number} */ place) => {
      this.pointed = { card, what, place: (grid.cursor = place), beat: state.beat };
      this.showPointed();
    };
    const leafOf = (slot = arrayCards[card].slots[grid.cursor]) =>
      what === "value" && slot >= 0 && !isLiteral(slot) && isLeaf(slot) ? slot : null;
    const act = () => {
      const [leaf, rule] = [leafOf(), what === "grad" ? this.rulesInto(card).at(-1) : undefined];
      if (leaf !== null) this.actions?.edit(leaf);
      else if (what === "value" && arrayCards[card].kind === "leaves")
        sayMisread("The root does not use this entry, so changing it would change nothing.");
      else if (rule && !state.open.size) this.actions?.open(arrayRules.indexOf(rule), grid.cursor);
    };
    element.onpointerdown = element.onpointermove = (event) =>
      (event.buttons && event.type !== "pointerdown") || point(grid.placeUnder(event));
    element.onclick = act;
    element.onmousedown = (event) => event.preventDefault(); // with the focus, it would take the arrow keys
    element.onfocus = () => point(grid.cursor);
    element.onkeydown = (event) => {
      const move = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
      const [row, column] = grid.cellOf(grid.cursor);
      if (move) point(grid.placeAt(row + move[0], column + move[1]));
      else if (event.key === "Enter") act();
      else return;
      event.preventDefault();
    };
    const { name, gradientName, kind } = arrayCards[card];
    if (kind === "leaves" && what === "value") this.actions?.drag(element, leafOf);
    Object.assign(element, {
      role: "button",
      tabIndex: 0,
      ariaLabel: `${what === "grad" ? gradientName : name}: its entries`,
    });
  }

  /** The rule of this beat, if it has one. */
  get rule() {
    return arrayRules[state.beat - seedBeat - 1];
  }

  /** The card that this beat computes, or whose call it goes back through. */
  get card() {
    return this.rule?.card ?? computedCards[state.beat - 1] ?? arrayCards.length - 1;
  }

  /** The rules that have added to an array's gradient so far. @param {number} card */
  rulesInto(card) {
    return arrayRules.filter(({ operand }, n) => operand === card && beatOfRule(n) <= state.beat);
  }

  /** A quiz holds back what it has yet to ask for. @param {number[]} numbers */
  revealed(numbers) {
    const isAsked = (/** @type {number} */ place) => state.open.has(`entry ${place}`);
    const first = numbers.findIndex((_, place) => isAsked(place));
    return numbers.map((x, place) => (state.open.size && (first < 0 || place >= first) ? null : x));
  }

  update() {
    const { frame, beat } = state;
    if (this.panel.beat !== beat) sayMisread("");
    this.grids.forEach(([values, gradients], card) => {
      const [computedAtBeat, rules] = [computedCards.indexOf(card) + 1, this.rulesInto(card)];
      const isWaiting = computedAtBeat > beat || (computedAtBeat === beat && state.open.size > 0);
      values.update(isWaiting ? null : valuesOf(frame, card));
      const known = state.open.size ? rules.filter((rule) => rule !== this.rule) : rules;
      const isRoot = card === arrayCards.length - 1 && beat >= seedBeat;
      gradients?.update(isRoot ? [1] : known.length ? addedBy(frame, card, known) : null);
      const toCome = arrayRules.filter(({ operand }) => operand === card).length > known.length;
      gradients?.element.classList.toggle("summing", toCome);
      setClasses(this.cards[card], {
        waiting: isWaiting,
        now: beat && card === this.card,
        receiving: card === this.rule?.operand,
        wrong: rules.some(({ yours }) => yours && !yours.isRight),
      });
    });
    this.links.forEach(({ from, to }, n) => {
      const isOn = to === this.card && beat > 0 && beat !== seedBeat && from === (this.rule?.operand ?? from);
      this.arrows[n].classList.toggle("now", isOn);
    });
  }

  /** The heading and the working of this beat. @param {boolean} editable */
  describe(editable) {
    const { beat } = state;
    const [{ rule }, { name, gradientName, definition }] = [this, arrayCards[this.card]];
    if (!beat || beat === seedBeat) {
      this.parts = [];
      this.panel.beat = beat;
      const start = [
        "Each card is an array, with its values and then its gradient. Each step applies one matrix rule.",
        "Point at an entry of a gradient to see what made it. Click it to step through its scalar edges.",
        `Press Next or →, or Space to play.${editable ? " Click or drag an entry of a green array to change it." : ""}`,
      ];
      const said = beat
        ? [`${gradientName} = 1. Below, a d before a name means the gradient of ${name} by that array.`]
        : start;
      this.showPointed();
      return {
        title: beat ? "Backward: start at the root" : "Start",
        working: [...said.map((each) => html("p", {}, each)), this.panel.lines],
        said: said[0],
      };
    }
    if (this.panel.beat !== beat) this.layOutPanel();
    this.parts.forEach((grid, n) => grid.update(n ? this.numbersOf(grid.shows) : this.revealed(this.result)));
    const hidesShape = state.open.has("shape");
    this.showPointed();
    // An edit can make a tie that the rule, as it is written, does not allow for.
    const isNewTie =
      rule &&
      /^m..imum$/.test(arrayCards[rule.card].tag) &&
      !rule.text.includes("==") &&
      localsOf(state.frame, rule).includes(0.5);
    const words = [rule?.remark, isNewTie && "Where the two tie, each gets half."].filter(Boolean).join(" ");
    const remark = words ? [html("p", { class: "muted" }, words)] : [];
    const shapes = rule && arrayCards[rule.operand].shape.length ? `   (${rule.shapes})` : "";
    const title = hidesShape ? `Backward: through ${definition}` : rule ? `${rule.text}${shapes}` : definition;
    return {
      title,
      working: hidesShape ? [] : [...remark, this.panel.picture, this.panel.lines],
      said: rule?.remark ?? "",
    };
  }

  get result() {
    const { rule } = this;
    if (rule?.yours) return gradientsOf(state.frame, rule.operand);
    return rule ? addedBy(state.frame, rule.operand, [rule]) : valuesOf(state.frame, this.card);
  }

  /** @param {{card: number, what: string}} part */
  numbersOf({ card, what }) {
    const { frame } = state;
    if (what === "grad") return gradientsOf(frame, card);
    if (what === "local")
      return localsOf(frame, this.rule).map((x, place) => (arrayCards[card].slots[place] < 0 ? null : x));
    return what === "value" ? valuesOf(frame, card) : rowSoftmax(frame, card);
  }

  layOutPanel() {
    const { rule, card } = this;
    const result = rule
      ? { card: rule.operand, what: "grad", name: arrayCards[rule.operand].gradientName }
      : { card, what: "value", name: arrayCards[card].name };
    const right = rule?.parts ?? arrayCards[card].parts;
    const yours = rule?.yours;
    const beside = yours ? [{ ...result, what: "yours", name: yours.name }, yours.isRight ? "=" : "≠"] : [];
    const isWhole = !yours || rule.sign === "="; // or else the rule gives only the last share of the true gradient
    const truly = [...(right[0] === "from" ? [] : [rule?.sign ?? "="]), ...right];
    const parts = [...beside, yours ? { ...result, name: `true ${result.name}` } : result, ...(isWhole ? truly : [])];
    /** @param {{card: number, what: string}} part */
    const shapeOf = ({ card, what }) => (yours && what === "yours" ? yours : arrayCards[card]).shape;
    // Where one grid is a heat map, all of them take one size of cell, so that their shapes can be compared.
    const shapes = parts.flatMap((part) => (typeof part === "string" ? [] : [shapeOf(part)]));
    const longest = Math.max(...shapes.filter(isHeatMap).flatMap(rowsAndColumns));
    const side = Math.min(22, RULE_MAP / longest);
    let [x, tallest] = [2, 30];
    this.parts = [];
    const elements = parts.map((part) => {
      const left = x;
      if (typeof part === "string") {
        x += 14 + 12 * part.length;
        return svg("text", { class: "sign", x: (left + x) / 2, y: 7 }, part);
      }
      const shape = shapeOf(part);
      const grid = new Grid(part, shape, isHeatMap(shape) ? [side, side] : RULE_CELL, RULE_TYPE);
      if (yours && part.what === "yours") {
        grid.update(yours.numbers.map(Number));
        grid.element.classList.toggle("wrong", !yours.isRight);
      } else {
        this.parts.push(grid);
        this.listenTo(grid);
      }
      x += Math.max(grid.width, 10 * part.name.length) + 10;
      tallest = Math.max(tallest, grid.height);
      const middle = (left + x) / 2;
      grid.element.setAttribute("transform", `translate(${middle - grid.width / 2} ${-grid.height / 2})`);
      return [svg("text", { class: "name", x: middle, y: -grid.height / 2 - 8 }, part.name), grid.element];
    });
    const viewBox = `0 ${-tallest / 2 - 28} ${x + 2} ${tallest + 32}`;
    this.panel.beat = state.beat;
    this.panel.picture = svg("svg", { id: "rule", viewBox, style: `max-height: ${1.35 * (tallest + 32)}px` }, elements);
  }

  /** Until an entry is pointed at, the first of the result serves as the example. In a quiz, the one that is asked for does. */
  showPointed() {
    const { frame, open, beat } = state;
    const asked = Number(
      [...open].find((key) => key.startsWith("entry"))?.split(" ")[1] ?? this.rule?.yours?.worst ?? 0,
    );
    const usual = this.parts.length ? { ...this.parts[0].shows, place: asked } : null;
    const pointed = this.pointed?.beat === beat && !open.size ? this.pointed : usual;
    const account = pointed && !open.has("shape") ? this.accountOf(frame, pointed) : null;
    for (const grid of [...this.grids.flat(), ...this.parts]) {
      const { card, what } = grid.shows;
      const isPointed = account && pointed?.card === card && pointed.what === what;
      grid.light(account?.lit.get(`${card} ${what}`) ?? [], isPointed ? pointed.place : null);
    }
    const lines = open.size ? [] : (account?.lines ?? []);
    this.panel.lines.replaceChildren(...lines.map((line) => html("div", {}, line)));
  }

  /** Null for an entry that has no number yet. @param {import("../core/frame.js").Frame} frame @param {Pointed} pointed */
  accountOf(frame, { card, what, place }) {
    if (!arrayCards[card].slots.length) return null;
    if (what === "value") return computedCards.indexOf(card) < state.beat ? accountOfValue(frame, card, place) : null;
    const isOfThisRule = this.rule?.operand === card;
    const rules = what !== "grad" ? [] : isOfThisRule ? [this.rule] : this.rulesInto(card);
    if (!rules.length) return null;
    const sign = isOfThisRule ? this.rule.sign : "=";
    return accountOfGradient(frame, rules, place, addedBy(frame, card, rules)[place], sign);
  }

  /** The scalar edges behind one entry of this beat's rule. Null if it has none. @param {number | null} place */
  edgesOf(place) {
    const scene =
      this.rule && place !== null && place in arrayCards[this.rule.operand].slots
        ? new EdgeScene(this.rule, place)
        : null;
    return scene?.steps.length ? scene : null;
  }

  /** @param {number} place */
  entryTitle(place) {
    return entryName(arrayCards[this.rule.operand].gradientName, this.rule.operand, place);
  }

  /** A node whose source line is this beat's. */
  get node() {
    return arrayCards[this.card].slots.findLast((slot) => slot >= 0 && !isLiteral(slot)) ?? 0;
  }
}

export const makeArrayView = () => (data.arrays ? new ArrayView(data.arrays) : null);
