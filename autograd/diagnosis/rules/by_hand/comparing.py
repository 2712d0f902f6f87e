"""Comparing an array with the true gradient that it is meant to be."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from autograd.analysis.arrays.steps import shape_text
from autograd.analysis.by_hand.gradients import summed_back
from autograd.analysis.formatting import number
from autograd.diagnosis.rules.fault import Fault
from autograd.diagnosis.rules.probe import Slope, compare

CLEARLY = 1e3  # times the noise: more than this is not 0


class Precision(NamedTuple):
    tolerance: float  # as a share of the largest entry
    noise: float


class Ratio(NamedTuple):
    """An array is `factor` times the true gradient. That may be off by the share `slack`."""

    factor: float
    slack: float

    @property
    def is_empty(self) -> bool:
        """Whether there was nothing to compare: both were 0, or all was in doubt."""
        return math.isnan(self.factor)

    def equals(self, factor: float, slack: float = 0.0) -> bool:
        return math.isclose(self.factor, factor, rel_tol=self.slack + slack)


EMPTY = Ratio(math.nan, 0.0)


def ratio_of(got: Any, true: Any, precision: Precision) -> Ratio | None:
    """None if `got` is no multiple of `true`. An entry that is not finite in either is left out."""
    if np.size(got) != np.size(true):
        return None
    if isinstance(got, float) and abs(x := true.item()) > 10 * precision.noise and got:
        slack = 2 * (precision.tolerance + precision.noise / abs(x))
        return Ratio(got / x, slack) if math.isfinite(got / x * x) else EMPTY
    got, true = np.ravel(got), np.ravel(true)
    if not (is_known := np.isfinite(true) & np.isfinite(got)).all():
        got, true = got[is_known], true[is_known]
    largest = np.max(np.abs(true), initial=0.0)
    if largest <= 10 * precision.noise or not largest:
        return EMPTY if np.max(np.abs(got), initial=0.0) <= CLEARLY * precision.noise else None
    factor = float(np.dot(got, true / largest) / np.dot(true, true / largest))
    allowed = precision.tolerance * largest + precision.noise
    if not factor or np.max(np.abs(got / factor - true)) > allowed:
        return None
    return Ratio(factor, float(2 * allowed / largest))


def multiple_of(got: Any, true: Any, precision: Precision) -> Ratio | None:
    """The same, but also None where there was nothing to compare."""
    ratio = ratio_of(got, true, precision)
    return None if not ratio or ratio.is_empty else ratio


class Difference(NamedTuple):
    mistake: str
    words: str  # they follow "but", as in "dW should be ∂L/∂W, but it is transposed"


def of_a_factor(ratio: Ratio, counts: Iterable[int]) -> Difference:
    """`counts` are the numbers of things that might have been averaged."""
    if ratio.equals(-1):
        return Difference("sign", "it has the opposite sign")
    for count in sorted(set(counts) - {0, 1}):
        if ratio.equals(1 / count):
            return Difference("mean", f"it is 1/{count} of that, like a mean in place of a sum")
        if ratio.equals(count):
            return Difference("mean", f"it is {count} times that, like a sum in place of a mean")
    return Difference("factor", f"it is {number(ratio.factor, 6)} times that")


def difference(got: Any, true: Any, precision: Precision, counts: Iterable[int] = ()) -> Difference:
    """How a wrong gradient is wrong, as far as its numbers show."""
    got, true = np.asarray(got, dtype=float), np.asarray(true)
    is_turned = got.ndim > 1 and got.shape == true.T.shape and min(got.shape) > 1
    if is_turned and multiple_of(got, true.T, precision):
        return Difference("transposed", "it is transposed")
    if got.size == 1 < true.size and abs(np.nansum(true)) > 10 * precision.noise:
        return Difference("broadcast", f"it is one number for all {true.size} entries")
    if got.size != true.size or (is_turned and got.shape != true.shape):
        shapes = f"its shape is {shape_text(got.shape)}, not {shape_text(true.shape)}"
        if got.ndim >= true.ndim and _fits_into(true.shape, got.shape):
            return Difference("broadcast", f"{shapes}: the sum over a broadcast is missing")
        return Difference("shape", shapes)
    if true.size > 1 and (ratio := multiple_of(got, true, precision)):
        return of_a_factor(ratio, counts)
    if not got.any():
        return Difference("missing", "it is 0")
    if got.size > 1 and not np.ptp(got):
        return Difference("broadcast", f"it has the same number in all {true.size} entries")
    return Difference("rule", "")


def _fits_into(small: tuple[int, ...], large: tuple[int, ...]) -> bool:
    try:
        return bool(summed_back(np.zeros(large), small).shape == small)
    except ValueError:
        return False


def example(got: Any, true: Any) -> tuple[str, Fault] | None:
    """The entry that is furthest off, as an index, and what the one judge says of it."""
    if np.size(got) != np.size(true):
        return None
    got, true = np.reshape(got, np.shape(true)), np.asarray(true)
    index = np.unravel_index(np.argmax(np.nan_to_num(np.abs(got - true))), true.shape)
    expected, found = float(true[index]), float(got[index])
    fault = compare([found], Slope({0: 1.0}, expected)) or Fault(expected=expected, got=found)
    written = f"[{', '.join(map(str, index))}]" if true.size > 1 else ""
    return (written, fault) if math.isfinite(expected) and expected != found else None
