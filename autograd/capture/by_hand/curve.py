"""Following one expression through a whole run. Nothing else is rewritten, so it costs no time."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.capture.by_hand.rewriting import hook, position_in
from autograd.origin import Position


class Curve:
    """`on_number` is called after each new number."""

    def __init__(self, at: Position, on_number: Callable[[], None]) -> None:
        self.numbers: list[float] = []
        self._at, self._on_number = at, on_number

    def note(self, value: Any) -> Any:
        self.numbers.append(float(value if isinstance(value, float) else np.sum(value)))
        self._on_number()
        return value

    def rewrite(self, tree: ast.Module, file: str) -> ast.Module:
        at = self._at

        class Follower(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> Any:
                if not (hasattr(node, "lineno") and position_in(file, node) == at):
                    return self.generic_visit(node)
                if isinstance(node, ast.AugAssign):  # the loss is what is added to a total
                    node.value = ast.copy_location(hook("note", node.value), node)
                    return node
                if isinstance(node, ast.expr):
                    return ast.copy_location(hook("note", node), node)
                return self.generic_visit(node)

        return ast.fix_missing_locations(Follower().visit(tree))  # type: ignore[no-any-return]
