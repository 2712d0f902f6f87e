"""Float functions that return inf and NaN where Python raises or turns complex.

A graph that holds a NaN can be inspected afterwards. An exception leaves nothing to look at.
"""

import math
from collections.abc import Callable
from math import atan, erf, inf, nan, tanh

__all__ = ["atan", "erf", "tanh"]  # these three never raise


def div(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(inf, b)


def pow(a: float, b: float) -> float:
    try:
        return math.pow(a, b)
    except (OverflowError, ValueError):
        if a < 0 and b % 1:
            return nan
        return math.copysign(inf, a) if b % 2 == 1 else inf


def _or_else(function: Callable[[float], float], answer: float) -> Callable[[float], float]:
    """`function`, with `answer` in place of the one kind of error that it can raise."""

    def quiet(a: float) -> float:
        try:
            return function(a)
        except (OverflowError, ValueError):
            return answer

    return quiet


exp = _or_else(math.exp, inf)
expm1 = _or_else(math.expm1, inf)
cosh = _or_else(math.cosh, inf)
sqrt = _or_else(math.sqrt, nan)
sin = _or_else(math.sin, nan)
cos = _or_else(math.cos, nan)
tan = _or_else(math.tan, nan)
asin = _or_else(math.asin, nan)
acos = _or_else(math.acos, nan)


def sinh(a: float) -> float:
    try:
        return math.sinh(a)
    except OverflowError:
        return math.copysign(inf, a)


def log(a: float) -> float:
    return math.log(a) if a > 0 else -inf if a == 0 else nan


def log1p(a: float) -> float:
    return math.log1p(a) if a > -1 else -inf if a == -1 else nan


def sigmoid(a: float) -> float:
    small = math.exp(-abs(a))  # at most 1, so neither tail overflows
    return (1.0 if a >= 0 else small) / (1.0 + small)


def softplus(a: float) -> float:
    return relu(a) + math.log1p(math.exp(-abs(a)))


def sech2(a: float) -> float:
    """1 − tanh²(a), without the subtraction that loses every digit once tanh rounds to 1."""
    sech = 1.0 / cosh(a)
    return sech * sech


def relu(a: float) -> float:
    return 0.0 if a <= 0 else a


def step(a: float) -> float:
    """0 up to and including zero, else 1. NaN gives 1, so that a gate never hides one."""
    return 0.0 if a <= 0 else 1.0


def sign(a: float) -> float:
    return 1.0 if a > 0 else -1.0 if a < 0 else abs(a)


def maximum(a: float, b: float) -> float:
    return a if a >= b else b if a < b else nan


def minimum(a: float, b: float) -> float:
    return a if a <= b else b if a > b else nan


def share(a: float, b: float) -> float:
    """The part of max(a, b) that is owed to a: none, all, or half in a tie."""
    return 0.0 if a < b else 0.5 if a == b else 1.0


def where(test: float, a: float, b: float) -> float:
    return a if test > 0 else b


def take(*operands: float) -> float:
    """The operand that the last one picks, counting from 0. NaN if it picks none."""
    index = operands[-1]
    return operands[int(index)] if 0 <= index < len(operands) - 1 and index % 1 == 0 else nan


def equal(a: float, b: float) -> float:
    return 1.0 if a == b else 0.0


def same(a: float, b: float) -> bool:
    """Equality in which NaN equals NaN."""
    return a == b or (a != a and b != b)
