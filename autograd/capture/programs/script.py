"""Running a script or a notebook unchanged, under the recorder."""

from __future__ import annotations

import ast
import atexit
import contextlib
import functools
import importlib
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from autograd.capture.engines.lines import is_theirs
from autograd.capture.programs.ending import ending_as_python_does
from autograd.capture.programs.journal import Journal
from autograd.capture.programs.notebook import Cell, read_cells, split_cell
from autograd.capture.programs.recorder import Failure, Recorder
from autograd.capture.programs.statements import Rewrite

OUR_PACKAGES = ("autograd", "nn")
_HOME = Path(__file__).parents[3]  # the folder that holds them
MOST_NAMED = 8  # a message names this many of the files that were put back, to stay one line


class ScriptFailed(Exception):
    """The script's own traceback has been printed."""


class FailedCell(NamedTuple):
    file: str
    cell: int | None
    line: int | None  # within the cell
    error: BaseException

    @property
    def cause(self) -> str:
        """The kind of error and its message, in one line."""
        if isinstance(self.error, SyntaxError):  # its `str` would repeat the file and the line
            return f"{type(self.error).__name__}: {self.error.msg}"
        return f"{type(self.error).__name__}: {self.error}".removesuffix(": ")


class Script:
    """One run of a program. If it `may_be_cut_short`, the files that it changes are journalled."""

    def __init__(self, path: Path, arguments: Sequence[str], may_be_cut_short: bool) -> None:
        self.path, self._arguments = path, arguments
        self.names = NameClash(path.resolve().parent)
        self.failed_cells: list[FailedCell] = []
        self.must_be_undone = False  # put its files back even if it runs to its end
        self.shell_set_ups: list[Callable[[Any], None]] = []  # each is given a notebook's shell
        self.rewrite: Rewrite | None = None
        self._went_past_a_failure = False
        self._main = ModuleType("__main__")
        self._may_be_cut_short = may_be_cut_short
        self._journal: Journal | None = None

    def run(self, recorder: Recorder, died_in: Callable[[Failure], None]) -> None:
        """Run the program. If it, or a cell, dies inside an operation, call `died_in` at once."""
        file = self.path.resolve()
        execute = self._prepare(file)
        if self._may_be_cut_short or file.suffix.lower() == ".ipynb":
            self._journal = Journal(vars(self._main))
            recorder.before_stopping = self._journal.cut_short
        try:
            with self._as_main(file), ending_as_python_does(self._is_cut_short):
                try:
                    with recorder.recording():
                        execute(recorder, died_in)
                finally:
                    # Jupyter's Run All ends at a cell that fails. We go on, and a later cell may
                    # then save a model that was never trained.
                    if self._journal and (self.must_be_undone or self._went_past_a_failure):
                        self._journal.cut_short()
        finally:
            if self._journal:
                self._journal.close()
                _report_on_files(self._journal)
        if recorder.error:
            raise recorder.error

    def end_here(self) -> None:
        """Put the program's files back, since it will not go on."""
        assert self._journal
        self._journal.cut_short()

    def our_own_work(self) -> contextlib.AbstractContextManager[None]:
        """The files that we change inside are not taken for the program's, and never put back."""
        assert self._journal
        return self._journal.paused()

    def _is_cut_short(self) -> bool:
        return bool(self._journal and self._journal.is_cut_short)

    @contextlib.contextmanager
    def _as_main(self, file: Path) -> Iterator[None]:
        """Set `sys` up as `python file` would. Afterwards, undo the program's changes to it."""
        argv, search_path, main = sys.argv, list(sys.path), sys.modules["__main__"]
        streams = sys.stdin, sys.stdout, sys.stderr
        sys.argv, sys.modules["__main__"] = [str(self.path), *self._arguments], self._main
        sys.path.insert(0, str(file.parent))
        try:
            with self.names.swapped(), contextlib.chdir("."):
                self.names.look_in_folders_first()
                yield
        finally:
            sys.argv, sys.path[:], sys.modules["__main__"] = argv, search_path, main
            sys.stdin, sys.stdout, sys.stderr = streams

    def _prepare(self, file: Path) -> Callable[[Recorder, Callable[[Failure], None]], None]:
        """IPython is imported here, before the program's folder can hide a module that it needs."""
        if file.suffix.lower() != ".ipynb":
            return functools.partial(self._run_script, file)
        from autograd.capture.programs.shell import forget_variables, shell_for

        cells = read_cells(file)
        atexit.register(forget_variables, self._main)

        def run_notebook(recorder: Recorder, died_in: Callable[[Failure], None]) -> None:
            with shell_for(self._main) as shell:
                shell.rewrite = self.rewrite
                for set_up in self.shell_set_ups:
                    set_up(shell)
                for cell in cells:
                    if recorder.stopped:
                        return
                    self._went_past_a_failure = bool(self.failed_cells)
                    recorder.resume()
                    if error := _error_in(functools.partial(shell.run, cell), recorder):
                        self._note_failed(cell, error)
                        _offer_failure(error, recorder, died_in)

        return run_notebook

    def _run_script(
        self, file: Path, recorder: Recorder, died_in: Callable[[Failure], None]
    ) -> None:
        def execute() -> None:
            source: Any = file.read_bytes()
            if self.rewrite:
                source = self.rewrite(ast.parse(source, str(file)), str(file))
            exec(compile(source, str(file), "exec", dont_inherit=True), vars(self._main))

        vars(self._main).update(__file__=str(file), __cached__=None)
        error = _error_in(execute, recorder)
        if isinstance(error, SystemExit):
            raise ValueError(f"{self.path} exited early: {error.code}")
        if error and not _offer_failure(error, recorder, died_in):
            frames = error.__traceback__
            while frames and not is_theirs(frames.tb_frame.f_code.co_filename):
                frames = frames.tb_next
            traceback.print_exception(type(error), error, frames)
            raise ScriptFailed from error

    def _note_failed(self, cell: Cell, error: BaseException) -> None:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == cell.file]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        self.failed_cells.append(failed := FailedCell(*split_cell(cell.file), line, error))
        print(f"Cell {failed.cell} failed: {failed.cause}", file=sys.stderr)


def _error_in(users_code: Callable[[], None], recorder: Recorder) -> BaseException | None:
    """Run the user's code, and return the exception with which it failed, if it did."""
    try:
        users_code()
    except BrokenPipeError:  # whoever reads our output has gone, which is not the program's fault
        raise
    except (Exception, SystemExit) as error:
        is_clean_exit = isinstance(error, SystemExit) and not error.code
        # After our stop, the program's own clean-up may trip over work that was not finished.
        return None if is_clean_exit or recorder.stopped else error
    return None


def _offer_failure(
    error: BaseException, recorder: Recorder, died_in: Callable[[Failure], None]
) -> bool:
    """Whether the error came from inside an operation. If so, `died_in` has been told."""
    with recorder.paused():
        if failure := recorder.failure(error):
            died_in(failure)
    return failure is not None


def _from_here(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _report_on_files(journal: Journal) -> None:
    if journal.restored:
        names = sorted(repr(_from_here(path)) for path in journal.restored)
        listed = ", ".join(names[:MOST_NAMED]) + ", …" * (len(names) > MOST_NAMED)
        print(
            f"This was no whole run of the program, so these were put back: {listed}.",
            file=sys.stderr,
        )
    if journal.is_cut_short and journal.started_a_process:
        print("It started another process, whose changes to files remain.", file=sys.stderr)


class NameClash:
    """A student's own `autograd` or `nn` in this folder must be the one that their code imports."""

    def __init__(self, *folders: Path) -> None:
        theirs = [
            (name, file)
            for name in OUR_PACKAGES
            for folder in folders
            for file in (folder / f"{name}.py", *folder.glob(f"{name}/*.py"))
            if file.is_file() and not (file.parent / "py.typed").exists()
        ]
        self._names = {name for name, _ in theirs}
        whole = {n for n, file in theirs if file.parent in folders or file.name == "__init__.py"}
        self._bare_folders = {name: file.parent for name, file in theirs if name not in whole}
        # These leave no room for our package, since a file of theirs has the name of one of ours.
        self._replaced = whole | {n for n, file in theirs if (_HOME / n / file.name).exists()}
        self._others: dict[str, ModuleType] = {}

    def look_in_folders_first(self) -> None:
        """Call this after a swap, since Python prefers our package to a folder with no __init__.py.

        Such a folder may hold no more than exercises, so ours stays behind it if there is room.
        """
        for name, folder in self._bare_folders.items():
            has_room = self._replaced.isdisjoint((name, "autograd"))  # `nn` needs `autograd`
            package = importlib.import_module(name) if has_room else ModuleType(name)
            package.__path__ = [str(folder), *getattr(package, "__path__", ())]
            sys.modules[name] = package

    @contextlib.contextmanager
    def swapped(self) -> Iterator[None]:
        """Exchange the student's modules and ours in `sys.modules`, and back again on leaving."""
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
