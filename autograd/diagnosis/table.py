"""The one table of what stepgrad looks for, in a single pass and in a whole training run.

The rows are tried from the top. A row that finds a problem *explains* some rows below it, which
are then skipped: they could only find its symptoms. So one cause gives one problem.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from autograd.analysis.runs.watcher import Watcher
from autograd.analysis.steps import BackwardPass, backward_pass
from autograd.capture.programs.recorder import Recorder
from autograd.diagnosis import accumulated, stale
from autograd.diagnosis.passes import drift, engine, flat, kinks, nonfinite, zeros
from autograd.diagnosis.passes.fact import Fact
from autograd.diagnosis.runs import bookkeeping, curve, data, layers, losses, model, updates
from autograd.diagnosis.runs.evidence import Evidence, RunFact
from autograd.diagnosis.runs.experiments import causes


class OnePass:
    """What the checks of a pass share."""

    def __init__(self, record: BackwardPass, is_paused: bool) -> None:
        self.record, self.structure = record, record.graph.structure
        report = engine.check(record) if is_paused else engine.EngineReport([], {})
        self.faults, _, self.notes = report
        # The other checks see the true derivatives, not the engine's, so they need to know them.
        self.is_known = all(record.graph.values[fault.node].op.rule for fault in self.faults)


class InPass(NamedTuple):
    name: str
    find: Callable[[OnePass], list[Fact]]
    explains: Sequence[str] = ()


class InRun(NamedTuple):
    name: str
    find: Callable[[Evidence], list[RunFact]]
    explains: Sequence[str] = ()


_GRADIENTS = ("nonfinite", "flat", "zeros", "drift", "stale", "accumulated")
# These are read from how the run went, so any fault that is seen directly would explain them.
_SYMPTOMS = ("update", "cause", "nonfinite", "flat", "plateau")
# These are faults of the code itself, which show in its first steps.
_CERTAIN = ("engine", "accumulated")

TABLE: tuple[InPass | InRun, ...] = (
    InPass(
        "unknown rule", lambda p: [] if p.is_known else p.faults, ("engine", "kink", *_GRADIENTS)
    ),
    InPass("engine", lambda p: p.faults, ("accumulated",)),
    InPass("engine", lambda p: list(p.notes)),
    InPass("nonfinite", lambda p: nonfinite.check(p.record), ("kink", "flat", "zeros", "drift")),
    InPass("kink", lambda p: kinks.check(p.record)),
    InPass(
        "flat",
        lambda p: flat.check(p.record, p.structure.layers[0], kinks.blamed(p.record)),
        ("zeros", "drift"),
    ),
    InPass("zeros", lambda p: zeros.check(p.record, p.structure.layers[0]), ("drift",)),
    InPass("drift", lambda p: drift.check(p.record, p.structure.layers[1])),
    InPass("stale", lambda p: stale.in_pass(p.record.graph)),
    InPass("accumulated", lambda p: [] if p.notes else accumulated.in_pass(p.record)),
    InRun("engine", layers.wrong_engine, ("accumulated", *_SYMPTOMS)),
    InRun("growing", bookkeeping.growing, ("stale", "accumulated", *_SYMPTOMS)),
    InRun("stale", stale.in_run, ("accumulated", *_SYMPTOMS)),
    InRun("accumulated", accumulated.in_run, _SYMPTOMS),
    InRun("symmetric", model.symmetric, ("shared", "constant", *_SYMPTOMS)),
    InRun("detached", bookkeeping.detached, ("constant", "data", *_SYMPTOMS)),
    InRun("constant", model.constant, ("loss", *_SYMPTOMS)),
    InRun("loss", losses.wrong_loss, _SYMPTOMS),
    InRun("rule", updates.wrong_rule, ("frozen", *_SYMPTOMS)),
    InRun("unused", data.lost_gradients, ("frozen", *_SYMPTOMS)),
    InRun("frozen", bookkeeping.frozen, _SYMPTOMS),
    InRun("unused", data.overwritten_loss, _SYMPTOMS),
    InRun("unused", data.dwindling, _SYMPTOMS),
    InRun("data", data.mismatched, _SYMPTOMS),
    InRun("shared", model.shared, _SYMPTOMS),
    InRun("update", updates.ascending, _SYMPTOMS),
    InRun("update", updates.wrong_moves, _SYMPTOMS[1:]),
    InRun("cause", causes.cause, _SYMPTOMS[2:]),
    InRun("nonfinite", layers.not_finite, _SYMPTOMS[3:]),
    InRun("flat", layers.flat_or_fading, _SYMPTOMS[4:]),
    InRun("plateau", model.stuck_at_zero, ("plateau",)),
    InRun("plateau", data.unrelated, ("plateau",)),
    InRun("plateau", causes.no_cause),
    InRun("overfitting", curve.overfitting),
    InRun("made anew", bookkeeping.made_anew),
)


def examine(record: BackwardPass, is_paused: bool = True) -> list[Fact]:
    """What is wrong with one pass. Problems come before notes.

    An engine's rules read its nodes, so they can be judged only while its program is paused there.
    """
    return _look_for(InPass, OnePass(record, is_paused))


def examine_run(run: Evidence) -> list[RunFact]:
    """What is wrong with a training run. Problems come before notes."""
    facts: list[RunFact] = _look_for(InRun, run)
    problems = {each.fact.kind for each in facts if each.problem}
    return [each for each in facts if each.problem or each.fact.kind not in problems]


def certain_already(run: Evidence) -> list[RunFact]:
    """The problems of an unfinished run that no later step can explain away."""
    last = max(n for n, row in enumerate(TABLE) if row.name in _CERTAIN)
    facts: list[RunFact] = _look_for(InRun, run, TABLE[: last + 1])
    return [each for each in facts if each.problem and each.fact.kind in _CERTAIN]


def _look_for(
    scope: type[InPass | InRun], subject: Any, rows: Sequence[InPass | InRun] = TABLE
) -> list[Any]:
    facts: list[Fact | RunFact] = []
    explained: set[str] = set()
    for row in rows:
        if isinstance(row, scope) and row.name not in explained:
            facts += (found := row.find(subject))
            if any(fact.problem for fact in found):
                explained.update(row.explains)
    return sorted(facts, key=lambda fact: not fact.problem)


def new_watcher(
    model: object = None, most_steps: int | None = None, recorder: Recorder | None = None
) -> Watcher:
    """A recorder of runs that has its passes examined while the program is paused."""
    return Watcher(
        lambda graph: examine(backward_pass(graph)),
        lambda graph: nonfinite.check(backward_pass(graph)),
        engine.problems_in,
        model,
        most_steps,
        recorder,
    )
