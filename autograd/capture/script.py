"""Running a script or a notebook unchanged, under the recorder."""

from __future__ import annotations

import contextlib
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from autograd.capture.lines import is_theirs
from autograd.capture.notebook import read_cells, split_cell
from autograd.capture.recorder import Failure, Recorder

OUR_PACKAGES = ("autograd", "nn")


class ScriptFailed(Exception):
    """The script's own traceback has been printed."""


def run_script(
    path: Path, arguments: Sequence[str], on_backward: Callable[[Recorder, Any], bool]
) -> tuple[Recorder, Failure | None]:
    """Returns the recorder, and the operation in which the program died, if it did."""
    names = NameClash(path.resolve().parent)

    def with_our_modules(recorder: Recorder, root: Any) -> bool:
        with names.swapped():
            return on_backward(recorder, root)

    recorder = Recorder(with_our_modules)
    return recorder, run_under(recorder, names, path, arguments)


def run_under(
    recorder: Recorder, names: NameClash, path: Path, arguments: Sequence[str]
) -> Failure | None:
    argv, search_path, failure = sys.argv, list(sys.path), None
    sys.argv = [str(path), *arguments]
    sys.path.insert(0, str(path.resolve().parent))
    try:
        # It may change folder, and this changes back.
        with names.swapped(), contextlib.chdir("."), recorder.recording():
            if path.suffix.lower() == ".ipynb":
                _run_notebook(path.resolve(), recorder)
            else:
                runpy.run_path(str(path.resolve()), run_name="__main__")
    except SystemExit as exit_:
        if exit_.code and not recorder.stopped:
            raise ValueError(f"{path} exited early: {exit_.code}") from None
    except (BrokenPipeError, _Damaged):
        raise
    except Exception as error:
        if not (failure := recorder.failure(error)):
            frames = error.__traceback__
            while frames and not is_theirs(frames.tb_frame.f_code.co_filename):
                frames = frames.tb_next
            traceback.print_exception(type(error), error, frames)
            raise ScriptFailed from error
    finally:
        sys.argv, sys.path[:] = argv, search_path
    if recorder.error:
        raise recorder.error
    return failure


class _Damaged(ValueError):
    """It is the notebook's file that is at fault, not its code."""


def _run_notebook(path: Path, recorder: Recorder) -> None:
    """Cell by cell. As in a notebook, a cell that fails does not stop the ones after it."""
    try:
        cells = read_cells(path)
    except ValueError as error:
        raise _Damaged(error) from None
    module, before = ModuleType("__main__"), sys.modules["__main__"]
    vars(module).update(display=print, get_ipython=lambda: None)
    sys.modules["__main__"] = module
    try:
        for file, source in cells:
            recorder.resume()
            try:
                exec(compile(source, file, "exec", dont_inherit=True), vars(module))
            except Exception as error:
                if isinstance(error, BrokenPipeError) or recorder.failure(error):
                    raise
                recorder.failed_cells.append(error)
                cause = traceback.format_exception_only(error)[-1].strip()
                print(f"Cell {split_cell(file)[1]} failed: {cause}", file=sys.stderr)
    finally:
        sys.modules["__main__"] = before


class NameClash:
    """A student's own `autograd` or `nn` in this folder must be the one that their code imports."""

    def __init__(self, *folders: Path) -> None:
        self._names = [
            name
            for name in OUR_PACKAGES
            for folder in folders
            for file in (folder / f"{name}.py", *folder.glob(f"{name}/*.py"))
            if file.is_file() and not (file.parent / "py.typed").exists()
        ]
        self._others: dict[str, ModuleType] = {}

    @contextlib.contextmanager
    def swapped(self) -> Iterator[None]:
        """Inside, theirs take the place of ours in `sys.modules`, or ours that of theirs."""
        self.swap()
        try:
            yield
        finally:
            self.swap()

    def swap(self) -> None:
        if self._names:
            present = [name for name in sys.modules if name.partition(".")[0] in self._names]
            removed = {name: sys.modules.pop(name) for name in present}
            sys.modules.update(self._others)
            self._others = removed
