"""`stepgrad check`: marking submissions, each in a process of its own."""

from __future__ import annotations

import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from autograd.analysis.formatting import printable
from autograd.cli.check import reports
from autograd.cli.check.gradebook import Gradebook, gradebook_of
from autograd.cli.check.marker import mark_work
from autograd.cli.check.matching import with_class_list
from autograd.cli.check.outputs import refuse_bad_outputs, write_outputs
from autograd.cli.check.splitting import Splitter
from autograd.cli.check.submission import Part, Result, Submission
from autograd.cli.check.worker import Job
from autograd.cli.class_list.students import read_class_list
from autograd.cli.output import print_json
from autograd.diagnosis.rules.check.report import ENGINE, Marks
from autograd.diagnosis.rules.check.rubric import read_rubric
from autograd.display import progress
from autograd.display.text.steps import paragraph
from autograd.display.text.terminal import show
from autograd.support.files import write_files


def check(arguments: Namespace) -> int:
    """find the wrong line in your own engine or backward pass, or mark a class's work"""
    job = Job(arguments.cls, read_rubric(arguments.require), arguments.timeout)
    job = job._replace(wants_a_page=bool(arguments.output))
    book = _gradebook(arguments)
    refuse_bad_outputs(arguments)
    with tempfile.TemporaryDirectory(prefix="stepgrad-", ignore_cleanup_errors=True) as scratch:
        splitter = Splitter(Path(scratch), arguments.cls, arguments.feedback)
        submissions = (_as_one if arguments.gradescope else splitter.submissions)(arguments.paths)
        if arguments.output and len(submissions) > 1:
            raise ValueError(f"-o shows one program, and there are {len(submissions)} submissions")
        marks = _marks_of(submissions, job)
    results = [Result(*each, book.points or 1) for each in zip(submissions, marks)]
    remarks = list(book.remarks)
    if book.students:
        results, doubts = with_class_list(results, book, splitter.passed_over)
        remarks += doubts
    write_outputs(arguments, results, book)

    if arguments.json:
        print_json(reports.as_json(results) | {"remarks": remarks})
    else:
        _show(results, remarks, arguments)
    if arguments.output:
        _write_page(marks[0], arguments)
    return int(any(each.marks.status != "right" for each in results))


def _write_page(marks: Marks, arguments: Namespace) -> None:
    if marks.page:
        write_files({arguments.output: marks.page})
        said = sys.stderr if arguments.json else sys.stdout
        print(f"Wrote {printable(str(arguments.output.resolve()))}", file=said)
    elif marks.form == ENGINE and marks.rows:
        raise ValueError("-o is for a backward pass by hand. For an engine, use view on a script")


def _gradebook(arguments: Namespace) -> Gradebook:
    if arguments.students and arguments.gradescope:
        raise ValueError("--gradescope marks one student's work, so it takes no --students")
    if arguments.names and not arguments.students:
        raise ValueError("--names chooses a column of the class list, so it needs --students FILE")
    class_list = arguments.students and read_class_list(arguments.students, arguments.names.strip())
    return gradebook_of(class_list, arguments.points, arguments.assignment.strip())


def _as_one(paths: Sequence[Path]) -> list[Submission]:
    """A path that is not there is the student's omission, which the results must tell them."""
    parts = tuple(Part(path.name, path) for path in dict.fromkeys(paths) if path.exists())
    absent = ", ".join(path.name for path in paths if not path.exists())
    return [Submission(" ".join(map(str, paths)), parts, note=absent and f"{absent} is missing.")]


def _marks_of(submissions: Sequence[Submission], job: Job) -> list[Marks]:
    """Students who share their work have it marked once."""
    works = list(dict.fromkeys(each.parts for each in submissions))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    pool, marks = ThreadPoolExecutor(cores), dict[tuple[Part, ...], Marks]()
    try:
        coming = pool.map(lambda parts: mark_work(parts, job), works)
        with progress.doing(lambda: f"checked {len(marks)} of {len(works)}"):
            for parts, found in zip(works, coming):
                marks[parts] = found
    finally:
        pool.shutdown(cancel_futures=True)
    return [
        replace(marks[each.parts], notes=(*marks[each.parts].notes, *filter(None, [each.note])))
        for each in submissions
    ]


def _show(results: Sequence[Result], remarks: list[str], arguments: Namespace) -> None:
    if len(results) == 1:
        show(reports.as_report(results[0], bool(arguments.require or arguments.points)))
    else:
        show(reports.as_table(results))
        if not arguments.require:
            remarks = [*remarks, "Each is scored on the operations it has. --require sets them."]
        if not arguments.feedback:
            remarks = [*remarks, "--feedback FOLDER writes a report on each, with its faults."]
    for remark in remarks:
        show("\n".join(paragraph(remark)))
