"""A schedule as three lists of calls to kernels: before a batch, for each tile of it, and after.

Every address is worked out here, once, and lies inside an area that `Plan.reserve` gave out.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd import ops
from autograd.compiler.backends.llvm import kernels
from autograd.compiler.backends.llvm.kernels import LINE
from autograd.compiler.backends.llvm.machine import Code, Target, compiled
from autograd.compiler.schedule import ONE, Choices, Group, Products, Schedule
from autograd.compiler.tape import Tape

TILE = 64  # samples at a time, so that their rows stay in the processor's cache
MOST_NUMBERS = 1 << 21  # a long tape gets a smaller tile, down to one vector
# Rows of a matrix product at a time. Each takes two vector registers: x86 has 16, or 32 if wide.
HEIGHT, WIDE_HEIGHT = 6, 8
COLUMNS = 48  # of a weight matrix's gradient at a time, which stay in the cache too
SMALL_TILE = 16  # rows of a larger tile get a gap between them, or they would compete for the cache

Places = NDArray[np.intp]
Call = tuple[Code, tuple[Any, ...]]


class Plan:
    """The weights come first in memory. `results` is where the sums are, if there are any."""

    def __init__(self, tape: Tape, target: Target) -> None:
        self.tape, self.target, self.tile, self.size = tape, target, 1, 0
        self.before: list[Call] = []
        self.each_tile: list[Call] = []
        self.after: list[Call] = []
        self.constants: dict[int, float] = {}  # by place
        self.reserve(tape.weights)
        # The first result is the loss. The gradients after it start at a line of the cache.
        self.results = self.reserve(LINE + len(tape.results)) + LINE - 1

    def reserve(self, count: int) -> int:
        """The start of a new area. It has room to spare for a vector at its last number."""
        start = self.size
        self.size += -(-(count + self.target.lanes) // LINE) * LINE
        return start


def _sharing_operands(groups: list[Group]) -> Iterable[list[Group]]:
    """The groups in order, with an activation and its slope together, since they read the same."""
    together: dict[Hashable, list[Group]] = defaultdict(list)
    for n, group in enumerate(groups):
        is_elementwise = group.op not in (ops.DOT, ops.TOTAL, ops.TAKE)
        together[tuple(group.operands) if is_elementwise else n].append(group)
    return together.values()


class InTiles(Plan):
    def __init__(self, schedule: Schedule, summed: bool, target: Target) -> None:
        super().__init__(tape := schedule.tape, target)
        rows, lanes = schedule.rows[True], target.lanes
        self.tile = max(lanes, min(TILE, MOST_NUMBERS // rows // lanes * lanes))
        self._spacing = self.tile + LINE * (self.tile > SMALL_TILE)
        self._varies, address = schedule.arrays()
        inputs, single = self.reserve(rows * self._spacing), self.reserve(schedule.rows[False])
        self._place = np.where(self._varies, inputs + address * self._spacing, single + address)
        self._place[tape.inputs : tape.given] = range(tape.weights)
        self.constants = {int(self._place[slot]): x for slot, x in schedule.constants.items()}
        self._zero, self._one, self._nan = (self._constant(x) for x in (0, 1, math.nan))
        self._spread = {self._one: int(self._place[ONE])}
        self._by_sample = self.reserve(self.tile * COLUMNS) + np.arange(self.tile) * COLUMNS

        self._call(self.each_tile, kernels.read_table, (), tape.inputs, inputs, self._spacing)
        for groups in _sharing_operands(schedule.groups):
            self._compute(*groups)
        if summed:
            self._clear(self.results + 1, len(tape.results) - 1)
            self._records(
                self.before, kernels.elementwise, (False, ops.POS), self.results, self._zero
            )
        else:
            results = self._rows(tape.results)
            self._call(self.each_tile, kernels.write_results, (), len(results), results)
        for products in schedule.products:
            self._add_up(products)
        for choices in schedule.choices:
            self._add_to_chosen(choices)
        self._records(self.before, kernels.spread, (), [*self._spread.values()], [*self._spread])

    def _call(
        self, calls: list[Call], kernel: Callable[..., str], settings: tuple[Any, ...], *given: Any
    ) -> None:
        calls.append((compiled(kernel, self.target, *settings), given))

    def _records(
        self,
        calls: list[Call],
        kernel: Callable[..., str],
        settings: tuple[Any, ...],
        *columns: Any,
        first: tuple[int, ...] = (),
    ) -> None:
        records = np.column_stack(columns)
        self._call(calls, kernel, settings, *first, records.size, records)

    def _constant(self, number: float) -> int:
        self.constants[place := self.reserve(1)] = number
        return place

    def _clear(self, start: int, count: int) -> None:
        self._call(self.before, kernels.clear, (), start, count)

    def _row_of(self, number: int) -> int:
        """A row in which every sample has the single number that is at this place."""
        if number not in self._spread:
            self._spread[number] = self.reserve(self.tile)
        return self._spread[number]

    def _rows(self, slots: Any) -> Places:
        places: Places = self._place[slots]
        single = ~self._varies[slots]
        places[single] = [self._row_of(place) for place in places[single].tolist()]
        return places

    # --- Groups ---

    def _compute(self, group: Group, *others: Group) -> None:
        """`others` apply other elementwise operations to the same operands."""
        operands, out = np.array(group.operands), self._place[group.slots]
        varies = bool(self._varies[group.slots[0]])
        calls = self.each_tile if varies else self.before

        def read(slots: Any) -> Places:
            return self._rows(slots) if varies else self._place[slots]

        def constant(place: int, varies: bool = varies) -> Places:
            return np.full(len(out), self._row_of(place) if varies else place)

        if group.matrix:
            self._layer(operands, out)
        elif group.op in (ops.DOT, ops.TOTAL):
            places, half = read(operands), operands.shape[1] // 2
            if group.op is ops.DOT:
                bias, xs, ys = places[:, -1], places[:, :half], places[:, half:-1]
            else:
                bias, xs, ys = constant(self._zero), places, constant(self._one)[:, None]
            pairs = np.stack(np.broadcast_arrays(xs, ys), axis=2).reshape(len(out), -1)
            length = 2 + pairs.shape[1]
            self._records(calls, kernels.dots, (varies,), out, bias, pairs, first=(length,))
        elif group.op is ops.TAKE:
            values, index = operands[:, :-1], read(operands[:, -1])
            vary = bool(self._varies[values].any())
            columns = out, index, read(values) if vary else self._place[values]
            nan, count = constant(self._nan, vary), values.shape[1]
            self._records(calls, kernels.takes, (varies, vary), *columns, nan, first=(count,))
        else:
            outs = [out, *(self._place[other.slots] for other in others)]
            settings = varies, group.op, *(other.op for other in others)
            self._records(calls, kernels.elementwise, settings, *outs, read(operands))

    def _layer(self, operands: Places, out: Places) -> None:
        half = operands.shape[1] // 2
        weights, inputs = self._place[operands[:, :half]], self._place[operands[0, half:-1]]
        if (weights != weights[:, :1] + weights[0] - weights[0, 0]).any():  # unevenly placed
            copies = self.reserve(weights.size) + np.arange(weights.size)
            self._records(self.before, kernels.elementwise, (False, ops.POS), copies, weights.flat)
            weights = copies.reshape(weights.shape)
        later = self._varies[biases := operands[:, -1]]  # a bias that differs between samples
        starts = np.where(later, self._zero, self._place[biases])
        columns = weights[0] - weights[0, 0]
        self._matrix_product(False, half, weights[:, 0], out, starts, columns, inputs)
        if later.any():
            sums = out[later], out[later], self._place[biases[later]]
            self._records(self.each_tile, kernels.elementwise, (True, ops.ADD), *sums)

    def _matrix_product(self, over_samples: bool, size: int, *lists: Places) -> None:
        """It runs in blocks of nearly equal height, since a low one leaves the processor idle."""
        rows, most = len(lists[0]), WIDE_HEIGHT if self.target.lanes == 16 else HEIGHT
        height, taller = divmod(rows, -(-rows // most))
        split = taller * (height + 1)
        for each, part in ((height + 1, slice(split)), (height, slice(split, rows))):
            by_row = [items[part] for items in lists[:3]]
            if count := len(by_row[0]):
                given = size, count, *by_row, *lists[3:]
                self._call(self.each_tile, kernels.matrix_product, (each, over_samples), *given)

    # --- Sums over the samples ---

    def _add_up(self, products: Products) -> None:
        left, right = np.array(products.left), np.array(products.right)
        results = self.results + np.array(products.results)
        if products.grid and min(results.shape) > 1:
            return self._add_up_grid(self._place[left], self._place[right], results)
        if products.grid:
            left, right = np.repeat(left, len(right)), np.tile(right, len(left))
        if self._varies[left].any() or self._varies[right[right != ONE]].any():
            factors = self._rows(left), self._rows(right)
            self._records(self.each_tile, kernels.add_products, (), results.flat, *factors)
        else:
            factors = self._place[left], np.where(right == ONE, self._one, self._place[right])
            self._records(self.after, kernels.add_once, (True,), results.flat, *factors)

    def _add_up_grid(self, left: Places, right: Places, results: Places) -> None:
        """A vector of sums goes straight to its results if they are side by side, as is usual."""
        for left_, right_, grid in ((left, right, results), (right, left, results.T)):
            order = np.argsort(grid[0])
            if (np.diff(grid[:, order]) == 1).all():
                left, right, starts = left_, right_[order], grid[:, order[0]]
                break
        else:
            sums = self.reserve(results.size) + np.arange(results.size)
            self._clear(int(sums[0]), len(sums))
            ones = np.full(len(sums), self._one)
            self._records(self.after, kernels.add_once, (False,), results.flat, sums, ones)
            starts = sums[:: len(right)]
        samples = np.arange(self.tile)
        for first in range(0, len(right), COLUMNS):
            part = right[first : first + COLUMNS]
            self._call(self.each_tile, kernels.by_sample, (), len(part), part, self._by_sample)
            lists = left, starts + first, starts[:0], samples, self._by_sample
            self._matrix_product(True, len(part), *lists)

    def _add_to_chosen(self, choices: Choices) -> None:
        """A wrong index gets the spare result after the last."""
        results = self.results + np.array(choices.results)
        first = int(self._place[choices.index]), results.shape[1] - 1
        sources = self._rows(choices.sources)
        self._records(self.each_tile, kernels.add_to_chosen, (), sources, results, first=first)
