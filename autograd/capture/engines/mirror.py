"""Another engine's graph, mirrored as `Value`s so that every tool can read it.

A twin has the engine's own local derivatives, unless its operation is certainly one of our table
and the engine's rule gives other slopes. Then it has those of the table.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from autograd import ops
from autograd.capture.engines.dialect import Dialect, Unreadable
from autograd.capture.engines.discovery import OURS, reader_for
from autograd.capture.engines.fields import as_number, put, undisturbed
from autograd.capture.engines.gates import read_gates
from autograd.capture.engines.observing import Observation, Observer, run_rule
from autograd.capture.engines.plain_rules import PlainRules
from autograd.capture.engines.reader import Node, NoNumber, Reader
from autograd.capture.engines.recognition import Reading, named
from autograd.capture.engines.rewinding import Changes, holding, old_numbers
from autograd.capture.engines.snapshot import snapshot
from autograd.capture.engines.trying import trying
from autograd.capture.programs.births import Origin, Origins
from autograd.capture.programs.notebook import short_place
from autograd.capture.programs.recorder import Failure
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

    def require(self, edges: int) -> None:
        if edges > self.edges:
            raise ValueError(self.refusal)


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
        try:
            return _of_their_graph(reader, root, origins, limit if example is root else None)
        except NoNumber as error:
            raise _first_without_a_number(reader, example, origins or {}) or error from None


def _of_our_graph(root: Value, limit: Limit | None) -> Mirror:
    order = topological_order(root)
    if limit and sum(len(node.operands) for node in order) > limit.edges:
        limit.require(sum(v.op is not ops.LITERAL for node in order for v in node.operands))
    by_hand = any(map(_is_by_hand, order))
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


def _of_their_graph(
    reader: Reader, root: Any, origins: Origins | None, limit: Limit | None
) -> Mirror:
    if origins is not None:
        return _Builder(reader, origins, limit=limit).build(root)
    if limit:  # a graph that is too large is refused before the slow searches below
        _Builder(reader, None, limit=limit).twins_from_the_root(root)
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


class _Met(NamedTuple):
    """A node that has its twin, but is not yet connected."""

    node: Node
    twin: Value
    operands: Sequence[Node]
    twins: list[Value]  # of the operands, once they have been met too


class _Builder:
    """Builds a mirror in two rounds: a twin for every node, and then each twin's edges."""

    def __init__(
        self,
        reader: Reader,
        origins: Origins | None,
        held: dict[int, list[Holder]] | None = None,
        limit: Limit | None = None,
    ) -> None:
        self.reader, self.origins = reader, origins or {}
        self.held, self.limit = held, limit
        self.twins: dict[int, Value] = {}  # by the node's `id`
        self.originals: dict[Value, Node] = {}
        self.origin_of: dict[Value, Origin] = {}
        self.met: list[_Met] = []
        self.explored = 0  # so many of those have twins for their operands
        self.observed: list[Observation] = []
        self.undeclared: list[tuple[Node, Node]] = []
        self.mixed: list[Node] = []
        reader.look_around()

    def build(self, root: Any) -> Mirror:
        reader = self.reader
        used_up = not reader.repeatable and bool(reader.grad(root))
        self.observer = Observer(reader, runs_rules=not used_up)
        self.plain_rules = None if used_up else PlainRules(reader)
        if reader.tape and reader.looks_up and not reader.tape.entries() and reader.grad(root):
            raise ValueError("this engine has cleared its tape. Use this tool before backward()")
        top = self.failed(root) if isinstance(root, Failure) else self.twins_from_the_root(root)
        for each in self.met:  # which grows if a rule has operands that its node does not list
            self.connect(*each)
        originals = self.originals
        originals[top] = root
        read_gates(list(originals), self.kind_of_product)
        order = topological_order(top)
        require_no_cycle(order)
        hidden = [node for twin, node in originals.items() if twin.op is ops.LITERAL]
        nodes = [originals[twin] for twin in order]
        origins = [*map(self.origin_of.get, order)] if self.origins else []
        found = self.observed, self.undeclared, hidden, used_up, origins, self.held
        return Mirror(nodes, order, reader, *found, mixed=self.mixed, cut_off=self.cut_off())

    def kind_of_product(self, product: Value, factor: Value) -> Hashable:
        """Products with a plain number are of one kind if it is a bool, or if they share a line."""
        node = self.originals.get(factor)
        if type(getattr(node, self.reader.data_field, None)) is bool and self.may_be_wrapped(node):
            return bool
        origin = self.origin_of.get(product)
        return origin[:2] if origin and factor.op is ops.LITERAL else None

    def cut_off(self) -> list[tuple[Node, str]]:
        """The nodes that a method made in a call that linked nothing, or changed in place."""
        origin_of, originals = self.origin_of, self.originals
        linking = {
            origin_of[v].call for _, v, operands, _ in self.met if operands and v in origin_of
        }
        found = [
            (originals[twin], at.method)
            for twin, at in origin_of.items()
            if at.method and at.call not in linking and self.reader.is_leaf(originals[twin])
        ]
        return found + [(originals[v], at.in_place) for v, at in origin_of.items() if at.in_place]

    def twins_from_the_root(self, root: Node) -> Value:
        """The root is differentiated even if the engine has marked it as a constant."""
        if (top := self.twin(root)).op is ops.LITERAL:
            top.op = ops.LEAF
        return self.twins_behind(root)

    def twins_behind(self, node: Node) -> Value:
        """The node's twin. All nodes behind it get theirs too, unless they pass the limit."""
        twin, edges = self.twin(node), 0
        while self.explored < len(self.met):
            _, user, operands, twins = self.met[self.explored]
            self.explored += 1
            if user.op is ops.LITERAL:
                continue
            for operand in operands:
                twins.append(each := self.twin(operand))
                edges += each.op is not ops.LITERAL
            if self.limit:
                self.limit.require(edges)
        return twin

    def twin(self, node: Node) -> Value:
        """The `Value` that stands for a node. It has no operands until `connect` gives it them."""
        if (twin := self.twins.get(key := id(node))) is not None:
            return twin
        if isinstance(node, Value):
            twin = _copy_of(node)
            operands = self.reader.operands(node) if _is_by_hand(node) else node.operands
        else:
            operands = self.reader.operands(node)
            twin = self.new_twin(node, key, is_leaf=not operands)
        self.twins[key], self.originals[twin] = twin, node
        self.met.append(_Met(node, twin, operands, []))
        return twin

    def new_twin(self, node: Node, key: int, is_leaf: bool) -> Value:
        reader, origin = self.reader, self.origins.get(key)
        holder = next(iter(self.held.get(key, ())), None) if self.held else None
        twin = literal(reader.data(node))
        if label := reader.label(node) or (holder and holder.path):
            twin.label = label
        if origin:
            self.origin_of[twin] = origin
            set_origin(twin, origin.code, origin.offset)
        else:
            set_origin(twin, holder and holder.variable.assigned)
        wraps_a_number = is_leaf and origin and origin.method.startswith("__")
        if not (wraps_a_number or reader.is_constant(node)):
            twin.op = ops.LEAF
        return twin

    def connect(
        self, node: Node, twin: Value, operands: Sequence[Node], twins: list[Value]
    ) -> None:
        if isinstance(node, Value) and not _is_by_hand(node):
            twin.operands = tuple(twins)
            return
        if twin.op is ops.LITERAL:
            return
        passed = self.plain_rules.passed(node, operands) if self.plain_rules else None
        if passed is None and (hidden := self.hidden_operands(node, operands)):
            operands, twins = [*operands, *hidden], [*twins, *map(self.twins_behind, hidden)]
        if not operands:
            return
        origin = self.origin_of.get(twin)
        method = origin.method if origin else ""
        seen = self.observer.observe(node, operands, method, self.may_be_wrapped, passed)
        self.observed.append(seen)
        is_explained = seen.reading and not seen.reading.guessed
        if not is_explained and self.observer.has_changed_operand(seen):
            self.mixed.append(node)
        for n in seen.constants:
            twins[n].op = ops.LITERAL
        if seen.reading:
            _fill_in(twin, twins, seen, seen.reading)
        else:
            _fill_in_unknown(twin, twins, seen, self.reader.symbol(node) or method.strip("_"))

    def may_be_wrapped(self, node: Node) -> bool:
        twin = self.twins[id(node)]
        nameless = not (twin.label or id(node) in self.origins)
        return twin.op is ops.LITERAL or (nameless and self.reader.is_leaf(node))

    def hidden_operands(self, node: Node, operands: Sequence[Node]) -> list[Node]:
        """Nodes that get a gradient from this one, although it does not list them."""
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
            self.twins_behind(each) if self.reader.is_node(each) else literal(as_number(each))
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


def _is_by_hand(node: Value) -> bool:
    """Whether it was built in micrograd's way, so that its rule is a closure or is missing."""
    return node.op.by_hand or bool(node.operands and not node.partials)


def _copy_of(node: Value) -> Value:
    twin = object.__new__(Value)
    for name, held in attributes_of(node).items():
        put(twin, name, copy.copy(held) if isinstance(held, list) else held)
    return twin


def _fill_in_unknown(twin: Value, operands: list[Value], seen: Observation, name: str) -> None:
    """For an operation that our table lacks, the engine's own slopes are all that there is."""
    twin.op, twin.operands, found = ops.Op(name), tuple(operands), seen.passed
    if seen.error:
        found = [math.nan if seen.failed else math.inf] * len(operands)
    has_no_rule = isinstance(seen.node, Value) and not seen.node.op.by_hand
    twin.partials = () if has_no_rule else tuple(found or ())


def _fill_in(twin: Value, operands: list[Value], seen: Observation, reading: Reading) -> None:
    arguments, twin.op = reading.arguments, reading.op
    found = None if seen.differs else seen.passed
    if found and len(found) == 2 and arguments == (0, 1):  # the usual case
        twin.operands, twin.partials = tuple(operands), tuple(found)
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
        nodes = list(reader.behind(root).values())
        with undisturbed(reader.family):
            numbers = [*map(reader.data, nodes), *reader.gradients(root, nodes)]
        if all(map(math.isfinite, numbers)):
            return [(node, x) for node, x in zip(nodes, numbers) if reader.is_leaf(node)]
    return None
