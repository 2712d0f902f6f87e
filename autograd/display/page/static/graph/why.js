// "Why?": a gradient by sample or by iteration, and a gradient or a tangent as a sum over paths.
// As in paths.py, each node keeps only its largest few.

import { data, nodes, operandOf, root, sideOf, steps, stepsInto } from "../core/data.js";
import { byId, html } from "../core/dom.js";
import { countText, numberText } from "../core/format.js";
import { equation, result, wholeDerivative } from "../core/maths.js";
import { isForward, seedNode, sweepOf } from "../core/mode.js";
import { sampleName } from "../network/network.js";
import { wholeName } from "./places.js";
import { bold, byIteration, bySample, downstreamOf, magnitude, sharesList } from "./shares.js";

/** @typedef {{product: number, closed: boolean, step: number, before: Trail | null}} Trail */

/**
 * @typedef {{preview: (path: number[] | null) => void, pin: (path: number[]) => void,
 *   visitShare: (node: number, sample: number) => void, visitTurn: (node: number, turn: number) => void}} Links
 */

const PATHS = 5;
const MANY_PATHS = 10_000n; // in a loop with more, the largest few explain nothing

/**
 * From `top` back to `target`.
 * @param {import("../core/frame.js").Frame} frame @param {number} top @param {number} target
 * @param {number | null} sample the only one to go through
 */
function largestPaths(frame, top, target, sample) {
  const onTheWay = downstreamOf(
    [target],
    (node) => sample !== null && nodes.sample[node] >= 0 && nodes.sample[node] !== sample,
  );
  const after = new Set(sample === null ? [] : downstreamOf(data.samples[sample]));
  /** A way into the root that passes the sample by, as the penalty does. @param {number} step */
  const goesRound = (step) =>
    after.has(steps.node[step]) && nodes.sample[steps.node[step]] < 0 && !after.has(operandOf(step));
  /** @type {Map<number, {count: bigint, trails: Trail[]}>} */
  const found = new Map([[top, { count: 1n, trails: [{ product: 1, closed: false, step: -1, before: null }] }]]);
  for (const node of onTheWay.toReversed().filter((each) => each < top)) {
    const here = { count: 0n, trails: /** @type {Trail[]} */ ([]) };
    for (const step of stepsInto[node]) {
      const user = goesRound(step) ? undefined : found.get(steps.node[step]);
      here.count += user?.count ?? 0n;
      for (const before of user?.trails ?? []) {
        const closed = before.closed || (nodes.rules[steps.node[step]].gate && frame.local[step] === 0);
        here.trails.push({ product: closed ? 0 : before.product * frame.local[step], closed, step, before });
      }
    }
    here.trails = here.trails.sort((a, b) => magnitude(b.product) - magnitude(a.product)).slice(0, PATHS);
    found.set(node, here);
  }
  return found.get(target) ?? { count: 0n, trails: [] };
}

/** From the root. @param {Trail} trail */
function stepsAlong(trail) {
  const along = [];
  for (; trail.before; trail = trail.before) along.push(trail.step);
  return along.reverse();
}

/** @param {string[]} items */
const shortened = (items) => (items.length > 8 ? [...items.slice(0, 3), "…", ...items.slice(-4)] : items);

/** @param {number} node @param {typeof import("../core/state.js").state} state @param {Links} links */
export function showWhy(node, { frame, pinned, edits, sample }, { preview, pin, visitShare, visitTurn }) {
  const [of, by] = isForward() ? [node, seedNode()] : [root, node];
  const [samples, turns] = isForward() ? [null, null] : [bySample(frame, node), byIteration(frame, node)];
  const derivative = sweepOf(frame).derivative[node];
  const within = samples ? sample : null;
  const { count, trails } = largestPaths(frame, of, by, within);
  const whole = samples && within !== null ? samples.parts[within] : derivative;
  const rows = trails.map((trail) => {
    const along = stepsAlong(trail);
    const factors = along
      .map((step) => numberText(frame.local[step]))
      .map((text) => (text[0] === "-" ? `(${text})` : text));
    const written = shortened(factors.length > 8 ? factors.filter((text) => text !== "1") : factors);
    const stops = along.map((step) => wholeName(operandOf(step)) + (sideOf(step) && `[${sideOf(step)}]`));
    const [on, off] = [() => preview(along), () => preview(null)];
    const handlers = { onmouseenter: on, onfocus: on, onmouseleave: off, onblur: off, onclick: () => pin(along) };
    return html(
      "button",
      {
        class: "path",
        "data-path": along,
        "aria-pressed": String(along) === String(pinned) && along.length > 0,
        ...handlers,
      },
      html("span", {}, bold(trail.product), ` = ${written.join(" × ") || 1}${trail.closed ? " (closed gate)" : ""}`),
      html(
        "span",
        { class: "muted" },
        shortened([wholeName(of), ...stops]).map((name, n) => [n ? " ← " : "", html("span", {}, name)]),
      ),
    );
  });
  const others = count - BigInt(trails.length);
  const left = whole - trails.reduce((sum, trail) => sum + trail.product, 0);
  const remainder = Math.abs(left) <= 1e-15 * Math.abs(whole) ? 0 : left;
  const rest = others
    ? [html("p", { class: "path" }, bold(remainder), ` from ${countText(others, "other path")}`)]
    : [];
  const theirs =
    node in data.engine && !edits.size && !isForward()
      ? [html("p", { class: "broken" }, `Your ${data.isChecked ? "program" : "engine"} gives ${data.engine[node]}.`)]
      : [];
  const sum = equation(wholeDerivative(of, by), "=", result(derivative));
  const over = countText(count, "path");
  const split = [
    ...(samples
      ? sharesList(
          "By sample",
          samples,
          (n) => sampleName(frame, n),
          "the penalty",
          (n) => visitShare(node, n),
          sample,
        )
      : []),
    ...(turns
      ? sharesList(
          "By iteration",
          turns,
          (n) => `iteration ${n + 1}`,
          "outside the loop",
          (n) => visitTurn(node, n),
          null,
        )
      : []),
  ];
  const heading = split.length
    ? [html("h3", {}, within === null ? `By path: ${over}` : `Sample ${within + 1}, by path`)]
    : [];
  const paths = turns && count > MANY_PATHS ? [] : [...heading, ...rows, ...rest];
  // The rows are made anew, and the keyboard must not lose its place among them.
  const focused = [...byId("why").querySelectorAll("button")].findIndex((each) => each === document.activeElement);
  byId("why").replaceChildren(html("p", {}, sum, split.length ? "" : ` over ${over}`), ...theirs, ...split, ...paths);
  byId("why").querySelectorAll("button")[focused]?.focus({ preventScroll: true });
}
