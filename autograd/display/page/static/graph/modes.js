// The switch between reverse and forward mode, and what the whole gradient costs in each.

import { byBirth, data, leaves, root, steps, unpacked } from "../core/data.js";
import { byId, html, inputById } from "../core/dom.js";
import { countText } from "../core/format.js";
import { isForward, mode } from "../core/mode.js";
import { wholeName } from "./places.js";

const MOST_OFFERED = 100; // leaves in the menu. Any other is offered once it has been chosen

/** @param {number | null} chosen */
export function showModes(chosen) {
  const extra = [mode.tangent, chosen].filter((node) => node !== null && node <= root);
  const offered = new Set([...firstLeaves, ...extra.map(Number)]);
  const menu = inputById("mode");
  if (menu.dataset.offered !== String([...offered])) {
    menu.dataset.offered = String([...offered]);
    menu.replaceChildren(
      html("option", { value: "" }, "Reverse mode"),
      ...[...offered].map((node) => html("option", { value: node }, `Forward mode from ${wholeName(node)}`)),
    );
  }
  menu.value = String(mode.tangent ?? "");
  // Once both modes have been seen, their costs stay in front.
  if (isForward()) document.body.classList.add("comparing");
  showCosts();
}

const firstLeaves = leaves.toSorted(byBirth).slice(0, MOST_OFFERED);
const parameterCount = unpacked(data.parameters).length;

/** A pass multiplies once on each edge. It gives all the derivatives of one node, or all by one. */
function showCosts() {
  /** @param {string} name @param {number} passes @param {boolean} isOn */
  const cost = (name, passes, isOn) =>
    html(
      "tr",
      { "aria-current": isOn },
      html("th", { scope: "row" }, name),
      [passes, passes * steps.node.length].map((n) => html("td", {}, n.toLocaleString("en-US"))),
    );
  const noun = parameterCount < leaves.length ? "parameter" : "variable";
  byId("cost-title").textContent = `The gradient by ${countText(BigInt(parameterCount), noun)}`;
  byId("costs").replaceChildren(cost("Reverse", 1, !isForward()), cost("Forward", parameterCount, isForward()));
}
