// What made one entry: the entries to light up, and their arithmetic in words and in numbers.

import { numberText } from "../core/format.js";
import { arrayCards, entryName, gradientsOf, rowSoftmax, sourcesOf, termsOf, valueAt } from "./model.js";

/**
 * @typedef {import("../core/frame.js").Frame} Frame
 * @typedef {{lit: Map<string, Set<number>>, lines: string[]}} Account `lit` is by a card's number and "value" or "grad"
 */

const LONGEST_SUM = 5;

/** @param {string[]} terms */
const asSum = (terms) =>
  (terms.length > LONGEST_SUM ? [...terms.slice(0, 3), "…", terms.at(-1)] : terms).join(" + ") || "0";
/** @param {number} x */
const signed = (x) => numberText(x, 3).replace("-", "−");
/** @param {number} x */
const asFactor = (x) => (x < 0 ? `(${signed(x)})` : signed(x));

/** @param {Account["lit"]} lit @param {number} card @param {string} what @param {number} place */
function lightUp(lit, card, what, place) {
  lit.set(`${card} ${what}`, (lit.get(`${card} ${what}`) ?? new Set()).add(place));
}

/**
 * One entry of what these rules add to a gradient.
 * @param {Frame} frame @param {import("./model.js").Rule[]} rules @param {number} place @param {number} sum @param {string} sign
 * @returns {Account}
 */
export function accountOfGradient(frame, rules, place, sum, sign) {
  const [lit, { operand }] = [new Map(), rules[0]];
  const name = entryName(arrayCards[operand].name, operand, place);
  const terms = rules.flatMap((rule) => {
    const [{ card }, upstream] = [rule, gradientsOf(frame, rule.card)];
    if (arrayCards[card].kind === "cross_entropy") return [pMinusY(frame, rule, place, lit)];
    const local = rule.parts.flatMap((part) => (typeof part !== "string" && part.what === "local" ? [part.name] : []));
    // The factors stand in the order that they have in the rule.
    const isSecond = typeof rule.parts[0] !== "string" && rule.parts[0].what === "value";
    return termsOf(frame, rule, place).map(({ place: at, partner, factor }) => {
      lightUp(lit, card, "grad", at);
      lightUp(lit, card, "local", at);
      if (partner) lightUp(lit, partner[0], "value", partner[1]);
      const given = [entryName(arrayCards[card].gradientName, card, at), asFactor(upstream[at])];
      const slope = partner
        ? entryName(arrayCards[partner[0]].name, ...partner)
        : local.length
          ? entryName(`(${local[0]})`, card, at)
          : `∂${entryName(arrayCards[card].name, card, at)}/∂${name}`;
      const factors = factor === 1 && !partner ? [given] : [given, [slope, asFactor(factor)]];
      const ordered = isSecond ? factors.reverse() : factors;
      return [ordered.map(([words]) => words).join("·"), ordered.map(([, x]) => x).join(" × ")];
    });
  });
  const left = `${entryName(arrayCards[operand].gradientName, operand, place)} ${sign}`;
  if (!terms.length) return { lit, lines: [`${left} 0`, "No edge leads from this entry into that call."] };
  const numbers = asSum(terms.map(([, each]) => each));
  return {
    lit,
    lines: [
      `${left} ${asSum(terms.map(([words]) => words))}`,
      numbers === asFactor(sum) ? `= ${signed(sum)}` : `= ${numbers} = ${signed(sum)}`,
    ],
  };
}

/**
 * The one term that a cross-entropy adds, in words and in numbers.
 * @param {Frame} frame @param {import("./model.js").Rule} rule @param {number} place @param {Account["lit"]} lit
 */
function pMinusY(frame, { card, operand }, place, lit) {
  const [{ name, shape }, targets] = [arrayCards[operand], arrayCards[card].inputs[1]];
  const [rows, [upstream]] = [shape.slice(0, -1).reduce((a, b) => a * b, 1), gradientsOf(frame, card)];
  lightUp(lit, operand, "softmax", place);
  lightUp(lit, targets, "value", place);
  const names = [`softmax(${name})`, arrayCards[targets].name].map((each) => entryName(each, operand, place));
  const numbers = [rowSoftmax(frame, operand)[place], valueAt(frame, arrayCards[targets].slots[place])].map(signed);
  const factors = upstream === 1 ? ["", ""] : [`${arrayCards[card].gradientName}·`, `${asFactor(upstream)} × `];
  return [names, numbers].map(([p, y], n) => `${factors[n]}(${p} − ${y})${rows > 1 ? ` / ${rows}` : ""}`);
}

/** One entry of the forward pass. @param {Frame} frame @param {number} card @param {number} place @returns {Account} */
export function accountOfValue(frame, card, place) {
  const [lit, { slots, pairs }, { name, inputs }] = [new Map(), sourcesOf(card, place), arrayCards[card]];
  /** @param {number} slot */
  const called = (slot) => {
    const input = inputs.find((each) => arrayCards[each].placeOf.has(slot));
    if (input === undefined) return asFactor(valueAt(frame, slot));
    const at = arrayCards[input].placeOf.get(slot) ?? 0;
    lightUp(lit, input, "value", at);
    return entryName(arrayCards[input].name, input, at);
  };
  slots.forEach(called);
  const [left, value] = [entryName(name, card, place), signed(valueAt(frame, arrayCards[card].slots[place]))];
  if (!pairs?.length) return { lit, lines: [`${left} = ${value}`, ""] };
  const numbers = pairs.map((pair) => pair.map((slot) => asFactor(valueAt(frame, slot))).join(" × "));
  return {
    lit,
    lines: [`${left} = ${asSum(pairs.map((pair) => pair.map(called).join("·")))}`, `= ${asSum(numbers)} = ${value}`],
  };
}
