"""Getting the user's code rewritten: as it is imported, or after it has been loaded."""

from __future__ import annotations

import ast
import builtins
import contextlib
import inspect
import sys
import warnings
from collections.abc import Iterable, Iterator
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any
from unittest import mock

from autograd.capture.by_hand.rewriting import RECORDER, rewritten
from autograd.capture.engines.fields import codes_in
from autograd.capture.engines.lines import is_theirs
from autograd.capture.programs.notebook import source_lines
from autograd.capture.programs.statements import Rewrite
from autograd.support.objects import attributes_of, closure_values


def is_the_users(file: str) -> bool:
    return is_theirs(file) and "-packages" not in file


@contextlib.contextmanager
def recording_with(recorder: object, home: Path, rewrite: Rewrite = rewritten) -> Iterator[None]:
    """Rewritten code reports to `recorder`. Modules of the user's own are rewritten on import.

    Those are the ones that Python would not find without the program, which lies in `home`.
    """
    libraries = [each for each in sys.path if each and not home.is_relative_to(each)]

    class Loader(SourceFileLoader):
        def get_code(self, fullname: str) -> CodeType:
            """It neither reads nor writes `__pycache__`."""
            tree = rewrite(ast.parse(self.get_data(self.path), self.path), self.path)
            return compile(tree, self.path, "exec", dont_inherit=True)

    class Finder(MetaPathFinder):
        def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
            spec = None if name in sys.builtin_module_names else PathFinder.find_spec(name, path)
            if not (spec and spec.origin and spec.origin.endswith(".py")):
                return None
            if any(map(Path(spec.origin).is_relative_to, libraries)) or not is_the_users(
                spec.origin
            ):
                return None
            spec.loader = Loader(name, spec.origin)
            imported.append(name)
            return spec

    imported: list[str] = []
    sys.meta_path.insert(0, finder := Finder())
    try:
        with mock.patch.object(builtins, RECORDER, recorder, create=True):
            yield
    finally:
        sys.meta_path.remove(finder)
        for name in imported:  # their code would not run without a recorder
            sys.modules.pop(name, None)


@contextlib.contextmanager
def rewritten_for_now(recorder: object, functions: Iterable[Any]) -> Iterator[None]:
    """Give these functions, and all of the user's that they may call, rewritten code."""
    originals = {each: each.__code__ for each in _within_reach(functions)}
    codes = {file: _rewritten_codes(file) for file in {x.co_filename for x in originals.values()}}
    try:
        for function, old in originals.items():
            new = codes[old.co_filename].get(_identity(old), [])
            if len(new) == 1 and new[0].co_freevars == old.co_freevars:
                function.__globals__[RECORDER], function.__code__ = recorder, new[0]
        yield
    finally:
        for function, old in originals.items():
            function.__code__ = old
            function.__globals__.pop(RECORDER, None)


def _within_reach(things: Iterable[Any]) -> Iterator[FunctionType]:
    pending, seen = list(things), set[int]()
    while pending:
        thing = pending.pop()
        if id(thing) in seen:
            continue
        seen.add(id(thing))
        if inspect.ismethod(thing):
            pending += [
                thing.__func__,
                type(thing.__self__),
                *attributes_of(thing.__self__).values(),
            ]
        elif isinstance(thing, type):
            pending += [each for base in thing.__mro__ for each in vars(base).values()]
        elif isinstance(thing, staticmethod | classmethod | property):
            pending.append(thing.fget if isinstance(thing, property) else thing.__func__)
        elif type(thing) is FunctionType and is_the_users(thing.__code__.co_filename):
            yield thing
            pending += [*thing.__globals__.values(), *closure_values(thing)]
        elif inspect.ismodule(thing) and is_the_users(vars(thing).get("__file__") or __file__):
            pending += vars(thing).values()


def _identity(code: CodeType) -> tuple[str, int]:
    return code.co_qualname, code.co_firstlineno


def _rewritten_codes(file: str) -> dict[tuple[str, int], list[CodeType]]:
    """Empty if the file's source is not to be had."""
    found: dict[tuple[str, int], list[CodeType]] = {}
    with contextlib.suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        statements = ast.parse("".join(source_lines(file))).body
        for statement in rewritten(ast.Module(statements, []), file).body:
            with contextlib.suppress(SyntaxError):
                module = compile(ast.Module([statement], []), file, "exec", dont_inherit=True)
                for code in codes_in(module):
                    found.setdefault(_identity(code), []).append(code)
    return found
