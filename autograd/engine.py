"""Backpropagation, whole.

Arithmetic on a `Value` computes a number and records how: the operands, and the local derivative
with respect to each. That record is a graph. `backward()` walks it from the root to the leaves and
applies the chain rule on every edge:

    operand.grad += node.grad × local derivative

The derivatives themselves are in `ops.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from typing import Any

from autograd import compat, copying, ieee, ops
from autograd.compat import NUMBERS, as_float
from autograd.ops import LEAF, LITERAL, Op
from autograd.origin import current_scope, user_instruction


class Value(compat.Manners):
    """A number that remembers how it was computed.

    >>> w, x = Value(-3.0), Value(2.0)
    >>> y = w * x + 1
    >>> y.backward()
    >>> y.data, w.grad, x.grad
    (-5.0, 2.0, -3.0)
    """

    __slots__ = ()

    data: float
    grad: float  # ∂root/∂self, once backward() has run
    op: Op
    operands: tuple[Value, ...]  # in order, with repeats: x * x has two
    partials: tuple[float, ...]  # ∂self/∂operand for each, as of the forward pass

    def __init__(
        self, data: float, _children: Iterable[Value] = (), _op: str = "", label: str = ""
    ) -> None:
        _record(self, LEAF, as_float(data), (), ())
        if label:
            self.label = label
        if _children or _op:  # a node built by hand, in micrograd's way
            self._prev, self._op = _children, _op

    def backward(self) -> None:
        """Add ∂self/∂leaf to every leaf's `.grad`, and leave ∂self/∂node on each inner node."""
        order = topological_order(self)
        compat.require_rules(order)
        for node in order:
            if node.operands:
                node.grad = 0.0
        self.grad += 1.0  # ∂self/∂self

        # In reverse order a node comes after all that use it, so its gradient is complete.
        reached = {self}
        for node in reversed(order):
            if node not in reached:
                continue  # every path to it runs through a closed gate
            if node.op.by_hand:
                node._backward()
                reached.update(node.operands)
            elif node.operands:
                upstream, gate = node.grad, node.op.gate
                for operand, local in zip(node.operands, node.partials):
                    if operand.op is LITERAL or (gate and local == 0):
                        continue
                    operand.grad += upstream * local  # the chain rule
                    reached.add(operand)

    def detach(self) -> Value:
        """The same number as a new leaf: no gradient flows back through it."""
        leaf = Value(self.data)
        leaf._cut = compat.Cut.behind(self)
        return leaf

    def item(self) -> float:
        """The plain number, outside the graph."""
        return self.data

    def __reduce__(self) -> tuple[Any, ...]:
        return copying.reduce(self, topological_order)

    # The operators and methods are `apply`, below, written out for two operands and for one.

    @staticmethod
    def _operator(op: Any, reflected: bool = False) -> Callable[[Value, Value | float], Value]:
        value, rule = op.value, op.rule

        def method(a: Value, b: Any) -> Value:
            if not isinstance(b, Value):
                if not isinstance(b, NUMBERS):
                    return NotImplemented  # type: ignore[no-any-return]  # left to an array
                b = literal(b)
            if reflected:
                a, b = b, a
            out = value(a.data, b.data)
            return _record(_new(Value), op, out, (a, b), rule(ieee, out, a.data, b.data))

        return method

    @staticmethod
    def _method(op: Any) -> Callable[[Value], Value]:
        value, rule = op.value, op.rule

        def method(self: Value) -> Value:
            out = value(self.data)
            return _record(_new(Value), op, out, (self,), rule(ieee, out, self.data))

        method.__name__ = op.name
        return method

    __add__, __radd__ = _operator(ops.ADD), _operator(ops.ADD, reflected=True)
    __sub__, __rsub__ = _operator(ops.SUB), _operator(ops.SUB, reflected=True)
    __mul__, __rmul__ = _operator(ops.MUL), _operator(ops.MUL, reflected=True)
    __truediv__, __rtruediv__ = _operator(ops.DIV), _operator(ops.DIV, reflected=True)
    __pow__, __rpow__ = _operator(ops.POW), _operator(ops.POW, reflected=True)
    __neg__ = _method(ops.NEG)
    __pos__ = _method(ops.POS)
    __abs__ = _method(ops.ABS)
    exp = _method(ops.EXP)
    expm1 = _method(ops.EXPM1)
    log = _method(ops.LOG)
    log1p = _method(ops.LOG1P)
    sqrt = _method(ops.SQRT)
    sin = _method(ops.SIN)
    cos = _method(ops.COS)
    tan = _method(ops.TAN)
    atan = arctan = _method(ops.ATAN)  # NumPy looks for the second name
    tanh = _method(ops.TANH)
    sigmoid = _method(ops.SIGMOID)
    softplus = _method(ops.SOFTPLUS)
    relu = _method(ops.RELU)
    erf = _method(ops.ERF)
    sign = _method(ops.SIGN)


def topological_order(root: Value, skip: Container[Value] = ()) -> list[Value]:
    """The nodes behind `root`, each once and after its operands. Literals are left out.

    This is a depth-first search with a stack of its own, because graphs run deeper than Python's
    recursion limit.
    """
    order = []
    seen = {root}
    stack = [(root, iter(root.operands))]
    while stack:
        node, operands = stack[-1]
        for operand in operands:
            if operand not in seen and operand.op is not LITERAL and operand not in skip:
                seen.add(operand)
                stack.append((operand, iter(operand.operands)))
                break
        else:
            order.append(node)
            stack.pop()
    return order


def apply(op: Any, operands: tuple[Value, ...]) -> Value:
    """The forward pass of one operation: its value and its local derivatives, as a new node."""
    numbers = [operand.data for operand in operands]
    out = op.value(*numbers)
    partials = op.rule(ieee, out, *numbers) if op.rule else ()
    return _record(_new(Value), op, out, operands, partials)


def literal(number: object) -> Value:
    """A plain number as an operand."""
    node = _new(Value)
    node.data, node.grad, node.op = as_float(number), 0.0, LITERAL
    node.operands = node.partials = ()
    node._code, node._offset, node._scope = None, 0, None
    return node


def _record(
    node: Value, op: Op, data: float, operands: tuple[Value, ...], partials: tuple[float, ...]
) -> Value:
    """Fill in a new node, and note where in the user's program it was made."""
    node.data = data
    node.grad = 0.0
    node.op = op
    node.operands = operands
    node.partials = partials
    node._scope = scope = current_scope.get()
    node._code, node._offset = (scope and scope.caller) or user_instruction(3)
    return node


_new = object.__new__
