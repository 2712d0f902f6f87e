"""Which arrays of a backward pass are true gradients, and of what. Only their numbers decide."""

from __future__ import annotations

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograd import ops
from autograd.analysis.by_hand.doubts import EXACT, Truth
from autograd.analysis.by_hand.gradients import scaled_operand
from autograd.analysis.by_hand.naming import Names
from autograd.capture.by_hand.tape import Node, Numbers, Part, Site
from autograd.diagnosis.rules.by_hand.comparing import Precision, multiple_of
from autograd.origin import Position

VOTES = 3  # different numbers from one site that must agree on a factor, since any one has some
MOST_VOTERS = 8
EVENNESS = 20  # times the tolerance: arrays whose evenness differs by more are not compared
MOST_TWINS = 6  # arrays with the same true gradient, among which the names choose
MOST_COMPARED = 60  # true gradients, with one array
LARGEST_POOLED = 2_000  # entries of an array whose gradient may have been worked out one by one
_PLAIN_FACTORS = 1.0, -1.0, 2.0, -2.0, 0.5, -0.5


class Target(NamedTuple):
    """The true gradient of an array, or the share of it that comes from one use."""

    part: Part
    gradient: Any
    is_a_share: bool = False


class Match(NamedTuple):
    target: Target
    factor: float


class Matcher:
    """For one step. `matches` has the nodes that are right."""

    def __init__(self, truth: Truth) -> None:
        self.truth, self.step = truth, truth.step
        self.precision = Precision(truth.tolerance, truth.noise)
        self.forward = {node.index for node in truth.gradients.forward}
        self.matches: dict[int, Match] = {}
        self.factors = set(_PLAIN_FACTORS)  # that are known to be in use

    @functools.cached_property
    def names(self) -> Names:
        return Names(self.step, self.forward)

    @functools.cached_property
    def sound_lines(self) -> dict[tuple[str, int], set[tuple[Position, ...]]]:
        """Each line that has led to something right, with the calls that it was inside."""
        found: dict[tuple[str, int], set[tuple[Position, ...]]] = defaultdict(set)
        whole = (n for n, each in self.matches.items() if not each.target.is_a_share)
        good = self.step.tape.behind([*whole, *self.forward], self.step.span.__contains__)
        for site in {node.site for node in good if node.operands}:
            for n, at in enumerate(stack := [site.spot.statement, *site.callers]):
                found[at.file, at.line].add(tuple(stack[n + 1 :]))
        return found

    @functools.cached_property
    def found(self) -> set[tuple[int, str]]:
        """The `likeness` of each true gradient that the program has."""
        return {likeness(each.target.gradient) for each in self.matches.values()}

    @property
    def candidates(self) -> list[Node]:
        """What depends on the outputs. An error such as `y - out` may be a part of the loss too."""
        step, shared = self.step, self.forward & self.step.needed
        outputs = shared - {n for node in step.nodes(shared) for n in node.sources}
        # A gradient that is made from masks alone, as that of a hinge loss is, seems constant.
        fresh = {
            n
            for n in step.needed - step.live - step.updated
            if n > max(outputs, default=0) and step.updates
        }
        nodes = step.nodes(
            step.after(outputs | fresh | self.matches.keys()) & step.needed - step.updating
        )
        return [x for x in nodes if x.index not in self.forward or x.op is ops.SUB]

    @functools.cached_property
    def targets(self) -> list[Target]:
        """Where several have the same gradient, the one that is best to name comes first."""
        step, truth = self.step, self.truth

        def rank(node: Node) -> tuple[bool, bool, int]:
            is_scaled = node.op is ops.NEG or bool(scaled_operand(step, node))
            return not self.names.has(node), is_scaled, -node.index

        parts = [*(x.result for x in sorted(truth.gradients.forward, key=rank)), *step.weights]
        uses = {each.part.start: each.part for each in truth.gradients.shares if each.part.shape}
        sizes = {part.start: part.size for part in parts}
        parts += [part for start, part in uses.items() if sizes.get(start) != part.size]
        return [Target(part, truth.of(part)) for part in parts] + [
            Target(part, truth.masked(part, amount), True)
            for part, amount, _ in truth.gradients.shares
            if not np.array_equal(amount, truth.gradients.of(part))
        ]

    @functools.cached_property
    def _by_size(self) -> dict[int, tuple[list[Target], Numbers]]:
        groups = defaultdict(list)
        for target in self.targets:
            groups[target.part.size].append(target)
        groups.pop(1, None)
        for size, group in groups.items():
            groups[size] = [each for each in group if np.any(np.nan_to_num(each.gradient))]
        return {n: (x, np.array([_evenness(t.gradient) for t in x])) for n, x in groups.items()}

    def array_matches(self, value: Any) -> Iterator[Match]:
        targets, evenness = self._by_size.get(np.size(value), ([], np.empty(0)))
        if not targets or not np.ptp(value):
            return
        own = _evenness(value)
        margin = EVENNESS * self.precision.tolerance * own
        for n in np.flatnonzero(~(np.abs(evenness - own) > margin))[:MOST_COMPARED]:
            true = targets[n].gradient
            for turned in (true, true.T) if true.T.shape == value.shape != true.shape else (true,):
                if ratio := multiple_of(value, turned, self.precision):
                    yield Match(targets[n]._replace(gradient=turned), ratio.factor)

    @functools.cached_property
    def pool(self) -> tuple[Numbers, Numbers]:
        """Every true derivative that is not 0, sorted, and the number of the target that has it."""
        small = [(n, t) for n, t in enumerate(self.targets) if t.part.size <= LARGEST_POOLED]
        values = np.concatenate([np.empty(0), *(np.ravel(t.gradient) for _, t in small)])
        owners = np.repeat([n for n, _ in small], [t.part.size for _, t in small]).astype(int)
        kept = np.flatnonzero(np.abs(values) > 10 * self.precision.noise)
        order = kept[np.argsort(values[kept], kind="stable")]
        return values[order], owners[order]

    def span_in_pool(self, wanted: Any) -> tuple[Any, Any]:
        """Where the true derivatives that equal these numbers begin and end."""
        share = 1e-9 if self.precision.tolerance == EXACT else self.precision.tolerance / 10
        margin = share * np.abs(wanted)
        values = self.pool[0]
        return np.searchsorted(values, wanted - margin), np.searchsorted(values, wanted + margin)

    def number_matches(self, value: float, factors: Any) -> Iterator[Match]:
        values, owners = self.pool
        found = [(n, x) for x in factors for n in range(*self.span_in_pool(value / x))]
        for n, factor in sorted(found, key=lambda each: owners[each[0]]):
            yield Match(self.targets[owners[n]]._replace(gradient=values[n]), factor)

    def best(self, node: Node, matches: Iterator[Match]) -> Match | None:
        """Of arrays with the same gradient, `dZ1` is taken to be about `Z1`."""
        found, own = list(itertools.islice(matches, MOST_TWINS)), self.names.of(node)
        named = (x for x in found if is_named_after(own, self.names.of_part(x.target.part)))
        return next(named, found[0]) if found else None


def likeness(gradient: Any) -> tuple[int, str]:
    """A key that no rearranging of an array changes, and no scaling unless it is one number."""
    sizes = np.abs(np.ravel(gradient))
    known = sizes[np.isfinite(sizes)]
    scale = (np.max(known, initial=0.0) or 1.0) if sizes.size > 1 else 1.0
    return sizes.size, f"{np.sum(known) / scale:.6g} {np.dot(known, known) / scale**2:.6g}"


def is_named_after(gradient: str, array: str) -> bool:
    """
    >>> is_named_after("grads['dA1']", "cache['A1']"), is_named_after("dZ1", "A1")
    (True, False)
    """
    own, theirs = (
        re.findall(r"\w+", f"_ {each}".lower().partition("#")[0]) for each in (gradient, array)
    )
    return own[-1].endswith(theirs[-1]) and not theirs[-1].isdigit()


def _evenness(values: Any) -> float:
    """A number that no scaling or rearranging of an array changes. NaN if some are in doubt."""
    with np.errstate(all="ignore"):
        return float(np.sum(np.abs(values)) / np.max(np.abs(values)))


def match(matchers: Sequence[Matcher]) -> None:
    """Fill in the matches of the first step. The others help with single numbers."""
    by_site: dict[Site, list[tuple[Matcher, Node]]] = defaultdict(list)
    first = matchers[0]
    for matcher in matchers:
        for node in matcher.candidates:
            if node.result.size == 1:
                by_site[node.site].append((matcher, node))
            elif matcher is first:
                value = first.step.tape.value(node.result)
                if found := first.best(node, first.array_matches(value)):
                    first.matches[node.index] = found
                    first.factors.add(found.factor)
    for made in by_site.values():
        numbers = [(m, float(np.ravel(m.step.tape.value(node.result))[0])) for m, node in made]
        factor = _factor_by_vote(numbers)
        factors = (
            [factor, -factor] if factor else sorted(first.factors, key=lambda x: abs(abs(x) - 1))
        )
        for (matcher, node), (_, value) in zip(made, numbers):
            if matcher is first and (
                found := first.best(node, first.number_matches(value, factors))
            ):
                first.matches[node.index] = found
                first.factors.add(found.factor)


def _factor_by_vote(numbers: Sequence[tuple[Matcher, float]]) -> float | None:
    """The factor by which most of these are true derivatives. Each step's first ones vote first."""
    turns: dict[Matcher, list[float]] = defaultdict(list)
    for matcher, value in numbers:
        turns[matcher] += [value] * bool(value and np.isfinite(value))
    queue = sorted(
        ((n, m, x) for m, xs in turns.items() for n, x in enumerate(xs[:MOST_VOTERS])),
        key=lambda each: each[0],
    )
    voters = list({abs(x): (m, x) for _, m, x in queue}.values())[:MOST_VOTERS]
    if len(voters) < VOTES:
        return None
    factors = np.concatenate([x / matcher.pool[0] for matcher, x in voters[:2]])
    votes = sum(np.less(*matcher.span_in_pool(x / factors)).astype(int) for matcher, x in voters)
    if not len(factors) or np.max(votes) < VOTES:
        return None
    return float(min(factors[votes == np.max(votes)], key=lambda x: abs(np.log(abs(x)))))
