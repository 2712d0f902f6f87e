// What the visitor has typed, which the browser keeps.

/**
 * @typedef {"formula" | "program" | "check"} Mode
 * @typedef {{mode: Mode, text: string, values: Record<string, string>, quiz?: boolean, forward?: boolean}} Piece
 * @typedef {Piece & {title: string}} Example
 * @typedef {Piece & {id?: number, family?: number, file?: string, time?: number}} Draft
 * A visit's typing changes one draft, which has its `id`. The drafts of one piece of work share a `family`.
 * @typedef {{mode: Mode, pieces: Record<Mode, Draft>, earlier: Draft[], kept: Record<string, string>}} Work
 * All tabs share `earlier`, the latest pieces of the visitor's own, and `kept`, the quizzes' progress.
 */

export const MODES = /** @type {Mode[]} */ (["formula", "program", "check"]);
export const LONGEST = 300_000; // characters
const [MOST_PIECES, MOST_VERSIONS, MOST_QUIZZES] = [10, 3, 20]; // pieces in each mode, and versions of each
const FEWEST_LINES = 4; // a shorter program can change beyond recognition by ordinary editing
const KEY = `stepgrad playground ${new URL("..", import.meta.url).pathname}`;
// Each tab has its own session, so two do not overwrite each other. A new one starts from the latest work.
const STORES = /** @type {const} */ (["sessionStorage", "localStorage"]);

/** A piece with nothing else in it. Throws if this is none. @param {any} thing @returns {Piece} */
export function asPiece({ mode, text, values, quiz, forward }) {
  if (!MODES.includes(mode) || typeof text !== "string") throw new TypeError("not a piece of work");
  const typed = Object.entries(values ?? {}).map(([name, value]) => [name, String(value)]);
  return { mode, text, values: Object.fromEntries(typed), quiz: Boolean(quiz), forward: Boolean(forward) };
}

/** Work from an earlier release has no family, so each of its drafts gets its own. @param {any} thing @returns {Draft} */
const asDraft = (thing) => ({
  ...asPiece(thing),
  ...{ id: thing.id, family: thing.family ?? thing.id ?? Math.random(), file: thing.file, time: thing.time },
});

/** @param {(mode: Mode) => unknown} pieceOf */
const byMode = (pieceOf) =>
  /** @type {Work["pieces"]} */ (Object.fromEntries(MODES.map((mode) => [mode, asDraft(pieceOf(mode))])));

/** Null if nothing was saved, or the browser allows no storage. @param {typeof STORES[number]} store @returns {Work | null} */
function read(store) {
  try {
    const { mode, pieces, earlier, kept } = JSON.parse(window[store].getItem(KEY) ?? "");
    return { mode: pieces[mode].mode, pieces: byMode((each) => pieces[each]), earlier: earlier.map(asDraft), kept };
  } catch {
    return null;
  }
}

/** @returns {Work} */
function firstWork() {
  const pieces = byMode((mode) => BUILT.examples.find((example) => example.mode === mode));
  return { mode: "formula", pieces, earlier: [], kept: {} };
}

export const work = read("sessionStorage") ?? read("localStorage") ?? firstWork();
export const piece = () => work.pieces[work.mode];

/** Typing changes a piece's own entry in `earlier`, and so never another tab's. @type {Partial<Record<Mode, number>>} */
const ids = {};
let isSaved = true;

/** @param {Piece} a @param {Piece} b */
export const isSame = (a, b) => JSON.stringify(asPiece(a)) === JSON.stringify(asPiece(b));

/** Take in what other tabs have saved, unless that would undo what this one could not save. */
function catchUp() {
  const { earlier, kept } = (isSaved && read("localStorage")) || work;
  Object.assign(work, { earlier, kept });
}

function write() {
  try {
    for (const store of STORES) window[store].setItem(KEY, JSON.stringify(work));
    isSaved = true;
  } catch {
    isSaved = false;
  }
  return isSaved;
}

/** False if the browser will not keep it. */
export function save(mode = work.mode) {
  catchUp();
  const [now, id] = [work.pieces[mode], (ids[mode] ??= Math.random())];
  const isOwn = now.text.trim() && !BUILT.examples.some((each) => isSame(each, now));
  const others = work.earlier.filter((each) => each.id !== id);
  const draft = others.find((each) => isSame(each, now)) ?? { ...asDraft(now), id, time: Date.now() };
  now.family = draft.family;
  work.earlier = thinned([...(isOwn ? [draft] : []), ...others.filter((each) => each !== draft)]);
  return write();
}

/** The latest versions of each mode's latest pieces. @param {Draft[]} drafts with the latest first */
function thinned(drafts) {
  return drafts.filter((draft, n) => {
    const newer = drafts.slice(0, n).filter((each) => each.mode === draft.mode);
    const families = [...new Set([...newer, draft].map((each) => each.family))];
    const versions = newer.filter((each) => each.family === draft.family);
    return families.indexOf(draft.family) < MOST_PIECES && versions.length < MOST_VERSIONS;
  });
}

/** Code that is pasted over other code is another piece, and the first is kept. @param {Partial<Piece>} changes */
export function edit(changes) {
  const [before, after] = [piece().text, changes.text ?? piece().text].map((text) => text.split("\n").filter(Boolean));
  const remaining = new Set(after.map((line) => line.trim()));
  const isReplaced = 2 * before.filter((line) => remaining.has(line.trim())).length < before.length;
  if (work.mode !== "formula" && before.length >= FEWEST_LINES && isReplaced) replace(asPiece(piece()));
  Object.assign(piece(), changes);
}

/** Without the pieces that this tab has open. */
export function earlierWork() {
  catchUp();
  return work.earlier.filter((each) => !isSame(each, work.pieces[each.mode]));
}

/** @param {Draft} next */
export function replace(next) {
  save(next.mode);
  delete ids[next.mode];
  work.pieces[(work.mode = next.mode)] = asDraft(next);
}

/** The progress of each quiz, in whichever tab it was made. */
export function latestProgress() {
  catchUp();
  return work.kept;
}

/** @param {Record<string, string>} progress */
export function keepProgress(progress) {
  catchUp();
  const others = Object.entries(work.kept).filter(([key]) => !(key in progress));
  work.kept = Object.fromEntries([...others, ...Object.entries(progress)].slice(-MOST_QUIZZES));
  write();
}
