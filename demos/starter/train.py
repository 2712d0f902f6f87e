"""Train a 2-4-1 net on XOR with your own engine. Keep this file beside your value.py."""

import random

from value import Value

random.seed(0)
data = [([-1, -1], -1), ([-1, 1], 1), ([1, -1], 1), ([1, 1], -1)]


def neuron(inputs):
    """A neuron is a list of weights, with its bias first."""
    return [Value(random.uniform(-1, 1)) for _ in range(1 + inputs)]


def score(weights, xs):
    return sum((w * x for w, x in zip(weights[1:], xs)), weights[0])


hidden, output = [neuron(2) for _ in range(4)], neuron(4)
parameters = [w for weights in [*hidden, output] for w in weights]


def net(xs):
    return score(output, [score(weights, xs).tanh() for weights in hidden])


for step in range(301):
    loss = sum((net(xs) - y) ** 2 for xs, y in data) / len(data)
    for p in parameters:
        p.grad = 0.0
    loss.backward()
    for p in parameters:
        p.data -= 0.1 * p.grad
    if step % 100 == 0:
        print(f"At step {step} the loss is {loss.data:.4f}.")
