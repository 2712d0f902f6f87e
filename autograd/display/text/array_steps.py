"""`steps(root, by="array")`: the backward pass as matrix rules, with their shapes and numbers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograd.analysis.arrays.cards import Card
from autograd.analysis.arrays.steps import (
    Numbers,
    Rule,
    filled,
    formula_of,
    letters,
    rules_of,
    shape_text,
)
from autograd.analysis.formatting import number, printable
from autograd.analysis.graph import Graph
from autograd.analysis.steps import BackwardPass
from autograd.display.latex.arrays import array_derivation
from autograd.display.latex.rows import Latex
from autograd.display.text.terminal import beside

MOST_ENTRIES = 100  # of a matrix that is printed whole


def matrix_text(numbers: Numbers, digits: int = 4) -> str:
    """In columns. A large one has its middle left out."""
    edges = numbers.ravel().tolist() if numbers.size <= MOST_ENTRIES else [-1 / 3000]
    widest = max((len(number(x, digits)) for x in edges), default=0)
    formatter: Any = {"float_kind": lambda x: number(x, digits).rjust(widest)}
    return np.array2string(
        np.asarray(numbers), 100, separator="  ", formatter=formatter, threshold=MOST_ENTRIES
    )


def shapes_of(rule: Rule) -> str:
    """`2×3 = 2×4 @ 4×3` for a product of matrices, and else the shape of the result."""
    card, result = rule.card, shape_text(rule.operand.shape)
    shapes = [each.shape for each in card.inputs[:2]]
    is_a_product = card.kind in ("matmul", "affine") and rule.slots in ([0], [1])
    if not is_a_product or {*map(len, shapes)} != {2}:
        return result
    factors = (shapes[0][::-1], card.shape) if rule.slots[0] else (card.shape, shapes[1][::-1])
    return f"{result} = {' @ '.join(map(shape_text, factors))}"


@dataclass(frozen=True, repr=False, eq=False)
class ArrayStep:
    """The gradient of the array `operand` grows by `contribution`, to `total`, as `rule` says.

    `node` and `operand` are names, and `upstream` is the gradient of `node`.
    """

    node: str
    operand: str
    rule: str
    upstream: Numbers
    contribution: Numbers
    total: Numbers
    _rule: Rule = field(compare=False)

    def __repr__(self) -> str:
        lines = [f"{printable(self.rule)}    ({shapes_of(self._rule).strip('()')})"]
        lines += [printable(self._rule.remark)] * bool(self._rule.remark)
        lines.append(beside("= ", matrix_text(self.contribution)))
        lines += [] if self._rule.is_first else [beside("in all ", matrix_text(self.total))]
        return "\n".join(lines)


class ArraySteps(list[ArrayStep]):
    """With `wrt`, only the steps on the way to that array, whose gradient is then `grad`."""

    def __init__(
        self, record: BackwardPass, wrt: Card | None = None, notice: Sequence[str] = ()
    ) -> None:
        self._graph, self._notice = record.graph, notice
        self._graph.require_one_pass()
        rules = rules_of(record, self._graph.required_arrays())
        on_the_way = {wrt}
        for card in self._graph.arrays:
            on_the_way |= {card} if on_the_way.intersection(card.inputs) else set()
        self._rules = [rule for rule in rules if not wrt or rule.operand in on_the_way]
        self.grad = wrt.picked(record.grads) if wrt else None
        super().__init__(
            ArrayStep(
                rule.card.name,
                rule.operand.name,
                " ".join(rule.equation()),
                rule.card.picked(record.grads),
                rule.contribution,
                rule.total,
                rule,
            )
            for rule in self._rules
        )

    def latex(self) -> Latex:
        """The rules as a derivation, for a math environment. A notebook typesets it."""
        return array_derivation(self._graph, self._rules)

    def __repr__(self) -> str:
        lines, last = list(self._notice), None
        for n, (step, rule) in enumerate(zip(self, self._rules), 1):
            lines += [definition(self._graph, rule.card)] * (rule.card is not last)
            lines.append(beside(f"{n:4}. ", repr(step)))
            last = rule.card
        return "\n".join(lines)


def definition(graph: Graph, card: Card, with_place: bool = True) -> str:
    site = card.site if with_place and not graph.from_formula else None
    code, place = formula_of(card), f"    ({printable(site.place)})" if site else ""
    sources = ", ".join(each.name for each in card.inputs if each.name)
    right = filled(code, letters(card)) if code else ""
    if not right:
        return printable(f"{card.name} is made from {sources}") + place
    is_repeat = right.replace(" ", "") == card.name.replace(" ", "").replace("^", "**").replace(
        "e-0", "e-"
    )
    return printable(right if is_repeat else f"{card.name} = {right}") + place
