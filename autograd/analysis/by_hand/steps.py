"""Dividing a tape into training steps, and each step into its forward and its backward part."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from autograd.analysis.by_hand.updates import Update, readers_on, updates_on
from autograd.capture.by_hand.tape import Node, Part, Tape


@dataclass(eq=False)
class Step:
    """One pass, forward and back. It lies among the nodes of `span`.

    `weights` are what the gradients are by, and `results` what the backward pass ends in.
    """

    tape: Tape
    span: range
    weights: Sequence[Part]
    results: Sequence[Part]
    updates: Sequence[Update] = ()

    @cached_property
    def starts(self) -> set[int]:
        return {n for each in self.weights for n in each.sources}

    @cached_property
    def updated(self) -> set[int]:
        """The nodes that depend on a weight as it is after this step."""
        return self.after(node.index for update in self.updates for node in update.way)

    @cached_property
    def live(self) -> set[int]:
        """The nodes that depend on this step's weights, and on no later ones."""
        return self.after(self.starts) - self.starts - self.updated

    @cached_property
    def needed(self) -> set[int]:
        """The nodes that the results are computed from, be they forward or backward."""
        ends = (n for each in self.results for n in each.sources)
        within = set(self.span) - self.starts
        return {node.index for node in self.tape.behind(ends, within.__contains__)}

    def add_update(self, update: Update) -> None:
        self.updates = [*self.updates, update]
        for name in ("updated", "live"):
            vars(self).pop(name, None)

    def after(self, starts: Iterable[int]) -> set[int]:
        """These nodes, and those of the step that depend on them."""
        found = set(starts)
        for node in self.nodes(self.span):
            if not found.isdisjoint(node.sources):
                found.add(node.index)
        return found

    def nodes(self, indices: Iterable[int]) -> list[Node]:
        return [self.tape.nodes[n] for n in sorted(indices)]

    def is_live(self, operand: Any) -> bool:
        return type(operand) is Part and not self.live.isdisjoint(operand.sources)

    def is_weight(self, operand: Any) -> bool:
        return type(operand) is Part and self.starts.issuperset(operand.sources)

    def is_constant(self, operand: Any) -> bool:
        sources = operand.sources if type(operand) is Part else ()
        return not any(n in self.live or n in self.starts or n in self.updated for n in sources)


def steps_on(tape: Tape) -> list[Step]:
    """A step ends where a weight is about to be updated for the second time."""
    readers = readers_on(tape)
    groups: list[dict[int, Update]] = []
    for update in updates_on(tape, readers):
        if not groups or update.weight in groups[-1]:
            groups.append({})
        groups[-1][update.weight] = update
    ends = [0, *(max(each.last.index for each in group.values()) + 1 for group in groups)]
    ends.append(len(tape.nodes))
    steps = []
    for n, group in enumerate(groups):
        ways = {node.index for update in group.values() for node in update.way}
        used = [
            update
            for update in group.values()
            if any(
                ends[n] <= reader.index < ends[n + 1] and reader.index not in ways
                for source in update.old.sources
                for reader in readers[source]
            )
        ]
        if used and len({each.old.start for each in used}) == len(used):  # or two are one float
            olds, news = [each.old for each in used], [each.last.result for each in used]
            # The loss may be worked out after the updates, so the span reaches into the next step.
            steps.append(Step(tape, range(ends[n], ends[n + 2]), olds, news, used))
    return steps
