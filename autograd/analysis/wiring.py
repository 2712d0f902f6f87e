"""A graph as plain lists. Nodes are numbered in topological order, so the root is the last."""

from __future__ import annotations

import math
import traceback
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any, NamedTuple

from autograd.analysis.source import Site, site_at
from autograd.capture.engines.dialect import Dialect
from autograd.capture.engines.mirror import Limit, mirror
from autograd.capture.programs.births import Origins
from autograd.capture.programs.recorder import Failure
from autograd.capture.programs.variables import Holder, Variables
from autograd.engine import Value
from autograd.interop.by_hand import local_derivatives
from autograd.ops import ADD, LITERAL
from autograd.origin import Position, birth_of, instruction_of, position_of
from autograd.support.parameters import is_parameter

TYPED_DIGITS = 4  # people rarely type more, and a random weight has about 16


class Edge(NamedTuple):
    slot: int  # which of the node's operands, literals counted
    operand: int
    local: float
    closed: bool  # a gate's edge with local derivative 0


_new_edge = partial(tuple.__new__, Edge)  # as `Edge._make`, in half the time


class Wiring:
    """What is joined to what, and where and when each node was made. `Graph` adds the meaning."""

    def __init__(
        self,
        root: Any,
        origins: Origins | None = None,
        dialect: Dialect | None = None,
        limit: Limit | None = None,
        variables: Variables | None = None,
    ) -> None:
        # `nodes` are the user's objects. `values` are their twins, with the numbers of the pass.
        self.mirror = mirror(root, origins, dialect, limit)
        self.nodes, self.values = self.mirror.nodes, self.mirror.values
        self.foreign = self.mirror.foreign
        self.root = len(self.nodes) - 1
        self.number = {value: i for i, value in enumerate(self.values)}
        died_in = traceback.walk_tb(root.error.__traceback__ if isinstance(root, Failure) else None)
        self._variables = variables or Variables(
            next((frame for frame, _ in reversed([*died_in])), None)
        )

    def __len__(self) -> int:
        return len(self.nodes)

    def held(self, i: int) -> float:
        """The gradient that the user's node holds now."""
        return self.mirror.reader.grad(self.nodes[i])

    def require_one_pass(self) -> None:
        """Refuse a graph in which an update has mixed new numbers with old ones for good."""
        if self.mirror.mixed:
            raise ValueError(
                "a .data has changed since this graph was built, and it has not kept the old "
                "number. Look at it before you update the weights, or run the forward pass again"
            )

    @cached_property
    def operands(self) -> list[list[int]]:
        number = self.number
        return [[number[v] for v in node.operands if v.op is not LITERAL] for node in self.values]

    @cached_property
    def leaves(self) -> list[int]:
        return [i for i, node in enumerate(self.values) if not node.operands]

    @cached_property
    def users(self) -> list[list[int]]:
        """The nodes that each node is an operand of."""
        users: list[list[int]] = [[] for _ in self.nodes]
        for i, operands in enumerate(self.operands):
            for operand in operands:
                users[operand].append(i)
        return users

    def downstream(self, nodes: Iterable[int]) -> set[int]:
        """These nodes, and all that are computed from them."""
        found = set(nodes)
        for i in range(min(found, default=len(self)), len(self)):
            if not found.isdisjoint(self.operands[i]):
                found.add(i)
        return found

    @cached_property
    def edges(self) -> list[list[Edge]]:
        return [self.edges_of(i) for i in range(len(self))]

    def edges_of(self, i: int) -> list[Edge]:
        node, number = self.values[i], self.number
        op = node.op
        return [
            _new_edge((slot, number[operand], local, op.gate and op.closes(local)))
            for slot, (operand, local) in enumerate(zip(node.operands, local_derivatives(node)))
            if operand.op is not LITERAL
        ]

    @cached_property
    def sites(self) -> list[Site | None]:
        by_position: dict[Position | None, Site | None] = {None: None}
        by_instruction: dict[tuple[int, int], Site | None] = {}
        sites = []
        for node in self.values:
            key = instruction_of(node)
            if key not in by_instruction:
                at = position_of(node)
                if at and at not in by_position:
                    by_position[at] = site_at(at)
                by_instruction[key] = by_position[at]
            sites.append(by_instruction[key])
        return sites

    def recorded_site(self, i: int) -> Site | None:
        """A site to compare nodes by. Without a recorder, only the few in variables have one."""
        return self.sites[i] if self.recorded_births else None

    @cached_property
    def from_formula(self) -> bool:
        """Whether it was read from a typed formula, in which there are no variables or loops."""
        return any(site and site.file == "formula" for site in set(self.sites))

    @cached_property
    def held_nodes(self) -> dict[int, list[Holder]]:
        """All of this engine's nodes that the user's variables lead to, by `id`."""
        held = self.mirror.held
        if held is not None:
            return held
        return self._variables.holding(
            self.mirror.reader.family, set(map(id, self.nodes)), self.nodes[-1]
        )

    @cached_property
    def holders(self) -> dict[int, list[Holder]]:
        """The ways to get at a node from the user's variables, the likeliest first."""
        held = self.held_nodes
        return {i: held[id(node)] for i, node in enumerate(self.nodes) if id(node) in held}

    @cached_property
    def recorded_births(self) -> list[int] | None:
        """A number for each node, larger if it was made later. None if nothing saw them made."""
        births = [origin and origin.born for origin in self.mirror.origins]
        births = (
            births
            if any(births)
            else [birth_of(node) if isinstance(node, Value) else None for node in self.nodes]
        )
        if any(born is None for born, inner in zip(births[:-1], self.operands) if inner):
            return None
        known = [-1 if born is None else born for born in births]  # a loaded weight is old
        return [*known[:-1], max(known) + 1]

    @cached_property
    def born(self) -> list[int]:
        """Each node's place in the order of creation."""
        births = self.recorded_births
        order = (
            sorted(range(len(self)), key=births.__getitem__) if births else self._deepest_first()
        )
        places = [0] * len(self)
        for place, i in enumerate(order):
            places[i] = place
        return places

    def _deepest_first(self) -> list[int]:
        """The likeliest order: in `term + loss`, the operand with more behind it is the older."""
        depths: list[int] = []
        # The length of the chain of + that ends at each node. A running total has a longer one
        # than its newest term, and is the older.
        sums: list[int] = []
        for node, operands in zip(self.values, self.operands):
            depths.append(1 + max([depths[j] for j in operands], default=0))
            sums.append((node.op is ADD) * (1 + max([sums[j] for j in operands], default=0)))
        order, seen, stack = [], set(), [(self.root, False)]
        while stack:
            i, done = stack.pop()
            if done:
                order.append(i)
            elif i not in seen:
                seen.add(i)
                operands = sorted(
                    self.operands[i], key=lambda j: (-sums[j] * bool(sums[i]), -depths[j])
                )
                stack += [(i, True), *((j, False) for j in reversed(operands))]
        return order

    @cached_property
    def intermediates(self) -> set[int]:
        """Nodes that another engine made inside an operation, as the negation in its a - b."""
        calls = [origin and origin.call for origin in self.mirror.origins]
        pairs = ((i, j) for i, call in enumerate(calls) if call for j in self.operands[i])
        return {j for i, j in pairs if calls[j] == calls[i]}

    @cached_property
    def loose(self) -> set[int]:
        """Leaves that are used once and go by no name. Most are plain numbers, wrapped."""
        return {
            i
            for i in self.leaves
            if len(self.users[i]) == 1
            and not (self.values[i].label or i in self.holders or is_parameter(self.values[i]))
            and not ((site := self.sites[i]) and site.target)
        }

    @cached_property
    def constants(self) -> set[Value]:
        """The loose leaves that are not random weights: their numbers repeat, or look typed.

        A number looks typed if it has few digits, or if its reciprocal does, as in `x / 3`.
        """
        times = Counter(self.values[i].data for i in self.loose)

        def is_short(x: float) -> bool:
            return math.isclose(x, float(f"{x:.{TYPED_DIGITS}g}"), rel_tol=1e-12)

        leaves = (self.values[i] for i in self.loose)
        return {v for v in leaves if times[v.data] > 1 or is_short(v.data) or is_short(1 / v.data)}

    def is_constant(self, node: Value) -> bool:
        return node.op is LITERAL or node in self.constants
