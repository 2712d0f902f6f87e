"""How a graph's names are typeset: which are the user's own, and how each looks in Unicode."""

from __future__ import annotations

import copy
import re

from autograd.analysis import notation
from autograd.analysis.gradient_graph import GradientGraph
from autograd.analysis.gradient_names import written
from autograd.analysis.graph import Graph
from autograd.analysis.maths import is_one_symbol
from autograd.analysis.symbols import SUBSCRIPTS, SUPERSCRIPTS, symbols_of

_TOKEN = re.compile(
    r"(?P<number>(?<![\w.])[\d.]+(e[-+]?\d+)?)|(?P<name>(?<![.])[^\W\d][\w.]*(\[\d+\])*)"
    r"""|(?P<key>\[[^]]*\])|\s*(\*\*|\^)\s*(?P<power>-?\d+(?![\w.]|\s*(\*\*|\^)))?|\s*\*\s*|-"""
)


def is_expression(graph: Graph, i: int) -> bool:
    """Whether a node is called by the arithmetic that made it, as `w * x` is."""
    if isinstance(graph, GradientGraph):
        assert graph.differentiated
        return i in graph.kept and is_expression(graph.differentiated[0], graph.kept[i])
    stem, node, site = graph.stems[i], graph.values[i], graph.sites[i]
    if not (stem and node.operands) or (is_one_symbol(stem) and "(" not in stem):
        return False
    if node.label:
        return graph.from_formula or notation.says_its_definition(graph, i, stem)
    return i not in graph.gradients and not (site and stem == site.target)


def has_own_name(graph: Graph, i: int) -> bool:
    """Whether the user chose a node's name, as a label or a variable, and we did not make it."""
    if isinstance(graph, GradientGraph):
        assert graph.differentiated
        return i in graph.kept and has_own_name(graph.differentiated[0], graph.kept[i])
    node, site = graph.values[i], graph.sites[i]
    if is_expression(graph, i) or (i in graph.gradients and not node.label):
        return False
    is_held = any(holder.path == graph.names[i] for holder in graph.holders.get(i, ()))
    is_assigned = site and site.target and graph.stems[i] == site.target
    return bool(node.label or is_held or is_assigned)


def split_number(graph: Graph, i: int) -> tuple[str, str]:
    """`h#2` is the second of several that are called h. The number is empty for any other name."""
    stem = graph.stems[i]
    rest, _, number = graph.names[i].rpartition("#")
    return (stem, number) if stem and rest in (stem, f"({stem})") else (graph.names[i], "")


def in_unicode(graph: Graph) -> dict[str, str]:
    """`θ` for `theta`, and `θ·x₁` for `theta*x1`. A name that would not change is left out.

    The names are without their `#2`, and the made-up ones, of which there may be a million, are
    left out too. Each of those has its number lowered.
    """
    nodes = {split_number(graph, i)[0]: i for i, stem in enumerate(graph.stems) if stem}
    nodes |= {graph.names[i]: i for i in graph.where if graph.names[i] == graph.where[i]}
    variables = [name for names in graph.gradients.values() for name in names]
    made_up = (graph.names[i] for i in range(len(graph)) if not graph.stems[i])
    # A user's `v_1` must not look like our `v1`. Few graphs have such a name to compare.
    rivals = made_up if any(re.match(r"v[_[₀-₉]", name) for name in nodes) else ()
    symbols = symbols_of([*nodes, *variables, *rivals])
    found = {
        name: symbols[name].in_unicode() or name for name in [*nodes, *variables] if name in symbols
    }

    def token(match: re.Match[str]) -> str:
        if match["name"] or match["number"] or match["key"]:
            return found.get(match[0], match[0])
        if match["power"]:
            return match["power"].translate(SUPERSCRIPTS)
        return {"*": "·", "-": "−"}.get(match[0].strip(), "^")

    for name, i in nodes.items():
        if is_expression(graph, i):
            found[name] = _TOKEN.sub(token, name)
    for name, i in nodes.items():
        if i in graph.gradients and name == written(graph.gradients[i]):
            found[name] = written(tuple(found.get(each, each) for each in graph.gradients[i]))
    return {name: shown for name, shown in found.items() if shown != name}


def typeset(graph: Graph) -> Graph:
    """The same graph under its Unicode names. `shownName` in `graph/places.js` gives the same."""
    shown, other = in_unicode(graph), copy.copy(graph)

    def name(i: int) -> str:
        if not graph.stems[i] and re.fullmatch(r"v\d+", graph.names[i]):
            return graph.names[i].translate(SUBSCRIPTS)
        stem = split_number(graph, i)[0]
        return graph.names[i].replace(stem, shown.get(stem, stem), 1)

    other.names = list(map(name, range(len(graph))))
    other.gradients = {
        i: tuple(shown.get(x, x) for x in each) for i, each in graph.gradients.items()
    }
    return other
