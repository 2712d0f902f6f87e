"""`diagnose`: what is wrong with a graph, and where it starts."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from autograd.analysis.formatting import count
from autograd.analysis.graph import Graph
from autograd.analysis.source import Site
from autograd.analysis.steps import BackwardPass, backward_pass
from autograd.capture.engines.dialect import Dialect
from autograd.capture.programs.notebook import split_cell
from autograd.diagnosis.passes.fact import Fact, site_of
from autograd.diagnosis.table import examine
from autograd.display import progress
from autograd.display.text.steps import paragraph, source_line
from autograd.support.collecting import without_collecting

MOST_SHOWN = 12  # about one screen of findings


def diagnose(root: Any, *, dialect: Dialect | None = None) -> Findings:
    """The problems in the graph behind `root`, then the notes. A healthy graph has no problem.

    >>> from autograd import Value
    >>> (finding,) = diagnose(Value(-1.0).log() ** 2)
    >>> finding.kind, finding.severity, finding.node._op
    ('nan', 'problem', 'log')
    """
    with without_collecting(), progress.shown("examining the graph"):
        return findings_in(backward_pass(Graph(root, dialect=dialect)))


@dataclass(frozen=True, repr=False)
class Finding:
    """`node` is the origin. `file` and `line` are None where its source is not known."""

    kind: str
    severity: str  # "problem" or "note"
    node: Any
    file: str | None
    line: int | None
    message: str
    _site: Site | None = field(compare=False)
    _key: str = field(compare=False)  # the node's name in JSON
    cell: int | None = None  # in a notebook's file, where `line` counts within the cell
    step: int | None = None  # in a training run, where it begins, from 1
    run: str | None = None  # the label of that run, if the program had several

    def __repr__(self) -> str:
        where = f" in the run “{self.run}”" if self.run else ""
        said = paragraph(f"{self.severity} ({self.kind}){where}: {self.message}")
        return "\n    ".join([*said, *source_line(self._site)])


class Findings(tuple[Finding, ...]):
    ALL_CLEAR = "No problems found. That was one pass: to check a whole training run, use watch."

    def __repr__(self) -> str:
        lines = [] if any(each.severity == "problem" for each in self) else [self.ALL_CLEAR]
        lines += map(repr, self[:MOST_SHOWN])
        if len(self) > MOST_SHOWN:
            lines.append(f"… and {count(len(self) - MOST_SHOWN, 'more finding')}")
        return "\n".join(lines)


def findings_in(record: BackwardPass) -> Findings:
    return Findings(finding_from(record.graph, fact) for fact in examine(record))


def finding_from(graph: Graph, fact: Fact, step: int | None = None) -> Finding:
    node, site, key = graph.nodes[fact.node], site_of(graph, fact), graph.keys[fact.node]
    severity = "problem" if fact.problem else "note"
    (file, cell), line = (split_cell(site.file), site.line) if site else ((None, None), None)
    return Finding(fact.kind, severity, node, file, line, fact.message, site, key, cell, step)
