# %% [markdown]
# # 4. Backpropagation emerges
#
# Textbooks derive backpropagation for layered networks by hand. stepgrad knows nothing of layers:
# it applies the chain rule to each edge of a graph. Here we check that the two are the same thing.
#
# Layer l has scores sⱼ = Σᵢ wᵢⱼ xᵢ over the outputs xᵢ of the layer before. The sum starts at i =
# 0, where x₀ = 1 meets the bias. So a 3-5-1 net has (3 + 1)·5 + (5 + 1)·1 weights.

# %%
from pathlib import Path

import numpy as np

import nn
from autograd import Value, check, draw, gradients, jit, view

OUT = Path("out")
OUT.mkdir(exist_ok=True)

weight_count = len(nn.MLP(3, [5, 1]).parameters())
print(f"A 3-5-1 net has {weight_count} weights.")

# %% [markdown]
# ## What the graph says
#
# Take tanh hidden layers, a linear output, and the error e = (y − s⁽ᴸ⁾)². Write δ for ∂e/∂s. That
# is just the gradient at each neuron's `dot` node, so `nn.deltas` reads it off.

# %%
model = nn.MLP(2, [2, 3, 1], activation="tanh", init=1.0, seed=0)
sample, y = [0.5, -1.2], 0.7
read_off = nn.deltas(model, sample, y)
print(read_off)

# %% [markdown]
# ## What the textbook says
#
# - at the output, δ⁽ᴸ⁾ = −2(y − s⁽ᴸ⁾)
# - further back, δⱼ⁽ˡ⁾ = Σₖ δₖ⁽ˡ⁺¹⁾ wⱼₖ⁽ˡ⁺¹⁾ tanh′(sⱼ⁽ˡ⁾)
# - for a weight, ∂e/∂wᵢⱼ⁽ˡ⁾ = δⱼ⁽ˡ⁾ xᵢ⁽ˡ⁻¹⁾
#
# Here they are in plain NumPy, with no graph.

# %%
L = 3
weights = {n: [[each.b, *each.w] for each in model.layers[n - 1].neurons] for n in (1, 2, 3)}
w = {n: np.array([[p.data for p in row] for row in weights[n]]).T for n in weights}  # w[l][i, j]

x, s = {0: np.array([1, *sample])}, {}
for n in (1, 2, 3):
    s[n] = x[n - 1] @ w[n]
    x[n] = np.array([1, *np.tanh(s[n])])

delta = {L: -2 * (y - s[L])}
for n in (2, 1):
    delta[n] = (w[n + 1] @ delta[n + 1])[1:] * (1 - np.tanh(s[n]) ** 2)

nn.mse(model(sample), y).backward()
delta_gap = max(abs(delta[n] - list(read_off.delta[n].values())).max() for n in weights)
gradient_gap = max(
    abs(np.outer(delta[n], x[n - 1]) - [[p.grad for p in row] for row in weights[n]]).max()
    for n in weights
)
print(f"The δs differ by at most {delta_gap:.1g}, and the gradients by {gradient_gap:.1g}.")

# %% [markdown]
# ## When is a last-layer gradient zero?
#
# It is −2(y − s⁽ᴸ⁾)·xᵢ, a product. So it is zero when the output is right, or when hidden output i
# is zero, as it is when that neuron's score is zero.


# %%
def last_layer_gradients(target):
    error = nn.mse(model(sample), target)
    return np.array([g.data for g in gradients(error, model.layers[-1].neurons[0].w)])


when_right = last_layer_gradients(model(sample).data)
model.layers[1].neurons[0].b.data -= read_off.s[2][1]  # now this neuron's score is 0
when_silent = last_layer_gradients(y)
print(f"With y = s⁽ᴸ⁾ the gradients are {when_right + 0}.")
print(f"With the first hidden score at 0 they are {when_silent.round(12) + 0}.")

# %% [markdown]
# ## The derivation, written by the machine
#
# `jit` writes the backward pass out as code. On a 2-2-1 net, look for the three formulas:
#
# | in the source | in the textbook |
# |---|---|
# | `d_layer1_n0_s = 2.0 * …` | δ⁽ᴸ⁾ = −2(y − s⁽ᴸ⁾) |
# | `d_…_out = d_…_s * w`, then `d_…_s = d_…_out * sech2(s)` | δⱼ = Σₖ δₖ wⱼₖ tanh′(sⱼ) |
# | `d_…_w0 = d_…_s * x0` | ∂e/∂wᵢⱼ = δⱼ xᵢ |
#
# sech² is tanh′. A bias's gradient is its neuron's δ itself. The source and the picture count from
# 0, as Python does, and the textbook and `nn.deltas` from 1: `layer0_n0` is l = 1, j = 1.

# %%
small = nn.MLP(2, [2, 1], activation="tanh", init=1.0, seed=1)
compiled = jit(lambda x, y: nn.mse(small(x), y), small.parameters())
compiled([sample], [y])
print(compiled.source)

# %% [markdown]
# ## Watch it emerge
#
# Here is the first net as the textbooks draw it, with each neuron's s, output and δ. On the
# page, step to a neuron's δ and then click the neuron. Inside it there is no δ, only the chain rule
# on one edge after another, and the page says which of those steps is which formula.

# %%
again = nn.MLP(2, [2, 3, 1], activation="tanh", init=1.0, seed=0)
e = (y - again(sample)) ** 2
e.backward()
draw(e, network=True).render(OUT / "04_backpropagation.png")
page = view(e)
page.save(OUT / "04_backpropagation.html")
page

# %% [markdown]
# ## Exercises
#
# Replace each `...` with your answer, and run its cell or the whole file. `mark` tells you whether
# you are right. The solutions and their reasons are in `solutions/04_backpropagation.py`.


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
# **1.** Count by hand the weights of a 4-6-3-2 net, including its biases.

# %%
answer_1 = ...


def check_1(answer):
    if as_numbers(answer) != len(nn.MLP(4, [6, 3, 2]).parameters()):
        return "Go layer by layer. Each neuron has a weight for each input, and one for x₀."


mark(check_1, answer_1)

# %% [markdown]
# **2.** A net has one tanh hidden neuron, whose output is 0.6. The linear output neuron multiplies
# that by 2 and has no bias, and the target is y = 1. Work out the hidden neuron's δ by hand, to
# three decimals. Remember that tanh′(s) = 1 − tanh²(s).

# %%
answer_2 = ...


def check_2(answer):
    def error(s):
        return (1 - 2 * np.tanh(s)) ** 2

    s = np.arctanh(0.6)
    if not abs(as_numbers(answer) - (error(s + 1e-6) - error(s)) / 1e-6) < 0.0005:
        return (
            "Nudging s gives another rate. Find the output's δ first, with its factor of −2, "
            "and then go back one layer. The 0.6 is tanh(s), and not s. Give three decimals."
        )


mark(check_2, answer_2)

# %% [markdown]
# **3.** Write the textbook's step from one layer's δs to those of the layer before, but for relu
# neurons in place of tanh. All three arguments are NumPy arrays. `s[j]` is hidden neuron j's score,
# and `w_next[j, k]` joins it to neuron k of the next layer. The biases are left out. Return one δ
# for each hidden neuron.


# %%
def answer_3(delta_next, w_next, s):
    return ...


def check_3(answer):
    net = nn.MLP(2, [6, 3, 1], activation="relu", init=1.0, seed=22)
    graph = nn.deltas(net, [0.5, -1.2], 0.7)
    rows = graph.s[1], graph.delta[1], graph.delta[2]
    s, wanted, delta_next = (np.array(list(row.values())) for row in rows)
    w_next = np.array([[p.data for p in each.w] for each in net.layers[1].neurons]).T
    deltas = as_numbers(answer(delta_next, w_next, s.copy()), len(s))
    for score, got, delta in zip(s, deltas, wanted):
        if not np.isclose(got, delta):
            return (
                f"A neuron with the score {score:.3g} gets δ = {got:.3g}, and the graph says "
                f"{delta + 0:.3g}. Sum over k, and multiply by the slope of relu at that score."
            )


mark(check_3, answer_3)

# %% [markdown]
# **4.** Now a whole layer, on a batch with one sample in each row of `x`. Write its backward pass.
# It gets `dout`, the gradient by the layer's output, and the `cache` that `layer` returned. It
# returns the gradients by `x`, `w` and `b`.
#
# This exercise is marked by `check(layer, answer_4)`, which you can also call yourself for a full
# report. `stepgrad check net.py` does the same for a whole NumPy network of your own.


# %%
def layer(x, w, b):
    out = np.tanh(x @ w + b)
    return out, (x, w, out)


def answer_4(dout, cache):
    return ...


def check_4(answer):
    x, w, b = (np.random.default_rng(0).normal(size=shape) for shape in [(4, 3), (3, 5), 5])
    out, cache = layer(x, w, b)
    if len(answer(out, cache)) != 3:
        return "Return three arrays: the gradients by x, by w and by b."
    report = check(layer, lambda dout, cache: answer(dout, cache), x, w, b)
    if report.faults:
        return f"{report.faults[0].message} {report.faults[0].hint}"
    return None if report else " ".join(report.notes)


mark(check_4, answer_4)
