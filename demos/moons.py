# %% [markdown]
# # Two moons, with a hand-written loop
#
# Training is four steps, repeated: compute the loss, clear the old gradients, call `backward()`,
# and move each parameter a little way downhill.

# %%
import math
import random
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from autograd import total
from nn import MLP, hinge, l2

rng = random.Random(0)
X, y = [], []
for side in [-1, 1] * 50:
    angle = rng.uniform(0, math.pi)
    centre = (1.0, 0.5) if side == 1 else (0.0, 0.0)
    point = (centre[0] - side * math.cos(angle), centre[1] - side * math.sin(angle))
    X.append([coordinate + rng.gauss(0, 0.1) for coordinate in point])
    y.append(side)

# %%
model = MLP(2, [16, 16, 1], seed=0)
for step in range(100):
    losses = [hinge(model(x), label) for x, label in zip(X, y)]
    loss = total(losses) / len(X) + 1e-4 * l2(model.parameters())
    model.zero_grad()
    loss.backward()
    for p in model.parameters():
        p.data -= (0.5 - 0.0045 * step) * p.grad
    if step % 20 == 0:
        print(f"step {step:2}: loss {loss.data:.4f}")

accuracy = sum(model(x).data * label > 0 for x, label in zip(X, y)) / len(X)
print(f"accuracy {accuracy:.0%}")

# %%
across, up = np.linspace(-1.5, 2.5, 60), np.linspace(-1, 1.5, 45)
scores = [[model([a, b]).data for a in across] for b in up]
figure, axis = plt.subplots(figsize=(6, 4), layout="constrained")
axis.contourf(across, up, scores, [-math.inf, 0, math.inf], colors=["#fbe3d0", "#d6e6f5"])
axis.contour(across, up, scores, [0], colors="#1c2430")
axis.scatter(*np.transpose(X), c=["#1769aa" if label > 0 else "#c25400" for label in y])
axis.set(title=f"Two moons: {accuracy:.0%} correct", xlabel="x₁", ylabel="x₂")
out = Path("out")
out.mkdir(exist_ok=True)
figure.savefig(out / "moons.png", dpi=130)
print(f"Wrote {out / 'moons.png'}")
