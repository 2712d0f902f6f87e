"""Checking the engine in the editor's text. That leaves the interpreter unfit for another job."""

from __future__ import annotations

from typing import Any

from autograd.browser.gallery import Gallery
from autograd.browser.notes import note_on_error
from autograd.browser.stand_ins import finder
from autograd.browser.text import written
from autograd.capture.programs.statements import read_source
from autograd.cli.check.worker import Job, marks_of
from autograd.display.text.check import headline


def check(text: str) -> dict[str, Any]:
    finder.install()
    Gallery().install()
    marks = marks_of(path := written(text), Job())
    errors = read_source(path).syntax_errors
    # The playground has no --class option, so a remark must not recommend it.
    instead = ". To check that, paste it alone"
    remarks = [remark.replace(": choose with --class", instead) for remark in marks.notes]
    # Code that does not parse is left out of the check. That matters if it is why the check failed.
    severity = "note" if marks.status in ("right", "faulty") else "problem"
    return {
        "report": marks.to_json()
        | {"headline": headline(marks), "header": marks.header, "remarks": remarks},
        "notes": [note_on_error(error) | {"severity": severity} for error in errors],
    }
