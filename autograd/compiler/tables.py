"""Users' lists, arrays and data frames as arrays of floats, or an error that says which cell."""

from __future__ import annotations

import itertools
import math
import numbers
from collections.abc import Mapping, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Shapes = tuple[tuple[int, ...], ...]  # of each argument, for one sample: () is a single Value
MOST_DIMENSIONS = 3  # a sample is a number, a row of numbers, or a sequence of rows


def as_arguments(inputs: Sequence[Any], shapes: Shapes) -> list[Any]:
    """One sample's flat list of inputs, as the arguments that the function takes.

    >>> as_arguments("abcde", ((2, 2), ()))
    [[['a', 'b'], ['c', 'd']], 'e']
    """
    remaining = iter(inputs)

    def nested(shape: tuple[int, ...]) -> Any:
        if len(shape) > 1:
            return [nested(shape[1:]) for _ in range(shape[0])]
        return list(itertools.islice(remaining, *shape)) if shape else next(remaining)

    return list(map(nested, shapes))


class BadRow(ValueError):
    """A loss or `take` refuses this sample. `column` is where one input is at fault."""

    def __init__(self, cause: ValueError, row: int, column: int | None) -> None:
        super().__init__(f"row {row}: {cause}")
        self.cause, self.row, self.column = cause, row, column

    def located(self, given: dict[str, Any], shapes: Shapes, prefix: str = "") -> ValueError:
        """The error in the user's terms. `given` is the data that the table was made from."""
        where, column = f"{prefix}row {self.row}", -1 if self.column is None else self.column
        for (name, data), shape in zip(given.items(), shapes):
            if 0 <= column < math.prod(shape):
                where = cell(data, name, self.row, *map(int, np.unravel_index(column, shape)))
            column -= math.prod(shape)
        return ValueError(f"{where}: {self.cause}")


def as_array(data: Any, name: str, finite: bool) -> Array:
    """Each row of `data` is a number, a list of numbers, or a sequence of such lists."""
    if type(data) is not list and not _has_rows(data):
        raise ValueError(f"{name} must be a list, array or frame of rows, got {data!r:.60}")
    if not len(data):
        raise ValueError(f"{name} has no rows")
    try:
        array = np.asarray(np.ma.filled(data.astype(float), np.nan) if np.ma.isMA(data) else data)
    except ValueError:
        array = np.asarray(data, dtype=object)
    if array.ndim > MOST_DIMENSIONS:
        raise ValueError(
            f"{name} has {array.ndim} dimensions, and {MOST_DIMENSIONS} is the most. "
            "Flatten each sample into one row"
        )
    if array.dtype.kind not in "fiub":
        _check_cells(np.asarray(data, dtype=object), data, name)
    array = array.astype(float, copy=False)
    if finite and not np.isfinite(array).all():
        index = tuple(np.argwhere(~np.isfinite(array))[0])
        what = "a value is missing (NaN)" if np.isnan(array[index]) else "the value is infinite"
        raise ValueError(f"{cell(data, name, *index)}: {what}")
    return array


def _has_rows(data: Any) -> bool:
    is_a_collection = isinstance(data, Sized) and not isinstance(data, str | Mapping | set)
    return is_a_collection and getattr(data, "ndim", 1) != 0


def _check_cells(cells: Any, data: Any, name: str) -> None:
    """Raise at the first row of another length, or else at the first cell that is no number."""
    lengths = {
        index: len(item) if isinstance(item, list | tuple) or np.ndim(item) else None
        for index, item in np.ndenumerate(cells)
    }
    start = (0,) * cells.ndim
    for index, length in lengths.items() if cells.ndim == 1 or lengths.get(start) else ():
        if length != lengths[start]:
            here, there = (
                f"row {at[0]}" + "".join(f", item {n}" for n in at[1:]) for at in (index, start)
            )
            got, first = (
                f"{n} columns" if n is not None else "no list" for n in (length, lengths[start])
            )
            raise ValueError(f"{name}, {here} has {got}, but {there} has {first}")
    for index, item in np.ndenumerate(cells):
        if not isinstance(item, numbers.Number | np.bool_) or isinstance(item, complex):
            what = "the text " if isinstance(item, str) else ""
            raise ValueError(
                f"{cell(data, name, *index)}: expected a number, got {what}{item!r:.40}"
            )


def cell(data: Any, name: str, row: int, *place: int) -> str:
    """Where a cell is, counted from 0, as in `X, row 3, column 1 ('age')`."""
    *items, column = place or (0,)
    title = f" ({data.columns[column]!r})" if hasattr(data, "columns") else ""
    return f"{name}, row {row}, {''.join(f'item {n}, ' for n in items)}column {column}{title}"


def side_by_side(arrays: dict[str, Array]) -> tuple[Array, Shapes]:
    """One table with a row for each sample, and how its columns divide into arguments."""
    first = next(iter(arrays))
    rows, columns, shapes = len(arrays[first]), [], []
    for name, array in arrays.items():
        if len(array) != rows:
            raise ValueError(f"{first} has {rows} rows, but {name} has {len(array)}")
        columns.append(array.reshape(rows, -1))
        shapes.append(array.shape[1:])
    return np.hstack(columns) if len(columns) > 1 else columns[0], tuple(shapes)
