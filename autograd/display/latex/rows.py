"""Setting equations in the rows of an `aligned` environment, none of them wider than a page."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence

from autograd.analysis import maths
from autograd.analysis.formatting import number
from autograd.analysis.maths import PRODUCT, Maths
from autograd.display.latex.writing import latex

WIDEST = 48  # characters to the right of the = sign, in a document with LaTeX's usual margins
HALF_A_PAGE = 20  # rows
Side = tuple[str, Maths]  # a relation, and what follows it


class Latex(str):
    """LaTeX for a math environment. As the last expression of a notebook's cell, it is typeset."""

    def displayed(self) -> str:
        """The same as an environment of its own, which can run over a page break if it is long."""
        whole = self.replace("{aligned}", "{align*}")
        return "\\allowdisplaybreaks\n" * (self.count("\n") > HALF_A_PAGE) + whole

    def _repr_latex_(self) -> str:
        return f"$$\n{self}\n$$"


def aligned(blocks: Iterable[Sequence[str]]) -> Latex:
    """Blocks of rows, with a gap after each, and a smaller one after a row with fractions."""
    rows, gaps = list[str](), list[str]()
    for block in filter(None, blocks):
        rows += block
        gaps += ["[1ex]" * (r"\frac" in row) for row in block[:-1]] + ["[2.5ex]"]
    lines = [*(rf"  {row} \\{gap}" for row, gap in zip(rows[:-1], gaps)), f"  {rows[-1]}"]
    return Latex("\n".join([r"\begin{aligned}", *lines, r"\end{aligned}"]))


def valued(x: float) -> Side:
    """`= 0.5`, or `≈ 0.7064` if the number is rounded."""
    is_exact = not math.isfinite(x) or math.isclose(float(number(x, 6)), x, rel_tol=1e-12)
    return ("=", maths.number(x, 6)) if is_exact else (r"\approx", maths.number(x))


def equation(left: Maths, *sides: Side) -> list[str]:
    """A side that only repeats the one before is left out. A long sum goes on in the next row."""
    rows, before = [f"{latex(left)} &"], latex(left)
    for relation, side in sides:
        if before == (before := latex(side)):
            continue
        is_first = rows[-1].endswith("&")
        if not is_first and _width(rows[-1].partition("&")[2] + before) > WIDEST:
            rows.append("&")
        first, *rest = _pieces(side)
        rows[-1] += f"{' ' * (not rows[-1].endswith('&'))}{relation} {first}"
        for piece in rest:
            if _width(rows[-1].partition("&")[2] + piece) > WIDEST:
                rows.append(r"&\quad")
            rows[-1] += f" {piece}"
    return [] if rows[-1].endswith("&") else rows


def listed(equations: Iterable[list[str]]) -> list[str]:
    """Short equations of one row each, side by side."""
    rows: list[str] = []
    for (each,) in equations:
        beside = r", \quad " + each.replace("&", "", 1) if r"\&" not in each else ""
        if rows and beside and _width(rows[-1] + beside) <= WIDEST:
            rows[-1] += beside
        else:
            rows.append(each)
    return rows


def _pieces(side: Maths) -> list[str]:
    """A sum's terms, each but the first with its sign. A long product breaks at its factors."""
    if side.kind == "sum":
        sign = "-" if side.text == "−" else "+"
        return [*_pieces(side.parts[0]), *(f"{sign} {latex(x, PRODUCT)}" for x in side.parts[1:])]
    if side.kind == "product" and _width(latex(side)) > WIDEST:
        rest = (rf"\cdot {latex(each, PRODUCT)}" for each in side.parts[1:])
        return [latex(side.parts[0], maths.NEGATIVE), *rest]
    return [latex(side)]


def _width(written: str) -> int:
    """About how many characters wide some LaTeX is. A fraction counts for its longer half."""
    written = re.sub(
        r"\\(left|right|mathrm|mathop|operatorname|text|hat|dot|mathbf)\b", "", written
    )
    written = re.sub(r"\\(quad|cdot|times|approx)|[-+=]", "..", written)
    written = re.sub(
        r"[_^]\{([^{}]*)\}", r"\1", re.sub(r"\\(?!frac)([a-z]{1,4})\b", r"\1", written)
    )
    written = re.sub(r"\\(?!frac)[A-Za-z]+", ".", written)
    innermost = re.compile(r"\\frac\{([^{}]*)\}\{([^{}]*)\}|(?<!\\frac)(?<!\})\{([^{}]*)\}")
    changes = 1
    while changes:
        written, changes = innermost.subn(lambda m: max(m.groups(""), key=len), written)
    return len(re.sub(r"[\s{}&\\]", "", written))
