"""Finding the matrix product in `X.dot(W)`, where X is a plain array.

NumPy works that one out without asking us, as a chain of × and + for each entry.
"""

from __future__ import annotations

from collections.abc import Sequence

from autograd import ops
from autograd.arrays.blocks import Block, Shape, home_of
from autograd.engine import Value


def as_a_product(shape: Shape, entries: Sequence[Value]) -> Block | None:
    """The block of these entries, if they are exactly some plain numbers times a whole array."""
    chains = [_products_in(entry) for entry in entries]
    if not all(chains) or not (home := home_of(chains[0][0].operands[1])):
        return None
    W, length = home[0], len(chains[0])
    if len(W.shape) not in (1, 2) or W.shape[0] != length or any(len(x) != length for x in chains):
        return None
    columns, rows = len(W.entries) // length, shape[: len(shape) + 1 - len(W.shape)]
    if rows + W.shape[1:] != shape or len(rows) > 1:
        return None
    for n, chain in enumerate(chains):
        if tuple(term.operands[1] for term in chain) != W.entries[n % columns :: columns]:
            return None
    # Each column of the result has a copy of X of its own.
    copies = [
        tuple(term.operands[0] for chain in chains[j::columns] for term in chain)
        for j in range(columns)
    ]
    if len({tuple(repr(x.data) for x in copy) for copy in copies}) > 1:
        return None
    X = Block("constant", (*rows, length), copies[0], details={"copies": copies})
    return Block("matmul", shape, tuple(entries), (X, W))


def _products_in(entry: Value) -> list[Value]:
    """The terms of x₁·w₁ + x₂·w₂ + …, with plain numbers for x. Empty for any other node."""
    terms = []
    while entry.op is ops.ADD:
        entry, last = entry.operands
        terms.append(last)
    terms = [entry, *reversed(terms)]
    fits = all(term.op is ops.MUL and term.operands[0].op is ops.LITERAL for term in terms)
    return terms if fits else []
