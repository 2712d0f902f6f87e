"""The record of one training loop: every loss, and now and then the weights and the whole pass."""

from __future__ import annotations

import time
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from autograd.analysis.graph import Graph
from autograd.analysis.runs.passes import Pass
from autograd.analysis.runs.schedule import EVERY_STEP, EVERY_TENTH, Schedule
from autograd.capture.engines.reader import Node
from autograd.origin import Position

# Most faults show at once, so the first steps are always kept.
FIRST_FRAMES, FIRST_PASSES = 16, 4
# What a run keeps is limited, so that watching stays quick and the page stays small. Each limit is
# a budget that is divided by the size of one item, and is then brought between two bounds.
FRAMES = 60_000, 60, 500  # the budget is in weights
PASSES = 300_000, 28, 500  # in edges. The lower bound leaves room for every 100th of 1,000 steps
SHAPES = 40_000, 10, 64  # in edges. A shape takes far more time than a pass that shares it
_BROKEN, _FAULTY = "the first that is not finite", "the first in which the engine is wrong"

Numbers = Sequence[float]  # one for each of a track's columns
Unread = Callable[[], Pass | None]  # a pass that is read only if it is still wanted at the end


def compact(numbers: Numbers) -> array[float]:
    return array("d", numbers)


def most_of(limit: tuple[int, int, int], size: int) -> int:
    budget, fewest, most = limit
    return max(fewest, min(most, budget // max(1, size)))


@dataclass
class Frame:
    """One step: from just before its backward() to just before the next."""

    step: int  # from 0
    loss: float  # of this pass. An epoch's own loss is the mean over all its batches
    weights: Numbers
    grads: Numbers = ()  # after backward(), so these are what the update saw
    held: Numbers = ()  # the gradients before it
    updated: Numbers = ()  # the weights at the end
    kept: Numbers = ()  # the gradients at the end
    stands_for: int | None = None  # an earlier step that was due, but made no update


class Examined:
    """A graph, with whatever the watcher's owner made of it while the program was paused."""

    def __init__(self, graph: Graph, facts: list[Any]) -> None:
        self.graph, self.facts = graph, facts
        _ = graph.where, graph.sites, graph.structure.network  # cached before the program moves on
        # There is an object for each edge, and Python's collector would visit them all run long.
        vars(graph).pop("edges", None)


class Size(NamedTuple):
    """How many computed nodes a step's graph has."""

    step: int
    nodes: int
    reused: int  # those that the graph counted before this one had too


@dataclass(eq=False)
class Track:
    """A *column* is a leaf that is followed. Which of them are weights is worked out afterwards."""

    columns: list[Node]
    examine_first: Callable[[], Examined]
    called_at: Position | None  # where the program calls backward() or fit
    size: int  # the edges in one pass
    settings: dict[str, str]  # what the program had chosen when the run began
    unit: str = "step"
    steady: bool | None = None  # whether each step has the same samples, if that is known
    # `fit` also says how many batches an epoch has, and gives a digest of its data.
    batches: int = 1
    data: int = 0
    stack: Sequence[tuple[str, int]] = ()  # the files and lines that were running when it began
    began: float = field(default_factory=time.perf_counter)
    ended: float = 0.0  # the time of its latest step
    losses: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)
    final: Numbers = ()
    paths: dict[int, str] = field(default_factory=dict)  # what the user types to reach a column
    listed: set[int] = field(default_factory=set)  # the `id`s of the model's parameters
    lasting: set[int] = field(default_factory=set)  # columns that a later pass used again
    rebound: set[int] = field(default_factory=set)  # columns whose variables get new nodes
    reused: list[int] = field(default_factory=list)  # computed nodes that the second pass has too
    sizes: list[Size] = field(default_factory=list)
    broken: tuple[int, Graph, list[Any]] | None = None  # the first NaN or inf: step, graph, facts
    faulty: tuple[int, Graph, list[Any]] | None = None  # likewise, a later fault of the engine
    was_interrupted: bool = False  # by Ctrl-C
    # Early passes, each with its step, that between them show as much of the data as was read.
    for_samples: list[tuple[int, Pass | Unread]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._frames: list[Frame] = []
        self._passes: dict[int, Pass | Unread] = {}
        self._pinned: dict[str, tuple[Frame, Pass | Unread]] = {}  # these are never dropped
        is_large = most_of(PASSES, self.size) == PASSES[1]
        self._frame_schedule = Schedule(FIRST_FRAMES)
        self.pass_schedule = Schedule(FIRST_PASSES, EVERY_TENTH if is_large else EVERY_STEP)
        self.due = 0  # the next step that gets a frame

    @cached_property
    def first(self) -> Examined:
        return self.examine_first()

    # --- Recording ---

    def add(self, frame: Frame, whole: Pass | Unread) -> None:
        """Offer a step. It is kept if it is due, or while it is a landmark of the curve."""
        latest, lowest = self._pinned.get("last"), self._pinned.get("lowest")
        if latest and frame.loss > latest[0].loss:
            self._pinned.setdefault("before the first rise", latest)
        if not lowest or frame.loss < lowest[0].loss:
            self._pinned["lowest"] = frame, whole
        self._pinned["last"], self.ended = (frame, whole), time.perf_counter()
        if frame.step >= self.due:
            if self.pass_schedule.wants(frame.step):
                self._passes[frame.step] = whole
            self.keep(frame)

    def keep(self, frame: Frame) -> None:
        self._frames.append(frame)
        self._thin()
        schedules = self._frame_schedule, self.pass_schedule
        self.due = min(each.next_from(frame.step + 1) for each in schedules)

    def pin_latest(self, reason: str) -> None:
        """Keep the latest step, in place of any other that was kept for this reason."""
        if latest := self._pinned.get("last"):
            self._pinned[reason] = latest

    def note_broken(self, frame: Frame, whole: Pass, facts: list[Any]) -> None:
        self.broken = frame.step, whole.shape.graph, facts
        self._pinned[_BROKEN] = frame, whole

    def note_faulty(self, frame: Frame, whole: Pass, facts: list[Any]) -> None:
        self.faulty = frame.step, whole.shape.graph, facts
        self._pinned[_FAULTY] = frame, whole

    def forget_from(self, step: int) -> None:
        """Drop the steps of an epoch that was begun and not finished."""
        self._frames = [frame for frame in self._frames if frame.step < step]
        self._passes = {n: each for n, each in self._passes.items() if n < step}
        self._pinned = {why: pin for why, pin in self._pinned.items() if pin[0].step < step}

    def _thin(self) -> None:
        while levels := self._levels_to_go_up():
            self.pass_schedule.level += levels
            wants = self.pass_schedule.wants
            self._passes = {step: each for step, each in self._passes.items() if wants(step)}
        most = max(most_of(FRAMES, len(self.columns)), len(self._passes) + FIRST_FRAMES)
        while len(self._frames) > most:
            self._frame_schedule.level += 1
            self._frames = list(filter(self._wants, self._frames))

    def _wants(self, frame: Frame) -> bool:
        step = frame.step if frame.stands_for is None else frame.stands_for
        return frame.step in self._passes or self._frame_schedule.wants(step)

    def _levels_to_go_up(self) -> int:
        """A shape that is dropped was read in vain, so too many of those thin a run out sooner."""
        shapes = {each.shape for each in self._passes.values() if isinstance(each, Pass)}
        if len(shapes) > most_of(SHAPES, max((shape.cost for shape in shapes), default=0)):
            return 2
        size = max([self.size, *(shape.size for shape in shapes)])
        return int(len(self._passes) > most_of(PASSES, size))

    # --- Reading ---

    @property
    def frames(self) -> list[Frame]:
        every = [*self._frames, *(frame for frame, _ in self._pinned.values())]
        return sorted({frame.step: frame for frame in every}.values(), key=lambda f: f.step)

    @property
    def steps_with_a_pass(self) -> list[int]:
        return sorted({*self._passes, *(frame.step for frame, _ in self._pinned.values())})

    def passes(self, last: int = 0) -> dict[int, Pass]:
        """The kept passes by step, or only the `last` so many. Any that are unread are read now."""
        wanted = set(self.steps_with_a_pass[-last:])
        for step in sorted(wanted.intersection(self._passes)):
            if callable(unread := self._passes.get(step)):
                if found := unread():
                    self._passes[step] = found
                    self._thin()
                else:
                    del self._passes[step]
        kept = {step: each for step, each in self._passes.items() if isinstance(each, Pass)}
        for reason, (frame, whole) in self._pinned.items():
            is_wanted = reason not in (_BROKEN, _FAULTY) and frame.step in wanted
            if is_wanted and (found := kept.get(frame.step) or _read(whole)):
                self._pinned[reason], kept[frame.step] = (frame, found), found
        for frame, whole in filter(None, map(self._pinned.get, (_FAULTY, _BROKEN))):
            assert isinstance(whole, Pass)
            kept[frame.step] = whole  # its findings are about this very graph
        return {step: kept[step] for step in sorted(wanted.intersection(kept))}

    def passes_for_samples(self) -> Iterator[tuple[int, Pass]]:
        for n, (step, each) in enumerate(self.for_samples):
            if found := _read(each):
                self.for_samples[n] = step, found
                yield step, found


def _read(whole: Pass | Unread) -> Pass | None:
    return whole() if callable(whole) else whole
