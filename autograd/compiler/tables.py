"""Users' lists, arrays and data frames as arrays of floats, or an error that says which cell."""

from __future__ import annotations

import numbers
import reprlib
from collections.abc import Mapping, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd.origin import warn

Array = NDArray[np.float64]
Widths = tuple[int | None, ...]  # of each argument: a list of that many Values, or None for one


def as_arguments(inputs: Sequence[Any], widths: Widths) -> list[Any]:
    remaining = iter(inputs)
    return [next(remaining) if n is None else [next(remaining) for _ in range(n)] for n in widths]


class BadRow(ValueError):
    """A loss cannot take this sample. `column` is in the table, where one input is at fault."""

    def __init__(self, cause: ValueError, row: int, column: int | None) -> None:
        super().__init__(f"row {row}: {cause}")
        self.cause, self.row, self.column = cause, row, column


def as_array(data: Any, name: str, finite: bool) -> Array:
    """One number or one list of numbers for each row."""
    if (
        not isinstance(data, Sized)
        or isinstance(data, str | Mapping | set)
        or getattr(data, "ndim", 1) == 0
    ):
        raise ValueError(f"{name} must be a list, array or frame of rows, got {data!r:.60}")
    if not len(data):
        raise ValueError(f"{name} has no rows")
    try:
        array = np.asarray(np.ma.filled(data.astype(float), np.nan) if np.ma.isMA(data) else data)
    except ValueError:
        array = np.asarray(data, dtype=object)
    if array.ndim > 2:
        raise ValueError(f"{name} has {array.ndim} dimensions. Flatten each sample into one row")
    if array.dtype.kind not in "fiub":
        _check_cells(np.asarray(data, dtype=object), data, name)
    array = array.astype(float, copy=False)
    if finite and not np.isfinite(array).all():
        index = tuple(np.argwhere(~np.isfinite(array))[0])
        what = "a value is missing (NaN)" if np.isnan(array[index]) else "the value is infinite"
        raise ValueError(f"{cell(data, name, *index)}: {what}")
    return array


def _check_cells(cells: Any, data: Any, name: str) -> None:
    lengths = [len(row) if np.ndim(row) else None for row in cells] if cells.ndim == 1 else []
    for row, length in enumerate(lengths):
        if length != lengths[0]:
            got, first = (
                f"{n} columns" if n is not None else "no list" for n in (length, lengths[0])
            )
            raise ValueError(f"{name}, row {row} has {got}, but row 0 has {first}")
    for index, item in np.ndenumerate(cells):
        if not isinstance(item, numbers.Number | np.bool_) or isinstance(item, complex):
            what = "the text " if isinstance(item, str) else ""
            raise ValueError(
                f"{cell(data, name, *index)}: expected a number, got {what}{item!r:.40}"
            )


def titles_of(data: Any) -> list[str] | None:
    """The names of a data frame's columns."""
    return [str(title) for title in data.columns] if hasattr(data, "columns") else None


def warn_if_reordered(data: Any, name: str, before: list[str] | None) -> None:
    """Columns are read by position, so a title that has moved is almost surely a mistake."""
    titles = titles_of(data)
    if not (titles and before) or titles == before:
        return
    for n, (now, then) in enumerate(zip(titles, before)):
        if now != then and (now in before or then in titles):
            return warn(
                f"the columns of {name} are in another order than before: column {n} is {now!r}, "
                f"and it was {then!r}. Columns are read by position, so select them in the "
                f"earlier order, as in frame[{reprlib.repr(before)}]"
            )


def cell(data: Any, name: str, row: int, column: int = 0) -> str:
    """`X, row 3, column 1 ('age')`, counted from 0."""
    title = f" ({data.columns[column]!r})" if hasattr(data, "columns") else ""
    return f"{name}, row {row}, column {column}{title}"


def side_by_side(arrays: dict[str, Array]) -> tuple[Array, Widths]:
    """One table with a row for each sample, and how its columns divide into arguments."""
    (first, rows), *others = ((name, len(array)) for name, array in arrays.items())
    for name, count in others:
        if count != rows:
            raise ValueError(f"{first} has {rows} rows, but {name} has {count}")
    columns = [array.reshape(rows, -1) for array in arrays.values()]
    widths = tuple(array.shape[1] if array.ndim == 2 else None for array in arrays.values())
    return np.hstack(columns) if others else columns[0], widths
