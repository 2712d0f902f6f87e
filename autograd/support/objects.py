"""Looking inside other people's objects, without running any of their code.

Whatever searches a model or a program for its nodes or its numbers does so through these.
"""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any

_ARRAYS = (("numpy", "ndarray"), ("autograd.arrays.array", "Array"))


def attributes_of(thing: object) -> dict[str, Any]:
    """What it stores in its slots and its dictionary, past any `__getattr__`."""
    found = {}
    for name, slot in slots_of(type(thing)).items():
        try:  # noqa: SIM105 (this runs for every node of a graph, and `suppress` is slow)
            found[name] = slot.__get__(thing)
        except AttributeError:  # the slot is empty
            pass
    return found | own_dict(thing)


def own_dict(thing: object) -> dict[str, Any]:
    """Its `__dict__` itself, not a copy. Empty if it has none."""
    descriptor = _dict_descriptor(type(thing))
    own = descriptor.__get__(thing) if descriptor else {}
    return own if isinstance(own, dict) else {}


def items_of(thing: Any) -> Iterable[tuple[Any, Any]]:
    """The keys and items of a dict, a sequence or an array of objects. A set's are numbered."""
    cls = type(thing)
    if issubclass(cls, dict):
        return dict.items(thing)
    for kind in (list, tuple, deque, set, frozenset):
        if issubclass(cls, kind):
            return enumerate(kind.__iter__(thing))
    is_array = (cls.__module__, cls.__name__) in _ARRAYS
    return enumerate(thing) if is_array and thing.ndim and thing.dtype.kind == "O" else ()


def closure_values(function: object) -> list[Any]:
    """The values of a closure's variables, with None for one that was never assigned."""
    values = []
    for cell in getattr(function, "__closure__", None) or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:
            values.append(None)
    return values


def walk(start: object, inside: Callable[[Any], Iterable[Any]], most: int) -> Iterator[Any]:
    """`start`, then what `inside` finds in it, and so on: each once, and at most so many."""
    queue, seen = [start], {id(start)}
    for thing in queue:
        yield thing
        for each in inside(thing):
            if id(each) not in seen and len(queue) < most:
                seen.add(id(each))
                queue.append(each)


def _slots_of(cls: type) -> dict[str, Any]:
    bases = (base for base in reversed(cls.__mro__) if "__slots__" in vars(base))
    members = (member for base in bases for member in vars(base).items())
    return {name: held for name, held in members if type(held) is MemberDescriptorType}


def _find_dict_descriptor(cls: type) -> Any:
    found = (vars(base).get("__dict__") for base in cls.__mro__)
    return next((d for d in found if type(d) in (GetSetDescriptorType, MemberDescriptorType)), None)


slots_of: Callable[[type], dict[str, Any]] = functools.lru_cache(maxsize=256)(_slots_of)
_dict_descriptor: Callable[[type], Any] = functools.lru_cache(maxsize=256)(_find_dict_descriptor)
