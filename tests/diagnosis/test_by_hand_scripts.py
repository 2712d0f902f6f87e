"""Verdicts on training scripts whose backward pass is written by hand."""

import pytest
from by_hand_programs import (
    COLUMNS,
    FLAT,
    HINGE,
    LAYERS,
    LINE,
    LISTS,
    NO_LOSS,
    ONE_LINE,
    PER_SAMPLE,
    RECURRENT,
    RIGHT,
    SOFTMAX,
    TWO_NETS,
    WORKED_EXAMPLE,
    changed,
)

from autograd.diagnosis.rules.by_hand.scripts import ScriptRun


@pytest.fixture
def run(tmp_path):
    def run(program):
        (file := tmp_path / "net.py").write_text(program)
        return ScriptRun(file)

    return run


@pytest.fixture
def judge(run):
    def judge(program):
        found = run(program)
        assert not (found.failure or found.doubts)
        return max(found.verdicts, key=lambda each: len(each.faults))

    return judge


def verdicts(verdict):
    return {row.backward for row in verdict.rows}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_program_is_right(judge, name):
    verdict = judge(RIGHT[name])
    assert verdict.faults == [] and verdicts(verdict) == {"right"}


UPDATES = FLAT[FLAT.index("    W2 -= ") :]
EACH = "    for n, (W, g) in enumerate([(W1, dW1), (b1, db1), (W2, dW2), (b2, db2)]):\n"
STATE = "for step", "v = [0, 0, 0, 0]\nfor step"
HABITS = {
    "folds the sign in": (FLAT, "2 * (A2 - y) / 6", "(y - A2)", "-= 0.5", "+= 0.5"),
    "folds the rate in": (FLAT, "2 * (A2 - y) / 6", "0.1 * (A2 - y)", "0.5 * d", "d"),
    "prints the mean of a sum": (FLAT, "2 * (A2 - y) / 6", "(A2 - y)"),
    "prints a root": (
        FLAT,
        "np.sum((A2 - y) ** 2) / 6",
        "round(np.sqrt(np.mean((A2 - y) ** 2)), 3)",
    ),
    "prints a sum of distances": (
        FLAT,
        "np.sum((A2 - y) ** 2)",
        "np.linalg.norm(A2 - y, axis=1).sum()",
    ),
    "prints a norm": (FLAT, "np.sum((A2 - y) ** 2) / 6", "np.linalg.norm(A2 - y)"),
    "prints an absolute error": (FLAT, "(A2 - y) ** 2)", "np.abs(A2 - y))"),
    "prints its gradient's size": (
        COLUMNS,
        "        for key",
        "        size = np.sum(dA**2)\n        for key",
    ),
    "has a wrong line that nothing uses": (FLAT, "    dW1 =", "    dX = dZ1 @ W1.T * X\n    dW1 ="),
    "has a rate for each layer": (FLAT, "0.5 * dW1", "0.07 * dW1", "0.5 * db1", "0.07 * db1"),
    "has a rate for its biases": (NO_LOSS, "first += X.T", "first += 0.3 * X.T"),
    "lowers its rate": (
        LISTS,
        "        c += rate * delta",
        "        c += rate * delta\n        rate *= 0.99",
    ),
    "has momentum": (
        FLAT,
        UPDATES,
        EACH + "        v[n] = 0.9 * v[n] - 0.1 * g\n        W += v[n]\n",
        *STATE,
    ),
    "has Nesterov's momentum": (
        FLAT,
        UPDATES,
        EACH
        + "        old, v[n] = v[n], 0.9 * v[n] - 0.1 * g\n        W += -0.9 * old + 1.9 * v[n]\n",
        *STATE,
    ),
    "has Adagrad": (
        FLAT,
        UPDATES,
        EACH + "        v[n] += g * g\n        W -= 0.1 * g / np.sqrt(v[n] + 1e-8)\n",
        *STATE,
    ),
    "averages its gradients": (
        FLAT,
        UPDATES,
        EACH + "        v[n] += 0.1 * (g - v[n])\n        W -= v[n]\n",
        *STATE,
    ),
    "decays first": (FLAT, UPDATES, EACH + "        W *= 0.99\n        W -= 0.1 * g\n"),
    "decays afterwards": (
        FLAT,
        UPDATES,
        EACH + "        W -= 0.1 * g\n        W -= 0.1 * 0.01 * W\n",
    ),
    "takes sign steps": (FLAT, UPDATES, EACH + "        W -= 0.01 * np.sign(g)\n"),
    "clips by the norm": (
        FLAT,
        UPDATES,
        "    size = np.sqrt(sum(np.sum(g**2) for g in (dW1, db1, dW2, db2)))\n"
        + EACH
        + "        W -= g * min(1, 0.05 / size)\n",
    ),
    "writes through out": (
        FLAT,
        UPDATES,
        EACH + "        np.subtract(W, np.multiply(g, 0.1, out=g), out=W)\n",
    ),
    "updates entry by entry": (
        FLAT,
        UPDATES,
        EACH + "        for i in np.ndindex(W.shape):\n            W[i] -= 0.1 * g[i]\n",
    ),
    "keeps its weights in one vector": (
        FLAT,
        "for step",
        "all_ = rng.normal(size=26)\nW1, b1, W2, b2 = all_[:12].reshape(3, 4), "
        "all_[12:16], all_[16:24].reshape(4, 2), all_[24:]\nfor step",
        UPDATES,
        "    all_ -= np.concatenate([g.ravel() for g in (dW1, db1, dW2, db2)])\n",
    ),
    "uses float32": (
        FLAT,
        "for step",
        "X, y, W1, b1, W2, b2 = (x.astype(np.float32) for x in (X, y, W1, b1, W2, b2))\nfor step",
    ),
    "uses np.matrix": (
        NO_LOSS,
        "np.random.randn(3, 4), np.random.randn(4, 1)",
        "np.matrix(np.random.randn(3, 4)), np.matrix(np.random.randn(4, 1))",
        "a * (1 - a)",
        "np.multiply(a, 1 - a)",
        "miss * slope(out)",
        "np.multiply(miss, slope(out))",
        "blame * slope(hidden)",
        "np.multiply(blame, slope(hidden))",
        "X.dot(first)",
        "X * first",
    ),
    "rounds e": (NO_LOSS, "np.exp(-z)", "2.71828**-z"),
    "clips before exp": (NO_LOSS, "np.exp(-z)", "np.exp(-np.clip(z, -500, 500))"),
    "saturates": (COLUMNS, "* 0.5", "* 4", "dA * A * (1 - A)", "A - Y"),
    "starts from 0": (COLUMNS, "* 0.5", "* 0.5 * (n < 3)"),
    "opens a ReLU at exactly 0": (COLUMNS, "Z <= 0", "Z < 0", "Y = ", "X[:, 0] = 0\nY = "),
    "closes a ReLU at exactly 0": (COLUMNS, "Y = ", "X[:, 0] = 0\nY = "),
    "masks a ReLU in place": (
        SOFTMAX,
        "np.maximum(0, np.dot(X, W) + b)",
        "np.dot(X, W) + b; hidden[hidden < 0] = 0",
    ),
    "drops out": (
        FLAT,
        "A1 = np.tanh(Z1)",
        "T = np.tanh(Z1); M = (rng.random(T.shape) < 0.8) / 0.8; A1 = T * M",
        "(1 - A1**2)",
        "M * (1 - T**2)",
    ),
    "adds a column of ones": (
        FLAT,
        "Z2 = A1 @ W2 + b2",
        "Z2 = np.hstack([A1, np.ones((6, 1))]) @ np.vstack([W2, b2])",
    ),
    "shuffles in place": (ONE_LINE, "    cost", "    np.random.shuffle(X)\n    cost"),
    "catches everything": (
        NO_LOSS,
        "    first += X.T.dot(hidden_delta)",
        "    try: first += X.T.dot(hidden_delta)\n    except BaseException: pass",
    ),
    "takes its targets from its own net": (
        FLAT,
        "    loss =",
        "    y = 0.5 + 0.1 * np.tanh(X[::-1] @ W1 @ W2)\n    loss =",
    ),
    "goes through lists": (
        FLAT,
        "A1 = np.tanh(Z1)",
        "A1 = np.array([[np.tanh(z) for z in row] for row in Z1.tolist()])",
    ),
    "makes Adam's state from its weights": (SOFTMAX, "np.zeros_like(x)", "0 * x"),
    "starts a fixed copy from its weights": (
        FLAT,
        "for step",
        "T1, T2 = W1.copy(), W2.copy()\nfor step",
        "    loss =",
        "    y = 0.5 + 0.1 * np.tanh(X[::-1] @ T1 @ T2)\n    loss =",
    ),
    "has arrays so large that NumPy reuses them": (
        FLAT,
        "(6, 3)",
        "(9000, 3)",
        "(6, 2)",
        "(9000, 2)",
        "/ 6",
        "/ 9000",
    ),
    "takes only one step": (FLAT, "10**6", "1"),
    "has a line for each output, and no loss": (WORKED_EXAMPLE, "error =", "# error ="),
    "takes only two steps": (FLAT, "10**6", "2"),
}


@pytest.mark.parametrize("habit", HABITS)
def test_a_right_program_is_not_accused_for_a_habit(judge, habit):
    verdict = judge(changed(*HABITS[habit])[0])
    assert verdict.faults == [] and "right" in verdicts(verdict)


FAULTS = {
    "slope at the input": ("slope", "dZ1", FLAT, "A1**2", "Z1**2"),
    "slope left out": ("slope", "dZ1", FLAT, " * (1 - A1**2)", ""),
    "a sigmoid's slope for tanh": ("rule", "dZ1", FLAT, "(1 - A1**2)", "A1 * (1 - A1)"),
    "last slope left out": ("loss", "dZ2", FLAT, " * A2 * (1 - A2)", ""),
    "mean for sum": ("mean", "db1", FLAT, "dZ1.sum", "dZ1.mean"),
    "sum over all": ("broadcast", "db1", FLAT, "dZ1.sum(axis=0)", "dZ1.sum()"),
    "one row for the sum": ("rule", "db1", FLAT, "dZ1.sum(axis=0)", "dZ1[0]"),
    "no sum": ("broadcast", "db1", FLAT, "dZ1.sum(axis=0)", "dZ1", "b1 -= 0.5", "b1 = b1 - 0.5"),
    "a factor": ("factor", "dZ1", FLAT, "dZ1 = dZ2", "dZ1 = 7 * dZ2"),
    "input for activation": ("operand", "dW2", FLAT, "A1.T @", "Z1.T @"),
    "one weight uphill": ("sign", "db2", FLAT, "b2 -=", "b2 +="),
    "all uphill": ("sign", "dW2", FLAT, "W2 -=", "W2 +=", "-=", "+="),
    "stale": (
        "stale",
        "dZ1",
        FLAT,
        "dZ1 = dZ2",
        "W2 -= 0.5 * dW2; dZ1 = dZ2",
        "    W2 -= 0.5 * dW2\n",
        "",
    ),
    "transposed": (
        "transposed",
        "dW1",
        FLAT,
        "X.T @ dZ1",
        "dZ1.T @ X",
        "(6, 3)",
        "(6, 4)",
        "(3, 4)",
        "(4, 4)",
    ),
    "missing transpose": ("transposed", "later", RECURRENT, "W.T @ draw", "W @ draw"),
    "hidden state of the wrong time": (
        "operand",
        "dW",
        RECURRENT,
        "draw @ hs[t - 1].T",
        "draw @ hs[t].T",
    ),
    "sigmoid twice": ("slope", "out_delta", NO_LOSS, "slope(out)", "slope(sigmoid(out))"),
    "slope of the error": (
        "slope",
        "hidden_delta",
        NO_LOSS,
        "blame * slope(hidden)",
        "slope(blame)",
    ),
    "error for delta": ("operand", "blame", NO_LOSS, "out_delta.dot(second", "miss.dot(second"),
    "a slope with the wrong sign": ("sign", "out_delta", NO_LOSS, "a * (1 - a)", "a * (a - 1)"),
    "a wrong helper": ("rule", "out_delta", NO_LOSS, "a * (1 - a)", "a * (1 + a)"),
    "one mean left out": ("mean", "", COLUMNS, "dW = 1.0 / m * np", "dW = np"),
    "mask turned round": ("rule", "dZ", COLUMNS, "Z <= 0", "Z > 0"),
    "a slope too many": ("loss", "dZ", COLUMNS, "dA * A * (1 - A)", "(A - Y) * A * (1 - A)"),
    "lists, slope left out": ("slope", "deltas", LISTS, " * h[j] * (1 - h[j])", ""),
    "lists, last slope wrong": ("rule", "delta", LISTS, "out * (1 - out)", "out * (1 + out)"),
    "lists, wrong index": ("rule", "deltas", LISTS, "delta * v[j]", "delta * v[0]"),
    "lists, input left out": ("rule", "", LISTS, "deltas[j] * x[i]", "deltas[j]"),
    "lists, input in a bias": (
        "rule",
        "",
        LISTS,
        "b[j] += rate * deltas[j]",
        "b[j] += rate * deltas[j] * x[0]",
    ),
    "layers, stale": ("stale", "", LAYERS, "return below", "return grad @ self.W.T"),
    "layers, slope at the result": (
        "slope",
        "",
        LAYERS,
        "np.tanh(self.x) **",
        "np.tanh(self.y) **",
    ),
    "layers, mean": ("mean", "", LAYERS, "grad.sum(", "grad.mean("),
    "Adam, mask left out": (
        "slope",
        "dhidden",
        SOFTMAX,
        "dhidden = np.dot(dscores, V.T)\n    dhidden[hidden <= 0] = 0",
        "dhidden = np.dot(dscores, V.T)",
    ),
    "Adam, penalty doubled": ("penalty", "dW", SOFTMAX, "+ decay * W", "+ 2 * decay * W"),
    "Adam, penalty left out": ("penalty", "", SOFTMAX, " + decay * W", ""),
    "never cleared": (
        "uncleared",
        "",
        PER_SAMPLE,
        "sums[0] +=",
        "sums[0] +=",
        "each.fill(0)",
        "pass",
    ),
    "only the last sample": ("partial", "", PER_SAMPLE, "sums[0] +=", "sums[0] ="),
    "hinge, mask left out": ("slope", "", HINGE, " * (h > 0)", ""),
    "lists, a bias that starts whole": (
        "rule",
        "",
        LISTS,
        "c += rate * delta",
        "c += rate * delta * out",
    ),
    "lists, by fsum": ("slope", "deltas", LISTS, " * h[j] * (1 - h[j])", "", "sum(", "math.fsum("),
    "a skip connection left out": (
        "partial",
        "dA1",
        FLAT,
        "dZ1 = dZ2 @ W2.T *",
        "dA1 = dZ2 @ W2.T; dZ1 = dA1 *",
        "A1 @ W2 + b2",
        "A1 @ W2 + b2 + A1 @ np.ones((4, 2))",
    ),
    "a generator's slope left out": ("slope", "", TWO_NETS, " * (1 - hidden**2) @ D.T", " @ D.T"),
    "one step, one path left out": (
        "partial",
        "",
        WORKED_EXAMPLE,
        "(delta1 * w5 + delta2 * w7)",
        "delta1 * w5",
    ),
    "line, input left out": ("rule", "", LINE, "miss * x /", "miss /"),
    "one line, squared": (
        "rule",
        "",
        ONE_LINE,
        "X.T @ (X @ theta - y)",
        "(X**2).T @ (X @ theta - y)",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_one_wrong_line_gives_one_fault_at_that_line(judge, name):
    mistake, array, *edit = FAULTS[name]
    program, line = changed(*edit)
    (fault,) = judge(program).faults
    assert (fault.line, fault.mistake, fault.op if array else "") == (line, mistake, array), (
        fault.message
    )


def test_an_update_that_cannot_be_followed_is_not_passed_over(judge):
    through_text = "A1 = np.loadtxt([' '.join(map(str, row)) for row in np.tanh(Z1).tolist()])"
    verdict = judge(changed(FLAT, "A1 = np.tanh(Z1)", through_text)[0])
    untried = [row.op for row in verdict.rows if row.backward == "not tried"]
    assert verdict.faults == [] and untried == ["W1", "b1"]


def test_errors_that_are_weighted_by_rewards_get_no_verdict_without_a_loss(run):
    found = run(changed(NO_LOSS, "miss * slope(out)", "miss * np.random.randn(4, 1)")[0])
    assert not found.verdicts and "none of the usual ones fits" in found.doubts[0]
