// What the page is showing. The address holds most of it, and all else is worked out from it.

import { data } from "./data.js";
import { frameWith } from "./frame.js";
import { mode } from "./mode.js";
import { network, neurons } from "../network/network.js";
import { program } from "./opening.js";
import { WHOLE } from "../graph/places.js";
import { beatAt } from "../network/textbook.js";

export const editable = !data.fixed && !data.quiz;
export const usuallyByLayer = neurons.length > 12;

export const state = {
  /** Whether a whole training run is on show, and not one pass. */
  running: Boolean(program),
  /** Which of the run's passes. */
  moment: 0,
  /** Whether closing everything leads to the network, and not to the whole scalar graph. */
  network: Boolean(network),
  /** Whether the arrays are on show, and not the scalar graph. */
  arrays: Boolean(data.byArray),
  /** On the arrays' timeline. */
  beat: 0,
  /** The entry of this beat's rule whose scalar edges are open. @type {number | null} */
  entry: null,
  /** The positions of those edges. @type {number[]} */
  entryStops: [],
  /** The entry into a scope that is open. */
  place: WHOLE,
  /** On the scalar graph's timeline. */
  position: 0,
  /** Where forward mode starts from, or null for reverse mode. */
  get tangent() {
    return mode.tangent;
  },
  set tangent(node) {
    mode.tangent = node;
  },
  /** On the network's timeline. */
  at: 0,
  byLayer: usuallyByLayer,
  /** What the edges show. @type {"weights" | "gradients" | "updates"} */
  edges: "weights",
  /** @type {import("../network/network.js").Sample} */
  sample: network ? 0 : null,
  presenting: false,
  /** @type {import("./frame.js").Edits} */
  edits: new Map(),
  frame: frameWith(new Map()),
  /** @type {number | null} */
  chosen: null,
  /** The steps of the path that was clicked. @type {number[]} */
  pinned: [],
  /** The root's value at each step of Descend. @type {number[]} */
  descent: [],
  /** The one whose line is shown, in place of the step's. @type {import("./data.js").Finding | null} */
  finding: null,
  /** What a quiz has yet to ask at this stop, and so must not be shown. @type {Set<string>} */
  open: new Set(),
};

export const firstRuleBeat = (data.arrays?.cards.filter(({ inputs }) => inputs.length).length ?? 0) + 2;
export const lastBeat = data.arrays ? firstRuleBeat - 1 + data.arrays.rules.length : 0;
export const showsArrays = () => state.arrays && state.entry === null;
export const showsNetwork = () => state.network && state.place === WHOLE;
export const beat = () => beatAt(state.frame, state.at, state.sample, state.byLayer, state.open);
