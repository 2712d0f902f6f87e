"""The training page: a program's runs, as `static/core/opening.js` and `training/run.js` read."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from autograd.analysis.formatting import count, printable
from autograd.analysis.graph import Graph, dotted
from autograd.analysis.runs.survey import Survey
from autograd.analysis.steps import backward_pass
from autograd.compiler.backends import javascript
from autograd.diagnosis.passes.fact import site_of
from autograd.diagnosis.runs.evidence import Evidence, RunFact
from autograd.diagnosis.runs.verdict import headline
from autograd.display.page import LIMIT, Page
from autograd.display.page.assembly import assemble
from autograd.display.page.content import json_numbers
from autograd.display.page.packing import as_doubles, packed
from autograd.display.page.training_passes import KeptPasses, Parts
from autograd.display.page.training_picture import Picture

MOST_POINTS = 400  # of a loss curve: a chart has no room for more
MOST_GROUPS = 8  # lines in one chart, beyond which their colours are hard to tell apart
FEW_WEIGHTS = 4  # up to this many, each weight gets a line of its own


class ShownRun(NamedTuple):
    evidence: Evidence
    facts: list[RunFact]
    label: str


class TrainingPage(Page):
    """It opens on the `chosen` run. `missed` says where there may be training that it lacks."""

    def __init__(self, runs: Sequence[ShownRun], chosen: ShownRun, missed: str) -> None:
        run = chosen.evidence
        if sum(map(len, run.graph.operands)) > LIMIT.edges:
            raise ValueError(LIMIT.refusal)
        self._quiz, self._record = False, backward_pass(run.graph)
        self._sweep, self._by_array = self._record, False
        length = count(len(runs), "run") if runs[1:] else count(len(run.losses), run.unit)
        self._title = f"Training: {length}"
        # Every run has its curve. Those that can be opened each have a colour of their own.
        ranked = sorted(runs, key=lambda each: (each is not chosen, -len(each.evidence.losses)))
        opened, parts = set(map(id, ranked[:MOST_GROUPS])), Parts()
        data = {
            "runs": [
                _curve(each) | {"inside": _inside(each, parts) if id(each) in opened else None}
                for each in runs
            ],
            "chosen": [each is chosen for each in runs].index(True),
            "missed": missed,
        }
        data["parts"] = parts.values
        self._html = assemble(self._title, data, javascript.operations(parts.operations))


def _curve(run: ShownRun) -> dict[str, Any]:
    track = run.evidence.track
    return {
        "label": run.label,
        "unit": track.unit,
        "loss": _thinned(track.losses),
        "validation": _thinned(track.validation),
        "hasProblem": any(fact.problem for fact in run.facts),
    }


def _inside(shown: ShownRun, parts: Parts) -> dict[str, Any]:
    run, track = shown.evidence, shown.evidence.track
    frames, passes = track.frames, track.passes()
    if not passes:
        raise ValueError("no pass of this run could be read again, so there is no page for it")
    weights = run.learnt or {c for c, i in run.node_of.items() if i in run.graph.where}
    columns = sorted(weights)
    survey = Survey([*passes.values(), *(each for _, each in track.passes_for_samples())], weights)
    picture = Picture(survey, passes, columns)
    kept = KeptPasses(run, shown.facts, passes, columns, picture)
    parts.operations |= picture.operations

    def table(rows: Sequence[Sequence[float]]) -> str:
        """NaN stands for the numbers that a frame lacks."""
        return as_doubles([row[c] if row else math.nan for row in rows for c in columns])

    def line(fact: RunFact) -> str:
        site = site_of(fact.graph, fact.fact)
        return printable(f"{site.place}  {site.text}", 160) if site else ""

    return {
        "lossName": _name_of_the_loss(run.graph),
        "length": len(run.losses),
        "batches": track.batches,
        "steps": packed([frame.step for frame in frames], 1),
        "names": [run.name(c) for c in columns],
        "weights": table([frame.weights for frame in frames]),
        "grads": table([frame.grads for frame in frames]),
        "updates": table([[b - a for a, b in zip(f.weights, f.updated)] for f in frames]),
        "groups": _groups(run, columns),
        "picture": picture.content,
        "headline": headline([run]),
        "experiments": [
            {"label": label, "loss": [[step, *json_numbers([loss])] for step, loss in points]}
            for fact in shown.facts
            for label, points in fact.curves
        ],
        **kept.content(parts),
        "findings": [
            {"kind": each.fact.kind, "problem": each.fact.problem, "message": each.fact.message}
            | {"step": each.step, "line": line(each), "inPass": kept.place_of(each)}
            | {"hasNode": each.fact.node != each.graph.root or each.fact.kind in ("nan", "inf")}
            for each in shown.facts
        ],
    }


def _name_of_the_loss(graph: Graph) -> str:
    """The user's own name for it. A name that we made up would differ from shape to shape."""
    site, label = graph.sites[graph.root], graph.values[graph.root].label
    return printable(label or (site and site.target) or "loss", 20)


def _thinned(losses: list[float]) -> list[list[float | str]]:
    """Fewer points for the curve. Each stretch keeps its extremes, so that no spike is lost."""
    each = math.ceil(2 * len(losses) / MOST_POINTS) or 1
    kept = {0, len(losses) - 1} if losses else set()
    for start in range(0, len(losses), each):
        stretch = range(start, min(start + each, len(losses)))
        kept |= {min(stretch, key=losses.__getitem__), max(stretch, key=losses.__getitem__)}
    return [[step, *json_numbers([losses[step]])] for step in sorted(kept)]


def _groups(run: Evidence, columns: list[int]) -> list[dict[str, Any]]:
    """Group the weights by layer. Without layers, they go singly if few, or else by variable."""
    groups = defaultdict(list)
    for n, column in enumerate(columns):
        path = run.graph.paths[run.node_of[column]] if column in run.node_of else ()
        name = run.track.paths.get(column) or run.name(column)
        table = name.rpartition("[")[0].removesuffix("]").rpartition("[")[0]
        by_variable = table or (name.partition("[")[0] if "[" in name else name.partition(".")[0])
        by_layer = dotted(path[-2:-1] or path)
        groups[run.name(column) if len(columns) <= FEW_WEIGHTS else by_layer or by_variable].append(
            n
        )
    named = list(groups.items())
    if len(named) > MOST_GROUPS:  # the first, the last and some between
        named = [named[round(n * (len(named) - 1) / (MOST_GROUPS - 1))] for n in range(MOST_GROUPS)]
    return [{"name": printable(name, 24), "columns": packed(columns, 1)} for name, columns in named]
