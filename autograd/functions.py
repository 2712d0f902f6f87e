"""The operations as functions. Given only plain numbers, they return a plain number."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any, Protocol, overload

from autograd import ops
from autograd.engine import Value, apply, literal
from autograd.interop.arrays import is_array, is_sequence
from autograd.interop.floats import as_float, is_number
from autograd.support.requirements import require

Scalar = Value | float


def call(op: Any, *operands: Any) -> Any:
    """A node if any operand is one, else a float. On an array of `Value`s, an array."""
    if op.formula and (arrays := list(filter(is_array, operands))):
        return arrays[0].entrywise(op, *operands)
    for operand in operands:
        if isinstance(operand, Value):
            return apply(op, tuple([v if isinstance(v, Value) else literal(v) for v in operands]))
    return op.value(*map(as_float, operands))


class _Unary(Protocol):
    @overload
    def __call__(self, x: Value, /) -> Value: ...
    @overload
    def __call__(self, x: float, /) -> float: ...


def _function(method: Callable[[Value], Value]) -> _Unary:
    """`tanh(x)` from `x.tanh()`."""
    op = ops.TABLE[method.__name__]

    def function(x: Any, /) -> Any:
        return call(op, x)

    function.__name__ = function.__qualname__ = op.name
    function.__doc__ = method.__doc__
    return function


tanh = _function(Value.tanh)
relu = _function(Value.relu)
sigmoid = _function(Value.sigmoid)
softplus = _function(Value.softplus)
exp = _function(Value.exp)
expm1 = _function(Value.expm1)
log = _function(Value.log)
log1p = _function(Value.log1p)
sqrt = _function(Value.sqrt)
sin = _function(Value.sin)
cos = _function(Value.cos)
tan = _function(Value.tan)
asin = _function(Value.asin)
acos = _function(Value.acos)
atan = _function(Value.atan)
sinh = _function(Value.sinh)
cosh = _function(Value.cosh)
erf = _function(Value.erf)
sign = _function(Value.sign)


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


def take(values: Iterable[Any], index: Scalar) -> Any:
    """`values[index]`, where the index may be a `Value`, so that it can be compiled.

    Only the chosen value gets a gradient. From a list of rows it takes a row.

    >>> a, b = Value(5.0), Value(7.0)
    >>> take([a, b], Value(1)).backward()
    >>> a.grad, b.grad
    (0.0, 1.0)
    """
    if not is_sequence(values) or not (items := list(values)):
        raise TypeError(f"take needs a list of values to choose from, got {values!r:.60}")
    if not (isinstance(index, Value) or is_number(index)):
        raise TypeError(f"the index must be one number, got {index!r:.60}")
    require(index, functools.partial(_is_index, len(items)))
    if isinstance(index, Value):
        return _taken(items, index)
    chosen = items[int(index)]
    return list(chosen) if is_sequence(chosen) else chosen


def _taken(items: Any, index: Value) -> Any:
    lengths = {len(item) if is_sequence(item) else None for item in items}
    if lengths == {None}:
        return call(ops.TAKE, *items, index)
    if len(lengths) > 1:
        raise ValueError("take needs numbers, or rows that all have the same length")
    return [_taken(column, index) for column in zip(*items)]


def _is_index(count: int, index: float) -> None:
    if not (0 <= index < count and index % 1 == 0):
        got = repr(float(index)).removesuffix(".0")
        raise ValueError(f"expected an index, a whole number from 0 to {count - 1}, got {got}")


def dot(xs: Iterable[Scalar], ys: Iterable[Scalar], bias: Scalar = 0) -> Any:
    """Σ xᵢ·yᵢ + bias, as one node.

    >>> dot([Value(1.0), Value(2.0)], [3, 4], bias=0.5).data
    11.5
    """
    xs, ys = tuple(xs), tuple(ys)
    if len(xs) != len(ys):
        raise ValueError(f"dot needs two sequences of one length, got {len(xs)} and {len(ys)}")
    operands: Any = (*xs, *ys, bias)
    if isinstance(bias, Value):  # a neuron's operands are all Values, so try without a search
        try:
            return apply(ops.DOT, operands)
        except AttributeError:  # one of them is a plain number after all
            pass
    return call(ops.DOT, *operands)


def total(xs: Iterable[Scalar]) -> Any:
    """Σ xᵢ as one node, where Python's `sum` makes one for each term.

    >>> total([Value(1.0), 2, 3]).data
    6.0
    """
    return call(ops.TOTAL, *xs)
