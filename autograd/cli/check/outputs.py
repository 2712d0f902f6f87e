"""The files that `check` writes. None may take the place of a student's, or of the class list."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from autograd.cli.check import reports
from autograd.cli.check.gradebook import Gradebook
from autograd.cli.check.submission import Result
from autograd.support.files import require_replaceable, write_files

# This is how each of our spreadsheets starts, and how our results for Gradescope do.
_MARKS_START = re.compile(
    r".*path,class,status,score,faults,notes|.*,Section,[^\n]*\nPoints Possible,"
    r'|\{\s+"score": [\d.]+,\s+"output": '
)


def refuse_bad_outputs(arguments: Namespace) -> None:
    """This is asked before the marking, which can take minutes."""
    options = {"--csv": arguments.csv, "--gradescope": arguments.gradescope}
    files = {option: file for option, file in options.items() if file}
    examples = {"--csv": Path("marks.csv"), "--gradescope": Path("results.json")}
    for option, file in files.items():
        example = examples[option]
        if _may_be_a_students(file, example.suffix, arguments.paths):
            raise ValueError(
                f"{option} would replace {file}, which holds no marks and may be a student's work. "
                f"The word after {option} names the file to write, as in {option} {example}"
            )
    if arguments.csv and arguments.csv.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise ValueError(f"--csv writes CSV, so name it {arguments.csv.with_suffix('.csv')}")
    if len({file.resolve() for file in files.values()}) < len(files):
        raise ValueError(
            f"--csv and --gradescope both name {arguments.csv}. Give each its own file"
        )
    require_replaceable(files.values(), [arguments.students] if arguments.students else [])
    if (folder := arguments.feedback) and folder.exists():
        others = (each for each in folder.rglob("*") if not each.name.startswith("."))
        if folder.is_file() or not all(
            _start(x).startswith(reports.FEEDBACK_START) for x in others
        ):
            raise ValueError(
                f"--feedback names {folder}, which holds more than feedback. Give a folder of its "
                "own, as in --feedback reports"
            )


def write_outputs(arguments: Namespace, results: Sequence[Result], book: Gradebook) -> None:
    files: dict[Path, str | bytes] = {}
    if arguments.csv:
        files[arguments.csv] = book.as_csv(results)
    if arguments.gradescope:
        files[arguments.gradescope] = reports.for_gradescope(results[0])
    if arguments.feedback:
        feedback = reports.as_feedback(results)
        files |= {arguments.feedback / name: text for name, text in feedback.items()}
    write_files(files)


def _may_be_a_students(file: Path, usual_suffix: str, paths: list[Path]) -> bool:
    """Whether writing this file could destroy a submission.

    In `--csv hw/*`, the shell hands the first submission to the option, whatever its kind.
    """
    if not file.is_file() or not file.stat().st_size or _MARKS_START.match(_start(file)):
        return False
    handed_in = any(file.resolve().is_relative_to(path.resolve()) for path in paths)
    return handed_in or file.suffix.lower() != usual_suffix


def _start(file: Path) -> str:
    if not file.is_file():
        return ""
    with file.open(encoding="utf-8-sig", errors="replace") as opened:
        return opened.read(500)
