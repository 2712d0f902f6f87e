"""Plotting that draws nothing. Most notebooks plot something, and should not die of that."""

from __future__ import annotations

import dis
import operator
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NoReturn

SOME = 10  # how many there are of anything whose number we cannot know, such as a palette's colours
_OPERATORS = "add sub mul truediv floordiv mod pow matmul and or"
_USUAL_NAMES = """
    annotate axhline axis axvline bar clf close cm colorbar contour contourf figure gca gcf grid
    hist imshow legend loglog plot rcParams savefig scatter semilogx semilogy show subplot subplots
    suptitle text tight_layout title xlabel xlim xticks ylabel ylim yticks
"""


class Undrawn:
    """Any part of a plot. Whatever is asked of it gives another, so it never invents a number."""

    _has_said = False

    def __init__(self, *_: object, **__: object) -> None:
        """A program's subclass may pass anything on to it."""

    _name, _length = "", SOME

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and name != "_offsets3d":
            raise AttributeError(name)
        return _undrawn(name, self._length)

    def __call__(self, *given: Any, **named: Any) -> Any:
        if not Undrawn._has_said:
            Undrawn._has_said = True
            print("Plots are not drawn in the playground.", file=sys.stderr)
        if self._name == "subplots":
            return Undrawn(), _axes(*given, **named)
        if self._name == "hist":
            return _histogram(*given, **named)
        if self._name in ("to_jshtml", "to_html5_video"):
            return ""
        # A loop over the result must run as often as it would: once for each bar, or each colour.
        lengths = (len(each) for each in given if isinstance(each, list | tuple | range))
        shapes = (each.shape[0] for each in given if getattr(each, "ndim", 0) in (1, 2))
        return _undrawn("", next(lengths, next(shapes, self._length)))

    def __iter__(self) -> Iterator[Any]:
        """In `a, b, c = ...`, it has as many items as there are names."""
        caller = sys._getframe(1)
        opcode, wanted = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        length = wanted if dis.opname[opcode] == "UNPACK_SEQUENCE" else self._length
        return (Undrawn() for _ in range(length))

    def __len__(self) -> int:
        return self._length

    def __array__(self, *_: object, **__: object) -> Any:
        """Without this, NumPy would look for numbers in its items, and in theirs, without end."""
        import numpy as np

        items = np.empty(self._length, dtype=object)
        items.fill(Undrawn())
        return items

    def __float__(self) -> NoReturn:
        raise TypeError(
            "this number would come from a plot, and plots are not drawn in the playground. "
            "Work it out from your data instead, as in X.min() and X.max()"
        )

    __index__ = __float__

    def __repr__(self) -> str:
        return "(not drawn)"

    def __format__(self, spec: str) -> str:
        return repr(self)

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (Undrawn,)

    def _another(self, *_: object, **__: object) -> Any:
        return Undrawn()

    def _no(self, *_: object) -> bool:
        return False

    __getitem__ = __setitem__ = __delitem__ = __enter__ = __neg__ = __abs__ = __round__ = _another
    __array_ufunc__ = __array_function__ = _another
    __exit__ = __lt__ = __le__ = __gt__ = __ge__ = __instancecheck__ = _no


for _each in _OPERATORS.split():
    setattr(Undrawn, f"__{_each}__", Undrawn._another)
    setattr(Undrawn, f"__r{_each}__", Undrawn._another)


class PlottingModule(ModuleType):
    __all__ = _USUAL_NAMES.split()
    __version__ = "(not drawn)"

    def __getattr__(self, name: str) -> Any:
        return getattr(Undrawn(), name)


def _undrawn(name: str, length: int) -> Undrawn:
    made = Undrawn()
    made._name, made._length = name, length
    return made


def _axes(nrows: int = 1, ncols: int = 1, *, squeeze: bool = True, **_: object) -> Any:
    """It has the shape of Matplotlib's, since a loop over it may train a model for each."""
    if nrows == ncols == 1 and squeeze:
        return Undrawn()
    import numpy as np

    axes = np.empty((operator.index(nrows), operator.index(ncols)), dtype=object)
    axes.fill(Undrawn())
    return axes.squeeze() if squeeze else axes


def _histogram(x: Any = (), bins: Any = None, range: Any = None, *_: object, **named: Any) -> Any:
    """The counts and edges are real, where they are simply NumPy's."""
    import numpy as np

    try:
        if np.ndim(x) == 1 and not {"cumulative", "stacked", "data"} & {*named}:
            options = {key: named.get(key) for key in ("density", "weights")}
            return *np.histogram(x, SOME if bins is None else bins, range, **options), Undrawn()
    except (TypeError, ValueError):  # such as for words, or for several sets of numbers
        pass
    return Undrawn(), Undrawn(), Undrawn()
