"""A graph's pass with other numbers in its leaves. The user's own nodes are not touched."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence

from autograd import ops
from autograd.analysis.evaluate import Evaluation, Instruction, Shape, evaluate
from autograd.analysis.formatting import printable
from autograd.analysis.graph import Graph
from autograd.engine import literal, new_node
from autograd.support.parameters import is_parameter, mark_parameter

# What a graph knows that does not depend on its numbers, and that its twins could not work out.
_KEPT = """names keys stems gradients sites paths holders born weights must_be_zero operands leaves
users"""


def unrepeatable(graph: Graph) -> int | None:
    """The first node whose operation only the user's own code can run, if there is one."""
    inner = (i for i, node in enumerate(graph.values) if node.operands)
    return next(
        (i for i in inner if not (graph.values[i].op.value and graph.values[i].op.rule)), None
    )


class Replay:
    """Python's own `if`s are not taken again: only the recorded operations are.

    Each method takes new numbers for some of the leaves, by their place in the graph.
    """

    def __init__(self, graph: Graph) -> None:
        if (i := unrepeatable(graph)) is not None:
            name = printable(graph.names[i])
            raise ValueError(
                f"{name} was not made by a known operation, so it cannot be made again"
            )
        inner = [node for node in graph.values if node.operands]
        literals = [v for node in inner for v in node.operands if v.op is ops.LITERAL]
        given = list(dict.fromkeys([*literals, *(graph.values[i] for i in graph.leaves)]))
        slot_of = {node: slot for slot, node in enumerate([*given, *inner])}
        instructions = [
            Instruction(v.op, tuple(map(slot_of.__getitem__, v.operands))) for v in inner
        ]
        self.shape, self.given = Shape(len(given), instructions), given
        self.numbers: Sequence[float] = [node.data for node in given]
        self.slots = [slot_of[node] for node in graph.values]  # one for each node of the graph
        self._graph = graph

    def holding(self, numbers: Sequence[float]) -> Replay:
        """Another pass of the same shape. It has a number for each of the `given` nodes."""
        other = copy.copy(self)
        other.numbers = numbers
        return other

    def values(self, leaves: Mapping[int, float]) -> list[float]:
        """One for each node of the graph."""
        values = self.evaluate(leaves).values
        return [values[slot] for slot in self.slots]

    def loss(self, leaves: Mapping[int, float]) -> float:
        return self.evaluate(leaves).values[-1]

    def graph(self, leaves: Mapping[int, float]) -> Graph:
        """The whole pass, for the tools that read a graph."""
        found, old = self.evaluate(leaves), self._graph
        twins = {v: literal(x) for v, x in zip(self.given, found.values) if v.op is ops.LITERAL}
        for node, slot in zip(old.values, self.slots):
            operands = tuple([twins[v] for v in node.operands])
            partials = found.partials(slot) if operands else ()
            numbers = [operand.data for operand in ops.addends(node.op, operands)]
            twins[node] = new_node(node.op, found.values[slot], operands, partials, numbers)
            if is_parameter(node):
                mark_parameter(twins[node])
        again = Graph(twins[old.values[old.root]])
        vars(again).update({name: getattr(old, name) for name in _KEPT.split()})
        again.structure = old.structure.on(again)
        return again

    def evaluate(self, leaves: Mapping[int, float]) -> Evaluation:
        numbers = list(self.numbers)
        for i, number in leaves.items():
            if self.slots[i] >= len(numbers):
                name = printable(self._graph.names[i])
                raise ValueError(f"{name} is computed. Only a leaf can be set")
            numbers[self.slots[i]] = number
        return evaluate(self.shape, numbers)
