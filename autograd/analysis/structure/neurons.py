"""Neurons: weighted sums with their activations. Each time that one is computed, it *fires*."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from autograd import ops
from autograd.analysis.structure.activations import (
    MOST_NODES,
    Activation,
    behind,
    built_in,
    first_activation,
    regions_of,
)
from autograd.analysis.structure.sums import Sum, is_starting_zero, may_be_weight, sums_of
from autograd.analysis.wiring import Wiring
from autograd.engine import Value
from autograd.support.parameters import is_parameter

_NOT_ACTIVATIONS = (ops.EXP, ops.LOG, ops.ABS, ops.NEG, ops.POS, ops.SQRT, ops.SOFTPLUS)
MOST_BY_CHANCE = 2  # samples in which a real input may happen to be 1 every time


@dataclass(frozen=True, eq=False)
class Firing:
    s: int
    out: int  # what the next layer or the loss gets. It is `s` if the neuron is linear
    inputs: dict[int, Value]  # what each weight multiplies, which may be a literal
    bias: Value | None
    nodes: tuple[int, ...]  # all the nodes that this firing computes, in order
    activation: Activation | None  # if something such as dropout follows, it ends before `out`
    function: str  # what to call the way from `s` to `out`. Empty if it is linear
    neuron: frozenset[int]  # its weights, which are the same in all of a neuron's firings
    bias_sign: int = 1  # −1 for a threshold, which is subtracted


class Neurons(NamedTuple):
    firings: list[Firing]
    activations: list[Activation]  # the neurons' own, and all others in the graph


def neurons_of(graph: Wiring) -> Neurons:
    sums = {s: each for s, each in sums_of(graph).items() if _is_neuron(graph, s, each)}
    regions = regions_of(graph, {i for each in sums.values() for i in each.nodes})
    meets = _weights_met(graph, sums.values())
    # A sum's output is the last function of it that goes into another neuron.
    passed_on = {
        s: max((i for i in (s, *regions[s][:MOST_NODES]) if i in meets), default=None) for s in sums
    }
    weightiness = _weightiness(
        graph, sums, {s: meets.get(out) for s, out in passed_on.items() if out}
    )
    firings = [
        _firing(graph, s, each, regions[s], passed_on[s], weightiness) for s, each in sums.items()
    ]
    firings = _with_biases(graph, firings)
    return Neurons(firings, _activations(graph, firings, regions))


def _weights_met(graph: Wiring, sums: Iterable[Sum]) -> dict[int, int]:
    """For each computed node that goes into a neuron, one of the weights that multiply it."""
    meets: dict[int, int] = {}
    number = graph.number
    for each in sums:
        for a, b in each.products:
            if a.operands or b.operands:
                x, w = (number[a], number[b]) if a.operands else (number[b], number[a])
                if w < meets.get(x, w + 1):
                    meets[x] = w
    return meets


def _activations(
    graph: Wiring, firings: list[Firing], regions: dict[int, list[int]]
) -> list[Activation]:
    """Those of the neurons, those that are spelled out elsewhere, and those that are one node."""
    sums = {firing.s for firing in firings}
    found = [firing.activation for firing in firings if firing.activation]
    for entry, region in regions.items():
        spelled = entry not in sums and any(
            graph.values[i].op is ops.EXP for i in region[:MOST_NODES]
        )
        if spelled and (activation := first_activation(graph, entry, region)):
            found.append(activation)
    taken = {i for activation in found for i in activation.nodes}
    found += filter(None, (built_in(graph, i) for i in range(len(graph)) if i not in taken))
    return sorted(found, key=lambda activation: activation.out)


def _is_neuron(graph: Wiring, s: int, whole: Sum) -> bool:
    """One product alone is a neuron only if it has a bias or an activation."""
    if s in graph.intermediates and graph.values[s].op is ops.MUL:
        return False
    if len(whole.products) > 1 or (whole.bias is not None and may_be_weight(graph, whole.bias)):
        return True
    return any(built_in(graph, user) for user in graph.users[s])


def _firing(
    graph: Wiring,
    s: int,
    whole: Sum,
    region: list[int],
    passed_on: int | None,
    weightiness: Callable[[Value], tuple[float, ...]],
) -> Firing:
    inputs = {}
    for a, b in whole.products:  # one factor is a weight, so it is `a` if `b` is computed
        if b.operands or _is_the_weight(graph, a, b, weightiness):
            inputs[graph.number[a]] = b
        else:
            inputs[graph.number[b]] = a
    bias = whole.bias
    if bias is None and whole.zero is not None and whole.zero.op is not ops.LITERAL:
        bias = whole.zero

    activation = first_activation(graph, s, region) or _unknown_activation(graph, s, region)
    if passed_on is None and activation and activation.name == "softplus":
        activation = None  # a softplus that feeds no neuron is a logistic loss
    out = passed_on if passed_on is not None else activation.out if activation else s
    after = behind(graph, out, s, set(region[:MOST_NODES]))
    activation = activation if activation and activation.out in after else None
    function = activation.name if activation and activation.out == out else "f" if after else ""
    nodes = (*sorted(whole.nodes), *after)
    return Firing(s, out, inputs, bias, nodes, activation, function, frozenset(inputs))


def _is_the_weight(
    graph: Wiring, a: Value, b: Value, weightiness: Callable[[Value], tuple[float, ...]]
) -> bool:
    """Whether `a` is the weight in the product of `a` and `b`."""
    return weightiness(a) >= weightiness(b) if _are_leaves(a, b) else may_be_weight(graph, a)


def _are_leaves(a: Value, b: Value) -> bool:
    return not (a.operands or b.operands or a.op is ops.LITERAL or b.op is ops.LITERAL)


def _with_biases(graph: Wiring, firings: list[Firing]) -> list[Firing]:
    """The same firings, in which a weight whose input is always 1, or always −1, is the bias."""
    neurons = defaultdict(list)
    for firing in firings:
        neurons[firing.neuron].append(firing)
    changed = {}
    for same in neurons.values():
        inputs = same[0].inputs
        biases = [w for w in inputs if _acts_as_bias(graph, w, same)]
        if len(biases) == 1 < len(inputs) and all(_lacks_a_bias(graph, f) for f in same):
            (w,) = biases
            for f in same:
                others = {each: x for each, x in f.inputs.items() if each != w}
                changed[f] = replace(
                    f,
                    inputs=others,
                    neuron=f.neuron - {w},
                    bias=graph.values[w],
                    bias_sign=int(inputs[w].data),
                )
    return [changed.get(firing, firing) for firing in firings]


def _acts_as_bias(graph: Wiring, w: int, firings: list[Firing]) -> bool:
    """Whether the input of `w` is fixed at 1 or −1 in all of its neuron's firings.

    With few samples that may be chance. Then it takes a further sign: a name such as `b` or
    `theta`, being the only input that is a leaf, or being subtracted.
    """
    inputs = firings[0].inputs
    x = inputs[w]
    if x.operands or abs(x.data) != 1 or any(f.inputs[w].data != x.data for f in firings):
        return False
    return (
        len(firings) > MOST_BY_CHANCE
        or _word(graph, w).startswith(("b", "th"))
        or sum(not each.operands for each in inputs.values()) == 1
        or any(i in graph.intermediates or graph.values[i].op is ops.SUB for i in graph.users[w])
    )


def _lacks_a_bias(graph: Wiring, firing: Firing) -> bool:
    """A sum that starts from `Value(0)` adds a leaf, but that leaf does not count as a bias."""
    return firing.bias is None or is_starting_zero(graph, firing.bias)


def _word(graph: Wiring, leaf: int) -> str:
    """The last name in a leaf's label or path: `w` for `n.layers[0].w[1]`."""
    site = graph.sites[leaf]
    path = graph.holders[leaf][0].path if leaf in graph.holders else site.target if site else ""
    return re.sub(
        r".*\.|\[.*", "", str(graph.values[leaf].label or path).rpartition("].")[2]
    ).lower()


def _unknown_activation(graph: Wiring, s: int, region: list[int]) -> Activation | None:
    """Any other function of one number, such as `sin` or the user's own."""
    if region and graph.users[s] == region[:1]:
        node = graph.values[region[0]]
        if len(node.operands) == 1 and node.op not in _NOT_ACTIVATIONS:
            return Activation(node.op.name or "f", None, s, (region[0],))
    return None


def _weightiness(
    graph: Wiring, sums: dict[int, Sum], next_weight: dict[int, int | None]
) -> Callable[[Value], tuple[float, ...]]:
    """In a product of two leaves, the one with the higher score is the weight.

    A weight stays with one neuron, while an input goes to several. Neurons differ in their bias,
    or in the weights that their outputs meet. Where that does not tell, the names may.
    """

    def identity(leaf: Value) -> Hashable:  # an engine wraps a number anew at each use
        return leaf.data if graph.number[leaf] in graph.loose else leaf

    neurons: dict[Hashable, set[Hashable]] = defaultdict(set)
    for s, each in sums.items():
        for a, b in each.products:
            if _are_leaves(a, b):
                bias = (
                    each.bias if each.bias is not None and may_be_weight(graph, each.bias) else None
                )
                for leaf in (a, b):
                    neurons[identity(leaf)].add((bias, next_weight.get(s)))

    @cache
    def score(leaf: Value) -> tuple[float, ...]:
        i = graph.number[leaf]
        word = _word(graph, i)
        hint = word.startswith(("w", "theta", "coef")) - word.startswith(("x", "in"))
        stays = len(neurons[identity(leaf)]) == 1
        uses = len(graph.users[i])
        return is_parameter(leaf), not graph.is_constant(leaf), stays, hint, uses, -graph.born[i]

    return score
