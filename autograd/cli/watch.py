"""The command `watch`."""

from __future__ import annotations

import contextlib
import itertools
import sys
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from autograd.analysis.formatting import printable
from autograd.analysis.runs.watcher import Watcher
from autograd.capture.programs.recorder import Failure
from autograd.capture.programs.script import Script, ScriptFailed
from autograd.cli.by_hand import verdict_without_an_engine, watch_by_hand
from autograd.cli.output import cell_rows, finding_rows, print_json
from autograd.diagnosis.table import new_watcher
from autograd.display.page import open_in_browser
from autograd.display.text.findings import Findings
from autograd.display.text.terminal import show
from autograd.display.text.watch import Run, faults_that_stopped, reporting_on
from autograd.origin import is_library, is_third_party
from autograd.support.files import SOURCE_SUFFIXES


class _Watched(NamedTuple):
    script: Script
    watcher: Watcher
    crashed: bool
    interrupted: bool


def watch(arguments: Namespace) -> int:
    """run a training script, say why it does not learn, and make a page of the whole run"""
    first, *others = (word.strip() for word in arguments.scripts)
    paths = [Path(first), *map(Path, itertools.takewhile(_is_a_program, others))]
    for path in paths:
        if not _is_a_program(path):
            raise ValueError(
                f"watch takes a script or a notebook, ending in .py or .ipynb, got {path}"
            )
        if not path.is_file():
            raise ValueError(f"there is no file {path}")
    values, programs = [*others[len(paths) - 1 :], *arguments.values], list[_Watched]()
    wants_a_page = bool(arguments.output or not arguments.json)
    if marks := len(paths) == 1 and verdict_without_an_engine(paths[0], values, wants_a_page):
        return watch_by_hand(
            marks, Script(paths[0], values, arguments.steps is not None), arguments
        )
    loaded = set(sys.modules)
    for path in paths:
        if programs:
            _forget_modules(sys.modules.keys() - loaded, programs[-1].script.path.resolve().parent)
        programs.append(
            each := _watch_one(Script(path, values, arguments.steps is not None), arguments)
        )
        if faults := faults_that_stopped(each.watcher):
            print(f"The run could not be followed: {each.watcher.error}.", file=sys.stderr)
            _report(arguments, programs, faults, None)
            return 1
        if not each.watcher.chosen_tracks():
            raise ValueError(f"{path} showed no training: {each.watcher.why_nothing()}")
        if each.interrupted:
            break
    run = Run(*(each.watcher for each in programs), programs=[str(path) for path in paths])
    _report(arguments, programs, findings := run.findings, run)
    if wants_a_page:
        _write_page(run, arguments)
    if any(each.severity == "problem" for each in findings):
        return 1
    return 2 if any(each.crashed or each.script.failed_cells for each in programs) else 0


def _is_a_program(path: str | Path) -> bool:
    return Path(path).suffix.lower() in SOURCE_SUFFIXES


def _watch_one(script: Script, arguments: Namespace) -> _Watched:
    watcher, crashed, interrupted = new_watcher(most_steps=arguments.steps), False, False
    watcher.around = script.names.swapped

    def died_in(failure: Failure) -> None:
        nonlocal crashed
        crashed = True
        print(f"{script.path} raised {failure.error!r}.", file=sys.stderr)
        watcher.died_in(failure)

    try:
        # JSON must be alone on the standard output.
        with (
            contextlib.redirect_stdout(sys.stderr if arguments.json else sys.stdout),
            watcher.listening(),
            reporting_on(watcher, script.path),
        ):
            script.run(watcher.recorder, died_in)
    except KeyboardInterrupt:
        interrupted = True
        print("Stopped. This is the run so far.", file=sys.stderr)
    except (ScriptFailed, ValueError) as error:
        if not (faults_that_stopped(watcher) or watcher.chosen_tracks()):
            raise
        crashed = True
        said = str(error) or f"{script.path} failed"
        print(f"{said}. This is the run up to there.", file=sys.stderr)
    watcher.around = contextlib.nullcontext
    return _Watched(script, watcher, crashed, interrupted)


def _forget_modules(names: set[str], folder: Path) -> None:
    """The next program may have another `engine.py` beside it, so this one's is forgotten."""
    for name in names:
        file = getattr(sys.modules[name], "__file__", None)
        is_beside = file and Path(file).is_relative_to(folder)
        if is_beside and not (is_library[name] or is_third_party(name)):
            del sys.modules[name]


def _report(
    arguments: Namespace, programs: list[_Watched], findings: Findings, run: Run | None
) -> None:
    if not arguments.json:
        return show(run or findings)
    runs = [
        {"label": each.label, "loss": each.loss, "findings": finding_rows(each.findings)}
        for each in (run.runs if run else ())
    ]
    missed = (each.watcher.what_was_missed() for each in programs)
    print_json(
        {
            "findings": finding_rows(findings),
            "loss": run.loss if run else [],
            "runs": runs,
            "not_followed": " ".join(dict.fromkeys(filter(None, missed))) or None,
            "failed_cells": cell_rows([c for each in programs for c in each.script.failed_cells]),
        }
    )


def _write_page(run: Run, arguments: Namespace) -> None:
    file = run.save(arguments.output or "stepgrad.html")
    print(f"Wrote {printable(str(file.resolve()))}", file=sys.stderr if arguments.json else None)
    if not arguments.output:
        open_in_browser(file)
