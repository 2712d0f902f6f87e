"""What counts as a plain number."""

from __future__ import annotations

import math
import numbers
from typing import Any

NUMBERS = (float, int, numbers.Real)  # the first two are the quick checks
WHY_NO_GRAPH = (
    "a .grad is a plain number, so backward() cannot create a graph. For a gradient that can be "
    "differentiated again, write (slope,) = gradients(root, [x]), and then slope.backward()"
)
WHY_NO_FLOAT = (
    "a Value cannot become a float, because its gradient would be lost. Write x.exp() in place of "
    "math.exp(x) to stay in the graph, or x.data for the plain number. If it came from grad, "
    "jacobian, hessian or jvp, pass detach=True, as in grad(f, detach=True). To fill an array with "
    "Values, start from array(np.zeros(shape)) and not from np.zeros(shape)"
)


def is_number(thing: Any) -> bool:
    """Whether it is a real number, one of NumPy's booleans, or an array with no dimension."""
    if isinstance(thing, NUMBERS):
        return True
    return getattr(thing, "shape", None) == () and isinstance(thing.item(), NUMBERS)


def as_float(thing: Any) -> float:
    if type(thing) is float:
        return thing
    if isinstance(thing, NUMBERS):
        return float(thing)
    if hasattr(thing, "shape") and math.prod(thing.shape) == 1:  # an array of one number
        return as_float(thing.item())
    if hasattr(thing, "operands"):
        raise TypeError("expected a number, got a Value: use it as it is, or call its .detach()")
    raise TypeError(f"expected a real number, got {type(thing).__name__} {thing!r:.60}")


def real(number: Any) -> float:
    """Another engine's number as a float. Python's `(-1) ** 0.5` is complex where ours is NaN."""
    return math.nan if isinstance(number, complex) else float(number)
