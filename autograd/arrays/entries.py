"""What each array call does with the scalars. These work on plain NumPy arrays of `Value`s."""

from __future__ import annotations

import functools
import math
import string
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.arrays.blocks import node
from autograd.engine import Value, literal
from autograd.support.detached import note_no_loss

MOST_OPERATIONS = 10_000_000  # in one call. They take about a gigabyte
Grid = np.ndarray[Any, Any]
Axes = tuple[int, ...]


def grid(entries: Sequence[Any], shape: Sequence[int]) -> Grid:
    return np.fromiter(entries, object, len(entries)).reshape(shape)


def require_size(operations: int) -> None:
    if operations > MOST_OPERATIONS:
        raise ValueError(
            f"this call would take {operations:,} operations, and the limit is "
            f"{MOST_OPERATIONS:,}, since each is a node of the graph. Use smaller arrays"
        )


def entrywise(function: Callable[..., Value], *operands: Grid) -> Grid:
    """With NumPy's broadcasting."""
    together = np.broadcast(*operands)
    require_size(together.size)
    rows = together if len(operands) > 1 else zip(operands[0].flat)
    return grid([function(*each) for each in rows], together.shape)


def reduced(function: Callable[[list[Value]], Value], x: Grid, axes: Axes, keepdims: bool) -> Grid:
    """`function` of each group of entries that differ only along these axes."""
    kept = [n for n in range(x.ndim) if n not in axes]
    groups = math.prod(x.shape[n] for n in kept)
    rows = x.transpose([*kept, *axes]).reshape(groups, math.prod(x.shape[n] for n in axes))
    shape = [1 if n in axes else size for n, size in enumerate(x.shape) if keepdims or n in kept]
    return grid([function(row) for row in rows.tolist()], shape)


def total(xs: list[Value]) -> Value:
    return node(ops.TOTAL, *xs)


def mean(xs: list[Value]) -> Value:
    return node(ops.DIV, total(xs), literal(len(xs)))


def product(xs: list[Value]) -> Value:
    return functools.reduce(functools.partial(node, ops.MUL), xs, literal(1))


def variance(xs: list[Value], ddof: float) -> Value:
    centre = mean(xs)
    apart = [node(ops.SUB, x, centre) for x in xs]
    return node(ops.DIV, node(ops.DOT, *apart, *apart, literal(0)), literal(len(xs) - ddof))


def root_of(squares: Value) -> Value:
    """The square root in a length or a deviation. At 0 it is taken to be flat, as in PyTorch."""
    return node(ops.WHERE, squares, node(ops.SQRT, squares), node(ops.MUL, squares, literal(0)))


def extreme(op: ops.Op, xs: list[Value]) -> Value:
    """The largest or the smallest. Entries that tie for it share its gradient equally."""
    if not xs:
        raise ValueError("an array with no entries has no largest or smallest one")
    best = functools.reduce(functools.partial(node, op), xs) if xs[1:] else node(ops.POS, xs[0])
    if sum(x.data == best.data for x in xs) <= 2 or not math.isfinite(best.data):
        return best
    # Comparing in pairs would give three equals ¼, ¼ and ½. Their mean has the same value.
    ties = [node(ops.EQUAL, x, best) for x in xs]
    gaps = [node(ops.WHERE, tie, node(ops.SUB, x, best), literal(0)) for x, tie in zip(xs, ties)]
    return node(ops.ADD, best, node(ops.DIV, total(gaps), total(ties)))


def clipped(x: Value, low: Value, high: Value) -> Value:
    """An entry that lies just on a bound keeps its whole gradient, as in PyTorch."""
    raised = node(ops.WHERE, node(ops.SUB, low, x), low, x)
    return node(ops.WHERE, node(ops.SUB, raised, high), high, raised)


def softmax(z: Grid, axis: int) -> Grid:
    def row(zs: list[Value]) -> list[Value]:
        # A shift keeps exp from overflowing. It does not change a softmax, so it is detached.
        note_no_loss(shift := functools.reduce(functools.partial(node, ops.MAXIMUM), zs).detach())
        powers = [node(ops.EXP, node(ops.SUB, each, shift)) for each in zs]
        whole = total(powers)
        return [node(ops.DIV, power, whole) for power in powers]

    rows = np.moveaxis(z, axis, -1)
    flat = [p for zs in rows.reshape(-1, rows.shape[-1]).tolist() for p in row(zs)]
    return np.moveaxis(grid(flat, rows.shape), -1, axis)


def spelled_out(subscripts: str, operands: Sequence[Grid]) -> tuple[list[str], str]:
    """An einsum's letters for each operand and for the result, with none left to `...`.

    >>> spelled_out("...ij,jk", [np.ones((5, 2, 3)), np.ones((3, 4))])
    (['Zij', 'jk'], 'Zik')
    """
    np.einsum(subscripts, *(np.zeros(np.minimum(each.shape, 1).astype(int)) for each in operands))
    given, arrow, result = subscripts.replace(" ", "").partition("->")
    spare = "".join(letter for letter in string.ascii_letters if letter not in subscripts)
    inputs, most = given.split(","), 0
    for n, (letters, operand) in enumerate(zip(inputs, operands)):
        left_out = operand.ndim - len(letters.replace("...", ""))
        inputs[n] = letters.replace("...", spare[len(spare) - left_out :])
        most = max(most, left_out)
    if not arrow:
        result = "..." + "".join(sorted(x for x in given if x.isalpha() and given.count(x) == 1))
    return inputs, result.replace("...", spare[len(spare) - most :])


def contracted(inputs: list[str], result: str, *operands: Grid) -> Grid:
    """An einsum: each entry of the result is one node, which sums its products."""
    summed = [letter for letter in dict.fromkeys("".join(inputs)) if letter not in result]
    letters = [*result, *summed]

    def aligned(own: str, operand: Grid) -> Grid:
        """With one axis for each letter, and only the diagonal where a letter comes twice."""
        present = "".join(letter for letter in letters if letter in own)
        places = np.einsum(f"{own}->{present}", np.arange(operand.size).reshape(operand.shape))
        missing = [n for n, letter in enumerate(letters) if letter not in own]
        places = np.expand_dims(places, missing)
        return grid(operand.ravel()[places.ravel()].tolist(), places.shape)

    first, *others = np.broadcast_arrays(*map(aligned, inputs, operands))
    require_size(first.size)
    shape = first.shape[: len(result)]
    for other in others[:-1]:
        first = entrywise(functools.partial(node, ops.MUL), first, other)
    terms = math.prod(first.shape[len(result) :])
    rows = [each.reshape(math.prod(shape), terms).tolist() for each in [first, *others[-1:]]]
    if not others:
        return grid(list(map(total, rows[0])), shape)
    zero = literal(0)
    return grid([node(ops.DOT, *xs, *ys, zero) for xs, ys in zip(*rows)], shape)


def matmul_letters(a: Grid, b: Grid) -> str:
    """`a @ b` as an einsum."""
    if not (a.ndim and b.ndim):
        raise ValueError("@ takes vectors and matrices, and not a single number. Use * for that")
    if a.shape[-1] != (length := b.shape[-2 if b.ndim > 1 else 0]):
        raise ValueError(
            f"@ cannot multiply the shapes {a.shape} and {b.shape}: the rows on the left have "
            f"{a.shape[-1]} entries, and the columns on the right {length}"
        )
    rows, columns = "i" * (a.ndim > 1), "k" * (b.ndim > 1)
    return f"...{rows}j,...j{columns}->...{rows}{columns}"
