"""Reading a program's names as the symbols that they spell: `theta`, `x1`, `W[1][2]`, `y_hat`."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
ACCENTS = {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304"}  # as combining characters


def _spelling(letter: str) -> str:
    word = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return word.lower() if letter.islower() else word.capitalize()


# The Greek letters that do not look like Latin ones, by their names.
GREEK = {_spelling(letter): letter for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"}

_FROM_SUBSCRIPTS = {below: digit for digit, below in SUBSCRIPTS.items()}
_PART = re.compile(r"([0-9]+(?:,[0-9]+)*)|_([^\W_]+)|\[([0-9]+)\]")
_TWO_INDICES = re.compile("[h-nxy]{2}")  # as in w_ij and W_xh
_NAME = re.compile(r"([^\W\d_]+)([\u0302-\u0304]?)(.*?)(['′]{0,3})")  # a letter, marks and primes


class Symbol(NamedTuple):
    letter: str
    accent: str = ""  # a combining character
    subscript: str = ""
    primes: int = 0

    def in_unicode(self) -> str | None:
        """None if its subscript has a letter, since Unicode can lower only digits."""
        if not re.fullmatch("[0-9,]*", self.subscript):
            return None
        letter = unicodedata.normalize("NFC", self.letter + self.accent)
        return letter + self.subscript.translate(SUBSCRIPTS) + "′" * self.primes


def symbol_of(name: str) -> Symbol | None:
    """None for any name that is not one letter with its marks.

    >>> [symbol_of(name).in_unicode() for name in ("theta", "w_1", "W[1][2]", "W[1][12]", "y_hat")]
    ['θ', 'w₁', 'W₁₂', 'W₁,₁₂', 'ŷ']
    >>> symbol_of("loss1"), symbol_of("y_true")
    (None, None)
    """
    name = "lambda" if name == "lambda_" else name  # Python keeps the plain word for itself
    found = _NAME.fullmatch(unicodedata.normalize("NFD", name).translate(_FROM_SUBSCRIPTS))
    if not found or not (letter := _letter(found[1])) or _PART.sub("", found[3]):
        return None
    accent, indices, parts = found[2], list[str](), _PART.findall(found[3])
    for digits, word, bracketed in parts:
        mark = word.rstrip("0123456789")
        if mark in ACCENTS and not accent:
            accent, word = ACCENTS[mark], word.removeprefix(mark)
        elif mark and not (word := _letter(word) or word * bool(_TWO_INDICES.fullmatch(word))):
            return None
        indices += filter(None, [digits or word or bracketed])
    is_matrix_entry = all(len(bracketed) == 1 for _, _, bracketed in parts)
    return Symbol(letter, accent, ("" if is_matrix_entry else ",").join(indices), len(found[4]))


def _letter(word: str) -> str:
    """The Latin or Greek letter that a word is or spells. Empty if there is none."""
    is_letter = len(word) == 1 and (word.isascii() or word in GREEK.values())
    return word if is_letter else GREEK.get(word, "")


def symbols_of(names: Iterable[str]) -> dict[str, Symbol]:
    """The symbol of each name that has one to itself. If `x1` and `x_1` meet, both stay text."""
    spellings: dict[Symbol, list[str]] = defaultdict(list)
    for name in dict.fromkeys(names):
        if symbol := symbol_of(name):
            spellings[symbol].append(name)
    return {each[0]: symbol for symbol, each in spellings.items() if len(each) == 1}
