"""A training step through `fit`, beside PyTorch eager, `jax.jit` and micrograd.

Each runs in a fresh process, in float64 on one thread, with plain SGD. A step's time is the
difference between a long run and a short one, so it leaves out compiling, which is timed apart.
"""

import importlib.util
import itertools
import json
import math
import subprocess
import sys
import time

import numpy as np
from common import duration, in_fresh_process, moons, moons_loss, seconds, table

# name: layer sizes, activation, loss, rows, batch size, target
NETS = {
    "2-16-16-1 ReLU, hinge + L2, 100 samples": ([2, 16, 16, 1], "relu", "hinge", 100, 100, "5×"),
    "64-32-10 tanh, cross-entropy, batch 32": ([64, 32, 10], "tanh", "classes", 1600, 32, "2.5×"),
    "2-3-1 tanh, squared error, batch 1": ([2, 3, 1], "tanh", "squared", 500, 1, "20×"),
    "784-128-10 tanh, cross-entropy, batch 64": ([784, 128, 10], "tanh", "classes", 1280, 64, ""),
}
PENDULUM = "gradient of a 1,000-step pendulum"
RATE, L2 = 0.01, 1e-4


def dataset(sizes, loss, rows):
    if loss != "classes":
        return map(np.array, moons(rows))
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, sizes[0])), rng.integers(sizes[-1], size=rows)


def with_stepgrad(sizes, activation, loss, X, y, batch):
    import nn

    model = nn.MLP(sizes[0], sizes[1:], activation=activation, init="xavier", seed=0)
    settings = {
        "loss": {"hinge": nn.hinge, "classes": nn.cross_entropy, "squared": nn.mse}[loss],
        "penalty": (lambda weights: L2 * nn.l2(weights)) if loss == "hinge" else None,
        "optimizer": nn.SGD(model.parameters(), lr=RATE),
    }
    return lambda epochs: nn.fit(model, X, y, epochs=epochs, batch_size=batch, **settings)


def with_torch(sizes, activation, loss, X, y, batch):
    import torch

    torch.set_default_dtype(torch.float64)
    squash = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}[activation]
    layers = [m for shape in itertools.pairwise(sizes) for m in (torch.nn.Linear(*shape), squash())]
    model, X, y = torch.nn.Sequential(*layers[:-1]), torch.tensor(X), torch.tensor(y)
    # weight_decay is PyTorch's quickest way to an L2 penalty.
    optimizer = torch.optim.SGD(model.parameters(), RATE, weight_decay=2 * L2 * (loss == "hinge"))
    measure = {
        "hinge": lambda out, t: torch.relu(1 - t * out[:, 0]).mean(),
        "classes": torch.nn.functional.cross_entropy,
        "squared": lambda out, t: torch.nn.functional.mse_loss(out[:, 0], t),
    }[loss]

    def train(epochs):
        for _ in range(epochs):
            batches = [(X, y)]
            if batch < len(X):
                order = torch.randperm(len(X))
                batches = zip(X[order].split(batch), y[order].split(batch))
            for inputs, targets in batches:
                optimizer.zero_grad()
                measure(model(inputs), targets).backward()
                optimizer.step()

    return train


def with_jax(sizes, activation, loss, X, y, batch):
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    rng = np.random.default_rng(0)
    start = [
        (rng.normal(size=s) / math.sqrt(s[0]), np.zeros(s[1])) for s in itertools.pairwise(sizes)
    ]

    def objective(weights, out, t):
        for w, b in weights[:-1]:
            out = getattr(jax.nn, activation)(out @ w + b)
        out = out @ weights[-1][0] + weights[-1][1]
        if loss == "classes":
            return -jnp.take_along_axis(jax.nn.log_softmax(out), t[:, None], 1).mean()
        if loss == "squared":
            return ((out[:, 0] - t) ** 2).mean()
        penalty = sum((w * w).sum() for w in jax.tree.leaves(weights))
        return jax.nn.relu(1 - t * out[:, 0]).mean() + L2 * penalty

    @jax.jit
    def step(weights, inputs, t):
        return jax.tree.map(
            lambda w, g: w - RATE * g, weights, jax.grad(objective)(weights, inputs, t)
        )

    def train(epochs):
        weights = start
        for _ in range(epochs):
            for rows in rng.permutation(len(X)).reshape(-1, batch):
                weights = step(weights, X[rows], y[rows])
        jax.block_until_ready(weights)

    return train


def with_micrograd(sizes, activation, loss, X, y, batch):
    from micrograd.nn import MLP

    sys.setrecursionlimit(100_000)
    model = MLP(sizes[0], sizes[1:])

    def train(epochs):
        for _ in range(epochs):
            model.zero_grad()
            moons_loss(model, X.tolist(), y.tolist()).backward()
            for p in model.parameters():
                p.data -= RATE * p.grad

    return train


def pendulum(sin, length, angle):
    speed = 0.0
    for _ in range(1000):
        speed = speed - 0.0981 / length * sin(angle)
        angle = angle + 0.01 * speed
    return angle


def pendulum_gradient(engine):
    if engine == "stepgrad":
        from autograd import Value, jit, sin

        length = Value(1.0)
        compiled = jit(lambda angle: pendulum(sin, length, angle), [length])
        return lambda: compiled.backward([0.5])
    if engine == "torch":
        import torch

        length = torch.tensor(1.0, dtype=torch.float64, requires_grad=True)
        return lambda: pendulum(
            torch.sin, length, torch.tensor(0.5, dtype=torch.float64)
        ).backward()
    import jax

    jax.config.update("jax_enable_x64", True)

    def swing(length):  # a JAX user would write the loop as a scan
        def tick(state, _):
            speed = state[1] - 0.0981 / length * jax.numpy.sin(state[0])
            return (state[0] + 0.01 * speed, speed), None

        return jax.lax.scan(tick, (0.5, 0.0), length=1000)[0][0]

    compiled = jax.jit(jax.grad(swing))
    return lambda: compiled(1.0).block_until_ready()


def measure(work, engine, only_first=False):
    """Prints the time of a step, and the time that the first call takes beyond its steps."""
    if work == PENDULUM:
        gradient = pendulum_gradient(engine)
        first = seconds(gradient, 1)
        step = min(seconds(gradient, 20) for _ in range(3))
        return print(json.dumps([step, first - step]))
    sizes, activation, loss, rows, batch, _ = NETS[work]
    train = globals()[f"with_{engine}"](sizes, activation, loss, *dataset(sizes, loss, rows), batch)
    first = seconds(lambda: train(1), 1)
    if only_first:
        return None
    short, epochs = min(seconds(lambda: train(1), 1) for _ in range(2)), 3
    while (long := seconds(lambda epochs=epochs: train(epochs), 1)) < max(1.0, 4 * short):
        epochs *= 3
    epoch = (min(long, seconds(lambda: train(epochs), 1)) - short) / (epochs - 1)
    print(json.dumps([epoch * batch / rows, first - epoch]))


def cold_start(engine):
    start = time.perf_counter()
    subprocess.run([sys.executable, __file__, next(iter(NETS)), engine, "first"], check=True)
    return time.perf_counter() - start


def main():
    rows = []
    for work, target in [*((name, net[-1]) for name, net in NETS.items()), (PENDULUM, "50×")]:
        ours, compiling = in_fresh_process(__file__, work, "stepgrad")
        theirs, _ = in_fresh_process(__file__, work, "torch")
        row = [work, duration(ours), duration(theirs), f"{theirs / ours:.1f}×", target or "none"]
        for engine, applies in (("jax", True), ("micrograd", "hinge" in work)):
            applies = applies and importlib.util.find_spec(engine)
            row.append(duration(in_fresh_process(__file__, work, engine)[0]) if applies else "")
        rows.append([*row, duration(compiling)])
    ours, theirs = (min(cold_start(engine) for _ in range(3)) for engine in ("stepgrad", "torch"))
    first = "a fresh process to its first two-moons step"
    rows.append(
        [first, duration(ours), duration(theirs), f"{theirs / ours:.1f}×", "2×", "", "", ""]
    )
    header = ["stepgrad", "PyTorch", "ratio", "target", "jax.jit", "micrograd", "our compiling"]
    table(["a step of", *header], rows)


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
