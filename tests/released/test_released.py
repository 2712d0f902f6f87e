"""Programs and files of each release keep working. `record.py` made a folder for each."""

import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from released.record import FRAME, WORDS, Own, X, Y, flags, interface, with_sine

import nn
from autograd import diagnose, draw, explain, steps

FIRST, SECOND = RELEASES = [Path(__file__).with_name(name) for name in ("71edabc", "7f5b970")]


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_bytes())


def rows_of(name):
    """Each row of one table, from every release."""
    return [
        pytest.param(key, row, id=f"{release.name} {key}")
        for release in RELEASES
        for key, row in recorded(release, name).items()
    ]


def unpickled(release, name):
    return pickle.loads((release / f"{name}.pickle").read_bytes())


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def today():
    return interface()


@pytest.mark.parametrize(("name", "then"), rows_of("interface"))
def test_a_released_name_takes_the_same_arguments(name, then, today):
    then, now = then or [], today[name] or []
    by_position = [each for each in then if "POSITIONAL" in each[1]]
    assert now[: len(by_position)] == by_position
    assert [each for each in then if each not in now] == []
    added = [each for each in now if each not in then and not each[1].startswith("VAR_")]
    assert [each for each in added if each[2] is None] == []


@pytest.mark.parametrize(("command", "then"), rows_of("flags"))
def test_a_released_command_has_its_flags(command, then):
    assert set(then) <= set(flags(*command.split()))


@pytest.mark.parametrize(("name", "make"), [("mlp", None), ("sine", with_sine)])
def test_a_saved_model_gives_the_same_outputs(release, name, make):
    model = nn.load(release / f"{name}.json", into=make and make())
    assert nn.predict(model, X) == pytest.approx(recorded(release, "numbers")[name], rel=1e-12)


@pytest.mark.parametrize(
    ("name", "make", "rows"),
    [("own", Own, X), ("embedding", lambda: nn.Embedding(3, 3), WORDS), ("titled", None, FRAME)],
)
def test_an_own_module_an_embedding_and_a_model_with_titles_open(name, make, rows):
    expected = np.array(recorded(SECOND, "numbers")[name])
    models = [nn.load(SECOND / f"{name}.json", into=make and make())]
    models += [unpickled(SECOND, name)] if name != "own" else []
    for model in models:
        assert nn.predict(model, rows) == pytest.approx(expected, rel=1e-12)


def test_a_file_without_the_values_in_a_namespace_opens_and_says_so():
    with pytest.warns(UserWarning, match="no number for extra.shift, extra.queue0"):
        model = nn.load(FIRST / "own.json", into=Own())
    assert nn.predict(model, X) == pytest.approx(recorded(FIRST, "numbers")["own"], rel=1e-12)


def test_a_file_that_does_not_name_its_activation_warns_a_plain_model():
    with pytest.warns(UserWarning, match="activation of your own"):
        nn.load(FIRST / "sine.json", into=nn.MLP(2, [3, 1]))


@pytest.mark.parametrize("name", ["mlp", "sine"])
def test_a_pickled_model_gives_the_same_outputs_and_trains_on(release, name):
    model = unpickled(release, name)
    assert [model(x).data for x in X] == pytest.approx(
        recorded(release, "numbers")[name], rel=1e-12
    )
    assert model.parameters()[0].label == "layer0.n0.w0"
    losses = nn.fit(model, X, Y).loss
    assert losses[-1] < losses[0]


@pytest.mark.skipif(np.__version__ == "1.26.0", reason="it cannot read NumPy 2's pickled arrays")
@pytest.mark.parametrize("name", ["SGD", "Adam", "AdamW"])
def test_a_pickled_optimizer_carries_on_where_it_stopped(release, name):
    model, optimizer = unpickled(release, name)
    losses = nn.fit(model, X, Y, optimizer=optimizer, epochs=5).loss
    assert losses == pytest.approx(recorded(release, "numbers")[name], rel=1e-10)


@pytest.mark.skipif(np.__version__ == "1.26.0", reason="it cannot read NumPy 2's pickled arrays")
def test_a_pickled_optimizers_state_follows_its_weights(release):
    model, optimizer = unpickled(release, "Adam")
    optimizer.params.reverse()
    losses = nn.fit(model, X, Y, optimizer=optimizer, epochs=5).loss
    assert losses == pytest.approx(recorded(release, "numbers")["Adam"], rel=1e-10)


def test_a_pickled_history_is_whole(release):
    history = unpickled(release, "history")
    assert [history.loss, history.validation_loss] == recorded(release, "numbers")["history"]
    assert "5 epochs" in repr(history)


def test_a_pickled_graph_keeps_its_derivatives_scope_lines_and_attributes(release):
    root, w, x = unpickled(release, "graph")
    root.backward()
    slope = 2 / math.cosh(0.5) ** 2
    assert (w.grad, x.grad) == pytest.approx((2 * slope + 2, -3 * slope + 12 - 3 + 4))
    assert explain(root, "w").grad == w.grad
    assert x.note == "mine"
    assert "neuron" in draw(root).source
    assert "record.py:" in str(steps(root)[0])
    assert list(diagnose(root)) == []


def test_generated_source_still_runs(release):
    namespace = {}
    exec((release / "source.txt").read_text(), namespace)
    expected = [math.tanh(1) + 0.25, 2 / math.cosh(1) ** 2 + 0.5]
    assert namespace["run"]([2.0], [0.5]) == pytest.approx(expected)
