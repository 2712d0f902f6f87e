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
from autograd.engine import Value, literal
from autograd.interop.floats import is_number
from autograd.origin import copy_origin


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
    return block_of(shape, values_in(thing), lambda: _as_a_product(thing))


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


def _as_a_product(thing: Any) -> Block | None:
    """A plain X does `X.dot(W)` itself, as chains of × and +. They are swapped for our own call."""
    if not isinstance(thing, np.ndarray) or thing.ndim not in (1, 2) or not thing.flags.writeable:
        return None
    chains = [_products_in(entry) for entry in values_in(thing)]
    if len(set(map(len, chains))) != 1 or not chains[0]:
        return None
    shape = (*thing.shape, len(chains[0]))
    left = np.array([term.operands[0].data for chain in chains for term in chain]).reshape(shape)
    right = grid([term.operands[1] for chain in chains for term in chain], shape)
    if thing.ndim == 2:
        readings = [(left[:, :1], right[:1], left[:, 0], right[0].T)]
    else:
        readings = [(left, right[:1], left, right[0]), (left[:1], right, left[0], right.T)]
    for numbers, values, a, b in readings:
        if (left == numbers).all() and (right == values).all():
            block, old = matmul(a, b), values_in(thing)
            for was, entry in zip(old, block.entries):
                copy_origin(was, entry, age=False)
            np.asarray(thing)[...] = grid(block.entries, block.shape)
            return block
    return None


def _products_in(entry: Value) -> list[Value]:
    """The terms of x₁·w₁ + x₂·w₂ + …, with plain numbers for x. Empty for any other node."""
    terms = []
    while entry.op is ops.ADD:
        entry, last = entry.operands
        terms.append(last)
    terms = [entry, *reversed(terms)]
    fits = all(term.op is ops.MUL and term.operands[0].op is ops.LITERAL for term in terms)
    return terms if fits else []


def _einsum(subscripts: str, *operands: Any, optimize: Any = False) -> Block:
    if not isinstance(subscripts, str):
        raise unsupported("einsum")
    inputs, result = entries.spelled_out(subscripts, [np.asarray(x, object) for x in operands])
    compute = functools.partial(entries.contracted, inputs, result)
    return recorded("einsum", operands, compute, inputs=inputs, result=result)


def _tensordot(a: Any, b: Any, axes: Any = 2) -> Block:
    left, right = [*string.ascii_lowercase[: np.ndim(a)]], [*string.ascii_uppercase[: np.ndim(b)]]
    own, other = (range(-axes, 0), range(axes)) if isinstance(axes, int) else map(np.ravel, axes)
    for i, j in zip(own, other, strict=True):
        right[j] = left[i]
    kept = [letter for letter in left + right if (left + right).count(letter) == 1]
    return _einsum(f"{''.join(left)},{''.join(right)}->{''.join(kept)}", a, b)


def _dot(a: Any, b: Any) -> Block:
    if not (np.ndim(a) and np.ndim(b)):
        return entrywise(ops.MUL, a, b)
    return matmul(a, b) if np.ndim(b) <= 2 else _tensordot(a, b, ([-1], [-2]))


def _reduction(kind: str, function: Callable[[list[Value]], Value]) -> Callable[..., Block]:
    def reduce(a: Any, axis: Any = None, *, keepdims: bool = False, **details: Any) -> Block:
        if details.pop("dtype", None) not in (None, float, np.float64, object):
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
    """The numbers in an array or a `Value`. Anything else stays as it is."""
    if isinstance(thing, Value) or getattr(thing, "dtype", None) == np.dtype(object):
        return np.reshape([entry.data for entry in values_in(thing)], np.shape(thing))
    return thing


def _on_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a call whose result has no gradient: it is a truth, an index, or flat between jumps."""
    return lambda *given, **named: function(*map(_numbers, given), **named)


def _composed(formula: Callable[..., Value]) -> Callable[..., Block]:
    compute = functools.partial(entries.entrywise, formula)
    return lambda *operands: recorded("scalars", operands, compute)


def _logaddexp(a: Value, b: Value) -> Value:
    large, small = (a, b) if a.data >= b.data else (b, a)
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
    count_nonzero any all"""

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
    np.where: _where,
    np.clip: _clip,
    np.unique: lambda *_, **__: _refuse("unique"),  # it would compare the entries by identity
}

_SPELLINGS = """subtract sub  multiply mul  divide div  power pow  float_power pow  negative neg
    positive pos  absolute abs  fabs abs  arcsin asin  arccos acos  arctan atan  expit sigmoid"""
_OPS = dict(zip(_SPELLINGS.split()[::2], _SPELLINGS.split()[1::2]))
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


def _refuse(name: str) -> None:
    raise unsupported(name)


def function(which: Any, given: Sequence[Any], named: dict[str, Any]) -> Any:
    if named.pop("out", None) is not None or {"where", "initial"} & named.keys():
        raise unsupported(which.__name__)
    return FUNCTIONS[which](*given, **named)


def ufunc(which: Any, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
    name = which.__name__
    if which in ON_NUMBERS:
        return _on_numbers(getattr(which, method))(*inputs, **options)
    options = {
        key: x
        for key, x in options.items()
        if x is not None and (key, x is True) != ("where", True)
    }
    if method == "reduce" and name in _REDUCED_BY:
        return function(getattr(np, _REDUCED_BY[name]), inputs, {"axis": 0} | options)
    if method != "__call__" and name in ("add", "subtract", "multiply"):
        # These use the entries' own + and ×, as for `np.cumsum` and `np.add.at`.
        plain = (np.asarray(x) if isinstance(x, np.ndarray) else x for x in inputs)
        return getattr(which, method)(*plain, **options)
    op = ops.TABLE.get(_OPS.get(name, name))
    if method != "__call__" or options.keys() - {"casting", "subok"} or not (op or name in _UFUNCS):
        raise unsupported(name)
    return entrywise(op, *inputs) if op else _UFUNCS[name](*inputs)
