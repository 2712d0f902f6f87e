// The scalar graph behind one entry of a rule: that entry, and every way from it into the call's result.

import { makeArrow, makeCard, tagOf, updateArrow, updateCard } from "../graph/cards.js";
import { data, operandOf, steps } from "../core/data.js";
import { setClasses, svg } from "../core/dom.js";
import { arrayCards, edgesBetween } from "./model.js";
import { shownName } from "../graph/places.js";
import { end, momentAt } from "../core/timeline.js";

const [COLUMN_GAP, ROW_GAP] = [150, 14];

export class EdgeScene {
  /** @param {import("./model.js").Rule} rule @param {number} place */
  constructor({ card, operand }, place) {
    const entry = arrayCards[operand].slots[place];
    this.steps = edgesBetween(entry, card);
    this.isResult = (/** @type {number} */ node) => arrayCards[card].placeOf.has(node);
    const depths = new Map([[entry, 0]]);
    for (const step of this.steps.toReversed())
      depths.set(steps.node[step], Math.max(depths.get(steps.node[step]) ?? 0, (depths.get(operandOf(step)) ?? 0) + 1));
    this.nodes = [...depths.keys()].sort((a, b) => a - b);

    const width = Math.max(150, 11 * Math.max(...this.nodes.map((node) => shownName(node).length)) + 60);
    const [height, columns] = [data.card.height, Math.max(...depths.values()) + 1];
    const inColumn = (/** @type {number} */ depth) => this.nodes.filter((node) => depths.get(node) === depth);
    const tallest = Math.max(...Array.from({ length: columns }, (_, depth) => inColumn(depth).length));
    const items = this.nodes.map((node) => {
      const depth = depths.get(node) ?? 0;
      const row = inColumn(depth).indexOf(node) + (tallest - inColumn(depth).length) / 2;
      /** @type {import("../core/data.js").Point} */
      const at = [width / 2 + depth * (width + COLUMN_GAP), height / 2 + row * (height + ROW_GAP)];
      return { at, width, height, depth: 0 };
    });
    this.cards = items.map(makeCard);
    this.arrows = this.steps.map((step) => {
      const [from, to] = [operandOf(step), steps.node[step]].map((node) => items[this.nodes.indexOf(node)].at);
      // An edge that passes a column by goes over the top of it, and a second edge to one node runs lower.
      const isLong = to[0] - from[0] > width + COLUMN_GAP;
      const twins = this.steps.filter(
        (each) => each < step && steps.node[each] === steps.node[step] && operandOf(each) === operandOf(step),
      );
      const [left, right, y] = [from[0] + width / 2, to[0] - width / 2, to[1] + 26 * twins.length - (isLong ? 22 : 0)];
      const bend = isLong ? Math.min(from[1], y) - 0.8 * height : null;
      return makeArrow({
        curve: [
          [left, from[1]],
          [left + 50, bend ?? from[1]],
          [isLong ? right - 60 : left + 30, bend ?? y],
          [right - 10, y],
        ],
        tip: [right, y],
        label: [right - 48, y - 16],
      });
    });
    /** @type {import("../core/data.js").Point} */
    const size = [columns * (width + COLUMN_GAP) - COLUMN_GAP, tallest * (height + ROW_GAP) - ROW_GAP];
    this.view = { size, items };
    this.element = svg("g", { class: "scene" }, this.arrows, this.cards);
  }

  /** The gradients of the call's result are complete, as they were in the rule. @param {import("../core/timeline.js").Moment} moment */
  update(moment) {
    this.nodes.forEach((node, n) => {
      const known = this.isResult(node) ? momentAt(moment.frame, end) : moment;
      updateCard(this.cards[n], this.view.items[n].width, [shownName(node), tagOf(node, moment)], node, known);
      setClasses(this.cards[n], { now: node === moment.node, receiving: node === moment.operand });
    });
    this.steps.forEach((step, n) => updateArrow(this.arrows[n], step, moment));
  }
}
