"""The table of array rules is held to the scalar graph, and arrays get their names."""

import json
import re

import numpy as np
import pytest
from array_graphs import attention, batch_norm, classifier, classifier_by_hand
from array_programs import CALLS, ours, weighted_sum

from autograd import Value, array, draw, explain, steps
from autograd.analysis.arrays.steps import formula_of, rules_of
from autograd.analysis.graph import Graph
from autograd.analysis.steps import backward_pass
from autograd.cli.main import main

WITHOUT_A_RULE = r"log2|logaddexp|prod|cumsum|trace|ii->i|ij->j|dot\(a\["
LAYER = "Y = X @ W; L = sum(Y^2)", "X=[[1,2],[3,4]]", "W=[[1],[-1]]"


def softmax(z):
    return np.exp(z) / np.exp(z).sum(-1, keepdims=True)


class Stack(np.ndarray):
    mT = property(lambda self: self.swapaxes(-1, -2))  # NumPy has this from version 2


def run(code, card, graph, **more):
    """NumPy works the code out on plain numbers."""
    names = vars(np) | {"softmax": softmax, "relu": lambda x: x * (x > 0), "atan": np.arctan}
    names |= {"sigmoid": lambda x: 1 / (1 + np.exp(-x))}
    names["cross_entropy"] = lambda z, y: -(y * np.log(softmax(z))).sum(-1).mean()
    names["where"] = lambda test, a, b: np.where(test > 0, a, b)
    operands = (each.values(graph).view(Stack) for each in card.inputs)
    return eval(code, names | dict(zip("abc", operands)) | {"out": card.values(graph)} | more)


TIES = [[[0.5, 0.5, 0.5, -0.5], [0.0, 1.0, 0.0, 0.0], [-0.5, 1.0, 1.0, -0.5]]] * 2


@pytest.mark.parametrize(
    ("call", "numbers"),
    [(call, np.random.default_rng(2).normal(size=(2, 3, 4))) for call in CALLS]
    + [(call, TIES) for call in CALLS if re.search(r"\.(max|min|clip|where)", call)],
)
def test_each_rule_gives_what_the_scalar_edges_add_up_to(call, numbers):
    a, b = map(array, numbers)
    record = backward_pass(graph := Graph(weighted_sum(ours(call, a, b) * 1.5) + 0 * a.sum()))
    rules = rules_of(record, graph.arrays)
    for rule in rules:
        assert rule.code or re.search(WITHOUT_A_RULE, call), rule.card.kind
        if rule.code and "add_back" not in rule.code:
            got = run(rule.code, rule.card, graph, dout=rule.card.picked(record.grads))
            assert np.shape(got) == rule.operand.shape, rule.code
            assert got == pytest.approx(rule.contribution), rule.code
        if (code := formula_of(rule.card)) and not re.search(r"\.(norm|std)", code):
            assert run(code, rule.card, graph) == pytest.approx(rule.card.values(graph)), code
    totals = {rule.operand: rule.total for rule in rules}
    for card, total in totals.items():
        assert total == pytest.approx(card.picked(record.grads))
    assert sum(map(len, (card.own for card in graph.arrays))) == len(graph)


def rules_in(root):
    return [step.rule for step in steps(root, by="array")]


def test_a_layer_has_the_rules_of_the_textbook():
    assert rules_in(classifier()) == [
        "dZ = dL * (softmax(Z) - target) / 2",
        "dX = dZ @ W.T",
        "dW = X.T @ dZ",
        "db = dZ.sum(axis=0)",
    ]


def test_dot_on_a_plain_array_is_a_product_too_and_a_second_use_adds():
    rules = rules_in(classifier_by_hand())
    assert rules[-2:] == ["dW = X.T @ dZ", "db = dZ.sum(axis=0)"]
    assert [rule.partition("=")[0] for rule in rules if rule.startswith("dE")] == ["dE ", "dE +"]


def test_attention_and_batch_norm_are_no_networks():
    assert {"dK = d(K.T).T", "dV = A.T @ dout", "dWq = X.T @ dQ"} <= set(rules_in(attention()))
    assert "dgamma = (d(gamma * X_hat) * X_hat).sum(axis=0)" in rules_in(batch_norm())
    with pytest.raises(ValueError, match="holds no network"):
        draw(attention(), network=True)


def test_arrays_in_a_loop_are_numbered_and_scalar_code_between_them_is_followed():
    W, h = array([[0.5, -1.0], [1.0, 2.0]]), np.array([1.0, 0.0])
    for _ in range(2):
        h = np.tanh(h @ W)
    loss = h[0] * h[1] + 3
    why = explain(loss, W)
    loss.backward()
    assert why.grad == pytest.approx(W.grad) and why[-1].total == pytest.approx(W.grad)
    assert "dh#3 = from dloss" in str(why) and "no rule for this call" in str(why)


def test_entries_go_by_their_arrays_names():
    assert "∂L/∂W[0][1] = " in str(why := explain(classifier(), "W[0,1]"))
    assert "← Z[1][1] ←" in str(why)


def test_a_graph_without_arrays_says_so():
    with pytest.raises(ValueError, match="cannot be shown by array"):
        steps(Value(1.0) * 2, by="array")


def printed(capsys, *words):
    assert main(["explain", *words]) == 0
    return capsys.readouterr().out


def test_a_matrixs_gradient_prints_as_a_matrix_and_is_a_nested_list_in_json(capsys):
    assert "∂L/∂W = [[ -8]\n         [-12]]" in printed(capsys, *LAYER)
    report = json.loads(printed(capsys, *LAYER, "--json", "--wrt", "W", "--wrt", "W[1,0]"))
    assert report["gradients"] == {"X": [[-2, 2], [-2, 2]], "W": [[-8], [-12]]}
    assert report["explanations"]["W"]["rules"][-1] == "dW = X.T @ dY"
    assert report["explanations"]["W[1,0]"]["grad"] == -12
    assert "∂L/∂W[1][0] = -12," in printed(capsys, *LAYER, "--wrt", "W[1][0]")
    assert r"{X}^{\top} \, \frac{\partial L}{\partial Y}" in printed(capsys, *LAYER, "--latex")


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("max(X) + max(X, axis=0) @ max(v, 0)", lambda X, v: 4 + X.max(0) @ np.maximum(v, 0)),
        ("y = v; r = X[0]; c = [v[0], 1]; sum(y*r*c)", lambda X, v: (v * X[0] * [v[0], 1]).sum()),
        ("sum(X.T @ v)", lambda X, v: (X.T @ v).sum()),
        ("mean(X^T @ X - v)", lambda X, v: (X.T @ X - v).mean()),
        ("v @ softmax(X)@ v", lambda X, v: v @ softmax(X) @ v),
        ("sum(softmax(X, axis=0) * [1, 3])", lambda X, v: (softmax(X.T).T * [1, 3]).sum()),
        (
            "sum(X / sum(X, axis=1, keepdims=True) * v)",
            lambda X, v: (X / X.sum(1)[:, None] * v).sum(),
        ),
        (
            "X[0,1] * X[1][0] + sum(relu(X[1] - 2v))",
            lambda X, v: 6 + np.maximum(X[1] - 2 * v, 0).sum(),
        ),
        ("Y = X; A = [[1], [2]]; e^-(v @ Y @ A)", lambda X, v: np.exp(-(v @ X @ [1, 2]))),
        (
            "sum([v[0], X[0,0]] * [[1, 2], [3, 4]].T)",
            lambda X, v: 4 * v[0] + 6 * X[0, 0] - v[0] + X[0, 0],
        ),
    ],
)
def test_formulas_take_vectors_and_matrices(capsys, formula, expected):
    X, v = np.array([[1.0, 2], [3, 4]]), np.array([0.5, -1])
    report = json.loads(printed(capsys, formula, "X=[[1,2],[3,4]]", "v=[0.5, -1]", "--json"))
    assert report["value"] == pytest.approx(expected(X, v))
    nudged = [(expected(X, v + 1e-7 * each) - expected(X, v)) / 1e-7 for each in np.eye(2)]
    assert report["gradients"]["v"] == pytest.approx(nudged, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("X @ W", "shape 2×1, and a gradient is that of one number"),
        ("sum(W @ X)", "cannot multiply the shapes"),
        ("sum(X·W)", "ambiguous: write @"),
        ("sum(X W)", "ambiguous: write @"),
        ("sum(X * [1, 2, 3])", "shapes 2×2 and 3 do not fit"),
        ("sum(X @ 2)", "needs a vector or a matrix"),
        ("sum(X, axis=2)", "axis 2 is out of bounds"),
        ("X[2,0]", "indices start at 0"),
        ("sum([[1, 2], [3]] * X)", "one length"),
        ("sum(Xᵀ)", "write a transpose as .T"),
    ],
)
def test_a_mistake_with_matrices_names_its_cause(capsys, formula, cause):
    assert main(["explain", formula, *LAYER[1:]]) == 2
    assert cause in capsys.readouterr().err


def test_a_script_with_arrays_is_explained_by_them(capsys, tmp_path):
    (script := tmp_path / "layer.py").write_text(
        "import numpy as np\nfrom autograd import array\n"
        "X, params = np.array([[1.0, 2.0]]), {'W': array([[3.0], [4.0]])}\n"
        "Y = np.dot(X, params['W'])\nY.backward()\n"
    )
    said = printed(capsys, str(script))
    assert 'd(params["W"]) = X.T @ dY' in said and "[[1]\n" in said
