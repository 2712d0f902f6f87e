// The editor. Each mode keeps its own text and its own history of changes.

import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, HighlightStyle, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { ChangeSet, EditorState, MapMode, StateEffect, StateField } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";

/** @typedef {import("./work.js").Mode} Mode */

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--broken)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--positive)" },
  { tag: tags.string, color: "var(--negative)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
  { tag: [tags.function(tags.definition(tags.variableName)), tags.definition(tags.className)], fontWeight: "700" },
]);
const startOfRun = StateEffect.define();
/** The text that was run last, and all that has changed since. */
const sinceTheRun = StateField.define({
  create: ({ doc }) => ({ doc, changes: ChangeSet.empty(doc.length) }),
  update: ({ doc, changes }, step) =>
    step.effects.some((effect) => effect.is(startOfRun))
      ? { doc: step.newDoc, changes: ChangeSet.empty(step.newDoc.length) }
      : { doc, changes: changes.compose(step.changes) },
});
const FOR_CODE = [
  sinceTheRun,
  python(),
  syntaxHighlighting(colours),
  lineNumbers(),
  lintGutter(),
  indentUnit.of("    "),
  indentOnInput(),
  keymap.of([indentWithTab]),
];
const HINTS = {
  formula: "Type a formula, such as tanh(w*x + b)",
  program: "Paste Python, or drop a .py or .ipynb file",
  check: "Paste your Value class, or drop its file",
};

export class Editor {
  /** @param {HTMLElement} parent @param {(text: string) => void} onChange */
  constructor(parent, onChange) {
    this.view = new EditorView({ parent });
    this.onChange = onChange;
    /** @type {Partial<Record<Mode, EditorState>>} */
    this.states = {};
    /** @type {Mode | null} */
    this.mode = null;
  }

  /** @param {import("./work.js").Piece} piece */
  show({ mode, text }) {
    if (this.mode) this.states[this.mode] = this.view.state;
    const known = this.states[(this.mode = mode)];
    const extensions = [
      history(),
      bracketMatching(),
      placeholder(HINTS[mode]),
      keymap.of([{ key: "Mod-Enter", run: () => true }, ...defaultKeymap, ...historyKeymap]), // that key is Run
      mode === "formula" ? EditorView.lineWrapping : FOR_CODE,
      EditorView.contentAttributes.of({ "aria-label": mode === "formula" ? "Formula" : "Code" }),
      EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }), // the page opens it
      EditorView.updateListener.of((update) => update.docChanged && this.onChange(update.state.doc.toString())),
    ];
    this.view.setState(known?.doc.toString() === text ? known : EditorState.create({ doc: text, extensions }));
    this.view.scrollDOM.scrollTop = 0;
  }

  /** @param {import("@codemirror/lint").Diagnostic[]} marks */
  mark(marks) {
    this.view.dispatch(setDiagnostics(this.view.state, marks));
  }

  /** Python counts characters, and the editor halves of them. @param {{message: string, start: number, end: number}} mistake */
  underline({ message, start, end }) {
    const text = this.view.state.doc.toString();
    const [from, to] = [start, end].map((n) => [...text].slice(0, n).join("").length);
    const last = text.trimEnd().length; // where the formula ends too soon, its last sign is marked
    this.mark([{ severity: "error", message, from: Math.max(0, Math.min(from, last - 1)), to: Math.min(to, last) }]);
  }

  /** A result's line numbers are those of the text as it is now. */
  startRun() {
    this.view.dispatch({ effects: startOfRun.of(null) }, setDiagnostics(this.view.state, []));
  }

  /** Where a line of the last run has moved to. Null if it is gone. @param {number} line */
  lineNow(line) {
    const { doc, changes } = this.view.state.field(sinceTheRun);
    const { from, to, text } = doc.line(Math.min(line, doc.lines));
    const start = to - text.trimStart().length;
    const middle = changes.mapPos(Math.ceil((start + to) / 2), -1, MapMode.TrackDel);
    const place = changes.mapPos(start, 1, MapMode.TrackAfter) ?? (from < to ? middle : null);
    return place === null ? null : this.view.state.doc.lineAt(place).number;
  }

  /** @param {import("./python.js").Note[]} notes */
  markLines(notes) {
    const { doc } = this.view.state;
    this.mark(
      notes.flatMap(({ line, severity, message }) => {
        if (!line) return [];
        const { from, to, text } = doc.line(Math.min(line, doc.lines));
        const indent = text.length - text.trimStart().length;
        return [{ severity: severity === "problem" ? "error" : "info", message, from: from + indent, to }];
      }),
    );
  }

  /** @param {number} line */
  goTo(line, focus = true) {
    const { doc } = this.view.state;
    const anchor = doc.line(Math.min(line, doc.lines)).to;
    if (focus) {
      this.view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
      this.view.focus();
    } else {
      const scroller = this.view.scrollDOM; // and not the whole page, which on a phone is showing the result
      scroller.scrollTop = this.view.lineBlockAt(anchor).top - scroller.clientHeight / 2;
    }
  }
}
