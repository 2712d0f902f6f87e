// Python's thread. It loads, says that it is ready, and then answers one job at a time.

import { loadPyodide } from "pyodide";
import createPyodideModule from "pyodide/pyodide.asm.mjs";
import { connect, LIBRARY, PACKAGES } from "./connect.js";
import { startPulse } from "./pulse.js";

const [FREE_WRITES, PAUSE, TAIL] = [2000, 100, 20_000];

/** @param {import("./python.js").News} news */
const tell = (news) => postMessage(news);
/** Python's errors come with a traceback. @param {unknown} error */
const lastLine = (error) => String(error).trim().split("\n").at(-1) ?? "";

/** The files that the page holds, and where any other is to be fetched from. @type {Record<string, Blob>} */
let held = {};
let here = "";

// Pyodide would fetch its own files.
self.fetch = async (url) =>
  new Response(held[String(url).slice(here.length)], { headers: { "Content-Type": "application/wasm" } });

// Printing in an endless loop must not swamp the page, which has to hear a press of Stop.
let [unsent, writes, sentAt] = ["", 0, 0];
const decoder = new TextDecoder();

function send() {
  if (unsent) tell({ output: unsent.length > TAIL ? `\n…\n${unsent.slice(-TAIL)}` : unsent });
  [unsent, sentAt] = ["", performance.now()];
}

/** Whether the last line is a progress bar, which a print replaces so as not to be glued to its end. */
let isBarOpen = false;

/** @param {Uint8Array} bytes @param {boolean} isStderr */
function write(bytes, isStderr) {
  const text = decoder.decode(bytes, { stream: true });
  unsent += isBarOpen && !isStderr ? `\r${text}` : text;
  isBarOpen = isStderr && /\r[^\n]*$/.test(text);
  if (++writes < FREE_WRITES || performance.now() - sentAt > PAUSE) send();
  return bytes.length;
}

const installed = new Set();

/** An import cannot wait for a promise. @param {string} file */
function fetchAtOnce(file) {
  const request = Object.assign(new XMLHttpRequest(), { responseType: "blob" });
  request.open("GET", here + file, false);
  try {
    request.send();
  } catch {
    throw new Error("the server did not answer");
  }
  if (request.status !== 200) throw new Error(`the server answered ${request.status}`);
  tell({ fetched: { [file]: request.response } });
  return request.response;
}

/** @param {import("pyodide").PyodideAPI} python @param {string} name of a module */
function install(python, name) {
  const file = Object.hasOwn(BUILT.onDemand, name) && BUILT.libraries[BUILT.onDemand[name]];
  if (!file || installed.has(file)) return false;
  tell({ doing: `Loading ${name}…` });
  try {
    const archive = new FileReaderSync().readAsArrayBuffer(held[file] ?? fetchAtOnce(file));
    if (file.includes("stdlib")) python.FS.writeFile(LIBRARY, new Uint8Array(archive));
    else python.unpackArchive(archive, "zip", { extractDir: PACKAGES });
  } finally {
    tell({ doing: "Running…" });
  }
  installed.add(file);
  return true;
}

async function start() {
  const python = await loadPyodide({
    indexURL: here,
    createPyodideModule,
    lockFileContents: BUILT.lockFile,
    jsglobals: {},
    stdin: () => null,
    env: { PYTHONDONTWRITEBYTECODE: "1" },
  });
  for (const name of BUILT.packages)
    python.unpackArchive(await held[name].arrayBuffer(), "zip", { extractDir: PACKAGES });
  python.setStdout({ write: (/** @type {Uint8Array} */ bytes) => write(bytes, false) });
  python.setStderr({ write: (/** @type {Uint8Array} */ bytes) => write(bytes, true) });
  const answer = await connect(python);
  const finder = python
    .pyimport("autograd.browser.wheels")
    .OnDemand((/** @type {string} */ name) => install(python, name));
  python.pyimport("sys").meta_path.append(finder);
  onmessage = ({ data }) => {
    const { bytes, ...job } = data.job;
    held = data.held;
    try {
      if (bytes) python.FS.writeFile(job.file, bytes);
      if (job.job === "program") startPulse(python, data.goOn, tell, send);
      const answered = answer(job);
      python.runPython("import sys; sys.__stdout__.closed or sys.__stdout__.flush()");
      send();
      tell({ answer: answered });
    } catch (error) {
      send();
      tell({ died: lastLine(error) });
    }
  };
  tell({ ready: true });
}

onmessage = ({ data }) => {
  ({ held, here } = data);
  start().catch((error) => tell({ failed: lastLine(error) }));
};
