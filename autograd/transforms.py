"""Functions of functions: `grad`, `jacobian`, `hessian` and `jvp`.

They follow the same rule as `model(x)` does. If `f` uses a `Value` from outside the call, such as a
weight, the result holds `Value`s, so that a gradient can flow back through it. Otherwise it holds
plain numbers. `detach=True` asks for plain numbers in either case.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from autograd.calculus import as_value, backward_graph, forward_graph
from autograd.engine import Value, topological_order
from autograd.functions import Scalar, total
from autograd.interop.arrays import flatten
from autograd.interop.forms import Collection, in_form, numbers_in, numbers_like
from autograd.origin import is_older


class _Run:
    """One call of `f` at `x`, on inputs of its own."""

    def __init__(self, f: Callable[[Any], Any], x: Any, detach: bool) -> None:
        items, self.input_shape = numbers_in(x, "the argument")
        start = Value(0.0)  # any node that is older than this one comes from outside the call
        # A Value is copied with `+`, so that f's other uses of it do not count as uses of x.
        self.inputs = [+item if isinstance(item, Value) else Value(item) for item in items]
        result = f(in_form(iter(self.inputs), self.input_shape, are_values=True))
        outputs, self.output_shape = flatten(result, "the function's result")
        self.outputs = [as_value(output) for output in outputs]

        self.uses_outside_values = any(isinstance(item, Value) for item in items) or any(
            is_older(node, start) for node in topological_order(total([start, *self.outputs]))
        )
        self._detach = detach

    def result(self, items: Sequence[Scalar], form: Any) -> Any:
        nodes = [as_value(item) for item in items]
        keeps_graph = self.uses_outside_values
        if keeps_graph and self._detach:
            # While a function is being compiled, a detached number stays a node with an operand,
            # because it must still be worked out for each sample.
            nodes = [node.detach() for node in nodes]
            keeps_graph = any(node.operands for node in nodes)
        return in_form(iter(nodes if keeps_graph else [v.data for v in nodes]), form, keeps_graph)

    def gradient(self, caller: str) -> list[Scalar]:
        if self.output_shape:
            raise TypeError(
                f"{caller} needs a function with one output, got {len(self.outputs)} in a "
                "sequence: use jacobian"
            )
        return backward_graph(self.outputs[0], self.inputs)

    def derivatives_of(self, rows: Sequence[Scalar], shape: tuple[int, ...]) -> Any:
        """The derivative of each of these, which are laid out in `shape`, by each input."""
        if isinstance(self.input_shape, Collection):
            raise TypeError(
                "jacobian and hessian take one array, and not a collection of them. Join the "
                "arrays into one, or use grad"
            )
        entries = [each for row in rows for each in backward_graph(as_value(row), self.inputs)]
        return self.result(entries, shape + self.input_shape)


def grad(f: Callable[..., Any], *, detach: bool = False) -> Callable[..., Any]:
    """The gradient of `f`, which takes a number or a sequence and returns one number.

    Further arguments are passed on to `f`. The result is a float or a NumPy array. For a dict, a
    list or a tuple of arrays, it has the same form.

    >>> grad(grad(lambda x: x**3))(2.0)
    12.0
    >>> grad(lambda p: p[0] * p[1])([3, 5])
    array([5., 3.])

    If `f` uses a `Value` from outside, or is given one, the result holds `Value`s, and can be
    trained through. For plain numbers all the same, pass `detach=True`.

    >>> w = Value(2.0)
    >>> grad(lambda x: w * x * x)(3.0), grad(lambda x: w * x * x, detach=True)(3.0)
    (Value(data=12.0, grad=0.0), 12.0)
    """

    def gradient(x: Any, *others: Any) -> Any:
        run = _Run(lambda x: f(x, *others), x, detach)
        return run.result(run.gradient("grad"), run.input_shape)

    return gradient


def jacobian(f: Callable[..., Any], *, detach: bool = False) -> Callable[..., Any]:
    """The derivatives of all of `f`'s outputs: a row for each, at one backward pass a row.

    They are plain numbers or `Value`s, as for `grad`.

    >>> jacobian(lambda p: [p[0] * p[1], p[0] + p[1]])([3, 5])
    array([[5., 3.],
           [1., 1.]])
    """

    def derivatives(x: Any, *others: Any) -> Any:
        run = _Run(lambda x: f(x, *others), x, detach)
        return run.derivatives_of(run.outputs, run.output_shape)

    return derivatives


def hessian(f: Callable[..., Any], *, detach: bool = False) -> Callable[..., Any]:
    """The second derivatives of `f`. They are plain numbers or `Value`s, as for `grad`.

    >>> hessian(lambda p: p[0] ** 2 * p[1])([3, 5])
    array([[10.,  6.],
           [ 6.,  0.]])
    """

    def second_derivatives(x: Any, *others: Any) -> Any:
        run = _Run(lambda x: f(x, *others), x, detach)
        return run.derivatives_of(run.gradient("hessian"), run.input_shape)

    return second_derivatives


def jvp(
    f: Callable[[Any], Any], x: Any, direction: Any, *, detach: bool = False
) -> tuple[Any, Any]:
    """`f(x)` and its derivative along `direction`, by forward mode: one sweep for all outputs.

    They are plain numbers or `Value`s, as for `grad`.

    >>> jvp(lambda p: p[0] * p[1], [3, 5], [1, 0])
    (15.0, 5.0)
    """
    run = _Run(f, x, detach)
    seeds = numbers_like(direction, run.input_shape, "the direction")
    run.uses_outside_values |= any(isinstance(seed, Value) for seed in seeds)

    derivatives = forward_graph(run.outputs, dict(zip(run.inputs, seeds)), run.uses_outside_values)
    return run.result(run.outputs, run.output_shape), run.result(derivatives, run.output_shape)
