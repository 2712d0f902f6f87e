"""The public names, which the packages `autograd` and `stepgrad` both offer.

They are listed here, and not in `__init__.py`, which PyPI's own `autograd` package may overwrite.
"""

import importlib
from typing import TYPE_CHECKING

from autograd.calculus import gradients
from autograd.engine import Value
from autograd.functions import (
    acos,
    asin,
    atan,
    cos,
    cosh,
    dot,
    erf,
    exp,
    expm1,
    log,
    log1p,
    maximum,
    minimum,
    relu,
    sigmoid,
    sign,
    sin,
    sinh,
    softplus,
    sqrt,
    take,
    tan,
    tanh,
    total,
    where,
)
from autograd.origin import scope
from autograd.primitives import primitive
from autograd.transforms import grad, hessian, jacobian, jvp

# These need NumPy, Graphviz or Rich, so they load on first use.
_LAZY = {
    "Dialect": "autograd.capture.engines.dialect",
    "array": "autograd.arrays.array",
    "check": "autograd.display.text.check",
    "debug": "autograd.display.debugger.prompt",
    "diagnose": "autograd.display.text.findings",
    "draw": "autograd.display.picture.drawing",
    "explain": "autograd.display.text.explanation",
    "gradcheck": "autograd.display.text.gradcheck",
    "jit": "autograd.compiler.jit",
    "steps": "autograd.display.text.steps",
    "view": "autograd.display.page",
    "watch": "autograd.display.text.watch",
}

if TYPE_CHECKING:
    from autograd.arrays.array import array
    from autograd.capture.engines.dialect import Dialect
    from autograd.compiler.jit import jit
    from autograd.display.debugger.prompt import debug
    from autograd.display.page import view
    from autograd.display.picture.drawing import draw
    from autograd.display.text.check import check
    from autograd.display.text.explanation import explain
    from autograd.display.text.findings import diagnose
    from autograd.display.text.gradcheck import gradcheck
    from autograd.display.text.steps import steps
    from autograd.display.text.watch import watch
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"stepgrad has nothing called {name!r}")
        return getattr(importlib.import_module(_LAZY[name]), name)


__all__ = [
    "Dialect",
    "Value",
    "acos",
    "array",
    "asin",
    "atan",
    "check",
    "cos",
    "cosh",
    "debug",
    "diagnose",
    "dot",
    "draw",
    "erf",
    "exp",
    "explain",
    "expm1",
    "grad",
    "gradcheck",
    "gradients",
    "hessian",
    "jacobian",
    "jit",
    "jvp",
    "log",
    "log1p",
    "maximum",
    "minimum",
    "primitive",
    "relu",
    "scope",
    "sigmoid",
    "sign",
    "sin",
    "sinh",
    "softplus",
    "sqrt",
    "steps",
    "take",
    "tan",
    "tanh",
    "total",
    "view",
    "watch",
    "where",
]
