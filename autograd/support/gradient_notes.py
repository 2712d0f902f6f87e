"""What a node that `gradients` made is the gradient of, so that the tools can call it ∂L/∂x."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from autograd.engine import Value
from autograd.origin import is_older


class GradientNote(NamedTuple):
    root: Value
    by: Value


def gradient_note(node: object) -> GradientNote | None:
    return getattr(node, "_gradient_of", None) if isinstance(node, Value) else None


def named_gradients(
    root: Value, inputs: Sequence[Value], found: Mapping[Value, Value | float], start: Value
) -> list[Value]:
    """Note what each of the gradients in `found` is, and return a node of its own for each input.

    The gradient of x·y by x is y itself, which is older than `start` and keeps its own name. Both
    operands of a sum get one and the same gradient. In such cases, an input gets a copy.
    """

    def is_free(node: Value) -> bool:
        return not (is_older(node, start) or gradient_note(node))

    results = []
    for by in inputs:
        gradient = found.get(by, 0.0)
        node = gradient if isinstance(gradient, Value) else Value(gradient)
        results.append(node if is_free(node) else +node)
        vars(results[-1])["_gradient_of"] = GradientNote(root, by)
    for by, gradient in found.items():
        if isinstance(gradient, Value) and is_free(gradient):
            vars(gradient)["_gradient_of"] = GradientNote(root, by)
    return results
