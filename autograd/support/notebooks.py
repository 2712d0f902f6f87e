"""Showing something in the notebook that we are running in."""

from __future__ import annotations

import importlib
import sys
from typing import Any


def in_a_notebook() -> bool:
    """A plain script may have imported IPython too, but its shell then has no kernel."""
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


class CellOutput:
    """One output of the running cell. Each thing that it shows takes the place of the last."""

    def __init__(self) -> None:
        self._handle: Any = None

    @property
    def is_shown(self) -> bool:
        return self._handle is not None

    def show(self, thing: object, raw: bool = False) -> None:
        if self._handle:
            self._handle.update(thing, raw=raw)
        else:
            display = importlib.import_module("IPython.display").display
            self._handle = display(thing, raw=raw, display_id=True)
