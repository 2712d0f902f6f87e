"""Calls on arrays, each written for NumPy and for PyTorch. `a` and `b` have the shape (3, 4)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import nn
from autograd import relu, sigmoid

PLAIN = np.arange(12.0).reshape(4, 3) / 7 - 0.8
CLASSES = [2, 0, 3]

# Where PyTorch's spelling is left out, it is NumPy's with `np` standing for `torch`.
CALLS = """
a + b
a - b[0]
a * b[:, :1]
a / (2 + b * b)
2 - a
a[0, 1] * b
(a * a + 1) ** b
a ** 2 - a ** 3
2.0 ** -a
abs(a)
np.exp(a) + np.tanh(b)
np.log(a * a + 1) * np.sqrt(b * b + 1)
np.square(a) + np.sin(b) + np.arctan(a) + np.log2(b * b + 1)
np.logaddexp(a, b)
np.maximum(a, b)
np.maximum(0, a) | np.maximum(np.tensor(0.0), a)
np.minimum(a, b[1])
np.where(a > 0, a, 0.1 * b)
np.clip(a, -0.5, 0.5)
a * (a > b)
relu(a) + sigmoid(b) | a.relu() + b.sigmoid()
a @ b.T
a.T @ b + a[0]
a[0] @ b.T
a @ b[0]
a[0] @ b[1]
PLAIN @ a
a @ PLAIN
PLAIN.dot(a) + 0 | PLAIN @ a
PLAIN.dot(a[:, 0]) + 0 | PLAIN @ a[:, 0]
PLAIN[0].dot(a) + 0 | PLAIN[0] @ a
a.dot(b.T) | a @ b.T
a[:, :3] @ a[:, :3]
a.reshape(3, 2, 2) @ b[:2]
a.reshape(3, 2, 2) @ b[0, :2]
a[:2, :2] @ b.reshape(3, 2, 2)
a.reshape(3, 2, 2) @ b.reshape(3, 2, 2)
np.outer(a[0], b[:, 0])
np.tensordot(a, b, ([0], [0]))
np.einsum("ij,kj->ik", a, b)
np.einsum("ij,ij,j", a, b, a[0])
np.einsum("ii->i", a[:, :3])
np.einsum("...j,j->...", a, b[0])
np.einsum("ij->j", a)
a.sum()
a.sum(0)
a.sum(axis=-1)
a - a.mean(axis=1, keepdims=True)
np.mean(a.reshape(3, 2, 2), axis=(0, 2))
a.max(axis=1) | a.amax(1)
a.min() | a.min()
a.var(axis=0) | a.var(0, correction=0)
a.std(axis=1, ddof=1) | a.std(1)
a.prod(axis=1)
np.linalg.norm(a, axis=1)
np.cumsum(a, 1)
a.T
a.reshape(2, 6)
a.reshape(3, 2, 2).transpose(1, 2, 0) | a.reshape(3, 2, 2).permute(1, 2, 0)
a[1:, :2]
a[::2, ::-1] | a[::2].flip(1)
a[:, None, :] * b[None]
a[a > -0.5]
a[[0, 0, 2, 0]]
a[[0, 1, 2], CLASSES]
np.concatenate([a, b, a], 1)
np.stack([a[0], b[1]])
np.pad(a, 1) | F.pad(a, (1, 1, 1, 1))
np.exp(np.pad(a, 1)) | np.exp(F.pad(a, (1, 1, 1, 1)))
sliding_window_view(a, 2, axis=1) | a.unfold(1, 2, 1)
np.tile(a, (2, 1))
np.trace(a[:, :3]) * b
np.sort(a, axis=1) | a.sort(1).values
np.diff(a)
nn.softmax(a) | a.softmax(-1)
nn.cross_entropy(a, CLASSES) | F.cross_entropy(a, np.tensor(CLASSES))
nn.cross_entropy(a[0], 1) | F.cross_entropy(a[0], np.tensor(1))
nn.mse(a, b) | F.mse_loss(a, b)
""".strip().splitlines()
OURS = {"np": np, "nn": nn, "relu": relu, "sigmoid": sigmoid, "PLAIN": PLAIN, "CLASSES": CLASSES}
OURS["sliding_window_view"] = sliding_window_view


def ours(call, a, b):
    return eval(call.partition(" | ")[0], OURS | {"a": a, "b": b})


def theirs(torch, call, a, b):
    names = {"np": torch, "F": torch.nn.functional, "PLAIN": torch.tensor(PLAIN), "a": a, "b": b}
    return eval(call.rpartition(" | ")[2], OURS | names)


def weighted_sum(result, convert=np.asarray):
    """A number that depends on each entry in another way."""
    shape = getattr(result, "shape", ())
    return (
        (result * convert(np.cos(np.arange(np.prod(shape))).reshape(shape))).sum()
        if shape
        else result
    )
