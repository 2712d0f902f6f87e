// The controls, and the start.

import { hasAddress, readAddress, writeAddress } from "./address.js";
import { data, isLeaf, steps } from "./data.js";
import { byId, inputById } from "./dom.js";
import { descend, edit, fields, nudge, takeEdits } from "./editing.js";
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
  turnPlace,
  visit,
  visitFinding,
  visitMatch,
  visitShare,
  visitTurn,
} from "./moves.js";
import { showFindings } from "./panels.js";
import { WHOLE } from "./places.js";
import { firstStop, lastStop, nextStretch, onward } from "./route.js";
import { connectSearch } from "./search.js";
import { camera, diagram, quiz, refit, stage } from "./stage.js";
import { editable, state } from "./state.js";
import { lastAt, lossAt } from "./textbook.js";
import { positionOf, seed } from "./timeline.js";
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

function present(on = !state.presenting) {
  state.presenting = on;
  refit();
  writeAddress();
}

function followAddress() {
  const { edits, ...rest } = readAddress(quiz ? seed + 1 : 0);
  Object.assign(state, rest, { finding: null, pinned: [] });
  takeEdits(edits);
  if (state.chosen !== null && isLeaf(state.chosen)) fields?.reveal(state.chosen);
  restage();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const [key, target] = [event.key, /** @type {HTMLInputElement} */ (event.target)];
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape")
    return state.chosen !== null ? choose(null) : state.place === WHOLE ? present(false) : closePlace();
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
  switch: () => moveTo({ network: !state.network }),
  "show-weights": () => moveTo({ gradients: false }),
  // Before the backward pass there would be none to see.
  "show-gradients": () => moveTo({ gradients: true, at: state.at > lossAt ? state.at : lastAt }),
};
for (const [id, action] of Object.entries(actions)) {
  byId(id).onclick = (event) => {
    action();
    if (event.detail) byId(id).blur(); // after a mouse click, Space should play and not click again
  };
}
byId("live").hidden = byId("descending").hidden = !editable;
byId("remark").textContent = [data.remark, quiz ? "" : data.fixed].join(" ").trim();
byId("scrubber").oninput = () => jump(Number(inputById("scrubber").value));
byId("sample").onchange = () =>
  pickSample(inputById("sample").value === "all" ? null : Number(inputById("sample").value));
byId("pace").onchange = () => moveTo({ byLayer: inputById("pace").value === "layer" });
addEventListener("keydown", onKey);
addEventListener("hashchange", followAddress);

hooks.onScene = () => stage.scene && connectCards(stage.scene);
hooks.onLeaf = (leaf) => fields?.reveal(leaf);
stage.links = { preview: (path) => stage.scene?.light(path ?? state.pinned), pin, visitShare, visitTurn };
if (diagram) connectDiagram(diagram);
connectSearch(visitMatch);
showFindings(visitFinding);
followAddress();
// A notebook may size its frame only after the page has started.
let stageSize = String([byId("stage").clientWidth, byId("stage").clientHeight]);
new ResizeObserver(() => {
  const size = String([byId("stage").clientWidth, byId("stage").clientHeight]);
  if (size !== stageSize) requestAnimationFrame(refit);
  stageSize = size;
}).observe(byId("stage"));
if (quiz && hasAddress) byId("answer").focus({ preventScroll: true });
