"""A gradient split by sample, and by the iterations of a loop."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from autograd.analysis.steps import BackwardPass
from autograd.analysis.structure.loops import FEWEST


class Shares(NamedTuple):
    parts: list[float]
    rest: float | None  # what belongs to no part, such as a penalty. None if no such path exists


def by_sample(record: BackwardPass, target: int) -> Shares:
    """A sample's share is its loss's gradient times that loss's own derivative by the target."""
    graph, ends = record.graph, record.graph.structure.samples.ends
    if not ends:
        return Shares([], None)
    sample_of = {i: sample for sample, nodes in enumerate(ends) for i in nodes}
    parts, slopes = [0.0] * len(ends), {target: 1.0}
    for i in range(target, len(graph)):
        edges = [e for e in graph.edges[i] if e.operand in slopes and not e.closed]
        if edges and record.reached[i]:
            slopes[i] = sum(edge.local * slopes[edge.operand] for edge in edges)
        if i in sample_of and i in slopes:
            parts[sample_of[i]] += record.grads[i] * slopes.pop(i)
    return Shares(parts, slopes.get(graph.root))


def by_iteration(record: BackwardPass, target: int) -> Shares:
    """What each turn of the loop adds to the gradient. Empty unless several use the node."""
    iterations = record.graph.structure.iterations
    sums: dict[int | None, float] = defaultdict(float)
    for entry in (record.entries[n] for n in record.into[target]):
        sums[iterations.get(entry.node)] += entry.contribution
    rest = sums.pop(None, None)
    if len(sums) < FEWEST:
        return Shares([], None)
    return Shares([sums[turn] for turn in range(max(iterations.values()) + 1)], rest)
