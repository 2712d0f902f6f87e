"""Each lesson runs, draws its picture, and the claims that it prints hold."""

import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pytest

DEMOS = Path(__file__).parent.parent / "demos"


@pytest.fixture
def lesson(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")

    def run(name):
        variables = runpy.run_path(str(DEMOS / f"{name}.py"))
        assert (tmp_path / "out" / f"{name}.png").stat().st_size > 5_000
        return SimpleNamespace(**variables)

    yield run
    plt.close("all")


def problems(findings):
    return [finding.kind for finding in findings if finding.severity == "problem"]


def test_the_hand_written_loop_learns_two_moons(lesson):
    assert lesson("moons").accuracy >= 0.99


def test_the_chain_rule(lesson):
    it, expected = lesson("01_chain_rule"), 2 / math.cosh(0.88) ** 2
    assert [it.by_nudging, it.by_paths.grad, it.w.grad] == pytest.approx([expected] * 3, rel=1e-5)
    assert (it.x.grad, it.naive) == (27, 39)
    assert (it.forward_passes, it.reverse_passes) == (20, 1)
    assert it.difference < 1e-15


def test_perceptrons(lesson):
    it = lesson("02_perceptrons")
    assert it.corrections > 0 and len(it.wrong) == 0
    truth = {"AND": [-1, -1, -1, 1], "OR": [-1, 1, 1, 1], "NOT": [1, -1]}
    assert {gate: outputs.tolist() for gate, outputs in it.truth.items()} == truth
    for sides, error in it.fence_errors.items():  # the polygon's area less the circle's
        assert error == pytest.approx((sides * math.tan(math.pi / sides) - math.pi) / 9, rel=0.15)
    assert (it.best_vote, it.two_layers) == (3, [-1, 1, 1, -1])
    assert it.boosted[15] < it.boosted[3] < it.boosted[0] and it.boosted_accuracy > 0.88
    assert it.behind_sign == it.curvature == 0 and it.gap < 1e-15


def test_xor(lesson):
    it = lesson("03_xor")
    assert [p.data for p in it.linear.parameters()] == pytest.approx([0, 0, 0.5], abs=1e-6)
    assert it.hidden.tolist() == [[0, 0], [1, 0], [1, 0], [2, 1]]
    assert [it.exact(x).data for x in it.X] == [0, 1, 1, 0]
    assert 0 < it.solved[2] < 10 and it.solved[8] > 15
    assert it.lucky.loss[-1] < 1e-6 and list(it.lucky.findings) == []
    assert it.stuck.loss[-1] == pytest.approx(0.5, abs=0.05)
    assert [(each.kind, each.severity) for each in it.stuck.findings] == [("plateau", "note")]


def test_backpropagation(lesson):
    it = lesson("04_backpropagation")
    assert it.weight_count == 26
    assert it.delta_gap < 1e-12 and it.gradient_gap < 1e-12
    assert not it.when_right.any()
    assert (abs(it.when_silent) < 1e-12).tolist() == [True, False, False]
    assert "d_layer1_n0_s = 2.0 * " in it.compiled.source
    assert "d_layer0_n0_w0 = d_layer0_n0_s * x0" in it.compiled.source


def test_optimising(lesson):
    it = lesson("05_optimising")
    assert max(it.final["stochastic"] + it.final["mini-batch"]) < min(it.final["full"])
    assert 3 * it.minima[0] < it.minima[-1] < it.barrier
    kinds = {name: [finding.kind for finding in found] for name, found in it.findings.items()}
    assert kinds == {"small": [], "large": ["saturated"], "zero": ["dead"]}
    assert it.heads["regression"] < 0.03 and it.heads["probability"] < 0.08
    assert it.heads["classification"] > 0.95


def test_regularising(lesson):
    it = lesson("06_regularising")
    training, testing, penalised = (
        {key: np.median(errors) for key, errors in table.items()}
        for table in (it.training, it.testing, it.penalised)
    )
    assert training[40] < training[10] < training[3] < training[1]
    assert testing[40] > 1.2 * testing[3] and testing[1] > 1.2 * testing[3]
    assert it.pulls["L2"] == pytest.approx(2 * it.w)
    assert it.pulls["L1"] == pytest.approx(np.sign(it.w))
    assert it.pulls["weight elimination"] == pytest.approx(2 * it.w / (1 + it.w**2) ** 2)
    assert max(penalised, key=penalised.get) == "no penalty"
    assert it.sparsity["L1"] > it.sparsity["weight elimination"] > it.sparsity["L2"]
    assert np.median(it.early) < testing[40] and max(it.epochs) < 4000
    assert 3 < it.helped < 7


def test_features(lesson):
    accuracy = lesson("07_features").accuracy
    assert max(accuracy.pop("raw")) < 0.65
    assert [min(scores) > 0.9 for scores in accuracy.values()] == [True] * 3


def test_beyond_classifiers(lesson):
    it = lesson("08_beyond_classifiers")
    assert max(it.angles) < 0.5
    assert it.coder_error == pytest.approx(it.pca_error, rel=1e-2)
    assert max(it.misses) < 0.01 * it.guessing


def test_real_data(lesson):
    it = lesson("09_real_data")
    assert it.moons_accuracy >= 0.95 and min(it.accuracies) >= 0.95
    assert it.same
    assert it.guess != it.truth == it.new_guess


def test_debugging(lesson):
    it = lesson("10_debugging")
    assert list(map(problems, it.found.values())) == [["inf"], ["dead"], ["accumulated"]]
    assert list(map(problems, it.mended.values())) == [[], [], []]
    assert abs(it.swinging - 3) > 1 and it.settled == pytest.approx(3, abs=1e-3)
    assert [(fault.op, fault.mistake) for fault in it.wrong_rule.faults] == [("swish", "rule")]
    assert it.right_rule
