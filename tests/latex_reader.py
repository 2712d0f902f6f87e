"""Reading a derivation as a student would: every symbol is looked up, and every row worked out."""

import math
import re

_FUNCTIONS = {name: getattr(math, name) for name in ("exp", "log", "sin", "cos", "tan", "tanh")}
_FUNCTIONS |= {"arctan": math.atan, "max": max, "min": min, "ReLU": lambda x: max(x, 0)}
_FUNCTIONS |= {"sigmoid": lambda x: 1 / (1 + math.exp(-x)), "sech": lambda x: 1 / math.cosh(x)}
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_SYMBOL = (
    rf"(?:\\(?:dot|hat|text|mathrm){_GROUP}|\\(?:theta|lambda)|[A-Za-z])"
    r"(?:_\{[^{}]*\})?(?:\^\{\(\d+\)\})?"
)
_DERIVATIVE = rf"\\frac(?=\{{(?:\{{?\\partial|\\mathrm\{{d\}})){_GROUP}{_GROUP}"
_TOKEN = re.compile(
    rf"(?P<derivative>{_DERIVATIVE})|\\operatorname\{{(?P<operator>\w+)\}}|(?P<test>\\mathbf\{{1\}})"
    rf"|(?P<symbol>{_SYMBOL})|\\(?P<command>[a-z]+)|(?P<number>[\d.]+)|(?P<sign>\S)"
)


def equations(latex):
    """Each is a list of its sides."""
    body = re.sub(
        r"\\(begin|end)\{align(ed|\*)\}|\\allowdisplaybreaks|\\left|\\right|\\,|&\\quad|&",
        " ",
        latex,
    )
    rows = []
    for row in re.split(r"\\\\(?:\[[\d.]+ex\])?|, \\quad", body):
        if re.match(r"\s*([-+=]|\\approx|\\cdot)", row):
            rows[-1] += row
        else:
            rows.append(row)
    return [[side.strip() for side in re.split(r"=|\\approx", row)] for row in rows]


class Reader:
    """A symbol must be defined above its first use. A derivative may be worked out further down."""

    def __init__(self, latex):
        self.equations = equations(latex)
        self.formulas = {}
        for left, *sides in self.equations:
            for match in _TOKEN.finditer(" ".join([left, *sides])):
                used = [match["symbol"]] if match.start() else []
                inside = re.sub(r"\\frac|\\partial|\\mathrm\{d\}", " ", match["derivative"] or "")
                for symbol in filter(None, used + re.findall(_SYMBOL, inside)):
                    assert symbol in self.formulas or symbol == left, f"{symbol} is not defined"
            plain = [side for side in sides if not re.fullmatch(_DERIVATIVE, side)]
            self.formulas.setdefault(left, (plain or sides)[0])
            if plain and len(plain) < len(sides):
                self.formulas.setdefault(sides[0], left)

    def value(self, side):
        tokens = [(match.lastgroup, match[match.lastgroup]) for match in _TOKEN.finditer(side)]
        result = self._sum(tokens)
        assert not tokens, f"{tokens} is left over in {side}"
        return result

    def _sum(self, tokens):
        total = 0.0
        while tokens and tokens[0][1] not in (")", "}", "]", ",", ">", "<"):
            sign = -1 if tokens[0][1] == "-" else 1
            if tokens[0][1] in "+-":
                tokens.pop(0)
            total += sign * self._product(tokens)
        return total

    def _product(self, tokens):
        result = self._power(tokens)
        while tokens and tokens[0][1] not in ("+", "-", ")", "}", "]", ",", ">", "<"):
            if tokens[0][1] == "/":
                tokens.pop(0)
                result /= self._power(tokens)
                continue
            if tokens[0][1] in ("cdot", "times"):
                tokens.pop(0)
            result *= self._power(tokens)
        return result

    def _power(self, tokens):
        base = self._atom(tokens)
        if tokens and tokens[0][1] == "^":
            tokens.pop(0)
            return base ** self._atom(tokens)
        return base

    def _atom(self, tokens):
        kind, text = tokens[0]
        if text in "({":
            return self._bracketed(tokens)[0]
        tokens.pop(0)
        if kind in ("symbol", "derivative"):
            return self.value(self.formulas[text])
        if kind == "number":
            return float(text)
        if kind == "test":
            is_above = next(sign for _, sign in tokens if sign in "<>") == ">"
            a, b = self._bracketed(tokens)
            return float(a > b if is_above else a < b)
        if text == "frac":
            return self._atom(tokens) / self._atom(tokens)
        if text in ("pi", "sqrt"):
            return math.pi if text == "pi" else math.sqrt(self._atom(tokens))
        power = [tokens.pop(0) for _ in range(2)] and 2 if tokens[0][1] == "^" else 1
        return _FUNCTIONS[text](*self._bracketed(tokens)) ** power

    def _bracketed(self, tokens):
        parts = []
        while tokens.pop(0)[1] not in (")", "}", "]"):
            parts.append(self._sum(tokens))
        return parts
