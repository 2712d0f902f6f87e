"""`check` on work that has no engine, but may have a backward pass that was written by hand."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, replace

from autograd.capture.programs.by_hand import Work
from autograd.diagnosis.rules.check.report import SCRIPT, Marks, unreadable
from autograd.diagnosis.rules.check.rubric import Rubric

NOTHING_FOUND = (
    "No engine was found (a class with + or * of its own), no weights that it updates by a "
    "gradient, and no pair of forward and backward functions."
)


def marks_by_hand(
    work: Work, rubric: Rubric, arguments: Sequence[str] = (), wants_a_page: bool = False
) -> Marks | None:
    """None if it shows no sign of one. It changes how imports work in this process."""
    if work.framework and not work.has_pairs:
        said = f"{work.framework} programs are not read: only NumPy, plain Python and engines are."
        return replace(unreadable(said), form=SCRIPT)
    if not work.may_be_by_hand:
        return None
    # These load NumPy, which a command without arrays starts sooner without.
    from autograd.diagnosis.rules.by_hand.marking import mark_by_hand
    from autograd.display.page.by_hand import page_of

    if not (marked := mark_by_hand(work, rubric, arguments)):
        return None
    marks, verdict = marked
    if verdict and verdict.printed:
        marks = replace(marks, loss=astuple(verdict.printed))
    if verdict and wants_a_page:
        try:
            marks = replace(marks, page=page_of(verdict, marks))
        except ValueError as refusal:
            marks = replace(marks, notes=(*marks.notes, f"No page was written: {refusal}."))
    return marks
