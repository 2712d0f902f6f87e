"""Splitting a formula into tokens, in whatever way it was typed or pasted."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Container
from typing import Literal, NamedTuple

from rich.cells import cell_len

from autograd.analysis.formatting import printable


class Token(NamedTuple):
    kind: Literal["number", "name", "sign", "superscript", "end"]
    text: str  # in its plain spelling
    start: int
    end: int


class FormulaError(ValueError):
    """A message, the text that it is about, and a mark under the place."""

    def __init__(self, message: str, text: str, start: int, end: int) -> None:
        left = max(text.rfind("\n", 0, start) + 1, start - 40)
        before = printable(text[left:start])
        marked = printable(text[start:end].partition("\n")[0], 60)
        after = printable(text[end:].partition("\n")[0], 40)
        mark = " " * cell_len(before) + "^" * max(1, cell_len(marked))
        super().__init__(f"{printable(message, 400)}\n  {before}{marked}{after}\n  {mark}")
        self.reason, self.start, self.end = printable(message, 400), start, end


_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
_SPELLINGS = {
    **dict.fromkeys("−–—‐‑", "-"),
    **dict.fromkeys("×·⋅∙∗•・", "*"),
    **dict.fromkeys("÷∕⁄", "/"),
    **dict.fromkeys("\u200b\ufeff\r", " "),
    **{"【": "[", "】": "]", "、": ",", "ˆ": "^"},
}
_JOINING = ("*", "/", "@", "^", "=")  # a line that starts or ends with one goes on a step
_MODULE = re.compile(r"(?:(?:np|numpy|math|torch|nn|functional|F|jnp|tf)\.)+([A-Za-z]\w*)")
_TOKEN = re.compile(
    rf"""(?P<space>[^\S\n]+|\\[ ]*\n)
       | (?P<superscript>[{_SUPERSCRIPTS}]+)
       | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
       | (?P<name>π|[^\W\d{_SUPERSCRIPTS}](?:[^\W{_SUPERSCRIPTS}]|[\u0300-\u036f′])*)
       | (?P<sign>\*\*|\.T\b|[-+*/@^()\[\]{{}},;=|√\n])""",
    re.VERBOSE,
)


def plain(text: str) -> str:
    """One character for one, so that positions hold: `（` becomes `(`, and `×` becomes `*`."""

    def one(character: str) -> str:
        normal = unicodedata.normalize("NFKC", character)
        if character in _SUPERSCRIPTS or len(normal) != 1:
            return character
        return _SPELLINGS.get(normal, normal)

    return "".join(map(one, text))


def tokenize(text: str) -> list[Token]:
    tokens, at, spelled = [], 0, plain(text)
    for i, character in enumerate(text):
        if character in "ᵀ⊤":
            raise FormulaError("write a transpose as .T, as in X.T", text, i, i + 1)
        if unicodedata.decomposition(character).startswith("<super>"):
            if character not in _SUPERSCRIPTS:
                raise FormulaError("write this exponent with ^, as in 2^x", text, i, i + 1)
        elif unicodedata.decomposition(character).startswith("<fraction>"):
            fraction = plain(unicodedata.normalize("NFKC", character))
            raise FormulaError(f"write {character} as ({fraction})", text, i, i + 1)
        elif spelled[i] == "#":
            raise FormulaError("a formula has no comments. Delete this one", text, i, i + 1)
        elif spelled[i] in "<>≤≥":
            message = "there are no comparisons: where(t, a, b) picks a when t > 0"
            raise FormulaError(message, text, i, i + 1)
    while at < len(text):
        if module := _MODULE.match(spelled, at):
            message = f"a formula needs no module: write {module[1]} alone"
            raise FormulaError(message, text, *module.span())
        match = _TOKEN.match(spelled, at)
        if match is None:
            raise FormulaError(f"a formula cannot hold {text[at]!r}", text, at, at + 1)
        word = unicodedata.normalize("NFKC", match[0]).replace("−", "-")
        if match.lastgroup != "space":
            word = "^" if word == "**" else word
            tokens.append(Token(match.lastgroup, word, at, match.end()))  # type: ignore[arg-type]
        at = match.end()
    return _lines_joined([*tokens, Token("end", "", len(text), len(text))], text)


def _lines_joined(tokens: list[Token], text: str) -> list[Token]:
    """A line break becomes `;` where a step ends, and is dropped where a step is only wrapped."""
    joined: list[Token] = []
    step: list[Token] = []
    named: set[str] = set()
    depth = 0
    for n, token in enumerate(tokens):
        depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
        if token.text == "\n":
            rest = tokens[n + 1 :]
            if depth > 0 or not step or rest[0].text == "\n" or _goes_on(step, rest, text, named):
                continue
            token = token._replace(text=";")
        joined.append(token)
        step.append(token)
        if token.text == ";":
            named.add(step[0].text)
            step = []
    return joined


def _goes_on(step: list[Token], rest: list[Token], text: str, named: set[str]) -> bool:
    if step[-1].text in ("+", "-", "√", *_JOINING) or rest[0].text in _JOINING:
        return True
    if rest[0].text not in ("+", "-"):
        return False
    # After `n = w*x`, a last line `-n` is a step of its own, and `- b` is more of n.
    name, before, after = step[0].text, [t.text for t in step[1:]], [t.text for t in rest]
    if "=" not in before or "=" in after:
        return True
    stands_alone = text[rest[0].start - 1] == "\n" and rest[0].end == rest[1].start
    if name not in after and not (stands_alone and named.intersection(after)):
        return True
    if name not in after or name in before[before.index("=") :]:
        message = "ambiguous: does this line go on from the one above? Join them, or put ; between"
        raise FormulaError(message, text, rest[0].start, rest[0].end)
    return False


def with_indices(tokens: list[Token], functions: Container[str]) -> list[Token]:
    """`x[0]` or `W[0,1]` as one name. After a function's name, brackets hold its argument."""
    joined: list[Token] = []
    for token in tokens:
        joined.append(token)
        match joined[-4:]:
            case [Token("name") as name, Token(_, "["), Token("number", index), Token(_, "]")]:
                if index.isdecimal() and name.text.lower() not in functions:
                    joined[-4:] = [name._replace(text=f"{name.text}[{index}]", end=token.end)]
        match joined[-6:]:
            case [Token("name") as name, Token(_, "["), row, Token(_, ","), column, Token(_, "]")]:
                if (row.text + column.text).isdecimal() and name.text.lower() not in functions:
                    text = f"{name.text}[{row.text}][{column.text}]"
                    joined[-6:] = [name._replace(text=text, end=token.end)]
    return joined
