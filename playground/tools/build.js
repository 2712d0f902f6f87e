// Makes `dist`: index.html, a folder whose name changes whenever what it holds does, and `libraries`.
// Those are fetched only when a program needs them. Each is named by its version, so a page that was
// loaded from an earlier build still finds it.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { loadPyodide } from "pyodide";
import { connect, LIBRARY, PACKAGES } from "../src/connect.js";

const PYTHON = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
const PYODIDE = "node_modules/pyodide";
const ASSETS = "build/assets";
const AT_THE_START = ["stdlib", "stepgrad", "graphviz", "rich"];
const AHEAD = {
  "^# %%|^\\s*[%!]\\w|IPython": ["ipython", "pygments", "traitlets", "stdlib"],
  "numpy|sklearn|\\bfit\\(": ["numpy"],
  "import micrograd|from micrograd": ["micrograd"],
  "(np|numpy)\\.random|sklearn": ["stdlib"],
  tqdm: ["tqdm", "stdlib"],
};

/** @param {string} path */
const read = (path) => fs.readFileSync(path, "utf8");
/** @param {string} words */
const pip = (words) => execFileSync(PYTHON, ["-m", "pip", ...words.split(" "), "-q"], { stdio: "inherit" });

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
// setuptools would put whatever an earlier build left in its folder into the wheel.
for (const folder of ["build", "dist", "../build/lib"]) fs.rmSync(folder, { recursive: true, force: true });
for (const folder of [ASSETS, "dist/libraries"]) fs.mkdirSync(folder, { recursive: true });

console.log("Collecting the wheels");
pip("wheel --no-deps -w build/wheels ..");
pip(
  "download --no-deps --only-binary :all: --platform pyemscripten_2026_0_wasm32 --python-version 3.14 " +
    "-d build/wheels -r wheels.txt",
);

console.log("Running the examples, and compiling the modules that they use");
/** @type {import("../src/work.js").Example[]} */
const examples = JSON.parse(read("examples/index.json")).map((/** @type {{file?: string}} */ { file, ...example }) => ({
  values: {},
  ...example,
  ...(file && { text: read(`examples/${file}`) }),
}));
const python = await loadPyodide({ stdout: () => {}, stderr: () => {} });
/** Each library's archive, the folder where Python finds its modules, and its version. */
const archives = new Map([["stdlib", [`${PYODIDE}/python_stdlib.zip`, LIBRARY, python.version]]]);
for (const wheel of fs.readdirSync("build/wheels")) {
  const [name, version] = wheel.split("-");
  archives.set(name, [`build/wheels/${wheel}`, PACKAGES, `${version}-${python.version}`]);
  python.unpackArchive(new Uint8Array(fs.readFileSync(`build/wheels/${wheel}`)), "zip", { extractDir: PACKAGES });
}
const answer = await connect(python);
const first = answer({ job: "formula", text: examples[0].text, values: examples[0].values });
const colours = python.runPython("from autograd.display.page.assembly import colours; colours()");
python.runPython(read("tools/precompile.py"));

/** Returns the modules that were left out. @param {string} name @param {string} target @param {boolean} slim */
function repack(name, target, slim) {
  const [file, folder] = archives.get(name) ?? [];
  python.FS.writeFile("old.zip", fs.readFileSync(file));
  const leftOut = python.globals.get("repack")("old.zip", folder, "new.zip", slim).toJs();
  fs.writeFileSync(target, python.FS.readFile("new.zip"));
  return /** @type {string[]} */ (leftOut);
}

/** @type {Record<string, string>[]} */
const [onDemand, libraries] = [{}, {}];
python.globals.get("warm_up")(JSON.stringify(examples));
for (const name of AT_THE_START) {
  const target = `${ASSETS}/${name === "stdlib" ? "python_stdlib" : name}.zip`;
  for (const module of repack(name, target, ["stdlib", "rich"].includes(name))) onDemand[module] = name;
}
python.globals.get("warm_up_a_notebook")();
for (const [name, [, , version]] of archives) {
  if (!AT_THE_START.includes(name)) onDemand[name === "ipython" ? "IPython" : name] = name;
  if (!Object.values(onDemand).includes(name)) continue;
  repack(name, `dist/libraries/${name}-${version}.zip`, false);
  libraries[name] = `../libraries/${name}-${version}.zip`;
}

console.log("Bundling");

/** @param {string} entry @param {object} built */
const bundle = (entry, built) =>
  build({
    entryPoints: [`src/${entry}.js`],
    outdir: ASSETS,
    bundle: true,
    minify: true,
    format: "esm",
    external: ["node:*", "ws"], // Pyodide asks for these only under Node.js
    define: { BUILT: JSON.stringify(built) },
    logLevel: "error",
  });

const { info } = JSON.parse(read(`${PYODIDE}/pyodide-lock.json`)); // its packages are on another host
const packages = AT_THE_START.slice(1).map((name) => `${name}.zip`);
await bundle("worker", { packages, onDemand, libraries, lockFile: JSON.stringify({ info, packages: {} }) });
fs.copyFileSync(`${PYODIDE}/pyodide.asm.wasm`, `${ASSETS}/pyodide.asm.wasm`);
const sizes = Object.fromEntries(fs.readdirSync(ASSETS).map((name) => [name, fs.statSync(`${ASSETS}/${name}`).size]));
const ahead = Object.entries(AHEAD).map(([pattern, names]) => [pattern, names.map((name) => libraries[name])]);
await bundle("main", { examples, first, sizes, ahead });

const hash = createHash("sha256");
for (const name of fs.readdirSync(ASSETS)) hash.update(fs.readFileSync(`${ASSETS}/${name}`));
const folder = `assets-${hash.digest("hex").slice(0, 10)}`;
fs.cpSync(ASSETS, `dist/${folder}`, { recursive: true });
const page = read("src/index.html").replace("/* style */", () => colours + read("src/style.css"));
fs.writeFileSync("dist/index.html", page.replace("./main.js", `./${folder}/main.js`));
fs.copyFileSync("NOTICES.txt", "dist/NOTICES.txt");
console.log("Wrote dist. To try it: npm start");
