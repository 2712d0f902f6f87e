"""Libraries that are fetched only when something imports them."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any


class OnDemand(MetaPathFinder):
    """It goes last in `sys.meta_path`. `install` says whether it had a module of that name."""

    def __init__(self, install: Callable[[str], bool]) -> None:
        self._install = install

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        try:
            if not self._install(name):
                return None
        except Exception as error:  # this comes from JavaScript
            raise ImportError(
                f"{name} could not be fetched ({str(error).removeprefix('Error: ')}). Check your "
                "connection and run again, or else reload the page. Your work is kept",
                name=name,
            ) from None
        # Not importlib.invalidate_caches(), whose own imports would bring us back here.
        for finder in filter(None, sys.path_importer_cache.values()):
            finder.invalidate_caches()  # type: ignore[attr-defined]
        return PathFinder.find_spec(name, path)
