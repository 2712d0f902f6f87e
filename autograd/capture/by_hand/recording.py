"""What rewritten code calls. Each method does what the code did, and notes it on the tape."""

from __future__ import annotations

import contextlib
import functools
import operator
import sys
from collections.abc import Callable, Iterable, Iterator
from types import FrameType, FunctionType, MethodType
from typing import Any

import numpy as np

from autograd.capture.by_hand import formulas
from autograd.capture.by_hand.memory import (
    FLOATS,
    LARGEST_WEIGHT,
    UNKNOWN,
    Memory,
    as_array,
    has_floats,
    is_numeric,
    owner_of,
)
from autograd.capture.by_hand.rewriting import FILES, SPOTS, Spot
from autograd.capture.by_hand.tape import Formula, Name, Part, Site, Tape
from autograd.origin import Position, position

MOST_CALLERS = 12  # that tell one site from another, so that recursion makes no endless number
LONGEST_NAMED_LIST = 1000
_LIBRARIES = ("numpy", "math", "scipy", "_operator", "copy", "statistics")
_WALK_THROUGH = {zip, enumerate, list, tuple, map, filter, sorted, reversed, iter, functools.reduce}
_OF_PANDAS = {"dot", "sum", "mean", "copy", "astype", "to_numpy", "clip", "abs", "pow"}
_SHIFT = 2.0**40  # added to places while NumPy moves them, which tells them from any padding


class Recording:
    def __init__(self) -> None:
        self.keys = np.s_  # gives back whatever it is indexed with
        self.is_on = True
        self.spots_run: set[Spot] = set()  # those of assignments
        self._sites: dict[tuple[Spot, tuple[Position, ...]], Site] = {}
        self._frame: tuple[FrameType | None, tuple[Position, ...]] = None, ()
        self._spot = Spot(nowhere := Position("", 0, 0, 0, 0), nowhere)
        self.start_afresh()

    def start_afresh(self) -> None:
        self.tape = Tape()
        self.memory = Memory(self.tape, self._site)

    def noted(self) -> None:
        """Called after each new node, for a subclass that wants to stop the program."""

    def calling(self, function: Any) -> Any:
        """Called with each of the program's own functions. It gives what to call in its place."""
        return function

    def stage(self) -> contextlib.AbstractContextManager[object]:
        """Around each top-level statement of a program."""
        return contextlib.nullcontext()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        was_on, self.is_on = self.is_on, False
        try:
            yield
        finally:
            self.is_on = was_on

    # --- Operators. ---

    def fresh(self, x: float) -> float:
        return x * 1.0

    def operate(self, number: int, *operands: Any) -> Any:
        spot = SPOTS[number]
        # NumPy writes its result over a large operand that has only one owner. The list is another.
        result = spot.function(*list(operands))
        if type(result) is int or not self.is_on:
            return result
        self._spot, name = spot, spot.function.__name__
        if type(result) is np.ndarray and any(hasattr(x, "nnz") for x in operands):
            # One of SciPy's sparse matrices takes part, and its * is a matrix product.
            name = "matmul" if name == "mul" else name
            operands = tuple(x.toarray() if hasattr(x, "nnz") else x for x in operands)
        if type(result) is float and all(type(each) in (float, int) for each in operands):
            formula = formulas.of_an_operator(name, ())
            self.note(formula, self._read(spot, operands), result)
        elif has_floats(result) and all(map(is_numeric, operands)):
            formula = formulas.of_an_operator(name, operands)
            if not self._is_on_data(formula, operands):
                self.note(formula, self._read(spot, operands), result)
        elif type(result) is list and spot.function is operator.mul:  # as in [0.0] * n
            return [x * 1.0 if type(x) is float and not self.memory.knows(x) else x for x in result]
        return result

    def operate_in_place(self, number: int, old: Any, other: Any) -> Any:
        if isinstance(old, FLOATS) or not (self.is_on and has_floats(old) and is_numeric(other)):
            return self.operate(number, old, other)
        self._spot = spot = SPOTS[number]
        formula = formulas.of_an_operator(spot.function.__name__, (old, other))
        if self._is_on_data(formula, (old, other)):
            return spot.function(old, other)
        operands = self._read(spot, (old, other))
        self.note(formula, operands, result := spot.function(old, other))
        return result

    def compare(self, number: int, a: Any, b: Any) -> Any:
        spot = SPOTS[number]
        result = spot.function(a, b)
        if self.is_on and not type(a) is type(b) is int:
            self._spot = spot
            self._note_ties(a, b)
        return result

    def _note_ties(self, a: Any, b: Any) -> None:
        """A branch at a tie may be a kink, where either slope is right."""
        known = [each for each in (a, b) if self.memory.knows(each) and has_floats(each)]
        if not (self.is_on and known and a is not b and is_numeric(a) and is_numeric(b)):
            return
        ties, now = np.equal(np.asarray(a), np.asarray(b)), len(self.tape.nodes)
        for part in map(self.memory.read, known):
            self.tape.compared |= dict.fromkeys(part.sources, now)
            if ties.any():
                places = np.broadcast_to(part.places(), ties.shape)[ties]
                self.tape.ties.append((now, self.tape.part_at(places)))

    # --- Getting at entries. ---

    def indexed(self, number: int, thing: Any) -> Any:
        if type(thing) is list or not self.is_on:
            return thing
        joins = thing is np.c_ or thing is np.r_
        if joins or (isinstance(thing, np.ndarray) and has_floats(thing)):
            return _Indexed(self, SPOTS[number], thing)
        return thing

    def get_item(self, spot: Spot, array: Any, key: Any) -> Any:
        self._spot, result = spot, array[key]
        if not isinstance(array, np.ndarray):
            self._move(array.__getitem__, [key], {}, result)
            return result
        is_a_view = isinstance(result, np.ndarray) and owner_of(result) is owner_of(array)
        if not is_a_view and (view := self.memory.view(array)) is not None:
            self.memory.put(result, view[key])
        return result

    def set_item(self, spot: Spot, array: Any, key: Any, value: Any) -> None:
        """Setting the entries under a mask to a number, as a ReLU may, is a `where`."""
        self._spot = spot
        is_masked = getattr(key, "dtype", None) == np.dtype(bool) and np.shape(key) == array.shape
        if is_masked and not np.ndim(value) and not self.memory.is_data(array):
            formula, operands = formulas.where(key, value, array)
            parts = tuple(map(self.memory.read, operands))
            array[key] = value
            return self.note(formula, parts, array)
        places = self.memory.places(value) if is_numeric(value) else UNKNOWN
        view, self.tape.last_store = self.memory.view(array, is_written=True), self._site()
        array[key] = value
        if view is not None:
            (view.view(np.matrix) if type(array) is np.matrix else view)[key] = places

    def each(self, number: int, things: Any) -> Any:
        """A vector's entries, each known by its place. The rows of a matrix are views."""
        if not (self.is_on and has_floats(things) and np.ndim(things) == 1):
            return things
        array = np.asarray(things)
        return (self.get_item(SPOTS[number], array, n) for n in range(len(array)))

    # --- Names. ---

    def named(self, number: int, value: Any, key: Any = None) -> Any:
        """`key` is the index of a target such as `grads["dW" + str(n)]`."""
        if self.is_on:
            self.spots_run.add(spot := SPOTS[number])
            has_key = type(key) in (str, int) and np.ndim(value if has_floats(value) else 0) > 0
            self._name(spot, f"{spot.targets[1]}[{key!r}]" if has_key else spot.targets[0], value)
        return value

    def unpacked(self, number: int, values: Any) -> Any:
        spot = SPOTS[number]
        if self.is_on and isinstance(values, tuple | list) and len(values) == len(spot.targets):
            for text, value in zip(spot.targets, values):
                self._name(spot, text, value)
        return self.each(number, values)

    def _name(self, spot: Spot, text: str, value: Any) -> None:
        self._spot = spot
        if type(value) is list and len(value) <= LONGEST_NAMED_LIST:
            for n, item in enumerate(value):
                if isinstance(item, np.ndarray) or self.memory.knows(item):
                    self._name(spot, f"{text}[{n}]" if np.ndim(item) else text, item)
        elif has_floats(value) and (np.ndim(value) or self.memory.knows(value)):
            node = self.tape.maker(part := self.memory.read(value))
            if type(part) is Part and part.shape:
                self.tape.aliases[part.start, part.shape] = Name(text, self._site())
            if node and node.result.size == part.size:
                names = self.tape.names.setdefault(node.index, [])
                names += [Name(text, self._site())] * (len(names) < MOST_CALLERS)

    # --- Calls. ---

    def callee(self, number: int, function: Any) -> Any:
        if not self.is_on:
            return function
        own = function.__func__ if type(function) is MethodType else function
        if type(own) is FunctionType and own.__code__.co_filename in FILES:
            return self.calling(function)
        if handler := self._handler(function):
            return functools.partial(handler, number, function)
        return function

    def _handler(self, function: Any) -> Callable[..., Any] | None:
        if isinstance(function, np.ufunc | np.vectorize):
            return self.call
        if not (name := getattr(function, "__name__", None)):
            return None
        owner = getattr(function, "__self__", None)
        if name == "dot" and hasattr(owner, "nnz"):
            return lambda number, _, x: self.call(number, np.dot, owner.toarray(), x)  # type: ignore[union-attr]
        if isinstance(owner, np.ndarray | np.floating | np.ufunc):
            return self.call
        if as_array(owner) is not None:
            return self.call if name in _OF_PANDAS else None
        module = getattr(function, "__module__", None) or ""
        if module in ("builtins", "_functools"):
            if function in _WALK_THROUGH:
                return self._walk
            if function in (sum, max, min):
                return self._sum if function is sum else self._extreme
            return self.call if function in (abs, pow, float, round) else None
        is_blind = name.endswith("_like") or module.startswith(("numpy.random", "scipy.optimize"))
        is_a_class = isinstance(function, type) and name not in formulas.COPIES
        is_known = module.partition(".")[0] in _LIBRARIES and type(function) is not MethodType
        return self.call if is_known and not (is_blind or is_a_class) else None

    def _walk(self, number: int, function: Any, /, *given: Any, **named: Any) -> Any:
        def followed(thing: Any) -> Any:
            if callable(thing) and function in (map, functools.reduce):
                return self.callee(number, thing)
            return thing if (entries := self.each(number, thing)) is thing else list(entries)

        return function(*map(followed, given), **named)

    def _sum(self, number: int, _: Any, items: Iterable[Any], /, start: Any = 0) -> Any:
        terms = [start, *self.each(number, items)]
        if all(isinstance(each, (*FLOATS, int)) for each in terms):
            return self.call(number, sum, terms)
        return functools.reduce(functools.partial(self.call, number, operator.add), terms)

    def _extreme(self, number: int, function: Any, /, *given: Any, **named: Any) -> Any:
        """It gives back one of the very objects that it was given, so only a tie is news."""
        items = list(self.each(number, given[0])) if len(given) == 1 else given
        best, self._spot = function(items, **named), SPOTS[number]
        for each in items if isinstance(best, (*FLOATS, int)) and not named else ():
            if each == best:
                self._note_ties(each, best)
        return best

    def call(self, number: int, function: Any, /, *given: Any, **named: Any) -> Any:
        """A call of a library's function or method."""
        if not self.is_on:
            return function(*given, **named)
        name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
        given = tuple(list(x) if isinstance(x, Iterator) else x for x in given)
        plain, arguments = function, given
        if isinstance(function, np.vectorize):
            name = ""  # it has the name of the user's function
        elif isinstance(owner, np.floating) or as_array(owner) is not None:
            plain, arguments = functools.partial(_method, name), (owner, *given)
        self._spot = spot = SPOTS[number]
        if name in formulas.COPIES | formulas.MOVES:
            result = function(*given, **named)
            if name in formulas.MOVES:
                self._move(plain, arguments, named, result)
            elif arguments:
                self._copy(arguments[0], result)
            return result
        numeric = [each for each in arguments if is_numeric(each)]
        is_theirs = plain in vars(operator).values() and len(numeric) < len(arguments)
        if is_theirs or not numeric or (name in ("abs", "pow") and not is_numeric(arguments[0])):
            return function(*given, **named)  # it may run an operator of the user's own class
        formula, operands = formulas.reading_of(plain, name, arguments, named)
        parts = None
        if not self._is_on_data(formula, operands):
            with contextlib.suppress(TypeError, ValueError):  # a ragged list
                parts = tuple(map(self.memory.read, operands))
        with self.paused():
            result = function(*given, **named)
        made = arguments[0] if name in formulas.WRITERS else result
        if parts and has_floats(made) and not self._is_a_view(made, arguments, named, formula):
            self._spot = spot
            self.note(formula, parts, made)
        return result

    def _is_a_view(self, made: Any, given: Any, named: Any, formula: Formula) -> bool:
        """Whether a call that we do not know has only given us another look at its argument."""
        if formula.kind != "other" or "out" in named or formula.details["name"] in formulas.WRITERS:
            return False
        arrays = (each for each in given if isinstance(each, np.ndarray))
        return isinstance(made, np.ndarray) and any(owner_of(x) is owner_of(made) for x in arrays)

    def _move(self, function: Any, given: Any, named: dict[str, Any], result: Any) -> None:
        def shifted(thing: Any) -> Any:
            if type(thing) in (list, tuple):
                return type(thing)(map(shifted, thing))
            return self.memory.places(thing) + _SHIFT if has_floats(thing) else thing

        if has_floats(result) and self._is_a_new_copy(result, given):
            options = {key: each for key, each in named.items() if key not in ("dtype", "out")}
            places = np.asarray(function(*map(shifted, given), **options), dtype=float) - _SHIFT
            is_a_place = (places >= 0) & (places < len(self.tape))
            self.memory.put(result, np.where(is_a_place, places, UNKNOWN).astype(np.int64))

    def _copy(self, source: Any, result: Any) -> None:
        if has_floats(result) or (has_floats(source) and type(result) is list):
            if is_numeric(source) and self._is_a_new_copy(result, [source]):
                with contextlib.suppress(ValueError):  # rows of different lengths
                    places = np.array(self.memory.places(source))
                    if (places != UNKNOWN).any():
                        self.memory.put(result, places)
        elif result is not source and type(result) is type(source):
            if isinstance(source, dict):
                source, result = list(source.values()), list(result.values())
            for pair in zip(source, result) if isinstance(source, list | tuple) else ():
                self._copy(*pair)

    def _is_a_new_copy(self, result: Any, given: Any) -> bool:
        """False for a view, which needs no record, and for a copy of data, which gets none."""
        if self.memory.knows(result):
            return False
        array, arrays = as_array(result), [x for x in map(as_array, given) if x is not None]
        if array is not None and any(owner_of(each) is owner_of(array) for each in arrays):
            return False
        if array is not None and array.size > LARGEST_WEIGHT:
            return any(map(self.memory.knows, arrays))
        return not any(map(self.memory.is_data, arrays))

    # --- The tape. ---

    def _read(self, spot: Spot, operands: tuple[Any, ...]) -> tuple[Any, ...]:
        read = self.memory.read
        return tuple([x if typed else read(x) for x, typed in zip(operands, spot.literals)])

    def _is_on_data(self, formula: Formula, operands: Iterable[Any]) -> bool:
        """Whether it only prepares a large data set. A product may be the first layer."""
        is_a_product = formula.kind in ("matmul", "einsum")
        large = [each for each in operands if getattr(each, "size", 0) > LARGEST_WEIGHT]
        return bool(large) and not is_a_product and all(map(self.memory.is_data, large))

    def note(self, formula: Formula, operands: tuple[Any, ...], result: Any) -> None:
        if any(type(each) is Part for each in operands):
            value = result if isinstance(result, FLOATS) else np.asarray(result)
            self.memory.hold(result, self.tape.add(formula, operands, value, self._site()))
            self.noted()

    def _site(self) -> Site:
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_code.co_filename not in FILES:
            frame = frame.f_back
        if frame is not self._frame[0]:
            self._frame = frame, _callers(frame)
        key = self._spot, self._frame[1]
        if key not in self._sites:
            self._sites[key] = Site(*key)
        return self._sites[key]


class _Indexed:
    """It stands for an array between the name and the brackets."""

    def __init__(self, recording: Recording, spot: Spot, array: Any) -> None:
        self._recording, self._spot, self._array = recording, spot, array

    def __getitem__(self, key: Any) -> Any:
        return self._recording.get_item(self._spot, self._array, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._recording.set_item(self._spot, self._array, key, value)


def _method(name: str, owner: Any, *given: Any, **named: Any) -> Any:
    return getattr(np.asarray(owner), name)(*given, **named)


def _callers(frame: FrameType | None) -> tuple[Position, ...]:
    """A comprehension counts as a part of the function that it is in."""
    found: list[Position] = []
    while frame and frame.f_code.co_name != "<module>" and len(found) < MOST_CALLERS:
        is_called = not frame.f_code.co_name.endswith(("comp>", "genexpr>"))
        frame = frame.f_back
        while frame and frame.f_code.co_filename not in FILES:
            frame = frame.f_back
        if frame and is_called and (at := position(frame.f_code, frame.f_lasti)):
            found.append(at)
    return tuple(found)
