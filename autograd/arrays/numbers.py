"""An array's `.data` or `.grad`: its entries' numbers, in a copy that passes changes on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.engine import Value


class Numbers(np.ndarray[Any, Any]):
    """NumPy may not write into it, so a change is either passed on here, or refused."""

    _source: tuple[Sequence[Value], str] | None = None  # a slice of it has none

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        (target, *_) = options.get("out", [None])
        if isinstance(target, Numbers) and not target.flags.writeable:
            options["out"] = (np.array(target),)
            target[...] = getattr(ufunc, method)(*map(_plain, inputs), **options)
            return target
        if target is not None:
            options["out"] = tuple(map(_plain, options["out"]))
        return getattr(ufunc, method)(*map(_plain, inputs), **options)

    def __setitem__(self, index: Any, numbers: Any) -> None:
        if self.flags.writeable:  # it is someone's own copy
            return super().__setitem__(index, numbers)
        if not self._source:
            raise ValueError(
                "this is a part of a copy of the array's numbers, so a change to it would be "
                "lost. Index the array first, as in W[0].data -= step or W[0, 1].data = 5"
            )
        self.flags.writeable = True
        try:
            super().__setitem__(index, numbers)
        finally:
            self.flags.writeable = False
        entries, field = self._source
        for place in np.ravel(np.arange(self.size).reshape(self.shape)[index]).tolist():
            setattr(entries[place], field, float(self.flat[place]))

    def __repr__(self) -> str:
        return repr(_plain(self))


def _plain(thing: Any) -> Any:
    return thing.view(np.ndarray) if isinstance(thing, Numbers) else thing


def numbers_of(entries: Sequence[Value], field: str, shape: tuple[int, ...]) -> Numbers:
    copy = Numbers(shape)
    copy.flat[:] = [getattr(entry, field) for entry in entries]
    copy._source, copy.flags.writeable = (entries, field), False
    return copy
