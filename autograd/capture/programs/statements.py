"""Reading the top-level statements of a script or a notebook, even a broken one. Nothing runs."""

from __future__ import annotations

import ast
import contextlib
import importlib.util
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from autograd.capture.programs.magics import Magic, as_python, magic_in
from autograd.capture.programs.notebook import read_cells, remember_lines

_STARTS_A_BLOCK = re.compile(r"(?!else|elif|except|finally)[^\s#)\]}]")
# Python's own tokenizer gives up at a syntax error, which is just when we need to find these.
_STRING_OR_COMMENT = re.compile(r"""#.*|("{3}|'{3})(?s:\\.|.)*?\1|(["'])(?:\\\n|\\.|.)*?\2""")
_PYTHON_FILE = re.compile(r"""([^\s"']+\.py)\b""")

Rewrite = Callable[[ast.Module, str], ast.Module]  # it changes the syntax of a file or a cell


class Statement(NamedTuple):
    file: str
    tree: ast.stmt


class Broken(NamedTuple):
    """A class that does not parse."""

    name: str
    methods: set[str]
    error: SyntaxError


@dataclass
class Source:
    """`written` has each module that a `%%writefile` cell makes, by its name."""

    statements: list[Statement] = field(default_factory=list)
    broken: list[Broken] = field(default_factory=list)
    written: dict[str, Source] = field(default_factory=dict)
    syntax_errors: list[SyntaxError] = field(default_factory=list)  # one for each block left out

    def add(self, text: str, file: str) -> None:
        for tree in _parsed(text, file, self):
            self.statements.extend(Statement(file, each) for each in _unwrapped(tree))

    def add_cell(self, text: str, file: str, folder: Path) -> None:
        """Three magics can bring code with them: `%%capture`, `%%writefile` and `%run`."""
        with contextlib.suppress(SyntaxError):  # then some of its blocks may still be Python
            text = as_python(text)
        remember_lines(file, text)
        for tree in _parsed(text, file, self):
            magic = magic_in(tree) or Magic("", "")
            body = "\n" * tree.lineno + magic.body
            path = _PYTHON_FILE.search(magic.arguments)
            if magic.name == "capture":
                self.add_cell(body, file, folder)
            elif magic.name in ("writefile", "file") and path:
                appends = not {"-a", "--append"}.isdisjoint(magic.arguments.split())
                name = _module_name(path[1])
                self.written[name] = (appends and self.written.get(name)) or Source()
                self.written[name].add(body, file)
                remember_lines(file, body)
            elif magic.name == "run" and path:
                self._add_run(path[1], folder)
            else:
                self.statements.extend(Statement(file, each) for each in _unwrapped(tree))

    def _add_run(self, script: str, folder: Path) -> None:
        other = self.written.get(_module_name(script))
        if not other and (folder / script).is_file():
            other = read_source((folder / script).resolve())
        if other:
            self.statements += other.statements
            self.broken += other.broken


def read_source(path: Path) -> Source:
    source = Source()
    if path.suffix.lower() == ".ipynb":
        for cell in read_cells(path):
            source.add_cell(cell.source, cell.file, path.parent)
    else:
        source.add(importlib.util.decode_source(path.read_bytes()), str(path))
    return source


def _module_name(script: str) -> str:
    """A full path is on the author's computer, so it is taken to lead to the notebook's folder."""
    path = PurePath(script).with_suffix("")
    return path.name if path.is_absolute() else ".".join(path.parts).removesuffix(".__init__")


def _parsed(text: str, file: str, source: Source) -> list[ast.stmt]:
    """The text's statements. If it does not parse as a whole, each block is tried alone."""
    with warnings.catch_warnings(action="ignore"):
        with contextlib.suppress(SyntaxError, ValueError):
            return ast.parse(text, file).body
        lines, starts, trees = text.split("\n"), _block_starts(text), []
        for start, end in zip(starts, [*starts[1:], len(lines)]):
            try:
                trees += ast.parse("\n".join([""] * start + lines[start:end]), file).body
            except SyntaxError as error:
                source.syntax_errors.append(error)
                if header := re.match(r"class (\w+)", lines[start]):
                    methods = re.findall(r"def (\w+)", "\n".join(lines[start:end]))
                    source.broken.append(Broken(header[1], set(methods), error))
        return trees


def _block_starts(text: str) -> list[int]:
    """The numbers of the unindented lines that begin a statement. None is inside a string."""
    lines = _STRING_OR_COMMENT.sub(lambda found: found[0].replace("\n", "\n "), text).split("\n")
    starts = (n for n, line in enumerate(lines) if _STARTS_A_BLOCK.match(line))
    return [n for n in starts if not lines[n - 1].startswith("@")]


def _unwrapped(tree: ast.stmt) -> Iterator[ast.stmt]:
    """The statements inside an `if`, a `try` or a `with`, since definitions may stand there.

    An assignment stays inside its `if`, so that a setting gets the value that Python would give it.
    """
    if not isinstance(tree, ast.If | ast.Try | ast.With):
        yield tree
        return
    handlers = [each for handler in getattr(tree, "handlers", ()) for each in handler.body]
    for inner in (*handlers, *getattr(tree, "orelse", ()), *tree.body):
        for each in _unwrapped(inner):
            plain = isinstance(each, ast.Assign) and isinstance(each.targets[0], ast.Name)
            if (
                isinstance(tree, ast.If)
                and "__name__" not in ast.unparse(tree.test)
                and (plain or isinstance(each, ast.If))
            ):
                branches: Any = ([each], []) if inner in tree.body else ([ast.Pass()], [each])
                each = ast.fix_missing_locations(
                    ast.copy_location(ast.If(tree.test, *branches), each)
                )
            yield each
