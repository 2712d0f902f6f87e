"""The IPython shell that runs a notebook's cells. Importing this module imports IPython."""

from __future__ import annotations

import ast
import atexit
import builtins
import codeop
import contextlib
import sys
import tempfile
from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from autograd.capture.programs.magics import as_python
from autograd.capture.programs.notebook import Cell, split_cell
from autograd.capture.programs.statements import Rewrite

_INSTALLERS = {"pip", "conda", "mamba", "micromamba", "uv"}
# Extensions, such as TensorBoard, belong to the author's Jupyter and may start servers.
_EXTENSIONS = {"load_ext", "reload_ext"}
_NEED_A_PERSON = {"debug", "pdb", "edit", "pinfo", "pinfo2", "psearch", "gui", "matplotlib"}
# `%timeit` would repeat its statement thousands of times, which looks like a training loop.
SKIPPED = {*_INSTALLERS, *_EXTENSIONS, *_NEED_A_PERSON, "timeit"}
_OTHER_LANGUAGES = "IPython.core.magics.script"  # the module of %%bash, %%perl and the like


class _Compiler(CachingCompiler):  # type: ignore[misc]
    """It names a cell's code by the notebook and the cell's number, and not by a hash."""

    file = ""
    flags: int

    def ast_parse(self, source: str, filename: str = "<unknown>", symbol: str = "exec") -> Any:
        """A cell is whole, so an open bracket is an ordinary error and not "incomplete input"."""
        self.flags &= ~getattr(codeop, "PyCF_ALLOW_INCOMPLETE_INPUT", 0)
        return super().ast_parse(source, filename, symbol)

    def get_code_name(self, *_: object) -> str:
        return self.file


class _Unshown(DisplayHook):  # type: ignore[misc]
    """A cell's last value goes into `_`, but it is not printed."""

    def write_output_prompt(self) -> None:
        pass

    def compute_format_data(self, result: object) -> tuple[dict[str, Any], dict[str, Any]]:
        return {}, {}


class Shell(InteractiveShell):  # type: ignore[misc]
    """It starts no other program, and hands errors to its caller instead of printing them."""

    rewrite: Rewrite | None = None

    def run(self, cell: Cell) -> None:
        """Run the cell, and raise the first exception that IPython caught in it."""
        self.compile.file = cell.file
        self._errors: list[BaseException] = []
        result = self.run_cell(cell.source)
        if self._errors:
            raise self._errors[0]
        result.raise_error()

    def transform_cell(self, raw_cell: str) -> str:
        python = as_python(raw_cell)
        if len(python.strip().splitlines()) == 1:  # only then may `ls` stand for `%ls`
            blank = python[: len(python) - len(python.lstrip("\n"))]
            return blank + str(super().transform_cell(python))
        return python

    def transform_ast(self, node: ast.Module) -> ast.Module:
        tree: ast.Module = super().transform_ast(node)
        return self.rewrite(tree, self.compile.file) if self.rewrite else tree

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        is_autoreload = magic_name in _EXTENSIONS and line.strip() == "autoreload"
        if not is_autoreload and self._skips(magic_name, "line"):
            return self._skip(f"%{magic_name} {line}")
        return super().run_line_magic(magic_name, line, _stack_depth + 1)

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        if self._skips(magic_name, "cell"):
            return self._skip(f"%%{magic_name} {line}")
        if magic_name == "capture":  # it runs the rest as a cell, whose lines must not move up
            cell = "\n" * sys._getframe(1).f_lineno + cell
        return super().run_cell_magic(magic_name, line, cell)

    def _skips(self, name: str, kind: str) -> bool:
        """A magic that is unknown here, such as one of Colab's, is skipped too."""
        magic = None if name in SKIPPED else self.find_magic(name, kind)
        return not magic or magic.__module__ == _OTHER_LANGUAGES

    def _skip(self, what: str) -> None:
        number = split_cell(self.compile.file)[1]
        print(f"Cell {number}: skipped {' '.join(what.split())}", file=sys.stderr)

    def system(self, cmd: str) -> None:
        self._skip(f"!{cmd}")

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        self.system(cmd)
        return SList() if split else ""

    def showtraceback(self, *_: object, **__: object) -> None:
        """IPython calls this inside each handler in which it catches an exception."""
        error = sys.exception()
        if error:
            self._errors.append(error)
        if error and not isinstance(error, Exception):  # even `%run` must not go on after our stop
            raise error

    showsyntaxerror = showindentationerror = showtraceback

    def _update_code_co_name(self, code: CodeType) -> CodeType:
        """IPython 7.34 would rename `<module>`, by which we know the top level of a program."""
        return code

    def _do_nothing(self, *_: object, **__: object) -> None:
        pass

    # There is no prompt, no window and no other environment to set up.
    init_completer = init_prompts = init_virtualenv = enable_gui = ask_exit = _do_nothing


def forget_variables(main: ModuleType) -> None:
    """Drop a notebook's variables, as Jupyter does at exit, so that open files are closed in order.

    Names such as `__journal__` stay, because a `__del__` is known as the program's by them.
    """
    for name in reversed([name for name in vars(main) if not name.startswith("__")]):
        vars(main).pop(name, None)


@contextlib.contextmanager
def shell_for(main: ModuleType) -> Iterator[Shell]:
    """A shell whose variables are those of `main`. It keeps no history and leaves no profile."""
    config = Config()
    config.HistoryManager.enabled = False
    config.DisplayFormatter.active_types = ["text/plain"]
    known = set(vars(builtins))
    with tempfile.TemporaryDirectory(prefix="stepgrad-ipython-") as profile:
        shell = Shell.instance(
            config=config,
            ipython_dir=profile,
            user_module=main,
            compiler_class=_Compiler,
            displayhook_class=_Unshown,
        )
        atexit.unregister(shell.atexit_operations)  # `forget_variables` takes its place
        shell.display_formatter.mimebundle_formatter.enabled = False
        try:
            yield shell
        finally:
            Shell.clear_instance()
            for name in {"display", "__IPYTHON__"} - known:
                vars(builtins).pop(name, None)
