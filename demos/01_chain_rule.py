# %% [markdown]
# # 1. The chain rule
#
# A gradient answers one question: if this number moved a little, how much would the result move?
# We ask it in three ways of one neuron, o = tanh(w·x + b), which multiplies its input x by a weight
# w, adds a bias b, and squashes the sum to between −1 and 1.

# %%
from pathlib import Path

from autograd import Value, draw, explain, grad, jvp, steps, tanh, view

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
# The chain rule can also run forwards, carrying "how fast does this move with one chosen input?"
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
def mark(check, answer):
    blank = answer is ... or (hasattr(answer, "__code__") and ... in answer.__code__.co_consts)
    nudge = None if blank else check(answer)
    verdict = "not tried yet." if blank else f"not yet. {nudge}" if nudge else "right."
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

    if not abs(answer - (d(2 + 1e-6) - d(2)) / 1e-6) < 0.01:
        return "Nudging a gives another rate. How many edges join c to c·c? Count every path."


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
    if answer != recurse(y, {y: 1})[x]:
        return "Write down what h holds at each visit. It passes all of that on, every time."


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
    h = tanh(x)
    u = h * x
    y = u * h
    grads = answer([y, u, h, x])
    y.backward()
    for name, node in {"y": y, "u": u, "h": h, "x": x}.items():
        if not abs(grads.get(node, 0) - node.grad) < 1e-9:
            return f"For y = u·h, u = h·x and h = tanh(x), {name} is wrong. What should reach it?"


mark(check_3, answer_3)
