"""The table for a training: the program's own arrays, in the order in which it computes them."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from autograd.analysis.by_hand.naming import MOST_NUMBERED
from autograd.analysis.by_hand.updates import Update
from autograd.capture.by_hand.tape import Node, Part
from autograd.diagnosis.rules.by_hand.comparing import multiple_of
from autograd.diagnosis.rules.by_hand.matching import Matcher, Target
from autograd.diagnosis.rules.by_hand.weights import NEAREST
from autograd.diagnosis.rules.by_hand.wording import gradient_of
from autograd.diagnosis.rules.check.report import NOT_TRIED, RIGHT, Row

MOST_ROWS = 24  # of right arrays that are not a weight's gradient


class Yours(NamedTuple):
    """One of the program's gradients, to be shown beside the true one."""

    of: Part
    name: str  # empty if it has none
    numbers: Any  # on the scale of the true one
    is_right: bool


class Table:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher, self._step, self._names = matcher, matcher.step, matcher.names
        self._rows: dict[tuple[str, str], tuple[int, Row]] = {}
        self._uses = Counter(n for x in self._step.nodes(self._step.needed) for n in {*x.sources})
        # What the next step's updates read is an optimizer's state, such as its momentum.
        step, last = self._step, max(update.last.index for update in self._step.updates)
        sites = {node.site for node in step.nodes(step.needed)}
        later = step.nodes(range(last + 1, step.span.stop))
        self._kept = {n for x in later for n in x.sources if x.site in sites}
        self._gradients: dict[int, tuple[Node, float | None]] = {}
        self.yours: dict[int, Yours] = {}

    @property
    def rows(self) -> list[Row]:
        return [row for _, row in sorted(self._rows.values(), key=lambda each: each[0])]

    def gradient_for(self, update: Update) -> tuple[Node, float | None]:
        """The last array with a name that leads only to this update, or else the update itself.

        It comes with the multiple of the true gradient that it is, if it is one.
        """
        if update.weight not in self._gradients:
            leading = self._leading_to(update)
            kept = set[int]()
            for node in sorted(leading, key=lambda each: each.index):
                if node.index in self._kept or not kept.isdisjoint(node.sources):
                    kept.add(node.index)
            named = [x for x in leading if self._names.has(x) and x.index not in kept]
            factors = [(node, self._factor(node, update)) for node in named]
            right = (each for each in factors if each[1])
            self._gradients[update.weight] = next(right, next(iter(factors), (update.last, None)))
        return self._gradients[update.weight]

    def _leading_to(self, update: Update) -> list[Node]:
        step, nodes, uses = self._step, [*reversed(update.way)], Counter[int]()
        backward = step.needed & (step.live | step.updated) - self._matcher.forward
        for node in nodes:  # the list grows as we go
            for maker in {*filter(None, map(step.tape.maker, node.parts))}:
                uses[maker.index] += 1
                is_only_for_it = uses[maker.index] == self._uses[maker.index]
                fits = node.is_entrywise and maker.result.size in (1, node.result.size)
                if fits and is_only_for_it and maker.index in backward and maker not in nodes:
                    nodes += [maker] * (len(nodes) < NEAREST)
        return nodes[len(update.way) :]

    def _factor(self, node: Node, update: Update) -> float | None:
        matcher, value = self._matcher, self._step.tape.value(node.result)
        true = matcher.truth.of(update.old)
        if update.old.size == 1:  # any number is a multiple of it, so the match has to say which
            own = matcher.matches.get(node.index)
            return own.factor if own and np.allclose(value, own.factor * true, 1e-3, 0) else None
        ratio = multiple_of(value, true, matcher.precision)
        return ratio and ratio.factor

    def add_right_arrays(self, updates: list[Update]) -> None:
        """Of those from a loop over samples or over time, the first stands for all."""
        matches, nodes = self._matcher.matches, self._step.tape.nodes
        taken = {self._names.of(self.gradient_for(update)[0]) for update in updates}
        counts, seen = Counter(nodes[n].site for n in matches), set[object]()
        for n, (target, factor) in sorted(matches.items()):
            node, of = nodes[n], self._names.of_part(target.part)
            is_a_repeat = node.site in seen and counts[node.site] > MOST_NUMBERED
            if not self._names.has(node) or self._names.of(node) in taken or is_a_repeat:
                continue
            seen.add(node.site)
            if len(self._rows) < MOST_ROWS and (target.part.shape or not target.is_a_share):
                meaning = f"is {'a part of ' * target.is_a_share}{gradient_of(of, factor)}"
                self._add(node, of, Row(self._names.of(node), meaning, RIGHT, 1.0, 0.0))
            if not target.is_a_share:
                self.show(node, target, self._step.tape.value(node.result) / factor, True)

    def add_wrong_array(self, node: Node, target: Target | None, factor: float, said: str) -> None:
        name, of = self._names.of(node), self._names.of_part(target.part) if target else ""
        self._rows = {key: each for key, each in self._rows.items() if each[0] != node.index}
        meaning = gradient_of(of, factor) if target else "a gradient"
        self._add(node, of, Row(name, f"should be {meaning}", said, 0.0, 0.0))

    def add_weight(self, update: Update, said: str, mark: float | None, name: str = "") -> str:
        """Gives the name of its row."""
        (node, factor), of = self.gradient_for(update), self._names.of(update.last)
        if node is update.last and not name:
            name, verb = f"{of}'s update", "uses" if said == RIGHT else "should use"
        else:
            name, verb = name or self._names.of(node), "is" if said == RIGHT else "should be"
        meaning = gradient_of(of, factor if factor and said == RIGHT else 1.0)
        self._add(node, of, Row(name, f"{verb} {meaning}", said, mark, float(mark is not None)))
        return name

    def add_unfollowed(self, node: Node, meaning: str) -> None:
        self._add(node, meaning, Row(self._names.of(node), meaning, NOT_TRIED, None, 0.0))

    def _add(self, node: Node, of: str, row: Row) -> None:
        """One line of a loop makes many numbers. They share a row, which shows the worst."""
        place, old = self._rows.get((row.op, of), (node.index, row))
        worst = min(old, row, key=lambda x: (x.backward == NOT_TRIED, x.mark or 0))
        self._rows[row.op, of] = place, worst._replace(weight=max(row.weight, old.weight))

    def show(self, node: Node, target: Target, numbers: Any, is_right: bool) -> None:
        is_named = self._names.has(node) and all(node is not x.last for x in self._step.updates)
        if np.shape(numbers) != target.part.shape == np.shape(numbers)[::-1] and is_right:
            numbers = np.transpose(numbers)
        if not is_right or target.part.start not in self.yours:
            name = self._names.of(node) if is_named else ""
            self.yours[target.part.start] = Yours(target.part, name, np.array(numbers), is_right)
