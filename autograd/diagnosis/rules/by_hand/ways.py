"""Trying a pair in one way after another, each at several shapes, until one is right."""

from __future__ import annotations

import copy
import functools
import inspect
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograd.analysis.by_hand.trainings import Call
from autograd.capture.by_hand.recording import Recording
from autograd.capture.engines.trying import trying
from autograd.capture.programs.pairs import Pair
from autograd.diagnosis.rules.by_hand import arguments
from autograd.diagnosis.rules.by_hand.arguments import Layout, Lengths
from autograd.diagnosis.rules.by_hand.attempt import Attempt, Outcome, arrays_in, attempt

TINY = 0.1  # a layer's weights are scaled up if all are below this, since they would hide a fault
SetUp = tuple[Any, Any, dict[str, Any]]  # the two functions, and the arguments of the first


class Way(NamedTuple):
    set_up: Callable[[Lengths], SetUp]
    lengths: Sequence[Lengths] = arguments.LENGTHS
    layout: Layout | None = None


def given_way(forward: Any, backward: Any, given: Sequence[Any], named: dict[str, Any]) -> Way:
    """With arguments that someone else chose. Nothing of theirs is changed."""

    def set_up(_: Lengths) -> SetUp:
        (first, second), copies, options = copy.deepcopy(((forward, backward), given, named))
        if not inspect.isroutine(first) or inspect.isbuiltin(first):  # it may have no signature
            return first, second, {f"x{n or ''}": each for n, each in enumerate(copies)}
        bound = inspect.signature(first).bind(*copies, **options)
        if options:
            bound.apply_defaults()
        return first, second, dict(bound.arguments)

    return Way(set_up, [{}])


def guessed_ways(forward: Any, backward: Any) -> Iterator[Way]:
    def set_up(layout: Layout, lengths: Lengths) -> SetUp:
        return *copy.deepcopy((forward, backward)), layout.make(lengths)

    for layout in arguments.layouts_for(arguments.forward_parameters(forward) or ["x"]):
        yield Way(functools.partial(set_up, layout), layout=layout)


def ways_for(pair: Pair, module: Any, call: Call | None) -> Iterator[Way]:
    """Layouts of our own, and then a call that the program itself made."""
    if pair.cls:
        yield from _ways_for_a_layer(getattr(module, pair.cls), pair)
    else:
        yield from guessed_ways(getattr(module, pair.forward), getattr(module, pair.backward))
    if call:
        function = call.function
        others = function.__self__.__getattribute__ if pair.cls else function.__globals__.get
        yield given_way(function, others(pair.backward), call.arguments, call.named)


def _ways_for_a_layer(cls: type, pair: Pair) -> Iterator[Way]:
    def set_up(make: Any, name: str, layout: Layout, lengths: Lengths) -> SetUp:
        layer = _with_telling_weights(make(lengths))
        return getattr(layer, name), getattr(layer, pair.backward), layout.make(lengths)

    is_static = not inspect.isfunction(inspect.getattr_static(cls, pair.forward))
    names = arguments.forward_parameters(getattr(cls, pair.forward))[not is_static :]
    # A base class may keep the input in `__call__`, and then call `forward`.
    methods = dict.fromkeys([pair.forward, *["__call__"] * ("__call__" in dir(cls))])
    ways = itertools.product(arguments.layouts_for(names), arguments.ways_to_make(cls), methods)
    for layout, make, name in ways:
        yield Way(functools.partial(set_up, make, name, layout), layout=layout)


def _with_telling_weights(layer: Any) -> Any:
    """Weights that are all 1, or all tiny, make some wrong rules right."""
    rng = np.random.default_rng(3)
    for _, array in arrays_in(layer):
        if np.ndim(array) and array.any() and array.flags.writeable:
            if not np.ptp(array):
                array *= rng.uniform(0.5, 1.5, array.shape)
            elif np.abs(array).max() < TINY:
                array /= np.abs(array).max()
    return layer


def best_attempt(recording: Recording, ways: Iterable[Way]) -> Attempt:
    """A pair is right if some layout is. NumPy's global random numbers are left as they were."""
    attempts, state = [Attempt(Outcome.NO_FORWARD)], np.random.get_state()
    try:
        for way in ways:
            best = max(reversed(attempts), key=lambda each: each.outcome)
            is_one_sample = way.layout and way.layout.is_one_sample
            if is_one_sample and not _may_be_for_one_sample(best):
                continue
            if way.layout and way.layout.has_only_indices and best.outcome > Outcome.NO_FORWARD:
                continue
            attempts.append(found := _by_one_way(recording, way))
            if found.outcome is Outcome.RIGHT:
                alone = "is right for one sample at a time, and does not work on a batch"
                found.why = alone if is_one_sample else found.why
                break
    finally:
        np.random.set_state(state)
    return max(attempts[1:] or attempts, key=lambda each: each.outcome)


def _may_be_for_one_sample(on_a_batch: Attempt) -> bool:
    """With one sample, a mean or no sum at all is as good as a sum. That must not excuse them."""
    claims = on_a_batch.claims.claims if on_a_batch.claims else []
    takes_a_step = any(each.is_an_update for each in claims)
    return len(claims) < 2 or (takes_a_step and on_a_batch.outcome is Outcome.WRONG_SHAPE)


def _by_one_way(recording: Recording, way: Way) -> Attempt:
    """The worst over its shapes, with the best way to call the backward function."""

    def at(lengths: Lengths, binding: int) -> Attempt | None:
        np.random.seed(0)
        with trying() as making, recording.paused():
            set_up = way.set_up(lengths)
        if making.error:
            return None if binding else Attempt(Outcome.NO_FORWARD, error=making.error)
        return attempt(recording, *set_up, binding)

    attempts: list[Attempt] = []
    while found := at(way.lengths[0], len(attempts)):
        others = (at(x, len(attempts)) for x in way.lengths[1:] if found.outcome is Outcome.RIGHT)
        wrong = Outcome.CRASH, Outcome.WRONG_SHAPE, Outcome.WRONG
        attempts.append(next((each for each in others if each and each.outcome in wrong), found))
        if attempts[-1].outcome is Outcome.RIGHT:
            break
    return max(attempts, key=lambda each: each.outcome)
