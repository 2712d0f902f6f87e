"""Pickling and deep-copying a graph of any depth.

Both recurse into whatever an object holds, which a long chain would not survive. So the first
node that they meet hands over everything behind it as a flat list, operands first. By the time
each of those is copied its operands are already done, and the recursion stays shallow.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Container
from typing import Any

from autograd.interop.by_hand import local_derivatives
from autograd.ops import Op
from autograd.origin import origin_fields

Node = Any  # a Value: engine.py imports this file
_NOT_COPIED = ("_cut", "_closure", "_gradient_of", "_home")  # they lead to nodes outside the graph


class _Listing(list[Node]):
    """The copier's memo keeps this alive for just as long as the copy is under way."""


_listed: weakref.WeakValueDictionary[Node, _Listing] = weakref.WeakValueDictionary()


def reduce(
    node: Node, topological_order: Callable[[Node, Container[Node]], list[Node]]
) -> tuple[Any, ...]:
    behind = _Listing()
    if node.operands and node not in _listed:
        behind += topological_order(node, _listed)[:-1]
        _listed.update(dict.fromkeys(behind, behind))

    fields = {name: getattr(node, name) for name in ("data", "grad", "op", "operands", "partials")}
    fields |= origin_fields(node)
    fields |= {name: held for name, held in vars(node).items() if name not in _NOT_COPIED}
    if hasattr(node, "_numbers") and not (node.op.by_hand and node.partials):
        fields["_numbers"] = node._numbers
    if node.op.by_hand:  # the closure would write to the original's operands
        fields |= {"op": Op(node._op), "partials": local_derivatives(node)}
    return _blank, (type(node), behind or None), (None, fields)


def _blank(cls: type, behind: _Listing | None) -> Node:
    """An empty node. `behind` is an argument only so that it is copied first."""
    return object.__new__(cls)
