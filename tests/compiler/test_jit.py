import copy
import functools
import itertools
import math
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from graphs import random_program, run

import nn
from autograd import Value, dot, grad, jit, maximum, primitive, relu, sqrt, tanh, total, where
from autograd.compiler import runner
from autograd.compiler.backends.numpy import Program
from autograd.compiler.trace.tracing import Trace
from autograd.functions import call
from autograd.ops import LITERAL, TABLE


@pytest.fixture(params=["python", "numpy", "numpy in parts", "native"])
def back_end(request, monkeypatch):
    monkeypatch.setattr(runner, "BACKENDS", (request.param.split()[0],))
    if request.param == "numpy in parts":
        monkeypatch.setattr("autograd.compiler.backends.numpy.MOST_NUMBERS", 300)


def agrees_with_eager(f, parameters, *arrays):
    outputs = [
        f(*([Value(x) for x in a] if np.ndim(a) else Value(a) for a in sample))
        for sample in zip(*arrays)
    ]
    mean = total(outputs) / len(outputs)
    mean.backward()
    expected = [mean.data, *(p.grad for p in parameters)]
    for p in parameters:
        p.grad = 0.0
    compiled = jit(f, parameters)
    close = {"rtol": 1e-10, "atol": 1e-12, "equal_nan": True}
    np.testing.assert_allclose(compiled(*arrays), [out.data for out in outputs], **close)
    got = [compiled.backward(*arrays), *(p.grad for p in parameters)]
    np.testing.assert_allclose(got, expected, **close)


@pytest.mark.parametrize("seed", range(120))
def test_random_graphs_agree_with_the_eager_engine(seed, back_end):
    program, point = random_program(seed, inputs=5, length=16, smooth=seed % 2)
    rng, weights = np.random.default_rng(seed), [Value(x) for x in point[2:]]
    X = point[:2] + rng.normal(size=(7, 2)) * (0.01 if seed % 2 else 1)
    if seed % 4 == 0:
        X[rng.integers(7), rng.integers(2)] = rng.choice([0, math.inf, -math.inf, math.nan])
    agrees_with_eager(lambda x: run(program, [*x, *weights]), weights, X)


@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid", "sign"])
def test_networks_agree_with_the_eager_engine(activation, back_end):
    rng, model = np.random.default_rng(0), nn.MLP(4, [6, 5, 3], activation=activation, seed=0)
    parameters = model.parameters()

    def loss(x, label):
        return nn.cross_entropy(model(x), label) + 0.1 * nn.l2(parameters) + nn.l1(parameters)

    agrees_with_eager(loss, parameters, rng.normal(size=(9, 4)), rng.integers(3, size=9))


def test_shared_weights_agree_with_the_eager_engine(back_end):
    cell, taps = nn.Layer(3, 2, activation="tanh", seed=0), [Value(0.3), Value(-0.8), Value(0.5)]

    def f(x):
        state = [0.0, 0.0]
        for n in range(6):
            state = cell([dot(taps, x[n : n + 3]), *state])
        return dot(state, state, x[0]) + dot(taps, [x[1], 2.0, taps[0]])

    agrees_with_eager(f, cell.parameters() + taps, np.random.default_rng(0).normal(size=(5, 8)))


huber = primitive(
    "huber",
    lambda x: x * x / 2 if abs(x) < 1 else abs(x) - 0.5,
    lambda x: x if abs(x) < 1 else (1.0 if x > 0 else -1.0),
)
sinh = primitive("sinh", math.sinh, math.cosh)


@pytest.mark.parametrize(
    "f",
    [
        lambda w, x: sqrt(relu(w * x)),
        lambda w, x: where(x, sqrt(w * x), w),
        lambda w, x: sqrt(maximum(w * x, 0)) + w,
        lambda w, x: (w * x).detach() * w,
        lambda w, x: huber(w * x) + sinh(w * x),
        lambda w, x: grad(lambda z: tanh(w * z))(x) ** 2,
        lambda w, x: x * dot([], [], w),
        lambda w, x: w,
        lambda w, x: x,
        lambda w, x: Value(3.0),
    ],
)
@pytest.mark.filterwarnings("ignore:the primitive 'huber' runs in Python")
def test_gates_detach_and_primitives_agree_with_the_eager_engine(f, back_end):
    w = Value(1.5)
    agrees_with_eager(lambda x: f(w, x), [w], [0.2, -1.0, 3.0])


def test_later_changes_are_seen_and_gradients_add_up():
    w, scale = Value(2.0), Value(1.0)
    compiled = jit(lambda x: scale * w * w * x, [w, w])
    assert compiled([1, 3]).tolist() == [4, 12]
    w.data, scale.data = 3.0, 10.0
    assert (compiled.backward([1, 3]), compiled.backward([1, 3])) == (180, 180)
    assert (w.grad, scale.grad) == (240, 0)


def test_several_outputs_and_other_shapes():
    compiled = jit(lambda x: [total(x), 7], [])
    assert compiled([[1, 2], [3, 4]]).tolist() == [[3, 7], [7, 7]]
    assert compiled([[1, 2, 3]]).tolist() == [[6, 7]]


def by_hand(x):
    out = Value(1.0, (x,), "mine")
    out._backward = lambda: None
    return out


def swallowing(x):
    try:
        return x if x > 0 else -x
    except TypeError:
        return x


@pytest.mark.parametrize(
    ("f", "remedy"),
    [
        (lambda x: x if x > 0 else -x, "where"),
        (lambda x: x if x else 1, "where"),
        (lambda x: 1 if x == 1 else x, "where"),
        (swallowing, "where"),
        (lambda x: max(x, 0), "maximum"),
        (lambda x: x * x.data, "detach"),
        (lambda x: x * x.item(), "detach"),
        (lambda x: x * copy.copy(x), "detach"),
        (lambda x: x * {1: 5}.get(x, 1), "where"),
        (lambda x: x * x.grad, "gradients"),
        (by_hand, "primitive"),
        (lambda x: x * random.random(), "fixed when it is traced"),
    ],
)
def test_what_one_trace_cannot_stand_for_is_refused_with_line_and_remedy(f, remedy):
    with pytest.raises(TypeError, match=rf"test_jit\.py, line \d+.*{remedy}"):
        jit(f, [])([1.0, -1.0])
    assert Value(2.0) > 1 and Value(2.0).detach().operands == ()


@pytest.mark.parametrize("rng", [random, np.random, random.Random(0), np.random.default_rng(0)])
def test_dropout_is_refused_even_when_two_traces_happen_to_agree(rng):
    class Dropout(nn.Module):
        def __call__(self, x):
            return x * float(rng.random() < 2)

    with pytest.raises(TypeError, match="random numbers"):
        jit(Dropout(), [])([1.0])


def test_a_node_from_outside_is_read_but_must_not_hide_a_parameter():
    w = Value(3.0)
    square = w * w
    compiled = jit(lambda x: square * x, [])
    assert compiled([1]).tolist() == [9]
    square.data = 5.0
    assert compiled([1]).tolist() == [5]
    with pytest.raises(TypeError, match="Compute it inside"):
        jit(lambda x: square * x, [w])([1])


def test_threads_can_share_a_compiled_function():
    compiled = jit(nn.MLP(4, [16, 1], seed=0), [])
    batches = list(np.random.default_rng(0).normal(size=(40, 2000, 4)))
    expected = [compiled(batch) for batch in batches]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(compiled, batches)), expected)


def test_a_losss_checks_apply_to_every_row():
    with pytest.raises(ValueError, match=r"row 2: .*class from 0 to 1, got 2"):
        jit(lambda x, t: nn.cross_entropy([x, -x], t - 1), [])([0, 0, 0], [1, 2, 3])


def test_the_source_runs_alone_and_reads_like_the_derivation():
    w, b = Value(-3.0), Value(6.5)

    def f(x):
        s = w * x + b
        out = tanh(s)
        return out

    compiled = jit(f, [w, b])
    compiled([2.0])
    assert "    s = w * x + b\n    out = tanh(s)\n" in compiled.source
    assert "    d_s = sech2(s)\n    d_w = d_s * x\n" in compiled.source
    namespace = {}
    exec(compiled.source, namespace)
    slope = math.cosh(0.5) ** -2
    assert namespace["run"]([2], [-3, 6.5]) == pytest.approx([math.tanh(0.5), 2 * slope, slope])


@pytest.mark.parametrize(
    "label", ["a\nraise SystemExit", "lambda", "tanh", "x", "ﬁ", "2", "权重", "-"]
)
def test_any_label_becomes_a_harmless_name(label):
    a, b = Value(2.0, label=label), Value(3.0, label=label)
    compiled = jit(lambda x: tanh(x) + a * b, [a, b])
    compiled([0.0])
    namespace = {}
    exec(compiled.source, namespace)
    assert namespace["run"]([0], [2, 3]) == [6, 3, 2]


def test_the_tape_has_no_dead_or_repeated_node_and_runs_as_documented():
    def f(x):
        x.exp()
        return tanh(x * 2) + tanh(x * 2)

    tape = Trace(f, [], [0.0], ((),)).forward
    assert [each.op.name for each in tape.instructions] == ["literal", "mul", "tanh", "add"]
    slots = [0.25]
    for op, operands, constant in tape.instructions:
        slots.append(constant if op is LITERAL else op.value(*(slots[i] for i in operands)))
    assert [slots[i] for i in tape.results] == [2 * math.tanh(0.5)]


def test_memory_does_not_grow_with_the_rows():
    model, X = nn.MLP(1, [50, 1], seed=0), np.zeros(200_000)
    compiled = jit(model, model.parameters())
    tracemalloc.start()
    compiled.backward(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # all rows at once would take 400 MB


@pytest.mark.parametrize("op", [op for op in TABLE.values() if op.formula], ids=lambda op: op.name)
def test_every_operation_gives_the_same_on_arrays(op):
    special = [0.0, -0.5, 0.75, 1.0, -2.0, 800.0, math.inf, -math.inf, math.nan]
    points = list(itertools.product(special, repeat=len(op.derivatives)))
    compiled = jit(lambda x: call(op, *x), [])
    np.testing.assert_allclose(
        compiled(points * 100)[: len(points)], [op.value(*p) for p in points]
    )


@pytest.mark.parametrize(
    ("f", "expected"),
    [
        (lambda a, b, c: a - (b - c), 9),
        (lambda a, b, c: a - (b + c), 5),
        (lambda a, b, c: (a + b) * c, 26),
        (lambda a, b, c: a * (b - c), 10),
        (lambda a, b, c: -(a + b) * c, -26),
        (lambda a, b, c: (a - b) / 2, 3.5),
        (lambda a, b, c: dot([a - b], [b - c], a - c), 15),
    ],
)
def test_generated_source_keeps_its_brackets(f, expected):
    assert jit(f, [])([10], [3], [2]).tolist() == [expected]


def test_a_gate_inside_a_closed_gate_stays_closed(back_end):
    w = Value(1.0)
    # The inner ReLU is open, with sqrt's infinite slope behind it. The outer one is closed.
    jit(lambda x: relu(relu(sqrt(w - x) + 1) - 5), [w]).backward([1.0, 1.0])
    assert w.grad == 0


def test_a_long_loop_does_not_run_in_ever_smaller_parts(monkeypatch):
    monkeypatch.setattr("autograd.compiler.backends.numpy.MOST_NUMBERS", 4000)
    monkeypatch.setattr("autograd.compiler.backends.numpy.LONG", 20)
    parts, run_part = [], Program.run
    monkeypatch.setattr(Program, "run", lambda *given: parts.append(1) or run_part(*given))

    def parts_for(steps):
        parts.clear()
        jit(lambda x: functools.reduce(lambda s, _: tanh(s), range(steps), x), [])(np.zeros(2000))
        return len(parts)

    assert 1 < parts_for(400) <= parts_for(40)
