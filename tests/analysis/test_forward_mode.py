"""Forward mode, beside reverse mode."""

import csv
import json
import math
import random

import micrograd.engine
import pytest
from readback import evaluate, random_formula

from autograd import Value, debug, draw, sqrt, steps
from autograd.cli.formula.reader import read_formula
from autograd.cli.main import main

# Tables 2 and 3 of Baydin, Pearlmutter, Radul and Siskind, "Automatic differentiation in machine
# learning: a survey", where a and b are v₋₁ and v₀.
BAYDIN = "v1 = ln(a); v2 = a*b; v3 = sin(b); v4 = v1 + v2; v5 = v4 - v3", "a=2 b=5"
NODES = ["a", "b", "v1", "v2", "v3", "v4", "v5"]
VALUES = [2, 5, 0.693, 10, -0.959, 10.693, 11.652]
TANGENTS = [1, 0, 0.5, 5, 0, 5.5, 5.5]
ADJOINTS = [5.5, 1.716, 1, 1, -1, 1, 1]


def test_it_gives_the_forward_table_of_baydin_et_al(capsys):
    main(["explain", *BAYDIN, "--tangent", "a"])
    *table, result = capsys.readouterr().out.splitlines()[-8:]
    names, values, tangents = zip(*map(str.split, table))
    assert list(names) == NODES and result == "∂v5/∂a = 5.5"
    assert list(map(float, values)) == pytest.approx(VALUES, rel=5e-4)
    assert list(map(float, tangents)) == TANGENTS


def test_it_gives_their_reverse_table():
    root = read_formula(BAYDIN[0], [BAYDIN[1]]).root
    totals = {step.operand.label: step.total for step in steps(root)} | {"v5": 1}
    assert [totals[name] for name in NODES] == pytest.approx(ADJOINTS, abs=5e-4)


@pytest.mark.parametrize("seed", range(30))
def test_the_last_tangent_is_the_slope(seed):
    formula = f"x*({random_formula(random.Random(seed))})"
    root = read_formula(formula, ["x=1.3 y=-0.7"]).root
    forward = steps(root, tangent="x")
    assert len(forward) == len(steps(root))
    if math.isfinite(forward[-1].total):
        above, below = (evaluate(formula, {"x": 1.3 + h, "y": -0.7}) for h in (1e-6, -1e-6))
        assert forward[-1].total == pytest.approx((above - below) / 2e-6, rel=1e-4, abs=1e-6)


def test_an_infinite_derivative_off_the_paths_does_no_harm():
    x, other = Value(-1.0), Value(0.0)
    root = sqrt(x.relu()) + sqrt(other) + 3 * x
    forward = steps(root, tangent=x)
    assert forward[-1].total == 3 and "NaN" not in str(forward)
    assert "(the gate is closed)" in str(forward) and "(no open path leads here)" in str(forward)


def test_it_can_start_from_an_inner_node_of_any_engine():
    x = micrograd.engine.Value(3.0)
    h = x * x
    y = h * h + x
    assert steps(y, tangent=h)[-1].total == 18 and x.grad == 0
    assert "derivative by h" in draw(y, tangent="h").source


def test_a_start_that_is_not_in_the_graph_is_refused():
    with pytest.raises(ValueError, match="does not depend on"):
        steps(Value(1.0) * 2, tangent=Value(1.0))


def test_the_debugger_steps_forward_and_stays_in_that_mode(monkeypatch, capsys):
    typed = iter(["break v2", "continue", "print v2", "set b 1", "continue", "continue", "quit"])
    monkeypatch.setattr("builtins.input", lambda _: next(typed))
    debug(read_formula(BAYDIN[0], [BAYDIN[1]]).root, tangent="a")
    said = capsys.readouterr().out
    assert "v2.tangent += a.tangent · ∂v2/∂a = a.tangent · b = 1 × 5 = 5" in said
    assert "v2: value 10, tangent 5 so far, 1 step to go" in said
    assert said.splitlines()[-2].endswith("tangent 1.5")


def test_json_has_every_tangent(capsys):
    main(["explain", *BAYDIN, "--tangent", "a", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert report["tangents"] == dict(zip(NODES, TANGENTS)) and report["derivative"] == 5.5


def test_a_worksheet_asks_for_tangents(tmp_path):
    formula = ["f = a*b + a^2", "a=1..4", "b=1..4", "--students", "3"]
    assert main(["worksheet", *formula, "--tangent", "a", "-o", str(tmp_path)]) == 0
    rows = list(csv.DictReader((tmp_path / "answers.csv").read_text("utf-8-sig").splitlines()))
    assert [float(row["tangent"]) for row in rows] == [
        float(row["b"]) + 2 * float(row["a"]) for row in rows
    ]
    sheets = (tmp_path / "worksheets.html").read_text("utf-8")
    assert len(rows) == 3 and ".tangent" in sheets and ".grad" not in sheets
