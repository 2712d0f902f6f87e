"""From a wrong gradient back to the statement where it went wrong.

Behind a wrong gradient lie the suspects: the arrays that match no true gradient. The first of them
that reads a right gradient is to blame. "The first that matches nothing" would name a harmless
`1 - a`.
"""

from __future__ import annotations

import functools
import math
from collections import defaultdict

from autograd import ops
from autograd.capture.by_hand.tape import Name, Node, Part
from autograd.diagnosis.rules.by_hand.matching import Matcher
from autograd.origin import Position

MOST_INPUTS = 60  # operations that are taken to belong to one statement


class Suspects:
    """`result` is where one wrong gradient ends."""

    def __init__(self, matcher: Matcher, result: Part) -> None:
        self.matcher, self.result, self.step = matcher, result, matcher.step
        matches, step = matcher.matches, matcher.step
        self.updates = {x.last.index: x for x in step.updates if x.last.result is not result}

        def is_suspect(n: int) -> bool:
            return n in step.needed and not (
                n in matcher.forward or n in matches or n in self.updates
            )

        self.nodes = sorted(step.tape.behind(result.sources, is_suspect), key=lambda x: x.index)
        self.carriers: dict[int, Node] = {}  # the suspects that depend on a right gradient
        # A sum of right shares, all with one factor, is only on its way to being right.
        sums = {n: round(math.log(abs(x.factor)), 3) for n, x in matches.items()}
        for node in self.nodes:
            if any(n in matches or n in self.carriers for n in node.sources):
                self.carriers[node.index] = node
            factors = [sums.get(n) for n in node.sources if n in step.live or n in sums]
            if node.op is ops.ADD and len(set(factors)) == 1 and factors[0] is not None:
                sums[node.index] = factors[0]
        firsts = [node for n, node in self.carriers.items() if n not in sums]
        self.start = next(iter(firsts or self.carriers.values()), None) or self._first_reader()
        # But if such a sum is then put to use, it was finished, and it is wrong.
        finished = self.carriers.keys() & sums.keys() & set(self.start.sources)
        if finished and self.start.op is not ops.ADD:
            self.start = self.carriers[max(finished)]

    def _first_reader(self) -> Node:
        """If nothing was right, the trouble starts where the last of the forward pass is read."""

        def latest(node: Node) -> int:
            return max(self.matcher.forward.intersection(node.sources), default=-1)

        start = max(self.nodes, key=latest, default=self.step.tape.nodes[self.result.sources[-1]])
        self.carriers[start.index] = start
        for node in self.nodes:
            if not self.carriers.keys().isdisjoint(node.sources):
                self.carriers[node.index] = node
        return start

    @functools.cached_property
    def statement(self) -> list[Node]:
        """The wrong operations from `start` up to the first whose result has a name."""
        nodes = [self.start]
        for node in self.carriers.values():
            if self.matcher.names.has(nodes[-1]) or nodes[-1].index in self.step.updating:
                break
            nodes += [node] * (nodes[-1].index in node.sources)
        return nodes

    @functools.cached_property
    def inputs(self) -> list[Node]:
        """That statement's operations, with those that made its slopes."""
        suspects = {node.index for node in self.nodes}
        found = self.step.tape.behind([self.statement[-1].index], suspects.__contains__)
        return sorted(found, key=lambda node: node.index)[-MOST_INPUTS:]

    @functools.cached_property
    def right(self) -> list[Node]:
        """The right gradients that the statement reads. The main one comes last."""
        matches = self.matcher.matches
        nodes = self.step.nodes({n for x in self.statement for n in x.sources if n in matches})
        return sorted(nodes, key=lambda node: not matches[node.index].target.is_a_share)

    def reads(self) -> dict[Node, list[tuple[Node, int]]]:
        """The arrays that the statement takes from elsewhere, each with where it reads them."""
        found = defaultdict(list)
        for node in self.inputs:
            for slot, part in enumerate(node.operands):
                if (maker := self.step.tape.maker(part)) and maker not in self.inputs:
                    found[maker].append((node, slot))
        return found

    def slope(self) -> Node | None:
        """What a right gradient is multiplied by, if that is all that the statement does."""
        others = {node.index for node in self.nodes} - self.carriers.keys()
        factors = [n for node in self.statement if node.op is ops.MUL for n in node.sources]
        slopes = self.step.nodes(others.intersection(factors) & self.step.live)
        is_all = all(node.is_entrywise for node in self.statement)
        return slopes[0] if len(slopes) == 1 and self.right and is_all else None

    def handed_over_by(self) -> Name | None:
        """Where an array that is right for something else was given the name that an update reads.

        That is the line to blame for `db = dZ`, which computes nothing.
        """
        tape, matches = self.step.tape, self.matcher.matches
        parts = [part for node in self.statement for part in node.parts]
        for part in parts:  # the list grows as we go
            maker, alias = tape.maker(part), tape.aliases.get((part.start, part.shape))
            if maker and maker.index in matches and alias:
                target, first = matches[maker.index].target, tape.names.get(maker.index, [alias])[0]
                is_borrowed = alias.site is not first.site and not self.step.is_weight(target.part)
                return alias if is_borrowed or target.is_a_share else None
            parts += maker.parts if maker and maker.index in matches and maker.is_entrywise else []
        return None

    def line_of(self, node: Node, beside: Node | None = None) -> Position:
        """The innermost line of its calls that does no right work for another caller.

        A function that multiplies matrices is not to blame for the ones that it is given. The line
        lies no deeper in the calls than `beside` does.
        """
        stack = [node.site.spot.statement, *node.site.callers]
        depth = max(0, len(node.site.callers) - len(beside.site.callers)) if beside else 0
        for n, at in enumerate(stack[depth:], depth):
            if not self.matcher.sound_lines[at.file, at.line] - {tuple(stack[n + 1 :])}:
                return at
        return stack[-1]
