"""The forward and backward pairs in a source: two functions, or two methods. Nothing runs."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from typing import NamedTuple

from autograd.capture.programs.project import packages_imported_by
from autograd.capture.programs.statements import Source

_BACKWARD = re.compile(r"(back_?wards?|back|bwd|back_?prop\w*|bprop)(_?(pass|prop\w*))?", re.I)
_FORWARD = re.compile(r"(feed_?)?(forwards?|fwd|fprop)(_?(pass|prop\w*))?", re.IGNORECASE)
OTHER_FRAMEWORKS = {
    "torch": "PyTorch",
    "tensorflow": "TensorFlow",
    "keras": "TensorFlow",
    "jax": "JAX",
}
_SIGNS_OF_USE = """backward grad value_and_grad GradientTape compile minimize optim tensor Module
    Variable Sequential jit"""


class Pair(NamedTuple):
    name: str
    forward: str
    backward: str
    cls: str = ""  # if they are methods

    @property
    def full_name(self) -> str:
        """That of the forward function, as Python writes it."""
        return f"{self.cls}.{self.forward}".lstrip(".")


def pairs_in(source: Source) -> list[Pair]:
    """In the order of their definitions."""
    functions, methods, found = dict[str, None](), dict[str, list[str]](), dict[str, Pair]()
    for _, tree in source.statements:
        if isinstance(tree, ast.FunctionDef):
            functions[tree.name] = None
            found |= {pair.name: pair for pair in _among(functions)}
        elif isinstance(tree, ast.ClassDef):
            own = [each for each in tree.body if isinstance(each, ast.FunctionDef)]
            inherited = [x for base in tree.bases for x in methods.get(ast.unparse(base), ())]
            methods[tree.name] = [
                *(each.name for each in own if not _is_abstract(each)),
                *inherited,
            ]
            names = methods[tree.name]
            forward = next(filter(_FORWARD.fullmatch, names), "__call__" * ("__call__" in names))
            if forward and (backward := next(filter(_BACKWARD.fullmatch, names), None)):
                found[tree.name] = Pair(tree.name, forward, backward, tree.name)
    return list(found.values())


def _among(names: Iterable[str]) -> list[Pair]:
    """`affine_backward` belongs to `affine_forward`, to `affine`, or to the one `affine_…`.

    If there is none of these, its pair has no forward function.
    """

    def stem(pattern: re.Pattern[str], name: str) -> str:
        return re.sub("_+", "_", pattern.sub("", name, count=1)).strip("_")

    forwards = {name: name for name in names if not _BACKWARD.search(name)}
    forwards |= {stem(_FORWARD, name): name for name in names if _FORWARD.search(name)}
    found = []
    for name in filter(_BACKWARD.search, names):
        own = stem(_BACKWARD, name)
        near = {each for key, each in forwards.items() if key.startswith(f"{own}_")}
        forward = forwards.get(own) or (near.pop() if len(near) == 1 else "")
        found += [Pair(own or name, forward, name)] * bool(forward or "backward" in name.lower())
    return found


def _is_abstract(method: ast.FunctionDef) -> bool:
    body = method.body[bool(ast.get_docstring(method)) :]
    is_ellipsis = (isinstance(x, ast.Expr) and isinstance(x.value, ast.Constant) for x in body)
    return all(isinstance(x, ast.Pass | ast.Raise) or e for x, e in zip(body, is_ellipsis))


def framework_in(source: Source) -> str:
    """The framework that works out this program's gradients, if one does.

    To load data or to compare with it, a hand-written network may import one too.
    """
    nodes = [node for _, tree in source.statements for node in ast.walk(tree)]
    modules = packages_imported_by(source)
    words = {getattr(node, "attr", None) or getattr(node, "id", None) for node in nodes}
    uses_it = not words.isdisjoint(_SIGNS_OF_USE.split())
    return next((OTHER_FRAMEWORKS[x] for x in modules if x in OTHER_FRAMEWORKS and uses_it), "")
