"""What a page needs in order to be a quiz. `static/quiz/questions.js` makes the questions."""

from __future__ import annotations

from typing import Any

from autograd import ops
from autograd.analysis.draws import practice_draws
from autograd.analysis.graph import Graph
from autograd.analysis.replay import unrepeatable
from autograd.analysis.steps import Sweep
from autograd.analysis.structure.network import Network
from autograd.display.paper.figure import TooBig
from autograd.display.paper.sheet import Sheets, gaps

MOST_STEPS = 200
MOST_WEIGHTS, WIDEST_LAYER = 400, 16
# Saved progress depends on the order in which a page lists the operations: see `released.py`.
_FIRST = (ops.ADD, ops.MUL, ops.TANH, ops.RELU, ops.SUB, ops.DIV, ops.POW)
_IN_RELEASED_ORDER = list(dict.fromkeys([*_FIRST, *ops.TABLE.values()]))


def quizzed_network(graph: Graph) -> Network | None:
    """One that is small enough for its sums to be worked by hand."""
    network = None if graph.arrays else graph.structure.network
    if network and network.is_worth_drawing and max(network.sizes) <= WIDEST_LAYER:
        return network if len(network.parameters) <= MOST_WEIGHTS else None
    return None


def refuse_too_long(graph: Graph, way_on: str, by_edge: bool) -> None:
    """`by_edge` says that it cannot be asked neuron by neuron, as in forward mode."""
    if (steps := sum(map(len, graph.operands))) > MOST_STEPS and by_edge:
        raise ValueError(
            f"a quiz by scalar edges holds up to {MOST_STEPS} steps, and this graph has {steps:,}. "
            f"{way_on}"
        )
    if steps > MOST_STEPS and not quizzed_network(graph):
        raise ValueError(
            f"a quiz holds up to {MOST_STEPS} steps, or a network of up to {MOST_WEIGHTS} weights "
            f"in layers up to {WIDEST_LAYER} wide, and this graph has {steps:,} steps. {way_on}"
        )


def quiz_content(record: Sweep, forward: bool) -> dict[str, Any]:
    if not record.entries:
        raise ValueError("this graph is a single leaf, so a quiz would have nothing to ask")
    used = {ops.TANH, ops.SIGMOID}.union(node.op for node in record.graph.values)
    return {
        "forward": forward,
        "byEdge": len(record.entries) <= MOST_STEPS,
        # As a student has them, to see what rounding on the way does to an answer.
        "derivatives": {op.name: op.derivatives for op in _IN_RELEASED_ORDER if op in used},
    } | ({"tangent": record.seed} if record.is_forward else {})


def new_numbers(graph: Graph, by_edge: bool) -> dict[str, Any]:
    """What "New numbers" chooses among. A network keeps its samples."""
    network = None if by_edge else quizzed_network(graph)
    leaves = sorted(network.parameters) if network else graph.leaves
    draws = practice_draws(graph, leaves, bool(network)) if unrepeatable(graph) is None else []
    return {"leaves": leaves, "draws": draws}


def paper(record: Sweep) -> str:
    """What is printed: the worksheet, and then its key."""
    try:
        sheets = Sheets(record)
    except TooBig:
        return "<p>This graph is too big for paper. Make a quiz of a smaller one to print it.</p>"
    return sheets.blank(gaps) + sheets.key(gaps)
