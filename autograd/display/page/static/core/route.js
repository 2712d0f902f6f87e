// Where Previous and Next lead: along the network, the whole graph, or the scope that is open.

import { isLeaf, steps, stepsFrom, stepsInto } from "./data.js";
import { chainOf, entryOf, nodesIn, WHOLE } from "../graph/places.js";
import { lastMoment } from "../training/run.js";
import { lastBeat, showsArrays, showsNetwork, state } from "./state.js";
import { lastAt, layerStops } from "../network/textbook.js";
import { computedAt, end, nodeAt, positionOf, seed } from "./timeline.js";

/** Which of the timelines is in use. */
export const clock = () => (state.running ? "moment" : showsNetwork() ? "at" : showsArrays() ? "beat" : "position");
export const here = () => state[clock()];
export const finish = () => ({ moment: lastMoment, at: lastAt, beat: lastBeat, position: end })[clock()];

let known = { entry: WHOLE, tangent: state.tangent, stops: [0] };

/** The positions at which an entry's nodes are computed, get gradient or pass it on. @param {number} entry */
export function stopsIn(entry) {
  if (known.entry !== entry || known.tangent !== state.tangent) {
    const inner = nodesIn[entry].filter((node) => !isLeaf(node));
    const backward = inner.flatMap((node) => [...stepsInto[node], ...stepsFrom(node)]).map(positionOf);
    const stops = [...new Set([...inner.map((node) => computedAt[node]), ...backward])];
    known = { entry, tangent: state.tangent, stops: stops.sort((a, b) => a - b) };
  }
  return known.stops;
}

/** Null where every position is one. */
function stops() {
  if (state.running || showsArrays()) return null;
  if (state.arrays) return state.entryStops;
  if (showsNetwork()) return state.byLayer ? layerStops : null;
  return state.place === WHOLE ? null : stopsIn(state.place);
}

/** @param {number} direction 1 or -1 */
export function onward(direction) {
  const [all, now] = [stops(), here()];
  if (!all) return Math.max(0, Math.min(finish(), now + direction));
  return (direction > 0 ? all.find((each) => each > now) : all.findLast((each) => each < now)) ?? now;
}

export const firstStop = () => stops()?.[0] ?? 0;
export const lastStop = () => stops()?.at(-1) ?? finish();

/** A neuron's layer, or else the node's own scope. @param {number} node */
export function stretchOf(node) {
  const chain = chainOf(entryOf[node]);
  return chain[Math.max(0, chain.length - 2)] ?? WHOLE;
}

export function nextStretch() {
  const now = stretchOf(nodeAt(state.position));
  for (let at = state.position + 1; at < end; at++) if (at === seed || stretchOf(nodeAt(at)) !== now) return at;
  return end;
}

/** The same stop of another entry of the same shape. @param {number} from @param {number} to */
export function matchingPosition(from, to) {
  const nth = stopsIn(from).indexOf(state.position);
  return (nth >= 0 && stopsIn(to)[nth]) || state.position;
}

/** The last step that brings a node gradient from where `test` holds. @param {number} node @param {(user: number) => boolean} test */
export const stepInto = (node, test) => stepsInto[node].findLast((step) => test(steps.node[step]));
