"""Vectors and matrices in a formula. NumPy loads only when one is met."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from autograd import ops
from autograd.analysis.arrays.naming import bracketed, indices
from autograd.arrays.blocks import home_of, moved
from autograd.cli.formula.tokens import Token
from autograd.engine import Value
from autograd.functions import call
from autograd.interop.arrays import is_array
from autograd.origin import Position, is_older, set_origin

FUNCTIONS = ("sum", "mean", "softmax")
MOST_ENTRIES = 10_000  # of one array, so that a typed formula is still quick


def has_axes(thing: Any) -> bool:
    return getattr(thing, "ndim", 0) > 0


def is_variable(thing: Any) -> bool:
    return isinstance(thing, Value) or is_array(thing)


def is_computed(array: Any) -> bool:
    """Whether it is the whole result of an operation, and not a list or a row of other things."""
    home = home_of(array.flat[0])
    return home is not None and home[0].kind != "leaves" and home[0].entries == tuple(array.flat)


def starts_a_list(tokens: Sequence[Token], at: int) -> bool:
    """Whether the square bracket here holds a comma of its own. Without one, it only groups."""
    depth, calls = 0, 0
    for token in tokens[at:]:
        depth += (token.text == "[") - (token.text == "]")
        calls += (token.text in ("(", "{")) - (token.text in (")", "}"))
        if not depth or (token.text == "," and not calls):
            return bool(depth)
    return False


def from_rows(rows: list[Any]) -> Any:
    import numpy as np

    from autograd.arrays.array import Array

    if len({np.shape(row) for row in rows}) > 1:
        raise ValueError("the rows of a matrix must all have one length")
    if any(map(is_variable, rows)):
        return np.array(rows, dtype=object).view(Array)
    return np.array(rows, dtype=float)


def variable(numbers: Any, name: str) -> Any:
    """A leaf, or an array of them. It was made at no line of the formula."""
    if not has_axes(numbers):
        made: Any = Value(numbers, label=name)
    else:
        from autograd.arrays.array import array

        made = array(numbers, label=name)
    for leaf in entries_of(made):
        set_origin(leaf, None)
    return made


def entries_of(thing: Any) -> list[Value]:
    return list(thing.flat) if has_axes(thing) else [thing]


def operate(name: ops.Op | str, operands: Sequence[Any], **options: Any) -> Any:
    """An operation on arrays. On plain numbers alone, it gives plain numbers."""
    import numpy as np

    from autograd.arrays.array import Array

    first, *_ = given = [
        np.array(x, dtype=object).view(Array) if has_axes(x) and not is_array(x) else x
        for x in operands
    ]
    if isinstance(name, ops.Op):
        shapes = [np.shape(each) for each in given]
        try:
            size = np.prod(np.broadcast_shapes(*shapes))
        except ValueError:
            listed = " and ".join("×".join(map(str, shape)) for shape in shapes if shape)
            raise ValueError(
                f"the shapes {listed} do not fit. For a matrix product, use @"
            ) from None
        if size > MOST_ENTRIES:
            raise ValueError(f"an array in a formula can have {MOST_ENTRIES:,} entries")
        return call(name, *given)
    if not all(map(has_axes, given)):
        raise ValueError(
            f"{name} needs a vector or a matrix, such as [[1, 2], [3, 4]], and got a number"
        )
    if name == "@":
        return first @ given[1]
    if name in (".T", "copy"):
        return as_own_array(first.T if name == ".T" else first)
    return getattr(first, name)(**options)


def as_own_array(array: Any) -> Any:
    """With a node of its own for each entry, so that it can have a name and a place."""
    from autograd.arrays.array import as_result
    from autograd.arrays.calls import values_in

    entries = values_in(array)
    if all(each.op is ops.LITERAL for each in entries):
        return array.data.copy()
    return as_result(moved(array.shape, entries))


def place(result: Any, since: Value, at: Position) -> None:
    """Give this place to all the nodes behind a result that were made after the node `since`."""
    pending, placed = entries_of(result), set()
    while pending:
        if (each := pending.pop()) not in placed and not is_older(each, since):
            placed.add(each)
            set_origin(each, at)
            pending += each.operands


def label(thing: Any, name: str) -> None:
    """The entries of an array W are called W[0][1] and so on."""
    shape = thing.shape if has_axes(thing) else ()
    for entry, index in zip(entries_of(thing), indices(shape)):
        if entry.op is not ops.LITERAL:
            entry.label = name and (bracketed(name) if shape else name) + index
