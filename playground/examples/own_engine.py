# A 3-4-4-1 net, on a Value class of its own.
import math
import random


class Value:
    def __init__(self, data, operands=()):
        self.data, self.grad = data, 0.0
        self.operands = operands
        self.push = lambda: None

    def __add__(self, other):
        out = Value(self.data + other.data, (self, other))

        def push():
            self.grad += out.grad
            other.grad += out.grad

        out.push = push
        return out

    def __mul__(self, other):
        out = Value(self.data * other.data, (self, other))

        def push():
            self.grad += other.data * out.grad
            other.grad += self.data * out.grad

        out.push = push
        return out

    def tanh(self):
        out = Value(math.tanh(self.data), (self,))

        def push():
            self.grad += (1 - out.data**2) * out.grad

        out.push = push
        return out

    def backward(self):
        order, seen = [], set()

        def visit(node):
            if node not in seen:
                seen.add(node)
                for operand in node.operands:
                    visit(operand)
                order.append(node)

        visit(self)
        self.grad = 1.0
        for node in reversed(order):
            node.push()


class Neuron:
    def __init__(self, inputs):
        self.w = [Value(random.uniform(-1, 1)) for _ in range(inputs)]
        self.b = Value(0.0)

    def __call__(self, xs):
        s = self.b
        for w, x in zip(self.w, xs):
            s = s + w * x
        return s.tanh()


random.seed(1)
layers = [[Neuron(n) for _ in range(m)] for n, m in [(3, 4), (4, 4), (4, 1)]]
weights = [p for layer in layers for n in layer for p in [*n.w, n.b]]
X = [[1, 2, -1], [2, -1, 0.5], [-1, 1, 1], [0.5, 0.5, -2]]
Y = [1, -1, -1, 1]

for step in range(20):
    loss = Value(0.0)
    for row, y in zip(X, Y):
        xs = [Value(x) for x in row]
        for layer in layers:
            xs = [neuron(xs) for neuron in layer]
        error = xs[0] + Value(-y)
        loss = loss + error * error
    for p in weights:
        p.grad = 0.0
    loss.backward()
    for p in weights:
        p.data -= 0.05 * p.grad
    print(step, round(loss.data, 4))
