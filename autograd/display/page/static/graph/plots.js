// Two small plots: the root against one leaf, and the root as Descend goes on.

import { root, steps } from "../core/data.js";
import { byId, svg } from "../core/dom.js";
import { numberText, tone } from "../core/format.js";
import { valuesWith } from "../core/frame.js";
import { wholeName } from "./places.js";

/** @typedef {import("../core/data.js").Point} Point */

const [WIDTH, HEIGHT, BOTTOM, TOP] = [300, 150, 20, 6];
// Each point of a curve is a whole forward pass, so a big graph gets fewer.
const SAMPLES = Math.max(12, Math.min(120, Math.round(600_000 / (steps.node.length + 1))));

/**
 * @param {string} id @param {Point[]} points @param {Point} across @param {Point} up @param {string} label of the x axis
 * @param {(place: (point: Point) => Point) => HTMLElement[]} extras
 */
function plot(id, points, [left, right], [low, high], label, extras) {
  const margin = 8 + 9.5 * Math.max(4, ...[low, high].map((y) => numberText(y, 3).length));
  const pad = (high - low) * 0.1 || Math.abs(low) * 0.1 || 1;
  /** @param {Point} point @returns {Point} */
  const place = ([x, y]) => {
    const share = Math.max(-20, Math.min(20, (y - low + pad) / (high - low + 2 * pad)));
    return [
      margin + ((x - left) / (right - left)) * (WIDTH - margin - 6),
      HEIGHT - BOTTOM - share * (HEIGHT - BOTTOM - TOP),
    ];
  };
  // The line breaks where a value is not finite, and where it leaps across the whole plot.
  const leaps = (/** @type {number} */ n) =>
    Math.min(points[n][1], points[n - 1][1]) < low - pad && Math.max(points[n][1], points[n - 1][1]) > high + pad;
  const d = points
    .map((point, n) =>
      Number.isFinite(point[1])
        ? `${n && Number.isFinite(points[n - 1][1]) && !leaps(n) ? "L" : "M"}${place(point)}`
        : "",
    )
    .join("");
  /** @param {number} x @param {number} y @param {string} side @param {string} text */
  const tick = (x, y, side, text) => svg("text", { x, y, "text-anchor": side }, text);
  const inside = { x: margin, y: 0, width: WIDTH - margin, height: HEIGHT - BOTTOM };
  byId(id).setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
  byId(id).replaceChildren(
    svg("path", { class: "axis", d: `M${margin} 0V${HEIGHT - BOTTOM}H${WIDTH}` }),
    ...[...new Set([low, high])].map((y) => tick(margin - 5, place([left, y])[1] + 4, "end", numberText(y, 3))),
    tick(margin, HEIGHT - 4, "start", numberText(left, 3)),
    tick((margin + WIDTH) / 2, HEIGHT - 4, "middle", label),
    tick(WIDTH, HEIGHT - 4, "end", numberText(right, 3)),
    svg(
      "svg",
      { ...inside, viewBox: Object.values(inside).join(" ") },
      svg("path", { class: "curve", d }),
      extras(place),
    ),
  );
}

/** @param {Point} point */
const dot = ([cx, cy], r = 5) => svg("circle", { class: "here", cx, cy, r });

/** The curve stays put while its own leaf moves along it. */
let curve = { of: "", points: /** @type {Point[]} */ ([]) };

/** @param {number} leaf @param {import("../core/frame.js").Edits} edits @param {import("../core/frame.js").Frame} frame */
export function drawCurve(leaf, edits, frame) {
  const x = Number.isFinite(frame.value[leaf]) ? frame.value[leaf] : 0;
  const of = String([leaf, ...[...edits].filter(([each]) => each !== leaf)]);
  if (curve.of !== of || !(curve.points[0][0] < x && x < curve.points[SAMPLES][0])) {
    const half = Number(Math.max(2, Math.abs(x)).toPrecision(1));
    const xs = Array.from({ length: SAMPLES + 1 }, (_, n) => x + half * ((2 * n) / SAMPLES - 1));
    curve = { of, points: xs.map((each) => [each, valuesWith(new Map([...edits, [leaf, each]]))[root]]) };
  }
  const [y, slope] = [frame.value[root], frame.grad[leaf]];
  // Near a pole a few points would dwarf the rest.
  const sorted = curve.points
    .map((point) => point[1])
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
  const bulk = [0.05, 0.95].map((share) => sorted[Math.floor(share * sorted.length)]);
  const ends = [sorted[0], sorted[sorted.length - 1]];
  const heights = [y, ...(ends[1] - ends[0] > 4 * (bulk[1] - bulk[0]) ? bulk : ends)].filter(Number.isFinite);
  const [left, right] = [curve.points[0][0], curve.points[SAMPLES][0]];
  const [low, high] = heights.length ? [Math.min(...heights), Math.max(...heights)] : [0, 1];
  plot("curve", curve.points, [left, right], [low, high], wholeName(leaf).replace(/.*\./, ""), (place) => {
    if (!Number.isFinite(y)) return [];
    const reach = Math.min((right - left) / 4, (high - low || 1) / Math.abs(slope));
    const [from, to] = [-reach, reach].map((run) => place([x + run, y + slope * run]));
    const tangent = Number.isFinite(slope)
      ? [svg("path", { class: `tangent ${tone(slope)}`, d: `M${from}L${to}` })]
      : [];
    return [...tangent, dot(place([x, y]))];
  });
  byId("curve-title").textContent = `${wholeName(root)} against ${wholeName(leaf)}: slope ${numberText(slope)}`;
}

/** @param {number[]} history the root before each step of descent, and now */
export function drawDescent(history) {
  const points = history.map((y, n) => /** @type {Point} */ ([n, y]));
  const finite = points.filter(([, y]) => Number.isFinite(y));
  const heights = finite.length ? finite.map(([, y]) => y) : [0];
  plot(
    "descent",
    points,
    [0, Math.max(10, history.length - 1)],
    [Math.min(...heights), Math.max(...heights)],
    "steps",
    (place) => finite.slice(-40).map((point, n, all) => dot(place(point), n === all.length - 1 ? 5 : 2.5)),
  );
  const [before, now] = history.slice(-2);
  const verdict = !Number.isFinite(now) ? "It has blown up." : now > before ? "It rose: try a smaller rate." : "";
  byId("descent-title").textContent = `${wholeName(root)} after step ${history.length - 1}: ${numberText(now)}`;
  byId("verdict").textContent = verdict;
}
