"""An engine's tape: one shared list, to which every operation adds an entry."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from autograd.capture.engines.fields import captured, contents
from autograd.support.objects import closure_values

IsNode = Callable[[Any], bool]


@dataclass(frozen=True)
class Tape:
    entries: Callable[[], Any]  # the list as it is now
    result_at: int | str  # where an entry has the new node: among its nodes, or in which variable

    def read(self, is_node: IsNode) -> Iterator[tuple[Any, Any, list[Any]]]:
        """Each entry, its result, and its other nodes and numbers."""
        for entry in self.entries():
            items = items_in(entry, is_node)
            nodes = list(filter(is_node, items))
            if isinstance(self.result_at, str):
                names = getattr(getattr(entry, "__code__", None), "co_freevars", ())
                nodes = [x for n, x in zip(names, closure_values(entry)) if n == self.result_at]
            if nodes:
                result = nodes[0 if isinstance(self.result_at, str) else self.result_at]
                yield entry, result, [item for item in items if item is not result]


def items_in(entry: Any, is_node: IsNode) -> list[Any]:
    return captured(entry, is_node) if isinstance(entry, FunctionType) else contents(entry, is_node)


def tape_that_ends_with(result: Any, entries: Callable[[], Any], is_node: IsNode) -> Tape | None:
    entry = entries()[-1] if entries() else None
    if isinstance(entry, FunctionType):
        variables = zip(entry.__code__.co_freevars, closure_values(entry))
        return next((Tape(entries, name) for name, held in variables if held is result), None)
    nodes = list(filter(is_node, items_in(entry, is_node)))
    return next((Tape(entries, at) for at in (0, -1) if nodes and nodes[at] is result), None)
