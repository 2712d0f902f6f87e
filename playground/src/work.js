// What the visitor has typed, which the browser keeps.

/**
 * @typedef {"formula" | "program" | "check"} Mode
 * @typedef {{mode: Mode, text: string, values: Record<string, string>, quiz?: boolean, forward?: boolean}} Piece
 * @typedef {Piece & {title: string}} Example
 * @typedef {{mode: Mode, pieces: Record<Mode, Piece>, earlier: Piece[], kept: Record<string, string>}} Work
 * `earlier` has what an example, a file or a link took the place of, and `kept` the quizzes' progress.
 */

export const MODES = /** @type {Mode[]} */ (["formula", "program", "check"]);
export const LONGEST = 300_000; // characters
const [MOST_EARLIER, MOST_QUIZZES] = [5, 20];
const KEY = `stepgrad playground ${new URL("..", import.meta.url).pathname}`;
// Each tab has its own session, so two do not overwrite each other. A new one starts from the latest work.
const STORES = /** @type {const} */ (["sessionStorage", "localStorage"]);

/** A piece with nothing else in it. Throws if this is none. @param {any} thing @returns {Piece} */
export function asPiece({ mode, text, values, quiz, forward }) {
  if (!MODES.includes(mode) || typeof text !== "string") throw new TypeError("not a piece of work");
  const typed = Object.entries(values ?? {}).map(([name, value]) => [name, String(value)]);
  return { mode, text, values: Object.fromEntries(typed), quiz: Boolean(quiz), forward: Boolean(forward) };
}

/** @param {(mode: Mode) => unknown} pieceOf */
const byMode = (pieceOf) =>
  /** @type {Work["pieces"]} */ (Object.fromEntries(MODES.map((mode) => [mode, asPiece(pieceOf(mode))])));

/** @returns {Work} */
function load() {
  for (const store of STORES) {
    try {
      const { mode, pieces, earlier, kept } = JSON.parse(window[store].getItem(KEY) ?? "");
      return { mode: pieces[mode].mode, pieces: byMode((each) => pieces[each]), earlier: earlier.map(asPiece), kept };
    } catch {
      // Nothing was saved, or the browser allows no storage.
    }
  }
  const pieces = byMode((mode) => BUILT.examples.find((example) => example.mode === mode));
  return { mode: "formula", pieces, earlier: [], kept: {} };
}

export const work = load();
export const piece = () => work.pieces[work.mode];

/** False if the browser will not keep it. */
export function save() {
  try {
    for (const store of STORES) window[store].setItem(KEY, JSON.stringify(work));
    return true;
  } catch {
    return false;
  }
}

/** @param {Piece} a @param {Piece} b */
export const isSame = (a, b) => JSON.stringify(asPiece(a)) === JSON.stringify(asPiece(b));

/** @param {Piece} next */
export function replace(next) {
  const old = work.pieces[next.mode];
  const isOwn = old.text.trim() && ![next, ...BUILT.examples].some((each) => isSame(each, old));
  const others = work.earlier.filter((each) => !isSame(each, next));
  work.earlier = [...(isOwn ? [old] : []), ...others].slice(0, MOST_EARLIER);
  work.pieces[(work.mode = next.mode)] = asPiece(next);
}

/** @param {Record<string, string>} progress */
export function keepProgress(progress) {
  const others = Object.entries(work.kept).filter(([key]) => !(key in progress));
  work.kept = Object.fromEntries([...others, ...Object.entries(progress)].slice(-MOST_QUIZZES));
  save();
}
