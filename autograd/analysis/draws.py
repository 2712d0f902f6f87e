"""Drawing numbers for a graph's leaves: all different, easy to work by hand, and fair."""

from __future__ import annotations

import itertools
import math
import random
from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal

from autograd import ieee, ops
from autograd.analysis.formatting import count, printable
from autograd.analysis.graph import Graph
from autograd.analysis.replay import Replay
from autograd.analysis.steps import BackwardPass, backward_pass
from autograd.analysis.structure.activations import SQUASHES, slope
from autograd.engine import Value

Range = tuple[float, float]
SATURATED = 0.05  # of an activation's steepest slope: |s| > 2.2 for tanh, and 4.4 for sigmoid
NOISE = 1e-9  # a number below this has lost its digits, as 0.1 * 3 - 0.3 has
FEWEST_PRACTICE, MOST_PRACTICE = 3, 24  # sets of new numbers in a quiz
MOST_TRIES, MOST_EDGES = 150, 15_000  # in the search for those, so that a page comes at once
MOST_LISTED = 1600  # combinations of numbers
PATIENCE, TRIES_FOR_EACH = 1600, 20  # tries on one grid, and further ones for each fair draw so far
_NOT_FINITE = "a number is not finite"


def fair_draws(
    graph: Graph, ranges: Mapping[int, Range], wanted: int, seed: int
) -> list[BackwardPass]:
    """The pass of each draw. Whole numbers are used up first, then halves, and then tenths.

    The order does not depend on how many are wanted, so one more draw leaves the others alone.
    """
    replay, seen = Replay(graph), set()
    found, reasons = list[BackwardPass](), Counter[str]()
    for parts in (1, 2, 10):
        grids = [grid(*each, parts) for each in ranges.values()]
        for tries, numbers in enumerate(_shuffled(grids, random.Random(seed))):
            if tries > PATIENCE + TRIES_FOR_EACH * len(found):
                break
            if numbers in seen:
                continue
            seen.add(numbers)
            record = backward_pass(replay.graph(dict(zip(ranges, numbers))))
            if reason := unfairness(record):
                reasons[reason] += 1
            else:
                found.append(record)
            if len(found) == wanted:
                return found
    left_out = "; ".join(f"{n:,} where {reason}" for reason, n in reasons.most_common(3))
    raise ValueError(
        f"these ranges cannot give enough sheets: {wanted:,} wanted, and {len(found):,} found "
        f"among {count(len(found) + reasons.total(), 'draw')} of round numbers"
        f"{f' (left out: {left_out})' if reasons else ''}. "
        "Widen or move a range, or give another variable one, as in x=-3..3"
    )


def practice_draws(graph: Graph, leaves: list[int], in_tenths: bool) -> list[list[float]]:
    """Other numbers for a quiz's leaves, each of about the size that it has now.

    They are fair by the same rules as a worksheet's. Some graphs have hardly any fair numbers, and
    then any that are finite will do.
    """
    rng, replay = random.Random(0), Replay(graph)
    now = [x if math.isfinite(x := graph.values[i].data) else 1.0 for i in leaves]
    grids = [_grid_around(x, in_tenths) for x in now]
    # A logarithm, say, needs its operand to keep its sign, so every other draw keeps them all.
    same_sign = [[x for x in each if (x > 0) == (like >= 0)] for each, like in zip(grids, now)]
    tries = max(FEWEST_PRACTICE, min(MOST_TRIES, MOST_EDGES // sum(map(len, graph.operands))))
    draws = (tuple(map(rng.choice, (grids, same_sign)[n % 2])) for n in range(tries))

    fair: list[list[float]] = []
    finite: list[list[float]] = []
    for numbers in filter(tuple(now).__ne__, dict.fromkeys(draws)):
        reason = unfairness(backward_pass(replay.graph(dict(zip(leaves, numbers)))))
        if reason != _NOT_FINITE:
            (finite if reason else fair).append(list(numbers))
        if len(fair) == MOST_PRACTICE:
            break
    return fair if len(fair) >= FEWEST_PRACTICE else (fair + finite)[:MOST_PRACTICE]


def _grid_around(like: float, in_tenths: bool) -> list[float]:
    size = abs(like) or 1.0
    if size < 1:
        return grid(-0.9, 0.9, 1)
    return grid(-size, size, 10) if in_tenths else grid(-max(size, 3), max(size, 3), 2)


def grid(low: float, high: float, parts: int) -> list[float]:
    """Round numbers, with each step cut into `parts` while two digits will do. 0 is too easy.

    >>> grid(-2, 2, 1), grid(1, 3, 2), grid(0, 0.3, 1)
    ([-2.0, -1.0, 1.0, 2.0], [1.0, 1.5, 2.0, 2.5, 3.0], [0.1, 0.2, 0.3])
    """
    if low == high:
        return [low]
    first, last = Decimal(repr(low)), Decimal(repr(high))
    span = last - first
    unit = Decimal(10) ** (max(0, span.adjusted() - 1) if span >= 2 else (span / 2).adjusted())
    step = unit / parts
    every = (n * step for n in range(math.ceil(first / step), math.floor(last / step) + 1) if n)
    return [float(x) for x in every if x % unit == 0 or len(x.normalize().as_tuple().digits) <= 2]


def _shuffled(grids: list[list[float]], rng: random.Random) -> Iterator[tuple[float, ...]]:
    """Every combination once, or if there are too many to list, random ones without end."""
    if math.prod(map(len, grids)) <= MOST_LISTED:
        every = list(itertools.product(*grids))
        yield from rng.sample(every, len(every))
    else:
        while True:
            yield tuple(map(rng.choice, grids))


def unfairness(record: BackwardPass) -> str:
    """Why this pass would make a poor exercise. Empty if it is a good one."""
    graph, entries = record.graph, record.entries
    totals = [entry.total for entry in entries]
    numbers = [*(node.data for node in graph.values), *(entry.local for entry in entries), *totals]
    if not all(map(math.isfinite, numbers)):
        return _NOT_FINITE
    for name, node in zip(graph.names, graph.values):
        if _is_at_kink(node):
            return f"{printable(name, 40)} is at a kink"
    for i in _saturated(graph):
        return f"{printable(graph.names[i], 40)} is saturated"
    for gradients in (totals, [record.grads[i] for i in graph.leaves]):
        if 2 * gradients.count(0) > len(gradients):
            closed = any(entry.closed for entry in entries)
            return "a closed gate makes most answers 0" if closed else "most answers are 0"
    if any(0 < abs(x) < NOISE for x in numbers):
        return "an answer is too small to work by hand"
    return ""


def _is_at_kink(node: Value) -> bool:
    """Whether its value or a local derivative jumps when an operand moves ever so little."""
    value, rule = node.op.value, node.op.rule
    if not (value and rule and (node.op.gate or node.op is ops.ABS)):
        return False
    for moved, nudge in itertools.product(node.operands, (-NOISE, NOISE)):
        numbers = [each.data + nudge * (each is moved) for each in node.operands]
        out = value(*numbers)
        if abs(out - node.data) > 2 * NOISE or rule(ieee, out, *numbers) != tuple(node.partials):
            return True
    return False


def _saturated(graph: Graph) -> Iterator[int]:
    for layer in graph.structure.layers[0]:
        steepest = SQUASHES.get(layer.op, 0) if layer.op else 0
        for each in layer.activations:
            if abs(slope(graph, each.entry, each.nodes)) < SATURATED * steepest:
                yield each.out
    for i, node in enumerate(graph.values):
        if node.op is ops.SOFTPLUS and node.partials[0] < SATURATED:
            yield i
        # 1 / (1 + exp(-3*a)) is a sigmoid of a number that is in no node, so no layer has it.
        if node.op is ops.DIV and (below := node.operands[1]).op is ops.ADD:
            powers = [each.data for each in below.operands if each.op is ops.EXP]
            share = powers[0] / below.data if len(powers) == 1 else 0.5
            if 0 <= share * (1 - share) < SATURATED * SQUASHES[ops.SIGMOID]:
                yield i
