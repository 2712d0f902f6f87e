"""The verdict on one training: a row for each of the program's arrays, and its faults."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from autograd import ops
from autograd.analysis.by_hand.doubts import truth_of
from autograd.analysis.by_hand.gradients import (
    Seeds,
    Unfollowed,
    require_a_true_record,
)
from autograd.analysis.by_hand.losses import SQUARED, Loss
from autograd.analysis.by_hand.steps import Step, unfollowed_updates
from autograd.analysis.formatting import count
from autograd.capture.by_hand.tape import Node, Site
from autograd.diagnosis.rules.by_hand.blame import cause_of
from autograd.diagnosis.rules.by_hand.choosing import Choice, Chooser, Trial
from autograd.diagnosis.rules.by_hand.comparing import (
    Difference,
    multiple_of,
    of_a_factor,
    ratio_of,
)
from autograd.diagnosis.rules.by_hand.matching import Matcher, Target, match
from autograd.diagnosis.rules.by_hand.suspects import Suspects
from autograd.diagnosis.rules.by_hand.table import Table, Yours
from autograd.diagnosis.rules.by_hand.weights import Weight, change_of
from autograd.diagnosis.rules.by_hand.wording import fault_of, gradient_of, hint_for, line_words
from autograd.diagnosis.rules.check.report import HALF, NOT_TRIED, RIGHT, Row
from autograd.diagnosis.rules.fault import Fault
from autograd.origin import Position

MOST_INQUIRIES = 8  # into the wrong weights of one line. The others are taken to share their cause
MOST_RIVALS = 3  # losses that fit equally badly, and are told apart by their right arrays
MOST_FOR_HELPERS = 5_000_000  # numbers in a step, for more steps to help in matching single ones
MASK = 2  # different numbers in an array, at most


class CannotTell(Exception):
    """The message says what could not be found."""


@dataclass
class Verdict:
    rows: list[Row] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    printed: Position | None = None  # where the program computes its loss
    # The pass that it is about, for drawing:
    matcher: Matcher | None = None
    seeds: Seeds = ()
    loss: Loss | None = None
    yours: list[Yours] = field(default_factory=list)


def verdict_on(steps: Sequence[Step], home: str) -> Verdict:
    """`home` is the file that was run."""
    choice = Chooser(steps).choice()
    try:
        if choice.trouble and not choice.trials:
            raise choice.trouble
        if not choice.trials or _weighs_its_errors(choice.trials[0]):
            at = line_words(steps[0].updates[0].last.site.spot.statement, home)
            raise CannotTell(
                f"It updates something at {at}, but no loss was found that it could be descending, "
                "and none of the usual ones fits. Compute the loss in each step, as one number."
            )
        rivals = [x for x in choice.trials if x.standing == choice.trials[0].standing]
        reports = [_Report(each, choice, home) for each in rivals[:MOST_RIVALS]]
        return max(reports, key=lambda each: each.plausibility).verdict()
    except Unfollowed as trouble:
        at = line_words(trouble.node.site.spot.statement, home)
        raise CannotTell(f"The true gradient cannot be followed through {at}: {trouble}.") from None


def _weighs_its_errors(trial: Trial) -> bool:
    """Whether a guessed loss fits nothing, and the errors meet other data, such as rewards."""
    step, facts = next(iter(trial.facts.items()))
    products = (x for x in step.nodes(step.needed & step.live - facts.forward) if x.op is ops.MUL)
    constants = (each for node in products for each in node.operands if step.is_constant(each))
    others = (x for x in constants if facts.inputs.isdisjoint(getattr(x, "sources", ())))
    is_a_guess = not (trial.own or trial.confirmed)
    return is_a_guess and any(len(np.unique(step.tape.value(x))) > MASK for x in others)


class _Report:
    def __init__(self, trial: Trial, choice: Choice, home: str) -> None:
        self._trial, self._choice, self._home = trial, choice, home
        self._step = step = max(trial.facts, key=self._how_telling)
        sizes = {node.result.size for node in step.nodes(step.needed & step.live)}
        by_numbers = 1 in sizes and len(step.needed) * max(sizes) < MOST_FOR_HELPERS
        steps = [step, *(each for each in trial.facts if each is not step and by_numbers)]
        match(matchers := [Matcher(truth_of(x, trial.loss.seeds(x), True)) for x in steps])
        self._matcher, self._names = matchers[0], matchers[0].names
        self._updates = {x: x.updates[step] for x in trial.weights if step in x.updates}
        self._table = Table(self._matcher)
        self._faults: dict[Position | None, Fault] = {}
        self._blamed: dict[Site, Fault] = {}  # for each wrong array that others are made from

    @property
    def plausibility(self) -> tuple[int, int]:
        factors = [abs(each.factor) for each in self._matcher.matches.values()]
        return len(factors), sum(round(x, 6) in (0.5, 1, 2) for x in factors)

    def _how_telling(self, step: Step) -> tuple[int, int]:
        """The step to show: where the most wrong weights show it, and the fewest are all 0."""
        facts, wrong, moving = self._trial.facts[step], 0, 0
        for weight in self._trial.weights:
            if update := weight.updates.get(step):
                true = facts.true[update.weight]
                moving += bool(np.max(np.abs(np.nan_to_num(true))) > 10 * facts.precision.noise)
                changes = (step.tape.value(part) for node in update.way for part in node.parts)
                ratios = filter(None, (ratio_of(x, true, facts.precision) for x in changes))
                seems_right = any(weight.size > 1 or ratio.is_empty for ratio in ratios)
                wrong += weight.status == "wrong" and not seems_right
        return wrong, moving

    def verdict(self) -> Verdict:
        trial, table = self._trial, self._table
        if not trial.is_right:
            require_a_true_record(self._matcher.truth.gradients)
        table.add_right_arrays(list(self._updates.values()))
        self._take_the_side_of_the_loss()
        by_line = defaultdict(list)
        for weight in self._having("wrong"):
            by_line[self._updates[weight].last.site].append(weight)
        chosen = [x for xs in by_line.values() for x in xs[:: 1 + len(xs) // MOST_INQUIRIES]]
        suspects = {x: Suspects(self._matcher, self._updates[x].last.result) for x in chosen}
        for weight in self._having("scaled"):
            self._add_scaled(weight)
        starts = {weight: each.start for weight, each in suspects.items()}
        for weight in sorted(chosen, key=lambda x: (starts[x].op is ops.ADD, starts[x].index)):
            if earlier := self._earlier_fault(weight):
                self._table.add_weight(self._updates[weight], f"needs {earlier.op}", HALF)
            else:
                self._add_wrong(weight, suspects[weight])
        examined = [update for weight in trial.weights for update in weight.updates.values()]
        for node in unfollowed_updates(self._step, examined):
            at = line_words(node.site.spot.statement, self._home)
            table.add_unfollowed(node, f"is updated at {at}")
        for weight in self._having("uphill"):
            self._add_wrong_sign(weight)
        self._add_wrong_updates()
        for weight in self._having("right"):
            self._add_right(weight)
        for weight in self._having("untried"):
            table.add_weight(self._updates[weight], NOT_TRIED, None)
        faults, printed = list(self._faults.values()), self._choice.printed
        if self._choice.descended and printed and faults:
            faults = self._as_another_loss(faults, self._choice.descended.loss, printed)
        verdict = Verdict(
            table.rows, faults, self._notes(), printed.site.spot.at if printed else None
        )
        verdict.matcher, verdict.yours = self._matcher, list(table.yours.values())
        verdict.loss, verdict.seeds = trial.loss, trial.loss.seeds(self._step)
        if trial.own and self._step in trial.own.ends:
            verdict.loss, verdict.seeds = trial.own, trial.own.seeds(self._step)
        return verdict

    def _having(self, status: str) -> list[Weight]:
        return [weight for weight in self._updates if weight.status == status]

    def _true(self, weight: Weight) -> Target:
        old = self._updates[weight].old
        return Target(old, self._matcher.truth.of(old))

    def _add_right(self, weight: Weight) -> None:
        update = self._updates[weight]
        self._table.add_weight(update, RIGHT, 1.0)
        numbers, true = self._step.tape.value(weight.gradients.get(self._step)), self._true(weight)
        if weight.gradients and (ratio := multiple_of(numbers, true[1], self._matcher.precision)):
            self._table.show(
                self._table.gradient_for(update)[0], true, numbers / ratio.factor, True
            )

    # --- Faults. ---

    def _wrong_at(self, fault: Fault) -> str:
        assert fault.position
        return f"wrong, at {line_words(fault.position, self._home)}"

    def _blame_weight(self, weight: Weight, fault: Fault, name: str = "") -> None:
        """One line has one fault, however many weights show it."""
        name = self._table.add_weight(self._updates[weight], self._wrong_at(fault), 0.0, name)
        self._faults.setdefault(fault.position, replace(fault, op=name))

    def _blame_array(
        self, weight: Weight, fault: Fault, array: Node, target: Target | None, factor: float
    ) -> None:
        if fault.position not in self._faults:
            self._faults[fault.position] = fault
            self._table.add_wrong_array(array, target, factor, self._wrong_at(fault))
        self._blamed[array.site] = self._faults[fault.position]
        cause = self._faults[fault.position].op
        self._table.add_weight(self._updates[weight], f"needs {cause}", HALF)

    def _earlier_fault(self, weight: Weight) -> Fault | None:
        """That of a line which this weight's gradient is computed from."""
        step = self._step
        behind = step.tape.behind(self._updates[weight].last.sources, step.needed.__contains__)
        return next(filter(None, (self._blamed.get(node.site) for node in behind)), None)

    def _add_wrong(self, weight: Weight, suspects: Suspects) -> None:
        update, names, wanted = self._updates[weight], self._names, self._true(weight)
        array, target, factor, how, at = cause_of(suspects, wanted)
        value, alias = self._step.tape.value(array.result), None
        if array in update.way or (target and target.part is update.old and not names.has(array)):
            of = names.of(update.last)
            own = self._table.gradient_for(update)[0]
            if alias := suspects.handed_over_by():
                fault = fault_of(alias.text, gradient_of(of), how, alias.site.spot.statement)
            elif own is not update.last and own.index < suspects.start.index:
                fault = fault_of(names.of(own), gradient_of(of), how, suspects.line_of(own))
            else:
                fault = fault_of(f"The change of {of}", f"a multiple of {gradient_of(of)}", how, at)
            target, array = wanted, update.last
            value, factor = self._change_on_the_true_scale(weight), 1.0
        elif target:
            meaning = gradient_of(names.of_part(target.part), factor)
            fault = fault_of(names.of(array), meaning, how, at, (value, factor * target.gradient))
        else:
            fault = fault_of(names.of(array), "a true gradient", how, at)
        for right in suspects.right[-1:] if how.mistake == "rule" and fault.position == at else ():
            since = line_words(right.site.spot.statement, self._home)
            said = f" {names.of(right)}, from {since}, is still right." * names.has(right)
            fault = replace(fault, message=fault.message + said)
        if target:
            self._table.show(array, target, value / factor, is_right=False)
        is_a_part = how.mistake == "partial" and target is not None and target.part is update.old
        if array in (update.last, self._table.gradient_for(update)[0]) or is_a_part:
            self._blame_weight(weight, fault, alias.text if alias else names.of(array) * is_a_part)
        else:
            self._blame_array(weight, fault, array, target, factor)

    def _change_on_the_true_scale(self, weight: Weight) -> object:
        """The learning rate is that of a right weight, if there is one."""
        scale = -1.0
        for other in self._having("right")[:1]:
            true = np.nan_to_num(self._true(other).gradient)
            change = change_of(self._step, self._updates[other])
            scale = np.vdot(change, true) / (np.vdot(true, true) or 1.0) or scale
        return change_of(self._step, self._updates[weight]) / scale

    def _add_wrong_sign(self, weight: Weight) -> None:
        """A weight may go uphill because a slope on the way to it has the wrong sign."""
        step, matches, names = self._step, self._matcher.matches, self._names
        for node in sorted(self._factors_behind(weight), key=lambda each: each.index):
            before = [matches[n].factor for n in node.sources if n in matches]
            slopes = step.nodes(step.live.intersection(node.sources) - matches.keys())
            is_turned = len(before) == 1 and before[0] * matches[node.index].factor < 0
            if (
                node.op is ops.MUL
                and is_turned
                and slopes
                and slopes[0].index not in self._matcher.forward
            ):
                target, at = matches[node.index].target, slopes[0].site.spot.statement
                meaning = gradient_of(names.of_part(target.part), before[0])
                fault = fault_of(
                    names.of(node), meaning, Difference("sign", "its slope has the wrong sign"), at
                )
                weight.status = "wrong"
                return self._blame_array(weight, fault, node, target, before[0])

    def _add_wrong_updates(self) -> None:
        """Where every weight has the same mistake, that is one fault."""
        messages = {
            "uphill": "The update moves {} along its gradient, so it raises the loss.",
            "uncleared": "Each step moves {} by the gradients of all the steps so far, added up.",
        }
        for status, message in messages.items():
            mistake = "sign" if status == "uphill" else status
            weights, shared = self._having(status), None
            for weight in weights:
                update = self._updates[weight]
                sums = (
                    x
                    for x in self._step.tape.behind(
                        update.last.sources, self._step.needed.__contains__
                    )
                    if x.op is ops.ADD
                )
                node = (
                    update.last
                    if status == "uphill"
                    else max(sums, key=lambda x: x.index, default=update.last)
                )
                said = message.format(self._names.of(update.last))
                fault = Fault("", mistake, said, hint_for(mistake)).at(node.site.spot.statement)
                if len(weights) > 1 and not self._having("right"):
                    shared = shared or replace(fault, message=f"{said} So it is with the others.")
                self._blame_weight(weight, shared or fault)

    def _take_the_side_of_the_loss(self) -> None:
        """Where two scales are in use, the one that is exact for the program's loss is right."""

        def is_exact(weight: Weight) -> bool:
            return round(abs(self._table.gradient_for(self._updates[weight])[1] or 0), 3) == 1

        scaled, others = self._having("scaled"), self._having("right")
        scale = scaled[0].scale if scaled and self._trial.own else None
        if scale and all(map(is_exact, scaled)) and not any(map(is_exact, others)):
            for weight in others:
                weight.status, weight.scale = "scaled", scale._replace(factor=1 / scale.factor)
            for weight in scaled:
                weight.status, weight.scale = "right", None

    def _factors_behind(self, weight: Weight) -> dict[Node, float]:
        """The logarithm of the factor of each right array that its update is computed from."""
        step, matches = self._step, self._matcher.matches
        nodes = step.tape.behind(self._updates[weight].last.sources, step.needed.__contains__)
        factors = {x: abs(matches[x.index].factor) for x in nodes if x.index in matches}
        return {node: round(float(np.log(factor)), 3) for node, factor in factors.items()}

    def _add_scaled(self, weight: Weight) -> None:
        """The blame is on the first array with a factor that no right weight's gradient has had."""
        scale = weight.scale
        assert scale
        update, names, target = self._updates[weight], self._names, self._true(weight)
        gradient, last = self._table.gradient_for(update)[0], update.last.site.spot.statement
        others = self._having("right")[:MOST_INQUIRIES]
        usual = {x for each in others for x in self._factors_behind(each).values()}
        odd = [
            node
            for node, factor in self._factors_behind(weight).items()
            if factor not in usual and node.site.spot.statement != last
        ]
        odd.sort(key=lambda node: node.index)
        array = next(filter(names.has, odd), gradient)
        at = Suspects(self._matcher, update.last.result).line_of(odd[0] if odd else gradient)
        target = target if array is gradient else self._matcher.matches[array.index].target
        of = names.of_part(target.part)
        name = f"The change of {of}" if array is update.last else names.of(array)
        how = of_a_factor(scale, self._trial.facts[self._step].sizes)
        fault = fault_of(name, f"{gradient_of(of)}, on the scale of the other gradients", how, at)
        self._table.show(array, target, target.gradient * scale.factor, is_right=False)
        if array is gradient:
            self._blame_weight(weight, fault)
        else:
            self._blame_array(weight, fault, array, target, 1.0)

    def _as_another_loss(self, faults: list[Fault], descended: Loss, printed: Loss) -> list[Fault]:
        """The gradients are right for a loss that is not the program's."""
        is_alike, called = (
            printed.family == descended.family or not printed.kind,
            self._called(printed),
        )
        if is_alike and self._trial.facts[self._step].penalised:
            said = f"The data's part of it is right, but not that of the penalty in {called}."
            return [
                replace(
                    x, mistake="penalty", message=f"{x.message} {said}", hint=hint_for("penalty")
                )
                for x in faults
            ]
        message = (
            f"These are the gradients of the {'plain ' * is_alike}{descended.kind}, but {called} "
            f"is {'something else' if is_alike else f'the {printed.kind}'}."
        )
        return [replace(faults[0], mistake="loss", message=message, hint=hint_for("loss"))]

    # --- Notes. ---

    def _called(self, loss: Loss) -> str:
        end = next(iter(loss.ends.values()))[0]
        names = self._step.tape.names.get(end.index, [])
        if not (name := min(names, key=lambda each: len(each.site.callers), default=None)):
            return f"the loss at {line_words(loss.site.spot.statement, self._home)}"
        at = line_words(name.site.spot.statement, self._home)
        return f"{name.text.removeprefix('self.')} at {at}"

    def _notes(self) -> list[str]:
        trial, step, printed = self._trial, self._step, self._choice.printed
        are_numbers = all(weight.size == 1 for weight in self._updates)
        weights = count(len(self._updates), "weight" if are_numbers else "array")
        if are_numbers and len(self._updates) < len(step.updates):
            weights = f"{len(self._updates)} of the {count(len(step.updates), 'weight')}"
        first = line_words(step.updates[0].last.site.spot.statement, self._home)
        examined = (
            f"Examined: {weights}{' of weights' * (not are_numbers)}, from the update at {first} "
            f"on, over {count(len(trial.facts), 'step')}."
        )
        if trial.own:
            notes = [f"{examined} L is {self._called(trial.own)}."]
        else:
            output = self._names.of_part(trial.loss.comparisons[step][0].output)
            loss = f"{'half ' * (trial.loss.kind == SQUARED)}the {trial.loss.kind} of {output}"
            why = f"like {self._called(printed)}" if printed else "since no loss was computed there"
            notes = [f"{examined} L is {loss}, summed over the samples, {why}."]
        if any("×" in row.forward or "−" in row.forward for row in self._table.rows):
            notes.append("A sign or a factor that all gradients share is no fault.")
        if any(row.backward == NOT_TRIED for row in self._table.rows):
            notes.append(
                "A gradient is not tried if it is always 0, if it hangs on a kink or a clip, or if "
                "its way to the loss leads through code that stepgrad cannot see into."
            )
        return notes
