// A step's working, in MathML. The formulas come from maths.py, with gaps for names and numbers.
// Each gap says how tightly its filling must hold together, and a looser one gets brackets.

import { data, isLeaf, isLiteral, nodes, root, sideOf, steps, texts } from "./data.js";
import { html, mathml } from "./dom.js";
import { numberText, tone } from "./format.js";
import { operationOf } from "./frame.js";
import {
  attribute,
  giverOf,
  isForward,
  rankOf,
  receiverOf,
  seedNode,
  stepsTo,
  sweepOf,
  whyNothingPasses,
} from "./mode.js";
import { shownName, symbolFor } from "../graph/places.js";

/**
 * @typedef {import("./timeline.js").Moment} Moment
 * @typedef {[element: HTMLElement, strength: number]} Term
 * @typedef {[label: string, content: any]} Row
 */

export const [SUM, NEGATIVE, PRODUCT, ATOM] = [0, 1, 2, 4]; // as in maths.py
const [MOST_PARTS, TYPED_DIGITS] = [100, 6]; // likewise

/** @param {string} text */
export const sign = (text) => mathml("mo", { lspace: "0.25em", rspace: "0.25em" }, text);
/** @param {any[]} parts */
export const math = (...parts) => mathml("math", {}, ...parts);
/** @param {any[]} parts */
export const row = (...parts) => mathml("mrow", {}, ...parts);

/** @param {Term} term @param {number} needed */
export function placed([element, strength], needed = SUM) {
  const [open, close] = ["(", ")"].map((text) => mathml("mo", { stretchy: "false" }, text));
  return strength >= needed ? element : row(open, element, close);
}

/** @param {number} x @returns {Term} */
export function amount(x, digits = 4, coloured = false) {
  const text = numberText(x, digits);
  const strength = text.startsWith("-") ? NEGATIVE : text.includes("e") ? PRODUCT : ATOM;
  const [mantissa, exponent] = text.replaceAll("-", "−").split("e");
  const colour = coloured ? { class: tone(x) } : {};
  if (!exponent) return [mathml("mn", colour, mantissa), strength];
  const power = mathml("msup", {}, numeral(10), numeral(exponent));
  return [mathml("mrow", colour, numeral(mantissa), sign("×"), power), strength];
}

/** @param {number | string} digits */
const numeral = (digits) => mathml("mn", {}, String(digits));

/** A plain number as it was typed, such as 1/3 or 2π. `constant` in maths.py does the same. @param {number} x @returns {Term} */
function constant(x, digits = 4) {
  const isNear = (/** @type {number} */ y) => Math.abs(y - Math.abs(x)) <= 1e-14 * Math.abs(x);
  if (!Number.isFinite(x) || isNear(Number(Math.abs(x).toPrecision(TYPED_DIGITS))))
    return amount(x, Math.max(digits, TYPED_DIGITS));
  for (const unit of [1, Math.PI]) {
    for (let below = 1; below <= MOST_PARTS; below++) {
      const times = Math.round((Math.abs(x) / unit) * below);
      if (times >= MOST_PARTS * below || !isNear((times / below) * unit)) continue;
      const above = unit === 1 ? numeral(times) : row(times > 1 ? numeral(times) : [], mathml("mi", {}, "π"));
      const size = below > 1 ? mathml("mfrac", {}, above, numeral(below)) : above;
      return x < 0 ? [row(mathml("mo", {}, "−"), size), NEGATIVE] : [size, times + below > 2 ? PRODUCT : ATOM];
    }
  }
  return amount(x, digits);
}

/**
 * A name, with its lowered digits upright. They stay lowered characters, because browsers
 * misplace a MathML subscript in a font that was not made for mathematics.
 * @param {string} name
 */
function letters(name) {
  const [, base, below] = name.match(/^(\p{L}\p{M}*)([₀-₉][₀-₉,]*)$/u) ?? [];
  return below ? row(mathml("mi", {}, base), mathml("mtext", {}, below)) : mathml("mi", {}, name);
}

/** @param {number} x */
export const result = (x, digits = 4) => amount(x, digits, true)[0];
/** @param {number} node @returns {Term} */
const named = (node) => [letters(shownName(node)), nodes.simple[node] ? ATOM : -1];
/** A running total goes by its name in code, so that it is not taken for a local derivative. @param {number} node */
const totalOf = (node) => row(placed(named(node), ATOM), mathml("mtext", {}, `.${attribute()}`));

/** @param {number} of @param {number} by @param {string} side which operand, where one is used twice */
function partial(of, by, side = "") {
  const below = side ? mathml("msub", {}, placed(named(by), ATOM), mathml("mtext", {}, side)) : placed(named(by), ATOM);
  return fraction(placed(named(of), ATOM), below);
}

/** Whether the root is a gradient, so that its derivative by this node is a second one. @param {number} of @param {number} by */
const isHigher = (of, by) => of === root && data.gradient.length > 0 && isLeaf(by) && by !== root;

/** A derivative over all paths. That of ∂L/∂x by y is ∂²L/∂x∂y. @param {number} of @param {number} by */
export function wholeDerivative(of, by) {
  if (!isHigher(of, by)) return partial(of, by);
  const [top, ...variables] = [...data.gradient, nodes.name[by]].map(symbolFor);
  /** @param {string} name */
  const written = (name) => placed([letters(name), /[-−+*·/^ ∂#]/.test(name) ? -1 : ATOM]);
  /** @param {HTMLElement} base @param {number} times */
  const repeated = (base, times) => (times > 1 ? mathml("msup", {}, base, numeral(times)) : base);
  const below = variables.flatMap((name, n) => {
    const times = [...variables.slice(n), null].findIndex((each) => each !== name);
    return name === variables[n - 1] ? [] : [d(), repeated(written(name), times)];
  });
  return mathml("mfrac", {}, row(repeated(d(), variables.length), written(top)), row(below));
}

const d = () => mathml("mi", { mathvariant: "normal" }, "∂");

/** ∂above/∂below. @param {HTMLElement[]} parts */
export const fraction = (...parts) =>
  mathml(
    "mfrac",
    {},
    parts.map((part) => row(d(), part)),
  );

/** @param {number} formula @param {number} node @param {(operand: number) => Term} write */
function filled(formula, node, write) {
  const whole = row();
  whole.innerHTML = texts[formula];
  for (const gap of whole.querySelectorAll("[data-slot]")) {
    const operand = nodes.operands[node][Number(gap.getAttribute("data-slot"))] ?? node;
    const term = write(operand);
    // Without brackets, the square of h#2 would look like h#4.
    const isNumberedBase = gap.matches("msup > :first-child > *") && term[0].textContent?.includes("#");
    gap.append(placed(term, Number(gap.getAttribute("data-needs")) + Number(isNumberedBase)));
  }
  return whole;
}

/**
 * `a = b = c` as pieces that can wrap, leaving out a side that only repeats the next.
 * @param {HTMLElement} left @param {string} relation @param {HTMLElement[]} sides
 */
export function equation(left, relation, ...sides) {
  const readings = sides.map((side) => side.textContent);
  const kept = sides.filter((_, n) => readings[n] && readings[n] !== readings[n + 1]);
  return [math(left), kept.map((side, n) => math(sign(n ? "=" : relation), side))];
}

/** How many digits its operands need, for a reader to get its value from them. @param {Moment} moment @param {number} node */
function digitsFor({ frame: { value } }, node) {
  const operation = operationOf(node);
  for (let digits = 4; operation && digits <= 16; digits++) {
    const got = operation.value(nodes.operands[node].map((each) => Number(value[each].toPrecision(digits))));
    if (Object.is(got, value[node]) || Math.abs(got - value[node]) <= 1e-3 * Math.abs(value[node])) return digits;
  }
  return 4;
}

/** @param {Moment} moment @param {number} node */
function inNames(moment, node) {
  const digits = digitsFor(moment, node);
  return (/** @type {number} */ each) => (isLiteral(each) ? constant(moment.frame.value[each], digits) : named(each));
}

/** @param {Moment} moment @param {number} node */
const definition = (moment, node) => filled(nodes.rules[node].formula, node, inNames(moment, node));

/** Whether a node's name is its definition, as `w*x` is. @param {number} node @param {HTMLElement} inSymbols */
function saysItself(node, inSymbols) {
  const plainly = (/** @type {string} */ text) =>
    text
      .normalize("NFKC")
      .replace(/[\s*·()^]/g, "")
      .replaceAll("−", "-");
  return plainly(inSymbols.textContent ?? "") === plainly(shownName(node));
}

/** @param {Moment} moment @returns {Row[]} */
export function forwardWorking(moment) {
  const { node, frame } = moment;
  const digits = digitsFor(moment, node);
  const inSymbols = definition(moment, node);
  const inNumbers = filled(nodes.rules[node].formula, node, (each) =>
    (isLiteral(each) ? constant : amount)(frame.value[each], digits),
  );
  const isAsked = moment.valuesKnown < moment.position;
  const outcome = isAsked ? mathml("mn", {}, "?") : amount(frame.value[node])[0];
  /** @type {Row[]} */
  const rows = [
    ["Formula", equation(named(node)[0], "=", inSymbols)],
    ["Numbers", equation(named(node)[0], "=", inNumbers, outcome)],
  ];
  return rows.slice(Number(saysItself(node, inSymbols)));
}

/** At a tie, and where a number is not finite, a derivative is a convention and no formula gives it. @param {Moment} moment @param {number} step */
function followsItsFormula({ frame, node }, step) {
  const numbers = nodes.operands[node].map((each) => frame.value[each]);
  const tie = nodes.rules[node].gate && frame.local[step] === 0.5;
  return (
    !tie && !numbers.some(Number.isNaN) && !(nodes.rules[node].key === "pow" && numbers[0] === 0 && numbers[1] < 2)
  );
}

/** @param {Moment} moment @returns {Row[]} */
export function chainRuleWorking(moment) {
  const { frame, node } = moment;
  const [step, operand] = /** @type {[number, number]} */ ([moment.step, moment.operand]);
  const [giver, receiver, sweep] = [giverOf(step), receiverOf(step), sweepOf(frame)];
  const local = () => partial(node, operand, sideOf(step));
  const formula = followsItsFormula(moment, step)
    ? [filled(nodes.rules[node].rules[steps.slot[step]], node, inNames(moment, node))]
    : [];
  const rule = rankOf(step) < moment.localsKnown ? [...formula, result(frame.local[step])] : [mathml("mn", {}, "?")];
  const since = html("span", { class: "aside" }, "where ", math(named(node)[0], sign("="), definition(moment, node)));
  /** @type {Row[]} */
  const rows = [
    ["Chain rule", equation(totalOf(receiver), "+=", row(totalOf(giver), sign("·"), local()))],
    [
      "Local rule",
      [
        equation(local(), "=", ...rule),
        nodes.madeUp[node] || (data.quiz && !saysItself(node, definition(moment, node))) ? since : [],
      ],
    ],
  ];
  if (rankOf(step) >= moment.totalsKnown) return rows;

  const [upstream, contribution, total] = [sweep.derivative[giver], sweep.contribution[step], sweep.total[step]];
  const factors = [upstream, frame.local[step]].map((x, n) => placed(amount(x, 4, true), n ? PRODUCT : NEGATIVE));
  const [blocked, edges] = [whyNothingPasses(frame, step), stepsTo(receiver)];
  const isProduct = !blocked && numberText(upstream * frame.local[step]) === numberText(contribution); // a closure may clip
  const sides = [...(isProduct ? [row(factors[0], sign("×"), factors[1])] : []), result(contribution)];
  const sum = `${edges.at(-1) === step ? "in all" : "so far"} ${numberText(total)}`;
  const remarks = [blocked, edges.length > 1 && sum].filter(Boolean);
  const remark = remarks.length ? html("span", { class: "aside" }, `(${remarks.join("; ")})`) : [];
  rows.push(["Numbers", [equation(totalOf(receiver), "+=", ...sides), remark]]);

  // Where `.grad` or `.tangent` alone would not say what has been reached, that gets its name.
  const [of, by] = isForward() ? [receiver, seedNode()] : [root, receiver];
  if (edges.at(-1) === step && (isHigher(of, by) || (isForward() && of === root)))
    rows.push(["Result", equation(wholeDerivative(of, by), "=", result(total))]);
  return rows;
}

/** @returns {Row[]} */
export const seedWorking = (node = seedNode()) => [
  ["Seed", equation(totalOf(node), "=", partial(node, node), result(1))],
];

/** @param {Row[]} rows @param {HTMLElement[]} after */
export function workingTable(rows, ...after) {
  const cells = rows.map(([label, content]) => [html("span", {}, label), html("div", {}, content)]);
  return html("div", { class: "working" }, cells, after);
}
