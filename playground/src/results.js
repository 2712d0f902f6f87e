// What comes back from a run or a check, other than a page.

import { byId, html } from "./dom.js";

const MOST_OUTPUT = 100_000; // characters

let [output, drawing] = ["", 0];

// eslint-disable-next-line no-control-regex
const TERMINAL_CODES = /\x1b\[[\d;]*[A-Za-z]/g;

/** After a carriage return a line is written anew, as a progress bar's is. @param {string} text @param {boolean} afresh */
export function print(text, afresh = false) {
  const before = afresh ? "" : output;
  const open = before.lastIndexOf("\n") + 1;
  const lines = (before.slice(open) + text.replace(TERMINAL_CODES, "")).split("\n");
  const rewritten = lines.map((line) => line.slice(line.replace(/\r+$/, "").lastIndexOf("\r") + 1));
  output = before.slice(0, open) + rewritten.join("\n");
  if (output.length > MOST_OUTPUT) output = `…\n${output.slice(-MOST_OUTPUT / 2)}`;
  drawing ||= requestAnimationFrame(() => {
    drawing = 0;
    byId("printed").hidden = !output;
    byId("output").textContent = output;
    byId("output").scrollTop = byId("output").scrollHeight;
  });
}

/** @param {import("./python.js").Note} note @param {((line: number) => void) | null} goTo @param {Node[]} more */
export function noteElement({ severity, kind, message, line }, goTo, ...more) {
  const place = html(
    goTo ? "button" : "span",
    { className: "line", onclick: () => line && goTo?.(line) },
    `Line ${line}`,
  );
  const words = html("p", {}, ...(line ? [place, " "] : []), ...(kind ? [html("b", {}, kind), " "] : []), message);
  return html("div", { className: `note ${severity}` }, words, ...more);
}

/** @param {import("./python.js").Fault} fault @returns {import("./python.js").Note} */
export const asNote = ({ op, mistake, message, line }) => ({
  severity: "problem",
  kind: `${op} (${mistake})`,
  message,
  line,
});

/**
 * @param {import("./python.js").Report} report
 * @param {import("./python.js").Note[]} notes
 * @param {((line: number) => void) | null} goTo
 */
export function reportElements({ headline, header, rows, faults, remarks }, notes, goTo) {
  /** @param {string} verdict */
  const cell = (verdict) => {
    const [className, sign] =
      verdict === "right" ? ["right", "✓ "] : /^(–|needs|absent|not tried)/.test(verdict) ? ["", ""] : ["wrong", "✗ "];
    return html("td", { className }, sign + verdict);
  };
  const head = html("tr", {}, ...header.map((title) => html("th", {}, title)));
  const body = rows.map(([op, forward, backward]) =>
    html(
      "tr",
      {},
      html("td", {}, html("code", {}, op)),
      header[1] === "forward" ? cell(forward) : html("td", {}, forward),
      cell(backward),
    ),
  );
  return [
    html("h2", {}, headline),
    ...(rows.length ? [html("table", {}, head, ...body)] : []),
    ...faults.map((fault) =>
      noteElement(
        asNote(fault),
        goTo,
        html("pre", {}, fault.source),
        html("p", {}, html("i", {}, "Hint: "), fault.hint),
      ),
    ),
    ...notes.map((note) => noteElement(note, goTo)),
    ...remarks.map((remark) => html("p", {}, remark)),
  ];
}

/** A file of its own, in the site's styles. @param {import("./python.js").Report} report @param {import("./python.js").Note[]} notes */
export function reportPage(report, notes) {
  const parts = [
    html("title", {}, report.headline),
    byId("style"),
    html("article", { id: "report" }, ...reportElements(report, notes, null)),
  ];
  return `<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">${parts.map((part) => part.outerHTML).join("")}`;
}
