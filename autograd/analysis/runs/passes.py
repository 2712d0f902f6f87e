"""The passes that a run keeps. Each is a shape and its numbers, and many share one shape.

Mirroring a graph takes long. So a later pass is first outlined, and if a known shape gives all of
its values again, only its numbers are kept.
"""

from __future__ import annotations

import math
import weakref
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from autograd import ieee, ops
from autograd.analysis.graph import Graph
from autograd.analysis.replay import Replay, unrepeatable
from autograd.capture.engines.outline import Outline, outline
from autograd.capture.engines.reader import Node, Reader
from autograd.capture.programs.births import Origins
from autograd.capture.programs.variables import Holder

# How far a value that we work out may be from the program's. Its engine may use another formula.
SAME_VALUE, NEAR_ZERO = 1e-7, 1e-12
MIRRORING = 5  # times longer than it takes to read and lay out a graph of our own
_UNNAMED = 0  # in place of the `id` of a leaf that no variable led to in the first pass


class PassShape:
    """The graph of the first pass that had this shape. `column_of` is for its followed leaves."""

    def __init__(self, graph: Graph, column_of: dict[int, int]) -> None:
        self.graph, self.column_of = graph, column_of
        self.size = sum(len(node.operands) for node in graph.values)
        self.cost = self.size * (MIRRORING if graph.foreign else 1)

    @cached_property
    def replay(self) -> Replay | None:
        """None if only the user's code can run it."""
        return Replay(self.graph) if unrepeatable(self.graph) is None else None


@dataclass(frozen=True, eq=False)
class Pass:
    shape: PassShape
    numbers: Sequence[float] | None = None  # for its replay. None stands for the graph's own
    part: str = ""  # where a step had more samples than this pass, it says which these are

    @property
    def replay(self) -> Replay | None:
        replay = self.shape.replay
        return replay.holding(self.numbers) if replay and self.numbers else replay

    def graph(self) -> Graph:
        """The whole pass, for the tools that read a graph."""
        return replay.graph({}) if self.numbers and (replay := self.replay) else self.shape.graph

    def plain_numbers(self) -> tuple[float, ...]:
        """Its data and constants: all but the numbers of the leaves that are used as weights."""
        if not (replay := self.replay):
            return ()
        graph = self.shape.graph
        followed = {replay.slots[i] for i in graph.weights or self.shape.column_of}
        return tuple(x for slot, x in enumerate(replay.numbers) if slot not in followed)


class _Reading:
    """Where, in the outline of a pass that has a certain shape, each number of that shape is."""

    def __init__(self, graph: Graph, replay: Replay, seen: Outline, leaves: list[int]) -> None:
        self.makers, self.operands, self.leaves = seen.makers, seen.operands, leaves
        place = {id(node): n for n, node in enumerate(seen.nodes)}
        sources = {v: place[id(node)] for v, node in zip(graph.values, graph.nodes)}
        self._checked = [(slot, sources[v]) for v, slot in zip(graph.values, replay.slots)]
        taken = set(sources.values())
        for node in graph.values:
            for literal in (v for v in node.operands if v.op is ops.LITERAL and v not in sources):
                # Another engine wraps a plain number in a node, or keeps it beside the operands.
                near = (*seen.operands[sources[node]], *seen.plain.get(sources[node], ()))
                same = (n for n in near if ieee.same(seen.numbers[n], literal.data))
                found = place.get(id(literal)) or next((n for n in same if n not in taken), 0)
                if found:
                    sources[literal] = found
                    taken.add(found)
        self._sources = [sources.get(v) for v in replay.given]
        # The rule of a power is written out with its exponent, so that is a part of the shape.
        exponents = {node.operands[1] for node in graph.values if node.op is ops.POW}
        self._fixed = [
            n for n, v in enumerate(replay.given) if v in exponents - graph.number.keys()
        ]
        self._replay = replay

    def fits(self, seen: Outline, leaves: list[int]) -> bool:
        """A leaf that has a name must be the same one, unless it was made anew for this pass."""
        alike = seen.operands == self.operands and seen.makers == self.makers
        return alike and all(b in (a, _UNNAMED) for a, b in zip(self.leaves, leaves))

    def numbers_in(self, seen: Outline) -> Sequence[float] | None:
        """None unless the shape, with these numbers, gives every value that the program had."""
        own, theirs = self._replay.numbers, seen.numbers
        numbers = array("d", [x if n is None else theirs[n] for x, n in zip(own, self._sources)])
        if any(numbers[slot] != own[slot] for slot in self._fixed):
            return None
        values = self._replay.holding(numbers).evaluate({}).values
        different = ((values[slot], theirs[n]) for slot, n in self._checked)
        return numbers if all(a == b or is_close(a, b) for a, b in different) else None


def is_close(a: float, b: float) -> bool:
    return ieee.same(a, b) or math.isclose(a, b, rel_tol=SAME_VALUE, abs_tol=NEAR_ZERO)


class Keeper:
    """Reads one run's passes. `first` is its first graph, and `columns` are the followed leaves."""

    def __init__(self, first: Graph, columns: list[Node]) -> None:
        self._reader: Reader = first.mirror.reader
        self._columns, self._holders = columns, first.held_nodes
        # A shape is forgotten along with the last pass that has it.
        self._readings = weakref.WeakKeyDictionary[PassShape, _Reading]()
        self.is_varied = False  # whether a later pass has had a shape of its own
        self.first = Pass(self.shape_of(first, columns))
        self._learn(self.first.shape, outline(self._reader, first.nodes[-1]), columns)

    def read(self, root: Node, nodes: list[Node], origins: Origins) -> Pass | None:
        """The pass behind `root`, where the columns now have these `nodes`.

        None if it can no longer be read, as when its engine has let go of the graph.
        """
        seen = outline(self._reader, root)
        leaves = self._leaves_in(seen, nodes)
        for shape, reading in self._readings.items():
            lacks_lines = origins and shape.graph.foreign and not shape.graph.mirror.origins
            is_usable = not lacks_lines and reading.fits(seen, leaves)
            if is_usable and (numbers := reading.numbers_in(seen)):
                return Pass(shape, numbers)
        graph = Graph(root, origins)
        if graph.mirror.mixed or len(graph) == 1 < len(self.first.shape.graph):
            return None
        self._name_leaves(graph, nodes)
        self.is_varied = self.is_varied or not any(
            reading.fits(seen, leaves) for reading in self._readings.values()
        )
        self._learn(shape := self.shape_of(graph, nodes), seen, nodes)
        return Pass(shape)

    def shape_of(self, graph: Graph, nodes: list[Node]) -> PassShape:
        columns = {id(node): c for c, node in enumerate(nodes)}
        followed = (i for i, node in enumerate(graph.nodes) if id(node) in columns)
        graph.must_be_zero = []  # whole steps show uncleared gradients better than one pass can
        return PassShape(graph, {i: columns[id(graph.nodes[i])] for i in followed})

    def _name_leaves(self, graph: Graph, nodes: list[Node]) -> None:
        """The program's variables may have moved on, so leaves keep their first names."""
        holders: Mapping[int, list[Holder]] = self._holders
        renewed = {id(new): id(old) for old, new in zip(self._columns, nodes)}
        keys = (id(graph.nodes[i]) for i in graph.leaves)
        graph.held_nodes = {
            key: holders[first] for key in keys if (first := renewed.get(key, key)) in holders
        }

    def _learn(self, shape: PassShape, seen: Outline, nodes: list[Node]) -> None:
        """Other passes can share a shape if our own table of operations gives all its values."""
        graph, in_outline = shape.graph, set(map(id, seen.nodes))
        is_ours = all(v.op.is_built_in for v in graph.values if v.operands)
        if is_ours and in_outline.issuperset(map(id, graph.nodes)) and shape.replay:
            reading = _Reading(graph, shape.replay, seen, self._leaves_in(seen, nodes))
            if reading.numbers_in(seen):
                self._readings[shape] = reading

    def _leaves_in(self, seen: Outline, nodes: list[Node]) -> list[int]:
        """Which leaf each is: the `id` that it had in the first pass, or `_UNNAMED`."""
        known = {id(new): id(old) for old, new in zip(self._columns, nodes)}
        leaves = (id(node) for node, operands in zip(seen.nodes, seen.operands) if not operands)
        return [known.get(key, key if key in self._holders else _UNNAMED) for key in leaves]
