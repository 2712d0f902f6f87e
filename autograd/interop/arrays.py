"""A number, a list or an array as a flat list. NumPy loads only if it is needed."""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Mapping
from typing import Any

from autograd.engine import Value
from autograd.interop.floats import is_number


def is_sequence(thing: Any) -> bool:
    """Whether it holds items in an order. A loop over a dict would give its keys in silence."""
    if isinstance(thing, (Value, float, int, str, set, Mapping)):
        return False
    return isinstance(thing, Iterable) and getattr(thing, "ndim", 1) > 0


def is_array(thing: object) -> bool:
    """Whether it is one of our arrays of `Value`s. Asking this does not load NumPy."""
    return type(thing).__module__ == "autograd.arrays.array"


def flatten(thing: Any, what: str) -> tuple[list[Any], tuple[int, ...]]:
    """The numbers and `Value`s in `thing`, and its shape. `what` names it in an error."""
    items, shape = [thing], ()
    if not (isinstance(thing, Value) or is_number(thing)):
        import numpy as np

        array = np.array(thing, dtype=object)
        items, shape = list(array.flat), array.shape
    if not all(isinstance(item, Value) or is_number(item) for item in items):
        raise TypeError(f"{what} must be a number or a sequence of numbers, got {thing!r:.60}")
    return items, shape


def _in_a_numpy_call(_: Value, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
    """NumPy asks this when it meets a `Value`. Only then is our code for arrays loaded."""
    arrays = importlib.import_module("autograd.arrays.array")
    return arrays.with_a_value(ufunc, method, inputs, options)


Value.__array_ufunc__ = _in_a_numpy_call  # type: ignore[attr-defined]
