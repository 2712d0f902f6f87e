"""Array rules in LaTeX: `dW = X.T @ dY` as ∂L/∂W = Xᵀ ∂L/∂Y, and its numbers as matrices."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence

from autograd.analysis import maths
from autograd.analysis.arrays.cards import Card
from autograd.analysis.arrays.naming import bracketed
from autograd.analysis.arrays.steps import Numbers, Rule, formula_of
from autograd.analysis.formatting import number
from autograd.analysis.graph import Graph
from autograd.analysis.maths import ATOM, NEGATIVE, POWER, PRODUCT, SUM
from autograd.analysis.symbols import symbols_of
from autograd.arrays.rules import LETTERS
from autograd.display.latex import writing
from autograd.display.latex.naming import free_letter
from autograd.display.latex.rows import Latex, aligned

MOST_ROWS, MOST_COLUMNS = 6, 4  # of a matrix whose numbers are written out
Written = tuple[str, int]  # LaTeX, and how tightly it holds together
_OWN_NAME = re.compile(r"""(?!(v|tmp)\d+$|.*\.T$)[\w.\[\]"']+""")
_SIGNS = {ast.Gt: ">", ast.Lt: "<", ast.GtE: r"\ge", ast.LtE: r"\le", ast.Eq: "="}


class Lettering:
    """The symbols of a graph's arrays. One that has only an expression for a name gets a letter.

    Beside a picture, each is called just what its card says.
    """

    def __init__(self, graph: Graph, as_on_cards: bool = False) -> None:
        cards = graph.arrays
        own = [card for card in cards if _OWN_NAME.fullmatch(card.name)]
        own = cards if as_on_cards else own
        lettered = symbols_of(card.name for card in own)
        letter = free_letter((card.name for card in own), "UVTM")
        others = [card for card in cards if card not in own]
        self.of = {
            card: writing.latex(writing.lettered(lettered[card.name]))
            if card.name in lettered
            else writing.text(bracketed(card.name))
            for card in own
        }
        for n, card in enumerate(others, 1):
            self.of[card] = writing.latex(writing.lettered(letter._replace(subscript=str(n))))
        self._root = self.of[cards[-1]]

    def gradient(self, card: Card) -> str:
        return rf"\frac{{\partial {self._root}}}{{\partial {self.of[card]}}}"

    def formula(self, card: Card) -> str:
        if code := formula_of(card):
            return self._code(code, card)
        operands = ", ".join(self.of[each] for each in card.inputs if each in self.of)
        return rf"\text{{from }} {operands}"

    def rule(self, rule: Rule) -> str:
        code, card = rule.code, rule.card
        return self._code(code, card) if code else rf"\text{{from }} {self.gradient(card)}"

    def _code(self, code: str, card: Card) -> str:
        names = {"out": (self.of[card], ATOM), "dout": (self.gradient(card), PRODUCT)}
        for letter, each in zip(LETTERS, card.inputs):
            if each.is_number:
                names[letter] = (
                    writing.latex(maths.constant(each.entries[0].data), PRODUCT),
                    PRODUCT,
                )
            else:
                names[letter] = self.of[each], ATOM
        numbers = {x for x, each in zip(LETTERS, card.inputs) if not each.shape}
        numbers |= set() if card.shape else {"out", "dout"}
        return _Writer(names, numbers).write(ast.parse(code, mode="eval").body)


class _Writer:
    """`numbers` are the names that stand for a single number, whose product needs no ⊙."""

    def __init__(self, names: Mapping[str, Written], numbers: set[str]) -> None:
        self._names, self._numbers = names, numbers

    def write(self, node: ast.expr, needed: int = SUM) -> str:
        written, strength = self._bare(node)
        return written if strength >= needed else rf"\left({written}\right)"

    def _is_number(self, node: ast.expr) -> bool:
        used = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
        return used.intersection(self._names) <= self._numbers

    def _bare(self, node: ast.expr) -> Written:
        match node:
            case ast.Name(id=name):
                return self._names.get(name, (r"\pi", ATOM))
            case ast.UnaryOp(operand=operand):
                return "-" + self.write(operand, PRODUCT), NEGATIVE
            case ast.Attribute(value=value):  # .T or .mT
                return rf"{{{self.write(value, ATOM)}}}^{{\top}}", POWER
            case ast.Compare(left=left, ops=[op], comparators=[right]):
                return (
                    rf"\mathbf{{1}}[{self.write(left)} {_SIGNS[type(op)]} {self.write(right)}]",
                    ATOM,
                )
            case ast.Subscript(value=value, slice=index):
                return self.write(value, ATOM) + writing.text(
                    f"[{ast.unparse(index).strip('()')}]"
                ), ATOM
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.Call():
                return self._call(node)
            case ast.Constant(value=int() | float() as x):
                return str(x), ATOM
        return writing.text(ast.unparse(node).strip("'")), ATOM  # a shape, or an einsum's letters

    def _arithmetic(self, node: ast.BinOp) -> Written:
        left, right = node.left, node.right
        match node.op:
            case ast.Add() | ast.Sub():
                sign = "+" if isinstance(node.op, ast.Add) else "-"
                return f"{self.write(left)} {sign} {self.write(right, PRODUCT)}", SUM
            case ast.Pow():
                power = (
                    self.write(right) if self._is_number(left) else rf"\odot {self.write(right)}"
                )
                return f"{{{self.write(left, ATOM)}}}^{{{power}}}", POWER
            case ast.Div():
                return f"{self.write(left, NEGATIVE)} / {self.write(right, POWER)}", NEGATIVE
            case ast.MatMult():
                return rf"{self.write(left, PRODUCT)} \, {self.write(right, PRODUCT)}", PRODUCT
        sign = r"\cdot" if self._is_number(left) or self._is_number(right) else r"\odot"
        return f"{self.write(left, NEGATIVE)} {sign} {self.write(right, PRODUCT)}", PRODUCT

    def _call(self, node: ast.Call) -> Written:
        function, arguments = node.func, [self.write(each) for each in node.args]
        if isinstance(function, ast.Attribute):
            name, arguments = function.attr, [self.write(function.value), *arguments]
        else:
            name = ast.unparse(function)
        axes = [ast.unparse(each.value) for each in node.keywords if each.arg == "axis"]
        below = "".join(f"_{{{writing.text(f'axis {each}')}}}" for each in axes)
        operator = r"\sum" if name == "sum" else rf"\mathop{{{writing.text(name)}}}\nolimits"
        return rf"{operator}{below}\left({', '.join(arguments)}\right)", ATOM


def matrix(numbers: Numbers) -> str:
    """Empty if it is too large to write out."""
    if not numbers.ndim:
        return writing.number(number(float(numbers)))
    rows = numbers.reshape(1, -1) if numbers.ndim == 1 else numbers
    if rows.ndim > 2 or not (0 < len(rows) <= MOST_ROWS and rows.shape[1] <= MOST_COLUMNS):
        return ""
    lines = (" & ".join(writing.number(number(x, 3)) for x in row) for row in rows.tolist())
    return r"\begin{pmatrix} " + r" \\ ".join(lines) + r" \end{pmatrix}"


def array_derivation(graph: Graph, rules: Sequence[Rule]) -> Latex:
    """The definitions, and then each rule with its shape and its numbers."""
    symbols = Lettering(graph)

    def result(numbers: Numbers) -> str:
        shape = r" \times ".join(map(str, numbers.shape))
        is_exact = all(number(x, 3) == number(x, 12) for x in numbers.ravel()[:99].tolist())
        written = matrix(numbers)
        relation = "=" if is_exact else r"\approx"
        return f"{relation} {written}" if written else rf"\in \mathbf{{R}}^{{{shape}}}"

    definitions = []
    for card in graph.arrays:
        formula = f"= {symbols.formula(card)} " if card.inputs else ""
        definitions.append(f"{symbols.of[card]} &{formula}{result(card.values(graph))}")
    backward = []
    for rule in rules:
        sign = "=" if rule.is_first else r"\mathrel{+}="
        backward.append(f"{symbols.gradient(rule.operand)} &{sign} {symbols.rule(rule)}")
        backward.append(f"&{result(rule.contribution)}")
    seed = [f"{symbols.gradient(graph.arrays[-1])} &= 1"]
    return aligned([definitions, seed + backward])
