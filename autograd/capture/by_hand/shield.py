"""Letting a program read its folder, but change nothing in it, or anywhere else.

`check` may be ended at any moment, and many programs may run at once. So, unlike the journal, it
cannot put files back afterwards. A file that the program writes goes to a scratch folder instead.
"""

from __future__ import annotations

import builtins
import contextlib
import functools
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from autograd.capture.programs.journal import CHANGES, paths_changed_by

_guards: list[Callable[[Path], bool]] = []  # each says whether a path must stay as it is


@contextlib.contextmanager
def shielded(home: Path) -> Iterator[None]:
    """Run in the folder `home`. A change that cannot be sent elsewhere raises PermissionError."""
    real_open, real_mkdir = io.open, os.mkdir
    with tempfile.TemporaryDirectory(prefix="stepgrad-", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder).resolve()

        def is_guarded(path: Path) -> bool:
            """A library may keep its cache in a hidden folder, as matplotlib does."""
            hidden = (up for up in [path, *path.parents] if up.parent == Path.home())
            is_a_cache = any(x.name.startswith(".") and x not in home.parents for x in hidden)
            return not (path.is_relative_to(scratch) or is_a_cache or path.parent == Path("/dev"))

        def stand_in(path: Path) -> Path:
            return scratch.joinpath("files", *path.parts[1:]) if is_guarded(path) else path

        def open_(file: Any, mode: str = "r", *given: Any, **named: Any) -> Any:
            if not isinstance(file, int) and is_guarded(path := Path(os.fsdecode(file)).resolve()):
                copy = stand_in(path)
                if not set(mode).isdisjoint("wax+") and not copy.exists():
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    keeps = "w" not in mode and path.is_file()
                    file = shutil.copyfile(path, copy) if keeps else copy
                file = copy if copy.is_file() else file
            return real_open(file, mode, *given, **named)

        def mkdir(path: Any, *given: Any, **named: Any) -> None:
            if not is_guarded(Path(os.fsdecode(path)).resolve()):
                real_mkdir(path, *given, **named)

        _install_hook()
        stand_in(home).mkdir(parents=True, exist_ok=True)
        with (
            contextlib.chdir(home),
            mock.patch.object(tempfile, "tempdir", str(scratch)),
            mock.patch.object(sys, "path", [str(stand_in(home)), *sys.path]),  # for %%writefile
            mock.patch.object(sys, "dont_write_bytecode", True),
            mock.patch.object(builtins, "open", open_),
            mock.patch.object(io, "open", open_),
            mock.patch.object(os, "mkdir", mkdir),
        ):
            _guards.append(is_guarded)
            try:
                yield
            finally:
                _guards.pop()


@functools.cache
def _install_hook() -> None:
    def refuse_changes(event: str, arguments: tuple[Any, ...]) -> None:
        for path in paths_changed_by(event, arguments) if event in CHANGES and _guards else ():
            if _guards[-1](path):
                raise PermissionError(f"check does not let a program change {path.name}")

    sys.addaudithook(refuse_changes)
