"""The operations that a class has, each with the small cases to try it on."""

from __future__ import annotations

import dis
import inspect
import math
import operator
import re
from collections.abc import Callable, Collection, Iterator
from types import FunctionType
from typing import Any, NamedTuple

from autograd import ops
from autograd.capture.engines import lines
from autograd.capture.engines.derivatives import free_functions
from autograd.capture.engines.fields import captured, codes_in, contents, is_harmless, methods_of
from autograd.capture.engines.reader import Reader, required
from autograd.capture.engines.recognition import named
from autograd.capture.engines.trying import trying
from autograd.diagnosis.rules.blame import lines_of
from autograd.diagnosis.rules.fault import Case
from autograd.ops import Op
from autograd.origin import Position


class Operation(NamedTuple):
    name: str  # `*` for both `__mul__` and `__rmul__`
    method: Any  # a plain function
    cases: list[Case]
    certain: bool = True  # if False, it counts as an operation only if it behaves like one


_SPECIAL: dict[str, Any] = {
    f"__{side}{name}__": function
    for name in ("add", "sub", "mul", "truediv", "pow")
    for side in ("", "r")
    for function in [getattr(operator, name)]
} | {"__neg__": operator.neg, "__abs__": abs}
_IN_PLACE = {"__iadd__": ops.ADD, "__isub__": ops.SUB, "__imul__": ops.MUL, "__itruediv__": ops.DIV}
_OTHER_OPERATORS = {"__matmul__": "@", "__mod__": "%", "__floordiv__": "//"}
PRODUCTS = ("matmul", "mm")  # single numbers tell nothing about these
# Points on both sides of 0 and of ±1, at none of which a wrong rule is likely to be right by luck.
_ANYWHERE = (0.7, -0.4, 1.9, -2.3)
_SETTINGS = {2: (2,), 3: (-1, 1)}  # by a method's number of parameters: root(2), clamp(-1, 1)
_DOMAINS: dict[Op, tuple[float, ...]] = dict.fromkeys((ops.LOG, ops.SQRT), (2.5, 0.7, 1.9))
_DOMAINS |= dict.fromkeys((ops.ASIN, ops.ACOS, ops.LOG1P, ops.TAN), (0.7, -0.4))
_NOT_AN_OPERATION = re.compile(r"back|grad|deriv|draw|plot|show|save|print|^_(?!_)|[^_]_$")


def name_of(op: Op) -> str:
    return op.symbol if len(op.derivatives) == 2 and op.symbol else op.name


def is_reflected(name: str) -> bool:
    """Whether Python calls this method for a node on the right, as it does `__rsub__` in 1 - x."""
    return name in _SPECIAL and name.startswith("__r")


def operations_of(cls: type, reader: Reader, only: Collection[object] = ()) -> list[Operation]:
    """The class's operations, in the order in which a course builds them: operators first.

    With `only`, they are just those methods, and + and *.
    """
    methods = methods_of(cls)
    found = [
        operation
        for name, method in methods.items()
        if not only or method in only or name in ("__add__", "__mul__")
        if only or not _updates_a_weight(name, reader)
        if not _NOT_AN_OPERATION.search(name) and (operation := _of_a_method(name, methods, reader))
    ]
    for function in [] if only else free_functions(reader.family):
        op = named(function.__name__)
        if op and required(function) == len(op.derivatives) == 1 and op is not ops.SIGN:
            new = all(each.name != op.name for each in found)
            if new and is_harmless(function) and not _NOT_AN_OPERATION.search(function.__name__):
                cases = list(_cases(op, function, function.__name__, reflected=False))
                cases = [case._replace(text=f"{function.__name__}(x)") for case in cases]
                found.append(Operation(op.name, function, cases, certain=False))
    first = ["+", "*", "**", "neg", "-", "/"]
    return sorted(found, key=lambda each: [*first, each.name].index(each.name))


def _updates_a_weight(name: str, reader: Reader) -> bool:
    """Whether this is a -=, *= or /= that changes a node in place, for `w -= rate * w.grad`."""
    if name in _IN_PLACE and name != "__iadd__" and reader.leaf:
        with trying():
            return getattr(w := reader.leaf(3.0), name)(0.5) is w
    return False


def _of_a_method(name: str, methods: dict[str, FunctionType], reader: Reader) -> Operation | None:
    op, method = named(name), _inner(methods[name], name)
    if op and op is not ops.SIGN and (name in _SPECIAL or required(method) == len(op.derivatives)):
        call = _SPECIAL.get(name) or _method_call(name)
        cases = list(_cases(op, call, name, is_reflected(name)))
        # An `add` beside `__add__`, or a `log` that prints, may be something else altogether.
        twin = name not in _SPECIAL and any(named(each) is op for each in _SPECIAL.keys() & methods)
        prints = "print" in methods[name].__code__.co_names and not name.startswith("__")
        return Operation(name_of(op), method, cases, not (twin or prints))
    if name in _IN_PLACE and "__add__" in methods:
        return Operation(f"{_IN_PLACE[name].symbol}=", method, [_in_place(name)])
    if name[0] != "_" and name not in PRODUCTS and is_harmless(methods[name]):
        return Operation(name, methods[name], _forms(name, methods[name], reader), certain=False)
    return None


def _in_place(name: str) -> Case:
    def build(x: Any, y: Any) -> Any:
        return getattr(operator, name)(x + y, y)

    op: Any = _IN_PLACE[name]
    return Case(f"s {op.symbol}= y (with s = x + y)", build, (3.0, 5.0), op.value(8.0, 5.0))


def _forms(name: str, method: FunctionType, reader: Reader) -> list[Case]:
    """Cases for a method that we do not know. Its other parameters may be nodes or numbers."""

    def works(case: Case) -> bool:
        assert reader.leaf
        with trying():
            return math.isfinite(reader.data(case.build(*map(reader.leaf, case.point))))
        return False

    call, count = _method_call(name), required(method)
    if count != 1 and not _makes_nodes(method, reader):
        return []
    nodes = 3 if method.__code__.co_flags & inspect.CO_VARARGS else count
    text = f"x.{name}({', '.join('xyz'[1:nodes])})"
    cases = [Case(text, call, _ANYWHERE[n : n + nodes], None) for n in (0, 1)]
    if nodes in (2, 3) and all(map(works, cases)):
        return cases
    numbers = _SETTINGS.get(count, ())
    text = f"x.{name}({', '.join(map(str, numbers))})"
    return [
        *filter(works, (Case(text, lambda x: call(x, *numbers), (x,), None) for x in _ANYWHERE))
    ]


def left_untried(cls: type, reader: Reader, tried: list[Operation]) -> list[str]:
    """The names of the operators, methods and functions that make nodes but were not tried."""
    members = {name: held for base in cls.__mro__[::-1] for name, held in vars(base).items()}
    methods = {name: getattr(held, "__func__", held) for name, held in members.items()}
    # A function beside the class is an operation only if it gives a node its rule.
    home = getattr(methods.get("__init__"), "__globals__", None)
    beside = (f for f in free_functions(reader.family) if f.__globals__ is home)
    free = [f for f in beside if _attaches_a_rule(f, reader)]
    known = {each.method.__name__ for each in tried} | {reader.backward_name, reader.step}
    run = {at for each in tried for at in _lines_run_by(each, reader)}
    found = [symbol for name, symbol in _OTHER_OPERATORS.items() if name in methods]
    for name, function in ({f.__name__: f for f in free} | methods).items():
        if not isinstance(function, FunctionType) or name in known or name.startswith("_"):
            continue
        if not lines_of(function).isdisjoint(run):
            continue  # it is a helper, which was tried as a part of the operations that call it
        is_an_operation = _makes_nodes(function, reader) and not _NOT_AN_OPERATION.search(name)
        if (
            is_an_operation
            and function.__name__ not in known
            and not _links_nothing(function, reader)
        ):
            found.append(name)
    return found


def _lines_run_by(operation: Operation, reader: Reader) -> list[Position]:
    leaf = reader.leaf
    assert leaf
    return lines.watch(lambda: [c.build(*map(leaf, c.point)) for c in operation.cases[:1]])[0]


def _names_in(function: FunctionType) -> set[str]:
    codes = codes_in(function.__code__)
    return {name for code in codes for name in (*code.co_names, *code.co_freevars)}


def _makes_nodes(function: FunctionType, reader: Reader) -> bool:
    """Whether it reads a node's number, and calls the class itself or a private helper that does.

    A method that only combines other operations is right if they are, and needs no trial.
    """
    makers = {reader.family.__name__, "__class__", "type", "cls"}
    helpers = {
        n for n, f in methods_of(reader.family).items() if n[0] == "_" and makers & _names_in(f)
    }
    names = _names_in(function) | set(function.__code__.co_varnames[:1])
    return reader.data_field in names and bool(names & (makers | helpers))


def _attaches_a_rule(function: FunctionType, reader: Reader) -> bool:
    steps = (step for code in codes_in(function.__code__) for step in dis.get_instructions(code))
    return any(step.opname == "STORE_ATTR" and step.argval == reader.step for step in steps)


def _links_nothing(function: FunctionType, reader: Reader) -> bool:
    """Whether it gives only leaves or plain numbers, as `detach` and `item` do."""
    assert reader.leaf
    x, *others = map(reader.leaf, _ANYWHERE)
    count = required(function)
    for rest in (others[: count - 1], _SETTINGS.get(count, ())) if is_harmless(function) else ():
        with trying():
            results = filter(reader.is_node, contents(function(x, *rest), reader.is_node))
            reader.look_around()
            return all(map(reader.is_leaf, results))
    return False


def _method_call(name: str) -> Callable[..., Any]:
    return lambda node, *others: getattr(node, name)(*others)


def _inner(method: FunctionType, name: str) -> FunctionType:
    """The method itself, from inside any decorator."""
    inside = (each for each in captured(method, lambda _: False) if isinstance(each, FunctionType))
    return next((each for each in inside if each.__name__ == name), method)


def _cases(op: Op, call: Callable[..., Any], name: str, reflected: bool) -> Iterator[Case]:
    true: Any = op.value
    if len(op.derivatives) == 1:
        text = {"__neg__": "-x", "__abs__": "abs(x)"}.get(name, f"x.{name}()")
        yield from (Case(text, call, (x,), true(x)) for x in _DOMAINS.get(op, _ANYWHERE))
        return

    def written(a: object, b: object) -> str:
        return f"{a} {op.symbol} {b}" if name in _SPECIAL else f"{a}.{name}({b})"

    def with_number(k: float, x: float) -> Case:
        if reflected:  # a method such as __rmul__ exists only to take plain numbers
            return Case(written(k, "x"), lambda x: call(k, x), (x,), true(k, x), type(k) is int)
        return Case(written("x", k), lambda x: call(x, k), (x,), true(x, k), optional=True)

    if reflected:
        yield from (with_number(k, x) for k, x in [(5, 3.0), (5.0, 3.0), (0.5, -1.5)])
    elif op is ops.POW:
        powers = [(3, 2.0), (2, -1.5), (-1, 4.0), (0.5, 2.5), (3.0, 0.7), (2, 0.0), (-2, -0.8)]
        yield from (with_number(k, x) for k, x in powers)
        yield Case(written("x", "y"), call, (2.0, 3.0), 8.0, optional=True)
        yield Case(written("x", "y"), call, (1.5, -0.7), math.pow(1.5, -0.7), optional=True)
    else:
        points = [(3.0, 5.0), (-1.5, 0.7), (0.4, -2.5)] + [(0.0, 2.0)] * (op is ops.MUL)
        yield from (Case(written("x", "y"), call, point, true(*point)) for point in points)
        yield from (with_number(k, x) for k, x in [(5, 3.0), (-0.5, 1.5)])
        if not op.gate:
            yield Case(written("x", "x"), lambda x: call(x, x), (3.0,), true(3.0, 3.0))
