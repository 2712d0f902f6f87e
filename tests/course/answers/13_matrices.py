"""Right answers to lesson 13, and wrong ones with a phrase that their hint must have."""

import numpy as np

RIGHT = {
    1: [lambda W, dY: np.einsum("kj,ij->ik", W, dY)],
    2: [lambda X, dY: [[x @ d] for x, d in zip(X, dY)]],
    3: [(0.125, 0.075, -0.2)],
}
WRONG = {
    1: [(lambda W, dY: dY @ W, "must be turned"), (lambda W, dY: W @ dY.T, "Expected 2 × 3")],
    2: [
        (lambda X, dY: (dY * X).sum(axis=0)[:, None], "which axis"),
        (lambda X, dY: dY.sum(axis=1, keepdims=True), "local derivative"),
        (lambda X, dY: (dY * X).sum(axis=1), "Expected 3 × 1"),
    ],
    3: [([0.5, 0.3, -0.8], "the mean"), ([-0.125, -0.075, 0.2], "in that order")],
}
