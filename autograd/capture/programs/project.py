"""The files under a folder: what each imports, and which engine they use. Nothing runs."""

from __future__ import annotations

import ast
import os
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from autograd.capture.programs.classes import attempts_an_engine
from autograd.capture.programs.notebook import split_cell
from autograd.capture.programs.statements import Source, read_source
from autograd.support.files import SOURCE_SUFFIXES

MOST_FILES = 300  # a folder with more is a whole project or an environment, and too slow to read
_PUT_ASIDE = re.compile(
    r"(?<![a-z])(old|backup|bak|copy|draft|scratch|starter|untitled)(?![a-z])", re.IGNORECASE
)
LIBRARY = "micrograd"  # which students copy in, to compare their own engine with
_NUMBERED = re.compile(r"(-\d+| ?\(\d+\))$")
_TEST = re.compile(r"(?<![a-z])tests?(?![a-z])", re.IGNORECASE)


def is_clutter(path: Path) -> bool:
    """Whether a tool has put it there."""
    is_installed = path.name == "site-packages" or path.parts[-2:] == ("build", "lib")
    is_hidden = path.name.startswith((".", "__pycache__", "__MACOSX"))
    return is_hidden or is_installed or (path / "pyvenv.cfg").exists()


def code_files(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield from [path] * (path.suffix.lower() in SOURCE_SUFFIXES)
    elif path.is_dir():
        for inner in sorted(path.iterdir()):
            if not (is_clutter(inner) or (inner.is_symlink() and inner.is_dir())):
                yield from code_files(inner)


def is_put_aside(path: Path) -> bool:
    """Whether its name says that it is not the work itself. A name only ever breaks a tie."""
    return bool(_PUT_ASIDE.search(str(path)))


def import_statements(source: Source) -> list[ast.Import | ast.ImportFrom]:
    nodes = (node for _, tree in source.statements for node in ast.walk(tree))
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def packages_imported_by(source: Source) -> list[str]:
    """`numpy` for `import numpy.linalg` and for `from numpy import dot`."""
    return [
        (getattr(tree, "module", None) or alias.name).partition(".")[0]
        for tree in import_statements(source)
        for alias in tree.names
    ]


class Project:
    """Each file is read once, when it is first needed. Only those under `top` can be imported."""

    def __init__(self, top: Path, files: Sequence[Path], wanted: str | None) -> None:
        self.top, self.files, self.wanted = top, files, wanted
        self.unread: dict[Path, str] = {}  # each file that could not be read, with the reason
        self._sources: dict[Path, Source] = {}
        self._imports: dict[Path, list[Path]] = {}
        self._has_engine: dict[Path, bool] = {}

    def source(self, file: Path) -> Source:
        if file not in self._sources:
            try:
                self._sources[file] = read_source(file)
            except (ValueError, SyntaxError, OSError, RecursionError, MemoryError) as error:
                self._sources[file] = Source()
                self.unread[file] = f"{file.name} cannot be read: {error}"
        return self._sources[file]

    def has_engine(self, file: Path) -> bool:
        if file not in self._has_engine:
            self._has_engine[file] = attempts_an_engine(self.source(file), self.wanted)
        return self._has_engine[file]

    def imports(self, file: Path) -> list[Path]:
        """The files that this one imports, or brings in with `%run`."""
        if file not in self._imports:
            source = self.source(file)
            found = [Path(split_cell(statement.file)[0]) for statement in source.statements]
            for tree in import_statements(source):
                level, module = getattr(tree, "level", 0), getattr(tree, "module", None) or ""
                for alias in tree.names:
                    found += self._find(f"{module}.{alias.name}".strip(".").split("."), level, file)
            others = (each for each in dict.fromkeys(found) if each != file)
            self._imports[file] = [each for each in others if self.top in each.parents]
        return self._imports[file]

    def _find(self, parts: list[str], level: int, importer: Path) -> list[Path]:
        """The files that one import loads. The nearest folder that has the module wins."""
        if level:
            return _modules(importer.parents[min(level, len(importer.parents)) - 1], parts)
        if parts[0] in sys.stdlib_module_names:
            return []
        for folder in importer.parents[: importer.parents.index(self.top) + 1]:
            if found := _modules(folder, parts):
                return found
        # The module may lie further off: in a package that was installed, or on a changed sys.path.
        folders = {up.parent for file in self.files for up in file.parents if up.name == parts[0]}
        namesakes = {file.parent for file in self.files if file.stem == parts[0]}
        if namesakes and _changes_path(self.source(importer)):
            folders |= namesakes
        return [file for folder in sorted(folders) for file in _modules(folder, parts)]

    def reached_from(self, file: Path) -> list[Path]:
        """This file and all that it imports in turn, but nothing that only an engine imports."""
        reached = [file]
        for each in reached:  # the list grows as we go
            if not self.has_engine(each):
                reached += [new for new in self.imports(each) if new not in reached]
        return reached

    def engines_used_by(self, file: Path) -> set[Path]:
        if self.has_engine(file):
            return {file} if _is_a_program(self.source(file)) else set()
        return set(filter(self.has_engine, self.reached_from(file)))

    def in_use(self, engines: Sequence[Path]) -> tuple[list[Path], list[Path]]:
        """Those of several engines' files that may be the author's, and the programs that say so.

        The author's engine is the one that all of their programs use.
        """
        uses = {file: used for file in self.files if (used := self.engines_used_by(file))}
        programs = _authors_programs(uses, engines)
        agreed = set(engines).intersection(*(uses[file] for file in programs))
        if len(programs) == 1 and self._only_tries_itself(programs[0], engines, uses):
            return list(engines), []
        possible = agreed or set().union(*(uses[file] for file in programs))
        return [file for file in engines if file in possible], programs

    def casts_doubt(self, unused: Path, on: Path) -> bool:
        """Whether an engine that no program imports may be meant, and not the one that is used.

        The one in use may be the library itself, there for comparison. And a browser or a course
        site adds a number to a second upload's name, after which no import can find it.
        """
        own, used = unused.relative_to(self.top), on.relative_to(self.top)
        is_the_library = LIBRARY in used.parent.parts and LIBRARY not in own.parent.parts
        is_newer = own != used and own.with_stem(_NUMBERED.sub("", own.stem) or own.stem) == used
        return is_newer or (is_the_library and not is_put_aside(own))

    def _only_tries_itself(
        self, file: Path, engines: Sequence[Path], users: Collection[Path]
    ) -> bool:
        """Whether this may be a stray module with a few lines of example at its end.

        It is not, if it is the only program and every other engine lies in a folder below it.
        """
        if file not in engines or file.suffix.lower() == ".ipynb":
            return False
        has_a_peer = any(file.parent not in each.parent.parents for each in {*engines} - {file})
        return has_a_peer or any(_is_a_program(self.source(each)) for each in {*users} - {file})


def _authors_programs(users: Collection[Path], engines: Sequence[Path]) -> list[Path]:
    """The files whose choice of an engine tells us which one the author meant.

    A copy of a library brings its own examples, so a file in a subfolder with an engine of its own
    tells us nothing. Nor does an old copy. Tests may load a model answer, so they come last.
    """
    common = Path(os.path.commonpath([file.parent for file in engines]))
    copies = {common / file.relative_to(common).parts[0] for file in engines}
    names = {
        file: Path(os.path.relpath(file, common))
        for file in users
        if copies.isdisjoint(file.parents)
    }
    current = [file for file, name in names.items() if not is_put_aside(name)]
    return [file for file in current if not _TEST.search(str(names[file]))] or current


def _modules(place: Path, parts: list[str]) -> list[Path]:
    found = []
    for part in parts:
        place /= part
        found += [place / "__init__.py", place.with_name(f"{part}.py")]
    return list(filter(os.path.isfile, found))


def _changes_path(source: Source) -> bool:
    return any("sys.path" in ast.unparse(tree) for _, tree in source.statements)


def _is_a_program(source: Source) -> bool:
    """Whether running the file calls something that it defines or imports."""
    trees = [tree for _, tree in source.statements]
    names = {tree.name for tree in trees if isinstance(tree, ast.ClassDef | ast.FunctionDef)}
    names |= {a.asname or a.name for tree in import_statements(source) for a in tree.names}
    return any(
        isinstance(node, ast.Call) and getattr(node.func, "id", None) in names
        for tree in trees
        if not isinstance(tree, ast.ClassDef | ast.FunctionDef)
        for node in ast.walk(tree)
    )
