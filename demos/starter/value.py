"""Your own autograd engine. Copy this file, and follow the stages of lesson 11."""


class Value:
    def __init__(self, data, operands=(), op=""):
        self.data = data
        self.grad = 0.0
        self.operands = operands  # the nodes that this one was computed from
        self.op = op  # the name of the operation that computed it
        self.push = lambda: None  # passes this node's gradient on to its operands

    def __repr__(self):
        return f"Value(data={self.data}, grad={self.grad})"

    def __add__(self, other):
        result = Value(self.data + other.data, (self, other), "+")
        # Stage 1: define a function push() here, and store it as result.push.
        return result
