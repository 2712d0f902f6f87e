"""Where and when a node was made: the place in the user's source, the scope, and the order.

Recording is always on, so it has to be cheap. A node keeps a code object and an instruction
offset, never the frame, which would keep every local variable alive. Lines and columns are worked
out only when someone asks. Only this file touches the fields that hold them.
"""

from __future__ import annotations

import functools
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import chain, count, cycle, repeat
from types import CodeType, FrameType
from typing import Any


@dataclass(frozen=True)
class Position:
    """The span of an expression. Columns count UTF-8 bytes, as Python's own do."""

    file: str
    line: int
    end_line: int
    column: int
    end_column: int


@dataclass(slots=True, eq=False)
class Scope:
    """One entry into a scope: a loop that enters it 100 times makes 100 of these."""

    name: str
    parent: Scope | None
    module: int = 0  # the identity of the module being called, which tells two "MLP"s apart
    # Where the user called it, if only library code runs inside. This saves a search for each node.
    caller: tuple[CodeType | Position | None, int] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        caller = self.caller and (position(*self.caller), 0)  # code objects do not pickle
        return Scope, (self.name, self.parent, self.module, caller)


current_scope: ContextVar[Scope | None] = ContextVar("current_scope", default=None)


@contextmanager
def scope(name: str) -> Iterator[None]:
    """Group the nodes made inside. Pictures show a scope as a box, and fold it when space is short.

    >>> from autograd import Value
    >>> with scope("hidden"):
    ...     h = Value(2.0).tanh()
    """
    if not isinstance(name, str):
        raise TypeError(f"a scope's name must be a string, got {name!r}")
    token = current_scope.set(Scope(name, current_scope.get()))
    try:
        yield
    finally:
        current_scope.reset(token)


def at_one_place() -> AbstractContextManager[None]:
    """For library code that makes many nodes: the user's line is looked for once."""
    return made_at(*user_instruction(1))


def all_made_here(make: Callable[[], list[Any]]) -> list[Any]:
    """The leaves that `make` gives. As `at_one_place`, but they stay in the present scope."""
    scope = current_scope.get()
    place = (scope and scope.caller) or user_instruction(1)
    with made_at(*place):
        leaves = make()
    for leaf in leaves:
        leaf._scope = scope
    return leaves


@contextmanager
def made_at(code: CodeType | Position | None, offset: int = 0) -> Iterator[None]:
    """The nodes that are made inside belong to this place in the user's source."""
    token = current_scope.set(Scope("", None, caller=(code, offset)))
    try:
        yield
    finally:
        current_scope.reset(token)


class _LibraryModules(dict[object, bool]):
    """Whether a module works on the user's behalf, by its name. Asked once for every new node."""

    def __missing__(self, name: object) -> bool:
        self[name] = name in ("copy", "contextlib") or str(name).startswith(("autograd.", "numpy."))
        return self[name]


is_library = _LibraryModules()  # `nn` adds its own files, since users have packages of that name


@functools.lru_cache(maxsize=256)
def is_third_party(module: str | None) -> bool:
    """Whether it is in the standard library, or in an installed package other than ours."""
    package = str(module).partition(".")[0]
    file = getattr(sys.modules.get(str(module)), "__file__", None) or ""
    installed = "-packages" in file and package not in ("autograd", "nn", "__main__")
    return installed or package in sys.stdlib_module_names


def user_instruction(depth: int) -> tuple[CodeType, int]:
    """The innermost instruction of the user's own code, looking from `depth` frames up."""
    frame = sys._getframe(depth)
    while is_library[frame.f_globals.get("__name__")] and frame.f_back:
        frame = frame.f_back
    return frame.f_code, frame.f_lasti


# (0, 0), (0, 1), … (0, 255), (1, 0), …: a count in two parts, each of which many nodes share.
# A number of its own would make every node a tenth larger.
_clock = zip(chain.from_iterable(map(repeat, count(), repeat(256))), cycle(range(256)))


def note_origin(node: Any, calls: int) -> None:
    """Record on a new node where it is being made: at least `calls` calls out from here."""
    node._lap, node._tick = next(_clock)
    node._scope = scope = current_scope.get()
    node._code, node._offset = (scope and scope.caller) or user_instruction(calls + 2)


def set_origin(
    node: Any, code: CodeType | Position | None, offset: int = 0, scope: Scope | None = None
) -> None:
    """For a node that was made somewhere else: in a formula, or by another engine."""
    node._code, node._offset, node._scope = code, offset, scope


def copy_origin(node: Any, twin: Any) -> None:
    """Give `twin` the place, the scope and the age of `node`."""
    if hasattr(node, "_code"):
        twin._code, twin._offset, twin._scope = node._code, node._offset, node._scope
    if hasattr(node, "_lap"):
        twin._lap, twin._tick = node._lap, node._tick


def repeat_origin(node: Any, twin: Any, scopes: dict[Scope, Scope]) -> None:
    """`twin` comes from another run of the code that made `node`, with its own entry into each
    scope. `scopes` holds those entries."""

    def entry(old: Scope | None) -> Scope | None:
        if old and old not in scopes:
            scopes[old] = Scope(old.name, entry(old.parent), old.module, old.caller)
        return old and scopes[old]

    twin._code, twin._offset, twin._scope = node._code, node._offset, entry(node._scope)


def move_origins(nodes: Iterable[Any], call: tuple[CodeType, int]) -> None:
    """Nodes that our own code has just made belong to the user's earlier `call`."""
    now = user_instruction(1)
    for node in nodes:
        if (node._code, node._offset) == now:
            node._code, node._offset = call


def origin_fields(node: Any) -> dict[str, object]:
    """What a copy of the node holds. Code objects do not pickle, so it gets the position itself."""
    return {"_code": position_of(node), "_offset": 0, "_scope": scope_of(node)}


def scope_of(node: Any) -> Scope | None:
    return getattr(node, "_scope", None)  # a literal has no origin


def birth_of(node: Any) -> int | None:
    """A number that is larger for a node that was made later. A copy has none."""
    return 256 * node._lap + node._tick if hasattr(node, "_lap") else None


def is_older(node: Any, than: Any) -> bool:
    """Whether it was made first. A copy, such as a loaded weight, counts as older than any."""
    born, then = birth_of(node), birth_of(than)
    return born is None or (then is not None and born < then)


def module_of(node: Any) -> Scope | None:
    """The node's scope, if that is a module's call."""
    scope = scope_of(node)
    return scope if scope and scope.module else None


def instruction_of(node: Any) -> tuple[int, int]:
    """A key that is equal for nodes of one position, and quicker to get than the position."""
    return id(node._code), node._offset


def position_of(node: Any) -> Position | None:
    return position(node._code, node._offset) if hasattr(node, "_code") else None


def place_of(node: Any) -> str:
    """A node's file and line, for an error message."""
    return place(position_of(node))


def user_place() -> str:
    """The file and line of the user's own code that is running now."""
    return place(position(*user_instruction(1)))


def warn(message: str) -> None:
    """A warning that points at the user's own line."""
    warnings.warn(message, stacklevel=_user_frame()[1])


def user_frame() -> FrameType:
    return _user_frame()[0]


def _user_frame() -> tuple[FrameType, int]:
    frame, level = sys._getframe(1), 1
    while is_library[frame.f_globals.get("__name__")] and frame.f_back:
        frame, level = frame.f_back, level + 1
    return frame, level


def position(code: CodeType | Position | None, offset: int) -> Position | None:
    """The span of the instruction at `offset`. A copied node holds its `Position` ready-made."""
    if not isinstance(code, CodeType):
        return code
    line, end_line, column, end_column = _spans(code)[offset // 2]
    if line is None:
        return None
    return Position(code.co_filename, line, end_line or line, column or 0, end_column or 0)


@functools.lru_cache(maxsize=64)
def _spans(code: CodeType) -> list[tuple[int | None, ...]]:
    return list(code.co_positions())


def place(at: Position | None) -> str:
    return f"{at.file}, line {at.line}" if at else "an unknown line"
