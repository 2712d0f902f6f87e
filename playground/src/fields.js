// A field for each of a formula's variables. Those that stay are left in place, so they keep the focus.

import { byId, html } from "./dom.js";

/** @type {Map<string, {row: HTMLElement, input: HTMLInputElement}>} */
let shown = new Map();

/** @param {import("./python.js").Field[]} fields @param {(name: string, text: string) => void} set */
export function showFields(fields, set) {
  const before = shown;
  shown = new Map(
    fields.map(({ name, label }) => [name, before.get(name) ?? newField(label, (text) => set(name, text))]),
  );
  const rows = [...shown.values()].map(({ row }) => row);
  const parent = byId("fields");
  if (rows.length !== parent.children.length || rows.some((row, n) => row !== parent.children[n]))
    parent.replaceChildren(...rows);
  [...shown.values()].forEach(({ input }, n) => {
    if (input !== document.activeElement) input.value = fields[n].text;
    input.classList.toggle("matrix", input.value.includes("["));
    input.ariaInvalid = String(Boolean(fields[n].mistake));
  });
}

/** @param {string} label @param {(text: string) => void} set */
function newField(label, set) {
  const input = /** @type {HTMLInputElement} */ (
    html("input", { ariaLabel: label, autocomplete: "off", spellcheck: false })
  );
  input.oninput = () => set(input.value);
  return { row: html("label", {}, html("var", {}, label), "=", input), input };
}
