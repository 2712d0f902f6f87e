"""A worksheet's graph, as SVG whose text prints at 9 pt or more on A4 and on Letter.

It holds no number, so all sheets share it. One that is too wide is turned, or else split.
"""

from __future__ import annotations

import html
import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from autograd.analysis import notation
from autograd.analysis.formatting import printable
from autograd.analysis.graph import Graph
from autograd.analysis.maths import TEXT, write
from autograd.display.picture.arrangement import blank_drawing
from autograd.display.picture.layout import point_in

TYPE = 11  # points, as in paper.css
LEAST_SCALE = 9.2 / TYPE
WIDEST, TALLEST = 495, 430  # points: inside the margins, and with room for the heading above
Numbering = Mapping[tuple[int, int], int]  # for each edge, as (node, slot), its question


class TooBig(ValueError):
    pass


class _Part(NamedTuple):
    svg: str
    fits: bool


def figure(graph: Graph, numbering: Numbering) -> str:
    computed = [i for i, operands in enumerate(graph.operands) if operands]
    for direction in ("LR", "TB"):
        if (whole := _part(graph, computed, numbering, direction)).fits:
            return whole.svg

    # Each part takes as many nodes as fit across the page, as a line of text takes words.
    parts: list[str] = []
    nodes: list[int] = []
    for i in computed:
        if nodes and (longer := _part(graph, [*nodes, i], numbering, "LR")).fits:
            nodes, parts[-1] = [*nodes, i], longer.svg
        elif (alone := _part(graph, [i], numbering, "LR")).fits:
            nodes, parts = [i], [*parts, alone.svg]
        else:
            raise TooBig(
                f"this graph is too big for paper: {printable(graph.names[i], 40)} and its "
                "operands do not fit on a page. Use shorter names, or fewer operands"
            )
    return f"<p>The graph is in parts. A dashed node is from a part above.</p>{''.join(parts)}"


def _lines(graph: Graph, i: int, defined: bool) -> list[str]:
    name = printable(graph.names[i], 60)
    if not defined or notation.says_its_definition(graph, i):
        return [name]
    return [name, f"= {write(notation.definition(graph, i), TEXT)}"]


def _part(graph: Graph, nodes: Sequence[int], numbering: Numbering, direction: str) -> _Part:
    """These nodes with their operands."""
    edges = [(i, edge) for i in nodes for edge in graph.edges[i]]
    cards = {i: _lines(graph, i, i in nodes) for i in [*(e.operand for _, e in edges), *nodes]}
    sizes = {
        i: (max(26, 0.6 * TYPE * max(map(cell_len, lines)) + 12), 13.0 * len(lines) + 9)
        for i, lines in cards.items()
    }
    drawing = blank_drawing()
    drawing.graph_attr |= {"rankdir": direction, "nodesep": "0.16", "ranksep": "0.14"}
    drawing.edge_attr |= {"fontsize": str(TYPE)}
    for i, (width, height) in sizes.items():
        drawing.node(str(i), "", fixedsize="true", width=str(width / 72), height=str(height / 72))
    for i, edge in edges:
        drawing.edge(str(edge.operand), str(i), " 00 ", id=str(numbering[i, edge.slot]))
    laid_out = json.loads(drawing.pipe("json0"))
    *_, right, top = map(float, laid_out["bb"].split(","))

    shapes = []
    for each in laid_out.get("edges", ()):
        tip, start, *curve = (point_in(text, top) for text in each["pos"].split())
        path = " ".join(f"{x} {y}" for x, y in curve)
        (base_x, base_y), (x, y) = curve[-1], point_in(each["lp"], top)
        across, up = 0.4 * (tip[1] - base_y), 0.4 * (base_x - tip[0])
        head = (base_x + across, base_y + up, base_x - across, base_y - up, *tip)
        shapes += [
            f'<path d="M{start[0]} {start[1]}C{path}"/>',
            f'<polygon points="{" ".join(f"{n:.1f}" for n in head)}"/>',
            f'<text class="edge" x="{x}" y="{y + 3:.1f}">{each["id"]}</text>',
        ]
    for each in laid_out.get("objects", ()):
        i = int(each["name"])
        (x, y), (width, height) = point_in(each["pos"], top), sizes[i]
        kind = "computed" if i in nodes else "earlier" if graph.operands[i] else "leaf"
        box = f'x="{x - width / 2:.1f}" y="{y - height / 2:.1f}" width="{width:.1f}"'
        shapes.append(f'<rect class="{kind}" {box} height="{height}" rx="5"/>')
        for n, (line, role) in enumerate(zip(cards[i], ("name", "definition"))):
            at = f'x="{x}" y="{y - height / 2 + 15 + 13 * n:.1f}"'
            shapes.append(f'<text class="{role}" {at}>{html.escape(line)}</text>')

    width, height = right + 4, top + 4
    scale = min(1.0, WIDEST / width, TALLEST / height)
    size = f"width:{scale * width:.1f}pt;height:{scale * height:.1f}pt"
    return _Part(
        f'<svg role="img" aria-label="The graph" viewBox="-2 -2 {width} {height}" style="{size}">'
        f"{''.join(shapes)}</svg>",
        scale >= LEAST_SCALE,
    )
