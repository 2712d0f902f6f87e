"""A trace, ready to run on a table with one sample a row. It picks the quicker back end."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from autograd.compiler.backends import Backend
from autograd.compiler.backends.numpy import InBatches
from autograd.compiler.backends.python import RowByRow
from autograd.compiler.tables import Array, BadRow
from autograd.compiler.tape import Tape
from autograd.compiler.trace.crosscheck import Crosscheck
from autograd.compiler.trace.tracing import Trace

OPERANDS_A_CALL = 100  # Python gets through about this many in the time of one NumPy operation


class Runner:
    """One tape, on whichever back end is quicker for the number of rows."""

    def __init__(self, tape: Tape, summed: bool) -> None:
        depths = [0] * tape.given
        for _, operands, _ in tape.instructions:
            depths.append(1 + max([depths[slot] for slot in operands], default=0))
        calls = len({(depths[slot], each.op) for slot, each in tape.numbered()})
        operands_ = tape.given + sum(len(each.operands) for each in tape.instructions)
        self.few_rows = (calls + 5) * OPERANDS_A_CALL // max(1, operands_)
        self.python, self._numpy = RowByRow(tape, summed), InBatches(tape, summed)

    def __call__(self, table: Array, weights: Array) -> Array:
        backend: Backend = self.python if len(table) <= self.few_rows else self._numpy
        return backend(table, weights)


class Kernel:
    def __init__(self, trace: Trace) -> None:
        self.trace, self._crosscheck = trace, Crosscheck(trace)

    @cached_property
    def outputs(self) -> Runner:
        return Runner(self.trace.forward, summed=False)

    @cached_property
    def _quick(self) -> Runner:
        return Runner(self.trace.backward(masks=False)[0], summed=True)

    @cached_property
    def _careful(self) -> Runner:
        return Runner(self.trace.backward(masks=True)[0], summed=True)

    @cached_property
    def _checked(self) -> Runner:
        return Runner(self.trace.checked, summed=False)

    def weights(self) -> Array:
        return np.array([weight.data for weight in self.trace.weights], dtype=float)

    def means(self, table: Array, weights: Array) -> tuple[Array, bool]:
        """[mean output, *its gradients], and whether all of them are finite.

        Without masks a closed gate multiplies by 0. That is right unless it meets inf or NaN.
        """
        quick = self._quick
        if len(table) == 1 and quick.few_rows:
            results = quick.python.one_row(table.tolist()[0], weights.tolist())
            if math.isfinite(sum(results)):
                return np.array(results), True
        elif math.isfinite((sums := quick(table, weights)).dot(sums)):
            sums /= len(table)
            return sums, True
        means = self._careful(table, weights) / len(table)
        return means, bool(np.isfinite(means).all())

    def validate(self, table: Array, weights: Array) -> bool:
        """Make sure that the trace holds for these rows. True if that took running the function."""
        self._apply_checks(table, weights)
        if ran := self._crosscheck(table):
            self.trace.run_again()
        return ran

    def _apply_checks(self, table: Array, weights: Array) -> None:
        """Apply the checks that were met while tracing, such as a loss's on its labels."""
        if not self.trace.checks:
            return
        columns = self._checked(table, weights).T
        for (node, check), numbers in zip(self.trace.checks, columns):
            for row in np.sort(np.unique(numbers, return_index=True)[1]).tolist():
                try:
                    check(float(numbers[row]))
                except ValueError as error:
                    inputs = self.trace.inputs
                    raise BadRow(
                        error, row, inputs.index(node) if node in inputs else None
                    ) from None
