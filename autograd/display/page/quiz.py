"""The quiz's answers, and what the usual slips would give in their place."""

from __future__ import annotations

from typing import Any

from autograd.analysis.steps import BackwardPass

SIGN = "Check the sign."
UPSTREAM = "Did you forget the upstream gradient? Multiply the local derivative by it."
PATH = "Did you forget a path? Add this contribution to what the node has already."
THIS_PATH = "Did you forget this path? Add its contribution to what the node has already."
NOT_LOCAL = "That is multiplied by the upstream gradient already. Give the local derivative alone."
CLOSED = "A closed gate passes nothing on."


def questions(record: BackwardPass) -> list[list[dict[str, Any]]]:
    """Two for each step: its local derivative, then the operand's gradient after it."""
    found = []
    so_far: dict[int, float] = {}
    for step in record.entries:
        before = so_far.get(step.operand, 0.0)
        local_slips = [(-step.local, SIGN), (step.contribution, NOT_LOCAL)]
        total_slips = [
            (-step.total, SIGN),
            (before + step.local, CLOSED if step.closed else UPSTREAM),
            (step.contribution, PATH),
            (before - step.contribution, SIGN),
            (step.local, UPSTREAM),
            *([(before, THIS_PATH)] if step.operand in so_far else []),
        ]
        found.append([_question(step.local, local_slips), _question(step.total, total_slips)])
        so_far[step.operand] = step.total
    return found


def _question(answer: float, slips: list[tuple[float, str]]) -> dict[str, Any]:
    """Numbers go as text, because JSON has no NaN."""
    return {"answer": str(answer), "slips": [(str(x), hint) for x, hint in slips]}
