"""Letting a cell go on after an import that fails.

A notebook's first cell often imports a library that only one later cell uses, as with PyTorch for a
comparison. The rest of that first cell is needed by all the others.
"""

from __future__ import annotations

import ast
import copy
from types import TracebackType
from typing import Any

_GUARD = "__missing_import__"


class MissingImports:
    """It is one of IPython's transformers. It wraps each import at a cell's top in a `with`."""

    def __init__(self) -> None:
        self.errors: list[ImportError] = []
        self._names: set[str] = set()  # those that the failed imports would have defined
        self._name = ""

    def set_up(self, shell: Any) -> None:
        shell.ast_transformers.append(self)
        shell.user_ns[_GUARD] = self

    def explains(self, error: BaseException) -> bool:
        return isinstance(error, NameError) and error.name in self._names

    def visit(self, cell: ast.Module) -> ast.Module:
        cell.body = [each for statement in cell.body for each in _guarded(statement)]
        return cell

    def __call__(self, name: str) -> MissingImports:
        self._name = name
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> bool:
        if isinstance(error, ImportError):
            self.errors.append(error)
            self._names.add(self._name)
        return isinstance(error, ImportError)


def _guarded(statement: ast.stmt) -> list[ast.stmt]:
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return [statement]
    if getattr(statement, "module", None) == "__future__":
        return [statement]
    guarded: list[ast.stmt] = []
    for alias in statement.names:
        single, name = copy.copy(statement), alias.asname or alias.name.partition(".")[0]
        single.names = [alias]
        guard = ast.Call(ast.Name(_GUARD, ast.Load()), [ast.Constant(name)], [])
        guarded.append(ast.copy_location(ast.With([ast.withitem(guard)], [single]), statement))
    return list(map(ast.fix_missing_locations, guarded))
