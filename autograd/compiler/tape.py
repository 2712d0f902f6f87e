"""The tape: the shape of a graph, tidied for the compiler. This is all that a back end sees.

Its given slots hold first one sample's `inputs`, and then the weights, which are the same for every
sample. `evaluate` says what a tape means, and the back ends do the same more quickly.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from autograd import ops
from autograd.analysis.evaluate import Instruction, Shape
from autograd.compiler.trace.guard import NotCompilable
from autograd.engine import Value, apply, topological_order
from autograd.functions import Scalar
from autograd.ops import LITERAL, Op
from autograd.origin import place_of


@dataclass(frozen=True)
class Tape(Shape):
    inputs: int
    results: list[int]

    @property
    def weights(self) -> int:
        return self.given - self.inputs

    @cached_property
    def size(self) -> int:
        """The numbers that one sample reads, which is a measure of the work."""
        return self.given + sum([len(each.operands) for each in self.instructions])

    @cached_property
    def depths(self) -> list[int]:
        """For each slot, the longest chain of instructions that ends in it."""
        depths = [0] * self.given
        depth_of = depths.__getitem__
        for _, operands, _ in self.instructions:
            depths.append(1 + max(map(depth_of, operands)) if operands else 0)
        return depths

    def uses(self) -> list[int]:
        """How many instructions and results read each slot."""
        uses = [0] * (self.given + len(self.instructions))
        for operands in (self.results, *(each.operands for each in self.instructions)):
            for slot in operands:
                uses[slot] += 1
        return uses


def flatten(
    inputs: Sequence[Value],
    weights: Sequence[Value],
    results: Sequence[Scalar],
    keep_detach: bool = False,
) -> tuple[Tape, dict[Value, int]]:
    """The tape that computes `results`, and each node's slot. Other leaves become constants.

    Only what the results need is on it, and a repeated computation is on it once. A `detach()`
    changes no value, so it is kept only for a caller that will ask for the tape's own gradients.
    """
    slot_of = {node: slot for slot, node in enumerate([*inputs, *weights])}
    given = len(slot_of)
    instructions: list[Instruction] = []
    known: dict[object, int] = {}

    def emit(key: object, instruction: Instruction) -> int:
        found = known.setdefault(key, unused := given + len(instructions))
        if found == unused:
            instructions.append(instruction)
        return found

    def slot(thing: Scalar) -> int:
        if isinstance(thing, Value) and thing in slot_of:
            return slot_of[thing]
        number = thing.data if isinstance(thing, Value) else float(thing)
        return emit(repr(number), Instruction(LITERAL, (), number))  # repr tells −0 from 0

    whole = apply(ops.TOTAL, tuple([each for each in results if isinstance(each, Value)]))
    for node in topological_order(whole, slot_of)[:-1]:
        if node.operands:
            op, operands = _simplified(node)
            try:
                slots = tuple(map(slot_of.__getitem__, operands))
            except KeyError:  # there is a constant among them
                slots = tuple(map(slot, operands))
            is_a_copy = op is ops.POS or (op is ops.DETACH and not keep_detach)
            slot_of[node] = slots[0] if is_a_copy else emit((op, slots), Instruction(op, slots))
    result_slots = list(map(slot, results))
    return Tape(given, instructions, len(inputs), result_slots), slot_of


def _simplified(node: Value) -> tuple[Op, tuple[Value, ...]]:
    """The node's operation, or a cheaper one that gives the same bits, even for inf and NaN."""
    op, operands = node.op, node.operands
    if op.value is None:
        raise NotCompilable(
            f"{node._op!r} ({place_of(node)}) is built by hand, so it cannot be "
            "run on other numbers. Define it with primitive()"
        )
    if op is ops.DOT and len(operands) == 1:  # only a bias
        return ops.POS, operands
    if op in (ops.MUL, ops.DIV, ops.POW):
        a, b = operands
        if b.op is LITERAL and b.data == 1:
            return ops.POS, (a,)
        if op is ops.MUL and a.op is LITERAL and a.data == 1:
            return ops.POS, (b,)
        if op is ops.POW and b.op is LITERAL and b.data == 2:
            return ops.MUL, (a, a)
    return op, operands
