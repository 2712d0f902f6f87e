import math

import micrograd.engine
import pytest
from graphs import random_program, run
from student import engine

from autograd import Value, diagnose, draw, explain, relu, sqrt, steps
from autograd.analysis.graph import Graph
from autograd.analysis.steps import backward_pass
from autograd.engine import topological_order
from autograd.ops import LITERAL
from nn import MLP


@pytest.mark.parametrize("seed", range(60))
def test_the_last_totals_are_backwards_gradients_to_the_bit(seed):
    program, point = random_program(seed, smooth=False)
    root = run(program, [Value(x) for x in point])
    totals = {step.operand: repr(step.total) for step in steps(root)}
    root.backward()
    assert totals == {node: repr(node.grad) for node in topological_order(root)[:-1]}


@pytest.mark.parametrize(("Node", "share"), [(Value, 1e-9), (micrograd.engine.Value, 1e-4)])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_gradient_may_be_off_by_a_share_of_its_terms_and_no_more(Node, share, sign):
    x = Node(2.0)
    record = backward_pass(Graph(x * 51 + x * -49))  # the gradient is 2, from terms of size 100
    i = record.graph.find(x)
    assert record.gives(i, 2 + sign * 90 * share)
    assert not record.gives(i, 2 + sign * 110 * share)


def test_a_step_reads_like_a_blackboard():
    w, x = Value(-3.0), Value(2.0)
    n = w * x
    L = n / 2
    line, source = str(steps(L)[1]).splitlines()
    assert line == "w.grad += n.grad · ∂n/∂w = n.grad · x = 0.5 × 2 = 1"
    assert source.endswith("n = w * x")


def test_long_output_says_what_it_left_out():
    x = Value(1.0)
    assert "more steps" in str(steps(sum(x * k for k in range(100)))).splitlines()[-1]


def every_product(node, leaf):
    if node is leaf:
        return [1.0]
    edges = [(v, k) for v, k in zip(node.operands, node.partials) if v.op is not LITERAL]
    return [local * rest for operand, local in edges for rest in every_product(operand, leaf)]


@pytest.mark.parametrize("seed", range(40))
def test_the_largest_paths_are_those_of_a_full_listing(seed):
    program, point = random_program(seed)
    inputs = [Value(x) for x in point]
    root = run(program, inputs)
    products, why = every_product(root, inputs[0]), explain(root, inputs[0], top=3)
    assert why.path_count == len(products)
    largest = sorted(map(abs, products), reverse=True)[:3]
    assert [abs(path.product) for path in why.paths] == pytest.approx(largest)
    assert sum(p.product for p in why.paths) + why.remainder == pytest.approx(sum(products))


def test_paths_in_symbols():
    x = Value(3.0)
    y = x * x + x
    why = explain(y, x)
    assert str(why).endswith("∂y/∂x = x + x + 1")
    assert why.paths[2].nodes == (y, x)


def test_two_to_the_sixty_paths_are_counted():
    x = y = Value(1.0)
    for _ in range(60):
        y = y + y
    why = explain(y, x)
    assert (why.path_count, why.grad, len(why.paths)) == (2**60, 2**60, 8)
    assert len(str(why).splitlines()) < 25


def test_a_path_through_a_closed_gate_carries_nothing():
    x = Value(-1.0)
    why = explain(sqrt(relu(x)), x)
    assert (why.grad, why.path_count, why.paths[0].product) == (0, 1, 0)


def test_a_detach_that_cut_the_path_is_named():
    x, other = Value(2.0, label="x"), Value(1.0)
    frozen = (x * 3).detach()
    assert "no path" in str(explain(frozen * 2, x))
    assert "frozen = (x * 3).detach()" in str(explain(frozen * 2, x))
    assert "detach" not in str(explain(frozen * 2, other))
    model = MLP(2, [8, 8, 1])
    assert "detach" in str(explain(model([1, 2]).detach() * 2, model.parameters()[0]))


def test_labels_stay_text_in_latex():
    x = Value(1.0, label=r"<b>\end{x}_$%")
    why = explain(x * x, x)
    assert r"\mathrm{{<}b{>}{\backslash}end\{x\}\_\$\%}" in why.latex()


@pytest.mark.parametrize("Node", [Value, micrograd.engine.Value, engine()])
def test_every_tool_reads_any_engine_and_changes_nothing(Node):
    x, w = Node(3.0), Node(-2.0)
    square = x * x
    root = (square + w * x).relu()
    nodes = [x, w, square, root]
    for k, node in enumerate(nodes):
        node.grad = k + 0.5
    why = explain(root, x)
    assert (why.grad, why.path_count) == (4, 3)
    assert {id(step.operand): step.total for step in steps(root)}[id(w)] == 3
    assert [each.kind for each in diagnose(root)] == ["accumulated"]
    assert "relu" in draw(root).source.lower()
    assert [(v.data, v.grad) for v in nodes] == [(3, 0.5), (-2, 1.5), (9, 2.5), (3, 3.5)]


def test_what_is_not_a_graph_is_refused():
    with pytest.raises(TypeError, match="root of a graph"):
        steps(math.pi)


@pytest.mark.parametrize("bug", ["", "rule"])
def test_the_textbooks_formula_stands_beside_the_true_number_and_a_wrong_rule_is_reported(bug):
    found = steps(engine(bug)(0.7).tanh())
    assert "1 − " in str(found[0]) and found[0].local == pytest.approx(0.634739589)
    assert ("problem (engine)" in str(found)) == bool(bug)
