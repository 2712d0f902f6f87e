"""The backward pass as a graph: `--of`, and the names of what `gradients` makes."""

import copy
import json
import pickle

import mpmath
import pytest

from autograd import Value, explain, gradients, steps
from autograd.cli.main import main

FUNCTIONS = {
    "x^3*y + sin(x*y)": lambda x, y: x**3 * y + mpmath.sin(x * y),
    "x^y": lambda x, y: x**y,
    "x*y": lambda x, y: x * y,
    "x + y": lambda x, y: x + y,
    "tanh(x/y)*relu(x)": lambda x, y: mpmath.tanh(x / y) * x,
    "x*sqrt(relu(-x)) + y": lambda x, y: y,
}


def printed(capsys, *words):
    assert main(list(map(str, words))) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("formula", "of"),
    [
        (formula, of)
        for formula in FUNCTIONS
        for of in ("x", "y", "xy")
        if of != "xy" or "+ y" not in formula
    ],
)
def test_each_of_differentiates_once_more(formula, of, capsys):
    options = [word for name in of for word in ("--of", name)]
    report = json.loads(printed(capsys, "explain", formula, "x=1.3", "y=0.7", *options, "--json"))

    def exact(*by):
        return float(mpmath.diff(FUNCTIONS[formula], (1.3, 0.7), (by.count("x"), by.count("y"))))

    assert report["value"] == pytest.approx(exact(*of))
    assert report["gradients"] == pytest.approx({by: exact(*of, by) for by in "xy"}, abs=1e-9)


def test_they_go_by_their_names_in_every_command(capsys, tmp_path, monkeypatch):
    subject = "L = x^2*y", "x=3", "y=5", "--of", "x"
    lines = printed(capsys, "explain", *subject).splitlines()
    assert lines[:3] == ["∂L/∂x    = 30", "∂²L/∂x²  = 10", "∂²L/∂x∂y = 6"]
    assert "∂²L/∂x∂y = 6" in printed(capsys, "explain", *subject, "--tangent", "y").splitlines()[-1]
    assert "∂³L/∂x²∂y = 2" in printed(capsys, "explain", *subject, "--of", "x")
    assert "No problems found" in printed(capsys, "diagnose", *subject)
    printed(capsys, "draw", *subject, "-o", tmp_path / "g.dot")
    assert "backward pass" in (tmp_path / "g.dot").read_text("utf-8")
    typed = iter(["step 99", "quit"])
    monkeypatch.setattr("builtins.input", lambda _: next(typed))
    assert "y: value 5, grad 6 = ∂²L/∂x∂y" in printed(capsys, "debug", *subject)
    printed(capsys, "worksheet", "L = x^2*y", "x=1..3", "y=5", "--of", "x", "-o", tmp_path)
    assert "<mn>2</mn></msup><mi>L</mi>" in (tmp_path / "keys.html").read_text("utf-8")


def test_it_works_on_a_script_with_another_engine(capsys, tmp_path):
    (script := tmp_path / "train.py").write_text(
        "from micrograd.engine import Value\n"
        "W, b = [Value(3.0), Value(-2.0)], Value(1.0)\n"
        "loss = (W[0] * W[1] - 1) ** 2 + b\n"
        "loss.backward()\n"
    )
    said = printed(capsys, "explain", script, "--of", "W[0]").replace(" ", "")
    assert "∂²loss/∂W[0]²=8" in said and "∂²loss/∂W[0]∂W[1]=-26" in said
    assert "∂²loss/∂W[0]∂b=0:nopathleadsfromb" in said


def test_a_backward_pass_is_not_taken_for_more_turns_of_a_loop(capsys, tmp_path):
    loop = "for _ in range(8):\n    h = (w * h + 1).tanh()\nh.backward()\n"
    (script := tmp_path / "rnn.py").write_text(
        f"from autograd import Value\nw, h = Value(0.5), Value(1.0)\n{loop}"
    )
    assert "By iteration, from 1 to 8" in printed(capsys, "explain", script, "--wrt", "w")
    assert "By iteration" not in printed(capsys, "explain", script, "--of", "w", "--wrt", "w")


def test_a_variable_that_the_root_does_not_use_is_refused(capsys):
    assert main(["explain", "x^2", "x=1", "y=2", "--of", "y"]) == 2
    assert "f does not depend on y" in capsys.readouterr().err


def test_gradients_are_named_in_python_too():
    x, y = Value(3.0), Value(5.0)
    L = (x * y).sin()
    slope = gradients(L, [x])[0]
    assert str(explain(slope, y)).startswith("∂²L/∂x∂y = ")
    assert str(explain(gradients(slope, [x])[0], y)).startswith("∂³L/∂x²∂y = ")
    assert "gradients." not in "".join(str(step).splitlines()[0] for step in steps(slope))
    assert explain(slope, "slope").grad == 1


def test_a_gradient_that_is_an_operand_does_not_rename_it():
    x, y = Value(3.0), Value(5.0)
    L = x * y
    assert str(explain(gradients(L, [x])[0], y)).startswith("∂²L/∂x∂y = 1")
    assert str(explain(L, y)).startswith("∂L/∂y = 3")


def test_a_copy_of_a_gradient_leaves_the_function_behind():
    x = Value(3.0)
    slope = gradients(x**2 + sum(Value(1.0) for _ in range(3000)), [x])[0]
    assert copy.deepcopy(slope).data == 6 and len(pickle.dumps(slope)) < 5000


def test_create_graph_points_to_gradients():
    with pytest.raises(TypeError, match=r"gradients\(root, \[x\]\)"):
        Value(1.0).tanh().backward(create_graph=True)
