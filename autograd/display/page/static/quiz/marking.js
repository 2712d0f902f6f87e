// Is a typed answer right, only rounded too early, or one of the usual slips?

import { numberText } from "../core/format.js";

/**
 * @typedef {import("../core/arithmetic.js").Typed} Typed
 * @typedef {[number: number, hint: string]} Slip
 * @typedef {{stop: number, key: string, label: string, prompt: string, answer: number, inputs: number[],
 *   isLeaf?: boolean[], work: (inputs: number[]) => number, slips: Slip[], hint: string, rule?: string, given?: [string, number[]][],
 *   shape?: number[]}} Question
 * It is asked at a `stop` of the timeline. `work` gets the answer from the `inputs` as a student would.
 * `isLeaf` tells the inputs that the quiz gives from those that were worked out.
 */

const ROUNDING_COUNTS_WITHIN = 0.05; // as a share of the number
const ROUNDING_ON_THE_WAY = 0.005; // what three digits at each step may cost

/** The ways in which people round. @type {((x: number) => string)[]} */
const ROUNDINGS = [1, 2, 3].flatMap((n) => [(x) => x.toPrecision(n), (x) => x.toFixed(n)]);

/** A whole number comes out exactly, so only three digits of a long one will do instead. @param {Typed} typed @param {number} wanted */
function agrees({ value, rounding }, wanted) {
  if (!Number.isFinite(wanted)) return Object.is(value, wanted);
  const size = Math.abs(wanted);
  const isWhole = Number.isInteger(wanted) && size < 1e6;
  if (isWhole && [3, 4, 5].some((digits) => value === Number(wanted.toPrecision(digits)))) return true;
  const slack = isWhole ? 1e-9 * (size || 1e-3) * Number(!rounding) : ROUNDING_ON_THE_WAY * size;
  return Math.abs(value - wanted) <= Math.max(slack, Math.min(rounding * 1.001, ROUNDING_COUNTS_WITHIN * size));
}

/** Whether rounding one earlier result, or all of them, leads to what was typed. @param {Question} question @param {Typed} typed */
function isRoundedEarly({ inputs, isLeaf = [], work }, typed) {
  return ROUNDINGS.some((round) => {
    const rounded = inputs.map((x, n) => {
      const isExact = Number.isInteger(x) || (isLeaf[n] && Number(numberText(x)) === x);
      const short = Number(round(x));
      return !isExact && Math.abs(short - x) <= ROUNDING_COUNTS_WITHIN * Math.abs(x) ? short : x;
    });
    const ways = [rounded, ...rounded.map((short, n) => inputs.with(n, short))];
    return ways.some((way) => agrees(typed, work(way)));
  });
}

/** A question about a shape, typed as `2x3` or `(2, 3)`. @param {Question} question @param {string} text @returns {ReturnType<typeof mark>} */
export function markShape({ shape = [], hint }, text) {
  const plain = text.normalize("NFKC").trim();
  if (!/^[([]?\s*\d+(\s*([x×*, ]|by)\s*\d+)*[\s,]*[)\]]?$/i.test(plain))
    throw new Error("Type a shape, such as 2x3 or (2, 3).");
  const typed = String(plain.match(/\d+/g)?.map(Number));
  if (typed === String(shape)) return { verdict: "right", said: "Correct." };
  return {
    verdict: "wrong",
    said: `Not yet. ${typed === String(shape.toReversed()) ? "The rows come first. " : ""}${hint}`,
  };
}

/** @param {Question} question */
export const answerText = ({ shape, answer }) => shape?.join("×") ?? numberText(answer);

/** @param {Question} question @param {Typed} typed @returns {{verdict: "right" | "near" | "wrong", said: string}} */
export function mark(question, typed) {
  const { answer, inputs, work, slips, hint } = question;
  if (agrees(typed, answer)) return { verdict: "right", said: "Correct." };
  if (Number.isFinite(answer) && Number.isFinite(typed.value)) {
    if (agrees(typed, work(inputs.map((x) => Number(numberText(x))))))
      return { verdict: "right", said: `Correct, to the digits on show. More exactly, it is ${numberText(answer)}.` };
    if (isRoundedEarly(question, typed))
      return { verdict: "near", said: "Nearly. Keep more digits in your working. This try does not count." };
  }
  const slip = slips.find(([number]) => !Number.isNaN(number) && agrees(typed, number));
  return { verdict: "wrong", said: `Not yet. ${slip?.[1] ?? hint}` };
}
