"""Ways to run a tape. A back end is a class that is made from `(tape, summed)`, and then called."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:  # a page needs the JavaScript back end, and must not wait for NumPy
    from autograd.compiler.tables import Array


class Backend(Protocol):
    def __call__(self, table: Array, weights: Array) -> Array:
        """The tape's results in a new array: a row for each sample, or with `summed` their sums.

        Call it with NumPy's warnings off: inf and NaN are results here.
        """
