/** What `tools/build.js` writes into the scripts. */
declare const BUILT: {
  /** The size in bytes of each file that Python needs in order to start. */
  sizes: Record<string, number>;
  /** Those of them that are unpacked among Python's packages. */
  packages: string[];
  lockFile: string;
  /** The library of each module that waits until a program imports it, and each library's file. */
  onDemand: Record<string, string>;
  libraries: Record<string, string>;
  /** Patterns in a program's text, each with the files that such a program is likely to need. */
  ahead: [string, string[]][];
  examples: import("./work.js").Example[];
  /** The answer for the first example. */
  first: import("./python.js").Answer;
};

declare module "pyodide/pyodide.asm.mjs";

/** Only a worker has it. */
declare class FileReaderSync {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
}
