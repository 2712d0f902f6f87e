// One array as a grid: numbers if it is small, and else a heat map. Any entry can be lit or pointed at.

import { setText } from "../graph/cards.js";
import { setPixel, showPixels, svg } from "../core/dom.js";
import { channelsOf, numberText, tone } from "../core/format.js";

const MOST_NUMBERS = 6; // rows, or columns, as in array_drawing.py
const PADDING = 6;

/** A vector is one row, and the matrices of a stack stand one below the other. @param {number[]} shape */
export const rowsAndColumns = (shape) => [shape.slice(0, -1).reduce((a, b) => a * b, 1), shape.at(-1) ?? 1];
/** @param {number[]} shape */
export const isHeatMap = (shape) => Math.max(...rowsAndColumns(shape)) > MOST_NUMBERS;

export class Grid {
  /**
   * @param {{card: number, what: string, turned?: boolean}} shows
   * @param {number[]} shape @param {import("../core/data.js").Point} cell @param {number} size of the type
   */
  constructor(shows, shape, cell, size) {
    this.shows = shows;
    this.cell = cell;
    this.size = size;
    const sides = rowsAndColumns(shape);
    this.rows = sides[shows.turned ? 1 : 0];
    this.columns = sides[shows.turned ? 0 : 1];
    this.width = this.columns * cell[0];
    this.height = this.rows * cell[1];
    /** The entry that the keyboard is at. */
    this.cursor = 0;
    this.lights = svg("g", { class: "lights" });
    this.map = isHeatMap(shape) ? svg("image", { width: this.width, height: this.height }) : null;
    this.texts = Array.from({ length: this.map ? 0 : this.rows * this.columns }, (_, place) => {
      const [x, y] = this.cornerOf(place);
      return svg("text", { x: x + cell[0] / 2, y: y + cell[1] / 2 + 0.36 * size, "font-size": size });
    });
    this.frame = svg("rect", { class: "frame", width: this.width, height: this.height });
    const kind = `grid of-${shows.what} ${this.map ? "heat" : ""}`;
    this.element = svg("g", { class: kind }, this.frame, this.map ?? [], this.lights, this.texts);
  }

  /** @param {number} place @returns {[row: number, column: number]} */
  cellOf(place) {
    const length = this.shows.turned ? this.rows : this.columns;
    const [row, column] = [Math.floor(place / length), place % length];
    return this.shows.turned ? [column, row] : [row, column];
  }

  /** The nearest entry. @param {number} row @param {number} column */
  placeAt(row, column) {
    const within = (/** @type {number} */ n, /** @type {number} */ count) =>
      Math.max(0, Math.min(count - 1, Math.floor(n)));
    const [down, across] = [within(row, this.rows), within(column, this.columns)];
    return this.shows.turned ? across * this.rows + down : down * this.columns + across;
  }

  /** @param {number} place */
  cornerOf(place) {
    const [row, column] = this.cellOf(place);
    return [column * this.cell[0], row * this.cell[1]];
  }

  /** @param {MouseEvent} event */
  placeUnder({ clientX, clientY }) {
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    return this.placeAt(((clientY - top) / height) * this.rows, ((clientX - left) / width) * this.columns);
  }

  /** Null leaves it blank, and so does a null among the numbers. @param {(number | null)[] | null} numbers */
  update(numbers) {
    this.element.classList.toggle("blank", !numbers);
    this.texts.forEach((text, place) => {
      const x = numbers?.[place] ?? null;
      const fitting = [3, 2].map((digits) => numberText(x ?? 0, digits));
      const room = (this.cell[0] - PADDING) / (0.57 * this.size);
      const shown = x === null ? "" : (fitting.find((each) => each.length <= room) ?? fitting[1]);
      setText(text, shown, `${this.size}px`, this.cell[0] - PADDING);
      text.setAttribute(
        "class",
        x !== null && (["grad", "yours"].includes(this.shows.what) || !Number.isFinite(x)) ? tone(x) : "",
      );
    });
    if (!this.map || !this.rows || !this.columns) return;
    const pixels = new ImageData(this.columns, this.rows);
    const largest = (numbers ?? []).reduce(
      (/** @type {number} */ most, x) => (Number.isFinite(x) ? Math.max(most, Math.abs(x ?? 0)) : most),
      0,
    );
    numbers?.forEach((x, place) => {
      const [row, column] = this.cellOf(place);
      const share = Number.isFinite(x) ? Math.abs(x ?? 0) / largest : 1;
      if (x !== null && x !== 0) setPixel(pixels, row * this.columns + column, channelsOf(tone(x)), 255 * share);
    });
    showPixels(this.map, pixels);
  }

  /** @param {Iterable<number>} places @param {number | null} pointed */
  light(places, pointed) {
    /** @param {number} place @param {string} kind */
    const mark = (place, kind) => {
      const [x, y] = this.cornerOf(place);
      return svg("rect", { class: kind, x, y, width: this.cell[0], height: this.cell[1] });
    };
    const marks = [...places].map((place) => mark(place, "lit"));
    this.lights.replaceChildren(...marks, ...(pointed === null ? [] : [mark(pointed, "pointed")]));
  }
}
