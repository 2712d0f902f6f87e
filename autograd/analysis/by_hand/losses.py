"""The losses that a recorded program might be descending: its own, and the usual ones.

Its own loss is a number that depends on the weights and that nothing else uses. Many programs
compute none. Their backward pass still has to compare the outputs with the targets somewhere, and
that gives the squared error and the two cross-entropies.
"""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from autograd import ops
from autograd.analysis.by_hand.gradients import Seeds, forward_nodes, scaled_operand, summed_back
from autograd.analysis.by_hand.steps import Step
from autograd.capture.by_hand.tape import Node, Part, Site

SQUARED, CROSS_ENTROPY, BINARY = "squared error", "cross-entropy", "binary cross-entropy"
MEASURE = "absolute error"  # or a plain sum of the errors: these are printed, but rarely descended
FARTHEST_LOGIT = 8  # operations before a sigmoid's result


class Comparison(NamedTuple):
    """A place where outputs meet their targets."""

    output: Part
    target: Any  # as numbers


# By where they are made, the outputs' slot there, and whether they are likely to be the real ones.
Comparisons = dict[tuple[Site, int, bool], dict[Step, list[Comparison]]]


@dataclass(eq=False)
class Loss:
    kind: str  # one of the four above, or empty
    site: Site
    ends: dict[Step, list[Node]] = field(default_factory=dict)  # for the program's own
    comparisons: dict[Step, list[Comparison]] = field(default_factory=dict)  # for a usual one
    scale: float = 1.0  # that makes a usual one the program's own
    is_likely: bool = True  # False if what it takes for targets may well be something else

    @property
    def is_own(self) -> bool:
        return bool(self.ends)

    @property
    def steps(self) -> list[Step]:
        return [*(self.ends or self.comparisons)]

    @property
    def family(self) -> str:
        """A program's own loss does not show which cross-entropy it is."""
        return CROSS_ENTROPY if self.kind == BINARY else self.kind

    def seeds(self, step: Step) -> Seeds:
        if self.is_own:
            return [(end.result, np.ones(end.result.shape)) for end in self.ends[step]]
        with np.errstate(all="ignore"):
            seeds = (_seed(step, self.kind, *each) for each in self.comparisons[step])
            return [(part, self.scale * amount) for part, amount in seeds]


# --- The program's own. ---


def own_losses(steps: Sequence[Step]) -> list[Loss]:
    losses: dict[Site, Loss] = {}
    for step in steps:
        used = {n for node in step.nodes(step.live) for n in node.sources}
        for node in step.nodes(step.live - used - step.needed):
            node = _without_bookkeeping(step, node)
            if node.site not in losses:
                losses[node.site] = Loss(_kind_of(step, node), node.site)
            losses[node.site].ends.setdefault(step, []).append(node)
    return list(losses.values())


def _without_bookkeeping(step: Step, end: Node) -> Node:
    """The loss itself, where it is then rounded, or added to a running total or average."""
    node, is_booked = end, False
    while node.result.size == 1 and len(live := [x for x in node.parts if step.is_live(x)]) == 1:
        rounds = "round" in node.formula.details.get("name", "")
        if not (rounds or node.op is ops.ADD or scaled_operand(step, node)):
            break
        is_booked |= rounds or (node.op is ops.ADD and any(map(step.is_constant, node.operands)))
        node = step.tape.nodes[live[0].sources[0]]
        if rounds or (is_booked and node.index in step.tape.names):
            return _without_bookkeeping(step, node) if rounds else node
    return end


def _kind_of(step: Step, end: Node) -> str:
    """From the operations that come just before the sums and the scaling."""
    kinds, pending, seen = set[str](), [(end, False)], {end.index}
    while pending:
        node, is_in_a_sum = pending.pop()
        inner = {n for n in node.sources if n in step.live}
        if node.op in (ops.LOG, ops.LOG1P):
            kinds.add(CROSS_ENTROPY)
        elif is_in_a_sum and (node.op is ops.SQRT or node.formula.kind == "norm"):
            kinds.add(MEASURE)  # a sum of distances
        elif _is_a_square(step, node):
            first = step.tape.maker(node.operands[0])
            if first and node.op and (first.op is ops.ABS or first.formula.kind == "norm"):
                first = step.tape.maker(first.operands[0])
            kinds.add(SQUARED if _are_errors(step, node, first) else "")
        elif node.op is ops.ABS or (_is_an_error(step, node) and not _has_a_log(step, node)):
            kinds.add(MEASURE)
        elif _only_gathers(step, node):
            is_in_a_sum |= len(inner) > 1 or node.formula.kind in ("sum", "mean")
            pending += [(each, is_in_a_sum) for each in step.nodes(inner - seen)]
            seen |= inner
    return next((kind for kind in (CROSS_ENTROPY, SQUARED, MEASURE) if kind in kinds), "")


def _only_gathers(step: Step, node: Node) -> bool:
    is_weighted = node.op is ops.MUL or node.formula.kind in ("matmul", "einsum")
    return (
        node.formula.kind in ("sum", "mean")
        or node.op in (ops.ADD, ops.SUB, ops.NEG, ops.SQRT)
        or bool(scaled_operand(step, node))
        or (is_weighted and any(map(step.is_constant, node.operands)))
        or (node.op is ops.POW and bool(np.all(step.tape.value(node.operands[1]) == 0.5)))
        or node.formula.details.get("name") == "nan_to_num"
    )


def _has_a_log(step: Step, node: Node) -> bool:
    """Whether a difference is one of two terms of a cross-entropy, one of which is constant."""
    makers = filter(None, map(step.tape.maker, node.parts))
    return any(_kind_of(step, each) == CROSS_ENTROPY for each in makers if each.index in step.live)


def _is_a_square(step: Step, node: Node) -> bool:
    if node.op is ops.POW:
        return bool(np.all(step.tape.value(node.operands[1]) == 2))
    if node.op is ops.MUL or node.formula.kind in ("matmul", "einsum"):
        if len(node.parts) != 2 or not all(map(step.is_live, node.parts)):
            return False
        a, b = (np.ravel(step.tape.value(each)) for each in node.parts)
        return a.size == b.size and np.allclose(a * b[0], b * a[0], rtol=1e-9, atol=0)
    return node.formula.kind == "norm"


def _are_errors(step: Step, square: Node, maker: Node | None) -> bool:
    """`maker` is None where the squared array was put together from single numbers."""
    makers = [maker] if maker else step.nodes(square.parts[0].sources[:1])
    makers += filter(None, map(step.tape.maker, square.parts[1:]))
    return any(_is_an_error(step, each) for each in makers)


def _is_an_error(step: Step, node: Node) -> bool:
    is_one_sided = sorted(map(step.is_constant, node.operands)) == [False, True]
    return node.op is ops.SUB and is_one_sided and any(map(step.is_live, node.operands))


def is_on_the_same_samples(step: Step, loss: Loss, by_masks: bool) -> bool:
    """Whether the loss comes from the forward pass that the update does, or from an equal one.

    With `by_masks`, the update may depend on that pass only through comparisons.
    """

    def uses_of_weights(nodes: list[Node]) -> dict[str, Node]:
        return {
            f"{np.sum(step.tape.value(node.result)):.9e}": node
            for node in nodes
            if any(map(step.is_weight, node.operands)) and not is_a_penalty(step, node)
        }

    own = uses_of_weights(forward_nodes(step, loss.seeds(step)))
    compared = step.tape.compared.keys() & step.live if by_masks else ()
    decisive = {node.index for node in step.tape.behind(compared, step.live.__contains__)}
    theirs = uses_of_weights(step.nodes(step.needed & step.live | decisive))
    spots = {node.site.spot for node in own.values()}
    alike = {key for key, node in theirs.items() if node.site.spot in spots}
    return bool(own) and alike <= own.keys() <= theirs.keys()


def is_a_penalty(step: Step, node: Node) -> bool:
    """Whether it is computed from weights alone, as W² and |W| are."""
    parts = node.parts
    is_a_square = len(parts) == 2 and parts[0].sources == parts[1].sources
    is_alone = node.op in (ops.POW, ops.ABS) or node.formula.kind == "norm" or is_a_square
    return is_alone and bool(parts) and step.is_weight(parts[0])


# --- The usual ones. ---


def usual_losses(steps: Sequence[Step]) -> list[Loss]:
    """The likeliest first."""
    found: Comparisons = defaultdict(dict)
    for step in steps:
        for node in step.nodes(step.needed & step.live):
            for slot, sign, is_likely in _ways_to_compare(step, node):
                target = sign * np.array(step.tape.value(node.operands[1 - slot]), dtype=float)
                comparison = Comparison(node.operands[slot], target)
                found[node.site, slot, is_likely].setdefault(step, []).append(comparison)
    found = _with_outputs_joined(steps[0], found)
    losses = [
        Loss(kind, site, comparisons=comparisons, is_likely=is_likely)
        for (site, _, is_likely), comparisons in found.items()
        for kind in _kinds_that_fit(comparisons, site.spot.literals[1:] == (True,))
    ]
    return sorted(losses, key=lambda loss: not loss.is_likely)


def _with_outputs_joined(step: Step, found: Comparisons) -> Comparisons:
    """Where each output meets its target on a line of its own, the loss sums over them all."""
    apart: dict[tuple[Site, int, bool], set[int]] = {}
    for key, comparisons in found.items():
        own = {n for each in comparisons.get(step, ()) for n in each.output.sources}
        later = step.after(own) if own and key[2] else set()
        if later and all(
            later.isdisjoint(x) and own.isdisjoint(step.after(x)) for x in apart.values()
        ):
            apart[key] = own
    if len(apart) < 2:
        return found
    joined: dict[Step, list[Comparison]] = defaultdict(list)
    for key in apart:
        for other, made in found[key].items():
            joined[other] += made
    return {next(iter(apart)): dict(joined)} | {k: x for k, x in found.items() if k not in apart}


def _ways_to_compare(step: Step, node: Node) -> Iterator[tuple[int, int, bool]]:
    """The slot that may hold outputs, the sign of the other operand, and whether that is likely."""
    spot = node.site.spot
    for slot in (0, 1) if node.op in (ops.SUB, ops.ADD) else (1,) if node.op is ops.DIV else ():
        other = node.operands[1 - slot]
        if not step.is_live(node.operands[slot]) or step.is_weight(other):
            continue
        if spot.literals[1 - slot : 2 - slot] == (True,):
            if node.op is ops.SUB and slot == 0 and step.tape.value(other) == 1:  # p[label] -= 1
                yield slot, 1, spot.function is operator.isub
        elif step.is_constant(other):
            yield slot, -1 if node.op is ops.ADD else 1, node.op is not ops.ADD
        elif node.op is ops.SUB and getattr(other, "size", 1) == node.operands[slot].size:
            yield slot, 1, False  # the targets come from the network too, as in Q-learning


def _kinds_that_fit(comparisons: dict[Step, list[Comparison]], is_picked: bool) -> list[str]:
    step, first = next(iter(comparisons.items()))
    outputs = [np.asarray(step.tape.value(each.output)) for each in first]
    if any(x.shape != np.broadcast(x, each.target).shape for x, each in zip(outputs, first)):
        return [SQUARED]
    if not all(((x >= 0) & (x <= 1)).all() for x in outputs):
        return [SQUARED]
    total = sum(x.sum() for x in outputs)
    sums_to_one = (
        total > 0.5
        and abs(total - round(total)) < 1e-5
        and np.ptp(outputs[0]) + (not outputs[0].shape)
    )
    if is_picked:
        return [CROSS_ENTROPY]
    return [CROSS_ENTROPY, SQUARED, BINARY] if sums_to_one else [SQUARED, BINARY, CROSS_ENTROPY]


def _seed(step: Step, kind: str, output: Part, target: Any) -> tuple[Part, Any]:
    p = np.asarray(step.tape.value(output))
    if kind == SQUARED:
        return output, summed_back(p - target, output.shape)
    if kind == CROSS_ENTROPY:
        return output, np.where(target == 0, 0.0, -target / p)
    if np.min(np.minimum(p, 1 - p)) < 1e-6 and (logit := _logit_of(step, output)):
        return logit[0], logit[1] * (p - target)  # the division below would lose its digits
    return output, (p - target) / (p * (1 - p))


def _logit_of(step: Step, output: Part) -> tuple[Part, int] | None:
    """The z, with its sign, for which the output is the sigmoid of ±z."""
    parts = [output]
    for part in parts:  # the list grows as we go
        for sign in (1, -1):
            sigmoid = 1 / (1 + np.exp(-sign * step.tape.value(part)))
            if part is not output and np.allclose(sigmoid, step.tape.value(output), 1e-6, 1e-12):
                return part, sign
        if (node := step.tape.maker(part)) and node.is_entrywise and len(parts) < FARTHEST_LOGIT:
            parts += [x for x in node.parts if step.is_live(x) and x.shape == output.shape]
    return None
