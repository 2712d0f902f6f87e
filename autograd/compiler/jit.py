"""`jit`: scalar code, run on whole arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from autograd.compiler.kernel import Kernel
from autograd.compiler.naming import readable_source
from autograd.compiler.runner import allowed_by
from autograd.compiler.tables import Array, Shapes, as_array, side_by_side
from autograd.compiler.trace.guard import refuse_while_tracing
from autograd.compiler.trace.surroundings import Surroundings
from autograd.compiler.trace.tracing import Trace
from autograd.engine import Value
from autograd.origin import warn
from autograd.support.frames import (
    Titles,
    has_labels,
    in_order_of,
    require_rows_in_one_order,
    titles_from_now_on,
)
from autograd.support.parameters import as_parameters

RETRACES = 10  # so many new traces in a row are no longer an occasional change, so we warn


def jit(
    f: Callable[..., Any], parameters: Iterable[Value], *, backend: str | None = None
) -> Compiled:
    """Compile `f`, which takes one sample, so that it runs on arrays with a sample in each row.

    A 1-D array gives `f` a `Value`, a 2-D array a list of them, and a 3-D array a list of lists.
    `f` is traced at the first call. A change to a `Value`'s `.data` costs nothing. When a layer, a
    flag or a plain number that `f` reads is replaced, it is traced again. If it reads something
    that cannot be watched, such as a data frame, it is traced at every call.

    `backend` forces "python", "numpy" or "native". By default it is the quickest for the work so
    far, and the result's `.backend` says which one ran last.

    >>> w = Value(3.0)
    >>> loss = jit(lambda x, y: (w * x - y) ** 2, [w])
    >>> loss([1, 2], [2, 4])
    array([1., 4.])
    >>> loss.backward([1, 2], [2, 4]), w.grad
    (2.5, 5.0)
    """
    return Compiled(f, as_parameters(parameters), backend)


class Compiled:
    """What `jit` returns. It has a kernel for each shape of sample that it has been given."""

    def __init__(
        self, f: Callable[..., Any], parameters: list[Value], backend: str | None = None
    ) -> None:
        self._f, self._parameters, self._backends = f, parameters, allowed_by(backend)
        self.backend = ""  # the one that ran the latest call
        self._kernels: dict[Shapes, Kernel] = {}
        self._confirmed: set[Shapes] = set()  # the shapes whose kernels are known to be up to date
        self._latest: Kernel | None = None
        self._surroundings: Surroundings | None = None
        self._retraces = 0  # the calls in a row that have needed a new trace
        self._first: Trace | None = None  # a later trace must train the same parameters as this
        self._titles: dict[str, Titles] = {}  # of the first frame for each argument

    @np.errstate(all="ignore")
    def __call__(self, *arrays: Any) -> Array:
        """`f`'s result for each row."""
        kernel, table, weights = self._prepare(arrays)
        results, self.backend = kernel.outputs(table, weights), kernel.outputs.ran
        return results.reshape(len(table), *kernel.shape)

    @np.errstate(all="ignore")
    def backward(self, *arrays: Any) -> float:
        """The mean of the results. Its gradient is added to each parameter's `.grad`."""
        kernel, table, weights = self._prepare(arrays)
        if self._first and kernel.trace is not self._first:
            kernel.trace.require_same_parameters(self._first, "call jit again")
            self._first = kernel.trace
        mean, *gradients = kernel.means(table, weights)[0].tolist()
        self.backend = kernel.ran
        for parameter, gradient in zip(self._parameters, gradients):
            parameter.grad += gradient
        return float(mean)

    @property
    def source(self) -> str:
        """Python that returns one sample's result and gradients, for the latest call's shapes."""
        if self._latest is None:
            raise RuntimeError("there is no source yet: call it once, so that the shapes are known")
        return readable_source(self._latest.trace, self._f)

    def _table_of(self, arrays: tuple[Any, ...]) -> tuple[Array, Shapes]:
        named = {f"argument {n}": data for n, data in enumerate(arrays, 1)}
        if any(map(has_labels, arrays)):
            require_rows_in_one_order(named)
            for name, data in named.items():
                self._titles[name] = titles_from_now_on(data, self._titles.get(name))
                named[name] = in_order_of(data, self._titles[name], name)
        checked = {name: as_array(data, name, finite=False) for name, data in named.items()}
        # With no arguments there is one sample, which is empty.
        return side_by_side(checked) if arrays else (np.empty((1, 0)), ())

    def _prepare(self, arrays: tuple[Any, ...]) -> tuple[Kernel, Array, Array]:
        """A kernel that is up to date and right for these rows, with its table and weights."""
        refuse_while_tracing("a compiled function")
        table, shapes = self._table_of(arrays)
        if self._surroundings and self._surroundings.may_have_changed():
            self._confirmed = set()
        kernel, has_run = self._kernels.get(shapes), shapes not in self._confirmed
        if kernel and has_run and not kernel.trace.still_holds():
            kernel = None
            self._count_retrace()
        elif kernel:
            self._retraces = 0
        if kernel is None:
            trace = Trace(self._f, self._parameters, table[0].tolist(), shapes)
            kernel = Kernel(trace, self._backends)
        weights = kernel.weights()
        has_run |= kernel.validate(table, weights)
        if has_run and not (self._surroundings and self._surroundings.unseen):
            self._surroundings = Surroundings(self._f)  # running `f` may have changed what it reads
        self._confirmed.add(shapes)
        self._kernels[shapes] = self._latest = kernel
        self._first = self._first or kernel.trace
        return kernel, table, weights

    def _count_retrace(self) -> None:
        self._retraces += 1
        if self._retraces == RETRACES:
            warn(
                "this function is traced again at every call, which is slow: a plain number "
                "or list that it reads keeps changing. Keep such a number in a Value"
            )
