"""The true gradient of every array in a step: backpropagation over the tape.

It is the engine's one loop again, with an array for each node. The rules are those of `ops.py` and
of the table of array rules. A call that has no rule there is nudged.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from autograd import ieee, ops
from autograd.analysis.by_hand.steps import Step
from autograd.arrays import rules
from autograd.capture.by_hand.tape import Node, Numbers, Part

MOST_NUDGED = 2_000  # entries of an operand, since the call runs twice for each
NUDGE = 1e-6
Seeds = Sequence[tuple[Part, Any]]  # arrays, each with the gradient that the pass starts from


class Unfollowed(Exception):
    """The true gradient cannot be carried back through this node."""

    def __init__(self, node: Node, why: str) -> None:
        super().__init__(why)
        self.node = node


class Share(NamedTuple):
    """What one use of an array adds to its gradient."""

    part: Part
    amount: Any
    user: Node


@dataclass(eq=False)
class Gradients:
    step: Step
    forward: list[Node]  # the nodes between the weights and the seeds, in the order they were made
    numbers: Numbers  # one for each place of the tape
    shares: list[Share] = field(default_factory=list)

    def of(self, part: Part) -> Any:
        return part.read(self.numbers)


def forward_nodes(step: Step, seeds: Seeds) -> list[Node]:
    starts = (n for part, _ in seeds for n in part.sources)
    return sorted(step.tape.behind(starts, step.live.__contains__), key=lambda node: node.index)


def gradients_from(step: Step, seeds: Seeds, keeps_shares: bool = False) -> Gradients:
    found = Gradients(step, forward_nodes(step, seeds), np.zeros(len(step.tape)))
    for part, amount in seeds:
        part.add_to(found.numbers, amount)
    with np.errstate(all="ignore"):
        for node in reversed(found.forward):
            if not np.any(upstream := found.of(node.result)):
                continue
            values = [step.tape.value(each) for each in node.operands]
            for slot, part in enumerate(node.operands):
                if not step.is_constant(part):
                    amount = _passed(node, slot, values, step.tape.value(node.result), upstream)
                    part.add_to(found.numbers, amount)
                    if keeps_shares:
                        found.shares.append(Share(part, amount, node))
    return found


def _passed(node: Node, slot: int, values: list[Any], out: Any, upstream: Any) -> Any:
    kind, _, details = node.formula
    if (op := node.op) and op.rule and type(out) is float and not any(map(np.ndim, values)):
        local = op.rule(ieee, out, *map(float, values))[slot]
        return local and local * upstream
    call = rules.Call(kind, np.shape(out), list(map(np.shape, values)), details)
    given = dict(zip(rules.LETTERS, map(np.asarray, values)), out=out, dout=upstream)
    if node.is_entrywise:
        code = rules.local_derivative(call, slot)
        local = _evaluated(code, given) if code else _nudged_slopes(node, slot, values)
        amounts = upstream if code == "1" else upstream * local
        if not np.isfinite(np.sum(amounts)):  # a closed gate passes nothing on, not even inf
            amounts = np.where((upstream == 0) | (local == 0), 0.0, amounts)
        return summed_back(amounts, call.shapes[slot])
    code = rules.rule(call, slot) if len(values) <= len(rules.LETTERS) else ""
    if not code:
        return _nudged(node, slot, values, upstream)
    return np.reshape(_evaluated(code, given), call.shapes[slot])


def summed_back(amounts: Any, shape: tuple[int, ...]) -> Any:
    axes = tuple(rules.broadcast_axes(np.shape(amounts), shape))
    return np.reshape(np.sum(amounts, axes) if axes else amounts, shape)


def _evaluated(code: str, given: dict[str, Any]) -> Any:
    return eval(_compiled(code), vars(np), given)  # the code is from our own table


@functools.lru_cache(maxsize=256)
def _compiled(code: str) -> CodeType:
    return compile(code.replace(".mT", ".swapaxes(-1, -2)"), "<rule>", "eval")  # for NumPy 1


def _with_another(node: Node, slot: int, values: list[Any]) -> Callable[[Any], Numbers]:
    """The node's call, as a function of one operand."""
    name = node.formula.details.get("name") or "this call"
    if name in ("round", "around"):
        raise Unfollowed(node, "it rounds, and a rounded number has no slope")

    def call(operand: Any) -> Numbers:
        try:
            return np.asarray(node.formula.compute(*values[:slot], operand, *values[slot + 1 :]))
        except Exception as error:
            raise Unfollowed(node, f"stepgrad has no rule for {name}") from error

    return call


def _nudged_slopes(node: Node, slot: int, values: list[Any]) -> Any:
    call, x = _with_another(node, slot, values), values[slot]
    return (call(x + NUDGE) - call(x - NUDGE)) / (2 * NUDGE)


def _nudged(node: Node, slot: int, values: list[Any], upstream: Any) -> Any:
    call, x = _with_another(node, slot, values), np.asarray(values[slot])
    if x.size > MOST_NUDGED:
        name = node.formula.details.get("name") or "this call"
        raise Unfollowed(node, f"stepgrad can take {name} on at most {MOST_NUDGED:,} numbers")
    changes = (call(x + nudge) - call(x - nudge) for nudge in _nudges(x.shape))
    return np.reshape([np.vdot(upstream, each) / (2 * NUDGE) for each in changes], x.shape)


def _nudges(shape: tuple[int, ...]) -> Iterator[Numbers]:
    for n in range(size := math.prod(shape)):
        yield NUDGE * np.eye(1, size, n).reshape(shape)


def recomputed(step: Step, node: Node) -> Any:
    """The node's result, from what its operands' places hold now."""
    with np.errstate(all="ignore"):
        values = [step.tape.value(each) for each in node.operands]
        return np.reshape(node.formula.compute(*values), node.result.shape)


def require_a_true_record(gradients: Gradients) -> None:
    """The control before a program is accused: the tape must be all that it did.

    Each node must give the program's own result. And no constant may be a copy of a computed
    number, or else that number has passed through something that we cannot see into.
    """
    step, tape = gradients.step, gradients.step.tape
    for node in gradients.forward:
        recorded = tape.value(node.result)
        try:
            gap = np.nan_to_num(recomputed(step, node) - recorded, posinf=0, neginf=0)
        except Exception:
            gap = math.inf
        if np.max(np.abs(gap)) > 1e-3 * np.max(np.abs(np.nan_to_num(recorded))) + 1e-5:
            raise Unfollowed(node, "it gives other numbers when it is run again")
    sources = {n: node for node in gradients.forward for n in node.sources if n in step.span}
    new = [leaf for leaf in step.nodes(sources.keys() - step.starts) if not leaf.operands]
    for leaf in new[:MOST_NUDGED]:
        numbers = np.ravel(tape.value(leaf.result))[:1]
        earlier = (node for node in step.nodes(step.live) if node.index < leaf.index)
        if numbers[0] != np.round(numbers[0], 9) and any(
            np.any(tape.value(node.result) == numbers[0]) for node in earlier
        ):
            raise Unfollowed(
                sources[leaf.index], "a number came there by a way that is not recorded"
            )


def is_a_number(operand: Any) -> bool:
    return getattr(operand, "size", 1) == 1


def scaled_operand(step: Step, node: Node) -> tuple[Part, Any] | None:
    """If the node is x times, or divided by, one constant number: x and that constant."""
    for slot in (0, 1) if node.op is ops.MUL else (0,) if node.op is ops.DIV else ():
        x, constant = node.operands[slot], node.operands[1 - slot]
        if type(x) is Part and is_a_number(constant) and step.is_constant(constant):
            return x, constant
    return None
