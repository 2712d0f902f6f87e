"""Which operation of our table another engine's node is, by its name and by its numbers."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from autograd import ieee, ops
from autograd.ops import Op

# Two slopes are the same if they differ by less than this share. It is a hundred times the rounding
# of float32, and a tenth of the error in 2.718 for e, which is the smallest slip that people make.
TOLERANCE = 1e-5
# How far float32 may move a number near 1, in a formula of a few steps.
FLOAT32_ROUNDING = 1e-6
# A value that is a little off, like log(x + 1e-12), may have a slope this many times as far off.
MAGNIFICATION = 100
# A plain number that we solve for is taken as sure if it has two decimals to within this much,
# since that is no accident.
NEAT = 1e-9
NEGLIGIBLE = 1e-15  # what rounding leaves of a result that should be 0
RELU_CAP = 6  # many engines cap ReLU here, as ReLU6 does

# The other names that mathematics has for our functions. A formula may use these too.
SYNONYMS = {"ln": ops.LOG, "max": ops.MAXIMUM, "min": ops.MINIMUM, "σ": ops.SIGMOID}
SYNONYMS |= {"arcsin": ops.ASIN, "arccos": ops.ACOS, "arctan": ops.ATAN, "sgn": ops.SIGN}
# What else people call an operation in their engines.
_ALIASES = {
    "add": "+ plus sum addition",
    "sub": "- minus subtract subtraction",
    "mul": "* x × times prod product mult multiply multiplication",
    "div": "/ truediv divide division",
    "pow": "** ^ power",
    "neg": "negate negative negation",
    "abs": "absolute",
    "sigmoid": "sigm sig logistic",
}
_INTERNAL = (ops.POS, ops.SECH2, ops.STEP, ops.SHARE, ops.EQUAL, ops.DETACH, ops.WHERE)
KNOWN = {name: op for name, op in ops.TABLE.items() if op.formula and op not in _INTERNAL}
_BY_NAME = KNOWN | {alias: KNOWN[n] for n, text in _ALIASES.items() for alias in text.split()}
_BY_NAME |= {f"r{name}": KNOWN[name] for name in ("add", "sub", "mul", "pow")}
_BY_NAME |= {"rtruediv": ops.DIV} | SYNONYMS
_AFFIXES = re.compile(r"_|backwards?|function|operation|^(value|node|op)|(value|node|op)$")


@functools.lru_cache(maxsize=1024)
def named(name: str) -> Op | None:
    """
    >>> [named(name).name for name in ("__rmul__", "**2", "ReLU", "_ValueSum", "TanhBackward")]
    ['mul', 'pow', 'relu', 'add', 'tanh']
    """
    if re.match(r"\*\*|\^|pow\W", name):
        return ops.POW
    return _BY_NAME.get(_AFFIXES.sub("", name.lower().strip("_ ")))


class Reading(NamedTuple):
    """An operation on operands, which are given by their index, and on plain numbers."""

    op: Op
    arguments: tuple[int | float, ...]
    guessed: bool = False  # its plain number was worked out from the result, so it always fits

    def numbers(self, operands: Sequence[float]) -> list[float]:
        return [operands[each] if type(each) is int else each for each in self.arguments]

    def partials(self, operands: Sequence[float], out: float) -> tuple[float, ...]:
        op: Any = self.op
        return tuple(op.rule(ieee, out, *self.numbers(operands)))

    def by_operand(self, operands: Sequence[float], out: float) -> list[float]:
        """One local derivative for each distinct operand: those of x in x * x are added up."""
        totals = [0.0] * len(operands)
        for each, local in zip(self.arguments, self.partials(operands, out)):
            if type(each) is int:
                totals[each] += local
        return totals

    def doubt(self, operands: Sequence[float], out: float, slope: float) -> float:
        """How far from this slope of ours a right rule may be, given the node's own number."""
        value: Any = self.op.value
        misfit = abs(value(*self.numbers(operands)) / out - 1) if out else 0.0
        magnified = MAGNIFICATION * misfit * abs(slope)
        return FLOAT32_ROUNDING + (magnified if math.isfinite(magnified) else 0.0)

    def on_a_kink(self, operands: Sequence[float]) -> bool:
        """Whether the operation has a corner here, where any derivative is a convention."""
        first, *others = self.numbers(operands)
        if self.op is ops.RELU and first == RELU_CAP:
            return True
        return (self.op.gate or self.op is ops.ABS) and first == (others[0] if others else 0)


def readings(
    candidates: Iterable[Op], operands: Sequence[float], out: float, constants: Iterable[float] = ()
) -> Iterator[Reading]:
    """The ways in which one of these operations gives `out`."""
    for op in candidates:
        for reading in arrangements(op, operands, out, constants):
            value: Any = reading.op.value
            if close(value(*reading.numbers(operands)), out):
                yield reading


def arrangements(
    op: Op, operands: Sequence[float], out: float, constants: Iterable[float]
) -> Iterator[Reading]:
    if len(operands) == 2 and len(op.derivatives) == 2:
        yield from (Reading(op, (0, 1)), Reading(op, (1, 0)))
    elif len(operands) == 1 and len(op.derivatives) == 1:
        yield Reading(op, (0,))
    elif len(operands) == 1:
        for k in (constants := list(constants)):
            yield from (Reading(op, (0, float(k))), Reading(op, (float(k), 0)))
        yield Reading(op, (0, 0))  # x * x, in a set that holds x once
        if op is ops.SUB:
            yield Reading(ops.NEG, (0,))
        x = operands[0]
        solved = {
            ops.ADD: out - x,
            ops.MUL: ieee.div(out, x),
            ops.POW: ieee.div(ieee.log(abs(out)), ieee.log(abs(x))),
        }.get(op, math.nan)
        if math.isfinite(solved):
            neat = abs(solved - round(solved, 2)) < NEAT
            k = round(solved, 2) if neat else solved
            # An exponent is not sure if the node keeps another, or if it is 0, as x⁰ is always 1.
            is_sure = neat and op is ops.POW and k != 0 and not constants
            yield Reading(op, (0, k), guessed=not is_sure)


def close(a: float, b: float) -> bool:
    """Equal, but for the rounding of two ways to compute one thing, perhaps in float32."""
    return ieee.same(a, b) or math.isclose(a, b, rel_tol=FLOAT32_ROUNDING, abs_tol=NEGLIGIBLE)


def same_slope(true: float, got: float, doubt: float = 0.0) -> bool:
    """Whether a rule's slope agrees with the true one, which may itself be off by `doubt`."""
    return ieee.same(true, got) or math.isclose(true, got, rel_tol=TOLERANCE, abs_tol=doubt)
