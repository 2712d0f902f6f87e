"""`check` on a class whose nodes hold arrays."""

import linecache

import numpy as np
import pytest
from styles import ARRAYS, load

from autograd import check

TENSOR = """
def summed(grad, shape):
    grad = grad.sum(tuple(range(grad.ndim - len(shape))))
    return grad.sum(tuple(n for n, size in enumerate(shape) if size == 1), keepdims=True)

class Tensor:
    def __init__(self, data, children=()):
        self.data = np.asarray(data, dtype=float)
        self.grad, self._prev, self._backward = np.zeros_like(self.data), children, lambda: None
    def __add__(self, other):
        out = Tensor(self.data + other.data, (self, other))
        def push():
            self.grad += summed(out.grad, self.data.shape)
            other.grad += summed(out.grad, other.data.shape)
        out._backward = push
        return out
    def __mul__(self, other):
        out = Tensor(self.data * other.data, (self, other))
        def push():
            self.grad += summed(other.data * out.grad, self.data.shape)
            other.grad += summed(self.data * out.grad, other.data.shape)
        out._backward = push
        return out
    def __sub__(self, other):
        return self + other * Tensor(-1)
    def __matmul__(self, other):
        out = Tensor(self.data @ other.data, (self, other))
        def push():
            self.grad += out.grad @ other.data.T
            other.grad += self.data.T @ out.grad
        out._backward = push
        return out
    def relu(self):
        out = Tensor(np.maximum(self.data, 0), (self,))
        def push():
            self.grad += (self.data > 0) * out.grad
        out._backward = push
        return out
    def mean(self, axis=None):
        out = Tensor(self.data.mean(axis), (self,))
        def push():
            grad = out.grad if axis is None else np.expand_dims(out.grad, axis)
            self.grad += grad * out.data.size / self.data.size
        out._backward = push
        return out
    def __getitem__(self, key):
        out = Tensor(self.data[key], (self,))
        def push():
            np.add.at(self.grad, key, out.grad)
        out._backward = push
        return out
    def dropout(self):
        mask = np.random.rand(*self.data.shape) < 0.5
        out = Tensor(self.data * mask, (self,))
        def push():
            self.grad += mask * out.grad
        out._backward = push
        return out
    def backward(self):
        order = []
        def visit(node):
            if node not in order:
                for child in node._prev:
                    visit(child)
                order.append(node)
        visit(self)
        self.grad = np.ones_like(self.data)
        for node in reversed(order):
            node._backward()
"""


def report_on(tmp_path, *pieces):
    text = TENSOR
    for old, new in zip(pieces[::2], pieces[1::2]):
        assert old in text
        text = text.replace(old, new)
    (file := tmp_path / "tensor.py").write_text(text)
    linecache.checkcache()
    names = {"np": np, "__name__": "tensor"}
    exec(compile(text, str(file), "exec"), names)
    return check(names["Tensor"])


@pytest.mark.parametrize(
    "pieces",
    [
        (),
        ("dtype=float", "dtype=np.float32"),
        (
            "np.asarray(data, dtype=float)",
            "data + 0.0 * data.size",
            "Tensor(-1)",
            "Tensor(np.array(-1.0))",
        ),
    ],
    ids=["plain", "float32", "only arrays"],
)
def test_a_right_tensor_is_right_on_arrays(tmp_path, pieces):
    report = report_on(tmp_path, *pieces)
    assert report.faults == ()
    verdicts = {row.op: row.backward for row in report.rows}
    assert verdicts.pop("dropout") == "not tried"
    assert verdicts == dict.fromkeys(
        ["+", "*", "-", "relu", "@", "[]", "mean", "backward()"], "right"
    )


@pytest.mark.parametrize(
    ("op", "mistake", "old", "new"),
    [
        (
            "+",
            "broadcast",
            "other.grad += summed(out.grad, other.data.shape)",
            "other.grad += out.grad",
        ),
        (
            "+",
            "broadcast",
            "other.grad += summed(out.grad, other.data.shape)",
            "other.grad = other.grad + out.grad",
        ),
        ("@", "crash", "out.grad @ other.data.T", "out.grad @ other.data"),
        ("@", "overwrite", "other.grad += self.data.T", "other.grad = self.data.T"),
        ("mean", "factor", "grad * out.data.size / self.data.size", "grad"),
        ("[]", "partial", "np.add.at(self.grad, key, out.grad)", "self.grad[key] += out.grad"),
        ("relu", "crash", "(self.data > 0) * out.grad", "out.grad if self.data > 0 else 0"),
    ],
)
def test_a_fault_that_only_arrays_show_is_found_once_at_its_line(tmp_path, op, mistake, old, new):
    (fault,) = report_on(tmp_path, old, new).faults
    assert (fault.op, fault.mistake) == (op, mistake)
    assert fault.line == TENSOR[: TENSOR.index(old)].count("\n") + 1


@pytest.mark.parametrize("start", ["0.0", "np.zeros((), np.float32)", "np.zeros(np.shape(data))"])
def test_a_scalar_engine_that_keeps_its_number_in_an_array_need_not_broadcast(start):
    source = ARRAYS.replace("np.zeros((), np.float32)", start)
    report = check(load(source))
    assert report.status == "right"
    assert "It can hold arrays, but it was tried only on single numbers." in report.notes
