"""Names as symbols."""

import pytest

from autograd import Value
from autograd.analysis.graph import Graph
from autograd.analysis.lettering import typeset
from autograd.analysis.symbols import symbol_of
from autograd.cli.formula.reader import read_formula

SYMBOLS = """theta θ  x1 x₁  w_1 w₁  W[1][2] W₁₂  y_hat ŷ  Delta Δ  lambda_ λ  theta_10 θ₁₀  x01 x₀₁
W[11][2] W₁₁,₂  W1[0][1] W₁,₀,₁  y_hat1 ŷ₁  y1_hat ŷ₁  x_bar x̄  x₁ x₁  ŷ ŷ  f' f′"""


@pytest.mark.parametrize(("name", "shown"), [*zip(*[iter(SYMBOLS.split())] * 2)])
def test_a_letter_with_its_marks_is_a_symbol(name, shown):
    assert symbol_of(name).in_unicode() == shown


@pytest.mark.parametrize(
    "name",
    [
        "loss",
        "what",
        "thetas",
        "THETA",
        "ys[0]",
        "y_true",
        "x_",
        "_x",
        "权",
        "a.b",
        "x" + "1" * 9999 + "?",
    ],
)
def test_any_other_name_is_not(name):
    assert symbol_of(name) is None


def names_of(formula, values):
    return typeset(Graph(read_formula(formula, [values]).root)).names


def test_an_expression_is_typeset_with_its_symbols():
    names = names_of("f = theta*x1 + x1^2 + x1**0.5 + (1e-8-x1)", "theta=1 x1=2")
    assert {"θ·x₁", "x₁²", "x₁^0.5", "1e-8−x₁", "v₁"} <= set(names)


def test_no_two_nodes_come_to_look_alike():
    names = names_of("f = sin(x1*x_1 + x[1] + v_1) * w2", "x1=1 x_1=2 x[1]=3 v_1=4 w2=5")
    assert len(set(names)) == len(names) and {"x1", "x_1", "x[1]", "v_1", "v₁", "w₂"} <= set(names)


def test_a_label_is_not_taken_for_arithmetic():
    result = Value(1.0, label="a*b") + 1
    result.label = "pre-activation"
    assert typeset(Graph(result)).names == ["a*b", "pre-activation"]


def test_a_formula_is_not_named_as_if_it_were_python():
    """Python would read ^ as the last operation, and x(…) as a call."""
    assert names_of("L = 0.5*(aaaa - bbbbb)^2", "aaaa=1 bbbbb=2")[-2:] == ["v₁", "L"]
    assert names_of("f = 1 + x(x + 1000000000)", "x=1") == ["x", "v₁", "v₂", "f"]
