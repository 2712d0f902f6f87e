"""Which places on the tape each of the program's floats and arrays holds at this moment.

A float is known by its identity. An array is known by the memory that it looks at, so all of its
views agree, even after a write through one of them.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.capture.by_hand.tape import LEAF, Node, Numbers, Part, Site, Tape, laid_over

# An array with more entries than this, that was not computed from smaller ones, is taken for data.
# It is not copied to the tape, so it cannot be a weight.
LARGEST_WEIGHT = 4_000_000
UNKNOWN = -1  # in place of a place
FLOATS = float, np.floating
PLAIN = int, np.integer, np.bool_


def as_array(thing: Any) -> Numbers | None:
    """A plain view of one of NumPy's arrays, or of a table of pandas."""
    if type(thing) is np.ndarray:
        return thing
    if isinstance(thing, np.ndarray):
        return np.asarray(thing)
    return np.asarray(thing.values) if hasattr(type(thing), "iloc") else None


def has_floats(thing: Any) -> bool:
    array = as_array(thing)
    return (
        isinstance(thing, FLOATS) if array is None else array.dtype.kind == "f" and array.size > 0
    )


def is_numeric(thing: Any) -> bool:
    if isinstance(thing, list | tuple):
        return bool(thing) and is_numeric(thing[0])
    array = as_array(thing)
    return isinstance(thing, FLOATS + PLAIN) if array is None else array.dtype.kind in "fiubO"


def owner_of(array: Any) -> Numbers:
    """The array whose memory this one looks at."""
    owner = array
    while (array := getattr(array, "base", None)) is not None:
        owner = array if isinstance(array, np.ndarray) else owner
    return owner  # type: ignore[no-any-return]


@dataclass(slots=True)
class _Shadow:
    """The places of one stretch of memory: those of `whole`, until a part is written to."""

    watcher: weakref.ref[Any]
    whole: Part | None
    places: Numbers | None = None


class Memory:
    """`here` gives the site at which numbers that we have not seen before turn up."""

    def __init__(self, tape: Tape, here: Callable[[], Site]) -> None:
        self._tape, self._here = tape, here
        self._floats: dict[int, tuple[Any, Part]] = {}  # each is held, so that its id stays its own
        self._shadows: dict[int, _Shadow] = {}

    def knows(self, thing: Any) -> bool:
        array = as_array(thing)
        return id(thing) in self._floats if array is None else id(owner_of(array)) in self._shadows

    def is_data(self, thing: Any) -> bool:
        array = as_array(thing)
        return array is not None and array.size > LARGEST_WEIGHT and not self.knows(array)

    def read(self, thing: Any) -> Any:
        """The places that it holds now. What has no floats is a constant, and stays one."""
        if isinstance(thing, FLOATS):
            if id(thing) not in self._floats:
                self.hold(thing, self._leaf(thing))
            return self._floats[id(thing)][1]
        if isinstance(thing, PLAIN):
            return thing
        array = as_array(thing)
        if array is None or array.dtype == object:
            items = thing if array is None else array.tolist()
            values, places = np.array(items, dtype=float), np.array(self.places(items, True))
            is_constant = (places == UNKNOWN).all()
            return values if is_constant else self._tape.part_at(self._mended(places, values))
        if not has_floats(array) or self.is_data(array):
            return array if array.size > LARGEST_WEIGHT else array.copy()
        return self._read_array(array)

    def places(self, thing: Any, adds_floats: bool = False) -> Any:
        """The same as nested lists or an array, with UNKNOWN for each constant."""
        if isinstance(thing, list | tuple):
            return [self.places(each, adds_floats) for each in thing]
        is_new = isinstance(thing, FLOATS) and not (adds_floats or self.knows(thing))
        if not is_new and has_floats(thing) and isinstance(part := self.read(thing), Part):
            return part.places() if part.shape else part.start
        return np.broadcast_to(UNKNOWN, shape) if (shape := np.shape(thing)) else UNKNOWN

    def hold(self, thing: Any, node: Node) -> None:
        """This float or array holds what the node made."""
        self._tape.has_float32 |= getattr(thing, "itemsize", 8) < 8
        if (array := as_array(thing)) is None:
            self._floats[id(thing)] = thing, node.result
            return
        owner = owner_of(array)
        strides = tuple(n // array.itemsize for n in array.strides)
        if owner.size == array.size and (array.size == 1 or strides == node.result.strides):
            self._shadow(owner, node.result)
        else:
            self.put(array, node.result.places())

    def put(self, thing: Any, places: Any) -> None:
        """This float, array or list holds copies of what is at these places."""
        if isinstance(thing, list):
            for item, place in zip(thing, places):
                self.put(item, place)
        elif isinstance(thing, FLOATS):
            if (place := int(np.ravel(places)[0])) != UNKNOWN:
                self._floats[id(thing)] = thing, self._tape.part_at(place)
        elif (
            has_floats(thing) and (view := self.view(as_array(thing), is_written=True)) is not None
        ):
            view[...] = np.reshape(places, view.shape)

    def view(self, array: Any, is_written: bool = False) -> Numbers | None:
        """The places of an array, in a view that can be written to. None for data."""
        owner = owner_of(array)
        if not (shadow := self._shadow_for(array, owner)):
            return None
        if shadow.places is None:
            assert shadow.whole
            shadow.places = np.arange(owner.size) + shadow.whole.start
        if is_written:
            shadow.whole = None
        return laid_over(shadow.places, *_layout(array, owner))

    def _read_array(self, array: Numbers) -> Part:
        """A library may have changed it behind our back, so its numbers are compared first."""
        owner = owner_of(array)
        if not (shadow := self._shadow_for(array, owner)):
            return self._leaf(array).result
        if shadow.whole:
            start, shape, strides = _layout(array, owner)
            part = Part(shape, shadow.whole.start + start, shadow.whole.sources, strides)
            recorded = self._tape.value(part)
            is_small = array.size < 1000 and array.ndim  # then comparing bytes is far quicker
            if (is_small and recorded.tobytes() == array.tobytes()) or not _differ(
                recorded, array
            ).any():
                return part
            del recorded  # the tape cannot grow while we look at it
        view = self.view(array, is_written=True)
        assert view is not None
        view[...] = places = self._mended(view.copy(), array)
        return self._tape.part_at(places)

    def _mended(self, places: Numbers, values: Numbers) -> Numbers:
        """With a new leaf for the entries whose place is unknown, or holds another number."""
        is_new = np.asarray(places == UNKNOWN)
        if not is_new.all():
            is_new |= _differ(self._tape.numbers[places], values)
        if is_new.any():
            places[is_new] = self._leaf(values[is_new]).result.places()
        return places

    def _leaf(self, value: Any) -> Node:
        return self._tape.add(LEAF, (), value, self._here())

    def _shadow_for(self, array: Numbers, owner: Numbers) -> _Shadow | None:
        if owner.dtype != array.dtype:
            return None
        if id(owner) not in self._shadows and owner.size <= LARGEST_WEIGHT:
            self._tape.has_float32 |= owner.itemsize < 8
            self._shadow(owner, self._leaf(np.asarray(owner)).result)
        return self._shadows.get(id(owner))

    def _shadow(self, owner: Numbers, whole: Part) -> None:
        key, shadows = id(owner), self._shadows
        shadows[key] = _Shadow(weakref.ref(owner, lambda _: shadows.pop(key, None)), whole)


def _layout(array: Numbers, owner: Numbers) -> tuple[int, tuple[int, ...], tuple[int, ...]]:
    """Where a view starts in its owner's memory, its shape and its strides, all in entries."""
    offset = 0 if array is owner else array.ctypes.data - owner.ctypes.data
    return offset // array.itemsize, array.shape, tuple(n // array.itemsize for n in array.strides)


def _differ(recorded: Any, now: Numbers) -> Any:
    different = np.asarray(np.asarray(recorded, now.dtype) != now)
    return different & ~(np.isnan(now) & np.isnan(recorded)) if different.any() else different
