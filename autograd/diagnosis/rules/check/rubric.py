"""How much each row of the table counts towards the score."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping

from autograd.capture.engines.recognition import named
from autograd.diagnosis.rules.check.catalogue import name_of
from autograd.diagnosis.rules.check.report import BACKWARD_ROW, Row

Rubric = Mapping[str, float | None]  # each required row's weight, or None for the usual weight
_OPERATION = re.compile(r"[^\W\d]\w*|[-+*/]=|[@%]|//")
_WEIGHTED = re.compile(r"(.+)[:=](\d{1,9}\.?\d*|\.\d+)")


def read_rubric(require: str | Iterable[str]) -> Rubric:
    """
    >>> read_rubric("+, mul，ReLU: 2 gelu backward=4")
    {'+': None, '*': None, 'relu': 2.0, 'gelu': None, 'backward()': 4.0}
    """
    text = unicodedata.normalize("NFKC", require if isinstance(require, str) else " ".join(require))
    text = re.sub(r"\s*([:=])\s*(?=[\d.])", r"\1", text.replace("−", "-"))
    rubric: dict[str, float | None] = {}
    for word in re.findall(r"[^\s,;]+", text):
        weighted = _WEIGHTED.fullmatch(word)
        name = _row_name(weighted[1] if weighted else word)
        rubric[name] = float(weighted[2]) if weighted else rubric.get(name)
    if rubric and not any(_weights(rubric).values()):
        raise ValueError("every required row has the weight 0, so there is nothing to score")
    return rubric


def _row_name(word: str) -> str:
    word = word.rstrip("()")
    if word.lower() == "backward":
        return BACKWARD_ROW
    if op := named(word):
        return name_of(op)
    if not _OPERATION.fullmatch(word):
        raise ValueError(
            f"expected a required operation, such as tanh, or one with its weight, such as tanh:2, "
            f"and got {word!r}"
        )
    return word


def _weights(rubric: Rubric) -> dict[str, float]:
    """An operation weighs 1, and backward() a third of the whole, unless the rubric says otherwise.

    With few operations, backward() still weighs twice as much as an average one. So an engine
    without it always ranks below an engine with a single wrong operation.
    """
    weights = {name: 1.0 if weight is None else weight for name, weight in rubric.items()}
    if rubric.get(BACKWARD_ROW) is None:
        weights.pop(BACKWARD_ROW, None)
        total = sum(weights.values())
        weights[BACKWARD_ROW] = max(total / 2, 2 * total / len(weights)) if total else 1.0
    return weights


def weighed(rows: Mapping[str, Row], rubric: Rubric, best: float) -> tuple[Row, ...]:
    """The rows with their weights. Without a rubric, every row that was tried counts.

    A mistake costs only once. So an operation that fails because it is built on a wrong one gets
    the `best` mark that an operation of this class can have, provided that the wrong one counts.
    """
    weights = _weights(rubric or {op: None for op, row in rows.items() if row.mark is not None})
    if not rubric and rows[BACKWARD_ROW].mark is None:
        del weights[BACKWARD_ROW]

    def is_paid_for(row: Row) -> bool:
        seen = {row.op}
        while row.needs and row.needs not in seen:
            if weights.get(row.needs):
                return True
            seen.add(row.needs)
            row = rows[row.needs]
        return False

    return tuple(
        row._replace(weight=weights.get(op, 0.0), mark=best if is_paid_for(row) else row.mark)
        for op, row in rows.items()
    )
