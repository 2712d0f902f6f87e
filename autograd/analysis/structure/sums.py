"""Weighted sums, whether they were written as `dot`, as `sum(..., b)` or as a loop of `+`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from autograd import ops
from autograd.analysis.wiring import Wiring
from autograd.engine import Value, literal

_ADDING = (ops.ADD, ops.DOT, ops.TOTAL, ops.SUB)
_MINUS_ONE = literal(-1)


@dataclass(slots=True)
class Sum:
    """Products that each have a leaf for a factor, and a bias."""

    nodes: list[int]  # the last of these is the result
    products: list[tuple[Value, Value]]
    bias: Value | None
    zero: Value | None  # the 0 that the sum starts from. It may turn out to be the bias
    factors: set[Value]


def sums_of(graph: Wiring) -> dict[int, Sum]:
    """The weighted sums, each under the number of its last node.

    A sum takes in the sums that only it uses, for as long as the whole could be one neuron's.
    """
    sums: dict[int, Sum] = {}
    shifts = _shifts(graph)
    weights = {graph.values[i] for i in graph.leaves if may_be_weight(graph, graph.values[i])}
    for i, node in enumerate(graph.values):
        if node.op is ops.MUL:
            a, b = node.operands
            if a is not b and (a in weights or b in weights):
                sums[i] = Sum([i], [(a, b)], None, None, {a, b})
        elif node.op in _ADDING and i not in shifts and (whole := _joined(graph, i, sums, weights)):
            sums[i] = whole
    return {i: each for i, each in sums.items() if each.products}


def _shifts(graph: Wiring) -> set[int]:
    """The nodes that take the largest logit from each logit, so that exp cannot overflow.

    They add one plain number to several sums, of which the largest then is 0. That is no bias.
    """
    if not any(node.op is ops.EXP for node in graph.values):
        return set()
    by_number = defaultdict(list)
    for i, node in enumerate(graph.values):
        if node.op is ops.ADD and _goes_into_exp(graph, i):
            for constant in filter(graph.is_constant, node.operands):
                by_number[constant.data].append(i)
    groups = (group for group in by_number.values() if len(group) > 1)
    return {i for group in groups if max(graph.values[j].data for j in group) == 0 for i in group}


def _goes_into_exp(graph: Wiring, i: int) -> bool:
    """Whether exp is taken of the node, perhaps after it has been divided by a temperature."""
    scaled = [
        user
        for user in graph.users[i]
        if graph.values[user].op in (ops.MUL, ops.DIV)
        and any(graph.is_constant(v) and v.data > 0 for v in graph.values[user].operands)
    ]
    return any(graph.values[user].op is ops.EXP for j in (i, *scaled) for user in graph.users[j])


def _joined(graph: Wiring, i: int, sums: dict[int, Sum], weights: set[Value]) -> Sum | None:
    """Node `i` with the sums that it adds up, which leave `sums`. None if it is no weighted sum."""
    xs, ys, addends = _terms(graph.values[i])
    whole = Sum([], list(zip(xs, ys)), None, None, {*xs, *ys})
    if len(whole.factors) < 2 * len(xs) or any(map(weights.isdisjoint, whole.products)):
        return None
    inner, parts = [], [whole]
    for addend in addends:
        if addend.operands:
            if (j := graph.number[addend]) not in sums or len(graph.users[j]) > 1:
                return None
            inner.append(j)
        elif not is_starting_zero(graph, addend):
            parts.append(Sum([], [], addend, None, set()))
        elif whole.zero is None:
            whole.zero = addend
    parts += map(sums.__getitem__, inner)
    if not (xs or addends) or _is_error(graph, i, inner, sums) or not (merged := _merged(parts)):
        return None
    for j in inner:
        del sums[j]
    merged.nodes.append(i)
    return merged


def _terms(node: Value) -> tuple[Sequence[Value], Sequence[Value], Sequence[Value]]:
    """The node as Σxy + Σaddends. All three are empty for a difference that is no neuron's."""
    if node.op is not ops.SUB:
        return ops.factors(node.op, node.operands)
    total, threshold = node.operands  # in w·x − θ, the threshold θ is a weight whose input is −1
    return ([threshold], [_MINUS_ONE], [total]) if total.operands else ((), (), ())


def _merged(parts: list[Sum]) -> Sum | None:
    """The largest part with the others added to it. None if they belong to several neurons.

    That shows in a second bias, or in a weight or an input that comes twice.
    """
    whole, *others = sorted(parts, key=lambda part: -len(part.nodes))
    added = [v for part in others for v in part.factors if v.op is not ops.LITERAL]
    repeats = len(set(added)) < len(added) or not whole.factors.isdisjoint(added)
    if repeats or len([part for part in parts if part.bias is not None]) > 1:
        return None
    for part in others:
        whole.nodes += part.nodes
        whole.products += part.products
        whole.factors |= part.factors
        whole.bias = part.bias if whole.bias is None else whole.bias
        whole.zero = part.zero if whole.zero is None else whole.zero
    return whole


def may_be_weight(graph: Wiring, node: Value) -> bool:
    return not (node.operands or graph.is_constant(node))


def is_starting_zero(graph: Wiring, leaf: Value) -> bool:
    """Whether a leaf is the 0 that `sum` starts from, or the `s = Value(0)` before a loop."""
    if leaf.data or leaf.op is ops.LITERAL:
        return not leaf.data
    return len(graph.users[i := graph.number[leaf]]) == 1 and not (leaf.label or i in graph.holders)


def _is_error(graph: Wiring, i: int, inner: list[int], sums: dict[int, Sum]) -> bool:
    """Whether this takes a target from an output, which many engines do as `out + (-target)`."""
    node = graph.values[i]
    onward = [graph.values[user] for user in graph.users[i]]
    is_running_total = len(onward) == 1 and onward[0].op is node.op is ops.ADD
    if is_running_total and graph.intermediates.isdisjoint(graph.operands[i]):
        return False
    if node.op not in (ops.ADD, ops.SUB) or not any(sums[j].products for j in inner):
        return False
    is_loss = all(user.op in (ops.POW, ops.ABS) or user.operands == (node, node) for user in onward)
    if node.op is ops.SUB or not graph.intermediates.isdisjoint(graph.operands[i]):
        return is_loss or any(sums[j].bias is not None for j in inner)
    return is_loss and any(
        (graph.is_constant(v) and v.data) or (v.op is ops.MUL and _is_negation(graph, v))
        for v in node.operands
    )


def _is_negation(graph: Wiring, product: Value) -> bool:
    return graph.foreign and any(graph.is_constant(v) and v.data == -1 for v in product.operands)
