"""The chain rule for one graph, written out as in lecture notes.

First come the definitions, then the chain, then the local derivatives, and last the numbers.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from autograd.analysis import maths
from autograd.analysis.formatting import count, number
from autograd.analysis.graph import Graph
from autograd.analysis.maths import Maths
from autograd.analysis.steps import BackwardPass, Sweep
from autograd.display.latex import writing
from autograd.display.latex.naming import free_letter
from autograd.display.latex.outline import Outline
from autograd.display.latex.rows import Latex, Side, aligned, equation, listed, valued

MOST_NODES = 300  # in a derivation
MOST_ROWS = 150  # which is three or four pages
DEFINED_WHOLE = 40  # nodes. In a larger graph, those beside the paths are given by their numbers
LONGEST_PATH = 6  # factors. A longer chain is written one step at a time
ROUNDING = 1e-3  # the share by which the printed numbers may miss their printed result


class TooLong(ValueError):
    def __init__(self) -> None:
        super().__init__(
            f"a derivation holds up to {MOST_NODES} nodes and {MOST_ROWS} rows, and this graph "
            "needs more. Take a smaller one, or one gradient with explain"
        )


class _Factor(NamedTuple):
    symbol: Maths
    number: float
    closed: bool = False  # then its whole term is 0, even beside a factor that is not finite


_Terms = list[list[_Factor]]  # a sum of products


def whole_pass(record: Sweep, notes: Sequence[str] = ()) -> Latex:
    """Every derivative of a pass, each from those that came before it."""
    graph = record.graph
    derivation = _Derivation(graph, range(len(graph)), {record.seed})
    chain = derivation.forward(record.seed) if record.is_forward else derivation.backward()
    return derivation.written(chain, notes)


def one_gradient(record: BackwardPass, by: int, top: int, notes: Sequence[str] = ()) -> Latex:
    """∂root/∂by as a sum over paths, or step by step if they are more than `top`, or long."""
    graph = record.graph
    try:
        derivation = _Derivation(graph, graph.downstream([by]), {by})
        terms = derivation.paths(by, top)
        chain = {by: terms} if terms else derivation.backward()
        if not record.gives(by, _sum(chain[by])):
            notes = [*notes, f"A rule of your own changes this to {number(record.grads[by])}."]
        return derivation.written(chain, notes)
    except TooLong:
        outline = Outline(graph, (), {graph.root, by})
        total = Maths("partial", "", (outline.symbols[graph.root], outline.symbols[by]))
        size = f"This takes {count(len(graph.downstream([by])), 'node')}: too many to write out."
        rows = equation(total, valued(record.grads[by]))
        return aligned([_definitions(outline), rows, _notes([size, *notes])])


def no_path(graph: Graph, by: str) -> Latex:
    """The derivative by a variable that is not part of the graph."""
    return _Derivation(graph, (), set(), taken=[by]).by_a_stranger(writing.by_itself(by))


def _definitions(
    outline: Outline, also: dict[int, Maths] | None = None, earlier: Outline | None = None
) -> list[str]:
    """`also` has another way to write some nodes. What the `earlier` one has said is left out."""
    values, symbols = outline.graph.values, outline.symbols
    known = [*earlier.symbols.values()] if earlier else []
    said = {(earlier.symbols[i], earlier.definition(i)) for i in earlier.stops} if earlier else ()
    givens = (i for i in outline.givens if symbols[i] not in known)
    in_order = sorted(outline.stops, key=outline.graph.born.__getitem__)
    stops = (i for i in in_order if (symbols[i], outline.definition(i)) not in said)

    def rows(i: int) -> list[str]:
        formulas = [(also or {}).get(i), outline.definition(i) if i in outline.stops else None]
        sides = [("=", each) for each in formulas if each]
        return equation(symbols[i], *sides, valued(values[i].data))

    return listed(map(rows, givens)) + [row for i in stops for row in rows(i)]


def _where_a_gradient_comes_from(graph: Graph) -> tuple[Outline | None, tuple[Maths, ...]]:
    """For a root that is ∂L/∂x: the outline of L, and the symbols of L and x."""
    variables: list[str] = []
    while (source := graph.differentiated) and (by := source[1]) is not None:
        graph = source[0]
        variables.insert(0, graph.names[by])
    if not variables or not set(variables) <= set(graph.names):
        return None, ()
    nodes = [graph.root, *map(graph.names.index, variables)]
    outline = Outline(graph, _scope(graph, ()), set(nodes))
    return outline, tuple(outline.symbols[i] for i in nodes)


def _shared_symbols(graph: Graph, first: Outline) -> dict[int, Maths]:
    """A gradient's graph holds nodes of the function itself. They keep the symbols they had."""

    def identity(whole: Graph, i: int) -> tuple[object, ...]:
        return whole.names[i], whole.values[i].op, repr(whole.values[i].data)

    had = {identity(first.graph, i): symbol for i, symbol in first.symbols.items()}
    return {i: had[key] for i in range(len(graph)) if (key := identity(graph, i)) in had}


def _notes(notes: Sequence[str]) -> list[str]:
    return [rf"&\text{{{note}}}" for note in notes]


def _scope(graph: Graph, needed: Collection[int]) -> Collection[int]:
    return range(len(graph)) if len(graph) <= DEFINED_WHOLE else needed


class _Derivation:
    """The chain rule over the nodes `on_the_way`. A chain gives each derivative as its terms."""

    def __init__(
        self, graph: Graph, on_the_way: Collection[int], kept: set[int], taken: Sequence[str] = ()
    ) -> None:
        if len(on_the_way) > MOST_NODES:
            raise TooLong
        self._graph, self._root, self._on_the_way = graph, graph.root, on_the_way
        self._seed: int | None = None  # only in forward mode
        first, self._origin = _where_a_gradient_comes_from(graph)
        shared = _shared_symbols(graph, first) if first else {}
        if first:
            taken = [*taken, *first.graph.names, *(each.text for each in first.symbols.values())]
        scope = _scope(graph, on_the_way)
        self._outline = Outline(graph, scope, {*kept, *shared, graph.root}, taken, shared)
        self._symbols = self._outline.symbols
        earlier, also = _definitions(first) if first else [], {}
        if first:
            self._symbols[graph.root] = writing.lettered(free_letter([*graph.names, *taken], "gph"))
            also[graph.root] = Maths("partial", "", self._origin)
        self._definitions = [earlier, _definitions(self._outline, also, first)]
        self._locals = {
            i: self._outline.locals(i, on_the_way) for i in self._outline.stops if i in on_the_way
        }
        self._needs_d = False
        self._only_direct: set[int] = set()  # nodes whose whole derivative is a local one

    def _local(self, i: int, j: int) -> _Factor:
        _, number, closed = self._locals[i][j]
        return _Factor(Maths("partial", "", (self._symbols[i], self._symbols[j])), number, closed)

    def _derivative(self, of: int, by: int) -> Maths:
        """The whole derivative. It takes a d if ∂ would also stand for a local derivative."""
        if of == self._root and self._origin and not self._graph.operands[by]:
            return Maths("partial", "", (*self._origin, self._symbols[by]))
        if self._takes_d(by):
            return self._with_d(of, by)
        return Maths("partial", "", (self._symbols[of], self._symbols[by]))

    def _takes_d(self, by: int) -> bool:
        return self._needs_d and by not in self._only_direct

    def _with_d(self, of: int, by: int) -> Maths:
        above, below = (rf"\mathrm{{d}}{writing.latex(self._symbols[i])}" for i in (of, by))
        return writing.symbol(rf"\frac{{{above}}}{{{below}}}")

    def _total(self, i: int) -> Maths:
        is_forward = self._seed is not None
        return writing.dotted(self._symbols[i]) if is_forward else self._derivative(self._root, i)

    def paths(self, by: int, most: int) -> _Terms:
        """A term for each path from the root. Empty if they are too many or too long."""
        found: dict[int, _Terms] = defaultdict(list, {self._root: [[]]})
        for i in reversed(self._locals):
            for j in self._locals[i]:
                found[j] += [[*path, self._local(i, j)] for path in found[i]]
                if len(found[j]) > most or len(found[j][-1]) > LONGEST_PATH:
                    return []
        self._needs_d = len(found[by]) > 1 and by in self._locals.get(self._root, ())
        return found[by]

    def backward(self) -> dict[int, _Terms]:
        users: dict[int, list[int]] = defaultdict(list)
        for i in reversed(self._locals):
            for j in self._locals[i]:
                users[j].append(i)
        self._needs_d = any(len(each) > 1 and self._root in each for each in users.values())
        self._only_direct = {j for j, each in users.items() if each == [self._root]}
        chain: dict[int, _Terms] = {}
        for j in filter(users.__contains__, [*reversed(self._locals), *self._outline.givens]):
            upstreams = ([] if i == self._root else [self._known(i, chain[i])] for i in users[j])
            chain[j] = [[*each, self._local(i, j)] for i, each in zip(users[j], upstreams)]
        return chain or {self._root: [[]]}

    def forward(self, seed: int) -> dict[int, _Terms]:
        self._seed, self._needs_d = seed, seed in self._locals.get(self._root, ())
        chain: dict[int, _Terms] = {i: [] for i in self._outline.givens} | {seed: [[]]}
        for i in self._locals:
            if i != seed:
                chain[i] = [[self._local(i, j), self._known(j, chain[j])] for j in self._locals[i]]
        return chain

    def _known(self, i: int, terms: _Terms) -> _Factor:
        """A derivative that has been worked out, as a factor of a later one."""
        return _Factor(self._total(i), _sum(terms), not any(map(_is_open, terms)))

    def by_a_stranger(self, by: Maths) -> Latex:
        total = Maths("partial", "", (*(self._origin or [self._symbols[self._root]]), by))
        return aligned([*self._definitions, equation(total, valued(0))])

    def written(self, chain: dict[int, _Terms], notes: Sequence[str]) -> Latex:
        seeds, in_symbols, in_numbers = [], [], []
        for i, terms in chain.items():
            total, result = self._total(i), valued(_sum(terms))
            if not any(terms):
                meaning = [] if self._seed is None else [("=", self._derivative(i, self._seed))]
                seeds.append(equation(total, *meaning, result))
                continue
            products = [[factor.symbol for factor in term] for term in terms]
            # A second derivative is the whole derivative of g, and not the local one beside it.
            of_g = [("=", self._with_d(self._root, i))] * (
                len(total.parts) > 2 and self._takes_d(i)
            )
            rows = equation(total, *of_g, ("=", _sum_of(products)))
            in_symbols += rows
            in_numbers += equation(total, _in_numbers(terms), result) if rows else []
        if self._seed is not None and self._seed != self._root:
            answer = ("=", self._total(self._root)), valued(_sum(chain[self._root]))
            in_numbers += equation(self._derivative(self._root, self._seed), *answer)
        order = self._locals if self._seed is not None else reversed(self._locals)
        locals_ = []
        for i in order:
            for j, (rule, x, _) in self._locals[i].items():
                formula = [("=", rule)] if rule else []
                locals_ += equation(self._local(i, j).symbol, *formula, valued(x))
        blocks = [*self._definitions, listed(seeds) + in_symbols, locals_, in_numbers]
        if sum(map(len, blocks)) > MOST_ROWS:
            raise TooLong
        return aligned([*blocks, _notes([*self._cautions(), *notes])])

    def _cautions(self) -> list[str]:
        """Where a derivative is a convention, and not the slope of anything."""
        graph = self._graph
        gates = (graph.values[i] for i in self._on_the_way if graph.values[i].op.gate)
        is_tie = any(0.5 in node.partials for node in gates)
        is_undefined = math.isnan(graph.values[graph.root].data)
        return ["At a tie, max and min give each operand half."] * is_tie + [
            "The result is undefined, so these derivatives are no slopes."
        ] * is_undefined


def _is_open(term: list[_Factor]) -> bool:
    return not any(factor.closed for factor in term)


def _sum(terms: _Terms, digits: int = 17) -> float:
    """The sum of products, with each factor rounded to so many digits."""
    rounded = ([float(f"{x:.{digits}g}") for _, x, _ in term] for term in filter(_is_open, terms))
    return sum(map(math.prod, rounded), 0.0)


def _sum_of(products: list[list[Maths]]) -> Maths:
    return maths.joined("sum", "+", [maths.joined("product", "·", x, 1) for x in products], 0)


def _in_numbers(terms: _Terms) -> Side:
    """With as many digits as a reader needs to get the result, where terms nearly cancel."""
    exact = _sum(terms)
    enough = (n for n in range(4, 18) if math.isclose(_sum(terms, n), exact, rel_tol=ROUNDING))
    digits = next(enough, 4)
    products = [
        [maths.number(x, digits) for _, x, _ in term]
        if _is_open(term) or all(math.isfinite(x) for _, x, _ in term)
        else [maths.number(0)]
        for term in terms
    ]
    is_exact = not math.isfinite(exact) or math.isclose(_sum(terms, digits), exact, rel_tol=1e-12)
    return "=" if is_exact else r"\approx", _sum_of(products)
