"""Solutions for lesson 11: a finished engine, and then the exercises."""

import math


class Value:
    def __init__(self, data, operands=(), op=""):
        self.data = data
        self.grad = 0.0
        self.operands = operands  # the nodes that this one was computed from
        self.op = op  # the name of the operation that computed it
        self.push = lambda: None  # passes this node's gradient on to its operands

    def __repr__(self):
        return f"Value(data={self.data}, grad={self.grad})"

    # Stages 1 to 3. Each operand gains the upstream gradient times its local derivative.
    def __add__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        result = Value(self.data + other.data, (self, other), "+")

        def push():
            self.grad += result.grad
            other.grad += result.grad

        result.push = push
        return result

    def __mul__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        result = Value(self.data * other.data, (self, other), "*")

        def push():
            self.grad += result.grad * other.data
            other.grad += result.grad * self.data

        result.push = push
        return result

    # Stage 4. The slope of tanh is 1 − tanh², and the result already holds the tanh.
    def tanh(self):
        result = Value(math.tanh(self.data), (self,), "tanh")

        def push():
            self.grad += result.grad * (1 - result.data**2)

        result.push = push
        return result

    # Stage 5. A node is listed after its operands, so in reverse it comes after all of its users.
    def backward(self):
        listed, seen = [], set()

        def visit(node):
            seen.add(node)
            for operand in node.operands:
                if operand not in seen:
                    visit(operand)
            listed.append(node)

        visit(self)
        self.grad = 1.0
        while listed:
            listed.pop().push()

    # Stage 6, with the first lines of + and *. The order of their operands does not matter.
    def __radd__(self, other):
        return self + other

    def __rmul__(self, other):
        return self * other

    # Stage 7. An operation that is built from others needs no rule of its own.
    def __neg__(self):
        return -1 * self

    def __sub__(self, other):
        return self + -other

    def __rsub__(self, other):
        return -self + other

    def __truediv__(self, other):
        return self * other**-1

    def __rtruediv__(self, other):
        return self**-1 * other

    def __pow__(self, n):
        result = Value(self.data**n, (self,), f"**{n}")

        def push():
            self.grad += result.grad * n * self.data ** (n - 1)

        result.push = push
        return result

    def exp(self):
        result = Value(math.exp(self.data), (self,), "exp")

        def push():
            self.grad += result.grad * result.data

        result.push = push
        return result

    def log(self):
        result = Value(math.log(self.data), (self,), "log")

        def push():
            self.grad += result.grad / self.data

        result.push = push
        return result

    def relu(self):
        result = Value(max(0.0, self.data), (self,), "relu")

        def push():
            self.grad += result.grad * (1 if self.data > 0 else 0)

        result.push = push
        return result

    # Exercise 1. σ(x) = (1 + tanh(x/2))/2, and tanh cannot overflow as exp(1000) does.
    def sigmoid(self):
        return 0.5 * (1 + (0.5 * self).tanh())


answer_1 = Value


# Exercise 2. Count each node's uses. A node is ready once all of those have had their turn.
def answer_2(root):
    uses, unexplored = {root: 0}, [root]
    while unexplored:
        for operand in unexplored.pop().operands:
            if operand not in uses:
                unexplored.append(operand)
            uses[operand] = uses.get(operand, 0) + 1
    order, ready = [], [root]
    while ready:
        node = ready.pop()
        order.append(node)
        for operand in node.operands:
            uses[operand] -= 1
            if uses[operand] == 0:
                ready.append(operand)
    return order
