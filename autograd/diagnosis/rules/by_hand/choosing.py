"""Which loss a training is to be judged against.

The program's own loss decides. A usual loss stands in where it computes none, or only now and then.
But a usual loss never excuses a mismatch with the program's own.
"""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from autograd.analysis.by_hand.doubts import ROUGH, truth_of
from autograd.analysis.by_hand.gradients import Unfollowed
from autograd.analysis.by_hand.losses import (
    MEASURE,
    SQUARED,
    Loss,
    is_on_the_same_samples,
    own_losses,
    usual_losses,
)
from autograd.analysis.by_hand.steps import Step
from autograd.analysis.source import site_at
from autograd.diagnosis.rules.by_hand.comparing import Precision, ratio_of
from autograd.diagnosis.rules.by_hand.weights import Facts, Weight, examined, judged, mark_uphill

FIRST_STEPS, LATER_STEPS = 4, 4  # that are judged. Weights that start tiny hide faults at first
MOST_NODES = 12_000  # in all of those together
MOST_LOSSES = 12  # of either sort
_CALLED_A_LOSS = re.compile(r"loss|cost|objective", re.IGNORECASE)


@dataclass(eq=False)
class Trial:
    """The weights, judged against one loss."""

    loss: Loss
    facts: dict[Step, Facts]
    weights: list[Weight]
    own: Loss | None  # the program's own loss, if this is that one or stands in for it

    @property
    def is_right(self) -> bool:
        statuses = {each.status for each in self.weights}
        return "right" in statuses and statuses <= {"right", "untried"}

    @property
    def confirmed(self) -> int:
        return sum(each.status not in ("wrong", "untried") for each in self.weights)

    @property
    def standing(self) -> tuple[int, int, int]:
        """A loss that fits the weights nearest to it is likelier to be the one that was meant."""
        step, facts = [*self.facts.items()][-1]
        fitting = (
            x.updates.get(step) for x in self.weights if x.status not in ("wrong", "untried")
        )
        uses = (facts.last_use.get(each.old.sources[0], 0) for each in fitting if each)
        nearest = max(uses, default=step.span.start) - step.span.start
        return nearest, self.confirmed, len(self.facts)


class Choice(NamedTuple):
    trials: list[Trial]  # one that is right, or else those that may be blamed, the best first
    printed: Loss | None  # the program's own loss, even if it is on other samples
    descended: Trial | None  # another loss, which the gradients do fit
    trouble: Unfollowed | None


class Chooser:
    def __init__(self, steps: Sequence[Step]) -> None:
        later = np.linspace(FIRST_STEPS, len(steps) - 1, LATER_STEPS).astype(int)
        wanted = sorted({*range(FIRST_STEPS), *later} & {*range(len(steps))})
        room = max(1, MOST_NODES // max(1, len(steps[0].needed)))
        self.steps = [steps[n] for n in wanted[:room]]
        self._own = own_losses(steps)
        self._usual = usual_losses(self.steps)[:MOST_LOSSES]
        self._before = {x.last.result.start: x for step in steps for x in step.updates}
        self._examined = examined(self.steps)
        likely = [each for each in self._usual if each.is_likely]
        counts = [sum(x.output.size for x in each.comparisons[each.steps[0]]) for each in likely]
        self._outputs = max(counts, default=2)
        self._trouble: Unfollowed | None = None

    def choice(self) -> Choice:
        printed = [each for each in self._own if each.kind not in ("", MEASURE)]
        families = {each.family for each in printed}
        own = [*filter(None, map(self._on_its_own_steps, self._likeliest_own))]
        binding = [each for each in own if self._binds(each.loss)]
        fitting = (x for x in self._usual if not families or x.family in families)
        allowed, for_blame = [], []
        for usual in filter(None, map(self._trial, fitting)):
            agreeing = filter(None, (_standing_in(usual, each) for each in binding))
            if trial := next(agreeing, None) if binding and usual.loss.is_likely else usual:
                allowed.append(trial)
                is_a_difference = trial.loss.site.spot.function is operator.sub
                for_blame += [trial] * (
                    trial.loss.is_likely or (is_a_difference and trial.confirmed > 0)
                )
                is_the_one = trial.own and trial.confirmed and self._outputs > 1
                if is_the_one or (trial.is_right and trial.confirmed == len(trial.weights)):
                    break
        replaced = {each.own for each in allowed}
        own = [each for each in own if each.loss not in replaced]
        shown = next(iter([*(each.loss for each in binding), *printed]), None)
        if right := [each for each in [*allowed, *own] if each.is_right]:
            return Choice(
                [max(right, key=lambda x: (x.confirmed, len(x.facts)))], shown, None, None
            )
        has_no_targets = not any(each.is_likely for each in self._usual)
        for_blame += [x for x in own if x in binding or (has_no_targets and _is_a_number(x.loss))]
        others = (x for x in self._usual if x.is_likely and (binding or x.family not in families))
        trials = filter(None, map(self._trial, others if shown else ()))
        descended = next((each for each in trials if each.is_right), None)
        if descended and not for_blame and shown and shown.family != SQUARED:
            return Choice([descended], shown, None, None)  # the output is no probability
        for_blame.sort(key=lambda each: each.standing, reverse=True)
        return Choice(for_blame, shown, descended, self._trouble)

    @property
    def _likeliest_own(self) -> list[Loss]:
        ranked = sorted(self._own, key=lambda x: (not self._binds(x), not _is_a_number(x)))
        return ranked[:MOST_LOSSES]

    def _binds(self, loss: Loss) -> bool:
        """A formula that we do not know may be any measure, so there its name breaks the tie."""
        if loss.kind:
            return loss.kind != MEASURE
        lines = (site_at(at).text for at in (loss.site.spot.statement, *loss.site.callers[:1]))
        return _is_a_number(loss) and any(map(_CALLED_A_LOSS.search, lines))

    def _on_its_own_steps(self, loss: Loss) -> Trial | None:
        steps = (step for step in self.steps if step in loss.ends)
        by_masks = not any(each.is_likely for each in self._usual)  # as for a hinge loss
        usable = [step for step in steps if is_on_the_same_samples(step, loss, by_masks)]
        return self._trial(loss, tuple(usable)) if usable else None

    @functools.cache  # noqa: B019
    def _trial(self, loss: Loss, steps: tuple[Step, ...] = ()) -> Trial | None:
        facts = {}
        try:
            for step in steps or loss.steps:
                updates = [each for each in step.updates if each.weight in self._examined]
                facts[step] = Facts(truth_of(step, loss.seeds(step)), updates)
        except Unfollowed as trouble:
            self._trouble = self._trouble or trouble
            return None
        weights = judged(facts, self._outputs, self._before)
        updates = [update for step in facts for update in step.updates]
        keeps_shapes = all(each.old.size == each.last.result.size for each in updates)
        if len(facts) > FIRST_STEPS and keeps_shapes and any(x.status == "wrong" for x in weights):
            # At the first step, a fixed copy of the weights cannot be told from the weights.
            later = dict(list(facts.items())[1:])
            others = judged(later, self._outputs, self._before)
            statuses = [[each.status for each in some] for some in (weights, others)]
            if statuses[1].count("right") > statuses[0].count("right"):
                facts, weights = later, others
        mark_uphill(weights, facts, is_an_error=not loss.is_own or loss.kind == SQUARED)
        return Trial(loss, facts, weights, loss if loss.is_own else None) if weights else None


def _is_a_number(loss: Loss) -> bool:
    return all(end.result.size == 1 for ends in loss.ends.values() for end in ends)


def _standing_in(usual: Trial, own: Trial) -> Trial | None:
    """The usual loss under the name of the program's own, if their gradients are the same."""
    if usual.loss.family != own.loss.family:
        return None
    scale = 0.0
    for step in own.facts.keys() & usual.facts.keys():
        ours, theirs = usual.facts[step], own.facts[step]
        if ours.true.keys() != theirs.true.keys():
            return None
        got, true = (np.concatenate([*map(np.ravel, x.true.values())]) for x in (theirs, ours))
        tolerance = ROUGH if theirs.precision.tolerance > ROUGH / 100 else ROUGH / 100
        if not (ratio := ratio_of(got, true, Precision(tolerance, ours.precision.noise))):
            return None
        if not ratio.is_empty and (not scale or step is next(iter(own.facts))):
            scale = ratio.factor
    return replace(usual, loss=replace(usual.loss, scale=scale or 1.0), own=own.loss)
