"""One drawing for each step of a pass, all with one layout, to go through in a lecture."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from autograd.analysis import maths, notation
from autograd.analysis.folding import Picture
from autograd.analysis.formatting import number
from autograd.analysis.graph import Graph
from autograd.analysis.maths import TEXT, Maths, write
from autograd.analysis.steps import Sweep
from autograd.analysis.structure.network import Neuron
from autograd.display.latex import tikz, writing
from autograd.display.latex.naming import renamed, titles_for
from autograd.display.picture.columns import columns_of
from autograd.display.picture.layout import Drawing
from autograd.display.picture.network_drawing import draw_network, network_in
from autograd.display.picture.rendering import Shown, Slide, card_titles, font, render

MOST_SLIDES = 300
EQUATION_SIZES = range(17, 31)  # in points. It is as large as the picture's width allows
LETTER_WIDTH = 0.62  # as a share of the size, in the widest of the usual fonts


class Caption(NamedTuple):
    """What a slide says under its picture."""

    equation: Maths | None = None
    remarks: Sequence[str] = ()


class Deck(NamedTuple):
    graph: Graph
    drawings: list[Drawing]
    captions: list[Caption]
    picture: Picture | None = None  # None for a network, which has no card for a node

    def pictures(self, format: str) -> list[bytes]:
        """Each with its caption, which has the same room on all, so that nothing moves."""
        captions = list(map(_in_two_lines, self.captions))
        longest = max(cell_len(line) for lines in captions for line in lines)
        width = tikz.size_of(self.drawings[0].laid_out())[0]
        fitting = (size for size in EQUATION_SIZES if LETTER_WIDTH * size * longest <= width)
        size = max(fitting, default=EQUATION_SIZES[0])
        room = f'width="{round(LETTER_WIDTH * size * longest)}" height="{round(1.7 * size)}"'
        pictures = []
        for drawing, lines in zip(self.drawings, captions):
            rows = "".join(f"<tr><td {room}>{font(x, size=size)}</td></tr>" for x in lines)
            captioned = drawing.copy()
            captioned.attr(label=f'<<table border="0" cellspacing="0">{rows}</table>>')
            pictures.append(captioned.file_content(format))
        return pictures

    def beamer(self) -> str:
        symbols = titles_for(
            self.graph, range(len(self.graph)) if self.picture else [self.graph.root]
        )
        equations = []
        for equation, remarks in self.captions:
            parts = [writing.latex(renamed(equation, self.graph, symbols))] if equation else []
            parts += [writing.text(f"({x})" if equation else x, "mathsf") for x in remarks]
            equations.append(r" \quad ".join(parts))
        titles = card_titles(self.graph, self.picture, symbols) if self.picture else {}
        laid_out = [each.laid_out() for each in self.drawings]
        return tikz.frame(laid_out, titles, equations, whole=not self.picture)


def _in_two_lines(caption: Caption) -> tuple[str, str]:
    """The symbols, and under them the numbers."""
    equation, remarks = caption
    if not equation:
        return " ".join(remarks), ""
    in_symbols = max(2, len(equation.parts) - 2)
    numbers = "".join(f"= {write(side, TEXT)} " for side in equation.parts[in_symbols:])
    first = write(equation._replace(parts=equation.parts[:in_symbols]), TEXT)
    return first, numbers + "".join(f" ({each})" for each in remarks)


def slides(record: Sweep, picture: Picture) -> Deck:
    """The steps of the page: the start, each node computed, the seed, and each edge."""
    graph = record.graph
    steps = 2 + len(graph) - len(graph.leaves) + len(record.entries)
    if steps > MOST_SLIDES:
        raise ValueError(
            f"there can be {MOST_SLIDES} slides, and this graph has {steps:,} steps. "
            "Draw a smaller one, or step through this one with `stepgrad view`"
        )
    moments = list(_moments(record))
    drawings = [render(graph, picture, shown) for shown, _ in moments]
    return Deck(graph, drawings, [caption for _, caption in moments], picture)


def first_slide(record: Sweep, picture: Picture) -> Drawing:
    """Only the leaves have numbers."""
    return render(record.graph, picture, next(_moments(record))[0])


def _moments(record: Sweep) -> Iterator[tuple[Shown, Caption]]:
    graph, seed = record.graph, record.seed
    numbers = [1.0, *(node.data for node in graph.values), *(each.total for each in record.entries)]
    to_come = Counter(entry.receiver for entry in record.entries)
    longest = max(len(number(x)) for x in numbers) + 3 * any(n > 1 for n in to_come.values())
    slide = Slide(-1, (), None, longest)
    grads: list[float | None] = [None] * len(graph)

    def shown(focus: int | None, slide: Slide) -> Shown:
        return Shown(tuple(grads), focus=focus, slide=slide, attribute=record.attribute)

    yield shown(None, slide), Caption(remarks=["The leaves have their values."])
    for i, operands in enumerate(graph.operands):
        if operands:
            yield shown(i, slide._replace(computed=i)), Caption(notation.computation(graph, i))
    slide, grads = (
        slide._replace(computed=graph.root),
        list(map(record.at_the_start, range(len(graph)))),
    )
    itself = maths.partial(graph.names[seed], graph.names[seed])
    start = Maths("equation", "=", (notation.running_total(record, seed), itself, maths.number(1)))
    others = ["every other leaf's is 0"] * (record.is_forward and set(graph.leaves) != {seed})
    yield shown(seed, slide), Caption(start, others)
    used: frozenset[tuple[int, int]] = frozenset()
    for n, entry in enumerate(record.entries):
        edge, grads[entry.receiver] = (entry.node, entry.slot), entry.total
        used |= {edge}
        to_come = to_come - Counter([entry.receiver])
        slide = slide._replace(used=used, edge=edge, summing=to_come)
        caption = Caption(notation.chain_rule(record, n), notation.remarks(record, n))
        yield shown(entry.node, slide), caption


def network_slides(graph: Graph, grads: Sequence[float]) -> Deck:
    """The start, each layer forward, the loss, and each layer backward."""
    network = network_in(graph)
    s, w, x, b, threshold, delta = map(maths.name, "swxbθδ")
    weighted = Maths("call", "Σ", (Maths("product", "·", (w, x)),))
    forward, backward = [], []
    columns = columns_of(graph, network).columns[1:]
    for layer, after, column in zip(network.layers, [*network.layers[1:], []], columns):
        signs = {
            neuron.fired[0].bias_sign
            for neuron in layer
            if neuron.bias is not None and neuron.fired
        }
        sign, bias = ("−", threshold) if signs == {-1} else ("+", b)
        total = Maths("sum", sign, (weighted, bias)) if signs else weighted
        output = [f"the output is {column.function}(s)"] * bool(column.function)
        forward.append(Caption(Maths("equation", "=", (s, total)), output))
        by_sum = Maths("partial", "", (notation.symbol(graph, graph.root), s))
        sides = [delta, by_sum]
        if column.function and _feeds_only(graph, layer, after, grads):
            passed_back = Maths("call", "Σ", (Maths("product", "·", (w, maths.name("next δ"))),))
            slope = Maths("call", f"{column.function}′", (s,))
            sides.append(Maths("product", "·", (slope, passed_back)))
        backward.append(Caption(Maths("equation", "=", tuple(sides)), ["each weight gets δ · x"]))
    loss = notation.symbol(graph, graph.root), maths.number(graph.values[graph.root].data)
    captions = [
        Caption(remarks=["The inputs and the weights have their values."]),
        *forward,
        Caption(Maths("equation", "=", loss)),
        *reversed(backward),
    ]
    drawings = [draw_network(graph, Shown(grads), step) for step in range(len(captions))]
    return Deck(graph, drawings, captions)


def _feeds_only(
    graph: Graph, layer: list[Neuron], after: list[Neuron], grads: Sequence[float]
) -> bool:
    """Whether all of a layer's gradient comes from the next one, for the sample on show."""
    later = [(neuron, firing) for neuron in after if (firing := neuron.firings[0])]
    for k, neuron in enumerate(layer):
        passed = sum(graph.values[each.weights[k]].data * grads[at.s] for each, at in later)
        if not (later and neuron.firings[0] and math.isclose(passed, grads[neuron.firings[0].out])):
            return False
    return True
