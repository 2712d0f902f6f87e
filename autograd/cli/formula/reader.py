"""Reading a formula as people type it, with the values of its variables."""

from __future__ import annotations

import linecache
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from autograd.analysis.draws import Range
from autograd.cli.formula import matrices
from autograd.cli.formula.parser import FILE, Parser
from autograd.cli.formula.tokens import FormulaError, Token, plain
from autograd.engine import Value


@dataclass(frozen=True)
class Formula:
    root: Value
    variables: dict[str, Any]  # each a Value, or an array of them
    ranges: dict[str, Range]  # for those that were given one, by the same names

    @property
    def leaves(self) -> dict[str, Value]:
        """Each variable's leaf, or the leaves of its entries, by their labels."""
        every = (leaf for each in self.variables.values() for leaf in matrices.entries_of(each))
        return {leaf.label: leaf for leaf in every}


def read_formula(
    text: str,
    assignments: Sequence[str],
    ranges: bool = False,
    ask: Callable[[str], Any] | None = None,
) -> Formula:
    """The graph of `text`, at values such as `["x=2", "y=pi/2"]`.

    With `ranges`, a value may be `x=-2..2`. Its leaf then holds the upper end. `ask` gives the
    number of a variable that has none, which is otherwise a mistake.
    """
    variables, ends = _read_values(" ".join(assignments), ranges)
    reader = Parser(text, variables, ask)
    root = reader.formula()
    # The tools find a node's source through linecache, as they do for a notebook's cells.
    linecache.cache[FILE] = (len(text), None, [f"{line}\n" for line in text.split("\n")], FILE)
    return Formula(root, reader.variables, ends)


def read_number(text: str) -> Any:
    """A number, a matrix, or arithmetic on those.

    >>> read_number("−3/2")
    -1.5
    """
    return Parser(f"x={text}", {}).value()[1]


def _read_values(text: str, ranges: bool) -> tuple[dict[str, Any], dict[str, Range]]:
    variables: dict[str, Any] = {}
    ends: dict[str, Range] = {}
    heads = list(re.finditer(r"(?:^|(?<=[\s,;]))([^\s,;=]+)\s*=", plain(text)))
    stray = text[: heads[0].start()] if heads else text
    if stray.strip():
        raise FormulaError(
            "expected values such as x=2. If this is part of the formula, quote the formula",
            *(text, 0, len(stray.rstrip())),
        )
    for head, end in zip(heads, [*(each.start() for each in heads[1:]), len(text)]):
        piece = text[head.start() : end]
        piece = piece[: len(plain(piece).rstrip(" ,;"))]
        if ranges:
            name, span = _read_range(piece)
            ends[name.text], number = span, span[1]
        elif ".." in piece:
            raise FormulaError(
                "only `worksheet` takes a range. Give one value", piece, 0, len(piece)
            )
        else:
            name, number = Parser(piece, {}).value()
        if name.text in variables:
            raise FormulaError(f"{name.text} is given a value twice", text, *head.span(1))
        variables[name.text] = matrices.variable(number, piece[name.start : name.end])
    return variables, ends


def _read_range(piece: str) -> tuple[Token, Range]:
    """`x=-2..2`, or `x=2` for a range of one number."""

    def refuse(message: str, place: re.Match[str]) -> NoReturn:
        raise FormulaError(f"{message}. A range is written as in x=-2..2", piece, *place.span())

    spelled = plain(piece)
    if dots := re.search(r"\.{3,}|\.\..*\.\.", spelled):
        refuse("ambiguous: there are too many dots", dots)
    if dash := re.search(r"(?<==)(?!.*\.\.)\s*-?[\d.]+\s*-\s*[\d.]+$", spelled):
        refuse("ambiguous: this could be a range or a subtraction", dash)
    if other := re.search(r"(?<=\d)\s*(:|~|to\b|,(?=\s*-?[\d.]+\s*[])]))", spelled):
        refuse("expected two dots here", other)
    dots = re.search(r"\.\.|…|‥", spelled)
    name, first = Parser(piece[: dots.start()] if dots else piece, {}).value()
    if matrices.has_axes(first):
        raise FormulaError("a worksheet takes single numbers, and no matrix", piece, 0, len(piece))
    last = first
    if dots:
        last = Parser(piece[: spelled.index("=") + 1] + piece[dots.end() :], {}).value()[1]
        if not math.isfinite(last - first):
            refuse("both ends must be finite", dots)
    return name, (min(first, last), max(first, last))
