"""How a `Value` gets along with code written for something else: floats, NumPy and micrograd.

None of this is needed to understand backpropagation.
"""

from __future__ import annotations

import contextlib
import math
import numbers
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from types import CodeType
from typing import TYPE_CHECKING, Any, NoReturn, Self

from autograd.ops import LEAF, LITERAL, POW, Op
from autograd.origin import Position, Scope, place

if TYPE_CHECKING:
    from autograd.engine import Value

NUMBERS = (float, int, numbers.Real)  # the first two are the quick checks


def is_number(thing: object) -> bool:
    return isinstance(thing, NUMBERS)


def as_float(thing: Any) -> float:
    if type(thing) is float:
        return thing
    if is_number(thing):
        return float(thing)
    if isinstance(thing, Manners):
        raise TypeError("expected a number, got a Value: use it as it is, or call its .detach()")
    raise TypeError(f"expected a real number, got {type(thing).__name__} {thing!r:.60}")


class Manners:
    """The base of `Value`: its storage, its comparisons, and micrograd's names for its parts."""

    # Slots keep a node small. The dictionary is filled only on the few nodes that need more.
    __slots__ = (
        *("data", "grad", "op", "operands", "partials"),
        *("_code", "_offset", "_scope", "__dict__", "__weakref__"),
    )

    data: float
    grad: float
    op: Op
    operands: tuple[Value, ...]
    partials: tuple[float, ...]
    _code: CodeType | Position | None
    _offset: int
    _scope: Scope | None

    label: str = ""
    _parameter = False  # set by the module that holds it
    _traced = False  # set on the sample that the compiler traces with
    _cut: Cut | None = None  # set by detach()
    _closure: Callable[[], None] | None = None  # set by assigning to _backward

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self.data}, grad={self.grad}{label})"

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else str(self)

    def __float__(self) -> NoReturn:
        raise TypeError(
            "a Value cannot become a float, because its gradient would be lost. Write x.exp() in "
            "place of math.exp(x) to stay in the graph, or x.data for the plain number"
        )

    # Order and truth follow the number. `==` and `hash` stay identity, so nodes can be in sets.
    def __bool__(self) -> bool:
        return bool(self.data)

    def __lt__(self, other: Value | float) -> bool:
        return self.data < _plain(other)

    def __le__(self, other: Value | float) -> bool:
        return self.data <= _plain(other)

    def __gt__(self, other: Value | float) -> bool:
        return self.data > _plain(other)

    def __ge__(self, other: Value | float) -> bool:
        return self.data >= _plain(other)

    def conjugate(self) -> Self:
        """A real number is its own conjugate. `np.var` asks."""
        return self

    @property
    def _prev(self) -> Iterable[Value]:
        """The operands as a set that keeps their order."""
        return dict.fromkeys(self.operands).keys()

    @_prev.setter
    def _prev(self, operands: Iterable[Value]) -> None:
        nodes = tuple(operands)
        for node in nodes:
            if not isinstance(node, Manners):
                raise TypeError(f"a node's operands must be Values, got {node!r:.60}")
        self.operands, self.partials = nodes, ()
        self.op = Op(self._op, by_hand=self.op.by_hand)

    @property
    def _op(self) -> str:
        if self.op is POW and self.operands[1].op is LITERAL:
            return f"**{self.operands[1].data}".removesuffix(".0")
        return "" if self.op is LITERAL else self.op.symbol or self.op.name

    @_op.setter
    def _op(self, symbol: str) -> None:
        self.op = replace(self.op, name=str(symbol), symbol="")

    @property
    def _backward(self) -> Callable[[], None]:
        """One node's share of the backward pass."""
        if self._closure:
            return self._closure
        gate = self.op.gate

        def by_partials() -> None:
            _require_partials(self)
            for operand, local in zip(self.operands, self.partials):
                if operand.op is not LITERAL and not (gate and local == 0):
                    operand.grad += self.grad * local

        return by_partials

    @_backward.setter
    def _backward(self, closure: Callable[[], None]) -> None:
        if not callable(closure):
            raise TypeError(f"_backward must be a function, got {closure!r:.60}: leave out the ()")
        self._closure = closure
        self.op = Op(self._op, by_hand=True)


def _plain(other: Value | float) -> float:
    return other.data if isinstance(other, Manners) else other


def require_rules(order: Iterable[Value]) -> None:
    """Refuse a graph with a node that has no derivatives, before any gradient is touched."""
    for node in order:
        if not node.partials and node.op is not LEAF and not node.op.by_hand:
            _require_partials(node)


def _require_partials(node: Manners) -> None:
    if not node.operands or node.partials:
        return
    at = place(node._code, node._offset)
    if node.op.name.endswith("′"):
        raise NotImplementedError(
            f"{node.op.name.rstrip('′')!r} cannot be differentiated twice ({at}): its derivative "
            "is known only as a number. That needs a primitive() whose partials are written "
            "with stepgrad's functions, not with math's or with =="
        )
    raise RuntimeError(
        f"the node {node._op!r} ({at}) has operands but no rule, so its gradient is unknown. "
        "Assign a function to its _backward, or define the operation with primitive()"
    )


def local_derivatives(node: Value) -> tuple[float, ...]:
    """`node.partials`, even where a closure hides them. A repeated operand's are on its first."""
    if not node.op.by_hand:
        _require_partials(node)
        return node.partials
    return handed_back(node, 1.0)


def handed_back(node: Value, upstream: float) -> tuple[float, ...]:
    """What a closure adds to each operand. One that clips, say, does not give upstream × local."""
    distinct = list(node._prev)
    found = dict(zip(distinct, probe(node, distinct, upstream)))
    return tuple(found.pop(operand, 0.0) for operand in node.operands)


def probe(
    node: Any, operands: Sequence[Any], upstream: float = 1.0, start: float = 0.0
) -> list[float]:
    """What `node._backward()` leaves in each operand's `.grad`. Every `.grad` is put back.

    This works on any micrograd-style node. With the defaults it gives the local derivatives.
    """
    touched = [node, *operands, *captured_nodes(node._backward)]
    before = [each.grad for each in touched]
    try:
        for operand in operands:
            operand.grad = start
        node.grad = upstream
        node._backward()
        return [real(operand.grad) for operand in operands]
    except (ZeroDivisionError, OverflowError):
        return [math.inf] * len(operands)
    finally:
        for each, grad in zip(touched, before):
            each.grad = grad


def captured_nodes(closure: object) -> list[Any]:
    """The nodes that a closure can write to, whether or not they were declared as operands."""
    nodes = []
    for cell in getattr(closure, "__closure__", None) or ():
        with contextlib.suppress(ValueError):  # a variable that was never assigned
            if hasattr(cell.cell_contents, "_prev") and not isinstance(cell.cell_contents, type):
                nodes.append(cell.cell_contents)
    return nodes


def real(number: Any) -> float:
    """Another engine's number as a float. Python's `(-1) ** 0.5` is complex where ours is NaN."""
    return math.nan if isinstance(number, complex) else float(number)


@dataclass(frozen=True)
class Cut:
    """What a `detach()` cut off, so that `explain` can name it.

    People detach in order to let a graph go, so only the nearest nodes are noted, and weakly.
    """

    nodes: tuple[weakref.ref[Value], ...]
    complete: bool

    @classmethod
    def behind(cls, node: Value, limit: int = 32) -> Cut:
        found = [node]
        for each in found:
            if len(found) > limit:
                break
            found += [v for v in each.operands[: limit + 1] if v.op is not LITERAL]
        return cls(tuple(map(weakref.ref, found[:limit])), complete=len(found) <= limit)
