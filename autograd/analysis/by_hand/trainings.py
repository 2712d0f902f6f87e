"""Running a program under the recorder, just long enough to see a few steps of each training."""

from __future__ import annotations

import ast
import contextlib
import copy
import io
import math
import sys
import time
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from autograd.analysis.by_hand.steps import Step, steps_on
from autograd.capture.by_hand.loading import recording_with
from autograd.capture.by_hand.recording import Recording
from autograd.capture.by_hand.rewriting import SPOTS, in_stages, rewritten
from autograd.capture.by_hand.shield import shielded
from autograd.capture.programs.recorder import Recorder, Stop
from autograd.capture.programs.script import Script, ScriptFailed
from autograd.capture.programs.statements import read_source

# The size of a tape is its nodes, each counted as so many numbers, plus its numbers.
NODE = 200
# A program is stopped when its tape has one of these sizes, and more than so many steps. Many steps
# are wanted where they are cheap, since its loss may be computed only at the end of an epoch.
ENOUGH = (2_000 * NODE, 200), (8_000 * NODE, 4), (20_000 * NODE, 1)
SMALL = ENOUGH[0][0]
HOPELESS = 1_500_000 * NODE  # without an update. The tape then starts afresh
GROWTH = 1.5  # of the tape, between two searches for updates
LOOKING_ON = 3.0  # seconds after a training, in which another may begin


class Call(NamedTuple):
    """The first call that the program made of one of its forward functions."""

    function: Any
    arguments: tuple[Any, ...]
    named: dict[str, Any]


class Trainings(Recording):
    """`judge` is given the steps of each training, and says whether they were of any use."""

    def __init__(self, judge: Callable[[list[Step]], bool], forwards: Collection[str]) -> None:
        super().__init__()
        self.calls: dict[str, Call] = {}
        self.errors: list[BaseException] = []
        self._judge, self._forwards = judge, forwards
        self._next_look = SMALL
        self._deadline = math.inf
        self._is_stopping, self._nodes_when_searched = False, 0
        self._first_spot = len(SPOTS)
        self._steps: list[Step] = []

    def run(self, path: Path, arguments: Sequence[str]) -> None:
        def rewrite(tree: ast.Module, file: str) -> ast.Module:
            return in_stages(rewritten(tree, file))

        path = path.resolve()
        if path.suffix.lower() == ".ipynb":  # its later cells are not rewritten until they run
            for file, tree in read_source(path).statements:
                rewritten(ast.Module([tree], []), file)
        with contextlib.ExitStack() as around:
            around.enter_context(recording_with(self, path.parent))
            around.enter_context(shielded(path.parent))
            around.enter_context(warnings.catch_warnings(action="ignore"))
            around.enter_context(mock.patch.object(time, "sleep", lambda _: None))
            around.enter_context(mock.patch.object(sys, "stdin", io.StringIO()))
            around.enter_context(contextlib.redirect_stdout(around.enter_context(_nowhere())))
            around.enter_context(contextlib.redirect_stderr(sys.stdout))
            script, self._recorder = Script(path, arguments, False), Recorder(traces=False)
            script.rewrite = rewrite
            try:
                script.run(self._recorder, lambda _: None)
            except (ScriptFailed, ValueError) as error:
                self.errors.append(error.__cause__ or error)
            self.errors += [cell.error for cell in script.failed_cells]
        self._conclude(steps_on(self.tape, has_ended=not self.errors))

    @contextlib.contextmanager
    def stage(self) -> Iterator[None]:
        """A training that has been seen is cut short, and the program goes on below it."""
        try:
            yield
        except Stop:
            if self._recorder.stopped:
                raise
        except Exception:
            if self._deadline == math.inf:  # later errors may be due to our cutting it short
                raise
        if not self._is_stopping and len(self.tape.nodes) > GROWTH * self._nodes_when_searched:
            self._steps = self._search()
            self._is_stopping = len(self._steps) > 1  # a short training has ended by itself
        if self._is_stopping:
            self._is_stopping = False
            self._conclude(self._steps)
            if self._deadline < math.inf and not self._may_train_again():
                self._recorder.stop()

    def _search(self) -> list[Step]:
        self._nodes_when_searched = len(self.tape.nodes)
        return steps_on(self.tape)

    def _may_train_again(self) -> bool:
        """Whether a line that looks like an update has not run yet. It only saves time."""
        updates = {x.statement for x in SPOTS[self._first_spot :] if x.looks_like_an_update}
        return bool(updates - {x.statement for x in self.spots_run})

    def _conclude(self, steps: list[Step]) -> None:
        with self.paused():
            if steps and self._judge(steps):
                self._deadline = min(self._deadline, time.monotonic() + LOOKING_ON)
        self._steps, self._next_look, self._nodes_when_searched = [], SMALL, 0
        self.start_afresh()

    def noted(self) -> None:
        if self._is_stopping:  # the program has caught our Stop
            raise Stop
        if (size := NODE * len(self.tape.nodes) + len(self.tape)) < self._next_look:
            return
        self._next_look, steps = int(GROWTH * size), self._search()
        if any(size >= least and len(steps) > count for least, count in ENOUGH):
            self._steps, self._is_stopping = steps[:-1], True  # the last may not be whole
            raise Stop
        if size > HOPELESS and not steps:
            self._conclude([])

    def callee(self, number: int, function: Any) -> Any:
        if self.is_on and time.monotonic() > self._deadline:
            self._recorder.stop()
        return super().callee(number, function)

    def calling(self, function: Any) -> Any:
        if function.__qualname__ in self.calls or function.__qualname__ not in self._forwards:
            return function

        def keeping(*given: Any, **named: Any) -> Any:
            with contextlib.suppress(Exception):  # not everything can be copied
                self.calls[function.__qualname__] = Call(*copy.deepcopy((function, given, named)))
            return function(*given, **named)

        return keeping


def _nowhere() -> io.TextIOWrapper:
    class Drain(io.BytesIO):
        def write(self, data: Any) -> int:
            return len(data)

    return io.TextIOWrapper(Drain(), encoding="utf-8", errors="replace")
