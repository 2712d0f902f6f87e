"""A graph's shape, for the page. `static/core/data.js` reads this, and gives its types.

The page works the numbers out itself, from the leaves. A big graph has many steps, so they are
stored by column (see `packing.py`), and what many nodes share is stored once, in a table.
"""

from __future__ import annotations

import functools
import json
import math
import re
from collections.abc import Callable, Container, Hashable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from autograd import ieee, ops
from autograd.analysis import notation
from autograd.analysis.arrays.cards import unused_nodes
from autograd.analysis.formatting import number, operation, printable
from autograd.analysis.graph import Graph
from autograd.analysis.lettering import in_unicode
from autograd.analysis.maths import MATHML, Maths, is_one_symbol, write
from autograd.analysis.source import Site
from autograd.analysis.steps import BackwardPass
from autograd.analysis.structure.network import Network
from autograd.calculus import is_stale
from autograd.capture.engines.snapshot import EARLIER
from autograd.capture.programs.notebook import short_place
from autograd.compiler.backends import javascript
from autograd.diagnosis.passes import engine
from autograd.diagnosis.passes.fact import Fact, site_of
from autograd.display.page.geometry import layouts
from autograd.display.page.network_content import network_content
from autograd.display.page.packing import packed, period_of
from autograd.display.page.quiz import quizzed_network
from autograd.engine import Value

Key = TypeVar("Key", bound=Hashable)
Formulas = Callable[[Value], list[str]]  # a node's operation in MathML, and then each of its rules
_NUMBERED = re.compile(r"(.*?)([1-9][0-9]{0,8})?")
_is_one_symbol = functools.lru_cache(maxsize=4096)(is_one_symbol)


class _Table(dict[Key, int]):
    """Gives each new key the next index."""

    def __missing__(self, key: Key) -> int:
        return self.setdefault(key, len(self))


class Shared(NamedTuple):
    """For a shape that several passes of a run share."""

    network: Network | None  # the one to draw
    varying: Mapping[
        Value, int
    ]  # the leaves and literals that differ, by the series that they take


def content(
    record: BackwardPass,
    facts: list[Fact],
    quiz: dict[str, Any] | None = None,
    shared: Shared | None = None,
) -> dict[str, Any]:
    graph = record.graph
    return {
        **shape_content(record, facts, quiz, shared, _formulas),
        "symbols": {printable(name, 60): printable(x, 60) for name, x in in_unicode(graph).items()},
        "gradient": [printable(name, 60) for name in graph.gradients.get(graph.root, ())],
    }


def shape_content(
    record: BackwardPass,
    facts: list[Fact],
    quiz: dict[str, Any] | None,
    shared: Shared | None,
    formulas: Formulas,
) -> dict[str, Any]:
    """A quiz's saved progress is kept under a digest of this, down to the order of the keys."""
    graph, structure = record.graph, record.graph.structure
    network, varying = shared or (_shown_network(graph, quiz), {})
    # A literal is kept once for each number, as text since NaN is not equal to itself. A network's
    # inputs are kept apart, so that each can be edited, and so are those that vary over a run.
    literals: _Table[tuple[str, int, int]] = _Table()
    inputs = (same for row in network.inputs for same in row) if network else ()
    input_number = {v: n for n, same in enumerate(inputs) for v in same}
    has_arrays = bool(graph.arrays) and not shared and "tangent" not in (quiz or ())
    if has_arrays:
        from autograd.display.page.array_content import array_content, constant_places  # with NumPy

        input_number = constant_places(graph)

    def slot(operand: Value) -> int:
        if operand.op is not ops.LITERAL:
            return graph.number[operand]
        key = repr(operand.data), input_number.get(operand, -1), varying.get(operand, -1)
        return len(graph) + literals[key]

    fixed = _why_fixed(graph)
    lines, spans = _source([*graph.sites, *(_site(graph, fact) for fact in facts)])
    kinds = _Kinds(graph, spans, input_number, varying, formulas)
    nodes, operands, period = _columns(graph, kinds, slot)
    return {
        **({"arrays": array_content(record, slot)} if has_arrays else {}),
        "nodes": nodes,
        "operands": operands,
        "kinds": list(kinds.table),
        "rules": list(map(json.loads, kinds.rules)),
        "network": network and network_content(graph, network, slot),
        "samples": structure.samples.ends,
        "leaves": json_numbers(graph.values[i].data for i in graph.leaves),
        "literals": json_numbers(float(text) for text, _, _ in literals),
        "recorded": _recorded(record) if fixed or _replays_otherwise(graph) else None,
        "parameters": packed(sorted(graph.weights) or graph.must_be_zero or graph.parameters, 1),
        "where": {i: printable(path) for i, path in graph.where.items() if path != graph.names[i]},
        "fixed": fixed,
        "remark": _remark(graph, editable=not (fixed or quiz)),
        "findings": list(map(_finding, facts, spans[len(graph) :])),
        "engine": {} if shared else _engines_gradients(record, facts),
        "quiz": quiz,
        "texts": list(kinds.texts),
        "lines": lines,
        **layouts(graph, period),
        **({"varying": {slot(v): series for v, series in varying.items()}} if shared else {}),
    }


def _shown_network(graph: Graph, quiz: dict[str, Any] | None) -> Network | None:
    if graph.arrays or (quiz and "tangent" in quiz):
        return None  # arrays have a view of their own, and a network's questions are about δs
    network = quizzed_network(graph) if quiz else graph.structure.network
    return network if network and network.is_worth_drawing else None


class _Kinds:
    """A table of what the nodes from one expression have in common, and each node's row in it.

    A name such as `h#12` is split: `h#` goes into the table, and 12 into `numbers`.
    """

    def __init__(
        self,
        graph: Graph,
        spans: list[Any],
        inputs: Container[Value],
        varying: Container[Value],
        formulas: Formulas,
    ) -> None:
        self._formulas = formulas
        self.table: _Table[tuple[Any, ...]] = _Table()
        self.rules: _Table[str] = _Table()
        self.texts: _Table[str] = _Table({"": 0})
        self._rule_of: dict[Hashable, int] = {}
        self.rows, self.numbers = [], []
        for name, stem, node, span in zip(graph.names, graph.stems, graph.values, spans):
            start, digits = _NUMBERED.fullmatch(printable(name, 60)).groups()  # type: ignore[union-attr]
            is_symbol = _is_one_symbol(start + "1" * bool(digits))
            # An input can be edited, so the page writes the tag of a product with one itself.
            takes_input = node.op is ops.MUL and any(
                v in inputs and v.op is ops.LITERAL for v in node.operands
            )
            tag = None if takes_input else operation(node, varying)
            self.rows.append(self.table[start, is_symbol, not stem, tag, self._rule(node), span])
            self.numbers.append(int(digits or 0))

    def _rule(self, node: Value) -> int:
        """The index of a node's rules. Those of a power depend on a plain exponent."""
        last = node.operands[-1] if node.op is ops.POW else None
        key = node.op, len(node.operands), last and last.op is ops.LITERAL and repr(last.data)
        if key not in self._rule_of:
            self._rule_of[key] = self.rules[json.dumps(_rules(node, self._formulas, self.texts))]
        return self._rule_of[key]


def _columns(
    graph: Graph, kinds: _Kinds, slot: Callable[[Value], int]
) -> tuple[dict[str, Any], Any, int]:
    """The nodes' columns and their operands, packed, and the period with which nodes repeat."""
    samples, iterations = graph.structure.samples, graph.structure.iterations
    turns = [iterations.get(i, -1) for i in range(len(graph))]
    parts = samples.of if len(samples.ends) > 1 else turns
    period = period_of(parts)
    columns = {
        "kind": kinds.rows,
        "number": kinds.numbers,
        "born": graph.born,
        "sample": samples.of,
        "turn": turns,
    }
    nodes = {name: packed(column, period) for name, column in columns.items()}
    index = graph.number
    slots = [index[v] if v in index else slot(v) for node in graph.values for v in node.operands]
    by_operand = [part for part, node in zip(parts, graph.values) for _ in node.operands]
    return nodes, packed(slots, period_of(by_operand)), period


def _replays_otherwise(graph: Graph) -> bool:
    """Whether working the graph out from its leaves would not give the program's numbers."""
    return any(map(_differs if graph.foreign else is_stale, graph.values))


def _recorded(record: BackwardPass) -> dict[str, Any]:
    return {
        "value": json_numbers(v.data for v in record.graph.values),
        "local": json_numbers(e.local for e in record.entries),
        "contribution": json_numbers(e.contribution for e in record.entries),
    }


def _finding(fact: Fact, span: Any) -> dict[str, Any]:
    fields = {name: getattr(fact, name) for name in ("kind", "problem", "node", "message")}
    return fields | {"span": span}


def _engines_gradients(record: BackwardPass, facts: list[Fact]) -> dict[int, str]:
    """What the user's engine gives, for the nodes on which it is wrong."""
    if not any(fact.kind == "engine" for fact in facts):
        return {}
    return {i: number(got) for i, got in engine.check(record).grads.items()}


def _rules(node: Value, formulas: Formulas, texts: _Table[str]) -> dict[str, Any]:
    """What the page needs of an operation on so many operands."""
    op, count = node.op, len(node.operands)
    formula, *rules = [texts[each] for each in formulas(node)]
    return {
        "count": count,
        "key": javascript.key(op, count) if javascript.can_generate(op) else "",
        "gate": op.gate,
        "formula": formula,
        "rules": rules,
    }


def _differs(node: Value) -> bool:
    """Whether another engine's numbers are further from ours than rounding takes them."""
    if not (node.op.value and node.op.rule):
        return False
    numbers = [operand.data for operand in node.operands]
    ours = node.op.value(*numbers), *node.op.rule(ieee, node.data, *numbers)
    theirs = node.data, *node.partials
    return ours != theirs and not all(
        math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-15) for a, b in zip(ours, theirs)
    )


def operations_in(graph: Graph) -> set[tuple[ops.Op, int]]:
    kinds = {
        (node.op, len(node.operands))
        for node in (*graph.values, *unused_nodes(graph, graph.arrays))
    }
    return {kind for kind in kinds if javascript.can_generate(kind[0])}


def _why_fixed(graph: Graph) -> str:
    """Why the leaves cannot be edited. It is empty if the page can replay the graph."""
    for name, node in zip(graph.names, graph.values):
        if node.op is EARLIER:
            return (
                "The leaves cannot be changed here: one of them had several numbers in this pass."
            )
        if node.operands and not javascript.can_generate(node.op):
            what = f"your own operation {printable(node.op.name, 30)}".strip()
            return (
                f"The leaves cannot be changed here: {printable(name, 40)} is made by {what}, "
                "which only Python can run."
            )
    return ""


def _remark(graph: Graph, editable: bool) -> str:
    said = []
    if graph.stop:
        at = graph.stop.at
        place = f", at {printable(short_place(at.file, at.line))}" if at else ""
        said.append(f"This is call {graph.stop.call} of backward(){place}.")
    if editable and not graph.from_formula and len(graph) > len(graph.leaves):
        masks = " A mask, such as x > 0, stays as your program made it." * bool(graph.arrays)
        said.append(
            f"A change to a leaf replays this graph: Python's own ifs are not taken again.{masks}"
        )
    return " ".join(said)


def json_numbers(numbers: Iterable[float]) -> list[float | str]:
    """JSON has no NaN or infinity, so they go as the text that JavaScript reads them from."""
    return [x if math.isfinite(x) else json.dumps(x) for x in numbers]


def gap(slot: int) -> Maths:
    """Where the script puts an operand's name or number."""
    return Maths("gap", str(slot))


def _formulas(node: Value) -> list[str]:
    count = len(node.operands)
    formula = notation.formula(node.op, count, gap) if count else None
    rules = (notation.rule(node, slot, gap) for slot in range(count))
    return [write(each, MATHML) if each else "" for each in (formula, *rules)]


def _site(graph: Graph, fact: Fact) -> Site | None:
    """The line to show for a finding. The one that made a weight did not fail to clear it."""
    return None if fact.kind == "accumulated" and not fact.at else site_of(graph, fact)


def _source(sites: list[Site | None]) -> tuple[list[tuple[str, str]], list[Any]]:
    """The sites' lines, each with its file's name but not its folder, and each site's span."""
    lines: _Table[tuple[str, str]] = _Table()
    spans = {}
    for site in sorted(filter(None, set(sites)), key=lambda s: (s.file, s.line, s.before)):
        before = site.before.lstrip()
        line = lines[site.place, before + site.expression + site.after]
        start = len(before) if site.expression else 0  # without one, the whole line is marked
        spans[site] = line, start, len(before) + len(site.expression)
    return list(lines), [site and spans[site] for site in sites]
