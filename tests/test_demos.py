"""Each lesson runs, draws its picture, makes true claims, and marks its exercises fairly."""

import contextlib
import functools
import io
import math
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pytest

import nn
from autograd import Value, log, primitive, sigmoid

DEMOS = Path(__file__).parent.parent / "demos"
LESSONS = sorted(path.stem for path in DEMOS.glob("[0-9]*.py"))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Run a file once, in an empty folder, and give its variables, its folder and its output."""
    plt.switch_backend("agg")

    @functools.cache
    def run(path):
        folder = tmp_path_factory.mktemp("lesson")
        with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as output:
            variables = runpy.run_path(str(DEMOS / path))
        plt.close("all")
        return SimpleNamespace(**variables, folder=folder, printed=output.getvalue())

    return run


@pytest.fixture
def lesson(run):
    def lesson(name):
        it = run(f"{name}.py")
        assert (it.folder / "out" / f"{name}.png").stat().st_size > 5_000
        return it

    return lesson


def problems(findings):
    return [finding.kind for finding in findings if finding.severity == "problem"]


def test_the_hand_written_loop_learns_two_moons(lesson):
    assert lesson("moons").accuracy >= 0.99


def test_the_chain_rule(lesson):
    it, expected = lesson("01_chain_rule"), 2 / math.cosh(0.88) ** 2
    assert [it.by_nudging, it.by_paths.grad, it.w.grad] == pytest.approx([expected] * 3, rel=1e-5)
    assert it.from_w[-1].total == pytest.approx(expected)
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


def test_debugging(run):
    it = run("solutions/10_debugging.py")
    assert list(map(problems, it.found.values())) == [["inf"], ["dead"], ["accumulated"]]
    assert list(map(problems, it.mended.values())) == [[], [], []]
    assert abs(it.swinging.data - 3) > 1 and it.settled.data == pytest.approx(3, abs=1e-3)
    assert [(fault.op, fault.mistake) for fault in it.wrong_rule.faults] == [("swish", "rule")]
    assert it.right_rule


def test_the_puzzles_show_their_symptoms_and_no_diagnosis(lesson):
    it = lesson("10_debugging")
    assert "The loss is nan." in it.printed and it.x < -3
    assert it.printed.count("the loss is 0.3125.") == 2  # the variance of the targets
    source = (DEMOS / "10_debugging.py").read_text(encoding="utf-8")
    spoilers = r"problem \(|dead|accumul|zero_grad|\.grad = 0|logits|product rule|\(rule\)"
    assert re.findall(spoilers, source + it.printed, re.IGNORECASE) == []


def test_the_puzzles_programs_do_not_pass_as_they_stand(lesson):
    it = lesson("10_debugging")
    assert "nan" in it.check_1(it.cross_entropy)
    assert "0.31" in it.check_2(it.train)
    assert "Aiming for 3" in it.check_3(it.descend)
    assert "gradcheck" in it.check_4(it.make_swish)


def test_your_own_engine(lesson):
    it, slope = lesson("11_your_own_engine"), 1 / math.cosh(0.88) ** 2
    assert it.goal == pytest.approx([2 * slope, -3 * slope, slope])
    assert "There is no value.py" in it.printed


def test_characters(lesson):
    it = lesson("12_characters")
    bigram, recurrent, transformer = (curve[-1] for curve in it.losses.values())
    assert bigram > recurrent > transformer > it.lowest
    assert it.spelled["bigram model"] < 0.05 and it.spelled["recurrent net"] > 0.5
    assert it.true["recurrent net"] < it.spelled["recurrent net"] / 3  # a guess is right 1 in 6
    assert it.true["transformer"] > 0.8 and 2000 < len(it.transformer.parameters()) < 5000
    first_word = {name: sizes[1:5].max() / sizes.max() for name, sizes in it.reach.items()}
    assert it.faded > 30 and first_word["transformer"] > 3 * first_word["recurrent net"]


def overwriting(nodes):
    grads = {nodes[0]: 1.0}
    for node in nodes:
        grads |= {each: grads[node] * local for each, local in zip(node.operands, node.partials)}
    return grads


def padded_cross_entropy(score, label):
    p = sigmoid(score)
    return -(label * log(p + 1e-12) + (1 - label) * log(1 - p + 1e-12))


def slower_descent(target):
    w = Value(0.0)
    for _ in range(50):
        w.data -= 0.01 * w.grad
        loss = (w - target) ** 2
        loss.backward()
    return w, loss


def with_plain_sigmoid():
    engine = runpy.run_path(str(DEMOS / "solutions/11_your_own_engine.py"))["Value"]
    engine.sigmoid = lambda self: 1 / (1 + (-self).exp())
    return engine


def test_the_matrix_rules(lesson):
    it = lesson("13_matrices")
    assert it.one_entry == it.W.grad[0, 1] == 14 and (it.by_rule == it.W.grad).all()
    assert (it.summed == it.b.grad).all() and it.p_less_y == pytest.approx(it.z.grad)


def breadth_first(root):
    order, seen = [root], {root}
    for node in order:
        order += [each for each in node.operands if each not in seen]
        seen.update(node.operands)
    return order


# For each exercise in turn, a mistake that a student might make.
MISTAKES = {
    "01_chain_rule": [19, 45, overwriting],
    "02_perceptrons": [[-1, -1, -1], [0, 1, 1, 1], [0, 1, -1]],
    "03_xor": [[1.5, -1], [-1, 2, 0], lambda x1, x2: x1 - x2],
    "04_backpropagation": [
        48,
        0.8,
        lambda delta, w, s: (w @ delta) * np.maximum(s, 0),
        lambda dout, cache: (dout @ cache[1].T, cache[0].T @ dout, dout.sum(0)),
    ],
    "05_optimising": [
        [1 / 8, 1 / 2],
        lambda count, size, rng: np.split(np.arange(count), range(size, count, size)),
        lambda n: 3 / n,
    ],
    "06_regularising": [
        [0.8, 1.7],
        lambda w: (w - 1).relu(),
        lambda errors, patience: np.argmin(errors),
    ],
    "07_features": [[25, 97], lambda x1, x2: [x1**2, x2**2]],
    "08_beyond_classifiers": [0.6, [6.5, 5], lambda w: w**3 + w - 5],
    "09_real_data": [
        1.0,
        lambda truths, guesses: np.histogram2d(guesses, truths, range(11))[0],
        lambda pixels, gradient: np.clip(pixels + 0.2 * np.sign(gradient), 0, 1),
    ],
    "10_debugging": [
        padded_cross_entropy,
        lambda epochs: nn.MLP(1, [3, 1], seed=0),
        slower_descent,
        lambda: primitive(
            "swish", lambda x: x * sigmoid(x), lambda x: x * sigmoid(x) * sigmoid(-x)
        ),
        0,
        lambda x: 3 * x**2,
    ],
    "11_your_own_engine": [with_plain_sigmoid(), breadth_first],
    "12_characters": [[5, 0, 1], 0.5 * 10, lambda h, new, gate: h + gate * new],
    "13_matrices": [lambda W, dY: dY @ W, lambda X, dY: dY * X, [0.5, 0.3, -0.8]],
}
EXERCISES = [(name, n + 1) for name in LESSONS for n in range(len(MISTAKES[name]))]


@pytest.mark.parametrize("name", LESSONS)
def test_an_untouched_lesson_says_that_no_exercise_has_been_tried(lesson, name):
    expected = [f"Exercise {n}: not tried yet." for each, n in EXERCISES if each == name]
    assert re.findall(r"^Exercise .*", lesson(name).printed, re.MULTILINE) == expected


@pytest.mark.parametrize(("name", "n"), EXERCISES)
def test_a_check_passes_the_solution_but_not_the_blank_or_a_mistake(lesson, run, capsys, name, n):
    it, solutions = lesson(name), run(f"solutions/{name}.py")

    def verdict(answer):
        it.mark(getattr(it, f"check_{n}"), answer)
        return capsys.readouterr().out.removeprefix(f"Exercise {n}: ")

    assert verdict(getattr(it, f"answer_{n}")) == "not tried yet.\n"
    assert re.match(r"not yet\. \w", verdict(MISTAKES[name][n - 1]))
    assert verdict(getattr(solutions, f"answer_{n}")) == "right.\n"
