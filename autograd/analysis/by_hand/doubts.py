"""Where a step's true gradient is a matter of taste, and how exact the rest of it is.

At a kink either slope is right. And where a guard such as `log(p + 1e-8)` or a clip takes effect,
a backward pass may allow for it or not. Entries that such places reach are left unjudged.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd import ops
from autograd.analysis.by_hand.gradients import Gradients, Seeds, gradients_from, is_a_number
from autograd.analysis.by_hand.steps import Step
from autograd.capture.by_hand.tape import Node, Part

EXACT, NUDGED, ROUGH = 1e-6, 1e-5, 1e-3  # by how much a right gradient may be off, as a share
LARGEST_GUARD = 1e-3
ALL_BUT_ZERO = 1e-7  # the logarithm of 1 − p has lost half its digits here
NOISE = 1e-4  # of the tolerance times the step's largest gradient: rounding can leave this much


@dataclass(eq=False)
class Truth:
    gradients: Gradients
    doubts: Gradients | None  # not 0 wherever a doubtful entry has an effect
    tolerance: float
    noise: float  # a difference below this means nothing

    @property
    def step(self) -> Step:
        return self.gradients.step

    def of(self, part: Part) -> Any:
        """The gradient, with NaN where it is in doubt."""
        return self.masked(part, self.gradients.of(part))

    def masked(self, part: Part, amounts: Any) -> Any:
        return np.where(self.doubts.of(part) != 0, np.nan, amounts) if self.doubts else amounts


def truth_of(step: Step, seeds: Seeds, keeps_shares: bool = False) -> Truth:
    gradients = gradients_from(step, seeds, keeps_shares)
    forward = {node.index for node in gradients.forward}
    tolerance, doubtful = _least_tolerance(gradients), list(_kinks(gradients))
    with np.errstate(all="ignore"):
        for part, effect in _guards(step, forward):
            tolerance = max(tolerance, min(ROUGH, 10 * np.max(np.nan_to_num(effect))))
            doubtful.append((part, effect > ROUGH / 10))
    draw = np.random.default_rng(0).uniform
    marks = [
        (part, is_doubtful * draw(1, 2, part.shape))
        for part, is_doubtful in doubtful
        if np.any(is_doubtful) and not forward.isdisjoint(part.sources)
    ]
    sizes = [*(amount for _, amount in seeds), *map(gradients.of, step.weights[:1000])]
    largest = max(np.max(np.abs(np.nan_to_num(x, posinf=0, neginf=0))) for x in sizes)
    noise = largest * (tolerance * NOISE if not step.tape.has_float32 else NUDGED / 10)
    return Truth(gradients, gradients_from(step, marks) if marks else None, tolerance, float(noise))


def _least_tolerance(gradients: Gradients) -> float:
    tape = gradients.step.tape
    bases = (node.operands[0] for node in gradients.forward if node.op is ops.POW)
    is_e_rounded = any(is_a_number(x) and 0 < abs(tape.value(x) - np.e) < 0.01 for x in bases)
    if tape.has_float32 or is_e_rounded:
        return ROUGH
    return NUDGED if any("other" in node.formula.kind for node in gradients.forward) else EXACT


def _kinks(gradients: Gradients) -> Iterator[tuple[Part, Any]]:
    step, value = gradients.step, gradients.step.tape.value
    yield from ((part, True) for time, part in step.tape.ties if time in step.span)
    for node in gradients.forward:
        kind, _, details = node.formula
        if kind in ("max", "min"):
            x = value(node.operands[0])
            is_best = x == getattr(np, kind)(x, details["axes"], keepdims=True)
            yield node.operands[0], is_best & (is_best.sum(details["axes"], keepdims=True) > 1)
        elif kind == "clip" or node.op in (ops.MAXIMUM, ops.MINIMUM, ops.ABS):
            x, *bounds = map(value, node.operands)
            is_tie = np.any([x == each for each in np.broadcast_arrays(*bounds or [0])], axis=0)
            yield from ((p, is_tie) for p in node.parts if p.shape == np.shape(is_tie))


def _guards(step: Step, forward: set[int]) -> Iterator[tuple[Part, Any]]:
    """The arrays that are kept away from a pole or an overflow, and the share that this changes."""
    value = step.tape.value
    for user in step.nodes(forward | (step.needed & step.live)):
        if user.op not in (ops.LOG, ops.DIV, ops.EXP):
            continue
        chain = list(_chain_behind(step, user.operands[-1]))
        if not chain or not (
            source := next((p for p, _ in chain if p.sources[0] in forward), None)
        ):
            continue
        guarded = np.abs(value(user.operands[-1]))
        if user.op is ops.LOG and any(node.op is ops.SUB for _, node in chain):
            yield source, 1.0 * (guarded < ALL_BUT_ZERO)
        for _, node in chain:
            if (inner := _only_variable(step, node)) is None:
                continue
            change = np.abs(value(node.result) - value(inner))
            is_clipped = node.formula.kind == "clip" or node.op in (ops.MAXIMUM, ops.MINIMUM)
            if is_clipped and (user.op is not ops.EXP or node.formula.kind == "clip"):
                yield (inner if inner.sources[0] in forward else source), 1.0 * (change > 0)
            elif node.op is ops.ADD and user.op is not ops.EXP and np.max(change) <= LARGEST_GUARD:
                yield source, change / guarded


def _chain_behind(step: Step, operand: Any) -> Iterator[tuple[Part, Node]]:
    """Back from an operand, for as long as it is only shifted, scaled or clipped."""
    while step.is_live(operand) and (node := step.tape.maker(operand)):
        yield operand, node
        inner = _only_variable(step, node)
        if inner is None or inner.shape != operand.shape:
            return
        operand = inner


def _only_variable(step: Step, node: Node) -> Part | None:
    plain = ops.ADD, ops.SUB, ops.MUL, ops.NEG, ops.MAXIMUM, ops.MINIMUM
    variables = [each for each in node.parts if not step.is_constant(each)]
    is_plain = node.op in plain or node.formula.kind == "clip"
    fits = is_plain and len(variables) == 1 and variables[0].shape == node.result.shape
    return variables[0] if fits else None
