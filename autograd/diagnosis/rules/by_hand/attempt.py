"""One run of a forward function and then of its backward function, under the recorder."""

from __future__ import annotations

import enum
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograd.analysis.by_hand.gradients import Unfollowed
from autograd.analysis.by_hand.steps import Step
from autograd.capture.by_hand.loading import is_the_users
from autograd.capture.by_hand.memory import has_floats
from autograd.capture.by_hand.recording import Recording
from autograd.capture.by_hand.rewriting import FILES
from autograd.capture.by_hand.tape import Formula, Part
from autograd.capture.engines import lines
from autograd.capture.engines.trying import trying
from autograd.diagnosis.rules.by_hand import arguments
from autograd.diagnosis.rules.by_hand.claims import Claims, Unclear
from autograd.support.objects import attributes_of

DEEPEST = 4  # levels of attributes and lists, in which a layer's arrays are looked for
LONGEST_LIST = 50


class Outcome(enum.IntEnum):
    """Of all the ways to call a pair, the one that gets furthest is reported."""

    NO_FORWARD = 0
    NO_BACKWARD = 1
    ABSENT = 2  # one of the two is not written yet
    CRASH = 3
    UNCLEAR = 4
    WRONG_SHAPE = 5
    WRONG = 6
    RIGHT = 7


@dataclass(eq=False)
class Attempt:
    outcome: Outcome
    why: str = ""  # what could not be found, or else a note on a right pair
    error: Exception | None = None
    shapes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    claims: Claims | None = None


def arrays_in(thing: Any, path: str = "", depth: int = DEEPEST) -> Iterator[tuple[str, Any]]:
    """Each float array that it is or holds, with a name."""
    if has_floats(thing):
        yield path, thing
    elif depth and isinstance(thing, Mapping):
        for key, item in thing.items():
            yield from arrays_in(item, str(key), depth - 1)
    elif depth and isinstance(thing, list | tuple):
        for n, item in enumerate(thing[:LONGEST_LIST]):
            yield from arrays_in(item, f"{path}[{n}]", depth - 1)
    elif depth and _is_of_the_users_class(thing):
        for name, item in attributes_of(thing).items():
            yield from arrays_in(item, f"{path}.{name}".lstrip("."), depth - 1)


def _is_of_the_users_class(thing: Any) -> bool:
    places = map(lines.definition, vars(type(thing)).values())
    return any(is_the_users(at.file) for at in places if at)


def _parts_in(recording: Recording, thing: Any) -> dict[str, Part]:
    """The places that its arrays hold now. Namesakes, as in `params` and `grads`, get a prime."""
    found: dict[str, Part] = {}
    for name, array in arrays_in(thing):
        names = (name + "′" * n for n in itertools.count())
        if np.ndim(array) and type(part := recording.memory.read(array)) is Part:
            found[next(each for each in names if each not in found)] = part
    return found


def attempt(
    recording: Recording, forward: Any, backward: Any, given: dict[str, Any], binding: int
) -> Attempt | None:
    """`binding` counts the ways to fill the backward function's parameters. None past the last."""
    recording.start_afresh()
    read, owner = recording.memory.read, getattr(forward, "__self__", None)
    # A float is a setting, unless the function takes no array at all.
    takes_arrays = any(np.ndim(x) for x in given.values() if has_floats(x))
    numbers = {k: read(x) for k, x in given.items() if has_floats(x) and not takes_arrays}
    inputs = numbers | _parts_in(recording, given) | _parts_in(recording, owner)
    inputs = {k: x for k, x in inputs.items() if len(given) < 2 or not arguments.is_a_target(k)}
    made_before = len(recording.tape)
    with trying() as run, np.errstate(all="ignore"):
        result = _run_forward(recording, forward, given)
    if not run.error and result is None:  # a layer may keep its output, and return nothing
        result = _latest_array(recording, owner, made_before)
    if run.error or result is None:
        outcome = Outcome.NO_FORWARD if run.error else Outcome.ABSENT
        return None if binding else Attempt(outcome, error=run.error)
    results = list(result) if isinstance(result, tuple) else [result]
    names = arguments.required_parameters(backward)
    count = max(1, min(len(results) - 1, sum(map(arguments.is_an_upstream, names))))
    outputs, kept = results[:count], results[count:]
    if not all(has_floats(each) and np.isfinite(each).all() for each in outputs):
        outcome = Outcome.ABSENT if outputs[0] is None else Outcome.NO_FORWARD
        return None if binding else Attempt(outcome)

    rng, is_a_loss = np.random.default_rng(2), not np.ndim(outputs[0])
    upstreams = [np.float64(1) if is_a_loss else rng.normal(size=np.shape(x)) for x in outputs]
    seeds = [(read(out), np.array(each)) for out, each in zip(outputs, upstreams)]
    holders = [owner, *(each for each in kept if isinstance(each, dict))]
    starts, before = list(map(read, upstreams)), _state(recording, holders)
    # A cache is what was meant for it. With the output in its place, a wrong slope may look right.
    has_all_it_needs = kept and len(names) <= len(upstreams) + len(kept)
    pool = kept if has_all_it_needs else [*kept, *given.values(), *outputs]
    takes_none = is_a_loss and not any(map(arguments.is_an_upstream, names))
    ways = arguments.bindings(names, given, pool + upstreams if takes_none else upstreams + pool)
    if (bound := next(itertools.islice(ways, binding, None), None)) is None:
        return (
            None if binding else Attempt(Outcome.NO_BACKWARD, "its backward function's arguments")
        )
    if not (is_a_loss or any(each is upstreams[0] for each in bound)):
        return Attempt(Outcome.NO_BACKWARD, "where it takes the gradient of its result")

    shapes = {name: np.shape(x) for name, x in given.items() if has_floats(x)}
    with trying() as run, np.errstate(all="ignore"):
        returned = backward(*bound)
    if run.error and not isinstance(run.error, NotImplementedError):
        return Attempt(Outcome.CRASH, error=run.error, shapes=shapes)
    made = [read(each) for _, each in arrays_in(None if run.error else returned)]
    now = _state(recording, holders).items()
    stored = {k: x for k, x in now if k not in before or before[k].start != x.start}
    if not (made or stored):
        return Attempt(Outcome.ABSENT)
    span = range(len(recording.tape.nodes))
    step = Step(recording.tape, span, [*inputs.values(), *starts], [*made, *stored.values()])
    try:
        claims = Claims(step, seeds, starts, inputs, made, stored)
    except Unclear as doubt:
        return Attempt(Outcome.UNCLEAR, str(doubt))
    except Unfollowed as trouble:
        line = trouble.node.site.spot.statement.line
        return Attempt(Outcome.UNCLEAR, f"the true gradient at line {line}: {trouble}")
    wrong = [each for each in claims.claims if not each.is_right]
    has_the_shapes = all(each.result.size == each.of.size for each in wrong)
    outcome = (
        Outcome.RIGHT if not wrong else Outcome.WRONG if has_the_shapes else Outcome.WRONG_SHAPE
    )
    return Attempt(outcome, claims.note, None, shapes, claims)


def _latest_array(recording: Recording, owner: Any, since: int) -> Any:
    arrays = [each for _, each in arrays_in(owner) if np.ndim(each)]
    places = [int(np.max(recording.memory.places(each))) for each in arrays]
    return arrays[np.argmax(places)] if max(places, default=-1) >= since else None


def _state(recording: Recording, holders: list[Any]) -> dict[str, Part]:
    return {k: x for each in reversed(holders) for k, x in _parts_in(recording, each).items()}


def _run_forward(recording: Recording, forward: Any, given: dict[str, Any]) -> Any:
    """A function whose source is not to be had goes on the tape as one call."""
    if (at := lines.definition(forward)) and at.file in FILES:
        return forward(*given.values())
    names = [name for name, each in given.items() if has_floats(each)]
    parts = tuple(recording.memory.read(given[name]) for name in names)

    def output(result: Any) -> Any:
        return result[0] if isinstance(result, tuple) else result

    def compute(*arrays: Any) -> Any:
        return output(forward(*(given | dict(zip(names, map(np.array, arrays)))).values()))

    if has_floats(first := output(result := forward(*given.values()))):
        recording.note(Formula("other", compute, {"name": forward.__name__}), parts, first)
    return result
