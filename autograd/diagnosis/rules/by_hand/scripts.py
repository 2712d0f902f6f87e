"""The marks for a training script: it is run, and each training in it is judged."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

from autograd.analysis.by_hand.steps import Step, by_training
from autograd.analysis.by_hand.trainings import Trainings
from autograd.analysis.formatting import raised
from autograd.capture.by_hand.loading import is_the_users
from autograd.capture.engines import lines
from autograd.diagnosis.rules.by_hand.training import CannotTell, Verdict, verdict_on
from autograd.diagnosis.rules.by_hand.wording import line_words

MOST_TRAININGS = 8


class ScriptRun:
    """The first call of each function that is named in `forwards` is kept, as an example."""

    def __init__(
        self, path: Path, arguments: Sequence[str] = (), forwards: Collection[str] = ()
    ) -> None:
        self.path, self._home = path, str(path.resolve())
        self.verdicts: list[Verdict] = []
        self.doubts: list[str] = []  # a sentence for each training that could not be judged
        self._seen: set[frozenset[object]] = set()
        self._bug: Exception | None = None
        self.trainings = Trainings(self._judge_each, forwards)
        self.trainings.run(path, arguments)
        if self._bug:
            raise self._bug

    def _judge_each(self, steps: list[Step]) -> bool:
        return any([self._judge(each) for each in by_training(steps)])  # noqa: C419 (all must run)

    def _judge(self, steps: list[Step]) -> bool:
        code = frozenset(node.site.spot for node in steps[-1].nodes(steps[-1].needed))
        if code in self._seen or len(self.verdicts) >= MOST_TRAININGS:
            return False
        self._seen.add(code)
        try:
            self.verdicts.append(verdict_on(steps, self._home))
        except CannotTell as doubt:
            self.doubts.append(str(doubt))
        except Exception as bug:  # it is ours, so the program must not be blamed for it
            self._bug = bug
        return True

    @property
    def failure(self) -> str:
        """What stopped the program before it trained, if anything did."""
        if not (errors := self.trainings.errors):
            return ""
        error = errors[0]
        if isinstance(error, ImportError):
            return f"It needs a library that cannot be imported here: {error}."
        if isinstance(error, SyntaxError) and error.filename and error.lineno:
            at = line_words(lines.line(error.filename, error.lineno), self._home)
            return f"It has a syntax error at {at}: {error.msg.rstrip('.?')}."
        position = lines.raised_at(error, within=is_the_users)
        where = f" at {line_words(position, self._home)}" if position else ""
        return f"It raised {raised(error)}{where}, before its training could be checked."
