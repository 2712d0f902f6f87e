"""Where the page's shapes go. The page has no layout engine, so each view is laid out here.

A view is the whole graph, or one entry into a scope. Entries that have the same shape, as a neuron
has on every sample, share a view: it places the nth of their nodes, whichever that is.
"""

from __future__ import annotations

import functools
import json
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from itertools import chain, count
from typing import Any

import graphviz
from rich.cells import cell_len

from autograd import ops
from autograd.analysis.folding import Item, Picture, fold, fold_entry, repeats
from autograd.analysis.formatting import number, operation, printable
from autograd.analysis.graph import Graph, Path
from autograd.analysis.notation import sides
from autograd.display.page.packing import packed
from autograd.display.picture.arrangement import add_arrow, add_boxes, arrows, blank_drawing
from autograd.display.picture.layout import point_in
from autograd.origin import Scope

MOST_VIEWS = 400  # each takes a run of Graphviz. Scopes of further shapes cannot be opened
CARD_WIDTH, CARD_HEIGHT = 98, 70  # the width grows with the title
PAGER_WIDTH, PAGER_HEIGHT = 136, 26  # under a card that stands for several
LONGEST_TITLE = 30  # characters, on a card that stands for several nodes or lies in a scope


def layouts(graph: Graph, period: int) -> dict[str, Any]:
    scopes = graph.structure.scopes
    inside: dict[Scope, list[int]] = defaultdict(list)
    for i, scope in enumerate(scopes):
        member = [] if i in graph.weights else [i]
        while scope:
            inside[scope] += member
            scope = scope.parent
    numbers: dict[Scope | None, int] = {None: -1} | {scope: n for n, scope in enumerate(inside)}

    overview = fold(graph)
    views = [
        _view(graph, overview, 0)
        | {"itemOf": packed([overview.item_of[i] for i in range(len(graph))], period)}
    ]
    shapes: dict[Hashable, int] = {}
    titles: dict[str, int] = {}
    entries = []
    kinds = [*zip((v.op.name for v in graph.values), graph.sites, map(len, graph.operands))]
    for scope, nodes in inside.items():
        path = graph.path_of[scope]
        used = [*chain.from_iterable(map(graph.operands.__getitem__, nodes))]
        local = dict(zip(dict.fromkeys(nodes + used), count()))
        shape = (
            *[(kinds[i], graph.paths[i][len(path) :]) for i in nodes],
            *map(local.__getitem__, used),
        )
        if nodes and shape not in shapes and len(views) < MOST_VIEWS:
            picture = fold_entry(graph, nodes, list(local)[len(nodes) :], path)
            shapes[shape] = len(views)
            views.append(
                _view(graph, picture, len(path))
                | {"itemOf": packed([picture.item_of[i] for i in local], 1)}
            )
        entries.append(
            (
                titles.setdefault(printable(path[-1], 60), len(titles)),
                numbers[scope.parent],
                shapes.get(shape, 0),
            )
        )

    each = max(1, round(len(entries) / max(1, len(graph.structure.samples.ends))))
    return {
        "views": views,
        "entries": {
            name: packed([entry[n] for entry in entries], each)
            for n, name in enumerate(("title", "parent", "view"))
        },
        "entryOf": packed([numbers.get(scope, -1) for scope in graph.homes], period),
        "weights": packed(sorted(graph.weights), 1),
        "scopeTitles": list(titles),
        "card": {"width": CARD_WIDTH, "height": CARD_HEIGHT},
    }


def _view(graph: Graph, picture: Picture, depth: int) -> dict[str, Any]:
    """The layout of one picture, which lies inside `depth` open scopes."""
    picture = replace(
        picture, items=[replace(item, box=item.box[depth:]) for item in picture.items]
    )
    drawing = blank_drawing()
    drawing.graph_attr |= {"nodesep": "0.12", "ranksep": "0.2", "fontsize": "15"}
    drawing.edge_attr |= {"fontsize": "17", "arrowsize": "0.9"}
    sizes = [_size(graph, item, depth) for item in picture.items]

    def add_item(box: graphviz.Digraph, n: int) -> None:
        box.node(
            f"n{n}", "", fixedsize="true", width=str(sizes[n][0] / 72), height=str(sizes[n][1] / 72)
        )

    boxes = add_boxes(drawing, picture, add_item, _as_wide_as)
    edges = []
    for n, arrow in enumerate(arrows(graph, picture)):
        edge: dict[str, Any] = {"from": arrow.sources, "to": arrow.target}
        ends = [picture.items[end] for end in (arrow.target, *arrow.sources)]
        room = {}
        if arrow.edge:
            node = graph.values[ends[0].members[0]]
            least = 3 if node.op in (ops.ADD, ops.SUB, ops.NEG) else 5 + 2 * bool(depth)
            edge["digits"] = max(least, len(number(arrow.edge.local)))  # an edit can lengthen it
            edge["nth"] = node.operands[: arrow.edge.slot].count(node.operands[arrow.edge.slot])
            room["label"] = "0" * (edge["digits"] + len(sides(node)[arrow.edge.slot]))
        elif len(ends) == 2 and ends[0].kind != "scope" != ends[1].kind:
            edge |= {"digits": 6, "nth": 0}
            room["label"] = "0" * 6
        edges.append(edge)
        add_arrow(drawing, picture, boxes, arrow, {"id": str(n), **room})

    laid_out = json.loads(drawing.pipe("json0"))
    *_, right, top = map(float, laid_out["bb"].split(","))

    point = functools.partial(point_in, top=top)
    for each in laid_out.get("edges", ()):
        tip, *curve = map(point, each["pos"].split())
        edges[int(each["id"])] |= {"curve": curve, "tip": tip}
        edges[int(each["id"])] |= {"label": point(each["lp"])} if "lp" in each else {}
    placed = {each["name"]: each for each in laid_out["objects"]}
    items = [
        {
            "at": point(placed[f"n{n}"]["pos"]),
            "width": width,
            "height": height,
            "depth": len(item.scope),
        }
        for n, (item, (width, height)) in enumerate(zip(picture.items, sizes))
    ]
    frames = []
    for n, box in enumerate(boxes):
        left, bottom, far, upper = map(float, placed[f"cluster{n}"]["bb"].split(","))
        corner, size = [left, round(top - upper, 1)], [round(far - left), round(upper - bottom)]
        within = (k for k, each in enumerate(picture.items) if each.box[: len(box)] == box)
        item = min(within, key=lambda k: graph.weights.issuperset(picture.items[k].members))
        frames.append({"item": item, "depth": depth + len(box), "at": corner, "size": size})
    return {"size": [right, top], "items": items, "edges": edges, "boxes": frames}


def _as_wide_as(text: str) -> str:
    """A stand-in that makes Graphviz leave room, so that the user's text never enters DOT."""
    return "0" * (cell_len(text) + 1)


def _size(graph: Graph, item: Item, depth: int) -> tuple[int, int]:
    """Room for the title of whichever node or scope the card is showing."""
    members = [*item.members[:20], *item.members[-20:]]
    if item.kind == "scope":
        titles = [graph.paths[i][len(item.scope) - 1] for i in members]
        several, tag = (
            repeats(graph, replace(item, box=item.scope[:-1])) > 1 or len(set(titles)) > 1,
            4,
        )
    else:
        titles = [short_name(graph.names[i], graph.paths[i] if depth else ()) for i in members]
        several, tag = (
            item.kind != "node",
            max(cell_len(operation(graph.values[i])) for i in members),
        )
    longest = min(
        LONGEST_TITLE if several or depth else 60, max(map(cell_len, titles)) + bool(depth)
    )
    width = max(PAGER_WIDTH if several else CARD_WIDTH, round(10.4 * longest + 8.6 * tag + 20))
    return width, CARD_HEIGHT + PAGER_HEIGHT * several


def short_name(name: str, path: Path) -> str:
    """Without the scopes that it starts with, as `shortName` in `static/graph/places.js` has it."""
    starts = (f"{'.'.join(path[n:])}." for n in range(len(path)))
    return next((name.removeprefix(start) for start in starts if name.startswith(start)), name)
