// The controls, and the start.

import { addressNow, hasAddress, isRevisit, leaveAddress, readAddress, writeAddress } from "./address.js";
import { Course, takeMoment } from "../training/course.js";
import { data, isLeaf, steps, thisPass } from "./data.js";
import { byId, inputById } from "./dom.js";
import { backToRun, descend, edit, fields, nudge, stepThrough, takeEdits } from "./editing.js";
import {
  choose,
  closePlace,
  hooks,
  isPlaying,
  jump,
  moveTo,
  pickSample,
  play,
  restage,
  switchMode,
  turnPlace,
  visit,
  visitFinding,
  visitMatch,
  visitShare,
  visitTurn,
} from "./moves.js";
import { listen, onLeaving, opening, reopen } from "./opening.js";
import { positionOfFinding, showFindings } from "./panels.js";
import { WHOLE } from "../graph/places.js";
import { clock, firstStop, lastStop, nextStretch, onward } from "./route.js";
import { passes, runs } from "../training/run.js";
import { connectSearch } from "./search.js";
import { arrayView, camera, diagram, quiz, refit, stage } from "./stage.js";
import { editable, lastBeat, state } from "./state.js";
import { lastAt, lossAt } from "../network/textbook.js";
import { positionOf } from "./timeline.js";
import { connectCards, connectDiagram } from "./touch.js";

/** Keep a path lit, and go to its last step. A second click lets it go. @param {number[]} path */
function pin(path) {
  const pinned = String(path) === String(state.pinned) ? [] : path;
  const step = pinned.at(-1);
  if (step === undefined) moveTo({ pinned });
  else visit(steps.node[step], positionOf(step), { pinned });
  const items = stage.scene?.light(pinned) ?? [];
  if (items.length) camera.include(items);
}

/** There would be none to see before the backward pass. @param {"gradients" | "updates"} edges */
function showOnEdges(edges) {
  moveTo(state.running ? { edges } : { edges, at: state.at > lossAt ? state.at : lastAt });
}

function present(on = !state.presenting) {
  state.presenting = on;
  refit();
  writeAddress();
}

/** After its numbers may have changed. @param {boolean} resume whether to go to the question that waits */
function takeQuiz(resume) {
  if (resume) Object.assign(state, { position: 0, at: 0, beat: 0 });
  quiz?.holdBack();
  quiz?.fillPaper();
  if (quiz && resume) state[clock()] = quiz.stop;
}

/** @param {Event} [event] */
function followAddress(event) {
  const [{ edits, run, finding, ...rest }, address] = [readAddress(), addressNow()];
  if (run !== opening.run) return reopen(() => ({ run, shape: runs[run].inside?.lastShape, address }));
  Object.assign(state, rest, { finding: null, pinned: [] });
  const keeps = event && isRevisit() && !state.running;
  if (!takeMoment()) return reopen(() => ({ shape: passes[state.moment].shape, address }));
  hooks.onPass();
  takeEdits(keeps ? state.edits : edits);
  if (state.chosen !== null && isLeaf(state.chosen)) fields?.reveal(state.chosen);
  if (quiz) takeQuiz(!location.hash);
  restage();
  const asked = thisPass.findings[finding ?? -1];
  if (asked) visitFinding(asked, positionOfFinding(asked));
  if (keeps || opening.address !== null) writeAddress();
  if (opening.isPlaying) play(true, false);
  Object.assign(opening, { address: null, isPlaying: false });
}

/** Go to another place in a training page. Back undoes this. @param {string} address */
function goTo(address) {
  leaveAddress();
  opening.address = address;
  followAddress();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const [key, target] = [event.key, /** @type {HTMLInputElement} */ (event.target)];
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape")
    return state.chosen !== null ? choose(null) : state.place === WHOLE && !stage.edges ? present(false) : closePlace();
  if (target.matches("input:not([type=range], #answer)") || (target.id === "answer" && target.value)) return;
  const to = { ArrowRight: () => onward(1), ArrowLeft: () => onward(-1), Home: firstStop, End: lastStop }[key];
  if (to) jump(to());
  else if (key === " " && !target.matches("button, select, #answer")) play(!isPlaying());
  else return;
  event.preventDefault();
}

const actions = {
  first: () => jump(firstStop()),
  previous: () => jump(onward(-1)),
  play: () => play(!isPlaying()),
  next: () => jump(onward(1)),
  last: () => jump(lastStop()),
  skip: () => jump(nextStretch()),
  "zoom-in": () => camera.zoom(1.3),
  "zoom-out": () => camera.zoom(1 / 1.3),
  fit: () => camera.fit(),
  present: () => present(),
  nudge,
  descend,
  reset: () => edit(new Map()),
  "close-why": () => choose(null),
  "close-scope": closePlace,
  earlier: () => turnPlace(-1),
  later: () => turnPlace(1),
  switch: () => {
    moveTo(arrayView ? { arrays: !state.arrays } : { network: !state.network });
    if (quiz) jump(quiz.stop);
  },
  "show-weights": () => moveTo({ edges: "weights" }),
  "show-gradients": () => showOnEdges("gradients"),
  "show-updates": () => showOnEdges("updates"),
  "play-run": () => play(!isPlaying()),
  "step-through": stepThrough,
  "to-run": backToRun,
};
for (const [id, action] of Object.entries(actions)) {
  byId(id).onclick = (event) => {
    action();
    if (event.detail) byId(id).blur(); // after a mouse click, Space should play and not click again
  };
}
byId("quiz").hidden = !quiz;
byId("live").hidden = byId("descending").hidden = !editable;
byId("weight").onchange = () => choose(stage.course?.pick(Number(inputById("weight").value)) ?? null);
byId("scrubber").oninput = () => jump(Number(inputById("scrubber").value));
byId("sample").onchange = () =>
  pickSample(inputById("sample").value === "all" ? null : Number(inputById("sample").value));
byId("mode").onchange = () => {
  switchMode(inputById("mode").value ? Number(inputById("mode").value) : null);
  if (!byId("mode").matches(":focus-visible")) byId("mode").blur(); // so that → steps, as it did before
};
byId("pace").onchange = () => moveTo({ byLayer: inputById("pace").value === "layer" });
listen("keydown", onKey);
listen("hashchange", followAddress);

hooks.onScene = () => stage.scene && connectCards(stage.scene);
hooks.onPass = () => showFindings(visitFinding);
hooks.onLeaf = (leaf) => fields?.reveal(leaf);
stage.links = { preview: (path) => stage.scene?.light(path ?? state.pinned), pin, visitShare, visitTurn };
if (diagram) connectDiagram(diagram);
arrayView?.connect({
  open(rule, entry) {
    if (camera.dragged || quiz) return;
    moveTo({ beat: lastBeat + 1 - (data.arrays?.rules.length ?? 0) + rule, entry, position: 0 });
  },
  edit(leaf) {
    fields?.reveal(leaf);
    if (!fields?.dragged && !matchMedia("(pointer: coarse)").matches) fields?.startTyping(leaf);
  },
  drag: (handle, leafOf) => fields?.makeDraggable(handle, leafOf, (leaf) => fields?.reveal(leaf)),
});
if (runs.length)
  stage.course = new Course(diagram, {
    go: jump,
    openRun: (run) => goTo(`#run=${run + 1}`),
    visit: (step, place) => goTo(`#run=${opening.run + 1}&frame=${step}&at=0&finding=${place}`),
  });
if (quiz) {
  const start = () => {
    takeEdits(new Map());
    takeQuiz(true);
    restage();
    writeAddress();
  };
  quiz.page = { jump, start };
}
connectSearch(visitMatch);
followAddress();
// A notebook may size its frame only after the page has started.
let refitting = 0;
let stageSize = String([byId("stage").clientWidth, byId("stage").clientHeight]);
const resizing = new ResizeObserver(() => {
  const size = String([byId("stage").clientWidth, byId("stage").clientHeight]);
  if (size !== stageSize) refitting = requestAnimationFrame(refit);
  stageSize = size;
});
resizing.observe(byId("stage"));
onLeaving(() => (resizing.disconnect(), cancelAnimationFrame(refitting)));
if (quiz && hasAddress) byId("answer").focus({ preventScroll: true });
