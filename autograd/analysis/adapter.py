"""Any micrograd-style graph, mirrored as `Value`s so that every tool can read it.

Another engine keeps its local derivatives inside closures. They are found by probing: set a node's
gradient to 1, call its `_backward()`, read its operands, and put everything back.
"""

from __future__ import annotations

import itertools
import math
from typing import Any

from autograd import ieee, ops
from autograd.compat import probe, real
from autograd.engine import Value, topological_order

_BY_SYMBOL = {
    spelling.lower(): op
    for op in ops.TABLE.values()
    for spelling in (op.name, op.symbol)
    if spelling and op.derivatives
}


def is_node(thing: object) -> bool:
    return all(hasattr(thing, name) for name in ("data", "grad", "_prev"))


def mirror(root: Any) -> tuple[list[Any], list[Value]]:
    """The user's nodes in topological order, and a `Value` that stands for each."""
    if isinstance(root, Value):
        order = topological_order(root)
        return order, order
    if not is_node(root):
        raise TypeError(
            "expected the root of a graph (a Value, or any object with data, grad, _prev and "
            f"_backward), got {type(root).__name__} {root!r:.60}"
        )
    twins = {id(root): _twin(root)}
    nodes = [root]
    for node in nodes:
        operands = operands_of(node)
        for operand in operands:
            if id(operand) not in twins:
                twins[id(operand)] = _twin(operand)
                nodes.append(operand)
        if operands:
            twin = twins[id(node)]
            twin.operands = tuple(twins[id(operand)] for operand in operands)
            twin.partials = tuple(probe(node, operands)) if has_closure(node) else ()
            _recognise(twin)
    originals = {twins[id(node)]: node for node in nodes}
    order = topological_order(twins[id(root)])
    return [originals[twin] for twin in order], order


def has_closure(node: Any) -> bool:
    return callable(getattr(node, "_backward", None))


def symbol(node: Any) -> str:
    return str(getattr(node, "_op", "") or "")


def operands_of(node: Any) -> list[Any]:
    """Each operand once. A set's order changes from run to run, so sets are sorted."""
    operands = list({id(operand): operand for operand in node._prev or ()}.values())
    for operand in operands:
        if not is_node(operand):
            raise TypeError(
                f"the node {symbol(node)!r} has {operand!r:.60} among its _prev, which is not a "
                "node: wrap plain numbers before recording them"
            )
    if isinstance(node._prev, set | frozenset):
        operands.sort(key=lambda v: (not v._prev, symbol(v), _label(v), repr(v.data)))
    return operands


def _label(node: Any) -> str:
    return str(getattr(node, "label", "") or "")


def _twin(node: Any) -> Value:
    twin = Value(real(node.data), label=_label(node))
    twin.op, twin._code, twin._scope = ops.Op(symbol(node)), None, None
    return twin


def _recognise(twin: Value) -> None:
    """Use the table's entry, and so its notation, if the node really behaves like it."""
    op: Any = _BY_SYMBOL.get(twin.op.name.lower())
    if op is None or not len(op.derivatives) == len(twin.operands) == len(twin.partials):
        return
    for edges in itertools.permutations(zip(twin.operands, twin.partials)):
        operands, partials = zip(*edges)
        numbers = [operand.data for operand in operands]
        expected = (op.value(*numbers), *op.rule(ieee, twin.data, *numbers))
        if all(math.isclose(a, b, abs_tol=1e-12) for a, b in zip(expected, (twin.data, *partials))):
            twin.op, twin.operands, twin.partials = op, operands, partials
            return
