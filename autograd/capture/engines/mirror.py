"""Another engine's graph, mirrored as `Value`s so that every tool can read it.

A twin has the engine's own local derivatives, unless its operation is certainly one of our table
and the engine's rule gives other slopes. Then it has those of the table.
"""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from autograd import ops
from autograd.capture.engines.dialect import Dialect, Unreadable
from autograd.capture.engines.discovery import OURS, reader_for
from autograd.capture.engines.fields import as_number, put, undisturbed
from autograd.capture.engines.gates import read_gates
from autograd.capture.engines.observing import Observation, Observer, run_rule
from autograd.capture.engines.reader import Node, NoNumber, Reader
from autograd.capture.engines.recognition import named
from autograd.capture.engines.rewinding import Changes, holding, old_numbers
from autograd.capture.engines.snapshot import snapshot
from autograd.capture.engines.trying import trying
from autograd.capture.programs.notebook import short_place
from autograd.capture.programs.recorder import Failure, Origin, Origins
from autograd.capture.programs.variables import Holder, Variables
from autograd.engine import Value, apply, literal, topological_order
from autograd.interop.arrays import is_array
from autograd.interop.by_hand import require_no_cycle
from autograd.origin import position, set_origin
from autograd.support.objects import attributes_of

_UNTIDY = -1000  # code that has hidden one operand is searched in full for this many more nodes


@dataclass
class Mirror:
    nodes: list[Node]  # the user's own, each after its operands
    values: list[Value]  # the twin of each
    reader: Reader = field(default_factory=lambda: OURS)
    observed: list[Observation] = field(default_factory=list)  # nodes with hand-written rules
    undeclared: list[tuple[Node, Node]] = field(default_factory=list)  # a node, a hidden operand
    hidden: list[Node] = field(default_factory=list)  # the engine's nodes that are literals here
    used_up: bool = False  # its backward pass has run, and cannot run twice
    origins: list[Origin | None] = field(default_factory=list)  # if a recorder saw another engine
    held: dict[int, list[Holder]] | None = None  # by `id`, if the variables have been searched
    rewound: Changes = ()  # leaves that have been updated since, with the numbers that they had
    mixed: Sequence[Node] = ()  # nodes with an updated operand whose old number is not known
    # False for a graph of our own, unless a hand-written rule in it cannot be followed as it is.
    foreign: bool = True
    # Nodes that a method gave back without linking them to its arguments, each with that method.
    cut_off: Sequence[tuple[Node, str]] = ()


class Limit(NamedTuple):
    edges: int
    refusal: str


def mirror(
    root: Any,
    origins: Origins | None = None,
    dialect: Dialect | None = None,
    limit: Limit | None = None,
) -> Mirror:
    if is_array(root):
        root = root.as_root()
    if isinstance(root, Value):
        return _of_our_graph(root, limit)
    example = root.nodes[0] if isinstance(root, Failure) else root
    if (
        as_number(example) is not None
        or not (attributes_of(example) or hasattr(example, "_prev"))
        or isinstance(example, type)
    ):
        raise TypeError(
            "expected the root of a graph (a Value, or a node of your own engine), "
            f"got {type(root).__name__} {root!r:.60}"
        )
    reader = reader_for(example, dialect)
    with undisturbed(reader.family):
        if limit and example is root:  # before every rule is run, which is slow
            reader.look_around()
            _refuse_above(limit, root, lambda node: _without_numbers(reader, node, origins))
        try:
            return _of_their_graph(reader, root, origins)
        except NoNumber as error:
            raise _first_without_a_number(reader, example, origins or {}) or error from None


def _of_our_graph(root: Value, limit: Limit | None) -> Mirror:
    order = topological_order(root)
    if limit and sum(len(node.operands) for node in order) > limit.edges:
        _refuse_above(limit, root, lambda node: _without_literals(node.operands))
    by_hand = [v for v in order if v.op.by_hand or (v.operands and not v.partials)]
    if by_hand:
        require_no_cycle(order)
    then = snapshot(order)
    own = Mirror(then.nodes, then.twins, rewound=then.rewound, mixed=then.mixed, foreign=False)
    if not by_hand:
        return own
    with holding(OURS, then.rewound):
        built = _Builder(OURS, {}).build(root)
        if built.undeclared or not all(map(_can_be_followed, built.observed)):
            return replace(built, rewound=then.rewound)
    return replace(own, observed=built.observed)


def _can_be_followed(seen: Observation) -> bool:
    """Whether a closure fits our table, and leaves gradients alone when 0 comes from upstream."""
    if seen.differs or seen.failed:
        return False
    with trying():
        after = run_rule(OURS, seen.node, seen.operands, upstream=0.0, start=1.0)
        return all(x == 1 for x in after if math.isfinite(x))
    return True


def _of_their_graph(reader: Reader, root: Any, origins: Origins | None) -> Mirror:
    if origins is not None:
        return _Builder(reader, origins).build(root)
    nodes = reader.behind(root)
    held = Variables().holding(reader.family, nodes, root)
    changes = old_numbers(reader, list(nodes.values()), held) if reader.grad(root) else ()
    with holding(reader, changes):
        return replace(_Builder(reader, None, held).build(root), rewound=changes)


def _first_without_a_number(reader: Reader, root: Node, origins: Origins) -> NoNumber | None:
    """The error for the first node that holds no number, since the later ones follow from it."""
    for node in reader.in_order(root):
        try:
            reader.data(node)
        except NoNumber as error:
            origin = origins.get(id(node))
            at = origin and position(origin.code, origin.offset)
            place = f". It was made at {short_place(at.file, at.line)}" if at else ""
            return NoNumber(f"{error}{place}", error.op)
    return None


def _refuse_above(limit: Limit, root: Node, operands_of: Callable[[Node], list[Node]]) -> None:
    found, seen, edges = [root], {id(root)}, 0
    for node in found:
        for operand in operands_of(node):
            edges += 1
            if id(operand) not in seen:
                seen.add(id(operand))
                found.append(operand)
        if edges > limit.edges:
            raise ValueError(limit.refusal)


def _without_literals(operands: Sequence[Value]) -> list[Value]:
    return [operand for operand in operands if operand.op is not ops.LITERAL]


def _without_numbers(reader: Reader, node: Node, origins: Origins | None) -> list[Node]:
    operands = filter(reader.is_node, reader.items(node))
    return [each for each in operands if not _is_number(reader, each, origins or {})]


def _is_number(reader: Reader, node: Node, origins: Origins) -> bool:
    """Whether it only wraps a plain number in an expression, or is marked as a constant."""
    origin = origins.get(id(node))
    wrapped = origin and origin.method.startswith("__") and reader.is_leaf(node)
    return bool(wrapped) or reader.is_constant(node)


class _Builder:
    def __init__(
        self, reader: Reader, origins: Origins | None, held: dict[int, list[Holder]] | None = None
    ) -> None:
        self.reader, self.origins = reader, origins or {}
        self.held = held
        self.twins: dict[int, Value] = {}
        self.nodes: list[Node] = []
        self.observed: list[Observation] = []
        self.undeclared: list[tuple[Node, Node]] = []
        self.mixed: list[Node] = []

    def build(self, root: Any) -> Mirror:
        reader = self.reader
        used_up = not reader.repeatable and bool(reader.grad(root))
        self.observer = Observer(reader, runs_rules=not used_up)
        reader.look_around()
        if reader.tape and reader.looks_up and not reader.tape.entries() and reader.grad(root):
            raise ValueError("this engine has cleared its tape. Use this tool before backward()")
        top = self.failed(root) if isinstance(root, Failure) else self.twin(root)
        if top.op is ops.LITERAL:
            top.op = ops.LEAF
        for node in self.nodes:  # which grows as operands are met
            self.connect(node)
        originals = {self.twins[id(node)]: node for node in self.nodes} | {top: root}
        read_gates(list(originals), functools.partial(self.kind_of_product, originals))
        order = topological_order(top)
        require_no_cycle(order)
        hidden = [node for twin, node in originals.items() if twin.op is ops.LITERAL]
        nodes = [originals[twin] for twin in order]
        origins = [self.origins.get(id(node)) for node in nodes] if self.origins else []
        found = self.observed, self.undeclared, hidden, used_up, origins, self.held
        return Mirror(nodes, order, reader, *found, mixed=self.mixed, cut_off=self.cut_off())

    def kind_of_product(
        self, originals: dict[Value, Node], product: Value, factor: Value
    ) -> Hashable:
        """Products with a plain number are of one kind if it is a bool, or if they share a line."""
        node = originals.get(factor)
        if type(getattr(node, self.reader.data_field, None)) is bool and self.may_be_wrapped(node):
            return bool
        origin = self.origins.get(id(originals[product]))
        return origin[:2] if origin and factor.op is ops.LITERAL else None

    def cut_off(self) -> list[tuple[Node, str]]:
        """The nodes that a method made in a call that linked nothing, or changed in place."""
        made = [(node, at) for node in self.nodes if (at := self.origins.get(id(node)))]
        calls_that_link = {origin.call for node, origin in made if not self.reader.is_leaf(node)}
        found = [(v, at.method) for v, at in made if at.method and at.call not in calls_that_link]
        return found + [(node, origin.in_place) for node, origin in made if origin.in_place]

    def twin(self, node: Node) -> Value:
        """The `Value` that stands for a node. It has no operands until `connect` gives it them."""
        if (key := id(node)) in self.twins:
            return self.twins[key]
        self.nodes.append(node)
        if isinstance(node, Value):
            twin = self.twins[key] = object.__new__(Value)
            for name, held in attributes_of(node).items():
                put(twin, name, copy.copy(held) if isinstance(held, list) else held)
            return twin
        reader, origin = self.reader, self.origins.get(key)
        holder = next(iter(self.held.get(key, ())), None) if self.held else None
        label = reader.label(node) or (holder.path if holder else "")
        twin = self.twins[key] = Value(reader.data(node), label=label)
        set_origin(twin, *(origin[:2] if origin else (holder and holder.variable.assigned, 0)))
        if _is_number(reader, node, self.origins):
            twin.op = ops.LITERAL
        return twin

    def connect(self, node: Node) -> None:
        reader, twin = self.reader, self.twins[id(node)]
        if isinstance(node, Value) and not (
            node.op.by_hand or (node.operands and not node.partials)
        ):
            twin.operands = tuple(map(self.twin, node.operands))
            return
        if twin.op is ops.LITERAL:
            return
        operands = reader.operands(node)
        operands += self.hidden_operands(node, operands)
        if not operands:
            return
        twins = [self.twin(operand) for operand in operands]
        wrapped = [self.may_be_wrapped(operand) for operand in operands]
        origin = self.origins.get(id(node))
        method = origin.method if origin else ""
        self.observed.append(seen := self.observer.observe(node, operands, method, wrapped))
        is_explained = seen.reading and not seen.reading.guessed
        if not is_explained and self.observer.has_changed_operand(seen):
            self.mixed.append(node)
        for n in seen.constants:
            twins[n].op = ops.LITERAL
        _fill_in(twin, twins, seen, reader.symbol(node) or method.strip("_"))

    def may_be_wrapped(self, node: Node) -> bool:
        twin = self.twins[id(node)]
        nameless = not (twin.label or id(node) in self.origins)
        return twin.op is ops.LITERAL or (nameless and self.reader.is_leaf(node))

    def hidden_operands(self, node: Node, operands: Sequence[Node]) -> list[Node]:
        """Nodes that get a gradient from this one, although it does not list them."""
        if self.reader.keeps_to(node, operands):
            return []
        others = [v for v in self.reader.within_reach(node) if not any(v is u for u in operands)]
        if not others:
            return []
        with trying():
            found = [v for v, got in zip(others, self.reader.passed(node, others)) if got]
            step = getattr(node, self.reader.step or self.reader.backward_name)
            code = getattr(step, "__code__", None)
            self.reader.tidy[code] += _UNTIDY if found else 1
            self.undeclared += [(node, operand) for operand in found]
            return found
        return []

    def failed(self, failure: Failure) -> Value:
        """The node that the engine could not make, with the inf or NaN that it would have had."""
        arguments = [
            self.twin(each) if self.reader.is_node(each) else literal(as_number(each))
            for each in failure.arguments
        ]
        op = named(failure.method)
        if op and len(op.derivatives) == len(arguments):
            top = apply(op, tuple(arguments))
        else:
            top = Value(0.0, arguments, failure.method.strip("_"))
            top.partials = (math.nan,) * len(arguments)
        if math.isfinite(top.data):  # the result exists, so a step of their formula failed
            top.op = ops.Op(top.op.name)
            top.data = math.nan if isinstance(failure.error, ValueError) else math.inf
        set_origin(top, *failure.origin[:2])
        return top


def _fill_in(twin: Value, operands: list[Value], seen: Observation, name: str) -> None:
    reading, found = seen.reading, None if seen.differs else seen.passed
    if reading is None:
        twin.op, twin.operands = ops.Op(name), tuple(operands)
        if seen.error:
            found = [math.nan if seen.failed else math.inf] * len(operands)
        has_no_rule = isinstance(seen.node, Value) and not seen.node.op.by_hand
        twin.partials = () if has_no_rule else tuple(found or ())
        return
    arguments, twin.op = reading.arguments, reading.op
    if found and arguments in ((0, 1), (1, 0)) and {*map(type, arguments)} == {int}:
        a, b = map(int, arguments)  # the usual case: two different nodes, each with its slope
        twin.operands, twin.partials = (operands[a], operands[b]), (found[a], found[b])
        return
    true = reading.partials([operand.data for operand in operands], twin.data)
    once = [
        type(n) is int and [m for m in arguments if type(m) is int].count(n) == 1 for n in arguments
    ]
    twin.operands = tuple(operands[n] if type(n) is int else literal(n) for n in arguments)
    twin.partials = tuple(
        found[int(n)] if found and alone else local
        for n, local, alone in zip(arguments, true, once)
    )


def is_node(thing: object) -> bool:
    """Whether it could be a node of any engine."""
    if isinstance(thing, Value):
        return True
    try:
        return bool(attributes_of(thing)) and reader_for(thing).is_node(thing)
    except Unreadable:
        return False


def finite_leaves(root: Node) -> list[tuple[Node, float]] | None:
    """The leaves and their numbers, if another engine's own pass shows that all is finite.

    That is far quicker than a mirror. None says that it takes a mirror to tell.
    """
    with trying():
        reader = reader_for(root)
        if reader is OURS or not reader.backward or reader.revisits:
            return None
        nodes = reader.in_order(root)
        with undisturbed(reader.family):
            numbers = [*map(reader.data, nodes), *reader.gradients(root, nodes)]
        if all(map(math.isfinite, numbers)):
            return [(node, x) for node, x in zip(nodes, numbers) if reader.is_leaf(node)]
    return None
