"""Catching a function that looks at its numbers while it is traced.

One trace stands for every sample only if no Python code chose anything by a node's number. So for
as long as a trace runs, `Value.data` is a property that checks who is asking.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NoReturn

from autograd import ops
from autograd.compat import Manners, is_number
from autograd.engine import Value, apply
from autograd.origin import is_library, place, user_instruction


class NotCompilable(TypeError):
    """The function works eagerly, but one trace of it would not."""


_CHOOSE = "Use where(test, a, b) for an if, and maximum or minimum for max or min"
_READ = "Use detach() for a number with no gradient, or primitive() for an operation on floats"
_COMPARISONS = ("__bool__", "__lt__", "__le__", "__gt__", "__ge__")

_refusals: ContextVar[list[NotCompilable] | None] = ContextVar("refusals", default=None)
_slot = vars(Manners)["data"]
_lock = threading.RLock()


@contextmanager
def guarded() -> Iterator[list[NotCompilable]]:
    """Yields the refusals raised inside, in case the function catches them."""
    stand_ins = {"data": property(_read, _slot.__set__), "__eq__": _equals, "detach": _detach}
    with _lock:
        originals = {name: vars(Value).get(name) for name in stand_ins}
        refusals: list[NotCompilable] = []
        token = _refusals.set(refusals)
        try:
            for name, stand_in in stand_ins.items():
                setattr(Value, name, stand_in)
            yield refusals
        finally:
            _refusals.reset(token)
            for name, original in originals.items():
                setattr(Value, name, original) if original else delattr(Value, name)


def _refuse(what: str, remedy: str) -> NoReturn:
    error = NotCompilable(
        f"the graph depends on the data: {place(*user_instruction(1))} {what}. {remedy}"
    )
    if (refusals := _refusals.get()) is not None:
        refusals.append(error)
    raise error


def _read(node: Value) -> Any:
    if _refusals.get() is not None:  # other threads are not being traced
        reader = sys._getframe(1)
        if reader.f_code.co_name in _COMPARISONS:
            _refuse("compares a Value", _CHOOSE)
        if reader.f_code.co_name == "item" or not is_library[reader.f_globals.get("__name__")]:
            _refuse("reads a Value's .data", _READ)
    return _slot.__get__(node)


def _equals(node: Value, other: object) -> Any:
    if _refusals.get() is not None and is_number(other):
        _refuse("compares a Value", _CHOOSE)
    return NotImplemented


_eager_detach = Value.detach


def _detach(node: Value) -> Value:
    """A new leaf would freeze this sample's number. A closed gate passes each sample's own."""
    return _eager_detach(node) if _refusals.get() is None else apply(ops.DETACH, (node,))
