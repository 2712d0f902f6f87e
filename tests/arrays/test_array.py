"""Arrays of Values give NumPy's numbers and PyTorch's gradients."""

import collections
import copy
import gc
import pickle
import random
import weakref

import numpy as np
import pytest
from array_programs import CALLS, ours, theirs, weighted_sum

import nn
from autograd import Value, array, grad, hessian, jit, jvp
from autograd.compiler.trace.guard import NotCompilable


def compare(torch, calls, start):
    """Each call's result is cut or repeated to the usual shape, and goes into the next."""
    found = []
    for make, run, convert in (
        (array, ours, np.asarray),
        (lambda x: torch.tensor(x, requires_grad=True), lambda *x: theirs(torch, *x), torch.tensor),
    ):
        a, b = leaves = [make(each) for each in start]
        for call in calls[:-1]:
            result = run(call, a, b)
            flat = (result + convert(np.zeros(1))).reshape(-1)
            a, b = flat[np.arange(12) % len(flat)].reshape(3, 4) / 2, a
        root = weighted_sum(run(calls[-1], a, b), convert) + 0 * (leaves[0] + leaves[1]).sum()
        root.backward()
        found.append([root.item(), *(np.array(x.grad.tolist()) for x in leaves)])
    for got, expected in zip(*found):
        assert got == pytest.approx(expected, rel=1e-9, abs=1e-11), calls


@pytest.mark.parametrize("call", CALLS)
def test_a_call_has_pytorchs_gradients(torch, call):
    compare(torch, [call], np.random.default_rng(0).normal(size=(2, 3, 4)))


@pytest.mark.parametrize("seed", range(60))
def test_a_random_program_has_pytorchs_gradients(torch, seed):
    smooth = [
        call for call in CALLS if "sort" not in call and "std" not in call and ">" not in call
    ]
    compare(
        torch,
        random.Random(seed).choices(smooth, k=4),
        np.random.default_rng(seed).normal(size=(2, 3, 4)),
    )


@pytest.mark.parametrize(
    "call", [x for x in CALLS if any(w in x for w in ("max", "min", "clip", "norm", "std"))]
)
def test_ties_and_bounds_have_pytorchs_gradients(torch, call):
    ties = [[0.5, 0.5, 0.5, -0.5], [0.0, 0.0, 0.0, 0.0], [-0.5, 1.0, 1.0, -0.5]]
    compare(torch, [call], np.array([ties, ties]))


@pytest.mark.parametrize("call", CALLS)
def test_a_call_has_the_slope_that_nudging_gives(call):
    a, b, direction = np.random.default_rng(1).normal(size=(3, 3, 4))
    above, below = (
        weighted_sum(ours(call, array(a + h * direction), array(b))).data for h in (1e-6, -1e-6)
    )
    slope = grad(lambda x: weighted_sum(ours(call, x, array(b))))(a)
    assert (slope * direction).sum() == pytest.approx((above - below) / 2e-6, rel=1e-5, abs=1e-8)


def test_comparisons_compare_the_numbers():
    A = array([1.0, 2.0, 2.0])
    assert (
        (A == 2).tolist() == (A.max() == A).tolist() == (A[0] != A).tolist() == [False, True, True]
    )
    assert (
        (A[::-1] <= A).dtype == bool
        and A.argmax() == 1
        and np.array_equal(A, list(A))
        and np.allclose(A, [1, 2, 2])
    )


def test_an_array_can_be_written_into_and_trained():
    W, X = array([[0.0], [0.0]], label="W"), np.array([[1.0, 0.0], [1.0, 1.0]])
    for _ in range(200):
        errors = np.zeros_like(W)
        errors[:] = X.dot(W)
        errors -= [[1.0], [3.0]]
        W.grad = 0
        (errors.T @ errors).backward()
        W.data -= 0.2 * W.grad
    assert W.data == pytest.approx(np.array([[1.0], [2.0]])) and W[1, 0].label == "W[1][0]"


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("np.linalg.inv(A)", "inv does not work"),
        ("np.unique(A)", "unique does not work"),
        ("np.hypot(A, A)", "hypot does not work"),
        ("np.exp(A, where=A > 1)", "exp does not work"),
        ("x = np.ones((2, 2)); x += A", "gradients would be lost"),
        ("x = np.ones((2, 2)); x[0] = A[0]", "gradient would be lost"),
        ("np.array(A, dtype=float)", "gradient would be lost"),
        ("A.data.fill(0)", "read-only"),
        ("A.data[0][0] -= 1", "would be lost"),
        ("A.data = A * 2", "plain numbers"),
        ("A.backward()", r"shape \(2, 2\)"),
        ("A @ np.ones((3, 2))", r"\(2, 2\) and \(3, 2\)"),
        ("array([[1, 2], [3]])", "one length"),
        ("array(['1'])", "takes numbers"),
        ("np.ones((3000, 2)) @ A @ np.ones((2, 3000))", "the limit is"),
        ("nn.MLP(2, [1])(np.ones((5, 2)))", "predict"),
        ("nn.MLP(1, [1])(np.ones((5, 1)))", "predict"),
        ("nn.MLP(2, [1])(A)", "predict"),
    ],
)
def test_what_cannot_be_done_gets_its_reason(mistake, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        exec(mistake, {"np": np, "nn": nn, "array": array, "A": array([[1, 2], [3, 4]])})


def test_grad_of_ordinary_numpy_code_with_a_closed_relu():
    X, W1 = np.array([[1.0, 2], [-3, 1]]), np.array([[0.5, 0.4], [0.1, 0.2]])
    by_hand = X.T @ ((X @ W1 > 0) * np.exp(np.maximum(0, X @ W1)))
    assert grad(lambda W: np.exp(np.maximum(0, X.dot(W))).sum())(W1) == pytest.approx(by_hand)


def test_a_change_in_place_reaches_the_entries():
    W = array([[1.0, 2.0], [3.0, 4.0]])
    (W * W).sum().backward()
    np.clip(W.grad, 0, 5, out=W.grad)
    for numbers in [W.data]:
        numbers *= 2
    W.data[0, 1] = 7
    assert W.grad.tolist() == [[2, 4], [5, 5]] and W.data.tolist() == [[2, 7], [6, 8]]


@pytest.mark.parametrize(
    "call",
    [
        "np.average(p, weights=[1, 2, 3])",
        "np.vectorize(lambda x: x * x, otypes=[object])(p).sum()",
        "np.fmax(p, 1).sum() + np.divide.outer(p, p).sum() + np.maximum.accumulate(p).sum()",
        "np.linalg.norm(p, 1) + np.linalg.norm(p, np.inf) + np.max(p, initial=0)",
        "np.nansum(p) + np.percentile(p, 30) + np.sum(p, 0, object)",
        "np.tensordot(p, p, np.int64(1)) * np.argmax(a=p)",
    ],
)
def test_what_numpy_can_do_with_any_objects_still_works(call):
    point = np.array([0.5, -1.5, 2.0])
    nudged = [eval(call, {"np": np, "p": point + 1e-7 * each}) for each in np.eye(3)]
    slopes = (np.array(nudged, float) - float(eval(call, {"np": np, "p": point}))) / 1e-7
    assert grad(lambda p: eval(call, {"np": np, "p": p}))(point) == pytest.approx(slopes, abs=1e-5)


def test_a_mask_is_not_frozen_by_compiling():
    w = Value(1.0)
    with pytest.raises(NotCompilable):
        jit(lambda x: np.where(np.ones(1) * w > 0, x * w, 0).sum(), [w])([1.0, 2.0])
    with pytest.raises(NotCompilable):
        jit(lambda x: x[(np.array([1.0, -1.0]) * w).argmax()] * w, [w])([1.0, 2.0])


def test_a_product_that_numpy_made_keeps_its_nodes_and_its_numbers():
    W = array([1.0, 2.0])
    h = np.array([[1.0, 2], [3, 4]]).dot(W)
    first, W.data = h[0], [10, 20]
    (h * h).sum().backward()
    assert first.grad == 10 and W.grad.tolist() == [76, 108]


def test_a_single_value_makes_an_array_of_plain_numbers_one_of_ours():
    xs = np.array([-1.0, 2.0])
    slopes = grad(lambda p: np.exp(np.maximum(0, 2 * p[0] * xs + p[1])).sum())([0.5, 0.0])
    assert slopes == pytest.approx([4 * np.exp(2), np.exp(2)])
    np.maximum(0, x := Value(0.0)).backward()
    assert x.grad == 0.5


def test_grad_gives_back_the_form_that_it_was_given():
    W, b, Pair = np.array([[1.0, 2.0]]), np.array([3.0]), collections.namedtuple("Pair", "W b")
    found = grad(lambda p: (p["layer"][0] * p["layer"][1]).sum() * p["k"])(
        {"layer": (W, b), "k": 2}
    )
    assert type(found["layer"]) is tuple and found["k"] == 9
    assert [each.tolist() for each in found["layer"]] == [[[6, 6]], [6]]
    assert grad(lambda p: (p.W * p.b).sum())(Pair(W, b)).b.tolist() == [3]
    assert type(grad(lambda p: (p[0] * p[1]).sum())([b, b])) is list
    assert jvp(lambda p: (p[0] * p[1]).sum(), [W, b], [0 * W, b]) == (9, 9)
    assert jvp(lambda p: p["a"] - p["b"], {"a": 1, "b": 2}, {"b": 0, "a": 1}) == (-1, 1)
    with pytest.raises(TypeError, match="one array"):
        hessian(lambda p: p[0].sum())([W, b])


def test_an_array_can_be_copied_and_is_freed():
    W = array([[1.0, 2.0]], label="W")
    loss = (W @ W.T).sum()
    for again, root in (copy.deepcopy((W, loss)), pickle.loads(pickle.dumps((W, loss)))):
        root.backward()
        assert again.grad.tolist() == [[2, 4]] and not W.grad.any()
    gone = weakref.ref(loss)
    del loss
    gc.collect()
    assert gone() is None


def test_a_module_finds_an_array_of_weights_and_values_can_be_entries():
    class Linear(nn.Module):
        def __init__(self):
            self.W = array([[1.0, 2.0]])

    x, model = Value(3.0), Linear()
    (array([x, x * x]) @ model.W.T).backward()
    assert x.grad == 13 and [p.grad for p in model.parameters()] == [3, 9]
