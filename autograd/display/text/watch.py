"""`watch`: a whole training run, and why it does not learn."""

from __future__ import annotations

import contextlib
import copy
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from autograd.analysis.formatting import count, number, printable, raised
from autograd.analysis.runs.track import Track
from autograd.analysis.runs.watcher import Watcher
from autograd.capture.programs.hooks import recorder_here
from autograd.capture.programs.notebook import short_place
from autograd.diagnosis.runs.evidence import Evidence, why_unusable, worth_examining
from autograd.diagnosis.runs.labels import labels_of
from autograd.diagnosis.runs.verdict import headline
from autograd.diagnosis.table import examine_run, new_watcher
from autograd.display import progress
from autograd.display.page.training import ShownRun, TrainingPage
from autograd.display.text.alarm import Alarm
from autograd.display.text.chart import bars
from autograd.display.text.findings import Finding, Findings, finding_from
from autograd.display.text.steps import paragraph
from autograd.support.collecting import without_collecting

MOST_LISTED = 12  # runs in the text, which is about one screen


@contextlib.contextmanager
def watch(model: object = None) -> Iterator[Run]:
    """Follow the training inside the `with`: a loop of your own, on any engine, or `nn.fit`.

    `model` is needed only to say which of several is meant. It may be a list of weights.

    >>> from autograd import Value
    >>> w = Value(3.0)
    >>> with watch() as run:
    ...     for _ in range(5):
    ...         loss = w * w
    ...         loss.backward()
    ...         w.data -= 0.1 * w.grad
    >>> run.loss[0], [finding.kind for finding in run.findings]
    (9.0, ['accumulated'])
    """
    watcher = new_watcher(model, recorder=recorder_here())  # one inside another shares its recorder
    reporting = contextlib.nullcontext() if recorder_here() else reporting_on(watcher, "the loop")
    try:
        with reporting, watcher.listening(), watcher.recorder.recording():
            yield Run(watcher)
    except Exception as error:
        if failure := watcher.recorder.failure(error):
            watcher.died_in(failure)
        raise


def reporting_on(watcher: Watcher, program: Path | str) -> contextlib.AbstractContextManager[None]:
    """Inside it, the progress shows the run's loss, and a problem is printed once it is certain."""

    def how_far() -> str:
        track = watcher.latest
        return progress.of_training(program, *((track.losses, track.unit) if track else ()))

    watcher.before_step = Alarm(watcher)
    return progress.shown(how_far)


class Run:
    """What `watch` saw. If several models were trained, its loss is that of the longest run."""

    def __init__(self, *watchers: Watcher, programs: Sequence[str] = ()) -> None:
        self._seen = _Seen(watchers, programs or [""])
        self._only: Track | None = None  # set in each of `runs`

    @property
    def runs(self) -> list[Run]:
        """Each training that the program did, in order, with a `label` that says how it differs."""
        found = []
        for shown in self._seen.examined() if self._seen.tracks() else ():
            found.append(one := copy.copy(self))
            one._only = shown.evidence.track
        return [one for one in found if self._only in (None, one._only)]

    @property
    def label(self) -> str:
        """How this run differs from the program's others, such as `rate 0.1`."""
        return self._chosen().label

    @property
    def loss(self) -> list[float]:
        """One for each call of backward(), or for each epoch of `fit`."""
        tracks = [self._only] if self._only else self._seen.tracks()
        return list(tracks[0].losses) if tracks else []

    @property
    def findings(self) -> Findings:
        """As `diagnose` gives them, each with the `.step` at which it begins."""
        if not self._seen.tracks():
            return RunFindings()
        runs = self._seen.examined()
        shown = (
            [self._chosen()] if self._only else sorted(runs, key=lambda r: r is not self._chosen())
        )
        alike: dict[object, dict[str, Finding]] = defaultdict(dict)
        for run in shown:
            so_far = Counter[object]()  # one line can have several of a kind, as for two layers
            for each in run.facts:
                finding = finding_from(each.graph, each.fact, each.step + 1)
                so_far[key := (finding.kind, finding.file, finding.line)] += 1
                alike[key, so_far[key]][run.label] = finding
        found: list[Finding] = []
        for by_run in alike.values():  # what every run has is said once
            labelled = [replace(finding, run=label) for label, finding in by_run.items()]
            found += [*by_run.values()][:1] if len(by_run) == len(shown) else labelled
        findings = RunFindings(sorted(found, key=lambda each: each.severity != "problem"))
        findings.ALL_CLEAR = "\n".join(paragraph(headline([r.evidence for r in shown])))
        return findings

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the training page, which needs no other file and no network."""
        return self._page().save(path)

    def open(self) -> Path:
        """Write the page to a new file, and show it in a browser."""
        return self._page().open()

    def _chosen(self) -> ShownRun:
        runs, track = self._seen.examined(), self._only or self._seen.tracks()[0]
        return next(shown for shown in runs if shown.evidence.track is track)

    def _page(self) -> TrainingPage:
        runs, chosen = self._seen.examined(), self._chosen()
        with self._seen.our_own_work("making the page"):
            return TrainingPage(runs, chosen, self._seen.missed())

    def __repr__(self) -> str:
        if reason := self._seen.why_nothing():
            return f"<no training seen: {reason}>"
        runs, chosen = self._seen.examined(), self._chosen()
        track = chosen.evidence.track
        losses, at = track.losses, track.called_at
        where = f" at {printable(short_place(at.file, at.line))}" if at else ""
        lines = [f"{count(len(losses), track.unit)}{where}. The loss went {course_of(losses)}."]
        lines += bars(losses) if len(losses) > 2 else []
        if runs[1:] and not self._only:
            lines.append(f"That is the longest of {len(runs)} runs. The findings cover them all.")
            for each in runs[:MOST_LISTED]:
                length = count(len(each.evidence.losses), each.evidence.unit)
                lines.append(f"    {each.label}: {course_of(each.evidence.losses)} in {length}")
            lines += [f"    … and {len(runs) - MOST_LISTED} more"] * (len(runs) > MOST_LISTED)
        return "\n".join(filter(None, [*lines, self._seen.missed(), repr(self.findings)]))

    def _repr_html_(self) -> str | None:
        return None if self._seen.why_nothing() else self._page()._repr_html_()


def course_of(losses: list[float]) -> str:
    return f"from {number(losses[0])} to {number(losses[-1])}"


class _Seen:
    """The runs of one or more programs. They are examined once, unless more steps have come."""

    def __init__(self, watchers: Sequence[Watcher], programs: Sequence[str]) -> None:
        self._watchers, self._programs = watchers, programs
        self._known: tuple[int, list[ShownRun]] = -1, []

    def tracks(self) -> list[Track]:
        """The longest is first."""
        every = (track for watcher in self._watchers for track in watcher.chosen_tracks())
        return sorted(every, key=lambda track: -len(track.losses))

    def why_nothing(self) -> str:
        """Why there is no run to examine. Empty if there is one."""
        tracks = self.tracks()
        return why_unusable(tracks[0]) if tracks else self._watchers[0].why_nothing()

    def missed(self) -> str:
        return " ".join(dict.fromkeys(filter(None, map(Watcher.what_was_missed, self._watchers))))

    def examined(self) -> list[ShownRun]:
        """In the order in which they began."""
        if reason := self.why_nothing():
            raise ValueError(reason)
        if (steps := sum(len(track.losses) for track in self.tracks())) != self._known[0]:
            with self.our_own_work("examining the run"):
                self._known = steps, self._examine()
        return self._known[1]

    def _examine(self) -> list[ShownRun]:
        runs, programs = [], []
        for watcher, program in zip(self._watchers, self._programs):
            tracks = watcher.chosen_tracks()
            for track in sorted(worth_examining(tracks), key=watcher.tracks.index):
                runs.append(Evidence(track, tracks))
                programs.append(program)
        labels = labels_of(runs, programs)
        return [ShownRun(run, examine_run(run), label) for run, label in zip(runs, labels)]

    @contextlib.contextmanager
    def our_own_work(self, what: str) -> Iterator[None]:
        """It may be asked for inside a `watch`, which must not take it for the program's.

        If a check of ours fails on what was recorded, the user gets a message and no traceback.
        """
        recorder = recorder_here()
        try:
            with (
                recorder.paused() if recorder else contextlib.nullcontext(),
                without_collecting(),
                progress.shown(what),
            ):
                yield
        except (ValueError, OSError):  # these already say what to do
            raise
        except Exception as error:
            raise ValueError(
                f"the run could not be examined: stepgrad itself raised {raised(error)}"
            ) from error


def faults_that_stopped(watcher: Watcher) -> Findings:
    """A wrong rule may leave numbers that cannot be followed. Its first pass still shows it."""
    passes = [track.first for track in watcher.tracks] if watcher.error else []
    faults = [(each.graph, f) for each in passes for f in each.facts if f.kind == "engine"]
    return RunFindings(finding_from(graph, fact, 1) for graph, fact in faults if fact.problem)


class RunFindings(Findings):
    ALL_CLEAR = "No training has been seen."


def page_of(run: Run) -> TrainingPage:
    return run._page()
