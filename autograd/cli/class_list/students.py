"""The students in a class list."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from autograd.analysis.formatting import printable
from autograd.cli.class_list import columns
from autograd.cli.class_list.cells import read_cells
from autograd.cli.class_list.columns import Table, plain

POINTS_POSSIBLE = "pointspossible"  # Canvas's row of each assignment's points
_NOBODY = (POINTS_POSSIBLE, "studenttest", "teststudent")  # what Canvas adds to every list
_STAFF = ("teacher", "ta", "instructor", "observer", "designer", "reader", "noneditingteacher")
_SUMMARY = re.compile(r"\b(totals?|average|mean|median|max|min|std|count|printed)\b", re.IGNORECASE)
MOST_NAMED = 5  # rows in one remark


@dataclass(frozen=True, eq=False)
class Student:
    name: str
    ids: tuple[str, ...] = ()  # the first is the one to show
    email: str = ""
    cells: tuple[str, ...] = ()  # their whole row

    @property
    def id(self) -> str:
        """An address tells two students of one name apart too."""
        return next(iter(self.ids), self.email)


@dataclass(frozen=True)
class ClassList:
    students: list[Student]
    table: Table
    remarks: list[str]


def read_class_list(file: Path, asked: str = "") -> ClassList:
    """`asked` gives the column with the names, or several with commas between them."""
    cells = read_cells(file)
    if not cells.rows:
        raise ValueError(f"there is no student in {file}")
    table = columns.table_in(cells.rows, asked, cells.is_typed)
    names = columns.asked_columns(table, asked) if asked else columns.name_columns(table)
    if table.rows and not names:
        trouble = f"has no column {asked}" if asked else "does not show which column has the names"
        raise ValueError(
            f"{file} {trouble}. Choose one by its title or number, as in --names 1, or two, as in "
            f"--names 2,1:{table.listed()}"
        )

    def name_in(row: list[str]) -> str:
        return " ".join(filter(None, (row[n] for n in names)))

    rows = [row for row in table.rows if not is_made_up(name_in(row))]
    others = _other_rows(Table(table.header, rows), name_in)
    people = Table(table.header, [row for row in rows if name_in(row) and row not in others])
    if not people.rows:
        raise ValueError(f"there is no student in {file}")
    ids, emails = columns.id_columns(people, names), columns.email_columns(people)
    _refuse_shifted(file, people, max(names) + 1, ids + emails)
    students: dict[object, Student] = {}
    for place, row in enumerate(people.rows):
        own = tuple(row[n].removeprefix("Participant ") for n in ids if row[n])
        student = Student(name_in(row), own, next((row[n] for n in emails), ""), tuple(row))
        # A student with two sections has two rows. Without an ID, they may be two students.
        students.setdefault((student.name, own, student.email) if student.id else place, student)

    others += [row for row in rows if not name_in(row) and any(row[n] for n in ids + emails)]
    listed = "; ".join([*map(_shown, others[:MOST_NAMED]), *["…"] * (len(others) > MOST_NAMED)])
    left_out = [f"These rows of {file} were not taken for students: {listed}"] * bool(others)
    return ClassList(list(students.values()), table, cells.remarks + left_out)


def is_made_up(name: str) -> bool:
    return plain(name) in _NOBODY


def _other_rows(table: Table, name_in: Callable[[list[str]], str]) -> list[list[str]]:
    """Those of staff, headings and sums. A row called Max is a student if it has an ID."""
    roles = table.titled(["role", "roles"])
    ids = columns.id_columns(table, []) + columns.email_columns(table)
    numbered = [row for row in table.rows if re.search(r"\d", name_in(row))]

    def is_other(row: list[str]) -> bool:
        name, lacks_id = name_in(row), ids and not any(row[n] for n in ids)
        is_heading = name.endswith(":") or (
            not any(table.header) and numbered == [row] == table.rows[:1]
        )
        is_a_sum = _SUMMARY.search(name) and (lacks_id or plain(name) in ("total", "average"))
        is_staff = any(plain(row[n]) in _STAFF for n in roles)
        return bool(is_staff or is_a_sum or (is_heading and len(table.rows) > 1))

    return list(filter(is_other, table.rows))


def _refuse_shifted(file: Path, people: Table, after_name: int, ids: list[int]) -> None:
    """A comma in a name without quotes around it moves the rest of its row one column on."""
    if after_name not in ids or people.header[-1] or not people.header[after_name]:
        return
    for row in people.rows:
        if row[-1] and row[after_name].replace(" ", "").isalpha():
            raise ValueError(
                f"a row of {file} has more cells than its header: {_shown(row)}. "
                "If the name has a comma, put quotation marks around it"
            )


def _shown(row: list[str]) -> str:
    return printable(" | ".join(filter(None, row)), 70)
