"""Right answers to lesson 4, and wrong ones with a phrase that their hint must have."""

import numpy as np

from autograd import Value


def with_loops(delta_next, w_next, s):
    return [sum(row * delta_next) if score > 0 else 0 for row, score in zip(w_next, s)]


def written_over_the_scores(delta_next, w_next, s):
    s[...] = np.where(s > 0, w_next @ delta_next, 0)
    return s


def zeroing_the_dead_weights(delta_next, w_next, s):
    w_next[s <= 0] = 0
    w_next *= delta_next
    return w_next.sum(axis=1)


def by_einsum(dout, cache):
    x, w, out = cache
    ds = dout - dout * out * out
    return np.einsum("nj,ij->ni", ds, w), np.einsum("ni,nj->ij", x, ds), ds.sum(0, keepdims=True)


def with_a_mean(dout, cache):
    dx, dw, db = by_einsum(dout, cache)
    return dx, dw, db / len(dout)


def without_the_slope(dout, cache):
    x, w, _ = cache
    return dout @ w.T, x.T @ dout, dout.sum(0)


RIGHT = {
    1: [np.dot([5, 7, 4], [6, 3, 2]), Value(59.0)],
    2: [-2 * (1 - Value(1.2)) * 2 * (1 - 0.6**2)],
    3: [with_loops, written_over_the_scores, zeroing_the_dead_weights],
    4: [by_einsum],
}
WRONG = {
    1: [(48, "one for x₀"), (51, "Each neuron")],
    2: [
        (0.8, "go back one layer"),
        (-0.512, "−2"),
        (0.569, "tanh(s), and not s"),
        (0.256, "factor of −2"),
    ],
    3: [
        (lambda delta, w, s: w @ delta * np.maximum(s, 0), "slope of relu"),
        (lambda delta, w, s: w @ delta, "the graph says 0."),
        (lambda delta, w, s: np.maximum(w @ delta, 0), "gets δ = 0,"),
        (lambda delta, w, s: np.maximum(w @ delta, 0) * (s > 0), "gets δ = 0,"),
        (lambda delta, w, s: w * delta * (s > 0)[:, None], "got 6 × 3 numbers"),
    ],
    4: [
        (with_a_mean, "a mean in place of a sum"),
        (without_the_slope, "is left out"),
        (lambda dout, cache: by_einsum(dout, cache)[:2], "three arrays"),
    ],
}
