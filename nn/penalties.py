"""Penalties on a list of parameters, to add to a loss."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from autograd.functions import Scalar, dot, total


def l1(parameters: Iterable[Any]) -> Any:
    """Σ|w|. It pulls as hard on a small weight as on a large one, so weights end up at 0.

    >>> l1([3, -4])
    7.0
    """
    return total([abs(w) for w in parameters])


def l2(parameters: Iterable[Scalar]) -> Any:
    """Σw². It pulls in proportion to a weight's size.

    >>> l2([3, -4])
    25.0
    """
    weights = list(parameters)
    return dot(weights, weights)


def weight_elimination(parameters: Iterable[Scalar]) -> Any:
    """Σw²/(1 + w²). It shrinks small weights and leaves large ones almost alone.

    >>> weight_elimination([1, -3])
    1.4
    """
    squares = [w * w for w in parameters]
    return total([square / (1 + square) for square in squares])
