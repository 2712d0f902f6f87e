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
        self.remarks = list(class_list.remarks)

    def _agree_with(self, cell: str) -> None:
        """Take in what the assignment is out of. The engine may be only a part of it."""
        most = math.nan
        with contextlib.suppress(ValueError):
            most = float(cell.replace(",", "."))
        if not 0 < most < math.inf:
            return
        self.points = self.points or most
        said = f"--points is {self.points:g}, but your gradebook has {most:g} for this assignment"
        if self.points > most:
            raise ValueError(said)
        self.remarks += [f"{said}."] * (self.points < most)

    def why_not_zero(self, student: Student) -> str:
        """What the list says that speaks against a 0, if no work of this student's is found."""
        return ""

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
        tops = (row for row in self.table.rows if POINTS_POSSIBLE in map(plain, row[:2]))
        self.most = next(map(self._grade, tops), "")
        self._agree_with(self.most)

    def _grade(self, cells: Sequence[str]) -> str:
        return "" if self.column is None else cells[self.column]

    def why_not_zero(self, student: Student) -> str:
        grade = self._grade(student.cells)
        return grade and f"The grade {grade} stays."

    def _column_of(self, assignment: str) -> int:
        titles = {n: x for n, x in enumerate(self.table.header) if _CANVAS_NUMBER.search(x)}
        found = [
            n
            for n, title in titles.items()
            if plain(assignment) in (plain(title), plain(_CANVAS_NUMBER.sub("", title)))
        ]
        if len(found) != 1:
            listed = "".join(f"\n  {printable(title, 90)}" for title in titles.values())
            raise ValueError(
                f"the class list has {len(found) or 'no'} assignments called {assignment}. Give "
                f"one of its titles, or leave --assignment out to make a new one.{listed}"
            )
        return found[0]

    def as_csv(self, results: Sequence[Result]) -> bytes:
        most = self.most or self.points or 1
        rows: list[list[object]] = [["Points Possible", *[""] * (self.width - 1), most]]
        for each in filter(lambda each: each.listed, results):
            grade = self._grade(each.listed) if each.score is None else each.score
            rows.append([*each.listed[: self.width], grade])
        return as_csv([*self.table.header[: self.width], self.title], rows)


class Moodle(Gradebook):
    """Moodle's grading worksheet. Its import passes over an empty grade, and our own columns."""

    service = "Moodle"

    def __init__(self, class_list: ClassList, points: float | None) -> None:
        super().__init__(class_list, points)
        self._agree_with(self._cell(self.students[0].cells, _MOST))

    def _cell(self, cells: Sequence[str], title: str) -> str:
        return dict(zip(self.table.header, cells)).get(title, "")

    def why_not_zero(self, student: Student) -> str:
        status, grade = (self._cell(student.cells, title) for title in ("Status", _GRADE))
        if status.startswith("Submitted") or "Extension granted" in status:
            return f"Moodle says: {status}."
        return grade and f"The grade {grade} stays."

    def says_late(self, student: Student) -> bool | None:
        status = self._cell(student.cells, "Status")
        return bool(re.search(r"\blate\b", status)) if status else None

    def as_csv(self, results: Sequence[Result]) -> bytes:
        rows = []
        for each in filter(lambda each: each.listed, results):
            modified = self._cell(each.listed, _MODIFIED).removeprefix("-")
            rows.append(
                [self._cell(each.listed, "Identifier"), each.score, modified, *_cells(each)]
            )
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
    return (Moodle if is_moodles else Gradebook)(class_list, points)


def _cells(result: Result) -> list[object]:
    who, marks = result.submission, result.marks
    faults = "; ".join(f"{each.mistake} in {each.op} at {where(each)}" for each in marks.faults)
    late = "" if who.late is None else "yes" if who.late else "no"
    found = [who.path, marks.name, marks.status, result.score, faults, " ".join(marks.notes)]
    return [*found, who.name, who.id, who.email, late]
