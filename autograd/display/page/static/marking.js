// Is a typed answer right, only rounded too early, or one of the usual slips?

import { numberText } from "./format.js";

/**
 * @typedef {import("./arithmetic.js").Typed} Typed
 * @typedef {[number: number, hint: string]} Slip
 * @typedef {{stop: number, key: string, label: string, prompt: string, answer: number, inputs: number[],
 *   work: (inputs: number[]) => number, slips: Slip[], hint: string, rule?: string, given?: [string, number[]][]}} Question
 * It is asked at a `stop` of the timeline. `work` gets the answer from the `inputs` as a student would.
 */

/** Rounding counts if it stays within 5%. Rounding on the way may cost 0.5%. @param {Typed} typed @param {number} wanted */
function agrees({ value, rounding }, wanted) {
  if (!Number.isFinite(wanted)) return Object.is(value, wanted);
  const size = Math.abs(wanted);
  const slack = Number.isInteger(wanted) && size < 1000 ? 1e-9 * (size || 1e-3) * Number(!rounding) : 0.005 * size;
  return Math.abs(value - wanted) <= Math.max(slack, Math.min(rounding * 1.001, 0.05 * size));
}

/** @param {Question} question @param {Typed} typed @returns {{verdict: "right" | "near" | "wrong", said: string}} */
export function mark({ answer, inputs, work, slips, hint }, typed) {
  /** @param {(x: number) => string} round */
  const follows = (round) => agrees(typed, work(inputs.map((x) => Number(round(x)))));
  if (agrees(typed, answer)) return { verdict: "right", said: "Correct." };
  if (Number.isFinite(answer) && Number.isFinite(typed.value) && follows((x) => numberText(x)))
    return { verdict: "right", said: `Correct, to the digits on show. More exactly, it is ${numberText(answer)}.` };

  const slip = slips.find(([number]) => !Number.isNaN(number) && agrees(typed, number));
  const rounded = [2, 3].some((n) => follows((x) => x.toPrecision(n)) || (typed.value && follows((x) => x.toFixed(n))));
  if (Number.isFinite(answer) && rounded)
    return { verdict: "near", said: "Nearly. Keep more digits in your working. This try does not count." };
  if (!slip && Math.abs(typed.value / answer - 1) <= 0.05)
    return { verdict: "near", said: "Nearly. Keep more digits, and check your method. This try does not count." };
  return { verdict: "wrong", said: `Not yet. ${slip?.[1] ?? hint}` };
}
