"""Mathematics as a tree, and the three ways to write one: text, LaTeX and MathML.

Every part knows how tightly it holds together, so brackets appear exactly where they are needed.
"""

from __future__ import annotations

import ast
import functools
import html
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from autograd.analysis import formatting

SUM, NEGATIVE, PRODUCT, POWER, ATOM = range(5)  # from the loosest to the tightest

Kind = Literal[
    "name", "number", "gap", "dots", "call", "test", "sum", "negative", "product", "fraction",
    "power", "partial", "grad",
]  # fmt: skip


class Maths(NamedTuple):
    """`text` is a name, a number's digits, a gap's slot, a function, or the sign between parts."""

    kind: Kind
    text: str = ""
    parts: tuple[Maths, ...] = ()


DOTS = Maths("dots")
_SIMPLE = r"[^\W\d⁰¹²³⁴⁵⁶⁷⁸⁹](?:[^\W⁰¹²³⁴⁵⁶⁷⁸⁹]|[.′\[\]]|\[\"[^\"]*\"\])*"


def name(text: str) -> Maths:
    return Maths("name", formatting.printable(text, 60))


def number(x: float, digits: int = 4) -> Maths:
    return Maths("number", formatting.number(x, digits))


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
                return letters.get(letter) or name("π")
            case ast.Constant(value=int() | float() as constant):
                return number(constant, 15)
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
    number: str
    brackets: str
    test: str  # 1 if it holds, else 0
    power: str
    fraction: str
    call: str
    partial: str
    side: str  # which operand a local derivative goes through
    grad: str
    flat: bool = False  # fractions and powers stay on the line, so their parts need brackets


_LATEX_SIGNS = {"·": r"\cdot", "−": "-", "≤": r"\le", "…": r"\cdots"}
_LATEX_ESCAPES = {c: f"\\{c}" for c in "#$%&_{} "}
_LATEX_ESCAPES |= {"\\": r"\backslash{}", "^": r"{}^\wedge{}", "~": r"{\sim}", "'": r"\text{'}"}


def _latex_name(name: str) -> str:
    def character(c: str) -> str:
        greek = re.fullmatch(r"GREEK SMALL LETTER (?!OMICRON)(\w+)", unicodedata.name(c, ""))
        if greek:
            return f"{{\\{greek[1].lower().replace('lamda', 'lambda')}}}"
        return _LATEX_ESCAPES.get(c, c) if c.isascii() else rf"\text{{{c}}}"

    spelled = "".join(map(character, name))
    return spelled if len(name) == 1 else rf"\mathit{{{spelled}}}"


TEXT = Notation(
    name=str,
    sign=lambda sign: f" {sign} ",
    number="%s",
    brackets="(%s)",
    test="[%s]",
    power="%s^%s",
    fraction="%s/%s",
    call="%s(%s)",
    partial="∂%s/∂%s",
    side="%s[%s]",
    grad="%s.grad",
    flat=True,
)
LATEX = Notation(
    name=_latex_name,
    sign=lambda sign: f" {_LATEX_SIGNS.get(sign, sign)} ",
    number="%s",
    brackets=r"\left(%s\right)",
    test=r"\left[%s\right]",
    power="{%s}^{%s}",
    fraction=r"\frac{%s}{%s}",
    call=r"\operatorname{%s}\left(%s\right)",
    partial=r"\frac{\partial %s}{\partial %s}",
    side=r"{%s}_{\text{%s}}",
    grad=r"%s.\mathrm{grad}",
)
_BRACKETS = '<mrow><mo stretchy="false">(</mo>%s<mo stretchy="false">)</mo></mrow>'
_D = '<mrow><mi mathvariant="normal">∂</mi>%s</mrow>'
MATHML = Notation(
    name=lambda text: f"<mi>{html.escape(text)}</mi>",
    sign=lambda sign: f"<mo>{html.escape(sign)}</mo>",
    number="<mn>%s</mn>",
    brackets=_BRACKETS,
    test=_BRACKETS.replace("(", "[").replace(")", "]"),
    power="<msup><mrow>%s</mrow><mrow>%s</mrow></msup>",
    fraction="<mfrac><mrow>%s</mrow><mrow>%s</mrow></mfrac>",
    call=f'<mi mathvariant="normal">%s</mi>{_BRACKETS}',
    partial=f"<mfrac>{_D}{_D}</mfrac>",
    side="<msub><mrow>%s</mrow><mtext>%s</mtext></msub>",
    grad="%s<mtext>.grad</mtext>",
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
    if kind == "name":
        return ATOM if is_one_symbol(text) else -1  # even alone in a sum, it is one thing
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
        case "name":
            return way.name(text)
        case "number":
            return way.number % text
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
            return way.power % each(ATOM, ATOM if way.flat else -1)
        case "partial":
            of, by = each(ATOM)
            return way.partial % (of, way.side % (by, text) if text else by)
    return way.grad % each(ATOM)
