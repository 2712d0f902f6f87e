"""Running or checking the editor's text. Either one leaves the interpreter unfit for another."""

from __future__ import annotations

import ast
import importlib.util
import json
import re
import textwrap
import warnings
from pathlib import Path
from typing import Any

from autograd.analysis.formatting import number, printable
from autograd.analysis.graph import Graph
from autograd.analysis.runs.track import Numbers, Track
from autograd.analysis.runs.watcher import Watcher
from autograd.analysis.steps import backward_pass
from autograd.browser import stand_ins
from autograd.capture.engines.lines import raised_at
from autograd.capture.programs.notebook import read_cells, split_cell
from autograd.capture.programs.recorder import Failure
from autograd.capture.programs.script import Script, ScriptFailed
from autograd.cli.check.worker import marks_of
from autograd.diagnosis.table import new_watcher
from autograd.display.page import LIMIT, Page, html_of
from autograd.display.text.check import headline
from autograd.display.text.findings import Finding, finding_from, findings_in
from autograd.display.text.watch import Run, page_of

CELL = "# %%"  # a line that starts so begins a notebook's cell
NAME = "program"
_MAY_BE_IPYTHON = re.compile(r"[%!?]|^\s*(>>>|In \[)")  # a magic, a shell line or a prompt


def text_of(file: str) -> dict[str, str]:
    """A file that was dropped, as text for the editor."""
    path = Path(file)
    if path.suffix.lower() == ".ipynb":
        cells = (cell for cell in read_cells(path) if cell.source.strip())
        return {"text": "\n\n".join(f"{CELL}\n{cell.source.strip(chr(10))}" for cell in cells)}
    try:
        return {"text": importlib.util.decode_source(path.read_bytes())}
    except (SyntaxError, UnicodeDecodeError):
        raise ValueError(f"{path.name} is not UTF-8 text. Save it as UTF-8") from None


def program(text: str) -> dict[str, Any]:
    """Run the text. The page is the one that it opens, or its training run, or its last pass."""
    path, watcher, opened = _written(text), new_watcher(), stand_ins.install()
    failure, notes = _run(path, watcher)
    try:
        page, findings = _page_and_findings(watcher, failure)
    except ValueError as error:
        page, findings = None, []
        notes.append(_note("note", f"There is no page, because {error}."))
    if not (page or opened or notes):
        notes.append(_note("note", f"There is no graph to show: {watcher.why_nothing()}."))
    notes += [_note(f.severity, f.message, f.file, f.line, f.kind) for f in findings]
    if page and not (failure or opened):
        notes += _notes_on_other_passes(watcher.chosen_tracks())
    return {"page": opened[-1] if opened else page and html_of(page), "notes": notes}


def _run(path: Path, watcher: Watcher) -> tuple[Failure | None, list[dict[str, Any]]]:
    """Returns the failed operation to show, if there is one, and a note for each error."""
    script, failures = Script(path, [], may_be_cut_short=False), list[Failure]()
    errors: list[BaseException] = []
    notes = []

    def died_in(failure: Failure) -> None:
        failures.append(failure)
        watcher.died_in(failure)

    try:
        with watcher.listening():
            script.run(watcher.recorder, died_in)
    except ScriptFailed as failed:
        assert failed.__cause__
        errors.append(failed.__cause__)
    except ValueError as error:  # it called exit
        notes.append(_note("problem", str(error)))
    errors += [cell.error for cell in script.failed_cells] + [each.error for each in failures]
    # In a notebook, a pass from another cell is worth more than the graph of a cell that died.
    failure = failures[0] if failures and not (script.failed_cells and watcher.tracks) else None
    for note in map(_note_on_error, errors):
        if note not in notes:
            notes.append(note)
    return failure, notes


def check(text: str) -> dict[str, Any]:
    stand_ins.install()
    marks = marks_of(_written(text), None, {})
    # The playground has no --class option, so a note must not recommend it.
    instead = ". To check that, paste it alone"
    notes = [note.replace(": choose with --class", instead) for note in marks.notes]
    return {"report": marks.to_json() | {"headline": headline(marks), "remarks": notes}}


def _written(text: str) -> Path:
    """Write the text as a script, or as a notebook if it needs one. Lines keep their numbers."""
    text = textwrap.dedent(text)
    lines = text.split("\n")
    starts = [n for n, line in enumerate(lines) if line.startswith(CELL)]
    if not starts and not _has_magics(text):
        (path := Path(f"{NAME}.py")).write_text(text, encoding="utf-8")
        return path
    spans = zip([0, *(start + 1 for start in starts)], [*starts, len(lines)])
    sources = ["\n" * start + "\n".join(lines[start:end]) for start, end in spans if start or end]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    (path := Path(f"{NAME}.ipynb")).write_text(json.dumps({"cells": cells}), encoding="utf-8")
    return path


def _has_magics(text: str) -> bool:
    """Whether it seems pasted from a notebook. An ordinary typo is not worth fetching IPython."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError as error:
        return bool(_MAY_BE_IPYTHON.search(error.text or ""))
    return False


def _page_and_findings(
    watcher: Watcher, failure: Failure | None
) -> tuple[Page | None, list[Finding]]:
    tracks = watcher.chosen_tracks()
    if tracks and (_is_a_run(tracks[0])):
        run = Run(watcher)
        return page_of(run), list(run.findings)
    if failure:
        graph = Graph(failure, watcher.recorder.origins)
        graph.must_be_zero = []
        return Page(graph, quiz=False), list(findings_in(backward_pass(graph)))
    if not tracks:
        return None, []
    first = tracks[0].first
    if sum(map(len, first.graph.operands)) > LIMIT.edges:
        raise ValueError(LIMIT.refusal)
    found = [finding_from(first.graph, fact) for fact in first.facts]
    return Page(first.graph, quiz=False, facts=first.facts), found


def _is_a_run(track: Track) -> bool:
    return len(track.losses) > 1 or track.unit == "epoch"


def _notes_on_other_passes(tracks: list[Track]) -> list[dict[str, Any]]:
    """Say which pass the page shows, and whether earlier passes left gradients that it omits."""
    shown, notes = tracks[0], []
    file, line = (shown.called_at.file, shown.called_at.line) if shown.called_at else (None, None)
    if len(tracks) > 1:
        which = (
            "opens on this run, the longest" if _is_a_run(shown) else "shows this pass, the last"
        )
        notes.append(_note("note", f"The page {which} of {len(tracks)}.", file, line))
    left = zip(shown.columns, _left_over(shown, tracks[1:]))
    graph = shown.first.graph
    names = dict(zip(map(id, graph.nodes), graph.names))
    for node, held in left:
        if held and id(node) in names:
            message = (
                f"{names[id(node)]}.grad is already {number(held)} before this backward(), which "
                "adds to it. Unless you mean that, set the gradients to 0 first."
            )
            # It is only a note, because a gradient that is left in an input does no harm.
            return [*notes, _note("note", message, file, line)]
    return notes


def _left_over(shown: Track, others: list[Track]) -> Numbers:
    """The gradients that were there before a pass, where that looks like a slip.

    A run may add up a batch's gradients on purpose, but hardly those of the same loss twice.
    """
    if not _is_a_run(shown) or any(other.losses == shown.losses for other in others):
        return shown.frames[0].held
    return shown.frames[1].held if shown.frames[1:] and len(set(shown.losses)) == 1 else ()


def _note_on_error(error: BaseException) -> dict[str, Any]:
    kind = type(error).__name__
    if isinstance(error, SyntaxError) and _is_the_program(error.filename):
        return _note("problem", error.msg, error.filename, error.lineno, kind)
    at = raised_at(error, within=_is_the_program)
    said = (printable(str(error), 400).rstrip("."), stand_ins.advice(error))
    message = ". ".join(filter(None, said))
    return _note("problem", message, at and at.file, at and at.line, kind)


def _is_the_program(file: str | None) -> bool:
    return Path(split_cell(file or "")[0]).stem == NAME


def _note(
    severity: str, message: str, file: Any = None, line: Any = None, kind: str = ""
) -> dict[str, Any]:
    line = line if _is_the_program(file) else None
    return {"severity": severity, "kind": kind, "message": message, "line": line}
