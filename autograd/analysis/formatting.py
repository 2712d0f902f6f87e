"""Numbers, names and operations as short text, the same in every view."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Container, Sequence

from autograd import ops
from autograd.engine import Value
from autograd.support.detached import cut_of

_SIGNS = {ops.ADD: "+", ops.SUB: "−", ops.MUL: "×", ops.DIV: "÷", ops.POW: "^"}
_SHORT = {ops.NEG: "× -1", ops.POS: "copy", ops.MAXIMUM: "max", ops.MINIMUM: "min"}


def number(x: float, digits: int = 4) -> str:
    """Significant digits, so that a small number is never shown as 0.

    >>> number(5e-6), number(0.70710678), number(719400.0), number(-0.0)
    ('5e-6', '0.7071', '719400', '0')
    """
    if math.isnan(x):
        return "NaN"
    if 10**digits <= abs(x) < 1e6:
        return f"{x:.0f}"
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{x + 0.0:.{digits}g}")


def count(n: int, noun: str) -> str:
    """
    >>> count(1, "path"), count(1200, "path"), count(2**4000, "path")
    ('1 path', '1,200 paths', 'about 1.32e1204 paths')
    """
    if n >= 10**21:
        exponent, fraction = divmod(math.log10(n), 1)
        return f"about {10**fraction:.2f}e{exponent:.0f} {noun}s"
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def first_few(names: Sequence[str], most: int = 5) -> str:
    """
    >>> first_few(["a", "b"], most=2), first_few(["a", "b", "c"], most=2)
    ('a, b', 'a, b, and more')
    """
    return ", ".join([*names[:most], *["and more"] * (len(names) > most)])


def printable(text: str, longest: int = 200) -> str:
    """The user's text on one line, with nothing in it that a terminal or XML would act on."""
    if len(text) > longest:
        text = text[: longest - 1] + "…"
    if text.isprintable():
        return text
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs", "Cn", "Zl", "Zp") else c
        for c in text
    )


def raised(error: BaseException) -> str:
    """
    >>> raised(ValueError("math domain error"))
    'ValueError (math domain error)'
    """
    return f"{type(error).__name__} ({printable(str(error), 100)})".removesuffix(" ()")


def operation(node: Value, gaps: Container[Value] = ()) -> str:
    """A node's operation with its literals folded in, such as `× 2`. Empty for a leaf.

    A literal among `gaps` is written as a tab and its slot, for the page to fill in.
    """
    if not node.operands:
        return "detach" if cut_of(node) else ""
    op = node.op
    if op in (ops.DOT, ops.TOTAL):
        return _SHORT.get(op) or op.name
    literals = [
        (f"\t{slot}" if v in gaps else number(v.data)) if v.op is ops.LITERAL else ""
        for slot, v in enumerate(node.operands[:4])
    ]
    if op in _SIGNS:
        left, right = literals
        if op in (ops.ADD, ops.MUL):
            left, right = "", left or right
        return f"{left} {_SIGNS[op]} {right}".strip(" ")
    name = _SHORT.get(op) or printable(op.name, 30) or "?"
    if any(literals) and len(node.operands) <= 4:
        return f"{name}({', '.join(each or '·' for each in literals)})"
    return name
