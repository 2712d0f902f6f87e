// The quiz, on screen and on paper. Its answers and hints come from quiz.py.

import { nodes, operandOf, sideOf, steps, stepsInto } from "./data.js";
import { byId, html, inputById, mathml, svg } from "./dom.js";
import { backwardWorking, gradOf, math, partial, sign, workingTable } from "./maths.js";
import { placeAt, WHOLE } from "./places.js";
import { Scene } from "./scene.js";
import { end, momentAt, positionOf, seed } from "./timeline.js";

/** A number as typed, with half the unit of its last digit. Null if it is not a number. @param {string} typed */
function readNumber(typed) {
  const text = typed.normalize("NFKC").toLowerCase().replace(/\s/g, "").replace(/[−–]/g, "-").replace(/[⁄÷]/, "/");
  if (text === "nan") return { value: NaN, rounding: 0 };
  if (/^[-+]?(inf|infinity|∞)$/.test(text)) return { value: text[0] === "-" ? -Infinity : Infinity, rounding: 0 };
  // A comma is a decimal point, except where it could as well separate thousands.
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) return null;
  const parts = text
    .split("/")
    .map((part) => part.replace(",", ".").match(/^\(?([-+]?(?=\.?\d)\d*\.?(\d*)(?:e([-+]?\d+))?)\)?$/));
  const [first, second] = parts;
  if (!first || parts.length > 2 || second === null) return null;
  if (second) return { value: Number(first[1]) / Number(second[1]), rounding: 0 };
  const [, whole, decimals, exponent = 0] = first;
  return { value: Number(whole), rounding: 0.5 * 10 ** (Number(exponent) - decimals.length) };
}

/**
 * Rounding counts if it keeps the answer within 5%. Rounding on the way may cost another 0.5%.
 * @param {{value: number, rounding: number}} typed @param {string} expected
 */
function agrees({ value, rounding }, expected, within = 0.05) {
  const answer = readNumber(expected)?.value ?? NaN;
  if (!Number.isFinite(answer)) return Object.is(value, answer);
  const size = Math.abs(answer);
  return Math.abs(value - answer) <= Math.max(0.005 * size, Math.min(rounding * 1.001, within * size));
}

export class Quiz {
  /** @param {import("./data.js").Question[][]} questions @param {import("./frame.js").Frame} frame @param {() => void} onChange */
  constructor(questions, frame, onChange) {
    this.questions = questions;
    this.frame = frame;
    this.step = -1;
    this.hidden = questions.map(() => 2);
    this.tried = false;
    this.firstTime = 0;
    this.onChange = onChange;
    byId("check").onclick = () => this.check();
    byId("reveal").onclick = () => this.settle("Shown.");
    byId("answer").onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // or it would also press Next, where the focus goes
      this.check();
    };
    document.body.classList.add("quiz");
    byId("paper").append(this.sheet(false), this.sheet(true));
  }

  /** @param {number} position */
  hiddenAt(position) {
    return this.hidden[position - seed - 1] ?? 0;
  }

  /** @param {import("./timeline.js").Moment} moment */
  ask(moment) {
    const hidden = this.hiddenAt(moment.position);
    if ((moment.step ?? -1) !== this.step) {
      this.tried = false;
      byId("feedback").textContent = inputById("answer").value = "";
    }
    this.step = moment.step ?? -1;
    const answering = byId("ask").contains(document.activeElement);
    byId("quiz").hidden = moment.step === null;
    byId("ask").hidden = !hidden;
    if (!hidden || moment.operand === null) return answering && byId("next").focus();
    const name = nodes.name[moment.operand];
    const soFar = stepsInto[moment.operand].at(-1) === moment.step ? "" : " so far";
    byId("question").textContent = hidden === 2 ? "Local derivative?" : `Gradient of ${name}${soFar}?`;
    if (answering || document.activeElement === byId("next")) byId("answer").focus({ preventScroll: true });
  }

  check() {
    const { answer, slips } = this.questions[this.step][2 - this.hidden[this.step]];
    const typed = readNumber(inputById("answer").value);
    /** @param {string} text */
    const say = (text) => (byId("feedback").textContent = text);
    if (!typed) return say("Type a number, such as 0.25, -1/4 or 2.5e-3.");
    if (agrees(typed, answer)) {
      this.firstTime += Number(!this.tried);
      return this.settle("Correct.");
    }
    this.tried = true;
    const slip = slips.find(([value]) => agrees(typed, value));
    if (slip) say(`Not yet. ${slip[1]}`);
    else if (agrees(typed, answer, 0.5)) say("Close. Give another significant digit.");
    else if (this.hidden[this.step] === 2) say("Not yet. How fast does the node change with this operand alone?");
    else say("Not yet. Multiply upstream by local, and add what the operand has already.");
  }

  /** @param {string} verdict */
  settle(verdict) {
    this.hidden[this.step] -= 1;
    this.tried = false;
    const score = ` You had ${this.firstTime} of ${2 * this.hidden.length} right at the first try.`;
    byId("feedback").textContent = verdict + (this.hidden.some(Boolean) ? "" : score);
    inputById("answer").value = "";
    this.onChange();
  }

  /** The worksheet, or its worked key. @param {boolean} isKey */
  sheet(isKey) {
    const scene = new Scene(placeAt(WHOLE));
    scene.update(momentAt(this.frame, isKey ? end : seed), false);
    const [width, height] = scene.view.size;
    const blank = () => mathml("mtext", {}, "_".repeat(14));
    const lines = steps.node.map((node, step) => {
      const operand = operandOf(step);
      if (isKey) return html("li", {}, workingTable(backwardWorking(momentAt(this.frame, positionOf(step))).slice(1)));
      const soFar = stepsInto[operand].at(-1) === step ? [] : mathml("mtext", {}, "\u00a0so far");
      const local = math(partial(node, operand, sideOf(step)), sign("="), blank());
      return html("li", {}, local, math(gradOf(operand), soFar, sign("="), blank()));
    });
    const task = "For each edge, write the local derivative, then the operand's gradient.";
    return html(
      "section",
      { id: isKey ? "key" : "worksheet" },
      html("h1", {}, `${document.title}: ${isKey ? "key" : "worksheet"}`),
      isKey ? [] : html("p", {}, task),
      svg("svg", { viewBox: `-4 -4 ${width + 8} ${height + 8}` }, scene.element),
      html("ol", {}, lines),
    );
  }
}
