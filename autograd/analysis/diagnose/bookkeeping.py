"""`stale` and `accumulated`: the graph is sound, but a `.data` or `.grad` does not belong to it."""

from __future__ import annotations

import math
from typing import Any

from autograd import ieee, ops
from autograd.analysis.diagnose.fact import Fact, name, some
from autograd.analysis.formatting import number
from autograd.analysis.graph import Graph
from autograd.analysis.steps import BackwardPass
from autograd.calculus import is_stale
from autograd.capture.recognition import close, named
from autograd.capture.recorder import Failure
from autograd.engine import Value


def stale(graph: Graph) -> list[Fact]:
    if isinstance(graph.nodes[graph.root], Failure):
        return []
    test = _seems_stale if graph.foreign else is_stale
    nodes = [i for i, node in enumerate(graph.values) if node.operands and test(node)]
    updated = {id(node) for node, _ in graph.mirror.rewound}
    rewound = [i for i in graph.leaves if id(graph.nodes[i]) in updated]
    nodes = nodes or [graph.users[i][0] for i in rewound[:1]]
    if not nodes:
        return []
    leaves = dict.fromkeys(v for i in nodes for v in _changed(graph.values[i]))
    leaves = dict.fromkeys(graph.values[i] for i in rewound) or leaves
    changed = some([name(graph, graph.number[v]) for v in leaves]) or "an operand"
    message = (
        f"The .data of {changed} has changed since {name(graph, nodes[0])} was computed. "
        "Run the forward pass again for gradients at the new values."
    )
    return [Fact("stale", False, nodes[0], message)]


def is_mixed(graph: Graph) -> bool:
    """Whether another engine's rules now read new numbers that we could not wind back."""
    reader = graph.mirror.reader
    looked_at = graph.foreign and not (
        reader.stored or isinstance(graph.nodes[graph.root], Failure)
    )
    return looked_at and any(
        _seems_stale(node) for node in graph.values if node.operands and not node.op.rule
    )


def _seems_stale(node: Value) -> bool:
    """In another engine only the value can tell, and a set has lost the order of the operands."""
    numbers = [operand.data for operand in node.operands]
    op: Any = named(node.op.name)
    if len(numbers) == 1 or all(operand.operands for operand in node.operands):
        return False  # its own relu or log may just differ from ours, and only leaves are updated
    return bool(op and len(op.derivatives) == len(numbers)) and not any(
        close(op.value(*each), node.data) for each in (numbers, numbers[::-1])
    )


def _changed(node: Value) -> list[Value]:
    """The leaves that have changed, as far as this node can tell."""
    operands = node.operands
    if node.op in (ops.MUL, ops.DOT):  # a product's local derivatives are its old operands
        old_ys, old_xs, _ = ops.factors(node.op, node.partials)
        moved = [v for v, was in zip(operands, (*old_xs, *old_ys)) if not ieee.same(v.data, was)]
        suspects = moved or ops.factors(node.op, operands)[2]
        return [v for v in suspects if not v.operands and v.op is not ops.LITERAL]
    leaves = {v for v in operands if not v.operands and v.op is not ops.LITERAL}
    return list(leaves) if len(leaves) == 1 else []


def accumulated(record: BackwardPass) -> list[Fact]:
    graph, must_be_zero = record.graph, record.graph.must_be_zero
    if graph.mirror.reader.clears:
        return []
    parameters = graph.parameters if must_be_zero is None else must_be_zero
    held = {i: graph.held(i) for i in parameters}
    before = must_be_zero is not None
    left = [i for i in held if held[i] and (before or not record.gives(i, held[i]))]
    if not left:
        return []
    i = left[0]
    when = f", but this pass gives {number(record.grads[i])}"
    if before:
        this, both = number(record.grads[i]), number(held[i] + record.grads[i])
        when = f" before backward() has run. This pass gives {this}, so it will become {both}"
    others = f" So it is with {some([name(graph, j) for j in left[1:]])}." if left[1:] else ""
    message = (
        f"{name(graph, i)}.grad is {number(held[i])}{when}.{others} backward() adds to .grad, so "
        "a zero_grad() is probably missing before it."
    )
    if not before and not graph.held(graph.root):  # there is still time
        message = f"{name(graph, i)}.grad is still {number(held[i])} from an earlier pass.{others}"
        return [Fact("accumulated", False, i, f"{message} Call zero_grad() before backward().")]
    if not before and _looks_clipped([(held[j], record.grads[j]) for j in left]):
        message = f"{name(graph, i)}.grad is {number(held[i])}{when}.{others} Has it been clipped?"
        return [Fact("accumulated", False, i, message)]
    return [Fact("accumulated", True, i, message, graph.stop and graph.stop.at)]


def _looks_clipped(pairs: list[tuple[float, float]]) -> bool:
    """Whether each held gradient is the true one, cut down to one size or by one factor."""
    shares = [ieee.div(held, true) for held, true in pairs]
    sizes = [abs(held) for held, _ in pairs]
    alike = any(math.isclose(min(each), max(each), rel_tol=1e-6) for each in (shares, sizes))
    return alike and all(0 < share < 1 for share in shares)
