// Changing a leaf: its number field, dragging, and the arrow keys.

import { workOut } from "./arithmetic.js";
import { byBirth, data, leaves, unpacked } from "./data.js";
import { byId, html } from "./dom.js";
import { numberText } from "./format.js";
import { host, tellHost } from "./host.js";
import { leafName, network } from "../network/network.js";
import { symbolFor } from "../graph/places.js";

const MOST_FIELDS = 400; // any other leaf, and each in a network or an array, gets its field when it is chosen
const PIXELS_A_NOTCH = 6;
const hostsTicks = new Map(host.ticks);

/** What one arrow key adds: a tenth for numbers such as 2 and 0, and less for small ones. @param {number} x */
export function notchFor(x) {
  return x && Number.isFinite(x) ? 10 ** (Math.floor(Math.log10(Math.abs(x))) - 1) : 0.1;
}

/** Without the stray digits that adding tenths leaves. @param {number} x @param {number} change */
export function shifted(x, change) {
  const sum = (Number.isFinite(x) ? x : 0) + change;
  return Math.abs(sum) < 1e-9 * Math.abs(change) ? 0 : Number(sum.toPrecision(12));
}

/** The number in a field, read as the quiz reads an answer, or else why it holds none. @param {HTMLInputElement} input */
export function readNumber(input) {
  try {
    const { value } = workOut(input.value);
    input.ariaInvalid = "false";
    return value;
  } catch (error) {
    input.ariaInvalid = "true";
    return /** @type {Error} */ (error).message;
  }
}

/** @param {string} text */
export const sayMisread = (text) => (byId("misread").textContent = text);

export class Fields {
  /**
   * @param {{valueOf: (leaf: number) => number, original: (leaf: number) => number,
   *   set: (leaf: number, number: number) => void, choose: (leaf: number) => void}} page
   */
  constructor(page) {
    this.page = page;
    /** @type {Map<number, HTMLInputElement>} */
    this.inputs = new Map();
    /** The leaves that Descend moves. */
    this.descending = new Set(unpacked(data.parameters));
    this.dragged = false;
    leaves
      .toSorted(byBirth)
      .slice(0, network || data.arrays ? 0 : MOST_FIELDS)
      .forEach((leaf) => this.add(leaf));
  }

  /** @param {number} leaf */
  add(leaf) {
    const name = leafName(leaf);
    const attributes = { id: `leaf-${leaf}`, class: "number", role: "spinbutton", autocomplete: "off" };
    const input = /** @type {HTMLInputElement} */ (html("input", attributes));
    input.spellcheck = false;
    /** The number when the typing began. @type {number | null} */
    let before = null;
    input.oninput = () => {
      before ??= this.page.valueOf(leaf);
      const typed = readNumber(input);
      if (typeof typed === "number") this.page.set(leaf, typed);
    };
    // The graph has followed each keystroke, as far as the text could be read: 1,500 was 1.5 at 1,50.
    input.onchange = input.onblur = () => {
      const typed = readNumber(input);
      if (before !== null && typeof typed === "string") {
        this.page.set(leaf, before);
        sayMisread(`${typed} ${name} is still ${numberText(before, 7)}.`);
      }
      before = null;
      this.update();
    };
    input.onkeydown = (event) => this.onKey(event, leaf);
    const label = html(
      "label",
      { for: input.id, title: "Drag to change it, or click to see its curve" },
      symbolFor(name),
    );
    label.onclick = (event) => (this.dragged ? event.preventDefault() : this.page.choose(leaf));
    this.makeDraggable(label, () => leaf);
    const tick = /** @type {HTMLInputElement} */ (
      html("input", { type: "checkbox", title: `Let Descend move ${name}` })
    );
    const takeTick = () => (tick.checked ? this.descending.add(leaf) : this.descending.delete(leaf));
    tick.checked = hostsTicks.get(name) ?? this.descending.has(leaf);
    takeTick();
    tick.onchange = () => {
      takeTick();
      tellHost({ tick: [name, tick.checked] });
    };
    byId("fields").append(html("span", { class: "field" }, label, input, tick));
    this.inputs.set(leaf, input);
    return input;
  }

  /** @param {number} leaf */
  reveal(leaf) {
    const field = (this.inputs.get(leaf) ?? this.add(leaf)).parentElement;
    for (const each of byId("fields").children) each.classList.toggle("latest", each === field);
    byId("fields").scrollLeft = (field?.offsetLeft ?? 0) - byId("fields").clientWidth / 2;
    this.update();
  }

  /** @param {number} leaf */
  startTyping(leaf) {
    this.inputs.get(leaf)?.focus({ preventScroll: true });
    this.inputs.get(leaf)?.select();
  }

  /** What is being typed is left alone. */
  update() {
    this.inputs.forEach((input, leaf) => {
      const x = this.page.valueOf(leaf);
      const text = numberText(x, 7);
      input.classList.toggle("edited", !Object.is(x, this.page.original(leaf)));
      if (input.value === text) return;
      input.ariaValueText = text;
      if (input !== document.activeElement || !Object.is(readNumber(input), x))
        [input.value, input.ariaInvalid] = [text, "false"];
    });
  }

  /** The notch follows the original number, so that a leaf can pass through 0. @param {number} leaf */
  notch(leaf) {
    const [x, original] = [this.page.valueOf(leaf), this.page.original(leaf)];
    return Math.max(notchFor(original), Math.abs(x) >= 1 ? notchFor(x) : 0);
  }

  /** @param {KeyboardEvent} event @param {number} leaf */
  onKey(event, leaf) {
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    this.page.set(leaf, shifted(this.page.valueOf(leaf), direction * this.notch(leaf) * (event.shiftKey ? 10 : 1)));
  }

  /** Right and up make it larger. @param {HTMLElement} handle @param {() => number | null} leafOf @param {(leaf: number) => unknown} [onDrag] */
  makeDraggable(handle, leafOf, onDrag) {
    handle.classList.add("draggable");
    handle.addEventListener("pointerdown", (down) => {
      const leaf = leafOf();
      if (down.button || leaf === null) return;
      down.preventDefault();
      const [start, notch] = [this.page.valueOf(leaf), this.notch(leaf)];
      const dragging = new AbortController();
      const options = { signal: dragging.signal };
      this.dragged = false;
      /** @param {PointerEvent} event */
      const onMove = (event) => {
        const notches = Math.round((event.clientX - down.clientX + down.clientY - event.clientY) / PIXELS_A_NOTCH);
        if (notches && !this.dragged) onDrag?.(leaf);
        this.dragged ||= notches !== 0;
        if (this.dragged && event.pointerId === down.pointerId) this.page.set(leaf, shifted(start, notches * notch));
      };
      addEventListener("pointermove", onMove, options);
      for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => dragging.abort(), options);
    });
  }
}
