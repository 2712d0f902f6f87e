"""A sample's target, which a graph does not label: it is the output that makes the loss vanish."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from autograd import ops
from autograd.analysis.formatting import number
from autograd.analysis.structure.network import Network
from autograd.analysis.structure.samples import Samples
from autograd.analysis.wiring import Wiring

SURE = 40.0  # a logit that leaves no doubt
NEAR = 1e-9  # 0·log 0 is NaN, so a target is approached and not met
MOST_SHOWN = 4


class Target(NamedTuple):
    text: str = ""  # such as `-1`, `(0, 1)` or `class 3`. Empty where we cannot tell
    numbers: Sequence[float] = ()  # one for each output, where it is a number that they should be
    label: int | None = None  # where it is a class


def targets_of(graph: Wiring, network: Network, samples: Samples) -> list[Target]:
    """One for each sample."""
    inside = {i for layer in network.layers for n in layer for f in n.fired for i in f.nodes}
    losses = defaultdict(list)
    for i, sample in enumerate(samples.of):
        if graph.operands[i] and i not in inside:
            losses[sample].append(i)
    found = []
    for sample in range(network.sample_count):
        outs = [f.out for neuron in network.layers[-1] if (f := neuron.firings[sample])]
        whole = len(outs) == len(network.layers[-1])
        found.append(
            _target(graph, outs, losses[sample], samples.ends[sample]) if whole else Target()
        )
    return found


def listed(numbers: Sequence[float]) -> str:
    texts = [number(x, 3) for x in numbers]
    texts = texts if len(texts) <= MOST_SHOWN else [*texts[: MOST_SHOWN - 1], "…"]
    return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"


def _target(graph: Wiring, outs: list[int], nodes: list[int], ends: list[int]) -> Target:
    """Empty if none of the usual guesses proves right."""
    after, errors = set(outs), []
    for i in nodes:
        if not after.isdisjoint(graph.operands[i]):
            after.add(i)
    nodes = [i for i in nodes if i in after]
    if not nodes or not all(graph.values[i].op.value for i in nodes):
        return Target()
    for out in outs:  # what is first added to each output, or taken from it
        i = out
        while graph.users[i] and graph.values[i := graph.users[i][0]].op in (ops.MUL, ops.NEG):
            pass
        others = [v for v in graph.values[i].operands if graph.number.get(v) not in after]
        errors.append(others[0].data if others else 0.0)

    def loss(outputs: Sequence[float]) -> float:
        numbers = {graph.values[i]: x for i, x in zip(outs, outputs)}
        for node in (graph.values[i] for i in nodes):
            assert node.op.value
            numbers[node] = node.op.value(*(numbers.get(v, v.data) for v in node.operands))
        return sum(numbers[graph.values[i]] for i in ends if i in after)

    guesses = [errors, [-x for x in errors]]
    usual = [[1.0], [-1.0], [0.0]] if len(outs) == 1 else []
    logs = any(graph.values[i].op in (ops.LOG, ops.LOG1P) for i in nodes)
    for guess in usual if logs and usual else guesses + usual:
        if _is_least(loss, guess, logs):
            return Target(listed(guess), guess)
    if len(outs) == 1:
        low, high = loss([-SURE]), loss([SURE])
        if abs(high) < 1e-6 < low:
            return Target("positive", label=1)
        return Target("negative", label=0) if abs(low) < 1e-6 < high else Target()
    sure = ([SURE * (j == k) for j in range(len(outs))] for k in range(len(outs)))
    right = [k for k, logits in enumerate(sure) if abs(loss(logits)) < 1e-3]
    return Target(f"class {right[0]}", label=right[0]) if len(right) == 1 else Target()


def _is_least(loss: Callable[[Sequence[float]], float], guess: list[float], logs: bool) -> bool:
    """Whether the loss is 0 here, is nowhere near below that, and rises on some side."""
    zero = 1e-3 if logs else 1e-7  # a log is often kept from 0 by a small constant
    if not abs(loss([x + math.copysign(NEAR, 0.5 - x) for x in guess])) < zero:
        return False
    # Past 0 or 1, a probability means nothing.
    around = [[0.5] * len(guess)] if logs else [[x + step for x in guess] for step in (-0.4, 0.4)]
    losses = list(map(loss, around))
    return any(x > zero for x in losses) and not any(x < -zero for x in losses)
