"""A graph as a lecturer writes it down: a few named formulas, and not a node for each operation.

`z = w*x + b` is two nodes and one formula. The nodes that get a symbol and a formula are the
stops. Every other node is written out inside the formula of the one node that uses it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from autograd import ops
from autograd.analysis import lettering, maths, notation
from autograd.analysis.graph import Graph
from autograd.analysis.maths import Maths
from autograd.display.latex.algebra import sum_of_products
from autograd.display.latex.naming import symbols_for

MOST_OPERATIONS = 9  # in one formula, so that it fits on a line
MOST_TERMS = 8  # of a weighted sum that are written out
_ARITHMETIC = (ops.ADD, ops.SUB, ops.NEG, ops.POS, ops.MUL, ops.DOT, ops.TOTAL)


class Local(NamedTuple):
    """The derivative of one formula by one of the symbols in it."""

    rule: Maths | None  # None if an operation of the user's own is involved
    number: float
    closed: bool  # whether every way through the formula meets a closed gate


class Outline:
    """Formulas for the nodes in `scope`. Those in `kept` get a symbol in any case.

    `givens` are the nodes that the formulas use, and that have only a number. Some nodes may have
    their `symbols` already, and a made-up one keeps clear of the names that are `taken`.
    """

    def __init__(
        self,
        graph: Graph,
        scope: Collection[int],
        kept: Collection[int],
        taken: Iterable[str] = (),
        symbols: Mapping[int, Maths] | None = None,
    ) -> None:
        self.graph = graph
        self._inner = sorted(i for i in scope if graph.operands[i])
        self._inline = self._written_inline(kept)
        self.stops = [i for i in self._inner if i not in self._inline]
        used = {j for i in self._inner for j in self._written_operands(i, scope)}
        # Another engine wraps each plain number in a node.
        self._numbers = {j for j in used - {*kept} if graph.is_constant(graph.values[j])}
        givens = used.union(kept).difference(self._inner, self._numbers)
        self.givens = sorted(givens, key=graph.born.__getitem__)
        unnamed = {*self.givens, *self.stops}.difference(symbols or ())
        self.symbols = {**symbols_for(graph, unnamed, taken), **(symbols or {})}

    def _written_inline(self, kept: Collection[int]) -> set[int]:
        graph, inline, sizes = self.graph, set[int](), dict[int, int]()
        for i in self._inner:
            node = graph.values[i]
            sizes[i] = max(1, len(node.operands) - 1)
            for slot, j, *_ in graph.edges[i]:
                if j not in sizes or j in kept or len(graph.users[j]) > 1:
                    continue
                if lettering.has_own_name(graph, j) or not self._has_rules(i, j):
                    continue
                # The argument of a function is where the chain rule is needed, so it gets a symbol
                # unless it is as plain as ŷ − y.
                is_argument = node.op not in _ARITHMETIC and (node.op, slot) != (ops.DIV, 0)
                is_plain = sizes[j] == 1 and graph.values[j].op in (ops.ADD, ops.SUB, ops.NEG)
                if is_plain if is_argument else sizes[i] + sizes[j] <= MOST_OPERATIONS:
                    inline.add(j)
                    sizes[i] += sizes[j]
        if len(inline) == len(self._inner) - 1:  # one formula alone would show no chain
            inline -= set(graph.operands[graph.root])
        return inline

    def _has_rules(self, *nodes: int) -> bool:
        return all(self.graph.values[i].op.is_built_in for i in nodes)

    def _written_operands(self, i: int, scope: Collection[int]) -> list[int]:
        """The operands that show in a node's formula, or in its derivatives within the scope."""
        graph, node, slots = self.graph, self.graph.values[i], []

        def note(slot: int) -> Maths:
            slots.append(slot)
            return maths.DOTS

        notation.formula(node.op, len(node.operands), note, MOST_TERMS)
        for edge in graph.edges[i]:
            if edge.operand in scope:
                slots.append(edge.slot)
                notation.rule(node, edge.slot, note)
        operands = (node.operands[slot] for slot in slots if slot != notation.RESULT)
        return [graph.number[v] for v in operands if v in graph.number]

    def definition(self, i: int) -> Maths:
        node = self.graph.values[i]
        written = notation.formula(node.op, len(node.operands), self._fill(i), MOST_TERMS)
        if node.op is ops.ADD and written.parts[0] == maths.number(0):  # as `sum` starts
            return written.parts[1]
        # Other engines write a − b as a + b·(−1), and a weighted sum without a bias adds 0.
        is_roundabout = self.graph.foreign or node.op is ops.DOT
        return sum_of_products([[written]]) if is_roundabout else written

    def _fill(self, i: int) -> notation.Fill:
        graph, node = self.graph, self.graph.values[i]

        def fill(slot: int) -> Maths:
            operand = node if slot == notation.RESULT else node.operands[slot]
            j = graph.number.get(operand)
            if j is None or j in self._numbers:
                return maths.constant(operand.data, notation.digits_for(node))
            return self.definition(j) if j in self._inline else self.symbols[j]

        return fill

    def locals(self, i: int, among: Collection[int]) -> dict[int, Local]:
        """The derivative of node i's formula by each of these nodes whose symbol is in it."""
        ways: dict[int, list[tuple[list[Maths | None], float, bool]]] = defaultdict(list)
        for slot, j, local, closed in self.graph.edges[i]:
            if j in among and j not in self._numbers:
                rule = notation.local_rule(self.graph, i, slot, self._fill(i))
                itself = {j: Local(maths.number(1), 1.0, False)}
                for k, inner in (self.locals(j, among) if j in self._inline else itself).items():
                    ways[k].append(
                        ([rule, inner.rule], local * inner.number, closed or inner.closed)
                    )
        found = {}
        for k, each in ways.items():
            products = [[factor for factor in factors if factor] for factors, _, _ in each]
            is_known = all(len(factors) == 2 for factors in products)
            open_ways = [number for _, number, closed in each if not closed]
            rule = sum_of_products(products) if is_known else None
            found[k] = Local(rule, sum(open_ways, 0.0), not open_ways)
        return found
