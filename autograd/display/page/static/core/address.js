// The address holds what is on show, as in #step=5&w=-2, so that a link, Back and a reload keep it.

import { data, leaves, nodes, root } from "./data.js";
import { host, tellHost } from "./host.js";
import { inputTitles, leafName, network, sampleCount } from "../network/network.js";
import { onLeaving, opening, program } from "./opening.js";
import { entryCount, opens, WHOLE } from "../graph/places.js";
import { lastMoment, momentNear, passes, runs, training } from "../training/run.js";
import { lastBeat, showsArrays, state, usuallyByLayer } from "./state.js";
import { lastAt } from "../network/textbook.js";
import { end } from "./timeline.js";

export const hasAddress = location.protocol !== "about:"; // a notebook's frame has none
const RESERVED = [
  "step",
  "present",
  "at",
  "in",
  "sample",
  "node",
  "by",
  "edges",
  "frame",
  "forward-from",
  "array-step",
  "array-entry",
  ...(program ? ["run", "finding"] : []),
];
const EDGES = /** @type {const} */ (["gradients", "updates"]);
const OURS = "stepgrad";
/** Whether Back or Forward has led here. Those keep the edits, which a typed address replaces. */
export const isRevisit = () => history.state === OURS;
// Safari allows 100 changes in 30 seconds. After half of them, there is one a second.
const [BURST, WINDOW, PAUSE] = [50, 30_000, 1000];

let [waiting, latest] = [0, ""];
onLeaving(() => clearTimeout(waiting));

/** @param {number} node */
const linkName = (node) => data.linkNames?.[node] ?? leafName(node);
/** @param {number} leaf */
const keyOf = (leaf) => (RESERVED.includes(linkName(leaf)) ? `leaf.${linkName(leaf)}` : linkName(leaf));
const leafByKey = new Map([...leaves, ...inputTitles.keys()].map((leaf) => [keyOf(leaf), leaf]));

const usualTangent = data.tangent ?? null;

/** @param {string | null} name */
function nodeCalled(name) {
  const node = name
    ? (leafByKey.get(name) ?? nodes.name.findIndex((own, each) => (data.linkNames?.[each] ?? own) === name))
    : -1;
  return node < 0 ? null : node;
}

export const addressNow = () => opening.address ?? host.address ?? location.hash;

/** What the address says, with the usual for what it leaves out. */
export function readAddress() {
  clearTimeout(waiting);
  waiting = 0;
  const parts = new URLSearchParams(addressNow().slice(1));
  /** @param {string} key @param {number} most */
  const whole = (key, most) => (/^\d+$/.test(parts.get(key) ?? "") ? Math.min(most, Number(parts.get(key))) : null);
  const isNumber = (/** @type {string} */ text) => text === "NaN" || (text.trim() && !Number.isNaN(Number(text)));
  const edits = [...parts].filter(([key, text]) => leafByKey.has(key) && isNumber(text));
  const [place, sample, name] = [whole("in", entryCount), whole("sample", sampleCount), parts.get("node")];
  const [frame, run] = [whole("frame", Infinity), (whole("run", runs.length) ?? 0) - 1];
  const chosen = nodeCalled(name);
  const isByArray = Boolean(data.arrays && (parts.has("array-step") || (data.byArray && !parts.has("step"))));
  // A quiz keeps the mode that it was made in.
  const from = parts.has("forward-from") && !data.quiz ? nodeCalled(parts.get("forward-from")) : usualTangent;
  const tangent = from !== null && from <= root && !parts.has("at") && !isByArray ? from : null;
  return {
    tangent,
    arrays: isByArray,
    beat: whole("array-step", lastBeat) ?? 0,
    entry: whole("array-entry", Infinity),
    network: Boolean(network) && tangent === null && (parts.has("at") || !parts.has("step")),
    place: place !== null && opens(place) ? place : WHOLE,
    position: whole("step", end) ?? 0,
    at: whole("at", lastAt) ?? 0,
    byLayer: parts.has("by") ? parts.get("by") === "layer" : usuallyByLayer,
    edges: EDGES.find((each) => each === parts.get("edges")) ?? "weights",
    running: Boolean(training) && !parts.has("at") && !parts.has("step"),
    moment: frame === null ? Math.max(0, lastMoment) : momentNear(frame),
    run: runs[run]?.inside ? run : (program?.chosen ?? 0),
    // The page of a check opens at its first fault.
    finding: data.isChecked && !parts.size && data.findings[0].problem ? 0 : program && whole("finding", Infinity),
    sample: sample ? sample - 1 : network && parts.get("sample") !== "all" ? 0 : null,
    presenting: parts.has("present"),
    chosen,
    edits: new Map(edits.map(([key, text]) => [leafByKey.get(key) ?? root, Number(text)])),
  };
}

export function address(edits = state.edits) {
  const { place, sample, chosen, tangent } = state;
  const parts = [
    runs[1] && ["run", opening.run + 1],
    training && ["frame", passes[state.moment].step],
    !state.running && state.network && ["at", state.at],
    place !== WHOLE && ["in", place],
    state.arrays && ["array-step", state.beat],
    state.arrays && state.entry !== null && ["array-entry", state.entry],
    !state.running && !showsArrays() && (place !== WHOLE || !state.network) && ["step", state.position],
    sample !== (network ? 0 : null) && ["sample", sample === null ? "all" : sample + 1],
    state.byLayer !== usuallyByLayer && ["by", state.byLayer ? "layer" : "neuron"],
    state.edges !== "weights" && ["edges", state.edges],
    !state.network &&
      tangent !== usualTangent && [
        "forward-from",
        tangent === null ? "" : (data.linkNames?.[tangent] ?? nodes.name[tangent]),
      ],
    chosen !== null && ["node", linkName(chosen)],
    ...[...edits].map(([leaf, x]) => [keyOf(leaf), x]),
  ];
  const flags = state.presenting ? "&present" : "";
  return `#${new URLSearchParams(parts.flatMap((part) => (part ? [part.map(String)] : [])))}${flags}`;
}

function flush() {
  clearTimeout(waiting);
  waiting = 0;
  opening.writes.push(performance.now());
  history.replaceState(OURS, "", latest);
}

export function writeAddress() {
  latest = address();
  const edits = [...state.edits].map(([leaf, x]) => [nodes.name[leaf], x]);
  tellHost({ address: address(new Map()), atEnd: !state.network && !state.arrays && state.position === end, edits });
  if (!hasAddress || waiting) return;
  opening.writes = opening.writes.filter((time) => time > performance.now() - WINDOW);
  if (opening.writes.length >= BURST) waiting = setTimeout(flush, PAUSE);
  else flush();
}

/** Before a move that Back should undo. */
export function leaveAddress() {
  if (!hasAddress) return;
  latest = address();
  flush();
  history.pushState(OURS, "", latest);
}
