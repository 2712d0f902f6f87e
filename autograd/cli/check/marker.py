"""Marking one student's work, whatever it consists of."""

from __future__ import annotations

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from autograd.analysis.formatting import first_few
from autograd.capture.programs.project import code_files
from autograd.cli.check.process import mark_apart
from autograd.cli.check.submission import Part, files_in, gather
from autograd.cli.check.worker import Job
from autograd.diagnosis.rules.check.report import Marks, unmarked, unreadable

MOST_RIVALS = 6  # engines that are each marked, to see whether the choice among them matters
_PAGES = {"link.html": "a link", "text.html": "online text", "onlinetext.html": "online text"}


def mark_work(parts: tuple[Part, ...], job: Job) -> Marks:
    with tempfile.TemporaryDirectory(prefix="stepgrad-", ignore_cleanup_errors=True) as scratch:
        try:
            path, troubles = gather(parts, Path(scratch, "work").resolve())
        except OSError as error:
            return unmarked(f"Its files cannot be read: {error}.")
        if next(code_files(path), None):
            marks = _whichever_engine(mark_apart(path, job), path, job)
        else:
            marks = unmarked(troubles.pop(0)) if troubles else _without_code(path)
        others = [file for file in files_in(path) if not next(code_files(file), None)]
        if (troubles or others) and marks.status == "unreadable" and not marks.needs_a_person:
            doubts = troubles or [f"The work may be in {_listed(others)}."]
            marks = unmarked(" ".join([*marks.notes, *doubts]), marks.name)
        else:
            marks = replace(marks, notes=(*marks.notes, *troubles))
        return _without(f"{Path(scratch, 'work').resolve()}{os.sep}", marks)


def _without_code(path: Path) -> Marks:
    if files := list(files_in(path)):
        return unmarked(f"There is no .py or .ipynb file, only {_listed(files)}.")
    return unreadable("There is no file in it. It needs a .py or .ipynb file with the engine.")


def _listed(files: list[Path]) -> str:
    return first_few([_PAGES.get(file.name, file.name) for file in files])


def _whichever_engine(marks: Marks, path: Path, job: Job) -> Marks:
    """Where it is unclear which engine was meant, there is a score only if all would get it."""
    if marks.status != "unclear" or len(marks.rivals) > MOST_RIVALS:
        return marks
    each = [mark_apart(path, job._replace(in_file=file)) for file in marks.rivals]
    verdicts = {(m.status, m.score, *((f.op, f.mistake) for f in m.faults)) for m in each}
    if len(verdicts) > 1 or each[0].status == "unreadable":
        return marks
    note = f"{marks.notes[0]} They get the same marks, and the first is shown."
    return replace(each[0], notes=(*each[0].notes, note), rivals=marks.rivals)


def _without(prefix: str, marks: Marks) -> Marks:
    """The scratch folder is about to go, so a file is named by its place in the student's work."""
    faults = (
        replace(
            f, file=f.file and f.file.removeprefix(prefix), message=f.message.replace(prefix, "")
        )
        for f in marks.faults
    )
    notes = (note.replace(prefix, "") for note in marks.notes)
    return replace(marks, faults=tuple(faults), notes=tuple(notes))
