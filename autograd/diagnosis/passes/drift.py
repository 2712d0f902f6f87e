"""`vanishing` and `exploding`: a gradient that shrinks or grows a little at each of many steps.

Each node follows the edge that gives it the most gradient. Its drift is the powers of ten gained
along that route, at most one for each step, so that a single large or small constant is no fault.
The route also shows whether the weights or the slopes of the activations are to blame.
"""

from __future__ import annotations

import math
import sys
from collections import defaultdict

from autograd import ops
from autograd.analysis.formatting import count, number, printable
from autograd.analysis.graph import Graph
from autograd.analysis.steps import BackwardPass, Entry
from autograd.diagnosis.passes import remedies
from autograd.diagnosis.passes.fact import Fact, by_line, is_penalty, name, some
from autograd.engine import Value

DECADES = 6  # a drift of this many powers of ten is a fault, as no one learning rate suits it
CURED = 4  # a remedy must bring the drift below this, since one just short of a fault is no cure
HUGE = 1e15  # beside a gradient this large, a float keeps hardly a digit of an ordinary weight


def check(record: BackwardPass, depths: list[int]) -> list[Fact]:
    graph = record.graph
    route, drift = _routes(record)
    leaves = [i for i in graph.parameters if i in drift]
    grown = [i for i in leaves if drift[i] >= DECADES or not math.isfinite(record.grads[i])]
    if grown:
        grown.sort(key=lambda i: -drift[i])
        return [_fact(record, "exploding", True, grown, route, depths)]

    if huge := [i for i in leaves if abs(record.grads[i]) > HUGE]:
        message = (
            f"The gradient of {name(graph, huge[0])} is {number(record.grads[huge[0]])}. If "
            "training led here, it is diverging: lower the learning rate."
        )
        return [Fact("exploding", False, huge[0], message)]

    faded = sorted((i for i in leaves if drift[i] <= -DECADES), key=drift.__getitem__)
    if not faded:
        return []
    # To forget a single input is normal, so it takes all the leaves at some depth.
    learning = set(route).difference(faded)
    problem = any(map(learning.isdisjoint, _by_depth(graph, route, depths)))
    return [_fact(record, "vanishing", problem, faded, route, depths)]


def _routes(record: BackwardPass) -> tuple[dict[int, Entry], dict[int, float]]:
    """For each node that gets a gradient, the edge that gives it the most, and its drift."""
    graph = record.graph
    penalties = {i for i in range(len(graph)) if is_penalty(graph, i)}
    penalised = {j for i in penalties for j in graph.operands[i]}
    in_the_loss_too = {j for j in penalised if not penalties.issuperset(graph.users[j])}
    route: dict[int, Entry] = {}
    for entry in record.entries:  # a node's edges come after all those that lead to it
        node, operand = entry.node, entry.operand
        if entry.local and (node in route or node == graph.root):
            if node in penalties and operand in in_the_loss_too:
                continue
            if operand not in route or abs(entry.contribution) > abs(route[operand].contribution):
                route[operand] = entry
    drift = {graph.root: 0.0}
    for i in sorted(route, reverse=True):
        drift[i] = drift[route[i].node] + max(-1, min(1, _gain(record, route[i])))
    return route, drift


def _by_depth(graph: Graph, route: dict[int, Entry], depths: list[int]) -> list[list[int]]:
    """The parameters of each layer in which some get a gradient."""
    by_depth = defaultdict(list)
    for i in graph.parameters:
        for user in graph.users[i]:  # a weight in a loop belongs to every step
            if (i in route and user == route[i].node) or not is_penalty(graph, user):
                by_depth[depths[user]].append(i)
    return [layer for layer in by_depth.values() if any(i in route for i in layer)]


def _gain(record: BackwardPass, entry: Entry) -> float:
    """The powers of ten gained over one edge, with what other edges add to an inner node."""
    ratio = record.grads[entry.operand] / (entry.upstream or math.nan)
    inner = record.graph.operands[entry.operand]
    return math.log10(abs(ratio if inner and 0 < abs(ratio) < math.inf else entry.local))


def _fact(
    record: BackwardPass,
    kind: str,
    problem: bool,
    leaves: list[int],
    route: dict[int, Entry],
    depths: list[int],
) -> Fact:
    """`leaves` are those that have drifted, the worst first."""
    leaf = leaves[0]
    graph, entries = record.graph, [route[leaf]]
    while entries[-1].node in route:
        entries.append(route[entries[-1].node])
    direction = 1 if kind == "exploding" else -1
    gains = {entry.node: direction * _gain(record, entry) for entry in entries}
    # The finding is placed at the expression that gains or loses the most powers of ten.
    culprits = max(by_line(graph, gains), key=lambda nodes: sum(gains[i] for i in nodes))
    decades = sum(gains[i] for i in culprits)
    each = number(10 ** min(sys.float_info.max_10_exp, direction * decades / len(culprits)), 3)
    op = printable(graph.values[culprits[0]]._op, 30)
    message = (
        f"On its way from {name(graph, graph.root)} back to {name(graph, leaf)} the gradient is "
        f"multiplied by about 1e{direction * sum(gains.values()):.0f}. Most of that comes from "
        f"{count(len(culprits), 'step')} through {op}, from {name(graph, culprits[-1])} to "
        f"{name(graph, culprits[0])}, at a factor of about {each} each."
    )
    if kind == "vanishing":
        message += f" So {some([name(graph, i) for i in sorted(leaves)])} will hardly learn."
    if problem:
        message += _blame(graph, entries, gains, direction)
        edge_of = {entry.node: entry for entry in entries}
        steps = [edge_of[i] for i in culprits]
        message += _advice(record, leaves, steps, _by_depth(graph, route, depths))
    return Fact(kind, problem, culprits[-1], message)


def _blame(graph: Graph, entries: list[Entry], gains: dict[int, float], direction: int) -> str:
    """A sentence on whether the weights or the activations' slopes do more of the harm."""
    firings, activations = graph.structure.neurons
    weights = {graph.values[w] for firing in firings for w in firing.neuron}
    inside = {i for each in activations for i in each.nodes}
    by_weights = sum(gains[e.node] for e in entries if _factor(graph, e) in weights)
    by_slopes = sum(gains[e.node] for e in entries if e.node in inside)
    if not (by_weights and DECADES / 2 <= max(by_weights, by_slopes) < math.inf):
        return ""
    of_weights, of_slopes = (_power(direction * each) for each in (by_weights, by_slopes))
    if by_weights >= by_slopes:
        return (
            f" The weights are too {'large' if direction > 0 else 'small'}: they give a factor of "
            f"{of_weights}, and the activations' slopes {of_slopes}."
        )
    return (
        f" The activations are too {'steep' if direction > 0 else 'flat'}: their slopes give a "
        f"factor of {of_slopes}, and the weights {of_weights}."
    )


def _power(decades: float) -> str:
    return "about 1" if abs(decades) <= 0.5 else f"about 1e{decades:.0f}"


def _factor(graph: Graph, entry: Entry) -> Value | None:
    """The leaf or literal by which this edge's operand is multiplied or divided, if any."""
    node = graph.values[entry.node]
    is_divided = node.op is ops.DIV and entry.slot == 0
    slot = 1 if is_divided else ops.other_factor(node.op, entry.slot, len(node.operands))
    return None if slot is None or node.operands[slot].operands else node.operands[slot]


def _advice(
    record: BackwardPass, leaves: list[int], steps: list[Entry], layers: list[list[int]]
) -> str:
    """The smallest change that works. `steps` are the edges that do the most harm."""
    graph = record.graph

    def result(trial: remedies.Trial) -> str:
        _, of_twins = _routes(trial.record)
        drift = {i: of_twins[j] for i, j in trial.place.items() if j in of_twins}
        drifts = [[drift[i] for i in layer if i in drift] for layer in layers]
        is_cured = all(layer and -CURED < max(layer) < CURED for layer in drifts)
        leaf = next((i for i in leaves if 0 < abs(trial.grad(i)) < HUGE), None)
        if not is_cured or leaf is None:
            return ""
        after, before = number(trial.grad(leaf), 2), number(record.grads[leaf], 2)
        return f"the gradient of {name(graph, leaf)} is then {after}, not {before}"

    # A neuron's weights must suit the size of its layer, so they are not simply set to 1.
    weights = remedies.scaled_weights(graph)
    factors = (_factor(graph, step) for step in steps)
    plain = remedies.unit_factors(v for v in factors if v is not None and v not in weights.numbers)
    return remedies.advise(graph, [weights, plain, *remedies.other_activations(graph)], result)
