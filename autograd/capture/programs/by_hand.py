"""Which files of a submission may hold a hand-written backward pass. Nothing runs."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from autograd.capture.programs.classes import attempts_an_engine
from autograd.capture.programs.pairs import framework_in, pairs_in
from autograd.capture.programs.project import Project, is_put_aside, packages_imported_by
from autograd.capture.programs.submission import project_at

MOST_PROGRAMS = 4  # of a folder's, that are run
_ENGINES = ("stepgrad", "autograd", "nn", "micrograd")


@dataclass
class Work:
    path: Path  # a file or a folder
    project: Project

    @classmethod
    def at(cls, path: Path, wanted: str | None = None) -> Work:
        return cls(path.resolve(), project_at(path.resolve(), wanted))

    @property
    def name(self) -> str:
        return self.files[0].name if len(self.project.files) == 1 else self.path.name

    @cached_property
    def files(self) -> list[Path]:
        files = self.project.files if self.path.is_dir() else self.project.reached_from(self.path)
        return [file for file in files if not is_put_aside(Path(file.name))] or list(files)

    @property
    def uses_an_engine(self) -> bool:
        """Its own, or one that is installed."""
        own = {part for file in self.files for part in file.with_suffix("").parts[-3:]}
        sources = list(map(self.project.source, self.files))
        imported = {name for source in sources for name in packages_imported_by(source)}
        is_installed = not (imported - own).isdisjoint(_ENGINES)
        nodes = [node for each in sources for _, tree in each.statements for node in ast.walk(tree)]
        calls = (x for x in nodes if isinstance(x, ast.Call) and not x.args)
        # A call of `backward()` that no network of its own has is that of some engine.
        calls_one = any(getattr(each.func, "attr", "") == "backward" for each in calls)
        classes = (x.body for x in nodes if isinstance(x, ast.ClassDef))
        members = [{getattr(each, "name", "") for each in body} for body in classes]
        is_defined = any("backward" in each and "__mul__" not in each for each in members)
        is_installed |= calls_one and not (is_defined or self.framework)
        return is_installed or any(attempts_an_engine(each, None) for each in sources)

    @property
    def may_be_by_hand(self) -> bool:
        return bool(self.programs or self.has_pairs or self.framework)

    @property
    def has_pairs(self) -> bool:
        return any(x.forward for file in self.files for x in pairs_in(self.project.source(file)))

    @property
    def framework(self) -> str:
        return next(filter(None, map(framework_in, map(self.project.source, self.files))), "")

    @cached_property
    def programs(self) -> list[Path]:
        """Those that may train: they do something when they run, and can subtract or add."""
        project = self.project
        imported = {each for file in self.files for each in project.imports(file)}
        tops = [x for x in self.files if x not in imported] if self.path.is_dir() else [self.path]
        found = [x for x in tops if self._runs(x) and any(map(self._adds, project.reached_from(x)))]
        return found[:MOST_PROGRAMS]

    def _runs(self, file: Path) -> bool:
        source = self.project.source(file)
        quiet = ast.ClassDef | ast.FunctionDef | ast.Import | ast.ImportFrom
        trees = [tree for _, tree in source.statements if not isinstance(tree, quiet)]
        does_something = (isinstance(x, ast.Call | ast.BinOp) for t in trees for x in ast.walk(t))
        return bool(source.syntax_errors) or any(does_something)

    def _adds(self, file: Path) -> bool:
        source = self.project.source(file)
        trees = (tree for each in (source, *source.written.values()) for _, tree in each.statements)
        signs = (isinstance(x, ast.Add | ast.Sub) for tree in trees for x in ast.walk(tree))
        return bool(source.syntax_errors) or any(signs)
