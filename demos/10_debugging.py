# %% [markdown]
# # 10. Debug it yourself
#
# Here are four programs, each with a bug. A cell shows you only the symptom. Make a guess, and then
# test it with the tools: `print(diagnose(loss))`, `print(explain(loss, weight))` and
# `print(gradcheck(function, point))`. To go through a graph an edge at a time, call `debug(loss)`
# or `view(loss)`. They all come from `autograd`.
#
# When you know the cause, copy the function under a new name and mend the copy. Put that name in
# place of the `...`, and `mark` tells you whether it works. The explanations are in
# `solutions/10_debugging.py`.

# %%
import math
from pathlib import Path

import nn
from autograd import Value, draw, grad, gradcheck, log, primitive, sigmoid, sqrt, total

OUT = Path("out")
OUT.mkdir(exist_ok=True)


# %%
def mark(check, answer):
    blank = answer is ... or (hasattr(answer, "__code__") and ... in answer.__code__.co_consts)
    nudge = None if blank else check(answer)
    verdict = "not tried yet." if blank else f"not yet. {nudge}" if nudge else "right."
    print(f"Exercise {check.__name__.removeprefix('check_')}: {verdict}")


# %% [markdown]
# ## The loss is not a number
#
# **1.** This is the textbook's cross-entropy, for a classifier that is very sure and quite right.
# Its loss should be tiny.


# %%
def cross_entropy(score, label):
    p = sigmoid(score)
    return -(label * log(p) + (1 - label) * log(1 - p))


loss = cross_entropy(Value(40.0), 1)
print(f"The loss is {loss.data}.")
loss.backward()
picture = draw(loss)
picture.render(OUT / "10_debugging.png")
picture

# %%
answer_1 = ...


def check_1(answer):
    for score, label, wanted in [(40, 1, 0), (0, 1, 0.693), (-2, 0, 0.127), (40, 0, 40)]:
        loss = answer(Value(score), label)
        if not abs(loss.data - wanted) < 0.001:
            return (
                f"At ({score}, {label}) it gives {loss.data:.3g}, not {wanted}. Trace each value."
            )


mark(check_1, answer_1)

# %% [markdown]
# ## Learning stops
#
# **2.** This net should learn y = x/2, and its loss should fall below 0.02.

# %%
X, y = [1.0, 2.0, 3.0, 4.0], [0.5, 1.0, 1.5, 2.0]


def mean_loss(model):
    return total([nn.mse(model(x), target) for x, target in zip(X, y)]) / len(X)


def train(epochs):
    model = nn.MLP(1, [3, 1])
    for k, parameter in enumerate(model.parameters()):
        parameter.data = 0.5 + 0.1 * k
    nn.fit(model, X, y, optimizer=nn.SGD(model.parameters(), lr=0.5), epochs=epochs)
    return model


for epochs in (10, 1000):
    print(f"After {epochs} epochs the loss is {mean_loss(train(epochs)).data:.4f}.")

# %%
answer_2 = ...


def check_2(answer):
    loss = mean_loss(answer(1000))
    if not loss.data < 0.02:
        return f"The loss ends at {loss.data:.3g}. Examine the net after its first epoch."


mark(check_2, answer_2)

# %% [markdown]
# ## It never settles
#
# **3.** This should settle with w at the target.


# %%
def descend(target):
    w = Value(0.0)
    for _ in range(50):
        w.data -= 0.1 * w.grad
        loss = (w - target) ** 2
        loss.backward()
    return w, loss


w, loss = descend(3)
print(f"Aiming for 3, it ends at w = {w.data:.3f}.")

# %%
answer_3 = ...


def check_3(answer):
    for target in (3, -7):
        w, _ = answer(target)
        if not abs(w.data - target) < 0.001:
            return f"Aiming for {target}, it ends at {w.data:.3f}. Do the first steps by hand."


mark(check_3, answer_3)

# %% [markdown]
# ## Nothing seems wrong
#
# **4.** This makes a new operation, x·σ(x), from its value and its derivative. Nothing will crash,
# and a net that uses it will even learn a little. But going downhill on it should end at its lowest
# point, near x = −1.28.


# %%
def make_swish():
    return primitive("swish", lambda x: x * sigmoid(x), lambda x: sigmoid(x))


slope, x = grad(make_swish()), 0.0
for _ in range(100):
    x -= slope(x)
print(f"Going downhill ends at x = {x:.2f}.")

# %%
answer_4 = ...


def check_4(answer):
    swish = answer()
    for x in (-2.0, 0.7, 3.0):
        if not math.isclose(swish(Value(x)).data, x * sigmoid(x)):
            return "Its value should still be x·σ(x)."
        if not gradcheck(swish, x):
            return f"Something is still wrong at x = {x}. Ask gradcheck about it."


mark(check_4, answer_4)

# %% [markdown]
# ## Exercises
#
# To know a tool's limits, try to get a bug past it. Replace each `...` with your answer.

# %% [markdown]
# **5.** A loss can look healthy while its gradient is not. Find by hand an x at which √(x² − 6x +
# 9) is a finite number but its gradient is not. Then explain where a training loop could meet this.

# %%
answer_5 = ...


def check_5(answer):
    x = Value(answer)
    loss = sqrt(x * x - 6 * x + 9)
    loss.backward()
    if not math.isfinite(loss.data) or math.isfinite(x.grad):
        return f"The value is {loss.data:g} and the gradient {x.grad:g}. Where is √ steepest?"


mark(check_5, answer_5)

# %% [markdown]
# **6.** Write a wrong derivative for x³ that `gradcheck` accepts at both x = 0 and x = 1, but
# rejects at x = 2. What does that tell you about choosing test points?


# %%
def answer_6(x):
    return ...


def check_6(answer):
    cube = primitive("cube", lambda x: x**3, answer)
    for x in (0.0, 1.0):
        if not gradcheck(cube, x):
            return f"gradcheck catches it at x = {x:g}. What is the true slope there?"
    if gradcheck(cube, 2.0):
        return "gradcheck accepts it at x = 2 as well. It has to be wrong there."


mark(check_6, answer_6)
