"""What went wrong in the statement that is to blame.

Each experiment changes one thing there, and runs the suspects again. If one of them then becomes a
true gradient, that change shows the mistake.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from autograd import ops
from autograd.analysis.by_hand.gradients import recomputed, scaled_operand
from autograd.capture.by_hand.tape import Node, Part
from autograd.diagnosis.rules.by_hand.comparing import Difference, difference
from autograd.diagnosis.rules.by_hand.matching import Match, Target, is_named_after, likeness
from autograd.diagnosis.rules.by_hand.suspects import Suspects
from autograd.origin import Position

MOST_REPLAYED = 60  # nodes, in one experiment
MOST_ALTERNATIVES = 24
FARTHEST = 8  # operations between an activation's input and its result
Changes = Mapping[tuple[int, int], Any]  # new numbers for operands, by node and slot


class Cause(NamedTuple):
    array: Node  # the program's first wrong array
    target: Target | None  # what it should be, where that can be told
    factor: float  # by which the right gradients before it are scaled
    how: Difference
    at: Position


class Mended(NamedTuple):
    node: Node
    match: Match


def cause_of(suspects: Suspects, wanted: Target) -> Cause:
    """`wanted` is the true gradient that the suspects should have led to."""
    return _Inquiry(suspects, wanted).cause()


class _Inquiry:
    def __init__(self, suspects: Suspects, wanted: Target) -> None:
        self._suspects, self._wanted, self._matcher = suspects, wanted, suspects.matcher
        self._step, self._tape = suspects.step, suspects.step.tape
        self._names = suspects.matcher.names
        self._known = [self._matcher.matches[node.index] for node in suspects.right]
        self._end = max(
            (x.index for x in suspects.statement if x.index not in self._step.updating), default=0
        )

    def cause(self) -> Cause:
        suspects, array = self._suspects, self._suspects.statement[-1]
        factor = self._known[-1].factor if self._known else 1.0
        at, target = suspects.line_of(suspects.start), self._intended(array)
        found = Cause(array, target, factor, Difference("rule", ""), at)
        experiments = self._partial, self._stale, self._not_linear, self._turned, self._other_array
        for experiment in (*experiments, self._left_out, self._extra):
            if cause := experiment(found):
                return cause
        if array in (update.last for update in self._step.updates) and not suspects.right:
            changes = (
                x for node in suspects.nodes for x in node.parts if x is not self._wanted.part
            )
            if not any(self._step.is_live(each) for each in changes):
                return found._replace(how=Difference("missing", "no gradient reaches it"))
        if target:
            sizes = (n for node in suspects.inputs for part in node.parts for n in part.shape)
            got = self._tape.value(array.result) / factor
            how = difference(got, target.gradient, self._matcher.precision, sizes)
            found = found._replace(how=how)
        if found.how.mistake == "rule" and (slope := suspects.slope()):
            return found._replace(at=suspects.line_of(slope))
        return found

    def _intended(self, array: Node) -> Target | None:
        """The weight's gradient if only scaling follows, or else that of an earlier array."""
        later = [node for node in self._suspects.carriers.values() if node.index > array.index]
        is_last = all(x.is_entrywise and (x.result.shape or len(later) < 3) for x in later)
        if is_last and (array.result.size in (1, self._wanted.part.size) or not later[1:]):
            return self._wanted
        forward, own = self._matcher.forward, self._names.of(array)
        latest = min((x.target.part.sources[-1] for x in self._known), default=max(forward) + 1)
        options = [
            each
            for each in self._matcher.targets
            if each.part.size == array.result.size and not each.is_a_share
            if each.part.sources[-1] in forward and each.part.sources[-1] < latest
        ]
        named = (x for x in options if is_named_after(own, self._names.of_part(x.part)))
        if found := next(named, None):
            return found
        if self._known and all(node.is_entrywise for node in self._suspects.statement):
            for node in self._before(self._known[-1].target.part)[:1]:
                return Target(node.result, self._matcher.truth.of(node.result))
        return None

    def _before(self, part: Part) -> list[Node]:
        """The arrays that this one is an activation of. One with a name comes first."""
        found = [self._tape.nodes[part.sources[-1]]]
        for node in found:  # the list grows as we go
            is_a_sum = node.op is ops.ADD and not any(map(self._step.is_constant, node.operands))
            makers = map(self._tape.maker, node.parts if node.is_entrywise and not is_a_sum else ())
            for maker in filter(None, makers):
                fits = maker.result.size == part.size and maker.index in self._matcher.forward
                found += [maker] * (fits and maker not in found and len(found) < FARTHEST)
        return sorted(found[1:], key=lambda node: (not self._names.has(node), node.index))

    def _mended_by(self, changes: Changes, after: int = -1, given: Any = None) -> Mended | None:
        """The first suspect past `after` to become a new true gradient, other than `given`."""
        numbers, saved = self._tape.numbers, dict[int, Any]()
        old = self._matcher.found | ({likeness(given)} if given is not None else set())
        try:
            for node in self._suspects.nodes:
                operands = [changes.get((node.index, n), x) for n, x in enumerate(node.operands)]
                is_changed = any(a is not b for a, b in zip(operands, node.operands))
                if len(saved) >= MOST_REPLAYED or node.index in self._step.updating:
                    break
                if not (is_changed or saved.keys() & node.sources):
                    continue
                twin = Node(node.index, node.formula, tuple(operands), node.result, node.site)
                saved[node.index] = np.array(node.result.read(numbers))
                node.result.write(numbers, value := recomputed(self._step, twin))
                is_wanted = node.index in self._suspects.carriers and node.index > after
                for found in self._matches_of(value) if is_wanted else ():
                    if likeness(found.target.gradient) not in old:
                        return Mended(node, found)
        except (ValueError, TypeError, IndexError, ArithmeticError):  # the change does not fit
            pass
        finally:
            for n, numbers_before in saved.items():
                self._tape.nodes[n].result.write(numbers, numbers_before)
        return None

    def _matches_of(self, value: Any) -> Iterator[Match]:
        if np.size(value) > 1:
            return self._matcher.array_matches(value)
        factors = [sign * x for _, x in self._known for sign in (1, -1)]
        return self._matcher.number_matches(float(np.ravel(value)[0]), factors)

    def _explained(
        self, cause: Cause, mended: Mended | None, how: Difference, at: Node | None = None
    ) -> Cause:
        """If the statement's own result was mended, that shows what it was meant to be."""
        if mended and mended.node is cause.array:
            cause = cause._replace(target=mended.match.target, factor=mended.match.factor)
        start = self._suspects.start
        return cause._replace(how=how, at=self._suspects.line_of(at or start, start))

    def _unscaled(self, right: Node) -> tuple[Node, float]:
        """For a right gradient with no name, such as `rate * delta`: the one that was scaled."""
        matches = self._matcher.matches
        while not self._names.has(right) and (scaled := scaled_operand(self._step, right)):
            if scaled[0].sources[-1] not in matches:
                break
            right = self._tape.nodes[scaled[0].sources[-1]]
        return right, matches[right.index].factor

    # --- The experiments. ---

    def _partial(self, cause: Cause) -> Cause | None:
        """An array is used several times, and the gradient of only one use is passed on."""
        reads = self._suspects.reads()
        for right, (target, factor) in zip(self._suspects.right, self._known):
            is_added_to = self._suspects.start.op is ops.ADD and len(self._known) > 1
            if not target.is_a_share or is_added_to:
                continue
            whole = Target(target.part, self._matcher.truth.of(target.part))
            is_of_the_weight = target.part.sources == self._wanted.part.sources
            is_turned = np.shape(target.gradient) != np.shape(whole.gradient)
            total = factor * (whole.gradient.T if is_turned else whole.gradient)
            changes = _in_place_of(right, total, reads[right])
            if is_of_the_weight or self._mended_by(changes, given=whole.gradient):
                right, factor = self._unscaled(right)
                whole = (
                    self._wanted
                    if is_of_the_weight and target.part.size == self._wanted.part.size
                    else whole
                )
                how = Difference("partial", "it is only one of its parts")
                return Cause(right, whole, factor, how, self._suspects.line_of(right))
        return None

    def _stale(self, cause: Cause) -> Cause | None:
        for source, reads in self._suspects.reads().items():
            if update := self._suspects.updates.get(source.index):
                name, line = self._names.of(source), source.site.spot.statement.line
                how = Difference("stale", f"it reads {name} after line {line} has updated it")
                changes = _in_place_of(source, self._tape.value(update.old), reads)
                cause = self._explained(cause, self._mended_by(changes), how)
                return cause._replace(at=self._suspects.line_of(reads[0][0], beside=source))
        return None

    def _not_linear(self, cause: Cause) -> Cause | None:
        """A backward pass only ever scales a gradient, and adds gradients up."""
        suspects = self._suspects
        gradients = suspects.carriers.keys() | {node.index for node in suspects.right}
        is_only_of_gradients = not any(
            x.index in self._matcher.forward - gradients for x in suspects.reads()
        )
        for node in suspects.statement if suspects.right and is_only_of_gradients else ():
            count = sum(not gradients.isdisjoint(part.sources) for part in node.parts)
            is_curved = node.op in (ops.EXP, ops.TANH, ops.POW, ops.SIGMOID, ops.COSH)
            if (is_curved or (node.op is ops.MUL and count == 2)) and cause.target != self._wanted:
                name = self._names.of(right := suspects.right[-1])
                how = Difference("slope", f"it takes a slope at {name}, which is itself a gradient")
                return cause._replace(how=how, at=suspects.line_of(node, right))
        return None

    def _other_array(self, cause: Cause) -> Cause | None:
        for source, reads in self._suspects.reads().items():
            is_an_input = source.index in self._step.starts and not self._step.updates
            is_forward = source.index in self._matcher.forward or is_an_input
            for other in self._alternatives(source) if is_forward or source.result.size > 1 else ():
                changes = _in_place_of(source, self._tape.value(other.result), reads)
                after = self._end - 1 if is_forward else -1
                if np.any(self._tape.value(other.result)) and (
                    mended := self._mended_by(changes, after)
                ):
                    name, reader = self._names.of_part(source.result), reads[0][0]
                    how = Difference("operand", f"it reads {name} where another array belongs")
                    makes_a_slope = any(x.index not in self._suspects.carriers for x, _ in reads)
                    if makes_a_slope and is_forward and source not in self._suspects.right:
                        how = Difference("slope", f"its slope is taken at the wrong array, {name}")
                    return self._explained(cause, mended, how, reader)
        return None

    def _alternatives(self, source: Node) -> list[Node]:
        """Arrays of the same shape, the nearest in time first."""
        step, forward = self._step, self._matcher.forward
        known = {*forward, *self._matcher.matches, *step.starts}
        if source.result.shape:
            known |= {n for node in step.nodes(forward) for n in node.sources}
            known |= step.live & self._tape.names.keys()
        if source.index in forward and source.index not in self._matcher.matches:
            known -= self._matcher.matches.keys()  # a gradient is no stand-in for an activation
        alike = [
            node
            for node in step.nodes(known - {source.index})
            if node.result.shape == source.result.shape and node.index < self._suspects.start.index
        ]
        return sorted(alike, key=lambda node: abs(node.index - source.index))[:MOST_ALTERNATIVES]

    def _turned(self, cause: Cause) -> Cause | None:
        for source, reads in self._suspects.reads().items():
            for node, slot in reads:
                value = np.array(self._tape.value(node.operands[slot]))
                is_square = value.ndim == 2 and len(value) == len(value.T) > 1
                if is_square and (mended := self._mended_by({(node.index, slot): value.T})):
                    name = self._names.of_part(source.result)
                    how = Difference("transposed", f"it has {name} the wrong way round")
                    return self._explained(cause, mended, how, node)
        return None

    def _left_out(self, cause: Cause) -> Cause | None:
        """Without an activation's slope, an array is the right gradient of the wrong thing.

        The blame is then on the line that made it, since the slope belongs there.
        """
        matcher, names, reads = self._matcher, self._names, self._suspects.reads()
        for right, ((part, gradient, _), factor) in zip(self._suspects.right, self._known):
            for earlier in self._before(part):
                true = matcher.truth.of(earlier.result)
                turned = true.T if np.shape(gradient) != np.shape(true) else true
                changes = _in_place_of(right, factor * turned, reads[right])
                mended = self._mended_by(changes, self._end - 1, given=true)
                is_mended = mended or likeness(true) == likeness(self._wanted.gradient)
                if likeness(true) == likeness(gradient) or not is_mended:
                    continue
                if likeness(true) in matcher.found:
                    words = f"it reads {names.of(right)} where another array belongs"
                    return self._explained(cause, mended, Difference("operand", words))
                words = f"the slope from {names.of(earlier)} to {names.of_part(part)} is left out"
                if right.index in self._step.starts:
                    return self._explained(cause, mended, Difference("slope", words))
                right, factor = self._unscaled(right)
                at = self._suspects.line_of(right)
                return Cause(
                    right, Target(earlier.result, true), factor, Difference("slope", words), at
                )
        return None

    def _extra(self, cause: Cause) -> Cause | None:
        """A right gradient may get a slope that it has had already, or never needed."""
        products = [node for node in self._suspects.statement if node.op is ops.MUL]
        gradients = self._matcher.matches.keys() | self._suspects.carriers.keys()
        ones = {
            (node.index, slot): 1.0
            for node in products
            for slot, part in enumerate(node.operands)
            if gradients.isdisjoint(getattr(part, "sources", ()))
            if self._step.is_live(part) or np.size(self._tape.value(part)) > 1
        }
        if not (ones and self._mended_by(ones, max(products[-1].index, self._end - 1))):
            return None
        how = Difference("slope", "it is multiplied by a slope that does not belong there")
        is_alone = all(node.is_entrywise for node in self._suspects.statement) and self._known
        return cause._replace(how=how, target=self._known[-1].target if is_alone else cause.target)


def _in_place_of(source: Node, value: Any, reads: list[tuple[Node, int]]) -> Changes:
    """For each read of `source`, the same entries of another array of its size."""
    whole, flat = source.result, np.empty(source.result.size)
    flat[whole.places() - whole.start] = np.resize(value, whole.shape)
    return {(x.index, slot): flat[x.operands[slot].places() - whole.start] for x, slot in reads}
