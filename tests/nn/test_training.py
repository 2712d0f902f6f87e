import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import nn
from autograd import Value, log, total
from nn import MLP, SGD, Adam, Module, fit, predict

XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def net(**keywords):
    return MLP(2, [4, 1], activation="tanh", seed=0, **keywords)


def weights(model):
    return [p.data for p in model.parameters()]


def test_fit_equals_a_hand_written_loop_and_carries_its_state_across_calls():
    model, twin = net(), net()
    optimizer, expected = Adam(twin.parameters(), lr=0.05), []
    for _ in range(10):
        loss = total([nn.mse(twin(x), t) for x, t in zip(*XOR)]) / 4 + nn.l2(twin.parameters())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        expected.append(loss.data)
    settings = {"optimizer": Adam(model.parameters(), lr=0.05), "penalty": nn.l2, "epochs": 5}
    losses = fit(model, *XOR, **settings).loss + fit(model, *XOR, **settings).loss
    assert losses == pytest.approx(expected, rel=1e-10)
    assert weights(model) == pytest.approx(weights(twin), rel=1e-9)


@pytest.mark.parametrize("batch_size", [None, 32, 1])
def test_two_moons_are_learned_at_any_batch_size(moons, batch_size):
    model = MLP(2, [16, 16, 1], seed=0)
    fit(
        model,
        *moons,
        loss=nn.hinge,
        epochs=30 if batch_size == 1 else 200,
        batch_size=batch_size,
        seed=0,
    )
    assert np.mean(np.sign(predict(model, moons[0])) == moons[1]) >= 0.98


def test_a_seed_fixes_the_shuffle():
    runs = [fit(net(), *XOR, batch_size=3, epochs=5, seed=seed).loss for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_patience_stops_early_and_restores_the_best_weights():
    model = MLP(1, [1], init=0)
    history = fit(model, [0], [1], validation=([0], [0.3]), patience=4, epochs=500)
    best = int(np.argmin(history.validation_loss))
    assert len(history.loss) == len(history.validation_loss) == best + 5
    assert predict(model, [0])[0] == pytest.approx(0.3, abs=0.01)


def test_parameters_outside_the_optimizer_stay_put():
    model = net()
    before = weights(model)
    fit(model, *XOR, optimizer=SGD(model.layers[1].parameters(), lr=0.1), validation=XOR)
    assert weights(model)[:12] == before[:12] and weights(model)[12:] != before[12:]


class Bent(Module):
    def __init__(self):
        self.up, self.down = Value(0.0), Value(0.0)

    def __call__(self, x):
        return (self.up if x[0] > 0 else self.down) * math.fabs(x[0])


def test_what_cannot_compile_runs_eagerly_with_one_warning():
    model, data = Bent(), ([[1], [-1]], [2, -3])
    with pytest.warns(UserWarning, match="eagerly.*compares a Value") as caught:
        fit(model, *data, optimizer=SGD(model.parameters(), lr=0.5), validation=data)
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(UserWarning):
        assert predict(model, [[2], [-2]]) == pytest.approx([4, -6])


@pytest.mark.parametrize(
    "wanted",
    [lambda t: 5 if t == 1 else 0, lambda t: {1: 5}.get(t, 0), lambda t: np.array([0, 5])[t]],
)
def test_a_loss_that_treats_its_label_as_a_plain_number_is_still_right(wanted):
    model = MLP(1, [1], init=0)

    def loss(output, target):
        return (output - wanted(target)) ** 2

    with pytest.warns(UserWarning):
        fit(model, [0, 1], [0, 1], loss=loss, optimizer=SGD(model.parameters(), lr=0.5), epochs=200)
    assert predict(model, [0, 1]) == pytest.approx([0, 5], abs=1e-6)


def test_frames_and_series_give_what_lists_give():
    frame = pd.DataFrame({"a": pd.array([0, 0, 1, 1], dtype="Int64"), "b": [False, True] * 2})
    found = fit(net(), frame, pd.Series(XOR[1], index=[9, 8, 7, 6]), epochs=3)
    assert found.loss == fit(net(), *XOR, epochs=3).loss
    assert predict(net(), frame).shape == (4,)
    assert predict(MLP(2, [3]), frame).shape == (4, 3)


@pytest.mark.parametrize(
    ("X", "y", "loss", "said"),
    [
        ([[0, 1], [2, "3"]], [0, 1], nn.mse, "X, row 1, column 1: expected a number, got the text"),
        ([[0, None], [2, 3]], [0, 1], nn.mse, "X, row 0, column 1"),
        (pd.DataFrame({"a": [1, 2], "b": [3, None]}), [0, 1], nn.mse, r"row 1, column 1 \('b'\)"),
        (np.ma.masked_equal([[1, 2], [9, 3]], 9), [0, 1], nn.mse, "row 1, column 0: .* missing"),
        ([[0, 1], [2, 3]], [0, math.inf], nn.mse, "y, row 1, column 0"),
        ([[0, 1], [2]], [0, 1], nn.mse, "row 1 has 1 columns"),
        ([[0, 1], [2, 3]], [0], nn.mse, "X has 2 rows, but y has 1"),
        ([], [], nn.mse, "no rows"),
        ([[0, 1, 2]], [0], nn.mse, "takes 2 inputs, got 3"),
        ([[0, 1], [2, 3]], [1, 0], nn.hinge, "y, row 1, column 0: hinge takes"),
        ([[0, 1], [2, 3]], [0, 1], nn.hinge, "y, row 0, column 0: hinge takes"),
        ([[0, 1], [2, 3]], [1, 0], lambda o, t: 2 * nn.hinge(o, t), "row 1, column 0: hinge"),
    ],
)
def test_bad_data_is_named_before_any_weight_changes(X, y, loss, said):
    model = net()
    with pytest.raises(ValueError, match=said):
        fit(model, X, y, loss=loss, batch_size=1)
    assert weights(model) == weights(net())


def test_a_sigmoid_under_a_loss_of_logits_is_refused():
    with pytest.raises(ValueError, match="takes logits"):
        fit(net(output="sigmoid"), *XOR, loss=nn.binary_cross_entropy_with_logits)


@pytest.mark.parametrize("batch_size", [None, 1])
def test_a_nan_keeps_the_last_good_weights_and_names_its_origin(batch_size):
    model = MLP(1, [1], init=0)
    model.parameters()[1].data = 1.0
    settings = {"optimizer": SGD(model.parameters(), lr=0.3), "batch_size": batch_size}
    with pytest.raises(FloatingPointError, match=r"(?s)Row \d.*\(nan\).*log.*test_training.py"):
        fit(model, [0, 0], [0, 0], loss=lambda output, _: log(output), **settings)
    assert weights(model)[1] == pytest.approx(0.7 - 0.3 / 0.7)


def test_a_last_step_into_nan_is_caught_too():
    model = net()
    with pytest.raises(FloatingPointError):
        fit(model, *XOR, optimizer=SGD(model.parameters(), lr=1e300), epochs=1)
    assert weights(model) == weights(net())


def test_ctrl_c_leaves_the_weights_of_the_last_whole_step():
    class Interrupted(SGD):
        steps = 0

        def _update(self, w, g):
            self.steps += 1
            if self.steps == 4:
                raise KeyboardInterrupt
            return super()._update(w, g)

    model, twin = net(), net()
    with pytest.raises(KeyboardInterrupt):
        fit(model, *XOR, optimizer=Interrupted(model.parameters(), lr=0.1))
    fit(twin, *XOR, optimizer=SGD(twin.parameters(), lr=0.1), epochs=3)
    assert weights(model) == weights(twin)


@pytest.mark.parametrize(("progress", "shown"), [(True, True), (None, False)])
def test_progress_shows_when_asked_and_not_in_a_pipe(progress, shown, capsys):
    fit(net(), *XOR, epochs=7, progress=progress)
    assert ("epoch 7/7" in capsys.readouterr().err) == shown


def test_plots_draw_on_the_given_axis():
    model, axes = net(), Figure().subplots(1, 3)
    history = fit(model, *XOR, validation=XOR, epochs=300)
    assert list(nn.plot_history(history, axes[0]).lines[0].get_ydata()) == history.loss
    region = nn.plot_boundary(model, *XOR, ax=axes[1]).collections[0].get_paths()[0]
    assert [region.contains_point(x) for x in XOR[0]] == [True, False, False, True]
    for p in model.parameters():
        p.grad = -2.0
    heights = [bar.get_height() for bar in nn.plot_gradients(model, axes[2]).patches]
    assert heights == pytest.approx([2, 2])


@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid", "sign", "linear"])
def test_to_torch_gives_an_equal_network(activation):
    torch = pytest.importorskip("torch")
    model, X = (
        MLP(3, [4, 2], activation=activation, init=1.0),
        np.random.default_rng(0).normal(size=(5, 3)),
    )
    np.testing.assert_allclose(nn.to_torch(model)(torch.tensor(X)).detach(), predict(model, X))


def test_training_does_not_load_the_heavy_libraries():
    program = """import sys, nn
nn.fit(nn.MLP(1, [1]), [0], [1])
print({"torch", "matplotlib", "graphviz", "pandas"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"set()"


def test_deltas_equal_the_textbooks_formulas():
    model, y = MLP(2, [2, 3, 1], activation="tanh", init=1.0, seed=0), 0.7
    W = [
        np.array([[n.b.data, *(w.data for w in n.w)] for n in each.neurons])
        for each in model.layers
    ]
    x, s = [np.array([1, 0.5, -1.2])], []
    for matrix in W:
        s.append(matrix @ x[-1])
        x.append(np.array([1, *np.tanh(s[-1])]))
    delta = [-2 * (y - s[2])]
    for layer in (1, 0):
        delta.insert(0, (delta[0] @ W[layer + 1])[1:] * (1 - np.tanh(s[layer]) ** 2))
    found = nn.deltas(model, [0.5, -1.2], y)
    for layer in range(3):
        assert list(found.s[layer + 1].values()) == pytest.approx(s[layer], abs=1e-12)
        assert list(found.x[layer].values()) == pytest.approx(x[layer], abs=1e-12)
        assert list(found.delta[layer + 1].values()) == pytest.approx(delta[layer], abs=1e-12)
    assert not any(p.grad for p in model.parameters())
