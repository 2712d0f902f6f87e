// The loss curve of a program that is still running.

import { svg } from "../../autograd/display/page/static/core/dom.js";
import { byId, html } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, BELOW, MARGIN] = [640, 360, 70, 30, 14];
const LOG_FROM = 100; // the ratio of the highest loss to the lowest at which the scale turns logarithmic

/** @param {number} x */
const short = (x) => (Math.abs(x) >= 1e5 || (x && Math.abs(x) < 1e-3) ? x.toExponential(2) : String(+x.toPrecision(4)));

/** @param {import("./python.js").Curve | undefined} curve */
export function showCurve(curve) {
  byId("curve").hidden = !curve;
  if (!curve) return;
  const { unit, points } = curve;
  const [steps, last] = points[points.length - 1];
  const losses = points.flatMap(([, loss]) => loss ?? []);
  const [low, high] = losses.length ? [Math.min(...losses), Math.max(...losses)] : [0, 1];
  const isLog = low > 0 && high / low > LOG_FROM;
  const scaled = isLog ? Math.log : (/** @type {number} */ loss) => loss;
  const [right, bottom] = [WIDTH - MARGIN, HEIGHT - BELOW];
  /** @param {number} step @param {number} loss */
  const place = (step, loss) => [
    LEFT + ((step - 1) / (steps - 1)) * (right - LEFT),
    bottom - ((scaled(loss) - scaled(low)) / (scaled(high) - scaled(low) || 1)) * (bottom - MARGIN),
  ];
  // The line has a gap where the loss is not finite.
  const line = points.map(([step, loss], n) =>
    loss === null ? "" : `${(points[n - 1]?.[1] ?? null) === null ? "M" : "L"}${place(step, loss)}`,
  );
  /** @param {string} text @param {number} x @param {number} y */
  const label = (text, x, y, anchor = "end") => svg("text", { x, y, "text-anchor": anchor }, text);
  const now = `${unit} ${steps.toLocaleString("en")}, loss ${last === null ? "not finite" : short(last)}`;
  byId("curve").replaceChildren(
    html("figcaption", {}, `So far: ${now}${isLog ? " (log scale)" : ""}`),
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "The loss curve so far" },
      svg("path", { class: "axes", d: `M${LEFT},${MARGIN}V${bottom}H${right}` }),
      svg("path", { class: "loss", d: line.join("") }),
      ...(losses.length ? [label(short(high), LEFT - 8, MARGIN + 5), label(short(low), LEFT - 8, bottom + 5)] : []),
      label("1", LEFT, bottom + 20, "middle"),
      label(unit, (LEFT + right) / 2, bottom + 20, "middle"),
      label(steps.toLocaleString("en"), right, bottom + 20),
    ),
  );
}
