// The two pictures of the scalar graph: a laid-out place, and the close-up.

import { makeArrow, makeCard, tagOf, updateArrow, updateCard } from "./cards.js";
import {
  data,
  firstStepFrom,
  isLeaf,
  isLiteral,
  nodes,
  operandOf,
  root,
  steps,
  stepsFrom,
  stepsInto,
} from "../core/data.js";
import { setClasses, svg } from "../core/dom.js";
import { countText } from "../core/format.js";
import { giverOf, isForward, receiverOf } from "../core/mode.js";
import { chainOf, entryOf, nodesIn, shownName, titleOf } from "./places.js";
import { computedAt, seed } from "../core/timeline.js";

/** @typedef {import("../core/timeline.js").Moment} Moment */

const MOST_VISITS = 1500; // in the search for the instances that belong together

export class Scene {
  /** @param {import("./places.js").Place} place */
  constructor(place) {
    this.place = place;
    this.view = place.view;
    this.cards = this.view.items.map(makeCard);
    this.arrows = this.view.edges.map(makeArrow);
    /** The node or entry that each card is showing. */
    this.shown = place.instances.map((each) => each[0]);
    const boxes = this.view.boxes.map(({ at: [x, y], size: [width, height], item, depth }) => {
      const entry = this.view.items[item].depth ? this.shown[item] : entryOf[this.shown[item]];
      return svg(
        "g",
        { class: "box" },
        svg("rect", { x, y, width, height, rx: 10 }),
        svg("text", { x: x + 9, y: y + 19 }, titleOf(chainOf(entry)[depth - 1])),
      );
    });
    this.element = svg("g", { class: "scene" }, boxes, this.arrows, this.cards);
  }

  /** Negative if it is not in this place. @param {number} node */
  itemOf(node) {
    return this.place.itemOf.get(node) ?? -1;
  }

  /** Whether a card is showing it now. @param {number} node */
  shows(node) {
    return (
      this.itemOf(node) >= 0 && !this.view.items[this.itemOf(node)].depth && this.shown[this.itemOf(node)] === node
    );
  }

  /** Each card turns to its instance that is nearest to these nodes in the graph. @param {number[]} focus */
  turnTo(focus) {
    const open = new Set([...this.cards.keys()].filter((n) => this.place.instances[n].length > 1));
    const near = new Set(focus);
    for (const node of near) {
      if (!open.size) break;
      const instance = this.itemOf(node) < 0 ? undefined : this.place.instanceOf(node);
      const fits = instance !== undefined && !(isLeaf(node) && this.view.items[this.itemOf(node)].depth);
      if (fits && open.delete(this.itemOf(node))) this.shown[this.itemOf(node)] = instance;
      if (near.size > MOST_VISITS || (this.itemOf(node) < 0 && !focus.includes(node))) continue;
      // A weight leads to every sample, so the way goes on from it only at the start.
      const users = isLeaf(node) && near.size > focus.length ? [] : stepsInto[node].slice(-50);
      for (const step of users) near.add(steps.node[step]);
      for (const step of users) near.add(partnerOf(step));
      for (const operand of nodes.operands[node].toReversed()) if (!isLiteral(operand)) near.add(operand);
    }
  }

  /** The step that an edge shows: the one between the instances at its ends. @param {import("../core/data.js").Edge} edge */
  stepOn({ from, to, nth }) {
    if (nth === undefined) return undefined;
    const [node, operand] = [this.shown[to], this.shown[from[0]]];
    return stepsFrom(node).filter((step) => operandOf(step) === operand)[nth];
  }

  /** @param {import("../core/data.js").Edge} edge @param {number} step */
  carries(edge, step) {
    const joins = edge.to === this.itemOf(steps.node[step]) && edge.from.includes(this.itemOf(operandOf(step)));
    const single = [edge.to, ...edge.from].every((item) => this.place.instances[item].length === 1);
    return joins && (!single || edge.nth === undefined || this.stepOn(edge) === step);
  }

  /** @param {Moment} moment */
  update(moment, marked = true) {
    const { step } = moment;
    const now = marked && moment.position ? this.itemOf(step === null ? moment.node : giverOf(step)) : null;
    const receiving = marked && step !== null ? this.itemOf(receiverOf(step)) : null;
    this.view.items.forEach(({ width, depth }, n) => {
      const [card, shown, all] = [this.cards[n], this.shown[n], this.place.instances[n]];
      const title = depth ? titleOf(shown) : shownName(shown);
      updateCard(card, width, [title, depth ? "" : tagOf(shown, moment)], depth ? resultOf(shown) : shown, moment);
      if (depth)
        card.classList.toggle(
          "waiting",
          nodesIn[shown].every((node) => computedAt[node] > moment.position),
        );
      setClasses(card, { now: n === now, receiving: n === receiving });
      card.querySelector(".which")?.replaceChildren(`${all.indexOf(shown) + 1} of ${all.length}`);
    });
    this.view.edges.forEach((edge, n) => {
      updateArrow(this.arrows[n], this.stepOn(edge), moment, edge.digits);
      const active = moment.step === null ? moment.position < seed && edge.to === now : this.carries(edge, moment.step);
      this.arrows[n].classList.toggle("now", marked && active);
    });
  }

  /** Light up a path, given as its steps, and return its items. With none, all goes back to normal. @param {number[]} path */
  light(path) {
    const items = new Set(path.flatMap((step) => [this.itemOf(steps.node[step]), this.itemOf(operandOf(step))]));
    items.delete(-1);
    this.element.classList.toggle("dimmed", path.length > 0);
    this.cards.forEach((card, n) => card.classList.toggle("lit", items.has(n)));
    this.view.edges.forEach((edge, n) =>
      this.arrows[n].classList.toggle(
        "lit",
        path.some((step) => this.carries(edge, step)),
      ),
    );
    return [...items];
  }

  /** @param {number} node @param {boolean} problem */
  flag(node, problem) {
    const item = this.itemOf(node);
    if (item < 0 || this.cards[item].classList.contains("origin")) return;
    const mark = svg("text", { y: 5, "text-anchor": "middle" }, problem ? "!" : "i");
    const at = `translate(${this.view.items[item].width - 3} -3)`;
    this.cards[item].append(svg("g", { class: "flag", transform: at }, svg("circle", { r: 10 }), mark));
    setClasses(this.cards[item], { origin: true, problem });
  }
}

/** What a step's operand is multiplied by in a `dot`. Otherwise, its node. @param {number} step */
export function partnerOf(step) {
  const [node, slot] = [steps.node[step], steps.slot[step]];
  const half = nodes.rules[node].key.startsWith("dot") ? nodes.operands[node].length >> 1 : 0;
  const partner = slot < 2 * half ? nodes.operands[node][(slot + half) % (2 * half)] : node;
  return isLiteral(partner) ? node : partner;
}

/** An entry's one result, or else its size in words. @param {number} entry */
function resultOf(entry) {
  const inside = new Set(nodesIn[entry]);
  const results = nodesIn[entry].filter(
    (node) => node === root || stepsInto[node].some((step) => !inside.has(steps.node[step])),
  );
  return results.length === 1 ? results[0] : countText(BigInt(inside.size), "node");
}

/** The node with up to three of its operands, around the one that this step is about. @param {HTMLElement} target @param {Moment} moment */
export function drawCloseUp(target, moment) {
  const { node } = moment;
  const all = nodes.operands[node].filter((operand) => !isLiteral(operand));
  const room = all.length > 3 ? 2 : 3;
  const focus = moment.step === null ? 0 : moment.step - firstStepFrom[node];
  const start = Math.max(0, Math.min(focus - (focus % room), all.length - room));
  const shown = all.slice(start, start + room);

  /** @param {number} each @param {number} x @param {number} y */
  const itemFor = (each, x, y) => {
    const [name, tag] = [[...shownName(each)], tagOf(each, moment)];
    const title = name.length > 20 ? `…${name.slice(-19).join("")}` : name.join("");
    const wide = title.match(/[\u2e80-\uffff]/g)?.length ?? 0;
    const width = Math.max(data.card.width + 20, 9 * (title.length + wide + tag.length) + 24);
    const at = /** @type {import("../core/data.js").Point} */ ([x + (x ? width / 2 : -width / 2), y]);
    return { at, width, height: data.card.height, depth: 0, title, tag };
  };
  const rows = shown.map((operand, n) => itemFor(operand, 0, (n - (shown.length - 1) / 2) * (data.card.height + 6)));
  const result = itemFor(node, 96, 0);
  const cards = [...rows, result].map((item, n) => {
    const element = makeCard(item);
    updateCard(element, item.width, [item.title, item.tag], shown[n] ?? node, moment);
    const [isNode, isOperand] = [item === result && moment.position, moment.step !== null && n === focus - start];
    const [now, receiving] = isForward() && moment.step !== null ? [isOperand, isNode] : [isNode, isOperand];
    setClasses(element, { now, receiving });
    return element;
  });
  const arrows = rows.map(({ at: [, y] }, n) => {
    const arrow = makeArrow({
      curve: [
        [0, y],
        [52, y],
        [52, y / 4],
        [86, y / 4],
      ],
      tip: [96, y / 4],
      label: [42, y > 0 ? y + 14 : y - 16],
    });
    updateArrow(arrow, firstStepFrom[node] + start + n, moment);
    return arrow;
  });
  const left = Math.max(0, ...rows.map((each) => each.width));
  const others = all.length - shown.length;
  const more = others ? [svg("text", { class: "more", x: -left + 6, y: 94 }, `and ${others} more`)] : [];
  const half = rows.length === 3 ? 116 : 100;
  target.setAttribute("viewBox", `${-left - 3} ${-half} ${left + 102 + result.width} ${2 * half}`);
  target.replaceChildren(...arrows, ...cards, ...more);
}
