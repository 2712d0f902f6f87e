// The quiz: which question waits, what has been answered, and the score.
// The timeline never goes past a question that waits, so nothing is shown before it is asked.

import { workOut } from "../core/arithmetic.js";
import { data } from "../core/data.js";
import { byId, html, inputById } from "../core/dom.js";
import { numberText } from "../core/format.js";
import { takeNumbers } from "../core/frame.js";
import { isHosted, keep, kept } from "../core/host.js";
import { arrayQuestions } from "./entries.js";
import { answerText, mark, markShape } from "./marking.js";
import { amount, placed, workingTable } from "../core/maths.js";
import { sweepOf } from "../core/mode.js";
import { WHOLE } from "../graph/places.js";
import { edgeQuestions, networkQuestions } from "./questions.js";
import { freshNumbers, renumbered } from "./renumber.js";
import { clock, finish, here } from "../core/route.js";
import { state } from "../core/state.js";

/**
 * @typedef {"right" | "late" | "shown"} Result
 * @typedef {{results: Result[], missed: boolean}} Round `missed` is about the question that waits
 * @typedef {{numbers: number[] | null, rounds: Record<string, Round>}} Progress
 */

const DOUBLE_TAP = 400; // milliseconds
const SURE = "That starts the quiz again. Press New numbers once more if you want to.";

export class Quiz {
  /** @param {import("../core/data.js").QuizSettings} settings */
  constructor(settings) {
    this.settings = settings;
    /** @type {Progress} */
    this.progress = { numbers: null, rounds: {} };
    this.known = { frame: state.frame, name: "", questions: /** @type {import("./marking.js").Question[]} */ ([]) };
    /** Where the feedback was given. It goes when the learner moves on. */
    this.saidAt = "";
    /** What `main.js` does to go to a stop, and to show new numbers. @type {{jump: (stop: number) => void, start: () => void}} */
    this.page = { jump: () => {}, start: () => {} };
    /** The progress as this tab last read or wrote it. */
    this.saved = kept(settings.id);
    this.progress = JSON.parse(this.saved ?? "null") ?? this.progress;
    this.takeNumbers();
    this.connect();
  }

  connect() {
    let tapped = -Infinity;
    const actions = {
      check: () => this.check(),
      reveal: () => this.waiting && this.settle("shown", `${this.waiting.label} is ${answerText(this.waiting)}.`),
      "to-question": () => this.page.jump(this.stop),
      again: () => this.restart({ ...this.progress, rounds: { ...this.progress.rounds, [this.name]: newRound() } }),
      renumber: () => this.renumber(),
    };
    for (const [id, action] of Object.entries(actions)) {
      // The second half of a double click, or a key that is held, would land on the next question.
      byId(id).onclick = (event) => {
        const isTap = /** @type {PointerEvent} */ (event).pointerType === "touch";
        if (event.detail > 1 || (isTap && event.timeStamp - tapped < DOUBLE_TAP)) return;
        tapped = event.timeStamp;
        if (id === "to-question" || !this.catchUp()) action();
      };
    }
    byId("quiz").onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing || !(event.repeat || event.target === byId("answer"))) return;
      event.preventDefault(); // or it would also press the button that gets the focus
      if (!event.repeat && !this.catchUp()) this.check();
    };
    byId("renumber").hidden = Boolean(data.fixed) || !this.settings.draws.length;
    document.body.classList.add("quiz");
  }

  /** The graph's edges, and each sample of a network, are quizzes of their own. */
  get name() {
    return state.arrays ? "arrays" : state.network ? `sample ${state.sample}` : "edges";
  }

  get round() {
    return (this.progress.rounds[this.name] ??= newRound());
  }

  get questions() {
    const { frame, network, sample } = state;
    if (this.known.frame !== frame || this.known.name !== this.name) {
      const questions = state.arrays
        ? arrayQuestions(frame)
        : network
          ? networkQuestions(frame, sample ?? 0)
          : edgeQuestions(frame);
      this.known = { frame, name: this.name, questions };
    }
    return this.known.questions;
  }

  /** @returns {import("./marking.js").Question | undefined} */
  get waiting() {
    return this.questions[this.round.results.length];
  }

  /** As far as the timeline may go. */
  get stop() {
    return this.waiting?.stop ?? finish();
  }

  get where() {
    return `${this.name} ${here()}`;
  }

  /** After any move: keep to what may be seen, and note what is still to be answered there. */
  holdBack() {
    if (data.arrays) state.arrays ||= !this.settings.byEdge;
    else if (state.network || !this.settings.byEdge)
      Object.assign(state, { network: true, place: WHOLE, chosen: null, byLayer: false, sample: state.sample ?? 0 });
    if (here() > this.stop) {
      state[clock()] = this.stop;
      this.say("This question waits for you. Answer it, or press Show to give it up.");
    }
    const open = this.questions.slice(this.round.results.length).filter(({ stop }) => stop === here());
    state.open = new Set(open.map(({ key }) => key));
  }

  /** @param {string} text */
  say(text, tone = "") {
    this.saidAt = this.where;
    Object.assign(byId("feedback"), { textContent: text, className: tone });
    requestAnimationFrame(() => byId("asking").scrollIntoView({ block: "nearest" }));
  }

  check() {
    const text = inputById("answer").value;
    if (!this.waiting || (!text.trim() && byId("feedback").textContent)) return;
    try {
      const { verdict, said } = this.waiting.shape ? markShape(this.waiting, text) : mark(this.waiting, workOut(text));
      if (verdict === "right") return this.settle(this.round.missed ? "late" : "right", said);
      this.round.missed ||= verdict === "wrong";
      this.save();
      this.say(said, verdict === "wrong" ? "negative" : "");
    } catch (error) {
      this.say(/** @type {Error} */ (error).message);
    }
  }

  /** @param {Result} result @param {string} said */
  settle(result, said) {
    Object.assign(this.round, { results: [...this.round.results, result], missed: false });
    this.save();
    inputById("answer").value = "";
    this.say(said, result === "shown" ? "" : "positive");
    this.page.jump(here());
  }

  renumber() {
    const halfway = this.waiting && this.round.results.length > 0;
    if (halfway && byId("feedback").textContent !== SURE) this.say(SURE);
    else this.restart({ numbers: freshNumbers(), rounds: {} });
  }

  /** @param {Progress} progress */
  restart(progress) {
    this.progress = progress;
    this.saidAt = "";
    this.save();
    this.takeNumbers();
    this.page.start();
  }

  takeNumbers() {
    if (this.progress.numbers) takeNumbers(renumbered, Float64Array.from(this.progress.numbers), false);
  }

  save() {
    keep(this.settings.id, (this.saved = JSON.stringify(this.progress)));
  }

  /** Take over what another tab has saved since. True if that has changed the question that waits. */
  catchUp() {
    const latest = kept(this.settings.id);
    if (!latest || latest === this.saved) return false;
    const place = () => JSON.stringify([this.progress.numbers, this.round.results.length]);
    const before = place();
    this.progress = JSON.parse((this.saved = latest));
    if (place() === before) return false;
    this.takeNumbers();
    this.page.start();
    this.page.jump(this.stop);
    inputById("answer").value = "";
    this.say("You have gone on in another tab. This is where you are now.");
    return true;
  }

  /** A network's question comes with its rule and its numbers, to more digits than the picture has. */
  working() {
    const { rule, given = [] } = this.waiting ?? {};
    if (!state.open.size || !rule) return null;
    const listed = given
      .filter(([, numbers]) => numbers.length)
      .map(([name, numbers]) => {
        const text = numbers.map((x) => numberText(x)).join(", ");
        return html("span", { class: "given" }, `${name} = ${numbers.length > 1 ? `(${text})` : text}`);
      });
    return {
      working: [
        workingTable([
          ["Rule", html("span", { class: "given" }, rule)],
          ["Given", listed],
        ]),
      ],
      said: rule,
    };
  }

  render() {
    const { waiting, questions, round } = this;
    const [asking, focused] = [state.open.size > 0, document.activeElement];
    const answering = byId("quiz").contains(focused) || focused === byId("next");
    if (this.saidAt !== this.where) byId("feedback").textContent = inputById("answer").value = "";
    byId("welcome").hidden = round.results.length > 0 && here() > questions[0].stop;
    byId("progress").textContent = waiting ? `Question ${round.results.length + 1} of ${questions.length}` : "Finished";
    byId("practice").hidden = !(isHosted && this.progress.numbers);
    byId("ask").hidden = !asking;
    byId("to-question").hidden = asking || !waiting;
    byId("question").textContent = asking ? (waiting?.prompt ?? "") : "";
    byId("again").hidden = byId("score").hidden = Boolean(waiting);
    if (!waiting) this.showScore();
    const wanted = asking ? "answer" : focused === byId("next") ? "next" : waiting ? "to-question" : "score";
    if (answering && !byId("score").contains(focused)) byId(wanted).focus({ preventScroll: true });
  }

  showScore() {
    const { results } = this.round;
    const missed = this.questions.flatMap((question, n) => {
      if (results[n] === "right") return [];
      const link = html(
        "button",
        { onclick: () => this.page.jump(question.stop) },
        `${question.label} = ${answerText(question)}`,
      );
      return [html("li", { value: n + 1 }, link, results[n] === "shown" ? " was shown" : " took another try")];
    });
    const score = `You had ${results.length - missed.length} of ${results.length} right at the first try.`;
    byId("score").replaceChildren(html("p", {}, score), ...(missed.length ? [html("ol", {}, missed)] : []));
  }

  /** The printed sheet has a gap for each number, such as `local 3`. */
  fillPaper() {
    for (const gap of byId("paper").querySelectorAll("[data-slot]")) {
      const [kind, n] = String(gap.getAttribute("data-slot")).split(" ");
      const x = { ...state.frame, ...sweepOf(state.frame) }[/** @type {"value"} */ (kind)][Number(n)];
      const digits = kind === "value" && Number(x.toPrecision(7)) === x ? 7 : 4;
      gap.replaceChildren(placed(amount(x, digits), Number(gap.getAttribute("data-needs"))));
    }
  }
}

/** @returns {Round} */
const newRound = () => ({ results: [], missed: false });
