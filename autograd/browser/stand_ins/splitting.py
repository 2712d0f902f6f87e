"""scikit-learn's `train_test_split`. For the same seed, this picks the same rows as its own."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.browser.stand_ins.datasets import random_source

USUAL_TEST_SHARE = 0.25


def train_test_split(
    *arrays: Any,
    test_size: float | None = None,
    train_size: float | None = None,
    random_state: Any = None,
    shuffle: bool = True,
    stratify: Any = None,
) -> list[Any]:
    lengths = [len(each) for each in (*arrays, stratify) if each is not None]
    if len(set(lengths)) != 1:
        raise ValueError(f"expected arrays of one length, got the lengths {lengths}")
    if stratify is not None and not shuffle:
        raise ValueError("stratify needs shuffle=True")
    total, source = lengths[0], random_source(random_state)
    train, test = _sizes(total, train_size, test_size)
    if stratify is not None:
        parts = _class_by_class(np.asarray(stratify), train, test, source)
    elif shuffle:
        parts = np.split(source.permutation(total), [test, test + train])[1::-1]
    else:
        parts = np.split(np.arange(total), [train, train + test])[:2]
    return [
        each[rows] if isinstance(each, np.ndarray) else [each[row] for row in rows]
        for each in arrays
        for rows in parts
    ]


def _sizes(total: int, train_size: float | None, test_size: float | None) -> tuple[int, int]:
    def rows(size: float, rounded: Callable[[float], int]) -> int:
        return rounded(size * total) if isinstance(size, float | np.floating) else int(size)

    if train_size is None:
        test = rows(USUAL_TEST_SHARE if test_size is None else test_size, math.ceil)
        train = total - test
    else:
        train = rows(train_size, math.floor)
        test = total - train if test_size is None else rows(test_size, math.ceil)
    if min(train, test) < 1 or train + test > total:
        raise ValueError(f"{total} rows cannot give {train} for training and {test} for testing")
    return train, test


def _class_by_class(labels: Any, train: int, test: int, source: Any) -> list[Any]:
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True, axis=0)
    if counts.min() < 2 or min(train, test) < len(counts):
        raise ValueError("stratify needs a row of each class for training, and one for testing")
    for_training = _shares(counts, train, source)
    for_testing = _shares(counts - for_training, test, source)
    members = [source.permutation(np.flatnonzero(classes == n)) for n in range(len(counts))]
    cut = [np.split(rows, [a, a + b]) for rows, a, b in zip(members, for_training, for_testing)]
    return [source.permutation(np.concatenate([each[part] for each in cut])) for part in (0, 1)]


def _shares(counts: Any, wanted: int, source: Any) -> Any:
    """In proportion to `counts`. The largest remainders round up, and ties are drawn by lot."""
    remainders, shares = np.modf(counts / counts.sum() * wanted)
    for remainder in np.unique(remainders)[::-1]:
        if lacking := wanted - int(shares.sum()):
            shares[source.permutation(np.flatnonzero(remainders == remainder))[:lacking]] += 1
    return shares.astype(int)
