"""Where a node of another engine comes from, read off the calls that are running as it is made.

This runs for every node. Each reading of a frame's `f_code` calls the journal's audit hook, so it
is read as seldom as possible.
"""

from __future__ import annotations

import functools
import inspect
from types import CodeType, FrameType
from typing import Any, NamedTuple

from autograd.capture.engines.fields import codes_in, methods_of
from autograd.capture.engines.recognition import named
from autograd.origin import is_third_party

# An operator may reach the constructor through helpers. We look for it this many calls further out,
# which is more than engines need, and keeps the search short for a leaf that no operator made.
DEEPEST_METHOD = 6
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Origin(NamedTuple):
    code: CodeType
    offset: int
    method: str  # the operation that made it, such as `__mul__`. Empty for the user's own leaf
    born: int = 0  # how many nodes were made before it
    call: int = 0  # the same for all the nodes that one operation makes, as a - b may make three
    outside: tuple[CodeType, int] | None = None  # the user's own call, if `code` is a library's
    in_place: str = ""  # an operator such as `__iadd__` that was called on it, in the same pass


Origins = dict[int, Origin]  # by the node's `id`


class _Searched(NamedTuple):
    """A running function whose callers have been searched. They stay the same until it returns."""

    frame: FrameType | None = None
    cls: type | None = None  # of the node for which they were searched
    users_call: tuple[CodeType, int] | None = None  # None if the function is the user's own


class Births:
    def __init__(self) -> None:
        self.count = 0
        self.methods: set[CodeType] = set()  # of the classes that may be classes of nodes
        self._operation: FrameType | None = None  # the call that made the latest node
        self._first_of_operation = 0  # the number of the first node that it made
        self._searched = _Searched()

    def note_methods_of(self, cls: type) -> None:
        functions = methods_of(cls).values()
        self.methods.update(code for f in functions for code in codes_in(f.__code__))

    def origin(self, constructor: FrameType, cls: type) -> Origin:
        """Where the node comes from that this call of `__init__` is making.

        One method may call another, as `-` calls `+`. The place is that of the user's call of the
        outermost method, and the operation is the innermost one, which really made the node.
        """
        outermost, frame = constructor, constructor.f_back or constructor
        code = frame.f_code
        while (
            code.co_name == "__init__" and frame.f_back and isinstance(first_argument(frame), cls)
        ):
            frame = frame.f_back
            code = frame.f_code
        at, method, caller, since = frame, "", frame, 0
        searched = self._searched.frame if self._searched.cls is cls else None
        while since < DEEPEST_METHOD and at is not searched and (back := at.f_back):
            if (running := code if at is frame else at.f_code).co_name == "<module>":
                break
            since += 1
            if running in self.methods:
                outermost, caller, since = at, back, 0
                if not method or not (method.startswith("__") or named(method)):
                    method = running.co_name
            at = back
        if not method and named(code.co_name) and frame.f_back:  # such as sin(x)
            method, outermost, caller = code.co_name, frame, frame.f_back
        self.count += 1
        if outermost is not self._operation:
            self._operation, self._first_of_operation = outermost, self.count
        outside = self._users_call(caller, cls)
        if at is not searched:
            self._remember(caller, cls)
        numbers = self.count, self._first_of_operation
        return Origin(caller.f_code, caller.f_lasti, method, *numbers, outside)

    def _users_call(self, caller: FrameType, cls: type) -> tuple[CodeType, int] | None:
        """The instruction of the user's own that led here. None if `caller` is theirs itself."""
        frame, searched = caller, self._searched
        while (back := frame.f_back) and _is_library_of(cls.__module__, module_name(frame)):
            if frame is searched.frame and cls is searched.cls:
                return searched.users_call
            frame = back
        return None if frame is caller else (frame.f_code, frame.f_lasti)

    def _remember(self, frame: FrameType, cls: type) -> None:
        while frame.f_code.co_flags & _RESUMABLE and frame.f_back:  # its caller can change
            frame = frame.f_back
        self._searched = _Searched(frame, cls, self._users_call(frame, cls))


@functools.lru_cache(maxsize=256)
def _is_library_of(engine: str, module: str) -> bool:
    """Whether `module` is installed, or is in the engine's own package, as `micrograd.nn` is."""
    package, dot, _ = engine.partition(".")
    return is_third_party(module) or (bool(dot) and module.startswith(f"{package}."))


def module_name(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def first_argument(frame: FrameType) -> Any:
    code = frame.f_code
    return frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
