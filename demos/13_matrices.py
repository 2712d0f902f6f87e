# %% [markdown]
# # 13. From scalars to matrices
#
# Books write the backward pass of a layer as `dW = X.T @ dY`, where dW is short for ∂L/∂W. That is
# no new rule. It is the chain rule of lesson 1, added up over many edges. You can take this lesson
# straight after lesson 4.

# %%
from pathlib import Path

import numpy as np

import nn
from autograd import Value, array, draw, explain, steps, view

OUT = Path("out")
OUT.mkdir(exist_ok=True)

X = np.array([[1.0, 2.0], [3.0, -1.0]])  # two samples, one in each row
W = array([[1.0, 0.0, 2.0], [-1.0, 1.0, 0.5]])  # each entry is a Value
b = array([0.0, 2.0, -1.0])
Y = X @ W + b
L = (Y**2).sum()
L.backward()

# %% [markdown]
# ## One entry
#
# Where does the weight W[0, 1] act? It multiplies input 0, and adds to output 1. It does that once
# for each sample, so two edges leave it: to Y[0, 1] and to Y[1, 1]. The local derivative along each
# is the input that the weight multiplies there.

# %%
print(explain(L, W[0, 1]))
dY = Y.grad
one_entry = X[0, 0] * dY[0, 1] + X[1, 0] * dY[1, 1]
print(f"X[0,0]·dY[0,1] + X[1,0]·dY[1,1] = {one_entry:g}")

# %% [markdown]
# ## All entries
#
# That sum pairs *column* 0 of X with column 1 of dY. A matrix product pairs a *row* with a column,
# so turn X over first. Every entry of dW is such a sum, and together they are `X.T @ dY`.
#
# Open `out/13_layer.html`, step to that rule, and point at an entry of dW. Then click it.

# %%
by_rule = X.T @ dY
print(by_rule, W.grad, sep="\n")
view(L).save(OUT / "13_layer.html")
picture = draw(L)
picture.render(OUT / "13_matrices.png")
picture

# %% [markdown]
# ## Broadcasting
#
# b has one row and Y has two, so NumPy uses each entry of b twice. A node that is used twice gets
# the sum of two contributions. So a broadcast in the forward pass is a sum in the backward pass.

# %%
print(explain(L, b[2]))
summed = dY.sum(axis=0)
print(summed, b.grad)

# %% [markdown]
# ## Softmax and cross-entropy
#
# A classifier turns its outputs z into probabilities p, and its loss is −log of the right class's
# p. That loss is log(Σ exp z) − z[right]. So every z has a path through the sum, whose product is
# exp(z) / Σ exp z, and that is its own p. The right class has one more path, whose product is −1.
# Together they are p − y, where y is 1 for the right class and 0 for the others.

# %%
z = array([2.0, 1.0, -1.0])
y = np.array([0.0, 1.0, 0.0])
loss = nn.cross_entropy(z, 1)
print(explain(loss, z[1]))
print(steps(loss, by="array"))
loss.backward()
p_less_y = np.exp(z.data) / np.exp(z.data).sum() - y
print(p_less_y, z.grad)

# %% [markdown]
# ## Exercises
#
# Replace each `...` with your answer, and run its cell or the whole file. `mark` tells you whether
# you are right. The solutions and their reasons are in `solutions/13_matrices.py`.


# %%
# This cell does the marking. You need to run it, but not to read it.
class Verdict(Exception):
    """Ends a check early, when the answer is not yet the kind of thing that it can judge."""


def as_numbers(given, *shape):
    """Plain numbers in this shape, made from numbers or `Value`s in any kind of sequence."""

    def in_words(shape):
        if shape == (1,):
            return "a list of one"
        return f"{' × '.join(map(str, shape))} numbers" if shape else "a single number"

    try:
        entries = np.array(given, dtype=object)
        numbers = [float(each.data if isinstance(each, Value) else each) for each in entries.flat]
    except (TypeError, ValueError):
        got = f"{given!r:.60}"
    else:
        if entries.shape == shape and np.isfinite(numbers).all():
            return np.reshape(numbers, shape) if shape else numbers[0]
        got = "inf or nan" if entries.shape == shape else in_words(entries.shape)
    raise Verdict(f"not yet. Expected {in_words(shape)}, but got {got}.")


def filled_in(result):
    if result is ...:
        raise Verdict("not tried yet.")
    if result is None:
        raise Verdict("not yet. Your code gives None. Is a `return` missing?")
    return result


def mark(check, answer):
    def call(*arguments):
        return filled_in(answer(*arguments))

    is_function = callable(answer) and not isinstance(answer, type)
    try:
        nudge = check(call if is_function else filled_in(answer))
        verdict = f"not yet. {nudge}" if nudge else "right."
    except Verdict as early:
        verdict = early
    print(f"Exercise {check.__name__.removeprefix('check_')}: {verdict}")


# %% [markdown]
# **1.** For `Y = X @ W`, write the rule for dX. Start from one entry: which entries of Y does
# X[i, k] act on, and what does it multiply on each edge? Your function gets plain NumPy arrays.


# %%
def answer_1(W, dY):
    return ...


def check_1(answer):
    rng = np.random.default_rng(0)
    for inputs, outputs in ((3, 3), (3, 4)):
        X, W = array(rng.normal(size=(2, inputs))), rng.normal(size=(inputs, outputs))
        dY = rng.normal(size=(2, outputs))
        ((X @ W) * dY).sum().backward()
        if not np.allclose(as_numbers(answer(W.copy(), dY.copy()), 2, inputs), X.grad):
            return "X[i, k] acts on row i of Y, through row k of W. Which of those must be turned?"


mark(check_1, answer_1)

# %% [markdown]
# **2.** `Y = X * s` scales each row of a matrix X by its own number, so s is a column. Write the
# rule for ds.


# %%
def answer_2(X, dY):
    return ...


def check_2(answer):
    rng = np.random.default_rng(0)
    X, dY, s = rng.normal(size=(3, 3)), rng.normal(size=(3, 3)), array([[1.0], [2.0], [3.0]])
    ((X * s) * dY).sum().backward()
    if not np.allclose(as_numbers(answer(X.copy(), dY.copy()), 3, 1), s.grad):
        return (
            "Along which axis was s repeated? Add up all of its edges there, and remember the "
            "local derivative of each."
        )


mark(check_2, answer_2)

# %% [markdown]
# **3.** A batch has four samples, and the loss is the mean of their cross-entropies. For one
# sample, p is (0.5, 0.3, 0.2) and the right class is the last. What is the gradient of its three z?

# %%
answer_3 = ...


def check_3(answer):
    Z = array(np.log([[0.5, 0.3, 0.2]] * 4))
    nn.cross_entropy(Z, [2] * 4).backward()
    if not np.allclose(as_numbers(answer, 3), Z.grad[0], atol=1e-4):
        return "Start from p − y, in that order. What does the mean do to each sample's share?"


mark(check_3, answer_3)
