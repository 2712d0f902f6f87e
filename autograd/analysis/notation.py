"""A graph's operations and derivatives as mathematics, in the graph's own names."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable

from autograd import ieee, ops
from autograd.analysis import maths
from autograd.analysis.formatting import printable
from autograd.analysis.graph import Graph
from autograd.analysis.maths import Maths
from autograd.engine import Value

RESULT = -1  # the slot that stands for the node itself
Fill = Callable[[int], Maths]  # what stands in each slot


def formula(op: ops.Op, count: int, fill: Fill) -> Maths:
    """An operation on `count` operands."""
    if op.formula:
        return maths.parse(op.formula, dict(zip("abc", map(fill, range(count)))))
    xs, ys, addends = ops.factors(op, range(count))
    slots = [*zip(xs, ys), *zip(addends)]
    kept = 2 if op is ops.TAKE else 1  # at the end: the index is shown as well as the last value
    terms = [
        maths.joined("product", "·", list(map(fill, each)), 1) if each else maths.DOTS
        for each in (slots if len(slots) <= 2 + kept else [slots[0], (), *slots[-kept:]])
    ]
    if op in (ops.DOT, ops.TOTAL):
        return maths.joined("sum", "+", terms, 0)
    return Maths("call", printable(op.name, 30) or "f", tuple(terms))


def rule(node: Value, slot: int, fill: Fill) -> Maths | None:
    """The local derivative for the operand in `slot`. None if the operation is the user's own."""
    op, count = node.op, len(node.operands)
    if op in (ops.DOT, ops.TOTAL):
        other = ops.other_factor(op, slot, count)
        return maths.number(1) if other is None else fill(other)
    if op is ops.TAKE:
        text = f"equal(a, {slot})" if slot < count - 1 else "0"
        return maths.parse(text, {"a": fill(count - 1)})
    if not op.derivatives:
        return None
    text, last = op.derivatives[slot], node.operands[-1]
    if op is ops.POW and last.op is ops.LITERAL and abs(last.data) < 1e6:
        text = "2 * a" if last.data == 2 else f"{last.data!r} * a**{last.data - 1!r}"
    return maths.parse(text, dict(zip("abc", map(fill, range(count))), out=fill(RESULT)))


def sides(node: Value) -> list[str]:
    """For each edge, which operand it goes through, where the node uses that one more than once."""
    uses, count = Counter(node.operands), len(node.operands)
    return [
        "" if uses[operand] == 1 else ("left", "right")[n] if count == 2 else f"operand {n + 1}"
        for n, operand in enumerate(node.operands)
    ]


def symbol(graph: Graph, i: int) -> Maths:
    return maths.name(graph.names[i])


def in_names(graph: Graph, i: int) -> Fill:
    def fill(slot: int) -> Maths:
        node = graph.values[i] if slot == RESULT else graph.values[i].operands[slot]
        if node.op is ops.LITERAL:
            return maths.number(node.data, digits_for(graph.values[i]))
        return symbol(graph, graph.number[node])

    return fill


def definition(graph: Graph, i: int) -> Maths:
    node = graph.values[i]
    return formula(node.op, len(node.operands), in_names(graph, i))


def local_derivative(graph: Graph, i: int, slot: int) -> Maths:
    """∂node/∂operand, as that symbol."""
    node = graph.values[i]
    return Maths("partial", sides(node)[slot], (symbol(graph, i), in_names(graph, i)(slot)))


def local_rule(graph: Graph, i: int, slot: int) -> Maths | None:
    node = graph.values[i]
    if node.op in (ops.MAXIMUM, ops.MINIMUM) and node.partials[slot] == 0.5:
        return maths.parse("1 / 2", {})  # a tie
    return rule(node, slot, in_names(graph, i))


def gradient(graph: Graph, i: int) -> Maths:
    """A node's running total, under the name that it has in code."""
    return Maths("grad", "", (symbol(graph, i),))


def digits_for(node: Value) -> int:
    """How many digits its operands need, for a reader to get its value from them."""
    if node.op.value is None or not node.op.formula:
        return 4
    for digits in range(4, 17):
        rounded = [float(f"{operand.data:.{digits}g}") for operand in node.operands]
        got = node.op.value(*rounded)
        if ieee.same(got, node.data) or math.isclose(got, node.data, rel_tol=1e-3):
            return digits
    return 4  # no number of digits would do: an operand has changed since


def definitions(graph: Graph, nodes: list[int]) -> list[str]:
    """`v1 = a + b`, for each of these whose name was made up."""
    made_up = (i for i in dict.fromkeys(nodes) if graph.operands[i] and not graph.stems[i])
    return [f"{graph.names[i]} = {maths.write(definition(graph, i), maths.TEXT)}" for i in made_up]
