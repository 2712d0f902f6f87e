"""Finding the engine in what a student handed in: a file, a notebook or a folder."""

from __future__ import annotations

import ast
import importlib
import itertools
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from autograd.capture.engines.dialect import Unreadable
from autograd.capture.engines.discovery import reader_for
from autograd.capture.engines.reader import Reader
from autograd.capture.programs.classes import Likelihood, possible_engines
from autograd.capture.programs.definitions import DefinitionsOnly, Waiting
from autograd.capture.programs.notebook import short_place
from autograd.capture.programs.project import MOST_FILES, Project, code_files, import_statements
from autograd.capture.programs.script import NameClash
from autograd.capture.programs.statements import Broken, Rewrite, Source

MOST_CLASSES = 8  # only the likeliest classes are loaded and tried, to stay within the time limit
MOST_NAMED = 5  # files or classes in one note
DEEPEST_PACKAGE = 4  # a folder further up than this shares its name with an import only by chance
SEED_DISTANCE = 3  # `y.grad = 1` counts as seeding if it is at most so many lines above backward()
NO_ENGINE = "There is no class with + or * of its own."


class NoEngine(ValueError):
    """The message says what was looked for."""


class Damaged(NoEngine):
    """No engine was found, but one may be in a file that cannot be read."""


class SeveralEngines(ValueError):
    """Each of `files` has an engine, and nothing shows which of them was meant."""

    def __init__(self, message: str, files: Sequence[Path]) -> None:
        super().__init__(message)
        self.files = files


class Found(NamedTuple):
    cls: type
    seeded: bool  # the program sets the root's gradient by hand before its backward pass
    notes: list[str]
    rivals: tuple[str, ...]  # the files with an engine, if there are several


class _Candidate(NamedTuple):
    file: Path
    source: Source  # of the whole file
    module: str  # if the file is a notebook that writes the class to a module, that module's name
    name: str
    likelihood: Likelihood


def find_engine(project: Project, path: Path, in_file: Path | None = None) -> Found:
    """Load the engine that the student's program uses, or else the one `in_file`.

    This changes how imports work, so it needs its own process.
    """
    wanted = project.wanted
    files, notes = ([in_file], []) if in_file else _files_to_search(project, path)
    candidates = [each for file in files for each in _candidates(project, file)]
    troubles = [_said(each) for file in files for each in _broken(project.source(file))]
    troubles += project.unread.values()
    readable: list[tuple[tuple[int, ...], _Candidate, type, Reader]] = []
    for candidate in sorted(candidates, key=lambda each: each.likelihood)[::-1][:MOST_CLASSES]:
        try:
            cls = _load(candidate, path)
            reader = reader_for(cls)
        except (NoEngine, Unreadable) as error:
            troubles.append(str(error))
            continue
        rank = bool(reader.backward), reader.has_rules, *candidate.likelihood
        readable.append((rank, candidate, cls, reader))
        if reader.backward:
            break
    if not readable:
        none = f"There is no class named {wanted}." if wanted else NO_ENGINE
        error_class = Damaged if project.unread else NoEngine
        raise error_class(" ".join([troubles[0] if troubles else none, *notes]))
    _, best, cls, reader = max(readable, key=lambda each: each[0])
    users = (file for file in project.files if best.file in project.reached_from(file))
    seeded = any(_seeds_by_hand(project.source(file), reader) for file in {best.file, *users})
    notes = [*_notes_on_class(best, candidates), *notes, *project.unread.values()]
    rivals = tuple(map(str, filter(project.has_engine, project.files))) if path.is_dir() else ()
    return Found(cls, seeded, notes, rivals if len(rivals) > 1 else ())


def project_at(path: Path, wanted: str | None) -> Project:
    files = list(itertools.islice(code_files(path), MOST_FILES + 1))
    if len(files) > MOST_FILES:
        raise NoEngine(f"It has more than {MOST_FILES} Python files.")
    if not files:
        raise NoEngine("It is not a .py or .ipynb file, nor a folder with one.")
    return Project(path if path.is_dir() else path.parent, files, wanted)


def _files_to_search(project: Project, path: Path) -> tuple[Sequence[Path], list[str]]:
    """The one file with the student's engine, or all if none stands out. A note says why."""

    def listed(files: Sequence[Path]) -> str:
        names = [file.relative_to(project.top).as_posix() for file in files[:MOST_NAMED]]
        *first, last = names + ["more"] * (len(files) > MOST_NAMED)
        return f"{', '.join(first)} and {last}" if first else last

    files = project.files if path.is_dir() else project.reached_from(path)
    engines = list(filter(project.has_engine, files))
    if len(engines) < 2:
        is_imported = engines and path.is_file() and engines != [path]
        note = is_imported and f"{path.name} imports {listed(engines)}, so that was checked."
        return engines or files, [note] if note else []
    possible, programs = project.in_use(engines)
    if len(possible) > 1:
        why = (
            f"more than one is used by {listed(programs)}"
            if programs
            else "no program shows which one is meant"
        )
        raise SeveralEngines(f"{listed(possible)} each have an engine, and {why}.", possible)
    if doubts := [file for file in engines if project.casts_doubt(file, on=possible[0])]:
        message = (
            f"{listed(possible)} is in use, but {listed(doubts)} may be the work that is meant."
        )
        raise SeveralEngines(message, possible + doubts)
    importers = [file for file in programs if file not in possible]
    why = f"it is used by {listed(importers)}" if importers else "it runs its own engine"
    others = listed([file for file in engines if file not in possible])
    return possible, [f"{listed(possible)} was checked, and not {others}, because {why}."]


def _candidates(project: Project, file: Path) -> Iterator[_Candidate]:
    """The last definition of each class that might be an engine."""
    source = project.source(file)
    for module, each in [*source.written.items(), ("", source)]:
        for name, likelihood in possible_engines(each, project.wanted):
            yield _Candidate(file, source, module, name, likelihood)


def _broken(source: Source) -> list[Broken]:
    return [each for part in (*source.written.values(), source) for each in part.broken[::-1]]


def _notes_on_class(chosen: _Candidate, candidates: list[_Candidate]) -> list[str]:
    def shown(each: _Candidate) -> str:
        return f"the module {each.module} of {each.file.name}" if each.module else each.file.name

    broken = [each for each in _own_source(chosen).broken if each.name == chosen.name]
    notes = [f"{_said(each)} That definition was left out." for each in broken[-1:]]
    if twins := [each for each in candidates if each.name == chosen.name and each is not chosen]:
        notes.append(f"{shown(chosen)} was checked. {shown(twins[0])} has such a class too.")
    others = [c.name for c in candidates if c.name != chosen.name and c.likelihood.has_backward]
    if others:
        names = ", ".join([*dict.fromkeys(others)][:MOST_NAMED])
        notes.append(f"There is also {names}: choose with --class.")
    return notes


def _own_source(candidate: _Candidate) -> Source:
    return candidate.source.written.get(candidate.module, candidate.source)


def _outermost_package(file: Path, source: Source) -> Path:
    """The folder of the outermost package that the file is in, or else the file itself."""
    imports, top = import_statements(source), file
    heads = {str(getattr(t, "module", None) or t.names[0].name).partition(".")[0] for t in imports}
    levels = max((getattr(tree, "level", 0) for tree in imports), default=0)
    for n, folder in enumerate(file.parents):
        is_imported = folder.name in heads and not (folder / f"{folder.name}.py").exists()
        has_init = top.parent == folder and (folder / "__init__.py").exists()
        if n < levels or has_init or (is_imported and n < DEEPEST_PACKAGE):
            top = folder
    return top


def _import_name(file: Path, written: str, folder: Path) -> str:
    """The name by which the module is imported from `folder`. Empty if there is none."""
    parts = file.relative_to(folder).with_suffix("").parts
    is_module = file.suffix == ".py" and not any("." in part for part in parts)
    name = ".".join(parts).removesuffix(".__init__") if is_module else written
    return "" if name.partition(".")[0] in (*sys.stdlib_module_names, "numpy") else name


def load_definitions(
    file: Path, source: Source, inner: str, submission: Path, rewrite: Rewrite | None = None
) -> ModuleType:
    """The file as a module, or else the module `inner` that this notebook writes."""
    top, written = _outermost_package(file, source), source.written
    home = submission if submission.is_dir() else submission.parent
    folders = [top.parent, file.parent, home]
    NameClash(*folders).swap()
    sys.meta_path.insert(0, DefinitionsOnly(folders, written, rewrite))
    name = _import_name(file, inner, top.parent)
    replaced = {each.partition(".")[0] for each in (name, *written)}
    for loaded in [each for each in sys.modules if each.partition(".")[0] in replaced]:
        del sys.modules[loaded]
    if name:
        return importlib.import_module(name)  # so that its own package finds the same class
    module = sys.modules["submission"] = ModuleType("submission")
    Waiting(module, rewrite).load(written.get(inner, source).statements)
    return module


def _load(candidate: _Candidate, submission: Path) -> type:
    module = load_definitions(candidate.file, candidate.source, candidate.module, submission)
    cls = vars(module).get(candidate.name)
    if not isinstance(cls, type):
        error = vars(module)["__builtins__"].failures.get(candidate.name)
        raise NoEngine(f"Defining {candidate.name} raises {error!r:.200}.")
    return cls


def _seeds_by_hand(source: Source, reader: Reader) -> bool:
    """Whether the last `y.backward()` has a `y.grad = 1` on one of the few lines before it."""
    outside = (tree for _, tree in source.statements if not isinstance(tree, ast.ClassDef))
    lines = [line.strip() for tree in outside for line in ast.unparse(tree).splitlines()]
    call = f".{reader.backward_name}()"
    for n in reversed(range(len(lines))):
        if lines[n].endswith(call):
            seed = f"{lines[n].removesuffix(call)}.{reader.grad_field} = 1"
            return not {seed, f"{seed}.0"}.isdisjoint(lines[max(0, n - SEED_DISTANCE) : n])
    return False


def _said(broken: Broken) -> str:
    place = short_place(broken.error.filename or "", broken.error.lineno or 1)
    return f"The class {broken.name} has a syntax error at {place}: {broken.error.msg}."
