"""`dead` gates and `saturated` units: activations that are flat where the data lands.

These are judged by the activations themselves, not by whether the weights get a gradient, because
a penalty gives every weight one.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Container

from autograd import ops
from autograd.analysis.formatting import count, number, printable
from autograd.analysis.graph import Graph, dotted
from autograd.analysis.steps import BackwardPass
from autograd.analysis.structure.activations import FLAT, SQUASHES, Activation, slope
from autograd.analysis.structure.layers import Layer
from autograd.diagnosis.passes import remedies
from autograd.diagnosis.passes.fact import Fact, computation, is_penalty, name, reachable, some

# The log of a saturated sigmoid has a large slope, which makes up for the sigmoid's small one. We
# take that to have happened if at least this much gradient gets through.
LEAST_UNDONE = FLAT / 100
# A remedy works if a gradient gets through this share of a layer. A healthy tanh is seldom flat,
# but a healthy gate is closed for about half of the samples.
OPEN_SQUASHES, OPEN_GATES = 0.75, 0.25


def check(record: BackwardPass, layers: list[Layer], awake: Container[int] = ()) -> list[Fact]:
    """`awake` has the outputs of units that are known not to be flat on other samples, or
    whose flatness another finding accounts for.
    """
    facts = []
    explained: set[int] = set()  # what follows a blocked layer is its consequence
    for layer in layers:
        nodes = [each.out for each in layer.activations]
        if not explained.issuperset(nodes) and (fact := _check_layer(record, layer, awake)):
            facts.append(fact)
            if fact.problem:
                explained |= record.graph.downstream(nodes)
    return facts


def _check_layer(record: BackwardPass, layer: Layer, awake: Container[int]) -> Fact | None:
    graph, every = record.graph, layer.activations
    flat = [each for each in every if each.is_flat(graph) and each.out not in awake]
    flat_outs = {each.out for each in flat}
    units = [unit for unit in layer.units if all(each.out in flat_outs for each in unit)]
    mostly = layer.op in SQUASHES and 2 * len(flat) > len(every)
    if not (units or mostly):
        return None
    first = min(units[0] if units else flat, key=lambda each: graph.born[each.out])
    whole = len(flat) == len(every)
    if layer.hinge:
        message = "Every hinge or constraint here is satisfied, so it adds no gradient."
        return Fact("dead", False, first.out, message) if whole else None
    problem = whole and not _is_harmless(record, flat)
    message = _extent(graph, layer, units, len(flat) / len(every), first)
    message += _consequence(graph, layer, first) if problem else ""
    return Fact(first.ailment, problem, first.out, message)


def _is_harmless(record: BackwardPass, flat: list[Activation]) -> bool:
    rightly = all(_on_target(record, each) or _given_zeros(record.graph, each) for each in flat)
    return rightly or _bypassed(record.graph, flat)


def _slope(graph: Graph, activation: Activation) -> float:
    return abs(slope(graph, activation.entry, activation.nodes))


def _bypassed(graph: Graph, flat: list[Activation]) -> bool:
    """Whether the gradient has a way round, as in x + relu(-x)."""
    outs = {each.out for each in flat}
    around = reachable(
        graph, lambda i, edge: not (edge.closed or i in outs or is_penalty(graph, i))
    )
    for i, operands in enumerate(graph.operands):
        around[i] |= len(operands) == 1 and around[operands[0]]
    return all(around[each.entry] for each in flat)


def _on_target(record: BackwardPass, activation: Activation) -> bool:
    """Whether this is an output that is confidently right, or whose slope a log undoes."""
    graph, i, operand = record.graph, activation.out, activation.entry
    compared = all(
        abs(record.entries[n].local) in (0, 1) or graph.values[record.entries[n].node].op is ops.LOG
        for n in record.into[i]
    )
    right = record.grads[i] * graph.values[operand].data <= 0  # the loss pushes it further out
    right = right and not _is_far_off(record, i)
    undone = abs(record.grads[i]) > 1 and abs(record.grads[operand]) > LEAST_UNDONE
    return activation.op in SQUASHES and i != graph.root and compared and (right or undone)


def _is_far_off(record: BackwardPass, i: int) -> bool:
    """Whether its target is out of its range, or its log had to be kept from −inf."""
    graph = record.graph
    near = [*graph.users[i], *(k for j in graph.users[i] for k in graph.users[j])]
    logs = [j for j in near if graph.values[j].op in (ops.LOG, ops.LOG1P)]
    floored = any(
        graph.values[j].data == -math.inf and any(record.grads[k] for k in graph.users[j])
        for j in logs
    )
    errors = [graph.values[j] for j in graph.users[i] if graph.values[j].op in (ops.SUB, ops.ADD)]
    return floored or (not logs and any(abs(error.data) > 1 for error in errors))


def _given_zeros(graph: Graph, activation: Activation) -> bool:
    """Whether a neuron with proper weights sits at 0, as on XOR's first sample."""
    if graph.values[activation.entry].data or activation.op is not ops.RELU:
        return False
    firing = graph.structure.firing_at.get(activation.entry)
    return bool(firing and any(graph.values[w].data for w in firing.inputs if w in graph.weights))


def _extent(
    graph: Graph, layer: Layer, units: list[list[Activation]], share: float, first: Activation
) -> str:
    state, what = "saturated" if layer.op in SQUASHES else "closed", first.name
    scope = dotted(graph.paths[first.out][:-1]) if layer.scoped else ""
    where = f" in {printable(scope)}" if scope else ""
    if len(layer.activations) == 1:
        return f"The {what}{where} is {state}: {_example(graph, first)}."
    if not units or (share > 0.5 and len(units) < len(layer.units) / 2 and state == "saturated"):
        example = _example(graph, first)
        return f"{share:.0%} of the {what} outputs{where} are {state}. For example, {example}."
    always = " for every sample" if len(units[0]) > 1 else ""
    if len(units) < len(layer.units):
        names = [
            printable(graph.paths[unit[0].out][-1]) if scope else name(graph, unit[0].out)
            for unit in units
        ]
        part = f"{len(units)} of {count(len(layer.units), f'{what} unit')}"
        return f"{part}{where} {'is' if len(units) == 1 else 'are'} {state}{always}: {some(names)}."
    subject = f"All {len(units)} {what} units{where} are" if units[1:] else f"The {what}{where} is"
    return f"{subject} {state}{always}. For example, {_example(graph, first)}."


def _example(graph: Graph, activation: Activation) -> str:
    written = computation(graph, activation.out)
    if len(activation.nodes) > 1:
        entry, s = name(graph, activation.entry), number(graph.values[activation.entry].data)
        written = f"{name(graph, activation.out)} = {activation.name}({entry}) (with {entry} = {s})"
    return f"{written} has local derivative {number(_slope(graph, activation))}"


def _consequence(graph: Graph, layer: Layer, first: Activation) -> str:
    advise = functools.partial(remedies.advise, graph, result=functools.partial(_reopened, layer))
    if layer.op is ops.SIGN:
        tanh = remedies.swapped(layer.activations, ops.TANH)
        return f" No gradient ever gets through sign.{advise([tanh])}"
    biases, inputs = remedies.zero_biases(graph), remedies.scaled_inputs(graph)
    if layer.op in SQUASHES:
        weights = remedies.scaled_weights(graph, for_relu=False)
        advice = advise([inputs, biases, weights, *remedies.together(inputs, weights)])
        return f" Almost no gradient gets through.{advice}"
    if graph.values[first.entry].data == 0:
        advice = advise([remedies.random_weights(graph)])
    else:
        advice = advise([inputs, biases, remedies.random_weights(graph, only_zeros=False)])
        advice += " If training led here, its learning rate may be too high."
    return f" No gradient gets through to the leaves behind.{advice}"


def _reopened(layer: Layer, trial: remedies.Trial) -> str:
    """What to say of a copy in which the layer passes on the gradient that it gets."""
    reached = [each for each in layer.activations if trial.grad(each.out)]
    passing = sum(
        abs(trial.grad(each.entry)) > each.flat_below * abs(trial.grad(each.out))
        for each in reached
    )
    enough = OPEN_SQUASHES if layer.op in SQUASHES else OPEN_GATES
    if not passing or passing < enough * len(reached):
        return ""
    outputs = len(layer.activations)
    which = "it" if outputs == 1 else f"{passing:,} of the layer's {outputs:,} outputs"
    return f"a gradient then gets through {which}"
