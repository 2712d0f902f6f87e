// What is known at each position of the timeline:
// 0 is the start, then come one position for each computed node, the seed, and one for each edge.

import { computed, firstStepFrom, isLeaf, nodes, operandOf, root, steps, stepsInto } from "./data.js";
import { rankOf, seedNode, stepAt, stepsTo, sweepOf } from "./mode.js";

/**
 * @typedef {{frame: import("./frame.js").Frame, position: number, step: number | null, node: number,
 *   operand: number | null, valuesKnown: number, localsKnown: number, totalsKnown: number}} Moment
 * The last two count steps, so they are compared with a step's rank.
 */

export const seed = computed.length + 1;
export const end = seed + steps.node.length;
/** @param {number} step */
export const positionOf = (step) => seed + 1 + rankOf(step);

export const computedAt = nodes.name.map(() => 0);
computed.forEach((node, n) => (computedAt[node] = n + 1));

/** @param {number} position */
export function nodeAt(position) {
  if (position === 0) return root;
  if (position === seed) return seedNode();
  return position < seed ? computed[position - 1] : steps.node[stepAt(position - seed - 1)];
}

/**
 * @param {import("./frame.js").Frame} frame
 * @param {number} position
 * @param {Set<string>} open the results of this step that a quiz still holds back
 * @returns {Moment}
 */
export function momentAt(frame, position, open = new Set()) {
  const step = position > seed ? stepAt(position - seed - 1) : null;
  const done = Math.max(0, position - seed);
  return {
    frame,
    position,
    step,
    node: nodeAt(position),
    operand: step === null ? null : operandOf(step),
    valuesKnown: position - Number(open.has("value")),
    localsKnown: done - Number(open.has("local")),
    totalsKnown: done - Number(open.has("total")),
  };
}

/** A node's gradient or tangent as it stands: null until something has arrived. @param {Moment} moment @param {number} node */
export function derivativeAt(moment, node) {
  const [all, isSeed] = [stepsTo(node), node === seedNode()];
  if (isSeed || !all.length) return { grad: moment.position >= seed ? Number(isSeed) : null, finished: true };
  const last = all.findLast((step) => rankOf(step) < moment.totalsKnown);
  if (last === undefined) return { grad: null, finished: false };
  return { grad: sweepOf(moment.frame).total[last], finished: last === all.at(-1) };
}

/** Where a node is best seen: as it is computed, or as the gradient passes. @param {number} node @param {boolean} forwards */
export function positionFor(node, forwards) {
  if (isLeaf(node)) return node === root ? seed : positionOf(Math.max(...stepsInto[node].slice(-1)));
  return forwards ? computedAt[node] : positionOf(firstStepFrom[node] ?? -1);
}
