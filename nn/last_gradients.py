"""The gradients of the last step of `fit`, which leaves `.grad` as it found it."""

from __future__ import annotations

import weakref
from collections.abc import Sequence

from autograd.engine import Value

# For each parameter: its `.grad` at the time, and the gradient.
_noted: weakref.WeakKeyDictionary[Value, tuple[float, float]] = weakref.WeakKeyDictionary()


def note_last_gradients(parameters: Sequence[Value], gradients: Sequence[float]) -> None:
    _noted.update({p: (p.grad, gradient) for p, gradient in zip(parameters, gradients)})


def latest_gradients(parameters: Sequence[Value]) -> list[float]:
    """Those of `fit`, unless a backward() has changed some `.grad` since."""
    noted = [_noted.get(p, (p.grad, p.grad)) for p in parameters]
    untouched = all(p.grad == then for p, (then, _) in zip(parameters, noted))
    return [gradient if untouched else p.grad for p, (_, gradient) in zip(parameters, noted)]
