"""What `diagnose` looks for, a file for each family of faults."""

from __future__ import annotations

from collections.abc import Sequence

from autograd.analysis.checks import bookkeeping, drift, flat, nonfinite, zeros
from autograd.analysis.checks.fact import Fact
from autograd.analysis.checks.layers import layers_of
from autograd.analysis.steps import BackwardPass


def examine(record: BackwardPass, must_be_zero: Sequence[int] | None = None) -> list[Fact]:
    """Problems first. `must_be_zero` lists the parameters, if backward() is just about to run."""
    facts = nonfinite.check(record)
    # Each check assumes that the earlier ones passed, so that one cause gives one finding.
    if not _any_problem(facts):
        layers, depths = layers_of(record.graph)
        facts += flat.check(record, layers)
        if not _any_problem(facts):
            facts += zeros.check(record, layers)
        if not _any_problem(facts):
            facts += drift.check(record, depths)
    facts += (stale := bookkeeping.stale(record.graph))
    # Another engine's closures read the new numbers, so a stale pass's totals are not known.
    if not (stale and record.graph.foreign and must_be_zero is None):
        facts += bookkeeping.accumulated(record, must_be_zero)
    return sorted(facts, key=lambda fact: not fact.problem)


def _any_problem(facts: list[Fact]) -> bool:
    return any(fact.problem for fact in facts)
