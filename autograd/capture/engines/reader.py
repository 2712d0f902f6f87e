"""Reading one engine's nodes, and running its code on them. `discovery.py` fills a reader in."""

from __future__ import annotations

import contextlib
import copy
import functools
import gc
import inspect
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from autograd import ieee
from autograd.capture.engines.fields import (
    COLLECTIONS,
    PLAIN_NUMBERS,
    as_number,
    captured,
    contents,
    distinct,
    preserved,
    put,
    undisturbed,
)
from autograd.capture.engines.tape import Tape
from autograd.capture.engines.trying import trying
from autograd.support.objects import attributes_of

Node = Any
DUCK = ("data", "grad", "_prev")  # with these, an object of any class is a node
# A closure may hold a whole layer, which is slow to search for operands that it does not list. So
# once this many nodes with its code have listed all of theirs, longer lists than this are skipped.
ENOUGH_TIDY_NODES, LONG_LIST = 3, 16
# Multiplying a root by this takes its gradients below any limit at which people clip. It is a power
# of two that float32 can hold, so dividing them by it afterwards loses nothing.
TINY = 2.0**-60


class NoNumber(TypeError):
    """A node holds something else where its number belongs."""

    def __init__(self, message: str, op: str) -> None:
        super().__init__(message)
        self.op = op


class NodeAsGradient(TypeError):
    """A rule has left a node where a gradient's number belongs."""


@dataclass
class Reader:
    family: type  # the base class of every node
    leaf: Callable[[float], Node] | None = None
    data_field: str = ""
    grad_field: str = ""
    op_field: str = ""
    name_field: str = "label"

    # The operands: in fields, from a function, pointing at their users, or on a tape.
    operand_fields: list[str] = field(default_factory=list)
    list_operands: Callable[[Node], Iterable[Any]] | None = None
    user_fields: set[str] = field(default_factory=set)  # these change when a node is used
    known_fields: set[str] = field(default_factory=set)
    points_forward: bool = False
    tape: Tape | None = None

    # The derivatives: stored numbers, a function for each node, or only the whole pass.
    stored: Callable[[Node], Iterable[Any]] | None = None
    step: str = ""
    backward: Callable[[Node], Any] | None = None
    backward_name: str = ""  # for a method; `backward` itself is the function that holds the code
    seeds: bool = True  # backward sets the root's gradient itself
    pulls: bool = False  # backward is called on each leaf, and asks the nodes that use it
    repeatable: bool = True  # a second pass over one graph gives the same
    grads_are_nodes: bool = False  # on purpose, for higher derivatives
    clears: bool = False  # it sets every gradient to 0 first
    revisits: bool = False  # its time grows with the number of paths
    clips_to: float | None = None  # the most that a whole pass lets through, if it clips

    refuses_node_gradients: bool = False  # `grad` raises on a node, unless grads_are_nodes

    by_duck: bool = False  # any object with the attributes in DUCK is a node
    tidy: Counter[object] = field(default_factory=Counter)  # per rule: nodes that listed all
    constant_class: type | None = None  # its leaves are constants, and weights need a subclass
    flags: list[str] = field(default_factory=list)  # like requires_grad: off for a constant
    _used_by: dict[int, list[Any]] = field(default_factory=dict)

    def is_node(self, thing: object) -> bool:
        if isinstance(thing, self.family):
            return True
        return self.by_duck and type(thing) is not type and all(hasattr(thing, x) for x in DUCK)

    def data(self, node: Node) -> float:
        if type(held := getattr(node, self.data_field, None)) is float:
            return held
        if (number := as_number(held)) is None:
            what = f"another {type(held).__name__}" if self.is_node(held) else f"{held!r:.40}"
            owner = f"the node {self.symbol(node)!r}" if self.symbol(node) else "a node"
            message = f"the .{self.data_field} of {owner} is {what}, not a plain number"
            raise NoNumber(message, self.symbol(node))
        return number

    def grad(self, node: Node) -> float:
        """The node's gradient, or 0 if it has none yet. A list of contributions is added up."""
        if type(held := getattr(node, self.grad_field, None)) is float:
            return held
        if isinstance(held, list):
            return sum((as_number(each) or 0.0 for each in held), 0.0)
        if not self.is_node(held):
            return as_number(held) or 0.0
        if self._wants_plain_gradients:
            raise NodeAsGradient
        return self.data(held)

    @property
    def _wants_plain_gradients(self) -> bool:
        return self.refuses_node_gradients and not self.grads_are_nodes

    def set_grad(self, node: Node, number: float) -> None:
        """Give a node this gradient, in a new object of the kind that the engine uses."""
        held: Any = getattr(node, self.grad_field, None)
        if type(held) in PLAIN_NUMBERS:
            put(node, self.grad_field, number)
        elif self.is_node(held) and self.leaf and not self._wants_plain_gradients:
            put(node, self.grad_field, self.leaf(number))
        elif hasattr(held, "__setitem__") and hasattr(held, "astype"):
            put(node, self.grad_field, array := held.astype(float))
            array.fill(number)
        elif self.grad_field:
            put(node, self.grad_field, [number] if isinstance(held, list) else number)

    def symbol(self, node: Node) -> str:
        held = getattr(node, self.op_field, None)
        return held.strip() if isinstance(held, str) else ""

    def label(self, node: Node) -> str:
        return str(getattr(node, self.name_field, "") or "")

    def is_constant(self, node: Node) -> bool:
        if type(node) is self.constant_class and self.is_leaf(node):
            return True
        states = (getattr(node, name, True) for name in self.flags)
        return bool(self.flags) and any(state is False or state is None for state in states)

    @property
    def looks_up(self) -> bool:
        """Whether a node's operands are known only from `look_around`."""
        return self.points_forward or bool(
            self.tape and not (self.operand_fields or self.list_operands)
        )

    @property
    def is_connected(self) -> bool:
        return bool(self.operand_fields or self.list_operands or self.looks_up)

    def items(self, node: Node) -> list[Any]:
        """What the node keeps about its operands: those nodes, and any numbers beside them."""
        if (held := self._only_nodes(node)) is not None:
            return list(held)
        if self.looks_up:
            return self._used_by.get(id(node), [])
        if self.list_operands:
            return contents(list(self.list_operands(node) or ()), self.is_node)
        names = self.operand_fields
        if type(node) is not self.family:  # a subclass for each operation may have its own
            names = [
                *names,
                *(name for name in attributes_of(node) if name not in self.known_fields),
            ]
        return [x for name in names for x in contents(getattr(node, name, None), self.is_node)]

    def _only_nodes(self, node: Node) -> Collection[Node] | None:
        """The usual case, which needs no search: one field that has nothing but its operands."""
        names, family = self.operand_fields, self.family
        if len(names) != 1 or type(node) is not family or self.points_forward or self.list_operands:
            return None
        held: Any = getattr(node, names[0], None)
        if type(held) not in COLLECTIONS:
            return None
        for each in held:
            if type(each) is not family or each is node:
                return None
        return held  # type: ignore[no-any-return]

    def operands(self, node: Node) -> list[Node]:
        """Each operand once. A set's order changes from run to run, so sets are sorted."""
        if (usual := self._only_nodes(node)) is not None and len(usual) <= 2:
            if len(usual) < 2:
                return list(usual)
            a, b = usual
            is_a_set = type(usual) in (set, frozenset)
            return [a] if a is b else [b, a] if is_a_set and self._precedes(b, a) else [a, b]
        found = distinct([x for x in self.items(node) if x is not node and self.is_node(x)])
        held = (getattr(node, name, None) for name in self.operand_fields)
        if len(found) > 1 and any(isinstance(each, (set, frozenset)) for each in held):
            found.sort(key=lambda each: [rank(each) for rank in self._ranks])
        return found

    def is_leaf(self, node: Node) -> bool:
        held = self._only_nodes(node)
        return not (any(map(self.is_node, self.items(node))) if held is None else held)

    @functools.cached_property
    def _ranks(self) -> Sequence[Callable[[Node], Any]]:
        """What the operands in a set are sorted by. Each breaks the ties of those before it."""
        return self.is_leaf, self.symbol, self.label, lambda v: repr(getattr(v, self.data_field))

    def _precedes(self, a: Node, b: Node) -> bool:
        for rank in self._ranks:
            if (first := rank(a)) != (second := rank(b)):
                return bool(first < second)
        return False

    def within_reach(self, node: Node) -> list[Node]:
        """The nodes that its step can write to, whether or not they are among its operands."""
        function = getattr(node, self.step or self.backward_name, None)
        is_tidy = self.tidy[getattr(function, "__code__", None)] >= ENOUGH_TIDY_NODES
        held = captured(function, self.is_node, longest=LONG_LIST if is_tidy else math.inf)
        return distinct(x for x in held if self.is_node(x) and x is not node)

    def look_around(self) -> None:
        """Where nodes do not hold their operands, find those on the tape or among all nodes."""
        if not self.looks_up:
            return
        self._used_by.clear()
        if self.tape and not self.points_forward:
            for _, result, items in self.tape.read(self.is_node):
                self._used_by.setdefault(id(result), []).extend(items)
            return
        for node in (each for each in gc.get_objects() if issubclass(type(each), self.family)):
            items = [
                x for f in self.user_fields for x in contents(getattr(node, f, 0), self.is_node)
            ]
            numbers = [x for x in items if as_number(x) is not None]
            for n, user in enumerate(filter(self.is_node, items)):
                self._used_by.setdefault(id(user), []).extend([node, *numbers[n : n + 1]])

    def users(self, node: Node) -> list[Node]:
        items = (x for f in self.user_fields for x in contents(getattr(node, f, 0), self.is_node))
        return list(filter(self.is_node, items))

    def behind(self, root: Node) -> dict[int, Node]:
        """The same nodes as `in_order` gives, by `id`, and far more quickly."""
        self.look_around()
        found, pending = {id(root): root}, [root]
        while pending:
            for operand in self.items(pending.pop()):
                if id(operand) not in found and self.is_node(operand):
                    found[id(operand)] = operand
                    pending.append(operand)
        return found

    def in_order(self, root: Node) -> list[Node]:
        """The nodes behind `root`, each after its operands."""

        def before(node: Node) -> Iterator[Node]:
            return iter(self.operands(node))

        self.look_around()
        order, seen, stack = [], {id(root)}, [(root, before(root))]
        while stack:
            for operand in stack[-1][1]:
                if id(operand) not in seen:
                    seen.add(id(operand))
                    stack.append((operand, before(operand)))
                    break
            else:
                order.append(stack.pop()[0])
        return order

    @property
    def has_rules(self) -> bool:
        return bool(self.stored or self.step or self.backward)

    @property
    def has_separate_rules(self) -> bool:
        """Whether a rule can be read or run apart from `backward()`, and so be blamed apart."""
        return bool(self.stored or self.step)

    def passed(
        self, node: Node, operands: Sequence[Node], upstream: float = 1.0, start: float = 0.0
    ) -> list[float]:
        """The operands' gradients after this one node has had its turn. Nothing stays changed.

        With the defaults these are its local derivatives. Only a `step` can be given others.
        """
        if self.stored:
            totals: dict[int, float] = defaultdict(float)
            numbers = (x for x in map(as_number, self.stored(node)) if x is not None)
            for operand, local in zip(filter(self.is_node, self.items(node)), numbers):
                totals[id(operand)] += local
            return [totals[id(operand)] for operand in operands]
        if not self.has_rules:
            return [start] * len(operands)
        if not self.step:
            with trying():
                return self._passed_by_backward(node, operands, operands)
            # Making a constant into an ordinary leaf asks for a derivative that may not exist, such
            # as that of (-2) ** k by k. So we try again with the leaves as they are.
            inner = [operand for operand in operands if not self.is_leaf(operand)]
            return self._passed_by_backward(node, operands, inner)
        touched = distinct([node, *operands, *self.within_reach(node)])
        with preserved(touched, self.grad_field):
            for each in touched:
                self.set_grad(each, upstream if each is node else start)
            if callable(step := getattr(node, self.step, None)):
                step()
            return [self.grad(operand) for operand in operands]

    def _passed_by_backward(
        self, node: Node, operands: Sequence[Node], disguised: Sequence[Node]
    ) -> list[float]:
        """Run one rule by a whole pass, which stops at the operands that are made into leaves."""
        with preserved(operands), contextlib.ExitStack() as afterwards:
            if self.tape:
                afterwards.enter_context(undisturbed(self.family))
            for operand in disguised:
                self.disguise(operand)
            if self.tape:
                own = [entry for entry, result, _ in self.tape.read(self.is_node) if result is node]
                self.tape.entries().clear()
                self.tape.entries().extend(own)
            return self.gradients(node, [node, *operands])[1:]

    def disguise(self, node: Node) -> None:
        """Give the node the class and fields of a new leaf. It keeps any list of its users."""
        if self.leaf is None:
            return
        leaf = self.leaf(self.data(node))
        with contextlib.suppress(TypeError):
            put(node, "__class__", type(leaf))
        for name, held in attributes_of(leaf).items():
            if name not in self.user_fields:
                put(node, name, held)

    def gradients(
        self, root: Node, nodes: Sequence[Node], seed: bool = True, keep: bool = False
    ) -> list[float]:
        """What the engine's own backward pass gives `nodes`, from a clean start.

        They must be all that it can reach. Unless `keep`, they are put back as they were. A pass
        that clips is run on a tiny multiple of the root, so that it finds nothing to clip.
        """
        reach = [] if keep or self.step else [v for node in nodes for v in self.within_reach(node)]
        everything = distinct([*nodes, *reach, *self._on_the_tape()])
        with contextlib.ExitStack() as afterwards:
            if not keep:
                afterwards.enter_context(preserved(everything, self.grad_field))
            if self.tape and not keep:
                afterwards.enter_context(undisturbed(self.family))
            self._reset(everything)
            if not (self.clips_to and self.leaf):
                return self._run_backward(root, nodes, seed)
            # The true gradient of `unit` is 1, so it shows by how much all of them are scaled.
            small = (root + (unit := self.leaf(0.0))) * self.leaf(TINY)
            scale, *found = self._run_backward(small, [unit, *nodes], seed)
            return [ieee.div(each, scale) for each in found]

    def _on_the_tape(self) -> list[Node]:
        entries = self.tape.read(self.is_node) if self.tape else ()
        return [x for _, result, items in entries for x in (result, *items) if self.is_node(x)]

    def _reset(self, nodes: Sequence[Node]) -> None:
        """Give each node the gradient that a new leaf has, even if that is None or no number."""
        fresh = self.leaf(0.5) if self.leaf else None
        start = getattr(fresh, self.grad_field, 0.0)
        if as_number(start) is None and not self.is_node(start):
            for node in nodes:
                put(node, self.grad_field, copy.copy(start))
        else:
            number = self.grad(fresh)
            for node in nodes:
                self.set_grad(node, number)

    def _run_backward(self, root: Node, nodes: Sequence[Node], seed: bool) -> list[float]:
        assert self.backward
        if seed and not self.seeds:
            self.set_grad(root, 1.0)
        if self.pulls:
            return [as_number(self.backward(node)) or 0.0 for node in nodes]
        run = getattr(root, self.backward_name) if self.backward_name else self.backward
        result = call_backward(run, *([] if self.backward_name else [root]))
        if isinstance(result, Mapping) and not self.grad_field:  # it keeps nothing on a node
            by_node = {k if type(k) is int else id(k): grad for k, grad in result.items()}
            found = [by_node.get(id(node)) for node in nodes]
            return [self.data(x) if self.is_node(x) else as_number(x) or 0.0 for x in found]
        return [self.grad(node) for node in nodes]


def call_backward(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call it, and add a gradient of 1 for the root if it needs one more argument."""
    return function(*arguments, *[1.0] * (required(function) > len(arguments)))


def required(function: Callable[..., Any]) -> int:
    """How many arguments it must be given."""
    if code := getattr(function, "__code__", None):  # much quicker than a signature
        defaults = len(function.__defaults__ or ())
        return int(code.co_argcount - defaults - inspect.ismethod(function))
    return 0
