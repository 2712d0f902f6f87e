"""One worksheet, or its key, as HTML. A class's sheets and a printed quiz are both made here."""

from __future__ import annotations

import html
import linecache
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from importlib import resources
from typing import Literal

from autograd import ops
from autograd.analysis import maths, notation
from autograd.analysis.formatting import printable
from autograd.analysis.lettering import typeset
from autograd.analysis.maths import MATHML, Maths, write
from autograd.analysis.steps import Entry, Sweep
from autograd.display.paper.figure import TooBig, figure

MOST_STEPS = 60
NEARLY_ONE_PAGE = range(9, 13)  # questions, which get less room so as to fit it
Kind = Literal["value", "derivative", "local", "contribution", "total"]  # as on a page
Numbers = Callable[[Kind, int], Maths]  # of a node, or for the last three, of a step
_EQUALS = "<mo>=</mo>"
_CAPTION = "<figcaption>The numbers on the edges are question numbers, not values.</figcaption>"
_BACKWARD_TASK = (
    "Start from {seed} = 1. For each edge, work out its local derivative. Multiply that by the "
    "gradient of the node that it leads to, and add the result to the gradient of the node that it "
    "comes from."
)
_FORWARD_TASK = (
    "Start from {seed} = 1, and 0 for every other leaf. For each edge, work out its local "
    "derivative. Multiply that by the tangent of the node that it comes from, and add the result "
    "to the tangent of the node that it leads to."
)


def numbers_of(record: Sweep) -> Numbers:
    def number(kind: Kind, n: int) -> Maths:
        if kind == "value":
            node = record.graph.values[n]
            users = (record.graph.values[user] for user in record.graph.users[n])
            digits = max(map(notation.digits_for, users), default=4) if node.operands else 10
            return maths.number(node.data, digits)
        return maths.number(
            record.derivatives[n] if kind == "derivative" else getattr(record.entries[n], kind)
        )

    return number


def gaps(kind: Kind, n: int) -> Maths:
    """For a quiz, whose script fills in the numbers that it has at the time."""
    return Maths("gap", f"{kind} {n}")


def style() -> str:
    return resources.files(__package__).joinpath("paper.css").read_text(encoding="utf-8")


def document(title: str, sheets: Iterable[str]) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f"<title>{html.escape(title)}</title>\n<style>\n{style()}</style>\n</head>\n<body>\n"
        + "\n".join(sheets)
        + "\n</body>\n</html>\n"
    )


def refuse_too_many(steps: int) -> None:
    if steps > MOST_STEPS:
        raise TooBig(
            f"this graph is too big for paper: a sheet holds up to {MOST_STEPS} backward steps, "
            f"and it has {steps:,}. Use a smaller one"
        )


class Sheets:
    """What all sheets on one graph have in common. Only the shape of `record` is used."""

    def __init__(self, record: Sweep) -> None:
        refuse_too_many(len(record.entries))
        self._graph = typeset(record.graph)
        self._record = replace(record, graph=self._graph)
        self._computed = [i for i, operands in enumerate(self._graph.operands) if operands]
        first = len(self._computed) + 1
        numbering = {(e.node, e.slot): n for n, e in enumerate(record.entries, first)}
        self._figure = figure(self._graph, numbering)

    def blank(self, numbers: Numbers, number: int | None = None, name: str = "") -> str:
        record = self._record
        seed = _maths(write(notation.running_total(record, record.seed), MATHML))
        tasks = (
            "Work out the value of each node. Keep four digits.",
            (_FORWARD_TASK if record.is_forward else _BACKWARD_TASK).format(seed=seed),
        )
        forward = [f'<div class="room">{self._forward(i)}</div>' for i in self._computed]
        backward = [
            f'<div class="room">{_equation(self._local(entry), "")}</div>'
            f'<div class="room">{self._total(n, "")}</div>'
            for n, entry in enumerate(self._record.entries)
        ]
        heading = _heading("Worksheet", number, name)
        kind = "worksheet tight" if len(forward) + len(backward) in NEARLY_ONE_PAGE else "worksheet"
        return self._sheet(kind, heading, numbers, "", tasks, forward, backward)

    def key(self, numbers: Numbers, number: int | None = None, name: str = "") -> str:
        graph = self._graph
        root = notation.symbol(graph, graph.root)
        results = [_equation(root, numbers("value", graph.root))] + [
            _equation(notation.meaning(self._record, i), numbers("derivative", i))
            for i in ([graph.root] if self._record.is_forward else self._leaves())
        ]
        forward = [f"<div>{self._forward(i, numbers)}</div>" for i in self._computed]
        backward = [self._worked(n, numbers) for n in range(len(self._record.entries))]
        heading, answers = _heading("Key", number, name), _listed("Answers", results)
        return self._sheet("key", heading, numbers, answers, ("", ""), forward, backward)

    def _sheet(
        self,
        kind: str,
        heading: str,
        numbers: Numbers,
        answers: str,
        tasks: tuple[str, str],
        forward: list[str],
        backward: list[str],
    ) -> str:
        """It is a table, so that the heading is printed again on each further page."""
        given = (
            _equation(notation.symbol(self._graph, i), numbers("value", i)) for i in self._leaves()
        )
        rows = [
            f'<div class="question"><b>{n}</b>{row}</div>'
            for n, row in enumerate([*forward, *backward], 1)
        ]
        formula = "\n".join(html.escape(printable(line, 2000)) for line in self._source())
        second = "Forward mode" if self._record.is_forward else "Backward pass"
        return (
            f'<table class="sheet {kind}"><thead><tr><td>{heading}</td></tr></thead><tr><td>'
            f"{_listed('Formula', [f'<code>{formula}</code>']) if formula else ''}"
            f"{_listed('Values', given)}{answers}<figure>{self._figure}{_CAPTION}</figure>"
            f"<h2>Forward pass <span>{tasks[0]}</span></h2>{''.join(rows[: len(forward)])}"
            f"<h2>{second} <span>{tasks[1]}</span></h2>{''.join(rows[len(forward) :])}"
            "</td></tr></table>"
        )

    def _leaves(self) -> list[int]:
        return sorted(self._graph.leaves, key=self._graph.born.__getitem__)

    def _source(self) -> Iterable[str]:
        """A typed formula whole, or else the lines that computed the nodes."""
        sites = [site for i in self._computed if (site := self._graph.sites[i])]
        if any(site.file == "formula" for site in sites):
            typed = "".join(linecache.getlines("formula")).strip()
            return (re.sub(r";\s*", "\n", typed) if len(typed) > 60 else typed).splitlines()
        lines = {(site.file, site.line): site.text for site in sites}
        return filter(None, map(lines.__getitem__, sorted(lines)))

    def _in_numbers(self, i: int, numbers: Numbers) -> notation.Fill:
        graph, in_names = self._graph, notation.in_names(self._graph, i)

        def fill(slot: int) -> Maths:
            node = graph.values[i] if slot == notation.RESULT else graph.values[i].operands[slot]
            return (
                in_names(slot) if node.op is ops.LITERAL else numbers("value", graph.number[node])
            )

        return fill

    def _forward(self, i: int, numbers: Numbers | None = None) -> str:
        graph, node = self._graph, self._graph.values[i]
        sides = [] if notation.says_its_definition(graph, i) else [notation.symbol(graph, i)]
        sides.append(notation.definition(graph, i))
        if not numbers:
            return _equation(*sides, "")
        worked = notation.formula(node.op, len(node.operands), self._in_numbers(i, numbers))
        return _equation(*sides, worked, numbers("value", i))

    def _local(self, entry: Entry) -> Maths:
        return notation.local_derivative(self._graph, entry.node, entry.slot)

    def _total(self, n: int, *sides: Maths | str) -> str:
        """A node with several edges is asked for after each, under a label of its own."""
        receiver = self._record.entries[n].receiver
        edges = self._record.into[receiver]
        label = write(notation.running_total(self._record, receiver), MATHML)
        if len(edges) > 1:
            when = "in all" if n == edges[-1] else f"after {edges.index(n) + 1} of {len(edges)}"
            label += f'<mtext class="when">\u00a0{when}</mtext>'
        return _equation(label, *sides)

    def _worked(self, n: int, numbers: Numbers) -> str:
        graph, entry = self._graph, self._record.entries[n]
        node, local = graph.values[entry.node], numbers("local", n)
        rules = (
            notation.rule(node, entry.slot, fill)
            for fill in (
                notation.in_names(graph, entry.node),
                self._in_numbers(entry.node, numbers),
            )
        )
        steps = [rule for rule in rules if rule and rule.kind not in ("gap", "number", "negative")]
        product = Maths("product", "·", (numbers("derivative", entry.giver), local))
        earlier = [numbers("total", m) for m in self._record.into[entry.receiver] if m < n]
        total = Maths("sum", "+", (earlier[-1], product)) if earlier else product
        return (
            f"<div>{_equation(self._local(entry), *steps, local)}</div>"
            f"<div>{self._total(n, total, numbers('total', n))}</div>"
        )


def _heading(kind: str, number: int | None, name: str) -> str:
    title = f"{kind} {number}" if number else kind
    line = f'<p>Name <span dir="auto">{html.escape(printable(name, 100))}</span></p>'
    return f'<div class="heading"><h1>{title}</h1>{line}</div>'


def _listed(label: str, items: Iterable[str]) -> str:
    each = "".join(f"<span>{item}</span>" for item in items)
    return f'<div class="listed {label.lower()}"><b>{label}</b><p>{each}</p></div>'


def _maths(markup: str) -> str:
    return f"<math>{markup}</math>"


def _equation(*sides: Maths | str) -> str:
    """`a = b = c`, in pieces that can wrap. A string is MathML already."""

    def pieces() -> Iterator[str]:
        for n, side in enumerate(sides):
            markup = side if isinstance(side, str) else write(side, MATHML, -1)
            yield _maths((_EQUALS if n else "") + f"<mrow>{markup}</mrow>")

    return "".join(pieces())
