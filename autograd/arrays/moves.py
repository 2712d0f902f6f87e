"""The rules for a rearrangement, read off where each of its entries came from.

Slicing, reshaping, joining and padding compute nothing. Each entry's gradient simply goes back to
the place that the entry was taken from.
"""

from __future__ import annotations

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from autograd.arrays.blocks import Shape

MOST_AXES = 5  # among which a change of order is looked for
Places = np.ndarray[Any, Any]


class Move(NamedTuple):
    """Both are NumPy code, with the letters of `rules.py`."""

    formula: str
    rule: str
    name: str


def move_of(places: Places, source: Shape) -> Move:
    """`places` has, for each entry, its flat index in the source, or −1 if it is from elsewhere.

    >>> move_of(np.array([[0, 2], [1, 3]]), (2, 2)).rule, move_of(np.array([-1, 0, 1]), (2,)).rule
    ('dout.T', 'dout[1:3]')
    """
    every = np.arange(math.prod(source)).reshape(source)
    if places.ndim == len(source) <= MOST_AXES:
        for axes in itertools.permutations(range(len(source))):
            if (
                np.array_equal(every.transpose(axes), places)
                and places.shape != ()
                and axes != tuple(sorted(axes))
            ):
                there, back = (
                    ".T" if len(axes) == 2 else f".transpose{tuple(map(int, each))}"
                    for each in (axes, np.argsort(axes))
                )
                return Move(f"a{there}", f"dout{back}", "transpose")
    if np.array_equal(places.ravel(), every.ravel()):
        return Move(f"a.reshape({places.shape})", f"dout.reshape({source})", "reshape")
    if (
        places.size
        and (box := _box(np.argwhere(places >= 0)))
        and np.array_equal(places[box].ravel(), every.ravel())
    ):
        reshaped = f".reshape({source})" * (places[box].shape != source)
        return Move("", f"dout[{_written(box, places.shape)}]{reshaped}", "join")
    if source and places.size and places.min() >= 0:
        box = _box(np.transpose(np.unravel_index(places.ravel(), source)))
        if np.array_equal(every[box].ravel(), places.ravel()):
            margins = tuple((each.start, size - each.stop) for each, size in zip(box, source))
            part, has_same_shape = every[box].shape, every[box].shape == places.shape
            taken = f"a[{_written(box, source)}]" + f".reshape({places.shape})" * (
                not has_same_shape
            )
            whole = "dout" if has_same_shape else f"reshape(dout, {part})"
            return Move(taken, f"pad({whole}, {margins})", "slice")
    return Move("", "add_back(dout)", "pick")


def _box(indices: Places) -> tuple[slice, ...]:
    """The smallest slices that hold all these indices."""
    return tuple(slice(int(each.min()), int(each.max()) + 1) for each in indices.T)


def _written(box: tuple[slice, ...], shape: Shape) -> str:
    whole = (each.stop - each.start == size for each, size in zip(box, shape))
    return ", ".join(":" if is_whole else f"{x.start}:{x.stop}" for x, is_whole in zip(box, whole))
