"""`take`, `Embedding` and sequences."""

import math
import pickle

import numpy as np
import pytest

import nn
from autograd import (
    Value,
    diagnose,
    dot,
    draw,
    explain,
    grad,
    gradcheck,
    hessian,
    jit,
    jvp,
    sqrt,
    steps,
    take,
    tanh,
    total,
    watch,
)
from autograd.compiler.schedule import Schedule
from autograd.compiler.trace.tracing import Trace

BACKENDS = ["python", "numpy", "native"]


def leaves(*numbers):
    return [Value(x, label=f"w{n}") for n, x in enumerate(numbers)]


def test_take_is_indexing_and_only_the_chosen_value_gets_a_gradient():
    w, index = leaves(5, 7, 9), Value(1)
    y = 3 * take(w, index)
    y.backward()
    assert (y.data, [each.grad for each in w], index.grad) == (21, [0, 3, 0], 0)
    assert take(w, 2) is take(np.array(w), np.float32(2)) is w[2]
    assert take([1.5, 2.5], index).data == take(iter([1.5, 2.5]), True) == 2.5
    assert [each.data for each in take([w, w[::-1]], index)] == [9, 7, 5]
    assert take(np.arange(8).reshape(2, 2, 2), index)[1][0].data == 6


def test_what_is_not_chosen_cannot_spoil_the_gradient():
    x = Value(-1.0)
    take([sqrt(x), 2 * x], Value(1)).backward()
    assert x.grad == 2


@pytest.mark.parametrize("wrap", [float, Value])
@pytest.mark.parametrize("bad", [-1, 3, 0.5, 1.0000001, math.inf, math.nan])
def test_a_bad_index_is_refused(bad, wrap):
    with pytest.raises(ValueError, match=f"a whole number from 0 to 2, got {bad}$"):
        take([1, 2, 3], wrap(bad))


@pytest.mark.parametrize(
    ("values", "index", "words"),
    [
        ([], 0, "a list of values"),
        (Value(1), [1, 2], "a list of values"),
        ({0: 1.0}, 0, "a list of values"),
        ([1, 2], [0, 1], "one number"),
        ([1, 2], "a", "one number"),
        ([[1, 2], [3]], Value(0), "same length"),
    ],
)
def test_other_mistakes_are_named(values, index, words):
    with pytest.raises((TypeError, ValueError), match=words):
        take(values, index)


def test_it_works_in_the_tools():
    def f(w):
        return take([w[0] ** 2, w[0] * w[1], w[1]], Value(1, label="i")) ** 2

    assert grad(f)([2.0, 3.0]).tolist() == [36, 24]
    assert hessian(f)([2.0, 3.0]).tolist() == [[18, 24], [24, 8]]
    assert jvp(f, [2.0, 3.0], [1.0, 0.0])[1] == 36
    assert gradcheck(f, [2.0, 3.0])
    w = leaves(2, 3)
    y = pickle.loads(pickle.dumps(f(w)))
    y.backward()
    assert explain(f(w), w[0]).grad == 36 and "take" in str(steps(y)) and "take" in draw(y).source
    assert [each for each in diagnose(y) if each.severity == "problem"] == []


def test_rows_that_a_sample_does_not_use_are_no_problem():
    letters, head = nn.Embedding(9, 4, seed=0), nn.Layer(4, 3, activation="linear", seed=0)
    for index in (2, Value(2)):
        found = diagnose(nn.cross_entropy(head(letters(index)), 1))
        assert [each for each in found if each.severity == "problem"] == []


class Pairs(nn.Module):
    """Tables that are added, tied to the output, computed, and read by a computed index."""

    def __init__(self):
        self.a, self.b = nn.Embedding(4, 3, seed=0), nn.Embedding(4, 3, seed=1)
        self.pair, self.gain = nn.Embedding(16, 4, seed=2), leaves(0.5, -1, 2, 1.5)

    def __call__(self, x):
        h = [tanh(p + q + r) for p, q, r in zip(self.a(x[0]), self.b(x[0]), self.a(x[1]))]
        gain = take([g * g for g in self.gain], x[1]) + take([1, self.gain[0], 2, x[0]], x[1])
        both = self.pair(4 * x[0] + x[1])
        return [gain * dot(row, h, bias) for row, bias in zip(self.a.rows, both)]


@pytest.mark.parametrize("rows", [1, 37])
@pytest.mark.parametrize("backend", BACKENDS)
def test_every_back_end_agrees_with_plain_indexing(backend, rows):
    model, rng = Pairs(), np.random.default_rng(0)
    X, y = rng.integers(4, size=(rows, 2)), rng.integers(4, size=rows)
    parameters = model.parameters()

    def loss(x, target):
        return nn.cross_entropy(model(x), target)

    mean = total([loss(x, t) for x, t in zip(X.tolist(), y.tolist())]) / rows
    mean.backward()
    expected = [mean.data, *(p.grad for p in parameters)]
    model.zero_grad()
    got = [jit(loss, parameters, backend=backend).backward(X, y), *(p.grad for p in parameters)]
    assert got == pytest.approx(expected, rel=1e-12, abs=1e-14)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_bare_choice_and_a_choice_by_a_fixed_value_have_gradients(backend):
    w, fixed = leaves(5, 7, 9), Value(2)
    assert jit(lambda i: take(w, i), w, backend=backend).backward([0, 1, 1, 1]) == 6.5
    assert jit(lambda x: x * take(w, fixed), w, backend=backend).backward([1, 3]) == 18
    assert [each.grad for each in w] == [0.25, 0.75, 2]


def test_a_batch_holds_the_chosen_rows_and_not_the_table():
    def numbers_a_sample(count):
        a, b = nn.Embedding(count, 4, seed=0), nn.Embedding(count, 4, seed=1)
        trace = Trace(
            lambda x: nn.l2(p + q + r for p, q, r in zip(a(x[0]), b(x[0]), a(x[1]))),
            a.parameters() + b.parameters(),
            [0, 0],
            ((2,),),
        )
        return Schedule(trace.backward(masks=False)[0], summed=True).numbers_a_sample

    assert numbers_a_sample(200) == numbers_a_sample(5)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_bigram_model_learns_the_counts(backend):
    X, y, model = [0, 0, 0, 0, 1, 1], [0, 1, 1, 1, 0, 1], nn.Embedding(2, 2, seed=0)
    optimizer = nn.SGD(model.parameters(), lr=2)
    nn.fit(model, X, y, loss=nn.cross_entropy, optimizer=optimizer, epochs=200, backend=backend)
    chances = [nn.softmax(logits) for logits in nn.predict(model, [0, 1], backend=backend)]
    assert np.ravel(chances) == pytest.approx([0.25, 0.75, 0.5, 0.5])


def test_watching_a_table_with_unused_rows_raises_no_alarm():
    model = nn.Embedding(6, 3, seed=0)
    with watch(model) as run:
        nn.fit(model, [0, 1, 2, 2], [1, 2, 0, 0], loss=nn.cross_entropy, epochs=300)
    assert [each for each in run.findings if each.severity == "problem"] == []


@pytest.mark.parametrize("row", [0, 57])
@pytest.mark.parametrize("bad", [4, -1, 0.5])
def test_a_bad_index_in_the_data_is_an_error_with_its_row(bad, row):
    model, X = Pairs(), np.ones((90, 2))
    X[row, 1], before = bad, [p.data for p in model.parameters()]
    for use in (
        lambda: nn.predict(model, X),
        lambda: nn.fit(model, X, X[:, 0], loss=nn.cross_entropy),
    ):
        with pytest.raises(ValueError, match=f"X, row {row}, column 1: expected an index.* {bad}"):
            use()
    with pytest.raises(ValueError, match=f"row {row}: expected an index"):
        jit(lambda x: model.a(x[0] * x[1]), [])(X)
    assert [p.data for p in model.parameters()] == before


@pytest.mark.parametrize(
    "look_up",
    [
        lambda w, i: w[i],
        lambda w, i: w[int(i)],
        lambda w, i: np.array(w)[i],
        lambda w, i: dict(enumerate(w))[i],
    ],
)
def test_the_refusal_of_plain_indexing_names_take_and_embedding(look_up):
    w = leaves(5, 7)
    with pytest.raises(TypeError, match=r"test_lookups.py, line \d+ .*take\(.*nn.Embedding"):
        jit(lambda x: look_up(w, x[0]), w)([[0], [1]])
    with pytest.warns(UserWarning, match=r"running eagerly.*take\(.*nn.Embedding"):
        assert nn.predict(lambda x: look_up(w, x[0]), [[1], [0]]).tolist() == [7, 5]


def test_an_embedding_is_named_saved_and_loaded(tmp_path):
    model = nn.Embedding(12, 12, seed=0)
    names = [name for name, _ in model.named_parameters()]
    assert len(set(names)) == 144 and repr(model) == "Embedding(12, 12)"
    nn.save(model, tmp_path / "table.json")
    again = nn.load(tmp_path / "table.json", into=nn.Embedding(12, 12))
    assert [p.data for p in again.parameters()] == [p.data for p in model.parameters()]


# --- Sequences ---


class Running(nn.Module):
    """At each position, a·(the sum of the first column so far), and b·(the second column)."""

    def __init__(self):
        self.a, self.b = leaves(0.0, 0.0)

    def __call__(self, sequence):
        firsts = [item[0] for item in sequence]
        return [[self.a * total(firsts[: n + 1]), self.b * x[1]] for n, x in enumerate(sequence)]


def test_fit_and_predict_take_a_sequence_for_each_sample_and_keep_its_shape():
    X, model = np.random.default_rng(0).normal(size=(20, 3, 2)), Running()
    y = np.stack([2 * X[..., 0].cumsum(axis=1), -X[..., 1]], axis=-1)
    nn.fit(model, X.tolist(), y, optimizer=nn.SGD(model.parameters(), lr=0.3), epochs=200)
    assert [model.a.data, model.b.data] == pytest.approx([2, -1])
    np.testing.assert_allclose(nn.predict(model, X), y)
    with pytest.warns(UserWarning, match="eagerly"):
        np.testing.assert_allclose(nn.predict(lambda x: model(x) if x[0][0] else [], X), y)


def test_cross_entropy_of_a_sequence_is_the_mean_over_its_positions():
    expected = (math.log(2) + math.log(4)) / 2
    assert nn.cross_entropy([[0, 0], [0, math.log(3)]], [1, 0]) == pytest.approx(expected)
    with pytest.raises(ValueError, match="2 outputs and 1 targets"):
        nn.cross_entropy([[0, 0], [0, 0]], 1)
    with pytest.raises(ValueError, match="a target for each output"):
        nn.mse([[1, 2, 3], [4, 5, 6]], [[1, 2], [3, 4], [5, 6]])


@pytest.mark.parametrize(
    ("X", "words"),
    [
        ([[[1, 2]], [[1, 2], [3, 4]]], "row 1 has 2 .*row 0 has 1"),
        ([[[1, 2], [3, 4]], [[1, 2], [3]]], "row 1, item 1 has 1 columns, but row 0, item 0 has 2"),
        ([[[1, 2], [3, "a"]]], "row 0, item 1, column 1: expected a number"),
        ([[[1, 2], [math.nan, 4]]], "row 0, item 1, column 0: a value is missing"),
        (np.zeros((2, 2, 2, 2)), "4 dimensions, and 3 is the most"),
    ],
)
def test_a_faulty_sequence_is_pointed_at(X, words):
    with pytest.raises(ValueError, match=words):
        nn.predict(Running(), X)


def test_a_plain_net_given_pictures_says_to_flatten_them():
    with pytest.raises(ValueError, match="Flatten each sample"):
        nn.fit(nn.MLP(4, [1]), np.zeros((3, 2, 2)), [0, 1, 0])


def test_a_forgotten_loss_or_pair_of_brackets_gets_a_hint():
    with pytest.raises(ValueError, match=r"3 outputs and 1 targets. .* use nn.cross_entropy"):
        nn.fit(nn.Embedding(3, 3), [0, 1], [1, 2])
    with pytest.raises(TypeError, match=r"For one sample, write \[X\]"):
        nn.predict(Pairs(), [0, 1])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("rate", "size", "kinds"), [(0.3, 4, []), (0.1, 1, []), (1e-5, 8, ["stalled"])]
)
def test_a_table_that_could_learn_one_batch_by_heart_is_not_stalled(rate, size, kinds, seed):
    text = [".aeilmnov".index(c) for c in ".emma.olivia.ava.mia.amelia.ella.lila.leo.noa.milo."]
    model, rng = nn.Embedding(9, 9, seed=0), np.random.default_rng(seed)
    with watch(model) as run:
        for _ in range(300):
            places = rng.integers(len(text) - 1, size=size)
            loss = sum(nn.cross_entropy(model(text[n]), text[n + 1]) for n in places) / size
            model.zero_grad()
            loss.backward()
            for p in model.parameters():
                p.data -= rate * p.grad
    assert [each.kind for each in run.findings if each.severity == "problem"] == kinds


def test_a_second_softmax_is_found_after_a_table_but_attention_is_none():
    def problems(loss):
        model = nn.Embedding(3, 3, seed=0)
        with watch(model) as run:
            nn.fit(model, [0, 1, 2], [1, 2, 0], loss=loss, epochs=30)
        return [each.kind for each in run.findings if each.severity == "problem"]

    def attending(logits, target):
        mixed = dot(nn.softmax(logits), logits)
        return nn.cross_entropy([z * mixed for z in logits], target)

    assert problems(lambda logits, y: nn.cross_entropy(nn.softmax(logits), y)) == ["loss"]
    assert problems(attending) == []


def test_the_shift_inside_a_softmax_gets_no_blame():
    a, b = leaves(1e200, 2)
    assert [each.node.op.name for each in diagnose(nn.cross_entropy([a * a, b], 0))] == ["mul"]
    a.data = 1.0
    assert "detach" not in str(explain(nn.cross_entropy([a, b], 0), b))
