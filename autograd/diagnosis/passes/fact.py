"""What a check reports, and the phrases that the checks share."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from autograd import ops
from autograd.analysis import maths, notation
from autograd.analysis.formatting import number, printable
from autograd.analysis.graph import Graph
from autograd.analysis.source import Site, site_at
from autograd.analysis.wiring import Edge
from autograd.origin import Position, position


@dataclass(frozen=True)
class Fact:
    kind: str
    problem: bool  # False for a mere note
    node: int  # where the trouble starts
    message: str
    at: Position | None = None  # the line to look at, if it is not the node's own


def site_of(graph: Graph, fact: Fact) -> Site | None:
    """The line to show for a fact. If a library such as micrograd's made the node, its caller's."""
    origin = graph.mirror.origins[fact.node] if graph.mirror.origins else None
    if at := fact.at or (origin and origin.outside and position(*origin.outside)):
        return site_at(at)
    # If nothing saw the node being made, the line that made its network is the nearest.
    path = graph.paths[fact.node]
    made = (graph.sites[w] for w in graph.weights if path and graph.paths[w] == path)
    return graph.sites[fact.node] or next(made, None)


def name(graph: Graph, i: int) -> str:
    return printable(graph.names[i], 60)


def some(names: Sequence[str]) -> str:
    """The names as a phrase. A long list is cut short, as in `a, b, c and 4 more`."""
    if len(names) > 4:
        return f"{', '.join(names[:3])} and {len(names) - 3:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def computation(graph: Graph, i: int) -> str:
    """How node i was computed, as in `h = log(x) (with x = -1)`."""
    node, digits = graph.values[i], notation.digits_for(graph.values[i])
    operands = (v for v in dict.fromkeys(node.operands) if v.op is not ops.LITERAL)
    given = [f"{name(graph, graph.number[v])} = {number(v.data, digits)}" for v in operands]
    written = maths.write(notation.definition(graph, i), maths.TEXT)
    if graph.stems[i] and _bare(name(graph, i)) != _bare(written):
        written = f"{name(graph, i)} = {written}"
    return f"{written} (with {some(given)})" if given else written


def _bare(expression: str) -> str:
    return re.sub(r"[\s*·^]", "", expression).replace("−", "-")


def by_line(graph: Graph, nodes: Iterable[int]) -> list[list[int]]:
    """The nodes, grouped by the expression that made them, since each group has one cause."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for i in nodes:
        groups[graph.sites[i], graph.values[i].op.name].append(i)
    return list(groups.values())


def reachable(graph: Graph, is_open: Callable[[int, Edge], object], start: int = -1) -> list[bool]:
    """Which nodes `start`, by default the root, leads to over the edges that `is_open` accepts."""
    reached = [False] * len(graph)
    reached[start] = True
    for i in reversed(range(len(graph))):
        if reached[i]:
            for edge in graph.edges[i]:
                if not reached[edge.operand] and is_open(i, edge):
                    reached[edge.operand] = True
    return reached


def is_penalty(graph: Graph, i: int) -> bool:
    """Whether node `i` is w², |w| or Σw², which would hide what the loss itself sends to w."""
    node = graph.values[i]
    op, operands = node.op, node.operands
    if op in (ops.MUL, ops.DOT):  # its first product is that of a node with itself
        is_a_size = len(operands) > 1 and operands[0] is operands[len(operands) // 2]
    else:
        is_a_size = op in (ops.POW, ops.ABS)
    return is_a_size and not operands[0].operands
