"""The optimizers that experiments use: a stand-in for the program's own, and a strong one."""

from __future__ import annotations

import statistics
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from autograd.analysis.runs.settings import MOMENTUM, OPTIMIZER, RATE
from autograd.compiler.tables import Array
from autograd.diagnosis.runs.evidence import Evidence
from autograd.diagnosis.runs.plain_rule import plain_rule

STEPS_MATCHED = 12
SAME_WAY = 0.99  # the cosine between its steps and the program's, for a stand-in to be its rule
MEMORY = 10  # the steps that L-BFGS remembers
_LENGTHS = 4.0 ** np.arange(2, -14, -1)[:, None]  # that it tries along each direction, all at once


class Rule(NamedTuple):
    """Each usual optimizer is a case of: a running mean of g, over the root of one of g²."""

    momentum: float = 0.0
    forgetting: float | None = None  # None for a rule that does not divide. 0 sums g², as Adagrad
    rate: float = 1.0
    decay: float = 0.0  # the share of each weight that a step takes away, for each unit of rate
    is_known: bool = False  # whether the program's steps are this rule's

    @property
    def is_adaptive(self) -> bool:
        return self.forgetting is not None


_ADAM = Rule(0.9, 0.001)
# Plain descent, momentum, Adam, RMSprop in its three usual settings, Adagrad, and sign steps.
_USUAL = (Rule(), Rule(0.9), _ADAM, *(Rule(0, x) for x in (0.1, 0.01, 0.001, 0, 1)))


class Directions:
    """What a rule makes of one gradient after another, before the rate."""

    def __init__(self, rule: Rule) -> None:
        self._rule, self._count = rule, 0
        self._mean: Array | float = 0.0
        self._squares: Array | float = 0.0

    def __call__(self, gradient: Array) -> Array:
        momentum, forgetting = self._rule[:2]
        self._count += 1
        self._mean = mean = momentum * self._mean + gradient
        if forgetting is None:
            return mean
        self._squares = squares = (1 - forgetting) * self._squares + (forgetting or 1) * gradient**2
        if momentum:  # Adam corrects both means for having started from 0
            mean = mean * (1 - momentum) / (1 - momentum**self._count)
            squares = squares / (1 - (1 - forgetting) ** self._count)
        direction: Array = mean / (np.sqrt(squares) + 1e-8)
        return direction


def stand_in(run: Evidence) -> Rule:
    """The usual rule that is nearest to the program's, with its rate."""
    settings, updates = run.track.settings, run.first_updates[:STEPS_MATCHED] or run.updates[:1]
    if run.unit == "epoch" and settings.get(OPTIMIZER) in ("SGD", "Adam", "AdamW"):
        rule = Rule(float(settings.get(MOMENTUM, 0))) if settings[OPTIMIZER] == "SGD" else _ADAM
        return rule._replace(rate=float(settings[RATE]), is_known=True)
    plain = plain_rule(run)
    if plain and plain.rate > 0 and (plain.momentum or plain.decay):
        return Rule(plain.momentum, None, plain.rate, plain.decay / plain.rate, True)
    if plain and plain.rate > 0 and (kept := _share_of_gradient_kept(run)):
        return Rule(kept, None, plain.rate, is_known=True)
    matches: list[tuple[float, float, int, Rule]] = []
    for rule in _USUAL:
        directions = Directions(rule)
        pairs = [(directions(np.array(u.gradient)), np.array(u.change)) for u in updates]
        rates = [abs(float(d @ move)) / float(d @ d) for d, move in pairs]
        cosines = [abs(_cosine(d, move)) for d, move in pairs]
        # With one weight every direction is the same, so the rate must be steady as well.
        wobble = statistics.pstdev(rates) / max(rates) if np.isfinite(rates).all() else 1.0
        found = rule._replace(rate=max(rates), is_known=min(cosines) > SAME_WAY)
        matches.append(
            (round(statistics.fmean(cosines), 3), -round(wobble, 3), -len(matches), found)
        )
    best = max(matches, key=lambda each: np.nan_to_num(each[:3]).tolist())[-1]
    if best.is_known and best[:2] == (0, None) and all(u.is_plain for u in run.updates):
        return best._replace(rate=max(u.rate for u in run.updates))  # it may have been warming up
    return best


def _share_of_gradient_kept(run: Evidence) -> float:
    """`p.grad *= 0.9` in place of clearing it is momentum. This gives that 0.9, or else 0."""
    if len(run.first_updates) < 2 or not (held := run.first_updates[1].frame.held):
        return 0.0
    used, left = np.array(run.first_updates[0].gradient), np.array(held)[run.trained]
    share = float(left @ used / (used @ used))
    return share if 0 < share < 1 and np.allclose(left, share * used, atol=0) else 0.0


def _cosine(a: Array, b: Array) -> float:
    return float((a / np.abs(a).max()) @ (b / np.abs(b).max())) / float(
        np.linalg.norm(a / np.abs(a).max()) * np.linalg.norm(b / np.abs(b).max())
    )


def minimum(measure: Callable[[Array], tuple[Array, Array]], start: Array, steps: int) -> float:
    """The least loss that L-BFGS finds. `measure` gives each row of weights its loss and gradient.

    L-BFGS learns the curvature from how the gradient changed over its last steps, so that it needs
    no rate, and is not slowed by a narrow valley.
    """
    losses, gradients = measure(start + 0 * _LENGTHS)
    weights, loss, gradient = start, float(losses[0]), gradients[0]
    history: list[tuple[Array, Array]] = []
    for _ in range(steps):
        tried = weights + _LENGTHS * _direction(gradient, history)
        losses, gradients = measure(tried)
        best = int(np.argmin(np.where(np.isfinite(losses + gradients.sum(axis=1)), losses, np.inf)))
        if not losses[best] < loss:
            if not history:
                break
            history = []
            continue
        move, change = tried[best] - weights, gradients[best] - gradient
        history = [*history, (move, change)][-MEMORY:] if move @ change > 0 else history
        weights, loss, gradient = tried[best], float(losses[best]), gradients[best]
    return loss


def _direction(gradient: Array, history: list[tuple[Array, Array]]) -> Array:
    """This is the two-loop recursion of Nocedal (1980)."""
    if not history:
        return -gradient / np.linalg.norm(gradient)
    direction, shares = -gradient, []
    for move, change in reversed(history):
        shares.append(move @ direction / (move @ change))
        direction = direction - shares[-1] * change
    move, change = history[-1]
    direction = direction * (move @ change) / (change @ change)
    for (move, change), share in zip(history, reversed(shares)):
        direction = direction + move * (share - change @ direction / (move @ change))
    return direction
