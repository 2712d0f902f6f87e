"""What a call of NumPy, `math` or SciPy does, in the terms of the table of array rules."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.arrays.calls import OPS_BY_NUMPYS_NAME, tensordot_subscripts
from autograd.arrays.entries import spelled_out
from autograd.capture.by_hand.memory import is_numeric
from autograd.capture.by_hand.tape import Formula

Reading = tuple[Formula, Sequence[Any]]  # with the arguments that are its operands

_COPIES = """array asarray asanyarray ascontiguousarray asfarray astype copy deepcopy float float32
    float64 double matrix asmatrix mat tolist to_numpy"""
_MOVES = """append atleast_1d atleast_2d block broadcast_to column_stack concatenate delete diag
    diagflat diagonal dstack expand_dims flatten flip fliplr flipud hstack insert item moveaxis pad
    ravel repeat reshape resize roll rot90 row_stack squeeze stack swapaxes take take_along_axis
    tile transpose tril triu vstack"""
COPIES = set(_COPIES.split())  # they give the same entries in the same order
MOVES = set(_MOVES.split())  # they rearrange, so the same call on places shows where each one went
WRITERS = {"at", "copyto", "put", "putmask", "place", "put_along_axis", "fill_diagonal"}

_SPELLINGS = {"truediv": "div", "true_divide": "div", "fmax": "maximum", "fmin": "minimum"}
_NUMPYS = {ours: theirs for theirs, ours in reversed(OPS_BY_NUMPYS_NAME.items())}
_REDUCTIONS = {"amax": "max", "amin": "min", "average": "mean", "fsum": "sum", "fmean": "mean"}
_REDUCTIONS |= {name: name for name in ("sum", "mean", "max", "min", "var", "std")}
_OF_SCIPY = {"erf": ops.ERF, "expit": ops.SIGMOID}
_MATMUL = Formula("matmul", np.matmul)


@functools.cache
def entrywise(name: str) -> Formula | None:
    """For an operation of our table that NumPy has too, under any of its names."""
    op = ops.TABLE.get(_SPELLINGS.get(name) or OPS_BY_NUMPYS_NAME.get(name, name))
    compute = op and getattr(np, _NUMPYS.get(op.name, op.name), None)
    if op and isinstance(compute, np.ufunc) and op.derivatives:
        return Formula("entrywise", np.float_power if op is ops.POW else compute, {"op": op})
    return None


def of_an_operator(name: str, operands: Sequence[Any]) -> Formula:
    """`name` is as in Python's module `operator`."""
    name = name.removeprefix("i")
    if name == "mul" and any(type(each) is np.matrix for each in operands):
        name = "matmul" if all(map(np.ndim, operands)) else name
    return entrywise(name) or _MATMUL


def _of_entries(name: str, *operands: Any) -> Reading:
    formula = entrywise(name)
    assert formula
    return formula, operands


def where(condition: Any, chosen: Any, other: Any) -> Reading:
    formula = Formula("entrywise", np.where, {"op": ops.WHERE, "is_a_mask": True})
    return formula, (np.asarray(condition) != 0, chosen, other)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low = next(each for each in (a_min, min, -np.inf) if each is not None)
    high = next(each for each in (a_max, max, np.inf) if each is not None)
    return Formula("clip", np.clip), (a, low, high)


def _reduction(kind: str, a: Any, axis: Any = None, *, keepdims: Any = False, **more: Any) -> Any:
    more.pop("dtype", None)
    if more.keys() - {"ddof"}:
        return None
    if isinstance(a, np.matrix):
        keepdims = axis is not None
    if axis is None and hasattr(a, "columns"):  # a table of pandas is summed down its columns
        axis = 0
    chosen = range(np.ndim(a)) if axis is None else np.ravel(axis)
    axes = tuple(sorted(int(n) % np.ndim(a) for n in chosen))
    function = np.linalg.norm if kind == "norm" else getattr(np, kind)
    along = axis if kind == "norm" else axes
    compute = functools.partial(function, axis=along, keepdims=bool(keepdims), **more)
    return Formula(kind, compute, {"axes": axes, "keepdims": bool(keepdims), **more}), (a,)


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    is_a_length = ord in (None, "fro") or (ord == 2 and (np.ndim(x) == 1 or axis is not None))
    return _reduction("norm", x, axis, keepdims=keepdims) if is_a_length else None


def _einsum(subscripts: str, *operands: Any, optimize: Any = False) -> Reading:
    inputs, result = spelled_out(subscripts, list(map(np.asarray, operands)))
    compute = functools.partial(np.einsum, f"{','.join(inputs)}->{result}", optimize=True)
    return Formula("einsum", compute, {"inputs": inputs, "result": result}), operands


def _tensordot(a: Any, b: Any, axes: Any = 2) -> Reading:
    return _einsum(tensordot_subscripts(np.ndim(a), np.ndim(b), axes), a, b)


def _dot(a: Any, b: Any) -> Reading:
    if not (np.ndim(a) and np.ndim(b)):
        return _of_entries("mul", a, b)
    return (_MATMUL, (a, b)) if np.ndim(b) <= 2 else _tensordot(a, b, ([-1], [-2]))


_READERS: dict[str, Callable[..., Reading | None]] = {
    **{name: functools.partial(_reduction, kind) for name, kind in _REDUCTIONS.items()},
    "norm": _norm,
    "square": lambda x: _of_entries("pow", x, 2),
    "reciprocal": lambda x: _of_entries("div", 1, x),
    "where": where,
    "clip": _clip,
    "matmul": lambda a, b: (_MATMUL, (a, b)),
    "dot": _dot,
    "inner": lambda a, b: _tensordot(a, b, ([-1], [-1])),
    "outer": lambda a, b: _einsum("i,j->ij", _flat(a), _flat(b)),
    "tensordot": _tensordot,
    "einsum": _einsum,
}


def _flat(thing: Any) -> Any:
    """A view, and never a copy, which would not be known for the same entries."""
    if isinstance(thing, list | tuple) and np.ndim(thing) == 1:
        return thing
    if not np.ndim(thing):
        return [thing]
    if not np.may_share_memory(flat := np.ravel(thing), thing):
        raise ValueError
    return flat


def reading_of(function: Any, name: str, given: Sequence[Any], named: dict[str, Any]) -> Reading:
    """A call that the table has no rule for is kept as it is, to be run again on other numbers."""
    named = {key: each for key, each in named.items() if key != "out"}
    if isinstance(function, np.ufunc):
        given = given[: function.nin]
        named = {key: each for key, each in named.items() if key not in ("dtype", "casting")}
    try:
        reading = _READERS[name](*given, **named) if name in _READERS else None
    except (TypeError, ValueError, ZeroDivisionError):  # an option or a form that we do not know
        reading = None
    formula = None if reading or named else entrywise(name)
    if name in _OF_SCIPY and not named:
        formula = Formula("entrywise", function, {"op": _OF_SCIPY[name]})
    if formula and len(given) == len(formula.details["op"].derivatives):
        reading = formula, given
    if reading and all(map(is_numeric, reading[1])):
        return reading
    return _as_it_is(function, name, given, named)


def _as_it_is(function: Any, name: str, given: Sequence[Any], named: dict[str, Any]) -> Reading:
    slots = [n for n, each in enumerate(given) if is_numeric(each) and _is_real(each)]
    others = [None if n in slots else each for n, each in enumerate(given)]

    def compute(*operands: Any) -> Any:
        arguments = list(others)
        for slot, operand in zip(slots, operands):
            arguments[slot] = np.array(operand) if np.ndim(operand) else operand
        result = function(*arguments, **named)
        return arguments[0] if name in WRITERS else result

    by_entry = isinstance(function, np.ufunc | np.vectorize) and not function.signature
    kind = "other entrywise" if by_entry or name in ("round", "around") else "other"
    return Formula(kind, compute, {"name": name}), [given[n] for n in slots]


def _is_real(thing: Any) -> bool:
    """A whole number, or a list of them, is a setting such as an axis."""
    if isinstance(thing, list | tuple):
        return any(map(_is_real, thing))
    return np.asarray(thing).dtype.kind == "f"
