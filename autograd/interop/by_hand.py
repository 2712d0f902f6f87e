"""Nodes built by hand, in micrograd's way: their derivatives are inside a `_backward` closure."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from autograd.interop.floats import real
from autograd.ops import LEAF
from autograd.origin import place_of
from autograd.support.objects import closure_values


def require_rules(order: Sequence[Any]) -> None:
    """Refuse a graph with a node that has no derivatives, before any gradient is touched."""
    by_hand = [node for node in order if not node.partials and node.op is not LEAF]
    for node in by_hand:
        if not node.op.by_hand:
            require_partials(node)
    if by_hand:
        require_no_cycle(order)


def require_no_cycle(order: Sequence[Any]) -> None:
    """In a topological order, an operand comes later than its node only if it is in a cycle."""
    later = set(order)
    for node in order:
        if not later.isdisjoint(node.operands):
            raise ValueError(
                f"the graph has a cycle: the node {node._op!r} ({place_of(node)}) is among its own "
                "operands, or theirs. A node can only be computed from nodes made before it"
            )
        later.remove(node)


def require_partials(node: Any) -> None:
    if not node.operands or node.partials:
        return
    at = place_of(node)
    if node.op.name.endswith("′"):
        raise NotImplementedError(
            f"{node.op.name.rstrip('′')!r} cannot be differentiated twice ({at}): its derivative "
            "is known only as a number. That needs a primitive() whose partials are written "
            "with stepgrad's functions, not with math's or with =="
        )
    raise RuntimeError(
        f"the node {node._op!r} ({at}) has operands but no rule, so its gradient is unknown. "
        "Assign a function to its _backward, or define the operation with primitive()"
    )


def local_derivatives(node: Any) -> tuple[float, ...]:
    """The local derivatives, even from a closure. That gives x * x its 2x on the first x."""
    if node.op.by_hand:
        return handed_back(node, 1.0)
    require_partials(node)
    return tuple(node.partials)


def handed_back(node: Any, upstream: float) -> tuple[float, ...]:
    """What a closure adds to each operand. One that clips, say, does not give upstream × local."""
    distinct = list(node._prev)
    found = dict(zip(distinct, probe(node, distinct, upstream)))
    return tuple(found.pop(operand, 0.0) for operand in node.operands)


def probe(node: Any, operands: Sequence[Any], upstream: float) -> list[float]:
    """What `node._backward()` leaves in each operand's `.grad`. Every `.grad` is put back.

    This works on any micrograd-style node. An `upstream` of 1 gives the local derivatives.
    """
    touched = [node, *operands, *captured_nodes(node._backward)]
    before = [each.grad for each in touched]
    try:
        for operand in operands:
            operand.grad = 0.0
        node.grad = upstream
        node._backward()
        return [real(operand.grad) for operand in operands]
    except (ZeroDivisionError, OverflowError):
        return [math.inf] * len(operands)
    finally:
        for each, grad in zip(touched, before):
            each.grad = grad


def captured_nodes(closure: object) -> list[Any]:
    """The nodes that a closure can write to, whether or not they were declared as operands."""
    return [x for x in closure_values(closure) if hasattr(x, "_prev") and not isinstance(x, type)]
