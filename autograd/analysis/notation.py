"""A graph's operations and derivatives as mathematics, in the graph's own names."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable

from autograd import ieee, ops
from autograd.analysis import maths
from autograd.analysis.formatting import number, printable
from autograd.analysis.graph import Graph
from autograd.analysis.maths import Maths
from autograd.analysis.steps import Sweep
from autograd.engine import Value

RESULT = -1  # the slot that stands for the node itself
Fill = Callable[[int], Maths]  # what stands in each slot
_SHORT_POWER_RULES = {0.0: "0", 1.0: "1", 2.0: "2 * a"}


def formula(op: ops.Op, count: int, fill: Fill, most: int = 3) -> Maths:
    """An operation on `count` operands. A sum of more than `most` terms is cut short."""
    if op.formula:
        return maths.parse(op.formula, dict(zip("abc", map(fill, range(count)))))
    xs, ys, addends = ops.factors(op, range(count))
    slots = [*zip(xs, ys), *zip(addends)]
    kept = 2 if op is ops.TAKE else 1  # at the end: the index is shown as well as the last value
    terms = [
        maths.joined("product", "·", list(map(fill, each)), 1) if each else maths.DOTS
        for each in (slots if len(slots) < most + kept else [slots[0], (), *slots[-kept:]])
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
    if (power := plain_exponent(node)) is not None:
        letters = {"a": fill(0), "n": maths.constant(power), "m": maths.constant(power - 1)}
        return maths.parse(_SHORT_POWER_RULES.get(power, "n * a**m"), letters)
    letters = dict(zip("abc", map(fill, range(count))), out=fill(RESULT))
    return maths.parse(op.derivatives[slot], letters)


def plain_exponent(node: Value) -> float | None:
    """The number that a power is raised to. None unless one less than that can be written out."""
    is_plain = node.op is ops.POW and node.operands[-1].op is ops.LITERAL
    return node.operands[-1].data if is_plain and abs(node.operands[-1].data) < 1e6 else None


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
            return maths.constant(node.data, digits_for(graph.values[i]))
        return symbol(graph, graph.number[node])

    return fill


def definition(graph: Graph, i: int) -> Maths:
    node = graph.values[i]
    return formula(node.op, len(node.operands), in_names(graph, i))


def local_derivative(graph: Graph, i: int, slot: int) -> Maths:
    """∂node/∂operand, as that symbol."""
    node = graph.values[i]
    return Maths("partial", sides(node)[slot], (symbol(graph, i), in_names(graph, i)(slot)))


def local_rule(graph: Graph, i: int, slot: int, fill: Fill | None = None) -> Maths | None:
    node = graph.values[i]
    if node.op in (ops.MAXIMUM, ops.MINIMUM) and node.partials[slot] == 0.5:
        return maths.parse("1 / 2", {})  # a tie
    return rule(node, slot, fill or in_names(graph, i))


def running_total(record: Sweep, i: int) -> Maths:
    """`x.grad` or `x.tangent`, a name that cannot be taken for a local derivative."""
    return Maths("attribute", record.attribute, (symbol(record.graph, i),))


def derivative(graph: Graph, of: int, by: str, is_leaf: bool = True) -> Maths:
    """The whole derivative of a node. That of ∂L/∂x by a leaf y is ∂²L/∂x∂y."""
    return maths.partial(*graph.derivative_names(of, by, is_leaf))


def meaning(record: Sweep, i: int) -> Maths:
    """The derivative that node i's running total comes to."""
    graph, (of, by) = record.graph, record.ends(i)
    return derivative(
        graph, of, graph.names[by], by not in graph.gradients and not graph.operands[by]
    )


def chain_rule(record: Sweep, n: int) -> Maths:
    """Step `n` in symbols, with the local rule, then in numbers."""
    graph, entry = record.graph, record.entries[n]
    upstream = running_total(record, entry.giver)
    factors = [
        local_derivative(graph, entry.node, entry.slot),
        local_rule(graph, entry.node, entry.slot),
    ]
    sides = [Maths("product", "·", (upstream, factor)) for factor in factors if factor]
    if not why_nothing_passes(record, n):
        numbers = maths.number(entry.upstream), maths.number(entry.local)
        sides.append(Maths("product", "×", numbers))
    sides.append(maths.number(entry.contribution))
    return Maths("equation", "+=", (running_total(record, entry.receiver), *sides))


def why_nothing_passes(record: Sweep, n: int) -> str:
    """Empty if step `n` is a plain product, as it is where a tangent of 0 meets a finite number."""
    entry = record.entries[n]
    if not entry.closed:
        return ""
    if record.reached[entry.giver]:
        return "the gate is closed"
    if not record.is_forward:
        return "an earlier gate is closed"
    return "" if math.isfinite(entry.local) else "no open path leads here"


def remarks(record: Sweep, n: int) -> list[str]:
    """What there is to say beside step `n`'s equation."""
    entry, edges = record.entries[n], record.into[record.entries[n].receiver]
    found = [why_nothing_passes(record, n), f"total {number(entry.total)}" * (edges[0] != n)]
    whole = meaning(record, entry.receiver)
    if edges[-1] == n and len(whole.parts) > 2:  # `.grad` alone would not say that it is a second
        found.append(f"so {maths.write(whole, maths.TEXT)} = {number(entry.total)}")
    return list(filter(None, found))


def computation(graph: Graph, i: int) -> Maths:
    """A node of the forward pass in symbols, and then in numbers."""
    node, digits = graph.values[i], digits_for(graph.values[i])

    def in_numbers(slot: int) -> Maths:
        operand = node.operands[slot]
        return (maths.constant if operand.op is ops.LITERAL else maths.number)(operand.data, digits)

    sides = [symbol(graph, i)] * (not says_its_definition(graph, i)) + [definition(graph, i)]
    sides += [formula(node.op, len(node.operands), in_numbers), maths.number(node.data)]
    return Maths("equation", "=", tuple(sides))


def says_its_definition(graph: Graph, i: int, name: str | None = None) -> bool:
    """Whether a node's name only repeats how it is computed, as `w*x` does."""
    texts = name or graph.names[i], maths.write(definition(graph, i), maths.TEXT)
    plain = (text.replace("**", "^").replace("²", "^2").replace("−", "-") for text in texts)
    return len({re.sub(r"[\s*·()]", "", text) for text in plain}) == 1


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
