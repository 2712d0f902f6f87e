// The files that Python is made from. The page holds each one that has been fetched, so that a new
// worker needs no network, and does not mind if the site has been replaced meanwhile.

/** By the names that the build gave them. @type {Record<string, Blob>} */
export const held = {};
export const HERE = new URL(".", import.meta.url).href;

/** @type {Map<string, Promise<void>>} */
const coming = new Map();

/** @param {string} name @param {(bytes: number) => void} count is told of each part that arrives */
async function download(name, count) {
  try {
    const response = await fetch(HERE + name);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    const counter = new TransformStream({
      transform(part, out) {
        count(part.length);
        out.enqueue(part);
      },
    });
    held[name] = await new Response(response.body?.pipeThrough(counter)).blob();
  } catch (cause) {
    coming.delete(name);
    throw new Error(`${name}: ${/** @type {Error} */ (cause).message}`, { cause });
  }
}

/** @param {string} name @param {(bytes: number) => void} count */
function fetchOnce(name, count = () => {}) {
  if (!held[name] && !coming.has(name)) coming.set(name, download(name, count));
  return coming.get(name);
}

/** Those without which Python cannot start. @param {(share: number) => void} progress */
export function fetchFirstFiles(progress) {
  const total = Object.values(BUILT.sizes).reduce((sum, size) => sum + size);
  let arrived = 0;
  return Promise.all(
    Object.keys(BUILT.sizes).map((name) => fetchOnce(name, (bytes) => progress((arrived += bytes) / total))),
  );
}

/**
 * Fetch the libraries that this code is likely to import. If that fails, the import will say so.
 * @param {string} text @param {import("./work.js").Mode} mode
 */
export function fetchAhead(text, mode) {
  if (mode === "formula") return;
  const names = BUILT.ahead.flatMap(([pattern, files]) => (new RegExp(pattern, "m").test(text) ? files : []));
  return Promise.allSettled(names.map((name) => fetchOnce(name)));
}
