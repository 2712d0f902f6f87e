# %% [markdown]
# # 6. Regularising
#
# A network that can fit anything will fit the noise too. We have 20 noisy points of a smooth curve.
# One data set can mislead, so every figure here is taken over seven of them.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn
from autograd import grad

OUT = Path("out")
OUT.mkdir(exist_ok=True)
SEEDS = range(7)


def noisy_curve(count, seed):
    rng = np.random.default_rng(seed)
    x = np.linspace(-3, 3, count)
    return x, np.sin(x) + rng.normal(0, 0.3, count)


def train(width, seed, **settings):
    model = nn.MLP(1, [width, 1], activation="tanh", init=4.0, seed=seed)
    for w in model.layers[1].parameters():
        w.data /= 40  # start from a nearly flat curve
    history = nn.fit(model, *noisy_curve(20, seed), epochs=4000, **settings)
    return model, history


def error(model, data):
    return np.mean((nn.predict(model, data[0]) - data[1]) ** 2)


def spread(numbers):
    return f"{np.median(numbers):.3f} ({min(numbers):.3f} to {max(numbers):.3f})"


test = noisy_curve(2000, seed=100)

# %% [markdown]
# ## Overfitting as the net grows
#
# A network's capacity, its VC dimension, grows roughly as neurons × weights. Once that is well past
# the number of points, the training error goes on falling and the error on new points rises. The
# noise alone accounts for 0.3² = 0.09.

# %%
training, testing = {}, {}
for width in (1, 3, 10, 40):
    nets = [train(width, seed)[0] for seed in SEEDS]
    training[width] = [error(net, noisy_curve(20, seed)) for seed, net in zip(SEEDS, nets)]
    testing[width] = [error(net, test) for net in nets]
    capacity = (width + 1) * len(nets[0].parameters())
    print(f"{width} units, neurons × weights = {capacity}:")
    print(f"    training {spread(training[width])}, test {spread(testing[width])}")

# %% [markdown]
# ## Three penalties
#
# Add a cost for large weights. What it does is decided by its gradient. L2 pulls in proportion to a
# weight, so it shrinks large ones and barely touches small ones. L1 pulls on all alike, so it takes
# small ones to zero. Weight elimination, w²/(1 + w²), pulls hardest on middling weights and lets
# large ones be.

# %%
penalties = {"L2": nn.l2, "L1": nn.l1, "weight elimination": nn.weight_elimination}
w = np.linspace(-4, 4, 401)
figure, axis = plt.subplots(figsize=(6, 4), layout="constrained")
pulls = {name: grad(penalty)(w) for name, penalty in penalties.items()}
for name, pull in pulls.items():
    axis.plot(w, pull, label=name)
axis.set(xlabel="w", ylabel="gradient of the penalty", ylim=(-3, 3))
axis.legend()
figure.savefig(OUT / "06_penalties.png")

# %%
runs = {"no penalty": nets}
for name, penalty in penalties.items():
    runs[name] = [train(40, s, penalty=lambda ws, p=penalty: 0.003 * p(ws))[0] for s in SEEDS]

figure, axes = plt.subplots(2, 4, figsize=(12, 5), layout="constrained", sharey="row")
penalised, sparsity = {}, {}
for (name, models), (above, below) in zip(runs.items(), axes.T):
    weights = np.array([p.data for model in models for p in model.parameters()])
    penalised[name] = [error(model, test) for model in models]
    sparsity[name] = np.mean(abs(weights) < 0.01)
    print(f"{name}: test {spread(penalised[name])}; {sparsity[name]:.0%} of weights below 0.01")
    above.plot(test[0], np.sin(test[0]), "--", color="#a3acb8")
    above.plot(test[0], nn.predict(models[0], test[0]), color="#1769aa")
    above.plot(*noisy_curve(20, seed=0), ".", color="#1c2430")
    above.set(title=name, xlabel="x")
    below.hist(weights, bins=np.linspace(-4, 4, 42), log=True, color="#1769aa")
    below.set(xlabel="weight")
figure.savefig(OUT / "06_regularising.png")

# %% [markdown]
# ## Early stopping
#
# A net tends to learn the broad shape first and the noise later. So hold some points back, watch
# their error, and stop when it no longer falls.

# %%
stopped = [train(40, s, validation=noisy_curve(30, 50 + s), patience=200) for s in SEEDS]
early = [error(model, test) for model, _ in stopped]
epochs = [len(history.loss) for _, history in stopped]
print(f"Stopping after {min(epochs)} to {max(epochs)} epochs: test {spread(early)}")
print(f"Going on for all 4000: test {spread(testing[40])}")
_, history = train(40, 0, validation=noisy_curve(30, 50))
axis = nn.plot_history(history)
axis.axvline(np.argmin(history.validation_loss) + 1, linestyle=":", color="#1c2430")
axis.set(xscale="log", yscale="linear", ylim=(0, 0.3), title="Stop at the dotted line")
axis.figure.savefig(OUT / "06_early_stopping.png")
