"""Whole epochs in machine code keep the promises of `fit`."""

import copy
import pickle
import signal
import sys
from contextlib import nullcontext

import numpy as np
import pytest

import nn
from autograd import Value, primitive, relu, sqrt, total, watch
from autograd.compiler import runner
from nn import descent

X = np.random.default_rng(0).normal(size=(23, 3))
Y = np.sin(X.sum(axis=1))
OPTIMIZERS = {
    "plain": lambda w: nn.SGD(w, lr=0.05),
    "momentum": lambda w: nn.SGD(w, lr=0.05, momentum=0.8, dampening=0.1, weight_decay=0.01),
    "nesterov": lambda w: nn.SGD(w, lr=0.02, momentum=0.9, nesterov=True),
    "Adam": lambda w: nn.Adam(w, lr=0.01, weight_decay=0.1),
    "AdamW": lambda w: nn.AdamW(w, lr=0.01),
}


def net():
    return nn.MLP(3, [5, 1], activation="tanh", seed=0)


def weights(model):
    return [p.data for p in model.parameters()]


def close(expected):
    return pytest.approx(expected, rel=1e-12, abs=1e-13)


@pytest.mark.parametrize("size", [1, 11, 23])
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_it_equals_a_hand_written_loop_on_the_seeds_batches(name, size):
    model, twin, shuffler, losses = net(), net(), np.random.default_rng(7), []
    optimizer = OPTIMIZERS[name](twin.parameters())
    for _ in range(6):
        order = shuffler.permutation(23) if size < 23 else np.arange(23)
        losses.append(0)
        for rows in np.split(order, range(size, 23, size)):
            loss = total([(twin(X[row]) - Y[row]) ** 2 for row in rows]) / len(rows)
            loss += 0.01 * nn.l2(twin.parameters())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses[-1] += loss.data * len(rows) / 23
    ours = OPTIMIZERS[name](model.parameters())
    settings = {"batch_size": size, "seed": 7, "penalty": lambda w: 0.01 * nn.l2(w)}
    history = nn.fit(model, X, Y, optimizer=ours, epochs=6, backend="native", **settings)
    assert (history.backend, history.loss) == ("native", close(losses))
    assert weights(model) == close(weights(twin))

    for p in (*model.parameters(), *twin.parameters()):  # the state carries on, pickled too
        p.grad = 0.5
    model, ours = pickle.loads(pickle.dumps((model, ours)))
    ours.step(), optimizer.step()
    assert weights(model) == close(weights(twin))


def on_both(train):
    """What `train(model, backend)` gives, and the weights that it leaves."""
    found = []
    for backend in ("numpy", "native"):
        found.append((train(model := net(), backend), weights(model)))
    assert found[1][1] == close(found[0][1])
    return found[0][0], found[1][0]


@pytest.mark.parametrize("at_once", [1, 5, 13])
def test_it_does_not_matter_where_it_returns_to_python(at_once, monkeypatch):
    monkeypatch.setattr(descent, "MOST_STEPS", at_once)
    a, b = on_both(lambda m, by: nn.fit(m, X, Y, epochs=9, batch_size=4, seed=1, backend=by))
    assert b.loss == close(a.loss)


def test_frozen_weights_stay():
    def train(model, backend):
        optimizer = nn.SGD(model.layers[1].parameters(), lr=0.1)
        nn.fit(model, X, Y, optimizer=optimizer, backend=backend)
        return weights(model.layers[0])

    assert on_both(train) == (weights(net().layers[0]),) * 2


def test_validation_and_patience_stop_at_the_same_epoch():
    settings = {"batch_size": 3, "seed": 1, "validation": (X, Y / 2), "patience": 3}
    a, b = on_both(lambda model, backend: nn.fit(model, X, Y, backend=backend, **settings))
    assert 3 < len(a.loss) < 100 and b.validation_loss == close(a.validation_loss)


def test_a_callback_sees_the_weights_and_may_change_them_and_the_rate():
    def train(model, backend):
        optimizer, seen = nn.Adam(model.parameters(), lr=0.1), []

        def callback(done, history):
            seen.extend([done, len(history.loss), *weights(model)])
            optimizer.lr /= 2
            model.parameters()[0].data = 0.0
            return done == 21

        nn.fit(model, X, Y, optimizer=optimizer, callback=callback, every=7, backend=backend)
        return seen

    a, b = on_both(train)
    assert a[::28] == [7, 14, 21] and b == close(a)


@pytest.mark.parametrize("at_once", [1, 7, 1000])
@pytest.mark.parametrize("size", [1, 23])
def test_a_loss_that_overflows_leaves_the_last_good_weights_and_is_diagnosed(
    size, at_once, monkeypatch
):
    monkeypatch.setattr(descent, "MOST_STEPS", at_once)

    def train(model, backend):
        model.layers[0] = nn.Layer(3, 5, activation="linear", seed=0)
        optimizer = nn.SGD(model.parameters(), lr=1, momentum=0.5)
        with pytest.raises(FloatingPointError, match="last good weights") as error:
            nn.fit(model, X, Y, optimizer=optimizer, batch_size=size, seed=0, backend=backend)
        assert np.isfinite(nn.predict(model, X) ** 2).all()
        return str(error.value), optimizer._state

    a, b = on_both(train)
    assert a[0] == b[0] and "shows why" in b[0] and b[1] == close(a[1])


def test_an_infinite_slope_behind_a_closed_gate_does_not_stop_it():
    def train(model, backend):
        loss = lambda out, t: (sqrt(relu(out)) - t) ** 2  # noqa: E731
        return nn.fit(model, X, Y, loss=loss, epochs=8, batch_size=5, seed=0, backend=backend)

    a, b = on_both(train)
    assert (b.backend, b.loss) == ("native", close(a.loss))


@pytest.mark.skipif(sys.platform == "win32", reason="it needs an alarm")
def test_ctrl_c_stops_an_endless_run_with_the_weights_of_a_whole_step(monkeypatch):
    model, twin = net(), net()
    optimizer, at_once = nn.Adam(model.parameters(), lr=1e-5), descent.Descent._at_once

    def then_interrupt(self, batches):
        if len(self.losses) and not signal.getitimer(signal.ITIMER_REAL)[0]:
            signal.setitimer(signal.ITIMER_REAL, 0.01)
        return at_once(self, batches)

    monkeypatch.setattr(descent.Descent, "_at_once", then_interrupt)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            nn.fit(model, X, Y, optimizer=optimizer, epochs=10**12)
    finally:
        signal.signal(signal.SIGALRM, before)
    monkeypatch.undo()
    again = nn.Adam(twin.parameters(), lr=1e-5)
    nn.fit(twin, X, Y, optimizer=again, epochs=optimizer._state[0], backend="native")
    assert weights(model) == close(weights(twin))


def test_watch_gets_the_same_run():
    def train(model, backend):
        with watch(model) as run:
            nn.fit(model, X, Y, epochs=700, batch_size=12, seed=0, backend=backend)
        return run

    found = [train(net(), backend) for backend in ("numpy", "native")]
    assert len(found[1].loss) == 700 and found[1].loss[:50] == close(found[0].loss[:50])
    assert list(found[1].findings) == []


def test_a_long_run_chooses_machine_code_and_one_that_may_stop_early_waits():
    assert nn.fit(net(), X, Y, epochs=100).backend != "native"
    assert nn.fit(net(), X, Y, epochs=20_000, batch_size=1).backend == "native"
    assert nn.fit(net(), X, Y, epochs=10**9, callback=lambda n, _: n == 50).backend != "native"


def test_a_run_that_turns_to_machine_code_midway_loses_no_step(monkeypatch):
    monkeypatch.setattr(runner, "NATIVE_START", 1e-3)
    used, settings = set(), {"epochs": 30, "batch_size": 4, "seed": 0}
    history = nn.fit(net(), X, Y, callback=lambda _, h: used.add(h.backend), **settings)
    assert len(used) == 2 and history.backend == "native"
    assert history.loss == close(nn.fit(net(), X, Y, backend="python", **settings).loss)


class Halving(nn.SGD):
    def step(self):
        super().step()
        self.lr /= 2


def test_an_optimizer_or_a_primitive_of_your_own_goes_to_another_back_end():
    def train(model, backend):
        return nn.fit(model, X, Y, optimizer=Halving(model.parameters(), 0.1), backend=backend)

    with pytest.warns(UserWarning, match="Halving runs in Python"):
        assert on_both(train)[1].backend != "native"
    square = primitive("square", lambda x: x * x, lambda x: 2 * x)
    with pytest.warns(UserWarning, match="'square' runs in Python"):
        history = nn.fit(net(), X, Y, loss=lambda out, t: square(out - t), backend="native")
    assert history.backend != "native" and history.loss == close(nn.fit(net(), X, Y).loss)


def test_a_model_that_cannot_be_compiled_says_eager():
    with pytest.warns(UserWarning, match="running eagerly"):
        history = nn.fit(
            net(), X, Y, loss=lambda o, t: max(o - t, t - o), epochs=1, backend="native"
        )
    assert history.backend == copy.deepcopy(history).backend == "eager"


def test_a_rule_is_pure_and_gives_the_same_on_values_and_arrays():
    optimizer, state = nn.Adam([Value(0.0)], lr=0.1), (1, np.array([0.2]), np.array([0.004]))
    # After two equal gradients the mean is that gradient, and so is the root mean square.
    on_arrays, _ = optimizer._rule(np.array([1.0]), np.array([2.0]), state)
    on_values, _ = optimizer._rule(Value(1.0), Value(2.0), (Value(1), Value(0.2), Value(0.004)))
    assert [on_arrays[0], on_values.data] == pytest.approx([0.9, 0.9])
    assert optimizer._state is None and state[1] == 0.2


@pytest.mark.parametrize("backend", ["numpy", "native"])
@pytest.mark.parametrize("change", [list.reverse, list.pop, lambda params: params.pop(0)])
def test_a_callback_that_changes_what_is_trained_is_refused_and_spoils_nothing(change, backend):
    def train(epochs, callback):
        model = nn.MLP(2, [1], seed=0)
        optimizer = nn.SGD(model.parameters(), lr=0.01)
        with pytest.raises(ValueError, match="params have changed") if callback else nullcontext():
            nn.fit(
                model,
                [[1, 2], [3, -1]],
                [1, 0],
                optimizer=optimizer,
                epochs=epochs,
                every=5,
                backend=backend,
                callback=callback and (lambda *_: callback(optimizer.params) and False),
            )
        return [p.data for p in model.parameters()]

    assert train(10, change) == train(5, None)
