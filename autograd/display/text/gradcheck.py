"""`gradcheck`: which operation of an engine is wrong."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from autograd.analysis.formatting import printable
from autograd.capture.engines.dialect import Dialect
from autograd.diagnosis.rules.fault import Fault
from autograd.diagnosis.rules.gradcheck.faults import find_faults
from autograd.display import progress
from autograd.display.text.steps import paragraph
from autograd.engine import Value


def gradcheck(
    f: Callable[[Any], Any], point: Any, value: Any = Value, *, dialect: Dialect | None = None
) -> Verdict:
    """Check every operation that `f` uses at `point` against finite differences.

    `f` takes one argument, as for `grad`. `value` is the class of its inputs: pass your own.

    >>> from autograd import primitive
    >>> cube = primitive("cube", lambda x: x**3, lambda x: 2 * x**2)
    >>> gradcheck(lambda x: cube(x) + x, 2.0)
    cube (rule): at (2) its local derivative should be 12, but is 8.
    """
    with progress.shown("checking the gradient"):
        faults, kinks, notes = find_faults(f, point, value, dialect)
    return Verdict(tuple(faults), tuple(kinks), tuple(notes))


@dataclass(frozen=True, repr=False)
class Verdict:
    """True when there are no `faults`. `kinks` are the operations with no derivative here."""

    faults: tuple[Fault, ...]
    kinks: tuple[str, ...]
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return not self.faults

    def __repr__(self) -> str:
        lines = [f"{_called(fault)} ({fault.mistake}): {fault.message}." for fault in self.faults]
        lines = lines or ["No faults found."]
        lines += [
            f"{printable(op)} (kink): it has no derivative at this point. Check it at another."
            for op in self.kinks
        ]
        return "\n".join("\n    ".join(paragraph(line)) for line in (*lines, *self.notes))


def _called(fault: Fault) -> str:
    return (
        "backward()"
        if fault.symptom == "whole pass"
        else printable(fault.op) or ("f" if fault.mistake == "mutates" else "a leaf")
    )
