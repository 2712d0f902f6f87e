"""A pass that is worked out again gives what the engine itself gives for those numbers."""

import random

import pytest
from readback import AWKWARD, random_formula

from autograd import Value, relu, sqrt, where
from autograd.analysis.graph import Graph
from autograd.analysis.replay import Replay
from autograd.analysis.steps import backward_pass
from autograd.cli.formula.reader import read_formula


def loss_and_gradient(graph, leaves):
    found = (replay := Replay(graph)).evaluate(leaves)
    return found.values[-1], {i: found.gradients[replay.slots[i]] for i in leaves}


@pytest.mark.parametrize(
    ("f", "slope"),
    [(lambda x: sqrt(relu(x)) + x * x, -2), (lambda x: where(x, sqrt(x), 3 * x), 3)],
)
def test_a_closed_gate_passes_nothing_on_and_no_node_changes(f, slope):
    root = f(x := Value(4.0))
    before = root.data
    assert loss_and_gradient(Graph(root), {0: -1.0})[1] == {0: slope}
    assert (x.data, x.grad, root.data) == (4, 0, before)


@pytest.mark.parametrize(
    "formula", [*AWKWARD, *(f"x*({random_formula(random.Random(seed))})" for seed in range(30))]
)
def test_values_and_gradients_are_those_of_a_fresh_pass(formula):
    rng = random.Random(formula)
    numbers = {name: round(rng.uniform(0.2, 2), 2) for name in "xy"}
    fresh = read_formula(formula, [f"x={numbers['x']} y={numbers['y']}"])
    fresh.root.backward()
    graph = Graph(read_formula(formula, ["x=1.3 y=0.7"]).root)
    leaves = {i: numbers[graph.names[i]] for i in graph.leaves}
    expected = {i: fresh.variables[graph.names[i]].grad for i in leaves}

    loss, gradients = loss_and_gradient(graph, leaves)
    assert repr(loss) == repr(fresh.root.data)
    assert gradients == pytest.approx(expected, nan_ok=True)
    again = backward_pass(Replay(graph).graph(leaves))
    assert {i: again.grads[i] for i in leaves} == pytest.approx(expected, nan_ok=True)
