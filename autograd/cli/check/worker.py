"""What runs in a submission's own process."""

from __future__ import annotations

import dataclasses
import faulthandler
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

from autograd.capture.engines.dialect import Unreadable
from autograd.capture.programs.submission import Damaged, NoEngine, SeveralEngines, find_engine
from autograd.diagnosis.rules.check.marking import mark
from autograd.diagnosis.rules.check.report import Marks, unmarked, unreadable
from autograd.diagnosis.rules.check.rubric import Rubric


class Job(NamedTuple):
    wanted: str | None  # the name of the class
    rubric: Rubric
    timeout: float
    in_file: str | None = None  # where to take the engine from, whichever the program uses


def work() -> None:
    path, fields, result, stack = json.loads(sys.argv.pop())
    job = Job(*fields)
    with open(stack, "w") as dump, open(result, "w") as out:
        faulthandler.enable(dump)
        faulthandler.dump_traceback_later(job.timeout, file=dump, exit=True)
        json.dump(marks_of(Path(path), job.wanted, job.rubric, job.in_file).to_json(), out)
    os._exit(0)  # without waiting for any thread that the submission has started


def marks_of(path: Path, wanted: str | None, rubric: Rubric, in_file: str | None = None) -> Marks:
    """Load and mark a submission. That changes how imports work for the rest of the process."""
    name = None
    try:
        if not in_file and (marks := by_hand(path, wanted, rubric)):
            return marks
        cls, seeded, notes, rivals = find_engine(path, wanted, Path(in_file) if in_file else None)
        name, marks = cls.__name__, mark(cls, rubric, seeded=seeded)
        return dataclasses.replace(marks, notes=(*marks.notes, *notes), rivals=rivals)
    except SeveralEngines as error:
        unclear = unmarked(str(error), status="unclear")
        return dataclasses.replace(unclear, rivals=tuple(map(str, error.files)))
    except Damaged as error:
        return unmarked(str(error))
    except (NoEngine, Unreadable) as error:
        return unreadable(str(error), name)
    except ImportError as error:
        return unmarked(f"It needs a library that cannot be imported here: {error}.", name)
    except BaseException as error:  # the student's code may raise anything, even SystemExit
        return unreadable(f"Trying it raised {error!r:.200}.", name)


def by_hand(path, wanted, rubric):
    from autograd.capture.programs.by_hand import Work
    work = Work.at(path, wanted)
    if work.uses_an_engine: return None
    from autograd.diagnosis.rules.by_hand.marking import mark_by_hand
    m = mark_by_hand(work, rubric)
    return m and m.marks
