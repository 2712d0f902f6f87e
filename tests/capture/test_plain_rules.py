"""A rule that names only `data` and `grad` is run with less care. That must change nothing."""

import pytest

from autograd import diagnose

ENGINE = """
class Node:
    def __init__(self, data, children=(), op=""):
        self.data, self.grad, self._prev, self._op = data, 0.0, set(children), op
        self._backward, self.visits = lambda: None, 0
    def __add__(self, other):
        out = Node(self.data + other.data, (self, other), "+")
        def _backward():
            self.grad += out.grad
            other.grad += out.grad
        out._backward = _backward
        return out
    def __mul__(self, other):
        out = Node(self.data * other.data, (self, other), "*")
        def _backward():
            self.grad += other.data * out.grad
            other.grad += self.data * out.grad
            EXTRA
        out._backward = _backward
        return out
"""


def sum_of_products(extra):
    """Gives the root, and its leaves. Of the 300 products, only one has a factor above 100."""
    exec(ENGINE.replace("EXTRA", extra), namespace := {"__name__": "their_engine"})
    node = namespace["Node"]
    xs = [node(150.5 if n == 200 else 2.5 + n / 100) for n in range(300)]
    w, total = node(0.7), node(0.3)
    for x in xs:
        total = total + x * w
    return total, [w, *xs]


def test_a_rule_that_is_wrong_for_one_node_in_hundreds_is_found():
    root, _ = sum_of_products("other.grad += (self.data > 100) * out.grad")
    (finding,) = [each for each in diagnose(root) if each.severity == "problem"]
    assert finding.kind == "engine"
    assert "should be 150.5, but is 151.5" in finding.message


@pytest.mark.parametrize(
    "extra", ["pass", "self.data = -1.0", "self.visits += 1", "self.grad = 1 / (self.data > 100)"]
)
def test_the_users_nodes_are_left_as_they_were(extra):
    root, leaves = sum_of_products(extra)
    for n, leaf in enumerate(leaves):
        leaf.grad = n
    before = [dict(vars(leaf)) for leaf in leaves]
    diagnose(root)
    assert [vars(leaf) for leaf in leaves] == before
