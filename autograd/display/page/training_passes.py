"""A run's kept passes, for the page: each shape once, and each pass's own numbers and findings."""

from __future__ import annotations

import gc
import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from autograd import ops
from autograd.analysis.graph import Graph
from autograd.analysis.runs.passes import Pass, PassShape
from autograd.analysis.steps import backward_pass
from autograd.diagnosis.passes.fact import Fact
from autograd.diagnosis.runs.evidence import Evidence, RunFact
from autograd.diagnosis.table import examine
from autograd.display.page.content import Shared, content, json_numbers, operations_in
from autograd.display.page.packing import as_doubles, packed
from autograd.display.page.training_picture import Picture, diagram_of

# A unit that is flat on one batch may be awake on the next, so only the whole run can say these.
_ABOUT_ALL_SAMPLES = ("dead", "saturated")


class Parts:
    """Whatever many shapes or passes have in common is stored once, and known by its number."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self.operations: set[tuple[ops.Op, int]] = set()
        self._numbers: dict[str, int] = {}

    def number_of(self, part: Any) -> int:
        number = self._numbers.setdefault(json.dumps(part), len(self.values))
        self.values += [part] * (number == len(self.values))
        return number


class KeptPasses:
    """`columns` are those of the run's weights, in the order of the page's tables."""

    def __init__(
        self,
        run: Evidence,
        facts: Sequence[RunFact],
        passes: Mapping[int, Pass],
        columns: list[int],
        picture: Picture,
    ) -> None:
        self._run, self._passes, self._columns, self._picture = run, passes, columns, picture
        self._by_shape: dict[PassShape, list[int]] = defaultdict(list)
        self._facts: dict[int, list[Fact]] = {}
        self._targets: dict[int, list[str]] = {}
        for step, whole in passes.items():
            self._by_shape[whole.shape].append(step)
            graph = whole.graph()
            self._facts[step] = self._own_facts(step, graph)
            if diagram_of(whole.shape, columns):
                self._targets[step] = [target.text for target in graph.structure.targets]
            del graph
            gc.collect(0)  # the collector is paused, and each of these graphs can take 100 MB
        self._places = {id(fact): self._attach(fact) for fact in facts}

    def _own_facts(self, step: int, graph: Graph) -> list[Fact]:
        track = self._run.track
        for _, examined, facts in filter(None, (track.broken, track.faulty)):
            if graph is examined:
                return list(facts)
        is_first = graph is track.first.graph
        facts = track.first.facts if is_first else examine(backward_pass(graph), is_paused=False)
        is_whole = self._picture.has_all_samples(step)
        return [fact for fact in facts if is_whole or fact.kind not in _ABOUT_ALL_SAMPLES]

    def _attach(self, found: RunFact) -> tuple[int, int]:
        """Put a finding of the run among those of the pass where it begins. A wrong rule is wrong
        in every pass. Returns that pass's step, and the finding's place among its findings."""
        begins = min(self._passes, key=lambda step: abs(step - found.step))
        for step in self._passes if found.fact.kind == "engine" else [begins]:
            facts, node = self._facts[step], self._node_in(self._passes[step].shape, found)
            same = [n for n, fact in enumerate(facts) if fact.kind == found.fact.kind]
            place = next((n for n in same if facts[n].node == node), len(facts))
            facts[place : place + 1] = [replace(found.fact, node=node)]
            if step == begins:
                result = step, place
        return result

    def _node_in(self, shape: PassShape, found: RunFact) -> int:
        """The finding's node in this shape, or failing that its root."""
        graph, node = found.graph, found.fact.node
        if graph.keys is shape.graph.keys:
            return node
        if node == graph.root:
            return shape.graph.root
        if node in self._run.column_of and graph is self._run.graph:
            leaves = {column: i for i, column in shape.column_of.items()}
            return leaves.get(self._run.column_of[node], shape.graph.root)

        def maker(graph: Graph, i: int) -> object:
            return graph.values[i].op.name, graph.paths[i], graph.sites[i]

        same = (i for i in range(len(shape.graph)) if maker(shape.graph, i) == maker(graph, node))
        return next(same, shape.graph.root)

    def place_of(self, fact: RunFact) -> tuple[int, int]:
        return self._places[id(fact)]

    def content(self, parts: Parts) -> dict[str, Any]:
        """The passes are stored by column: each list has an item for each pass."""
        shapes, shape_of, findings = list[Any](), {}, {}
        for shape, steps in self._by_shape.items():
            facts = dict.fromkeys(fact for step in steps for fact in self._facts[step])
            place = {fact: n for n, fact in enumerate(facts)}
            for step in steps:
                shape_of[step] = len(shapes)
                findings[step] = [place[fact] for fact in self._facts[step]]
            shapes.append(self._shape(shape, steps, list(facts), parts))

        def details(step: int) -> dict[str, Any]:
            return {
                "findings": findings[step],
                "targets": self._targets.get(step, []),
                "part": self._passes[step].part,
                "isOwn": not self._passes[step].numbers,
                **self._picture.of_pass(step),
            }

        # A program that died inside an operation has a last pass, but no loss for it.
        steps, losses = list(self._passes), self._run.losses
        return {
            "shapes": shapes,
            "lastShape": shape_of[steps[-1]],
            "passes": {
                "step": packed(steps, 1),
                "shape": packed([shape_of[step] for step in steps], 1),
                "details": packed([parts.number_of(details(step)) for step in steps], 1),
                "loss": json_numbers(
                    losses[step] if step < len(losses) else math.nan for step in steps
                ),
            },
        }

    def _shape(
        self, shape: PassShape, steps: list[int], facts: list[Fact], parts: Parts
    ) -> dict[str, Any]:
        """Its passes' numbers are stored only where they differ, and equal ones only once."""
        rows = [self._passes[step].numbers for step in steps]
        series: dict[str, int] = {}
        varying, kept = {}, list[Sequence[float]]()
        if any(rows) and (replay := shape.replay):
            columns = zip(replay.numbers, *(row or replay.numbers for row in rows))
            for node, column in zip(replay.given, columns):
                if len(set(column)) > 1:
                    varying[node] = series.setdefault(as_doubles(column), len(series))
                    kept += [column[1:]] * (varying[node] == len(kept))
        shared = Shared(diagram_of(shape, self._columns), varying)
        data = content(backward_pass(shape.graph), facts, shared=shared)
        parts.operations |= operations_in(shape.graph)
        leaves = {c: i for i, c in shape.column_of.items()}
        data["columns"] = packed([leaves.get(c, -1) for c in self._columns], 1)
        return {
            "data": {key: parts.number_of(part) for key, part in data.items()},
            "numbers": as_doubles([x for row in zip(*kept) for x in row]),
            "count": len(kept),
        }
