"""A plan with its memory, ready to run on a table."""

from __future__ import annotations

import itertools
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd.compiler.backends.llvm.kernels import LINE
from autograd.compiler.backends.llvm.machine import compiled
from autograd.compiler.backends.llvm.plan import Call, Plan
from autograd.compiler.backends.llvm.writer import INTEGER, POINTER, VOID, Function, Register
from autograd.compiler.tables import Array

# Ctrl-C has to wait until a call returns, so one call reads at most so many operands over its rows.
OPERANDS_A_CALL = 500_000_000
OPERANDS_A_ROW = 2000  # are counted on top of the tape's own, so that a tiny tape has a limit too
MOST_PLACES = 2**31  # a kernel's arguments are 32-bit integers


def new_memory(size: int) -> Array:
    """Zeros that start at a line of the cache."""
    memory = np.zeros(size + LINE)
    start = -memory.ctypes.data // 8 % LINE
    return memory[start : start + size]


def write_batch(f: Function, program: Register, rows: Register, *arrays: Register) -> None:
    """The code that runs one batch. `arrays` are a kernel's `chosen`, `table` and `out`."""
    memory, tile = program.load(POINTER), (program + 1).load(INTEGER)
    bounds = [(program + n).load(INTEGER) for n in range(2, 6)]

    def call_each(phase: int, samples: Register, chosen: Register) -> None:
        with f.loop(bounds[phase + 1], 2, start=bounds[phase]) as n:
            kernel, given = (program + n).load(POINTER), (program + n + 1).load(POINTER)
            f.call(VOID, kernel, memory, given, samples, chosen, *arrays[1:])

    call_each(0, rows.at_most(tile), arrays[0])
    with f.loop(rows, tile) as start:
        call_each(1, (rows - start).at_most(tile), arrays[0] + start)
    call_each(2, rows, arrays[0])


def _one_batch(lanes: int) -> str:
    f = Function("run", [POINTER, INTEGER, POINTER, POINTER, POINTER], returns=INTEGER)
    write_batch(f, *f.arguments)
    return f.finish(f.arguments[1])


class Program:
    """With `summed`, a call gives the results' sums. Otherwise it gives a row for each sample."""

    def __init__(self, plan: Plan, summed: bool) -> None:
        tape = plan.tape
        if plan.size >= MOST_PLACES:
            raise MemoryError(
                'the function is too big for the native back end: use backend="numpy"'
            )
        self.plan, self._summed = plan, summed
        self.lock = threading.Lock()  # the memory is used again, and machine code frees the GIL
        self.memory = new_memory(plan.size)
        self.memory[list(plan.constants)] = list(plan.constants.values())
        self.weights = self.memory[: tape.weights]
        self.results = self.memory[plan.results : plan.results + len(tape.results)]
        self.rows_a_call = max(plan.tile, OPERANDS_A_CALL // (tape.size + OPERANDS_A_ROW))
        self.most_rows = 1 if plan.tile == 1 else self.rows_a_call
        self._chosen = np.arange(self.most_rows, dtype=np.int64)
        self._calls, self._given = self._encode([plan.before, plan.each_tile, plan.after])
        self.address, self._chosen_address = self._calls.ctypes.data, self._chosen.ctypes.data
        self._row = np.zeros((1, tape.inputs))
        self._on_one_row = self.address, 1, self._chosen_address, self._row.ctypes.data, None
        self._run = compiled(_one_batch, plan.target).function(5)

    def _encode(self, phases: list[list[Call]]) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
        """The list that `write_batch` runs, and the kernels' arguments, which it points into.

        The list is [memory, tile, where each phase starts and the last ends, (kernel, arguments)…].
        """
        calls = [call for phase in phases for call in phase]
        arguments = [_flat(given) for _, given in calls]
        given = np.concatenate(arguments, dtype=np.int32, casting="unsafe")
        starts = given.ctypes.data + 4 * np.cumsum([0, *map(len, arguments)])
        bounds = 6 + 2 * np.cumsum([0, *map(len, phases)])
        pairs = itertools.chain(*zip([code.address for code, _ in calls], starts.tolist()))
        head = [self.memory.ctypes.data, self.plan.tile, *bounds.tolist()]
        return np.array([*head, *pairs], dtype=np.uint64), given

    def checked(self, table: Array) -> Array:
        """Machine code trusts the table's width, and that its numbers lie one after another."""
        if table.shape[1:] != (self.plan.tape.inputs,):
            raise ValueError(f"expected {self.plan.tape.inputs} columns, got shape {table.shape}")
        return np.ascontiguousarray(table, dtype=np.float64)

    def __call__(self, table: Array, weights: Array) -> Array:
        if self._summed and table.shape == self._row.shape:
            return self._sums_of_one_row(table, weights)
        size, most = len(self.results), self.most_rows
        results = np.zeros(size if self._summed else (len(table), size))
        with self.lock:
            self.weights[:] = weights
            for start in range(0, len(table), most):
                part = self.checked(table[start : start + most])
                out = None if self._summed else results[start:].ctypes.data
                self._run(self.address, len(part), self._chosen_address, part.ctypes.data, out)
                if self._summed:
                    results += self.results
                elif self.plan.tile == 1:
                    results[start] = self.results
        return results

    def _sums_of_one_row(self, table: Array, weights: Array) -> Array:
        """Copying the row takes less time than asking NumPy for its address."""
        with self.lock:
            self.weights[...], self._row[...] = weights, table
            self._run(*self._on_one_row)
            return self.results.copy()


def _flat(given: tuple[Any, ...]) -> Any:
    """A call's numbers and the places of its lists, and then the lists."""
    head, lists, end = [], [], len(given)
    for each in given:
        is_list = isinstance(each, np.ndarray)
        head.append(end if is_list else each)
        if is_list:
            lists.append(each.ravel())
            end += each.size
    return np.concatenate([head, *lists])
