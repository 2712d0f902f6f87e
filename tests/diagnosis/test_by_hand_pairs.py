"""`check(forward, backward, …)`, and the same verdicts on the pairs in a file."""

import inspect
import json
import subprocess
import sys

import numpy as np
import pytest

from autograd import check

rng = np.random.default_rng(0)
X, W, B = rng.normal(size=(4, 3)), rng.normal(size=(3, 5)), rng.normal(size=5)


def affine_forward(x, w, b):
    return x @ w + b, (x, w)


def affine_backward(dout, cache):
    x, w = cache
    return dout @ w.T, x.T @ dout, dout.sum(axis=0)


def with_a_mean(dout, cache):
    x, w = cache
    db = dout.mean(axis=0)  # wrong
    return dout @ w.T, x.T @ dout, db


def without_the_sum(dout, cache):
    x, w = cache
    db = dout  # wrong
    return dout @ w.T, x.T @ dout, db


def transposed(dout, cache):
    x, w = cache
    dw = dout.T @ x  # wrong
    return dout @ w.T, dw, dout.sum(axis=0)


def doubled(dout, cache):
    x, w = cache
    twice = 2.5 * dout  # wrong
    dx = twice @ w.T
    return dx, x.T @ dout, dout.sum(axis=0)


def without_a_transpose(dout, cache):
    x, w = cache
    dx = dout @ w  # wrong
    return dx, x.T @ dout, dout.sum(axis=0)


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def squash(z):
    a = sigmoid(z)
    return a, (z, a)


def at_the_wrong_array(da, cache):
    z, _ = cache
    return da * z * (1 - z)  # wrong


def bend(z):
    return np.tanh(z), z


def as_if_it_were_the_result(da, cache):
    return da * (1 - cache**2)  # wrong


def without_upstream(da, cache):
    _, a = cache
    return a * (1 - a)  # wrong


def normalise(x, eps=1e-3):
    centred = x - x.mean(0)
    variance = (centred**2).mean(0)
    return centred / np.sqrt(variance + eps), (centred, variance, eps)


def without_epsilon(dout, cache):
    centred, variance, eps = cache
    unit = centred / np.sqrt(variance + eps)
    return (dout - dout.mean(0) - unit * (dout * unit).mean(0)) / np.sqrt(variance)  # wrong


def wrong_line(function):
    lines, first = inspect.getsourcelines(function)
    return first + next(n for n, line in enumerate(lines) if "# wrong" in line)


@pytest.mark.parametrize("examples", [(X, W, B), ()])
def test_a_right_pair_has_a_row_for_each_gradient(examples):
    report = check(affine_forward, affine_backward, *examples)
    assert report and report.score == 1
    assert [row[:3] for row in report.rows] == [
        (f"affine: d{name}", f"is ∂L/∂{name}", "right") for name in "xwb"
    ]


@pytest.mark.parametrize(
    ("forward", "backward", "mistake", "words"),
    [
        (affine_forward, with_a_mean, "mean", "1/4 of that"),
        (affine_forward, without_the_sum, "broadcast", "4×5, not (5,)"),
        (affine_forward, transposed, "transposed", "transposed"),
        (affine_forward, doubled, "factor", "2.5 times"),
        (affine_forward, without_a_transpose, "crash", "ValueError"),
        (squash, at_the_wrong_array, "slope", "wrong array, z"),
        (bend, as_if_it_were_the_result, "slope", "wrong array, z"),
        (squash, without_upstream, "upstream", "does not depend"),
        (normalise, without_epsilon, "rule", "should be ∂L/∂x"),
    ],
)
def test_a_wrong_pair_has_one_fault_at_its_line(forward, backward, mistake, words):
    (fault,) = check(forward, backward).faults
    assert (fault.mistake, fault.file, fault.line) == (mistake, __file__, wrong_line(backward))
    assert words in fault.message


def test_the_example_in_a_message_is_the_true_gradient():
    seen = []

    def backward(dout, cache):
        seen.append(dout.copy())
        return with_a_mean(dout, cache)

    (fault,) = check(affine_forward, backward, X, W, B).faults
    sums = seen[0].sum(axis=0)
    assert fault.expected == pytest.approx(sums[np.abs(sums).argmax()])
    assert fault.got == pytest.approx(fault.expected / 4)


class Dense:
    def __init__(self):
        self.W, self.b = W.copy(), B.copy()

    def forward(self, x):
        self.x = x
        return x @ self.W + self.b

    def backward(self, grad, lr):
        below = grad @ self.W.T
        self.W -= lr * self.x.T @ grad
        self.b -= lr * grad.sum(0)
        return below

    def stale(self, grad, lr):
        self.W -= lr * self.x.T @ grad
        self.b -= lr * grad.sum(0)
        return grad @ self.W.T  # wrong


def test_a_layer_that_takes_a_step_is_judged_and_left_as_it_was():
    layer, code, state = Dense(), Dense.forward.__code__, np.random.get_state()[1].copy()
    assert check(layer.forward, layer.backward, X)
    (fault,) = check(layer.forward, layer.stale, X).faults
    assert (fault.mistake, fault.line) == ("stale", wrong_line(Dense.stale))
    assert (layer.W == W).all() and not hasattr(layer, "x") and Dense.forward.__code__ is code
    assert "__stepgrad__" not in globals() and (np.random.get_state()[1] == state).all()


def test_a_function_without_source_is_nudged():
    names = {"np": np}
    exec("def f(x): return np.sin(x), x\ndef g(d, x): return d * np.cos(x)", names)
    exec("def h(d, x): return d * np.sin(x)", names)
    assert check(names["f"], names["g"], X).status == "right"
    assert check(names["f"], names["h"], X).status == "faulty"


def test_a_call_without_a_rule_is_nudged():
    def forward(x):
        return np.cumsum(np.arcsinh(x), axis=1), x

    def backward(dout, x):
        return np.cumsum(dout[:, ::-1], axis=1)[:, ::-1] / np.sqrt(1 + x**2)

    assert check(forward, backward, X)
    assert not check(forward, lambda dout, x: np.cumsum(dout, axis=1) / np.sqrt(1 + x**2), X)


def test_dropout_is_judged_with_the_mask_that_it_drew():
    def dropout(x, p):
        mask = np.random.rand(*x.shape) < p
        return x * mask / p, (mask, p)

    assert check(dropout, lambda dout, cache: dout * cache[0] / cache[1])
    (fault,) = check(dropout, lambda dout, cache: dout * cache[0], X, 0.8).faults
    assert "0.8 times" in fault.message


def test_an_error_on_the_examples_is_the_users_own():
    with pytest.raises(ValueError, match="mismatch"):
        check(affine_forward, affine_backward, X, X, B)
    with pytest.raises(TypeError, match=r"check\(forward, backward, x\)"):
        check(affine_forward)


FILE = """
import numpy as np
import a_library_that_is_not_here

def affine_forward(x, w, b):
    return x.reshape(len(x), -1).dot(w) + b, (x, w)

def affine_backward(dout, cache):
    x, w = cache
    return dout.dot(w.T), x.T.dot(dout), dout.mean(0)

def block_forward(x, w, b):
    z, cache = affine_forward(x, w, b)
    return np.maximum(z, 0), (cache, z)

def block_backward(dout, cache):
    return affine_backward(dout * (cache[1] > 0), cache[0])

def columns_forward(A, W, b):
    return W @ A + b, (A, W)

def columns_backward(dZ, cache):
    A, W = cache
    return W.T @ dZ, dZ @ A.T / A.shape[1], dZ.mean(axis=1, keepdims=True)

def pool_forward(x, pool_param):
    n, c, h, w = x.shape
    out = np.zeros((n, c, h // 2, w // 2))
    for i, j in np.ndindex(h // 2, w // 2):
        out[:, :, i, j] = x[:, :, 2 * i : 2 * i + 2, 2 * j : 2 * j + 2].max(axis=(2, 3))
    return out, (x, out)

def pool_backward(dout, cache):
    x, out = cache
    spread = lambda a: a.repeat(2, 2).repeat(2, 3)
    return spread(dout) * (x == spread(out))

def later_forward(x):
    return x * 2, x

def later_backward(dout, cache):
    pass

def odd_forward(graph, x):
    return graph.spread(x)

def odd_backward(dout):
    return dout

def lonely_backward(dout, cache):
    return dout

class OneAtATime:
    def __init__(self, inputs, outputs):
        self.W, self.b = np.random.randn(outputs, inputs), np.random.randn(outputs, 1)
    def forward(self, x):
        self.x = x
        return self.W @ x + self.b
    def backward(self, gradient, learning_rate):
        below = self.W.T @ gradient
        self.W -= learning_rate * gradient @ self.x.T
        self.b -= learning_rate * gradient
        return below

class Softmax:
    def forward(self, z):
        return np.exp(z) / np.exp(z).sum(1, keepdims=True)
    def backward(self, grad):
        return grad

class Scale:
    def __init__(self, size):
        self.gamma = np.ones(size)
    def forward(self, x):
        self.x = x
        return self.gamma * x
    def backward(self, dy):
        self.dgamma = (dy * self.x).sum(0)
        return dy

class Keeps:
    def __init__(self, n_inputs, n_neurons):
        self.weights = 0.01 * np.random.randn(n_inputs, n_neurons)
    def forward(self, inputs):
        self.inputs, self.output = inputs, inputs @ self.weights
    def backward(self, dvalues):
        self.dweights, self.dinputs = self.inputs.T @ dvalues, dvalues @ self.weights.T

class Squares:
    def forward(self, y, guess):
        return np.mean((guess - y) ** 2)
    def backward(self, y, guess):
        return guess - y
"""


def marked(folder, text, *options):
    (folder / "layers.py").write_text(text)
    command = [sys.executable, "-m", "autograd", "check", folder / "layers.py", "--json", *options]
    (submission,) = json.loads(subprocess.run(command, capture_output=True).stdout)["submissions"]
    return submission


def test_each_pair_in_a_file_gets_its_own_verdict(tmp_path):
    submission = marked(tmp_path, FILE)
    verdicts = {
        row["array"]: row["verdict"] for row in submission["rows"] if row["verdict"] != "right"
    }
    assert verdicts == {
        "affine: db": "wrong, at line 10",
        "block: db": "needs affine: db",
        "later": "absent",
        "odd": "not tried",
        "lonely": "not tried",
        "Softmax": "not tried",
        "Scale: dx": "wrong, at line 79",
    }
    assert [fault["op"] for fault in submission["faults"]] == ["affine: db", "Scale: dx"]
    notes = " ".join(submission["notes"])
    assert (
        "columns divides its weights' gradients" in notes and "OneAtATime is right for one" in notes
    )
    assert "odd was not tried: its arguments could not be worked out. Call it once" in notes


def test_a_call_that_the_file_makes_supplies_the_arguments(tmp_path):
    text = """
import numpy as np
def mix_forward(x, table):
    return x @ table["left"] * table["scale"], table
def mix_backward(dout, table):
    return dout @ table["left"].T
mix_forward(np.ones((2, 3)) + 0.5, {"left": np.arange(12.0).reshape(3, 4), "scale": 7})
"""
    (fault,) = marked(tmp_path, text)["faults"]
    assert (fault["line"], fault["mistake"]) == (6, "factor")


def test_a_rubric_names_the_pairs_that_count(tmp_path):
    submission = marked(tmp_path, FILE, "--require", "affine:3,pool,conv", "--points", "10")
    assert submission["score"] == pytest.approx(10 * (3 * 2 / 3 + 1) / 5)
