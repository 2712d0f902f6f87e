// The worker's side of autograd/browser/pulse.py, and the limit on Python's memory.

const PERIOD = 250; // ms between signals
const ASKED_EVERY = 16; // Python looks for a signal far more often than the clock is worth reading
const SIGUSR1 = 10;
// Python stops a program at 1 GB. These limits are for one that gets further between two signals,
// which then gets a MemoryError before the browser gives up on the tab.
const [WHILE_RUNNING, AFTERWARDS] = [1.4e9, 2e9];
const IN_USE = 28; // where C's `struct mallinfo` has the bytes in use

let mostMemory = WHILE_RUNNING;
const { grow } = WebAssembly.Memory.prototype;
WebAssembly.Memory.prototype.grow = function (/** @type {number} */ pages) {
  if (this.buffer.byteLength + pages * 65_536 > mostMemory) throw new RangeError("out of memory");
  return grow.call(this, pages);
};

/** @param {string} address */
function leadsSomewhere(address) {
  try {
    const request = new XMLHttpRequest();
    request.open("GET", address, false);
    request.send();
    return request.status === 200;
  } catch {
    return false;
  }
}

/**
 * @param {import("pyodide").PyodideAPI} python
 * @param {string} goOn the address that the page revokes on Stop
 * @param {(news: import("./python.js").News) => void} tell
 * @param {() => void} onBeat
 */
export function startPulse(python, goOn, tell, onBeat) {
  const c = /** @type {any} */ (python)._module;
  const mallinfo = c._malloc(64);
  // A server's own rules may forbid such addresses. Stop then ends the worker instead.
  const canAsk = leadsSomewhere(URL.createObjectURL(new Blob()));
  const host = {
    wants_to_stop: () => canAsk && !leadsSomewhere(goOn),
    bytes_in_use() {
      c._mallinfo(mallinfo);
      return c.HEAPU32[(mallinfo + IN_USE) / 4];
    },
    tell(/** @type {string} */ text) {
      const news = JSON.parse(text);
      if (news.ended) mostMemory = AFTERWARDS;
      tell(news);
    },
  };
  python.registerJsModule("playground_host", host);
  python.pyimport("playground_host");

  // Python reads the first item of this buffer, and takes it for the number of a signal.
  let [asked, due] = [0, performance.now() + PERIOD];
  const buffer = {
    get 0() {
      if (++asked % ASKED_EVERY || performance.now() < due) return 0;
      due = performance.now() + PERIOD;
      onBeat();
      return SIGUSR1;
    },
    set 0(_) {},
  };
  python.setInterruptBuffer(/** @type {any} */ (buffer));
}
