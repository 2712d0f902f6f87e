"""The marks for work that has no engine: a training script, or else forward and backward pairs."""

from __future__ import annotations

import contextlib
import io
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from autograd.capture.by_hand.loading import recording_with, rewritten_for_now
from autograd.capture.by_hand.recording import Recording
from autograd.capture.by_hand.rewriting import rewritten
from autograd.capture.by_hand.shield import shielded
from autograd.capture.engines.trying import trying
from autograd.capture.programs.by_hand import Work
from autograd.capture.programs.pairs import pairs_in
from autograd.capture.programs.submission import load_definitions
from autograd.diagnosis.rules.by_hand.attempt import Attempt, Outcome
from autograd.diagnosis.rules.by_hand.pairs import PairsReport
from autograd.diagnosis.rules.by_hand.scripts import ScriptRun
from autograd.diagnosis.rules.by_hand.training import Verdict
from autograd.diagnosis.rules.by_hand.ways import best_attempt, given_way, guessed_ways, ways_for
from autograd.diagnosis.rules.check.report import (
    ENGINE,
    NOT_TRIED,
    PAIRS,
    SCRIPT,
    UNTRIED,
    Marks,
    Row,
    unmarked,
)
from autograd.diagnosis.rules.check.rubric import Rubric


class Marked(NamedTuple):
    marks: Marks
    verdict: Verdict | None = None  # the one to draw: the first with a fault, or else the first


def mark_by_hand(work: Work, rubric: Rubric, arguments: Sequence[str] = ()) -> Marked | None:
    """None if the work shows no sign of a backward pass. It changes how imports work."""
    forwards = {x.full_name for file in work.files for x in pairs_in(work.project.source(file))}
    runs = [] if rubric else [ScriptRun(file, arguments, forwards) for file in work.programs]
    if judged := [run for run in runs if run.verdicts]:
        return _of_scripts(judged, work)
    doubts = [doubt for run in runs for doubt in run.doubts]
    failures = [run.failure for run in runs if run.failure]
    verdict = _of_pairs(work, runs)
    if any(row.mark is not None for row in verdict.rows):
        trouble = next(iter([*doubts, *failures]), None)
        verdict.notes += [f"Its training was not checked. {trouble}"] if trouble else []
        verdict.rows = _required(verdict.rows, rubric)
        return Marked(_marks(work.name, PAIRS, [verdict], is_whole=not trouble), verdict)
    if reasons := doubts[:1] or failures[:1] or verdict.notes[:1]:
        # A program that fails early may have an engine that we did not recognise.
        return Marked(
            replace(
                unmarked(reasons[0], work.name), form=ENGINE if failures and not doubts else SCRIPT
            )
        )
    return None


def mark_pair(forward: Any, backward: Any, given: Sequence[Any]) -> Marks:
    name = getattr(forward, "__name__", "it").removesuffix("_forward")
    owner = getattr(forward, "__self__", None)
    name = type(owner).__name__ if owner is not None else name
    report, recording = PairsReport(None), Recording()
    ways = [given_way(forward, backward, given, {})] if given else guessed_ways(forward, backward)
    with rewritten_for_now(recording, [forward, backward]):
        found = best_attempt(recording, ways)
    if given and found.outcome is Outcome.NO_FORWARD and found.error:
        raise found.error
    report.add(name, found, backward)
    return _marks(name, PAIRS, [report.verdict])


def _marks(name: str, form: str, verdicts: Sequence[Verdict], is_whole: bool = True) -> Marks:
    rows = tuple(row for each in verdicts for row in each.rows)
    faults = {(x.position, x.op): x for each in verdicts for x in each.faults}
    notes = sorted(
        dict.fromkeys(x for each in verdicts for x in each.notes),
        key=lambda x: not x.startswith("Examined"),
    )
    is_complete = is_whole and not any(row.backward in (NOT_TRIED, "absent") for row in rows)
    status = "faulty" if faults else "right" if is_complete else "incomplete"
    needs_a_person = not any(row.weight for row in rows)
    return Marks(name, status, rows, (*faults.values(),), (*notes,), needs_a_person, form=form)


def _of_scripts(runs: list[ScriptRun], work: Work) -> Marked:
    """A folder may hold several programs. They all count, as the trainings in one file do."""
    verdicts = [verdict for run in runs for verdict in run.verdicts]
    doubts = [f"Another training was not checked. {x}" for run in runs for x in run.doubts]
    name = runs[0].path.name if len(runs) == 1 else work.name
    marks = _marks(name, SCRIPT, verdicts, is_whole=not doubts)
    ran = [f"These were run: {', '.join(run.path.name for run in runs)}."] * (len(runs) > 1)
    shown = next((each for each in verdicts if each.faults), verdicts[0])
    return Marked(replace(marks, notes=(*marks.notes, *doubts[:1], *ran)), shown)


def _of_pairs(work: Work, runs: list[ScriptRun]) -> Verdict:
    calls = {name: call for run in runs for name, call in run.trainings.calls.items()}
    report, recording = PairsReport(str(work.path)), Recording()
    with (
        recording_with(recording, work.project.top),
        shielded(work.project.top),
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        for file in work.files:
            source = work.project.source(file)
            pairs = [x for x in pairs_in(source) if work.project.wanted in (None, x.name)]
            module = load_definitions(file, source, "", work.path, rewritten) if pairs else None
            for pair in pairs:
                if not pair.forward:
                    report.add(pair.name, Attempt(Outcome.UNCLEAR, "its forward function"), None)
                    continue
                call = calls.get(pair.full_name)
                with trying() as loading:
                    backward = getattr(
                        getattr(module, pair.cls) if pair.cls else module, pair.backward
                    )
                    ways = list(ways_for(pair, module, call))
                if loading.error:
                    report.add(pair.name, Attempt(Outcome.NO_FORWARD, error=loading.error), None)
                else:
                    report.add(pair.name, best_attempt(recording, ways), backward)
    return report.verdict


def _required(rows: list[Row], rubric: Rubric) -> list[Row]:
    """With a rubric, only the pairs that it names count, and one that is not there is absent."""
    if not rubric:
        return rows
    weights = {name.lower(): 1.0 if x is None else x for name, x in rubric.items()}
    pair_of = {row: row.op.partition(":")[0].lower() for row in rows}
    absent = [Row(name, UNTRIED, "absent", 0.0) for name in weights if name not in pair_of.values()]
    pair_of |= {row: row.op for row in absent}
    return [
        row._replace(weight=(row.weight or 1) * weights.get(name, 0))
        for row, name in pair_of.items()
    ]
