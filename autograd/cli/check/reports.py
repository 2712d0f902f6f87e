"""Marks as a table, as JSON, as each student's own report, and for Gradescope."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.cells import cell_len, set_cell_size

from autograd.analysis.formatting import count, printable
from autograd.cli.check.submission import Result, Submission
from autograd.diagnosis.rules.check.report import Row
from autograd.display.text.check import Report, where

FEEDBACK_START = "Feedback from stepgrad on "
LONGEST_FILE_NAME = 60  # characters, each of which may take 4 of a disk's 255 bytes


def as_table(results: Sequence[Result]) -> str:
    names = [_who(each.submission) for each in results]
    title = "student" if any(each.submission.name for each in results) else "submission"
    width = max(map(cell_len, [title, *names])) + 2
    scores = ["–" if each.score is None else f"{each.score:.2f}" for each in results]
    digits = max(map(len, ["score", *scores]))
    lines = [f"{title:{width}}{'status':12}{'score':>{digits}}  faults"]
    for name, score, (_, marks, *_) in zip(names, scores, results):
        faults = ", ".join(f"{fault.op} ({fault.mistake})" for fault in marks.faults)
        remark = printable(faults or " ".join(marks.notes[:1] * (marks.status != "right")), 200)
        if marks.rivals and marks.score is not None:
            remark = f"{remark} [one of {len(marks.rivals)} engines]".lstrip()
        line = f"{set_cell_size(name, width)}{marks.status:12}{score:>{digits}}  {remark}"
        lines.append(line.rstrip())
    statuses = Counter(each.marks.status for each in results).most_common()
    tally = ", ".join(f"{n} {status}" for status, n in statuses)
    lines += ["", f"{count(len(results), title)}: {tally}."]
    if unscored := scores.count("–"):
        lines[-1] += f" {unscored} {'has' if unscored == 1 else 'have'} no score: look by hand."
    return "\n".join(lines)


def _who(submission: Submission) -> str:
    detail = submission.id or submission.email
    known_as = f"{submission.name} ({detail})" if detail else submission.name
    return printable(known_as if submission.name else submission.path, 70) + (
        ", late" if submission.late else ""
    )


def as_report(result: Result, with_score: bool = True) -> str:
    report = repr(Report(**vars(result.marks)))
    if not with_score:
        return report
    if result.score is None:
        return f"{report}\n\nThere is no score yet: a teacher has to look at this."
    total = sum(row.weight for row in result.marks.rows)
    lost = [
        f"{printable(row.op, 24)} {result.points * row.weight * (1 - (row.mark or 0)) / total:.3g}"
        for row in result.marks.rows
        if row.weight and row.mark != 1
    ]
    points_lost = f" Points lost: {', '.join(lost)}." if lost else ""
    return f"{report}\n\nScore: {result.score:g} out of {result.points:g}.{points_lost}"


def as_json(results: Sequence[Result]) -> dict[str, Any]:
    return {
        "submissions": [
            {
                "path": each.submission.path,
                "class": each.marks.name,
                "form": each.marks.form,
                "rows": [dict(zip(each.marks.header, row)) for row in each.marks.rows],
                "status": each.marks.status,
                "score": each.score,
                "faults": [fault.to_json() for fault in each.marks.faults],
                "notes": each.marks.notes,
                **{key: getattr(each.submission, key) or None for key in ("name", "id", "email")},
                "late": each.submission.late,
            }
            for each in results
        ]
    }


def as_feedback(results: Sequence[Result]) -> dict[str, str]:
    """Each student's report, under a file name that no disk takes for another's."""
    reports, taken = {}, Counter[str]()
    for each in results:
        who = each.submission
        words = f"{who.name} {who.id or who.email}" if who.name else Path(who.path).name
        stem = "_".join(re.findall(r"[^\W_]+", words))[-LONGEST_FILE_NAME:] or "submission"
        taken[stem.casefold()] += 1
        number = f"-{n}" if (n := taken[stem.casefold()]) > 1 else ""
        title = _who(who) if who.name else printable(Path(who.path).name)
        reports[f"{stem}{number}.txt"] = f"{FEEDBACK_START}{title}\n\n{as_report(each)}\n"
    return reports


def for_gradescope(result: Result) -> bytes:
    """One test for each row that counts. Their scores add up to the whole.

    Gradescope needs a score, so work that has none gets 0, and is told that this is not final.
    """
    marks = result.marks
    counted = [row for row in marks.rows if row.weight and result.score is not None]
    total = sum(row.weight for row in counted)
    tests = [_test(result, row, result.points * row.weight / total) for row in counted]
    failed = {"score": 0, "max_score": result.points, "status": "failed"}
    report = {
        "score": result.score or 0,
        "output": as_report(result),
        **dict.fromkeys(["output_format", "test_output_format", "test_name_format"], "text"),
        "tests": tests
        or [{"name": "reading the class", **failed, "output": " ".join(marks.notes)}],
    }
    return json.dumps(report, indent=2).encode()


def _test(result: Result, row: Row, points: float) -> dict[str, Any]:
    own = [each for each in result.marks.faults if each.op == row.op.removesuffix("()")]
    _, second, third = result.marks.header
    said = [f"{each.message}\n{where(each)}  {each.source}\nHint: {each.hint}" for each in own]
    return {
        "name": row.op,
        "score": round(points * (row.mark or 0), 6),
        "max_score": round(points, 6),
        "status": "passed" if row.mark == 1 else "failed",
        "output": "\n\n".join(said) or f"{second}: {row.forward}, {third}: {row.backward}",
    }
