"""A name for each array, and with it for each entry: `W[1][2]`."""

from __future__ import annotations

import ast
import itertools
import re
from collections import Counter

from autograd import ops
from autograd.analysis.arrays.cards import Card
from autograd.analysis.maths import is_one_symbol
from autograd.analysis.source import Site, syntax_around, syntax_of
from autograd.analysis.wiring import Wiring

LONGEST_EXPRESSION = 14  # characters of source that can serve as a name


def named(graph: Wiring, cards: list[Card]) -> list[Card]:
    """The cards, with a name on each that has axes. A single number goes by its node's name."""
    users = {card: [each for each in cards if card in each.inputs] for card in cards}
    for card in cards:
        card.name = _own_name(graph, card, users[card])
    for card in reversed(cards):
        for operand, text in zip(card.inputs, _written_operands(card, users[card])):
            is_short = len(text.replace(" ", "")) <= LONGEST_EXPRESSION
            if (
                not operand.name
                and is_short
                and not _is_a_bare_product(operand, users.get(operand, []))
            ):
                operand.name = text
    cards = _with_equal_constants_joined(graph, _with_biases_joined(cards, users))
    counts = Counter(card.name for card in cards if card.shape)
    numbers = {name: itertools.count(1) for name in counts}
    made_up = (name for n in itertools.count(1) if (name := f"tmp{n}") not in counts)
    for card in cards:
        if card.shape and not card.name:
            card.name = next(made_up)
        elif card.shape and counts[card.name] > 1:
            card.name = f"{bracketed(card.name)}#{next(numbers[card.name])}"
    return cards


def bracketed(name: str) -> str:
    return name if is_one_symbol(name) else f"({name})"


def indices(shape: tuple[int, ...]) -> list[str]:
    """
    >>> indices((1, 2))
    ['[0][0]', '[0][1]']
    """
    return ["".join(f"[{n}]" for n in each) for each in itertools.product(*map(range, shape))]


def entry_stems(graph: Wiring, cards: list[Card]) -> dict[int, str]:
    """Entries that were made one by one, on different lines, keep the names that they have."""
    products = [card.details["product"] for card in cards if card.kind == "affine"]
    for product in products:
        product.name = " @ ".join(bracketed(each.name) for each in product.inputs)
    return {
        i: bracketed(card.name) + index
        for card in cards + products
        if len({graph.sites[j] for j in card.nodes if j is not None}) == 1
        for i, index in zip(card.nodes, indices(card.shape))
        if card.shape and i is not None
    }


def _own_name(graph: Wiring, card: Card, users: list[Card]) -> str:
    """From its label, from the variable that holds its leaves, or from its assignment."""
    place, i = next(((n, i) for n, i in enumerate(card.nodes) if i is not None), (0, None))
    if i is None or not card.shape:
        return ""
    index = indices(card.shape)[place]
    paths = [holder.path for holder in graph.holders.get(i, ())] * (card.kind == "leaves")
    for name in [str(graph.values[i].label), *paths]:
        if name.endswith(index):
            return re.sub(r"^\((.*)\)$", r"\1", name.removesuffix(index))
    if graph.from_formula or card.kind == "move" or _is_inside_a_call(card, users):
        return ""
    if any(graph.sites[j] is not card.site for j in card.nodes if j is not None):
        return ""  # its entries were computed on different lines
    return card.site.target if card.site else ""


def _is_inside_a_call(card: Card, users: list[Card]) -> bool:
    """One call of a library's function can make several arrays. Only the last is its result."""
    own = getattr(card.details.get("op"), "name", card.kind)
    is_a_function = card.site and card.site.callee not in ("", own)
    return bool(is_a_function) and any(user.site is card.site for user in users)


def _written_operands(card: Card, users: list[Card]) -> list[str]:
    """The source of each of a call's inputs. Empty if the source does not show them."""
    site = card.site
    if not site or card.kind in ("move", "scalars") or _is_inside_a_call(card, users):
        return []
    if site.callee and any(x.site is site and x.kind != "move" and x.inputs for x in card.inputs):
        return []
    match syntax_around(site)[-1:]:
        case [ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right)]:
            operands: list[ast.expr] = [left, right]
        case [ast.UnaryOp(operand=operand)]:
            operands = [operand]
        case [ast.Call(func=function, args=arguments)]:
            is_method = isinstance(function, ast.Attribute) and not _is_a_module(
                function.value, site
            )
            operands = [getattr(function, "value", function)] * is_method
            operands += [x for x in arguments if not isinstance(getattr(x, "value", None), str)]
        case _:
            return []
    if card.kind == "cross_entropy":  # its targets may have been given as the classes' numbers
        return [*map(ast.unparse, operands[:1]), "target"]
    return list(map(ast.unparse, operands)) if len(operands) >= len(card.inputs) else []


def _is_a_module(expression: ast.expr, site: Site) -> bool:
    imports = (each for each in ast.walk(syntax_of(site.file)) if isinstance(each, ast.alias))
    names = {"np", "nn", *(each.asname or each.name for each in imports)}
    return ast.unparse(expression).partition(".")[0] in names


def _is_a_bare_product(card: Card, users: list[Card]) -> bool:
    """Whether it is the `X @ W` of an `X @ W + b`, which needs no card of its own."""
    if card.kind != "matmul" or len(users) != 1 or users[0].inputs.count(card) != 1:
        return False
    return users[0].details.get("op") is ops.ADD and users[0].shape == card.shape


def _with_biases_joined(cards: list[Card], users: dict[Card, list[Card]]) -> list[Card]:
    kept = []
    for card in cards:
        if not card.shape or card.name.isidentifier() or not _is_a_bare_product(card, users[card]):
            kept.append(card)
            continue
        (whole,) = users[card]
        whole.inputs = [*card.inputs, *(each for each in whole.inputs if each is not card)]
        whole.kind, whole.details = "affine", {"product": card}
        whole.own = sorted(card.own + whole.own)
    return kept


def _with_equal_constants_joined(graph: Wiring, cards: list[Card]) -> list[Card]:
    """Each call has its own copy of an array of plain numbers. One card shows them all."""
    firsts: dict[object, Card] = {}
    same = {}
    for card in cards:
        if card.kind == "constant" and card.name:
            key = card.name, card.shape, card.values(graph).tobytes()
            same[card] = first = firsts.setdefault(key, card)
            copies = (
                x for each in {first, card} for x in each.details.get("copies", [each.entries])
            )
            first.details = {"copies": list(copies)}
    for card in [*cards, *(x.details["product"] for x in cards if x.kind == "affine")]:
        card.inputs = [same.get(each, each) for each in card.inputs]
    return [card for card in cards if same.get(card, card) is card]
