"""What `diagnose` finds in one pass, judged over a whole run and with the step where it begins."""

from __future__ import annotations

import bisect
from dataclasses import replace

from autograd import ieee
from autograd.analysis.graph import Graph
from autograd.analysis.replay import Replay
from autograd.analysis.runs.track import Numbers, Track
from autograd.analysis.steps import backward_pass
from autograd.analysis.structure.activations import SQUASHES, Activation
from autograd.diagnosis.passes import flat
from autograd.diagnosis.passes.fact import Fact
from autograd.diagnosis.runs.evidence import Evidence, RunFact

NO_GRADIENT = 1e-3  # a unit whose weights never get more than this is flat on other batches too
FEWEST_FRAMES = 4  # with fewer, those batches may have missed it by chance


def wrong_engine(run: Evidence) -> list[RunFact]:
    return faults_of_engine(run.track)


def faults_of_engine(track: Track) -> list[RunFact]:
    first = track.first
    found = [RunFact(fact, first.graph, 0) for fact in first.facts if fact.kind == "engine"]
    if track.faulty:
        step, graph, facts = track.faulty
        later = (replace(f, message=f"At step {step + 1}: {f.message}") for f in facts)
        found += [RunFact(fact, graph, step) for fact in later]
    return found


def not_finite(run: Evidence) -> list[RunFact]:
    if not run.track.broken:
        return []
    step, graph, facts = run.track.broken
    problems = [fact for fact in facts if fact.problem][:1]
    return [RunFact(_at_step(run, fact, step), graph, step) for fact in problems]


def flat_or_fading(run: Evidence) -> list[RunFact]:
    """A problem of one pass is one of the run only if it lasts, and the run does not learn."""
    kinds = ("vanishing", "exploding", *(() if run.replay else ("dead", "saturated")))
    first = [
        f for f in run.track.first.facts if f.kind in kinds and f.problem and run.learnt_nothing
    ]
    if run.replay:
        return [RunFact(_at_step(run, f, 0), run.graph, 0) for f in first] + _flat(run, run.replay)
    # No other pass can be worked out, and the first may be unlike them, so these are only notes.
    notes = (replace(f, problem=False, message=f"In the first pass: {f.message}") for f in first)
    return [RunFact(note, run.graph, 0) for note in notes]


def _flat(run: Evidence, replay: Replay) -> list[RunFact]:
    """Units that are flat at the final weights, each with the step from which they are."""
    if not (run.is_poor or run.steady):
        return []
    at_the_end = _flat_units(run, run.final)
    if not at_the_end or not (run.is_poor or at_the_end - _flat_units(run, run.frames[0].weights)):
        return []
    layers, found = run.graph.structure.layers[0], []
    others = (unit for layer in layers for unit in layer.units if unit[0].out not in at_the_end)
    awake = {each.out for unit in others for each in unit}
    for fact in flat.check(backward_pass(replay.graph(run.by_node(run.final))), layers, awake):
        layer = next(each for each in layers if fact.node in (a.out for a in each.activations))
        units = at_the_end.intersection(unit[0].out for unit in layer.units)
        if not layer.hinge and units and (run.is_poor or fact.kind == "dead"):
            found += _since_when(run, fact, units)
    return found


def _since_when(run: Evidence, fact: Fact, units: set[int]) -> list[RunFact]:
    """The fact with its first step, unless the units may be flat only on the first batch."""
    begun = _first_frame_with(run, units)
    if not (run.steady or _gets_nothing(run, units, begun)):
        return []
    later = run.kept_steps(start=run.frames[begun].step) if begun < len(run.frames) else []
    step = later[0] if later else len(run.losses) - 1
    fact = replace(fact, problem=fact.problem and run.is_poor)
    return [RunFact(_at_step(run, fact, step), run.graph, step)]


def _first_frame_with(run: Evidence, units: set[int]) -> int:
    return bisect.bisect_left(run.frames, True, key=lambda f: units <= _flat_units(run, f.weights))


def _at_step(run: Evidence, fact: Fact, step: int) -> Fact:
    when = f"From {run.unit} {step + 1}" if step else "From the start"
    return replace(fact, message=f"{when}: {fact.message}")


def _gets_nothing(run: Evidence, units: set[int], begun: int) -> bool:
    """Whether other samples fare no better: the weights of these units get almost no gradient."""
    firings = run.graph.structure.neurons.firings
    weights = (w for f in firings if f.activation and f.activation.out in units for w in f.inputs)
    columns = [run.column_of[w] for w in weights if w in run.column_of]
    later = run.frames[begun:]
    return (
        len(later) >= FEWEST_FRAMES
        and bool(columns)
        and all(abs(f.grads[c]) < NO_GRADIENT for f in later for c in columns)
    )


def _is_flat(activation: Activation, values: list[float]) -> bool:
    if not activation.op:
        return False
    if activation.op in SQUASHES:
        assert activation.op.rule and activation.op.value
        s = values[activation.entry]
        return bool(activation.op.rule(ieee, activation.op.value(s), s)[0] <= activation.flat_below)
    return (
        not ieee.same(values[activation.out], values[activation.entry])
        or not values[activation.out]
    )


def _flat_units(run: Evidence, weights: Numbers) -> set[int]:
    """The units that are flat on every sample that was seen, by their outputs in the first pass."""
    assert run.replay
    units = _flat_in(run.graph, run.column_of, run.replay.values(run.by_node(weights)))
    # Even with full batches, the first graph of a `fit` may have only some of the rows.
    others = run.track.passes_for_samples() if run.unit == "epoch" else run.other_samples()
    for _, other in others if units else ():
        if replay := other.replay:
            columns, trained = other.shape.column_of, set(run.trained)
            values = replay.values({i: weights[c] for i, c in columns.items() if c in trained})
            flat_there = _flat_in(other.shape.graph, columns, values)
            if not (units := {key: out for key, out in units.items() if key in flat_there}):
                break
    return set(units.values())


def _flat_in(graph: Graph, column_of: dict[int, int], values: list[float]) -> dict[object, int]:
    """The first output of each flat unit, under a key that the unit has in other passes too."""
    found: dict[object, int] = {}
    for depth, layer in enumerate(graph.structure.layers[0]):
        for place, unit in enumerate(() if layer.hinge else layer.units):
            if all(_is_flat(each, values) for each in unit):
                firing = graph.structure.firing_at.get(unit[0].entry)
                weights = [column_of[w] for w in firing.neuron if w in column_of] if firing else []
                found[min(weights, default=(depth, place))] = unit[0].out
    return found
