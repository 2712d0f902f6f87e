"""The progress bar of a long `fit`."""

from __future__ import annotations

import sys
import time
from typing import Any

from autograd.support.notebooks import CellOutput, in_a_notebook

PATIENCE = 1.5  # seconds before a run counts as long


class Progress:
    """`wanted=None` shows it on long runs in a terminal or a notebook."""

    def __init__(self, epochs: int, wanted: bool | None) -> None:
        watched = in_a_notebook() or sys.stderr.isatty()
        self._on = watched if wanted is None else wanted
        self._due = time.monotonic() + (0 if wanted else PATIENCE)
        self._epochs = epochs
        self._bar: Any = None
        self._output = CellOutput()

    def update(self, losses: list[float]) -> None:
        if self._on and time.monotonic() >= self._due:
            self._draw(losses)
            self._due = time.monotonic() + 0.1

    def close(self, losses: list[float]) -> None:
        if self._bar:
            self._draw(losses)
            self._bar.live.stop()

    def _draw(self, losses: list[float]) -> None:
        bar = self._bar = self._bar or _new_bar(self._epochs)
        bar.update(bar.task_ids[0], completed=len(losses), loss=losses[-1])
        if not bar.console.is_jupyter:
            bar.live.start()
            bar.refresh()
            return
        # Rich's own live display would need ipywidgets.
        self._output.show(bar.make_tasks_table(bar.tasks))


def _new_bar(epochs: int) -> Any:
    from rich import console, progress  # most runs are over before this import would be

    bar = progress.Progress(
        progress.BarColumn(30),
        "epoch {task.completed}/{task.total}  loss {task.fields[loss]:.4g}",
        console=console.Console(stderr=True),
        auto_refresh=False,
        redirect_stdout=False,
    )
    bar.add_task("", total=epochs, loss=0.0)
    return bar
