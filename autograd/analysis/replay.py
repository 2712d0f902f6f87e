"""The same graph with another number in one leaf. The user's own nodes are not touched."""

from __future__ import annotations

from autograd.analysis.formatting import printable
from autograd.analysis.graph import Graph
from autograd.engine import Value, apply
from autograd.parameters import is_parameter, mark_parameter


def replayed(graph: Graph, leaf: int, number: float) -> Graph:
    """Python's own `if`s are not taken again: only the recorded operations are."""
    if graph.operands[leaf]:
        raise ValueError(f"{printable(graph.names[leaf])} is computed. Only a leaf can be set")
    twins: dict[Value, Value] = {}
    for i, node in enumerate(graph.values):
        if not node.operands:
            twins[node] = Value(number if i == leaf else node.data)
            if is_parameter(node):
                mark_parameter(twins[node])
        elif node.op.value and node.op.rule:
            twins[node] = apply(node.op, tuple([twins.get(v, v) for v in node.operands]))
        else:
            name = printable(graph.names[i])
            raise ValueError(f"{name} was built by hand, so it cannot be computed again")
    again = Graph(twins[graph.values[graph.root]])
    for kept in ("names", "keys", "stems", "sites", "paths", "holders", "born"):
        setattr(again, kept, getattr(graph, kept))
    return again
