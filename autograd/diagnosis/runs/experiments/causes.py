"""Why a run does not learn, by experiment: the smallest change with which the same steps do."""

from __future__ import annotations

import dataclasses
import functools
import math
import statistics
import weakref
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from autograd.analysis.formatting import count, number
from autograd.diagnosis.runs.evidence import NOTHING_LEARNT, POOR, Curve, Evidence, RunFact
from autograd.diagnosis.runs.experiments.suspects import Suspects

if TYPE_CHECKING:  # they need NumPy, which a run that learns should not have to load
    from autograd.diagnosis.runs.experiments.trials import Trial, Trials

FEWEST_STEPS = 5  # fewer show no trend
# A change *works* if it takes the loss below this share of yours, and gains at least `POOR` times
# the loss of a constant guess. So noise that no model can fit is never blamed on the program.
LOWER = 0.6
NOTICEABLE = 0.05  # times the loss of a constant guess: the least gain that a note mentions
NEARLY_AS_GOOD = 0.1  # of the best gain: a smaller change that gives up only this is preferred
SLIGHTLY_POOR, FAR_LOWER = 0.02, 0.1  # the same two limits for unscaled inputs, which hide a gain
TOO_SMALL, TOO_SMALL_FOR_LONG = 100, 30  # times below a rate that works. Less is only slow
LONG = 100  # steps. A shorter run may not have been meant to finish
SHRUNK = 100  # times shorter, for their gradients, than the first steps: the rate has decayed away
FEW_WEIGHTS = 2  # more that stay fixed may be a layer
BLOWN_UP = 20  # times the loss at the start. Noise from batches stays below this

_inquiries: weakref.WeakKeyDictionary[Evidence, _Results | str] = weakref.WeakKeyDictionary()


def cause(run: Evidence) -> list[RunFact]:
    if isinstance(results := _results_for(run), str):
        return _blown_up(run, results) if results else []
    # A cause comes before its symptoms: unscaled inputs make any rate too high or too low.
    checks = _scale, _start, _too_high, _linear, _held_back, _left_out, _too_low, _own_rule
    return list(filter(None, [next(filter(None, (check(run, results) for check in checks)), None)]))


class _Results:
    def __init__(self, run: Evidence, trials: Trials, suspects: Suspects) -> None:
        self.trials, self.rule, (self.control,) = trials, trials.rule, trials.of("nothing")
        self.unscaled, self.odd_start, self.left_out = (
            suspects.unscaled,
            suspects.odd_start,
            suspects.left_out,
        )
        self._is_loss, self._unit = run.is_loss, run.unit
        # The copy may be easier than the real run, so a change must beat the control too.
        self.to_beat = min(trials.yours, self.control.loss)
        best = min(trial.loss for trial in trials.all)
        is_a_scale = run.is_loss and 0 < trials.constant < math.inf and best >= 0
        self.scale = trials.constant if is_a_scale else trials.first - best
        self.sign = 1 if run.is_loss or run.descends else -1

    def works(self, loss: float, than: float | None = None) -> bool:
        than = self.to_beat if than is None else than
        if than == math.inf:  # then it must at least improve on the start
            return loss < self.trials.first
        return than - loss > POOR * self.scale > 0 and (
            not self._is_loss or 0 <= loss < LOWER * than
        )

    def is_better(self, loss: float) -> bool:
        """Less than `works`: enough to mention, but not to blame anything for."""
        return self.to_beat - loss > NOTICEABLE * self.scale

    def smallest(self, *changes: str, test: Callable[[float], bool] | None = None) -> Trial | None:
        """The first of these trials that does nearly as well as the best, if that one works."""
        trials = [trial for change in changes for trial in self.trials.of(change)]
        best = min((trial.loss for trial in trials), default=math.inf)
        if not (test or self.works)(best):
            return None
        slack = NEARLY_AS_GOOD * max(
            0, min(self.to_beat, self.trials.first, best + self.scale) - best
        )
        return next(trial for trial in trials if trial.loss <= best + slack)

    def typical(self, change: str) -> Trial | None:
        """Of several random starts, the middle one."""
        trials = sorted(self.trials.of(change), key=lambda trial: trial.loss)
        return trials[len(trials) // 2] if trials else None

    def outcome(self, trial: Trial, run: Evidence) -> str:
        steps = count(self.trials.steps, self._unit)
        steps = f"the same {steps}" if self.trials.steps == len(run.losses) else steps
        yours = self.trials.yours if math.isfinite(run.losses[-1]) else math.inf
        mine = f"Yours reach {self.said(yours)}" if yours < math.inf else "Yours overflow"
        if self.trials.is_a_selection:  # which may be easier to learn than all the data
            where = "on a fixed selection of your samples"
            return f"{steps} reach {self.said(trial.loss)} {where}. {mine} there"
        return f"{steps} reach {self.said(trial.loss)}. {mine}"

    def said(self, loss: float) -> str:
        return number(self.sign * loss, 3)

    def rate_of(self, trial: Trial) -> str:
        times = number(trial.rate / self.rule.rate, 1)
        return (
            f"a rate of {number(trial.rate)}"
            if self.rule.is_known
            else f"steps {times} times as long"
        )

    def own_rate(self) -> str:
        return (
            f"The learning rate, about {number(self.rule.rate, 2)},"
            if self.rule.is_known
            else "The rate"
        )


def _results_for(run: Evidence) -> _Results | str:
    """The results, or else why experiments cannot be run. That is empty if none is called for."""
    if run not in _inquiries:
        suspects = Suspects(run)
        found: _Results | str = ""
        if _calls_for_experiments(run, suspects) and not (found := _why_no_experiments(run)):
            from autograd.diagnosis.runs.experiments.trials import Trials

            found = _Results(run, Trials(run, suspects), suspects)
        _inquiries[run] = found
    return _inquiries[run]


def _calls_for_experiments(run: Evidence, suspects: Suspects) -> bool:
    if not (run.updates and run.trains_its_weights):
        return False
    if len(run.losses) < FEWEST_STEPS and not run.track.broken:
        return False
    if not run.is_loss:
        gain = (run.start - run.end) * (1 if run.descends else -1)
        return run.steady and not gain > SLIGHTLY_POOR * abs(run.start)
    is_odd = suspects.unscaled or suspects.target_spread or suspects.left_out
    return run.is_poor or (bool(is_odd) and run.unexplained > SLIGHTLY_POOR)


def _why_no_experiments(run: Evidence) -> str:
    if not all(whole.replay for whole in run.sample_passes):
        return "an operation in the graph can be run only by the program itself"
    own, track = set(map(id, run.track.columns)), run.track
    rivals = (t for t in run.others if t.began < track.ended and track.began < t.ended)
    if any(not own.isdisjoint(map(id, t.first.graph.nodes)) for t in rivals):
        return "another loop trains these weights at the same time"
    shapes = {whole.shape.graph: whole.shape for whole in run.sample_passes}.values()
    by_weights = {frozenset(shape.column_of.values()) for shape in shapes}
    if not run.steady and len(shapes) > 1 == len(by_weights) and not run.survey.model:
        return "the graph changes from pass to pass, as it does with Python's own ifs"
    return ""


def _fact(
    run: Evidence, kind: str, message: str, shown: Sequence[tuple[str, Trial]], **more: int
) -> RunFact:
    at = None if "node" in more else run.lines.update
    fact = run.fact(kind, message, more.get("step", 0), at, node=more.get("node", -1))
    return dataclasses.replace(fact, curves=[Curve(label, trial.curve) for label, trial in shown])


def _scale(run: Evidence, results: _Results) -> RunFact | None:
    rates = (
        t.loss for change in ("a lower rate", "a higher rate") for t in results.trials.of(change)
    )
    by_rate = min([results.to_beat, *rates])
    for change in ("scaled inputs", "scaled targets"):
        trials = results.trials.of(change)
        best = min(trials, key=lambda trial: trial.loss, default=None)
        if not best:
            continue
        gain = min(by_rate, results.trials.first) - best.loss
        beats_any_rate = results.works(best.loss, by_rate) or (
            0 <= best.loss < FAR_LOWER * by_rate and gain > SLIGHTLY_POOR * results.scale
        )
        at_own_rate = (
            results.works(trials[0].loss)
            and trials[0].loss <= by_rate + SLIGHTLY_POOR * results.scale
        )
        if not (beats_any_rate or at_own_rate):
            continue
        trial = (
            trials[0]
            if at_own_rate and trials[0].loss < best.loss + SLIGHTLY_POOR * results.scale
            else best
        )
        what = "each input" if change == "scaled inputs" else "the targets"
        what = "the inputs and targets" if what == "the targets" and results.unscaled else what
        numbers = [y for target in run.survey.targets() for y in target.numbers]
        low, high = results.unscaled or (min(numbers), max(numbers))
        rate = "" if trial is trials[0] else f", and a rate of {number(trial.rate)}"
        message = (
            f"{'An input runs' if results.unscaled else 'The targets run'} from {number(low, 3)} "
            f"to {number(high, 3)}, which is far from the size that the weights and the rate suit. "
            f"With {what} scaled to mean 0 and spread 1{rate}, {results.outcome(trial, run)}."
        )
        return _fact(run, "scale", message, [(change, trial)], node=_an_input(run))
    return None


def _an_input(run: Evidence) -> int:
    """The first node that is computed from a weight, which is where the data comes in."""
    return min(
        user for c in run.trained for user in run.graph.users[run.node_of[c]] or [run.graph.root]
    )


def _start(run: Evidence, results: _Results) -> RunFact | None:
    usual, again = results.typical("a usual start"), results.typical("another start")
    if not (results.odd_start and usual and again and results.works(usual.loss)):
        return None
    if not results.works(usual.loss, again.loss):  # then this start was only unlucky
        return None
    column, size = results.odd_start
    wanted = Suspects(run).usual_sizes[column]
    message = (
        f"The first weights are too {'large' if size > wanted else 'small'}: those of "
        f"{run.name(column)}'s layer are about {number(size, 2)} in size, where "
        f"{number(wanted, 2)} is usual. With each drawn at a spread of 1/√(its neuron's inputs), "
        f"{results.outcome(usual, run)}."
    )
    return _fact(run, "start", message, [("a usual start", usual)], node=run.node_of[column])


def _too_high(run: Evidence, results: _Results) -> RunFact | None:
    if not (run.descends or not run.is_loss) or not (trial := results.smallest("a lower rate")):
        return None
    finite = [results.sign * x for x in run.losses if math.isfinite(x)]
    has_risen = not run.steady or any(b > a for a, b in pairwise(finite))
    has_leapt = any(update.length > max(1, update.size) for update in run.updates[:FEWEST_STEPS])
    if run.track.broken:  # a NaN that comes without warning has a cause of its own
        has_risen = bool(finite) and max(finite) > 2 * abs(finite[0])
        has_leapt = run.updates[-1].length > 2 * max(1, run.updates[-1].size)
    if not (has_risen or has_leapt):
        return None
    step, what = _overshoot(run)
    message = (
        f"The steps go downhill but overshoot: {what}. {results.own_rate()} is too high. With "
        f"{results.rate_of(trial)}, {results.outcome(trial, run)}."
    )
    return _fact(run, "diverging", message, [(results.rate_of(trial), trial)], step=step)


def _overshoot(run: Evidence) -> tuple[int, str]:
    """The kept step from which the loss climbs to its highest, and that climb in words."""
    finite = [n for n, x in enumerate(run.losses) if math.isfinite(x)] or [0]
    top = max(finite, key=run.losses.__getitem__)
    if not top:
        return 0, run.story()
    step = min(run.kept_steps(stop=top) or [0], key=run.losses.__getitem__)
    return step, (
        f"the loss is {number(run.losses[step], 3)} at {run.unit} {step + 1} and "
        f"{number(run.losses[top], 3)} by {run.unit} {top + 1}"
    )


def _blown_up(run: Evidence, why_not: str) -> list[RunFact]:
    """Without experiments: steps downhill that swing ever wider, each undoing the last."""
    finite = [x for x in run.losses if math.isfinite(x)]
    swings = sum(
        sum(g * h for g, h in zip(a.gradient, b.gradient)) < 0
        for a, b in pairwise(run.first_updates)
    )
    limit = BLOWN_UP * max(abs(run.start), run.loss_at_zero)
    if not (run.descends and swings > 1 and finite[-1] > limit and not run.end < limit):
        return []
    step, what = _overshoot(run)
    message = (
        f"The steps go downhill but overshoot: {what}. The learning rate, about "
        f"{number(run.updates[0].rate, 2)}, is too high. No other could be tried, because "
        f"{why_not}."
    )
    return [run.fact("diverging", message, step, run.lines.update)]


def _linear(run: Evidence, results: _Results) -> RunFact | None:
    trials = results.trials
    if not trials.of("activations") or results.smallest("a higher rate"):
        return None
    if trial := results.smallest("activations"):
        rate = "" if trial.rate == results.rule.rate else f" and {results.rate_of(trial)}"
        outcome, shown = f"{rate}, {results.outcome(trial, run)}", [("with tanh", trial)]
    else:  # a curve may take more steps to learn than the line did
        straight, curved = trials.least(False), trials.least(True, with_tanh=True)
        if not results.works(curved, min(results.to_beat, straight)):
            return None
        outcome = (
            f", a strong optimizer reaches {results.said(curved)}. Without tanh it stays at "
            f"{results.said(min(trials.yours, straight))}. The curve may need more {run.unit}s"
        )
        shown = []
    message = (
        "The hidden layers have no activation, so the whole net is still a straight line. With a "
        f"tanh after each hidden neuron{outcome}."
    )
    network = run.graph.structure.network
    assert network
    return _fact(run, "linear", message, shown, node=network.layers[0][0].fired[0].s)


def _held_back(run: Evidence, results: _Results) -> RunFact | None:
    """A penalty is meant to cost some fit, so it is blamed only if it leaves next to none."""
    if results.trials.yours < NOTHING_LEARNT * LOWER * results.scale:
        return None
    if trial := results.smallest("no penalty"):
        message = (
            f"The penalty outweighs the data. Without it, {results.outcome(trial, run)}. Make it "
            "far smaller."
        )
        return _fact(run, "loss", message, [("no penalty", trial)], node=run.graph.root)
    if trial := results.smallest("no decay"):
        share = number(results.rule.decay * results.rule.rate, 2)
        message = (
            f"Weight decay takes {share} of each weight away at every step, which outweighs the "
            f"gradient. Without it, {results.outcome(trial, run)}. Make it far smaller."
        )
        return _fact(run, "update", message, [("no decay", trial)])
    return None


def _left_out(run: Evidence, results: _Results) -> RunFact | None:
    for trial in results.trials.of("all weights"):
        least = min(results.to_beat, results.trials.least(from_new_starts=False))
        is_far_lower = (
            trial.loss < LOWER * least and least - trial.loss > SLIGHTLY_POOR * results.scale
        )
        # A model's own layer is often fixed on purpose, so more is asked before that is blamed.
        is_a_layer = len(results.left_out) > FEW_WEIGHTS
        if results.works(trial.loss, least) if is_a_layer else is_far_lower:
            still = results.left_out
            message = (
                f"{run.names(still)} {'get' if still[1:] else 'gets'} a gradient but never "
                f"{'change' if still[1:] else 'changes'}, while other weights learn. If the update "
                f"reaches {'them' if still[1:] else 'it'} too, {results.outcome(trial, run)}."
            )
            return _fact(run, "frozen", message, [("all weights trained", trial)])
    return None


def _too_low(run: Evidence, results: _Results) -> RunFact | None:
    yours, first = results.trials.yours, results.trials.first

    def works(loss: float) -> bool:
        """On noisy data no rate gets far, so it is enough that yours gets next to nowhere."""
        is_standing = first - results.to_beat < (first - loss) / TOO_SMALL and run.learnt_nothing
        return results.works(loss) or (is_standing and results.is_better(loss))

    if not (trial := results.smallest("a higher rate", test=works)):
        return None
    progress = (first - yours) / (first - trial.loss or math.inf)
    has_failed = run.learnt_nothing or progress < NEARLY_AS_GOOD
    least = TOO_SMALL_FOR_LONG if len(run.losses) * run.track.batches >= LONG else TOO_SMALL
    if not has_failed or trial.rate < 0.9 * least * results.rule.rate:
        return None
    message = (
        f"The steps are far too small. {results.own_rate()} is too low. With "
        f"{results.rate_of(trial)}, {results.outcome(trial, run)}."
    )
    return _fact(run, "stalled", message, [(results.rate_of(trial), trial)])


def _own_rule(run: Evidence, results: _Results) -> RunFact | None:
    """The control works where the program does not, so its steps are not what they seem."""
    control, updates = results.control, run.updates
    if run.unit != "step" or (not run.steady and run.survey.why_not):
        return None
    if not results.works(control.loss, results.trials.yours) or run.track.broken:
        return None
    first = statistics.median(u.length / math.hypot(*u.gradient) for u in updates[:3])
    late = [f for f in run.frames if f.updated and any(f.grads[c] for c in run.trained)][-1]
    moved = math.hypot(*(late.updated[c] - late.weights[c] for c in run.trained))
    share = moved / math.hypot(*(late.grads[c] for c in run.trained)) / first
    if share < 1 / SHRUNK:
        message = (
            f"The steps shrink too soon. By step {late.step + 1} they are {number(share, 1)} times "
            "as long, for their gradient, as at the start. Kept as they began, "
            f"{results.outcome(control, run)}."
        )
        return _fact(run, "stalled", message, [("a steady rate", control)])
    if results.rule.is_known or not run.learnt_nothing:
        return None
    name = "an adaptive rule" if results.rule.is_adaptive else "plain descent"
    message = (
        "The update is none of the usual rules, and it does not get the loss down. With "
        f"{name} and steps of the same first length, {results.outcome(control, run)}. Check its "
        "formula."
    )
    return _fact(run, "update", message, [(name, control)])


def no_cause(run: Evidence) -> list[RunFact]:
    """A note on a run that ends high, with what would do better or what was ruled out."""
    results = _results_for(run)
    if not (results and run.is_poor) or run.track.was_interrupted:
        return []
    said = f"The loss ends near {number(run.end, 3)}. At the start it was {number(run.start, 3)}."
    if isinstance(results, str):
        message = f"{said} No experiment could be run to find out why, because {results}."
        return [run.fact("plateau", message, len(run.losses) - 1, problem=False)]
    if not run.survey.why_not and math.isfinite(results.trials.constant):
        said += f" A constant guess gives {results.said(results.trials.constant)}."
    advice, shown = _what_does_better(run, results)
    fact = run.fact("plateau", f"{said} {advice}", len(run.losses) - 1, problem=False)
    return [dataclasses.replace(fact, curves=[Curve(label, trial.curve) for label, trial in shown])]


def _what_does_better(run: Evidence, results: _Results) -> tuple[str, list[tuple[str, Trial]]]:
    again, trials = results.typical("another start"), results.trials
    smallest = functools.partial(results.smallest, test=results.is_better)
    if trial := smallest("a higher rate") or smallest("a lower rate"):
        label = results.rate_of(trial)
        return f"With {label}, {results.outcome(trial, run)}.", [(label, trial)]
    if again and (trial := again if results.is_better(again.loss) else smallest("another start")):
        said = f"This start is unlucky. From another random one, {results.outcome(trial, run)}."
        return said, [("another start", trial)]
    if trial := smallest("no penalty", "no decay", "a usual start"):
        return f"With {trial.change}, {results.outcome(trial, run)}.", [(trial.change, trial)]
    if results.works(results.control.loss, trials.yours):
        said = f"With a steady rate and no other change, {results.outcome(results.control, run)}."
        return said, [("a steady rate", results.control)]
    if (
        not trials.is_a_selection
        and results.control.loss - trials.yours > NOTICEABLE * results.scale
    ):
        return (
            "A copy of your steps does worse than they do, so it cannot show what would help.",
            [],
        )
    best = [
        min(trials.of(each), key=lambda t: t.loss) for each in ("a lower rate", "another start")
    ]
    shown = [(trial.change, trial) for trial in best]
    for is_new, where in ((False, "Going on from there"), (True, "From a new start")):
        if results.is_better(least := trials.least(is_new)):
            return (
                f"No other rate or start does better in as many {run.unit}s. {where}, a "
                f"strong optimizer reaches {results.said(least)}, so the model can do better: "
                f"train for longer{' from another start' * is_new}, or with Adam."
            ), shown
    return (
        "No other rate, no other start and no stronger optimizer did better, so this may be "
        "all that the model can do with this data."
    ), shown
