"""The headline of a run in which no problem was found. It says what was examined."""

from __future__ import annotations

from collections.abc import Sequence

from autograd.analysis.formatting import count
from autograd.diagnosis.runs.evidence import FEWEST_STEPS, Evidence


def headline(runs: Sequence[Evidence]) -> str:
    """The first of the runs is the one that is described."""
    run = runs[0]
    if len(run.losses) * run.track.batches < FEWEST_STEPS:
        first = f"Only {count(len(run.losses), run.unit)} ran, too few to tell whether it learns."
    elif run.track.was_interrupted and run.is_poor:
        first = "No bug was found. The run was stopped while its loss was still high."
    elif any(each.learnt_nothing for each in runs):
        first = f"{'A' if runs[1:] else 'The'} run did not learn, but no bug was found."
    elif any(each.is_poor for each in runs):
        first = f"No bug was found, but {'one' if runs[1:] else 'the'} loss ends high."
    elif any(each.is_loss and each.end < 0 for each in runs):
        first = "No bug was found, but the loss ends below 0, as no squared error or -log(p) can."
    elif not any(each.updates for each in runs):
        first = "No bug was found, but no weight was seen to learn."
    else:
        first = "No problems found."
    steps = count(len(run.updates), "update")
    if not run.survey.why_not:
        samples = count(len(run.survey.targets()), "sample")
        return f"{first} That covers the first pass, {steps}, and the loss on {samples}."
    unknown = "the loss's formula is not judged"
    unknown += "" if run.is_loss else ", nor whether it should fall or rise"
    return f"{first} That covers the first pass and {steps}. No targets were found, so {unknown}."
