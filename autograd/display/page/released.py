"""What links and saved progress know a page by. It stays as release 0.1.0 made it.

A quiz's progress is kept under a digest of the page's data, and a link holds the names of nodes.
"""

from __future__ import annotations

import copy
import hashlib
import json
from dataclasses import replace
from typing import Any

from autograd.analysis import maths, names, notation
from autograd.analysis.formatting import printable
from autograd.analysis.graph import Graph
from autograd.analysis.steps import BackwardPass
from autograd.display.page.content import gap, shape_content
from autograd.engine import Value

_RELEASED_MATHML = maths.MATHML._replace(number=lambda digits: f"<mn>{digits}</mn>")


def _as_released(graph: Graph) -> Graph:
    """That release read a formula's names as if it were Python, and numbered a loop's root."""
    released = copy.copy(graph)
    if graph.from_formula and not graph.gradients:
        released.stems = names.stems_from_source(graph)
        released.keys = names.distinct(graph, released.stems)
        released.names = names.for_people(graph, released.stems, released.keys)
    if released.stems[-1].isidentifier():
        released.names = [*released.names[:-1], released.keys[-1]]
    return released


def names_in_links(graph: Graph) -> dict[int, str]:
    """The nodes of a formula that a link calls otherwise than the page does."""
    pairs = zip(graph.names, _as_released(graph).names) if graph.from_formula else ()
    return {i: printable(then, 60) for i, (now, then) in enumerate(pairs) if now != then}


def progress_key(record: BackwardPass, quiz: dict[str, Any]) -> str:
    """The name under which a browser keeps a learner's progress. Only the same quiz has it."""
    graph = _as_released(record.graph)
    data = shape_content(replace(record, graph=graph), [], quiz, None, released_formulas)
    return f"stepgrad quiz {hashlib.sha256(json.dumps(data).encode()).hexdigest()[:16]}"


def released_formulas(node: Value) -> list[str]:
    """In that release, the rule for a power had its numbers as 15 digits."""
    count = len(node.operands)
    formula = notation.formula(node.op, count, gap) if count else None
    rules = [notation.rule(node, slot, gap) for slot in range(count)]
    if (power := notation.plain_exponent(node)) not in (None, 2):
        rules = [
            maths.parse(f"{power!r} * a**{node.operands[1].data - 1!r}", {"a": gap(0)})
        ] * count
    return [maths.write(each, _RELEASED_MATHML) if each else "" for each in (formula, *rules)]
