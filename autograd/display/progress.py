"""What slow work is doing, shown on the terminal's last row, or in a line of a notebook's output.

The row is taken out of the part of the screen that scrolls. So whatever the user's program prints,
even half a line or a progress bar of its own, appears above it as it would without us.
"""

from __future__ import annotations

import contextlib
import os
import stat
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rich.cells import set_cell_size

from autograd.analysis.formatting import number, printable
from autograd.support.notebooks import CellOutput, in_a_notebook

PATIENCE = 2.0  # seconds. Work that is quicker than this shows nothing
_BETWEEN_DRAWINGS = 0.25

# These are codes of the VT100, which terminals still follow.
_SAVE_CURSOR, _RESTORE_CURSOR = "\x1b7", "\x1b8"
_DOWN_AND_UP = "\x1bD\x1b[A"  # on the last row this scrolls, which leaves that row empty
_ERASE_BELOW = "\x1b[J"

_describers: list[Callable[[], str]] = []


@contextlib.contextmanager
def doing(describe: Callable[[], str]) -> Iterator[None]:
    """Inside this block, the row shows what `describe` gives. Another thread calls it."""
    _describers.append(describe)
    try:
        yield
    finally:
        _describers.remove(describe)


def of_training(program: Path | str, losses: Sequence[float] = (), unit: str = "step") -> str:
    """
    >>> of_training(Path("train.py"), [2.0, 0.5])
    'train.py, step 2, loss 0.5 (at first 2)'
    """
    if not (steps := len(losses)):
        return f"running {program}"
    first, now = number(losses[0]), number(losses[-1])
    return f"{program}, {unit} {steps:,}, loss {now} (at first {first})"


@contextlib.contextmanager
def shown(what: str | Callable[[], str]) -> Iterator[None]:
    """Show progress during this block, if a person can see it. Inside, `doing` can say more."""
    describe = (lambda: what) if isinstance(what, str) else what
    place = None if _describers else _place()
    with doing(describe), _drawing(place) if place else contextlib.nullcontext():
        yield


def _place() -> _LastRow | _NotebookLine | None:
    if in_a_notebook():
        return _NotebookLine()
    return _LastRow() if _is_looked_at() else None


@contextlib.contextmanager
def _drawing(place: _LastRow | _NotebookLine) -> Iterator[None]:
    done, began = threading.Event(), time.monotonic()

    def keep_drawing() -> None:
        with contextlib.suppress(OSError), contextlib.closing(place):  # the terminal may have gone
            done.wait(PATIENCE)
            while not done.is_set():
                for describe in _describers[-1:]:
                    place.draw(f"stepgrad, {time.monotonic() - began:.0f} s: {describe()}")
                done.wait(_BETWEEN_DRAWINGS)

    thread = threading.Thread(target=keep_drawing, daemon=True)
    try:
        thread.start()
    except RuntimeError:  # Python in a browser has no threads, so there the work goes on unseen
        place.close()
    try:
        yield
    finally:
        if thread.is_alive():  # it is not in a child that the program has forked
            done.set()
            thread.join()


def _is_looked_at() -> bool:
    """A pipe may lead to a pager, which needs the whole screen."""
    knows_the_codes = os.name == "posix" and os.environ.get("TERM", "dumb") != "dumb"
    return knows_the_codes and os.isatty(2) and not stat.S_ISFIFO(os.fstat(1).st_mode)


class _LastRow:
    def __init__(self) -> None:
        self._terminal = os.dup(2)  # the program may send its own errors elsewhere
        self._rows = 0  # the height of the screen when we last drew

    def draw(self, text: str) -> None:
        columns, rows = os.get_terminal_size(self._terminal)
        is_in_the_background = os.tcgetpgrp(self._terminal) != os.getpgrp()
        if rows < 3 or is_in_the_background:
            return
        make_room = "" if rows == self._rows else self._giving_back() + _DOWN_AND_UP
        self._rows = rows
        scroll_above, go_there = f"\x1b[1;{rows - 1}r", f"\x1b[{rows};1H"
        line = f"\x1b[0;7m{set_cell_size(printable(text), columns - 1)}"
        self._write(f"{make_room}{_SAVE_CURSOR}{scroll_above}{go_there}{line}{_RESTORE_CURSOR}")

    def close(self) -> None:
        self._write(self._giving_back())
        os.close(self._terminal)

    def _giving_back(self) -> str:
        """The codes that let the whole screen scroll again, and erase our row."""
        return f"{_SAVE_CURSOR}\x1b[r{_RESTORE_CURSOR}{_ERASE_BELOW}" if self._rows else ""

    def _write(self, codes: str) -> None:
        os.write(self._terminal, codes.encode())


class _NotebookLine:
    """An output of the running cell. It is rewritten as the work goes on, and emptied after it."""

    def __init__(self) -> None:
        self._output = CellOutput()

    def draw(self, text: str) -> None:
        self._output.show({"text/plain": printable(text)}, raw=True)

    def close(self) -> None:
        if self._output.is_shown:
            self.draw("")
