"""Recording one training loop from its calls of backward().

Every step costs a reading of the weights and two of the gradients. Only a step that is kept costs
a reading of its whole graph.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import Any

from autograd import ieee
from autograd.analysis.runs.columns import weights_in
from autograd.analysis.runs.passes import Keeper, Pass
from autograd.analysis.runs.track import FIRST_FRAMES, Frame, Numbers, Size, Track, Unread, compact
from autograd.analysis.steps import FOREIGN_ROUNDING
from autograd.capture.engines.reader import Node, Reader
from autograd.capture.engines.rewinding import holding
from autograd.capture.programs.births import Origins
from autograd.capture.programs.variables import Variables
from autograd.engine import Value, topological_order

MOST_CONTRARY = 0.05  # share of the weights that one update may move against the others' direction
ALWAYS_COUNTED = 5  # a growing graph is counted at each of these steps, and then at powers of two
MOST_ADDED_UP = 2_000  # passes for one update. Looking for new nodes at each is slow
FEWEST_BEFORE_A_RESTART = 10  # steps. Weights that are back at their start sooner are oscillating

# The first passes are all read, to collect the samples. That ends when this many edges have been
# read, or when so many passes in a row have had only data that was seen before.
EDGES_FOR_SAMPLES, MOST_REPEATS = 400_000, 20
LEAST_COST, COST_OF_A_SHAPE = (
    200,
    10,
)  # the edges that any pass counts as, and times for a new shape


class Loop:
    def __init__(self, track: Track) -> None:
        graph = track.first.graph
        self.track, self.reader = track, graph.mirror.reader
        self.keeper = Keeper(graph, track.columns)
        self.nodes = list(track.columns)  # the node that each column has now
        self.root: Node = None  # of the pass that is running
        self.frame: Frame | None = None  # of the latest step
        self._whole: Pass | Unread = self.keeper.first  # the latest step's pass
        self._was_due = False
        self.second_looks = 0  # later passes that have been examined as the first one was
        self._waiting_since: int | None = None  # a kept step after which no weight has moved yet
        self._start = self.weights()
        self._may_restart, self._has_moved = True, False
        self._samples: set[Hashable] = set()
        self._edges_left, self._repeats = EDGES_FOR_SAMPLES, 0
        # By `id`, the computed nodes of the last pass that was counted.
        self._inner = {id(v): v for v, operands in zip(graph.nodes, graph.operands) if operands}
        track.sizes.append(Size(0, len(self._inner), 0))

    def weights(self) -> Numbers:
        return self._read(self.reader.data_field, self.reader.data)

    def grads(self) -> Numbers:
        return self._read(self.reader.grad_field, self.reader.grad)

    def _read(self, name: str, slowly: Callable[[Node], float]) -> Numbers:
        numbers: list[Any] = list(map(attrgetter(name), self.nodes)) if name else [None]
        is_plain = {*map(type, numbers)} <= {float}
        return compact(numbers if is_plain else list(map(slowly, self.nodes)))

    # --- One step ---

    @property
    def wants_the_next_pass(self) -> bool:
        return self._edges_left > 0 or self.track.pass_schedule.wants(len(self.track.losses))

    @property
    def needs_origins(self) -> bool:
        """Whether the next pass may have a new shape, whose lines only a recorder can see."""
        graph = self.keeper.first.shape.graph
        lacks_lines = not graph.mirror.origins and len(self.track.losses) == 1
        may_differ = self.keeper.is_varied or lacks_lines
        is_kept = self.track.pass_schedule.wants(len(self.track.losses))
        return is_kept and may_differ and not isinstance(graph.nodes[-1], Value)

    def begin(self, root: Node, origins: Origins, just_closed: bool) -> None:
        """Just before backward(). If the last frame was `just_closed`, its numbers still hold."""
        step, last = len(self.track.losses), self.frame
        weights, held = (
            (last.updated, last.kept) if last and just_closed else (self.weights(), self.grads())
        )
        self.root, self.frame = root, Frame(step, self.reader.data(root), weights, held=held)
        self._whole = functools.partial(self._pass_then, root, self.nodes, self.frame)
        if self.wants_the_next_pass:
            found = self.keeper.read(root, self.nodes, origins) if step else self.keeper.first
            self._whole = found or (lambda: None)
            if self._edges_left > 0:
                self._collect(step, found)

    def end(self, grads: Numbers) -> None:
        """Just after backward()."""
        assert self.frame
        track, step = self.track, self.frame.step
        self.frame.grads, self._was_due = grads, step >= track.due
        track.losses.append(self.frame.loss)
        track.add(self.frame, self._whole)
        if step and self._is_time_to_count(step):
            self._count(step)
        self.root = None

    def has_other_gradients(self, grads: Numbers) -> bool:
        """Whether another engine's latest pass, if it is kept, gave other gradients than we do."""
        whole, frame = self._whole, self.frame
        if not (frame and frame.held and isinstance(whole, Pass) and whole.shape.graph.foreign):
            return False
        if not (replay := whole.replay):
            return False
        ours, slots = replay.evaluate({}).gradients, replay.slots
        before = [0.0] * len(grads) if self.reader.clears else frame.held
        pairs = [(ours[slots[i]], grads[c] - before[c]) for i, c in whole.shape.column_of.items()]
        allowed = FOREIGN_ROUNDING * max([abs(true) for true, _ in pairs], default=0)
        return any(abs(true - got) > allowed for true, got in pairs)

    def close(self) -> None:
        """Finish the latest frame with what the program has done since its backward()."""
        frame = self.frame
        assert frame
        frame.updated, frame.kept = self.weights(), self.grads()
        self._has_moved = self._has_moved or frame.updated != frame.weights
        if frame.updated == frame.weights:
            if self._was_due and frame.step >= FIRST_FRAMES:
                self._waiting_since = frame.step
        elif self._waiting_since is not None:  # this is the update that it was waiting for
            if not self._was_due:
                frame.stands_for = self._waiting_since
                self.track.keep(frame)
            self._waiting_since = None

    def disown(self) -> None:
        """The pass that has just run turned out to be another model's."""
        assert self.frame
        track, step = self.track, self.frame.step
        track.final, self.frame, self.root = self.weights(), None, None
        track.for_samples[:] = [each for each in track.for_samples if each[0] < step]

    def _pass_then(self, root: Node, nodes: list[Node], frame: Frame) -> Pass | None:
        """An earlier step's pass, which can be read only with that step's weights in place."""
        if not ieee.same(self.reader.data(root), frame.loss):  # the engine has reused its nodes
            return None
        with holding(self.reader, list(zip(nodes, frame.weights))):
            return self.keeper.read(root, nodes, {})

    def _collect(self, step: int, found: Pass | None) -> None:
        if not found:
            self._edges_left = 0
            return
        cost = max(LEAST_COST, found.shape.size)
        is_new = step and not found.numbers
        self._edges_left -= max(cost, found.shape.cost) * COST_OF_A_SHAPE if is_new else cost
        if (data := (found.shape, found.plain_numbers())) not in self._samples:
            self._samples.add(data)
            self.track.for_samples.append((step, found))
            self._repeats = 0
        else:
            self._repeats += 1
            # A large pass that repeats at once is the full batch. A small one may do so by chance.
            if self._repeats >= (1 if cost > EDGES_FOR_SAMPLES / 100 else MOST_REPEATS):
                self._edges_left = 0

    # --- Whether the graph grows ---

    def _is_time_to_count(self, step: int) -> bool:
        """Nodes are counted at the second step, and then ever more rarely while the graph grows."""
        return step == 1 or (
            self._has_grown() and (step < ALWAYS_COUNTED or step & (step - 1) == 0)
        )

    def _has_grown(self) -> bool:
        sizes = self.track.sizes
        return len(sizes) > 1 and sizes[-1].nodes > sizes[-2].nodes

    def _count(self, step: int) -> None:
        track, behind = self.track, _nodes_behind(self.reader, self.root)
        is_leaf = self.reader.is_leaf if self.reader.family is not Value else _has_no_operands
        inner = {key: node for key, node in behind.items() if not is_leaf(node)}
        track.lasting |= {c for c, node in enumerate(track.columns) if id(node) in behind}
        if step == 1:
            track.reused = [i for i, v in enumerate(track.first.graph.nodes) if id(v) in inner]
        track.sizes.append(Size(step, len(inner), len(inner.keys() & self._inner.keys())))
        self._inner = inner if self._has_grown() else {}

    # --- Whether a pass belongs to this loop ---

    def uses(self, root: Node) -> bool:
        """Whether this root has most of the first pass's weights, or other rows of their tables."""
        if self.track.rebound:
            behind, kept = _nodes_behind(self.reader, root), self._kept_columns()
            return not kept or any(id(self.nodes[c]) in behind for c in kept)
        graph = self.track.first.graph
        first, behind = {*map(id, graph.nodes)}, _nodes_behind(self.reader, root)
        if any(id(node) in behind and id(node) not in first for node in self.nodes):
            return True
        weights = [id(graph.nodes[i]) for i in graph.weights]
        wanted = weights or [id(node) for node in self.nodes if id(node) in first]
        lasting = sum(each in behind for each in wanted)
        return 2 * lasting >= len(wanted) if weights else bool(lasting) or not graph.where

    def _kept_columns(self) -> set[int]:
        """Those that two passes have used, and whose variables do not get new nodes."""
        return self.track.lasting - self.track.rebound

    def has_got_nothing(self, grads: Numbers) -> bool:
        """Whether the pass that has just run left the gradients as they were."""
        assert self.frame
        held, kept = self.frame.held, self.track.rebound and self._kept_columns()
        return all(grads[c] == held[c] for c in kept) if kept and held else grads == held

    @property
    def may_get_new_nodes(self) -> bool:
        """Until its weights first move, it is not known how a loop updates them."""
        steps = len(self.track.losses)
        return (
            bool(self.track.rebound)
            or steps == 1
            or (not self._has_moved and steps < MOST_ADDED_UP)
        )

    def has_restarted(self) -> bool:
        """Whether the program has put the first weights back, to try another way from there."""
        frame = self.frame
        if not (frame and frame.updated == self._start != frame.weights and self._may_restart):
            return False
        first = self.keeper.first.shape
        weights = [first.column_of[i] for i in first.graph.weights if i in first.column_of]
        had_moved = not weights or any(frame.weights[c] != self._start[c] for c in weights)
        self._may_restart = had_moved and frame.step + 1 >= FEWEST_BEFORE_A_RESTART
        if self._may_restart:  # the last update was overwritten before we could see it
            self.track.final, frame.updated = frame.weights, ()
        return self._may_restart

    def follow_variables(self, tracks: list[Track]) -> None:
        """A loop may put new nodes in its weights' places, as `w = Value(w.data - step)` does."""
        track = self.track
        graph = track.first.graph
        known = {id(graph.nodes[i]) for i in weights_in(graph)}
        columns = sorted(track.rebound) or [
            c for c in track.paths if not known or id(track.columns[c]) in known
        ]
        found = zip(columns, Variables().at([track.paths[column] for column in columns]))
        new = {c: v for c, v in found if v is not self.nodes[c] and self.reader.is_node(v)}
        if not new:
            return
        if not track.rebound:  # the first time, the variables may hold another model instead
            others = {id(node) for each in tracks for node in each.columns}
            new = {c: node for c, node in new.items() if id(node) not in others}
            if (known or len(track.losses) > 1) and not self._could_be_an_update(new):
                return
        self.nodes = [new.get(c, node) for c, node in enumerate(self.nodes)]
        track.rebound.update(new)

    def _could_be_an_update(self, new: dict[int, Node]) -> bool:
        """An update moves nearly all weights one way along their gradients, and chance does not."""
        last = self.frame or self.track.frames[-1]
        pushes = [(self.reader.data(v) - last.weights[c]) * last.grads[c] for c, v in new.items()]
        down, up = sum(push < 0 for push in pushes), sum(push > 0 for push in pushes)
        return min(down, up) <= MOST_CONTRARY * len(new)


def _nodes_behind(reader: Reader, root: Node) -> dict[int, Node]:
    if isinstance(root, Value):
        return {id(node): node for node in topological_order(root)}
    return reader.behind(root)


def _has_no_operands(node: Value) -> bool:
    return not node.operands
