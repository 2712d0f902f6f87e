// The menu of the visitor's earlier work, and of our examples.

import { byId, html } from "./dom.js";
import { earlierWork, MODES } from "./work.js";

/** @typedef {import("./work.js").Draft} Draft */

const SAYS_LITTLE = /^(# %%|import |from \S+ import |[%!]|\W*$)/;

/** @param {import("./work.js").Mode} mode */
const tabName = (mode) => byId(`mode-${mode}`).parentElement?.textContent?.trim() ?? "";
/** @param {Draft} draft */
const linesOf = ({ text }) => text.split("\n").map((line) => line.trim());

/** Its file's name, or else its first line that no other piece has. @param {Draft} draft @param {Draft[]} all */
function titleOf(draft, all) {
  if (draft.file) return draft.file;
  if (draft.mode === "formula") return linesOf(draft).filter(Boolean).join("; ");
  const elsewhere = new Set(all.filter((each) => each.family !== draft.family).flatMap(linesOf));
  const telling = linesOf(draft).filter((line) => !SAYS_LITTLE.test(line));
  return telling.find((line) => !elsewhere.has(line)) ?? telling.at(-1) ?? draft.text.trim();
}

/** @param {Draft} draft */
function detailsOf(draft) {
  const lines = linesOf(draft).length;
  const size = draft.mode === "formula" ? draft.quiz && "quiz" : `${lines} line${lines > 1 ? "s" : ""}`;
  const when = draft.time && new Date(draft.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return [tabName(draft.mode), size, when].filter(Boolean).join(" · ");
}

/** @param {(piece: Draft, isExample: boolean) => void} open */
export function fillMenu(open) {
  /** @param {Draft} piece @param {boolean} isExample @param {(Node | string)[]} label */
  function item(piece, isExample, ...label) {
    const onclick = () => {
      byId("menu").hidePopover();
      open(piece, isExample);
    };
    return html("button", { onclick }, ...label);
  }
  const drafts = earlierWork();
  byId("menu").replaceChildren(
    ...(drafts.length ? [html("h2", {}, "Your earlier work")] : []),
    ...drafts.map((each) =>
      item(each, false, html("span", {}, titleOf(each, drafts).slice(0, 80)), html("small", {}, detailsOf(each))),
    ),
    ...MODES.flatMap((mode) => [
      html("h2", {}, tabName(mode)),
      ...BUILT.examples.filter((each) => each.mode === mode).map((each) => item(each, true, each.title)),
    ]),
  );
}
