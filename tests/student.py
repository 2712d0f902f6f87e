"""An engine such as a learner writes, with one chosen bug."""

import math


def engine(bug=""):
    class Node:
        def __init__(self, data, children=(), op=""):
            self.data, self.grad = data, 0.0
            self._prev, self._op = set(children), op
            self._backward = lambda: None

        def __add__(self, other):
            other = other if isinstance(other, Node) else Node(other)
            out = Node(self.data + other.data, (self, other), "+")

            def push():
                self.grad = out.grad + (0 if bug == "overwrite" else self.grad)
                other.grad += out.grad

            out._backward = push
            return out

        def __mul__(self, other):
            other = other if isinstance(other, Node) else Node(other)
            out = Node(self.data * other.data, (self, other), "*")

            def push():
                self.grad += (self.data if bug == "swapped" else other.data) * out.grad
                other.grad += 0 if bug == "one operand" else self.data * out.grad

            out._backward = push
            return out

        def _unary(self, op, data, local):
            out = Node(data, () if bug == "no children" and op == "tanh" else (self,), op)

            def push():
                self.grad += local * (1 if bug == "upstream" and op == "tanh" else out.grad)

            if not (bug == "missing" and op == "tanh"):
                out._backward = None if bug == "called" and op == "tanh" else push
            return out

        def tanh(self):
            t = math.tanh(self.data)
            return self._unary("tanh", t, 1 - t if bug == "rule" else 1 - t * t)

        def cos(self):
            slope = math.sin(self.data) * (1 if bug == "sign" else -1)
            return self._unary("cos", math.cos(self.data), slope)

        def relu(self):
            return self._unary("ReLU", max(self.data, 0.0), float(self.data > 0))

        def backward(self):
            order = []

            def visit(node):
                if node not in order or bug == "order":
                    for child in node._prev:
                        visit(child)
                    order.append(node)

            visit(self)
            self.grad = 1.0
            for node in reversed(order):
                node._backward()

    return Node
