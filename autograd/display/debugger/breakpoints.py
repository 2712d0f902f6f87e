"""The debugger's breakpoints: each is a test of one step."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from pathlib import PurePath

from autograd.analysis.graph import Graph
from autograd.analysis.steps import Entry

Breakpoint = Callable[[Entry], bool]


def read_breakpoint(text: str, graph: Graph) -> Breakpoint:
    """`h`, `12`, `train.py:12`, `nan`, `> 100` or `grad < 1e-6`."""
    text = text.removeprefix("if ").removeprefix("on ").strip()
    if text in graph.stems or text in graph.names:
        return _on_name(text, graph)
    if text.lower() in ("nan", "inf"):
        return lambda step: (
            not (
                math.isfinite(step.total)
                and (step.closed or math.isfinite(graph.values[step.node].data))
            )
        )
    if size := re.fullmatch(r"(?:\|?(?:grad\w*|tangent)\|?)?\s*(<|>|above|below)=?\s*(.+)", text):
        try:
            limit = float(size[2])
        except ValueError:
            raise ValueError(f"expected a size, as in `break > 100`, got {size[2]}") from None
        if size[1] in (">", "above"):
            return lambda step: abs(step.total) > limit
        return lambda step: abs(step.total) < limit and not step.closed
    if line := re.fullmatch(r"(?:(.+):|line )?(\d+)", text):
        file = PurePath(line[1] or "").name
        nodes = {
            i
            for i, site in enumerate(graph.sites)
            if site
            and 0 <= int(line[2]) - site.line <= site.expression.count("\n")
            and file in ("", PurePath(site.file).name)
        }
        if not nodes:
            raise ValueError(f"no node of this graph was made on line {text}")
        inner = {i for i in nodes if graph.operands[i]}
        return lambda step: step.node in inner if inner else step.operand in nodes
    return _on_name(text, graph)


def _on_name(name: str, graph: Graph) -> Breakpoint:
    """A node is hit when its derivative grows. One at which a pass starts is hit as it gives."""
    nodes = set(graph.called(name))
    starts = {i for i in nodes if i == graph.root or not graph.operands[i]}
    return lambda step: step.receiver in nodes or step.giver in starts
