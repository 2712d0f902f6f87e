"""One tape, on the back end that suits the work.

The choice rests on estimates from the tape's size, and never on a clock. Back ends differ in the
last digits, so only in that way does a program give the same numbers each time it is run.
"""

from __future__ import annotations

import functools
import math
import re
from typing import TYPE_CHECKING

from autograd.compiler.backends import Backend
from autograd.compiler.backends.numpy import InBatches
from autograd.compiler.backends.python import RowByRow
from autograd.compiler.tables import Array
from autograd.compiler.tape import Tape
from autograd.support.collecting import without_collecting

if TYPE_CHECKING:  # llvmlite loads only when it is chosen
    from autograd.compiler.backends.llvm.program import Program

BACKENDS = ("python", "numpy", "native")
WITHOUT_NATIVE = BACKENDS[:2]
OLDEST_LLVMLITE = (0, 45)  # older ones cannot read our IR. Google Colab comes with 0.44

# Rough times, in seconds, all on one machine. Only their ratios matter.
PYTHON_OPERAND = 50e-9  # for generated Python to read one operand
NUMPY_CALL = 3e-6  # for one call of NumPy, however small its arrays are
NUMPY_NUMBER, NUMPY_OPERAND = 6e-9, 0.06e-9  # for each row: to store a number, and to read one
NUMPY_ROWS = 30  # a batch takes as long as if it had this many rows more
NUMPY_EXTRA_CALLS, PYTHON_EXTRA_CALLS = 5, 4  # of NumPy, to pass a batch in and its results out
NATIVE_START = 0.8  # to load LLVM and compile the kernels
STRAIGHT_OPERAND = 40e-6  # to compile one operand of a tape that becomes code of its own

LONGEST_STRAIGHT = 30_000  # operands. A longer tape would take over a second more to compile so
REPAID = 2  # the estimates are rough, so the work must be this many times the cost of compiling


def allowed_by(backend: str | None) -> tuple[str, ...]:
    """The back ends to choose among, from the user's argument."""
    if backend is None:
        return BACKENDS
    if backend not in BACKENDS:
        raise ValueError(
            f"backend must be 'python', 'numpy', 'native' or None, got {backend!r:.60}"
        )
    if backend == "native" and (reason := _why_no_llvm()):
        raise ImportError(
            f'backend="native" needs the package llvmlite, which {reason}. Leave the backend out, '
            "or install it with: pip install llvmlite --upgrade"
        )
    return (backend,)


@functools.cache
def _why_no_llvm() -> str:
    """Empty if llvmlite can be used. It may be there for another package's sake, in any version."""
    try:
        import llvmlite

        if tuple(map(int, re.findall(r"\d+", llvmlite.__version__))) < OLDEST_LLVMLITE:
            return f"must be version 0.{OLDEST_LLVMLITE[1]} or later, and is {llvmlite.__version__}"
        import llvmlite.binding
    except (ImportError, OSError) as error:
        return f"cannot be loaded ({error})"
    return ""


class Runner:
    """Runs a tape on one of `backends`. `ran` says which one it chose last."""

    def __init__(self, tape: Tape, summed: bool, backends: tuple[str, ...]) -> None:
        self.tape, self._summed, self._backends, self.ran = tape, summed, backends, ""
        calls = len({*zip(tape.depths[tape.given :], (each.op for each in tape.instructions))})
        self._numpy_calls = (calls + NUMPY_EXTRA_CALLS) * NUMPY_CALL
        # Up to this many rows, generated Python is quicker than NumPy.
        self._few_rows = self._numpy_calls // (PYTHON_OPERAND * max(1, tape.size))
        self.python, self._numpy = RowByRow(tape, summed), InBatches(tape, summed)
        if len(backends) == 1:
            self._few_rows = math.inf if backends == ("python",) else 0
        self._may_be_native = "native" in backends
        self._programs: dict[bool, Program] = {}  # by whether the code is for one row
        self._spent = 0.0  # the estimated seconds run without machine code since the last compiling
        # A choice stands for this number of rows. Each call adds `_a_call` to what has been spent,
        # and once that reaches `_until`, machine code is considered again.
        self._chosen: Backend = self.python
        self._rows, self._a_call, self._until = -1, 0.0, math.inf

    def __call__(self, table: Array, weights: Array) -> Array:
        return self.choose(len(table))(table, weights)

    def choose(self, rows: int) -> Backend:
        """The back end for one call, which counts towards repaying the native one."""
        self._spent += self._a_call
        if rows != self._rows or self._spent >= self._until:
            self._choose_afresh(rows)
        return self._chosen

    def _choose_afresh(self, rows: int) -> None:
        self._a_call, self._until = 0.0, math.inf
        if program := self.native(rows):
            self._chosen = program
        else:
            self.ran = "python" if rows <= self._few_rows else "numpy"
            self._chosen = self.python if self.ran == "python" else self._numpy
            if self._may_be_native:
                self._a_call, self._until = self._seconds(rows), self._price(rows)
        self._rows = rows

    def native(self, rows: int, calls: int = 1) -> Program | None:
        """Machine code, if the calls so far and the `calls` that are sure to come repay it."""
        if not self._may_be_native:
            return None
        straight = self._is_straight(rows)
        if straight not in self._programs:
            work = self._spent + calls * self._seconds(rows)
            if work < self._price(rows) and len(self._backends) > 1:
                return None
            if _why_no_llvm():
                self._may_be_native = False
                return None
            self._programs[straight], self._spent = self._compile(straight), 0.0
        self.ran, self._rows = "native", -1
        return self._programs[straight]

    def _price(self, rows: int) -> float:
        """The seconds of work that make it worth compiling to machine code."""
        return REPAID * (NATIVE_START + self._is_straight(rows) * STRAIGHT_OPERAND * self.tape.size)

    def _is_straight(self, rows: int) -> bool:
        """Whether one sample gets code of its own. Code for batches will do, if it is there."""
        return rows == 1 and False not in self._programs and self.tape.size <= LONGEST_STRAIGHT

    def _seconds(self, rows: int) -> float:
        """What a call takes without machine code."""
        stored = max(0, len(self.tape.instructions) - len(self.tape.results))
        a_row = stored * NUMPY_NUMBER + self.tape.size * NUMPY_OPERAND
        in_numpy = self._numpy_calls + (rows + NUMPY_ROWS) * a_row
        in_python = PYTHON_EXTRA_CALLS * NUMPY_CALL + rows * self.tape.size * PYTHON_OPERAND
        return min(in_numpy, in_python)

    @without_collecting()
    def _compile(self, straight: bool) -> Program:
        from autograd.compiler.backends.llvm import machine, plan, program
        from autograd.compiler.backends.llvm.straight import Straight

        if straight:
            return program.Program(Straight(self.tape, machine.host()), self._summed)
        tiles = plan.InTiles(self._numpy.schedule, self._summed, machine.host())
        return program.Program(tiles, self._summed)
