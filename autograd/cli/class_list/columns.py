"""Which row of a table is its header, and which columns hold the names, IDs and addresses."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from autograd.analysis.formatting import printable

HEADER_WITHIN = 20  # rows from the top
MOST_LISTED = 12  # columns in a message
SHORTEST_ID = 4  # a shorter number in a column without a title may be a mark, which is private


def plain(text: str) -> str:
    """Only its letters and digits, without case or accents.

    >>> plain("E-Mail"), plain("Prénom")
    ('email', 'prenom')
    """
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _titles(text: str) -> tuple[str, ...]:
    return tuple(map(plain, text.split(",")))


_WHOLE = _titles(
    "name, names, full name, student, students, student name, student names, pupil, learner, nom, "
    "nom complet, nombre, nombre completo, alumno, "
    "nome, naam, vollständiger Name, 姓名, 氏名, 이름, ФИО"
)
_FIRST = _titles("first name, first, given name, forename, Vorname, prénom, voornaam, имя")
_LAST = _titles(
    "last name, last, surname, family name, Nachname, Familienname, nom de famille, apellido, "
    "apellidos, cognome, sobrenome, achternaam, фамилия"
)
# The earlier of these titles is the one to show.
_ID = _titles(
    "ID, student ID, SID, ID number, student number, student no, Matrikelnummer, 学号, roll no, "
    "roll number, user ID, org defined ID, SIS user ID, SIS ID, identifier, username, "
    "login, login ID, SIS login ID, number, numéro"
)
_EMAIL = _titles("email, email address, mail, E-Mail-Adresse, courriel, correo")
_KNOWN = {*_WHOLE, *_FIRST, *_LAST, *_ID, *_EMAIL}


@dataclass(frozen=True)
class Table:
    """Every row is as wide as the header, whose titles are empty if the file has none."""

    header: list[str]
    rows: list[list[str]]

    def titled(self, titles: Sequence[str]) -> list[int]:
        own = list(map(plain, self.header))
        return [n for title in titles for n, each in enumerate(own) if each == title]

    def filled(self, column: int) -> list[str]:
        return [row[column] for row in self.rows if row[column]]

    def holding(self, test: Callable[[str], bool]) -> list[int]:
        """The columns in which most of the filled cells pass this test."""
        columns = map(self.filled, range(len(self.header)))
        return [n for n, cells in enumerate(columns) if 2 * sum(map(test, cells)) > len(cells)]

    def listed(self) -> str:
        lines = [
            f"\n  {n + 1}  {printable(': '.join(filter(None, [title, *self.filled(n)[:1]])), 70)}"
            for n, title in enumerate(self.header[:MOST_LISTED])
        ]
        return "".join(lines) + "\n  …" * (len(self.header) > MOST_LISTED)


def is_words(cell: str) -> bool:
    """Whether it could be a name, as a number, a code or an address could not."""
    return any(map(str.isalpha, cell)) and not re.search(r"@|\d\d\d|^\S*\d\S*$", cell)


def table_in(rows: list[list[str]], asked: str, is_typed: bool) -> Table:
    """The table without its titles. `asked` is what the user gave as `--names`."""
    chosen = {title for title in (plain(asked), *_titles(asked)) if title and not title.isdecimal()}
    scores = [_titles_in(row, rows, chosen, is_typed) for row in rows[:HEADER_WITHIN]]
    if any(scores):
        start = scores.index(max(scores))
        header, body = rows[start], _without_later_headers(rows, start)
    else:
        header, body = _by_shape(rows)
    if is_typed and len(header) < 2 and all(is_words(c) for row in body for c in row[1:] if c):
        body = [[", ".join(filter(None, row))] for row in body]  # as in: Lee, Ann
    width = max(map(len, [header, *body]))
    header, *body = (row + [""] * (width - len(row)) for row in [header, *body])
    return Table(header, body)


def _titles_in(row: list[str], rows: list[list[str]], chosen: set[str], is_typed: bool) -> int:
    """How many titles a row has, if it can be a header.

    Sid and Last are people's names too, and Student is a role that many rows of a column have.
    """

    def may_be_a_title(n: int) -> bool:
        is_a_label = row[n].endswith(":") and not row[-1].endswith(":")  # as in "Name:, Maths"
        return not is_a_label and not any(
            each != row and each[n : n + 1] == [row[n]] for each in rows
        )

    known = {n: cell for n, cell in enumerate(map(plain, row)) if cell in _KNOWN or cell in chosen}
    found = [cell for n, cell in known.items() if may_be_a_title(n)]
    if is_typed and len(found) < 2 and 0 not in known:
        return 0
    name_titles = {*_WHOLE, *_FIRST, *_LAST, *chosen} - ({"first", "last"} - chosen)
    return len(found) * ({"first", "last"} <= {*found} or not name_titles.isdisjoint(found))


def _without_later_headers(rows: list[list[str]], start: int) -> list[list[str]]:
    """A list in groups repeats its header, each time under a title like the first one."""
    header, body = rows[start], rows[start + 1 :]
    openings = {" ".join(row).split()[0] for row in rows[:start]}

    def is_title(row: list[str]) -> bool:
        return len(row) == 1 and (len(header) > 1 or row[0].split()[0] in openings)

    pairs = zip(body, [*body[1:], []])
    return [
        row for row, after in pairs if row != header and not (after == header and is_title(row))
    ]


def _by_shape(rows: list[list[str]]) -> tuple[list[str], list[list[str]]]:
    """The header and the rest, where no title is one that we know.

    A header has a word above a column of numbers or addresses, and a title has a row to itself.
    """
    start = next((n for n, row in enumerate(rows[:HEADER_WITHIN]) if len(row) > 1), 0)
    body = rows[start:]
    if start >= len(body) or not all(
        len(row) > 1 and not all(map(is_words, row)) for row in body[1:]
    ):
        return [], rows
    has_header = len(body) > 1 and all(map(is_words, filter(None, body[0])))
    is_table = has_header or not all(map(is_words, body[0]))
    return (body[0], body[1:]) if has_header else ([], body if is_table else rows)


def name_columns(table: Table) -> list[int]:
    """One column, or the first name's and the last name's. None at all if that is unclear."""
    words = table.holding(is_words)
    whole, first, last = (
        [n for n in table.titled(titles) if n in words] for titles in (_WHOLE, _FIRST, _LAST)
    )
    if len(first) == len(last) == 1:
        return first + last
    if len(whole) == 1 and len(first + last) == 1:  # as in "Name" and "Vorname"
        (part,) = first + last
        is_whole = all(row[part] in row[whole[0]] for row in table.rows)
        return whole if is_whole else first + whole + last
    if len(table.header) == 1:
        return [0] * (not table.holding(lambda cell: "@" in cell or ";" in cell))
    if table.titled(_WHOLE):
        return whole if len(whole) == 1 else []
    others = [n for n in words if n not in table.titled(_ID + _EMAIL)]
    # Names seldom repeat, but sections and groups do.
    mostly_differ = others and 2 * len({*table.filled(others[0])}) > len(table.rows)
    return others if len(others) == 1 and mostly_differ else []


def asked_columns(table: Table, asked: str) -> list[int]:
    """The columns that `--names` gives by title or by number. None at all if one is not there."""
    if plain(asked) and (whole := table.titled([plain(asked)])):
        return whole[:1]
    numbers = {str(n + 1): [n] for n in range(len(table.header))}
    words = filter(None, _titles(asked))
    found = [numbers.get(word) or table.titled([word]) for word in words]
    return [each[0] for each in found] if all(found) else []


def email_columns(table: Table) -> list[int]:
    return table.titled(_EMAIL) or table.holding(lambda cell: "@" in cell)


def id_columns(table: Table, names: list[int]) -> list[int]:
    """Those with an ID's title, or else those whose cells all differ and look like IDs."""
    if titled := [n for n in table.titled(_ID) if table.filled(n) and n not in names]:
        return titled
    has_namesakes = len({tuple(row[n] for n in names) for row in table.rows}) < len(table.rows)
    shortest = 1 if has_namesakes and not any(table.header) else SHORTEST_ID
    like_ids = table.holding(
        lambda cell: len(cell) >= shortest and cell.isalnum() and not is_words(cell)
    )
    return [n for n in like_ids if len({*table.filled(n)}) == len(table.rows) and n not in names]
