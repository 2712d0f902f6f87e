"""Loading the classes and functions in a file, without running the program around them.

Definitions run in order. An import or an assignment waits until something looks its name up, which
Python tells us through the module's `__builtins__`. Loops, prints and the like never run at all.
"""

from __future__ import annotations
import __future__

import ast
import builtins
import copy
import sys
from collections.abc import Iterable, Mapping, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from autograd.capture.programs.statements import Rewrite, Source, Statement, read_source


class Waiting(dict[str, Any]):
    """A module's builtins, and the statements that have yet to give its other names a value."""

    def __init__(self, module: ModuleType, rewrite: Rewrite | None) -> None:
        super().__init__(vars(builtins))
        self.rewrite = rewrite
        self.variables = vars(module)
        self.pending: dict[str, list[Statement]] = {}
        # For each table, the statements that fill it, such as RULES["tanh"] = rule.
        self.fillings: dict[str, list[Statement]] = {}
        self.stars: list[Statement] = []
        self.failures: dict[str, Exception] = {}
        self.variables.update(__builtins__=self, __getattr__=self.attribute)

    def load(self, statements: Sequence[Statement]) -> None:
        trees = [statement.tree for statement in statements]
        defined = {t.name for t in trees if isinstance(t, ast.ClassDef | ast.FunctionDef)}
        last = max((n for n, tree in enumerate(trees) if isinstance(tree, ast.ClassDef)), default=0)
        # Where several statements give one name a value, an import is tried first. Then comes the
        # latest assignment above the last class, since those below it belong to the program.
        ranked = [*statements[last:][::-1], *statements[:last]]
        early = set(map(id, statements[:last]))
        for statement in sorted(ranked, key=lambda each: _is_import(each.tree)):
            self.note(statement, early=id(statement) in early)
        for statement in statements:
            tree = statement.tree
            if isinstance(tree, ast.ClassDef) and any(
                ".Module" in ast.unparse(b) for b in tree.bases
            ):
                # A subclass of nn.Module waits until it is needed, since it may load PyTorch.
                self.wait(tree.name).append(statement)
            elif isinstance(tree, ast.ClassDef | ast.FunctionDef):
                self.run(statement, [tree.name])
            elif self.adds_to_a_definition(tree, defined):
                self.run(statement, [])
            elif table := _table_filled_by(tree):
                self.fillings.setdefault(table, []).append(statement)
                if table in self.variables:
                    self.fill(table)

    def fill(self, table: str) -> None:
        for statement in self.fillings.pop(table, ()):
            self.run(statement, [])

    def adds_to_a_definition(self, tree: ast.stmt, defined: set[str]) -> bool:
        """Whether the statement gives a class a method from outside, as `Value.tanh = f` does."""
        match tree:
            case ast.For(body=[*_, last]) if len(tree.body) <= 2:
                return self.adds_to_a_definition(last, defined)
            case ast.Expr(ast.Call(ast.Name("setattr"), [ast.Name(name), *_])):
                pass
            case ast.Assign([ast.Attribute(ast.Name(name)), *_]):
                pass
            case _:
                return False
        imported = any(_is_import(each.tree) for each in self.pending.get(name, ()))
        is_class = isinstance(self.variables.get(name), type)
        return name in defined or is_class or (imported and name[0].isupper())

    def note(self, statement: Statement, early: bool) -> None:
        tree = statement.tree
        if isinstance(tree, ast.Import | ast.ImportFrom):
            for alias in tree.names:  # one at a time, since another may be missing
                waits = self.stars if alias.name == "*" else self.wait(alias.asname or alias.name)
                waits.append(_importing(statement, alias))
        elif isinstance(tree, ast.Assign | ast.AnnAssign | ast.If):
            for name in ast.walk(tree):
                stored = isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)
                # A `sum = a + b` below the last class must not hide the builtin from the class.
                if stored and (early or ast.unparse(name) not in self):
                    self.wait(ast.unparse(name)).append(statement)

    def wait(self, name: str) -> list[Statement]:
        name = name.partition(".")[0]
        self.pop(name, None)  # an import may replace a builtin, as math's pow does
        return self.pending.setdefault(name, [])

    def run(self, statement: Statement, names: Iterable[str]) -> None:
        module = ast.Module([statement.tree], [])
        module = self.rewrite(copy.deepcopy(module), statement.file) if self.rewrite else module
        try:
            flags = __future__.annotations.compiler_flag  # so that a type hint is never looked up
            exec(compile(module, statement.file, "exec", flags, dont_inherit=True), self.variables)
        except (Exception, SystemExit) as error:
            self.failures |= dict.fromkeys(names, error)  # type: ignore[arg-type]

    def __missing__(self, name: str) -> Any:
        waiting = self.pending.get(name, [])
        while waiting and name not in self.variables:
            self.run(waiting.pop(), [name])
        if name in self.variables:
            self.fill(name)
        for star in [] if name in self.variables else self.stars[::-1]:
            self.stars.remove(star)  # two modules may each import all of the other
            self.run(_importing(star, ast.alias(name)), [])
            self.stars.append(star)
            if name in self.variables:
                break
        if name not in self.variables and isinstance(error := self.failures.get(name), ImportError):
            raise error
        return self.variables[name]

    def attribute(self, name: str) -> Any:
        """The module's `__getattr__`, so that `from module import name` runs what waits too."""
        try:
            if not name.startswith("__"):
                return self.__missing__(name)
        except KeyError:
            pass
        raise AttributeError(f"module {self.variables['__name__']!r} has no attribute {name!r}")


def _table_filled_by(tree: ast.stmt) -> str | None:
    match tree:
        case ast.Assign([ast.Subscript(ast.Name(name))]):
            return name
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "update" | "append" | "add"))):
            return name
        case ast.For(body=[only]):
            return _table_filled_by(only)
    return None


def _is_import(tree: ast.stmt) -> bool:
    return isinstance(tree, ast.Import | ast.ImportFrom)


def _importing(statement: Statement, alias: ast.alias) -> Statement:
    """A copy of an import statement that imports only this one name."""
    tree: Any = copy.copy(statement.tree)
    tree.names = [alias]
    return Statement(statement.file, ast.fix_missing_locations(tree))


class DefinitionsOnly(MetaPathFinder, Loader):
    """Makes `import` load only the definitions of the modules under some folders.

    `written` holds the modules that a notebook would write there, by name.
    """

    def __init__(
        self, folders: Sequence[Path], written: Mapping[str, Source], rewrite: Rewrite | None
    ) -> None:
        self._folders, self._written, self._rewrite = folders, written, rewrite
        self._loaded: dict[Path, ModuleType] = {}

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] in (*sys.stdlib_module_names, "numpy"):
            return None
        is_package = any(each.startswith(f"{name}.") for each in self._written)
        if is_package or name in self._written:
            return ModuleSpec(name, self, is_package=is_package)
        spec = PathFinder.find_spec(name, path or [str(folder) for folder in self._folders])
        if spec is None or spec.origin is None:
            return spec  # a folder with no __init__.py
        if not any(Path(spec.origin).is_relative_to(folder) for folder in self._folders):
            return None
        if spec.origin.endswith(".py"):
            spec.loader = self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        if not hasattr(module, "__file__"):
            source = self._written.get(module.__name__)
            Waiting(module, self._rewrite).load(source.statements if source else [])
            return
        # A file may be reached by two names, such as `hw.engine` and `engine`. If it were loaded
        # for each, its class would exist twice, and one's nodes would be strangers to the other.
        file = Path(str(module.__file__))
        sys.modules[module.__name__] = self._loaded.setdefault(file.resolve(), module)
        if sys.modules[module.__name__] is module:
            Waiting(module, self._rewrite).load(read_source(file).statements)
