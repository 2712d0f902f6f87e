"""Mathematics as a tree, written as text or as MathML. `display/latex` writes it as LaTeX.

Every part knows how tightly it holds together, so brackets appear exactly where they are needed.
"""

from __future__ import annotations

import ast
import functools
import html
import itertools
import math
import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Literal, NamedTuple

from autograd.analysis import formatting
from autograd.analysis.symbols import SUPERSCRIPTS, symbol_of

SUM, NEGATIVE, PRODUCT, POWER, ATOM = range(5)  # from the loosest to the tightest
MOST_PARTS = 100  # the largest denominator, or multiple of π, that a constant is taken to have
TYPED_DIGITS = 6  # a constant with no more digits than this was typed as a decimal

Kind = Literal[
    "name", "number", "gap", "dots", "call", "test", "sum", "negative", "product", "fraction",
    "power", "partial", "attribute", "equation", "symbol", "code",
]  # fmt: skip


class Maths(NamedTuple):
    """`text` is a name, a number's digits, a gap's slot, a function, or the sign between parts.

    The parts of a `partial` are what is differentiated, and then each variable in turn. An
    `equation` has its own sign after the first side, and = after the others. `code` is text
    that stands as it is, and its one part is the same in LaTeX.
    """

    kind: Kind
    text: str = ""
    parts: tuple[Maths, ...] = ()


DOTS, PI = Maths("dots"), Maths("name", "π")
_SIMPLE = r"[^\W\d⁰¹²³⁴⁵⁶⁷⁸⁹](?:[^\W⁰¹²³⁴⁵⁶⁷⁸⁹]|[.′\[\]]|\[\"[^\"]*\"\])*"


def name(text: str) -> Maths:
    return Maths("name", formatting.printable(text, 60))


def number(x: float, digits: int = 4) -> Maths:
    return Maths("number", formatting.number(x, digits))


def constant(x: float, digits: int = 4) -> Maths:
    """A plain number of the user's, as they would have written it before Python worked it out.

    >>> [write(constant(x), TEXT) for x in (1 / 3 - 1, 0.25, 1.23456, 2 * math.pi, 2**0.5)]
    ['−2/3', '0.25', '1.23456', '2 · π', '1.414']
    """
    if not math.isfinite(x) or math.isclose(x, float(f"{x:.{TYPED_DIGITS}g}"), rel_tol=1e-14):
        return number(x, max(digits, TYPED_DIGITS))
    for unit, symbols in ((1.0, []), (math.pi, [PI])):
        ratio = Fraction(abs(x) / unit).limit_denominator(MOST_PARTS)
        if ratio < MOST_PARTS and math.isclose(ratio * unit, abs(x), rel_tol=1e-14):
            factors = [number(ratio.numerator)] * (ratio.numerator != 1) + symbols
            size = joined("product", "·", factors, empty=1)
            if ratio.denominator != 1:
                size = Maths("fraction", "", (size, number(ratio.denominator)))
            return size if x > 0 else Maths("negative", "−", (size,))
    return number(x, digits)


def partial(*names: str) -> Maths:
    """
    >>> write(partial("L", "x", "y"), TEXT), write(partial("L", "x", "x"), TEXT)
    ('∂²L/∂x∂y', '∂²L/∂x²')
    """
    return Maths("partial", "", tuple(map(name, names)))


def joined(kind: Kind, sign: str, parts: list[Maths], empty: float) -> Maths:
    """A sum or a product of any length."""
    return (
        Maths(kind, sign, tuple(parts)) if len(parts) > 1 else parts[0] if parts else number(empty)
    )


def is_one_symbol(text: str) -> bool:
    """A name may be a short expression from the source, and then it needs brackets.

    >>> [is_one_symbol(text) for text in ("w1", "h#2", "tanh(x)", "2x", "x²", "w * x")]
    [True, True, True, False, False, False]
    """
    return bool(re.fullmatch(rf"{_SIMPLE}(\([^()]*\))?(#\d+)?|\(.*\)#\d+", text))


def parse(formula: str, letters: Mapping[str, Maths]) -> Maths:
    """A formula of the table, which is in Python's syntax, with its letters replaced.

    >>> write(parse("-a / b**2", {"a": number(1), "b": name("2x")}), TEXT)
    '−1/(2x)^2'
    """

    def tree(node: ast.expr) -> Maths:
        match node:
            case ast.Name(id=letter):
                return letters.get(letter) or PI
            case ast.Constant(value=int() | float() as x):
                return number(x, 15)
            case ast.UnaryOp():
                return Maths("negative", "−", (tree(node.operand),))
            case ast.Call(func=ast.Name(id=function)):
                return Maths("call", function, tuple(map(tree, node.args)))
            case ast.Compare(ops=[op], comparators=[right]):
                return Maths("test", _SIGNS[type(op)][1], (tree(node.left), tree(right)))
        assert isinstance(node, ast.BinOp)
        return Maths(*_SIGNS[type(node.op)], (tree(node.left), tree(node.right)))

    return tree(_parsed(formula))


_SIGNS: dict[type, tuple[Kind, str]] = {
    ast.Add: ("sum", "+"),
    ast.Sub: ("sum", "−"),
    ast.Mult: ("product", "·"),
    ast.Div: ("fraction", ""),
    ast.Pow: ("power", ""),
    ast.Gt: ("test", ">"),
    ast.Lt: ("test", "<"),
    ast.LtE: ("test", "≤"),
}


@functools.lru_cache(maxsize=256)
def _parsed(formula: str) -> ast.expr:
    return ast.parse(formula, mode="eval").body


class Notation(NamedTuple):
    """One way to write mathematics. The strings are templates for `%`."""

    name: Callable[[str], str]
    sign: Callable[[str], str]
    number: Callable[[str], str]
    brackets: str
    test: str  # 1 if it holds, else 0
    power: str
    fraction: str
    call: str
    partial: str
    d: str  # the ∂ itself
    order: Callable[[str, int], str]  # a ∂ or a variable that occurs several times
    side: str  # which operand a local derivative goes through
    attribute: str
    flat: bool = False  # fractions and powers stay on the line, so their parts need brackets


def _mathml_number(text: str) -> str:
    digits, _, exponent = text.replace("-", "−").partition("e")
    power = f"<msup><mn>10</mn><mn>{exponent}</mn></msup>"
    return f"<mrow><mn>{digits}</mn><mo>×</mo>{power}</mrow>" if exponent else f"<mn>{digits}</mn>"


TEXT = Notation(
    name=str,
    sign=lambda sign: f" {sign} ",
    number=str,
    brackets="(%s)",
    test="[%s]",
    power="%s^%s",
    fraction="%s/%s",
    call="%s(%s)",
    partial="%s/%s",
    d="∂",
    order=lambda base, times: base + str(times).translate(SUPERSCRIPTS),
    side="%s[%s]",
    attribute="%s.%s",
    flat=True,
)
_BRACKETS = '<mrow><mo stretchy="false">(</mo>%s<mo stretchy="false">)</mo></mrow>'
MATHML = Notation(
    name=lambda text: f"<mi>{html.escape(text)}</mi>",
    sign=lambda sign: f"<mo>{html.escape(sign)}</mo>",
    number=_mathml_number,
    brackets=_BRACKETS,
    test=_BRACKETS.replace("(", "[").replace(")", "]"),
    power="<msup><mrow>%s</mrow><mrow>%s</mrow></msup>",
    fraction="<mfrac><mrow>%s</mrow><mrow>%s</mrow></mfrac>",
    call=f'<mi mathvariant="normal">%s</mi>{_BRACKETS}',
    partial="<mfrac><mrow>%s</mrow><mrow>%s</mrow></mfrac>",
    d='<mi mathvariant="normal">∂</mi>',
    order=lambda base, times: f"<msup>{base}<mn>{times}</mn></msup>",
    side="<msub><mrow>%s</mrow><mtext>%s</mtext></msub>",
    attribute="%s<mtext>.%s</mtext>",
)


def write(maths: Maths, way: Notation, needed: int = SUM) -> str:
    """In brackets, if it holds together less tightly than `needed`.

    A gap is left for the page to fill with a name or a number, so it says what is needed there.
    """
    if maths.kind == "gap":
        return f'<mrow data-slot="{maths.text}" data-needs="{needed}"></mrow>'
    written = _bare(maths, way)
    return written if strength(maths, way) >= needed else way.brackets % written


def strength(maths: Maths, way: Notation) -> int:
    kind, text, parts = maths
    if kind == "name":  # even alone in a sum, it is one thing
        return ATOM if is_one_symbol(text) or symbol_of(text) else -1
    if kind == "number":
        return NEGATIVE if text[0] == "-" else PRODUCT if "e" in text else ATOM
    if kind == "product" or (kind == "fraction" and way.flat):
        return NEGATIVE if strength(parts[0], way) == NEGATIVE else PRODUCT
    tight = {
        "sum": SUM,
        "negative": NEGATIVE,
        "fraction": PRODUCT,
        "power": POWER,
        "partial": PRODUCT,
        "equation": SUM,
    }
    return tight.get(kind, ATOM)


def _bare(maths: Maths, way: Notation) -> str:
    kind, text, parts = maths

    def each(*needs: int) -> tuple[str, ...]:
        """The last need is that of all the further parts."""
        return tuple(
            write(part, way, needs[min(n, len(needs) - 1)]) for n, part in enumerate(parts)
        )

    match kind:
        case "name" | "code":
            return way.name(text)
        case "number":
            return way.number(text)
        case "dots":
            return way.sign("…").strip()
        case "call":
            safe = html.escape(text) if way is MATHML else text
            return way.call % (safe, way.sign(",").lstrip().join(each(-1)))
        case "test":
            return way.test % way.sign(text).join(each(SUM))
        case "sum":
            return way.sign(text).join(each(SUM, PRODUCT))
        case "negative":
            return way.sign(text).strip() + each(PRODUCT)[0]
        case "product":
            return way.sign(text).join(each(NEGATIVE, PRODUCT))
        case "fraction":
            return way.fraction % (each(NEGATIVE, POWER) if way.flat else each(-1))
        case "power":
            return way.power % each(_as_a_base(parts[0]), ATOM if way.flat else -1)
        case "partial":
            needs = (_as_a_base(part) if parts[1:].count(part) > 1 else ATOM for part in parts[1:])
            of, *by = each(ATOM, *needs)
            return write_partial(of, [way.side % (by[0], text)] if text else by, way)
        case "equation":
            left, *sides = each(-1)
            return left + way.sign(text) + way.sign("=").join(sides)
    return way.attribute % (*each(ATOM), text)


def _as_a_base(part: Maths) -> int:
    """What is needed under an exponent. Without brackets, the square of h#2 would look like h#4."""
    return ATOM + (part.kind == "name" and "#" in part.text)


def write_partial(of: str, by: list[str], way: Notation) -> str:
    """A derivative whose parts are written already."""

    def repeated(base: str, times: int) -> str:
        return base if times == 1 else way.order(base, times)

    below = (way.d + repeated(each, len(list(run))) for each, run in itertools.groupby(by))
    return way.partial % (repeated(way.d, len(by)) + of, "".join(below))
