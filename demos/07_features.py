# %% [markdown]
# # 7. Features
#
# A linear model can draw any boundary if it is given the right features: y = φ(x)·w. There are
# three ways to come by φ. The task is to tell a ring from what lies inside and outside it.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn
from autograd import exp

OUT = Path("out")
OUT.mkdir(exist_ok=True)
rng = np.random.default_rng(0)
points = rng.uniform(-2, 2, (2400, 2))
labels = np.where(abs(np.hypot(*points.T) - 1.25) < 0.45, 1, -1)
X, y, X_test, y_test = points[:400], labels[:400], points[400:], labels[400:]


class OnFeatures(nn.Module):
    """φ(x)·w + b. If φ is a module, its parameters are trained too."""

    def __init__(self, features, count, seed):
        self.features = features
        self.head = nn.Neuron(count, nonlin=False, seed=seed)

    def __call__(self, x):
        return self.head(self.features(x))


# %% [markdown]
# ## Generic
#
# Knowing nothing of the task, cover the data with bumps, each of which says "near here". k-means
# spreads their centres over the data. This is a radial-basis network. The number of bumps that it
# needs grows quickly with the number of inputs.


# %%
def generic(seed):
    centres = np.random.default_rng(seed).choice(X, 30, replace=False)
    for _ in range(20):
        nearest = np.linalg.norm(X[:, None] - centres, axis=2).argmin(axis=1)
        centres = np.array([X[nearest == k].mean(axis=0) for k in np.unique(nearest)])

    def bumps(x):
        return [exp(-2 * ((x[0] - a) ** 2 + (x[1] - b) ** 2)) for a, b in centres]

    return OnFeatures(bumps, len(centres), seed)


# %% [markdown]
# ## Hand-made
#
# If we know that only the distance r from the centre matters, r² and r⁴ are enough. Nothing is
# cheaper, but someone had to know.


# %%
def hand_made(seed):
    def powers(x):
        r2 = x[0] ** 2 + x[1] ** 2
        return [r2, r2**2]

    return OnFeatures(powers, 2, seed)


# %% [markdown]
# ## Learned
#
# Give φ parameters of its own, y = φ(x; θ)·w, and let the gradient choose them. That is all that a
# hidden layer is. The price is a loss that is no longer convex.


# %%
def learned(seed):
    return OnFeatures(nn.Layer(2, 16, activation="tanh", init=1.0, seed=seed), 16, seed)


# %%
def raw(seed):
    return OnFeatures(lambda x: x, 2, seed)


figure, axes = plt.subplots(1, 4, figsize=(14, 3.8), layout="constrained")
accuracy = {}
for axis, make in zip(axes, (raw, generic, hand_made, learned)):
    name, models = make.__name__.replace("_", "-"), [make(seed) for seed in range(5)]
    for model in models:
        optimizer = nn.Adam(model.parameters(), lr=0.05)
        nn.fit(model, X, y, loss=nn.hinge, optimizer=optimizer, epochs=1000)
    scores = accuracy[name] = [np.mean(nn.predict(m, X_test) * y_test > 0) for m in models]
    print(
        f"{name} features, {len(model.parameters())} parameters: "
        f"{min(scores):.0%} to {max(scores):.0%} right on new points, over 5 starts"
    )
    nn.plot_boundary(models[0], X, y, axis).set_title(f"{name}: {scores[0]:.0%}")
figure.savefig(OUT / "07_features.png")

# %% [markdown]
# ## Exercises
#
# Replace each `...` with your answer, and run its cell or the whole file. `mark` tells you whether
# you are right. The solutions and their reasons are in `solutions/07_features.py`.


# %%
def mark(check, answer):
    blank = answer is ... or (hasattr(answer, "__code__") and ... in answer.__code__.co_consts)
    nudge = None if blank else check(answer)
    verdict = "not tried yet." if blank else f"not yet. {nudge}" if nudge else "right."
    print(f"Exercise {check.__name__.removeprefix('check_')}: {verdict}")


# %% [markdown]
# **1.** Suppose that there are four inputs. A generic model covers them with a grid of bumps, six
# along each axis. A learned model has 16 hidden neurons, as above. Count the trained parameters of
# each by hand, and give the two as a list. What would a fifth input do to each?

# %%
answer_1 = ...


def check_1(answer):
    grid = list(np.ndindex(6, 6, 6, 6))
    if answer[0] != len(nn.Neuron(len(grid)).parameters()):
        return "The grid has a bump for every combination of places, and the head has a bias."
    if answer[1] != len(OnFeatures(nn.Layer(4, 16), 16, seed=0).parameters()):
        return "The first is right. For the second, count the hidden layer and then the head."


mark(check_1, answer_1)

# %% [markdown]
# **2.** The task is now to tell the inside of a circle from its outside, but you know neither its
# centre nor its radius. Return a list of at most three hand-made features of the point (x1, x2),
# with which a linear model can learn any circle.


# %%
def answer_2(x1, x2):
    return ...


def check_2(answer):
    features = np.array([answer(*point) for point in X], dtype=float).reshape(len(X), -1)
    if features.shape[1] > 3:
        return "That is more than three features. Do two of them always get the same weight?"
    for centre in [(0.8, -0.5), (-0.6, -0.9)]:
        inside = np.where(np.hypot(*(X - centre).T) < 1.1, 1, -1)
        head = nn.Neuron(features.shape[1], nonlin=False, seed=0)
        optimizer = nn.Adam(head.parameters(), lr=0.05)
        nn.fit(head, features, inside, loss=nn.hinge, optimizer=optimizer, epochs=1000)
        right = np.mean(nn.predict(head, features) * inside > 0)
        if right < 0.97:
            return f"It gets {right:.0%} around {centre}. Multiply out the equation of a circle."


mark(check_2, answer_2)
