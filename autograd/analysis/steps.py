"""The backward pass, written down edge by edge. Every view of a backward pass presents this."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from autograd.analysis.graph import Graph


class Entry(NamedTuple):
    """One use of the chain rule: `total` is the operand's gradient with `contribution` added."""

    node: int
    slot: int
    operand: int
    upstream: float
    local: float
    contribution: float
    total: float
    closed: bool  # this edge is a closed gate, or lies behind one: it contributes nothing


@dataclass(frozen=True)
class BackwardPass:
    graph: Graph
    entries: list[Entry]
    grads: list[float]  # this pass alone, whatever the nodes' `.grad` hold
    reached: list[bool]  # whether an open path leads to the node


def backward_pass(graph: Graph) -> BackwardPass:
    """The same sums as `Value.backward`, in the same order, kept on paper."""
    grads, reached = [0.0] * len(graph), [False] * len(graph)
    grads[graph.root], reached[graph.root] = 1.0, True
    entries = []
    for node in reversed(range(len(graph))):
        upstream = grads[node]
        for slot, operand, local, closed in graph.edges[node]:
            closed = closed or not reached[node]
            contribution = 0.0 if closed else upstream * local
            grads[operand] += contribution
            reached[operand] |= not closed
            entries.append(
                Entry(node, slot, operand, upstream, local, contribution, grads[operand], closed)
            )
    return BackwardPass(graph, entries, grads, reached)
