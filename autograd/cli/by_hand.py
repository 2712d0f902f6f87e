"""`diagnose` and `watch` on a program that has no engine. They give the verdict of `check`."""

from __future__ import annotations

import contextlib
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from autograd.analysis.formatting import count, printable
from autograd.capture.programs.by_hand import Work
from autograd.capture.programs.recorder import Recorder
from autograd.capture.programs.script import Script, ScriptFailed
from autograd.cli.check.process import mark_apart
from autograd.cli.check.worker import Job
from autograd.cli.output import cell_rows, print_json
from autograd.diagnosis.rules.check.report import ENGINE, Marks
from autograd.display import progress
from autograd.display.page import open_in_browser
from autograd.display.page.loss_panel import with_loss_curve
from autograd.display.text.chart import bars
from autograd.display.text.check import Report
from autograd.display.text.terminal import show
from autograd.display.text.watch import course_of
from autograd.origin import Position
from autograd.support.files import write_files


def verdict_without_an_engine(
    path: Path, values: Sequence[str], wants_a_page: bool = False
) -> Marks | None:
    """None if the program may have an engine after all. A refusal raises ValueError."""
    work = Work.at(path)
    if work.project.unread or work.uses_an_engine or not work.may_be_by_hand:
        return None
    job = Job(arguments=values, wants_a_page=wants_a_page, only_by_hand=True)
    with progress.doing(lambda: f"checking the backward pass in {path}"):
        marks = mark_apart(path, job)
    if marks.form == ENGINE:
        return None
    if not marks.rows:
        raise ValueError(marks.notes[0].removesuffix("."))
    return marks


def diagnose_by_hand(marks: Marks, arguments: Namespace) -> int:
    if arguments.json:
        print_json({"findings": _findings(marks), "where": {}, "failed_cells": []})
    else:
        show(Report(**vars(marks)))
    return int(bool(marks.faults))


def watch_by_hand(marks: Marks, script: Script, arguments: Namespace) -> int:
    """The verdict comes first, so that a run with a wrong gradient can be stopped at once."""
    said = sys.stderr if arguments.json else sys.stdout
    if not arguments.json:
        show(f"{Report(**vars(marks))}\n")
    with contextlib.redirect_stdout(said):
        losses, has_failed = _losses(script, marks, arguments.steps)
    if arguments.json:
        report = {"findings": _findings(marks), "loss": losses}
        more = {"not_followed": None, "failed_cells": cell_rows(script.failed_cells)}
        print_json(report | {"runs": [report | {"label": str(script.path)}]} | more)
    elif losses:
        summary = f"The loss, computed {count(len(losses), 'time')}, went {course_of(losses)}."
        show("\n".join([summary, *bars(losses)]))
    else:
        show("It computes no loss in its first steps, so there is no curve.")
    if marks.page:
        file = Path(arguments.output or "stepgrad.html")
        write_files({file: with_loss_curve(marks.page, losses)})
        print(f"Wrote {printable(str(file.resolve()))}", file=said)
        if not arguments.output:
            open_in_browser(file)
    return 1 if marks.faults else 2 * has_failed


def _losses(script: Script, marks: Marks, most: int | None) -> tuple[list[float], bool]:
    """Run the program as it is. Gives its losses, and whether it failed."""
    if not marks.loss:
        return [], False
    from autograd.capture.by_hand.curve import Curve  # these load NumPy
    from autograd.capture.by_hand.loading import recording_with

    recorder = Recorder(traces=False)

    def stop_if_enough() -> None:
        if most and len(curve.numbers) >= most:
            recorder.stop()

    curve = Curve(Position(*marks.loss), stop_if_enough)
    script.rewrite = curve.rewrite
    try:
        with (
            recording_with(curve, script.path.resolve().parent, curve.rewrite),
            progress.doing(lambda: progress.of_training(script.path, curve.numbers)),
        ):
            script.run(recorder, lambda _: None)
    except KeyboardInterrupt:
        print("Stopped. This is the run so far.", file=sys.stderr)
    except (ScriptFailed, ValueError) as error:
        print(
            f"{str(error) or f'{script.path} failed'}. This is the run up to there.",
            file=sys.stderr,
        )
        return curve.numbers, True
    return curve.numbers, bool(script.failed_cells)


def _findings(marks: Marks) -> list[dict[str, Any]]:
    return [
        {"kind": "backward", "severity": "problem", "message": fault.message}
        | {"file": fault.file, "line": fault.line, "cell": fault.cell, "node": fault.op}
        for fault in marks.faults
    ]
