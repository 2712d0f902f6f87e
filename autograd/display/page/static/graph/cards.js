// A card and an arrow, as the scenes and the close-up draw them.

import { data, isLeaf, isLiteral, nodes, sideOf } from "../core/data.js";
import { setClasses, svg } from "../core/dom.js";
import { numberText, tone } from "../core/format.js";
import { OWN_GATE } from "../core/frame.js";
import { rankOf, sweepOf } from "../core/mode.js";
import { computedAt, derivativeAt } from "../core/timeline.js";

/** @typedef {import("../core/timeline.js").Moment} Moment */

const INSET = 7;
const ruler = document.createElement("canvas").getContext("2d");

/** One that is taller than usual stands for several, and gets previous and next. @param {import("../core/data.js").Item} item */
export function makeCard({ at: [x, y], width, height, depth }) {
  /** @param {string} name @param {string} side @param {number} line */
  const text = (name, side, line) =>
    svg("text", { class: name, x: side === "end" ? width - INSET : INSET, y: 19 + 22 * line, "text-anchor": side });
  const top = data.card.height;
  /** @param {string} name @param {number} left @param {string} sign */
  const button = (name, left, sign) =>
    svg(
      "g",
      { class: `turn ${name}`, transform: `translate(${left} ${top})` },
      svg("rect", { width: 30, height: height - top - 2, rx: 7 }),
      svg("text", { x: 15, y: 18, "text-anchor": "middle" }, sign),
    );
  const count = svg("text", { class: "which", x: width / 2, y: top + 17, "text-anchor": "middle" });
  return svg(
    "g",
    { class: `card ${depth ? "group" : ""}`, transform: `translate(${x - width / 2} ${y - height / 2})` },
    svg(
      "g",
      { class: "face" },
      svg("rect", { width, height, rx: 9 }),
      [text("title", "start", 0), text("tag", "end", 0), text("value", "end", 1), text("grad", "end", 2)],
      height > top ? count : [],
    ),
    height > top ? [button("earlier", 2, "‹"), button("later", width - 32, "›")] : [],
  );
}

/**
 * Text that is too wide, in this computer's font or after an edit, is squeezed.
 * @param {Element} element @param {string} text @param {string} font as in page.css @param {number} room
 */
export function setText(element, text, font, room) {
  if (element.textContent === text) return;
  element.textContent = text;
  if (widthOf(text, font) > room) element.setAttribute("textLength", String(room));
  else element.removeAttribute("textLength");
  element.setAttribute("lengthAdjust", "spacingAndGlyphs");
}

/** @param {string} text @param {string} font */
function widthOf(text, font) {
  if (!ruler) return 0;
  ruler.font = `${font} Helvetica, Arial, sans-serif`;
  return ruler.measureText(text).width;
}

/** Its operation, with this pass's plain numbers. A product with a network's input follows the edits to that. @param {number} node @param {Moment} moment */
export const tagOf = (node, moment) =>
  nodes.tag[node]?.replace(/\t(\d)/g, (_, slot) => numberText(moment.frame.value[nodes.operands[node][slot]])) ??
  `× ${numberText(moment.frame.value[nodes.operands[node].find(isLiteral) ?? 0])}`;

/**
 * @param {HTMLElement} card @param {number} width @param {[title: string, tag: string]} words
 * @param {number | string} shown the node whose numbers it shows, or a line to stand in their place @param {Moment} moment
 */
export function updateCard(card, width, [title, tag], shown, moment) {
  const [titleText, tagText, valueText, gradText] = card.querySelectorAll(".title, .tag, .value, .grad");
  const room = width - 2 * INSET;
  tagText.textContent = tag;
  setText(titleText, title, "bold 17px", room - widthOf(tag && ` ${tag}`, "17px"));
  valueText.classList.toggle("detail", typeof shown === "string");
  if (typeof shown === "string") {
    setText(gradText, "", "20px", room);
    return setText(valueText, shown, "15px", room);
  }
  const [waiting, value] = [computedAt[shown] > moment.valuesKnown, moment.frame.value[shown]];
  const { grad, finished } = derivativeAt(moment, shown);
  setText(valueText, waiting ? "" : numberText(value), "20px", room);
  valueText.classList.toggle("broken", !Number.isFinite(value));
  setText(gradText, grad === null ? "" : numberText(grad) + (finished ? "" : " +…"), "bold 20px", room);
  gradText.setAttribute("class", `grad ${tone(grad ?? 0)} ${finished ? "" : "summing"}`);
  setClasses(card, { waiting, leaf: isLeaf(shown) });
}

/** @param {Pick<import("../core/data.js").Edge, "curve" | "tip" | "label">} edge */
export function makeArrow({ curve, tip, label }) {
  const base = curve[curve.length - 1];
  const angle = (Math.atan2(tip[1] - base[1], tip[0] - base[0]) * 180) / Math.PI;
  const d = `M${curve[0]} C${curve.slice(1).join(" ")}`;
  const words = [svg("tspan", { class: "local" }), svg("tspan", { class: "side", dx: 3 })];
  return svg(
    "g",
    { class: "edge" },
    svg("path", { class: "glow", d }),
    svg("path", { class: "line", d }),
    svg("path", { class: "head", d: "M0 0L-10 -4.5V4.5z", transform: `translate(${tip}) rotate(${angle})` }),
    label ? svg("text", { x: label[0], y: label[1] + 5, "text-anchor": "middle" }, words) : [],
  );
}

/**
 * An edge shows its local derivative from the step that uses it, in smaller type if it has outgrown its room.
 * @param {HTMLElement} arrow @param {number | undefined} step @param {Moment} moment
 */
export function updateArrow(arrow, step, moment, digits = 9) {
  const local = step !== undefined && rankOf(step) < moment.localsKnown ? moment.frame.local[step] : null;
  const lit = arrow.classList.contains("lit");
  arrow.setAttribute("class", `edge ${local === null ? "" : `known ${tone(local)}`}`);
  setClasses(arrow, {
    lit,
    closed: local !== null && sweepOf(moment.frame).closed[step ?? 0] === OWN_GATE,
    now: step === moment.step,
  });
  const weight = local === null ? 1.4 : 1.2 + Math.min(2.6, Math.log1p(Math.abs(local)) || 0);
  arrow.children[1].setAttribute("stroke-width", weight.toFixed(1));
  const [label, text] = [arrow.querySelector(".local"), local === null ? "" : numberText(local)];
  label?.replaceChildren(text);
  label?.setAttribute("font-size", `${Math.min(1, (digits + 1) / text.length)}em`);
  arrow.querySelector(".side")?.replaceChildren(step === undefined ? "" : sideOf(step));
}
