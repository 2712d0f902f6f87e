"""A quick reading of a graph: how it is joined up, and all its numbers.

It runs none of the engine's code, so it does not know what an operation computes. It can only tell
that a graph was built just like another, which a mirror has explained.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import astuple
from typing import NamedTuple

from autograd.capture.engines.fields import as_number
from autograd.capture.engines.reader import Node, Reader
from autograd.engine import Value
from autograd.origin import instruction_of, position_of
from autograd.support.objects import closure_values


class Outline(NamedTuple):
    """Nodes are numbered from the root. After theirs come the plain numbers that they keep."""

    makers: list[Hashable]  # for each node: its operation and its place, or a leaf's label
    operands: list[list[int]]
    nodes: list[Node]
    numbers: list[float]
    plain: dict[int, range]  # for a node that keeps plain numbers, where they are in `numbers`


def outline(reader: Reader, root: Node) -> Outline:
    reader.look_around()
    nodes, place = [root], {id(root): 0}
    makers: list[Hashable] = []
    all_operands, kept, places = [], {}, dict[Hashable, Hashable]()
    for node in nodes:  # which grows as operands are met
        maker, operands, plain = (
            _ours(node, places) if isinstance(node, Value) else _theirs(reader, node)
        )
        for operand in operands:
            if id(operand) not in place:
                place[id(operand)] = len(nodes)
                nodes.append(operand)
        if plain:
            kept[len(makers)] = plain
        makers.append(maker)
        all_operands.append([place[id(operand)] for operand in operands])
    found = Outline(makers, all_operands, nodes, list(map(reader.data, nodes)), {})
    for n, plain in kept.items():
        found.plain[n] = range(len(found.numbers), len(found.numbers) + len(plain))
        found.numbers.extend(plain)
    return found


_Reading = tuple[Hashable, Sequence[Node], Sequence[float]]


def _ours(node: Value, places: dict[Hashable, Hashable]) -> _Reading:
    """Python may run one call by another instruction later on, so places are compared instead."""
    if not node.operands:
        return (node.op, node.label), (), ()
    if (instruction := instruction_of(node)) not in places:
        places[instruction] = (at := position_of(node)) and astuple(at)
    return (node.op, places[instruction]), node.operands, ()


def _theirs(reader: Reader, node: Node) -> _Reading:
    items = reader.items(node)
    operands = [each for each in items if reader.is_node(each)]
    if not operands:
        return reader.label(node), (), ()
    step = getattr(node, reader.step or reader.backward_name, None)
    captured = closure_values(step)
    if len(operands) > 1 and captured:
        # A set's order is left to chance, but a closure always holds its variables in one order.
        order = {id(each): n for n, each in enumerate(captured)}
        operands.sort(key=lambda operand: order.get(id(operand), -1))
    others = (as_number(each) for each in (*items, *captured) if not reader.is_node(each))
    plain = [number for number in others if number is not None]
    return (reader.symbol(node), getattr(step, "__code__", None), len(plain)), operands, plain
