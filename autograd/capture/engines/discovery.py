"""Finding an engine's dialect by experiment.

We make leaves with known numbers, multiply and add them, and look where things turn up: which
field holds the number, which one the operands, and which call makes a gradient move. Names only
decide what is tried first, and what is assumed when an engine is too broken to show anything.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import operator
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from types import FunctionType
from typing import Any

from autograd.capture.engines.derivatives import (
    LIKE_BACKWARD,
    A,
    B,
    C,
    Combine,
    describe_backward,
    find_derivatives,
    free_functions,
    unlikely,
    with_defaults,
)
from autograd.capture.engines.dialect import Dialect, Unreadable
from autograd.capture.engines.fields import (
    as_number,
    captured,
    codes_in,
    contents,
    methods_of,
    shared_lists,
    undisturbed,
)
from autograd.capture.engines.reader import DUCK, Node, Reader, required
from autograd.capture.engines.tape import tape_that_ends_with
from autograd.capture.engines.trying import trying
from autograd.engine import Value
from autograd.support.objects import attributes_of

_KEPT = [(A, B), (int(A), int(B))]  # a class that wrongly drops fractions keeps the second pair
ARITHMETIC = ("__mul__", "__add__", "mul", "add", "multiply")
OURS = Reader(Value, Value, "data", "grad", "_op", operand_fields=["operands"], step="_backward")
OURS.backward, OURS.backward_name = Value.backward, "backward"
OURS.list_operands = operator.attrgetter("operands")


def reader_for(thing: Any, dialect: Dialect | None = None) -> Reader:
    """A reader for a node or a class of nodes. If a part is not found, raises `Unreadable`."""
    cls = thing if isinstance(thing, type) else type(thing)
    if issubclass(cls, Value):
        return OURS
    own = getattr(cls, "dialect", None)
    dialect = dialect or (own if isinstance(own, Dialect) else Dialect())
    family = family_of(cls)
    start = cls if thing is cls else family
    # In a notebook, methods and functions are added and replaced as the work goes on.
    functions = (*methods_of(start).values(), *free_functions(family), *_subclasses(start))
    reader = replace(_by_experiment(start, family, dialect, functions))
    if thing is not cls:
        _by_example(reader, thing)
    elif not reader.leaf:
        what = "how to make one that holds a given number"
        if inspect.getattr_static(cls, "__init__") is object.__init__:
            what += ", as it has no __init__ (with two underscores on each side)"
        raise Unreadable(cls, what, "leaf")
    return reader


def family_of(cls: type) -> type:
    """The most basic class with arithmetic: an engine may have a subclass for each operation."""
    own = [base for base in cls.__mro__ if base.__module__ not in sys.stdlib_module_names]
    with_arithmetic = [base for base in own if not vars(base).keys().isdisjoint(ARITHMETIC)]
    return (with_arithmetic or [base for base in own if "__init__" in vars(base)] or [cls])[-1]


@functools.lru_cache(maxsize=16)
def _by_experiment(cls: type, family: type, dialect: Dialect, functions: object) -> Reader:
    """Try ways to make a leaf until one gets a gradient: it may need `requires_grad` or a subclass.

    `functions` is not used here: it makes the cache forget a class whose code has changed.
    """
    with undisturbed(cls):
        kinds = [(kind, switch) for kind in (cls, *_subclasses(cls)) for switch in _switches(kind)]
        first = None
        for kind, switch in kinds:
            reader, works = _experiment(kind, family, dialect, switch)
            first = first or reader
            if works:
                has_plain_leaves = first.leaf and type(first.leaf(A)) is cls
                reader.constant_class = cls if kind is not cls and has_plain_leaves else None
                return reader
    assert first
    return first


def _switches(cls: type) -> list[dict[str, bool]]:
    """Keyword arguments to try for a leaf, such as `requires_grad=True`, the likeliest first."""
    with contextlib.suppress(ValueError, TypeError):
        parameters = inspect.signature(cls).parameters.items()
        off = sorted((name for name, p in parameters if p.default is False), key=unlikely)
        likely = [{name: True} for name in off if not unlikely(name)]
        return [*likely, {}, *({name: True} for name in off if unlikely(name))]
    return [{}]


def _experiment(
    cls: type, family: type, dialect: Dialect, switch: dict[str, bool]
) -> tuple[Reader, bool]:
    """Make a reader, and say whether any gradient was seen to move."""
    reader = Reader(family, dialect.leaf, dialect.data or "", dialect.grad or "", dialect.op or "")
    reader.list_operands, reader.stored = map(
        _getter, (dialect.operands, dialect.local_derivatives)
    )
    reader.step = dialect.step or ""
    if isinstance(dialect.backward, str):
        reader.backward_name, reader.backward = dialect.backward, getattr(cls, dialect.backward)
    else:
        reader.backward = dialect.backward
    if not _find_leaf(reader, cls, switch):
        return reader, False
    ways = list(_ways_to_combine(reader))
    for combine in ways:
        _find_graph(reader, combine)
    for combine in ways:
        if not (reader.backward and reader.grad_field):
            find_derivatives(reader, combine)
    assert reader.leaf
    _by_name(reader, reader.leaf(A))
    if not ways:
        return reader, False
    if reader.backward:
        _require_a_readable_gradient(reader, ways[0])
        describe_backward(reader, ways[0])
    with trying():
        root = ways[0](a := reader.leaf(A), b := reader.leaf(B))
        moved = (
            reader.gradients(root, [a, b, root]) if reader.backward else reader.passed(root, [a, b])
        )
        return reader, any(moved[:2])
    return reader, False


def _require_a_readable_gradient(reader: Reader, combine: Combine) -> None:
    """A pass that runs may keep its gradients in objects of its own. We would read those as 0."""
    assert reader.leaf
    held = None
    with trying():
        root = combine(a := reader.leaf(A), reader.leaf(B))
        reader.gradients(root, [root], keep=True)
        held = getattr(a, reader.grad_field, None)
    is_known_kind = held is None or isinstance(held, list) or reader.is_node(held)
    if not is_known_kind and as_number(held) is None:
        what = f"a number in its .{reader.grad_field}, which holds a {type(held).__name__}"
        raise Unreadable(reader.family, what, "grad")


def _getter(given: Any) -> Any:
    return operator.attrgetter(given) if isinstance(given, str) else given


def _find_leaf(reader: Reader, cls: type, switch: dict[str, bool]) -> bool:
    """How to make a leaf, and where it keeps its number."""
    if cls.__module__ in sys.stdlib_module_names:
        return False
    kinds = [cls, *sorted(_subclasses(cls), key=lambda kind: "const" in kind.__name__.lower())]
    for leaf in (
        [reader.leaf] if reader.leaf else (way for k in kinds for way in _ways_to_make(k, switch))
    ):
        with trying():
            a, b = leaf(A), leaf(B)
            for name in [reader.data_field] if reader.data_field else attributes_of(a):
                if (as_number(getattr(a, name)), as_number(getattr(b, name))) in _KEPT:
                    reader.leaf, reader.data_field = leaf, name
                    if "label" not in attributes_of(a) and getattr(a, "name", 0) == getattr(
                        b, "name", 1
                    ):
                        reader.name_field = "" if a.name else "name"
                    return True
    return False


def _subclasses(cls: Any) -> list[type]:
    return [each for child in cls.__subclasses__() for each in (child, *_subclasses(child))]


def _ways_to_make(cls: type, switch: dict[str, bool]) -> list[Callable[[float], Node]]:
    make = functools.partial(cls, **switch)
    return [make, lambda x: make(x, "x"), lambda x: make("x", x), lambda x: make(_in_an_array(x))]


def _in_an_array(x: float) -> Any:
    """For a class that takes only arrays. It has then made its module load NumPy."""
    return sys.modules["numpy"].atleast_1d(x) if "numpy" in sys.modules else x


def _ways_to_combine(reader: Reader) -> Iterator[Combine]:
    assert reader.leaf
    for name in ARITHMETIC:

        def combine(a: Node, b: Node, name: str = name) -> Node:
            return getattr(a, name)(b)

        with trying():
            a = reader.leaf(A)
            if reader.is_node(out := combine(a, reader.leaf(B))) and out is not a:
                yield combine


def _find_graph(reader: Reader, combine: Combine) -> None:
    """Where a result keeps its operands, its operation's name, and any local derivatives."""
    assert reader.leaf
    a, b, unused = reader.leaf(A), reader.leaf(B), reader.leaf(A)
    before = attributes_of(a)
    out = combine(a, b)
    reader.known_fields |= {*with_defaults(a), *attributes_of(a), *attributes_of(out)}

    _find_tape(reader, out)
    for name, held in attributes_of(a).items():
        if held is not before.get(name) or _holds(reader, held, out):
            reader.user_fields.add(name)
    _sort_fields(reader, combine, out, before, (a, b))
    if not (reader.operand_fields or reader.list_operands):
        _find_indirect_operands(reader, out, a, b)
    if not reader.stored:
        _find_stored_derivatives(reader, out, unused)


def _holds(reader: Reader, held: Any, *nodes: Node) -> bool:
    return any(x is node for x in contents(held, reader.is_node) for node in nodes)


def _find_tape(reader: Reader, out: Node) -> None:
    tapes = (tape_that_ends_with(out, get, reader.is_node) for get in shared_lists(reader.family))
    reader.tape = reader.tape or next(filter(None, tapes), None)
    if reader.tape:  # the user's own entries must not take part. They are put back afterwards
        last = reader.tape.entries()[-1]
        reader.tape.entries().clear()
        reader.tape.entries().append(last)


def _sort_fields(
    reader: Reader,
    combine: Combine,
    out: Node,
    of_a_leaf: dict[str, Any],
    operands: tuple[Node, Node],
) -> None:
    """Which fields of a result hold its operands, its operation's name, and its switches."""
    assert reader.leaf
    for name, held in attributes_of(out).items():
        if _holds(reader, held, *operands) and name not in reader.operand_fields:
            reader.operand_fields.append(name)
        elif isinstance(held, str) and held != of_a_leaf.get(name) and not reader.op_field:
            again = getattr(combine(reader.leaf(C), reader.leaf(A)), name)
            reader.op_field = name if again == held and name not in ("label", "name") else ""
        if of_a_leaf.get(name) is True and held is True:
            reader.flags.append(name)
    # Where even a leaf has a record of its history, as in MiniTorch, a node without is a constant.
    reader.flags += [
        n
        for n in reader.operand_fields
        if attributes_of(of_a_leaf.get(n)) and n not in reader.flags
    ]


def _find_indirect_operands(reader: Reader, out: Node, a: Node, b: Node) -> None:
    """No field holds the operands. A function may, or else the operands point at the result."""
    for name, held in attributes_of(out).items():
        if isinstance(held, FunctionType) and _holds(reader, captured(held, reader.is_node), a, b):
            reader.list_operands = _operands_in_function(reader, name, held, a)
    reader.points_forward = not reader.list_operands and any(
        _holds(reader, getattr(a, name), out) for name in reader.user_fields
    )


def _find_stored_derivatives(reader: Reader, out: Node, leaf: Node) -> None:
    """Look for a place where `out` has the derivatives of a product or a sum, and a leaf none."""
    reader.look_around()
    places: list[Callable[[Node], list[Any]]] = [reader.items]
    places += [functools.partial(_items_of, reader, name) for name in attributes_of(out)]
    for place in places:
        with trying():
            # A tensor of one number looks like an array of one.
            items = (each for each in place(out) if not reader.is_node(each))
            numbers = [x for x in map(as_number, items) if x is not None]
            if sorted(numbers) in ([B, A], [1, 1]) and not place(leaf):
                reader.stored = place if _acts_as_derivative(reader, place) else None


def _items_of(reader: Reader, name: str, node: Node) -> list[Any]:
    held = getattr(node, name, None)
    return [] if held is None else contents(held, reader.is_node)


def _acts_as_derivative(reader: Reader, place: Callable[[Node], list[Any]]) -> bool:
    """Try a sum too, since saved operands look just like the derivatives of a product."""
    assert reader.leaf
    a, b = reader.leaf(A), reader.leaf(B)
    out = a + b if hasattr(a, "__add__") else a * b
    reader.look_around()
    numbers = [x for x in map(as_number, place(out)) if x is not None]
    return len(numbers) == 2 and numbers != [A, B]


def _operands_in_function(
    reader: Reader, name: str, example: FunctionType, operand: Node
) -> Callable[[Node], Any]:
    """A way to get the operands from a function that returns them, or that closes over them."""
    with trying():
        if any(x is operand for x in contents(example(), reader.is_node)):
            return lambda node: getattr(node, name)() if getattr(node, name) else ()
    return lambda node: captured(getattr(node, name), reader.is_node)


def _by_name(reader: Reader, node: Node) -> None:
    """What no experiment showed, perhaps because of a bug, is taken from the usual names."""
    state = with_defaults(node)
    reader.grad_field = reader.grad_field or _gradient_by_name(reader, node)
    if not reader.is_connected:
        reader.operand_fields = [n for n in state if re.fullmatch("_?(prev|children|parents)", n)]
    if not reader.op_field and isinstance(state.get("_op"), str):
        reader.op_field = "_op"
    has_closure = callable(getattr(node, "_backward", None))
    if has_closure and not reader.has_rules and "_backward" not in methods_of(type(node)):
        reader.step = "_backward"
    reader.step = reader.step if reader.grad_field else ""  # a step needs a gradient to move
    for name, method in methods_of(type(node)).items():
        named = LIKE_BACKWARD.fullmatch(name) and name != reader.step
        if named and not reader.backward and not _is_stub(method) and required(method) <= 2:
            reader.backward, reader.backward_name = method, name


def _gradient_by_name(reader: Reader, node: Node) -> str:
    if reader.backward and not reader.backward_name:
        return ""  # a free function has returned the gradients, and keeps none on the nodes
    state = with_defaults(node)
    likely = (name for name, held in state.items() if not (unlikely(name) or callable(held)))
    numbers = (n for n in likely if state[n] is None or not isinstance(state[n], bool | tuple))
    has_grad = not callable(getattr(node, "grad", print))
    return "grad" if has_grad else next(numbers, "")


def _number_by_name(node: Node) -> str:
    for name in ("data", "value", "val"):
        if as_number(getattr(node, name, None)) is not None:
            return name
    raise Unreadable(type(node), "the attribute that holds its number", "data")


def _by_example(reader: Reader, node: Node) -> None:
    """Fill the gaps from one of the user's own nodes, since we cannot always make our own."""
    state = attributes_of(node)
    reader.by_duck = all(hasattr(node, name) for name in DUCK)
    if reader.by_duck and not (reader.operand_fields or reader.list_operands):
        reader.operand_fields = ["_prev"]
    reader.data_field = reader.data_field or _number_by_name(node)
    if not reader.is_connected:
        holding = (n for n in state if any(map(reader.is_node, contents(state[n], reader.is_node))))
        reader.operand_fields = [name for name in holding if name != reader.data_field]
        reader.known_fields = set(state)
    if not (reader.step or reader.stored or reader.backward):
        closures = (n for n in state if any(x is node for x in captured(state[n], reader.is_node)))
        reader.step = next(closures, "")
    _by_name(reader, node)
    if not reader.is_connected:
        raise Unreadable(type(node), "the nodes that it was computed from", "operands")


def _is_stub(function: FunctionType) -> bool:
    """Whether the function is not written yet: it does nothing, or says that it is not."""
    names = {name for code in codes_in(function.__code__) for name in code.co_names}
    return not names or "NotImplementedError" in names
