"""What is done a few times a second while a program runs, whatever that program is doing.

The worker sends a signal at that rate. Python then pauses the program, and calls `Pulse.beat`.
"""

from __future__ import annotations

import contextlib
import gc
import json
import math
import signal
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import Any, Protocol

from autograd.analysis.runs.watcher import Watcher

MOST_MEMORY = 10**9  # bytes. The worker allows more, so that the run so far can still be shown
GROWTH, LEAST_GROWTH = 1.5, 40 * 10**6  # since the last collection, at which the next one is due
SHARE_FOR_MEASURING = 0.05  # of the time, since measuring visits every block of memory
MOST_STRETCHES = 200  # into which the growing curve is cut
BEATS_BEFORE_SAYING = 4
_EXAMINING = Watcher._loop_for.__code__


class Host(Protocol):
    """The worker's side, in worker.js."""

    def wants_to_stop(self) -> bool: ...
    def bytes_in_use(self) -> int: ...
    def tell(self, news: str) -> None: ...


class OutOfMemory(KeyboardInterrupt):
    """It ends the whole program, as Stop does."""


@contextlib.contextmanager
def beating(watcher: Watcher) -> Iterator[None]:
    """Outside a browser there is no host, and nothing happens."""
    host: Any = sys.modules.get("playground_host")
    if not host:
        yield
        return
    signal.signal(signal.SIGUSR1, Pulse(watcher, host).beat)
    try:
        yield
    finally:
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        host.tell(json.dumps({"ended": True}))


class Pulse:
    def __init__(self, watcher: Watcher, host: Host) -> None:
        self._watcher, self._host = watcher, host
        self._kept = host.bytes_in_use()  # after the last collection
        self._next_measurement = 0.0
        self._steps_sent: dict[int, int] = {}  # for each track, by its place
        self._beats_examining = 0
        self._is_idle = True  # neither in a beat, nor past the one that ended the program

    def beat(self, _: int, frame: FrameType | None) -> None:
        if not self._is_idle:
            return
        self._is_idle = False
        self._send_curve()
        self._say_if_examining(frame)
        if self._host.wants_to_stop():
            raise KeyboardInterrupt
        if time.monotonic() >= self._next_measurement:
            self._keep_memory_level()
        self._is_idle = True

    def _keep_memory_level(self) -> None:
        """Collect all garbage whenever memory has grown by half.

        In an engine like micrograd each node is in a cycle with its closure, so only the collector
        frees an old graph. That of Python 3.14.2 works bit by bit, and falls ever further behind.
        """
        began, in_use = time.monotonic(), self._host.bytes_in_use()
        self._next_measurement = began + (time.monotonic() - began) / SHARE_FOR_MEASURING
        if in_use > min(MOST_MEMORY, max(self._kept * GROWTH, self._kept + LEAST_GROWTH)):
            gc.collect()
            self._kept = self._host.bytes_in_use()
            if self._kept * 1.1 > MOST_MEMORY:  # from here on, it would do little else than collect
                raise OutOfMemory

    def _say_if_examining(self, frame: FrameType | None) -> None:
        """A large graph's first pass can take us a minute, in which the program seems to hang."""
        callers = (each.f_code for each, _ in traceback.walk_stack(frame))
        before = self._beats_examining
        self._beats_examining = before + 1 if _EXAMINING in callers else 0
        if self._beats_examining == BEATS_BEFORE_SAYING:
            self._host.tell(json.dumps({"doing": "Examining the first backward pass…"}))
        elif before >= BEATS_BEFORE_SAYING > self._beats_examining:
            self._host.tell(json.dumps({"doing": "Running…"}))

    def _send_curve(self) -> None:
        """That of the track which has grown since the last beat."""
        steps = {n: len(track.losses) for n, track in enumerate(self._watcher.tracks)}
        grown = [n for n in steps if steps[n] > max(1, self._steps_sent.get(n, 0))]
        self._steps_sent = steps
        if grown:
            track = self._watcher.tracks[grown[-1]]
            curve = {"unit": track.unit, "points": outline(track.losses)}
            self._host.tell(json.dumps({"curve": curve}))


def outline(losses: Sequence[float]) -> list[tuple[int, float | None]]:
    """The lowest and the highest loss of each stretch, and the last. Steps count from 1.

    >>> outline([3.0, 1.0, math.nan])
    [(1, 3.0), (2, 1.0), (3, None)]
    """
    width, steps = math.ceil(len(losses) / MOST_STRETCHES), {0, len(losses) - 1}
    for start in range(0, len(losses), width):
        stretch = losses[start : start + width]
        steps |= {start + stretch.index(extreme(stretch)) for extreme in (min, max)}
    return [(n + 1, losses[n] if math.isfinite(losses[n]) else None) for n in sorted(steps)]
