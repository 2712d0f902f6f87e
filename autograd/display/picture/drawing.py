"""`draw`: which part of a graph to show, and which gradients."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from autograd.analysis import notation
from autograd.analysis.folding import Picture, fold, neighbourhood, scopes_named
from autograd.analysis.formatting import printable
from autograd.analysis.graph import Graph
from autograd.analysis.maths import TEXT, write
from autograd.analysis.steps import BackwardPass, Sweep, backward_pass, sweep
from autograd.capture.engines.dialect import Dialect
from autograd.diagnosis.passes import engine
from autograd.display import progress
from autograd.display.latex.naming import titles_for
from autograd.display.picture.layout import Drawing
from autograd.display.picture.network_drawing import draw_network
from autograd.display.picture.rendering import Shown, card_titles, has_rules, render
from autograd.support.collecting import without_collecting


def draw(
    root: Any,
    *,
    expand: Iterable[str] = (),
    around: Any = None,
    network: bool = False,
    narrow: bool = False,
    tangent: Any = None,
    by: str | None = None,
    dialect: Dialect | None = None,
) -> Drawing:
    """The graph behind `root`. It shows in a notebook; `.render("name.svg")` writes a file.

    A big graph is folded. `expand` names scopes to open, and `around` is a node, or a node's name,
    to show with its neighbours only. With `network`, it is drawn as neurons in columns, and
    `narrow` sets those close enough for a phone. Gradients are blank until
    `root.backward()` has run. With `tangent`, a node or a node's name, each node shows its
    derivative by that one instead, as forward mode gives it. A graph of arrays has a card for
    each, unless `by="scalar"`.

    >>> from autograd import Value
    >>> x = Value(3.0, label="x")
    >>> draw(x * x).pipe("png")[:4]
    b'\\x89PNG'
    """
    with without_collecting(), progress.shown("drawing the graph"):
        graph = Graph(root, dialect=dialect)
        shown = None if tangent is None else results_of(sweep(graph, tangent))
        needs_scalars = bool(expand or network or narrow or shown or around is not None)
        if graph.is_shown_by_array(by, needs_scalars):
            return draw_by_array(graph)
        return draw_graph(graph, shown, expand, around, network, narrow)


def draw_by_array(graph: Graph, shown: Shown | None = None) -> Drawing:
    from autograd.display.picture.array_drawing import draw_whole  # it loads NumPy

    graph.require_one_pass()
    return draw_whole(backward_pass(graph), shown or _stored(graph))


def results_of(record: Sweep) -> Shown:
    """What a finished pass leaves on the nodes."""
    graph, note = record.graph, ""
    if record.is_forward:
        seed = printable(graph.names[record.seed], 60)
        note = f"Forward mode: a tangent is the node's derivative by {seed}."
    elif graph.root in graph.gradients and record.entries:
        leaf = graph.leaves[-1]
        total, whole = notation.running_total(record, leaf), notation.meaning(record, leaf)
        note = (
            f"Each grad is a derivative of the root: {write(total, TEXT)} is {write(whole, TEXT)}."
        )
    return Shown(record.derivatives, footnote=note, attribute=record.attribute)


def draw_graph(
    graph: Graph,
    shown: Shown | None = None,
    expand: Iterable[str] = (),
    around: Any = None,
    network: bool = False,
    narrow: bool = False,
) -> Drawing:
    """A drawing that has what is `shown`, or else the gradients that the nodes hold."""
    graph.require_one_pass()
    gradients = shown or _stored(graph)
    if network:
        require_reverse_mode(gradients.attribute)
        if expand or around is not None:
            raise ValueError("a network is drawn whole. Leave out expand and around, or network")
        return draw_network(graph, gradients, narrow=narrow)
    if narrow:
        raise ValueError(
            "only a network can be drawn narrow. Add network=True, or leave out narrow"
        )
    picture, centre = chosen_picture(graph, expand, around)
    drawing = render(graph, picture, gradients._replace(focus=centre))
    cards = (item.members[0] for item in picture.items if item.kind == "node")
    drawing.titles = card_titles(graph, picture, titles_for(graph, cards))
    return drawing


def require_reverse_mode(attribute: str) -> None:
    if attribute != BackwardPass.attribute:
        raise ValueError(
            "a network is drawn with the δs of backpropagation. For forward mode, leave out network"
        )


def chosen_picture(graph: Graph, expand: Iterable[str], around: Any) -> tuple[Picture, int | None]:
    if around is None:
        names = [expand] if isinstance(expand, str) else list(expand)
        return fold(graph, scopes_named(graph, names)), None
    centre = graph.find(around)
    if centre is None:
        raise ValueError("`around` is not in this graph: the root does not depend on it")
    return neighbourhood(graph, centre), centre


def _stored(graph: Graph) -> Shown:
    """The nodes' own `.grad`. What another graph's backward() left must not pass for this one's."""
    held = [graph.held(i) for i in range(len(graph))]
    call = f"{printable(graph.names[graph.root], 30)}.backward()"
    if not _has_run(graph, held):
        note = f"{call} has not run. Gradients left by an earlier pass are not shown."
        return Shown([None] * len(graph), (), note if any(held) else "")
    if not has_rules(graph):
        return Shown([grad or None for grad in held])
    record = backward_pass(graph)
    # A 0 is shown only where the pass gives 0. Elsewhere it means that nothing has been added.
    shown = [grad if grad or not record.grads[i] else None for i, grad in enumerate(held)]
    starred = {i for i, grad in enumerate(held) if grad and not record.gives(i, grad)}
    note = f"* This .grad is not what one {call} gives. Did another pass add to it?"
    if starred and engine.check(record).facts:
        note = "* This is not the true gradient: the engine has a fault. diagnose() says where."
    return Shown(shown, starred, note if starred else "")


def _has_run(graph: Graph, held: list[float]) -> bool:
    """Whether the root's backward() has run. Some engines keep gradients on the leaves only."""
    if held[graph.root]:
        return True
    on_inner_nodes = any(grad for grad, operands in zip(held, graph.operands) if operands)
    if not graph.foreign or on_inner_nodes or not any(held) or not has_rules(graph):
        return False
    record = backward_pass(graph)
    return all(record.gives(i, held[i]) for i in graph.leaves)
