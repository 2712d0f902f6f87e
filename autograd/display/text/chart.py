"""A list of numbers as a small chart in the terminal."""

from __future__ import annotations

import math
from collections.abc import Sequence

from autograd.analysis.formatting import count, number

WIDTH = 60
ROWS = 6


def bars(numbers: Sequence[float]) -> list[str]:
    """Up from 0 and down from it. Of many numbers, a column shows the mean of a few.

    >>> print(*bars([3, 2, 1, 0, -1, -3]), sep="\\n")
              3 ┤█
                │██
                │███
                │    ██
                │     █
             -3 ┤     █
    """
    each = math.ceil(len(numbers) / WIDTH)
    groups = [numbers[n : n + each] for n in range(0, len(numbers), each)]
    means = [sum(group) / len(group) for group in groups]
    finite = [0.0, *filter(math.isfinite, means)]
    low, high = min(finite), max(finite)
    unit = (high / ROWS - low / ROWS) or 1.0
    above, below = round(high / unit), round(-low / unit)

    def cell(x: float, row: int) -> str:
        if not math.isfinite(x):
            return "?"
        share = x / unit - row if row >= 0 else -x / unit + row + 1
        return "█" if share > 0.75 else "▄▀"[row < 0] if share > 0.25 else " "

    rows = range(above - 1, -below - 1, -1) or range(1)
    ends = {rows[-1]: low, rows[0]: high}
    lines = [
        (f"{number(ends[row]):>11} ┤" if row in ends else f"{'':11} │")
        + "".join(cell(x, row) for x in means).rstrip()
        for row in rows
    ]
    return lines + [f"{'':13}Each column is the mean of {count(each, 'number')}."] * (each > 1)
