// Showing the state: the picture on the stage, and the panels around it.

import { makeArrayView } from "../arrays/view.js";
import { Camera, LEGIBLE, READABLE } from "./camera.js";
import { data, isLeaf, isLiteral, nodes, root, thisPass } from "./data.js";
import { Diagram } from "../network/diagram.js";
import { byId, html, inputById, setClasses } from "./dom.js";
import { derivativeWord } from "./mode.js";
import { showModes } from "../graph/modes.js";
import { network, neuronAt, neurons, sampleCount, sampleName, shareOf, sumOf } from "../network/network.js";
import { describe, fitWorking, paragraph, showSource } from "./panels.js";
import { entryOf, likesOf, nodesIn, pathOf, placeAt, shortenNamesIn, WHOLE, wholeName } from "../graph/places.js";
import { drawCurve } from "../graph/plots.js";
import { Quiz } from "../quiz/quiz.js";
import { finish, here, onward, stretchOf } from "./route.js";
import { passRemark, training } from "../training/run.js";
import { drawCloseUp, partnerOf, Scene } from "../graph/scene.js";
import { beat, editable, showsNetwork, state } from "./state.js";
import { backwardAt, describeBeat, exampleIn, inTextbookTerms, lossAt } from "../network/textbook.js";
import { derivativeAt, end, momentAt, positionOf } from "./timeline.js";
import { showWhy } from "../graph/why.js";

export const diagram = network && new Diagram(network);
export const arrayView = makeArrayView();
export const stage = {
  /** The scalar edges behind one entry of an array. @type {import("../arrays/edges.js").EdgeScene | null} */
  edges: null,
  /** Null while the network or the arrays are on show. @type {Scene | null} */
  scene: null,
  /** The entries that the open one can be swapped for, with itself. @type {number[]} */
  likes: [],
  /** @type {import("../graph/why.js").Links | null} */
  links: null,
  /** @type {import("../training/course.js").Course | null} */
  course: null,
};
export const camera = new Camera(byId("graph"), diagram ?? arrayView ?? new Scene(placeAt(WHOLE)));
export const quiz = data.quiz && new Quiz(data.quiz);
export const now = () => momentAt(state.frame, state.position, state.open);

/** The neuron whose scope is open, with its sample. */
export function openNeuron() {
  const last = nodesIn[state.place]?.findLast((node) => entryOf[node] === state.place && neuronAt(node));
  const neuron = last === undefined ? undefined : neuronAt(last);
  return neuron && last !== undefined ? { neuron, sample: nodes.sample[last] } : null;
}

/** Put the network, or the open place, on the stage. */
export function setStage() {
  const { place } = state;
  shortenNamesIn(place);
  stage.scene = showsNetwork() || state.arrays ? null : new Scene(placeAt(place));
  stage.edges = (state.arrays && !quiz && arrayView?.edgesOf(state.entry)) || null;
  state.entryStops = stage.edges?.steps.map(positionOf) ?? [];
  if (!stage.edges) state.entry = null;
  else if (!state.entryStops.includes(state.position)) state.position = state.entryStops[0];
  setClasses(document.body, { arrays: state.arrays, entry: stage.edges });
  if (!stage.likes.includes(place)) stage.likes = place === WHOLE ? [] : likesOf(place);
  for (const { node, problem } of state.running ? [] : thisPass.findings) stage.scene?.flag(node, problem);
  document.body.classList.toggle("network", showsNetwork());
  document.body.classList.toggle("running", state.running);
  byId("to-run").hidden = !training || state.running;
  byId("remark").textContent = state.running
    ? ""
    : [training && passRemark(state.moment), data.remark, quiz ? "" : data.fixed].join(" ").trim();
  byId("place").hidden = place === WHOLE && !stage.edges;
  byId("close-scope").textContent =
    `Close ${state.entry === null ? pathOf(place) : arrayView?.entryTitle(state.entry)}`;
  byId("likes").hidden = stage.likes.length < 2 || Boolean(state.network && openNeuron());
  byId("which").textContent = `${stage.likes.indexOf(place) + 1} of ${stage.likes.length}`;
  byId("switch").hidden = !(network || arrayView) || !byId("place").hidden || data.quiz?.byEdge === false;
  byId("switch").textContent = state.network || state.arrays ? "Scalar graph" : network ? "Network" : "Arrays";
  byId("sample").hidden = sampleCount < 2 || !(showsNetwork() || openNeuron());
  byId("mode").hidden = byId("cost-panel").hidden = Boolean(quiz) || state.network || state.arrays || !root;
  byId("skip").hidden = place !== WHOLE || !stage.scene || !nodesIn.length;
  inputById("scrubber").max = String(finish());
  camera.show(stage.scene ?? stage.edges ?? arrayView ?? /** @type {Diagram} */ (diagram));
}

/** Each card of several turns to the instance that goes with this step. */
export function turnToStep() {
  const { position, step, node, operand } = now();
  if (position && !state.running)
    stage.scene?.turnTo(step === null || operand === null ? [node] : [operand, node, partnerOf(step)]);
}

export function render(withWhy = Boolean(quiz)) {
  for (const each of ["weights", "gradients", "updates"])
    byId(`show-${each}`).ariaPressed = String(state.edges === each);
  if (state.running) {
    stage.course?.render();
    return stage.scene?.update(momentAt(state.frame, end), false);
  }
  const { title, working, said, scope, span } = stage.scene
    ? renderGraph(stage.scene)
    : arrayView
      ? renderArrays(arrayView)
      : renderNetwork();
  const [position, last] = [here(), finish()];
  byId("step-title").textContent = title;
  // What stays is left in place, so that it keeps the focus and the pointer.
  const shown = [...byId("working").children];
  if (shown.length !== working.length || working.some((each, n) => each !== shown[n]))
    byId("working").replaceChildren(...working);
  byId("counter").textContent = `${scope ? `${scope} · ` : ""}${position} / ${last}`;
  if (stage.edges)
    byId("counter").textContent = `edge ${state.entryStops.indexOf(position) + 1} / ${state.entryStops.length}`;
  byId("scrubber").hidden = Boolean(stage.edges);
  byId("announcer").textContent = `Step ${position} of ${last}. ${title}. ${said}`;
  inputById("scrubber").value = String(position);
  byId("scrubber").setAttribute("aria-valuetext", `${position} of ${last}: ${title}`);
  for (const id of ["first", "previous"]) byId(id).ariaDisabled = String(onward(-1) === position);
  for (const id of ["next", "last", "skip"]) byId(id).ariaDisabled = String(onward(1) === position);
  inputById("sample").value = String(openNeuron()?.sample ?? state.sample ?? "all");
  showSource(state.finding ? state.finding.span : span);
  showModes(state.chosen);
  quiz?.render();
  if (withWhy) renderChosen();
  fitWorking(state.presenting);
}

/** @param {Scene} scene */
function renderGraph(scene) {
  const moment = now();
  const { position, node, operand } = moment;
  scene.update(moment);
  scene.cards.forEach((card, n) => {
    const action = scene.view.items[n].depth ? "open" : `explain its ${derivativeWord()}`;
    card.children[0].ariaLabel = `${card.querySelector(".title")?.textContent}: ${action}`;
    card.classList.toggle(
      "chosen",
      state.chosen !== null && n === scene.itemOf(state.chosen) && (action === "open" || scene.shows(state.chosen)),
    );
  });
  byId("near").hidden = !position || (scene.shows(node) && scene.shows(operand ?? node));
  if (!byId("near").hidden) drawCloseUp(byId("close-up"), moment);
  const [words, open] = [describe(moment, editable), openNeuron()];
  const link = open && inTextbookTerms(open.neuron, open.sample, operand);
  const title = link ? `${words.title}. ${link}` : words.title;
  return {
    ...words,
    title,
    scope: position && state.place === WHOLE ? pathOf(stretchOf(node)) : "",
    span: nodes.span[node],
  };
}

/** @param {import("../arrays/view.js").ArrayView} view */
function renderArrays(view) {
  byId("near").hidden = true;
  stage.edges?.update(now());
  if (stage.edges) return { ...describe(now(), editable), scope: "", span: nodes.span[now().node] };
  view.update();
  return { ...view.describe(editable), scope: "", span: nodes.span[view.node] };
}

function renderNetwork() {
  const current = beat();
  const [neuron, sample] = [exampleIn(current), state.sample ?? 0];
  /** @type {import("../network/diagram.js").Amounts} */
  const gradients = (leaf, owner) =>
    state.at >= backwardAt(owner) + Number(state.open.has("delta")) && !state.open.has(`w${leaf}`) && !isLiteral(leaf)
      ? shareOf(state.frame, leaf, state.sample)
      : null;
  diagram?.element.classList.remove("blank");
  diagram?.update(current, state.edges === "weights" ? (leaf) => state.frame.value[leaf] : gradients, state.chosen);
  byId("near").hidden = true;
  inputById("pace").value = state.byLayer ? "layer" : "neuron";
  const node = neuron ? sumOf(neuron, sample) : state.at === lossAt ? data.samples[sample][0] : root;
  return { ...describeBeat(current, editable), ...quiz?.working(), scope: "", span: nodes.span[node] ?? null };
}

export function renderChosen() {
  const { chosen, frame, edits, pinned } = state;
  const explained = chosen !== null && !isLiteral(chosen) && !network?.twins[chosen] ? chosen : null;
  const hasCurve = editable && explained !== null && isLeaf(explained);
  byId("why-panel").hidden = explained === null;
  byId("curve-panel").hidden = !hasCurve;
  stage.scene?.light(pinned);
  if (explained === null || !stage.links) return;
  if (hasCurve) drawCurve(explained, edits, frame);
  if (quiz && !derivativeAt(now(), explained).finished) {
    return byId("why").replaceChildren(paragraph(`Work out the ${derivativeWord()} of ${wholeName(explained)} first.`));
  }
  showWhy(explained, state, stage.links);
}

/** The picker shows each sample by its inputs, which an edit can change. */
export function renderSamples() {
  const picker = byId("sample");
  if (!picker.firstChild)
    picker.append(
      html("option", { value: "all" }, "all samples"),
      ...data.samples.map((_, n) => html("option", { value: n })),
    );
  data.samples.forEach((_, n) => {
    const [option, name] = [picker.children[n + 1], sampleName(state.frame, n)];
    if (option.textContent !== name) option.textContent = name;
  });
}

export function follow(glide = true) {
  if (state.running) return;
  if (stage.edges) return camera.follow([stage.edges.nodes.indexOf(now().node)], glide);
  if (state.arrays)
    return camera.follow(
      arrayView && state.beat ? [arrayView.card, arrayView.rule?.operand ?? arrayView.card] : [],
      glide,
    );
  if (!stage.scene) {
    const neuron = exampleIn(beat()) ?? (state.at ? undefined : neurons[0]);
    return camera.follow([neuron?.index ?? neurons.length], glide);
  }
  const { node, operand } = now();
  const items = [operand ?? node, node].map((each) => stage.scene?.itemOf(each) ?? -1);
  camera.follow(
    items.filter((item) => item >= 0),
    glide,
  );
}

export function refit() {
  document.body.classList.toggle("presenting", state.presenting);
  byId("present").ariaPressed = String(state.presenting);
  fitWorking(state.presenting);
  if (state.running) {
    stage.course?.layOut();
    return camera.fit();
  }
  // A big network is shown whole, unless the screen is so small that nothing could be read.
  const least =
    stage.scene || stage.edges ? READABLE : state.arrays || byId("stage").clientWidth < 900 ? 0.55 : undefined;
  // So is a finished pass, or its root would be off the edge of a phone.
  camera.fit();
  if (!stage.scene || state.position !== end || camera.scale < LEGIBLE) camera.fit(least);
  follow(false);
}
