"""The backward pass, one array rule at a time. Its numbers are sums over the scalar edges."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from autograd.analysis import maths
from autograd.analysis.arrays.cards import Card
from autograd.analysis.arrays.naming import bracketed
from autograd.analysis.steps import BackwardPass
from autograd.arrays import rules
from autograd.arrays.blocks import Shape, home_of
from autograd.arrays.moves import Move, move_of

Numbers = np.ndarray[Any, Any]
NO_RULE = "The table has no rule for this call, so it is the sum over its scalar edges."
_WORDS = {
    "transpose": "A transpose only moves entries, so each gradient moves back.",
    "reshape": "A reshape only moves entries, so each gradient moves back.",
    "join": "Each entry gets the gradient of the place that it went to.",
    "slice": "The entries that were left out get 0.",
    "pick": "Each entry gets the sum of the gradients of its copies, or 0 if it has none.",
}


class Rule(NamedTuple):
    """One step: what the call that made `card` adds to the gradient of its input `operand`."""

    card: Card
    operand: Card
    code: str  # with the letters of `arrays/rules.py`. Empty if there is no rule
    contribution: Numbers
    total: Numbers
    is_first: bool  # of the steps into this operand
    remark: str

    @property
    def slots(self) -> list[int]:
        return [n for n, each in enumerate(self.card.inputs) if each is self.operand]

    def equation(self) -> tuple[str, str, str]:
        """As in `dW`, `=`, `X.T @ dY`."""
        names = letters(self.card) | ({"a": self.operand.name} if self.card.kind == "move" else {})
        right = filled(self.code, names) if self.code else f"from {names['dout']}"
        return gradient_name(self.operand), "=" if self.is_first else "+=", right


def call_of(card: Card) -> rules.Call:
    shapes = [each.shape for each in card.inputs]
    return rules.Call(card.kind, card.shape, shapes, card.details, card.has_ties)


def shape_text(shape: Shape) -> str:
    """
    >>> shape_text((2, 3)), shape_text((4,)), shape_text(())
    ('2×3', '(4,)', 'a number')
    """
    return str(shape) if len(shape) == 1 else "×".join(map(str, shape)) or "a number"


def gradient_name(card: Card) -> str:
    return f"d{card.name}" if re.fullmatch(r"[\w#]+", card.name) else f"d({card.name})"


def number_text(card: Card) -> str:
    """A plain number as an operand in code."""
    constant = maths.constant(card.entries[0].data)
    return maths.write(
        constant, maths.TEXT, maths.PRODUCT if constant.kind == "number" else maths.ATOM
    )


def letters(card: Card) -> dict[str, str]:
    """What each letter in a call's formula and rules stands for."""
    names = [number_text(each) if each.is_number else bracketed(each.name) for each in card.inputs]
    return dict(zip(rules.LETTERS, names), out=bracketed(card.name), dout=gradient_name(card))


def filled(code: str, names: Mapping[str, str]) -> str:
    """
    >>> filled("(dout * (1 - out**2)).sum()", {"dout": "dH", "out": "H"})
    '(dH * (1 - H**2)).sum()'
    """
    tree = ast.parse(code, mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
    return ast.unparse(tree).replace(" ** ", "**")


def formula_of(card: Card) -> str:
    """What a card is computed by, with the table's letters. Empty if that is not known."""
    if card.kind == "move":
        return _move(card, card.inputs[0]).formula if len(card.inputs) == 1 else ""
    return rules.formula(call_of(card)) if len(card.inputs) <= len(rules.LETTERS) else ""


def operation_of(card: Card) -> str:
    """A word or a sign for the call."""
    if card.kind == "move":
        return _move(card, card.inputs[0]).name
    if op := card.details.get("op"):
        return {"neg": "−", "sub": "−", "pos": "copy"}.get(op.name) or op.symbol or op.name
    short = {"matmul": "@", "affine": "@ +", "leaves": "", "constant": "", "scalars": "by entry"}
    return short.get(card.kind, card.kind)


def _move(card: Card, source: Card) -> Move:
    def place(entry: Any) -> int:
        taken = entry.operands[0] if entry.operands else None
        home = home_of(taken)
        found = home[1] if home else 0
        return found if found < len(source.entries) and source.entries[found] is taken else -1

    return move_of(np.reshape(list(map(place, card.entries)), card.shape), source.shape)


def code_of(card: Card, slot: int) -> str:
    """The table's rule. That of a power is written with its exponent worked out."""
    if card.kind == "move":
        return _move(card, card.inputs[slot]).rule
    if len(card.inputs) > len(rules.LETTERS):
        return ""
    return rules.rule(call_of(card), slot).replace(*_power_rule(card))


def local_code(card: Card, slot: int) -> str:
    return rules.local_derivative(call_of(card), slot).replace(*_power_rule(card))


def _power_rule(card: Card) -> tuple[str, str]:
    general = "b * a**(b - 1)"
    if len(card.inputs) != 2 or not card.inputs[1].is_number:
        return general, general
    power = card.inputs[1].entries[0].data
    if not float(power * 2).is_integer():
        return general, general
    return general, "2 * a" if power == 2 else f"b * a**({power - 1:g})"


def rules_of(record: BackwardPass, cards: list[Card]) -> list[Rule]:
    owner = {i: card for card in cards for i in card.own}
    place = {i: n for card in cards for n, i in enumerate(card.nodes)}
    sums: dict[Card, dict[Card, list[float]]] = defaultdict(dict)
    for entry in record.entries:
        card, operand = owner[entry.node], owner[entry.operand]
        if card is not operand:
            if operand not in sums[card]:
                sums[card][operand] = [0.0] * len(operand.entries)
            sums[card][operand][place[entry.operand]] += entry.contribution

    found, totals = [], dict[Card, Numbers]()
    for card in reversed(cards):
        for operand in filter(sums[card].__contains__, dict.fromkeys(card.inputs)):
            slots = [n for n, each in enumerate(card.inputs) if each is operand]
            codes = [code_of(card, slot) for slot in slots]
            code = " + ".join(f"({each})" for each in codes) if all(codes) else ""
            added, is_first = np.reshape(sums[card][operand], operand.shape), operand not in totals
            totals[operand] = totals.get(operand, 0.0) + added
            remarks = [_remark(card, slots[0]) if code else NO_RULE]
            remarks += ["Entries that tie share their gradient equally."] * card.has_ties
            remark = " ".join(filter(None, remarks))
            found.append(Rule(card, operand, code, added, totals[operand], is_first, remark))
    return found


def _remark(card: Card, slot: int) -> str:
    operand = card.inputs[slot]
    if card.kind == "move":
        return _WORDS[_move(card, operand).name]
    if local_code(card, slot) and card.entries and len(card.entries) > len(operand.entries):
        uses = len(card.entries) // len(operand.entries)
        each = f"each entry of {operand.name}" if operand.shape else operand.name
        return f"Broadcasting made {uses} copies of {each}, so the gradients of those are added up."
    return ""
