"""`Module`: something that holds parameters, finds them, and names them."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections import deque
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

from autograd.engine import Value, topological_order
from autograd.origin import Scope, current_scope, is_library, place_of, user_instruction, warn
from autograd.support.collecting import without_collecting
from autograd.support.frames import in_order_of
from autograd.support.objects import attributes_of, items_of
from autograd.support.parameters import is_sample, mark_parameter

# A node or a warning belongs to the user's line that called into these files.
_FILES = """activations descent encoding export last_gradients losses lowering module network
    objective optimizing penalties plain_data plots progress rebuilding resuming storage textbook
    training untrained watching"""
is_library.update({f"nn.{name}": True for name in _FILES.split()})

COMPUTED = "it is computed, so it is no leaf. Write Value(r * 0.1) in place of Value(r) * 0.1"

# An item of a list is named after the list: w0, w1. These lists lend a shorter name.
_ITEM_NAMES = {"layers": "layer", "neurons": "n"}


class _GivenName(str):
    """A label that a module gave. An enclosing module may replace it, unlike the user's own."""

    __slots__ = ()


class Module:
    """The base of every model. Keep `Value`s and other modules in attributes; define `__call__`.

    Lists, tuples, deques, dicts, dataclasses, namespaces and object arrays of them are searched
    too. A call opens a scope.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope, self.offset = Value(1.0), Value(0.0)
    ...     def __call__(self, x):
    ...         return self.slope * x[0] + self.offset
    >>> [name for name, parameter in Line().named_parameters()]
    ['slope', 'offset']
    """

    _name = ""  # what the enclosing module calls this one
    _columns: list[str] | None = None  # the titles of the data frame that it was trained on
    _target_columns: list[str] | None = None  # likewise for its targets
    # The attributes in which __init__ left parts inside a deque, a dataclass or a namespace. Any
    # other such record holds data, settings or remembered results, so it is not searched.
    _records: frozenset[str] = frozenset()

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        for method, wrap in (("__init__", _then_name_parts), ("__call__", _in_scope)):
            if method in vars(cls):
                setattr(cls, method, wrap(vars(cls)[method]))

    def parameters(self) -> list[Value]:
        """Every parameter once, in the order in which the attributes were set."""
        return list(dict.fromkeys(p for _, p in named_parts(self) if isinstance(p, Value)))

    def named_parameters(self) -> list[tuple[str, Value]]:
        """`parameters()`, each with a name such as `layer0.n2.w1`."""
        names = {id(part): name for name, part in reversed(named_parts(self))}
        return [(names.get(id(p), f"p{i}"), p) for i, p in enumerate(self.parameters())]

    def zero_grad(self) -> None:
        for parameter in self.parameters():
            parameter.grad = 0.0


def named_parts(module: Module) -> list[tuple[str, Value | Module]]:
    """The parameters and modules inside `module`, at any depth, with their dotted names."""
    return list(_parts(module, "", set()))


_in_records = ContextVar("in_records", default=True)


def named_without_records(module: Module) -> list[tuple[str, Value]]:
    """As older files have them: without those in a deque, a dataclass or a namespace."""
    token = _in_records.set(False)
    try:
        return module.named_parameters()
    finally:
        _in_records.reset(token)


def _parts(module: Module, prefix: str, seen: set[int]) -> Iterator[tuple[str, Value | Module]]:
    seen.add(id(module))
    for attribute, held in vars(module).items():
        records = attribute in module._records and _in_records.get()
        for name, part in _items(attribute, held, records):
            if isinstance(part, Value):
                if not (part.operands or is_sample(part)):  # else a remembered output or input
                    yield prefix + name, part
            elif id(part) not in seen:
                yield prefix + name, part
                inside = _parts(part, f"{prefix}{name}.", seen)
                if type(part).parameters is not Module.parameters:  # it has its own idea of them
                    inside = iter([(f"{prefix}{name}.{n}", p) for n, p in part.named_parameters()])
                yield from inside


def _items(
    name: str, held: Any, records: bool, around: tuple[int, ...] = ()
) -> Iterator[tuple[str, Value | Module]]:
    """The `Value`s and modules in one attribute. `around` are the containers that we are in."""
    if isinstance(held, Module | Value):
        yield name, held
        return
    if isinstance(held, float | int | str) or id(held) in around:
        return
    around = (*around, id(held))
    if isinstance(held, SimpleNamespace) or dataclasses.is_dataclass(type(held)):
        held = attributes_of(held) if records else None
    is_a_history = isinstance(held, deque) and not (records and held.maxlen is None)
    if is_a_history or isinstance(held, set | frozenset):  # a set has no order to name its items by
        return
    stem = _ITEM_NAMES.get(name, f"{name}_" if name[-1].isdigit() else name)
    stem = f"{name}." if isinstance(held, dict) else stem
    for key, item in items_of(held):
        if isinstance(item, Value):  # by far the commonest, so it is spared a call
            yield f"{stem}{key}", item
        else:
            yield from _items(f"{stem}{key}", item, records, around)


def _look_over(module: Module) -> None:
    """Note which attributes have parts inside records, and warn of a computed weight."""
    chooses = type(module).parameters is not Module.parameters
    own = {part for _, part in named_parts(module) if isinstance(part, Value)}
    for attribute, held in list(vars(module).items()):
        parts = list(_items(attribute, held, records=True))
        if parts and len(parts) > len(list(_items(attribute, held, records=False))):
            module._records |= {attribute}
        for name, part in parts:
            if isinstance(part, Value) and part.operands and not chooses:
                if own.isdisjoint(topological_order(part)):
                    warn(f"{name} ({place_of(part)}) will never be trained: {COMPUTED}")
                break


# Whether one of our own modules is being built. It will name all the modules that it makes.
_inside_ours = ContextVar("inside_ours", default=False)


def _then_name_parts(init: Callable[..., None]) -> Callable[..., None]:
    ours = is_library[init.__module__]

    @functools.wraps(init)
    def wrapper(self: Module, *args: Any, **keywords: Any) -> None:
        if _inside_ours.get():
            return init(self, *args, **keywords)
        token = _inside_ours.set(ours)
        try:
            with without_collecting() if ours else contextlib.nullcontext():
                init(self, *args, **keywords)
        finally:
            _inside_ours.reset(token)
        if not is_library[type(self).__module__]:
            _look_over(self)
        _name_parts(self)

    return wrapper


@without_collecting()
def _name_parts(module: Module) -> None:
    for name, part in reversed(named_parts(module)):  # a shared part keeps its first
        if isinstance(part, Module):
            part._name = name.rpartition(".")[2]
        else:
            mark_parameter(part)
            if not part.label or isinstance(part.label, _GivenName):
                part.label = _GivenName(name)


def _in_scope(call: Callable[..., Any]) -> Callable[..., Any]:
    ours = is_library[call.__module__]

    @functools.wraps(call)
    def wrapper(self: Module, *args: Any, **keywords: Any) -> Any:
        if self._columns and args:  # a row of a frame is matched by title, as in `predict`
            args = (*in_order_of([args[0]], self._columns, "the sample"), *args[1:])
        outer = current_scope.get()
        if outer and outer.module == id(self):  # a subclass calling its base
            return call(self, *args, **keywords)
        caller = ((outer and outer.caller) or user_instruction(2)) if ours else None
        token = current_scope.set(Scope(self._name or type(self).__name__, outer, id(self), caller))
        try:
            return call(self, *args, **keywords)
        finally:
            current_scope.reset(token)

    return wrapper
