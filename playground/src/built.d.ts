/** What `tools/build.js` writes into the scripts. */
declare const BUILT: {
  /** The size in bytes of each file that Python needs in order to start. */
  sizes: Record<string, number>;
  /** The archive of each module that waits until a program imports it. */
  onDemand: Record<string, string>;
  examples: import("./work.js").Example[];
  /** The answer for the first example. */
  first: import("./python.js").Answer;
};
