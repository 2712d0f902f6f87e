"""A picture's boxes and arrows in DOT, whatever its shapes say. Drawings and the page share it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import graphviz

from autograd.analysis.folding import Picture
from autograd.analysis.formatting import printable
from autograd.analysis.graph import Graph, Path
from autograd.analysis.wiring import Edge
from autograd.display.palette import LIGHT
from autograd.display.picture.layout import Drawing

STYLE = "rounded,filled"
BUNDLE = 6  # in a folded picture, this many arrows from one box to one item become one


class Arrow(NamedTuple):
    sources: list[int]  # items: one, or a bundle
    target: int
    edge: Edge | None = None  # when it joins two single nodes
    box: Path = ()  # where a bundle starts


def blank_drawing() -> Drawing:
    text = {"fontname": "Helvetica,Arial,sans-serif", "fontsize": "13", "fontcolor": LIGHT.ink}
    spacing = {"nodesep": "0.25", "ranksep": "0.3", "pad": "0.15"}
    return Drawing(
        "stepgrad",
        format="svg",
        graph_attr={"rankdir": "LR", "compound": "true", **spacing, **text},
        node_attr={
            "shape": "box",
            "style": STYLE,
            "color": LIGHT.line,
            "margin": "0.08,0.04",
            **text,
        },
        edge_attr={"color": LIGHT.line, "arrowsize": "0.7", "penwidth": "1.3", **text},
    )


def add_boxes(
    drawing: graphviz.Digraph,
    picture: Picture,
    add_item: Callable[[graphviz.Digraph, int], None],
    label: Callable[[str], str],
) -> list[Path]:
    """Put each item inside the boxes of its scopes. Returns the scope of each `cluster{n}`."""
    boxes: list[Path] = []

    def fill(box: graphviz.Digraph, path: Path) -> None:
        inside = [n for n, item in enumerate(picture.items) if item.box[: len(path)] == path]
        # Graphviz stacks what is in a box from the bottom up.
        for n in reversed(inside) if path else inside:
            if picture.items[n].box == path:
                add_item(box, n)
        deeper = (picture.items[n].box[: len(path) + 1] for n in inside)
        for inner in reversed(dict.fromkeys(each for each in deeper if each != path)):
            cluster = graphviz.Digraph(f"cluster{len(boxes)}")
            boxes.append(inner)
            cluster.attr(
                label=label(printable(inner[-1], 60)),
                labeljust="l",
                style=STYLE,
                color=LIGHT.rule,
                fillcolor=LIGHT.panel if len(inner) % 2 else "white",
            )
            fill(cluster, inner)
            box.subgraph(cluster)

    fill(drawing, ())
    return boxes


def arrows(graph: Graph, picture: Picture) -> list[Arrow]:
    """Each edge between two single nodes, and one arrow for all that touch a group."""
    items = picture.items
    folded = any(item.kind in ("scope", "merged") for item in items)
    from_box: dict[tuple[int, Path], list[int]] = defaultdict(list)
    for a, b in picture.links:
        here, there = items[a].box, items[b].box
        outside = (here[:n] for n in range(1, len(here) + 1) if here[:n] != there[:n])
        from_box[b, next(outside, ())].append(a)

    found = []
    for (b, box), sources in from_box.items():
        if folded and box and len(sources) >= BUNDLE:
            found.append(Arrow(sources, b, None, box))
            continue
        target = items[b].members[0]
        node = graph.values[target]
        labelled = items[b].kind == "node" and (node.partials or node.op.by_hand)
        edges = graph.edges_of(target) if labelled else []
        for a in sources:
            own = [e for e in edges if items[a].kind == "node" and e.operand == items[a].members[0]]
            found += [Arrow([a], b, edge) for edge in own] or [Arrow([a], b)]
    return found


def add_arrow(
    drawing: graphviz.Digraph,
    picture: Picture,
    boxes: list[Path],
    arrow: Arrow,
    attributes: dict[str, str],
) -> None:
    source, target = picture.items[arrow.sources[-1]], picture.items[arrow.target]
    if arrow.box:
        attributes = attributes | {"ltail": f"cluster{boxes.index(arrow.box)}", "penwidth": "2.5"}
    elif target.box not in ((), source.box) and target.kind != "scope":
        attributes = attributes | {"minlen": "2"}  # leave room for the target's own weights
    drawing.edge(f"n{arrow.sources[-1]}", f"n{arrow.target}", **attributes)
