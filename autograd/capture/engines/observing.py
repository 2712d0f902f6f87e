"""One node of another engine: which operation it is, and what its rule passes to its operands.

Nothing is judged here. `diagnosis/rules` decides whether what was observed is a fault.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import Any, NamedTuple

from autograd import ieee, ops
from autograd.capture.engines.fields import as_number, captured, contents, methods_of, preserved
from autograd.capture.engines.reader import Node, Reader
from autograd.capture.engines.recognition import (
    KNOWN,
    Reading,
    arrangements,
    close,
    named,
    readings,
    same_slope,
)
from autograd.capture.engines.rewinding import lists_plain_numbers
from autograd.capture.engines.trying import trying
from autograd.engine import Value
from autograd.support.objects import attributes_of

# Where a method is tried, to see which function it is. On one side of 0 alone, ReLU cannot be told
# from the identity, from abs or from a leaky ReLU.
EITHER_SIDE = (-0.7, 0.7)
_IN_ORDER = {op: Reading(op, (0, 1)) for op in KNOWN.values() if len(op.derivatives) == 2}


class Observation(NamedTuple):
    """What was seen of one node. Each list has an item for each distinct operand."""

    node: Node
    operands: Sequence[Node]
    numbers: list[float]
    out: float
    method: str  # the name of the method that made the node, or "" if that is not known
    passed: list[float] | None  # by its rule, from a gradient of 1. None if the rule did not run
    error: Exception | None = None  # raised by the rule
    reading: Reading | None = None
    differs: bool = False  # it surely is that reading, but its rule does not give those slopes
    constants: tuple[int, ...] = ()  # operands that the engine does not mean to differentiate by

    @property
    def failed(self) -> bool:
        """Whether its rule raised, other than by dividing by 0 where the slope may be infinite."""
        return bool(self.error and (self.differs or not isinstance(self.error, ArithmeticError)))


def run_rule(
    reader: Reader, node: Node, operands: Sequence[Node], upstream: float = 1.0, start: float = 0.0
) -> list[float]:
    """As `Reader.passed`, but a `Value` that was never given a rule passes nothing."""
    if isinstance(node, Value) and not node.op.by_hand:
        return [start] * len(operands)
    return reader.passed(node, operands, upstream, start)


class Observer:
    def __init__(self, reader: Reader, runs_rules: bool = True) -> None:
        """Pass `runs_rules=False` after a backward pass that has used the rules up."""
        self.reader, self._runs_rules = reader, runs_rules and reader.has_rules
        self._by_name = methods_of(reader.family)
        self._methods = {
            op: method
            for name, method in reversed(self._by_name.items())
            if (op := named(name)) and not name.startswith("__r")
        }
        # What a node with no name may be: the class's own operations first, then any function.
        # Where several fit, as 0 × 1 and 0 / 1 do, a sum or a product is by far the likeliest.
        self._likely = sorted(
            self._methods,
            key=lambda op: (len(op.derivatives), op not in (ops.ADD, ops.MUL), op.name),
        )
        self._likely += [
            op for op in KNOWN.values() if not (op.gate or op.symbol or op in self._methods)
        ]
        self._results: dict[tuple[FunctionType, float], float | None] = {}

    def observe(
        self,
        node: Node,
        operands: Sequence[Node],
        method: str,
        may_be_wrapped: Callable[[Node], bool],
        passed: list[float] | None = None,
    ) -> Observation:
        """`may_be_wrapped` says whether an operand may stand for a plain number.

        The node's rule is run here, unless the caller has done that and gives what it `passed`.
        """
        reader, error = self.reader, None
        numbers, out = [*map(reader.data, operands)], reader.data(node)
        if passed is None and self._runs_rules:
            with trying() as attempt:
                passed = run_rule(reader, node, operands)
            error = attempt.error
        op = self._named_op(node, method)
        reading = _exact_reading(op, numbers, out, passed)
        seen = Observation(node, operands, numbers, out, method, passed, error, reading)
        return seen if reading else self._read(seen, op, [*map(may_be_wrapped, operands)])

    def _read(
        self, seen: Observation, op: ops.Op | None, may_be_wrapped: list[bool]
    ) -> Observation:
        """Try each way in which the node could be an operation of our table."""
        reader, (node, operands, numbers, out, _, passed, *_) = self.reader, seen
        candidates = [op] if op else [] if reader.symbol(node) else self._likely
        plain_numbers = self._plain_numbers(node) if len(operands) == 1 else []
        misfits = []
        for reading in readings(candidates, numbers, out, plain_numbers):
            # A name is trusted, but people also call a leaky ReLU "ReLU".
            is_trusted = op not in (None, ops.RELU)
            holds = is_trusted or self._holds_on_either_side(seen, reading)
            if holds is False:
                continue
            unequal = _unequal_slopes(seen, reading)
            constants = [
                n for n in unequal if may_be_wrapped[n] and self._is_constant(seen, n, reading)
            ]
            read = seen._replace(reading=reading, constants=tuple(constants))
            if passed and unequal == constants:
                return read if op or holds or not self._is_ambiguous(seen, reading) else seen
            misfits.append((len(unequal) - len(constants), read))
        misfits.sort(key=lambda each: each[0])
        return self._best_of([read for _, read in misfits], bool(op), may_be_wrapped) or seen

    def _best_of(
        self, misfits: list[Observation], is_named: bool, may_be_wrapped: list[bool]
    ) -> Observation | None:
        """Choose among readings that give the node's number, but not the slopes of its rule."""
        seen = next((each for each in misfits if self._is_sure(each, is_named)), None)
        if seen is None:
            divided_by_0 = misfits and isinstance(misfits[0].error, ArithmeticError)
            is_the_only_one = is_named or (len(misfits) == 1 and not divided_by_0)
            return misfits[0] if misfits and not misfits[0].passed and is_the_only_one else None
        reading = seen.reading
        assert reading
        if not seen.error:
            return seen._replace(differs=bool(seen.passed))
        has_a_slope = math.isfinite(reading.by_operand(seen.numbers, seen.out)[0])
        is_a_power = reading.op is ops.POW and reading.arguments != (0, 0)
        exponent = [n for n in reading.arguments[1:] if type(n) is int and may_be_wrapped[n]]
        return seen._replace(differs=has_a_slope, constants=tuple(exponent) if is_a_power else ())

    def has_changed_operand(self, seen: Observation) -> bool:
        """Whether the engine's own operation gives another result on the operands as they are.

        Its relu or log may differ from ours on purpose, so only the engine itself can say.
        """
        reader, op = self.reader, self._named_op(seen.node, seen.method)
        if op not in self._methods or not (reader.leaf and any(map(reader.is_leaf, seen.operands))):
            return False
        constants = []
        if len(seen.operands) < len(op.derivatives):
            if op is ops.POW and re.search(r"\d", reader.symbol(seen.node)):
                constants = self._plain_numbers(seen.node)
            elif op is ops.POW or not lists_plain_numbers(reader, self._methods[op]):
                return False  # its other operand may be a plain number, which we do not know
        tried = False
        for reading in arrangements(op, seen.numbers, math.nan, constants):
            with trying():
                again, _ = self.remake(seen._replace(reading=reading), self._methods[op])
                if close(reader.data(again), seen.out):
                    return False
                tried |= self._is_one_node(again)
        return tried

    def maker(self, seen: Observation) -> FunctionType | None:
        """The method of the class that made this node, if that can be told."""
        if isinstance(seen.node, Value):
            return None
        if seen.reading and not seen.method and self._method_makes_the_same(seen):
            return self._methods[seen.reading.op]
        owner = self._owner_of_step(seen.node)
        is_a_helper = owner.startswith("_") and not owner.endswith("__")
        names = [seen.method, "" if is_a_helper else owner]
        if len(seen.operands) > len(self.reader.operands(seen.node)):
            names.reverse()  # one method has made the node, and another has given it a new rule
        return next((self._by_name[name] for name in names if name in self._by_name), None)

    def remake(self, seen: Observation, method: FunctionType) -> tuple[Node, list[Node]]:
        """What `method` gives on new leaves with the operands' numbers, and those leaves."""
        assert self.reader.leaf
        leaves = [self.reader.leaf(x) for x in seen.numbers]
        arguments = seen.reading.arguments if seen.reading else range(len(leaves))
        return method(*(leaves[n] if type(n) is int else n for n in arguments)), leaves

    def _owner_of_step(self, node: Node) -> str:
        """The name of the function in which the node's rule was defined."""
        step = getattr(node, self.reader.step, None)
        return getattr(step, "__qualname__", "").partition(".<locals>")[0].rpartition(".")[2]

    def _named_op(self, node: Node, method: str) -> ops.Op | None:
        if symbol := self.reader.symbol(node):
            return named(symbol)
        return next(filter(None, map(named, self._names(node, method))), None)

    def _names(self, node: Node, method: str) -> Iterator[str]:
        """Everything that may tell what the operation is called."""
        reader = self.reader
        if symbol := reader.symbol(node):
            yield symbol
            return
        yield method
        if type(node) is not reader.family:
            yield type(node).__name__
        for name, held in attributes_of(node).items():
            if name not in (reader.name_field, *reader.user_fields) and not isinstance(held, str):
                for item in contents(held, reader.is_node, depth=2):
                    written = getattr(item, "__qualname__", "")
                    yield from reversed(written.partition(".<locals>")[0].split("."))

    def _plain_numbers(self, node: Node) -> list[float]:
        """The plain numbers that the operation may have used, such as an exponent."""
        reader = self.reader
        written = re.findall(r"-?\d+\.?\d*(?:e-?\d+)?", reader.symbol(node))
        held = captured(getattr(node, reader.step, None), reader.is_node, 0) if reader.step else []
        kept = [] if reader.stored else reader.items(node)
        numbers = [x for x in map(as_number, (*held, *kept)) if x is not None]
        return [*map(float, written), *(x for x in numbers if x != reader.data(node))]

    def _is_constant(self, seen: Observation, n: int, reading: Reading) -> bool:
        """Whether the engine withholds operand n's gradient on purpose.

        It may do so for an exponent, and for a subclass that gets one once it is made a plain leaf.
        """
        reader, operand = self.reader, seen.operands[n]
        if reading.op is ops.POW and reading.arguments[0] != n:
            return True
        if type(operand) is reader.family:
            return False
        true = reading.by_operand(seen.numbers, seen.out)[n]
        with preserved([operand]), trying():
            reader.disguise(operand)
            got = reader.passed(seen.node, seen.operands)[n]
            return same_slope(true, got, reading.doubt(seen.numbers, seen.out, true))
        return False

    def _holds_on_either_side(self, seen: Observation, reading: Reading) -> bool | None:
        """Whether the method that made the node is this function both below and above 0.

        None if there is no method of one operand to try.
        """
        if len(seen.operands) != 1:
            return None
        names = (seen.method, self._owner_of_step(seen.node), *self._names(seen.node, ""))
        method = next((self._by_name[name] for name in names if name in self._by_name), None)
        here = method and self._result_of(method, seen.numbers[0])
        if method is None or here is None or not close(here, seen.out):
            return None
        assert reading.op.value
        for x in EITHER_SIDE:
            if (method, x) not in self._results:
                self._results[method, x] = self._result_of(method, x)
            ours, theirs = reading.op.value(*reading.numbers([x])), self._results[method, x]
            if math.isfinite(ours) and theirs is not None and not close(ours, theirs):
                return False
        return True

    def _result_of(self, method: FunctionType, x: float) -> float | None:
        """What the method gives for a new leaf. None unless it makes one node of that alone."""
        if self.reader.leaf:
            with trying():
                result = method(self.reader.leaf(x))
                return self.reader.data(result) if self._is_one_node(result) else None
        return None

    def _is_ambiguous(self, seen: Observation, reading: Reading) -> bool:
        """Whether a node with no known name may only look like ReLU or abs on its side of 0.

        It may if the class has both, or if the class's own method would have left a name on it.
        """
        if reading.op not in (ops.RELU, ops.ABS) or reading.op not in self._methods:
            return False
        if seen.method or {ops.RELU, ops.ABS} <= self._methods.keys():
            return True
        if self.reader.leaf:
            with trying():
                again, _ = self.remake(seen._replace(reading=reading), self._methods[reading.op])
                return self._named_op(again, "") is not None
        return False

    def _is_sure(self, seen: Observation, is_named: bool) -> bool:
        """Whether the node is certainly its reading, so that our table has its true slopes."""
        reading, numbers, out = seen.reading, seen.numbers, seen.out
        assert reading
        if reading.guessed or reading.on_a_kink(numbers) or reading.op is ops.SIGN:
            return False  # people give sign a derivative on purpose
        if not all(map(math.isfinite, (out, *numbers))) or (out == 0 and not reading.op.gate):
            return False  # 0 × w is 0 even if w has been updated since
        # At 0 and 1, many functions agree with ours that have other slopes, such as tanh(2x).
        return (is_named and not {0, 1} & {*numbers}) or self._method_makes_the_same(seen)

    def _method_makes_the_same(self, seen: Observation) -> bool:
        """Whether the class's method for this reading gives the same number and the same slopes."""
        reader, method = self.reader, seen.reading and self._methods.get(seen.reading.op)
        if not (method and reader.leaf and reader.has_rules):
            return False
        with trying():
            again, leaves = self.remake(seen, method)
            reader.look_around()
            if not (self._is_one_node(again) and close(reader.data(again), seen.out)):
                return False
            slopes = reader.passed(again, leaves), reader.passed(seen.node, seen.operands)
            return all(map(close, *slopes))
        return False

    def _is_one_node(self, result: Node) -> bool:
        """False for the result of a method that makes several, as a - b may make a + (-b)."""
        return all(map(self.reader.is_leaf, self.reader.operands(result)))


def _exact_reading(
    op: Any, numbers: list[float], out: float, passed: list[float] | None
) -> Reading | None:
    """Nearly every node has the number and the slopes that its name gives, to the last digit."""
    reading = _IN_ORDER.get(op)
    if reading and len(numbers) == 2 and op.value(*numbers) == out:
        return reading if [*op.rule(ieee, out, *numbers)] == passed else None
    return None


def _unequal_slopes(seen: Observation, reading: Reading) -> list[int]:
    """The operands to which the rule passes something other than this reading's slope."""
    true = reading.by_operand(seen.numbers, seen.out)
    return [
        n
        for n, (slope, got) in enumerate(zip(true, seen.passed or ()))
        if slope != got and not same_slope(slope, got, reading.doubt(seen.numbers, seen.out, slope))
    ]
