"""Derivatives as more graph, so that they can be differentiated again.

`gradients` is `backward()` with `Value`s in place of floats: the same order, the same rules.
`grad`, `jacobian` and `hessian` are a few lines on top of it.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

from autograd import ieee, ops
from autograd.compat import handed_back, is_number, local_derivatives, require_rules
from autograd.engine import Value, apply, topological_order
from autograd.functions import Scalar, call, dot, minimum, total, where
from autograd.ops import LITERAL
from autograd.origin import place


def _choose(test: Scalar, a: Scalar, b: Scalar) -> Any:
    return where(test, a, b) if isinstance(test, Value) else a if test > 0 else b


# What a rule receives as `m` when it is to build graph.
_ON_VALUES = SimpleNamespace(
    **{name: functools.partial(call, op) for name, op in ops.TABLE.items() if op.value}
    | {"where": _choose}
)


def gradients(root: Value, inputs: Iterable[Value]) -> list[Value]:
    """∂root/∂input for each input, as `Value`s that can be differentiated again.

    No `.grad` is touched.

    >>> x = Value(3.0)
    >>> (slope,) = gradients(x**3, [x])
    >>> (curvature,) = gradients(slope, [x])
    >>> slope.data, curvature.data
    (27.0, 18.0)
    """
    if isinstance(inputs, Value):
        raise TypeError("gradients takes a list of inputs: write gradients(root, [x])")
    inputs = list(inputs)
    for node in (root, *inputs):
        if not isinstance(node, Value):
            raise TypeError(f"gradients works on Values, got {node!r:.60}")
    return [_as_value(each) for each in backward_graph(root, inputs)]


def backward_graph(
    root: Value, inputs: Sequence[Value], masks: bool = True, as_traced: bool = False
) -> list[Scalar]:
    """The backward pass as graph.

    Whether a gate is open depends on the data, so that has to be graph as well: a node's mask is
    positive when an open path reaches it. Without `masks` a closed gate merely multiplies by 0,
    which gives the same gradients whenever they come out finite. `as_traced` says that only the
    graph's shape matters, so a `.data` may have changed since it was built.
    """
    order = topological_order(root)
    wanted = _downstream(order, inputs)
    require_rules(node for node in order if not wanted.isdisjoint(node.operands))

    terms: dict[Value, list[tuple[Scalar, Scalar]]] = defaultdict(list)
    openings: dict[Value, list[Value | None]] = defaultdict(list)  # None: always open
    terms[root], openings[root] = [(1.0, 1.0)], [None]
    found: dict[Value, Scalar] = {}
    for node in reversed(order):
        if node not in terms:
            continue
        upstream = found[node] = _sum_of_products(terms.pop(node))
        if wanted.isdisjoint(node.operands):
            continue
        if node.op.by_hand:
            _require_linear(node, _as_value(upstream).data)
        mask = _any_open(openings.pop(node))
        for operand, local in zip(node.operands, _locals_as_graph(node, as_traced)):
            if operand not in wanted or (node.op.gate and _is(local, 0)):
                continue
            opening = _edge_mask(node, local, mask) if masks else None
            openings[operand].append(opening)
            terms[operand].append(_masked(upstream, local, opening))
    return [found.get(node, 0.0) for node in inputs]


def _require_linear(node: Value, upstream: float) -> None:
    for got, local in zip(handed_back(node, upstream), local_derivatives(node)):
        if abs(got - upstream * local) > 1e-9 * abs(got):
            raise RuntimeError(
                f"the _backward of {node._op!r} ({place(node._code, node._offset)}) does not pass "
                "on out.grad × a local derivative, so only backward() can run it"
            )


def _downstream(order: list[Value], inputs: Iterable[Value]) -> set[Value]:
    """The inputs and every node that depends on one."""
    found = {node for node in inputs if node.op is not LITERAL}
    for node in order:
        if not found.isdisjoint(node.operands):
            found.add(node)
    return found


def _edge_mask(node: Value, local: Scalar, mask: Value | None) -> Value | None:
    if not (node.op.gate and isinstance(local, Value)):
        return mask
    return local if mask is None else minimum(local, mask)  # a gate's derivative is never negative


def _masked(a: Scalar, b: Scalar, mask: Value | None) -> tuple[Scalar, Scalar]:
    """The term a·b of a sum of products, made to vanish where `mask` does."""
    return (a, b) if mask is None else (where(mask, _times(a, b), 0.0), 1.0)


def _any_open(masks: list[Value | None]) -> Value | None:
    distinct = [mask for mask in dict.fromkeys(masks) if mask is not None]
    if None in masks:
        return None
    return distinct[0] if len(distinct) == 1 else total(distinct)


def _is(thing: Scalar, number: float) -> bool:
    return not isinstance(thing, Value) and thing == number


def _times(a: Scalar, b: Scalar) -> Scalar:
    return b if _is(a, 1) else a if _is(b, 1) else a * b


def _sum_of_products(terms: list[tuple[Scalar, Scalar]]) -> Any:
    if len(terms) == 1:
        return _times(*terms[0])
    if any(_is(local, 1) for _, local in terms):
        products = [term for term in terms if not _is(term[1], 1)]
        plain = [upstream for upstream, local in terms if _is(local, 1)]
        return total([*plain, _sum_of_products(products)] if products else plain)
    upstreams, locals_ = zip(*terms)
    return dot(upstreams, locals_)


def is_stale(node: Value) -> bool:
    """Whether the operands, as they are now, would give another value or other derivatives."""
    op = node.op
    if op.rule is None or op.value is None:
        return False
    numbers = [operand.data for operand in node.operands]
    now = (op.value(*numbers), *op.rule(ieee, node.data, *numbers))
    then = (node.data, *node.partials)
    return now != then and not all(map(ieee.same, now, then))


def _locals_as_graph(node: Value, as_traced: bool = False) -> Sequence[Scalar]:
    op = node.op
    if op.rule is None or op.value is None:
        # Only the numbers are known. They still depend on the operands, in a way that has no rule.
        return [Value(local, node.operands, f"{node._op}′") for local in local_derivatives(node)]
    if not as_traced and is_stale(node):
        raise RuntimeError(
            f"a .data has changed since {node._op!r} ({place(node._code, node._offset)}) was "
            "computed. Run the forward pass again before differentiating it"
        )
    operands = [v.data if v.op is LITERAL else v for v in node.operands]
    return op.rule(_ON_VALUES, node, *operands)


def _as_value(thing: Any) -> Value:
    return thing if isinstance(thing, Value) else Value(thing)


# --- Functions of functions -----------------------------------------------------------------

_nested = ContextVar("nested", default=False)


class _Run:
    """One call of `f` at `x`, on inputs of its own."""

    def __init__(self, f: Callable[[Any], Any], x: Any) -> None:
        items, self.input_shape = flatten(x, "the argument")
        self.differentiable = _nested.get() or any(isinstance(item, Value) for item in items)
        # A Value is copied with `+`, so that f's other uses of it do not count as uses of x.
        self.inputs = [+item if isinstance(item, Value) else Value(item) for item in items]
        token = _nested.set(True)
        try:
            result = f(shaped(self.inputs, self.input_shape, object))
        finally:
            _nested.reset(token)
        outputs, self.output_shape = flatten(result, "the function's result")
        self.outputs = [_as_value(output) for output in outputs]

    def result(self, items: Sequence[Scalar], shape: tuple[int, ...]) -> Any:
        if self.differentiable:
            return shaped([_as_value(item) for item in items], shape, object)
        return shaped([_as_value(item).item() for item in items], shape, float)

    def jacobian(self) -> Any:
        entries = [each for out in self.outputs for each in backward_graph(out, self.inputs)]
        return self.result(entries, self.output_shape + self.input_shape)


def flatten(thing: Any, what: str) -> tuple[list[Any], tuple[int, ...]]:
    items, shape = [thing], ()
    if not (isinstance(thing, Value) or is_number(thing)):
        import numpy as np

        array = np.array(thing, dtype=object)
        items, shape = list(array.flat), array.shape
    if not all(isinstance(item, Value) or is_number(item) for item in items):
        raise TypeError(f"{what} must be a number or a sequence of numbers, got {thing!r:.60}")
    return items, shape


def shaped(items: list[Any], shape: tuple[int, ...], dtype: type) -> Any:
    if not shape:
        return items[0]
    import numpy as np

    return np.array(items, dtype=dtype).reshape(shape)


def grad(f: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The gradient of `f`, which takes a number or a sequence and returns one number.

    The result is a float or a NumPy array. It holds `Value`s when the argument does, or when it
    runs inside another `grad`.

    >>> grad(grad(lambda x: x**3))(2.0)
    12.0
    >>> grad(lambda p: p[0] * p[1])([3, 5])
    array([5., 3.])
    """

    def gradient(x: Any) -> Any:
        run = _Run(f, x)
        if run.output_shape:
            raise TypeError(
                f"grad needs a function with one output, got {len(run.outputs)} in a sequence: "
                "use jacobian"
            )
        return run.jacobian()

    return gradient


def jacobian(f: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The derivatives of all of `f`'s outputs: a row for each, at one backward pass a row.

    >>> jacobian(lambda p: [p[0] * p[1], p[0] + p[1]])([3, 5])
    array([[5., 3.],
           [1., 1.]])
    """
    return lambda x: _Run(f, x).jacobian()


def hessian(f: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The second derivatives of `f`.

    >>> hessian(lambda p: p[0] ** 2 * p[1])([3, 5])
    array([[10.,  6.],
           [ 6.,  0.]])
    """
    return jacobian(grad(f))


def jvp(f: Callable[[Any], Any], x: Any, direction: Any) -> tuple[Any, Any]:
    """`f(x)` and its derivative along `direction`, by forward mode: one sweep for all outputs.

    >>> jvp(lambda p: p[0] * p[1], [3, 5], [1, 0])
    (15.0, 5.0)
    """
    seeds, shape = flatten(direction, "the direction")
    run = _Run(f, x)
    if shape != run.input_shape:
        raise ValueError(f"the direction must have x's shape, {run.input_shape}, got {shape}")
    run.differentiable |= any(isinstance(seed, Value) for seed in seeds)

    # The mirror image of `backward_graph`: here a mask says that an open path comes from an input.
    tangents: dict[Value, Scalar] = dict(zip(run.inputs, seeds))
    masks: dict[Value, Value | None] = dict.fromkeys(run.inputs)
    for node in topological_order(apply(ops.TOTAL, tuple(run.outputs)))[:-1]:
        if node in tangents or tangents.keys().isdisjoint(node.operands):
            continue
        partials = _locals_as_graph(node) if run.differentiable else local_derivatives(node)
        edges = [
            (tangents[operand], local, _edge_mask(node, local, masks[operand]))
            for operand, local in zip(node.operands, partials)
            if operand in tangents and not (node.op.gate and _is(local, 0))
        ]
        if edges:
            tangents[node] = _sum_of_products([_masked(*edge) for edge in edges])
            masks[node] = _any_open([mask for _, _, mask in edges])
    derivatives = [tangents.get(output, 0.0) for output in run.outputs]
    return run.result(run.outputs, run.output_shape), run.result(derivatives, run.output_shape)
