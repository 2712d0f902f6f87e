"""Pickling and deep-copying a graph of any depth.

Both recurse into whatever an object holds, which a long chain would not survive. So the first
node that they meet hands over everything behind it as a flat list, operands first. By the time
each of those is copied its operands are already done, and the recursion stays shallow.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Container
from typing import TYPE_CHECKING, Any

from autograd.compat import local_derivatives
from autograd.ops import Op
from autograd.origin import position

if TYPE_CHECKING:
    from autograd.engine import Value


class _Listing(list["Value"]):
    """The copier's memo keeps this alive for just as long as the copy is under way."""


_listed: weakref.WeakValueDictionary[Value, _Listing] = weakref.WeakValueDictionary()


def reduce(
    node: Value, topological_order: Callable[[Value, Container[Value]], list[Value]]
) -> tuple[Any, ...]:
    behind = _Listing()
    if node.operands and node not in _listed:
        behind += topological_order(node, _listed)[:-1]
        _listed.update(dict.fromkeys(behind, behind))

    fields = {name: getattr(node, name) for name in ("data", "grad", "op", "operands", "partials")}
    # Code objects do not pickle, so the copy holds the file and line themselves.
    fields |= {"_code": position(node._code, node._offset), "_offset": 0, "_scope": node._scope}
    fields |= {name: held for name, held in vars(node).items() if name not in ("_cut", "_closure")}
    if node.op.by_hand:  # the closure would write to the original's operands
        fields |= {"op": Op(node._op), "partials": local_derivatives(node)}
    return _blank, (type(node), behind or None), (None, fields)


def _blank(cls: type[Value], behind: _Listing | None) -> Value:
    """An empty node. `behind` is an argument only so that it is copied first."""
    return object.__new__(cls)
