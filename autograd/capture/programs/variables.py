"""What the user would type to get at a node, such as `W[1][2]`, found from their variables.

This also gives another engine's nodes a line where no recorder saw them being made, as in a
notebook: that of the last assignment to the variable.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import linecache
import sys
import warnings
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from types import (
    CodeType,
    FrameType,
    FunctionType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple

from autograd.capture.programs.notebook import is_cell, source_lines
from autograd.origin import Position, is_library, is_third_party
from autograd.support.objects import attributes_of, items_of

DEEPEST = 10  # attributes and indices in one path
MOST_MISSES = 20_000  # in a row, before a variable is taken to hold something else, such as data
_HISTORY = ("In", "Out")  # a notebook's


@dataclass(eq=False)
class Variable:
    name: str
    held: Any
    code: CodeType  # that was running, with `line`
    line: int
    is_local: bool

    @functools.cached_property
    def assigned(self) -> Position | None:
        """The last assignment to it, in this file or else in an earlier cell."""
        file, function = self.code.co_filename, self.code.co_name
        runs_in_order = self.is_local or function == "<module>"
        places = [
            at
            for at, owner in _assignments("".join(source_lines(file)), file).get(self.name, ())
            if owner == (function if self.is_local else "")
            and (at.line <= self.line or not runs_in_order)
        ]
        if is_cell(file) and not (places or self.is_local):
            for cell in filter(is_cell, list(linecache.cache)):
                earlier = _assignments("".join(source_lines(cell)), cell).get(self.name, ())
                places += [at for at, owner in earlier if not owner]
        return places[-1] if places else None


class Holder(NamedTuple):
    path: str
    variable: Variable  # where the path starts
    rank: int  # it grows along a list, and from one list to the next
    node: Any


class Variables:
    """Those of the user's code, now or in `frame`: the outermost and oldest first."""

    def __init__(self, frame: FrameType | None = None) -> None:
        self._all: list[Variable] = []
        # From Python 3.13, `f_locals` is made anew each time, so it is kept to keep its `id`.
        seen: dict[int, object] = {}
        for each in reversed(list(users_frames(frame or sys._getframe()))):
            for names in (each.f_globals, each.f_locals):
                if id(names) not in seen:
                    seen[id(names)] = names
                    place = each.f_code, each.f_lineno, names is not each.f_globals
                    self._all += [
                        Variable(name, held, *place)
                        for name, held in list(names.items())
                        if str(name).isidentifier() and name[0] != "_" and name not in _HISTORY
                    ]

    def at(self, paths: list[str]) -> list[Any]:
        """What these paths lead to now. None for one that leads nowhere."""
        names = {variable.name: variable.held for variable in reversed(self._all)}
        found = []
        for path in paths:
            try:
                found.append(eval(_compiled(path), {"__builtins__": {}}, names))
            except Exception:
                found.append(None)
        return found

    def holding(
        self, family: type, wanted: Container[int], root: object
    ) -> dict[int, list[Holder]]:
        """The ways to each node of this class, by its `id`, with the likeliest name first.

        The search goes on for as long as it meets `wanted` nodes now and then.
        A list or an object is searched once, through the oldest variable that leads to it. That is
        the model, and not the `layer` or the `params` that were made from it later.
        """
        found: dict[int, list[Holder]] = defaultdict(list)
        searched: dict[int, object] = {}  # which keeps each alive, so that its id stays its own
        rank = misses = 0

        def search(path: str, held: Any, variable: Variable, depth: int) -> None:
            nonlocal rank, misses
            misses += 1
            if type(held) in (float, int, str):
                return
            if family in type(held).__mro__:
                rank, misses = rank + 1, misses * (id(held) not in wanted)
                found[id(held)].append(Holder(path, variable, rank, held))
            elif depth < DEEPEST and id(held) not in searched:
                searched[id(held)] = held
                for step, inner in _inside(held):
                    if misses > MOST_MISSES:
                        break
                    search(path + step, inner, variable, depth + 1)

        for variable in self._all:
            misses = 0
            held = variable.held
            # A list with the root in it is a sorted graph or a history, and names nothing.
            if not (type(held) in (list, tuple) and any(each is root for each in held)):
                with contextlib.suppress(Exception):  # whatever it is, it is not a model
                    search(variable.name, held, variable, 0)
        for holders in found.values():
            if len(holders) > 1 and not _is_its_own(holders[0]):
                holders.sort(key=lambda holder: -holder.path.count("["))  # W[1][2], not params[6]
        return found


@functools.lru_cache(maxsize=4096)
def _compiled(path: str) -> CodeType:
    return compile(path, "<string>", "eval")


def _is_its_own(holder: Holder) -> bool:
    """Whether it is a plain variable, other than a loop's."""
    variable = holder.variable
    unknown = not source_lines(variable.code.co_filename)
    return holder.path == variable.name and bool(variable.assigned or unknown)


def users_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """From the innermost out, up to their script or cell."""
    while frame:
        module = frame.f_globals.get("__name__")
        if not (is_library[module] or is_third_party(module)):
            yield frame
            if frame.f_code.co_name == "<module>":
                return
        frame = frame.f_back


def _inside(held: Any) -> Iterator[tuple[str, Any]]:
    """Each part, with what is typed to reach it."""
    cls = type(held)
    if issubclass(cls, tuple) and _defines(cls, "_fields"):
        yield from ((f".{name}", item) for name, item in zip(held._fields, held))
    elif not issubclass(cls, set | frozenset):  # nothing that is typed leads to a set's items
        yield from ((f"[{_typed(key)}]", item) for key, item in items_of(held) if _is_plain(key))
        if _may_be_a_model(cls):
            yield from ((f".{name}", item) for name, item in attributes_of(held).items())


def _defines(cls: type, name: str) -> bool:
    return any(name in vars(base) for base in cls.__mro__)


def _is_plain(key: object) -> bool:
    if type(key) is int:
        return True
    return all(type(part) in (str, int) for part in (key if type(key) is tuple else [key]))


def _typed(key: object) -> str:
    if type(key) is int:
        return str(key)
    return repr(key) if {"'", '"'} <= set(repr(key)) else repr(key).replace("'", '"')


def _may_be_a_model(cls: type) -> bool:
    if issubclass(cls, type | ModuleType | FunctionType):
        return False
    module = cls.__module__
    library = is_third_party(module) or (is_library[module] and not module.startswith("nn."))
    return cls is SimpleNamespace or _defines(cls, "parameters") or not library


@functools.lru_cache(maxsize=256)
def _assignments(source: str, file: str) -> dict[str, list[tuple[Position, str]]]:
    """Where each name gets a value, in order, and in which function."""
    found: dict[str, list[tuple[Position, str]]] = {}

    def note(target: ast.expr, value: Any, function: str) -> None:
        if isinstance(target, ast.Name):
            at = value.lineno, value.end_lineno, value.col_offset, value.end_col_offset
            found.setdefault(target.id, []).append((Position(file, *at), function))
        elif isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            for pair in zip(target.elts, value.elts):
                note(*pair, function)

    def visit(node: ast.AST, function: str) -> None:
        if isinstance(node, ast.Assign):
            note(node.targets[0], node.value, function)
        elif isinstance(node, ast.AugAssign):
            note(node.target, node, function)
        elif not isinstance(node, ast.expr):
            for child in ast.iter_child_nodes(node):
                visit(child, getattr(node, "name", None) or function)

    try:
        with warnings.catch_warnings(action="ignore"):
            visit(ast.parse(source), "")
    except (SyntaxError, ValueError):
        return {}
    return found
