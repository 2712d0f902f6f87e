"""Rewriting a program's syntax, so that its arithmetic passes through a recorder.

`a * b` becomes `__stepgrad__.operate(7, a, b)`, where 7 is the number of that spot in the source.
A subclass of NumPy's array could not do this job, since `np.array(a)` and `X.T.dot(a)` go round it
in silence, and plain floats never meet it.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from autograd.capture.engines import lines
from autograd.origin import Position

RECORDER = "__stepgrad__"
_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
_NOT_RUN = ("annotation", "returns", "pattern", "type_params")  # fields that must stay as they are


@dataclass(eq=False, slots=True)
class Spot:
    at: Position
    statement: Position  # its first line
    function: Callable[..., Any] = tuple  # for an operator
    literals: tuple[bool, ...] = ()  # which operands are numbers that were typed there
    targets: tuple[str, ...] = ()  # for an assignment
    looks_like_an_update: bool = False  # as `w -= rate * g` does


SPOTS: list[Spot] = []
FILES: set[str] = set()  # those that have been rewritten


def rewritten(tree: ast.Module, file: str) -> ast.Module:
    FILES.add(file)
    return ast.fix_missing_locations(_Rewriter(file).visit(tree))  # type: ignore[no-any-return]


def in_stages(tree: ast.Module) -> ast.Module:
    """Each statement at the top level can then be cut short, without ending the program."""

    def staged(statement: ast.stmt) -> ast.stmt:
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            return statement
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            return statement
        return ast.copy_location(ast.With([ast.withitem(hook("stage"))], [statement]), statement)

    tree.body = list(map(staged, tree.body))
    return ast.fix_missing_locations(tree)


def hook(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(_load(RECORDER), name, ast.Load()), list(arguments), [])


def position_in(file: str, node: Any) -> Position:
    return Position(file, node.lineno, node.end_lineno, node.col_offset, node.end_col_offset)


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _is_literal(node: ast.AST) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


def _may_be_repeated(key: ast.expr) -> bool:
    """Whether working the key out once more changes nothing, as with `"W" + str(n)`."""
    harmless = ast.Name | ast.Constant | ast.BinOp | ast.UnaryOp | ast.JoinedStr
    return all(
        isinstance(each, harmless | ast.FormattedValue)
        or (isinstance(each, ast.Call) and getattr(each.func, "id", "") == "str")
        for each in ast.walk(key)
        if isinstance(each, ast.expr)
    )


def _looks_like_an_update(target: ast.expr, op: ast.AST | None, value: ast.expr) -> bool:
    if op is None and isinstance(value, ast.BinOp):
        op = value.op if ast.unparse(target) == ast.unparse(value.left) else None
    has_a_product = any(isinstance(each, ast.Mult) for each in ast.walk(value))
    return isinstance(op, ast.Sub) or (isinstance(op, ast.Add) and has_a_product)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, file: str) -> None:
        self._file, self._statement = file, lines.line(file, 1)

    def visit(self, node: Any) -> Any:
        outer = self._statement
        if isinstance(node, ast.stmt):
            self._statement = lines.line(self._file, node.lineno)
        kept = {name: getattr(node, name) for name in _NOT_RUN if hasattr(node, name)}
        vars(node).update(dict.fromkeys(kept))
        new = super().visit(node)
        vars(node).update(kept)
        self._statement = outer
        for each in new if isinstance(new, list) else [new]:
            ast.copy_location(each, node)
        return new

    def _spot(self, node: ast.AST, **fields: Any) -> ast.Constant:
        SPOTS.append(Spot(position_in(self._file, node), self._statement, **fields))
        return ast.Constant(len(SPOTS) - 1)

    def _operands(self, *operands: ast.expr) -> list[ast.expr]:
        return [each if _is_literal(each) else self.visit(each) for each in operands]

    def _operator(self, name: str, node: ast.AST, function: str, *operands: ast.expr) -> ast.expr:
        literals = tuple(map(_is_literal, operands))
        spot = self._spot(node, function=getattr(operator, function), literals=literals)
        return hook(name, spot, *self._operands(*operands))

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        if type(node.op) not in _OPERATORS:
            return self.generic_visit(node)
        return self._operator("operate", node, _OPERATORS[type(node.op)], node.left, node.right)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if _is_literal(node) or not isinstance(node.op, ast.USub | ast.UAdd):
            return self.generic_visit(node)
        name = "neg" if isinstance(node.op, ast.USub) else "pos"
        return self._operator("operate", node, name, node.operand)

    def visit_Compare(self, node: ast.Compare) -> Any:
        if len(node.ops) > 1 or type(node.ops[0]) not in _OPERATORS:
            return self.generic_visit(node)
        name = _OPERATORS[type(node.ops[0])]
        return self._operator("compare", node, name, node.left, *node.comparators)

    def visit_Constant(self, node: ast.Constant) -> Any:
        """Python shares one object among equal literals, and we know a float by its identity."""
        return hook("fresh", node) if isinstance(node.value, float) else node

    def visit_Call(self, node: ast.Call) -> Any:
        """The call itself stays in the user's frame, where `super()` and `locals()` need it."""
        spot = self._spot(node, literals=tuple(map(_is_literal, node.args)))
        match node:
            case ast.Call(ast.Attribute(owner, "append"), [ast.expr() as item]):
                naming = self._naming(node, owner) if not isinstance(item, ast.Starred) else None
            case _:
                naming = None
        self.generic_visit(node)
        if naming:
            node.args = [naming(node.args[0])]
        node.func = hook("callee", spot, node.func)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Del):
            node.value = hook("indexed", self._spot(node), node.value)
        return node

    def visit_For(self, node: Any) -> Any:
        spot = self._spot(node.iter)
        self.generic_visit(node)
        node.iter = hook("each", spot, node.iter)
        return node

    visit_comprehension = visit_For

    def visit_Starred(self, node: ast.Starred) -> Any:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            node.value = hook("each", self._spot(node), node.value)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        """Numba could not compile a function that calls us."""
        is_compiled = any("jit" in ast.unparse(each) for each in node.decorator_list)
        return node if is_compiled else self.generic_visit(node)

    def _naming(
        self, node: ast.AST, target: ast.expr, **fields: Any
    ) -> Callable[[ast.expr], ast.expr]:
        """What wraps a value on its way to `target`. Call this before the target is rewritten."""
        several = target.elts if isinstance(target, ast.Tuple | ast.List) else []
        texts, key = [ast.unparse(each) for each in several or [target]], []
        if isinstance(target, ast.Subscript) and _may_be_repeated(target.slice):
            texts.append(ast.unparse(target.value))
            key = [ast.parse(f"({ast.unparse(target.slice)})", mode="eval").body]
            for each in ast.walk(key[0]):
                ast.copy_location(each, node)
        spot = self._spot(node, targets=tuple(texts), **fields)
        return lambda value: hook("unpacked" if several else "named", spot, value, *key)

    def visit_Assign(self, node: ast.Assign) -> Any:
        is_update = _looks_like_an_update(node.targets[0], None, node.value)
        naming = self._naming(node, node.targets[0], looks_like_an_update=is_update)
        self.generic_visit(node)
        node.value = naming(node.value)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        naming = self._naming(node, node.target)
        self.generic_visit(node)
        node.value = node.value and naming(node.value)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        """`a[i] += x` becomes `a[i] = a[i] + x`, with `a` and `i` worked out only once."""
        if type(node.op) not in _OPERATORS:
            return self.generic_visit(node)
        is_update = _looks_like_an_update(node.target, node.op, node.value)
        naming = self._naming(node, node.target, looks_like_an_update=is_update)
        function = getattr(operator, f"i{_OPERATORS[type(node.op)]}")
        spot = self._spot(node, function=function, literals=(False, _is_literal(node.value)))
        target, before = self.visit(node.target), []

        def once(name: str, value: ast.expr) -> ast.expr:
            before.append(ast.Assign([ast.Name(name, ast.Store())], value))
            return _load(name)

        if not isinstance(target, ast.Name):
            target.value = once("__owner__", target.value)
        if isinstance(target, ast.Subscript):
            keys = ast.Attribute(_load(RECORDER), "keys", ast.Load())
            target.slice = once("__key__", ast.Subscript(keys, target.slice, ast.Load()))
        old = type(target)(**dict(ast.iter_fields(target)) | {"ctx": ast.Load()})
        new = hook("operate_in_place", spot, old, *self._operands(node.value))
        return [*before, ast.Assign([target], naming(new))]
