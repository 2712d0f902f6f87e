"""The record of a program's arithmetic.

Every number that the program computes gets a place of its own in one long list, and is never
changed there. An array is then only a way of picking places. So slicing, turning and copying need
no record, and a gradient is a second list with the same places.
"""

from __future__ import annotations

import array
import bisect
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from autograd.arrays.blocks import Shape
from autograd.capture.by_hand.rewriting import Spot
from autograd.ops import Op
from autograd.origin import Position

Numbers = np.ndarray[Any, Any]


@dataclass(eq=False, slots=True)
class Part:
    """Some places, laid out as an array: either `listed`, or from `start` on by `strides`."""

    shape: Shape
    start: int
    sources: tuple[int, ...]  # the nodes that made them
    strides: Shape = ()
    listed: Numbers | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def read(self, numbers: Numbers) -> Any:
        if self.listed is not None:
            return numbers[self.listed]
        return laid_over(numbers, self.start, self.shape, self.strides)[()]

    def places(self) -> Numbers:
        if self.listed is not None:
            return self.listed
        steps = (index * n for index, n in zip(np.indices(self.shape, sparse=True), self.strides))
        return np.asarray(sum(steps, self.start))

    def write(self, numbers: Numbers, new: Any) -> None:
        if self.listed is None:
            laid_over(numbers, self.start, self.shape, self.strides)[...] = new
        else:
            numbers[self.listed] = new

    def add_to(self, numbers: Numbers, amounts: Any) -> None:
        """A place that the array has twice gets both amounts."""
        if self.listed is None and not self._overlaps():
            laid_over(numbers, self.start, self.shape, self.strides)[...] += amounts
        else:
            np.add.at(numbers, self.places(), amounts)

    def _overlaps(self) -> bool:
        span = 1
        for stride, length in sorted(zip(map(abs, self.strides), self.shape)):
            if length > 1 and stride < span:
                return True
            span += stride * (length - 1)
        return False


def laid_over(flat: Numbers, start: int, shape: Shape, strides: Shape) -> Numbers:
    """A view of a flat array. `start` and `strides` count entries."""
    size = flat.itemsize
    return np.ndarray(shape, flat.dtype, flat, start * size, [n * size for n in strides])


@dataclass(eq=False, frozen=True, slots=True)
class Site:
    """An expression, together with the calls that led to it, from the innermost outwards."""

    spot: Spot
    callers: tuple[Position, ...]


class Formula(NamedTuple):
    """What a node computes. `kind` and `details` are as in the table of array rules.

    Two more kinds have no rule there: `other`, and `other entrywise` if it works entry by entry.
    """

    kind: str
    compute: Callable[..., Any]
    details: Mapping[str, Any] = {}


LEAF = Formula("leaf", tuple)  # numbers that came from nowhere that we saw


@dataclass(eq=False, slots=True)
class Node:
    """One operation. An operand is a `Part`, or else a plain constant such as a mask."""

    index: int
    formula: Formula
    operands: tuple[Any, ...]
    result: Part
    site: Site

    @property
    def op(self) -> Op | None:
        return self.formula.details.get("op")

    @property
    def is_entrywise(self) -> bool:
        return self.formula.kind in ("entrywise", "other entrywise", "clip")

    @property
    def parts(self) -> list[Part]:
        return [each for each in self.operands if type(each) is Part]

    @property
    def sources(self) -> list[int]:
        return [n for each in self.operands if type(each) is Part for n in each.sources]


class Name(NamedTuple):
    text: str
    site: Site  # of the assignment


@dataclass(eq=False)
class Tape:
    nodes: list[Node] = field(default_factory=list)
    names: dict[int, list[Name]] = field(default_factory=dict)  # by node, in the order given
    # The latest name of any array, be it only a view or a copy, by its first place and its shape.
    aliases: dict[tuple[int, Shape], Name] = field(default_factory=dict)
    # The places that were compared with an equal number, each with the number of nodes by then.
    ties: list[tuple[int, Part]] = field(default_factory=list)
    compared: dict[int, int] = field(default_factory=dict)  # the same for each node compared
    last_store: Site | None = None  # where something was last written into a part of an array
    has_float32: bool = False
    _numbers: array.array[float] = field(default_factory=lambda: array.array("d"))
    _starts: array.array[int] = field(default_factory=lambda: array.array("q"))

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def numbers(self) -> Numbers:
        """Nothing can be added to the tape for as long as this, or a view of it, is held."""
        return np.frombuffer(self._numbers)

    def value(self, operand: Any) -> Any:
        if type(operand) is not Part:
            return operand
        return operand.read(self.numbers) if operand.shape else self._numbers[operand.start]

    def add(self, formula: Formula, operands: tuple[Any, ...], value: Any, site: Site) -> Node:
        """An array's numbers are kept in the order that they have in memory."""
        index, start = len(self.nodes), len(self._numbers)
        if isinstance(value, np.ndarray):
            copy = np.array(value, dtype=float, order="K")
            self._numbers.frombytes(copy.ravel("K").view(np.uint8).data)
            strides = tuple(n // copy.itemsize for n in copy.strides)
            part = Part(copy.shape, start, (index,), strides)
        else:
            self._numbers.append(value)
            part = Part((), start, (index,))
        self._starts.append(start)
        self.nodes.append(node := Node(index, formula, operands, part, site))
        return node

    def part_at(self, places: Any) -> Part:
        if not np.ndim(places):
            return Part((), int(places), (bisect.bisect(self._starts, int(places)) - 1,))
        owners = np.searchsorted(np.frombuffer(self._starts, np.int64), places, "right") - 1
        sources = np.flatnonzero(np.bincount(owners.ravel() - owners.min())) + owners.min()
        return Part(places.shape, int(places.flat[0]), tuple(sources.tolist()), listed=places)

    def maker(self, operand: Any) -> Node | None:
        """The one node that made all of an operand, if there is one."""
        is_of_one = type(operand) is Part and len(operand.sources) == 1
        return self.nodes[operand.sources[0]] if is_of_one else None

    def behind(self, starts: Any, within: Callable[[int], bool]) -> Iterator[Node]:
        """These nodes, by index, and all that they are computed from, as far as `within` allows."""
        pending = [n for n in dict.fromkeys(starts) if within(n)]
        seen = set(pending)
        while pending:
            yield (node := self.nodes[pending.pop()])
            for source in node.sources:
                if source not in seen and within(source):
                    seen.add(source)
                    pending.append(source)
