// The arrays and their numbers. No matrix rule is used here: every number is a sum over scalar edges.

import { data, nodes, operandOf, steps, stepsInto, unpacked } from "../core/data.js";
import { operations } from "../core/operations.js";

/**
 * @typedef {import("../core/frame.js").Frame} Frame
 * @typedef {import("../core/data.js").Point} Point
 * @typedef {{card: number, what: "value" | "grad" | "local" | "softmax", turned: boolean, name: string}} Part
 * @typedef {{name: string, gradientName: string, shape: number[], kind: string, tag: string, definition: string,
 *   slots: import("../core/data.js").Packed, inputs: number[], parts: (Part | string)[]}} CardData
 * @typedef {{card: number, operand: number, sign: string, text: string, shapes: string, remark: string,
 *   parts: (Part | string)[], yours?: Yours}} Rule
 * @typedef {{name: string, shape: number[], numbers: (number | string)[], isRight: boolean, worst: number}} Yours
 * The gradient that a hand-written backward pass gave for this rule's operand.
 * @typedef {{cards: CardData[], rules: Rule[], owner: import("../core/data.js").Packed, unused: [string, ...any[]][],
 *   size: Point, items: (import("../core/data.js").Item & {cell: Point, second: Point})[],
 *   links: {from: number, to: number, curve: Point[], tip: Point}[]}} Arrays
 * @typedef {{place: number, factor: number, partner: [card: number, place: number] | null}} Term
 * One entry of a call's result, with its derivative by an operand's entry. That may be the value of a `partner`.
 */

export const arrayCards = (data.arrays?.cards ?? []).map((card) => {
  const slots = unpacked(card.slots);
  return { ...card, slots, placeOf: new Map(slots.map((slot, place) => [slot, place])) };
});
export const arrayRules = data.arrays?.rules ?? [];
const cardOfNode = data.arrays ? unpacked(data.arrays.owner) : [];

// The timeline: 0 is the start. Then come one beat for each computed array, the seed, and one for each rule.
export const computedCards = [...arrayCards.keys()].filter((card) => arrayCards[card].inputs.length);
export const seedBeat = computedCards.length + 1;
/** @param {number} rule */
export const beatOfRule = (rule) => seedBeat + 1 + rule;

/** `W[0,1]`. @param {string} name @param {number} card @param {number} place */
export function entryName(name, card, place) {
  const { shape } = arrayCards[card];
  const index = shape.map((size, axis) => Math.floor(place / shape.slice(axis + 1).reduce((a, b) => a * b, 1)) % size);
  return shape.length ? `${/^[^ ]+$|\)$/.test(name) ? name : `(${name})`}[${index}]` : name;
}

/** @type {WeakMap<Frame, number[]>} */
const unusedValues = new WeakMap();

/** A negative slot is that of an entry which the root does not use. @param {Frame} frame @param {number} slot */
export function valueAt(frame, slot) {
  if (slot >= 0) return frame.value[slot];
  if (!unusedValues.has(frame)) {
    /** @type {number[]} */
    const found = [];
    unusedValues.set(frame, found);
    for (const [key, ...operands] of data.arrays?.unused ?? [])
      found.push(key ? operations[key].value(operands.map((each) => valueAt(frame, each))) : Number(operands[0]));
  }
  return unusedValues.get(frame)?.[-slot - 1] ?? NaN;
}

/** @param {Frame} frame @param {number} card */
export const valuesOf = (frame, card) => arrayCards[card].slots.map((slot) => valueAt(frame, slot));

/** Only for showing the p in p − y, which is no node of the graph. @param {Frame} frame @param {number} card */
export function rowSoftmax(frame, card) {
  const [values, columns] = [valuesOf(frame, card), arrayCards[card].shape.at(-1) ?? 1];
  return values.map((z, place) => {
    const start = place - (place % columns);
    return 1 / values.slice(start, start + columns).reduce((sum, other) => sum + Math.exp(other - z), 0);
  });
}

/** The scalar edges from one entry into a call. @param {number} slot @param {number} card */
const edgesInto = (slot, card) => (stepsInto[slot] ?? []).filter((step) => cardOfNode[steps.node[step]] === card);

/** What some rules add to an array's gradient. @param {Frame} frame @param {number} operand @param {Rule[]} rules */
export function addedBy(frame, operand, rules) {
  const calls = new Set(rules.map(({ card }) => card));
  return arrayCards[operand].slots.map((slot) =>
    (stepsInto[slot] ?? []).reduce(
      (sum, step) => (calls.has(cardOfNode[steps.node[step]]) ? sum + frame.contribution[step] : sum),
      0,
    ),
  );
}

/** @param {Frame} frame @param {number} card */
export const gradientsOf = (frame, card) => arrayCards[card].slots.map((slot) => frame.grad[slot] ?? 0);

/** All the scalar edges on the way from an operand's entry to the entries of a call's result. @param {number} slot @param {number} card */
export function edgesBetween(slot, card) {
  const found = edgesInto(slot, card);
  const seen = new Set();
  for (const step of found) {
    const node = steps.node[step];
    if (!seen.has(node) && !arrayCards[card].placeOf.has(node)) found.push(...edgesInto(node, card));
    seen.add(node);
  }
  return found.sort((a, b) => a - b);
}

/** Which entry multiplies a step's operand, if its node is a product. @param {number} step @param {number} card @returns {Term["partner"]} */
function partnerEntry(step, card) {
  const [node, slot] = [steps.node[step], steps.slot[step]];
  const half = /^(dot|mul)/.test(nodes.rules[node].key) ? nodes.operands[node].length >> 1 : 0;
  const partner = slot < 2 * half ? nodes.operands[node][(slot + half) % (2 * half)] : NaN;
  const input = arrayCards[card].inputs.find((each) => arrayCards[each].placeOf.has(partner));
  return input === undefined ? null : [input, arrayCards[input].placeOf.get(partner) ?? 0];
}

/** What a rule adds to one entry's gradient is Σ upstream × factor over these. @param {Frame} frame @param {Rule} rule @param {number} place */
export function termsOf(frame, { card, operand }, place) {
  /** @type {Map<string, Term>} */
  const terms = new Map();
  for (const first of edgesInto(arrayCards[operand].slots[place], card)) {
    // Forward mode, from this edge to the call's entries.
    const start = steps.node[first];
    const slope = (/** @type {number} */ step, /** @type {number} */ before) =>
      nodes.rules[steps.node[step]].gate && !frame.local[step] ? 0 : before * frame.local[step];
    const slopes = new Map([[start, slope(first, 1)]]);
    for (const step of arrayCards[card].placeOf.has(start) ? [] : edgesBetween(start, card).reverse()) {
      const node = steps.node[step];
      slopes.set(node, (slopes.get(node) ?? 0) + slope(step, slopes.get(operandOf(step)) ?? 0));
    }
    for (const [node, factor] of slopes) {
      const at = arrayCards[card].placeOf.get(node);
      if (at === undefined) continue;
      const partner = Object.is(factor + 0, frame.local[first] + 0) ? partnerEntry(first, card) : null;
      const key = `${at} ${partner}`;
      terms.set(key, { place: at, partner, factor: factor + (terms.get(key)?.factor ?? 0) });
    }
  }
  return [...terms.values()].sort((a, b) => a.place - b.place);
}

/** For a call that works entry by entry: each result's derivative by its entry of the operand. @param {Frame} frame @param {Rule} rule */
export function localsOf(frame, rule) {
  const locals = arrayCards[rule.card].slots.map(() => NaN);
  for (const place of arrayCards[rule.operand].slots.keys())
    for (const term of termsOf(frame, rule, place)) locals[term.place] = term.factor;
  return locals;
}

/** The entries that one entry is computed from, and the pairs among them that it multiplies. @param {number} card @param {number} place */
export function sourcesOf(card, place) {
  const inside = new Set([arrayCards[card].slots[place]].filter((slot) => slot in cardOfNode));
  /** @type {{slots: number[], pairs: number[][] | null}} */
  const found = { slots: [], pairs: ["matmul", "affine", "einsum"].includes(arrayCards[card].kind) ? [] : null };
  for (const node of inside) {
    const [operands, { key }] = [nodes.operands[node], nodes.rules[node]];
    const half = /^(dot|mul)/.test(key) ? operands.length >> 1 : 0;
    if (!half && key !== "add") found.pairs = null;
    found.pairs?.unshift(...operands.slice(0, half).map((each, n) => [each, operands[half + n]]));
    for (const each of operands) {
      if (cardOfNode[each] === card) inside.add(each);
      else found.slots.push(each);
      if (cardOfNode[each] !== card && !half) found.pairs?.push([each]);
    }
  }
  return found;
}
