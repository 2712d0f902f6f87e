"""A slide for each step of the array view."""

from __future__ import annotations

import numpy as np

from autograd.analysis.arrays import steps
from autograd.analysis.maths import Maths
from autograd.analysis.steps import BackwardPass
from autograd.display.latex import writing
from autograd.display.latex.arrays import Lettering
from autograd.display.picture.array_drawing import draw_arrays
from autograd.display.picture.slides import Caption, Deck
from autograd.display.text.array_steps import definition, shapes_of


def array_slides(record: BackwardPass) -> Deck:
    graph, cards = record.graph, record.graph.arrays
    symbols = Lettering(graph, as_on_cards=True)
    slides = [
        (draw_arrays(graph, {}, computed=0), Caption(remarks=["The leaves have their values."]))
    ]
    for n, card in enumerate(cards, 1):
        if card.inputs:
            left, _, right = definition(graph, card, with_place=False).partition(" = ")
            sides = (left, symbols.of[card]), (right or left, symbols.formula(card))
            slides.append((draw_arrays(graph, {}, computed=n, lit=[card]), _caption("=", *sides)))
    root = cards[-1]
    gradients = {root: np.ones(root.shape)}
    seed = _caption("=", (steps.gradient_name(root), symbols.gradient(root)), ("1", "1"))
    slides.append((draw_arrays(graph, gradients, lit=[root]), seed))
    for rule in steps.rules_of(record, cards):
        gradients[rule.operand] = rule.total
        left, sign, right = rule.equation()
        caption = _caption(
            sign, (left, symbols.gradient(rule.operand)), (right, symbols.rule(rule))
        )
        drawing = draw_arrays(graph, gradients, lit=[rule.card, rule.operand])
        slides.append((drawing, caption._replace(remarks=[shapes_of(rule).strip("()")])))
    return Deck(graph, [drawing for drawing, _ in slides], [caption for _, caption in slides])


def _caption(sign: str, *sides: tuple[str, str]) -> Caption:
    """Each side is given as code, and in LaTeX."""
    parts = (Maths("code", code, (writing.symbol(latex),)) for code, latex in sides)
    return Caption(Maths("equation", sign, tuple(parts)))
