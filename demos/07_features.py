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
