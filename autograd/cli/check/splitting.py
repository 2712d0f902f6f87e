"""Telling the students apart in what the teacher names: files, folders, zips and exports."""

from __future__ import annotations

import itertools
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from autograd.capture.programs.project import MOST_FILES, Project, code_files, is_put_aside
from autograd.cli.check import exports
from autograd.cli.check.archives import OTHER_ARCHIVES, Allowance, is_zip, names_in
from autograd.cli.check.submission import Submission, files_in, parts_of
from autograd.support.files import SOURCE_SUFFIXES

MOST_ENGINES = 4  # a folder with engines in more of its entries is no single student's project
# An archive or an engine.py.txt gets a row too, so that no student goes missing.
_MEANT_AS_WORK = {*SOURCE_SUFFIXES, ".zip", *OTHER_ARCHIVES}


@dataclass(frozen=True)
class Splitter:
    scratch: Path  # where an export is unpacked
    wanted: str | None  # the name of the class to check
    feedback: Path | None  # this folder is ours, wherever it lies
    passed_over: set[Path] = field(default_factory=set)  # such as a PDF among a class's scripts

    def submissions(self, paths: Sequence[Path]) -> list[Submission]:
        paths = list(dict.fromkeys(paths))
        for path in paths:
            if not path.exists():
                raise ValueError(f"there is no file or folder {path}")
        are_siblings = len(paths) > 1 and len({path.parent for path in paths}) == 1
        if are_siblings and (exported := self._exported(paths, paths[0].parent)):
            return exported  # as from `submissions/*`
        found = [each for path in paths for each in self._in(path, is_alone=len(paths) == 1)]
        return list(dict.fromkeys(found))

    def _in(self, path: Path, is_alone: bool) -> list[Submission]:
        if path.is_dir():
            return self._in_folder(path, is_alone)
        if is_zip(path) and (is_alone or exports.may_be_an_export(names_in(path))):
            return self._in_zip(path)
        if is_alone and not (is_zip(path) or path.suffix.lower() in SOURCE_SUFFIXES):
            raise ValueError(f"expected a .py, .ipynb or .zip file, or a folder, got {path}")
        return [Submission.at(path, path)]

    def _in_folder(self, folder: Path, is_alone: bool) -> list[Submission]:
        inner = self._unwrapped(folder)
        if exported := self._exported(self._entries(inner), inner):
            return exported
        if not any(is_zip(file) or next(code_files(file), None) for file in files_in(folder)):
            if not is_alone:
                return [Submission.at(folder, folder)]
            raise ValueError(f"the folder {folder} has no .py, .ipynb or .zip file")
        if (folder / "__init__.py").exists():
            return [Submission.at(folder, folder)]
        if self._is_one_project(folder):
            note = (
                f"The files in {folder} import each other, so they were taken as one submission. "
                f"If they are several students' work, check {folder / '*'} instead."
            )
            return [Submission.at(folder, folder, note * is_alone)]
        return [each for entry in self._students_in(folder) for each in self._in_entry(entry)]

    def _in_entry(self, entry: Path) -> list[Submission]:
        """An export that lies in a folder is still a class, and anything else is one student's."""
        if is_zip(entry) and exports.may_be_an_export(names_in(entry)):
            exported = self._exported(self._entries(self._unpacked(entry)), entry)
        else:
            exported = self._exported(self._entries(entry), entry) if entry.is_dir() else []
        return exported if len(exported) > 1 else [Submission.at(entry, entry)]

    def _in_zip(self, archive: Path) -> list[Submission]:
        """A zip is one student's work, unless it is an export or holds several separate engines."""
        folder = self._unpacked(archive)
        if exported := self._exported(self._entries(folder), archive):
            return exported
        is_package = (folder / "__init__.py").exists()
        if (
            is_package
            or len(self._engines(self._project(folder))) < 2
            or self._is_one_project(folder)
        ):
            return [Submission.at(archive, archive)]
        return [Submission.at(entry, archive / entry.name) for entry in self._students_in(folder)]

    def _unpacked(self, archive: Path) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.scratch), "unpacked")
        Allowance().unpack(archive, folder)
        return self._unwrapped(folder)

    def _unwrapped(self, folder: Path) -> Path:
        """The folder that has the files, where it lies alone in another."""
        while len(entries := self._entries(folder)) == 1 and not entries[0].is_symlink():
            if not entries[0].is_dir() or exports.may_be_an_export([Path(entries[0].name)]):
                break
            folder = entries[0]
        return folder

    def _exported(self, entries: Sequence[Path], shown: Path) -> list[Submission]:
        """The students of an export, and a row for any other work that has been put among them."""
        for read in (exports.from_gradescope, exports.from_moodle, exports.from_canvas):
            submissions, used = read(entries, shown)
            others = [entry for entry in entries if entry not in used and _is_work(entry)]
            if submissions and len(used) > len(others):
                return submissions + [Submission.at(entry, shown / entry.name) for entry in others]
        return []

    def _entries(self, folder: Path) -> list[Path]:
        ours = self.feedback and self.feedback.resolve()
        return [path for _, path in parts_of(folder) if path.resolve() != ours]

    def _work_in(self, folder: Path) -> list[Path]:
        return list(filter(_is_work, self._entries(folder)))

    def _students_in(self, folder: Path) -> list[Path]:
        self.passed_over.update(itertools.filterfalse(_is_work, self._entries(folder)))
        return self._work_in(folder)

    def _project(self, folder: Path) -> Project:
        top = folder.resolve()
        files = [file for entry in self._work_in(top) for file in _some_code_files(entry)]
        return Project(top, files, self.wanted)

    def _engines(self, project: Project) -> list[Path]:
        """The entries with an engine that is no old copy, up to one more than a project has."""

        def has_engine(entry: Path) -> bool:
            if is_zip(entry):
                return any(name.suffix.lower() in SOURCE_SUFFIXES for name in names_in(entry))
            return any(map(project.has_engine, _some_code_files(entry)))

        current = (each for each in self._work_in(project.top) if not is_put_aside(Path(each.name)))
        return list(itertools.islice(filter(has_engine, current), MOST_ENGINES + 1))

    def _is_one_project(self, folder: Path) -> bool:
        """Students do not import each other's files, and a project has few engines.

        A project may still hold a second engine, as a copy of micrograd is. So for each further
        engine, there must be one more script at the top that only imports.
        """
        project = self._project(folder)
        engines = self._engines(project)
        if len(engines) > MOST_ENGINES:
            return False

        def entry_of(file: Path) -> Path:
            return project.top / file.relative_to(project.top).parts[0]

        def imports_another(file: Path) -> bool:
            return any(entry_of(each) != entry_of(file) for each in project.imports(file))

        if len(engines) < 2:
            return any(map(imports_another, project.files))
        scripts = [
            f for f in project.files if f.parent == project.top and not project.has_engine(f)
        ]
        return sum(map(imports_another, scripts)) >= len(engines) - 1


def _is_work(entry: Path) -> bool:
    return entry.is_dir() or not _MEANT_AS_WORK.isdisjoint(map(str.lower, entry.suffixes))


def _some_code_files(entry: Path) -> list[Path]:
    return list(itertools.islice(code_files(entry), MOST_FILES))
