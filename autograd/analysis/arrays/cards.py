"""Sharing a graph's nodes out among cards: one for each array, and for each number beside them."""

from __future__ import annotations

import graphlib
from dataclasses import dataclass, field
from typing import Any

from autograd import ops
from autograd.analysis.source import Site
from autograd.analysis.wiring import Wiring
from autograd.arrays.blocks import Block, Shape, home_of
from autograd.engine import Value, topological_order

MOST_CARDS = 80
_UNRECORDED = ("leaves", "constant", "move", "scalars")


@dataclass(eq=False)
class Card:
    """`kind` and `details` are as for a `Block`. An input may be a plain number, with no card."""

    kind: str
    shape: Shape
    entries: tuple[Value, ...]
    nodes: list[int | None]  # None for a plain number, and for an entry that the root does not use
    details: dict[str, Any] = field(default_factory=dict)
    inputs: list[Card] = field(default_factory=list)
    own: list[int] = field(default_factory=list)  # its entries, and the nodes on the way to them
    site: Site | None = None
    name: str = ""
    has_ties: bool = False  # whether entries tie for a maximum or a minimum

    @property
    def is_number(self) -> bool:
        return self.kind == "constant" and not self.shape

    def values(self, graph: Wiring) -> Any:
        held = (v if i is None else graph.values[i] for v, i in zip(self.entries, self.nodes))
        return self._shaped([each.data for each in held])

    def picked(self, numbers: Any) -> Any:
        """Its entries' numbers, out of a list with one for each node. An unused entry gets 0."""
        return self._shaped([0.0 if i is None else numbers[i] for i in self.nodes])

    def _shaped(self, numbers: list[float]) -> Any:
        import numpy as np  # a graph without arrays does not need it, and the playground waits

        return np.reshape(numbers, self.shape)


def cards_of(graph: Wiring) -> list[Card]:
    """Each after its inputs. Empty unless array calls made the graph, and it has few enough."""
    homes = [home_of(node) for node in graph.nodes]
    blocks = {home[0] for home in homes if home}
    if not any(each.kind not in _UNRECORDED for each in blocks) or len(blocks) > MOST_CARDS:
        return []
    number = {id(node): i for i, node in enumerate(graph.nodes)}
    known: dict[Block, Card] = {}

    def card_for(block: Block) -> Card:
        if block not in known:
            nodes = [number.get(id(entry)) for entry in block.entries]
            known[block] = Card(block.kind, block.shape, block.entries, nodes, block.details)
        return known[block]

    owners = _owners(graph, [home and card_for(home[0]) for home in homes])
    for block in blocks:
        known[block].inputs = list(map(card_for, block.inputs))
    cards = list(dict.fromkeys(owners))
    if len(cards) > MOST_CARDS:
        return []
    for card in cards:
        card.site = graph.sites[max(i for i in card.nodes if i is not None)]
        own = (graph.values[i] for i in card.own)
        if card.kind in ("entrywise", "max", "min"):
            card.has_ties = any(v.op.gate and 0.5 in v.partials for v in own)
        if card.kind in ("move", "scalars"):
            _find_inputs(graph, card, owners)
    cards.sort(key=lambda card: graph.born[card.own[-1]])
    return _in_order(cards)


def _owners(graph: Wiring, homes: list[Card | None]) -> list[Card]:
    """The card of each node. One that is no array's entry joins the card that all its users have.

    Arithmetic on single numbers is followed one operation at a time, so it gets cards of its own.
    """
    is_plain: list[bool] = []
    for home, operands in zip(homes, graph.operands):
        is_plain.append(not home.shape if home else all(is_plain[j] for j in operands))
    owners = list(homes)
    for i in reversed(range(len(graph))):
        users = {owners[user] for user in graph.users[i]}
        if not owners[i] and len(users) == 1 and (user := users.pop()):
            is_inside_a_call = user.kind not in _UNRECORDED
            joins = bool(user.shape or not is_plain[i]) if graph.operands[i] else i in graph.loose
            owners[i] = user if is_inside_a_call or joins else None
        kind = "scalars" if graph.operands[i] else "leaves"
        owners[i] = owners[i] or Card(kind, (), (graph.nodes[i],), [i])
    found = [owner for owner in owners if owner]
    for i, owner in enumerate(found):
        owner.own.append(i)
    return found


def _find_inputs(graph: Wiring, card: Card, owners: list[Card]) -> None:
    """For a card whose call was not recorded. Its scalars may still show what it is."""
    node = graph.values[card.own[-1]]
    operands = (owners[j] for i in card.own for j in graph.operands[i])
    card.inputs = [each for each in dict.fromkeys(operands) if each is not card]
    if card.kind == "move" and not set(card.own) <= set(card.nodes):
        card.kind = "scalars"
    are_numbers = not any(each.shape for each in [card, *card.inputs])
    if card.kind == "scalars" and are_numbers and len(card.own) == 1 and node.op.formula:
        card.kind, card.details = "entrywise", {"op": node.op}
        card.inputs = [
            Card("constant", (), (v,), [None]) if v.op is ops.LITERAL else owners[graph.number[v]]
            for v in node.operands
        ]


def _in_order(cards: list[Card]) -> list[Card]:
    """With the arrays of plain numbers. Empty if entries were passed back and forth in a circle."""
    try:
        graphlib.TopologicalSorter({card: card.inputs for card in cards}).prepare()
    except graphlib.CycleError:
        return []
    order: dict[Card, None] = {}

    def add(card: Card) -> None:
        if card not in order and not card.is_number:
            for each in card.inputs:
                add(each)
            order[card] = None

    for card in cards:
        add(card)
    return list(order)


def unused_nodes(graph: Wiring, cards: list[Card]) -> list[Value]:
    """The entries that the root does not use, after whatever else they are made from."""
    known, found = set(graph.nodes if cards else ()), []
    for card in cards:
        for entry in card.entries:
            if entry not in known and entry.op is not ops.LITERAL:
                found += (new := topological_order(entry, known))
                known.update(new)
    return found
