// The questions on a frame, with what the usual slips would give in place of each answer.

import { workOut } from "../core/arithmetic.js";
import {
  computed,
  data,
  firstStepFrom,
  isLeaf,
  isLiteral,
  nodes,
  operandOf,
  sideOf,
  steps,
  stepsFrom,
  stepsInto,
} from "../core/data.js";
import { operationOf } from "../core/frame.js";
import {
  attribute,
  derivativeWord,
  giverOf,
  isForward,
  receiverOf,
  seedNode,
  stepAt,
  stepsTo,
  sweepOf,
  whyNothingPasses,
} from "../core/mode.js";
import { wholeName } from "../graph/places.js";
import { biasLetter, feederOf, fullName, layers, outputOf, slopeOf, sumOf } from "../network/network.js";
import { backwardAt, forwardAt, lossName } from "../network/textbook.js";
import { computedAt, positionOf } from "../core/timeline.js";

/**
 * @typedef {import("./marking.js").Question} Question
 * @typedef {import("./marking.js").Slip} Slip
 * @typedef {import("../core/frame.js").Frame} Frame
 * @typedef {import("../network/network.js").Neuron} Neuron
 */

const SIGN = "Check the sign.";
const upstreamWords = () => (isForward() ? "the operand's tangent" : "the upstream gradient");

/** @param {number} node */
const bracketed = (node) => (nodes.simple[node] ? wholeName(node) : `(${wholeName(node)})`);
/** @param {number[]} numbers */
const added = (numbers) => numbers.reduce((sum, x) => sum + x, 0);
/** The first half of them times the second. @param {number[]} numbers */
const dotOf = (numbers) => added(numbers.slice(numbers.length / 2).map((x, n) => x * numbers[n]));

/** A derivative by the textbook's formula. NaN if that is no arithmetic. @param {string} key @param {number} slot @param {number[]} numbers */
function byTextbook(key, slot, [out, a, b, c]) {
  try {
    const formula = data.quiz?.derivatives[key]?.[slot] ?? "";
    return /[<>]/.test(formula) ? NaN : workOut(formula, { out, a, b, c }).value;
  } catch {
    return NaN;
  }
}

/** @param {Frame} frame @param {number} node @returns {Question} */
function askValue({ value }, node) {
  const name = wholeName(node);
  return {
    stop: computedAt[node],
    key: "value",
    label: name,
    prompt: `Value of ${name}?`,
    answer: value[node],
    inputs: nodes.operands[node].map((operand) => value[operand]),
    isLeaf: nodes.operands[node].map(isLeaf),
    work: (inputs) => operationOf(node)?.value(inputs) ?? NaN,
    slips: [
      [-value[node], SIGN],
      ...nodes.operands[node].map(
        (each) => /** @type {Slip} */ ([value[each], "That is an operand. Now apply the operation."]),
      ),
    ],
    hint: `Put each operand's value into the formula.${/^(a?(sin|cos|tan))$/.test(nodes.rules[node].key) ? " Angles are in radians." : ""}`,
  };
}

/** What would come of taking all of a node's edges to one operand at once. @param {Frame} frame @param {number} step @returns {Slip[]} */
function twiceSlips(frame, step) {
  const [{ local }, { contribution, total, derivative }] = [frame, sweepOf(frame)];
  const [node, operand] = [steps.node[step], operandOf(step)];
  const twins = stepsFrom(node).filter((each) => operandOf(each) === operand);
  const [times, edges] = twins.length === 2 ? ["twice", "two"] : [`${twins.length} times`, twins.length];
  const hint = `${wholeName(operand)} is used ${times}, and this is one of its ${edges} edges into ${wholeName(node)}. Take each edge alone.`;
  const sums = [local, contribution].map((column) => added(twins.map((each) => column[each])));
  return twins.length < 2
    ? []
    : [...sums, total[twins[twins.length - 1]], derivative[receiverOf(step)]].map((x) => [x, hint]);
}

/** What would come of following every path from an edge's operand to its node. @param {Frame} frame @param {number} step @returns {Slip[]} */
function allPathsSlips({ local }, step) {
  const [node, operand] = [steps.node[step], operandOf(step)];
  const slopes = new Map([[node, 1]]);
  for (let each = firstStepFrom[node]; each <= (stepsInto[operand].at(-1) ?? 0); each++) {
    const passed = (slopes.get(steps.node[each]) ?? 0) * local[each];
    slopes.set(operandOf(each), (slopes.get(operandOf(each)) ?? 0) + passed);
  }
  const hint = `That counts every path from ${wholeName(operand)}. Take this edge alone, and hold the other operand fixed.`;
  return [[slopes.get(operand) ?? NaN, hint]];
}

/** @param {Frame} frame @param {number[]} shown @returns {Slip[]} */
const valueSlips = ({ value }, shown) =>
  shown.map((node) => [
    value[node],
    `That is the value of ${wholeName(node)}. A derivative says how fast a value changes, not what it is.`,
  ]);

/** @param {Frame} frame @param {number} step @returns {Question} */
function askLocal(frame, step) {
  const [{ value, local }, { contribution }] = [frame, sweepOf(frame)];
  const [node, operand, side] = [steps.node[step], operandOf(step), sideOf(step)];
  const label = `∂${bracketed(node)}/∂${bracketed(operand)}${side && ` (${side})`}`;
  const others = nodes.operands[node].length === 2 ? stepsFrom(node).filter((each) => each !== step) : [];
  const [own, its] = valueSlips(frame, [node, operand]);
  return {
    stop: positionOf(step),
    key: "local",
    label,
    prompt: `Local derivative ${label}?`,
    answer: local[step],
    inputs: [node, ...nodes.operands[node]].map((each) => value[each]),
    isLeaf: [node, ...nodes.operands[node]].map(isLeaf),
    work: (inputs) => byTextbook(nodes.rules[node].key, steps.slot[step], inputs),
    slips: [
      ...twiceSlips(frame, step),
      ...(stepsInto[operand].length > 1 ? allPathsSlips(frame, step) : []),
      own,
      [-local[step], SIGN],
      its,
      ...others.map((each) => /** @type {Slip} */ ([local[each], "That is the derivative along the other edge."])),
      [contribution[step], `That is multiplied by ${upstreamWords()} already. Give the local derivative alone.`],
      [
        nodes.operands[node].length === 1
          ? byTextbook(nodes.rules[node].key, 0, [value[operand], value[operand]])
          : NaN,
        `This rule uses the result, ${wholeName(node)}, and you have put in the operand, ${wholeName(operand)}.`,
      ],
    ],
    hint: `How fast does ${wholeName(node)} change with ${wholeName(operand)} along this one edge, if nothing else moves?`,
  };
}

/** @param {Frame} frame @param {number} step @returns {Question} */
function askTotal(frame, step) {
  const [{ local }, { derivative, contribution, total, closed }] = [frame, sweepOf(frame)];
  const [giver, receiver, word] = [giverOf(step), receiverOf(step), derivativeWord()];
  const [name, edges] = [wholeName(receiver), stepsTo(receiver)];
  const before = total[edges[edges.indexOf(step) - 1]] ?? Number(receiver === seedNode());
  const soFar = edges.at(-1) === step ? "" : " so far";
  const lost = whyNothingPasses(frame, step)
    ? "A closed gate passes nothing on."
    : `Did you forget ${upstreamWords()}? Multiply the local derivative by it.`;
  const sameGiver = edges.filter((each) => giverOf(each) === giver && each <= step);
  /** @type {Slip[]} */
  const earlier = [
    [contribution[step], `Did you forget a path? Add this contribution to what ${name} has already.`],
    [before, `Did you forget this path? Add its contribution to what ${name} has already.`],
  ];
  /** @type {Slip} */
  const fromThisGiver = [added(sameGiver.map((each) => contribution[each])), earlier[0][1]];
  return {
    stop: positionOf(step),
    key: "total",
    label: `${bracketed(receiver)}.${attribute()}${soFar}`,
    prompt: `${isForward() ? "Tangent" : "Gradient"} of ${name}${soFar}?`,
    answer: total[step],
    inputs: [before, derivative[giver], local[step]],
    work: ([held, upstream, slope]) => held + (closed[step] ? 0 : upstream * slope),
    slips: [
      ...(edges[0] < sameGiver[0] ? [fromThisGiver] : []),
      ...twiceSlips(frame, step),
      [-total[step], SIGN],
      [before + local[step], lost],
      ...(edges[0] === step ? [] : earlier),
      [before - contribution[step], SIGN],
      [local[step], lost],
      ...valueSlips(frame, [receiver, giver]),
      [before + derivative[giver], `Did you forget the local derivative? Multiply ${upstreamWords()} by it.`],
      [before + derivative[giver] + local[step], "Along a path, derivatives are multiplied, not added."],
      [derivative[receiver], `That is all that ${name} will get. Add only this edge for now.`],
    ],
    hint: `Multiply the ${word} of ${wholeName(giver)} by the local derivative${edges[0] === step ? "" : `, and add what ${name} has already`}.`,
  };
}

/** @param {Frame} frame */
export const edgeQuestions = (frame) => [
  ...(data.quiz?.forward ? computed.map((node) => askValue(frame, node)) : []),
  ...steps.node.flatMap((_, rank) => [askLocal(frame, stepAt(rank)), askTotal(frame, stepAt(rank))]),
];

/** Of any other activation, the output and the slope are given. @param {Neuron} neuron */
const isFamiliar = (neuron) => ["tanh", "sigmoid", "ReLU"].includes(neuron.function);

/** @param {Frame} frame @param {Neuron} neuron @param {number} sample @returns {Question[]} */
function askForward({ value }, neuron, sample) {
  const [s, out] = [sumOf(neuron, sample), outputOf(neuron, sample)].map((node) => value[node]);
  const [ws, xs] = [
    neuron.weights.map((w) => value[w]),
    neuron.weights.map((_, k) => value[feederOf(neuron, k, sample)]),
  ];
  const [stop, name, f, letter] = [forwardAt(neuron), fullName(neuron), neuron.function, biasLetter(neuron)];
  const weighted = dotOf([...ws, ...xs]);
  const bias = (s - weighted) * neuron.biasSign;
  const biased = neuron.bias !== null || Math.abs(bias) > 1e-9;
  /** @type {Question[]} */
  const questions = [
    {
      stop,
      key: "s",
      label: `s of ${name}`,
      prompt: "Its sum s?",
      rule: `s = Σ w·x${biased ? ` ${neuron.biasSign > 0 ? "+" : "−"} ${letter}` : ""}`,
      given: [
        ["w", ws],
        ["x", xs],
        [letter, biased ? [neuron.bias === null ? bias : value[neuron.bias]] : []],
      ],
      answer: s,
      inputs: [bias, ...ws, ...xs],
      work: ([b, ...rest]) => dotOf(rest) + neuron.biasSign * b,
      slips: [
        [weighted, `Did you forget ${letter}?`],
        [out, `That is after ${f}. Give the sum before it.`],
        [-s, SIGN],
      ],
      hint: "Multiply each weight by its own input, and add the products up.",
    },
    {
      stop,
      key: "out",
      label: `x of ${name}`,
      prompt: "Its output x?",
      rule: `x = ${f}(s)`,
      given: [["s", [s]]],
      answer: out,
      inputs: [s],
      work: ([sum]) => workOut(`${f}(s)`, { s: sum }).value,
      slips: [
        [s, `That is the sum. Put it through ${f}.`],
        [-out, SIGN],
      ],
      hint: `Put s through ${f}.`,
    },
  ];
  return questions.slice(0, isFamiliar(neuron) ? 2 : 1);
}

/** @param {Frame} frame @param {Neuron} neuron @param {number} sample @returns {Question} */
function askDelta(frame, neuron, sample) {
  const { value, grad } = frame;
  const [s, out, f] = [sumOf(neuron, sample), outputOf(neuron, sample), neuron.function];
  const next = (layers[neuron.layer + 1] ?? []).filter((each) => sumOf(each, sample) >= 0);
  const ws = next.map((each) => value[each.weights[neuron.place]]);
  const deltas = next.map((each) => grad[sumOf(each, sample)]);
  const [slope, byOutput] = [slopeOf(frame, neuron, sample), `∂${lossName()}/∂x`];
  // The loss may use a hidden output itself too, and then the layer after is not all that counts.
  const passedBack = next.length > 0 && Math.abs(grad[out] - dotOf([...ws, ...deltas])) <= 1e-9 * Math.abs(grad[out]);
  const upstream = passedBack ? "Σ w·δ of the next layer" : byOutput;
  /** @type {[string, number[]][]} */
  const fromAfter = passedBack
    ? [
        ["next w", ws],
        ["next δ", deltas],
      ]
    : [[byOutput, [grad[out]]]];
  return {
    stop: backwardAt(neuron),
    key: "delta",
    label: `δ of ${fullName(neuron)}`,
    prompt: `Its δ = ∂${lossName()}/∂s?`,
    rule: `δ = ${f && `${f}′(s) · `}${upstream}`,
    given: [
      ["s", [value[s]]],
      ["its output x", [value[out]]],
      [`${f}′(s)`, f && !isFamiliar(neuron) ? [slope] : []],
      ...fromAfter,
    ],
    answer: grad[s],
    inputs: [value[out], ...(passedBack ? [...ws, ...deltas] : [1, grad[out]])],
    work: ([x, ...rest]) => (f === "tanh" || f === "sigmoid" ? byTextbook(f, 0, [x]) : slope) * dotOf(rest),
    slips: [
      [-grad[s], SIGN],
      [grad[out], `Did you forget the slope ${f}′(s)?`],
      [slope, `That is ${f}′(s) alone. Multiply it by ${upstream}.`],
      [grad[out] * value[out], `That uses ${f}(s). Use its derivative.`],
      [
        grad[out] * (f === "tanh" || f === "sigmoid" ? byTextbook(f, 0, [value[s]]) : NaN),
        `The rule for ${f}′ uses the output x, and you have put in s.`,
      ],
      [
        slope * added(deltas),
        passedBack ? "Did you forget the weights? Each δ comes back through one." : `Use ${byOutput}.`,
      ],
    ],
    hint: f
      ? `Work out ${f}′(s), and multiply it by ${upstream}.`
      : `There is no activation here, so δ is ${upstream}.`,
  };
}

/** @param {Frame} frame @param {Neuron} neuron @param {number} sample @param {number} k @returns {Question} */
function askWeight({ value, grad }, neuron, sample, k) {
  const [delta, w] = [grad[sumOf(neuron, sample)], value[neuron.weights[k]]];
  const xs = neuron.weights.map((_, each) => value[feederOf(neuron, each, sample)]);
  const below = String(k + 1).replace(/\d/g, (digit) => "₀₁₂₃₄₅₆₇₈₉"[Number(digit)]);
  const label = `∂${lossName()}/∂w${below}`;
  return {
    stop: backwardAt(neuron),
    key: `w${neuron.weights[k]}`,
    label: `${label} of ${fullName(neuron)}`,
    prompt: `${label}${data.samples.length > 1 ? " from this sample" : ""}?`,
    rule: "A weight's gradient is δ times the input that it multiplies.",
    given: [
      ["δ", [delta]],
      ["w", neuron.weights.map((each) => value[each])],
      ["x", xs],
    ],
    answer: delta * xs[k],
    inputs: [delta, xs[k]],
    work: dotOf,
    slips: [
      [-delta * xs[k], SIGN],
      [delta * w, "That is δ times the weight, which goes to the neuron before. The weight gets δ times its input."],
      [delta, "That is δ alone, which is what a bias gets. Multiply it by the input."],
      ...xs.map((x) => /** @type {Slip} */ ([delta * x, `That is another weight's. w${below} multiplies x${below}.`])),
      [xs[k], "That is the input alone. Multiply it by δ."],
    ],
    hint: `Multiply δ by x${below}.`,
  };
}

/** @param {Frame} frame @param {number} sample */
export function networkQuestions(frame, sample) {
  const used = layers.map((layer) => layer.filter((neuron) => sumOf(neuron, sample) >= 0));
  /** @param {Neuron} neuron */
  const backward = (neuron) => [
    askDelta(frame, neuron, sample),
    ...neuron.weights.flatMap((w, k) => (isLiteral(w) ? [] : [askWeight(frame, neuron, sample, k)])),
  ];
  return [
    ...(data.quiz?.forward ? used.flat().flatMap((neuron) => askForward(frame, neuron, sample)) : []),
    ...used.toReversed().flat().flatMap(backward),
  ];
}
