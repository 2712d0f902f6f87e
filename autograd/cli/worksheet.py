"""The command `worksheet`."""

from __future__ import annotations

import re
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from autograd.analysis.draws import fair_draws
from autograd.analysis.formatting import count, printable
from autograd.analysis.graph import Graph
from autograd.analysis.steps import Sweep, forward_pass, sweep
from autograd.cli.class_list.students import Student, read_class_list
from autograd.cli.formula.reader import read_formula
from autograd.cli.output import as_csv
from autograd.cli.subject import Subject
from autograd.display.paper.sheet import Sheets, document, numbers_of
from autograd.display.text.steps import paragraph
from autograd.display.text.terminal import show
from autograd.support.files import SOURCE_SUFFIXES, write_files

MOST_STUDENTS = 1000


def worksheet(arguments: Namespace) -> int:
    """write a different worksheet for each student, with the keys and a table of answers"""
    if arguments.formula.strip().lower().endswith(SOURCE_SUFFIXES):
        raise ValueError('a worksheet takes a formula, such as "tanh(w*x + b)", and not a script')
    students, remarks = _students(arguments.students.strip(), arguments.names.strip())
    formula = read_formula(arguments.formula.strip(), arguments.values, ranges=True)
    variables = formula.leaves
    if len(variables) != len(formula.variables):
        raise ValueError("a worksheet takes single numbers, and no matrix")
    subject = Subject(Graph(formula.root), variables)
    for name, leaf in variables.items():
        if subject.graph.find(leaf) is None:
            raise ValueError(f"{printable(name)} has a value, but the result does not use it")
    subject = subject.differentiated(arguments.of)
    graph = subject.graph
    # A gradient need not use every variable. The sheets then do without the others.
    found = {name: graph.find(leaf) for name, leaf in subject.variables.items()}
    leaves = {name: i for name, i in found.items() if i is not None}
    if len(graph) == len(graph.leaves):
        raise ValueError("this formula has no operation on a variable, so there is nothing to ask")
    shape = sweep(graph, subject.node(arguments.tangent))
    asked = (
        {"tangent": graph.root} if shape.is_forward else {f"grad_{x}": i for x, i in leaves.items()}
    )
    has_ids = any(student.id for student in students)
    columns = ["sheet", "name", *["id"] * has_ids, *leaves, "value", *asked]
    if (twice := Counter(columns).most_common(1)[0])[1] > 1:
        raise ValueError(
            f"answers.csv would have two columns called {twice[0]}. Rename that variable"
        )

    sheets = Sheets(shape)
    ranges = {formula.variables[name].label: ends for name, ends in formula.ranges.items()}
    ends = {leaves[name]: each for name, each in ranges.items() if name in leaves}
    draws: Sequence[Sweep] = fair_draws(graph, ends, len(students), arguments.seed)
    if shape.is_forward:
        draws = [forward_pass(each.graph, shape.seed) for each in draws]
    numbered = list(enumerate(zip(students, draws), 1))
    folder = Path(arguments.output.strip())
    answers = as_csv(
        columns,
        (
            [
                *(n, student.name, *[student.id] * has_ids),
                *(record.graph.values[i].data for i in [*leaves.values(), graph.root]),
                *(record.derivatives[i] + 0.0 for i in asked.values()),
            ]
            for n, (student, record) in numbered
        ),
    )
    files: dict[Path, str | bytes] = {folder / "answers.csv": answers}
    for title, write in (("Worksheets", sheets.blank), ("Keys", sheets.key)):
        pages = (write(numbers_of(record), n, _heading(who)) for n, (who, record) in numbered)
        files[folder / f"{title.lower()}.html"] = document(title, pages)
    class_list = Path(arguments.students.strip())
    write_files(files, inputs=[class_list] if class_list.is_file() else [])
    show(f"Wrote {count(len(students), 'sheet')} to {printable(str(folder))}")
    show("  worksheets.html  to print from a browser, and hand out")
    show("  keys.html        each sheet's answers, with the working")
    show("  answers.csv      a row for each sheet")
    if len(students) > 1 and students[0].name:
        first, last = _heading(students[0]), _heading(students[-1])
        show(f"The first is for {first}, and the last for {last}.")
    elif students[0].name:
        show(f"It is for {_heading(students[0])}.")
    for remark in remarks:
        show("\n".join(paragraph(remark)))
    return 0


def _students(text: str, names: str) -> tuple[list[Student], list[str]]:
    """They have no names if only their number is given. With them come remarks on their list."""
    if re.fullmatch(r"[-+]?\d+", text):
        if names:
            raise ValueError(
                "--names chooses a column of a class list, so it needs --students FILE"
            )
        students, remarks = [Student("")] * max(0, min(int(text), MOST_STUDENTS + 1)), []
    elif Path(text).is_file():
        class_list = read_class_list(Path(text), names)
        students, remarks = class_list.students, class_list.remarks
    else:
        raise ValueError(f"--students takes a whole number or a file, and there is no file {text}")
    if not 1 <= len(students) <= MOST_STUDENTS:
        size = "more" if students else "none"
        raise ValueError(f"there can be 1 to {MOST_STUDENTS:,} students, and {text} gives {size}")
    return students, remarks


def _heading(student: Student) -> str:
    name = printable(student.name, 70)
    return f"{name} ({student.id})" if student.id else name
