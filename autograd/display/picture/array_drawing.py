"""A graph of arrays in DOT: a card for each, with a grid of values above a grid of gradients."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from autograd.analysis.arrays.cards import Card
from autograd.analysis.arrays.steps import Numbers, Rule, operation_of, rules_of, shape_text
from autograd.analysis.formatting import number, printable
from autograd.analysis.graph import Graph
from autograd.analysis.steps import BackwardPass
from autograd.display.palette import LIGHT
from autograd.display.picture.arrangement import blank_drawing
from autograd.display.picture.layout import Drawing
from autograd.display.picture.rendering import Shown, colour, font, shade

MOST_NUMBERS = 6  # rows, or columns. A grid with more is a heat map
MOST_CELLS = 24  # along each side of a heat map. A cell then shows the largest of its entries
MAP_SIZE = 120  # points


def as_rows(shape: tuple[int, ...]) -> tuple[int, int]:
    """A vector is one row, and the matrices of a stack stand one below the other."""
    return math.prod(shape[:-1]), math.prod(shape[-1:])


def draw_whole(record: BackwardPass, shown: Shown) -> Drawing:
    """With each rule on its edge. Gradients that the pass does not give are marked in a note."""
    graph, numbers = record.graph, [grad or 0.0 for grad in shown.grads]
    has_run = shown.grads[graph.root] is not None
    gradients = {card: card.picked(numbers) for card in graph.arrays if has_run}
    starred = [x.name for x in graph.arrays if any(i in shown.starred for i in x.own)]
    note = shown.footnote.replace("* This", f"In {', '.join(starred)}, a", 1)
    return draw_arrays(graph, gradients, rules_of(record, graph.arrays), footnote=printable(note))


def draw_arrays(
    graph: Graph,
    gradients: Mapping[Card, Numbers],
    rules: Sequence[Rule] = (),
    computed: int | None = None,
    lit: Sequence[Card] = (),
    footnote: str = "",
) -> Drawing:
    """Each of the `rules` is written on its edge. Only so many cards are `computed` on a slide."""
    drawing, cards = blank_drawing(), graph.arrays
    written = {(rule.operand, rule.card): " ".join(rule.equation()) for rule in rules}
    for n, card in enumerate(cards):
        is_known = computed is None or n < computed or not card.inputs
        title = f"<b>{font(printable(card.name, 40), size=15)}</b>"
        about = "  ".join([operation_of(card), *[shape_text(card.shape)] * bool(card.shape)])
        rows = [f'<td align="left">{title}</td><td align="right">{font(about, LIGHT.muted)}</td>']
        grids = [_grid(card, card.values(graph) if is_known else None, is_gradient=False)]
        grids += [_grid(card, gradients.get(card), is_gradient=True)] * (card.kind != "constant")
        rows += [f'<td colspan="2">{each}</td>' for each in grids]
        fill = (
            LIGHT.now if card in lit[:1] else LIGHT.leaf if card.kind == "leaves" else LIGHT.paper
        )
        label = (
            f'<<table border="0" cellspacing="1">{"".join(f"<tr>{x}</tr>" for x in rows)}</table>>'
        )
        drawing.node(
            f"n{n}", label, fillcolor=fill, color=LIGHT.spotlight if card in lit else LIGHT.line
        )
        for operand in dict.fromkeys(each for each in card.inputs if not each.is_number):
            rule = printable(written.get((operand, card), ""), 60)
            ink = LIGHT.spotlight if list(lit) == [card, operand] else LIGHT.line
            words = {"label": f"<{font(f' {rule} ', LIGHT.ink, 12)}>"} if rule else {}
            drawing.edge(f"n{cards.index(operand)}", f"n{n}", color=ink, **words)
    if footnote:
        drawing.attr(label=f"<{font(footnote, LIGHT.muted, 11)}>", labeljust="r")
    return drawing


def _grid(card: Card, numbers: Numbers | None, is_gradient: bool) -> str:
    """It takes the same room while it is blank."""
    height, width = as_rows(card.shape)
    rows = np.zeros((height, width)) if numbers is None else np.reshape(numbers, (height, width))
    if not rows.size:
        return font("no entries", LIGHT.muted)
    if max(height, width) > MOST_NUMBERS:
        cells = _heat_map(rows)
    else:
        cells = [
            [_cell(None if numbers is None else x, is_gradient) for x in row]
            for row in rows.tolist()
        ]
    lines = "".join(f"<tr>{''.join(row)}</tr>" for row in cells)
    shade = f' bgcolor="{LIGHT.panel}"' * is_gradient
    spacing = 'cellborder="0" cellspacing="0" cellpadding="0"'
    return f'<table border="1" color="{LIGHT.rule}" {spacing}{shade}>{lines}</table>'


def _cell(x: float | None, is_gradient: bool) -> str:
    text = "" if x is None else number(x, 3 if len(number(x, 3)) < len("-0.0123") else 2)
    size = 13 if len(text) < len("-0.00012") else 11
    written = font(text, colour(x) if is_gradient and x is not None else LIGHT.ink, size)
    return f'<td width="58" height="20">{written}</td>'


def _heat_map(rows: Numbers) -> list[list[str]]:
    bands = np.array_split(rows, min(len(rows), MOST_CELLS))
    blocks = [np.array_split(band, min(rows.shape[1], MOST_CELLS), axis=1) for band in bands]
    side = max(3, MAP_SIZE // max(len(blocks), len(blocks[0])))
    largest = np.abs(rows[np.isfinite(rows)]).max(initial=0.0) or 1.0
    room = f'fixedsize="true" width="{side}" height="{side}"'
    peaks = ([float(each.flat[np.abs(each).argmax()]) for each in band] for band in blocks)
    return [[f'<td {room} bgcolor="{shade(x, largest)}"></td>' for x in band] for band in peaks]
