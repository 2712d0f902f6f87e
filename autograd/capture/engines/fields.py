"""Finding nodes in an engine's objects and closures, and leaving them as they were."""

from __future__ import annotations

import contextlib
import functools
import io
import itertools
import math
import operator
import random
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from autograd.interop.floats import is_number
from autograd.support.objects import attributes_of, closure_values, items_of, own_dict, slots_of

CONTAINERS = (list, set, dict, deque)
COLLECTIONS = (list, tuple, set, frozenset, deque)
PLAIN_NUMBERS = (float, int)
_NEVER_OPENED = (float, int, str, type, ModuleType)
# A counter cannot be wound back, so our trial nodes take their numbers from this one instead.
_SPARE_IDS = itertools.count(10**12)
_OUTSIDE_WORLD = re.compile(
    r"(open|input|os|shutil|subprocess|Path|plt|Digraph|exit)$|write|save|dump|render|draw|plot|show"
)


def put(thing: object, name: str, held: object) -> None:
    """Assign an attribute, even on a frozen dataclass."""
    object.__setattr__(thing, name, held)


def as_number(thing: Any) -> float | None:
    """The float in a number or in an array of one, else None. A complex result counts as NaN."""
    if type(thing) is float:
        return thing
    if isinstance(thing, complex):
        return math.nan if thing.imag else thing.real
    if getattr(thing, "size", None) == 1 and hasattr(thing, "dtype"):
        return as_number(thing.item())
    try:
        return float(thing) if is_number(thing) else None
    except OverflowError:  # an int has no limit
        return math.inf if thing > 0 else -math.inf


def contents(held: Any, is_node: Callable[[Any], bool], depth: int = 3) -> list[Any]:
    """The nodes and other items in `held`, with its lists and objects opened to this depth."""
    if is_node(held) or not depth or isinstance(held, _NEVER_OPENED):
        return [held]
    if isinstance(held, dict):
        inside = [each for item in items_of(held) for each in item]
    elif isinstance(held, COLLECTIONS):
        if all(map(is_node, inside := list(held))):
            return inside
    elif isinstance(held, functools.partial):
        inside = [held.func, held.args, held.keywords]
    elif isinstance(held, MethodType):
        inside = [held.__func__, held.__self__]
    elif not isinstance(held, FunctionType) and (record := attributes_of(held)):
        inside = [type(held), *record.values()]
    else:
        return [held]
    return [item for each in inside for item in contents(each, is_node, depth - 1)]


def captured(
    function: object, is_node: Callable[[Any], bool], depth: int = 2, longest: float = math.inf
) -> list[Any]:
    """What a closure holds: in its variables and defaults, their lists, and its own closures."""
    held = list(getattr(function, "__defaults__", None) or ())
    held += [function] if isinstance(function, functools.partial) else closure_values(function)
    if all(map(is_node, held)):
        return held
    held = [x for x in held if not (isinstance(x, list | tuple) and len(x) > longest)]
    items = [item for each in held for item in contents(each, is_node)]
    inner = [each for each in items if isinstance(each, FunctionType) and depth]
    return items + [item for each in inner for item in captured(each, is_node, depth - 1, longest)]


def methods_of(cls: type) -> dict[str, FunctionType]:
    """The methods of a class, with those that it inherits."""
    members = {name: held for base in reversed(cls.__mro__) for name, held in vars(base).items()}
    return {name: held for name, held in members.items() if isinstance(held, FunctionType)}


def codes_in(code: CodeType) -> list[CodeType]:
    """This code, and that of the functions defined inside it."""
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [code, *(nested for each in inner for nested in codes_in(each))]


def is_harmless(function: object) -> bool:
    """Whether it is safe to try: it names nothing that talks to the user or the disk."""
    code = getattr(function, "__code__", None)
    names = [name for each in codes_in(code) for name in each.co_names] if code else []
    return not any(map(_OUTSIDE_WORLD.match, [getattr(function, "__name__", ""), *names]))


def distinct(nodes: Iterable[Any]) -> list[Any]:
    """Each node once, by identity, since another engine's `==` may compare numbers."""
    return list({id(node): node for node in nodes}.values())


@contextlib.contextmanager
def preserved(things: Iterable[Any], attribute: str = "") -> Iterator[None]:
    """Afterwards each object has its class and fields back, and its lists and sets their items.

    `attribute` gets its value back too, even if it is a property that keeps it somewhere else.
    """
    saved = [(thing, type(thing), attributes_of(thing)) for thing in things]
    refill = _refiller([held for _, _, state in saved for held in state.values()])
    elsewhere = [
        (thing, getattr(thing, attribute))
        for thing, _, state in saved
        if attribute not in state and hasattr(thing, attribute)
    ]
    try:
        yield
    finally:
        for thing, held in elsewhere:
            put(thing, attribute, held)
        refill()
        for thing, cls, state in saved:
            if type(thing) is not cls:
                put(thing, "__class__", cls)
            if not slots_of(cls):
                (own := own_dict(thing)).clear()
                own.update(state)
                continue
            now = attributes_of(thing)
            for name in now.keys() - state.keys():
                object.__delattr__(thing, name)
            for name, held in state.items():
                if name not in now or now[name] is not held:
                    put(thing, name, held)


@contextlib.contextmanager
def undisturbed(cls: type) -> Iterator[None]:
    """An engine's counters, tapes and mutable defaults are put back. What it prints is dropped."""
    attributes, variables = _shared(cls)
    defaults = [
        each for function in methods_of(cls).values() for each in function.__defaults__ or ()
    ]
    shared = [*(each for *_, each in (*attributes, *variables)), *defaults]
    with_fields = [each for each in shared if _is_record(each)]
    refill = _refiller(
        [*shared, *(x for each in with_fields for x in attributes_of(each).values())]
    )
    dice, numpy_random = random.getstate(), sys.modules.get("numpy.random")
    numpy_dice = numpy_random and numpy_random.get_state(legacy=False)
    try:
        for base, name, held in attributes:
            if isinstance(held, itertools.count):
                setattr(base, name, _SPARE_IDS)
        for namespace, name, held in variables:
            namespace[name] = _SPARE_IDS if isinstance(held, itertools.count) else held
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        refill()
        random.setstate(dice)
        if numpy_random:
            numpy_random.set_state(numpy_dice)
        for base, name, held in attributes:
            if isinstance(held, int | list | itertools.count) and vars(base).get(name) is not held:
                setattr(base, name, held)
        for namespace, name, held in variables:
            namespace[name] = held


def shared_lists(cls: type) -> list[Callable[[], Any]]:
    """A way to get each list that all of an engine's nodes can reach. One may be its tape."""
    attributes, variables = _shared(cls)
    getters: list[Any] = [functools.partial(getattr, base, name) for base, name, _ in attributes]
    getters += [functools.partial(namespace.get, name) for namespace, name, _ in variables]
    for get in [get for get in getters if _is_record(get())]:
        getters += [
            lambda get=get, name=name: getattr(get(), name) for name in attributes_of(get())
        ]
    return [get for get in getters if type(get()) in (list, deque)]


def _shared(cls: type) -> tuple[list[tuple[Any, str, Any]], list[tuple[Any, str, Any]]]:
    """Its class attributes, and the global variables that its code names: each with its owner."""
    owners = [base for base in cls.__mro__ if base.__module__ not in sys.stdlib_module_names]
    attributes = [(base, *item) for base in owners for item in vars(base).items()]
    functions = list(methods_of(cls).values())
    variables: dict[object, tuple[Any, str, Any]] = {}
    for function in functions:  # the helpers that they call are appended on the way
        namespace = function.__globals__
        for name in (name for code in codes_in(function.__code__) for name in code.co_names):
            if name in namespace and (id(namespace), name) not in variables:
                held = namespace[name]
                variables[id(namespace), name] = namespace, name, held
                if isinstance(held, FunctionType) and held.__globals__ is namespace:
                    functions.append(held)
    return attributes, list(variables.values())


def _is_record(thing: object) -> bool:
    return not (callable(thing) or isinstance(thing, ModuleType))


def _refiller(things: Iterable[Any]) -> Callable[[], None]:
    """A function that gives the containers among `things` back the items that they have now."""
    copies = [(each, each.copy()) for each in things if type(each) in CONTAINERS]

    def refill() -> None:
        for container, copy in copies:
            now, then = container, copy
            if type(now) is dict:
                now, then = [*now, *now.values()], [*then, *then.values()]
            if len(now) != len(then) or any(map(operator.is_not, now, then)):
                container.clear()
                (container.update if isinstance(copy, set | dict) else container.extend)(copy)

    return refill
