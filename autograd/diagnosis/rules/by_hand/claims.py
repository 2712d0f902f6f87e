"""Which result of a backward function is meant as the gradient of what, and whether it is.

A gradient may be returned, kept on the layer, or used at once for a step. Results are paired with
arrays by their numbers where those fit, and else by their shapes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from autograd import ops
from autograd.analysis.by_hand.doubts import truth_of
from autograd.analysis.by_hand.gradients import Seeds, require_a_true_record
from autograd.analysis.by_hand.steps import Step
from autograd.analysis.by_hand.updates import Update
from autograd.capture.by_hand.tape import Part
from autograd.diagnosis.rules.by_hand.arguments import is_an_upstream
from autograd.diagnosis.rules.by_hand.comparing import Ratio, multiple_of, ratio_of
from autograd.diagnosis.rules.by_hand.matching import Match, Matcher, Target
from autograd.diagnosis.rules.by_hand.weights import Facts, judged


class Unclear(Exception):
    """The message says what could not be found."""


class Claim(NamedTuple):
    """That `result` is the gradient by the array `of`, or that array after a step down it."""

    name: str
    of: Part
    result: Part
    ratio: Ratio | None  # to the true gradient, or for a step, to the other weights' steps
    is_an_update: bool
    is_right: bool


class Claims:
    """`starts` are the upstream gradients, `made` is returned, and `stored` is kept, by name."""

    def __init__(
        self,
        step: Step,
        seeds: Seeds,
        starts: list[Part],
        inputs: dict[str, Part],
        made: list[Part],
        stored: dict[str, Part],
    ) -> None:
        self.seeds, self._step, self._upstream = seeds, step, starts[0]
        self.matcher = Matcher(truth := truth_of(step, seeds, keeps_shares=True))
        for start, (out, upstream) in zip(starts, seeds):
            self.matcher.matches[start.sources[0]] = Match(Target(out, upstream), 1.0)
        used = {n for node in truth.gradients.forward for n in node.sources}
        used.update(n for out, _ in seeds for n in out.sources)
        self._open = {name: x for name, x in inputs.items() if not used.isdisjoint(x.sources)}
        if not self._open:
            raise Unclear("how its result depends on its arguments")
        self.claims: list[Claim] = []
        self._pair_updates({name: x for name, x in stored.items() if name in self._open})
        stepped = {each.name for each in self.claims}
        self._pair(made, {name: x for name, x in stored.items() if name not in stepped})
        if not self.claims:
            raise Unclear("a gradient among the results of its backward function")
        if all(each.ratio and each.ratio.is_empty for each in self.claims):
            raise Unclear("arguments for which its gradient is not 0")
        self.note = self._allow_a_convention()
        if wrong := [each for each in self.claims if not each.is_right]:
            require_a_true_record(truth.gradients)
            if self._is_half_of_softmax_with_its_loss(wrong[0]):
                raise Unclear("its own gradient: it seems to share one with a softmax or its loss")

    @property
    def is_a_loss(self) -> bool:
        return not self.seeds[0][0].shape

    @property
    def ignores_upstream(self) -> bool:
        sources = {n for each in self.claims for n in each.result.sources}
        is_recorded = any(node.operands for node in self._step.nodes(sources))
        is_apart = self._step.after(self._upstream.sources).isdisjoint(sources)
        return is_recorded and is_apart and not self.is_a_loss

    def _pair(self, made: list[Part], stored: dict[str, Part]) -> None:
        """A layer keeps other arrays too. So a kept one that is wrong counts only by its name."""

        def is_equal(got: Any, true: Any) -> bool:
            return _is_one(ratio := self._ratio(got, true)) and (
                got.shape == true.shape or bool(ratio and not ratio.is_empty)
            )

        def is_a_multiple(got: Any, true: Any) -> bool:
            return got.size > 1 and bool(multiple_of(got, true, self.matcher.precision))

        left = self._claim(self._claim([*made, *stored.values()], is_equal), is_a_multiple)
        named = [x for k, x in stored.items() if is_an_upstream(k.split(".")[-1]) or "′" in k]
        left = [x for x in left if x in made or (x in named and x.start != self._upstream.start)]
        left = self._claim(left, lambda got, true: got.shape == true.shape)
        left = self._claim(left, lambda got, true: got.size == true.size)
        left = self._claim(left, lambda got, true: bool({*got.shape} & {*true.shape} - {1}))
        self._claim([each for each in left if each in made], lambda *_: True)

    def _ratio(self, got: Any, true: Any) -> Ratio | None:
        is_turned = np.squeeze(got).shape != np.squeeze(true).shape and np.squeeze(got).ndim > 1
        is_turned &= np.squeeze(got).ndim == np.squeeze(true).ndim
        return None if is_turned else ratio_of(got, true, self.matcher.precision)

    def _claim(self, results: Iterable[Part], fits: Callable[[Any, Any], bool]) -> list[Part]:
        """Give each result the first open array that it `fits`. Returns the other results."""
        left, truth = [], self.matcher.truth
        for result in results:
            got = np.asarray(self._step.tape.value(result))
            trues = {name: np.asarray(truth.of(part)) for name, part in self._open.items()}
            if name := next((name for name, true in trues.items() if fits(got, true)), None):
                ratio, of = self._ratio(got, trues[name]), self._open.pop(name)
                self.claims.append(Claim(name, of, result, ratio, False, _is_one(ratio)))
            elif all(each.result.start != result.start for each in self.claims):
                left.append(result)
        return left

    def _pair_updates(self, changed: dict[str, Part]) -> None:
        """A layer that takes a step itself is judged as a training is."""
        step, names = self._step, {}
        for name, new in changed.items():
            node, old = step.tape.maker(new), self._open[name]
            if node and node.operands and node.index not in self.matcher.forward:
                names[old.start] = name
                step.add_update(Update(old, (node,), old.start))
        facts = {step: Facts(self.matcher.truth, step.updates)}
        for weight in judged(facts, self.seeds[0][0].size, {}):
            update, is_right = weight.updates[step], weight.status in ("right", "untried")
            name = names[update.weight]
            of = self._open.pop(name)
            self.claims.append(Claim(name, of, update.last.result, weight.scale, True, is_right))

    def _allow_a_convention(self) -> str:
        """The mean over the samples may be taken in the loss, or in every weight's gradient."""
        given = [each for each in self.claims if not each.is_an_update]
        scaled = [each for each in given if each.ratio and not each.is_right]
        ratio = scaled[0].ratio if scaled else None
        if not (ratio and all(each.ratio and each.ratio.equals(*ratio) for each in scaled)):
            return ""
        samples = [n for n in self.seeds[0][0].shape if ratio.equals(1 / n)]
        if self.is_a_loss and ratio.factor > 0 and scaled == given:
            note = "gives a multiple of its gradient, which only changes the learning rate"
        elif samples and scaled == [x for x in given if x.ratio and samples[0] not in x.of.shape]:
            note = "divides its weights' gradients by the number of samples, so the loss must not"
        else:
            return ""
        self.claims = [x._replace(is_right=True) if x in scaled else x for x in self.claims]
        return note

    def _is_half_of_softmax_with_its_loss(self, claim: Claim) -> bool:
        """Often the loss gives p − y, and the softmax passes that on. Neither is right alone."""
        value, precision = self._step.tape.value, self.matcher.precision
        got, x, out = (
            np.asarray(value(each)) for each in (claim.result, claim.of, self.seeds[0][0])
        )
        if got.shape != x.shape:
            return False
        if not self.is_a_loss:
            sums_to_one = any(np.allclose(out.sum(axis), 1) for axis in range(out.ndim))
            return sums_to_one and bool(multiple_of(got, value(self._upstream), precision))
        used = {node.op for node in self.matcher.truth.gradients.forward}
        targets = [value(each.result) for each in self._step.tape.nodes if not each.operands]
        is_an_error = any(
            multiple_of(got, x - y, precision) for y in targets if np.shape(y) == x.shape
        )
        is_balanced = got.ndim == 2 and np.allclose(got.sum(1), 0)  # as p − y is, for any labels
        return ops.LOG in used and ops.EXP not in used and (is_an_error or is_balanced)


def _is_one(ratio: Ratio | None) -> bool:
    return bool(ratio and (ratio.is_empty or ratio.equals(1)))
