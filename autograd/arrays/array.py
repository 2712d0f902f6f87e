"""`array`: a NumPy array whose entries are `Value`s.

NumPy itself does all that only moves entries about, such as slicing, reshaping and padding. For a
call that computes, it asks this class, which looks the call up in `calls.py`.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.arrays import calls
from autograd.arrays.blocks import Block, block_of
from autograd.arrays.entries import grid, require_size
from autograd.arrays.numbers import Numbers, numbers_of
from autograd.engine import Value
from autograd.functions import call
from autograd.interop.floats import is_number

_NUMPYS_METHODS = "sum mean max min prod var std dot clip argmax argmin argsort round nonzero"


def array(numbers: Any, label: str = "") -> Array:
    """An array with a new leaf for each number. Any `Value` among them is used as it is.

    >>> W = array([[1, 2], [3, 4]], label="W")
    >>> (np.array([[1, -1]]) @ W).sum().backward()
    >>> W.grad
    array([[ 1.,  1.],
           [-1., -1.]])
    """
    require_size(getattr(numbers, "size", 0))
    given = np.array(numbers, dtype=object)
    entries = []
    for index, item in np.ndenumerate(given):
        if isinstance(item, Value) and item.op is not ops.LITERAL:
            entries.append(item)
        elif is_number(item := item.data if isinstance(item, Value) else item):
            entries.append(Value(item, label=label and label + "".join(f"[{n}]" for n in index)))
        else:
            raise TypeError(
                f"an array takes numbers, in rows that all have one length, got {item!r:.60}"
            )
    if len(entries) == len(set(entries)) and not any(entry.operands for entry in entries):
        block_of(given.shape, entries)
    return grid(entries, given.shape).view(Array)


class Array(np.ndarray[Any, Any]):
    """`.data` and `.grad` are arrays of floats. An index gives a `Value`, or a smaller array."""

    __array_priority__ = 1.0  # so that `X.dot(W)` gives one of these, even if X is plain

    @property  # type: ignore[override]
    def data(self) -> Numbers:
        return numbers_of(calls.values_in(self), "data", self.shape)

    @data.setter
    def data(self, numbers: Any) -> None:
        self._set("data", numbers)

    @property
    def grad(self) -> Numbers:
        return numbers_of(calls.values_in(self), "grad", self.shape)

    @grad.setter
    def grad(self, numbers: Any) -> None:
        self._set("grad", 0.0 if numbers is None else numbers)

    def _set(self, field: str, numbers: Any) -> None:
        entries, given = (
            calls.values_in(self),
            calls.values_in(np.broadcast_to(numbers, self.shape)),
        )
        if any(each.op is not ops.LITERAL for each in given):
            raise TypeError(f".{field} takes plain numbers, and got Values. Use their .data")
        if any(entry.op is ops.LITERAL for entry in entries):
            raise TypeError(f"this array holds plain numbers, which have no .{field}. Use array()")
        for entry, number in zip(entries, given):
            setattr(entry, field, number.data)

    @property
    def backward(self) -> Callable[..., None]:
        """That of its one entry. It is handed over, so that the tools see your own line call it."""
        return self.as_root().backward if self.size == 1 else lambda **_: self.as_root().backward()

    def as_root(self) -> Value:
        if self.size != 1:
            raise ValueError(
                f"a gradient is that of one number, and this array has the shape {self.shape}. "
                "Take its .sum() or its .mean() first"
            )
        return self.ravel()[0]  # type: ignore[no-any-return]

    def detach(self) -> Array:
        """The same numbers as new leaves: no gradient flows back through them."""
        return grid([entry.detach() for entry in calls.values_in(self)], self.shape).view(Array)

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        if isinstance(found, Array) or (isinstance(found, Value) and found.op is not ops.LITERAL):
            return found
        return Value(calls.values_in(found)[0].data)  # a plain number, such as padding

    def __repr__(self) -> str:
        return f"Array({np.array2string(self.data, separator=', ', prefix='Array(')})"

    def __str__(self) -> str:
        return str(self.data)

    def astype(self, dtype: Any, *_: Any, **__: Any) -> Any:
        """Its entries are floats already, so they stay in the graph. Whole numbers cannot."""
        return self.copy() if np.dtype(dtype).kind in "fO" else np.array(self.data).astype(dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        (target,) = options.pop("out", [None])
        if target is not None and target.dtype != object and ufunc not in calls.ON_NUMBERS:
            raise TypeError(
                "a float array cannot hold Values, because their gradients would be lost. Write "
                "x = x + y in place of x += y, or use y.data for the plain numbers"
            )
        result = as_result(calls.ufunc(ufunc, method, inputs, options))
        if target is None:
            return result
        target[...] = result
        return target

    def __array_function__(self, function: Any, types: Any, given: Any, named: Any) -> Any:
        if function is np.unique:  # it would compare the entries by identity
            raise calls.unsupported("unique")
        try:
            if function in calls.FUNCTIONS:
                return as_result(calls.function(function, given, named))
            # Most other functions work by moving entries, or by calling those that we know.
            return as_result(super().__array_function__(function, types, given, named))
        except (TypeError, AttributeError):
            return as_result(calls.by_numpy(function.__name__, function, given, named))

    def entrywise(self, op: ops.Op, *operands: Any) -> Any:
        """For stepgrad's own functions, such as `relu`, when one of the operands is this array."""
        return as_result(calls.entrywise(op, *operands))

    def softmax(self, axis: int = -1) -> Any:
        """Each row as probabilities."""
        return as_result(calls.softmax(self, axis))

    def cross_entropy(self, targets: Any, loss: Callable[[Any], Value]) -> Any:
        """For `nn.cross_entropy`, which gives the `loss` of these logits, as nested lists."""
        return as_result(calls.cross_entropy(self, targets, loss))


def with_a_value(ufunc: Any, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
    """A `Value` beside an array of floats gives one of our arrays.

    Otherwise NumPy can use the `Value`'s own operators. But its `maximum` would only pick one of
    the two, and the gate would be missing from the graph.
    """
    arrays = [each for each in inputs if isinstance(each, np.ndarray) and each.ndim]
    if any(isinstance(each, Array) for each in [*arrays, *options.get("out", ())]):
        return NotImplemented  # NumPy asks the array next
    if arrays and all(each.dtype != object for each in arrays) and ufunc not in calls.ON_NUMBERS:
        return Array.__array_ufunc__(arrays[0], ufunc, method, *inputs, **options)  # type: ignore[arg-type]
    if (
        ufunc in (np.maximum, np.minimum)
        and method == "__call__"
        and not (options or any(map(np.ndim, inputs)))
    ):
        return call(ops.TABLE[ufunc.__name__], *inputs)
    boxed = (grid([each], ()) if isinstance(each, Value) else each for each in inputs)
    return getattr(ufunc, method)(*boxed, **options)


def as_result(result: Any) -> Any:
    """A block as an array, or as a `Value` if it has no axes, or as floats if it is constant."""
    if isinstance(result, Block):
        if all(entry.op is ops.LITERAL for entry in result.entries):
            return np.reshape([entry.data for entry in result.entries], result.shape)[()]
        return grid(result.entries, result.shape).view(Array) if result.shape else result.entries[0]
    if type(result) in (list, tuple):
        return type(result)(map(as_result, result))
    is_grid = isinstance(result, np.ndarray) and result.dtype == object
    return result.view(Array) if is_grid else result


def _method(function: Callable[..., Any]) -> Callable[..., Any]:
    return functools.wraps(function)(lambda self, *given, **named: function(self, *given, **named))


def _own_function(op: ops.Op) -> Callable[[Array], Any]:
    return lambda self: self.entrywise(op, self)


# NumPy's own methods of these names would pass us by. A Value's methods work on each entry.
for _name in _NUMPYS_METHODS.split():
    setattr(Array, _name, _method(getattr(np, _name)))
for _name, _op in ops.TABLE.items():
    if _op.formula == f"{_name}(a)" and hasattr(Value, _name):
        setattr(Array, _name, _own_function(_op))
