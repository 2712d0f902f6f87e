"""Solutions for lesson 4. To see one marked, paste it over its blank in the lesson."""

# 1. A layer has (inputs + 1) × neurons weights.
answer_1 = (4 + 1) * 6 + (6 + 1) * 3 + (3 + 1) * 2

# 2. The output's δ is −2(1 − 1.2) = 0.4. Going back, multiply it by the weight and by tanh′.
answer_2 = 0.4 * 2 * (1 - 0.6**2)


# 3. Only the activation's derivative changes. It is 1 where the score is positive and 0 elsewhere,
# so a neuron that is switched off passes nothing back.
def answer_3(delta_next, w_next, s):
    return (w_next @ delta_next) * (s > 0)


# 4. Go back through tanh first. Each sample used all of w and b, so their gradients are sums over
# the samples: the product with x.T does that for w.
def answer_4(dout, cache):
    x, w, out = cache
    ds = dout * (1 - out**2)
    return ds @ w.T, x.T @ ds, ds.sum(axis=0)
