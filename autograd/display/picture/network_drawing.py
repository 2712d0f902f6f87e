"""A network in DOT, as the textbooks draw it: circles in columns. Every place is given."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence

from autograd.analysis.formatting import number, printable
from autograd.analysis.graph import Graph
from autograd.analysis.paths import magnitude
from autograd.analysis.steps import backward_pass
from autograd.analysis.structure.network import Network, Neuron
from autograd.display.palette import LIGHT
from autograd.display.picture.arrangement import blank_drawing
from autograd.display.picture.columns import Column, columns_of, input_names
from autograd.display.picture.layout import Drawing
from autograd.display.picture.outputs import Softmax, own_loss, softmax_of
from autograd.display.picture.plan import BAR, Plan, narrow_plan, wide_plan
from autograd.display.picture.rendering import Shown, colour, font, has_rules, shade

MOST_CELLS = 64  # along each side of a heat map. A cell then shows the largest of its weights
LEAST_PITCH = 22  # between neurons that have a line of text beside them
NARROW_TEXT = 17  # the smallest type in a narrow drawing, which a phone shrinks by about a third
_TABLE = '<<table border="0" cellspacing="0" cellpadding="0">%s</table>>'


def network_in(graph: Graph) -> Network:
    if network := graph.structure.network:
        return network
    raise ValueError(
        "this graph holds no network: expected neurons, each a weighted sum, in fully connected "
        "layers that follow one another. Draw it without the network option"
    )


def draw_network(
    graph: Graph, shown: Shown, step: int | None = None, narrow: bool = False
) -> Drawing:
    """The network with its first sample's numbers.

    For a slide, `step` counts forward through the layers, then the loss, then the layers backward.
    """
    network = network_in(graph)
    plan = (narrow_plan if narrow else wide_plan)(columns_of(graph, network))
    drawing, columns, depth = _Canvas(plan), plan.columns, len(network.layers)
    done = 2 * depth + 1 if step is None else step
    # The loss's sign and its softmax are told by gradients, even where none is shown yet.
    grads = backward_pass(graph).grads if has_rules(graph) else [g or 0.0 for g in shown.grads]
    softmax = softmax_of(graph, network, grads, sample=0)

    for column in columns:
        _title(drawing, column, "softmax" if softmax and column is columns[-1] else column.function)
    _inputs(drawing, graph, network, columns[0])
    for n, layer in enumerate(network.layers, 1):
        _weights(drawing, graph, layer, n)
        _wires(drawing, n)
        known, lit = done >= n, step in (n, 2 * depth + 2 - n)
        deltas = shown.grads if done >= 2 * depth + 2 - n else ()
        for k, (neuron, y) in enumerate(zip(layer, columns[n].ys)):
            p = softmax.p[k] if softmax and n == depth < done else None
            _neuron(drawing, graph, neuron, columns[n], y, known, deltas, lit, p)
    if softmax and done > depth:
        _beside_outputs(drawing, softmax)

    _loss(drawing, graph, own_loss(graph, grads, 0), known=done > depth, lit=step == depth + 1)
    (width, height), size = plan.size, drawing.legible(14)
    room = round(2.25 * width / size)  # a letter is nearly half as wide as it is high
    for n, line in enumerate(_in_lines(_legend(graph, network, columns, shown, softmax), room)):
        drawing.text(width / 2, height + 20 + (size + 5) * n, font(line, LIGHT.muted, size))
    return drawing.result()


def _title(drawing: _Canvas, column: Column, function: str) -> None:
    size = drawing.legible(16)
    name = f"<b>{font(column.title, size=size)}</b>"
    if drawing.plan.narrow:
        drawing.text(column.x, 8, name)
        drawing.text(column.x, 27, font(function, LIGHT.muted, size))
    else:
        drawing.text(column.x, 10, name + font(f"  {function}", LIGHT.muted, size))


def _wires(drawing: _Canvas, n: int) -> None:
    """The wires that leave column `n`. Those of the last lead on to the loss."""
    plan = drawing.plan
    column, (loss_x, loss_y) = plan.columns[n], plan.loss
    start, end = column.x + column.half, column.x + column.half + plan.wires[n]
    for y in column.ys if column.style != "strip" else [(column.ys[0] + column.ys[-1]) / 2]:
        if plan.wires[n]:
            drawing.line((start, y), (end, y), LIGHT.line, 1.3)
        if column is plan.columns[-1]:
            to = (end, loss_y) if plan.narrow else (loss_x - plan.loss_width / 2, loss_y)
            drawing.line((end, y), to, LIGHT.line, 1.3)


def _beside_outputs(drawing: _Canvas, softmax: Softmax) -> None:
    """Each output's target, or its probability if that has no room inside it."""
    column = drawing.plan.columns[-1]
    for y, p, target in zip(column.ys, softmax.p, softmax.y):
        if column.style == "numbers":
            text, level = f"y {number(target, 2)}", y + 13
        elif column.height / len(column.ys) >= LEAST_PITCH:
            text, level = number(p, 2), y - 10
        else:
            return
        size = min(drawing.legible(15), round(80 / len(text)))  # a long one must not leave the wire
        markup = (
            f"<b>{font(text, size=size)}</b>" if target > 0.5 else font(text, LIGHT.muted, size)
        )
        drawing.text(column.x + column.half + 24, level, markup)


def _loss(drawing: _Canvas, graph: Graph, own: float | None, known: bool, lit: bool) -> None:
    plan = drawing.plan
    amounts = [(printable(graph.names[graph.root], 12), graph.values[graph.root].data)]
    amounts += [] if own is None else [("this sample", own)]
    rows = [
        text
        for name, x in amounts
        for text in (font(name, LIGHT.muted, drawing.legible(15)), font(number(x) * known, size=19))
    ]
    label, height = _rows(rows), 24 * len(rows) + 10
    if plan.narrow:
        label, height = _rows([font("   ", size=19).join(rows)]), BAR
    fill = LIGHT.now if lit else LIGHT.paper
    drawing.shape(*plan.loss, label, plan.loss_width, height, fill, style="rounded,filled")


def _legend(
    graph: Graph, network: Network, columns: list[Column], shown: Shown, softmax: Softmax | None
) -> list[str]:
    # The footnote about stars is needed only if a starred gradient is one of those shown.
    is_relevant = not shown.starred or any(
        f.s in shown.starred for layer in network.layers for n in layer for f in n.fired[:1]
    )
    notes = [
        "An edge is a weight: blue if positive, orange if negative.",
        shown.footnote * is_relevant,
    ]
    hidden = (
        n
        for layer, column in zip(network.layers, columns[1:])
        for n in layer
        if column.style != "numbers"
    )
    if any(_mark(graph, neuron) for neuron in hidden):
        notes.insert(1, "A pink outline: dead or saturated.")
    if softmax:
        factor = number(softmax.factor, 3)
        error = "p − y" if factor == "1" else f"{factor} × (p − y)"
        notes.insert(0, f"At the outputs, p = softmax(s) and δ = {error}.")
    if network.sample_count > 1:
        first = graph.structure.sample_names[0].replace(":", f" of {network.sample_count:,}:", 1)
        notes.insert(0, f"The numbers are for {first}.")
    return notes


def _in_lines(notes: list[str], room: int) -> list[str]:
    """The notes on one line if they fit in `room` letters, and else each on lines of its own."""
    whole = "  ".join(notes).strip()
    return (
        [whole] if len(whole) <= room else [x for note in notes for x in textwrap.wrap(note, room)]
    )


class _Canvas:
    """Graphviz with every position pinned. Lines go under shapes, and text over both."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self._drawing, self._count = plan, blank_drawing(), 0
        self._drawing.engine = "neato"
        self._drawing.graph_attr |= {
            "layout": "neato",
            "inputscale": "72",
            "outputorder": "edgesfirst",
        }
        self._texts: list[tuple[float, float, str]] = []

    def legible(self, size: int) -> int:
        """This size of type, or a larger one if the drawing is for a phone."""
        return max(size, NARROW_TEXT) if self.plan.narrow else size

    def node(self, x: float, y: float, label: str, **attributes: str) -> str:
        self._count += 1
        self._drawing.node(name := f"n{self._count}", label, pos=f"{x:.1f},{-y:.1f}!", **attributes)
        return name

    def shape(
        self, x: float, y: float, label: str, width: float, height: float, fill: str, **more: str
    ) -> None:
        size = {"width": f"{width / 72:.3f}", "height": f"{height / 72:.3f}", "fixedsize": "shape"}
        self.node(x, y, label, fillcolor=fill, margin="0", **size | {"style": "filled"} | more)

    def line(
        self, start: tuple[float, float], end: tuple[float, float], ink: str, width: float
    ) -> None:
        ends = [self.node(*at, "", shape="point", style="invis", width="0") for at in (start, end)]
        self._drawing.edge(
            *ends,
            dir="none",
            headclip="false",
            tailclip="false",
            color=ink,
            penwidth=f"{width:.1f}",
        )

    def text(self, x: float, y: float, markup: str) -> None:
        self._texts.append((x, y, _TABLE % f"<tr><td>{markup}</td></tr>"))

    def result(self) -> Drawing:
        for x, y, label in self._texts:
            self.node(x, y, label, shape="plain", style="")
        return self._drawing


def _inputs(drawing: _Canvas, graph: Graph, network: Network, column: Column) -> None:
    numbers = [same[0].data for same in network.inputs[0]]
    for name, x, y in zip(input_names(graph, network), numbers, column.ys):
        if column.style == "numbers":
            rows = [font(name, LIGHT.muted, drawing.legible(16)), font(number(x, 3), size=19)]
            drawing.shape(
                column.x, y, _rows(rows), 2 * column.half, 56, LIGHT.leaf, style="rounded,filled"
            )
        else:
            _dot(drawing, column, y, shade(x, _largest(numbers)), LIGHT.line)


def _neuron(
    drawing: _Canvas,
    graph: Graph,
    neuron: Neuron,
    column: Column,
    y: float,
    known: bool,
    grads: Sequence[float | None],
    lit: bool,
    p: float | None,
) -> None:
    """With `p`, its probability under a softmax, that is shown as its output."""
    firing = neuron.firings[0]
    s, out = (graph.values[i].data for i in (firing.s, firing.out)) if firing else (0.0, 0.0)
    known, delta = known and bool(firing), grads[firing.s] if grads and firing else None
    mark = _mark(graph, neuron) if known else ""
    outline = LIGHT.broken if mark else LIGHT.spotlight if lit else LIGHT.line
    if column.style != "numbers":
        fill = shade(math.tanh(out) if p is None else p, 1) if known else LIGHT.paper
        _dot(drawing, column, y, fill, outline)
        return
    narrow, small, large = drawing.plan.narrow, drawing.legible(15), drawing.legible(16)
    output = number(out, 3) if p is None else f"p {number(p, 2)}"
    gradient = "" if delta is None else number(delta, 2)
    fitting = large if len(gradient) < len("-0.0012") else 15  # a long one would leave the circle
    rows = [
        font("s ", LIGHT.muted, small) + font(number(s, 3) * known, size=large),
        f"<b>{font(output * known, size=20)}</b>",
        font("δ ", LIGHT.muted, min(small, fitting)) + font(gradient, colour(delta or 0), fitting),
    ]
    size, fill = 2 * column.half, LIGHT.now if lit else LIGHT.paper
    label = _rows(rows[1:] if narrow else rows)
    drawing.shape(
        column.x, y, label, size, size, fill, shape="circle", color=outline, penwidth="1.5"
    )
    # A narrow drawing has no wires to write beside, but no edge runs within a column either.
    x = column.x if narrow else column.x + column.half + 22
    if neuron.bias is not None:
        b, letter = neuron.bias.data, "b " if neuron.fired[0].bias_sign > 0 else "θ "
        bias = font(letter, LIGHT.muted, small) + font(number(b, 2), colour(b), small)
        drawing.text(x, y - column.half + (-9 if narrow else 8), bias)
    if mark:
        drawing.text(x, y + (-26 if narrow else column.half - 10), font(mark, LIGHT.broken, 14))


def _mark(graph: Graph, neuron: Neuron) -> str:
    """`dead` or `saturated` if the neuron is flat on every sample, and else empty."""
    every = [firing.activation for firing in neuron.fired]
    return (
        every[0].ailment if every[0] and all(each and each.is_flat(graph) for each in every) else ""
    )


def _dot(drawing: _Canvas, column: Column, y: float, fill: str, outline: str) -> None:
    size = 2 * column.half
    if column.style == "dots":
        drawing.shape(column.x, y, "", size, size, fill, shape="circle", color=outline)
    else:
        marked = outline == LIGHT.broken
        pitch = max(1.5, column.ys[1] - column.ys[0])
        drawing.shape(column.x, y, "", size, pitch, fill, color=outline if marked else fill)


def _weights(drawing: _Canvas, graph: Graph, layer: list[Neuron], n: int) -> None:
    """Those that lead into column `n`."""
    plan = drawing.plan
    (left, right), (label_from, label_to) = plan.columns[n - 1 : n + 1], plan.label
    rows = [[graph.values[w].data for w in neuron.weights] for neuron in layer]
    largest = _largest([w for row in rows for w in row])
    from_x, edge = left.x + left.half + plan.wires[n - 1], right.x - right.half
    if right.weights == "map":  # a row for each neuron, level with it
        between = from_x + (10 if plan.narrow else 24), edge - 10
        _heat_map(drawing, rows, largest, between, right)
        size = f"{len(rows)} × {len(rows[0])}{'' if plan.narrow else ' weights'}"
        markup = font(size, LIGHT.muted, drawing.legible(14))
        drawing.text(sum(between) / 2, 27 if plan.narrow else 10, markup)
        return
    for row, y in zip(rows, right.ys):
        for k, (w, from_y) in enumerate(zip(row, left.ys)):
            start, share = (from_x, from_y), min(1, magnitude(w) / largest)
            if not right.ports:
                drawing.line(start, (edge, y), shade(w, largest, 0.25), 0.5 + 2.6 * share)
                continue
            level, width = y + right.ports[k], 0.5 + 5 * share
            drawing.line(start, (edge - label_from, level), colour(w), width)
            drawing.line((edge - label_to, level), (right.x, (y + level) / 2), colour(w), width)
            markup = font(number(w, 2), colour(w), drawing.legible(16))
            drawing.text(edge - (label_from + label_to) / 2, level, markup)


def _heat_map(
    drawing: _Canvas,
    rows: list[list[float]],
    largest: float,
    between: tuple[float, float],
    column: Column,
) -> None:
    down, across = (math.ceil(n / MOST_CELLS) for n in (len(rows), len(rows[0])))
    cells = [
        [
            max((w for row in rows[j : j + down] for w in row[k : k + across]), key=magnitude)
            for k in range(0, len(rows[0]), across)
        ]
        for j in range(0, len(rows), down)
    ]
    # A table's cells are whole points in size, so each takes what rounding has left.
    xs = [round((between[1] - between[0]) * k / len(cells[0])) for k in range(len(cells[0]) + 1)]
    ys = [round(column.height * j / len(cells)) for j in range(len(cells) + 1)]
    cell = '<td fixedsize="true" width="%d" height="%d" bgcolor="%s"></td>'
    table = "".join(
        "<tr>"
        + "".join(
            cell % (xs[k + 1] - xs[k], ys[j + 1] - ys[j], shade(w, largest))
            for k, w in enumerate(row)
        )
        + "</tr>"
        for j, row in enumerate(cells)
    )
    drawing.node(
        sum(between) / 2,
        (column.ys[0] + column.ys[-1]) / 2,
        _TABLE % table,
        shape="plain",
        style="",
    )


def _largest(numbers: list[float]) -> float:
    return max((abs(x) for x in numbers if math.isfinite(x)), default=0) or 1.0


def _rows(markups: list[str]) -> str:
    return _TABLE % "".join(f'<tr><td height="23">{markup}</td></tr>' for markup in markups)
