// The page's side of Python. A worker that has run a program, was stopped or has died gives way to a new one.

/**
 * @typedef {{name: string, label: string, text: string, mistake: string}} Field
 * @typedef {{severity: string, kind: string, message: string, line: number | null}} Note
 * @typedef {{op: string, mistake: string, message: string, hint: string, line: number | null, source: string}} Fault
 * @typedef {{headline: string, status: string, rows: [string, string, string][], faults: Fault[], remarks: string[]}} Report
 * @typedef {{page?: string | null, fields?: Field[], mistake?: {message: string, start: number, end: number},
 *   notes?: Note[], report?: Report, text?: string, refusal?: string, hint?: string, stopped?: boolean,
 *   abandoned?: boolean}} Answer
 * @typedef {{progress?: number, ready?: boolean, failed?: string, doing?: string, output?: string, answer?: Answer,
 *   died?: string}} News
 */

export class Python {
  /** @param {(news: News) => void} listen */
  constructor(listen) {
    this.listen = listen;
    /** @type {Worker | null} */
    this.worker = null;
    this.ready = false;
    /** The first is being worked on, once Python is ready. @type {{job: {job: string}, finish: (answer: Answer) => void}[]} */
    this.jobs = [];
    // A worker that is made from a blob keeps the page's rule against asking other hosts.
    const script = `import ${JSON.stringify(new URL("worker.js", import.meta.url))}`;
    this.script = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  }

  start() {
    this.worker?.terminate();
    const worker = (this.worker = new Worker(this.script, { type: "module" }));
    this.ready = false;
    /** @param {News} news */
    const hear = (news) => worker === this.worker && this.hear(news);
    worker.onmessage = ({ data }) => hear(data);
    worker.onerror = ({ message }) =>
      hear(this.ready ? { died: message } : { failed: message ?? "worker.js did not load" });
  }

  /** @template {{job: string}} Job @param {Job} job @returns {Promise<Answer>} */
  ask(job) {
    return new Promise((finish) => {
      if (this.jobs.push({ job, finish }) === 1) this.sendNext();
      if (!this.worker) this.start();
    });
  }

  /** @param {Answer} answer what each job gets */
  stop(answer = { stopped: true }) {
    if (this.ready && this.jobs.length) this.start();
    for (const { finish } of this.jobs.splice(0)) finish(answer);
  }

  sendNext() {
    if (this.ready && this.jobs.length) this.worker?.postMessage(this.jobs[0].job);
  }

  /** @param {News} news */
  hear(news) {
    if (news.ready) {
      this.ready = true;
      this.sendNext();
    } else if (news.failed !== undefined) {
      this.worker?.terminate();
      [this.worker, this.ready] = [null, false];
      this.stop();
    } else if (news.answer || news.died !== undefined) {
      const done = this.jobs.shift();
      if (!news.answer || ["program", "check"].includes(done?.job.job ?? "")) this.start();
      done?.finish(news.answer ?? { refusal: `Python died (${news.died}), and is starting again. Your text is safe.` });
      this.sendNext();
    }
    this.listen(news);
  }
}
