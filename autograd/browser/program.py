"""Running the editor's text. That leaves the interpreter unfit for another job."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from autograd.analysis.formatting import count, number
from autograd.analysis.graph import Graph
from autograd.analysis.runs.track import Numbers, Track
from autograd.analysis.runs.watcher import Watcher
from autograd.analysis.steps import backward_pass
from autograd.browser.gallery import MOST_DRAWINGS, Gallery
from autograd.browser.imports import MissingImports
from autograd.browser.notes import LIBRARIES, OUT_OF_MEMORY, Note, note, note_on_error
from autograd.browser.pulse import OutOfMemory, beating
from autograd.browser.stand_ins import finder
from autograd.browser.text import written
from autograd.capture.programs.recorder import Failure
from autograd.capture.programs.script import Script, ScriptFailed
from autograd.diagnosis.table import new_watcher
from autograd.display.page import LIMIT, Page, html_of
from autograd.display.text.findings import Finding, finding_from, findings_in
from autograd.display.text.watch import Run, page_of


class _Outcome(NamedTuple):
    failure: Failure | None  # the failed operation to show
    notes: list[Note]
    stopped: bool


def program(text: str) -> dict[str, Any]:
    """Run the text. The page is the one that it opens, or its training run, or its last pass."""
    watcher, gallery = new_watcher(), Gallery()
    finder.install()
    gallery.install()
    failure, notes, stopped = _run(written(text), watcher, gallery)
    try:
        page, findings = _page_and_findings(watcher, failure)
    except ValueError as error:
        page, findings = None, []
        notes.append(note("note", f"There is no page, because {error}."))
    if not (page or gallery.pages or gallery.drawings or notes or stopped):
        notes.append(note("note", f"There is no graph to show: {watcher.why_nothing()}."))
    notes += [note(f.severity, f.message, f.file, f.line, f.kind) for f in findings]
    if page and not (failure or gallery.pages):
        notes += _notes_on_other_passes(watcher.chosen_tracks())
    if gallery.dropped:
        notes.append(note("note", f"Only the last {MOST_DRAWINGS} drawings are shown."))
    return {
        "page": gallery.pages[-1] if gallery.pages else page and html_of(page),
        "drawings": gallery.drawings,
        "notes": notes,
        "stopped": stopped,
    }


def _run(path: Path, watcher: Watcher, gallery: Gallery) -> _Outcome:
    imports, failures, errors = MissingImports(), list[Failure](), list[BaseException]()
    script = Script(path, [], may_be_cut_short=False)
    script.shell_set_ups += [gallery.set_up, imports.set_up]
    notes, stopped = [], False

    def died_in(failure: Failure) -> None:
        failures.append(failure)
        watcher.died_in(failure)

    try:
        with watcher.listening(), beating(watcher):
            script.run(watcher.recorder, died_in)
    except OutOfMemory as error:
        message = f"It ran out of memory, and was stopped here. {OUT_OF_MEMORY}"
        notes.append(note_on_error(error) | {"kind": "MemoryError", "message": message})
    except KeyboardInterrupt:
        stopped = True
    except ScriptFailed as failed:
        assert failed.__cause__
        errors.append(failed.__cause__)
    except ValueError as error:  # it called exit
        notes.append(note("problem", str(error)))
    errors += [cell.error for cell in script.failed_cells] + [each.error for each in failures]
    notes += _notes_on_imports(imports, sum(map(imports.explains, errors)))
    for each in (note_on_error(error) for error in errors if not imports.explains(error)):
        if each not in notes:
            notes.append(each)
    # In a notebook, a pass from another cell is worth more than the graph of a cell that died.
    failure = failures[0] if failures and not (script.failed_cells and watcher.tracks) else None
    return _Outcome(failure, notes, stopped)


def _notes_on_imports(imports: MissingImports, failed_cells: int) -> list[Note]:
    """One for each library. A library that the playground lacks is not the program's problem."""
    by_library: dict[str, Note] = {}
    for error in imports.errors:
        made = note_on_error(error)
        if isinstance(error, ModuleNotFoundError):
            made |= {"severity": "note", "message": f"{error}, so it was not imported."}
        by_library.setdefault(str(error), made)
    if not any(isinstance(error, ModuleNotFoundError) for error in imports.errors):
        return list(by_library.values())
    lost = f"{count(failed_cells, 'cell')} stopped for want of that. " * bool(failed_cells)
    return [*by_library.values(), note("note", lost + LIBRARIES)]


def _page_and_findings(
    watcher: Watcher, failure: Failure | None
) -> tuple[Page | None, list[Finding]]:
    tracks = watcher.chosen_tracks()
    if tracks and (_is_a_run(tracks[0])):
        run = Run(watcher)
        return page_of(run), list(run.findings)
    if failure:
        graph = Graph(failure, watcher.recorder.origins)
        graph.must_be_zero = []
        return Page(graph, quiz=False), list(findings_in(backward_pass(graph)))
    if not tracks:
        return None, []
    first = tracks[0].first
    if sum(map(len, first.graph.operands)) > LIMIT.edges:
        raise ValueError(LIMIT.refusal)
    found = [finding_from(first.graph, fact) for fact in first.facts]
    return Page(first.graph, quiz=False, facts=first.facts), found


def _is_a_run(track: Track) -> bool:
    return len(track.losses) > 1 or track.unit == "epoch"


def _notes_on_other_passes(tracks: list[Track]) -> list[Note]:
    """Say which pass the page shows, and whether earlier passes left gradients that it omits."""
    shown, notes = tracks[0], []
    file, line = (shown.called_at.file, shown.called_at.line) if shown.called_at else (None, None)
    if len(tracks) > 1:
        which = (
            "opens on this run, the longest" if _is_a_run(shown) else "shows this pass, the last"
        )
        notes.append(note("note", f"The page {which} of {len(tracks)}.", file, line))
    left = zip(shown.columns, _left_over(shown, tracks[1:]))
    graph = shown.first.graph
    names = dict(zip(map(id, graph.nodes), graph.names))
    for node, held in left:
        if held and id(node) in names:
            message = (
                f"{names[id(node)]}.grad is already {number(held)} before this backward(), which "
                "adds to it. Unless you mean that, set the gradients to 0 first."
            )
            # It is only a note, because a gradient that is left in an input does no harm.
            return [*notes, note("note", message, file, line)]
    return notes


def _left_over(shown: Track, others: list[Track]) -> Numbers:
    """The gradients that were there before a pass, where that looks like a slip.

    A run may add up a batch's gradients on purpose, but hardly those of the same loss twice.
    """
    if not _is_a_run(shown) or any(other.losses == shown.losses for other in others):
        return shown.frames[0].held
    return shown.frames[1].held if shown.frames[1:] and len(set(shown.losses)) == 1 else ()
