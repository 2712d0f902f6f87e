"""`engine`: another engine has a wrong rule, or a wrong `backward()`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from autograd.analysis.formatting import number, printable, raised
from autograd.analysis.graph import Graph
from autograd.analysis.steps import BackwardPass, backward_pass
from autograd.capture.engines.observing import Observation
from autograd.capture.programs.recorder import Failure
from autograd.diagnosis.passes.fact import Fact, computation, name, reachable
from autograd.diagnosis.rules.check.marking import wrong_reflections
from autograd.diagnosis.rules.fault import Fault
from autograd.diagnosis.rules.graph import Rules, judge_backward


class EngineReport(NamedTuple):
    facts: list[Fact]
    grads: dict[int, float]  # what the engine gives the leaves, where that is not the truth
    notes: Sequence[Fact] = ()


_reports: WeakKeyDictionary[Graph, EngineReport] = WeakKeyDictionary()


def check(record: BackwardPass) -> EngineReport:
    """This runs the engine's whole backward pass, so it is done only once for each graph."""
    if record.graph not in _reports:
        _reports[record.graph] = _check(record)
    return _reports[record.graph]


def problems_in(graph: Graph) -> list[Fact]:
    """The problems alone. A graph that has been checked before needs no paused program."""
    return (_reports.get(graph) or check(backward_pass(graph))).facts


def _check(record: BackwardPass) -> EngineReport:
    graph, mirror = record.graph, record.graph.mirror
    if not (graph.foreign or mirror.observed) or isinstance(graph.nodes[graph.root], Failure):
        return EngineReport([], {})
    rules, index = Rules(mirror), {id(node): i for i, node in enumerate(graph.nodes)}
    faults = [
        replace(fault, message=_said(graph, index, fault, seen))
        for fault, seen in rules.faults()
        if id(fault.node) in index
    ]
    lines = {fault.position for fault in faults}
    faults += [fault for fault in rules.found_by_check() if fault.position not in lines]
    explained = bool(faults or rules.are_inexact)
    in_backward, grads = judge_backward(record, explained) if graph.foreign else (None, {})
    if in_backward:
        is_a_wrong_total = grads and not explained and in_backward.mistake != "seed"
        faults.append((is_a_wrong_total and _unlisted(graph, index, rules)) or in_backward)

    def place(node: object) -> int:
        return index.get(id(node), graph.root)

    facts, notes = [], []
    for fault in faults:
        i = place(fault.node)
        message = fault.sentence + _outcome(record, grads, i)
        facts.append(Fact("engine", True, i, message, fault.position))
    for node, note in rules.notes_on_clipping(lambda v: _called(graph, place(v)))[:1]:
        notes.append(Fact("engine", False, place(node), note))
    for fault in wrong_reflections(mirror.reader) if graph.foreign else ():
        message = (
            f"Your engine's {fault.op} is wrong when a plain number stands on its left. "
            f"{fault.sentence} The graph cannot show whether your program does that."
        )
        notes.append(Fact("engine", False, graph.root, message, fault.position))
    return EngineReport(facts, grads if facts else {}, notes)


def _unlisted(graph: Graph, index: dict[int, int], rules: Rules) -> Fault | None:
    """An operand that is not listed does harm only if there are nodes behind it."""
    for node, operand in rules.unlisted_operands():
        if graph.mirror.reader.operands(operand):
            message = (
                f"{name(graph, index[id(node)])} uses {name(graph, index[id(operand)])} but does "
                "not list it among its operands, so backward() can miss what lies behind it"
            )
            return replace(rules.unlisted(node), message=message)
    return None


def _outcome(record: BackwardPass, grads: dict[int, float], origin: int) -> str:
    """One wrong gradient that a fault at `origin` can explain, because its leaf lies behind it."""
    graph = record.graph
    behind = reachable(graph, lambda *_: True, origin)
    for i, got in grads.items():
        if behind[i]:
            true, given = Fault(expected=record.grads[i], got=got).numbers
            return (
                f" Your engine gives {name(graph, i)} the gradient {given}, and the true one is "
                f"{true}."
            )
    return ""


def _called(graph: Graph, i: int) -> str:
    op = graph.values[i].op
    return printable(op.symbol or op.name, 30) or "this operation"


def _said(graph: Graph, index: dict[int, int], fault: Fault, seen: Observation) -> str:
    i = index[id(fault.node)]
    rule = f"The rule for {_called(graph, i)}"
    if fault.symptom == "node gradient":
        return f"{rule} is wrong: {fault.message}"
    if fault.error:
        return f"{rule} raises {raised(fault.error)} at {computation(graph, i)}"
    if fault.mistake == "overwrite":
        return f"{rule} replaces its operand's gradient, where it should add to it with +="
    expected, got = fault.numbers
    if fault.mistake == "upstream":
        shown = f": from {number(fault.upstream)} it should pass on {expected}, but passes on {got}"
        shown = shown if fault.symptom == "not proportional" else ""
        return f"{rule} does not multiply by the gradient of its own result{shown}"
    j = index.get(id(seen.operands[fault.slot]))
    operand = "its operand" if j is None else name(graph, j)
    found = f"the local derivative for {operand} should be {expected}"
    if fault.mistake == "missing":
        return f"{rule} passes nothing on: at {computation(graph, i)}, {found}. Was it attached?"
    what = "has the wrong sign" if fault.mistake == "sign" else "is wrong"
    return f"{rule} {what}: at {computation(graph, i)}, {found}, but is {got}"
