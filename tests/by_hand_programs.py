"""Training scripts with hand-written backward passes, in the styles that people write.

Each is right as it stands: its gradients are those of the textbook. A test plants a fault by
replacing one piece of a line, so the line to blame is known.
"""

FLAT = """
import numpy as np
rng = np.random.default_rng(0)
X, y = rng.normal(size=(6, 3)), (rng.random((6, 2)) > 0.5) * 1.0
W1, b1 = rng.normal(size=(3, 4)), np.zeros(4)
W2, b2 = rng.normal(size=(4, 2)), np.zeros(2)
for step in range(10**6):
    Z1 = X @ W1 + b1
    A1 = np.tanh(Z1)
    Z2 = A1 @ W2 + b2
    A2 = 1 / (1 + np.exp(-Z2))
    loss = np.sum((A2 - y) ** 2) / 6
    dZ2 = 2 * (A2 - y) / 6 * A2 * (1 - A2)
    dW2 = A1.T @ dZ2
    db2 = dZ2.sum(axis=0)
    dZ1 = dZ2 @ W2.T * (1 - A1**2)
    dW1 = X.T @ dZ1
    db1 = dZ1.sum(axis=0)
    W2 -= 0.5 * dW2
    b2 -= 0.5 * db2
    W1 -= 0.5 * dW1
    b1 -= 0.5 * db1
"""

NO_LOSS = """
import numpy as np
np.random.seed(1)
def sigmoid(z):
    return 1 / (1 + np.exp(-z))
def slope(a):
    return a * (1 - a)
X = np.array([[0, 0, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1]])
y = np.array([[0, 1, 1, 0]]).T
first, second = np.random.randn(3, 4), np.random.randn(4, 1)
while True:
    hidden = sigmoid(X.dot(first))
    out = sigmoid(np.dot(hidden, second))
    miss = y - out
    print(np.mean(np.abs(miss)))
    out_delta = miss * slope(out)
    blame = out_delta.dot(second.T)
    hidden_delta = blame * slope(hidden)
    second += hidden.T.dot(out_delta)
    first += X.T.dot(hidden_delta)
"""

COLUMNS = """
import numpy as np
np.random.seed(2)
X = np.random.randn(3, 10)
Y = (X[:1] * X[1:2] > 0) * 1.0
sizes = [3, 5, 4, 1]
P = {}
for n in range(1, 4):
    P["W" + str(n)] = np.random.randn(sizes[n], sizes[n - 1]) * 0.5
    P["b" + str(n)] = np.zeros((sizes[n], 1))
def through_relu(dA, Z):
    dZ = np.array(dA, copy=True)
    dZ[Z <= 0] = 0
    return dZ
def through_linear(dZ, A, W):
    m = A.shape[1]
    dW = 1.0 / m * np.dot(dZ, A.T)
    db = 1.0 / m * np.sum(dZ, axis=1, keepdims=True)
    return np.dot(W.T, dZ), dW, db
def train():
    for i in range(10**6):
        A, kept = X, []
        for n in range(1, 4):
            Z = P["W" + str(n)].dot(A) + P["b" + str(n)]
            kept.append((A, Z))
            A = np.maximum(0, Z) if n < 3 else 1 / (1 + np.exp(-Z))
        if i % 1000 == 0:
            cost = -np.dot(Y, np.log(A + 1e-8).T) - np.dot(1 - Y, np.log(1 - A + 1e-8).T)
            cost = float(np.squeeze(cost) / 10)
        dA = -(np.divide(Y, A) - np.divide(1 - Y, 1 - A))
        G = {}
        for n in (3, 2, 1):
            before, Z = kept[n - 1]
            dZ = dA * A * (1 - A) if n == 3 else through_relu(dA, Z)
            dA, G[f"W{n}"], G[f"b{n}"] = through_linear(dZ, before, P[f"W{n}"])
        for key in P:
            P[key] = P[key] - 0.3 * G[key]
if __name__ == "__main__":
    train()
"""

LISTS = """
import math, random
random.seed(3)
def sigmoid(z):
    return 1 / (1 + math.exp(-z))
data = [([0, 0], 0), ([0, 1], 1), ([1, 0], 1), ([1, 1], 0)]
W = [[random.uniform(-1, 1) for _ in range(2)] for _ in range(3)]
v = [random.uniform(-1, 1) for _ in range(3)]
b, c, rate = [0.0] * 3, 0, 0.5
for epoch in range(10**6):
    total = 0
    for x, t in data:
        h = [sigmoid(sum(w * each for w, each in zip(row, x)) + bias) for row, bias in zip(W, b)]
        out = sigmoid(sum(v[j] * h[j] for j in range(3)) + c)
        total += (t - out) ** 2
        delta = (t - out) * out * (1 - out)
        deltas = [delta * v[j] * h[j] * (1 - h[j]) for j in range(3)]
        for j in range(3):
            v[j] += rate * delta * h[j]
            b[j] += rate * deltas[j]
            for i in range(2):
                W[j][i] += rate * deltas[j] * x[i]
        c += rate * delta
"""

LAYERS = """
import numpy as np
np.random.seed(4)
class Dense:
    def __init__(self, inputs, outputs):
        self.W, self.b = np.random.randn(inputs, outputs), np.zeros((1, outputs))
    def forward(self, x):
        self.x = x
        return x @ self.W + self.b
    def backward(self, grad, rate):
        below = grad @ self.W.T
        self.W -= rate * (self.x.T @ grad)
        self.b -= rate * grad.sum(axis=0, keepdims=True)
        return below
class Tanh:
    def forward(self, x):
        self.x, self.y = x, np.tanh(x)
        return self.y
    def backward(self, grad, rate):
        return grad * (1 - np.tanh(self.x) ** 2)
net = [Dense(3, 5), Tanh(), Dense(5, 2)]
X, Y = np.random.randn(12, 3), np.random.randn(12, 2)
for epoch in range(10**6):
    order = np.random.permutation(12)
    for start in range(0, 12, 5):
        x, y = X[order[start : start + 5]], Y[order[start : start + 5]]
        for layer in net:
            x = layer.forward(x)
        error = np.mean(np.power(y - x, 2))
        grad = 2 * (x - y) / y.size
        for layer in reversed(net):
            grad = layer.backward(grad, 0.05)
"""

SOFTMAX = """
import numpy as np
np.random.seed(5)
X, labels = np.random.randn(9, 2), np.arange(9) % 3
W, b = 0.3 * np.random.randn(2, 6), np.zeros((1, 6))
V, c = 0.3 * np.random.randn(6, 3), np.zeros((1, 3))
decay, weights = 0.1, [W, b, V, c]
firsts, seconds = [np.zeros_like(x) for x in weights], [np.zeros_like(x) for x in weights]
for t in range(1, 10**6):
    hidden = np.maximum(0, np.dot(X, W) + b)
    scores = np.dot(hidden, V) + c
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    p = powers / np.sum(powers, axis=1, keepdims=True)
    loss = np.sum(-np.log(p[range(9), labels])) / 9 + 0.5 * decay * (np.sum(W * W) + np.sum(V**2))
    dscores = p
    dscores[range(9), labels] -= 1
    dscores /= 9
    dV = np.dot(hidden.T, dscores) + decay * V
    dc = np.sum(dscores, axis=0, keepdims=True)
    dhidden = np.dot(dscores, V.T)
    dhidden[hidden <= 0] = 0
    dW = np.dot(X.T, dhidden) + decay * W
    db = np.sum(dhidden, axis=0, keepdims=True)
    for n, g in enumerate([dW, db, dV, dc]):
        firsts[n] = 0.9 * firsts[n] + 0.1 * g
        seconds[n] = 0.999 * seconds[n] + 0.001 * g**2
        first, second = firsts[n] / (1 - 0.9**t), seconds[n] / (1 - 0.999**t)
        weights[n] -= 0.01 * first / (np.sqrt(second) + 1e-8)
"""

PER_SAMPLE = """
import numpy as np
np.random.seed(6)
sigmoid = np.vectorize(lambda z: 1 / (1 + np.exp(-z)))
Ws = [np.random.randn(4, 3), np.random.randn(2, 4)]
data = [(np.random.randn(3), np.random.rand(2)) for _ in range(8)]
sums = [np.zeros_like(W) for W in Ws]
for epoch in range(10**6):
    for batch in (data[:4], data[4:]):
        for each in sums: each.fill(0)
        for x, y in batch:
            h = sigmoid(Ws[0] @ x)
            out = sigmoid(Ws[1] @ h)
            delta = (out - y) * out * (1 - out)
            sums[1] += np.outer(delta, h)
            delta = Ws[1].T @ delta * h * (1 - h)
            sums[0] += np.outer(delta, x)
        Ws = [W - 0.5 / len(batch) * each for W, each in zip(Ws, sums)]
"""

RECURRENT = """
import numpy as np
np.random.seed(7)
U, W, V = (0.4 * np.random.randn(*shape) for shape in [(5, 3), (5, 5), (3, 5)])
text, last = [0, 1, 2, 1, 0, 2, 2], np.zeros((5, 1))
for step in range(10**6):
    hs, ps, loss = {-1: np.copy(last)}, {}, 0
    for t in range(6):
        hs[t] = np.tanh(U[:, [text[t]]] + W @ hs[t - 1])
        powers = np.exp(V @ hs[t])
        ps[t] = powers / powers.sum()
        loss += -np.log(ps[t][text[t + 1], 0])
    dU, dW, dV, later = np.zeros_like(U), np.zeros_like(W), np.zeros_like(V), 0
    for t in reversed(range(6)):
        dy = np.copy(ps[t])
        dy[text[t + 1]] -= 1
        dV += dy @ hs[t].T
        draw = (1 - hs[t] ** 2) * (V.T @ dy + later)
        dU[:, [text[t]]] += draw
        dW += draw @ hs[t - 1].T
        later = W.T @ draw
    for weight, gradient in zip([U, W, V], [dU, dW, dV]):
        np.clip(gradient, -0.5, 0.5, out=gradient)
        weight -= 0.1 * gradient
    last = hs[5]
"""

LINE = """
xs, ys = [1.0, 2.0, 3.0, 4.0], [3.1, 4.9, 7.2, 8.8]
w = b = 0.0
for step in range(10**6):
    dw = db = 0.0
    for x, y in zip(xs, ys):
        miss = w * x + b - y
        dw += 2 * miss * x / len(xs)
        db += 2 * miss / len(xs)
    w = w - 0.01 * dw
    b = b - 0.01 * db
"""

ONE_LINE = """
import numpy as np
X = np.c_[np.ones(5), np.arange(5.0)]
y, theta = np.array([1, 3, 4, 8, 9.0]), np.zeros(2)
for step in range(10**6):
    theta = theta - 0.01 / len(y) * X.T @ (X @ theta - y)
    cost = ((X @ theta - y) ** 2).mean() / 2
"""

HINGE = """
import numpy as np
rng = np.random.default_rng(8)
X, y, rows = rng.normal(size=(9, 5)), np.arange(9) % 4, range(9)
W1, W2 = rng.normal(size=(5, 6)), rng.normal(size=(6, 4))
for step in range(10**6):
    h = np.maximum(X @ W1, 0)
    scores = h @ W2
    margins = np.maximum(0, scores - scores[rows, y][:, None] + 1)
    margins[rows, y] = 0
    loss = margins.sum()
    dscores = (margins > 0).astype(float)
    dscores[rows, y] = -dscores.sum(1)
    dh = dscores @ W2.T * (h > 0)
    W2 -= 0.001 * h.T @ dscores
    W1 -= 0.001 * X.T @ dh
"""

TWO_NETS = """
import numpy as np
rng = np.random.default_rng(9)
G, D, V = rng.normal(size=(2, 3)), rng.normal(size=(3, 4)), rng.normal(size=(4, 1))
def judged(x):
    hidden = np.tanh(x @ D)
    return hidden, 1 / (1 + np.exp(-hidden @ V))
for step in range(10**6):
    x = np.vstack([rng.normal(size=(5, 3)), rng.normal(size=(5, 2)) @ G])
    is_real = np.repeat([[1], [0]], 5, axis=0)
    hidden, p = judged(x)
    D -= 0.01 * x.T @ ((p - is_real) @ V.T * (1 - hidden * hidden))
    V -= 0.01 * hidden.T @ (p - is_real)
    noise = rng.normal(size=(5, 2))
    hidden, p = judged(noise @ G)
    loss = -np.log(p).sum()
    dfake = (p - 1) @ V.T * (1 - hidden**2) @ D.T
    G -= 0.01 * noise.T @ dfake
"""

WORKED_EXAMPLE = """
from math import exp
x1, x2, t1, t2 = 0.05, 0.1, 0.01, 0.99
w1, w2, w5, w7 = 0.15, 0.2, 0.4, 0.5
h = 1 / (1 + exp(-(w1 * x1 + w2 * x2 + 0.35)))
o1, o2 = 1 / (1 + exp(-(w5 * h + 0.6))), 1 / (1 + exp(-(w7 * h + 0.6)))
error = 0.5 * (t1 - o1) ** 2 + 0.5 * (t2 - o2) ** 2
delta1 = (o1 - t1) * o1 * (1 - o1)
delta2 = (o2 - t2) * o2 * (1 - o2)
hidden = (delta1 * w5 + delta2 * w7) * h * (1 - h)
print(w5 - 0.5 * delta1 * h, w7 - 0.5 * delta2 * h)
print(w1 - 0.5 * hidden * x1, w2 - 0.5 * hidden * x2)
"""

RIGHT = {name.lower(): text for name, text in list(vars().items()) if name.isupper()}


def changed(program, *pieces):
    """The program with each first piece replaced by the next, and the line of the first change."""
    line = program[: program.index(pieces[0])].count("\n") + 1
    for old, new in zip(pieces[::2], pieces[1::2]):
        assert old in program, old
        program = program.replace(old, new)
    return program, line
