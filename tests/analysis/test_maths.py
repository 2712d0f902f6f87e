"""Every printed equation, read back and worked out, gives the number beside it."""

import random
import re

import pytest
from readback import AWKWARD, evaluate, random_formula

from autograd import Value, diagnose, explain, steps
from autograd.analysis.graph import Graph
from autograd.cli.formula.reader import read_formula

FORMULAS = [*AWKWARD, *(f"x*({random_formula(random.Random(seed))})" for seed in range(80))]


def shown(number):
    """Equal as far as four printed digits can say."""
    return pytest.approx(number, rel=2e-3, abs=1e-9)


def root_of(formula, values="x=1.3 y=-0.7"):
    return read_formula(formula, [values]).root


@pytest.mark.parametrize("formula", FORMULAS)
def test_each_step_and_each_sum_over_paths_is_true(formula):
    root = root_of(formula)
    graph = Graph(root)
    if len(set(graph.stems) - {""}) < len([stem for stem in graph.stems if stem]):
        for n, node in enumerate(graph.nodes):  # 2x#1 is no expression, so give repeats a name
            node.label = f"n{n}" if "#" in graph.names[n] else node.label
        graph = Graph(root)
    known = {name: v.data for name, v in zip(graph.names, graph.values) if name.isidentifier()}
    for step in steps(root):
        _, rule, *numbers = str(step).splitlines()[0].split("  (")[0].split(" += ")[1].split(" = ")
        assert evaluate("1" + rule.partition(".grad")[2], known) == shown(step.local)
        for side in numbers:
            assert evaluate(side, {}) == shown(step.contribution)
    why = explain(root, "x", top=1000)
    in_symbols = re.search("In symbols: .*? = (.*)", str(why))[1]
    assert "…" in in_symbols or evaluate(in_symbols, known) == shown(why.grad)
    for name, formula in re.findall(r"(?m)^(?:where| {5}) (v\d+) = (.*)", str(steps(root))):
        assert evaluate(formula, known) == shown(known[name])


@pytest.mark.parametrize(
    ("formula", "text"),
    [("1/(2x)", "−1/(2x)^2"), ("atan(2x)", "1/(1 + (2x)^2)"), ("atan(-x)*(-x)", "((-x)#1)^2")],
)
def test_a_name_that_is_an_expression_gets_its_brackets(formula, text):
    assert text in str(explain(root_of(formula), "x"))


def test_a_finding_keeps_its_brackets_and_enough_digits():
    assert "f = (x+y)/(x-y)" in diagnose(root_of("(x+y)/(x-y)", "x=1 y=1"))[0].message
    assert "x = 1.00001" in diagnose(root_of("acos(x)", "x=1.00001"))[0].message


def test_the_inner_node_of_a_long_min_is_called_what_it_is():
    graph = Graph(root_of("min(a,b,c)", "a=3 b=2 c=1"))
    assert graph.values[graph.find("min(a, b)")].data == 2


def test_the_two_edges_of_a_square_are_told_apart():
    x = Value(3.0, label="x")
    y = x * x
    assert [str(step).split(" = ")[0] for step in steps(y)] == [
        "x.grad += y.grad · ∂y/∂x[left]",
        "x.grad += y.grad · ∂y/∂x[right]",
    ]
    assert "y ← x[left]" in str(explain(y, x)) and "y ← x[right]" in str(explain(y, x))


def test_a_long_expression_gets_a_neutral_name_and_can_still_be_asked_for():
    root = root_of("1/(1 + exp(-(x*y + x*x + y)))")
    assert str(steps(root)).count("v2 = exp(v1)") == 1
    assert explain(root, "exp(-(x*y + x*x + y))").grad == explain(root, "v2").grad
