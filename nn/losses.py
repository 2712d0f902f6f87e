"""Losses of one sample's `(output, target)`. Each means what PyTorch's of that name means."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from autograd.engine import Value
from autograd.functions import (
    Scalar,
    exp,
    log,
    log1p,
    maximum,
    relu,
    softplus,
    take,
    total,
)
from autograd.interop.arrays import is_array, is_sequence
from autograd.interop.floats import as_float
from autograd.support.detached import note_no_loss
from autograd.support.requirements import require


def mse(output: Any, target: Any) -> Any:
    """The squared error, averaged over the outputs.

    >>> mse([1.0, 2.0], [0.0, 0.0])
    2.5
    """
    if is_array(output) and output.shape == getattr(target, "shape", None):
        return ((output - target) ** 2).mean()
    return _mean([(o - t) ** 2 for o, t in _pairs(output, target)])


def hinge(output: Any, target: Any) -> Any:
    """max(0, 1 − target·output), for targets of −1 and 1.

    >>> hinge(0.25, 1)
    0.75
    """
    pairs = _pairs(output, target)
    for _, t in pairs:
        require(t, _is_sign)
    return _mean([relu(1 - t * o) for o, t in pairs])


def binary_cross_entropy(output: Any, target: Any) -> Any:
    """−t·log p − (1 − t)·log(1 − p), for a probability p. Each log stops at −100, as in PyTorch.

    >>> round(binary_cross_entropy(0.5, 1), 4)
    0.6931
    """
    pairs = _pairs(output, target)
    _check_probabilities((t for _, t in pairs), "binary_cross_entropy")
    for p, _ in pairs:
        require(p, _is_output_probability)
    return _mean(
        [-(t * maximum(log(p), -100) + (1 - t) * maximum(log1p(-p), -100)) for p, t in pairs]
    )


def binary_cross_entropy_with_logits(output: Any, target: Any) -> Any:
    """`binary_cross_entropy(sigmoid(output), target)`, exact however large the output is.

    >>> binary_cross_entropy_with_logits(-800.0, 1)
    800.0
    """
    pairs = _pairs(output, target)
    _check_probabilities((t for _, t in pairs), "binary_cross_entropy_with_logits")
    return _mean([t * softplus(-z) + (1 - t) * softplus(z) for z, t in pairs])


def cross_entropy(output: Any, target: Any) -> Any:
    """−Σ tₖ·log softmax(output)ₖ. The target is a class index, or a probability for each class.

    For a sequence, with a list of logits and a target at each position, it is their mean.

    >>> cross_entropy([0.0, 800.0], 0)
    800.0
    """
    if is_array(output):
        return output.cross_entropy(target, lambda logits: cross_entropy(logits, target))
    output = _items(output)
    if any(map(is_sequence, output)):
        places = _matched(output, _items(target), "A sequence needs a target at each place")
        return _mean([cross_entropy(*each) for each in places])
    logits, targets = _as_list(output), _as_list(target)
    if len(logits) < 2:
        raise ValueError(
            f"cross_entropy needs a logit for each class, got {len(logits)}. "
            "With one output, use binary_cross_entropy_with_logits"
        )
    shifted = _shifted(logits)
    normaliser = log(total([exp(z) for z in shifted]))
    if len(targets) > 1:
        pairs = _pairs(shifted, targets)
        _check_probabilities(targets, "cross_entropy")
        return total([t * (normaliser - z) for z, t in pairs])

    (index,) = targets
    require(index, functools.partial(_is_class, len(logits)))
    return normaliser - take(shifted, index)


def softmax(logits: Any) -> Any:
    """Logits as probabilities. An array of `Value`s gives an array, row by row.

    >>> softmax([1000.0, 1000.0])
    [0.5, 0.5]
    """
    if is_array(logits):
        return logits.softmax()
    powers = [exp(z) for z in _shifted(_as_list(logits))]
    whole = total(powers)
    return [power / whole for power in powers]


def _shifted(logits: list[Scalar]) -> list[Scalar]:
    """The logits less their maximum, so that exp cannot overflow.

    A shift does not change a softmax, so the maximum is detached, and no gradient is lost.
    """
    if not logits:
        raise ValueError("expected at least one logit, got none")
    top = _largest(logits)
    if isinstance(top, Value):
        note_no_loss(top := top.detach())
    return [z - top for z in logits]


def _largest(items: list[Scalar]) -> Any:
    """The maximum, found by halves, so that compiled code can compare many pairs at once."""
    half = len(items) // 2
    return maximum(_largest(items[:half]), _largest(items[half:])) if half else items[0]


def _items(thing: Any) -> list[Any]:
    return list(thing) if is_sequence(thing) else [thing]


def _as_list(thing: Any) -> list[Scalar]:
    return [item if isinstance(item, Value) else as_float(item) for item in _items(thing)]


def _pairs(output: Any, target: Any) -> list[tuple[Any, Any]]:
    """Each number of the output with its target, through lists of lists too."""
    outputs, targets = _items(output), _items(target)
    if any(map(is_sequence, outputs + targets)):
        return [pair for each in _matched(outputs, targets) for pair in _pairs(*each)]
    hint = "For a class's number, use nn.cross_entropy" if len(targets) == 1 < len(outputs) else ""
    return _matched(_as_list(outputs), _as_list(targets), hint)


def _matched(outputs: list[Any], targets: list[Any], hint: str = "") -> list[tuple[Any, Any]]:
    if len(outputs) != len(targets) or not outputs:
        raise ValueError(
            f"expected a target for each output, got {len(outputs)} outputs and "
            f"{len(targets)} targets{hint and '. '}{hint}"
        )
    return list(zip(outputs, targets))


def _mean(terms: list[Any]) -> Any:
    return terms[0] if len(terms) == 1 else total(terms) / len(terms)


def _is_sign(t: float) -> None:
    if t not in (-1, 1):
        raise ValueError(f"hinge takes targets of -1 and 1, got {t:g}. For 0/1, use 2*y - 1")


def _is_class(classes: int, t: float) -> None:
    if t not in range(classes):
        raise ValueError(f"expected a class from 0 to {classes - 1}, got {t:g}")


def _is_output_probability(p: float) -> None:
    if p < 0 or p > 1:
        raise ValueError(
            f"binary_cross_entropy takes an output from 0 to 1, got {p:g}. End the model with a "
            "sigmoid, or use binary_cross_entropy_with_logits"
        )


def _check_probabilities(targets: Iterable[Scalar], loss: str) -> None:
    def is_probability(t: float) -> None:
        if not 0 <= t <= 1:
            raise ValueError(f"{loss} takes targets from 0 to 1, got {t:g}")

    for t in targets:
        require(t, is_probability)
