"""Finding each submission's student in the class list. A doubtful match is no match."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from autograd.analysis.formatting import count, first_few, printable
from autograd.cli.check.gradebook import Gradebook
from autograd.cli.check.submission import Result, Submission
from autograd.cli.class_list.columns import SHORTEST_ID, plain
from autograd.cli.class_list.students import Student, is_made_up
from autograd.diagnosis.rules.check.report import Marks, unmarked


def with_class_list(
    results: Sequence[Result], book: Gradebook, passed_over: Collection[Path]
) -> tuple[list[Result], list[str]]:
    """A row for each student, then those that are nobody's, and what the teacher should know."""
    results = [each for each in results if not is_made_up(each.submission.name)]
    keys = {student: _keys_of(student) for student in book.students}
    choices = [_candidates(each.submission, keys, book) for each in results]
    claims = Counter(student for each in choices for student in each)
    own: dict[Student, Result] = {}
    strays = []
    for result, students in zip(results, choices):
        if len(students) == 1 and claims[students[0]] == 1:
            own[students[0]] = result
        else:
            strays.append(result)
    # Canvas exports a group's work once, under the group's name and one member's ID.
    groups = [
        result
        for student, result in own.items()
        if result.submission.service == "Canvas"
        and result.submission.name
        and keys[student][0].isdisjoint(_clues(result.submission)[0])
    ]

    named_in = {
        student: file.name
        for file in sorted(passed_over)
        for student in _candidates(Submission.at(file, file), keys, book)
    }

    rows = []
    for student in book.students:
        doubt = "There may be some under another name." * bool(strays or groups)
        missing = _missing(book.why_not_zero(student) or doubt, named_in.get(student))
        found = own.get(student) or Result(Submission("", ()), missing)
        late = book.says_late(student) if found.submission.late is None else found.submission.late
        submission = replace(
            found.submission,
            name=student.name,
            id=next(iter(student.ids), found.submission.id),
            email=student.email or found.submission.email,
            late=late if student in own else None,
        )
        rows.append(Result(submission, found.marks, book.points or 1, student.cells))
    remarks = []
    if strays:
        remarks.append(
            f"{count(len(strays), 'submission')} could not be matched to one student of the class "
            f"list: {_named(strays)}."
        )
    if groups and len(own) < len(book.students):
        remarks.append(f"The work of a group may be under one member's ID: {_named(groups)}.")
    return rows + strays, remarks


def _missing(why_not_zero: str, other_file: str | None) -> Marks:
    if other_file:
        return unmarked(f"There is no .py or .ipynb file, only {other_file}.")
    if why_not_zero:
        return unmarked(f"No work was found. {why_not_zero}", status="missing")
    return Marks(None, "missing", notes=("Nothing was handed in.",))


def _candidates(
    submission: Submission, keys: dict[Student, tuple[set[str], set[str]]], book: Gradebook
) -> list[Student]:
    """Canvas and Moodle number their users themselves, so only their own lists have those IDs."""
    names, ids = _clues(submission)
    by_name = [student for student, (own, _) in keys.items() if own & names]
    by_id = [student for student, (_, own) in keys.items() if own & ids]
    by_both = [student for student in by_name if student in by_id]
    if submission.service == book.service == "Canvas":
        return [student for student in by_id if student.ids[0] == submission.id]
    if submission.service == book.service == "Moodle":
        return by_both
    if submission.service in ("Canvas", "Moodle"):
        return by_both or by_name
    if submission.service:
        return by_both or by_id or by_name
    # A file's name may hold all of one student's name, and yet more of another's.
    words, longest = {*_words(Path(submission.path).name)}, [len(_words(x.name)) for x in by_name]
    fuller = [x for x in keys if by_name and len(words & {*_words(x.name)}) > max(longest)]
    return by_both or by_name + fuller or by_id


def _keys_of(student: Student) -> tuple[set[str], set[str]]:
    """The name, starting from each of its words in turn, and then every ID and address."""
    words = _words(student.name)
    names = {"".join(words[n:] + words[:n]) for n in range(len(words))}
    ids = (*student.ids, student.email, student.email.partition("@")[0])
    return names, set(map(plain, ids)) - {""}


def _clues(submission: Submission) -> tuple[set[str], set[str]]:
    """What may be its author's name, and what may be their ID."""
    if submission.service:
        parts = submission.name.split("-")  # Moodle puts a group's name in front, with a hyphen
        starts = range(len(parts) if submission.service == "Moodle" else 1)
        names = {plain("".join(parts[n:])) for n in starts}
        return names, {plain(submission.id), plain(submission.email)}
    words = _words(Path(submission.path).name)
    runs = {"".join(words[a:b]) for b in range(len(words) + 1) for a in range(b)}
    return runs, {run for run in runs if len(run) >= SHORTEST_ID}


@functools.cache
def _words(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(plain, re.split(r"[\s,._-]+", text))))


def _named(results: Sequence[Result]) -> str:
    return first_few([printable(Path(each.submission.path).name, 60) for each in results])
