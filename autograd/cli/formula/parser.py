"""The grammar of a formula, whose parser builds its graph. Nothing is passed to `eval`.

formula := step (";" step)*          step    := [name "="] sum
sum     := product (("+" | "-") product)*
product := signed (("*" | "/" | "@") signed | power)*        a bare power multiplies: 2x
signed  := ("+" | "-") signed | power
power   := atom [".T"] ["^" signed | superscript]
atom    := number | name | function "(" sum ("," sum)* ")" | "(" sum ")" | "|" sum "|"
           | "[" sum ("," sum)+ "]"

A name may end in indices, as `w[0][1]` does. `tokens.py` says which line breaks count as `;`.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any

from autograd import functions, ops
from autograd.analysis.names import is_short
from autograd.capture.engines.recognition import SYNONYMS
from autograd.cli.formula import matrices
from autograd.cli.formula.tokens import FormulaError, Token, tokenize, with_indices
from autograd.engine import Value
from autograd.functions import call
from autograd.origin import Position, set_origin

LONGEST = 10_000  # characters: more than anyone types, and still quick to read at every keystroke
DEEPEST = 100  # brackets, signs and powers inside one another, short of Python's recursion limit
FILE = "formula"

_FUNCTIONS = {name: op for name, op in ops.TABLE.items() if op.formula and name in vars(functions)}
_FUNCTIONS |= {"abs": ops.ABS, "pow": ops.POW} | SYNONYMS
_CONSTANTS = {"e": math.e, "pi": math.pi, "π": math.pi, "inf": math.inf, "nan": math.nan}
_OPERATORS = {"+": ops.ADD, "-": ops.SUB, "*": ops.MUL, "/": ops.DIV}
_CLOSERS = {"(": ")", "[": "]", "{": "}", "|": "|"}


class Parser:
    """A recursive-descent parser with a method for each line of the grammar above."""

    def __init__(
        self, text: str, variables: dict[str, Any], ask: Callable[[str], Any] | None = None
    ) -> None:
        if len(text) > LONGEST:
            raise ValueError(f"a formula can have {LONGEST:,} characters, got {len(text):,}")
        self.text, self.tokens, self.at = text, with_indices(tokenize(text), _FUNCTIONS), 0
        self.variables, self.ask = dict(variables), ask
        self.known: dict[str, Any] = dict(variables)
        self.used: set[str] = set()
        self.heads: dict[str, list[str]] = {}  # `(x, y)`, for a step written as `f(x, y) = …`
        self.depth = 0
        self.in_bars = False

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self, *signs: str) -> Token | None:
        if self.next.kind == "sign" and self.next.text in signs:
            self.at += 1
            return self.tokens[self.at - 1]
        return None

    def error(self, message: str, token: Token | None = None) -> FormulaError:
        token = token or self.next
        return FormulaError(message, self.text, token.start, token.end)

    def node(self, op: ops.Op | str, first: Token, *operands: Any, **options: Any) -> Any:
        """Apply `op`, and give the node the text from `first` to here as its source."""
        start, end, since = first.start, self.tokens[self.at - 1].end, Value(0.0)
        if isinstance(op, ops.Op) and not any(map(matrices.has_axes, operands)):
            result = call(op, *operands)
        else:
            try:
                result = matrices.operate(op, operands, **options)
            except (ValueError, IndexError, OverflowError) as error:
                raise self.error(str(error), first._replace(end=end)) from None
        if matrices.is_variable(result):
            (line, column), (end_line, end_column) = self.point(start), self.point(end)
            matrices.place(result, since, Position(FILE, line, end_line, column, end_column))
            written = re.sub(r"[\s\\]*\n\s*", " ", self.text[start:end])
            matrices.label(result, written if is_short(written) else "")
        return result

    def point(self, at: int) -> tuple[int, int]:
        """The line and column of a character."""
        margin = self.text.rfind("\n", 0, at) + 1
        return self.text.count("\n", 0, at) + 1, len(self.text[margin:at].encode())

    def value(self) -> tuple[Token, Any]:
        """`name = constant`."""
        name = self.next
        self.at += 1
        if name.kind != "name" or not self.take("="):
            raise self.error("expected a name and its value, such as x=2", name)
        number = self.sum()
        if self.next.text == ",":
            raise self.error("one value is expected. Write decimals with a point, as in 2.5")
        self.expect_end()
        assert not isinstance(number, Value)
        return name, number

    def formula(self) -> Value:
        root: Any = None
        while self.next.kind != "end":
            if not self.take(";"):
                root = self.step()
                if not self.take(";"):
                    self.expect_end()
        if root is None:
            raise self.error("the formula is empty")
        is_named = any(root is each for each in self.known.values())
        if matrices.has_axes(root):
            if root.size != 1:
                shape = "×".join(map(str, root.shape))
                message = f"the result has the shape {shape}, and a gradient is that of one number"
                raise self.error(f"{message}. End with a step such as L = sum(…)")
            root = root.as_root()
        if not is_named:
            root.label = next((n for n in ("f", "out") if n not in self.known), "result")
        assert isinstance(root, Value)
        return root

    def expect_end(self) -> None:
        if self.next.text in (")", "]", "}"):
            raise self.error("this bracket was never opened")
        if self.next.text == ",":
            raise self.error("unexpected comma. Decimals take a point, and steps a semicolon")
        if self.next.kind != "end":
            raise self.error(f"expected an operator before {self.next.text!r}")

    def step(self) -> Any:
        first, name = self.next, self.step_name()
        result = self.sum()
        later = self.tokens[self.at : -1]
        if not name and self.next.text == ";" and any(token.text != ";" for token in later):
            message = "this step has no name, so it would be lost. Name it, or join it to the next"
            raise self.error(message, first._replace(end=self.tokens[self.at - 1].end))
        if not matrices.is_variable(result):
            result = matrices.variable(result, "")
            if name:  # `w = 3; …` declares a variable
                self.variables[name.text] = result
        elif matrices.has_axes(result) and not self.is_new(result):
            result = self.node("copy", first, result)
        elif name and self.is_known(result):  # `y = x` needs a node of its own
            result = +result
            set_origin(result, None)
        if name:
            if name.text in self.known and name.text not in self.used:
                raise self.error(f"{name.text} already has a value, which this would ignore", name)
            matrices.label(result, self.text[name.start : name.end])
            self.known[name.text] = result
        return result

    def is_new(self, array: Any) -> bool:
        """Whether this step has computed it. Otherwise its entries have other names to keep."""
        return matrices.is_computed(array) and not any(array is x for x in self.known.values())

    def is_known(self, result: Any) -> bool:
        """Whether it is a node that has a name already, as a step or as an entry of one."""
        return any(result is x for each in self.known.values() for x in matrices.entries_of(each))

    def step_name(self) -> Token | None:
        """Read `n =` or `f(x, y) =`, if the step starts that way."""
        name, ahead = self.next, self.at + 1
        if name.kind != "name":
            return None
        if self.tokens[ahead].text == "(" and name.text.lower() not in _FUNCTIONS:
            while self.tokens[ahead].text in ("(", ",") or self.tokens[ahead].kind == "name":
                ahead += 1
            if self.tokens[ahead].text != ")":
                return None  # as in sum(X, axis=0)
            ahead += 1
        if self.tokens[ahead].text != "=":
            return None
        self.heads[name.text] = [token.text for token in self.tokens[self.at + 1 : ahead]]
        self.at = ahead + 1
        return name

    def sum(self) -> Any:
        first, left = self.next, self.product()
        while sign := self.take("+", "-"):
            left = self.node(_OPERATORS[sign.text], first, left, self.product())
        return left

    def product(self) -> Any:
        first, left, divided = self.next, self.signed(), False
        while True:
            if sign := self.take("*", "/", "@"):
                right = self.signed()
                if sign.text == "*" and self.text[sign.start] not in "*＊":  # a dot or a cross
                    self.refuse_two_arrays(left, right, sign)
                left = self.node(_OPERATORS.get(sign.text, "@"), first, left, right)
                divided = sign.text == "/"
            elif not self.factor_follows():
                return left
            elif divided:
                raise self.error("ambiguous: is this above or below the line? Add brackets or a *")
            else:
                second, right = self.next, self.power()
                self.refuse_two_arrays(left, right, second)
                left = self.node(ops.MUL, first, left, right)

    def refuse_two_arrays(self, left: Any, right: Any, place: Token) -> None:
        if matrices.has_axes(left) and matrices.has_axes(right):
            raise self.error("ambiguous: write @ for a matrix product, or * by entry", place)

    def factor_follows(self) -> bool:
        bar = self.next.text == "|" and not self.in_bars
        return bar or self.next.kind == "name" or self.next.text in ("(", "[", "{", "√")

    def go_deeper(self) -> None:
        self.depth += 1
        if self.depth > DEEPEST:
            raise self.error(f"a formula can be nested {DEEPEST} deep. Split it into named steps")

    def signed(self) -> Any:
        self.go_deeper()
        if sign := self.take("+", "-"):
            result = self.signed()
            result = self.node(ops.NEG, sign, result) if sign.text == "-" else result
        else:
            result = self.power()
        self.depth -= 1
        return result

    def power(self) -> Any:
        first, base = self.next, self.atom()
        while self.take(".T") or (matrices.has_axes(base) and self.raised_to_t()):
            base = self.node(".T", first, base)
        euler = first.text == "e" and not matrices.is_variable(base)
        exponent: Any
        if self.next.kind == "superscript":
            if not re.fullmatch(r"[-+]?\d+", self.next.text):
                raise self.error("a raised exponent must be a whole number. For others, use ^")
            exponent = float(self.next.text)
            self.at += 1
        elif self.take("^"):
            exponent = self.signed()
            last = self.tokens[self.at - 1]
            if self.factor_follows() and last.kind == "number" and last.end == self.next.start:
                raise self.error("ambiguous: is this in the exponent? Add brackets or a *")
        else:
            return base
        if euler:
            return self.node(ops.EXP, first, exponent)
        return self.node(ops.POW, first, base, exponent)

    def raised_to_t(self) -> bool:
        """Read the `^T` of `X^T`, unless T is a variable."""
        is_t = [token.text for token in self.tokens[self.at : self.at + 2]] == ["^", "T"]
        self.at += 2 * (is_t := is_t and "T" not in self.known)
        return is_t

    def listed(self) -> Any:
        """A vector, or a matrix by its rows. Inside one, a square bracket always starts a row."""
        opener, rows = self.next, list[Any]()
        self.at += 1
        self.go_deeper()
        while not rows or (self.take(",") and self.next.text != "]"):
            rows.append(self.listed() if self.next.text == "[" else self.sum())
        self.depth -= 1
        self.close(opener)
        try:
            return matrices.from_rows(rows)
        except ValueError as error:
            raise self.error(
                str(error), opener._replace(end=self.tokens[self.at - 1].end)
            ) from None

    def atom(self) -> Any:
        token = self.next
        if token.text == "[" and matrices.starts_a_list(self.tokens, self.at):
            return self.listed()
        if self.take(*_CLOSERS):
            outer, self.in_bars = self.in_bars, token.text == "|"
            inside = self.sum()
            self.close(token)
            self.in_bars = outer
            return self.node(ops.ABS, token, inside) if token.text == "|" else inside
        if self.take("√"):
            root = self.node(ops.SQRT, token, self.signed())
            if self.factor_follows() and self.tokens[self.at - 1].text != ")":
                raise self.error("ambiguous: is this under the root? Add brackets or a *")
            return root
        if token.kind not in ("number", "name"):
            found = "the formula ends" if token.kind == "end" else f"found {token.text!r}"
            raise self.error(f"expected a number, a name or a bracket, but {found}")
        self.at += 1
        if token.kind == "number":
            return float(token.text)
        taken = token.text in self.known or token.text in _CONSTANTS
        if not taken and token.text in matrices.FUNCTIONS and self.next.text == "(":
            opener, self.at = self.next, self.at + 1
            return self.matrix_function(token, opener, self.sum())
        if not taken and matrices.has_axes(self.known.get(token.text.partition("[")[0])):
            return self.entry(token)
        if self.ask and not (taken or token.text.lower() in _FUNCTIONS or self.next.text == "("):
            leaf = matrices.variable(self.ask(token.text), self.text[token.start : token.end])
            self.known[token.text] = self.variables[token.text] = leaf
        if token.text in self.known:
            self.used.add(token.text)
            self.after_variable(token)
            return self.known[token.text]
        if token.text.lower() in _FUNCTIONS:
            return self.function(token)
        if token.text in _CONSTANTS:
            return _CONSTANTS[token.text]
        raise self.error(self.unknown(token.text), token)

    def entry(self, name: Token) -> Any:
        """`W[0][1]`, or the row `W[0]`, where W is a matrix."""
        stem, *index = re.findall(r"[^][]+", name.text)
        self.used.add(stem)
        try:
            return self.known[stem][tuple(map(int, index))]
        except IndexError:
            shape = "×".join(map(str, self.known[stem].shape))
            raise self.error(
                f"{stem} has the shape {shape}, and indices start at 0", name
            ) from None

    def matrix_function(self, name: Token, opener: Token, operand: Any) -> Any:
        """As in `sum(X, axis=1, keepdims=True)`. `softmax` works along the rows, unless told."""
        options = {}
        while self.take(","):
            key = "axis"
            if self.tokens[min(self.at + 1, len(self.tokens) - 1)].text == "=":
                key, self.at = self.next.text, self.at + 2
            is_minus, word = (
                self.take("-"),
                {"True": "1", "False": "0"}.get(self.next.text, self.next.text),
            )
            if (
                key not in ("axis", "keepdims")[: 1 + (name.text != "softmax")]
                or not word.isdecimal()
            ):
                raise self.error("expected axis=0, axis=1, or for a sum or a mean keepdims=True")
            options[key], self.at = -int(word) if is_minus else int(word), self.at + 1
        self.close(opener)
        return self.node(name.text, name, operand, **options)

    def after_variable(self, name: Token) -> None:
        """A bracket after a name multiplies, so refuse one that was meant as a call or an index."""
        head = self.heads.get(name.text, [])
        ahead = [token.text for token in self.tokens[self.at : self.at + max(4, len(head))]]
        if head and ahead[: len(head)] == head:  # f(x) is just f
            self.at += len(head)
        elif head and ahead[0] == "(":
            raise self.error(
                f"{name.text} is a step, so it cannot be called with other arguments. "
                f"For a product, write {name.text}*(…)"
            )
        elif re.match(r"\[ (- )?\w+ \]|\( [01] \)", " ".join(ahead)):
            raise self.error(
                f"ambiguous: is this an index? Write {name.text}[0] with a whole number for a "
                "variable of its own, or add a * for a product"
            )

    def close(self, opener: Token) -> None:
        if not self.take(_CLOSERS[opener.text]):
            if self.next.kind == "end" or self.next.text == ";":
                raise self.error("this bracket is never closed", opener)
            raise self.error(f"expected an operator or {_CLOSERS[opener.text]!r}")

    def function(self, name: Token) -> Any:
        op, opener = _FUNCTIONS[name.text.lower()], self.take("(", "[", "{")
        if not opener:
            raise self.error(f"{name.text} needs brackets right after it: {name.text}(x)", name)
        outer, self.in_bars = self.in_bars, False
        arguments = [self.sum()]
        is_alone = (
            self.next.text == ")"
            or self.tokens[min(self.at + 1, len(self.tokens) - 1)].text == "axis"
        )
        if name.text in ("max", "min") and matrices.has_axes(arguments[0]) and is_alone:
            self.in_bars = outer
            return self.matrix_function(name, opener, arguments[0])
        while self.take(","):
            arguments.append(self.sum())
        self.close(opener)
        self.in_bars = outer
        while op in (ops.MAXIMUM, ops.MINIMUM) and len(arguments) > 2:
            inner = self.node(op, name, *arguments[:2])
            if isinstance(inner, Value):  # its text is not the whole call's
                pair = (
                    each.label if isinstance(each, Value) else f"{each:g}" for each in arguments[:2]
                )
                inner.label = f"{name.text}({', '.join(each or '…' for each in pair)})"
            arguments[:2] = [inner]
        if len(arguments) != len(op.derivatives):
            expected = f"{len(op.derivatives)} argument{'s' * (len(op.derivatives) > 1)}"
            raise self.error(f"{name.text} takes {expected}, got {len(arguments)}", name)
        return self.node(op, name, *arguments)

    def unknown(self, name: str) -> str:
        if self.next.text == "(" and len(name) > 1:
            known = ", ".join([*_FUNCTIONS, *matrices.FUNCTIONS])
            return f"unknown function {name}. There are: {known}"
        if self.next.text == "(" and self.ask:
            return f"{name} is not a known function. For a product, write {name}*(…)"
        if self.next.text == "(":
            return f"{name} is not a known function, and has no value. For a variable, add {name}=2"
        if (stem := name.partition("[")[0]) in self.known:
            return f"{name} is a variable of its own, apart from {stem}. Give it a value: {name}=2"
        if len(name) > 1 and all(letter in self.known for letter in name):
            return f"{name} has no value. For a product, write {'*'.join(name)}"
        return f"{name} has no value. Give it one after the formula, as in {name}=2"
