"""Data frames: their columns are matched by title, and their rows must line up."""

from __future__ import annotations

import reprlib
from collections import Counter
from typing import Any

Titles = list[str] | None


def has_labels(data: Any) -> bool:
    """Whether it is a frame or a series, or a list that starts with one."""
    first = data[0] if _is_a_list(data) else data
    return hasattr(first, "columns") or _has_row_labels(first)


def titles_of(data: Any) -> Titles:
    """The titles of a frame's columns, or of the first in a list of its rows or of frames."""
    labels = _labels(data[0], is_a_row=True) if _is_a_list(data) else _labels(data)
    return None if labels is None else [str(label) for label in labels]


def in_order_of(data: Any, wanted: Titles, name: str) -> Any:
    """`data` with the columns that have these titles, in this order.

    Where either side has no titles, as an array has none, the columns are taken as they come.
    """
    if not (wanted and titles_of(data)):
        return data
    if _is_a_list(data):
        return [_selected(row, _labels(row, is_a_row=True), wanted, name) for row in data]
    return _selected(data, _labels(data), wanted, name)


def titles_from_now_on(data: Any, before: Titles) -> Titles:
    """The titles to go by. Data that has none of the earlier ones is a new data set."""
    titles = titles_of(data)
    if not before or not titles:
        return before or titles
    is_new = set(titles).isdisjoint(before) and not _are_numbered(titles)
    return titles if is_new else before


def require_rows_in_one_order(given: dict[str, Any]) -> None:
    """Rows are paired by position. With the same labels in another order, that is a guess."""
    labelled = {name: data.index for name, data in given.items() if _has_row_labels(data)}
    for name, index in list(labelled.items())[1:]:
        first, theirs = next(iter(labelled.items()))
        if not index.equals(theirs) and Counter(index) == Counter(theirs):
            row = int((index != theirs).argmax())
            raise ValueError(
                f"{first} and {name} have the same index labels in different orders: row {row} is "
                f"{theirs[row]!s:.40} in {first}, and {index[row]!s:.40} in {name}. To pair the "
                "rows by label, write y.loc[X.index]. To pair them by position, write y.to_numpy()"
            )


def _selected(data: Any, labels: list[Any] | None, wanted: list[str], name: str) -> Any:
    titles = [str(label) for label in labels or ()]
    if labels is None or titles == wanted:
        return data
    label_of, times = dict(zip(titles, labels)), Counter(titles) | Counter(wanted)
    missing = [title for title in wanted if title not in label_of]
    if missing and (_are_numbered(titles) or _are_numbered(wanted)):
        return data
    if missing:
        problem = f"has no column {missing[0]!r}"
    elif repeated := [title for title in wanted if times[title] > 1]:
        problem = f"cannot be matched by title, because two columns are called {repeated[0]!r}"
    else:
        return data[[label_of[title] for title in wanted]]
    raise ValueError(
        f"{name} {problem}. Its columns are {reprlib.repr(titles)}, and the earlier ones were "
        f"{reprlib.repr(wanted)}. Rename them, or to take them as they come, pass .to_numpy()"
    )


def _labels(data: Any, is_a_row: bool = False) -> list[Any] | None:
    """One row of a frame is a series, which has the columns' titles as its index."""
    if hasattr(data, "columns"):
        return list(data.columns)
    return list(data.index) if is_a_row and _has_row_labels(data) else None


def _are_numbered(titles: list[str]) -> bool:
    """A frame that is made from an array gets the titles 0, 1, 2 and so on, which say nothing."""
    return titles == [str(n) for n in range(len(titles))]


def _has_row_labels(data: Any) -> bool:
    return hasattr(getattr(data, "index", None), "equals")  # a list's `index` is a method


def _is_a_list(data: Any) -> bool:
    return isinstance(data, (list, tuple)) and len(data) > 0
