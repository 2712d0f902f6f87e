"""The table of operations: all the calculus that stepgrad knows.

An entry holds an operation's value, one rule for its local derivatives, and the way a textbook
writes both. A rule is called as `rule(m, out, *operands)` and takes its functions from `m`. With
`m = ieee` it gives floats, for `backward()`. With functions of `Value`s it gives more graph, for
higher derivatives and for the compiler.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from autograd import ieee

Rule = Callable[..., tuple[Any, ...]]


@dataclass(frozen=True, slots=True, eq=False)
class Op:
    name: str
    value: Callable[..., float] | None = None
    rule: Rule | None = None
    formula: str = ""  # in Python's syntax, with the operands a, b and c
    derivatives: tuple[str, ...] = ()  # likewise, one for each operand; `out` is the result
    symbol: str = ""  # where it is not the name
    gate: bool = False  # an edge with local derivative 0 is closed: it passes on nothing at all
    by_hand: bool = False  # the user's `_backward` closure stands in for the rule

    def __deepcopy__(self, memo: object) -> Op:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # Lambdas do not pickle. A user's operation travels as its name, beside recorded partials.
        return (_from_table if TABLE.get(self.name) is self else Op), (self.name,)


TABLE: dict[str, Op] = {}

LEAF = Op("")  # an input or a parameter
LITERAL = Op("literal")  # a plain number in an expression: it gets no gradient
TABLE.update({op.name: op for op in (LEAF, LITERAL)})


def _from_table(name: str) -> Op:
    return TABLE[name]


def _define(
    name: str,
    value: Callable[..., float],
    rule: Rule,
    *derivatives: str,
    formula: str = "",
    symbol: str = "",
    gate: bool = False,
) -> Op:
    formula = formula or f"{name}({', '.join('abc'[: len(derivatives)])})"
    TABLE[name] = Op(name, value, rule, formula, derivatives, symbol, gate)
    return TABLE[name]


def _pow_rule(m: Any, out: Any, a: Any, b: Any) -> tuple[Any, Any]:
    # a⁰ is flat even where a⁻¹ is infinite, so there the power is not lowered: 0·a⁰, not 0·inf.
    lowered = m.where(abs(b), b - 1.0, m.where(abs(a) - sys.float_info.min, b - 1.0, 0.0))
    # 0ᵇ is flat for b ≥ 0, so there the logarithm is taken of 1: 0·0, not 0·inf.
    base = m.where(m.step(abs(a)) + m.step(-b), a, 1.0)
    return b * m.pow(a, lowered), out * m.log(base)


def _dot(*operands: float) -> float:
    """The operands are x₁…xₙ, y₁…yₙ and the bias."""
    n = len(operands) // 2
    return sum(map(operator.mul, operands[:n], operands[n:]), operands[-1])


def _dot_rule(m: Any, out: Any, *operands: Any) -> tuple[Any, ...]:
    n = len(operands) // 2
    return operands[n:-1] + operands[:n] + (1.0,)


# fmt: off
ADD = _define("add", operator.add, lambda m, out, a, b: (1.0, 1.0),
              "1", "1", formula="a + b", symbol="+")
SUB = _define("sub", operator.sub, lambda m, out, a, b: (1.0, -1.0),
              "1", "-1", formula="a - b", symbol="-")
MUL = _define("mul", operator.mul, lambda m, out, a, b: (b, a),
              "b", "a", formula="a * b", symbol="*")
DIV = _define("div", ieee.div, lambda m, out, a, b: (m.div(1.0, b), -m.div(out, b)),
              "1 / b", "-a / b**2", formula="a / b", symbol="/")
POW = _define("pow", ieee.pow, _pow_rule,
              "b * a**(b - 1)", "out * log(a)", formula="a**b", symbol="**")
NEG = _define("neg", operator.neg, lambda m, out, a: (-1.0,), "-1", formula="-a")
POS = _define("pos", operator.pos, lambda m, out, a: (1.0,), "1", formula="a")
ABS = _define("abs", abs, lambda m, out, a: (m.where(abs(a), m.sign(a), 0.0),), "sign(a)")

EXP      = _define("exp",      ieee.exp,      lambda m, out, a: (out,),               "out")
EXPM1    = _define("expm1",    ieee.expm1,    lambda m, out, a: (m.exp(a),),          "exp(a)")
LOG      = _define("log",      ieee.log,      lambda m, out, a: (m.div(1.0, a),),     "1 / a")
LOG1P    = _define("log1p",    ieee.log1p,    lambda m, out, a: (m.div(1.0, 1 + a),), "1 / (1 + a)")
SQRT     = _define("sqrt",     ieee.sqrt,     lambda m, out, a: (m.div(0.5, out),), "1 / (2 * out)")
SIN      = _define("sin",      ieee.sin,      lambda m, out, a: (m.cos(a),),          "cos(a)")
COS      = _define("cos",      ieee.cos,      lambda m, out, a: (-m.sin(a),),         "-sin(a)")
TAN      = _define("tan",      ieee.tan,      lambda m, out, a: (1 + out * out,),     "1 + out**2")
TANH     = _define("tanh",     ieee.tanh,     lambda m, out, a: (m.sech2(a),),        "1 - out**2")
SOFTPLUS = _define("softplus", ieee.softplus, lambda m, out, a: (m.sigmoid(a),),      "sigmoid(a)")
SIGMOID  = _define("sigmoid",  ieee.sigmoid,  lambda m, out, a: (out * m.sigmoid(-a),),
                   "out * (1 - out)")
ATAN     = _define("atan",     ieee.atan,     lambda m, out, a: (m.div(1.0, 1 + a * a),),
                   "1 / (1 + a**2)")
ERF      = _define("erf",      ieee.erf,
                   lambda m, out, a: (2 / math.sqrt(math.pi) * m.exp(-(a * a)),),
                   "2 / sqrt(pi) * exp(-a**2)")

RELU    = _define("relu", ieee.relu, lambda m, out, a: (m.step(a),),
                  "a > 0", symbol="ReLU", gate=True)
SIGN    = _define("sign", ieee.sign, lambda m, out, a: (0.0,), "0", gate=True)
MAXIMUM = _define("maximum", ieee.maximum, lambda m, out, a, b: (m.share(a, b), m.share(b, a)),
                  "a > b", "b > a", gate=True)
MINIMUM = _define("minimum", ieee.minimum, lambda m, out, a, b: (m.share(b, a), m.share(a, b)),
                  "a < b", "b < a", gate=True)
WHERE   = _define("where", ieee.where,
                  lambda m, out, a, b, c: (0.0, m.where(a, 1.0, 0.0), m.where(a, 0.0, 1.0)),
                  "0", "a > 0", "a <= 0", gate=True)

DOT   = _define("dot", _dot, _dot_rule)
TOTAL = _define("total", lambda *terms: sum(terms, 0.0), lambda m, out, *terms: (1.0,) * len(terms))

# These occur only inside the rules above.
SECH2 = _define("sech2", ieee.sech2, lambda m, out, a: (-2.0 * m.tanh(a) * out,),
                "-2 * tanh(a) * out")
STEP  = _define("step",  ieee.step,  lambda m, out, a: (0.0,),        "0",      gate=True)
SHARE = _define("share", ieee.share, lambda m, out, a, b: (0.0, 0.0), "0", "0", gate=True)

# What `detach()` leaves in a graph that is being compiled.
DETACH = _define("detach", operator.pos, lambda m, out, a: (0.0,), "0", formula="a", gate=True)
# fmt: on


def notation(op: Op, slot: int, count: int) -> tuple[str, tuple[int, ...]]:
    """The local derivative for operand `slot` of `count`, and the operands that a, b, c stand for.

    The text is empty when the operation is the user's own.

    >>> notation(DOT, 0, 5)  # ∂(x₁y₁ + x₂y₂ + bias)/∂x₁ is y₁, the operand in slot 2
    ('a', (2,))
    """
    if op is TOTAL or (op is DOT and slot == count - 1):
        return "1", ()
    if op is DOT:
        return "a", ((slot + count // 2) % (count - 1),)
    return (op.derivatives[slot], tuple(range(count))) if op.derivatives else ("", ())
