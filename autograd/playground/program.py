"""Running or checking the editor's text. Either one leaves the interpreter unfit for another."""

from __future__ import annotations

import ast
import dataclasses
import importlib.util
import json
import re
import textwrap
import warnings
from pathlib import Path
from typing import Any

from autograd.analysis.formatting import printable
from autograd.analysis.graph import Graph
from autograd.analysis.steps import backward_pass
from autograd.analysis.training.watcher import Watcher
from autograd.capture.lines import raised_at
from autograd.capture.notebook import read_cells, split_cell, without_magics
from autograd.capture.recorder import Failure
from autograd.capture.script import NameClash, ScriptFailed, run_under
from autograd.cli.check.worker import marks_of
from autograd.display.page import LIMIT, Page, html_of
from autograd.display.text.check import headline
from autograd.display.text.findings import Finding, finding_from, findings_in
from autograd.display.text.watch import Run, page_of
from autograd.playground import stand_ins

CELL = "# %%"  # a line that starts so begins a notebook's cell
NAME = "program"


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
    """Its training run if it has one, or else its last pass, unless it opens a page itself."""
    path, watcher, opened = _written(text), Watcher(), stand_ins.install()
    failure, errors = None, watcher.recorder.failed_cells
    notes = []
    try:
        with watcher.listening():
            failure = run_under(watcher.recorder, NameClash(), path, [])
    except ScriptFailed as failed:
        assert isinstance(failed.__cause__, Exception)
        errors.append(failed.__cause__)
    except ValueError as error:  # it called exit
        notes.append(_note("problem", str(error)))
    if failure:
        errors.append(failure.error)
        watcher.died_in(failure)
    notes += map(_note_on_error, errors)
    try:
        page, findings = _page_and_findings(watcher, failure)
    except ValueError as error:
        page, findings = None, []
        notes.append(_note("note", f"There is no page, because {error}."))
    if not (page or opened or notes):
        notes.append(_note("note", f"There is no graph to show: {watcher.why_nothing()}."))
    notes += [_note(f.severity, f.message, f.file, f.line, f.kind) for f in findings]
    return {"page": opened[-1] if opened else page and html_of(page), "notes": notes}


def check(text: str) -> dict[str, Any]:
    stand_ins.install()
    marks = marks_of(_written(text), None, [])
    # It is the command that has --class.
    notes = [
        re.sub(": choose with --class", ". To check that, paste it alone", n) for n in marks.notes
    ]
    return {"report": dataclasses.asdict(marks) | {"headline": headline(marks), "remarks": notes}}


def _written(text: str) -> Path:
    """As a script, or with cells as a notebook. Every line keeps the number it has in the editor."""
    text = textwrap.dedent(text)
    lines = text.split("\n")
    starts = [n for n, line in enumerate(lines) if line.startswith(CELL)]
    if not starts:
        (path := Path(f"{NAME}.py")).write_text(_as_python(text), encoding="utf-8")
        return path
    spans = zip([0, *(start + 1 for start in starts)], [*starts, len(lines)])
    sources = ["\n" * start + "\n".join(lines[start:end]) for start, end in spans if start or end]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    (path := Path(f"{NAME}.ipynb")).write_text(json.dumps({"cells": cells}), encoding="utf-8")
    return path


def _as_python(text: str) -> str:
    """What is pasted from a notebook may hold its magics."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError:
        return without_magics(text)
    return text


def _page_and_findings(
    watcher: Watcher, failure: Failure | None
) -> tuple[Page | None, list[Finding]]:
    tracks = watcher.chosen_tracks()
    if tracks and (len(tracks[0].losses) > 1 or tracks[0].unit == "epoch"):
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
    with first.as_it_was():
        found = [finding_from(first.graph, fact) for fact in first.facts]
        return Page(first.graph, quiz=False, facts=first.facts), found


def _note_on_error(error: Exception) -> dict[str, Any]:
    kind = type(error).__name__
    if isinstance(error, SyntaxError) and _is_the_program(error.filename):
        return _note("problem", error.msg, error.filename, error.lineno, kind)
    at = raised_at(error, within=_is_the_program)
    message = f"{printable(str(error), 400)}{stand_ins.advice(error)}".lstrip(". ")
    return _note("problem", message, at and at.file, at and at.line, kind)


def _is_the_program(file: str | None) -> bool:
    return Path(split_cell(file or "")[0]).stem == NAME


def _note(
    severity: str, message: str, file: Any = None, line: Any = None, kind: str = ""
) -> dict[str, Any]:
    line = line if _is_the_program(file) else None
    return {"severity": severity, "kind": kind, "message": message, "line": line}
