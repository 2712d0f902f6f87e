"""Starting the process that marks one submission, and outliving whatever it does."""

from __future__ import annotations

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from autograd.capture.engines.lines import is_theirs
from autograd.capture.programs.notebook import short_place
from autograd.cli.check.worker import Job
from autograd.diagnosis.rules.check.report import Marks, unreadable

_HOME = str(Path(__file__).parents[3])
_START = (
    f"import sys; sys.path.append({_HOME!r}); from autograd.cli.check.worker import work; work()"
)
GRACE = 5  # seconds beyond the time limit, for Python to start, before we kill the process


def mark_apart(path: Path, job: Job) -> Marks:
    with tempfile.TemporaryDirectory(prefix="stepgrad-", ignore_cleanup_errors=True) as folder:
        scratch, result, stack = (Path(folder, name) for name in ("scratch", "result", "stack"))
        scratch.mkdir()
        order = [str(path.resolve()), job, str(result), str(stack)]
        start = time.monotonic()
        process = subprocess.Popen(
            [sys.executable, "-B", "-P", "-c", _START, json.dumps(order)],
            cwd=scratch,
            env=os.environ | {"MPLBACKEND": "Agg", "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(job.seconds(True) + GRACE)  # normally it ends itself in time
        finally:
            late = process.poll() is None
            with contextlib.suppress(OSError):  # killing the group ends whatever it has started
                os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()
            process.wait()
        with contextlib.suppress(OSError, ValueError):
            return Marks.from_json(json.loads(result.read_bytes()))
        dump = stack.read_text(errors="replace") if stack.exists() else ""

    places = [(f, int(n)) for f, n in re.findall(r'File "(.*)", line (\d+)', dump) if is_theirs(f)]
    at = f" It was at {short_place(*places[0])}." if places else ""
    if late or dump.startswith("Timeout"):
        limit = job.seconds(runs_a_program=time.monotonic() - start >= job.seconds(True))
        return unreadable(f"It timed out after {limit:g} s. Is there an endless loop?{at}")
    return unreadable(f"It ended its own process, with exit status {process.returncode}.{at}")
