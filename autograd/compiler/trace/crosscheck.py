"""Comparing a trace with the function itself on other rows, to catch what the guard cannot see.

The function is run eagerly, on plain numbers, and the trace is evaluated on the same row. If their
values or gradients differ, the trace has frozen something that depends on the sample.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from autograd.analysis.evaluate import Instruction, evaluate
from autograd.compiler.eager import Eager, is_whole
from autograd.compiler.tables import Array
from autograd.compiler.tape import Tape, flatten
from autograd.compiler.trace.guard import CHOOSE, NotCompilable
from autograd.compiler.trace.tracing import Trace
from autograd.engine import Value, plain, topological_order
from autograd.functions import Scalar, dot, total
from autograd.interop.arrays import flatten as flatten_result
from autograd.ops import DETACH, TAKE
from autograd.origin import place_of, position_of
from autograd.support.collecting import without_collecting
from autograd.support.lending import lending

ROWS = 5  # different rows are compared, over however many calls it takes to meet so many
TOLERANCE = 1e-7  # two results that differ by less than this share of their size agree
# Results that cancel can differ by more, through rounding alone. To tell how much, each step is
# given an error of NOISE, which is a thousand roundings, and the effect is allowed MARGIN times.
NOISE, MARGIN = 1e-13, 100


class Crosscheck:
    def __init__(self, trace: Trace) -> None:
        self._trace, self._eager = trace, Eager(trace.f, [], trace.shapes)
        self._passed: set[bytes] = set()

    def __call__(self, table: Array) -> bool:
        """Raises `NotCompilable`, or returns whether the function had to be run."""
        if self._trace.glances:
            return self._check_all(table)
        if len(self._passed) >= ROWS or (len(table) == 1 and table.tobytes() in self._passed):
            return False
        rows = {row.tobytes(): row for row in _varied(table) if row.tobytes() not in self._passed}
        for row in rows.values():
            self._check(row)
        self._passed.update(rows)
        return bool(rows)

    def _check_all(self, table: Array) -> bool:
        """The function looked at a number, and what it saw may matter on one row only."""
        for row in {row.tobytes(): row for row in table}.values():
            self._check(row)
        if not self._passed:  # it may also matter only once the weights have moved
            leaves = [weight for weight in self._trace.weights if not weight.operands]
            moves = np.random.default_rng(0).uniform(-1, 1, len(leaves))
            with lending("data", zip(leaves, moves + [leaf.data for leaf in leaves])):
                for row in _varied(table):
                    with contextlib.suppress(ValueError):  # a loss may refuse such weights
                        self._check(row)
                    self._passed.add(row.tobytes())
        return True

    @without_collecting()
    def _check(self, row: Array) -> None:
        if not np.isfinite(row).all():
            return
        trace, eager = self._trace, self._run(row)
        numbers = [*row.tolist(), *[weight.data for weight in trace.weights]]
        slots = evaluate(trace.forward, numbers).values
        if len(eager) == len(trace.outputs) and (
            self._is_same_graph(eager, slots) or self._has_same_results(eager, numbers)
        ):
            return
        glance = next(iter(trace.glances), "")
        culprit = glance or f"{_first_stray(eager, set(slots))} is where they part"
        shown = ", ".join([f"{x:g}" for x in row[:6]] + ["…"] * (len(row) > 6))
        raise NotCompilable(
            f"the graph depends on the data: one trace of the function is wrong for the sample "
            f"({shown}), and {culprit}. {CHOOSE}"
        )

    def _run(self, row: Array) -> list[Scalar]:
        """Run it on the numbers as `model(x)` would get them, or on `Value`s if it needs those."""
        eager = self._eager
        try:
            # NumPy's floats follow IEEE, as Values do. But a glance may tell them from Python's.
            result = eager.graph(row) if self._trace.glances else eager.on(list(row))
            return flatten_result(result, "the function's result")[0]
        except Exception:
            return flatten_result(eager.on_values(row), "the function's result")[0]

    def _is_same_graph(self, eager: Sequence[Scalar], slots: list[float]) -> bool:
        """Whether the two match node for node. They nearly always do, which spares the gradients.

        What depends on the sample alone is a plain number in the eager run, so it is matched by
        its number among the trace's `slots`.
        """
        trace = self._trace

        def number(node: Scalar) -> float:
            return slots[trace.slot_of[node]] if node in trace.slot_of else plain(node)

        pairs: list[tuple[Any, Any]] = list(zip(eager, trace.outputs))
        seen = set(pairs)
        for ours, traced in pairs:
            if not isinstance(ours, Value) or not (ours.operands or ours in self._moved):
                if traced in self._moved or plain(ours) != number(traced):
                    return False
                continue
            operands: Sequence[Any] = getattr(traced, "operands", ())
            if operands and ours.op is traced.op and len(ours.operands) == len(operands):
                found = set(zip(ours.operands, operands))
            elif (
                operands and traced.op is TAKE and number(operands[-1]) in range(len(operands) - 1)
            ):
                found = {(ours, operands[int(number(operands[-1]))])}  # a plain index makes no node
            elif ours is traced:
                continue
            else:
                return False
            new = [pair for pair in found if pair[0] is not pair[1] and pair not in seen]
            seen.update(new)
            pairs += new
        return True

    @cached_property
    def _moved(self) -> set[Value]:
        """The weights, and the traced nodes that pass a gradient on to them."""
        moved = set(self._trace.weights)
        for node in self._trace.nodes:
            if node.op is not DETACH and not moved.isdisjoint(node.operands):
                moved.add(node)
        return moved

    def _has_same_results(self, eager: Sequence[Scalar], numbers: list[float]) -> bool:
        """Whether the outputs and the weights' gradients agree, as far as rounding allows."""
        traced, count = self._traced_tape, len(eager)
        want = _results(self._tape_of([], eager), numbers[traced.inputs :])
        want[:count] = [plain(output) for output in eager]
        got = _results(traced, numbers)
        # A gradient that is not finite tells nothing, but such an output must be so in both.
        judged = np.isfinite(want) & np.isfinite(got)
        not_finite = np.flatnonzero(~judged[:count])
        if not np.array_equal(want[not_finite], got[not_finite], equal_nan=True):
            return False
        apart = judged & (abs(want - got) > TOLERANCE * np.fmin(abs(want), abs(got)))
        if not apart.any():
            return True
        # Noise can also tip a tie, and such a jump must excuse nothing. It is the same jump with
        # twice the noise, so only the difference between two noisy passes counts.
        once, twice = (_noisy_results(traced, numbers, noise) for noise in (NOISE, 2 * NOISE))
        allowed = np.nan_to_num(MARGIN * abs(twice - once), posinf=0.0)
        return bool((abs(want - got) < allowed)[apart].all())

    @cached_property
    def _traced_tape(self) -> Tape:
        return self._tape_of(self._trace.inputs, self._trace.outputs)

    def _tape_of(self, inputs: Sequence[Value], outputs: Sequence[Scalar]) -> Tape:
        """A tape that ends in an uneven mix of the outputs, whose gradient stands for them all."""
        mix = dot(outputs, np.cos(np.arange(len(outputs))), Value(0.0))
        return flatten(inputs, self._trace.weights, [*outputs, mix], keep_detach=True)[0]


def _results(tape: Tape, numbers: list[float]) -> Array:
    """The outputs, and then the gradient of their mix for each weight."""
    found = evaluate(tape, numbers)
    outputs = [found.values[slot] for slot in tape.results[:-1]]
    return np.array(outputs + found.gradients[tape.inputs : tape.given])


def _noisy_results(tape: Tape, numbers: list[float], noise: float) -> Array:
    """The results with a relative error of up to `noise` in each input, value and derivative."""

    def blurred(x: float, slot: int) -> float:
        """A whole number is left exact, because it may be an index or an exponent."""
        return x if is_whole(x) else x * (1 + noise * math.cos(slot * slot))

    def noisy(slot: int, instruction: Instruction) -> Instruction:
        op: Any = instruction.op

        def value(*operands: float) -> float:
            return blurred(op.value(*operands), slot)

        def rule(*arguments: Any) -> tuple[float, ...]:
            return tuple(blurred(local, slot) for local in op.rule(*arguments))

        return instruction._replace(op=replace(op, value=op.value and value, rule=op.rule and rule))

    instructions = [noisy(slot, instruction) for slot, instruction in tape.numbered()]
    row = [blurred(x, slot) for slot, x in enumerate(numbers[: tape.inputs])]
    return _results(replace(tape, instructions=instructions), row + numbers[tape.inputs :])


def _varied(table: Array) -> list[Array]:
    """The first row, the one least like it, the middle one, and those of least and largest sum."""
    if len(table) <= ROWS:
        return list(table)
    sums, unlike = table.sum(axis=1), (table != table[0]).sum(axis=1)
    return list(table[[0, unlike.argmax(), len(table) // 2, sums.argmin(), sums.argmax()]])


def _first_stray(eager: Sequence[Scalar], traced: set[float]) -> str:
    """The first line of the eager run to make a number that the trace does not make."""
    nodes = topological_order(total([Value(0.0), *eager]))[:-1]
    inner = [node for node in nodes if node.operands and position_of(node)]
    strays = [node for node in inner if node.data not in traced] or inner
    return place_of(strays[0]) if strays else "its result"
