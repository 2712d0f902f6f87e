// Reverse mode or forward mode. Both cross the same edges with the same local derivatives.
// They differ in the order of the steps, and in which end of an edge gives and which receives.

import { computed, data, nodes, operandOf, root, steps, stepsFrom, stepsInto } from "./data.js";
import { EARLIER_GATE, OWN_GATE } from "./frame.js";

/**
 * @typedef {import("./frame.js").Frame} Frame
 * @typedef {Pick<Frame, "contribution" | "total" | "closed"> & {derivative: Float64Array}} Sweep
 */

/** `tangent` is the node that forward mode starts from. It is null in reverse mode. */
export const mode = { tangent: data.tangent ?? null };
export const isForward = () => mode.tangent !== null;
/** The node whose own derivative is 1. */
export const seedNode = () => mode.tangent ?? root;
/** What a node's derivative is called, in code and in words. */
export const attribute = () => (isForward() ? "tangent" : "grad");
export const derivativeWord = () => (isForward() ? "tangent" : "gradient");

/** @param {number} step */
export const giverOf = (step) => (isForward() ? operandOf(step) : steps.node[step]);
/** @param {number} step */
export const receiverOf = (step) => (isForward() ? steps.node[step] : operandOf(step));
/** The steps that add to a node's derivative, in their order. @param {number} node */
export const stepsTo = (node) => (isForward() ? stepsFrom(node) : stepsInto[node]);

/** @type {{steps: number[], ranks: Int32Array} | undefined} */
let forwardOrder;

function inForwardOrder() {
  if (forwardOrder) return forwardOrder;
  const order = { steps: computed.flatMap(stepsFrom), ranks: new Int32Array(steps.node.length) };
  order.steps.forEach((step, rank) => (order.ranks[step] = rank));
  return (forwardOrder = order);
}

/** How many steps come before this one. @param {number} step */
export const rankOf = (step) => (isForward() ? (inForwardOrder().ranks[step] ?? -1) : step);
/** @param {number} rank */
export const stepAt = (rank) => (isForward() ? inForwardOrder().steps[rank] : rank);

/** @type {{frame: Frame, seed: number, sweep: Sweep} | undefined} */
let latestForward;

/** The derivatives that this mode gives for a frame's numbers. @param {Frame} frame @returns {Sweep} */
export function sweepOf(frame) {
  const { grad: derivative, contribution, total, closed } = frame;
  if (mode.tangent === null) return { derivative, contribution, total, closed };
  if (latestForward?.frame !== frame || latestForward.seed !== mode.tangent)
    latestForward = { frame, seed: mode.tangent, sweep: forwardPass(frame, mode.tangent) };
  return latestForward.sweep;
}

/** The same loop as `forward_pass` in steps.py. @param {Frame} frame @param {number} seed @returns {Sweep} */
function forwardPass({ local }, seed) {
  const count = steps.node.length;
  const [derivative, reached] = [new Float64Array(root + 1), new Uint8Array(root + 1)];
  const [contribution, total, closed] = [new Float64Array(count), new Float64Array(count), new Uint8Array(count)];
  derivative[seed] = reached[seed] = 1;
  for (const step of inForwardOrder().steps) {
    const [node, operand] = [steps.node[step], operandOf(step)];
    if (!reached[operand]) closed[step] = EARLIER_GATE;
    else if (nodes.rules[node].gate && local[step] === 0) closed[step] = OWN_GATE;
    else {
      contribution[step] = derivative[operand] * local[step];
      derivative[node] += contribution[step];
      reached[node] = 1;
    }
    total[step] = derivative[node];
  }
  return { derivative, contribution, total, closed };
}

/** As in notation.py. Empty if the step is a plain product. @param {Frame} frame @param {number} step */
export function whyNothingPasses(frame, step) {
  const closed = sweepOf(frame).closed[step];
  if (closed !== EARLIER_GATE) return closed ? "the gate is closed" : "";
  if (!isForward()) return "an earlier gate is closed";
  return Number.isFinite(frame.local[step]) ? "" : "no open path leads here";
}
