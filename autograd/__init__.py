"""stepgrad: a scalar autograd engine that shows its work. Start reading at `engine.py`."""

import importlib
from typing import TYPE_CHECKING

from autograd.calculus import grad, gradients, hessian, jacobian, jvp
from autograd.engine import Value
from autograd.functions import (
    atan,
    cos,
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
    softplus,
    sqrt,
    tan,
    tanh,
    total,
    where,
)
from autograd.origin import scope
from autograd.primitives import primitive

__version__ = "0.1.0"

# These need NumPy, Graphviz or Rich, so they load on first use.
_LAZY = {
    "debug": "autograd.display.debugger",
    "diagnose": "autograd.display.findings",
    "draw": "autograd.display.drawing",
    "explain": "autograd.display.explanation",
    "gradcheck": "autograd.display.verdict",
    "jit": "autograd.compiler.jit",
    "steps": "autograd.display.blackboard",
    "view": "autograd.display.page",
}

if TYPE_CHECKING:
    from autograd.compiler.jit import jit
    from autograd.display.blackboard import steps
    from autograd.display.debugger import debug
    from autograd.display.drawing import draw
    from autograd.display.explanation import explain
    from autograd.display.findings import diagnose
    from autograd.display.page import view
    from autograd.display.verdict import gradcheck
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'autograd' has no attribute {name!r}")
        return getattr(importlib.import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return __all__


__all__ = [
    "Value",
    "atan",
    "cos",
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
    "softplus",
    "sqrt",
    "steps",
    "tan",
    "tanh",
    "total",
    "view",
    "where",
]
