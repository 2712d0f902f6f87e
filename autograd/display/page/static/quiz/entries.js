// The questions on a graph of arrays: the shape of each gradient, and then its entries.

import {
  addedBy,
  arrayCards,
  arrayRules,
  beatOfRule,
  computedCards,
  entryName,
  gradientsOf,
  termsOf,
  valuesOf,
} from "../arrays/model.js";
import { data } from "../core/data.js";

/** @typedef {import("./marking.js").Question} Question */

const MOST_ENTRIES = 6; // that are asked of one array

/** @param {import("../core/frame.js").Frame} frame @param {number} card @returns {Question[]} */
function askEntries(frame, card) {
  return valuesOf(frame, card)
    .slice(0, MOST_ENTRIES)
    .map((answer, place) => {
      const label = entryName(arrayCards[card].name, card, place);
      const [stop, hint] = [computedCards.indexOf(card) + 1, "Use the entries that are lit."];
      return {
        stop,
        key: `entry ${place}`,
        label,
        prompt: `Value of ${label}?`,
        answer,
        inputs: [],
        work: () => NaN,
        slips: [[-answer, "Check the sign."]],
        hint,
      };
    });
}

/** @param {import("../core/frame.js").Frame} frame @param {import("../arrays/model.js").Rule} rule @param {number} n @returns {Question[]} */
function askRule(frame, rule, n) {
  const [{ name, gradientName, shape }, stop] = [arrayCards[rule.operand], beatOfRule(n)];
  const [added, upstream] = [addedBy(frame, rule.operand, [rule]), gradientsOf(frame, rule.card)];
  /** @type {Question} */
  const ofShape = {
    stop,
    key: "shape",
    label: `The shape of ${gradientName}`,
    prompt: `What shape is ${gradientName}?`,
    shape,
    answer: NaN,
    inputs: [],
    work: () => NaN,
    slips: [],
    hint: `${gradientName} has one entry for each entry of ${name}.`,
  };
  const entries = added.slice(0, MOST_ENTRIES).map((answer, place) => {
    const [label, terms] = [entryName(gradientName, rule.operand, place), termsOf(frame, rule, place)];
    const products = terms.map(({ place: at, factor }) => upstream[at] * factor);
    const mirrored = shape.length === 2 ? added[(place % shape[1]) * shape[1] + Math.floor(place / shape[1])] : NaN;
    /** @type {Question} */
    const question = {
      stop,
      key: `entry ${place}`,
      label,
      prompt: rule.sign === "=" ? `${label}?` : `What does this step add to ${label}?`,
      answer,
      inputs: terms.flatMap(({ place: at, factor }) => [upstream[at], factor]),
      work: (inputs) => terms.reduce((sum, _, k) => sum + inputs[2 * k] * inputs[2 * k + 1], 0),
      slips: [
        [-answer, "Check the sign."],
        [shape[0] === shape[1] ? mirrored : NaN, "That is the entry across the diagonal. The row comes first."],
        [answer / terms.length, "That is the mean. Gradients from several uses are added."],
        ...products.map((x) => /** @type {[number, string]} */ ([x, "That is one term. Add all of them up."])),
      ],
      hint: "Use the entries that are lit: multiply them as the rule says, and add the products up.",
    };
    return question;
  });
  return shape.length ? [ofShape, ...entries] : entries;
}

/** @param {import("../core/frame.js").Frame} frame */
export const arrayQuestions = (frame) => [
  ...(data.quiz?.forward ? computedCards.flatMap((card) => askEntries(frame, card)) : []),
  ...arrayRules.flatMap((rule, n) => askRule(frame, rule, n)),
];
