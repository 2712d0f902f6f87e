"""The operations as functions. Given only plain numbers, they return a plain number."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Protocol, overload

from autograd import ops
from autograd.compat import as_float
from autograd.engine import Value, apply, literal
from autograd.ops import Op

Scalar = Value | float


def call(op: Any, *operands: Scalar) -> Any:
    """A node if any operand is one, else a float."""
    for operand in operands:
        if isinstance(operand, Value):
            return apply(op, tuple([v if isinstance(v, Value) else literal(v) for v in operands]))
    return op.value(*map(as_float, operands))


class _Unary(Protocol):
    @overload
    def __call__(self, x: Value, /) -> Value: ...
    @overload
    def __call__(self, x: float, /) -> float: ...


def _function(op: Op, doc: str) -> _Unary:
    def function(x: Any, /) -> Any:
        return call(op, x)

    function.__name__ = function.__qualname__ = op.name
    function.__doc__ = doc
    return function


exp = _function(ops.EXP, "eˣ.")
expm1 = _function(ops.EXPM1, "eˣ − 1, exact for small x.")
log = _function(ops.LOG, "The natural logarithm: −inf at 0 and NaN below.")
log1p = _function(ops.LOG1P, "log(1 + x), exact for small x.")
sqrt = _function(ops.SQRT, "The square root: NaN below 0.")
sin = _function(ops.SIN, "The sine of x radians.")
cos = _function(ops.COS, "The cosine of x radians.")
tan = _function(ops.TAN, "The tangent of x radians.")
atan = _function(ops.ATAN, "The inverse tangent, in radians.")
tanh = _function(ops.TANH, "The hyperbolic tangent.")
sigmoid = _function(ops.SIGMOID, "1 / (1 + e⁻ˣ).")
softplus = _function(ops.SOFTPLUS, "log(1 + eˣ), without overflow.")
relu = _function(ops.RELU, "max(x, 0). The gate is closed at 0 and below.")
erf = _function(ops.ERF, "The error function.")
sign = _function(ops.SIGN, "−1, 0 or 1. Its derivative is 0 everywhere.")


def maximum(a: Scalar, b: Scalar) -> Any:
    """The larger. It gets all of the gradient; in a tie each gets half.

    >>> maximum(Value(1.0), 3).data
    3.0
    """
    return call(ops.MAXIMUM, a, b)


def minimum(a: Scalar, b: Scalar) -> Any:
    """The smaller. It gets all of the gradient; in a tie each gets half.

    >>> minimum(1, 3)
    1.0
    """
    return call(ops.MINIMUM, a, b)


def where(test: Scalar, a: Scalar, b: Scalar) -> Any:
    """`a` when `test > 0`, else `b`. As with an `if`, the other branch cannot spoil the gradient.

    >>> x = Value(-1.0)
    >>> where(x, sqrt(x), 0).backward()
    >>> x.grad
    0.0
    """
    return call(ops.WHERE, test, a, b)


def dot(xs: Iterable[Scalar], ys: Iterable[Scalar], bias: Scalar = 0) -> Any:
    """Σ xᵢ·yᵢ + bias, as one node.

    >>> dot([Value(1.0), Value(2.0)], [3, 4], bias=0.5).data
    11.5
    """
    xs, ys = tuple(xs), tuple(ys)
    if len(xs) != len(ys):
        raise ValueError(f"dot needs two sequences of one length, got {len(xs)} and {len(ys)}")
    return call(ops.DOT, *xs, *ys, bias)


def total(xs: Iterable[Scalar]) -> Any:
    """Σ xᵢ as one node, where Python's `sum` makes one for each term.

    >>> total([Value(1.0), 2, 3]).data
    6.0
    """
    return call(ops.TOTAL, *xs)
