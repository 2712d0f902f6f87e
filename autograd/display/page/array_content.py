"""A graph's arrays, for the page. `static/arrays/model.js` reads this, and gives its types."""

from __future__ import annotations

import ast
import json
from collections import Counter
from collections.abc import Callable
from typing import Any

from rich.cells import cell_len

from autograd import ops
from autograd.analysis.arrays import steps
from autograd.analysis.arrays.cards import Card, unused_nodes
from autograd.analysis.arrays.steps import Rule
from autograd.analysis.formatting import printable
from autograd.analysis.graph import Graph
from autograd.analysis.steps import BackwardPass
from autograd.arrays.rules import LETTERS, broadcast_axes
from autograd.compiler.backends import javascript
from autograd.display.page.packing import packed
from autograd.display.picture.arrangement import blank_drawing
from autograd.display.picture.array_drawing import MOST_NUMBERS, as_rows
from autograd.display.picture.layout import point_in
from autograd.display.text.array_steps import definition, shapes_of
from autograd.engine import Value

CELL = 45, 18  # of a grid of numbers
MAP = 130, 90, 12  # the most that a heat map takes across and down, and that one of its cells takes
TITLE, MARGIN = 24, 6
CROWDED = 3  # cards in one column, from which each has its gradient beside its values, not below


def constant_places(graph: Graph) -> dict[Value, int]:
    """A number for each place in an array of plain numbers, so that pointing can find it."""
    places: dict[Value, int] = {}
    for card in graph.arrays:
        start = len(places)
        for entries in card.details.get("copies", [card.entries]) * (card.kind == "constant"):
            places |= {entry: start + n for n, entry in enumerate(entries)}
    return places


def array_content(record: BackwardPass, slot: Callable[[Value], int]) -> dict[str, Any]:
    """`slot` gives the place of a node or a literal in a frame. An unused node gets −1, −2, …"""
    graph, cards = record.graph, record.graph.arrays
    unused = unused_nodes(graph, cards)
    places = dict(zip(graph.nodes, range(len(graph)))) | {v: -n for n, v in enumerate(unused, 1)}

    def place(node: Value) -> int:
        return slot(node) if node.op is ops.LITERAL else places[node]

    def instruction(node: Value) -> list[Any]:
        if node.operands and javascript.can_generate(node.op):
            return [javascript.key(node.op, len(node.operands)), *map(place, node.operands)]
        return ["", json.dumps(node.data)]

    owner = {i: n for n, card in enumerate(cards) for i in card.own}
    return {
        "cards": [
            {
                "name": printable(card.name, 40),
                "gradientName": printable(steps.gradient_name(card), 44),
                "shape": card.shape,
                "kind": card.kind,
                "tag": steps.operation_of(card),
                "definition": definition(graph, card, with_place=False) if card.inputs else "",
                "slots": packed(list(map(place, card.entries)), 1),
                "inputs": [cards.index(each) for each in card.inputs if not each.is_number],
                "parts": _forward_parts(card, cards),
            }
            for card in cards
        ],
        "rules": [_rule(rule, cards) for rule in steps.rules_of(record, cards)],
        "owner": packed([owner[i] for i in range(len(graph))], 1),
        "unused": list(map(instruction, unused)),
        **_layout(cards),
    }


def _part(cards: list[Card], card: Card, what: str, name: str = "", turned: bool = False) -> Any:
    """One grid of an equation. A plain number stands in it as text."""
    if card.is_number:
        return steps.number_text(card)
    name = name or (steps.gradient_name(card) if what == "grad" else card.name + ".T" * turned)
    return {"card": cards.index(card), "what": what, "turned": turned, "name": printable(name, 40)}


def _forward_parts(card: Card, cards: list[Card]) -> list[Any]:
    operands = [_part(cards, each, "value") for each in card.inputs]
    formula = steps.formula_of(card)
    if formula and set(formula.split()) <= {*"abc@+-*/"} and len(operands) > 1:
        return [operands["abc".index(x)] if x in "abc" else x for x in formula.split()]
    return [steps.operation_of(card), "(", *operands[: len(LETTERS)], ")"]


def _rule(rule: Rule, cards: list[Card]) -> dict[str, Any]:
    left, sign, right = rule.equation()
    return {
        "card": cards.index(rule.card),
        "operand": cards.index(rule.operand),
        "sign": sign,
        "text": printable(f"{left} {sign} {right}"),
        "shapes": shapes_of(rule).strip("()"),
        "remark": printable(rule.remark),
        "parts": _backward_parts(rule, cards),
    }


def _backward_parts(rule: Rule, cards: list[Card]) -> list[Any]:
    """The right side of a rule as grids and signs. After `from`, only its ingredients are shown."""
    card, (slot, *twice) = rule.card, rule.slots
    upstream, inputs = _part(cards, card, "grad"), card.inputs
    if " = " in shapes_of(rule):
        other = _part(cards, inputs[1 - slot], "value", turned=True)
        return [other, "@", upstream] if slot else [upstream, "@", other]
    if not twice and (local := steps.local_code(card, slot)):
        factor = _part(cards, card, "local", steps.filled(local, steps.letters(card)))
        parts = {"1": [upstream], "-1": ["−", upstream]}.get(local, [upstream, "*", factor])
        axes = broadcast_axes(card.shape, rule.operand.shape)
        is_one_way = len(card.shape) == 2 and len(axes) == 1
        return (
            [("sum down", "sum across")[axes[0]] if is_one_way else "sum", "(", *parts, ")"]
            if axes
            else parts
        )
    if card.kind == "cross_entropy":
        p = _part(cards, inputs[0], "softmax", f"softmax({inputs[0].name})")
        rows = as_rows(inputs[0].shape)[0]
        factor = [] if card is cards[-1] else [upstream, "*"]
        return [
            *factor,
            "(",
            p,
            "−",
            _part(cards, inputs[1], "value"),
            ")",
            *[f"/ {rows}"] * (rows > 1),
        ]
    used = {each.id for each in ast.walk(ast.parse(rule.code)) if isinstance(each, ast.Name)}
    named = [*zip(LETTERS, inputs), ("out", card)]
    values = dict.fromkeys(each for letter, each in named if letter in used and each.shape)
    return ["from", upstream, *(_part(cards, each, "value") for each in values)]


def _layout(cards: list[Card]) -> dict[str, Any]:
    first = _laid_out(cards, set())["items"]
    columns = Counter(each["at"][0] for each in first)
    return _laid_out(
        cards, {n for n, each in enumerate(first) if columns[each["at"][0]] >= CROWDED}
    )


def _item(card: Card, is_beside: bool) -> dict[str, Any]:
    rows, columns = as_rows(card.shape)
    side = min(MAP[0] / max(1, columns), MAP[1] / max(1, rows), MAP[2])
    cell = (side, side) if max(rows, columns) > MOST_NUMBERS else CELL if card.shape else (60, 20)
    across, down = columns * cell[0] + MARGIN, rows * cell[1] + MARGIN
    second = (0, 0) if card.kind == "constant" else (across, 0) if is_beside else (0, down)
    words = f"{steps.operation_of(card)} {steps.shape_text(card.shape) * bool(card.shape)}"
    title = 11.4 * min(20, cell_len(card.name)) + 8 * len(words) + 6 + 2 * MARGIN
    width, height = max(title, across + second[0] + MARGIN), TITLE + down + second[1]
    return {"width": width, "height": height, "depth": 0, "cell": cell, "second": second}


def _laid_out(cards: list[Card], beside: set[int]) -> dict[str, Any]:
    items = [_item(card, n in beside) for n, card in enumerate(cards)]
    drawing, links = blank_drawing(), list[dict[str, Any]]()
    drawing.graph_attr |= {"nodesep": "0.1", "ranksep": "0.26"}
    for n, (card, item) in enumerate(zip(cards, items)):
        size = {side: str(item[side] / 72) for side in ("width", "height")}
        drawing.node(str(n), "", fixedsize="true", **size)
        for operand in dict.fromkeys(each for each in card.inputs if not each.is_number):
            drawing.edge(str(cards.index(operand)), str(n), id=str(len(links)))
            links.append({"from": cards.index(operand), "to": n})
    laid_out = json.loads(drawing.pipe("json0"))
    *_, right, top = map(float, laid_out["bb"].split(","))
    for each in laid_out["objects"]:
        items[int(each["name"])]["at"] = point_in(each["pos"], top)
    for each in laid_out.get("edges", ()):
        tip, *curve = (point_in(text, top) for text in each["pos"].split())
        links[int(each["id"])] |= {"tip": tip, "curve": curve}
    return {"size": [right, top], "items": items, "links": links}
