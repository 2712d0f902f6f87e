"""`stepgrad check` on hand-written backward passes, beside three plain steps of each."""

import subprocess
import sys
import tempfile
from pathlib import Path

from common import duration, seconds, table

PROGRAM = """
import numpy as np
rng = np.random.default_rng(0)
X, labels = rng.random(({rows}, {inputs})), rng.integers({classes}, size={rows})
W1, b1 = rng.normal(size=({inputs}, {hidden})) / {inputs}**0.5, np.zeros({hidden})
W2, b2 = rng.normal(size=({hidden}, {classes})) / {hidden}**0.5, np.zeros({classes})
for step in range({steps}):
    start = step * {batch} % {rows}
    x, y = X[start : start + {batch}], np.eye({classes})[labels[start : start + {batch}]]
    Z1 = x @ W1 + b1
    A1 = np.maximum(Z1, 0)
    powers = np.exp(A1 @ W2 + b2)
    P = powers / powers.sum(axis=1, keepdims=True)
    loss = -np.sum(y * np.log(P)) / len(y)
    dZ2 = (P - y) / len(y)
    dZ1 = dZ2 @ W2.T{slope}
    W2 -= 0.1 * A1.T @ dZ2
    b2 -= 0.1 * dZ2.sum(axis=0)
    W1 -= 0.1 * x.T @ dZ1
    b1 -= 0.1 * dZ1.sum(axis=0)
"""
NETS = {
    "2-8-3 on 100 rows (target: 5 s)": (100, 100, 2, 8, 3),
    "784-128-10, batches of 50 from 60,000 rows (target: 20 s)": (60_000, 50, 784, 128, 10),
    "784-128-10, all 60,000 rows at once (target: 20 s)": (60_000, 60_000, 784, 128, 10),
}


def timed(file, sizes, steps, slope, *command, status=0):
    fields = dict(zip(("rows", "batch", "inputs", "hidden", "classes"), sizes))
    file.write_text(PROGRAM.format(**fields, steps=steps, slope=slope))

    def run():
        done = subprocess.run([sys.executable, *command, file], capture_output=True, text=True)
        assert done.returncode == status and ("1 fault" in done.stdout) == status, done.stdout

    return seconds(run, 1)


def main():
    rows, check = [], ("-m", "autograd", "check")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "net.py")
        for name, sizes in NETS.items():
            plain = timed(file, sizes, 3, " * (Z1 > 0)")
            right = timed(file, sizes, 10**9, " * (Z1 > 0)", *check)
            wrong = timed(file, sizes, 10**9, "", *check, status=1)
            ratio = f"{max(right, wrong) / plain:.0f}×"
            rows.append([name, *map(duration, (right, wrong, plain)), ratio])
    table(["net", "check, if right", "check, if wrong", "three plain steps", "ratio"], rows)


if __name__ == "__main__":
    main()
