// Moving about: in time, between places and samples, and to a node.

import { address, leaveAddress, writeAddress } from "./address.js";
import { READABLE } from "./camera.js";
import { takeMoment } from "../training/course.js";
import { data, firstStepFrom, isLeaf, isLiteral, nodes, steps, stepsInto } from "./data.js";
import { byId } from "./dom.js";
import { inputNames, inputOf, inputTitles, neuronAt, outputOf, owners, sumOf } from "../network/network.js";
import { onLeaving, reopen } from "./opening.js";
import { fitWorking } from "./panels.js";
import { entryOf, nodesIn, opens, outsideOf, pathOf, wayTo, WHOLE } from "../graph/places.js";
import { clock, finish, firstStop, here, matchingPosition, onward, stepInto, stopsIn } from "./route.js";
import { camera, diagram, follow, openNeuron, quiz, refit, render, setStage, stage, turnToStep } from "./stage.js";
import { passes } from "../training/run.js";
import { firstRuleBeat, showsNetwork, state } from "./state.js";
import { backwardAt, forwardAt, layerStops, lossAt } from "../network/textbook.js";
import { computedAt, end, positionFor, positionOf, seed } from "./timeline.js";

/** @typedef {import("../network/network.js").Neuron} Neuron */

/** What `main.js` wants done when the stage has new cards, when a leaf is chosen, and when a pass is opened. */
/** @type {{onScene: () => unknown, onPass: () => unknown, onLeaf: (leaf: number) => unknown}} */
export const hooks = { onScene: () => {}, onPass: () => {}, onLeaf: () => {} };
let player = 0;
export const isPlaying = () => player !== 0;
onLeaving(() => clearInterval(player));

/** @param {number} target @param {import("./data.js").Finding | null} finding */
function go(target, finding = null) {
  state[clock()] = Math.max(0, Math.min(finish(), target));
  state.finding = finding;
  if (state.running && !takeMoment())
    return reopen(() => ({ shape: passes[state.moment].shape, address: address(), isPlaying: isPlaying() }));
  quiz?.holdBack();
  turnToStep();
  render();
  follow();
  writeAddress();
}

/** @param {number} target @param {import("./data.js").Finding | null} finding */
export function jump(target, finding = null) {
  play(false);
  go(target, finding);
}

/** @param {boolean} on */
export function play(on, atOnce = true) {
  clearInterval(player);
  byId("play").textContent = byId("play-run").textContent = on ? "Pause" : "Play";
  const tick = () => {
    go(onward(1) === here() ? firstStop() : onward(1));
    if (onward(1) === here() || state.open.size) play(false);
  };
  const usual = finish() > 200 && state.place === WHOLE ? 300 : 1400;
  player = on ? setInterval(tick, state.running ? Math.max(33, Math.min(400, 8000 / finish())) : usual) : 0;
  if (on && atOnce) tick();
}

function turnToChosen() {
  const { chosen } = state;
  if (chosen !== null && !isLiteral(chosen) && !stage.scene?.shows(chosen)) stage.scene?.turnTo([chosen]);
}

/** Show the state anew, after it has changed in more than its position. */
export function restage() {
  play(false);
  quiz?.holdBack();
  setStage();
  hooks.onScene();
  turnToStep();
  turnToChosen();
  render(true);
  refit();
}

/** Back undoes this. @param {Partial<typeof state>} changes */
export function moveTo(changes) {
  const where = /** @type {const} */ (["place", "network", "arrays", "entry"]);
  const elsewhere = where.some((key) => key in changes && changes[key] !== state[key]);
  if (elsewhere) leaveAddress();
  Object.assign(state, { finding: null }, changes);
  if (state.network || state.arrays) state.tangent = null; // those are shown in reverse mode only
  const sample = state.place === WHOLE ? -1 : nodes.sample[nodesIn[state.place].at(-1) ?? 0];
  if (sample >= 0 && !(state.network && state.sample === null)) state.sample = sample;
  quiz?.holdBack();
  if (elsewhere) restage();
  else {
    render(true);
    jump(here(), state.finding);
  }
  writeAddress();
}

/** At the step of the chain rule that matches where the network stands. @param {Neuron} neuron */
export function openAsGraph(neuron) {
  if (quiz) return;
  const sample = [state.sample ?? 0, ...data.samples.keys()].find((each) => sumOf(neuron, each) >= 0) ?? 0;
  const [s, out] = [sumOf(neuron, sample), outputOf(neuron, sample)];
  const position = state.at > lossAt ? positionOf(stepsInto[s].at(-1) ?? firstStepFrom[s]) : computedAt[out];
  moveTo(opens(entryOf[s]) ? { place: entryOf[s], position } : { network: false, position });
  byId("close-scope").focus({ preventScroll: true });
}

export function closePlace() {
  if (state.arrays) return moveTo({ entry: null });
  const open = openNeuron();
  moveTo({ place: state.network ? WHOLE : outsideOf(state.place) });
  if (open && showsNetwork()) diagram?.neurons[open.neuron.index].focus({ preventScroll: true });
}

/** To the next entry of the same kind, or the one before. @param {number} direction */
export function turnPlace(direction) {
  const place = stage.likes.at((stage.likes.indexOf(state.place) + direction) % stage.likes.length) ?? state.place;
  moveTo({ place, position: matchingPosition(state.place, place) });
}

/** An open neuron stays open, on the other sample. @param {import("../network/network.js").Sample} sample */
export function pickSample(sample) {
  const open = openNeuron();
  const place = open && sample !== null ? entryOf[sumOf(open.neuron, sample)] : undefined;
  if (place !== undefined) return moveTo({ place, sample, position: matchingPosition(state.place, place), pinned: [] });
  moveTo({ sample, pinned: [], ...(open ? { place: WHOLE, network: true } : {}) });
}

/** A finished pass stays finished. Any other starts again from its seed. @param {number | null} tangent */
export function switchMode(tangent) {
  leaveAddress();
  moveTo({ tangent, position: state.position === end ? end : seed, pinned: [] });
}

/** @param {number | null} node */
export function choose(node) {
  if (quiz && state.network) return;
  const before = state.chosen;
  Object.assign(state, { chosen: node, pinned: [] });
  turnToChosen();
  if (state.running) {
    render();
    return writeAddress();
  }
  if (node !== null && isLeaf(node)) hooks.onLeaf(node);
  render(true);
  writeAddress();
  fitWorking(state.presenting);
  if (node === null) {
    const face = stage.scene?.cards[stage.scene.itemOf(before ?? -1)]?.children[0];
    return /** @type {HTMLElement | undefined} */ (face)?.focus({ preventScroll: true });
  }
  byId("why-title").focus({ preventScroll: true });
  byId("why-panel").scrollIntoView({ block: "nearest" });
}

/** The scalar graph at this position, in the place that holds `node`. @param {number} node @param {number} position */
export function visit(node, position, changes = {}) {
  const inNeuron = state.network && neuronAt(nodesIn[entryOf[node]]?.at(-1) ?? node) && opens(entryOf[node]);
  const place = inNeuron ? entryOf[node] : (wayTo(node).at(-1) ?? WHOLE);
  const fromNetwork = state.network && place !== WHOLE;
  moveTo({ place, position, arrays: false, entry: null, network: fromNetwork, ...changes });
}

/** @param {Neuron} neuron @param {boolean} forwards */
function stopFor(neuron, forwards) {
  const at = (forwards ? forwardAt : backwardAt)(neuron);
  return state.byLayer ? (layerStops.find((stop) => stop >= at) ?? at) : at;
}

/** Where one sample, or with -1 the penalty, adds to the chosen node's gradient. @param {number} node @param {number} sample */
export function visitShare(node, sample) {
  const owner = owners.get(node);
  if (showsNetwork() && owner && sample >= 0) return moveTo({ sample, at: stopFor(owner, false), pinned: [] });
  const step =
    stepInto(node, (user) => nodes.sample[user] === sample) ?? stepsInto[data.samples[sample]?.[0] ?? node].at(-1);
  if (step !== undefined) visit(steps.node[step], positionOf(step), { pinned: [], ...(sample >= 0 ? { sample } : {}) });
}

/** @param {number} node @param {number} turn */
export function visitTurn(node, turn) {
  const step = stepInto(node, (user) => nodes.turn[user] === turn);
  if (step !== undefined) visit(steps.node[step], positionOf(step));
}

/** @param {import("./data.js").Finding} finding @param {number} position */
export function visitFinding(finding, position) {
  const neuron = showsNetwork() && ["dead", "saturated"].includes(finding.kind) && neuronAt(finding.node);
  if (finding.rule !== undefined)
    return moveTo({ arrays: true, entry: null, beat: firstRuleBeat + finding.rule, finding });
  if (neuron) moveTo({ at: stopFor(neuron, true), sample: nodes.sample[finding.node], chosen: null, finding });
  else visit(finding.node, position, { chosen: null, finding });
  byId("code").scrollIntoView({ block: "nearest" });
}

/** @param {import("./search.js").Match} match */
export function visitMatch({ node, entry }) {
  if (entry !== undefined) {
    const same = [...nodesIn.keys()].find(
      (each) => nodes.sample[nodesIn[each][0]] === state.sample && pathOf(each) === pathOf(entry),
    );
    const place = same ?? entry;
    const stops = stopsIn(place);
    return moveTo({
      place,
      arrays: false,
      position: stops.findLast((each) => state.position > seed || each < seed) ?? state.position,
    });
  }
  if (node === undefined) return;
  if (inputTitles.has(node) && (showsNetwork() || isLiteral(node))) {
    const sample = [...data.samples.keys()].find((each) => inputNames.some((_, k) => inputOf(k, each) === node));
    moveTo({ network: true, place: WHOLE, sample });
  } else if (!(showsNetwork() && owners.has(node))) {
    // A leaf is best seen where it is used.
    const use = stepInto(node, (user) => nodes.sample[user] === state.sample) ?? stepsInto[node].at(-1);
    const byUse = isLeaf(node) && use !== undefined;
    visit(byUse ? steps.node[use] : node, byUse ? positionOf(use) : positionFor(node, false));
  }
  choose(node);
  if (!stage.scene) return;
  camera.zoom(Math.max(1, READABLE / camera.scale));
  camera.follow([stage.scene.itemOf(node)]);
}
