"""What each command does. Its docstring is its help text."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from rich.cells import cell_len

from autograd.analysis.graph import Graph
from autograd.analysis.steps import backward_pass
from autograd.cli.formula import read_formula
from autograd.display.drawing import draw_graph
from autograd.display.words import number, printable


def draw(arguments: Namespace) -> int:
    """print the value and every gradient, and write a picture of the graph"""
    if Path(arguments.output).suffix.lower() not in (".svg", ".png", ".pdf"):
        raise ValueError(f"expected an .svg, .png or .pdf file to write, got {arguments.output}")
    formula = read_formula(arguments.subject.strip(), arguments.values)
    graph = Graph(formula.root)
    grads = backward_pass(graph).grads
    drawing = draw_graph(graph, grads.__getitem__, around=arguments.around)
    root = printable(graph.names[graph.root])
    rows = [(root, number(formula.root.data, 10))]
    for leaf in formula.variables.values():
        i = graph.number.get(leaf)
        shown = "0 (the result does not depend on it)" if i is None else number(grads[i], 10)
        rows.append((f"∂{root}/∂{printable(leaf.label)}", shown))
    widest = max(cell_len(name) for name, _ in rows)
    for name, shown in rows:
        print(f"{name}{' ' * (widest - cell_len(name))} = {shown}")
    print(f"Wrote {drawing.render(outfile=arguments.output)}")
    return 0
