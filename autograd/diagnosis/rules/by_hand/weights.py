"""Whether each weight of a training is moved by its true gradient.

It is the gradient that is judged, and not the update, or else momentum, decay and clipping would be
accused. So we look behind each update for an array that is a multiple of the true gradient at
every step. All weights must share that multiple, except for their learning rates.
"""

from __future__ import annotations

import functools
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from autograd import ops
from autograd.analysis.by_hand.doubts import Truth
from autograd.analysis.by_hand.gradients import scaled_operand
from autograd.analysis.by_hand.losses import is_a_penalty
from autograd.analysis.by_hand.steps import Step
from autograd.analysis.by_hand.updates import Update
from autograd.capture.by_hand.tape import Node, Part, Site
from autograd.diagnosis.rules.by_hand.comparing import Precision, Ratio, ratio_of

MOST_FROM_A_LINE = 60  # weights that one line updates. Of more, so many are examined, evenly spread
NEAREST = 40  # arrays behind an update, among which its gradient is looked for
FEWEST_TO_FIT = 4  # numbers, for a fit of three
LEAST_PULL = 0.001  # the share of the change that the gradient must account for, in such a fit
Status = Literal["right", "untried", "wrong", "scaled", "uphill", "uncleared"]


class Facts:
    """What the judgement needs of one step's truth. It keeps no large array."""

    def __init__(self, truth: Truth, updates: Sequence[Update]) -> None:
        step, forward = truth.step, truth.gradients.forward
        self.precision = Precision(truth.tolerance, truth.noise)
        self.forward = {node.index for node in forward}
        self.inputs = {n for node in forward for n in node.sources} - self.forward
        self.penalised = {n for x in forward if is_a_penalty(step, x) for n in x.sources}
        self.sizes = {n for node in forward for n in (*node.result.shape, node.result.size)}
        used = (each for each in updates if not self.inputs.isdisjoint(each.old.sources))
        self.last_use = {n: node.index for node in forward for n in node.sources}
        self.true = {each.weight: np.array(truth.of(each.old)) for each in used}


@dataclass(eq=False)
class Weight:
    """One array or number that is trained, over the steps that were judged."""

    updates: dict[Step, Update]
    status: Status = "wrong"
    gradients: dict[Step, Part] = field(default_factory=dict)  # the program's own, if one is right
    ratios: dict[Step, Ratio] = field(default_factory=dict)
    scale: Ratio | None = None  # against the other weights, if it is "scaled"

    @property
    def size(self) -> int:
        return next(iter(self.updates.values())).old.size


def examined(steps: Sequence[Step]) -> set[int]:
    """The numbers of the weights to examine."""
    by_site: dict[Site, dict[int, None]] = defaultdict(dict)
    for step in steps:
        for update in step.updates:
            by_site[update.last.site][update.weight] = None
    chosen = set[int]()
    for weights in map(list, by_site.values()):
        places = np.linspace(0, len(weights) - 1, MOST_FROM_A_LINE).round().astype(int)
        chosen.update(weights[n] for n in places)
    return chosen


def judged(facts: Mapping[Step, Facts], outputs: int, before: Mapping[int, Update]) -> list[Weight]:
    """`outputs` counts those of one step. `before` has each update, by where its result starts."""
    by_number: dict[int, Weight] = {}
    for step, known in facts.items():
        for update in step.updates:
            if update.weight in known.true:
                by_number.setdefault(update.weight, Weight({})).updates[step] = update
    weights = list(by_number.values())
    judge = _Judge(facts, outputs, before)
    for weight in sorted(weights, key=lambda each: -each.size):
        judge.find_gradient(weight)
    judge.compare_scales([each for each in weights if each.status == "right"])
    return weights


class _Judge:
    def __init__(
        self, facts: Mapping[Step, Facts], outputs: int, before: Mapping[int, Update]
    ) -> None:
        self._facts, self._outputs, self._before = facts, outputs, before
        self._seen_schedules: list[dict[Step, float]] = []

    def find_gradient(self, weight: Weight) -> None:
        if any(x.old.size != x.last.result.size for x in weight.updates.values() if x.old.shape):
            return  # the update has changed its shape
        behind = {step: dict(_behind(step, update)) for step, update in weight.updates.items()}
        for key in dict.fromkeys(key for parts in behind.values() for key in parts):
            parts = {step: each[key] for step, each in behind.items() if key in each}
            ratios = self._ratios(weight, parts) if len(parts) == len(behind) else None
            if ratios is None or not self._is_steady(weight, ratios):
                continue
            if all(self._only_an_optimizer_follows(s, weight, part) for s, part in parts.items()):
                weight.status = "right" if ratios else "untried"
                weight.gradients, weight.ratios = parts, ratios
                break
        if self._outputs == 1 == len(self._facts) and not self._has_a_plain_factor(weight):
            weight.status, weight.gradients, weight.ratios = "wrong", {}, {}
        if weight.status == "wrong" or not self.is_direct(weight):
            self._fit(weight)

    def _has_a_plain_factor(self, weight: Weight) -> bool:
        """After one step on one output, only a factor of 1, 2 or ½ shows that δ was right."""
        return all(
            any(
                ratio.equals(sign * x * self._rate(step, weight))
                for x in (1, 2, 0.5)
                for sign in (1, -1)
            )
            for step, ratio in weight.ratios.items()
        )

    def _ratios(self, weight: Weight, parts: Mapping[Step, Part]) -> dict[Step, Ratio] | None:
        found = {}
        for step, part in parts.items():
            facts, number = self._facts[step], weight.updates[step].weight
            if not (ratio := ratio_of(step.tape.value(part), facts.true[number], facts.precision)):
                return None
            found[step] = ratio
        return {step: ratio for step, ratio in found.items() if not ratio.is_empty}

    def _is_steady(self, weight: Weight, ratios: Mapping[Step, Ratio]) -> bool:
        """The multiple may change from step to step only as a rate or a batch size does.

        With one output and one sample, any wrong δ gives a multiple of the true gradient, and only
        its changing shows that.
        """
        if _follows(ratios, dict.fromkeys(ratios, 1.0)):
            return True
        factors = {step: ratio.factor for step, ratio in ratios.items()}
        if weight.size > 1 and self._outputs > 1 and len({*np.sign([*factors.values()])}) == 1:
            self._seen_schedules.append(factors)
            return True
        return any(_follows(ratios, each) for each in [*self._seen_schedules, *self._schedules])

    @functools.cached_property
    def _schedules(self) -> list[dict[Step, float]]:
        """Each positive constant that the backward pass scales by, as it is at each step."""
        series: dict[object, dict[Step, float]] = defaultdict(dict)
        for step, facts in self._facts.items():
            for node in step.nodes(step.needed - facts.forward):
                scaled = scaled_operand(step, node)
                if scaled and facts.inputs.isdisjoint(getattr(scaled[1], "sources", ())):
                    x = float(np.ravel(step.tape.value(scaled[1]))[0])
                    series[node.site].setdefault(step, x if node.op is ops.MUL or not x else 1 / x)
        return [each for each in series.values() if min(each.values()) > 0]

    def _only_an_optimizer_follows(self, step: Step, weight: Weight, gradient: Part) -> bool:
        """Between the gradient and the update, nothing of the forward pass may come in again."""
        facts, update = self._facts[step], weight.updates[step]
        own = {*gradient.sources, *update.old.sources}
        pending, seen = [update.last], set[int]()
        while pending:
            node = pending.pop()
            is_later = node.index > gradient.sources[-1] and node.op is ops.MUL
            if is_later and any(type(x) is int and not x for x in node.operands):
                return False  # it is an input that happens to be a whole number
            for part in node.parts:
                new = set(part.sources) - own - seen if part.size > 1 or weight.size == 1 else set()
                if not (new.isdisjoint(facts.forward) and new.isdisjoint(facts.inputs)):
                    return False
                seen |= new
                pending += step.nodes(new & step.needed)
        return True

    def is_direct(self, weight: Weight) -> bool:
        """Whether the gradient that was found is the very change that the update makes."""
        if not weight.gradients:
            return False
        step, update = next(iter(weight.updates.items()))
        return any(weight.gradients[step] in node.parts for node in update.way)

    def _fit(self, weight: Weight) -> None:
        """Fit each change as a mix of the gradient, the weight, and the change before.

        A single number's smooth course fits almost anything, so it is allowed no decay or momentum.
        """
        rows, changes, is_large = [], [], weight.size >= FEWEST_TO_FIT
        for step, update in weight.updates.items():
            value, facts = step.tape.value, self._facts[step]
            old, earlier = np.ravel(value(update.old)), self._before.get(update.old.start)
            if old.size != update.last.result.size or (earlier and earlier.old.size != old.size):
                return
            may_decay = is_large and facts.penalised.isdisjoint(update.old.sources)
            last_change = old - np.ravel(value(earlier.old)) if earlier else 0 * old
            rows.append(np.c_[np.ravel(facts.true[update.weight]), old * may_decay, last_change])
            changes.append(np.ravel(change_of(step, update)))
        table, change = np.concatenate(rows), np.concatenate(changes)
        is_known = np.isfinite(table).all(axis=1) & np.isfinite(change)
        table, change = table[is_known], change[is_known]
        if len(change) < FEWEST_TO_FIT or rows[0][:, 2].any():
            return
        sizes = np.abs(table).max(axis=0) + sys.float_info.min
        rate, _, momentum = mix = np.linalg.lstsq(table / sizes, change, rcond=None)[0] / sizes
        tolerance, pull = facts.precision.tolerance, abs(rate) * sizes[0]
        if np.abs(table @ mix - change).max() >= tolerance * pull or pull < LEAST_PULL * max(
            abs(change)
        ):
            return
        if abs(momentum - 1) < 10 * tolerance:
            weight.status = "uncleared"
        elif weight.status == "wrong" and (is_large or abs(momentum) < 10 * tolerance):
            weight.status = "right"

    def compare_scales(self, weights: list[Weight]) -> None:
        """Those that agree with most others are right. Among equals, the largest array decides."""
        weights = [each for each in weights if each.ratios]

        def standing(weight: Weight) -> tuple[int, int]:
            return sum(not self._disagreement(each, weight) for each in weights), weight.size

        leaders = {next(iter(x.updates.values())).last.site: x for x in reversed(weights)}
        largest = sorted(weights, key=lambda each: -each.size)[:3]
        reference = max([*largest, *leaders.values()], key=standing, default=None)
        for weight in weights if reference else ():
            weight.scale = self._disagreement(weight, reference)  # type: ignore[arg-type]
            # One number at one step is always some multiple of the truth.
            is_by_chance = weight.size == len(weight.ratios) == 1
            if weight.scale and is_by_chance and not _is_round(weight.scale.factor):
                weight.status, weight.scale = "wrong", None
            weight.status = "scaled" if weight.scale else weight.status

    def _disagreement(self, weight: Weight, other: Weight) -> Ratio | None:
        """How many times the other's multiple this one's is, where no learning rate explains it."""
        for step in weight.ratios.keys() & other.ratios.keys():
            own, theirs = weight.ratios[step], other.ratios[step]
            ratio = Ratio(abs(own.factor / theirs.factor), own.slack + theirs.slack)
            if ratio.equals(1):
                continue
            counts = [n for n in self._facts[step].sizes | {self._outputs} if n > 1]
            is_a_count = any(ratio.equals(n) or ratio.equals(1 / n) for n in counts)
            if is_a_count and self.is_direct(weight) and self.is_direct(other):
                return ratio
            rate, their_rate = self._rate(step, weight), self._rate(step, other)
            if not any(ratio.equals(x) for x in (rate / their_rate, rate, 1 / their_rate)):
                is_tidier = _is_round(ratio.factor * their_rate / rate) > _is_round(ratio.factor)
                return ratio._replace(factor=ratio.factor * (their_rate / rate) ** is_tidier)
        return None

    def _rate(self, step: Step, weight: Weight) -> float:
        """The product of the floats that the gradient was scaled by, in its last two statements.

        One that is typed into the gradient's own formula is a part of that, and no rate.
        """
        tape, gradient = step.tape, weight.gradients[step]
        last = weight.updates[step].last.site.spot.statement
        statements = {last, tape.nodes[gradient.sources[-1]].site.spot.statement}

        def is_there(n: int) -> bool:
            return n in step.span and tape.nodes[n].site.spot.statement in statements

        def is_a_rate(operand: Any, node: Node) -> bool:
            if type(operand) is not Part:
                return isinstance(operand, float) and node.site.spot.statement == last
            maker = tape.nodes[operand.sources[0]]
            is_counted = maker.op is ops.MUL and is_there(maker.index)  # by its own factors
            is_an_input = maker.index in self._facts[step].inputs
            return (
                operand.size == 1 and step.is_constant(operand) and not (is_counted or is_an_input)
            )

        products = (x for x in tape.behind(gradient.sources, is_there) if x.op is ops.MUL)
        rates = (tape.value(x) for node in products for x in node.operands if is_a_rate(x, node))
        return math.prod(np.abs(each).item() or 1.0 for each in rates)


def _is_round(x: float) -> bool:
    return any(abs(each - round(each)) < 1e-4 for each in (x, 1 / x) if each >= 0.9999)


def _follows(ratios: Mapping[Step, Ratio], schedule: Mapping[Step, float]) -> bool:
    if not ratios.keys() <= schedule.keys():
        return False
    scaled = [ratio._replace(factor=ratio.factor / schedule[s]) for s, ratio in ratios.items()]
    surest = min(scaled, key=lambda each: each.slack, default=None)
    return all(surest and each.equals(*surest) for each in scaled)


def _behind(step: Step, update: Update) -> Iterator[tuple[object, Part]]:
    """The arrays of the weight's size that go into its update, the nearest first.

    Each comes with a key that is the same at every step.
    """
    nodes, turns = [*reversed(update.way)], Counter[Site]()
    own = {*(node.index for node in update.way), *update.old.sources}
    for node in nodes:  # the list grows as we go
        turns[node.site] += 1
        for slot, part in enumerate(node.operands):
            if type(part) is not Part or part.size != update.old.size or part.sources[0] in own:
                continue
            if not step.needed.isdisjoint(part.sources):
                yield (node.site, turns[node.site], slot), part
            maker = step.tape.maker(part)
            if maker and maker.index in step.needed and maker not in nodes and len(nodes) < NEAREST:
                nodes += [maker] * (maker.is_entrywise or maker.result.size == 1)


def change_of(step: Step, update: Update) -> Any:
    return step.tape.value(update.last.result) - step.tape.value(update.old)


def mark_uphill(weights: Sequence[Weight], facts: Mapping[Step, Facts], is_an_error: bool) -> None:
    """At its first move, a weight has no momentum yet, so its change shows the sign of its rule.

    If all go uphill, the loss may be a score that is to be raised, unless it `is_an_error`.
    """
    directions = {}
    for weight in weights:
        step, update = next(iter(weight.updates.items()))
        if weight.status in ("right", "scaled") and step is next(iter(facts)):
            true, change = np.ravel(facts[step].true[update.weight]), change_of(step, update)
            is_sure = weight.size > 1 or any(
                weight.gradients.get(step) in node.parts for node in update.way
            )
            length = np.linalg.norm(np.nan_to_num(true)) * np.linalg.norm(change)
            if is_sure and length and abs(along := np.nansum(true * np.ravel(change))) > length / 2:
                directions[weight] = along > 0
    ups = [weight for weight, is_up in directions.items() if is_up]
    for weight in ups if is_an_error or len(ups) < len(directions) else ():
        weight.status = "uphill"
