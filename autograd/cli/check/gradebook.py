"""The CSV file of marks. With Canvas's or Moodle's own list, it is one that they can import."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Sequence

from autograd.analysis.formatting import printable
from autograd.cli.check.submission import Result, Service
from autograd.cli.class_list.columns import Table, plain
from autograd.cli.class_list.students import POINTS_POSSIBLE, ClassList, Student
from autograd.cli.output import as_csv
from autograd.display.text.check import where

COLUMNS = ("path", "class", "status", "score", "faults", "notes", "name", "id", "email", "late")
NEW_ASSIGNMENT = "stepgrad"
_GRADE, _MOST, _MODIFIED = "Grade", "Maximum Grade", "Last modified (grade)"
_CANVAS_NUMBER = re.compile(r" \(\d+\)$")  # after the title of each assignment


class Gradebook:
    """A class list that belongs to no service, or no list at all."""

    service: Service = ""

    def __init__(self, class_list: ClassList, points: float | None) -> None:
        self.students, self.table, self.points = class_list.students, class_list.table, points

    def points_of(self, student: Student) -> float:
        return self.points or 1

    def says_handed_in(self, student: Student) -> bool:
        return False

    def says_late(self, student: Student) -> bool | None:
        return None

    def as_csv(self, results: Sequence[Result]) -> bytes:
        return as_csv(COLUMNS, map(_cells, results))


class Canvas(Gradebook):
    """Canvas takes every column after Section for an assignment, so only one is written.

    It also takes an empty cell for a grade to remove, so a student with no score keeps their cell.
    """

    service = "Canvas"

    def __init__(self, class_list: ClassList, points: float | None, assignment: str) -> None:
        super().__init__(class_list, points)
        self.width = self.table.header.index("Section") + 1
        self.column = self._column_of(assignment) if assignment else None
        self.title = NEW_ASSIGNMENT if self.column is None else self.table.header[self.column]
        for row in self.table.rows:
            if POINTS_POSSIBLE in map(plain, row[:2]) and self.column is not None:
                self.points = _agreed(points, row[self.column], self.title)

    def _column_of(self, assignment: str) -> int:
        titles = {n: x for n, x in enumerate(self.table.header) if _CANVAS_NUMBER.search(x)}
        found = [
            n
            for n, title in titles.items()
            if assignment.casefold() in (title.casefold(), _CANVAS_NUMBER.sub("", title).casefold())
        ]
        if len(found) != 1:
            listed = "".join(f"\n  {printable(title, 90)}" for title in titles.values())
            raise ValueError(
                f"the class list has {len(found) or 'no'} assignments called {assignment}. Give "
                f"one of its titles, or leave --assignment out to make a new one.{listed}"
            )
        return found[0]

    def as_csv(self, results: Sequence[Result]) -> bytes:
        rows: list[list[object]] = [["Points Possible", *[""] * (self.width - 1), self.points or 1]]
        for each in filter(lambda each: each.listed, results):
            before = "" if self.column is None else each.listed[self.column]
            keeps = each.score is None or (before and each.marks.status == "missing")
            rows.append([*each.listed[: self.width], before if keeps else each.score])
        return as_csv([*self.table.header[: self.width], self.title], rows)


class Moodle(Gradebook):
    """Moodle's grading worksheet. Its import passes over an empty grade, and our own columns."""

    service = "Moodle"

    def _cell(self, cells: Sequence[str], title: str) -> str:
        return dict(zip(self.table.header, cells)).get(title, "")

    def points_of(self, student: Student) -> float:
        return _agreed(self.points, self._cell(student.cells, _MOST), "this assignment") or 1

    def says_handed_in(self, student: Student) -> bool:
        return self._cell(student.cells, "Status").startswith("Submitted")

    def says_late(self, student: Student) -> bool | None:
        status = self._cell(student.cells, "Status")
        return bool(re.search(r"\blate\b", status)) if status else None

    def as_csv(self, results: Sequence[Result]) -> bytes:
        rows = []
        for each in filter(lambda each: each.listed, results):
            keeps = self._cell(each.listed, _GRADE) and each.marks.status == "missing"
            grade = "" if keeps or each.score is None else each.score
            modified = self._cell(each.listed, _MODIFIED).removeprefix("-")
            rows.append([self._cell(each.listed, "Identifier"), grade, modified, *_cells(each)])
        return as_csv(["Identifier", _GRADE, _MODIFIED, *COLUMNS], rows)


def gradebook_of(class_list: ClassList | None, points: float | None, assignment: str) -> Gradebook:
    class_list = class_list or ClassList([], Table([], []), [])
    header = class_list.table.header
    starts = (["Student", "ID"], ["LastName", "FirstName", "ID"])
    if "Section" in header and any(header[: len(start)] == start for start in starts):
        return Canvas(class_list, points, assignment)
    if assignment:
        raise ValueError(
            "--assignment names a column of Canvas's gradebook. Give that to --students"
        )
    is_moodles = {"Identifier", _GRADE, _MODIFIED} <= {*header}
    book = (Moodle if is_moodles else Gradebook)(class_list, points)
    for student in book.students:
        book.points_of(student)  # any disagreement is refused now, and not after the marking
    return book


def _agreed(points: float | None, cell: str, title: str) -> float | None:
    """What the assignment is out of. An engine may be only a part of it, and worth less."""
    most = math.nan
    with contextlib.suppress(ValueError):
        most = float(cell.replace(",", "."))
    if not 0 < most < math.inf:
        return points
    if points and points > most:
        raise ValueError(f"--points is {points:g}, but the class list has {most:g} for {title}")
    return points or most


def _cells(result: Result) -> list[object]:
    who, marks = result.submission, result.marks
    faults = "; ".join(f"{each.mistake} in {each.op} at {where(each)}" for each in marks.faults)
    late = "" if who.late is None else "yes" if who.late else "no"
    found = [who.path, marks.name, marks.status, result.score, faults, " ".join(marks.notes)]
    return [*found, who.name, who.id, who.email, late]
