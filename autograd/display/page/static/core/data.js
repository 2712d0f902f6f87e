// The graph's shape, as content.py wrote it. It never changes: the numbers are in a frame.

import { openedData } from "./opening.js";

/**
 * @typedef {[number, number]} Point
 * @typedef {{period: number, surprises: (number | [number])[]}} Packed
 * @typedef {{at: Point, width: number, height: number, depth: number}} Item With a `depth`, it stands for scopes.
 * @typedef {{from: number[], to: number, nth?: number, digits?: number, curve: Point[], tip: Point, label?: Point}} Edge
 * @typedef {{size: Point, items: Item[], edges: Edge[], itemOf: Packed,
 *   boxes: {item: number, depth: number, at: Point, size: Point}[]}} View
 * @typedef {[line: number, start: number, stop: number] | null} Span
 * @typedef {[start: string, simple: boolean, madeUp: boolean, tag: string | null, rules: number, span: Span]} Kind
 * @typedef {{count: number, key: string, gate: boolean, formula: number, rules: number[]}} Rules
 * @typedef {{kind: string, problem: boolean, node: number, message: string, span: Span, rule?: number}} Finding
 * @typedef {{id: string, forward: boolean, byEdge: boolean, derivatives: Record<string, string[]>,
 *   leaves: number[], draws: number[][]}} QuizSettings
 * @typedef {(number | string)[]} Numbers JSON has no NaN or infinity, so those are text.
 * @typedef {{title: string, function: string, style: string, x: number, ys: number[], half: number,
 *   weights: string, ports: number[], height: number}} Column
 * @typedef {{
 *   layers: {name: string, weights: Packed, bias: number | null, biasSign: number, function: string, flatBelow: number, flat: string}[][],
 *   s: Packed, out: Packed, inputs: Packed, twins: Record<number, number[]>, inputNames: string[], targets: string[],
 *   columns: Column[], loss: {at: Point, width: number}, label: Point, size: Point,
 * }} Network
 * @typedef {{
 *   nodes: Record<"kind" | "number" | "born" | "sample" | "turn", Packed>, operands: Packed,
 *   kinds: Kind[], rules: Rules[], texts: string[], leaves: Numbers, literals: Numbers,
 *   recorded: {value: Numbers, local: Numbers, contribution: Numbers} | null,
 *   network: Network | null, columns?: Packed, varying?: Record<number, number>, samples: number[][], parameters: Packed, where: Record<number, string>,
 *   fixed: string, remark: string, findings: Finding[], engine: Record<number, string>,
 *   quiz: QuizSettings | null, lines: [string, string][],
 *   views: View[], entries: Record<"title" | "parent" | "view", Packed>, entryOf: Packed, weights: Packed, scopeTitles: string[],
 *   card: {width: number, height: number}, symbols: Record<string, string>, gradient: string[], tangent?: number | null,
 *   linkNames?: Record<number, string>, arrays?: import("../arrays/model.js").Arrays, byArray?: boolean, isChecked?: boolean,
 * }} Data
 */

/** The opposite of `packed` in packing.py. @param {Packed} packed */
export function unpacked({ period, surprises }) {
  /** @type {number[]} */
  const column = [];
  /** @param {number} surprise */
  const add = (surprise, n = column.length) =>
    column.push(surprise + (n < 2 * period ? 0 : 2 * column[n - period] - column[n - 2 * period]));
  for (const each of surprises) {
    if (typeof each === "number") add(each);
    else for (let n = 0; n < each[0]; n++) add(0);
  }
  return column;
}

export const data = openedData();
export const { texts } = data;

/** What differs between the passes of a run that share this shape, apart from their numbers. */
export const thisPass = {
  findings: data.findings,
  targets: data.network?.targets ?? [],
  /** Whether a neuron may have a slope on samples that this pass lacks. @type {(neuron: any) => boolean} */
  isAwakeElsewhere: () => false,
};

const kinds = unpacked(data.nodes.kind).map((kind) => data.kinds[kind]);
const [allOperands, nameNumbers] = [data.operands, data.nodes.number].map(unpacked);
let operandsRead = 0;
export const nodes = {
  name: kinds.map(([start], node) => start + (nameNumbers[node] || "")),
  simple: kinds.map((kind) => kind[1]),
  madeUp: kinds.map((kind) => kind[2]),
  tag: kinds.map((kind) => kind[3]),
  rules: kinds.map((kind) => data.rules[kind[4]]),
  span: kinds.map((kind) => kind[5]),
  operands: kinds.map((kind) => allOperands.slice(operandsRead, (operandsRead += data.rules[kind[4]].count))),
  born: unpacked(data.nodes.born),
  sample: unpacked(data.nodes.sample),
  turn: unpacked(data.nodes.turn),
};
export const root = nodes.name.length - 1;

/** Literals are numbered after the nodes. @param {number} operand */
export const isLiteral = (operand) => operand > root;
/** @param {number} node */
export const isLeaf = (node) => isLiteral(node) || nodes.operands[node].length === 0;
/** @param {number} a @param {number} b */
export const byBirth = (a, b) => nodes.born[a] - nodes.born[b];

export const leaves = [...nodes.name.keys()].filter(isLeaf);
export const computed = [...nodes.name.keys()].filter((node) => !isLeaf(node));

/** One for each edge, in the order of the backward pass. @type {{node: number[], slot: number[]}} */
export const steps = { node: [], slot: [] };
/** @type {number[][]} */
export const stepsInto = nodes.name.map(() => []);
export const firstStepFrom = nodes.name.map(() => -1);
for (const node of computed.toReversed()) {
  firstStepFrom[node] = steps.node.length;
  nodes.operands[node].forEach((operand, slot) => {
    if (isLiteral(operand)) return;
    stepsInto[operand].push(steps.node.length);
    steps.node.push(node);
    steps.slot.push(slot);
  });
}

/** @param {number} step */
export const operandOf = (step) => nodes.operands[steps.node[step]][steps.slot[step]];

/** @param {number} node */
export function stepsFrom(node) {
  const found = [];
  for (let step = firstStepFrom[node]; steps.node[step] === node; step++) found.push(step);
  return found;
}

/** Which operand a step goes through, where its node uses that one more than once. @param {number} step */
export function sideOf(step) {
  const [operands, slot] = [nodes.operands[steps.node[step]], steps.slot[step]];
  if (operands.indexOf(operands[slot]) === operands.lastIndexOf(operands[slot])) return "";
  return operands.length === 2 ? ["left", "right"][slot] : `operand ${slot + 1}`;
}
