"""Following a program as it trains, at little cost and without changing what it computes."""

from __future__ import annotations

import contextlib
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

from autograd.analysis.graph import Graph
from autograd.analysis.runs.columns import columns_of, parameters_of
from autograd.analysis.runs.epochs import Epochs
from autograd.analysis.runs.loop import Loop
from autograd.analysis.runs.passes import Pass
from autograd.analysis.runs.settings import settings_now
from autograd.analysis.runs.track import Examined, Frame, Track
from autograd.capture.engines.reader import Node
from autograd.capture.programs.births import Origins
from autograd.capture.programs.hooks import IN_A_PROCESS, IN_A_THREAD
from autograd.capture.programs.recorder import Failure, Listener, Recorder
from autograd.capture.programs.variables import users_frames
from autograd.origin import Position
from autograd.support.collecting import with_fewer_full_collections, without_collecting
from autograd.support.watched import current_watchers

MOST_TRACKS = 200  # a loop that makes a new model each time must not pay for a first pass each time
# Gradients may differ from ours with no fault, as when they are clipped. So we look only so often.
MOST_SECOND_LOOKS = 3

Examine = Callable[[Graph], list[Any]]


class Watcher:
    """Records each training loop of a program as a track, and stops it after `most_steps`.

    Another engine's pass can be examined only while its program is paused. So `examine` is called
    then with each loop's first graph, and `examine_broken` with its first that is not finite.
    `faults_of_engine` is called with a later graph whose gradients are not the true ones. What
    they return is kept unread. `model` says which loop is meant, if there are several.
    """

    def __init__(
        self,
        examine: Examine,
        examine_broken: Examine,
        faults_of_engine: Examine,
        model: object = None,
        most_steps: int | None = None,
        recorder: Recorder | None = None,
    ) -> None:
        self._examine, self._examine_broken = examine, examine_broken
        self._faults_of_engine = faults_of_engine
        self.model, self.most_steps = model, most_steps
        self.recorder = recorder or Recorder()
        self.tracks: list[Track] = []
        self.error: Exception | None = None  # ours, which must not stop the training
        self.around: Callable[[], contextlib.AbstractContextManager[Any]] = contextlib.nullcontext
        self.before_step: Callable[[Track], None] = lambda _: None  # the program is paused in it
        self._listener = Listener(self._before, self._after)
        self._loops: dict[Position | None, list[Loop]] = {}
        self._fits: list[Epochs] = []
        self._latest: Loop | None = None
        self._open = False  # the latest loop's step has not been closed

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        """While it is open, `fit` and the recorder report here."""
        token = current_watchers.set((*current_watchers.get(), self))
        self.recorder.listeners.append(self._listener)
        try:
            with with_fewer_full_collections():
                yield
        except KeyboardInterrupt:
            if track := self.latest:
                track.was_interrupted = True
            raise
        finally:
            self.recorder.listeners.remove(self._listener)
            current_watchers.reset(token)
            with self._guarded():
                self._close()
                if self._latest and not self._latest.track.final:
                    self._latest.track.final = self._latest.weights()

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.error = self.error or error

    def chosen_tracks(self) -> list[Track]:
        """The tracks of the given model, or else all. The longest is first, then the latest."""
        if self.error:
            raise ValueError(f"the training could not be followed: {self.error}") from self.error
        tracks = [track for track in self.tracks if track.losses and track.frames]
        wanted = set(map(id, parameters_of(self.model)))
        used = (
            t
            for t in tracks
            if not wanted.isdisjoint(
                map(id, t.columns if t.unit == "epoch" else t.first.graph.nodes)
            )
        )
        return sorted(list(used)[::-1] or tracks[::-1], key=lambda track: -len(track.losses))

    @property
    def latest(self) -> Track | None:
        """The track that has most recently had a step."""
        return max(self.tracks[:], key=lambda track: track.ended, default=None)

    def why_nothing(self) -> str:
        if self.recorder.unread:
            return f"backward() was called, but {self.recorder.unread}"
        missed = self.what_was_missed()
        return "neither backward() nor fit was called" + (missed and f" here. {missed[:-1]}")

    def what_was_missed(self) -> str:
        """Where the program may have trained without being followed. Usually it is empty."""
        reasons = {
            IN_A_THREAD: "backward() also ran in other threads, which are not followed.",
            IN_A_PROCESS: "The program started other processes, which are not followed.",
        }
        said = [reason for where, reason in reasons.items() if where in self.recorder.elsewhere]
        if self.recorder.interrupted:
            said.append("A debugger took over, so passes of another engine may have been missed.")
        if len(self.tracks) >= MOST_TRACKS:
            said.append(f"Only the first {MOST_TRACKS} models were followed.")
        return " ".join(said)

    def examined(self, graph: Graph) -> Examined:
        graph.must_be_zero = []  # whole steps show uncleared gradients better than one pass can
        return Examined(graph, self._examine(graph))

    def fit_began(self, track: Track) -> Epochs:
        """A `fit` that goes on from where an earlier one left the weights continues its track."""
        self._close()
        known = next((each for each in reversed(self._fits) if each.is_continued_by(track)), None)
        if not known:
            self._fits.append(known := Epochs(track, self.most_steps, self.recorder.stop))
            self.tracks.append(track)
        return known

    def died_in(self, failure: Failure) -> None:
        """Note that the program raised an exception where our engine would give inf or NaN."""
        if (loop := self._latest) and not loop.track.broken:
            with self._guarded():
                self._close()
                frame = Frame(len(loop.track.losses), math.nan, loop.weights())
                self._note_broken(loop, failure, frame)

    # --- Around each backward() ---

    def _before(self, recorder: Recorder, root: Node) -> bool:
        if self.error:
            return False
        try:
            was_open, earlier = self._open, self._latest
            self._latest = loop = self._latest_at_this_line(root) or self._loop_for(root)
            if loop:
                loop.track.final = ()
                if self.most_steps is not None and len(loop.track.losses) >= self.most_steps:
                    return True
                self.before_step(loop.track)
                self._begin(loop, root, just_closed=was_open and loop is earlier)
        except Exception as error:
            self.error = error
        return False

    def _after(self) -> None:
        loop = self._latest
        try:
            if loop and loop.frame and not self.error:
                grads = loop.grads()
                if loop.has_got_nothing(grads) and not loop.uses(loop.root):
                    loop = self._change_loop(loop)
                    grads = loop.grads() if loop else ()
                if loop and (frame := loop.frame):
                    if not (loop.track.broken or math.isfinite(frame.loss + sum(grads))):
                        self._note_broken(loop, loop.root, frame)
                    elif self._may_look_again(loop) and loop.has_other_gradients(grads):
                        self._look_again(loop, frame)
                    loop.end(grads)
                    self._open = True
            # A first pass outside any loop may be a warm-up, with the training still to come.
            self._listener.needs_origins = loop is not None and (
                loop.needs_origins or (len(loop.track.losses) == 1 and not self.recorder.in_a_loop)
            )
        except Exception as error:
            self.error = error

    def _begin(self, loop: Loop, root: Node, just_closed: bool) -> None:
        if not loop.wants_the_next_pass:
            return loop.begin(root, {}, just_closed)
        with self.around(), without_collecting():
            loop.begin(root, self._origins(), just_closed)

    def _close(self, is_last: bool = True) -> None:
        if self._open and (loop := self._latest):
            self._open = False
            loop.close()
            if is_last:
                loop.track.final = loop.weights()

    def _origins(self) -> Origins:
        return self.recorder.origins if self.recorder.is_tracing else {}

    def _note_broken(self, loop: Loop, root: Node, frame: Frame) -> None:
        with self.around():
            graph = Graph(root, self._origins())
            loop.track.note_broken(
                frame, Pass(loop.keeper.shape_of(graph, loop.nodes)), self._examine_broken(graph)
            )
            _ = graph.keys, graph.sites  # cached before the program moves on

    def _may_look_again(self, loop: Loop) -> bool:
        track = loop.track
        is_over = track.faulty or track.broken or loop.second_looks >= MOST_SECOND_LOOKS
        return bool(track.losses) and not is_over

    def _look_again(self, loop: Loop, frame: Frame) -> None:
        """A rule may be wrong only for numbers that the first pass did not have."""
        loop.second_looks += 1
        with self.around(), without_collecting():
            if self._faults_of_engine(loop.track.first.graph):
                loop.second_looks = MOST_SECOND_LOOKS  # the engine is known to be wrong already
            elif faults := self._faults_of_engine(graph := Graph(loop.root, self._origins())):
                loop.track.note_faulty(frame, Pass(loop.keeper.shape_of(graph, loop.nodes)), faults)
                _ = graph.keys, graph.sites  # cached before the program moves on

    # --- Which loop a pass belongs to ---

    def _latest_at_this_line(self, root: Node) -> Loop | None:
        """The loop that last called backward() here, unless this pass is known not to be its."""
        known = self._loops.setdefault(self.recorder.called_at, [])
        loop = known[-1] if known and known[-1].reader.is_node(root) else None
        if loop and loop.may_get_new_nodes:
            loop.follow_variables(self.tracks)
        self._close(is_last=loop is not self._latest)
        if loop and len(loop.track.losses) == 1 and not loop.uses(root):
            loop.track.final = loop.track.final or loop.weights()
            return None
        if loop and loop.has_restarted():
            known.remove(loop)
            return None
        return loop

    def _loop_for(self, root: Node) -> Loop | None:
        known = self._loops[self.recorder.called_at]
        for loop in known:
            if loop.reader.is_node(root) and loop.uses(root):
                known.append(known.pop(known.index(loop)))
                return loop
        if len(self.tracks) >= MOST_TRACKS:
            return None
        with self.around(), without_collecting():
            first = self.examined(graph := Graph(root, self._origins()))
            nodes, paths = columns_of(graph, self.model)
            size = sum(len(node.operands) for node in graph.values)
            track = Track(nodes, lambda: first, self.recorder.called_at, size, settings_now(nodes))
            track.paths, track.listed = paths, set(map(id, parameters_of(self.model)))
            track.stack = [
                (f.f_code.co_filename, f.f_lineno) for f in users_frames(sys._getframe())
            ]
            known.append(Loop(track))
        self.tracks.append(track)
        return known[-1]

    def _change_loop(self, wrong: Loop) -> Loop | None:
        """The pass that has just run was another model's. Its earlier gradients are lost to us."""
        root = wrong.root
        wrong.disown()
        self._latest = loop = self._loop_for(root)
        if loop:
            self._begin(loop, root, just_closed=False)
            if loop.frame:
                loop.frame.held = ()
        return loop
