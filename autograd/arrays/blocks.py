"""The record of array calls: which `Value`s are the entries of one array, and what made them.

A NumPy array can be sliced, reshaped and written to behind our back. So the record is kept on the
entries: each knows its home, which is a block and a place in it. When an array goes into a call,
its entries show whether it still is such a block, or is a rearrangement of some.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from autograd import ops
from autograd.engine import Value, apply, literal

Shape = tuple[int, ...]


@dataclass(eq=False, slots=True)
class Block:
    """An array as it was at one time. Its entries are in a tuple, since Python's garbage collector
    cannot see into a NumPy array.

    `kind` is an entry of the table in `rules.py`, or else one of these:
    leaves; constant, for plain numbers; move, for copies of other blocks' entries; and scalars,
    for entries that were computed one by one.
    """

    kind: str
    shape: Shape
    entries: tuple[Value, ...]
    inputs: tuple[Block, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)  # such as a sum's axes


def home_of(node: object) -> tuple[Block, int] | None:
    return getattr(node, "_home", None) if isinstance(node, Value) else None


def settled(block: Block) -> Block:
    """Make the block the home of its entries."""
    for place, entry in enumerate(block.entries):
        if entry.op is not ops.LITERAL:
            vars(entry)["_home"] = block, place
    return block


def node(op: Any, *operands: Value) -> Value:
    """An operation on entries. On plain numbers alone, it gives a plain number."""
    for operand in operands:
        if operand.op is not ops.LITERAL:
            return apply(op, operands)
    return literal(op.value(*[operand.data for operand in operands]))


def block_of(
    shape: Shape, entries: Sequence[Value], recognise: Callable[..., Block | None] | None = None
) -> Block:
    """The block that has just these entries. `recognise` may know what made unknown ones."""
    variable = [entry for entry in entries if entry.op is not ops.LITERAL]
    if not variable:
        return Block("constant", shape, tuple(entries))
    home = home_of(variable[0])
    if home and home[0].shape == shape and home[0].entries == tuple(entries):
        return home[0]
    if len(set(variable)) == len(entries) and not any(map(home_of, variable)):
        are_leaves = not any(entry.operands for entry in entries)
        found = recognise(shape, entries) if recognise else None
        return settled(found or Block("leaves" if are_leaves else "scalars", shape, tuple(entries)))
    return moved(shape, entries)


def moved(shape: Shape, entries: Sequence[Value]) -> Block:
    """Each entry gets a copy, even padding, so that each place has a gradient of its own."""
    return settled(Block("move", shape, tuple([apply(ops.POS, (entry,)) for entry in entries])))
