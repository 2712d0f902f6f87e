"""What runs in a submission's own process."""

from __future__ import annotations

import dataclasses
import faulthandler
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from autograd.capture.engines.dialect import Unreadable
from autograd.capture.programs.by_hand import Work
from autograd.capture.programs.submission import (
    NO_ENGINE,
    Damaged,
    NoEngine,
    SeveralEngines,
    find_engine,
)
from autograd.cli.check.by_hand import NOTHING_FOUND, marks_by_hand
from autograd.diagnosis.rules.check.marking import mark
from autograd.diagnosis.rules.check.report import Marks, unmarked, unreadable
from autograd.diagnosis.rules.check.rubric import Rubric

FOR_AN_ENGINE, FOR_A_PROGRAM = 10.0, 40.0  # seconds, unless the teacher sets a limit


class Job(NamedTuple):
    wanted: str | None = None  # the name of the class
    rubric: Rubric = {}  # noqa: RUF012 (a Mapping is never changed)
    timeout: float | None = None
    in_file: str | None = None  # where to take the engine from, whichever the program uses
    arguments: Sequence[str] = ()  # for a script that is run
    wants_a_page: bool = False
    only_by_hand: bool = False

    def seconds(self, runs_a_program: bool) -> float:
        return self.timeout or (FOR_A_PROGRAM if runs_a_program else FOR_AN_ENGINE)


def work() -> None:
    path, fields, result, stack = json.loads(sys.argv.pop())
    job = Job(*fields)
    with open(stack, "w") as dump, open(result, "w") as out:
        faulthandler.enable(dump)

        def allow(seconds: float) -> None:
            faulthandler.dump_traceback_later(seconds, file=dump, exit=True)

        json.dump(marks_of(Path(path), job, allow).to_json(), out)
    os._exit(0)  # without waiting for any thread that the submission has started


def marks_of(path: Path, job: Job, allow: Callable[[float], None] = lambda _: None) -> Marks:
    """Load and mark a submission. That changes how imports work for the rest of the process.

    `allow` sets the time limit, from now on.
    """
    name, is_by_hand = None, False
    try:
        allow(job.seconds(runs_a_program=False))
        work = Work.at(path, job.wanted)
        if is_by_hand := not (job.in_file or work.uses_an_engine):
            allow(job.seconds(runs_a_program=True))
            if marks := marks_by_hand(work, job.rubric, job.arguments, job.wants_a_page):
                return marks
        if job.only_by_hand:
            return unreadable(NOTHING_FOUND)
        in_file = Path(job.in_file) if job.in_file else None
        cls, seeded, notes, rivals = find_engine(work.project, work.path, in_file)
        name, marks = cls.__name__, mark(cls, job.rubric, seeded=seeded)
        return dataclasses.replace(marks, notes=(*marks.notes, *notes), rivals=rivals)
    except SeveralEngines as error:
        unclear = unmarked(str(error), status="unclear")
        return dataclasses.replace(unclear, rivals=tuple(map(str, error.files)))
    except Damaged as error:
        return unmarked(str(error))
    except (NoEngine, Unreadable) as error:
        is_bare = is_by_hand and not job.rubric and str(error) == NO_ENGINE
        return unreadable(NOTHING_FOUND if is_bare else str(error), name)
    except ImportError as error:
        return unmarked(f"It needs a library that cannot be imported here: {error}.", name)
    except BaseException as error:  # the student's code may raise anything, even SystemExit
        return unreadable(f"Trying it raised {error!r:.200}.", name)
