"""`steps`: a pass of the chain rule as lines of text."""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, overload

from rich.cells import cell_len, set_cell_size

from autograd.analysis import notation
from autograd.analysis.arrays.cards import Card
from autograd.analysis.formatting import count, number, printable
from autograd.analysis.graph import Graph
from autograd.analysis.maths import TEXT, write
from autograd.analysis.source import Site
from autograd.analysis.steps import BackwardPass, Sweep, backward_pass, sweep
from autograd.capture.engines.dialect import Dialect
from autograd.diagnosis.passes import engine
from autograd.diagnosis.passes.engine import EngineReport
from autograd.diagnosis.passes.fact import name, site_of
from autograd.display import progress
from autograd.display.latex.derivation import whole_pass
from autograd.display.latex.rows import Latex
from autograd.support.collecting import without_collecting

NARROWEST, WIDEST = 40, 96  # columns, for a paragraph

MOST_SHOWN = 30  # steps, which is about one screen
MOST_DEFINED = 12  # made-up names, so that their definitions do not bury the result


def steps(
    root: Any, *, by: str = "scalar", tangent: Any = None, dialect: Dialect | None = None
) -> Any:
    """The backward pass from `root`, a step for each edge, in the order that `backward()` uses.

    With `tangent`, which is a node or a node's name, it is forward mode from that node instead.
    With `by="array"`, a step is one matrix rule.

    >>> from autograd import Value
    >>> w, x = Value(-3.0, label="w"), Value(2.0, label="x")
    >>> n = w * x
    >>> L = n / 2
    >>> step = steps(L)[1]
    >>> step.operand is w, step.upstream, step.local, step.contribution, step.total
    (True, 0.5, 2.0, 1.0, 1.0)
    >>> [step.total for step in steps(L, tangent=w)]
    [2.0, 2.0, 1.0]
    """
    with without_collecting(), progress.shown("writing down the steps"):
        graph = Graph(root, dialect=dialect)
        if graph.is_shown_by_array(by, needs_scalars=tangent is not None):
            return steps_by_array(backward_pass(graph))
        return Steps(sweep(graph, tangent))


def steps_by_array(record: BackwardPass, wrt: Card | None = None) -> Any:
    from autograd.display.text.array_steps import ArraySteps  # it loads NumPy

    return ArraySteps(record, wrt, engine_notice(record, engine.check(record)))


@dataclass(frozen=True, repr=False)
class Step:
    """`operand`'s gradient grows by `contribution` = `upstream` × `local`, to `total`.

    In forward mode it is `node`'s tangent that grows, and `upstream` is `operand`'s tangent.
    """

    node: Any
    operand: Any
    upstream: float
    local: float
    contribution: float
    total: float
    _record: Sweep = field(compare=False)
    _number: int

    def __repr__(self) -> str:
        site = self._record.graph.sites[self._record.entries[self._number].node]
        return "\n    ".join([chain_rule(self._record, self._number), *source_line(site)])


class Steps(Sequence[Step]):
    def __init__(self, record: Sweep, notice: bool = True) -> None:
        record.graph.require_one_pass()
        self._record, self._backward = record, record.backward
        self._engine = engine.check(self._backward)
        self._notice = engine_notice(self._backward, self._engine) if notice else []

    def latex(self) -> Latex:
        """The whole pass as a derivation, for a math environment. A notebook typesets it."""
        notes = ["Your engine has a fault. This is the true calculation."]
        return whole_pass(self._record, notes if self._engine.facts else ())

    def __len__(self) -> int:
        return len(self._record.entries)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        if isinstance(index, slice):
            return [self[n] for n in range(len(self))[index]]
        entry, nodes = self._record.entries[index], self._record.graph.nodes
        return Step(
            *(nodes[entry.node], nodes[entry.operand]),
            *(entry.upstream, entry.local, entry.contribution, entry.total),
            *(self._record, index % len(self)),
        )

    def __repr__(self) -> str:
        record, lines, last_source = self._record, list(self._notice), None
        lines += [forward_start(record)] if record.is_forward else []
        for n in range(len(self)):
            if n == MOST_SHOWN:
                lines.append(f"… and {count(len(self) - n, 'more step')}: index or slice for them")
                break
            source = source_line(record.graph.sites[record.entries[n].node])
            lines += source if source != last_source else []
            lines.append(f"{n + 1:4}. {chain_rule(record, n)}")
            last_source = source
        shown = (i for entry in record.entries[:MOST_SHOWN] for i in (entry.node, entry.operand))
        lines += defined(record.graph, sorted(shown))
        lines += _tangents(record) if record.is_forward else []
        backward = self._backward
        for i, got in list(self._engine.grads.items())[:MOST_SHOWN]:
            true = (
                f"{write(notation.running_total(backward, i), TEXT)} = {number(backward.grads[i])}"
            )
            lines.append(f"{true}, but your engine gives {number(got)}")
        return "\n".join(lines) or "No steps: the root is a leaf."


def chain_rule(record: Sweep, n: int) -> str:
    """Step `n` in symbols, with the local rule, then in numbers."""
    remarks = (f"  ({each})" for each in notation.remarks(record, n))
    return write(notation.chain_rule(record, n), TEXT) + "".join(remarks)


def forward_start(record: Sweep) -> str:
    seed = write(notation.running_total(record, record.seed), TEXT)
    others = ", and every other leaf's is 0" * (set(record.graph.leaves) != {record.seed})
    return f"Forward mode from {name(record.graph, record.seed)}: {seed} = 1{others}."


def _tangents(record: Sweep) -> list[str]:
    """Each node's value beside its tangent, as the textbooks list them, and then the result."""
    graph = record.graph
    nodes = sorted(range(len(graph)), key=lambda i: (bool(graph.operands[i]), graph.born[i]))
    rows = [("node", "value", "tangent")] + [
        (name(graph, i), number(graph.values[i].data), number(record.derivatives[i]))
        for i in nodes[:MOST_SHOWN]
    ]
    widest = max(cell_len(row[0]) for row in rows)
    table = [f"{set_cell_size(node, widest)} {x:>10} {dx:>10}" for node, x, dx in rows]
    result = write(notation.meaning(record, graph.root), TEXT)
    return [*table * (len(nodes) <= MOST_SHOWN), f"{result} = {number(record.derivatives[-1], 6)}"]


def defined(graph: Graph, nodes: list[int]) -> list[str]:
    """What the names that we made up stand for."""
    found = notation.definitions(graph, nodes)
    found = found if len(found) <= MOST_DEFINED else [*found[:MOST_DEFINED], "…"]
    return [f"{'where' if not n else '':5} {line}" for n, line in enumerate(found)]


def source_line(site: Site | None) -> list[str]:
    """The site's place and source as a list of one line, which is empty if there is no site."""
    return [f"{printable(site.place)}  {printable(site.text, 120)}".rstrip()] if site else []


def paragraph(text: str) -> list[str]:
    """Its lines leave room for an indent, even in a narrow terminal."""
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else WIDEST
    width = max(NARROWEST, min(WIDEST, columns)) - len("    ")
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)


def engine_notice(record: BackwardPass, report: EngineReport) -> list[str]:
    """The lines that say what is wrong with the user's engine. None if it is right."""
    graph, lines = record.graph, []
    for fact in report.facts:
        first, *rest = paragraph(f"problem (engine): {fact.message}")
        lines += [first, *(f"    {line}" for line in rest + source_line(site_of(graph, fact)))]
    return [*lines, "What follows is the true calculation."] if lines else []
