"""A trace, ready to run on a table with one sample a row."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from autograd.compiler.runner import WITHOUT_NATIVE, Runner
from autograd.compiler.tables import Array, BadRow
from autograd.compiler.trace.crosscheck import Crosscheck
from autograd.compiler.trace.tracing import Trace
from autograd.origin import warn
from autograd.support.collecting import without_collecting


class Kernel:
    """It compiles each of its tapes only when that is first needed."""

    def __init__(self, trace: Trace, backends: tuple[str, ...]) -> None:
        self.trace, self.shape, self._crosscheck = trace, trace.shape, Crosscheck(trace)
        used = {each.op: None for each in trace.forward.instructions}
        own = [op.name for op in used if not op.is_built_in]
        if own and backends == ("native",):
            warn(f"the primitive {own[0]!r} runs in Python, so the native back end is not used")
        self._backends = WITHOUT_NATIVE if own and "native" in backends else backends
        self._has_needed_masks = False

    @cached_property
    def outputs(self) -> Runner:
        return Runner(self.trace.forward, False, self._backends)

    @cached_property
    def _quick(self) -> Runner:
        return self._backward(masks=False)

    @cached_property
    def _careful(self) -> Runner:
        return self._backward(masks=True)

    @without_collecting()
    def _backward(self, masks: bool) -> Runner:
        return Runner(self.trace.backward(masks)[0], True, self._backends)

    @cached_property
    def _checked(self) -> Runner:
        return Runner(self.trace.checked, False, WITHOUT_NATIVE)

    @property
    def gradients(self) -> Runner:
        """The runner that gives [output, *its gradients], each summed over the rows."""
        return self._careful if self._has_needed_masks else self._quick

    @property
    def ran(self) -> str:
        """The back end of the latest gradient."""
        return self.gradients.ran

    def weights(self) -> Array:
        return np.array([weight.data for weight in self.trace.weights], dtype=float)

    def means(self, table: Array, weights: Array) -> tuple[Array, bool]:
        """[mean output, *its gradients], and whether all of them are finite.

        Without masks a closed gate multiplies by 0. That is right unless it meets inf or NaN.
        """
        runner, rows = self.gradients, len(table)
        backend = runner.choose(rows)
        if rows == 1 and backend is runner.python:
            results = runner.python.one_row(table.tolist()[0], weights.tolist())
            if math.isfinite(sum(results)):
                return np.array(results), True
        elif math.isfinite((sums := backend(table, weights)).dot(sums)):  # quicker than np.isfinite
            return (sums / rows if rows > 1 else sums), True
        means = self._careful(table, weights) / rows
        finite = bool(np.isfinite(means).all())
        self._has_needed_masks |= finite
        return means, finite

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
        inputs, columns = self.trace.inputs, self._checked(table, weights).T
        for (node, check), numbers in zip(self.trace.checks, columns):
            for row in np.sort(np.unique(numbers, return_index=True)[1]).tolist():
                try:
                    check(float(numbers[row]))
                except ValueError as error:
                    column = inputs.index(node) if node in inputs else None
                    raise BadRow(error, row, column) from None
