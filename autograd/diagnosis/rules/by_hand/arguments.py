"""Ways to call a forward function that we know nothing about.

Each is a layout, such as samples in rows or in columns. All its lengths differ, so a layout
that the function was not written for nearly always raises. Names only fill in the settings.
"""

from __future__ import annotations

import functools
import inspect
import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

Lengths = Mapping[str, int]
# N samples, D inputs, M outputs and T times. Convolutions are often written as slow loops, so
# pictures are small: B of them, with C channels, H by W, under F filters of K by K.
_LETTERS = "NDMTBCHWFK1"
LENGTHS: list[Lengths] = [
    dict(zip(_LETTERS, (4, 3, 5, 2, 3, 2, 4, 6, 2, 3, 1))),
    dict(zip(_LETTERS, (2, 5, 3, 4, 2, 4, 6, 4, 3, 3, 1))),
    dict(zip(_LETTERS, (7, 2, 6, 3, 1, 2, 4, 6, 3, 3, 1))),
]
# A shape for each array. After a colon: p for probabilities, o for one-hot rows, or an axis, for
# whole numbers below its length. A G is 4M, for the gates of an LSTM.
_BATCHES = {
    1: "ND | DN | NTD | BCHW | BHWC | ND:p | NT:D | N:D",
    2: "ND ND | ND DM | ND MD | MD DN | ND:p ND:o | ND N:D | ND:p N:D | NT:D DM | ND D | BCHW FCKK",
    3: "ND DM M | ND DM 1M | DN MD M1 | ND MD M | DN DM M1 | NTD DM M | ND D D | ND 1D 1D "
    "| DN D1 D1 | BCHW FCKK F | BCHW C C | BCHW 1C11 1C11 | BHWC KKCF 111F | NTD NT:D NT:1",
    5: "ND NM DM MM M | NTD NM DM MM M | ND NM DG MG G | NTD NM DG MG G | ND DM M M M",
    6: "ND NM NM DG MG G",
}
_ONE_SAMPLE = {
    1: "D | D1 | 1D | CHW | HWC | HW",
    2: "D D | D1 D1 | D:p D:o | D1:p D1:o",
    3: "D MD M | D DM M | D1 MD M1",
}
_SETTINGS: dict[str, Any] = {
    r"conv\w*param(eter)?s?": {"stride": 1, "pad": 1},
    r"pool\w*param(eter)?s?": {"stride": 2, "pool_height": 2, "pool_width": 2},
    r"\w*param(eter)?s?|config": {"mode": "train", "p": 0.5, "stride": 1, "pad": 1, "f": 2},
    r"(is_)?train(ing)?(_fla?g)?": True,
    r"mode": "train",
    r"name": "layer",
    r"activation": "relu",
    r"lr|eta|(learn(ing)?_?)rate|step(_size)?|alpha|(negative_)?slope|leak": 0.1,
    r"p|(keep|drop(out)?)(_?(prob\w*|rate|ratio))?|rate|prob\w*": 0.5,
    r"momentum": 0.9,
    r"eps(ilon)?": 1e-5,
    r"strides?|pad(ding)?|axis|dim": 1,
    r"g|groups|(kernel|filter|pool|window)(_?size|_[hw]\w*)?|k|f": 2,
    r"seed": 0,
}
MOST_BINDINGS = 12
_WINDOW = re.compile(r"(kernel|filter|pool|window)(_?size|_shape)?", re.IGNORECASE)
_UPSTREAM = re.compile(r"d\w*|\w*(grad|delta|err|upstream)\w*|g[yo]\w*", re.IGNORECASE)
_TARGETS = re.compile(r"[yt]|(y_?)?(true|targets?|labels?|actual|real|truth|expected)|mask", re.I)


class Layout(NamedTuple):
    """`make` gives the arguments, for one set of lengths."""

    make: Callable[[Lengths], dict[str, Any]]
    is_one_sample: bool
    has_only_indices: bool  # as for an embedding. A layer for floats would take them too


def required_parameters(function: Any) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [x.name for x in parameters if x.default is x.empty and "VAR" not in x.kind.name]


def forward_parameters(function: Any) -> list[str]:
    """With a following `mode="eval"` or `training=False`, since only training goes backward."""
    required = required_parameters(function)
    following = (
        list(inspect.signature(function).parameters)[len(required) :][:1] if required else []
    )
    return required + [name for name in following if name == "mode" or "train" in name]


def setting_for(name: str) -> Any:
    """A usual value for a parameter of this name. None if it is not a setting that we know."""
    found = (x for pattern, x in _SETTINGS.items() if re.fullmatch(pattern, name, re.IGNORECASE))
    return dict(value) if isinstance(value := next(found, None), dict) else value


def _setting_at(name: str, lengths: Lengths) -> Any:
    """With the last lengths, a pooling's windows overlap."""
    setting = setting_for(name)
    overlaps = isinstance(setting, dict) and lengths is LENGTHS[-1]
    return setting | {"stride": 1} if overlaps else setting


def is_a_target(name: str) -> bool:
    return bool(_TARGETS.fullmatch(name))


def layouts_for(names: list[str]) -> Iterator[Layout]:
    """The usual orders of the arrays come first, and one sample at a time comes last."""
    arrays = [name for n, name in enumerate(names) if not n or setting_for(name) is None]

    def way(shapes: tuple[str, ...], is_one_sample: bool) -> Layout:
        def make(lengths: Lengths) -> dict[str, Any]:
            rng = np.random.default_rng(lengths["N"])
            made = {name: _array(x, lengths, rng) for name, x in zip(arrays, shapes)}
            return {
                name: made[name] if name in made else _setting_at(name, lengths) for name in names
            }

        return Layout(make, is_one_sample, all(":D" in each for each in shapes))

    for table, is_one_sample in ((_BATCHES, False), (_ONE_SAMPLE, True)):
        layouts = [tuple(x.split()) for x in table.get(len(arrays), "").split("|") if x]
        swapped = [(x[1], x[0], *x[2:]) for x in layouts if len(x) in (2, 3)]
        if len(arrays) == 2 and is_a_target(arrays[0]):
            layouts, swapped = swapped, layouts
        yield from (way(x, is_one_sample) for x in dict.fromkeys([*layouts, *swapped]))


def _array(layout: str, lengths: Lengths, rng: np.random.Generator) -> Any:
    axes, _, kind = layout.partition(":")
    shape = [4 * lengths["M"] if axis == "G" else lengths[axis] for axis in axes]
    along = axes.find("D")
    if kind == "p":
        weights = rng.uniform(0.3, 1.0, shape)
        return weights / weights.sum(along, keepdims=True)
    if kind == "o":
        scores = rng.normal(size=shape)
        return 1.0 * (scores == scores.max(along, keepdims=True))
    if kind == "1":
        return np.ones(shape, bool)
    return rng.integers(lengths[kind], size=shape) if kind else rng.normal(size=shape)


def ways_to_make(cls: type) -> Iterator[Callable[[Lengths], Any]]:
    """A layer, with its sizes taken as those of its inputs and outputs, in either order."""
    names = required_parameters(cls)
    sizes = [name for name in names if setting_for(name) is None]

    def make(order: str, picture: str, in_pairs: bool, lengths: Lengths) -> Any:
        rng = np.random.default_rng(1)
        given: dict[str, Any] = dict(zip(sizes, map(lengths.get, order)))
        for name in names:
            if layout := _layout_of_a_parameter(name, order):
                given[name] = _array(layout, lengths, rng)
            elif "shape" in name and picture:
                given[name] = tuple(map(lengths.get, picture))
            elif _WINDOW.fullmatch(name):
                side = 2 if "pool" in f"{cls.__name__} {name}".lower() else lengths["K"]
                given[name] = (side, side) if in_pairs else side
        return cls(*(given.get(name, setting_for(name)) for name in names))

    orders = dict.fromkeys(x[: len(sizes)] for x in ("DM", "MD", "CF", "FC", "NDM", "CFK"))
    pictures = ["", "CHW", "HWC"] if any("shape" in name for name in names) else [""]
    pairs = [False, True] if any(map(_WINDOW.fullmatch, names)) else [False]
    for way in itertools.product((x for x in orders if len(x) == len(sizes)), pictures, pairs):
        yield functools.partial(make, *way)


def _layout_of_a_parameter(name: str, order: str) -> str:
    """For a layer that is handed its weights, as in `Affine(W, b)`."""
    layouts = {
        "w|weights?": "DM" if order.startswith("D") else "MD",
        "b|bias(es)?": "M",
        "gamma|beta": "D",
    }
    return next((x for each, x in layouts.items() if re.fullmatch(each, name, re.IGNORECASE)), "")


def is_an_upstream(name: str) -> bool:
    return name == "g" or (bool(_UPSTREAM.fullmatch(name)) and setting_for(name) is None)


def bindings(names: list[str], given: Mapping[str, Any], pool: list[Any]) -> Iterator[list[Any]]:
    """Ways to fill the parameters of a backward function, the likeliest first.

    One that is named like a parameter of the forward function gets the same argument. The others
    take from `pool`, whose first entries are the upstream gradients.
    """
    known = {x: given.get(x, None if is_an_upstream(x) else setting_for(x)) for x in names}
    unknown = sorted((x for x in names if known[x] is None), key=lambda x: not is_an_upstream(x))
    for chosen in itertools.islice(itertools.permutations(pool, len(unknown)), MOST_BINDINGS):
        yield list((known | dict(zip(unknown, chosen))).values())
