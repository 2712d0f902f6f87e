"""Derivatives as more graph, so that they can be differentiated again.

`gradients` is `backward()` with `Value`s in place of floats: the same order, the same rules.
`transforms.py` builds `grad`, `jacobian` and `hessian` on top of it.
"""

from __future__ import annotations

import functools
import operator
from collections import defaultdict
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

from autograd import ieee, ops
from autograd.engine import Value, apply, topological_order
from autograd.functions import Scalar, call, dot, minimum, total, where
from autograd.interop.by_hand import handed_back, local_derivatives, require_rules
from autograd.ops import LITERAL
from autograd.origin import place_of
from autograd.support.gradient_notes import named_gradients

SHORT_SUM = 3  # terms
ROUNDING = 1e-9  # the share by which a closure's product may differ from ours, and still agree


def _choose(test: Scalar, a: Scalar, b: Scalar) -> Any:
    return where(test, a, b) if isinstance(test, Value) else a if test > 0 else b


# What a rule receives as `m` when it is to build graph.
_ON_VALUES = SimpleNamespace(
    **{name: functools.partial(call, op) for name, op in ops.TABLE.items() if op.value}
    | {"where": _choose}
)

# The same for a compiled backward pass, whose graph is never differentiated again.
FOR_COMPILING = SimpleNamespace(**vars(_ON_VALUES))

# People look at the other graph, and for them the derivative of x² is 2·x, and not 2·x¹.
_ON_VALUES.pow = lambda a, b: a if _is(b, 1) else call(ops.POW, a, b)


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
    start = Value(0.0)  # any node that is older than this one is part of the forward pass
    return named_gradients(root, inputs, _gradient_of_each(root, inputs), start)


def backward_graph(
    root: Value, inputs: Sequence[Value], masks: bool = True, as_traced: bool = False
) -> list[Scalar]:
    """The gradient by each input, as graph. It is a plain number where that is constant."""
    found = _gradient_of_each(root, inputs, masks, as_traced)
    return [found.get(node, 0.0) for node in inputs]


def _gradient_of_each(
    root: Value, inputs: Sequence[Value], masks: bool = True, as_traced: bool = False
) -> dict[Value, Scalar]:
    """The backward pass as graph, for all the nodes between the root and the inputs.

    Whether a gate is open depends on the data, so that has to be graph as well: a node's mask is
    positive when an open path reaches it. Without `masks` a closed gate merely multiplies by 0,
    which gives the same gradients whenever they come out finite. `as_traced` says that only the
    graph's shape matters, so a `.data` may have changed since it was built.
    """
    order = topological_order(root)
    wanted = downstream(order, inputs)
    require_rules([node for node in order if not wanted.isdisjoint(node.operands)])

    terms: dict[Value, list[tuple[Scalar, Scalar]]] = defaultdict(list)
    openings: dict[Value, list[Value | None]] = defaultdict(list)  # None: always open
    terms[root], openings[root] = [(1.0, 1.0)], [None]
    found: dict[Value, Scalar] = {}
    for node in reversed(order):
        if node not in terms:
            continue
        upstream = found[node] = (_sum_of_products if as_traced else _written_out)(terms.pop(node))
        if wanted.isdisjoint(node.operands):
            continue
        if node.op.by_hand:
            _require_linear(node, as_value(upstream).data)
        mask = _any_open(openings.pop(node))
        for operand, local in zip(node.operands, _locals_as_graph(node, as_traced)):
            if operand not in wanted or node.op.closes(local):
                continue
            opening = _edge_mask(node, local, mask) if masks else None
            if operand.operands:
                openings[operand].append(opening)
            terms[operand].append(_masked(upstream, local, opening))
    return found


def forward_graph(
    outputs: Sequence[Value], seeds: dict[Value, Scalar], as_graph: bool
) -> list[Scalar]:
    """Forward mode: how fast each output moves, when each input moves at the rate of its seed.

    This is the mirror image of `backward_graph`. A mask says that an open path comes from an input.
    """
    tangents = dict(seeds)
    masks: dict[Value, Value | None] = dict.fromkeys(seeds)
    for node in topological_order(apply(ops.TOTAL, tuple(outputs)))[:-1]:
        if node in tangents or tangents.keys().isdisjoint(node.operands):
            continue
        partials = _locals_as_graph(node) if as_graph else local_derivatives(node)
        edges = [
            (tangents[operand], local, _edge_mask(node, local, masks[operand]))
            for operand, local in zip(node.operands, partials)
            if operand in tangents and not node.op.closes(local)
        ]
        if edges:
            tangents[node] = _sum_of_products([_masked(*edge) for edge in edges])
            masks[node] = _any_open([mask for _, _, mask in edges])
    return [tangents.get(output, 0.0) for output in outputs]


def _require_linear(node: Value, upstream: float) -> None:
    """Refuse a hand-written `_backward` that does more than the chain rule, such as clipping."""
    for got, local in zip(handed_back(node, upstream), local_derivatives(node)):
        if abs(got - upstream * local) > ROUNDING * abs(got):
            raise RuntimeError(
                f"the _backward of {node._op!r} ({place_of(node)}) does not pass "
                "on out.grad × a local derivative, so only backward() can run it"
            )


def downstream(order: list[Value], inputs: Iterable[Value]) -> set[Value]:
    """The inputs, and every node of a topological `order` that depends on one."""
    found = {node for node in inputs if node.op is not LITERAL}
    for node in order:
        if not found.isdisjoint(node.operands):
            found.add(node)
    return found


def _edge_mask(node: Value, local: Scalar, mask: Value | None) -> Value | None:
    """The mask of a path that goes on over this edge. None stands for one that is always open."""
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


def _written_out(terms: list[tuple[Scalar, Scalar]]) -> Any:
    """A short sum of products as × and +, which are easier to follow in a picture than `dot`."""
    if len(terms) > SHORT_SUM:
        return _sum_of_products(terms)
    return functools.reduce(operator.add, [_times(*term) for term in terms])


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
    numbers = [operand._data for operand in node.operands]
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
            f"a .data has changed since {node._op!r} ({place_of(node)}) was "
            "computed. Run the forward pass again before differentiating it"
        )
    operands = [v.data if v.op is LITERAL else v for v in node.operands]
    return op.rule(FOR_COMPILING if as_traced else _ON_VALUES, node, *operands)


def as_value(thing: Any) -> Value:
    return thing if isinstance(thing, Value) else Value(thing)
