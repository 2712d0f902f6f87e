# %% [markdown]
# # 10. Debug it yourself
#
# Four programs, each with a bug. Read each one and make a guess before you run its cell. To go
# through any of them an edge at a time, call `debug(loss)` or `view(loss)`.

# %%
from pathlib import Path

import nn
from autograd import Value, diagnose, draw, exp, explain, gradcheck, log, primitive, sigmoid, total

OUT = Path("out")
OUT.mkdir(exist_ok=True)
found, mended = {}, {}

# %% [markdown]
# ## The loss is not a number
#
# This is the textbook's cross-entropy, for a classifier that is very sure and quite right.

# %%
score, label = Value(40.0), 1
p = sigmoid(score)
loss = -(label * log(p) + (1 - label) * log(1 - p))
found["nan"] = diagnose(loss)
print(f"The loss is {loss.data}.\n{found['nan']}")
loss.backward()
picture = draw(loss)
picture.render(OUT / "10_debugging.png")
picture

# %% [markdown]
# The NaN is only the symptom. p rounds to exactly 1, log(1 − p) is −inf, and 0 × inf is NaN. A loss
# that works from the score never forms p.

# %%
loss = nn.binary_cross_entropy_with_logits(Value(40.0), label)
mended["nan"] = diagnose(loss)
print(f"Mended, the loss is {loss.data:.2g}. {mended['nan']}")

# %% [markdown]
# ## Learning stops
#
# This net takes one bold step, and then its hidden layer stops learning.

# %%
X, y = [1.0, 2.0, 3.0, 4.0], [0.5, 1.0, 1.5, 2.0]


def mean_loss(model):
    return total([nn.mse(model(x), target) for x, target in zip(X, y)]) / len(X)


def after_one_step(rate):
    model = nn.MLP(1, [3, 1])
    for k, parameter in enumerate(model.parameters()):
        parameter.data = 0.5 + 0.1 * k
    nn.fit(model, X, y, optimizer=nn.SGD(model.parameters(), lr=rate), epochs=1)
    return model


model = after_one_step(rate=0.5)
found["dead"] = diagnose(mean_loss(model))
print(found["dead"])
print(explain(mean_loss(model), model.layers[0].neurons[0].w[0], top=1))

# %% [markdown]
# These are dead ReLUs. The step threw every score below zero, where ReLU is flat, so no later step
# can bring them back.

# %%
mended["dead"] = diagnose(mean_loss(after_one_step(rate=0.005)))
print(f"With a smaller rate: {mended['dead']}")

# %% [markdown]
# ## It never settles
#
# This should settle at w = 3.


# %%
def descend(clear):
    w = Value(0.0)
    for _ in range(50):
        w.data -= 0.1 * w.grad
        if clear:
            w.grad = 0.0
        loss = (w - 3) ** 2
        loss.backward()
    return w.data, diagnose(loss)


swinging, found["accumulated"] = descend(clear=False)
print(f"It ends at w = {swinging:.3f}.\n{found['accumulated']}")

# %% [markdown]
# This is the forgotten `zero_grad`. `backward()` adds to `.grad`, so each step carried all the
# earlier gradients with it, like a ball with no friction.

# %%
settled, mended["accumulated"] = descend(clear=True)
print(f"Cleared each time, it ends at w = {settled:.3f}. {mended['accumulated']}")

# %% [markdown]
# ## Nothing seems wrong
#
# A home-made operation, x·σ(x). Nothing will crash, and a net that uses it will even learn a
# little.

# %%
swish = primitive("swish", lambda x: x * sigmoid(x), lambda x: sigmoid(x))
wrong_rule = gradcheck(lambda p: exp(swish(p[0] * p[1])), [0.7, -0.4])
print(wrong_rule)

# %% [markdown]
# It is a product, and the rule has only one of the product rule's two terms.

# %%
swish = primitive("swish", lambda x: x * sigmoid(x), lambda x: sigmoid(x) * (1 + x * sigmoid(-x)))
right_rule = gradcheck(lambda p: exp(swish(p[0] * p[1])), [0.7, -0.4])
print(f"Mended: {right_rule}")
