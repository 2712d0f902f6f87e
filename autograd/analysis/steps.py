"""The chain rule, written down edge by edge, in either direction. Every view presents this."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple

from autograd import ieee
from autograd.analysis.graph import Graph
from autograd.interop.by_hand import handed_back

# How far a gradient may be from ours, as a share of the sizes of the terms that it adds up.
ROUNDING = 1e-9  # ample for a million terms, added in any order, that each round by 1e-16
FOREIGN_ROUNDING = 1e-4  # another engine may use float32, or read a slightly updated weight


class Entry(NamedTuple):
    """One use of the chain rule: `total` is the receiver's derivative with `contribution` added."""

    node: int
    slot: int
    operand: int
    upstream: float  # the giver's derivative
    local: float
    contribution: float
    total: float
    closed: bool  # this edge is a closed gate, or no open path leads to it: it contributes nothing

    @property
    def giver(self) -> int:
        return self.node

    @property
    def receiver(self) -> int:
        return self.operand


_new_entry = partial(tuple.__new__, Entry)  # as `Entry._make`, in half the time


class ForwardEntry(Entry):
    """In forward mode, the same edge is crossed the other way."""

    __slots__ = ()

    @property
    def giver(self) -> int:
        return self.operand

    @property
    def receiver(self) -> int:
        return self.node


@dataclass(frozen=True)
class Sweep:
    """A pass over every edge. It starts from the `seed`, whose own derivative is 1."""

    graph: Graph
    seed: int
    entries: list[Entry]
    derivatives: list[float]  # of this pass alone, whatever the nodes' `.grad` hold
    reached: list[bool]  # whether an open path joins the node to the seed

    is_forward: ClassVar[bool] = False
    attribute: ClassVar[str] = "grad"  # what a node's derivative is called, as in `x.grad`

    @cached_property
    def into(self) -> list[list[int]]:
        """For each node, the numbers of the entries that add to its derivative."""
        into: list[list[int]] = [[] for _ in self.derivatives]
        receiver = attrgetter("node" if self.is_forward else "operand")
        for n, i in enumerate(map(receiver, self.entries)):
            into[i].append(n)
        return into

    @property
    def backward(self) -> BackwardPass:
        """The same graph in reverse mode, which is what the findings examine."""
        return self if isinstance(self, BackwardPass) else backward_pass(self.graph)

    def at_the_start(self, i: int) -> float | None:
        """A node's derivative before any step. None if it has to wait for one."""
        return 1.0 if i == self.seed else None if self.into[i] else 0.0

    def ends(self, i: int) -> tuple[int, int]:
        """Node i's derivative is that of the first of these nodes by the second."""
        return (i, self.seed) if self.is_forward else (self.seed, i)


class ForwardPass(Sweep):
    """Forward mode. Each node gets its tangent, ∂node/∂seed."""

    is_forward, attribute = True, "tangent"


class BackwardPass(Sweep):
    """Reverse mode. The seed is the root, and each node gets its gradient, ∂root/∂node."""

    @property
    def grads(self) -> list[float]:
        return self.derivatives

    def gives(self, i: int, grad: float) -> bool:
        """Whether this is node i's gradient, but for the rounding of a sum in another order."""
        terms = sum(abs(self.entries[n].contribution) for n in self.into[i])
        share = FOREIGN_ROUNDING if self.graph.foreign else ROUNDING
        rounding = share * terms if math.isfinite(terms) else 0.0
        return ieee.same(grad, self.grads[i]) or abs(grad - self.grads[i]) <= rounding


def backward_pass(graph: Graph) -> BackwardPass:
    """The same sums as `Value.backward`, in the same order, kept on paper."""
    grads, reached = [0.0] * len(graph), [False] * len(graph)
    grads[graph.root], reached[graph.root] = 1.0, True
    entries = []
    for node in reversed(range(len(graph))):
        upstream, value = grads[node], graph.values[node]
        by_closure = handed_back(value, upstream) if value.op.by_hand else None
        for slot, operand, local, closed in graph.edges[node]:
            closed = closed or not reached[node]
            share = 0.0 if closed else by_closure[slot] if by_closure else upstream * local
            grads[operand] = total = grads[operand] + share
            if not closed:
                reached[operand] = True
            entries.append(_new_entry((node, slot, operand, upstream, local, share, total, closed)))
    return BackwardPass(graph, graph.root, entries, grads, reached)


def forward_pass(graph: Graph, seed: int) -> ForwardPass:
    """The mirror image of `backward_pass`, from the same local derivatives."""
    tangents, reached = [0.0] * len(graph), [False] * len(graph)
    tangents[seed], reached[seed] = 1.0, True
    entries: list[Entry] = []
    for node in range(len(graph)):
        for slot, operand, local, closed in graph.edges[node]:
            upstream, closed = tangents[operand], closed or not reached[operand]
            contribution = 0.0 if closed else upstream * local
            tangents[node] += contribution
            reached[node] |= not closed
            numbers = upstream, local, contribution, tangents[node]
            entries.append(ForwardEntry(node, slot, operand, *numbers, closed))
    return ForwardPass(graph, seed, entries, tangents, reached)


def sweep(graph: Graph, tangent: Any = None) -> Sweep:
    """Forward mode from `tangent`, which is a node or a node's name. Without one, reverse mode."""
    if tangent is None:
        return backward_pass(graph)
    if (seed := graph.find(tangent)) is None:
        raise ValueError(
            "forward mode must start from a node of this graph, and the root does not depend on "
            "that one. Its derivative is 0"
        )
    return forward_pass(graph, seed)
