"""The NumPy calls that work on arrays of `Value`s. Each makes its nodes, and a block for them."""

from __future__ import annotations

import functools
import math
import string
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.arrays import entries
from autograd.arrays.blocks import Block, block_of, node, settled
from autograd.arrays.entries import Grid, grid
from autograd.arrays.products import as_a_product
from autograd.engine import Value, literal
from autograd.interop.floats import is_number


def unsupported(name: str) -> TypeError:
    return TypeError(
        f"NumPy's {name} does not work like this on an array of Values. Write it with simpler "
        "calls, or give it x.data if it needs no gradient"
    )


def values_in(thing: Any) -> list[Value]:
    """The entries of anything that NumPy takes for an array. Plain numbers become literals."""
    entries.require_size(getattr(thing, "size", 0))
    items = np.asarray(thing, dtype=object).ravel().tolist()
    return [item if isinstance(item, Value) else literal(_number(item)) for item in items]


def _number(item: Any) -> Any:
    if not is_number(item):
        raise TypeError(f"expected numbers or Values, in rows of one length, got {item!r:.60}")
    return item


def _block(thing: Any) -> Block:
    shape = np.asarray(thing, dtype=object).shape
    return block_of(shape, values_in(thing), as_a_product)


def recorded(
    kind: str, operands: Sequence[Any], compute: Callable[..., Any], **details: Any
) -> Block:
    """`compute` is given a plain array of `Value`s for each operand, and makes new nodes."""
    known = {id(each): _block(each) for each in {id(each): each for each in operands}.values()}
    inputs = tuple(known[id(each)] for each in operands)
    made = np.asarray(compute(*(grid(each.entries, each.shape) for each in inputs)), dtype=object)
    return settled(Block(kind, made.shape, tuple(made.ravel().tolist()), inputs, details))


def entrywise(op: ops.Op, *operands: Any, **details: Any) -> Block:
    compute = functools.partial(entries.entrywise, functools.partial(node, op))
    return recorded("entrywise", operands, compute, op=op, **details)


def matmul(a: Any, b: Any) -> Block:
    def compute(*grids: Grid) -> Grid:
        return entries.contracted(
            *entries.spelled_out(entries.matmul_letters(*grids), grids), *grids
        )

    return recorded("matmul", (a, b), compute)


def _einsum(subscripts: str, *operands: Any, optimize: Any = False) -> Block:
    if not isinstance(subscripts, str):
        raise unsupported("einsum")
    inputs, result = entries.spelled_out(subscripts, [np.asarray(x, object) for x in operands])
    compute = functools.partial(entries.contracted, inputs, result)
    return recorded("einsum", operands, compute, inputs=inputs, result=result)


def _tensordot(a: Any, b: Any, axes: Any = 2) -> Block:
    return _einsum(tensordot_subscripts(np.ndim(a), np.ndim(b), axes), a, b)


def tensordot_subscripts(left_axes: int, right_axes: int, axes: Any) -> str:
    """The einsum that does what `tensordot` does, on operands with so many axes."""
    left, right = [*string.ascii_lowercase[:left_axes]], [*string.ascii_uppercase[:right_axes]]
    own, other = (
        (range(-axes, 0), range(axes))
        if isinstance(axes, int | np.integer)
        else map(np.ravel, axes)
    )
    for i, j in zip(own, other, strict=True):
        right[j] = left[i]
    kept = [letter for letter in left + right if (left + right).count(letter) == 1]
    return f"{''.join(left)},{''.join(right)}->{''.join(kept)}"


def _dot(a: Any, b: Any) -> Block:
    if not (np.ndim(a) and np.ndim(b)):
        return entrywise(ops.MUL, a, b)
    return matmul(a, b) if np.ndim(b) <= 2 else _tensordot(a, b, ([-1], [-2]))


def _reduction(kind: str, function: Callable[[list[Value]], Value]) -> Callable[..., Block]:
    def reduce(a: Any, axis: Any = None, *, keepdims: bool = False, **details: Any) -> Block:
        if details.pop("dtype", None) not in (None, float, np.float64, object):
            raise unsupported(kind)
        if details.keys() - {"ddof"}:
            raise unsupported(kind)
        np.sum(np.zeros([0] * np.ndim(a)), axis)  # NumPy says best what is wrong with an axis
        chosen = range(np.ndim(a)) if axis is None else np.ravel(axis)
        axes = tuple(sorted(int(n) % np.ndim(a) for n in chosen))
        compute = functools.partial(entries.reduced, functools.partial(function, **details))
        return recorded(
            kind, [a], lambda x: compute(x, axes, keepdims), axes=axes, keepdims=keepdims, **details
        )

    return reduce


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Block:
    is_of_a_vector = np.ndim(x) == 1 or isinstance(axis, int)
    if ord not in (None, "fro") and not (ord == 2 and is_of_a_vector):
        raise unsupported("norm")

    def length(xs: list[Value]) -> Value:
        return entries.root_of(node(ops.DOT, *xs, *xs, literal(0)))

    return _reduction("norm", length)(x, axis, keepdims=keepdims)


def _quantile(function: Any, a: Any, q: Any, *given: Any, **named: Any) -> Any:
    """NumPy can interpolate between two arrays of `Value`s, but not between two single ones."""
    found = by_numpy(function.__name__, function, [a, np.atleast_1d(q), *given], named)
    return found if np.ndim(q) else found[0]


def _where(condition: Any, *choices: Any) -> Any:
    test = _numbers(condition) != 0
    return entrywise(ops.WHERE, test, *choices, is_a_mask=True) if choices else np.where(test)


def _clip(
    a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Block:
    low, high = (
        next(x for x in each if x is not None)
        for each in ((a_min, min, -math.inf), (a_max, max, math.inf))
    )
    return recorded("clip", (a, low, high), functools.partial(entries.entrywise, entries.clipped))


def softmax(z: Any, axis: int) -> Block:
    return recorded("softmax", [z], lambda x: entries.softmax(x, axis), axis=axis)


def cross_entropy(logits: Any, targets: Any, loss: Callable[[Any], Value]) -> Any:
    """It is one call if the targets are plain numbers, and else just its scalars."""
    if any(each.op is not ops.LITERAL for each in values_in(targets)):
        return loss(logits.tolist())
    wanted = np.asarray(_numbers(targets))

    def compute(z: Grid, _: Grid) -> Value:
        return loss(z.tolist())

    if wanted.shape != logits.shape:  # they are the classes' numbers. `loss` refuses wrong ones
        wanted = (
            wanted.reshape(*wanted.shape[: logits.ndim - 1], -1)[..., :1]
            == np.arange(logits.shape[-1])
        ) * 1.0
    return recorded("cross_entropy", (logits, wanted), compute)


def _numbers(thing: Any) -> Any:
    """The numbers in a `Value`, or in an array or a list of them. Anything else stays as it is."""
    is_list = isinstance(thing, list | tuple) and np.asarray(thing).dtype == object
    if not (
        is_list or isinstance(thing, Value) or getattr(thing, "dtype", None) == np.dtype(object)
    ):
        return thing
    values = values_in(thing)
    for value in values:
        bool(value)  # A decision rests on this number. That is how `jit` finds out.
    return np.reshape([value.data for value in values], np.shape(thing))


def _on_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a call whose result has no gradient: it is a truth, an index, or flat between jumps."""

    def call(*given: Any, **named: Any) -> Any:
        return function(*map(_numbers, given), **{key: _numbers(x) for key, x in named.items()})

    return call


def _composed(formula: Callable[..., Value]) -> Callable[..., Block]:
    compute = functools.partial(entries.entrywise, formula)
    return lambda *operands: recorded("scalars", operands, compute)


def _logaddexp(a: Value, b: Value) -> Value:
    large, small = (a, b) if a.data >= b.data else (b, a)
    if math.isinf(large.data):
        return node(ops.MAXIMUM, a, b)
    return node(ops.ADD, large, node(ops.SOFTPLUS, node(ops.SUB, small, large)))


_REDUCTIONS = {
    "sum": entries.total,
    "mean": entries.mean,
    "prod": entries.product,
    "max": functools.partial(entries.extreme, ops.MAXIMUM),
    "min": functools.partial(entries.extreme, ops.MINIMUM),
    "var": lambda xs, ddof=0: entries.variance(xs, ddof),
    "std": lambda xs, ddof=0: entries.root_of(entries.variance(xs, ddof)),
}
_REDUCE: dict[str, Any] = {kind: _reduction(kind, each) for kind, each in _REDUCTIONS.items()}  # type: ignore[arg-type]
_WITHOUT_GRADIENT = """argmax argmin argsort round around allclose isclose array_equal nonzero
    count_nonzero any all isin"""

FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{getattr(np, kind): each for kind, each in _REDUCE.items()},
    **{getattr(np, name): _on_numbers(getattr(np, name)) for name in _WITHOUT_GRADIENT.split()},
    np.amax: _REDUCE["max"],
    np.amin: _REDUCE["min"],
    np.linalg.norm: _norm,
    np.dot: _dot,
    np.tensordot: _tensordot,
    np.einsum: _einsum,
    np.outer: lambda a, b: _einsum("i,j->ij", np.ravel(a), np.ravel(b)),
    np.quantile: functools.partial(_quantile, np.quantile),
    np.percentile: functools.partial(_quantile, np.percentile),
    np.where: _where,
    np.clip: _clip,
}

_SPELLINGS = """subtract sub  multiply mul  divide div  power pow  float_power pow  negative neg
    positive pos  absolute abs  fabs abs  arcsin asin  arccos acos  arctan atan  expit sigmoid"""
OPS_BY_NUMPYS_NAME = dict(zip(_SPELLINGS.split()[::2], _SPELLINGS.split()[1::2]))
_UFUNCS: dict[str, Callable[..., Any]] = {
    "matmul": matmul,
    "square": lambda x: entrywise(ops.POW, x, 2),
    "reciprocal": lambda x: entrywise(ops.DIV, 1, x),
    "exp2": lambda x: entrywise(ops.POW, 2, x),
    "conjugate": lambda x: x,
    "log2": _composed(lambda x: node(ops.DIV, node(ops.LOG, x), literal(math.log(2)))),
    "log10": _composed(lambda x: node(ops.DIV, node(ops.LOG, x), literal(math.log(10)))),
    "logaddexp": _composed(_logaddexp),
}
_COMPARISONS = """equal not_equal less less_equal greater greater_equal isnan isinf isfinite floor
    ceil rint trunc signbit logical_and logical_or logical_not"""
ON_NUMBERS = {getattr(np, name) for name in _COMPARISONS.split()}
_REDUCED_BY = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}


def function(which: Any, given: Sequence[Any], named: dict[str, Any]) -> Any:
    """Raises TypeError if it is given an option that we do not have."""
    return FUNCTIONS[which](
        *given, **{key: x for key, x in named.items() if key != "out" or x is not None}
    )


def ufunc(which: Any, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
    name = which.__name__
    if which in ON_NUMBERS:
        return _on_numbers(getattr(which, method))(*inputs, **options)
    if options.pop("where", True) is not True:
        raise unsupported(name)
    op = ops.TABLE.get(OPS_BY_NUMPYS_NAME.get(name, name))
    asked = {key: x for key, x in options.items() if x is not None or key == "axis"}
    if method == "reduce" and name in _REDUCED_BY and asked.keys() <= {"axis", "keepdims"}:
        return _REDUCE[_REDUCED_BY[name]](*inputs, **{"axis": 0} | asked)
    if method == "__call__" and asked.keys() <= {"casting", "subok"} and (op or name in _UFUNCS):
        return entrywise(op, *inputs) if op else _UFUNCS[name](*inputs)
    return by_numpy(name, getattr(which, method), inputs, options)


def by_numpy(name: str, call: Any, given: Sequence[Any], named: dict[str, Any]) -> Any:
    """NumPy's way with any objects: it uses their own operators, so no gradient can be lost."""

    def plain(thing: Any) -> Any:
        if isinstance(thing, Value):
            return grid([thing], ())
        if type(thing) in (list, tuple) and any(isinstance(each, np.ndarray) for each in thing):
            return type(thing)(map(plain, thing))
        return np.asarray(thing) if isinstance(thing, np.ndarray) else thing

    try:
        return call(*map(plain, given), **{key: plain(x) for key, x in named.items()})
    except (TypeError, AttributeError) as error:
        if type(error).__module__.startswith("autograd"):  # it says more than we could
            raise
        raise unsupported(name) from error
