// The controls, and the start.

import { workOut } from "../../autograd/display/page/static/core/arithmetic.js";
import { showCurve } from "./curve.js";
import { byId, html } from "./dom.js";
import { Drawings } from "./drawings.js";
import { Editor } from "./editor.js";
import { showFields } from "./fields.js";
import { fetchAhead } from "./files.js";
import { Frame } from "./frame.js";
import { linkTo, pieceIn } from "./link.js";
import { fillMenu } from "./menu.js";
import { Python } from "./python.js";
import { asNote, noteElement, print, reportElements, reportPage } from "./results.js";
import {
  asPiece,
  edit,
  isSame,
  keepProgress,
  latestProgress,
  LONGEST,
  MODES,
  piece,
  replace,
  save,
  work,
} from "./work.js";

/** @typedef {import("./python.js").Answer} Answer */

const LARGEST_FILE = 50e6; // bytes. A notebook holds its pictures too
const DIGITS = 7;
const AT_THE_END = "#step=9999999&array-step=9999999"; // where every value and gradient is on show

/** The last result of each mode. @type {Partial<Record<import("./work.js").Mode, Answer>>} */
const results = {};
let address = AT_THE_END; // of the formula's page
/** Which of its leaves Descend moves, where the visitor has chosen. @type {Map<string, boolean>} */
const ticks = new Map();
let [running, following, behind] = [false, false, false];
let shownText = ""; // the formula that `results.formula` is for
/** The file that is being read, and whether it opened. @type {Promise<boolean> | null} */
let opening = null;

const python = new Python(onNews);
const frame = new Frame(byId("frames"), onTold);
const editor = new Editor(byId("editor"), (text) => change({ text }));
const drawings = new Drawings(python, (line) => editor.lineNow(line));

/** @param {string} text */
function say(text, isProblem = false) {
  Object.assign(byId("status"), { textContent: text, className: isProblem ? "problem" : "" });
}

/** @param {import("./python.js").News} news */
function onNews({ progress, ready, failed, doing, output, curve, ended }) {
  if (progress && !document.body.dataset.loaded) {
    byId("progress").value = String(progress);
    byId("stage").textContent = progress < 1 ? `Loading Python, ${Math.round(100 * progress)}%` : "Starting Python";
  }
  if (ready && !document.body.dataset.loaded) fetchAhead(piece().text, work.mode);
  if (ready) document.body.dataset.loaded = "yes";
  if (ready || failed !== undefined) {
    [byId("loading").hidden, byId("failure").hidden] = [true, Boolean(ready)];
    byId("cause").textContent = failed ?? "";
  }
  if (!running) return;
  if (doing || ready) say(doing ?? "Running…");
  if (ended) say("Making the page…");
  if (work.mode !== "program") return;
  if (output) print(output);
  if (curve) showCurve((results.program = { curve }).curve);
  if (curve) byId("empty").hidden = true;
}

/** @param {import("./frame.js").Told} told */
function onTold(told) {
  if (told.kept) keepProgress(told.kept);
  if (work.mode === "formula" && told.tick) ticks.set(...told.tick);
  if (work.mode !== "formula" || !told.edits || piece().quiz) return;
  address = told.atEnd ? AT_THE_END : String(told.address);
  // A number that is dragged on the page shows in its field too, to as many digits.
  const edits = new Map(told.edits.map(([label, x]) => [label, Number(x.toPrecision(DIGITS))]));
  const fields = (results.formula?.fields ?? []).map((field) => ({
    ...field,
    text: String(edits.get(field.label) ?? withEntries(field, edits)),
  }));
  if (following || byId("status").className) return;
  takeFields(fields);
  save();
}

/** A matrix's text, with the entries that were edited on the page. @param {import("./python.js").Field} field @param {Map<string, number>} edits */
function withEntries({ label, text }, edits) {
  const index = [0];
  // A bracket or a comma moves the index, and anything between them is an entry.
  return text.replace(/[[\],]|[^[\],\s][^[\],]*/g, (piece) => {
    if (piece === "[") index.push(0);
    else if (piece === "]") index.pop();
    else if (piece === ",") index[index.length - 1]++;
    else return String(edits.get(`${label}[${index.slice(1).join("][")}]`) ?? piece);
    return piece;
  });
}

/** @param {Partial<import("./work.js").Piece>} changes */
function change(changes) {
  edit(changes);
  byId("link").hidden = true;
  byId("unsaved").hidden = save();
  if (work.mode === "formula") return follow();
  showNotes();
  drawings.showRow();
}

// --- A formula ---

/** @param {import("./python.js").Field[]} fields */
function takeFields(fields) {
  piece().values = { ...piece().values, ...Object.fromEntries(fields.map(({ name, text }) => [name, text])) };
  showFields(fields, (name, text) => change({ values: { ...piece().values, [name]: text } }));
}

/** A field is read as the quiz reads an answer. What that cannot read, a formula's own rules may. */
async function askFormula() {
  const { text, values: typed, quiz, forward } = piece();
  const values = { ...typed };
  /** @type {Record<string, string>} */
  const causes = {};
  for (const name of Object.keys(values)) {
    try {
      values[name] = String(workOut(typed[name]).value).replace("Infinity", "inf").toLowerCase();
    } catch (error) {
      causes[name] = /** @type {Error} */ (error).message;
    }
  }
  const answer = await python.ask({ job: "formula", text, values, quiz, forward });
  for (const field of answer.fields ?? []) {
    if (Object.hasOwn(typed, field.name)) field.text = typed[field.name];
    field.mistake &&= (field.text.includes("[") ? null : causes[field.name]) ?? field.mistake;
  }
  return answer;
}

/** Keystrokes that come while Python works are taken together afterwards. */
async function follow() {
  if ((behind = following)) return;
  following = true;
  const answer = await askFormula();
  following = false;
  if (work.mode !== "formula") return;
  if (behind) return follow();
  if (!answer.stopped) takeFormula(answer);
}

/** After a mistake, the last good graph stays. @param {Answer} answer */
function takeFormula(answer) {
  const { mistake, fields, page, refusal, hint } = answer;
  const bad = fields?.find((field) => field.mistake);
  const message = mistake?.message ?? refusal ?? (bad ? `${bad.label}: ${bad.mistake}` : "");
  say(message || (hint ?? ""), Boolean(message));
  if (mistake) editor.underline(mistake);
  else editor.mark([]);
  if (fields) takeFields(fields);
  if (page) [results.formula, shownText] = [answer, piece().text];
  if (page || !frame.latest) showResult();
  // On a phone, a quiz's question would be below the screen.
  if (page && piece().quiz && !document.activeElement?.closest("#editor, #fields")) byId("result").scrollIntoView();
  save();
}

// --- A program, or an engine to check ---

async function run() {
  if (opening && !(await opening)) return;
  const { mode, text } = piece();
  if (running || mode === "formula") return;
  if (text.length > LONGEST) return say(`The playground takes up to ${LONGEST.toLocaleString("en")} characters.`, true);
  setRunning(true);
  byId("cut-short").hidden = true;
  say(python.ready ? "Running…" : "Waiting for Python…");
  delete results[mode];
  if (mode === "program") print("", true);
  editor.startRun();
  showResult();
  const answer = await python.ask({ job: mode, text }, fetchAhead(text, mode));
  if (answer.abandoned) return;
  setRunning(false);
  // If Python was lost, the curve that it had sent is all that is left of the run.
  results[mode] = { curve: answer.page ? undefined : results[mode]?.curve, ...answer };
  showResult();
  const notes = [...(answer.report?.faults.map(asNote) ?? []), ...(answer.notes ?? [])].map(moved);
  const problem = notes.find(({ severity }) => severity === "problem");
  const calm = notes.length ? "Finished. See the notes below." : answer.page ? "No problems found." : "Finished.";
  const verdict = answer.report?.headline ?? (problem ? "It has a problem." : calm);
  const stopped = answer.page || results[mode].curve ? "Stopped. This is the run so far." : "Stopped.";
  say(answer.stopped ? stopped : (answer.refusal ?? verdict), Boolean(answer.refusal ?? problem));
  editor.markLines(notes);
  if (problem?.line && piece().text === text) editor.goTo(problem.line, false);
  if (!editor.view.hasFocus) byId("status").scrollIntoView({ block: "start", behavior: "smooth" });
}

/** The first press lets the program end and get its page. The second does not wait for that. */
function stop() {
  say("Stopping…");
  byId("stop").textContent = "Stop now";
  python.interrupt();
}

/** Stop a run to make way for other work, which the screen then belongs to. */
function abandonRun() {
  if (!running) return;
  python.stop({ stopped: true, abandoned: true });
  setRunning(false);
}

/** @param {boolean} now */
function setRunning(now) {
  const hadFocus = byId("buttons").contains(document.activeElement);
  running = byId("run").hidden = now;
  Object.assign(byId("stop"), { hidden: !now, textContent: "Stop" });
  if (hadFocus) byId(now ? "stop" : "run").focus();
}

/** With its line as the editor has it now. @template {{line: number | null}} Found @param {Found} found */
const moved = (found) => ({ ...found, line: found.line && editor.lineNow(found.line) });

function showNotes() {
  const { report, notes = [] } = results[work.mode] ?? {};
  const goTo = editor.goTo.bind(editor);
  const now = notes.map(moved);
  byId("notes").replaceChildren(...(report ? [] : now.map((note) => noteElement(note, goTo))));
  byId("report").replaceChildren(
    ...(report ? reportElements({ ...report, faults: report.faults.map(moved) }, now, goTo) : []),
  );
}

function showResult() {
  const { page, report, curve, drawings: own = [] } = results[work.mode] ?? {};
  const start = work.mode === "formula" && !piece().quiz ? { address, ticks: [...ticks] } : {};
  if (page) frame.show(page, { ...start, kept: latestProgress() });
  else frame.clear();
  showNotes();
  showCurve(curve);
  drawings.show(own, Boolean(page));
  byId("download").disabled = !(page ?? report ?? own[0]);
  byId("empty").hidden = Boolean(page ?? report ?? own[0] ?? curve);
}

// --- Turning to other work ---

function showPiece() {
  const { mode, quiz, forward } = piece();
  abandonRun();
  document.body.dataset.mode = mode;
  byId(`mode-${mode}`).checked = byId("link").hidden = true;
  [byId("quiz").checked, byId("forward").checked] = [Boolean(quiz), Boolean(forward)];
  byId("run").textContent = mode === "check" ? "Check" : "Run";
  editor.show(piece());
  say("");
  byId("unsaved").hidden = save();
  if (document.body.dataset.loaded) fetchAhead(piece().text, mode);
  if (mode !== "formula") return showResult();
  if (isSame(piece(), BUILT.examples[0])) return takeFormula(BUILT.first);
  showResult();
  follow();
}

/** @param {import("./work.js").Draft} next */
function turnTo(next) {
  replace(next);
  delete results[next.mode];
  address = AT_THE_END;
  ticks.clear();
  if (next.mode === "program") print("", true);
  byId("damaged").hidden = true;
  showPiece();
}

/** @param {FileList | null | undefined} files */
async function openFile(files) {
  const [file, another] = files ?? [];
  if (!file) return;
  if (another) return say("Drop one file at a time.", true);
  if (!/\.(py|ipynb)$/i.test(file.name)) return say(`${file.name} is not a .py or .ipynb file.`, true);
  if (file.size > LARGEST_FILE) return say(`${file.name} is over ${LARGEST_FILE / 1e6} MB.`, true);
  abandonRun();
  await (opening = readFile(file).finally(() => (opening = null)));
}

/** @param {File} file */
async function readFile(file) {
  const mode = work.mode === "check" ? "check" : "program";
  say(`Reading ${file.name}…`);
  const { text, refusal } = await python.ask({
    job: "text_of",
    file: `/tmp/${file.name}`,
    bytes: new Uint8Array(await file.arrayBuffer()),
  });
  if (text === undefined || text.length > LONGEST) {
    say(text ? `${file.name} has over ${LONGEST.toLocaleString("en")} characters of code.` : (refusal ?? ""), true);
    return false;
  }
  turnTo({ mode, text, values: {}, file: file.name });
  say(`Opened ${file.name}.`);
  return true;
}

/** Its fragment is then dropped, so that a reload keeps what is typed afterwards. */
async function followLink() {
  const fragment = location.hash;
  history.replaceState(null, "", location.href.split("#")[0]);
  try {
    const shared = await pieceIn(fragment);
    if (!shared) return showPiece();
    turnTo(shared);
    if (shared.mode !== "formula")
      say(`This code came with the link. Read it, and then press ${byId("run").textContent}.`);
  } catch {
    showPiece();
    byId("damaged").hidden = false;
  }
}

async function share() {
  // Only Python can tell which values a formula uses. Until it has, the link holds them all.
  const used = piece().text === shownText ? results.formula?.fields?.map(({ name }) => name) : undefined;
  const values = Object.fromEntries(Object.entries(piece().values).filter(([name]) => used?.includes(name) ?? true));
  const link = await linkTo(asPiece({ ...piece(), values }));
  Object.assign(byId("link"), { value: link, hidden: false }).select();
  const copied = await navigator.clipboard?.writeText(link).then(
    () => true,
    () => false,
  );
  say(`${copied ? "Copied" : "Copy"} this link. It holds your work, and nothing was uploaded.`);
}

async function download() {
  const { mode, values } = piece();
  const dragged = mode === "formula" && results.formula?.fields?.some((field) => field.text !== values[field.name]);
  const fresh = dragged ? await askFormula() : {};
  const { page, report, notes = [] } = fresh.page ? fresh : (results[mode] ?? {});
  const [content, type, download] = drawings.chosen
    ? [drawings.chosen.svg, "image/svg+xml", "drawing.svg"]
    : [report ? reportPage(report, notes) : page, "text/html", "stepgrad.html"];
  if (!content) return;
  const href = URL.createObjectURL(new Blob([content], { type }));
  html("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

for (const mode of MODES) {
  byId(`mode-${mode}`).onchange = () => {
    byId("cut-short").hidden = !running;
    work.mode = mode;
    showPiece();
  };
}
const actions = {
  run,
  share,
  download,
  stop,
  retry: () => location.reload(),
  open: () => byId("file").click(),
  widen: () => (byId("widen").ariaPressed = String(document.body.classList.toggle("wide"))),
};
// The second half of a double click on Run would land on Stop.
for (const [id, action] of Object.entries(actions))
  byId(id).onclick = (event) => (event.detail > 1 && id === "stop") || action();
byId("quiz").onchange = byId("forward").onchange = () =>
  change({ quiz: byId("quiz").checked, forward: byId("forward").checked });
byId("menu").addEventListener("beforetoggle", ({ newState }) => {
  if (newState !== "open") return;
  fillMenu((chosen, isExample) => {
    turnTo(chosen);
    if (isExample) run();
  });
});
byId("file").onchange = () => openFile(byId("file").files).then(() => (byId("file").value = ""));
addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run());
addEventListener("hashchange", followLink);
// A quiz must know what other tabs have answered. A page that comes back from Back has missed that.
for (const type of ["storage", "pageshow"]) addEventListener(type, () => frame.tell({ kept: latestProgress() }));
// While a file is dragged, the frame must let it through, or the browser would leave to show the file.
addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("pointermove", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  if (event.dataTransfer?.files.length) event.preventDefault();
  document.body.classList.remove("dropping");
  openFile(event.dataTransfer?.files);
});

byId("no-script").remove();
byId("loading").hidden = false;
await followLink();
// The first page is drawn before Python takes the processor.
if (frame.latest) await new Promise((go) => [frame.latest?.addEventListener("load", go), setTimeout(go, 700)]);
if (!python.started) python.start();
