"""Telling the user of a problem while a long run is still going, so that they can stop it."""

from __future__ import annotations

import contextlib
import sys
import time

from autograd.analysis.runs.track import Track
from autograd.analysis.runs.watcher import Watcher
from autograd.diagnosis.runs.evidence import Evidence, RunFact
from autograd.diagnosis.runs.layers import faults_of_engine
from autograd.diagnosis.table import certain_already
from autograd.display.progress import PATIENCE
from autograd.display.text.findings import Findings, finding_from
from autograd.support.notebooks import in_a_notebook

ENOUGH_STEPS = 5  # to see what a loop does with its gradients between one update and the next


class Alarm:
    """Call it before each step. It keeps quiet in a short run, whose report is about to come."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._quiet_until = time.monotonic() + PATIENCE
        self._errors = sys.stderr  # the program may replace it
        self._looked_at: set[tuple[Track, bool, bool]] = set()
        self._said: set[object] = set()

    def __call__(self, track: Track) -> None:
        has_enough_steps = len(track.losses) >= ENOUGH_STEPS
        look = track, has_enough_steps, bool(track.faulty)
        if look in self._looked_at or time.monotonic() < self._quiet_until:
            return
        self._looked_at.add(look)
        # This must not cost the user the run. The report at its end makes the same checks, and
        # says so if one of them fails.
        with self._watcher.around(), contextlib.suppress(Exception):
            self._say(_certain(track, has_enough_steps), len(track.losses) + 1)

    def _say(self, facts: list[RunFact], step: int) -> None:
        found = (finding_from(each.graph, each.fact, each.step + 1) for each in facts)
        by_place = {(each.kind, each.file, each.line): each for each in found}
        if new := Findings(each for place, each in by_place.items() if place not in self._said):
            self._said.update(by_place)
            way = "Interrupting the cell" if in_a_notebook() else "Ctrl-C"
            lead = f"stepgrad, at step {step}: this is already certain. {way} stops the run."
            print(f"\n{lead}\n{new!r}\n", file=self._errors, flush=True)


def _certain(track: Track, has_enough_steps: bool) -> list[RunFact]:
    if has_enough_steps:
        return certain_already(Evidence(track, [track]))
    return [each for each in faults_of_engine(track) if each.problem]
