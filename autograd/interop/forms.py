"""A function's argument as a flat list, and back: a number, an array, or a collection of them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from autograd.engine import Value
from autograd.interop.arrays import flatten, is_sequence


def _is_a_collection(x: Any) -> bool:
    """Whether it is a dict, a list or a tuple of arrays, and not itself one array's numbers."""
    if isinstance(x, list | tuple):
        return any(getattr(each, "ndim", 0) or _is_a_collection(each) for each in x)
    return isinstance(x, Mapping)


def numbers_in(x: Any, what: str) -> tuple[list[Any], Any]:
    """The numbers and `Value`s of an argument, and its form: a shape, or a collection of forms."""
    if not _is_a_collection(x):
        return flatten(x, what)
    keys = list(x) if isinstance(x, Mapping) else range(len(x))
    parts = {key: numbers_in(x[key], what) for key in keys}
    numbers = [number for each, _ in parts.values() for number in each]
    return numbers, Collection(type(x), {key: form for key, (_, form) in parts.items()})


@dataclass(frozen=True)
class Collection:
    kind: Any
    forms: dict[Any, Any]


def numbers_like(x: Any, form: Any, what: str) -> list[Any]:
    """The numbers of something that must have the `form` of the argument, in the same order."""
    if isinstance(form, Collection):
        keys = set(x) if isinstance(x, Mapping) else set(range(len(x))) if is_sequence(x) else ()
        if keys != set(form.forms):
            raise ValueError(f"{what} must have the same parts as x, got {x!r:.60}")
        return [n for key, each in form.forms.items() for n in numbers_like(x[key], each, what)]
    numbers, shape = flatten(x, what)
    if shape != form:
        raise ValueError(f"{what} must have x's shape, {form}, got {shape}")
    return numbers


def in_form(items: Iterator[Any], form: Any, are_values: bool) -> Any:
    """The opposite of `numbers_in`."""
    if isinstance(form, Collection):
        parts = {key: in_form(items, each, are_values) for key, each in form.forms.items()}
        if issubclass(form.kind, Mapping):
            return parts
        return getattr(form.kind, "_make", form.kind)(parts.values())  # a named tuple has _make
    if not form:
        return next(items)
    import numpy as np

    from autograd.arrays.array import array

    shaped = np.fromiter(items, object if are_values else float, math.prod(form)).reshape(form)
    are_ours = are_values and all(isinstance(each, Value) for each in shaped.flat)
    return array(shaped) if are_ours else shaped  # gradcheck passes other engines' nodes too
