"""What `check` finds, as plain data."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from autograd.diagnosis.rules.fault import Fault

RIGHT, UNTRIED = "right", "–"
NOT_TRIED = "not tried"  # for what the class has, but check could not try
HALF = 0.5  # the mark of a row that is partly right, as a right value with a wrong derivative is
BACKWARD_ROW = "backward()"
ENGINE, SCRIPT, PAIRS = "engine", "script", "pairs"  # the forms that work can have


class Row(NamedTuple):
    """Each verdict is RIGHT, UNTRIED, a mistake, or a few words on why there is none.

    For a backward pass by hand, `op` is an array, and `forward` says what gradient that is.
    """

    op: str
    forward: str
    backward: str
    mark: float | None  # from 0 to 1, or None if it could not be tried
    weight: float = 1.0  # 0 where it does not count towards the score
    needs: str = ""  # the wrong operation that this one is built on


@dataclass(frozen=True, repr=False)
class Marks:
    name: str | None  # of the class, or else of the file
    status: str  # one of those in the table of docs/check.md
    rows: tuple[Row, ...] = ()
    faults: tuple[Fault, ...] = ()
    notes: tuple[str, ...] = ()
    needs_a_person: bool = False  # something kept us from the work, so any score would be a guess
    rivals: tuple[str, ...] = ()  # the files with an engine, where there was a choice
    form: str = ENGINE
    page: str = ""  # as HTML, if one was asked for
    loss: tuple[Any, ...] = ()  # where a script computes its loss: the fields of a Position

    @property
    def header(self) -> tuple[str, str, str]:
        if self.form == ENGINE:
            return "operation", "forward", "backward"
        return "array", "meaning", "verdict"

    @property
    def score(self) -> float | None:
        """From 0 to 1. It is None if the work has to be marked by hand."""
        return self.out_of(1)

    def out_of(self, points: float) -> float | None:
        counted = [row for row in self.rows if row.weight]
        if self.needs_a_person or any(row.mark is None for row in counted):
            return None
        earned = sum(row.weight * (row.mark or 0) for row in counted)
        return round(points * earned / sum(row.weight for row in counted), 3) if counted else 0.0

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"faults": [fault.to_json() for fault in self.faults]}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Marks:
        rows = tuple(Row(*row) for row in saved["rows"])
        faults = tuple(Fault(**fault) for fault in saved["faults"])
        tuples: dict[str, Any] = {name: tuple(saved[name]) for name in ("notes", "rivals", "loss")}
        return replace(cls(**saved), rows=rows, faults=faults, **tuples)


def unreadable(why: str, name: str | None = None) -> Marks:
    """For work that holds no engine that runs. It scores 0."""
    return Marks(name, "unreadable", notes=(why,))


def unmarked(why: str, name: str | None = None, status: str = "unreadable") -> Marks:
    """For work that may be right, for all we know. It gets no score."""
    return Marks(name, status, notes=(why,), needs_a_person=True)
