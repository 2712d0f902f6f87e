"""A symbol for each node: the user's own name where there is one, and else a neutral letter."""

from __future__ import annotations

import re
from collections.abc import Iterable

from autograd.analysis import lettering, maths, notation
from autograd.analysis.formatting import printable
from autograd.analysis.graph import Graph
from autograd.analysis.maths import Maths
from autograd.analysis.symbols import Symbol, symbol_of, symbols_of
from autograd.display.latex import writing

NEUTRAL = "uvtqrs"  # the first of these that the user has left free stands for the other nodes
_OWN_NAME = re.compile(r"(?!v\d+$)\w+(\[\d+\])*")


def symbols_for(graph: Graph, nodes: Iterable[int], taken: Iterable[str] = ()) -> dict[int, Maths]:
    """`taken` are further letters to keep clear of. The nth of several `h`s is h⁽ⁿ⁾."""
    nodes = sorted(set(nodes))
    own = {i: _own_name(graph, i) for i in nodes if lettering.has_own_name(graph, i)}
    lettered = symbols_of(name for name, _ in own.values())
    found = {}
    for i, (name, nth) in own.items():
        above = f"({nth})" if nth else ""
        found[i] = (
            writing.lettered(lettered[name], above)
            if name in lettered
            else writing.symbol(writing.text(printable(name, 60)), f"^{{{above}}}" * bool(nth))
        )
    others = [i for i in nodes if i not in own]
    letter = free_letter([*(name for name, _ in own.values()), *taken], NEUTRAL)
    for n, i in enumerate(others, 1):
        found[i] = writing.lettered(letter._replace(subscript=str(n) * (len(others) > 1)))
    return found


def _own_name(graph: Graph, i: int) -> tuple[str, str]:
    """With its number among namesakes. A result that sits in a list goes by its index there."""
    paths = (holder.path for holder in graph.holders.get(i, ()))
    indexed = next((path for path in paths if path.startswith(f"{graph.stems[i]}[")), "")
    return (indexed, "") if indexed else lettering.split_number(graph, i)


def _is_short_expression(graph: Graph, i: int) -> bool:
    """Whether its name is an expression that no other node has, and stays short once typeset."""
    if not lettering.is_expression(graph, i) or lettering.split_number(graph, i)[1]:
        return False
    return all(graph.names[j] in graph.names[i] for j in graph.operands[i])


def free_letter(names: Iterable[str], choices: str) -> Symbol:
    """The first choice that none of the names starts from, with primes if they use them all."""
    used = {(each.letter, each.primes) for each in map(symbol_of, names) if each}
    candidates = ((letter, primes) for primes in range(len(used) + 1) for letter in choices)
    letter, primes = next(each for each in candidates if each not in used)
    return Symbol(letter, primes=primes)


def titles_for(graph: Graph, nodes: Iterable[int]) -> dict[int, Maths]:
    """For a picture's cards. There, a node can also go by its short expression, or by ∂L/∂x."""
    wanted, expressions = list(nodes), set()
    for i in wanted:
        if i not in expressions and _is_short_expression(graph, i):
            expressions.add(i)
            wanted += graph.operands[i]
    # A gradient goes by ∂L/∂x only if L and x have names that can be typeset.
    typeset = {graph.names[i] for i in expressions}
    gradients = {
        i
        for i in set(wanted).intersection(graph.gradients)
        if not graph.values[i].label
        and all(name in typeset or _OWN_NAME.fullmatch(name) for name in graph.gradients[i])
    }
    found = symbols_for(graph, set(wanted) - expressions - gradients)
    for i in sorted(expressions | gradients):
        is_gradient = i in gradients
        written = (
            maths.partial(*graph.gradients[i]) if is_gradient else notation.definition(graph, i)
        )
        found[i] = renamed(written, graph, found)
    return found


def renamed(part: Maths, graph: Graph, symbols: dict[int, Maths]) -> Maths:
    """Mathematics that is in the graph's names, with these symbols in their place."""
    by_name = {notation.symbol(graph, i): each for i, each in symbols.items()}

    def replaced(each: Maths) -> Maths:
        if each.kind == "name":
            return by_name.get(each) or writing.by_itself(each.text)
        return each._replace(parts=tuple(map(replaced, each.parts)))

    return replaced(part)
