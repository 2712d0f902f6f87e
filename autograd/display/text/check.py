"""`check`: is this class a correct autograd engine?"""

from __future__ import annotations

import html
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len, set_cell_size

from autograd.analysis.formatting import count, printable
from autograd.capture.engines.dialect import Dialect
from autograd.capture.programs.notebook import short_place
from autograd.diagnosis.rules.check.marking import mark
from autograd.diagnosis.rules.check.report import ENGINE, NOT_TRIED, RIGHT, UNTRIED, Marks
from autograd.diagnosis.rules.check.rubric import read_rubric
from autograd.diagnosis.rules.fault import Fault
from autograd.display.text.steps import paragraph
from autograd.support.files import SOURCE_SUFFIXES

_CELL = "text-align:left;padding:2px 20px 2px 4px"


def check(cls: Any, require: Any = (), *examples: Any, dialect: Dialect | None = None) -> Report:
    """Try every operation of your own class of nodes, forward and backward, then its `backward()`.

    An operation that it lacks is no fault, unless `require` names it, as in `"+,*,tanh"`.
    The score is then for those operations and `backward()`. `"tanh:2"` gives one a weight.

    >>> from autograd import Value
    >>> check(Value, require="+, *, tanh").status
    'right'

    `check(forward, backward, *examples)` tries a pair of functions, or of a layer's methods, on the
    examples as the forward function's arguments. Without any, it tries to work them out.

    >>> import numpy as np
    >>> def square(x):
    ...     return x * x, x
    >>> def square_backward(dout, x):
    ...     return dout * 2 + x
    >>> check(square, square_backward, np.array([1.0, 2.0, 5.0])).status
    'faulty'
    """
    if isinstance(cls, type) and not examples:
        return Report(**vars(mark(cls, read_rubric(require), dialect)))
    if isinstance(cls, type) or not (callable(cls) and callable(require)):
        raise TypeError(
            "check takes the class itself, as in check(Value), or two functions, as in "
            f"check(forward, backward, x), got {cls!r:.60}"
        )
    from autograd.diagnosis.rules.by_hand.marking import mark_pair  # it loads NumPy

    return Report(**vars(mark_pair(cls, require, examples)))


@dataclass(frozen=True, repr=False)
class Report(Marks):
    """True when `status` is "right". It also has `faults`, and a `score` from 0 to 1."""

    def __bool__(self) -> bool:
        return self.status == "right"

    def __repr__(self) -> str:
        cells = [self.header, *([printable(cell, 48) for cell in row[:3]] for row in self.rows)]
        first, second = (max(cell_len(row[n]) for row in cells) + 3 for n in (0, 1))
        table = [
            f"  {set_cell_size(a, first)}{set_cell_size(b, max(second, 14))}{c}"
            for a, b, c in cells
        ]
        lines = [headline(self), *(["", *table] if self.rows else [])]
        for fault in self.faults:
            said = f"{printable(fault.op)} ({fault.mistake}): {printable(fault.message, 600)}"
            opening, *rest = paragraph(said)
            place = [f"{where(fault)}  {printable(fault.source, 120)}".rstrip()] * bool(fault.file)
            details = [*rest, *place, *paragraph(f"Hint: {fault.hint}")]
            lines += ["", opening, *(f"    {line}" for line in details)]
        for note in self.notes:
            lines += ["", *paragraph(printable(note, 600))]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        def text(words: str) -> str:
            # A notebook typesets what stands between dollar signs, unless they are kept apart.
            return html.escape(printable(words, 600)).replace("$", "<span>$</span>")

        def cell(verdict: str, is_a_verdict: bool = True) -> str:
            mild = (
                verdict in (UNTRIED, NOT_TRIED) or verdict.startswith("needs") or not is_a_verdict
            )
            style = (
                ""
                if mild
                else "color:#2b7fc4"
                if verdict == RIGHT
                else "color:#d9630a;font-weight:700"
            )
            sign = "" if mild else "✓ " if verdict == RIGHT else "✗ "
            return f'<td style="{_CELL};{style}">{sign}{text(verdict)}</td>'

        head = "".join(f'<th style="{_CELL}">{title}</th>' for title in self.header)
        rows = "".join(
            f'<tr><td style="{_CELL}"><code>{text(row.op)}</code></td>'
            f"{cell(row.forward, self.form == ENGINE)}{cell(row.backward)}</tr>"
            for row in self.rows
        )
        faults = "".join(
            '<div style="border-left:3px solid #d9630a;padding:2px 12px;margin:12px 0">'
            f"<div><b>{text(fault.op)} ({fault.mistake})</b>: {text(fault.message)}</div>"
            f'<pre style="margin:6px 0">{text(where(fault))}  {text(fault.source)}</pre>'
            f"<div><i>Hint:</i> {text(fault.hint)}</div></div>"
            for fault in self.faults
        )
        notes = "".join(f"<p>{text(note)}</p>" for note in self.notes)
        table = f'<table style="margin-left:0"><tr>{head}</tr>{rows}</table>'
        return f"<div><p><b>{text(headline(self))}</b></p>{table}{faults}{notes}</div>"


def headline(marks: Marks) -> str:
    name = printable(marks.name or "It", 60)
    if marks.form != ENGINE and marks.rows:
        is_a_file = (marks.name or "").lower().endswith(SOURCE_SUFFIXES)
        name = f"The backward pass {'in' if is_a_file else 'of'} {name}"
    if marks.status == "incomplete" and all(row.mark in (1, None) for row in marks.rows):
        return f"{name} has no fault in what was tried, but not all of it could be tried."
    return {
        "right": f"{name} is right.",
        "faulty": f"{name} has {count(len(marks.faults), 'fault')}.",
        "incomplete": f"{name} has no fault so far, but it is not complete.",
        "unreadable": f"{name} could not be checked.",
        "unclear": "It is unclear which engine to check.",
        "missing": "Nothing was found to check.",
    }[marks.status]


def where(fault: Fault) -> str:
    at = fault.position
    return printable(short_place(at.file, at.line)) if at else ""
