"""One run of a forward function and then of its backward function, and what comes of it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from autograd.analysis.by_hand.doubts import truth_of
from autograd.analysis.by_hand.gradients import Seeds, Unfollowed, require_a_true_record
from autograd.analysis.by_hand.steps import Step
from autograd.analysis.by_hand.updates import Update
from autograd.capture.by_hand.loading import is_the_users
from autograd.capture.by_hand.memory import has_floats
from autograd.capture.by_hand.recording import Recording
from autograd.capture.by_hand.rewriting import FILES
from autograd.capture.by_hand.tape import Formula, Part
from autograd.capture.engines import lines
from autograd.capture.engines.trying import trying
from autograd.diagnosis.rules.by_hand import arguments
from autograd.diagnosis.rules.by_hand.comparing import Precision, Ratio, multiple_of, ratio_of
from autograd.diagnosis.rules.by_hand.matching import Match, Matcher, Target
from autograd.diagnosis.rules.by_hand.weights import Facts, judged
from autograd.support.objects import attributes_of

DEEPEST = 4  # levels of attributes and lists, in which a layer's arrays are looked for
# From the worst to the best. Of all the ways to call a pair, the one that goes best is reported.
Outcome = Literal["no forward", "no backward", "unfollowed", "crash", "shape", "wrong", "right"]
OUTCOMES: list[Outcome] = ["no forward", "no backward", "crash", "unfollowed", "shape", "wrong", "right"]


class Claim(NamedTuple):
    """That `result` is the gradient by the array `of`, or that array after a step down it."""

    name: str
    of: Part
    result: Part
    ratio: Ratio | None  # to the true gradient
    is_an_update: bool = False
    is_right: bool = False


@dataclass(eq=False)
class Attempt:
    outcome: Outcome
    why: str = ""  # for the first three outcomes, or a note on a right one
    error: Exception | None = None
    claims: list[Claim] = field(default_factory=list)
    shapes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    matcher: Matcher | None = None
    seeds: Seeds = ()
    ignores_upstream: bool = False


def arrays_in(thing: Any, path: str, depth: int = DEEPEST) -> Iterator[tuple[str, Any]]:
    """Each float array that it is or holds, under the last part of its path."""
    if has_floats(thing):
        yield path, thing
    elif depth and isinstance(thing, Mapping):
        for key, item in thing.items():
            yield from arrays_in(item, str(key), depth - 1)
    elif depth and isinstance(thing, list | tuple):
        for n, item in enumerate(thing[:50]):
            yield from arrays_in(item, f"{path}[{n}]", depth - 1)
    elif depth and is_the_users(getattr(lines.definition(type(thing).__init__), "file", "-packages")):
        for name, item in attributes_of(thing).items():
            yield from arrays_in(item, f"{path}.{name}".lstrip("."), depth - 1)


def _by_path(thing: Any, path: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, array in arrays_in(thing, path):
        found[next(x for n in itertools.count() if (x := name + "′" * n) not in found)] = array
    return found


def attempt(
    recording: Recording, forward: Any, backward: Any, given: dict[str, Any], binding: int
) -> Attempt | None:
    """`binding` counts the ways to fill the backward function's parameters. None past the last."""
    recording.start_afresh()
    read, owner = recording.memory.read, getattr(forward, "__self__", None)
    held = {name: x for name, x in _by_path(owner).items() if np.ndim(x)}
    passed = {k: x for name, each in given.items() for k, x in _by_path(each, name).items()}
    inputs = {name: read(x) for name, x in (passed | held).items() if np.ndim(x) or name in given}
    with trying() as run, np.errstate(all="ignore"):
        result = _run_forward(recording, forward, given)
    results = list(result) if not run.error and isinstance(result, tuple) else [None if run.error else result]
    names = arguments.required_parameters(backward)
    count = max(1, min(len(results) - 1, sum(map(arguments.is_an_upstream, names))))
    outputs, extras = results[:count], results[count:]
    if run.error or not all(has_floats(x) and np.isfinite(x).all() for x in outputs):
        is_a_stub = not run.error and outputs[0] is None
        return None if binding else Attempt("no forward", "absent" * is_a_stub, run.error)

    rng, is_a_loss = np.random.default_rng(2), not np.ndim(outputs[0])
    upstreams = [1.0 * len(outputs) if is_a_loss else rng.normal(size=np.shape(x)) for x in outputs]
    seeds = [(read(out), np.array(up)) for out, up in zip(outputs, upstreams)]
    starts, before = list(map(read, upstreams)), _state(recording, owner, extras)
    pool = [*upstreams, *extras, *given.values(), *outputs]
    pool = pool[1:] + pool[:1] if is_a_loss and not any(map(arguments.is_an_upstream, names)) else pool
    ways = arguments.bindings(names, given, dict(enumerate(pool)))  # type: ignore[arg-type]
    if (bound := next(itertools.islice(ways, binding, None), None)) is None:
        return None if binding else Attempt("no backward", "its backward function's arguments")
    if not names and not is_a_loss or (not is_a_loss and not any(x is upstreams[0] for x in bound)):
        return Attempt("no backward", "where its backward function takes the upstream gradient")
    shapes = {name: np.shape(x) for name, x in given.items() if has_floats(x)}
    with trying() as run, np.errstate(all="ignore"):
        returned = backward(*bound)
    if isinstance(run.error, NotImplementedError):
        return Attempt("no backward", "absent")
    if run.error:
        return Attempt("crash", error=run.error, shapes=shapes)

    made = [read(x) for _, x in arrays_in(returned, "")]
    after = _state(recording, owner, extras)
    stored = {k: x for k, x in after.items() if k not in before or before[k].start != x.start}
    if not (made or stored):
        return Attempt("no backward", "absent")
    variables = {k: x for k, x in inputs.items() if not (arguments.is_a_target(k) and len(given) > 1)}
    tape = recording.tape
    step = Step(tape, range(len(tape.nodes)), [*variables.values(), *starts], [*made, *stored.values()])
    try:
        found = _Judge(step, seeds, variables, is_a_loss).attempt(made, stored, starts)
    except Unfollowed as trouble:
        return Attempt("unfollowed", f"the true gradient at line {trouble.node.site.spot.statement.line}: {trouble}")
    found.shapes = shapes
    return found


def _state(recording: Recording, owner: Any, extras: list[Any]) -> dict[str, Part]:
    arrays = _by_path(owner) | _by_path([x for x in extras if isinstance(x, dict)])
    return {name: recording.memory.read(x) for name, x in arrays.items() if np.ndim(x)}


def _run_forward(recording: Recording, forward: Any, given: dict[str, Any]) -> Any:
    """A function whose source is not to be had goes on the tape as one call."""
    if getattr(getattr(forward, "__code__", None), "co_filename", "") in FILES or not hasattr(forward, "__code__") and not isinstance(forward, np.ufunc):
        return forward(*given.values())
    names = [name for name, x in given.items() if has_floats(x)]
    parts = tuple(recording.memory.read(given[name]) for name in names)

    def output(*arrays: Any) -> Any:
        result = forward(*(given | dict(zip(names, map(np.array, arrays)))).values())
        return result[0] if isinstance(result, tuple) else result

    result = forward(*given.values())
    first = result[0] if isinstance(result, tuple) else result
    recording.note(Formula("other", output, {"name": forward.__name__}), parts, first)
    return result


class _Judge:
    def __init__(self, step: Step, seeds: Seeds, variables: dict[str, Part], is_a_loss: bool) -> None:
        self._step, self._seeds, self._is_a_loss = step, seeds, is_a_loss
        self._truth = truth_of(step, seeds, keeps_shares=True)
        self._precision = Precision(self._truth.tolerance, self._truth.noise)
        used = {n for node in self._truth.gradients.forward for n in node.sources}
        used |= {n for part, _ in seeds for n in part.sources}
        self._open = {k: x for k, x in variables.items() if not used.isdisjoint(x.sources)}
        self._claims: list[Claim] = []

    def attempt(self, made: list[Part], stored: dict[str, Part], starts: list[Part]) -> Attempt:
        step, value = self._step, self._step.tape.value
        if not self._open:
            return Attempt("unfollowed", "how its result depends on its arguments")
        self._claim_updates({k: x for k, x in stored.items() if k in self._open})
        kept = [part for name, part in stored.items() if name not in {x.name for x in self._claims}]
        left = self._claim(made + kept, lambda got, true: _is_one(ratio_of(got, true, self._precision)) and got.shape != true.T.shape or (got.shape == true.shape and _is_one(ratio_of(got, true, self._precision))))
        left = self._claim(left, lambda got, true: got.size > 1 and bool(multiple_of(got, true, self._precision)))
        named = [x for name, x in stored.items() if arguments.is_an_upstream(name.rpartition(".")[2])]
        left = [x for x in left if x in made or (x in named and x.sources != starts[0].sources)]
        left = self._claim(left, lambda got, true: got.shape == true.shape)
        left = self._claim(left, lambda got, true: got.shape == true.T.shape or got.size == true.size)
        left = self._claim([x for x in left if x in made], lambda got, true: got.shape[-1:] == true.shape[-1:] or got.shape[:1] == true.shape[:1])
        self._claim(left, lambda got, true: True)
        if not self._claims:
            return Attempt("unfollowed", "a gradient among the results of its backward function")
        note = self._allow_conventions()
        matcher = Matcher(self._truth)
        for start, (out, upstream) in zip(starts, self._seeds):
            matcher.matches[start.sources[0]] = Match(Target(out, upstream), 1.0)
        found = Attempt("right", note, None, self._claims, {}, matcher, self._seeds)
        if wrong := [each for each in self._claims if not each.is_right]:
            require_a_true_record(self._truth.gradients)
            if fused := self._fused(wrong, starts[0]):
                return Attempt("unfollowed", fused)
            from_upstream = step.after(starts[0].sources)
            is_recorded = any(step.tape.nodes[x.result.sources[0]].operands for x in wrong)
            found.ignores_upstream = is_recorded and not self._is_a_loss and all(from_upstream.isdisjoint(x.result.sources) for x in self._claims)
            has_the_shapes = all(x.result.size == x.of.size for x in wrong)
            found.outcome = "wrong" if has_the_shapes else "shape"
        return found

    def _claim(self, results: list[Part], fits: Callable[[Any, Any], bool]) -> list[Part]:
        """Give each result the first open array that it `fits`. Returns the others."""
        left = []
        for result in results:
            got = np.asarray(self._step.tape.value(result))
            if any(each.result.start == result.start for each in self._claims) and result.start not in [x.start for x in self._step.weights]:
                continue
            trues = {name: np.asarray(self._truth.of(x)) for name, x in self._open.items()}
            if (name := next((k for k, true in trues.items() if fits(got, true)), None)) is None:
                left.append(result)
                continue
            is_turned = got.ndim > 1 and got.shape != trues[name].shape and min(got.shape) > 1
            ratio = None if is_turned else ratio_of(got, trues[name], self._precision)
            self._claims.append(Claim(name, self._open.pop(name), result, ratio, False, _is_one(ratio)))
        return left

    def _claim_updates(self, changed: dict[str, Part]) -> None:
        """A layer that takes a step itself is judged as a training is."""
        tape, names = self._step.tape, {}
        for name, new in changed.items():
            if (node := tape.maker(new)) and node.operands and node.index not in self._truth_nodes:
                names[self._open[name].start] = name
                self._step.updates = [*self._step.updates, Update(self._open[name], (node,), self._open[name].start)]
        for cached in ("updated", "live"):
            vars(self._step).pop(cached, None)
        facts = {self._step: Facts(self._truth, self._step.updates)}
        for weight in judged(facts, 2, {}) if names else ():
            update = weight.updates[self._step]
            name, is_right = names[update.weight], weight.status in ("right", "untried")
            self._claims.append(Claim(name, self._open.pop(name), update.last.result, weight.scale, True, is_right))

    @property
    def _truth_nodes(self) -> set[int]:
        return {node.index for node in self._truth.gradients.forward}

    def _allow_conventions(self) -> str:
        """The mean over the samples may be taken in the loss, or in every weight's gradient."""
        scaled = [x for x in self._claims if x.ratio and not (x.is_right or x.is_an_update)]
        if not scaled or not (ratio := scaled[0].ratio):
            return ""
        if not all(x.ratio and x.ratio.equals(*ratio) for x in scaled):
            return ""
        shape = self._seeds[0][0].shape
        samples = [n for n in shape if ratio.equals(1 / n)]
        weights = [x for x in self._claims if samples and samples[0] not in x.of.shape and not x.is_an_update]
        if self._is_a_loss and ratio.factor > 0 and len(scaled) == len(self._claims):
            note = "gives a multiple of its gradient, which only changes the learning rate"
        elif weights == scaled:
            note = "divides its weights' gradients by the number of samples, so the loss must not"
        else:
            return ""
        self._claims = [x._replace(is_right=True) if x in scaled else x for x in self._claims]
        return note

    def _fused(self, wrong: list[Claim], upstream: Part) -> str:
        """A softmax and its cross-entropy often share one gradient, p − y. Neither is right alone."""
        value, claim = self._step.tape.value, wrong[0]
        got, out = np.asarray(value(claim.result)), np.asarray(value(self._seeds[0][0]))
        arrays = [np.asarray(value(self._step.tape.nodes[n].result)) for n in range(len(self._step.tape.nodes)) if not self._step.tape.nodes[n].operands]
        if self._is_a_loss:
            x = np.asarray(value(claim.of))
            has_a_log = any(node.op and node.op.name == "log" for node in self._truth.gradients.forward)
            has_an_exp = any(node.op and node.op.name == "exp" for node in self._truth.gradients.forward)
            errors = [x - y for y in arrays if y.shape == x.shape]
            is_fused = has_a_log and not has_an_exp and (any(multiple_of(got, e, self._precision) for e in errors) or got.shape == x.shape and got.ndim == 2 and np.allclose(got.sum(1), 0))
        else:
            sums_to_one = any(np.allclose(out.sum(axis), 1) for axis in range(out.ndim))
            is_fused = sums_to_one and got.shape == out.shape and bool(multiple_of(got, value(upstream), self._precision))
        return "a way to try it alone: softmax and cross-entropy seem to share one gradient" * is_fused


def _is_one(ratio: Ratio | None) -> bool:
    return bool(ratio and (ratio.is_empty or ratio.equals(1)))
