// Changing the numbers: a leaf, a nudge, or a step of descent.

import { leaveAddress, writeAddress } from "./address.js";
import { isLeaf, root } from "./data.js";
import { byId, inputById } from "./dom.js";
import { Fields, notchFor, readNumber, sayMisread, shifted } from "./fields.js";
import { numberText } from "./format.js";
import { frameWith, given } from "./frame.js";
import { choose, hooks, restage } from "./moves.js";
import { network } from "../network/network.js";
import { WHOLE, wholeName } from "../graph/places.js";
import { drawDescent } from "../graph/plots.js";
import { render, renderSamples } from "./stage.js";
import { editable, state } from "./state.js";

export const fields = editable
  ? new Fields({ valueOf: (leaf) => state.frame.value[leaf], original: (leaf) => given[leaf], set: setLeaf, choose })
  : null;

/** Without showing it yet. @param {import("./frame.js").Edits} edits @param {number[]} descent */
export function takeEdits(edits, descent = []) {
  state.edits = new Map([...edits].filter(([leaf, x]) => editable && !Object.is(x, given[leaf])));
  state.frame = frameWith(state.edits);
  state.descent = descent.length ? [...descent, state.frame.value[root]] : [];
  document.body.classList.toggle("edited", state.edits.size > 0);
  byId("reset").ariaDisabled = String(!state.edits.size);
  byId("nudged").textContent = "";
  byId("descent-panel").hidden = !descent.length;
  if (descent.length) drawDescent(state.descent);
  if (network) renderSamples();
  fields?.update();
}

/** @param {import("./frame.js").Edits} edits @param {number[]} descent */
export function edit(edits, descent = []) {
  sayMisread("");
  takeEdits(edits, descent);
  render(true);
  writeAddress();
}

/** @param {number} leaf @param {number} x */
function setLeaf(leaf, x) {
  edit(new Map([...state.edits, [leaf, x]]));
}

export function nudge() {
  const { chosen: leaf, frame: before } = state;
  if (leaf === null || !fields) return;
  const x = before.value[leaf];
  const size = Math.min(fields.notch(leaf), x ? notchFor(x) : Infinity) / 10;
  setLeaf(leaf, shifted(x, size));
  const [by, slope, change] = [size, before.grad[leaf], state.frame.value[root] - before.value[root]].map((each) =>
    numberText(each),
  );
  const expected = `gradient × nudge = ${slope} × ${by} = ${numberText(before.grad[leaf] * size)}`;
  byId("nudged").textContent = `${wholeName(root)} changed by ${change}\n${expected}`;
}

export function descend() {
  const { value, grad } = state.frame;
  const rate = readNumber(inputById("rate"));
  if (!fields) return;
  if (typeof rate === "string") return void sayMisread(`The Rate cannot be read. ${rate}`);
  if (!Number.isFinite(rate)) return void sayMisread("The Rate must be a finite number.");
  if (!fields.descending.size) return void sayMisread("Tick at least one leaf first.");
  const moved = [...fields.descending].map((leaf) => /** @type {const} */ ([leaf, value[leaf] - rate * grad[leaf]]));
  edit(new Map([...state.edits, ...moved]), state.descent.length ? state.descent : [value[root]]);
  byId("descent-panel").scrollIntoView({ block: "nearest" });
}

/** Between the whole run and the pass of one step. Edits belong to that pass alone. @param {boolean} running */
function turnTo(running) {
  leaveAddress();
  const edges = state.edges === "updates" ? "weights" : state.edges;
  Object.assign(state, {
    running,
    edges,
    tangent: null,
    network: Boolean(network),
    place: WHOLE,
    at: 0,
    position: 0,
    pinned: [],
  });
  takeEdits(new Map());
  hooks.onPass();
  if (state.chosen !== null && isLeaf(state.chosen)) fields?.reveal(state.chosen);
  restage();
  writeAddress();
}

export const stepThrough = () => turnTo(false);
export const backToRun = () => turnTo(true);
