"""What the benchmarks share: a clock, fresh processes, and the two-moons problem."""

import json
import math
import os
import platform
import random
import subprocess
import sys
import time

ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1",
}


def seconds(work, repeats=5):
    """The mean time of `work()`. A median would miss the collector's rare, long pauses."""
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats


def per_epoch(train):
    """The time of one epoch of `train(epochs)`, and what its first call takes beyond its epochs."""
    first, few = seconds(lambda: train(4), 1), 4
    short, many = min(seconds(lambda: train(few), 1) for _ in range(2)), 3 * few
    while (long := seconds(lambda many=many: train(many), 1)) < max(1.0, 3 * short):
        many *= 3
    epoch = (min(long, seconds(lambda: train(many), 1)) - short) / (many - few)
    return epoch, first - few * epoch


def in_fresh_process(script, *arguments):
    """Run `script` with `arguments` on one core, and read the JSON that it prints."""
    command = [sys.executable, script, *arguments]
    options = {"env": os.environ | ONE_THREAD, "stdout": subprocess.PIPE, "check": True}
    return json.loads(subprocess.run(command, preexec_fn=keep_to_one_core, **options).stdout)


def keep_to_one_core():
    """JAX shares a large product among the cores whatever its flags say. Linux can forbid that."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])


def moons(count=100):
    rng = random.Random(0)
    X, y = [], []
    for i in range(count):
        angle, side = rng.uniform(0, math.pi), 1 if i % 2 else -1
        centre = (1.0, 0.5) if side == 1 else (0.0, 0.0)
        point = (centre[0] - side * math.cos(angle), centre[1] - side * math.sin(angle))
        X.append([c + rng.gauss(0, 0.1) for c in point])
        y.append(float(side))
    return X, y


def moons_loss(model, X, y):
    """Hinge loss and L2, written as for micrograd, so that the same code runs on both engines."""
    margins = [(1 + -label * model(row)).relu() for row, label in zip(X, y)]
    return sum(margins) * (1 / len(X)) + 1e-4 * sum(p * p for p in model.parameters())


def table(header, rows):
    print(f"Python {platform.python_version()}, {platform.machine()}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")


def duration(time_):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if time_ >= size or unit == "µs":
            return f"{time_ / size:.3g} {unit}"
