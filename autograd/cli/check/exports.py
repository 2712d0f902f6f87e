"""The layouts in which Canvas, Moodle and Gradescope export a class's work.

Each function takes the entries of a folder. It gives a submission for each student, and the entries
that it has used. If the folder is not laid out in its way, it gives none.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from autograd.cli.check.submission import Part, Submission, parts_of

Export = tuple[list[Submission], set[Path]]
_CANVAS = re.compile(
    r"(?P<who>(?:(?P<name>.*?)_|(?=(?:LATE_)?anon_))??(?P<late>LATE_|late_)?"
    r"(?P<id>(?<=_)\d+|anon_[^\W_]{5}))_"
    r"(?:(?P<file_id>\d+)_(?P<file>.+)|(?P<page>(?:link|text)\.html))"
)
# Canvas adds this to the name of a file that the student has uploaded before, for any assignment.
_UPLOADED_AGAIN = re.compile(r"(?<=.)-(\d{1,2}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})(?=\.\w+$)")
_MOODLE = re.compile(r"(?P<who>(?P<name>.*?)_(?P<id>\d+))_assignsubmission_[a-z]+(_(?P<file>.*))?")
_GRADESCOPE = "submission_metadata.yml"


def may_be_an_export(paths: Iterable[Path]) -> bool:
    names = (name for path in paths for name in path.parts[:2])
    return any(_CANVAS.fullmatch(x) or _MOODLE.fullmatch(x) or x == _GRADESCOPE for x in names)


def from_canvas(entries: Sequence[Path], shown: Path) -> Export:
    """Its files are named `name_LATE_userid_fileid_engine.py`, or `name_userid_link.html`.

    People name files with numbers too, so the numbers must behave as IDs do: each user has one
    name, and each file has one user.
    """
    students = _by_student(_CANVAS, entries)
    matches = [match for each in students.values() for match in each.values()]
    owners = {(match["file_id"], match["id"]) for match in matches if match["file_id"]}
    names = {(match["id"], match["name"]) for match in matches}
    if len(dict(owners)) < len(owners) or len(dict(names)) < len(names):
        return [], set()
    submissions = []
    for (name, user), files in students.items():
        given = {path: match["file"] or match["page"] for path, match in files.items()}
        own = {path: _UPLOADED_AGAIN.sub("", file, count=1) for path, file in given.items()}
        uses = Counter(own.values())
        parts = (Part(own[path] if uses[own[path]] == 1 else given[path], path) for path in files)
        late = any(match["late"] for match in files.values())
        who = str(shown / next(iter(files.values()))["who"])
        submissions.append(Submission(who, tuple(parts), "Canvas", name, user, late=late))
    return submissions, {path for files in students.values() for path in files}


def from_moodle(entries: Sequence[Path], shown: Path) -> Export:
    """It has a folder `Full Name_id_assignsubmission_file`, and another for online text.

    If it is asked for no folders, it puts those words in front of each file's name.
    """
    students, submissions = _by_student(_MOODLE, entries), []
    for (name, user), files in students.items():
        parts: list[Part] = []
        for path, match in files.items():
            is_whole = path.is_dir() and not match["file"]
            parts += parts_of(path) if is_whole else [Part(match["file"] or path.name, path)]
        who = str(shown / next(iter(files.values()))["who"])
        submissions.append(Submission(who, tuple(parts), "Moodle", name, user))
    return submissions, {path for files in students.values() for path in files}


def from_gradescope(entries: Sequence[Path], shown: Path) -> Export:
    """It has a folder for each submission, and one file that says who handed each in."""
    paths = {path.name: path for path in entries}
    if _GRADESCOPE not in paths:
        return [], set()
    import yaml

    try:
        # This loader makes only strings, lists and dicts, so an ID keeps its leading zeros.
        details = yaml.load(paths[_GRADESCOPE].read_bytes(), yaml.CBaseLoader)
        people = [
            (key, [str(person.get(field, "")) for field in (":name", ":sid", ":email")])
            for key, each in details.items()
            for person in each[":submitters"]
        ]
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        raise ValueError(
            f"{shown / _GRADESCOPE} does not list each submission's submitters, as Gradescope's "
            "does. Export it again, or remove it to mark the folders without names"
        ) from None
    submissions = [
        Submission(str(shown / key), (Part(key, paths[key]),), "Gradescope", name, sid, email)
        for key, (name, sid, email) in people
        if key in paths
    ]
    return submissions, {paths[_GRADESCOPE], *(each.parts[0].path for each in submissions)}


def _by_student(
    pattern: re.Pattern[str], entries: Sequence[Path]
) -> dict[tuple[str, str], dict[Path, re.Match[str]]]:
    """The entries that match, under each student's name and ID."""
    students: dict[tuple[str, str], dict[Path, re.Match[str]]] = defaultdict(dict)
    for path in entries:
        if match := pattern.fullmatch(path.name):
            students[match["name"] or "", match["id"]][path] = match
    return students
