"""The verdict on pairs of forward and backward functions, each tried at several shapes."""

from __future__ import annotations

import copy
import inspect
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from autograd.analysis.arrays.steps import shape_text
from autograd.analysis.by_hand.trainings import Call
from autograd.analysis.formatting import raised
from autograd.capture.by_hand.loading import is_the_users
from autograd.capture.by_hand.recording import Recording
from autograd.capture.engines import lines
from autograd.capture.engines.trying import trying
from autograd.capture.programs.pairs import Pair
from autograd.diagnosis.rules.by_hand import arguments
from autograd.diagnosis.rules.by_hand.attempt import OUTCOMES, Attempt, Claim, arrays_in, attempt
from autograd.diagnosis.rules.by_hand.blame import cause_of
from autograd.diagnosis.rules.by_hand.suspects import Suspects
from autograd.diagnosis.rules.by_hand.table import Yours
from autograd.diagnosis.rules.by_hand.comparing import Difference, difference, of_a_factor
from autograd.diagnosis.rules.by_hand.matching import Target, match
from autograd.diagnosis.rules.by_hand.training import Verdict
from autograd.diagnosis.rules.by_hand.wording import fault_of, gradient_of, hint_for, line_words
from autograd.diagnosis.rules.check.report import NOT_TRIED, RIGHT, UNTRIED, Row
from autograd.diagnosis.rules.fault import Fault
from autograd.origin import Position

# From a set of lengths: the forward function, the backward function, and the former's arguments.
Setup = Callable[[arguments.Lengths], tuple[Any, Any, dict[str, Any]]]
TINY = 0.1  # a layer's weights are scaled up if all are below this, since they would hide a fault


class Way(NamedTuple):
    setup: Setup
    lengths: Sequence[arguments.Lengths] = arguments.LENGTHS
    is_one_sample: bool = False


def given_way(forward: Any, backward: Any, given: Sequence[Any], named: dict[str, Any]) -> Way:
    """With arguments that someone else chose. Nothing of theirs is changed."""

    def setup(_: object) -> tuple[Any, Any, dict[str, Any]]:
        pair, copies, options = copy.deepcopy(((forward, backward), given, named))
        try:
            bound = dict(inspect.signature(pair[0]).bind(*copies, **options).arguments)
        except ValueError:  # it is one of NumPy's own, which has no signature
            bound = {f"x{n or ''}": each for n, each in enumerate(copies)}
        return *pair, bound

    return Way(setup, [{}])


def ways_for(pair: Pair, module: Any, call: Call | None) -> Iterator[Way]:
    """Layouts of our own, and then a call that the program itself made."""
    thing = getattr(module, pair.cls or pair.forward)
    if not pair.cls:
        yield from guessed_ways(thing, getattr(module, pair.backward))
    for make in arguments.ways_to_make(thing) if pair.cls else ():
        # A base class may keep the input in `__call__`, and then call `forward`.
        for name in dict.fromkeys([pair.forward, *["__call__"] * ("__call__" in dir(thing))]):
            names = arguments.required_parameters(getattr(thing, pair.forward))
            is_static = isinstance(inspect.getattr_static(thing, pair.forward), staticmethod | classmethod)
            for way in arguments.ways_to_call(names[not is_static :]):

                def setup(lengths: Any, make: Any = make, name: str = name, way: Any = way) -> Any:
                    layer = _with_telling_weights(make(lengths))
                    return getattr(layer, name), getattr(layer, pair.backward), way.make(lengths)

                yield Way(setup, is_one_sample=way.is_one_sample)
    if call:
        owner = call.function.__self__ if pair.cls else None
        backward = getattr(owner, pair.backward) if owner else call.function.__globals__[pair.backward]
        yield given_way(call.function, backward, call.arguments, call.named)


def guessed_ways(forward: Any, backward: Any) -> Iterator[Way]:
    for way in arguments.ways_to_call(arguments.required_parameters(forward)):
        yield Way(lambda x, way=way: (forward, backward, way.make(x)), is_one_sample=way.is_one_sample)  # type: ignore[misc]


def _with_telling_weights(layer: Any) -> Any:
    """Weights that are all 1, or all tiny, make some wrong rules right."""
    rng = np.random.default_rng(3)
    for _, array in arrays_in(layer, ""):
        if np.ndim(array) and array.any() and array.flags.writeable:
            if not np.ptp(array):
                array *= rng.uniform(0.5, 1.5, array.shape)
            elif np.abs(array).max() < TINY:
                array /= np.abs(array).max()
    return layer


def _rank(found: Attempt) -> int:
    return OUTCOMES.index(found.outcome)


def _by_one_way(recording: Recording, way: Way) -> Attempt:
    """The worst over its shapes, with the best way to call the backward function."""

    def at(lengths: arguments.Lengths, binding: int) -> Attempt | None:
        with trying() as made, recording.paused():
            np.random.seed(0)
            forward, backward, given = way.setup(lengths)
        if made.error:
            return None if binding else Attempt("no forward", error=made.error)
        return attempt(recording, forward, backward, given, binding)

    results = []
    for binding in itertools.count():
        if not (found := at(way.lengths[0], binding)):
            break
        for lengths in way.lengths[1:] if found.outcome == "right" else ():
            other = at(lengths, binding)
            if other and other.outcome in ("wrong", "shape", "crash"):
                found = other
                break
        results.append(found)
        if found.outcome in ("right", "no forward"):
            break
    return max(results, key=_rank)


def best_attempt(recording: Recording, ways: Iterator[Way]) -> Attempt:
    """A pair is right if some layout is. One sample at a time excuses no wrong sum over a batch."""
    best, state = Attempt("no forward"), np.random.get_state()
    try:
        for way in ways:
            has_weights = len(best.claims) > 1
            if way.is_one_sample and best.outcome in ("wrong", "shape") and has_weights:
                if best.outcome == "wrong" or not any(x.is_an_update for x in best.claims):
                    continue
            found = _by_one_way(recording, way)
            if found.outcome == "right":
                alone = "was right for one sample at a time, and could not be tried on a batch"
                found.why = alone if way.is_one_sample else found.why
                return found
            if _rank(found) > _rank(best) or (found.why == "absent" and best.outcome == found.outcome) or not (best.error or _rank(best) or best.why):
                best = found
    finally:
        np.random.set_state(state)
    return best


class PairsReport:
    """`home` is the file that was checked."""

    def __init__(self, home: str | None) -> None:
        self.verdict, self._home = Verdict(), home

    def add(self, name: str, found: Attempt, backward: Any) -> None:
        verdict = self.verdict
        if found.why == "absent":
            verdict.rows.append(Row(name, UNTRIED, "absent", 0.0))
        elif found.outcome == "crash" and found.error:
            at = lines.raised_at(found.error, within=is_the_users) or lines.definition(backward)
            said = f"{_with(found)}its backward function raises {raised(found.error)}."
            fault = Fault(name, "crash", said[0].upper() + said[1:], hint_for("crash")).at(at)
            verdict.rows.append(Row(name, UNTRIED, self._verdict_on(fault), 0.0))
        elif not found.claims:
            verdict.rows.append(Row(name, UNTRIED, NOT_TRIED, None, 0.0))
            verdict.notes.append(f"{name} was not tried: {_what_is_needed(found)}")
        else:
            self._add_claims(name, found, backward)
            verdict.notes += [f"{name} {found.why}."] * bool(found.why)

    def _verdict_on(self, fault: Fault) -> str:
        """Note the fault, unless another pair that this one is built on has shown it."""
        earlier = (x for x in self.verdict.faults if x.position and x.position == fault.position)
        if cause := next((x for x in earlier if x.op.split()[0] != fault.op.split()[0]), None):
            return f"needs {cause.op}"
        if not any(x.position == fault.position and x.mistake == fault.mistake for x in self.verdict.faults):
            self.verdict.faults.append(fault)
        return f"wrong, at {line_words(fault.position, self._home)}" if fault.position else "wrong"

    def _add_claims(self, name: str, found: Attempt, backward: Any) -> None:
        assert (matcher := found.matcher)
        match([matcher])
        tape, yours, had_faults = matcher.step.tape, [], bool(self.verdict.faults)
        for claim in found.claims:
            matcher.names.call(claim.of, claim.name)
        for claim in sorted(found.claims, key=lambda each: each.of.start):
            node = tape.nodes[claim.result.sources[-1]]
            is_named = matcher.names.has(node) and node.operands and not matcher.step.is_weight(claim.result)
            own = matcher.names.of(node) if is_named else f"d{claim.name}"
            own = f"{claim.name}'s update" if claim.is_an_update else own
            label, meaning, share = f"{name}: {own}", gradient_of(claim.name), 1 / len(found.claims)
            verb = ("uses", "should use") if claim.is_an_update else ("is", "should be")
            if not claim.is_an_update:
                yours.append(Yours(claim.of, own, tape.value(claim.result), claim.is_right))
            if claim.is_right:
                is_empty = bool(claim.ratio and claim.ratio.is_empty)
                if claim.ratio and not is_empty:
                    meaning = gradient_of(claim.name, claim.ratio.factor)
                row = Row(label, f"{verb[0]} {meaning}", RIGHT, 1.0, share)
                self.verdict.rows.append(Row(label, f"{verb[1]} {meaning}", NOT_TRIED, None, 0.0) if is_empty else row)
                continue
            how, at = _cause(found, claim)
            true = matcher.truth.of(claim.of)
            numbers = None if claim.is_an_update else (tape.value(claim.result), true)
            subject = f"the change of {claim.name}" if claim.is_an_update else own
            wanted = f"a multiple of {meaning}" if claim.is_an_update else meaning
            if claim.is_an_update and claim.ratio:
                wanted = f"{meaning} on the same scale as the other weights' changes"
            fault = fault_of(subject, wanted, how, at or lines.last_line(backward), numbers)
            said = f"{_with(found)}{fault.message}"
            said = self._verdict_on(replace(fault, op=label, message=said[0].upper() + said[1:] if _with(found) else said))
            is_paid_for = said.startswith("needs")
            self.verdict.rows.append(Row(label, f"{verb[1]} {meaning}", said, float(is_paid_for), share))
        if not self.verdict.matcher or (self.verdict.faults and not had_faults):
            self.verdict.matcher, self.verdict.seeds, self.verdict.yours = matcher, found.seeds, yours


def _cause(found: Attempt, claim: Claim) -> tuple[Difference, Position | None]:
    assert (matcher := found.matcher)
    tape, true = matcher.step.tape, matcher.truth.of(claim.of)
    counts = [n for part in (claim.of, found.seeds[0][0]) for n in (*part.shape, part.size)]
    node = tape.nodes[claim.result.sources[-1]]
    if claim.is_an_update:
        how = of_a_factor(claim.ratio, counts) if claim.ratio else Difference("rule", "")
    else:
        how = difference(tape.value(claim.result), true, matcher.precision, counts)
    if found.ignores_upstream:
        how = Difference("upstream", "it does not depend on the gradient that comes in")
    if not node.operands:  # it is the upstream gradient itself, or its code was not recorded
        names = tape.names.get(node.index)
        return how, names[-1].site.spot.statement if names else None
    inquiry = Suspects(matcher, claim.result)
    if claim.ratio and claim.of.size > 1 or found.ignores_upstream or how.mistake in ("transposed", "shape", "broadcast"):
        behind = tape.behind(claim.result.sources, matcher.step.needed.__contains__)
        own = matcher.matches.get(node.index)
        alike = [x for x in behind if own and x.index in matcher.matches and np.isclose(matcher.matches[x.index].factor, own.factor) and x.operands]
        is_scaled = claim.ratio and not claim.is_an_update and how.mistake != "sign"
        first = min(alike, key=lambda x: x.index, default=node) if is_scaled else node
        if claim.is_an_update:
            gradients = [x for x in map(tape.maker, node.parts) if x and x.index in matcher.matches]
            named = [x for g in gradients for x in tape.behind([g.index], matcher.matches.__contains__) if matcher.names.has(x) and x.result.size == claim.of.size]
            first = named[0] if named else node
        return how, inquiry.line_of(first)
    cause = cause_of(inquiry, Target(claim.of, true))
    return (cause.how if cause.how.mistake in ("slope", "stale", "operand", "transposed") else how), cause.at


def _with(found: Attempt) -> str:
    shapes = [f"{name} {shape_text(shape)}" for name, shape in found.shapes.items() if shape]
    return f"with the shape{'s' * (len(shapes) > 1)} {', '.join(shapes)}, " if shapes else ""


def _what_is_needed(found: Attempt) -> str:
    if found.outcome != "no forward":
        return f"stepgrad could not find {found.why}."
    tried = f" The first try raised {raised(found.error)}." if found.error else ""
    return (
        f"its arguments could not be worked out.{tried} Call it once in the file, or give it "
        "example arguments with check(forward, backward, …)."
    )
