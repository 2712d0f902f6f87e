"""`explain`: why a gradient has its value, as a sum over paths."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, TypeVar

from autograd.analysis import maths, notation
from autograd.analysis.formatting import count, number, printable
from autograd.analysis.graph import Graph
from autograd.analysis.maths import TEXT, write
from autograd.analysis.paths import PathSum, Trail, cut_between, magnitude, path_sum
from autograd.analysis.shares import Shares, by_iteration, by_sample
from autograd.analysis.steps import BackwardPass, Entry, backward_pass
from autograd.analysis.structure.samples import SHARED
from autograd.capture.engines.dialect import Dialect
from autograd.diagnosis.passes import engine, kinks
from autograd.diagnosis.passes.fact import site_of
from autograd.display import progress
from autograd.display.latex.derivation import no_path, one_gradient
from autograd.display.latex.rows import Latex
from autograd.display.text.chart import bars
from autograd.display.text.steps import (
    defined,
    engine_notice,
    paragraph,
    source_line,
    steps_by_array,
)
from autograd.support.collecting import without_collecting

LONGEST_PATH = 12  # factors that are written out
MOST_SAMPLES = 8  # rows, unless `top` asks for more. The other samples share one row
MANY_PATHS = 10_000  # in a loop with more, the largest few are too small a part to be listed


def explain(root: Any, wrt: Any, top: int = 8, *, dialect: Dialect | None = None) -> Any:
    """∂root/∂wrt as a sum over paths, with the `top` largest. `wrt` is a node or a node's name.

    For a whole array, it is the matrix rules on the way to it, and `.grad` is its gradient.

    >>> from autograd import Value
    >>> x = Value(3.0)
    >>> why = explain(x * x + x, x)
    >>> why.grad, why.path_count, [path.product for path in why.paths]
    (7.0, 3, [3.0, 3.0, 1.0])
    """
    with without_collecting(), progress.shown("following the paths"):
        record = backward_pass(Graph(root, dialect=dialect))
        card = record.graph.array_for(wrt)
        return steps_by_array(record, card) if card else Explanation(record, wrt, top)


@dataclass(frozen=True)
class Path:
    """`nodes` run from the root back to `wrt`. `factors` are the local derivatives between them."""

    nodes: tuple[Any, ...]
    factors: tuple[float, ...]
    product: float


class Explanation:
    """`grad` is the sum of the products of `paths`, plus `remainder` for those left out.

    `by_sample` splits it among the samples of a loss, in the order in which they were computed, and
    `penalty` is what comes from none of them. `by_iteration` splits it among the turns of a loop.
    A list is empty where the graph has no such parts.

    `engine_grad` is None, unless an engine of the user's is wrong. Then it is what that one gives.
    `true_slope` is None, unless kinks make `grad` differ from the slope that the function has.
    """

    def __init__(self, record: BackwardPass, wrt: Any, top: int = 8, notice: bool = True) -> None:
        if top < 0:
            raise ValueError(f"top is the number of paths to show, from 0 up, got {top}")
        graph = record.graph
        graph.require_one_pass()
        target = graph.find(wrt)
        found = PathSum(0.0, 0, []) if target is None else path_sum(record, target, top)
        self._record, self._target = record, target
        self._graph, self._trails = graph, found.largest
        self._entries = [[record.entries[n] for n in trail.steps()] for trail in found.largest]
        self._name = graph.name_of_stranger(wrt) if target is None else graph.names[target]
        self._cut = cut_between(graph, wrt if target is None else graph.nodes[target])

        report = engine.check(record)
        self._notice = engine_notice(record, report) if notice else []

        self.grad = found.grad
        self.engine_grad = None if target is None else report.grads.get(target)
        mismatch = None if target is None else kinks.mismatch(record, target)
        self.true_slope = mismatch.slope if mismatch else None
        self._kink = kinks.fact_of(record, mismatch) if mismatch else None
        nothing = Shares([], None)
        self._samples = nothing if target is None else by_sample(record, target)
        self._turns = nothing if target is None else by_iteration(record, target)
        self.by_sample, self.penalty = self._samples.parts, self._samples.rest or 0.0
        self.by_iteration = self._turns.parts
        self._top = top
        self._is_shared = target is not None and graph.structure.samples.of[target] == SHARED
        self.path_count = found.count
        self.remainder = found.remainder
        self.paths = [
            Path(
                (graph.nodes[graph.root], *(graph.nodes[entry.operand] for entry in entries)),
                tuple(entry.local for entry in entries),
                trail.product,
            )
            for trail, entries in zip(self._trails, self._entries)
        ]

    def latex(self) -> Latex:
        """The derivation, for a math environment. A notebook typesets it."""
        if self._target is None:
            return no_path(self._graph, self._name)
        others = {
            "Your engine gives": self.engine_grad,
            "At this kink, the slope is": self.true_slope,
        }
        notes = [f"{what} {number(x)}." for what, x in others.items() if x is not None]
        return one_gradient(self._record, self._target, self._top, notes)

    def __repr__(self) -> str:
        return "\n".join([*self._notice, self._sum(), *self._about_kinks()])

    def _sum(self) -> str:
        if not self.path_count:
            root = printable(self._graph.names[self._graph.root])
            none = f"no path leads from {printable(self._name)} to {root}"
            return "\n".join([f"{self._derivative()} = 0: {none}.", *self._about_the_cut()])
        in_symbols = [] if self._too_many_paths() else [f"In symbols: {self._in_symbols()}"]
        text = "\n".join([*self._table(), *in_symbols])
        used = set(re.findall(r"\bv\d+\b", text))
        nodes = [i for i, name in enumerate(self._graph.names) if name in used]
        return "\n".join([text, *defined(self._graph, nodes)])

    def _derivative(self) -> str:
        if self._target is not None:
            return write(notation.meaning(self._record, self._target), TEXT)
        return write(notation.derivative(self._graph, self._graph.root, self._name), TEXT)

    def _table(self) -> list[str]:
        paths = count(self.path_count, "path")
        got = self.engine_grad
        theirs = "" if got is None else f" (your engine gives {number(got, 6)})"
        start = f"{self._derivative()} = {number(self.grad, 6)}{theirs}, the sum over"
        split = [*self._by_sample(), *self._by_iteration()]
        if not split:
            return [f"{start} {paths}:", *self._paths(), *self._about_the_cut()]
        rows = [] if self._too_many_paths() else ["By path:", *self._paths()]
        return [f"{start} {paths}.", *split, *rows, *self._about_the_cut()]

    def _too_many_paths(self) -> bool:
        """A long loop has so many that the largest few explain nothing."""
        return bool(self.by_iteration) and self.path_count > MANY_PATHS

    def _by_sample(self) -> list[str]:
        parts, rest = self._samples
        if len(parts) + (rest is not None) < 2 or not self._is_shared:
            return []
        names = self._graph.structure.sample_names
        largest = sorted(range(len(parts)), key=lambda n: -magnitude(parts[n]))
        shown = sorted(largest[: max(self._top, MOST_SAMPLES)])
        rows = [(parts[n], names[n]) for n in shown]
        if others := len(parts) - len(shown):
            left = sum(parts[n] for n in largest[len(shown) :])
            rows.append((left, f"from {count(others, 'other sample')}"))
        rows += [] if rest is None else [(rest, "the penalty, which belongs to no sample")]
        return ["By sample:", *(f"{number(x):>11}  {label}" for x, label in rows)]

    def _by_iteration(self) -> list[str]:
        parts, rest = self._turns
        if not parts:
            return []
        largest = max(range(len(parts)), key=lambda n: abs(parts[n]))
        outside = [] if rest is None else [f"{number(rest):>11}  from outside the loop"]
        most = f"Iteration {largest + 1} adds the most: {number(parts[largest])}."
        return [f"By iteration, from 1 to {len(parts):,}:", *bars(parts), *outside, most]

    def _paths(self) -> list[str]:
        lines, sample_of = [], self._graph.structure.samples.of
        for trail, entries in zip(self._trails, self._entries):
            stops = [printable(self._graph.names[self._graph.root], 40), *map(self._stop, entries)]
            route = " ← ".join(_cut(stops, "…", 8))
            sample = max((sample_of[entry.node] for entry in entries), default=SHARED)
            which = f"  (sample {sample + 1})" if sample >= 0 and len(self.by_sample) > 1 else ""
            lines += [
                f"{number(trail.product):>11}  {route}",
                f"{'':11}  {_factors(trail, entries)}{which}",
            ]
        if others := self.path_count - len(self.paths):
            lines.append(f"{number(self.remainder):>11}  from {count(others, 'other path')}")
        return lines

    def _stop(self, entry: Entry) -> str:
        side = notation.sides(self._graph.values[entry.node])[entry.slot]
        return printable(self._graph.names[entry.operand], 40) + (f"[{side}]" if side else "")

    def _about_the_cut(self) -> list[str]:
        leaf, certain = self._cut
        if leaf is None or (self.path_count and not certain):
            return []
        verb = "cut" if certain else "may have cut"
        said = f"The detach() that made {printable(self._graph.names[leaf])} {verb} a path."
        return [said, *(f"    {line}" for line in source_line(self._graph.sites[leaf]))]

    def _about_kinks(self) -> list[str]:
        if not self._kink:
            return []
        first, *rest = paragraph(f"problem (kink): {self._kink.message}")
        rest += source_line(site_of(self._graph, self._kink))
        return [first, *(f"    {line}" for line in rest)]

    def _in_symbols(self) -> str:
        graph, terms = self._graph, []
        for entries in self._entries:
            factors = (
                notation.local_rule(graph, entry.node, entry.slot)
                or notation.local_derivative(graph, entry.node, entry.slot)
                for entry in entries
            )
            kept = _cut([factor for factor in factors if factor != maths.number(1)], maths.DOTS)
            terms.append(maths.joined("product", "·", kept, empty=1))
        terms += [maths.DOTS] * (self.path_count > len(terms))
        whole = maths.joined("sum", "+", terms, empty=0)
        return f"{self._derivative()} = {write(whole, TEXT)}"


def _factors(trail: Trail, entries: list[Entry]) -> str:
    factors = [write(maths.number(entry.local), TEXT, maths.PRODUCT) for entry in entries]
    if len(factors) > LONGEST_PATH:
        factors = [factor for factor in factors if factor != "1"]
    gap = f"… {count(len(factors) - LONGEST_PATH, 'more factor')} …"
    closed = "  (through a closed gate)" if trail.closed else ""
    return f"= {' × '.join(_cut(factors, gap)) or 1}{closed}"


Item = TypeVar("Item")


def _cut(items: list[Item], gap: Item, most: int = LONGEST_PATH) -> list[Item]:
    return items if len(items) <= most + 1 else [*items[: most // 2], gap, *items[-most // 2 :]]
