"""A training step through `fit`, beside JAX with its whole loop in `lax.scan`, and PyTorch.

Each runs in a fresh process, in float64 on one core, with plain SGD. A step's time is the
difference between a long run and a short one, so it leaves out compiling, which is timed apart.
JAX is given its batches ready-made. At batch 1, where shuffling is much of a step, it gets new
orders from the same call of NumPy that we use.
"""

import itertools
import json
import math
import sys

import numpy as np
from common import duration, in_fresh_process, moons, per_epoch, seconds, table

# name: layer sizes, activation, loss, rows, batch size, target for our speed over that of JAX
NETS = {
    "2-16-16-1 ReLU, hinge + L2, 100 samples": ([2, 16, 16, 1], "relu", "hinge", 100, 100, 2),
    "64-32-10 tanh, cross-entropy, batch 32": ([64, 32, 10], "tanh", "classes", 1600, 32, 2),
    "2-3-1 tanh, squared error, batch 1": ([2, 3, 1], "tanh", "squared", 500, 1, 1),
    "784-128-10 tanh, cross-entropy, batch 64": ([784, 128, 10], "tanh", "classes", 1280, 64, 1.2),
}
PENDULUM = "gradient of a 1,000-step pendulum"
OURS = {"native": "native", "plain": None}  # the second is run with llvmlite hidden
RATE, L2 = 0.01, 1e-4
EPOCHS_A_CALL = 64  # of JAX, when it shuffles. `fit` runs about as many in one call


def dataset(sizes, loss, rows):
    if loss != "classes":
        return map(np.array, moons(rows))
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, sizes[0])), rng.integers(sizes[-1], size=rows)


def with_stepgrad(backend, sizes, activation, loss, X, y, batch):
    import nn

    model = nn.MLP(sizes[0], sizes[1:], activation=activation, init="xavier", seed=0)
    settings = {
        "loss": {"hinge": nn.hinge, "classes": nn.cross_entropy, "squared": nn.mse}[loss],
        "penalty": (lambda weights: L2 * nn.l2(weights)) if loss == "hinge" else None,
        "optimizer": nn.SGD(model.parameters(), lr=RATE),
        "backend": backend,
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

    def step(weights, batch):
        value, gradient = jax.value_and_grad(objective)(weights, *batch)
        return jax.tree.map(lambda w, g: w - RATE * g, weights, gradient), value

    @jax.jit
    def run(weights, batches, epochs):
        def epoch(_, state):
            if batch == len(X):
                return step(state[0], jax.tree.map(lambda each: each[0], batches))
            weights, values = jax.lax.scan(step, state[0], batches)
            return weights, values.mean()

        return jax.lax.fori_loop(0, epochs, epoch, (weights, 0.0))

    @jax.jit
    def run_in(orders, weights, batches, epochs):
        def epoch(n, state):
            shuffled = jax.tree.map(lambda each: each[orders[n]], batches)
            weights, values = jax.lax.scan(step, state[0], shuffled)
            return weights, values.mean()

        return jax.lax.fori_loop(0, epochs, epoch, (weights, 0.0))[0]

    def shuffling(epochs):
        weights, in_order = start, np.tile(np.arange(len(X)), (EPOCHS_A_CALL, 1))
        for done in range(0, epochs, EPOCHS_A_CALL):
            orders = rng.permuted(in_order, axis=1)
            weights = run_in(orders, weights, batches, min(EPOCHS_A_CALL, epochs - done))
        return weights

    batches = jnp.array(X.reshape(-1, batch, sizes[0])), jnp.array(y.reshape(-1, batch))
    train = shuffling if batch == 1 else lambda epochs: run(start, batches, epochs)
    return lambda epochs: jax.block_until_ready(train(epochs))


def pendulum(sin, length, angle, steps=1000):
    speed = 0.0
    for _ in range(steps):
        speed = speed - 0.0981 / length * sin(angle)
        angle = angle + 0.01 * speed
    return angle


def pendulum_gradient(engine):
    if engine in OURS:
        from autograd import Value, jit, sin

        length = Value(1.0)
        compiled = jit(lambda angle: pendulum(sin, length, angle), [length], backend=OURS[engine])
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


def trainer(work, engine):
    sizes, activation, loss, rows, batch, _ = NETS[work]
    settings = sizes, activation, loss, *dataset(sizes, loss, rows), batch
    if engine in OURS:
        return with_stepgrad(OURS[engine], *settings)
    return {"jax": with_jax, "torch": with_torch}[engine](*settings)


def first_call_on_a_chain(steps):
    from autograd import Value, jit, sin

    length = Value(1.0)
    jit(lambda angle: pendulum(sin, length, angle, 1), [length]).backward([0.5])  # the imports
    compiled = jit(lambda angle: pendulum(sin, length, angle, steps), [length])
    return seconds(lambda: compiled.backward([0.5]), 1)


def measure(work, engine):
    """Prints the time of a step, and the time that the first call takes beyond its steps."""
    if work == "chain":
        return print(first_call_on_a_chain(int(engine)))
    if engine == "plain":
        sys.modules["llvmlite"] = None
    if work == PENDULUM:
        gradient = pendulum_gradient(engine)
        first = seconds(gradient, 1)
        repeats = max(3, int(0.05 / seconds(gradient, 3)))
        step = min(seconds(gradient, repeats) for _ in range(10))
        return print(json.dumps([step, first - step]))
    step, first = per_epoch(trainer(work, engine))
    rows, batch = NETS[work][3:5]
    print(json.dumps([step * batch / rows, first]))


def main():
    rows = []
    for work, target in [*((name, net[-1]) for name, net in NETS.items()), (PENDULUM, 0.9)]:
        engines = ["native", "jax"] * 3 + ["plain", "torch"]  # in turn, and the best of each
        runs = [(engine, in_fresh_process(__file__, work, engine)) for engine in engines]
        step, first = (
            {e: min(t[n] for who, t in runs if who == e) for e in engines} for n in (0, 1)
        )
        times = [duration(step[engine]) for engine in ("native", "plain", "jax", "torch")]
        ratios = [f"{step['jax'] / step['native']:.2f}", str(target)]
        rows.append(
            [work, *times, *ratios, *(duration(first[e]) for e in ("native", "plain", "jax"))]
        )
    header = ["native", "without `fast`", "JAX `scan`", "PyTorch", "native over JAX", "target"]
    table(["a step of", *header, "first call: native", "without `fast`", "JAX"], rows)
    short, long = (in_fresh_process(__file__, "chain", steps) for steps in ("1000", "10000"))
    print(f"\nOn a chain 10 times as long, the first call takes {long / short:.1f} times as long.")


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
