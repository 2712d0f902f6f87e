"""A one-line progress bar. A carriage return is all that terminals and notebooks both obey."""

from __future__ import annotations

import sys
import time

PATIENCE = 1.5  # seconds before a run counts as long


class Progress:
    """`wanted=None` shows it on long runs in a terminal or a notebook."""

    def __init__(self, epochs: int, wanted: bool | None) -> None:
        in_notebook = "ipykernel" in sys.modules
        self._stream = sys.stdout if in_notebook else sys.stderr
        self._on = (in_notebook or self._stream.isatty()) if wanted is None else wanted
        self._due = time.monotonic() + (0 if wanted else PATIENCE)
        self._epochs, self._shown = epochs, False

    def update(self, losses: list[float]) -> None:
        if self._on and time.monotonic() >= self._due:
            self._due, self._shown = time.monotonic() + 0.1, True
            self._draw(losses, "")

    def close(self, losses: list[float]) -> None:
        if self._shown:
            self._draw(losses, "\n")

    def _draw(self, losses: list[float], end: str) -> None:
        bar = "#" * (30 * len(losses) // self._epochs)
        line = f"\r[{bar:<30}] epoch {len(losses)}/{self._epochs}  loss {losses[-1]:<10.4g}"
        print(line, end=end, file=self._stream, flush=True)
