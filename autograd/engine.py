"""Backpropagation, whole.

Arithmetic on a `Value` computes a number and records how: the operands, and the local derivative
with respect to each. That record is a graph. `backward()` walks it from the root to the leaves and
applies the chain rule on every edge:

    operand.grad += node.grad × local derivative

Read `Value.backward` first, and then `__mul__` and `binary`, which are the forward pass. The
derivatives themselves are in `ops.py`.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from typing import Any, NoReturn

from autograd import copying, ieee, ops
from autograd.interop import by_hand, micrograd
from autograd.interop.floats import NUMBERS, WHY_NO_FLOAT, WHY_NO_GRAPH, as_float
from autograd.ops import ADD, DIV, LEAF, LITERAL, MUL, POW, SUB, Op
from autograd.origin import note_origin
from autograd.support.detached import note_cut


class Value:
    """A number that remembers how it was computed.

    >>> w, x = Value(-3.0), Value(2.0)
    >>> y = w * x + 1
    >>> y.backward()
    >>> y.data, w.grad, x.grad
    (-5.0, 2.0, -3.0)
    """

    _data: float  # the number, which others read and write as `data`
    grad: float  # ∂root/∂self, once backward() has run
    op: Op  # the operation that made it
    operands: tuple[Value, ...]  # in order, with repeats: x * x has two
    partials: tuple[float, ...]  # ∂self/∂operand for each, as of the forward pass
    # The operands' numbers in the forward pass, so that the tools can show it after an update.
    # A product keeps none, because its factors are its local derivatives.
    _numbers: Sequence[float]
    label: str = ""

    # Slots keep a node small. The dictionary is filled only on the few nodes that need more.
    __slots__ = (
        *("_data", "grad", "op", "operands", "partials", "_numbers"),
        *("_code", "_offset", "_scope", "_lap", "_tick"),  # where and when: see origin.py
        *("__dict__", "__weakref__"),
    )

    def __init__(
        self, data: float, _children: Iterable[Value] = (), _op: str = "", label: str = ""
    ) -> None:
        self._data, self.grad = as_float(data), 0.0
        self.op, self.operands, self.partials = LEAF, (), ()
        note_origin(self, calls=1)
        if label:
            self.label = label
        if _children or _op:  # a node built by hand, in micrograd's way
            self._prev, self._op = _children, _op

    @property
    def data(self) -> float:
        """The number. It is always a Python float, so that a NumPy float32 cannot spread."""
        return self._data

    @data.setter
    def data(self, number: float) -> None:
        self._data = as_float(number)

    def backward(self, *, create_graph: bool = False) -> None:
        """Add ∂self/∂leaf to every leaf's `.grad`, and leave ∂self/∂node on each inner node."""
        if create_graph:  # as people write it in PyTorch
            raise TypeError(WHY_NO_GRAPH)
        order = topological_order(self)
        by_hand.require_rules(order)  # only a node that was built by hand can lack its derivatives
        for node in order:
            node.grad = 0.0 if node.operands else as_float(node.grad)
        self.grad += 1.0  # ∂self/∂self

        # In reverse order a node comes after all that use it, so its gradient is complete.
        reached = {self}
        for node in reversed(order):
            if node not in reached:
                continue  # every path to it runs through a closed gate
            if node.op.by_hand:  # its author wrote this step, as in micrograd
                node._backward()
                reached.update(node.operands)
                continue
            upstream, gate = node.grad, node.op.gate
            for operand, local in zip(node.operands, node.partials):
                if operand.op is LITERAL or (gate and node.op.closes(local)):
                    continue

                # The chain rule: ∂root/∂operand gains ∂root/∂node × ∂node/∂operand.
                operand.grad += upstream * local

                reached.add(operand)

    # --- Leaving the graph. ---

    def detach(self) -> Value:
        """The same number as a new leaf: no gradient flows back through it."""
        leaf = Value(self.data)
        note_cut(leaf, behind=self)
        return leaf

    def item(self) -> float:
        """The plain number, outside the graph."""
        return self.data

    def __float__(self) -> NoReturn:
        raise TypeError(WHY_NO_FLOAT)  # the gradient would be lost in silence

    # Order and truth follow the number. `==` and `hash` stay identity, so nodes can be in sets.

    def __bool__(self) -> bool:
        return bool(self.data)

    def __lt__(self, other: Value | float) -> bool:
        return self.data < plain(other)

    def __le__(self, other: Value | float) -> bool:
        return self.data <= plain(other)

    def __gt__(self, other: Value | float) -> bool:
        return self.data > plain(other)

    def __ge__(self, other: Value | float) -> bool:
        return self.data >= plain(other)

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self.data}, grad={self.grad}{label})"

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else str(self)

    # --- What other code looks for. ---

    def __reduce__(self) -> tuple[Any, ...]:
        """How `pickle` and `copy` take a node apart."""
        return copying.reduce(self, topological_order)

    def conjugate(self) -> Value:
        """A real number is its own conjugate. `np.var` calls this."""
        return self

    # micrograd's names for the operands, the operation and one step of backward().
    _prev = micrograd.Operands()
    _op = micrograd.Symbol()
    _backward = micrograd.Step()

    # --- Functions of one number. ---

    def tanh(self) -> Value:
        """The hyperbolic tangent, which squashes a number to between −1 and 1."""
        return unary(ops.TANH, self)

    def relu(self) -> Value:
        """max(x, 0). The gate is closed at 0 and below."""
        return unary(ops.RELU, self)

    def sigmoid(self) -> Value:
        """1 / (1 + e⁻ˣ)."""
        return unary(ops.SIGMOID, self)

    def softplus(self) -> Value:
        """log(1 + eˣ), without overflow."""
        return unary(ops.SOFTPLUS, self)

    def exp(self) -> Value:
        """eˣ."""
        return unary(ops.EXP, self)

    def expm1(self) -> Value:
        """eˣ − 1, exact for small x."""
        return unary(ops.EXPM1, self)

    def log(self) -> Value:
        """The natural logarithm: −inf at 0 and NaN below."""
        return unary(ops.LOG, self)

    def log1p(self) -> Value:
        """log(1 + x), exact for small x."""
        return unary(ops.LOG1P, self)

    def sqrt(self) -> Value:
        """The square root: NaN below 0."""
        return unary(ops.SQRT, self)

    def sin(self) -> Value:
        """The sine of x radians."""
        return unary(ops.SIN, self)

    def cos(self) -> Value:
        """The cosine of x radians."""
        return unary(ops.COS, self)

    def tan(self) -> Value:
        """The tangent of x radians."""
        return unary(ops.TAN, self)

    def asin(self) -> Value:
        """The inverse sine, in radians: NaN outside −1 to 1."""
        return unary(ops.ASIN, self)

    def acos(self) -> Value:
        """The inverse cosine, in radians: NaN outside −1 to 1."""
        return unary(ops.ACOS, self)

    def atan(self) -> Value:
        """The inverse tangent, in radians."""
        return unary(ops.ATAN, self)

    def sinh(self) -> Value:
        """The hyperbolic sine."""
        return unary(ops.SINH, self)

    def cosh(self) -> Value:
        """The hyperbolic cosine."""
        return unary(ops.COSH, self)

    def erf(self) -> Value:
        """The error function."""
        return unary(ops.ERF, self)

    def sign(self) -> Value:
        """−1, 0 or 1. Its derivative is 0 everywhere."""
        return unary(ops.SIGN, self)

    arcsin, arccos, arctan = asin, acos, atan  # NumPy's spellings

    # --- Arithmetic. Python calls the `r` methods when the Value is on the right, as in 2 * x. ---

    def __add__(self, other: Value | float) -> Value:
        """self + other."""
        return binary(ADD, self, other)

    def __radd__(self, other: Value | float) -> Value:
        """other + self."""
        return binary(ADD, other, self)

    def __sub__(self, other: Value | float) -> Value:
        """self − other."""
        return binary(SUB, self, other)

    def __rsub__(self, other: Value | float) -> Value:
        """other − self."""
        return binary(SUB, other, self)

    def __mul__(self, other: Value | float) -> Value:
        """self × other."""
        return binary(MUL, self, other)

    def __rmul__(self, other: Value | float) -> Value:
        """other × self."""
        return binary(MUL, other, self)

    def __truediv__(self, other: Value | float) -> Value:
        """self ÷ other. Dividing by 0 gives inf or NaN."""
        return binary(DIV, self, other)

    def __rtruediv__(self, other: Value | float) -> Value:
        """other ÷ self."""
        return binary(DIV, other, self)

    def __pow__(self, other: Value | float) -> Value:
        """self to the power of other."""
        return binary(POW, self, other)

    def __rpow__(self, other: Value | float) -> Value:
        """other to the power of self."""
        return binary(POW, other, self)

    def __neg__(self) -> Value:
        """−x."""
        return unary(ops.NEG, self)

    def __pos__(self) -> Value:
        """The same number as a new node, which passes its gradient on."""
        return unary(ops.POS, self)

    def __abs__(self) -> Value:
        """|x|. Its derivative at 0 is taken to be 0."""
        return unary(ops.ABS, self)


# --- The forward pass: an operation's value and its local derivatives, as a new node. ---

_new = object.__new__  # makes an empty node, without the checks in __init__


def binary(op: Any, a: Value | float, b: Value | float) -> Value:
    """`op` on two operands, of which one may be a plain number."""
    if not isinstance(a, Value):
        return binary(op, literal(a), b) if isinstance(a, NUMBERS) else NotImplemented
    if not isinstance(b, Value):
        if not isinstance(b, NUMBERS):
            return NotImplemented  # Python asks b: it may be an array
        b = literal(b)
    x, y = a._data, b._data
    out = op.value(x, y)
    return new_node(op, out, (a, b), op.rule(ieee, out, x, y), () if op is MUL else (x, y))


def unary(op: Any, a: Value) -> Value:
    """`op` on one operand."""
    x = a._data
    out = op.value(x)
    return new_node(op, out, (a,), op.rule(ieee, out, x), (x,))


def apply(op: Any, operands: tuple[Value, ...]) -> Value:
    """`op` on any number of operands."""
    numbers = tuple([operand._data for operand in operands])
    out = op.value(*numbers)
    partials = op.rule(ieee, out, *numbers) if op.rule else ()
    return new_node(op, out, operands, partials, ops.addends(op, numbers))


def literal(number: object) -> Value:
    """A plain number as an operand."""
    node = _new(Value)
    node._data, node.grad, node.op = as_float(number), 0.0, LITERAL
    node.operands = node.partials = ()
    return node


def plain(thing: Value | float) -> float:
    """The number in a `Value`, or the number itself."""
    return thing.data if isinstance(thing, Value) else thing


def new_node(
    op: Op, data: float, operands: tuple[Value, ...], partials: Any, numbers: Any
) -> Value:
    """The node for an operation's result. It notes the user's line that asked for it."""
    node = _new(Value)
    node._data = data
    node.grad = 0.0
    node.op = op
    node.operands = operands
    node.partials = partials
    node._numbers = numbers
    note_origin(node, calls=2)
    return node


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
