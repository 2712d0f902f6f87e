"""The students in a class list."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from autograd.analysis.formatting import printable
from autograd.cli.class_list import columns
from autograd.cli.class_list.cells import read_cells
from autograd.cli.class_list.columns import Table, plain

POINTS_POSSIBLE = "pointspossible"  # Canvas's row of each assignment's points
_NOBODY = (POINTS_POSSIBLE, "studenttest", "teststudent", "total", "average")


@dataclass(frozen=True, eq=False)
class Student:
    name: str
    ids: tuple[str, ...] = ()  # the first is the one to show
    email: str = ""
    cells: tuple[str, ...] = ()  # their whole row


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

    people = Table(table.header, [r for r in table.rows if plain(name_in(r)) not in ("", *_NOBODY)])
    if not people.rows:
        raise ValueError(f"there is no student in {file}")
    _refuse_shifted(file, people, names)
    ids, emails = columns.id_columns(people, names), columns.email_columns(people)
    students = [
        Student(
            name_in(row),
            tuple(row[n].removeprefix("Participant ") for n in ids if row[n]),
            next((row[n] for n in emails), ""),
            tuple(row),
        )
        for row in people.rows
    ]
    nameless = [row for row in table.rows if not name_in(row) and any(row[n] for n in ids + emails)]
    left_out = [f"A row of {file} has no name, and was left out: {_shown(row)}" for row in nameless]
    return ClassList(students, table, cells.remarks + left_out[:3])


def _refuse_shifted(file: Path, people: Table, names: list[int]) -> None:
    """A comma in a name without quotes around it moves the rest of its row one column on."""
    after = max(names) + 1
    if len(people.header) < after + 2 or people.header[-1] or not people.header[after]:
        return
    for row in people.rows:
        is_an_id = after in columns.id_columns(people, names) + columns.email_columns(people)
        if row[-1] and is_an_id and row[after].replace(" ", "").isalpha():
            raise ValueError(
                f"a row of {file} has more cells than its header: {_shown(row)}. "
                "If the name has a comma, put quotation marks around it"
            )


def _shown(row: list[str]) -> str:
    return printable(" | ".join(filter(None, row)), 70)
