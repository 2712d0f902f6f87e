"""Which classes in a source look like engines. Nothing runs."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from autograd.capture.engines.derivatives import LIKE_BACKWARD
from autograd.capture.engines.discovery import ARITHMETIC
from autograd.capture.engines.recognition import named
from autograd.capture.programs.statements import Source

_USUAL_NAMES = ("value", "scalar", "var", "variable")


class Likelihood(NamedTuple):
    """How much a class looks like the engine that was meant. Earlier fields count for more."""

    has_backward: bool
    has_usual_name: bool
    operations: int
    place: int  # among the classes of its file, where a later one is likelier


def possible_engines(source: Source, wanted: str | None) -> Iterator[tuple[str, Likelihood]]:
    """The class named `wanted`, or else each one that has + or *."""
    for place, (name, has) in enumerate(_classes_in(source, wanted).items()):
        if name == wanted or (not wanted and _has_arithmetic(has)):
            has_backward = any(map(LIKE_BACKWARD.search, has))
            operations = sum(map(bool, map(named, has)))
            yield name, Likelihood(has_backward, name.lower() in _USUAL_NAMES, operations, place)


def attempts_an_engine(source: Source, wanted: str | None) -> bool:
    """An unfinished or broken engine counts, or a model answer beside it would get its mark."""
    if any(attempts_an_engine(module, wanted) for module in source.written.values()):
        return True
    trees = {tree.name: tree for _, tree in source.statements if isinstance(tree, ast.ClassDef)}
    if wanted:
        return wanted in trees or any(each.name == wanted for each in source.broken)
    return (
        ("Value" in trees and not trees["Value"].bases)
        or any(each.name == "Value" or _has_arithmetic(each.methods) for each in source.broken)
        or any(
            like.has_backward or like.has_usual_name or "grad" in ast.unparse(trees[name])
            for name, like in possible_engines(source, None)
        )
    )


def _classes_in(source: Source, wanted: str | None) -> dict[str, set[str]]:
    """The names of each class's members, with the classes in the order of their last definitions.

    A subclass is given its base's members only if it extends the engine, as `Weight` does not.
    """
    members: dict[str, set[str]] = {}
    for _, tree in source.statements:
        if isinstance(tree, ast.ClassDef):
            inherited = [members.get(getattr(base, "id", ""), set()) for base in tree.bases]
            own = set(_members(tree))
            extends = any(map(named, own)) or tree.name in members or tree.name == wanted
            members.pop(tree.name, None)
            members[tree.name] = own.union(*inherited) if extends else own
        elif patch := _patch(tree):
            members.get(patch[0], set()).add(patch[1])
    return members


def _has_arithmetic(members: set[str]) -> bool:
    """A method called `add` does not count, since a set or a queue has one too."""
    return not members.isdisjoint(set(ARITHMETIC) - {"add"})


def _members(tree: ast.ClassDef) -> Iterator[str]:
    for inner in tree.body:
        if isinstance(inner, ast.FunctionDef):
            yield inner.name
        elif isinstance(inner, ast.Assign):
            yield from (getattr(target, "id", "") for target in inner.targets)


def _patch(tree: ast.stmt) -> tuple[str, str] | None:
    """The class and the name of a method that is added from outside."""
    match tree:
        case ast.Assign(targets=[ast.Attribute(value=ast.Name(id=cls), attr=name), *_]):
            return cls, name
        case ast.Expr(value=ast.Call(args=[ast.Name(id=cls), ast.Constant(value=str(name)), _])):
            return cls, name
        case ast.FunctionDef(name=name, decorator_list=[ast.Call(args=[ast.Name(id=cls)])]):
            return cls, name
        case ast.FunctionDef(name=name, decorator_list=[_], args=ast.arguments(args=[first, *_])):
            return getattr(first.annotation, "id", ""), name
    return None
