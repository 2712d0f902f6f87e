"""Mathematics and text in LaTeX. It needs only amsmath, so MathJax and KaTeX can read it too."""

from __future__ import annotations

import itertools
import re
import unicodedata

from autograd.analysis import maths
from autograd.analysis.formatting import printable
from autograd.analysis.maths import ATOM, NEGATIVE, POWER, PRODUCT, SUM, Maths
from autograd.analysis.symbols import ACCENTS, GREEK, Symbol, symbol_of

_CAPITALS = "ALPHA BETA EPSILON ZETA ETA IOTA KAPPA MU NU OMICRON RHO TAU CHI"
_LOOKALIKES = {f"CAPITAL LETTER {name}": x for name, x in zip(_CAPITALS.split(), "ABEZHIKMNOPTX")}
_LOOKALIKES["SMALL LETTER OMICRON"] = "o"
_GREEK = {letter: f"\\{name}" for name, letter in GREEK.items()}
_GREEK |= {"ε": r"\varepsilon", "φ": r"\varphi", "ϵ": r"\epsilon", "ϕ": r"\phi"}
_GREEK |= {"ς": r"\varsigma", "ϑ": r"\vartheta", "ϱ": r"\varrho", "ϖ": r"\varpi", "ℓ": r"\ell"}
_GREEK |= {"Υ": r"\Upsilon", "∇": r"\nabla", "µ": r"\mu"}
# TeX has no commands for the Greek letters that look like Latin ones.
_GREEK |= {unicodedata.lookup(f"GREEK {name}"): latin for name, latin in _LOOKALIKES.items()}
_SIGNS = {"·": r"\cdot", "×": r"\times", "−": "-", "≤": r"\le", "+=": r"\mathrel{+}="}
# How each character that is not a Latin letter or a digit stays itself among mathematics.
_CHARACTERS = (
    {c: f"\\{c}" for c in "#$%&_{} "}
    | {c: f"{{{c}}}" for c in "+=<>*/,:;|!?@"}
    | {c: rf"\text{{{c}}}" for c in "-'`"}
    | {c: f"{{{command}}}" for c, command in (_GREEK | _SIGNS).items()}
    | {"\\": r"{\backslash}", "^": r"{{}^{\wedge}}", "~": r"{\sim}", '"': r'\texttt{"}'}
    | {"÷": r"{\div}", "…": r"{\ldots}", "∂": r"{\partial}", "→": r"{\to}", "′": "{{}'}"}
    | {c: f"{{{{}}_{n}}}" for n, c in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {c: f"{{{{}}^{n}}}" for n, c in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
)
_FUNCTIONS = {
    name: f"\\{name}" for name in ["exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh"]
}
_FUNCTIONS |= {"asin": r"\arcsin", "acos": r"\arccos", "atan": r"\arctan", "Σ": r"\sum"}
_FUNCTIONS |= {"maximum": r"\max", "minimum": r"\min", "relu": r"\operatorname{ReLU}"}
_FUNCTIONS |= {name: rf"\operatorname{{{name}}}" for name in ("sigmoid", "softplus", "erf", "sign")}
_FUNCTIONS |= {"sech2": r"\operatorname{sech}^2"}
# Operations that a textbook has no name for.
_SPELLED_OUT = {
    "expm1": "exp(a) - 1",
    "log1p": "log(1 + a)",
    "step": "a > 0",
    "share": "(a > b) + equal(a, b) / 2",
}
_WORD = re.compile(r"(\\dot\{)?\\(mathrm|text)")
_WAY = maths.TEXT._replace(
    partial=r"\frac{%s}{%s}",
    d=r"\partial ",
    order=lambda base, n: f"{{{base.strip()}}}^{{{n}}}",
    flat=False,
)


def text(words: str, font: str = "mathrm") -> str:
    r"""Any text, upright, for use among mathematics.

    >>> print(text("50% of_it"))
    \mathrm{50\%\ of\_it}
    """
    if font == "mathrm" and re.fullmatch("[A-Za-z0-9 .]+", words):
        return rf"\text{{{words}}}"  # which takes the document's font, as on a slide
    runs = itertools.groupby(words, lambda c: c.isascii() or c in _CHARACTERS)
    spelled = (
        "".join(_CHARACTERS.get(c, c) for c in run) if is_known else rf"\text{{{''.join(run)}}}"
        for is_known, run in runs
    )
    return rf"\{font}{{{''.join(spelled)}}}"


def symbol(base: str, scripts: str = "") -> Maths:
    """Finished LaTeX as part of a tree. Its `scripts` stay apart, so that a dot can go on top."""
    return Maths("symbol", base, (Maths("symbol", scripts),))


def lettered(found: Symbol, above: str = "") -> Maths:
    letter = _GREEK.get(found.letter, found.letter)
    accent = {mark: name for name, mark in ACCENTS.items()}.get(found.accent)
    index = "".join(f"{{{_GREEK[c]}}}" if c in _GREEK else c for c in found.subscript)
    above = r"\prime" * found.primes + above
    scripts = f"_{{{index}}}" * bool(index) + f"^{{{above}}}" * bool(above)
    return symbol(rf"\{accent}{{{letter}}}" if accent else letter, scripts)


def by_itself(name: str) -> Maths:
    """The symbol for a name that has no others beside it to be confused with."""
    found = symbol_of(name)
    return lettered(found) if found else symbol(text(printable(name, 60)))


def dotted(written: Maths) -> Maths:
    """A symbol's tangent, as forward mode writes it."""
    return written._replace(text=rf"\dot{{{written.text}}}")


def number(digits: str) -> str:
    r"""
    >>> print(number("1e-8"), number("-2.5e6"), number("-inf"))
    10^{-8} -2.5 \times 10^{6} -\infty
    """
    if not digits[-1].isdigit():
        return digits.replace("inf", r"\infty").replace("NaN", r"\mathrm{NaN}")
    mantissa, _, exponent = digits.partition("e")
    factor = {"1": "", "-1": "-"}.get(mantissa, rf"{mantissa} \times ")
    return f"{factor}10^{{{exponent}}}" if exponent else digits


def latex(part: Maths, needed: int = SUM) -> str:
    """In brackets, if it holds together less tightly than `needed`."""
    if part.kind == "call" and part.text in _SPELLED_OUT:
        part = maths.parse(_SPELLED_OUT[part.text], dict(zip("ab", part.parts)))
    if part.kind == "product" and needed == PRODUCT:  # a + (−2)·b, and not a + (−2·b)
        return _product(part.parts, f" {_SIGNS[part.text]} ", first_needs=PRODUCT)
    written = _bare(part)
    strength = ATOM if part.kind == "name" else maths.strength(part, _WAY)
    return written if strength >= needed else _bracketed(written)


def _bracketed(inside: str, left: str = "(", right: str = ")") -> str:
    is_tall = r"\frac" in inside or r"\begin" in inside
    return rf"\left{left}{inside}\right{right}" if is_tall else left + inside + right


def _bare(part: Maths) -> str:
    kind, word, parts = part
    sign = f" {_SIGNS.get(word, word)} "
    match kind:
        case "symbol":
            return word + "".join(each.text for each in parts)
        case "code":
            return parts[0].text
        case "name":
            return _GREEK.get(word) or text(word)
        case "number":
            return number(word)
        case "dots":
            return r"\cdots"
        case "call":
            return _call(word, parts)
        case "test":
            return r"\mathbf{1}" + _bracketed(sign.join(map(latex, parts)), "[", "]")
        case "sum":
            return sign.join([latex(parts[0]), *(latex(each, PRODUCT) for each in parts[1:])])
        case "negative":
            return "-" + latex(parts[0], PRODUCT)
        case "product":
            return _product(parts, sign)
        case "fraction":
            return rf"\frac{{{latex(parts[0])}}}{{{latex(parts[1])}}}"
        case "power":
            return _power(*parts)
        case "partial":
            of, *by = (latex(each, ATOM) for each in parts)
            side = [rf"{{{by[0]}}}_{{{text(word)}}}"] if word else by
            return maths.write_partial(of, side, _WAY)
        case "equation":
            return latex(parts[0]) + sign + " = ".join(map(latex, parts[1:]))
    return f"{latex(parts[0], ATOM)}.{text(word)}"


def _call(function: str, parts: tuple[Maths, ...]) -> str:
    arguments = list(map(latex, parts))
    match function, arguments:
        case "sqrt", [x]:
            return rf"\sqrt{{{x}}}"
        case "abs", [x]:
            return rf"\left|{x}\right|"
        case "equal", [_, _]:
            return _bare(Maths("test", "=", parts))
        case "where", [test, a, b]:
            cases = rf"{a} & \text{{if }} {test} > 0 \\ {b} & \text{{otherwise}}"
            return rf"\left(\begin{{cases}} {cases} \end{{cases}}\right)"
    name = _FUNCTIONS.get(function) or rf"\mathop{{{text(function)}}}"
    return name + _bracketed(", ".join(arguments))


def _product(factors: tuple[Maths, ...], sign: str, first_needs: int = NEGATIVE) -> str:
    """Letters stand side by side. A dot keeps numbers, words and derivatives apart."""
    written = [latex(each, PRODUCT if n else first_needs) for n, each in enumerate(factors)]
    whole = written[0]
    for left, right in itertools.pairwise(written):
        has_word = _WORD.match(right) or (_WORD.search(left) and not left.endswith(")"))
        is_number = re.match(r"\(?-?(\d|\\infty)[^a-z()]*(\\times[^a-z()]*)?\)?$|\d|\\frac", right)
        needs_sign = (
            has_word
            or is_number
            or right.startswith(left)
            or r"\partial" in left
            or "dots" in left + right
        )
        is_call = re.match(r"\\mathop|\\operatorname", right) or left.endswith(")")
        whole += (sign if needs_sign else r" \, " if is_call else " ") + right
    return whole


def _power(base: Maths, exponent: Maths) -> str:
    written = latex(base, POWER + 1)
    if base.kind == "symbol" and "^" in base.parts[0].text:
        written = _bracketed(written)
    on_one_line = re.sub(r"\\frac\{(\d+)\}\{(\d+)\}$", r"\1/\2", latex(exponent))  # as in x^{-2/3}
    return f"{written}^{{{on_one_line}}}"
