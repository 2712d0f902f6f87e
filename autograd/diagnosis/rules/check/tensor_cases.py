"""The cases for a class whose nodes hold arrays: broadcasting, @, reductions and indexing."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from autograd.arrays.blocks import Shape
from autograd.diagnosis.rules.check.catalogue import Operation


class ArrayCase(NamedTuple):
    text: str
    build: Callable[..., Any]  # from a node for each shape
    shapes: tuple[Shape, ...]
    true: Callable[..., Any] | None = None  # the same on NumPy's arrays, where the name settles it
    optional: bool = False  # a rule need not be written for this form, so it may raise
    is_positive: bool = False

    @property
    def broadcasts(self) -> bool:
        return self.true is None and len(set(self.shapes)) > 1


PLAIN: Shape = 2, 3
_BROADCASTS = [(3,), (1, 3), (2, 1), (1, 1)]
_PRODUCTS = [((3,), (3, 4)), (PLAIN, (3,)), ((5, 2, 3), (3, 4)), ((5, 2, 3), (5, 3, 4))]
_REDUCTIONS = "sum", "mean", "max", "min", "var", "std", "prod", "logsumexp"
_ALONG_AXES = *_REDUCTIONS, "softmax", "log_softmax", "logsoftmax"
_KEYS = {
    "1": 1,
    ":, 1:": np.s_[:, 1:],
    "[0, 0, 1]": np.array([0, 0, 1]),
    "[0, 1, 1], [2, 0, 0]": (np.array([0, 1, 1]), np.array([2, 0, 0])),
}
NAMES = {"@": "__matmul__", "[]": "__getitem__"}  # of the methods behind these rows
USUAL = {"@", "[]", "matmul", "dot", "T", "transpose", "reshape", "flatten", *_ALONG_AXES}


def entrywise_cases(operation: Operation) -> Iterator[ArrayCase]:
    """An operation that is right on single numbers, on arrays and then with broadcasting."""
    is_positive = all(x > 0 for case in operation.cases for x in case.point)
    is_positive |= operation.name in ("**", "/")
    for case in {len(case.point): case for case in reversed(operation.cases)}.values():
        count = len(case.point)
        pairs = [x for each in _BROADCASTS for x in ((PLAIN, each), (each, PLAIN))] * (count == 2)
        for shapes in [(PLAIN,) * count, *pairs]:
            yield ArrayCase(case.text, case.build, shapes, None, case.optional, is_positive)


def array_cases(name: str) -> Iterator[ArrayCase]:
    """Every usual way to call a method of this name. Those that it refuses are left out later."""

    def method(*given: Any, shape: Shape = PLAIN, **named: Any) -> ArrayCase:
        written = [*map(repr, given), *(f"{key}={x}" for key, x in named.items())]
        build = operator.methodcaller(name, *given, **named)
        return ArrayCase(f"x.{name}({', '.join(written)})", build, (shape,))

    def with_another(x: Any, y: Any) -> Any:
        return x @ y if name == "@" else getattr(x, name)(y)

    if name in ("@", "matmul", "dot", "mm"):
        text = "x @ y" if name == "@" else f"x.{name}(y)"
        yield ArrayCase(text, with_another, (PLAIN, (3, 4)), np.matmul)
        yield from (ArrayCase(text, with_another, x, np.matmul, True) for x in _PRODUCTS[:3])
        yield from [ArrayCase(text, with_another, _PRODUCTS[3], np.matmul, True)] * (name != "dot")
    elif name == "[]":
        for text, key in _KEYS.items():
            yield ArrayCase(
                f"x[{text}]", operator.itemgetter(key), (PLAIN,), operator.itemgetter(key)
            )
    elif name == "T":
        yield ArrayCase("x.T", lambda x: x.T() if callable(x.T) else x.T, (PLAIN,), np.transpose)
    elif name in _ALONG_AXES:
        yield from (method(*axis) for axis in [(), (0,), (1,), (-1,)])
        yield from (method(1, **{key: True}) for key in ("keepdims", "keepdim"))  # type: ignore[arg-type]
        yield method(1, shape=(4, 2, 3))._replace(optional=True)
        yield method((0, 2), shape=(4, 2, 3))._replace(optional=True)
    elif name in ("transpose", "permute", "swapaxes"):
        yield from (method(), method(1, 0), method((1, 0)))
        yield from (method(*x, shape=(2, 3, 4)) for x in [((1, 2, 0),), (1, 2, 0), (0, 2)])
    elif name in ("reshape", "view"):
        yield from (method((3, 2)), method(3, 2), method(-1))
    else:
        yield method()._replace(optional=True)
        yield ArrayCase(f"x.{name}(y)", with_another, (PLAIN, PLAIN), None, True, True)
