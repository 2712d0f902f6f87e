"""The eager engine against micrograd: the same program on each, in a fresh process."""

import random
import sys
import tracemalloc

from common import duration, in_fresh_process, moons, moons_loss, seconds, table


def moons_step(Value, MLP):
    random.seed(0)
    model, (X, y) = MLP(2, [16, 16, 1]), moons()

    def step():
        loss = moons_loss(model, X, y)
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= 0.1 * p.grad

    return seconds(step, repeats=10)


def oscillator(Value, MLP):
    def simulate():
        stiffness, damping, x, v = Value(2.0), Value(0.1), Value(1.0), Value(0.0)
        for _ in range(1000):
            v = v - (stiffness * x + damping * v) * 0.01
            x = x + v * 0.01
        x.backward()

    return seconds(simulate, repeats=100)


def node_bytes(Value, MLP):
    a, b, nodes = Value(1.5), Value(2.5), [None] * 100_000
    tracemalloc.start()
    for i in range(len(nodes)):
        nodes[i] = a * b
    return tracemalloc.get_traced_memory()[0] / len(nodes)


def measure(work, engine):
    if engine == "micrograd":
        from micrograd.engine import Value
        from micrograd.nn import MLP

        sys.setrecursionlimit(100_000)
    else:
        from autograd import Value
        from nn import MLP
    print(globals()[work](Value, MLP))


def main():
    rows = []
    for work, show, target in [
        ("moons_step", duration, "25×"),
        ("oscillator", duration, "6×"),
        ("node_bytes", "{:.0f} bytes".format, "300 bytes"),
    ]:
        ours, theirs = (in_fresh_process(__file__, work, e) for e in ("stepgrad", "micrograd"))
        rows.append([work, show(ours), show(theirs), f"{theirs / ours:.1f}×", target])
    table(["work", "stepgrad", "micrograd", "ratio", "target"], rows)


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
