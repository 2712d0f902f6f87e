"""How long a user waits for an answer about their own program, over a peer in the same run."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from common import ONE_THREAD, duration, moons, moons_loss, seconds, table

from autograd import view
from nn import MLP

HERE = Path(__file__).parent
MICROGRAD = f"""
import sys; sys.path.append({str(HERE)!r})
from common import moons, moons_loss
from micrograd.nn import MLP
moons_loss(MLP(2, [16, 16, 1]), *moons()).backward()
"""
DATA = """
import numpy as np
rng = np.random.default_rng(0)
X, y = rng.random((64, 784)), rng.integers(10, size=64)
"""
FIT = """
import nn
model = nn.MLP(784, [128, 10], activation="relu", seed=0)
nn.fit(model, X, y, loss=nn.cross_entropy, epochs=1, backend="native")
"""
IN_JAX = """
import jax, jax.numpy as jnp
jax.config.update("jax_enable_x64", True)
weights = [rng.normal(size=shape) / 28 for shape in [(784, 128), (128,), (128, 10), (10,)]]
def loss(weights):
    W1, b1, W2, b2 = weights
    return -jax.nn.log_softmax(jax.nn.relu(X @ W1 + b1) @ W2 + b2)[jnp.arange(64), y].mean()
step = jax.jit(lambda weights: [w - 0.1 * g for w, g in zip(weights, jax.grad(loss)(weights))])
jax.block_until_ready(step(weights))
"""


def process(folder, source, *command, check=True):
    """The time of a whole process that runs this program, or gives it to a command."""
    (file := Path(folder, "program.py")).write_text(source)
    words = [sys.executable, *(["-m", "autograd", *command] if command else []), file]
    options = {"cwd": folder, "env": os.environ | ONE_THREAD, "capture_output": True}
    return seconds(lambda: subprocess.run(words, check=check, **options), 1)


def main():
    model, (X, y) = MLP(2, [16, 16, 1], seed=0), moons(1000)
    with tempfile.TemporaryDirectory() as folder:
        plain, loss = process(folder, MICROGRAD), moons_loss(model, X, y)
        rows = [
            ("`view` on micrograd", process(folder, MICROGRAD, "view", "-o", "a.html"), plain, 4),
            ("`diagnose` on micrograd", process(folder, MICROGRAD, "diagnose"), plain, 3),
            (  # there is no third call, so this records the program and examines nothing
                "recording alone",
                process(folder, MICROGRAD, "diagnose", "--call", "3", check=False),
                plain,
                None,
            ),
            (
                "our own page, 1,000 samples",
                seconds(lambda: view(loss).save(Path(folder, "b.html")), 1),
                seconds(lambda: moons_loss(model, X, y).backward(), 3),
                10,
            ),
            (
                "784-128-10, one step",
                process(folder, DATA + FIT),
                process(folder, DATA + IN_JAX),
                1.5,
            ),
        ]
    table(
        ["the wait for", "ours", "peer", "ratio", "target"],
        [
            [name, duration(a), duration(b), f"{a / b:.1f}×", f"{most}×" if most else ""]
            for name, a, b, most in rows
        ],
    )


if __name__ == "__main__":
    main()
