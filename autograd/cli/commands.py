"""What each command does. A command's docstring is its help text.

A command examines the graph at once, and returns a function that prints and writes the result.
So a script can run on in between, and change its nodes.
"""

from __future__ import annotations

import functools
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import Any

from rich.cells import cell_len, set_cell_size

from autograd.analysis import notation
from autograd.analysis.arrays.naming import indices
from autograd.analysis.formatting import count, number, printable
from autograd.analysis.graph import Graph
from autograd.analysis.maths import TEXT, write
from autograd.analysis.paths import magnitude
from autograd.analysis.steps import Sweep, sweep
from autograd.arrays.blocks import home_of
from autograd.cli.deck import write_deck
from autograd.cli.output import cell_rows, finding_rows, print_json
from autograd.cli.subject import Output, Subject
from autograd.display.debugger.prompt import Debugger
from autograd.display.latex.rows import Latex
from autograd.display.page import Page, open_in_browser
from autograd.display.picture.drawing import chosen_picture, draw_by_array, draw_graph, results_of
from autograd.display.picture.slides import Deck, network_slides, slides
from autograd.display.text.explanation import Explanation
from autograd.display.text.findings import findings_in
from autograd.display.text.steps import Steps, steps_by_array
from autograd.display.text.terminal import beside, show
from autograd.support.files import write_files

MOST_GRADIENTS = 20  # a script's largest gradients are listed, as many as fit on a screen
MOST_EXPLAINED = 6  # with more leaves than this, only the largest gradient is explained unasked


def draw(subject: Subject, arguments: Namespace) -> Output:
    """print the value and the gradients, and write a picture of the graph"""
    graph, file = subject.graph, arguments.output
    record, part = _sweep(subject, arguments), (arguments.expand, arguments.around)
    needs_scalars = bool(arguments.network or record.is_forward or any(part))
    if graph.is_shown_by_array(arguments.by, needs_scalars):
        from autograd.display.picture.array_slides import array_slides  # it loads NumPy

        drawing = draw_by_array(graph, results_of(record))
        deck = array_slides(subject.record) if arguments.steps else None
    else:
        drawing = draw_graph(graph, results_of(record), *part, arguments.network)
        deck = _scalar_slides(record, arguments) if arguments.steps else None
    gradients = list(_gradient_lines(subject))

    def output() -> int:
        _show_all(gradients)
        if deck:
            return _show_all(write_deck(file, deck))
        write_files({file: drawing.file_content(file.suffix[1:].lower())})
        return _show_all([f"Wrote {printable(str(file))}"])

    return output


def _scalar_slides(record: Sweep, arguments: Namespace) -> Deck:
    if arguments.network:
        return network_slides(record.graph, record.derivatives)
    return slides(record, chosen_picture(record.graph, arguments.expand, arguments.around)[0])


def view(subject: Subject, arguments: Namespace) -> Output:
    """make a web page that plays the forward and backward pass"""
    tangent = subject.node(arguments.tangent)
    page = Page(subject.graph, arguments.quiz, arguments.forward, tangent=tangent, by=arguments.by)
    gradients = [] if arguments.quiz else list(_gradient_lines(subject))

    def output() -> int:
        path = page.save(arguments.output or "stepgrad.html")
        _show_all([*gradients, f"Wrote {printable(str(path.resolve()))}"])
        if not arguments.output:
            open_in_browser(path)
        return 0

    return output


def explain(subject: Subject, arguments: Namespace) -> Output:
    """show a gradient as a sum over paths, or by forward mode"""
    if arguments.json and arguments.latex:
        raise ValueError("--json and --latex each print the whole result, so give only one")
    by_array = subject.graph.is_shown_by_array(arguments.by, arguments.tangent is not None)
    if arguments.tangent is not None:
        return _explain_forward(subject, arguments)
    record, graph, gradients = subject.record, subject.graph, _gradients(subject)
    # An array gets its matrix rules, and an entry or a single number its paths.
    arrays = {n: card for n in arguments.wrt or () if (card := graph.array_for(n.strip()))}
    by_rules = {n: steps_by_array(record, card) for n, card in arrays.items()}
    if by_array and not arguments.wrt:
        by_rules = {"": steps_by_array(record)}
    names = [n for n in arguments.wrt or ([] if by_array else gradients) if n not in arrays]
    if not arguments.wrt and len(names) > MOST_EXPLAINED:
        names = _largest(gradients, 1)
    found = {n: Explanation(record, subject.node(n), arguments.top, notice=False) for n in names}
    if arguments.json:
        named = dict(zip(map(id, graph.nodes), graph.keys))
        explanations = {
            name: {
                "grad": why.grad,
                "engine_grad": why.engine_grad,
                "true_slope": why.true_slope,
                "by_sample": why.by_sample,
                "penalty": why.penalty,
                "by_iteration": why.by_iteration,
                "path_count": why.path_count,
                "paths": [
                    vars(path) | {"nodes": [named[id(node)] for node in path.nodes]}
                    for path in why.paths
                ],
                "remainder": why.remainder,
                "latex": why.latex(),
            }
            for name, why in found.items()
        }
        value = graph.values[graph.root].data
        explanations |= {
            name or "all": {
                "grad": steps.grad.tolist() if name else None,
                "rules": [step.rule for step in steps],
                "latex": steps.latex(),
            }
            for name, steps in by_rules.items()
        }
        singles, matrices = _by_array(subject, gradients)
        nested = singles | {name: each.tolist() for name, each in matrices.items()}
        report = {"value": value, "gradients": nested, "explanations": explanations}
        report["where"] = _where(graph)
        report |= _engines_faults(subject)
        return lambda: _print_report(report, subject)
    if arguments.latex:
        return _printing_latex([why.latex() for why in (by_rules | found).values()], subject)
    lines = [*_gradient_lines(subject), *(f"\n{why}" for why in (by_rules | found).values())]
    if not (arguments.wrt or by_array) and len(found) < len(gradients):
        lines.append("\nThat is the largest gradient. Choose another with --wrt NAME.")
    return lambda: _show_all(lines)


def _explain_forward(subject: Subject, arguments: Namespace) -> Output:
    if arguments.wrt:
        raise ValueError("--tangent chooses the variable itself, so leave out --wrt")
    record, graph = _sweep(subject, arguments), subject.graph
    steps = Steps(record, notice=False)
    if arguments.latex:
        return _printing_latex([steps.latex()], subject)
    if arguments.json:
        report = {
            "value": graph.values[graph.root].data,
            "tangent": graph.keys[record.seed],
            "derivative": record.derivatives[graph.root],
            "tangents": dict(zip(graph.keys, record.derivatives)),
            "where": _where(graph),
            **_engines_faults(subject),
        }
        return lambda: _print_report(report, subject)
    lines = [*_gradient_lines(subject), f"\n{steps}"]
    return lambda: _show_all(lines)


def _printing_latex(derivations: Sequence[Latex], subject: Subject) -> Output:
    """Ready to paste. What is wrong with the user's engine goes before it, as comments."""
    lines = [f"% {line}" for line in subject.about_the_engine]
    text = "\n".join([*lines, *(each.displayed() for each in derivations)])

    def output() -> int:
        print(text)
        return 0

    return output


def diagnose(subject: Subject, arguments: Namespace) -> Output:
    """find what is wrong and where it starts; the exit status is 1 if there is a problem"""
    findings = findings_in(subject.record)
    status = int(any(each.severity == "problem" for each in findings))
    if arguments.json:
        report = {"findings": finding_rows(findings), "where": _where(subject.graph)}
        return lambda: _print_report(report, subject, status)
    lines = [*subject.notice, repr(findings)]
    return lambda: _show_all(lines, status)


def debug(subject: Subject, arguments: Namespace) -> Output:
    """step through the backward pass at a prompt"""
    debugger = Debugger(_sweep(subject, arguments))

    def output() -> int:
        _show_all(subject.notice)
        debugger.run()
        return 0

    return output


def _sweep(subject: Subject, arguments: Namespace) -> Sweep:
    tangent = subject.node(arguments.tangent)
    return subject.record if tangent is None else sweep(subject.graph, tangent)


def _engines_faults(subject: Subject) -> dict[str, list[str]]:
    faults = [fault.message for fault in subject.engine_report.facts]
    return {"engine": faults} if faults else {}


def _show_all(lines: Sequence[str], status: int = 0) -> int:
    for line in lines:
        show(line)
    return status


def _print_report(report: dict[str, Any], subject: Subject, status: int = 0) -> int:
    cells = {"failed_cells": cell_rows(subject.script.failed_cells)} if subject.script else {}
    print_json(report | cells)
    return status


def _gradients(subject: Subject) -> dict[str, float]:
    record = subject.record
    by_node = dict(zip(map(id, record.graph.nodes), record.grads))
    return {name: by_node.get(id(leaf), 0.0) for name, leaf in subject.variables.items()}


def _by_array(
    subject: Subject, gradients: dict[str, float]
) -> tuple[dict[str, float], dict[str, Any]]:
    """The gradients by single numbers, and those by whole arrays."""
    by_leaf = {id(subject.variables[name]): x for name, x in gradients.items()}
    singles, matrices, indices_in = {}, {}, functools.cache(indices)
    for name, x in gradients.items():
        block, place = home_of(subject.variables[name]) or (None, 0)
        index = indices_in(block.shape)[place] if block else ""
        if not (block and index and name.endswith(index)):
            singles[name] = x
        elif (whole := name.removesuffix(index)) not in matrices:
            import numpy as np  # a command without arrays starts sooner without it

            matrices[whole] = np.reshape(
                [by_leaf.get(id(v), 0.0) for v in block.entries], block.shape
            )
    return singles, matrices


def _where(graph: Graph) -> dict[str, str]:
    return {graph.keys[i]: graph.where[i] for i in sorted(graph.where, key=graph.born.__getitem__)}


def _largest(gradients: dict[str, float], most: int) -> list[str]:
    return sorted(gradients, key=lambda name: -magnitude(gradients[name]))[:most]


def _gradient_lines(subject: Subject) -> Iterator[str]:
    graph, (gradients, matrices) = subject.graph, _by_array(subject, _gradients(subject))
    cut = subject.script and len(gradients) > MOST_GRADIENTS
    in_graph = dict(zip(map(id, graph.nodes), graph.names))
    root = printable(graph.names[graph.root])
    theirs = {id(graph.nodes[i]): got for i, got in subject.engine_report.grads.items()}
    yield from subject.about_the_engine
    rows = [(root, number(graph.values[graph.root].data, 10))]
    for name in _largest(gradients, MOST_GRADIENTS) if cut else gradients:
        key = id(subject.variables[name])
        shown = in_graph.get(key, name) if subject.script else name
        remark = "" if key in in_graph else " (it is not used)"
        remark += f" (your engine gives {number(theirs[key], 10)})" if key in theirs else ""
        rows.append(
            (
                write(notation.derivative(graph, graph.root, shown), TEXT),
                number(gradients[name], 10) + remark,
            )
        )
    for name, each in matrices.items():
        from autograd.display.text.array_steps import matrix_text  # it loads NumPy

        rows.append(
            (write(notation.derivative(graph, graph.root, name), TEXT), matrix_text(each, 6))
        )
    widest = max(cell_len(left) for left, _ in rows)
    for left, right in rows:
        yield beside(f"{set_cell_size(left, widest)} = ", right)
    if cut:
        yield f"… and {count(len(gradients) - MOST_GRADIENTS, 'other gradient')}"
