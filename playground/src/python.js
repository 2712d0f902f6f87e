// The page's side of Python. A worker that has run a program, was stopped or has died gives way to a new one.

import { fetchFirstFiles, held, HERE } from "./files.js";

/**
 * @typedef {{name: string, label: string, text: string, mistake: string}} Field
 * @typedef {{severity: string, kind: string, message: string, line: number | null}} Note
 * @typedef {{op: string, mistake: string, message: string, hint: string, line: number | null, source: string}} Fault
 * @typedef {{headline: string, header: string[], status: string, rows: [string, string, string][], faults: Fault[], remarks: string[]}} Report
 * @typedef {{source: string, engine: string, line: number | null, svg?: string, refusal?: string}} Drawing
 * @typedef {{unit: string, points: [number, number | null][]}} Curve
 * @typedef {{page?: string | null, fields?: Field[], mistake?: {message: string, start: number, end: number},
 *   notes?: Note[], report?: Report, drawings?: Drawing[], svg?: string, curve?: Curve, text?: string,
 *   refusal?: string, hint?: string, stopped?: boolean, abandoned?: boolean}} Answer
 * @typedef {{progress?: number, ready?: boolean, failed?: string, doing?: string, output?: string, curve?: Curve,
 *   ended?: boolean, fetched?: Record<string, Blob>, answer?: Answer, died?: string}} News
 */

const PATIENCE = 8000; // ms for a program to end after it is interrupted. It may catch that, or be deep in C

export class Python {
  /** @param {(news: News) => void} listen */
  constructor(listen) {
    this.listen = listen;
    /** @type {Worker | null} */
    this.worker = null;
    this.started = this.ready = false;
    /** The first is being worked on, once Python is ready. @type {{job: {job: string}, files?: Promise<unknown>, finish: (answer: Answer) => void}[]} */
    this.jobs = [];
    this.script = "";
    // A busy worker hears no message, and memory can be shared only if the server sends special
    // headers. But it can ask whether this address still leads anywhere, which ends when we revoke it.
    this.goOn = "";
    this.deadline = 0;
  }

  async start() {
    this.worker?.terminate();
    clearTimeout(this.deadline);
    [this.worker, this.started, this.ready] = [null, true, false];
    try {
      await fetchFirstFiles((progress) => this.listen({ progress }));
    } catch (error) {
      return this.hear({ failed: /** @type {Error} */ (error).message });
    }
    if (this.worker) return; // a later call has got here first
    // A worker that is made from a blob keeps the page's rule against asking other hosts.
    this.script ||= URL.createObjectURL(new Blob([held["worker.js"]], { type: "text/javascript" }));
    const worker = (this.worker = new Worker(this.script, { type: "module" }));
    /** @param {News} news */
    const hear = (news) => worker === this.worker && this.hear(news);
    worker.onmessage = ({ data }) => hear(data);
    worker.onerror = ({ message }) =>
      hear(this.ready ? { died: message } : { failed: message ?? "worker.js did not start" });
    worker.postMessage({ held, here: HERE });
  }

  /** @template {{job: string}} Job @param {Job} job @param {Promise<unknown>} [files] it waits for @returns {Promise<Answer>} */
  ask(job, files) {
    return new Promise((finish) => {
      if (this.jobs.push({ job, files, finish }) === 1) this.sendNext();
      if (!this.started) this.start();
    });
  }

  /** As Ctrl-C does, so that a program still gets its answer. Any other job, or a second call, stops at once. */
  interrupt() {
    if (!this.ready || this.jobs[0]?.job.job !== "program" || !this.goOn) return this.stop();
    this.revoke();
    this.deadline = window.setTimeout(() => this.stop(), PATIENCE);
  }

  /** @param {Answer} answer what each job gets */
  stop(answer = { stopped: true }) {
    if (this.ready && this.jobs.length) this.start();
    for (const { finish } of this.jobs.splice(0)) finish(answer);
  }

  revoke() {
    URL.revokeObjectURL(this.goOn);
    this.goOn = "";
  }

  async sendNext() {
    const [next, worker] = [this.jobs[0], this.worker];
    if (!this.ready || !next) return;
    this.revoke();
    await next.files;
    if (next !== this.jobs[0] || worker !== this.worker) return;
    this.goOn = URL.createObjectURL(new Blob());
    worker?.postMessage({ job: next.job, held, goOn: this.goOn });
  }

  /** @param {News} news */
  hear(news) {
    Object.assign(held, news.fetched);
    if (news.ended) clearTimeout(this.deadline);
    if (news.ready) {
      this.ready = true;
      this.sendNext();
    } else if (news.failed !== undefined) {
      this.worker?.terminate();
      [this.worker, this.started, this.ready] = [null, false, false];
      this.stop();
    } else if (news.answer || news.died !== undefined) {
      const done = this.jobs.shift();
      const job = done?.job.job ?? "";
      // Graphviz may not survive a drawing that it fails on.
      const isSpent = ["program", "check"].includes(job) || (job === "drawing" && news.answer?.refusal);
      if (!news.answer || isSpent) this.start();
      done?.finish(news.answer ?? { refusal: `Python died (${news.died}), and is starting again. Your text is safe.` });
      this.sendNext();
    }
    this.listen(news);
  }
}
