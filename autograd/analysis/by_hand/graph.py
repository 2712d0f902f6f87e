"""The forward pass of a recorded step, run again on `Value`s, so that every view can show it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from autograd import ops
from autograd.analysis.arrays.naming import bracketed, indices
from autograd.analysis.by_hand.gradients import Seeds, forward_nodes
from autograd.analysis.by_hand.losses import CROSS_ENTROPY, SQUARED, Loss
from autograd.analysis.by_hand.naming import Names
from autograd.analysis.by_hand.steps import Step
from autograd.arrays.array import array, as_result
from autograd.arrays.entries import grid
from autograd.capture.by_hand.tape import Node, Part
from autograd.engine import Value
from autograd.functions import call
from autograd.origin import made_at

MOST_OPERATIONS = 300_000  # on single numbers. A page of more takes longer than a check may


class Replay:
    """`values` has the `Value` for each place on the tape. Raises ValueError if it cannot be made.

    Without a `loss`, the root is the sum of the outputs, each times its upstream gradient.
    """

    def __init__(self, step: Step, seeds: Seeds, loss: Loss | None, names: Names) -> None:
        self._step, self._names, self.values = step, names, dict[int, Value]()
        nodes = forward_nodes(step, seeds)
        if (size := sum(map(self._operations, nodes))) > MOST_OPERATIONS:
            raise ValueError(
                f"its forward pass takes {size:,} operations, and a page can show "
                f"{MOST_OPERATIONS:,}. Try it with fewer samples and smaller layers"
            )
        for weight in step.weights:
            with made_at(step.tape.nodes[weight.sources[-1]].site.spot.at):
                leaves = array(step.tape.value(weight), label=names.of_part(weight))
            self._keep(weight, leaves)
        for node in nodes:
            self._run(node)
        with made_at(loss.site.spot.at if loss and loss.is_own else None):
            self.root: Value = self._loss(seeds, loss)
        self.root.label = self.root.label or "L"

    def _operations(self, node: Node) -> int:
        sizes = [np.size(self._step.tape.value(each)) for each in node.operands]
        if node.formula.kind in ("matmul", "einsum"):  # m × n by n × k takes m·n·k
            return math.isqrt(math.prod(sizes) * node.result.size)
        return max(*sizes, node.result.size)

    def _keep(self, part: Part, made: Any) -> None:
        entries = np.asarray(made, dtype=object).ravel().tolist()
        places = part.places().ravel().tolist()
        self.values |= {n: x for n, x in zip(places, entries) if isinstance(x, Value)}

    def _operand(self, operand: Any) -> Any:
        numbers = self._step.tape.value(operand)
        if self._step.is_constant(operand):
            return np.array(numbers)[()]
        pairs = zip(operand.places().ravel().tolist(), np.ravel(numbers).tolist())
        entries = [self.values.get(place, x) for place, x in pairs]
        return as_result(grid(entries, operand.shape)) if operand.shape else entries[0]

    def _run(self, node: Node) -> None:
        with made_at(node.site.spot.at):
            operands = list(map(self._operand, node.operands))
            try:
                if node.op and not node.result.shape:
                    made = call(
                        node.op, *(x if isinstance(x, Value) else float(x) for x in operands)
                    )
                elif node.formula.kind == "sum" and self._is_of_single_numbers(node):
                    made = call(ops.TOTAL, *np.asarray(operands[0], dtype=object).ravel())
                else:
                    made = node.formula.compute(*operands)
            except TypeError:
                line, name = (
                    node.site.spot.statement.line,
                    node.formula.details.get("name", "a call"),
                )
                raise ValueError(
                    f"{name} at line {line} is not an operation that can be drawn"
                ) from None
        self._keep(node.result, made)
        if self._names.has(node):
            _label(made, self._names.of(node))

    def _is_of_single_numbers(self, node: Node) -> bool:
        makers = self._step.nodes(self._step.live.intersection(node.sources))
        return not (node.result.shape or any(each.result.shape for each in makers))

    def _loss(self, seeds: Seeds, loss: Loss | None) -> Any:
        if loss and not loss.is_own:
            compared = loss.comparisons[self._step]
            terms = [_term(loss.kind, self._operand(x.output), x.target) for x in compared]
        elif loss:
            terms = [self._operand(part) for part, _ in seeds]
        else:
            terms = [self._operand(part) * array(x, label="upstream")[()] for part, x in seeds]
            _label(terms[0], "weighted")
        totals = [each if isinstance(each, Value) else np.sum(each) for each in terms]
        total = sum(totals[1:], totals[0])
        factor = (
            loss.scale * (0.5 if loss.kind == SQUARED else -1) if loss and not loss.is_own else 1
        )
        return total if factor == 1 else factor * total


def _label(made: Any, name: str) -> None:
    entries = np.asarray(made, dtype=object)
    for entry, index in zip(entries.flat, indices(entries.shape)):
        if isinstance(entry, Value) and entry.operands:
            entry.label = bracketed(name) + index if index else name


def _term(kind: str, p: Any, y: Any) -> Any:
    y = y[()]
    if kind == SQUARED:
        return (p - y) ** 2
    return y * np.log(p) if kind == CROSS_ENTROPY else y * np.log(p) + (1 - y) * np.log(1 - p)
