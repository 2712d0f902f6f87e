"""Dividing a tape into training steps, and each step into its forward and its backward part."""

from __future__ import annotations

import operator
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from autograd import ops
from autograd.analysis.by_hand.updates import Update, readers_on, updates_on
from autograd.capture.by_hand.tape import Node, Part, Site, Tape

LOOKING_ON = 20  # nodes past the last update of a step, among which another may lie
_CURVED = ops.EXP, ops.LOG, ops.TANH, ops.SIGMOID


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
    def updating(self) -> set[int]:
        """The nodes that lead from the old weights to the new ones."""
        return {node.index for update in self.updates for node in update.way}

    @cached_property
    def updated(self) -> set[int]:
        """The nodes that depend on a weight as it is after this step."""
        return self.after(self.updating)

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
        for name in ("updating", "updated", "live"):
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


def _grouped(tape: Tape, updates: list[Update]) -> list[dict[int, Update]]:
    """A step ends where a weight is updated again, or where a new forward pass has begun."""
    groups: list[dict[int, Update]] = []
    olds = {n for update in updates for n in update.old.sources}
    first_use, updated, done = None, set[int](), 0
    for update in updates:
        since = tape.nodes[done : update.way[0].index]
        is_new = not groups or update.weight in groups[-1]
        for node in since if not is_new else ():
            if not updated.isdisjoint(node.sources):
                updated.add(node.index)
            # A backward pass is linear in the weights, even if it reads them too late.
            is_new |= node.site is first_use or (node.index in updated and node.op in _CURVED)
        if is_new:
            uses = (x for x in since if x.operands and not olds.isdisjoint(x.sources))
            first_use, updated = next((x.site for x in uses), None), set()
            groups.append({})
        groups[-1][update.weight] = update
        updated.add(update.last.index)
        done = update.last.index + 1
    return groups


def steps_on(tape: Tape, has_ended: bool = False) -> list[Step]:
    """If the program `has_ended`, it may have taken just one step, as in a worked example."""
    readers = readers_on(tape)
    updates = updates_on(tape, readers) or (updates_on(tape, readers, True) if has_ended else [])
    groups = _grouped(tape, updates)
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


def by_training(steps: Sequence[Step]) -> list[list[Step]]:
    """Steps belong together if one line updates in both. A GAN's two nets take turns."""
    groups: list[tuple[set[Site], list[Step]]] = []
    for step in steps:
        sites = {update.last.site for update in step.updates}
        if not (group := next((each for each in groups if not sites.isdisjoint(each[0])), None)):
            groups.append(group := (set(), []))
        group[0].update(sites)
        group[1].append(step)
    return [members for _, members in groups]


def unfollowed_updates(step: Step, examined: Collection[Update]) -> list[Node]:
    """What seems to update a weight in this step, although none of those is `examined`.

    An all-clear must not pass over it. An optimizer's own sums lead to other updates.
    """
    used = {n for node in step.nodes(step.needed) for n in node.sources}
    last = max(update.last.index for update in step.updates)
    sites = {update.last.site for update in examined}
    found = [x.last for x in step.updates if x.last.index not in used and x.last.site not in sites]
    known = {node.site for update in (*examined, *step.updates) for node in update.way}
    for node in step.nodes(range(step.span.start, min(step.span.stop, last + LOOKING_ON))):
        scaled = step.tape.maker(node.operands[1]) if node.op is ops.SUB else None
        is_a_step = scaled and scaled.op is ops.MUL and node.site.spot.function is operator.isub
        if is_a_step and node.index not in step.needed and node.site not in known:
            found.append(node)
    return list({node.site: node for node in found}.values())
