"""One student's work, and how it is put together again in one folder."""

from __future__ import annotations

import itertools
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from autograd.capture.programs.project import is_clutter
from autograd.cli.check.archives import OTHER_ARCHIVES, Allowance, CannotUnpack, is_zip
from autograd.diagnosis.rules.check.report import Marks

Service = Literal["", "Canvas", "Moodle", "Gradescope"]
DEEPEST_ZIP = 3  # a zip in a zip in a zip is still unpacked


class Part(NamedTuple):
    name: str  # as the student named it
    path: Path


@dataclass(frozen=True)
class Submission:
    path: str  # to show to the teacher
    parts: tuple[Part, ...]
    service: Service = ""  # whose export it came in
    name: str = ""
    id: str = ""
    email: str = ""
    late: bool | None = None
    note: str = ""

    @classmethod
    def at(cls, path: Path, shown: Path, note: str = "") -> Submission:
        return cls(str(shown), (Part(path.name, path),), note=note)


class Result(NamedTuple):
    """One row of the class's marks."""

    submission: Submission
    marks: Marks
    points: float = 1
    listed: tuple[str, ...] = ()  # the student's row in the class list

    @property
    def score(self) -> float | None:
        return self.marks.out_of(self.points)


def gather(parts: tuple[Part, ...], folder: Path) -> tuple[Path, list[str]]:
    """Where the work can be marked, and a sentence on each archive that could not be unpacked.

    Work that needs no renaming or unpacking stays where it is. The rest is copied to `folder`.
    """
    only = parts[0].path if len(parts) == 1 and parts[0].name == parts[0].path.name else None
    if only and not any(map(is_zip, files_in(only))):
        return only, _unopened(only)
    if only and only.is_dir():
        folder, parts = folder / only.resolve().name, parts_of(only)
    folder.mkdir(parents=True)
    for name, path in parts:
        if path.is_dir():
            shutil.copytree(path, _free(folder / name), symlinks=True, ignore=_clutter)
        elif path.exists():
            shutil.copyfile(path, _free(folder / name))
    troubles, allowance = [], Allowance()
    for _ in range(DEEPEST_ZIP):
        for archive in list(filter(is_zip, files_in(folder))):
            place = _free(archive.with_suffix(""))
            try:
                allowance.unpack(archive, place)
            except CannotUnpack as error:
                troubles.append(f"{error}.")
                shutil.rmtree(place, ignore_errors=True)
            archive.unlink()
    return folder, troubles + _unopened(folder)


def parts_of(folder: Path) -> tuple[Part, ...]:
    return tuple(Part(each.name, each) for each in sorted(folder.iterdir()) if not is_clutter(each))


def files_in(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for _, inner in parts_of(path):
        if not (inner.is_symlink() and inner.is_dir()):
            yield from files_in(inner)


def _unopened(path: Path) -> list[str]:
    return [
        f"{file.name} lies inside too many other zip files to be unpacked."
        if is_zip(file)
        else f"{file.name} cannot be unpacked: only zip files can."
        for file in files_in(path)
        if is_zip(file) or not {*map(str.lower, file.suffixes)}.isdisjoint(OTHER_ARCHIVES)
    ]


def _clutter(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if is_clutter(Path(folder, name))]


def _free(path: Path) -> Path:
    """This path, or one with a number added if it is taken."""
    numbered = (path.with_stem(f"{path.stem}_{n}") for n in itertools.count(2))
    paths = itertools.chain([path], numbered)
    return next(each for each in paths if not (each.exists() or each.is_symlink()))
