"""A name for every node: its label, else what the source calls it, else a short stable one."""

from __future__ import annotations

import ast
import functools
import itertools
import re
from collections import Counter

from autograd import ops
from autograd.analysis.maths import is_one_symbol
from autograd.analysis.source import Site, syntax_around, syntax_of
from autograd.analysis.wiring import Wiring
from autograd.capture.engines.recognition import named
from autograd.engine import Value
from autograd.origin import Scope, module_of
from autograd.support.gradient_notes import gradient_note
from autograd.support.parameters import is_parameter

LONGEST_EXPRESSION = 10  # characters, without spaces. A longer name would crowd an equation
_SIGNS = {ops.ADD: "+", ops.SUB: "-", ops.MUL: "*", ops.DIV: "/", ops.POW: "**"}


def stems(graph: Wiring) -> list[str]:
    """What each node is called, which a loop makes the same for many. Empty if nothing is known."""
    if graph.from_formula:  # its reader has labelled all that has a name, and it is not Python
        return [str(node.label) for node in graph.values]
    return stems_from_source(graph)


def stems_from_source(graph: Wiring) -> list[str]:
    # One call can make many nodes. Its result is the one that the others lead to.
    inner = graph.intermediates | {
        j
        for i, site in enumerate(graph.sites)
        if site and site.callee not in ("", graph.values[i].op.name)
        for j in graph.operands[i]
        if graph.sites[j] is site
    }
    found = [stem_of(node, graph.sites[i], i in inner) for i, node in enumerate(graph.values)]
    if not graph.from_formula:
        _correct_expressions(graph, found, inner)
    return found


def stem_of(node: Value, site: Site | None, inner: bool) -> str:
    """`inner` says that one call made several nodes, and that this is not its result."""
    if node.label:
        return str(node.label)
    if site and site.target and not inner:
        return site.target
    if not node.operands:
        return ""
    written_out = site and site.expression and site.callee in ("", node.op.name)
    if (module := module_of(node)) and not written_out:
        prefix = module_prefix(module)
        if node.op is ops.DOT:
            return f"{prefix}s"
        after_dot = len(node.operands) == 1 and node.operands[0].op is ops.DOT
        return prefix + ("out" if after_dot else node.op.name)
    if site is None:
        return ""
    if not inner and is_short(site.expression):
        return site.expression
    if site.callee in ("", node.op.name) or (
        named(site.callee) is node.op and site.callee != "sum"
    ):
        return ""  # `exp = exp(…)` would define nothing
    return f"{site.callee}.{node.op.name}" if inner else site.callee


def is_short(expression: str) -> bool:
    """An unnamed `w * x` is best called `w * x`. A longer one gets a neutral name, such as `v1`."""
    return 0 < len(expression.replace(" ", "")) <= LONGEST_EXPRESSION and "\n" not in expression


def module_prefix(scope: Scope | None) -> str:
    """`layer0.n1.`: the modules around a node, less the outermost, as in its parameters' names."""
    names = []
    while scope:
        if scope.module:
            names.append(scope.name)
        scope = scope.parent
    return "".join(f"{name}." for name in reversed(names[:-1]))


def _correct_expressions(graph: Wiring, stems_: list[str], inner: set[int]) -> None:
    """Rename each node whose expression would be read as being about other nodes.

    Inside `def square(x)`, the source says `x * x`. If the graph has a node called x, and the
    function was given y, then that node must be called `y * y`.
    """
    quoted = {
        i: site
        for i, site in enumerate(graph.sites)
        if site and site.expression and stems_[i] == site.expression and not graph.values[i].label
    }
    if not quoted:
        return
    typed = typed_names(graph)
    in_use = {*stems_, *typed.values()}
    written = {site: _written_operands(site) for site in set(quoted.values())}
    corrected: set[int] = set()

    def means(text: str, nodes: list[int]) -> bool:
        spellings = text, text.partition("[")[0]
        return text not in in_use or any(
            stems_[j] in spellings or typed.get(j) == text for j in nodes
        )

    for i, site in quoted.items():
        if not corrected and in_use.isdisjoint(written[site]):
            continue  # no node goes by a name that it mentions
        given, texts = _given(graph, i, inner), written[site]
        in_order = graph.values[i].op not in (ops.ADD, ops.MUL) or not inner.isdisjoint(
            graph.operands[i]
        )
        paired = in_order and not site.callee and len(texts) == len(given)
        is_true = all(means(text, [given[n]] if paired else given) for n, text in enumerate(texts))
        if not is_true or any(
            j in corrected and quoted[j].expression in site.expression for j in given
        ):
            corrected.add(i)
            stems_[i] = _in_operands_names(graph, i, stems_)


def _written_operands(site: Site) -> list[str]:
    """The source of each operand: `w` and `x[0]` for `w * x[0]`, or `s` for `s.tanh()`."""
    match syntax_around(site)[-1:]:
        case [ast.BinOp(left=left, right=right)]:
            operands = [left, right]
        case [ast.UnaryOp(operand=operand)]:
            operands = [operand]
        case [ast.Call(func=function, args=arguments)]:
            operands = [function.value] if isinstance(function, ast.Attribute) else []
            operands += arguments
        case _:
            operands = []
    # An operand that is itself an operation has its own name, and is checked in its own turn.
    plain = ast.Name, ast.Attribute, ast.Subscript
    return [ast.unparse(each) if isinstance(each, plain) else "(…)" for each in operands]


def _given(graph: Wiring, i: int, inner: set[int]) -> list[int]:
    """The nodes that an operation was given. In a + (−b), as engines subtract, b comes last."""
    found, own = [], [i]
    for each in own:
        found += [j for j in graph.operands[each] if j not in inner]
        own += [j for j in graph.operands[each] if j in inner and j not in own]
    return found


def _in_operands_names(graph: Wiring, i: int, stems_: list[str]) -> str:
    """`y * y` or `tanh(y)`. Empty if that would be long, or if an operand has no simple name."""
    node = graph.values[i]
    names = [
        stems_[graph.number[v]] if v in graph.number else repr(v.data).removesuffix(".0")
        for v in node.operands
    ]
    if not all(is_one_symbol(name) or (name[:1].isdigit() and " " not in name) for name in names):
        return ""
    sign = _SIGNS.get(node.op)
    text = f" {sign} ".join(names) if sign else f"{node.op.name}({', '.join(names)})"
    return text if is_short(text) else ""


def typed_names(graph: Wiring) -> dict[int, str]:
    """What the user would type: any path to a leaf, or a variable assigned an inner node."""
    found = {}
    for i, holders in graph.holders.items():
        if not graph.operands[i]:
            found[i] = holders[0].path
        elif own := [h.path for h in holders if h.path == h.variable.name and h.variable.assigned]:
            found[i] = own[0]
    return found


def distinct(graph: Wiring, stems_: list[str]) -> list[str]:
    """Repeats become `h#1`, `h#2`, and the nameless `v1`, `v2`, in the order of creation."""
    counts = Counter(stems_)
    # A leaf that is nameless or one of many will be shown by its path, so no other may take that.
    paths = {
        graph.holders[i][0].path
        for i in graph.leaves
        if i in graph.holders and (not stems_[i] or counts[stems_[i]] > 1)
    }
    taken = {*counts, *(_users_words(graph) if "" in counts else ())}
    numbers = {stem: itertools.count(1) for stem in counts}
    names = list(stems_)
    for i in sorted(range(len(names)), key=graph.born.__getitem__):
        stem = stems_[i]
        if not stem or counts[stem] > 1 or (stem in paths and not graph.values[i].label):
            while names[i] in taken:
                names[i] = f"{stem}#{next(numbers[stem])}" if stem else f"v{next(numbers[stem])}"
    return names


def _users_words(graph: Wiring) -> set[str]:
    """The names in the program's source, and on the way from its variables to its nodes."""
    if graph.from_formula:
        return set()  # all that a formula names has a label
    paths = " ".join(holder.path for holders in graph.held_nodes.values() for holder in holders)
    files = {site.file for site in set(graph.sites) if site}
    return set(re.findall(r"\w+", paths)).union(*(_words_in(syntax_of(file)) for file in files))


@functools.lru_cache(maxsize=16)
def _words_in(module: ast.Module) -> set[str]:
    return {getattr(node, field, "") for node in ast.walk(module) for field in ("id", "attr")}


def for_people(graph: Wiring, stems_: list[str], keys: list[str]) -> list[str]:
    """`W[1][2]` in place of `W#6`, `(a / 4)#1` in place of `a / 4#1`, and `loss` for `loss#200`."""
    compound = {stem for stem in set(stems_) if stem and not is_one_symbol(stem)}
    names = [
        f"({stem}){key.removeprefix(stem)}" if stem in compound and key != stem else key
        for stem, key in zip(stems_, keys)
    ]
    taken = set(keys)
    for i, name in _better_names(graph, stems_, keys).items():
        if name not in taken:
            names[i] = name
            taken.add(name)
    return names


def _better_names(graph: Wiring, stems_: list[str], keys: list[str]) -> dict[int, str]:
    """The user's own names, for the nodes whose keys are vague. Leaves come first."""
    typed, found = typed_names(graph), {}
    for i in filter(typed.__contains__, graph.leaves):
        node = graph.values[i]
        vague = keys[i] != stems_[i] or (not node.label and typed[i].endswith(f".{stems_[i]}"))
        if vague and not is_parameter(node):
            found[i] = typed[i]
    # If a variable holds only the last result of a function, all its results keep their numbers.
    root = graph.root
    unheld = {stem for i, stem in enumerate(stems_) if stem and i not in typed}
    for i, name in typed.items():
        if _is_unassigned(graph, i) and (stems_[i] not in unheld or i == root):
            found[i] = name
    if keys[root] != stems_[root] and (name := _last_of_a_loop(graph, typed)):
        found[root] = name
    return found


def _is_unassigned(graph: Wiring, i: int) -> bool:
    """Whether the source that computes a node gives it no name, as with a function's result."""
    site = graph.sites[i]
    if not (graph.operands[i] and site and site.expression) or graph.values[i].label:
        return False
    if gradient_note(graph.nodes[i]):
        return False  # ∂L/∂x says more than the name of its variable
    return site.returned or not site.target


def _last_of_a_loop(graph: Wiring, typed: dict[int, str]) -> str:
    """The variable of a root that is one of many with its name. Empty if it is not assigned."""
    root, site = graph.root, graph.sites[graph.root]
    if graph.from_formula or graph.values[root].label or not site or site.returned:
        return ""
    is_held = any(holder.path == site.target for holder in graph.holders.get(root, ()))
    return site.target if is_held or not site.target else typed.get(root, site.target)
