"""One small net in each way that people write it, as scripts for any engine."""

from styles import LECTURE, SIDE_BY_SIDE, edited

_EXP = """    def exp(self):
        out = Value(math.exp(self.data), (self,), "exp")

        def push():
            self.grad += out.data * out.grad

        out._backward = push
        return out

    def __rtruediv__(self, other):
        return other * self**-1

    def log(self):"""
_MINUS = """    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other):
        return self + other * -1

    def tanh(self):"""
ENGINES = {
    "ours": "from autograd import Value\n",
    "lecture": edited(LECTURE, "    def log(self):", _EXP),
    "side by side": edited(SIDE_BY_SIDE, "    def tanh(self):", _MINUS),
}

DATA = """
import random
random.seed(1)
xs = [[2.0, 3.0, -1.0], [3.0, -1.0, 0.5], [0.5, 1.0, 1.0], [1.0, 1.0, -1.0]]
ys = [1.0, -1.0, -1.0, 1.0]
def new():
    return Value(random.uniform(-1, 1))
"""
CLASSES = """
class Neuron:
    def __init__(self, nin):
        self.w = [Value(random.uniform(-1, 1)) for _ in range(nin)]
        self.b = Value(random.uniform(-1, 1))

    def __call__(self, x):
        act = sum((wi * xi for wi, xi in zip(self.w, x)), self.b)
        out = act.tanh()
        return out

class Layer:
    def __init__(self, nin, nout):
        self.neurons = [Neuron(nin) for _ in range(nout)]

    def __call__(self, x):
        return [neuron(x) for neuron in self.neurons]

class MLP:
    def __init__(self, nin, nouts):
        self.layers = [Layer(a, b) for a, b in zip([nin, *nouts], nouts)]

    def __call__(self, x):
        for layer in self.layers:
            x = layer(x)
        return x[0]

    def parameters(self):
        return [p for layer in self.layers for each in layer.neurons for p in [*each.w, each.b]]

n = MLP(3, [4, 4, 1])
params = n.parameters()
for p in params:
    p.grad = 0.0
"""
LISTS = """
W = [[new() for _ in range(3)] for _ in range(2)]
b = [new(), new()]
V, c = [new(), new()], new()
def n(x):
    hidden = []
    for j in range(2):
        s = Value(0.0)
        for i in range(3):
            s = s + x[i] * W[j][i]
        hidden.append((s + b[j]).tanh())
    return hidden[0] * V[0] + hidden[1] * V[1] + c
"""
NO_BIASES = """
state = {"wte": [[new() for _ in range(3)] for _ in range(4)], "head": [[new() for _ in range(4)]]}
def linear(x, matrix):
    return [sum(xi * wi for wi, xi in zip(row, x)) for row in matrix]
def n(x):
    return linear([h.tanh() for h in linear(x, state["wte"])], state["head"])[0]
"""
AS_VALUES = "xs = [[Value(x) for x in row] for row in xs]\nys = [Value(y) for y in ys]\n"
SUMMED = "loss = sum((n(x) - y) ** 2 for x, y in zip(xs, ys))\n"
IN_FRONT = "loss = 0\nfor x, y in zip(xs, ys):\n    loss = (n(x) - y) ** 2 + loss\n"
BACKWARD = "loss.backward()\n"

LECTURE_NET = ENGINES["lecture"] + DATA + CLASSES + SUMMED + BACKWARD
SPRING = """
k, x, v = Value(2.0), Value(1.0), Value(0.0)
for _ in range(200):
    v = v - k * x * 0.01
    x = x + v * 0.01
x.backward()
"""
