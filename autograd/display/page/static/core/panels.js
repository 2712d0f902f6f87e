// The panels around the graph: this step, the source and the findings.

import { data, root, thisPass } from "./data.js";
import { byId, html } from "./dom.js";
import { numberText } from "./format.js";
import { chainRuleWorking, forwardWorking, seedWorking, workingTable } from "./maths.js";
import { derivativeWord, giverOf, isForward, rankOf, receiverOf, sweepOf, whyNothingPasses } from "./mode.js";
import { opening, program } from "./opening.js";
import { shownName, wholeName } from "../graph/places.js";
import { positionFor, seed } from "./timeline.js";

const SIZES = [44, 38, 32, 28, 24, 20, 17, 15, 13]; // of an equation, in pixels
const USUAL_SIZE = 28;

/** @param {string} text */
export const paragraph = (text) => html("p", {}, text);

/** A heading, the working, and the same in words for a screen reader. @param {import("./timeline.js").Moment} moment @param {boolean} editable */
export function describe(moment, editable) {
  const { frame, position, step, node } = moment;
  const name = shownName(node);
  if (position === 0) {
    const said = `The leaves have their values. The forward pass computes the other nodes, then ${isForward() ? "forward mode" : "the backward pass"} applies the chain rule on each edge.`;
    const keys = `Press Next or →, or Space to play.${editable ? " Drag a green leaf to change it." : ""}`;
    return {
      title: "Start",
      working: [said, `A node shows its value above its ${derivativeWord()}.`, keys].map(paragraph),
      said,
    };
  }
  if (position < seed) {
    const working = [workingTable(forwardWorking(moment))];
    const said = moment.valuesKnown < position ? "" : `It is ${numberText(frame.value[node])}.`;
    return { title: `Forward: compute ${name}`, working, said };
  }
  if (step === null) {
    const said = isForward()
      ? `A node's tangent is its derivative by ${name}. So that of ${name} is 1, and every other leaf's is 0.`
      : `A change in ${wholeName(root)} changes ${name} by just as much, so its own gradient is 1.`;
    const title = isForward() ? `Forward mode: start at ${name}` : "Backward: start at the root";
    return { title, working: [workingTable(seedWorking(), paragraph(said))], said };
  }
  const [giver, sweep] = [giverOf(step), sweepOf(frame)];
  const [upstream, local, contribution, total] = [
    sweep.derivative[giver],
    frame.local[step],
    sweep.contribution[step],
    sweep.total[step],
  ].map((x) => numberText(x));
  const product = `${isForward() ? "Tangent" : "Upstream"} ${upstream} times local ${local} is`;
  const how = whyNothingPasses(frame, step) ? (isForward() ? "This edge passes" : "A closed gate passes") : product;
  return {
    title: `${isForward() ? "Forward mode" : "Backward"}: from ${shownName(giver)} to ${shownName(receiverOf(step))}`,
    working: [workingTable(chainRuleWorking(moment))],
    said: rankOf(step) < moment.totalsKnown ? `${how} ${contribution}. The ${derivativeWord()} is now ${total}.` : "",
  };
}

/** The largest type in which the working fits its panel. @param {boolean} presenting */
export function fitWorking(presenting) {
  const panel = byId("step");
  for (const size of SIZES.filter((each) => presenting || each <= USUAL_SIZE)) {
    panel.style.setProperty("--size", `${size}px`);
    if (panel.scrollHeight <= panel.clientHeight && panel.scrollWidth <= panel.clientWidth) break;
  }
}

/** @param {import("./data.js").Span} span */
export function showSource(span) {
  const panel = byId("source");
  if (!span) return panel.replaceChildren(html("p", { class: "muted" }, "The line is not known."));
  const [current, start, stop] = span;
  /** @param {string} place */
  const split = (place) => [place.slice(0, place.lastIndexOf(":")), place.slice(place.lastIndexOf(":") + 1)];
  const [file, line] = split(data.lines[current][0]);
  const rows = data.lines.slice(Math.max(0, current - 2), current + 3).flatMap((each) => {
    const [itsFile, itsLine] = split(each[0]);
    const number = html("span", { class: "muted" }, `${itsLine} `.padStart(3));
    if (each !== data.lines[current])
      return itsFile === file && itsLine !== line ? [html("div", { class: "muted" }, number, each[1])] : [];
    /** @param {number} from @param {number} [to] */
    const part = (from, to) => [...each[1]].slice(from, to).join("");
    return [html("div", {}, number, part(0, start), html("mark", {}, part(start, stop)), part(stop))];
  });
  panel.replaceChildren(html("p", { class: "muted" }, file), ...rows);
}

/** @param {import("./data.js").Finding} finding */
export const positionOfFinding = ({ node, kind }) => positionFor(node, ["nan", "inf", "stale"].includes(kind));

/** Problems go above the graph, and notes beside the source. @param {(finding: import("./data.js").Finding, position: number) => void} visit */
export function showFindings(visit) {
  const rows = thisPass.findings.map((finding) => {
    const [{ kind, problem, message }, position] = [finding, positionOfFinding(finding)];
    /** @param {Event} event */
    const onclick = (event) => {
      event.preventDefault();
      visit(finding, position);
    };
    const link = { href: `#step=${position}`, class: problem ? "broken" : "", onclick };
    return html("p", {}, html("a", link, `${problem ? "Problem" : "Note"} (${kind})`), `: ${message}`);
  });
  const problem = thisPass.findings.some((finding) => finding.problem);
  const ofTheRun = program?.runs[opening.run].hasProblem ? " The run as a whole has one." : "";
  const further = program ? ofTheRun : " To check a whole training run, use watch.";
  const allClear = `No problems found in this one pass.${further}`;
  byId("findings").replaceChildren(...(problem || data.quiz || data.isChecked ? [] : [paragraph(allClear)]), ...rows);
  (problem ? byId("alarm") : byId("code").parentElement)?.append(byId("findings-panel"));
}
