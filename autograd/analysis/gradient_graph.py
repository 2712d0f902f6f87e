"""The backward pass as a graph of its own, whose root is one gradient."""

from __future__ import annotations

import itertools
from typing import Any

from autograd.analysis.gradient_names import written
from autograd.analysis.graph import Graph
from autograd.analysis.structure import Structure
from autograd.calculus import gradients
from autograd.capture.engines.mirror import Limit
from autograd.engine import Value, topological_order
from autograd.origin import Scope, position_of, set_origin
from autograd.support.gradient_notes import gradient_note

SCOPE = "backward pass"


class GradientGraph(Graph):
    """The graph of ∂root/∂by. The nodes that it takes from the `first` graph keep their names.

    It is built on that graph's twins, so it does not matter whose engine made it.
    """

    def __init__(self, first: Graph, by: int, limit: Limit | None = None) -> None:
        first.require_one_pass()
        (root,) = gradients(first.values[first.root], [first.values[by]])
        _place_new_nodes(root, first)
        super().__init__(root, limit=limit)
        self._first, self.from_formula = first, first.from_formula
        self.differentiated, self.stop, self.must_be_zero = (first, by), first.stop, []
        # For each node that the first graph has too, its number there.
        self.kept = {i: first.number[v] for i, v in enumerate(self.nodes) if v in first.number}
        self.where = {i: first.where[j] for i, j in self.kept.items() if j in first.where}
        self._name_nodes(first)
        # It holds pieces of the first graph, and their mirror image, which would pass for more.
        self.structure = Structure(self).without_parts()

    def name_of_stranger(self, node: Any) -> str:
        first = self._first
        return (
            first.names[first.number[node]]
            if node in first.number
            else first.name_of_stranger(node)
        )

    def _name_nodes(self, first: Graph) -> None:
        taken = {*first.names, *first.keys}
        made_up = (name for n in itertools.count(1) if (name := f"v{n}") not in taken)
        self.stems, self.keys, self.names = ([""] * len(self) for _ in range(3))
        self.gradients = {}
        for i in sorted(range(len(self)), key=self.born.__getitem__):
            if (j := self.kept.get(i)) is not None:
                self.stems[i], self.keys[i] = first.stems[j], first.keys[j]
                self.names[i] = first.names[j]
                self.gradients |= {i: first.gradients[j]} if j in first.gradients else {}
                continue
            if note := gradient_note(self.nodes[i]):
                by = first.names[first.number[note.by]]
                self.gradients[i] = first.derivative_names(first.root, by, not note.by.operands)
                self.stems[i] = written(self.gradients[i])
            self.keys[i] = self.names[i] = self.stems[i] or next(made_up)


def _place_new_nodes(root: Value, first: Graph) -> None:
    """They go into one scope. Each gets the source line of the node whose rule it works out."""
    scope = Scope(SCOPE, None)
    leads_to: dict[Value, Value] = {}  # for each new node, the first graph's node that it serves
    for node in reversed(topological_order(root, skip=first.number)):
        note = gradient_note(node)
        served = note.by if note else leads_to[node]
        leads_to |= dict.fromkeys(node.operands, served)
        users = first.users[first.number[served]]
        # With several users, the node may belong to the rule of any of them.
        source = first.values[users[0]] if len(set(users)) == 1 else served
        set_origin(node, position_of(source), scope=scope)
