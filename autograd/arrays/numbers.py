"""An array's `.data` or `.grad`. It is a copy, so writing into it would change nothing."""

from __future__ import annotations

from typing import Any

import numpy as np


class Numbers(np.ndarray[Any, Any]):
    """A read-only array of floats. `W.data -= step` makes a new one, which `W` then takes over."""

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if "out" in options:
            (target, *_) = options["out"] = tuple(map(_plain, options["out"]))
            if method == "__call__" and not target.flags.writeable:
                del options["out"]
        return getattr(ufunc, method)(*map(_plain, inputs), **options)

    def __setitem__(self, index: Any, numbers: Any) -> None:
        if not self.flags.writeable:
            raise ValueError(
                "this is a copy of the array's numbers, so a change to it would be lost. Set one "
                "entry with W[0, 1].data = 5, a row with W[0].data = ..., or all with W.data = ..."
            )
        super().__setitem__(index, numbers)

    def __repr__(self) -> str:
        return repr(_plain(self))


def _plain(thing: Any) -> Any:
    return thing.view(np.ndarray) if isinstance(thing, Numbers) else thing


def read_only(numbers: list[float], shape: tuple[int, ...]) -> Numbers:
    copy = np.array(numbers, dtype=float).reshape(shape)
    copy.flags.writeable = False
    return copy.view(Numbers)
