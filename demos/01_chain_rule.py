# %% [markdown]
# # 1. The chain rule
#
# A gradient answers one question: if this number moved a little, how much would the result move?
# We ask it in three ways of one neuron, o = tanh(w·x + b), which multiplies its input x by a weight
# w, adds a bias b, and squashes the sum to between −1 and 1.

# %%
from pathlib import Path

import numpy as np

from autograd import Value, draw, explain, grad, gradients, jvp, steps, tanh, view

OUT = Path("out")
OUT.mkdir(exist_ok=True)

w, x, b = Value(-3.0), Value(2.0), Value(6.88)
s = w * x + b
o = tanh(s)

# %% [markdown]
# ## By nudging
#
# Move w a little and run the neuron again. That needs no calculus, but it is only approximate, and
# it costs a run for every weight.

# %%
nudge = 1e-6
by_nudging = (tanh((w.data + nudge) * x.data + b.data) - o.data) / nudge
print(f"By nudging, ∂o/∂w ≈ {by_nudging:.6f}")

# %% [markdown]
# ## By paths
#
# Each operation knows its local derivatives: how fast it moves with each of its operands. Rates
# multiply along a path, as they do in a train of gears.

# %%
by_paths = explain(o, w)
print(by_paths)

# %% [markdown]
# ## By steps
#
# The calculation is a graph: each number is a node, an edge joins it to each of its operands, and
# the result is the root. Paths share their beginnings, so `backward()` goes edge by edge from the
# root and keeps what it has. Each step multiplies the upstream gradient, which the node has already
# received, by the local derivative along that one edge, and adds that to the operand's gradient.
# Open `out/01_neuron.html` to watch it.

# %%
print(steps(o))
o.backward()
print(f"backward() gives w.grad = {w.grad:.6f}")
view(o).save(OUT / "01_neuron.html")

# %% [markdown]
# ## Why gradients add
#
# Below, h reaches y by two routes. A small change in h travels along both, and y feels their sum.
# That is why every step says `+=`.

# %%
x = Value(1.0)
h = 3 * x
y = 4 * h + 5 * h
print(explain(y, x))
y.backward()
picture = draw(y)
picture.render(OUT / "01_chain_rule.png")
picture

# %% [markdown]
# ## Why the order matters
#
# It is tempting to recurse: hand the gradient to each operand, and carry on from there at once. But
# then h passes on its gradient when only the 4 has arrived, and again when it holds 4 + 5. The 4 is
# counted twice. A node has to wait for all of its users, which is what topological order ensures.


# %%
def recurse(node, grads):
    for operand, local in zip(node.operands, node.partials):
        grads[operand] = grads.get(operand, 0) + grads[node] * local
        recurse(operand, grads)
    return grads


naive = recurse(y, {y: 1})[x]
print(f"In topological order ∂y/∂x = {x.grad:g}. Naive recursion gives {naive:g}.")

# %% [markdown]
# ## Forward mode against reverse mode
#
# The chain rule can also run forwards. Choose one input, and give it the *tangent* 1: that is how
# fast it moves with itself. Each step multiplies an operand's tangent by the same local derivative
# as before, and adds that to the node's tangent. Here is the neuron again, from w. On its page, the
# menu beside the play buttons switches between the two modes.

# %%
from_w = steps(o, tangent=w)
print(from_w)

# %% [markdown]
# That is the same ∂o/∂w, but it says nothing of ∂o/∂b, which would take another pass.
# A forward pass serves one input and every output. A reverse pass serves one output and every
# input. Training lowers a loss, one number that says how wrong a network is. That is one output of
# many weights, so training uses reverse mode.

# %%
passes = []


def loss(weights):
    passes.append(1)
    return tanh(sum(k * weight for k, weight in enumerate(weights, 1)) / 100)


point = [0.1] * 20
forward = [jvp(loss, point, [i == j for j in range(20)])[1] for i in range(20)]
forward_passes = len(passes)
reverse = grad(loss)(point)
reverse_passes = len(passes) - forward_passes
difference = max(abs(reverse - forward))
print(f"For 20 weights, forward mode took {forward_passes} passes and reverse {reverse_passes}.")
print(f"Their gradients differ by at most {difference:.1g}.")

# %% [markdown]
# ## Exercises
#
# Replace each `...` with your answer, and run its cell or the whole file. `mark` tells you whether
# you are right. The solutions and their reasons are in `solutions/01_chain_rule.py`.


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
# **1.** Let a = 2, c = −3·a and d = c·c + a. Draw the graph on paper, and work out ∂d/∂a by adding
# up its paths.

# %%
answer_1 = ...


def check_1(answer):
    def d(a):
        c = -3 * a
        return c * c + a

    if not abs(as_numbers(answer) - (d(2 + 1e-6) - d(2)) / 1e-6) < 0.01:
        return (
            "Nudging a gives another rate. Count every path. How many edges join c to c·c? "
            "Can a reach d without passing through c?"
        )


mark(check_1, answer_1)

# %% [markdown]
# **2.** Let x = 1, h = 3·x and y = 4·h + 5·h + 6·h. Predict the wrong ∂y/∂x that `recurse` gives.
# Then explain why it would be right if h were used only once.

# %%
answer_2 = ...


def check_2(answer):
    x = Value(1.0)
    h = 3 * x
    y = 4 * h + 5 * h + 6 * h
    if not np.isclose(as_numbers(answer), recurse(y, {y: 1})[x]):
        return (
            "Take the terms from left to right, and write down what h holds at each visit. "
            "Every time, it passes on all of that, multiplied by ∂h/∂x."
        )


mark(check_2, answer_2)

# %% [markdown]
# **3.** Write a backward pass that does not recurse. `nodes` is a list that starts at the root, and
# each node comes after all of its users. Return a dictionary from each node to its gradient. Use
# `node.operands` and `node.partials`, as `recurse` does.


# %%
def answer_3(nodes):
    return ...


def check_3(answer):
    x = Value(0.5)
    u = x * x
    h = tanh(u)
    v = h * x
    y = v * h
    nodes = {"y": y, "v": v, "h": h, "u": u, "x": x}
    wanted = gradients(y, nodes.values())
    grads = answer(list(nodes.values()))
    if not hasattr(grads, "keys") or any(node not in grads for node in nodes.values()):
        return "Return a dictionary that has every node as a key, the root included."
    hints = {
        "y": "How fast does the root move with itself?",
        "h": "It has two users, and each makes a contribution.",
        "x": "Three edges lead to it, and two of them come from the same node.",
    }
    for (name, node), gradient in zip(nodes.items(), wanted):
        got = as_numbers(grads[node])
        if not np.isclose(got, gradient.data):
            hint = hints.get(name, "Where do you keep the upstream gradient that it needs?")
            return (
                "For y = v·h, v = h·x, h = tanh(u) and u = x·x at x = 0.5, "
                f"{name} gets {got:.4g} and not {gradient.data:.4g}. {hint}"
            )


mark(check_3, answer_3)
