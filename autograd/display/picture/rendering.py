"""A picture in DOT: value above, gradient below, local derivatives on the edges."""

from __future__ import annotations

import html
import math
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

import graphviz

from autograd.analysis.folding import Picture
from autograd.analysis.formatting import number, printable
from autograd.analysis.graph import Graph
from autograd.analysis.maths import Maths
from autograd.analysis.notation import sides
from autograd.analysis.paths import magnitude
from autograd.analysis.wiring import Edge
from autograd.display.latex.writing import by_itself, latex
from autograd.display.palette import LIGHT
from autograd.display.picture.arrangement import STYLE, add_arrow, add_boxes, arrows, blank_drawing
from autograd.display.picture.captions import Caption, caption
from autograd.display.picture.layout import Drawing


class Slide(NamedTuple):
    """What is known so far. Each number has room for `longest` characters, shown or not."""

    computed: int  # the nodes up to this one have their values
    used: Container[tuple[int, int]]  # the edges, as (node, slot), that the chain rule has used
    edge: tuple[int, int] | None
    longest: int
    summing: Container[int] = ()  # the nodes whose gradients have more to come


class Shown(NamedTuple):
    grads: Sequence[float | None]  # for each node; None leaves a blank
    starred: Container[int] = ()
    footnote: str = ""
    focus: int | None = None
    slide: Slide | None = None
    attribute: str = "grad"  # what `grads` are called on a card


def render(graph: Graph, picture: Picture, shown: Shown) -> Drawing:
    drawing, slide = blank_drawing(), shown.slide

    def add_item(box: graphviz.Digraph, n: int) -> None:
        item = picture.items[n]
        words, i = caption(graph, item), item.members[0]
        in_focus = shown.focus in item.members if slide else i == shown.focus
        if item.kind != "node":
            style = STYLE + ",dashed" * (item.kind == "omitted")
            fill = LIGHT.now if in_focus else LIGHT.group
            box.node(f"n{n}", _group_label(words), fillcolor=fill, style=style)
            return
        known = not slide or i <= slide.computed or not graph.operands[i]
        data = graph.values[i].data if known else None
        # An outline takes room, so on slides it must not come and go.
        heavy = i == graph.root or (not slide and (in_focus or not math.isfinite(data or 0)))
        outline = (
            LIGHT.broken if not math.isfinite(data or 0) else LIGHT.ink if heavy else LIGHT.line
        )
        fill = LIGHT.now if in_focus else LIGHT.paper if graph.operands[i] else LIGHT.leaf
        mark = "+…" if slide and i in slide.summing else "*" if i in shown.starred else ""
        label = _node_label(words, data, shown.grads[i], mark, shown)
        box.node(f"n{n}", label, fillcolor=fill, color=outline, penwidth="2" if heavy else "1")

    def edge_style(i: int, edge: Edge) -> dict[str, str]:
        known = not slide or (i, edge.slot) in slide.used
        ink, which = colour(edge.local) if known else LIGHT.line, sides(graph.values[i])[edge.slot]
        text = font(f" {number(edge.local)} " * known, ink)
        text += font(f"{which} ", LIGHT.muted, 11) if which else ""
        room = f' width="{8 * (len(number(edge.local)) + len(which)) + 12}"' if slide else ""
        lit = f' bgcolor="{LIGHT.now}"' if slide and slide.edge == (i, edge.slot) else ""
        return {
            "label": _table(f"<td{room}{lit}>{text}</td>"),
            "color": LIGHT.spotlight if lit else ink,
            "penwidth": "2" if slide else f"{width(edge.local):.1f}",
            "style": "dashed" if known and edge.closed else "solid",
        }

    boxes = add_boxes(drawing, picture, add_item, lambda name: f"<{font(name, LIGHT.muted)}>")
    for arrow in arrows(graph, picture):
        node = picture.items[arrow.target].members[0]
        add_arrow(
            drawing, picture, boxes, arrow, edge_style(node, arrow.edge) if arrow.edge else {}
        )
    notes = [shown.footnote] if shown.footnote else []
    folded = [item.scope for item in picture.items if item.kind == "scope"]
    if folded and not slide:
        notes.append(f'To open a scope: expand=["{printable(".".join(folded[0]), 60)}"]')
    if notes:
        lines = "<br/>".join(font(note, LIGHT.muted, 11) for note in notes)
        drawing.attr(label=f"<{lines}>", labeljust="r")
    return drawing


def card_titles(graph: Graph, picture: Picture, symbols: Mapping[int, Maths]) -> dict[str, str]:
    """For TikZ: each node's symbol, by its name in DOT. A name that a box shortens stays so."""
    titles = {}
    for n, item in enumerate(picture.items):
        if item.kind == "node":
            i, title = item.members[0], caption(graph, item).title
            titles[f"n{n}"] = latex(symbols[i] if title == graph.names[i] else by_itself(title))
    return titles


def has_rules(graph: Graph) -> bool:
    """Whether every node has its local derivatives, so that a backward pass can be worked out."""
    return all(v.partials or v.op.by_hand or not v.operands for v in graph.values)


def colour(x: float) -> str:
    if not math.isfinite(x):
        return LIGHT.broken
    return LIGHT.positive if x > 0 else LIGHT.negative if x else LIGHT.muted


def shade(x: float, largest: float, least: float = 0.0) -> str:
    """Its sign's colour, the paler the smaller it is."""
    share = least + (1 - least) * min(1, magnitude(x) / largest)
    channels = bytes.fromhex(colour(x)[1:])
    return "#" + bytes(round(255 - share * (255 - each)) for each in channels).hex()


def width(x: float) -> float:
    return 0.8 + min(2.6, math.log1p(abs(x))) if math.isfinite(x) else 2.0


def font(text: str, ink: str = LIGHT.ink, size: int = 13) -> str:
    # Graphviz reads backslashes even in these labels, and rejects a <font> with nothing in it.
    escaped = html.escape(text).replace("\\", "\\\\") or " "
    return f'<font color="{ink}" point-size="{size}">{escaped}</font>'


def _table(*rows: str) -> str:
    cells = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<<table border="0" cellspacing="0" cellpadding="2">{cells}</table>>'


def _pair(left: str, right: str, attributes: str = "") -> str:
    return f'<td align="left">{left}</td><td align="right"{attributes}>{right}</td>'


def _node_label(
    words: Caption, data: float | None, grad: float | None, mark: str, shown: Shown
) -> str:
    value, slide = font(""), shown.slide
    if data is not None:
        value = font(number(data), LIGHT.ink if math.isfinite(data) else LIGHT.broken)
    gradient = font("") if grad is None else f"<b>{font(number(grad), colour(grad))}</b>"
    if mark and grad is not None:
        gradient = font(f"{number(grad)} {mark}", LIGHT.muted)
    room = f' width="{10 * slide.longest + 6}" height="22"' if slide else ""
    return _table(
        _pair(f"<b>{font(words.title, size=14)}</b>", font(f"  {words.tag}", LIGHT.muted, 14)),
        _pair(font("value", LIGHT.muted, 11), value, room),
        _pair(font(shown.attribute, LIGHT.muted, 11), gradient, room),
    )


def _group_label(words: Caption) -> str:
    # The count is a badge, so that it is not read as a multiplication.
    title = f"<b>{font(f'{words.title} ', size=14)}</b>"
    badge = f' bgcolor="{LIGHT.muted}"' if words.tag else ""
    details = (font(line, LIGHT.muted, 12) for line in words.details)
    return _table(
        _pair(title, font(words.tag, "white", 12), badge),
        *(f'<td align="left" colspan="2">{line}</td>' for line in details),
    )
