"""Names such as ∂L/∂x, for the nodes that a program has made with `gradients`."""

from __future__ import annotations

import functools
from collections.abc import Mapping

from autograd.analysis import maths, names
from autograd.analysis.source import site_at
from autograd.analysis.wiring import Wiring
from autograd.engine import Value
from autograd.origin import position_of
from autograd.support.gradient_notes import gradient_note


def written(parts: tuple[str, ...]) -> str:
    return maths.write(maths.partial(*parts), maths.TEXT)


def gradients_in(graph: Wiring, stems: list[str]) -> dict[int, tuple[str, ...]]:
    """For each such node, the name of what was differentiated, and then each variable's."""
    noted = [i for i, node in enumerate(graph.nodes) if gradient_note(node)]
    if not noted:
        return {}
    shown = names.for_people(graph, stems, names.distinct(graph, stems))
    # A made-up name is left out, since its number is not settled yet.
    known = {node: shown[i] for i, node in enumerate(graph.nodes) if stems[i] or i in graph.holders}
    site = functools.cache(site_at)

    def parts(node: Value) -> tuple[str, ...]:
        """What was differentiated is seldom part of its gradient's graph, and has only its site."""
        if note := gradient_note(node):
            of, by = parts(note.root), parts(note.by)
            first = of if len(of) > 1 and not note.by.operands else (whole(of) or "f",)
            return (*first, whole(by))
        at = position_of(node)
        return (known.get(node) or names.stem_of(node, site(at) if at else None, inner=False),)

    def whole(found: tuple[str, ...]) -> str:
        return found[0] if len(found) == 1 else written(found) if all(found) else ""

    return {i: found for i in noted if all(found := parts(graph.nodes[i]))}


def with_gradients(
    graph: Wiring, stems: list[str], gradients: Mapping[int, tuple[str, ...]]
) -> list[str]:
    """The stems, with those names. The other nodes that the same calls made have none."""
    if not gradients:
        return stems
    calls = {graph.sites[i] for i in gradients} - {None}
    return [
        str(node.label)
        or (written(gradients[i]) if i in gradients else "" if graph.sites[i] in calls else stem)
        for i, (node, stem) in enumerate(zip(graph.values, stems))
    ]
