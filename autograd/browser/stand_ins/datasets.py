"""scikit-learn's toy data sets. For the same seed, these give the same numbers as its own.

That is why the random numbers are drawn in just this order.
"""

from __future__ import annotations

from typing import Any

import numpy as np


def random_source(seed: Any) -> Any:
    """With no seed it is NumPy's own generator, so that `np.random.seed` has its effect."""
    if seed is None or seed is np.random:
        return np.random
    return seed if isinstance(seed, np.random.RandomState) else np.random.RandomState(seed)


def make_moons(
    n_samples: Any = 100, *, shuffle: bool = True, noise: Any = None, random_state: Any = None
) -> tuple[Any, Any]:
    upper, lower = (_arc(np.linspace(0, np.pi, n)) for n in _halves(n_samples))
    return _labelled([upper, 1 - lower - [0, 0.5]], shuffle, noise, random_source(random_state))


def make_circles(
    n_samples: Any = 100,
    *,
    shuffle: bool = True,
    noise: Any = None,
    random_state: Any = None,
    factor: float = 0.8,
) -> tuple[Any, Any]:
    if not 0 <= factor < 1:
        raise ValueError(f"factor must be at least 0 and below 1, got {factor}")
    outer, inner = (_arc(np.linspace(0, 2 * np.pi, n, endpoint=False)) for n in _halves(n_samples))
    return _labelled([outer, inner * factor], shuffle, noise, random_source(random_state))


def make_blobs(
    n_samples: Any = 100,
    n_features: int = 2,
    *,
    centers: Any = None,
    cluster_std: Any = 1.0,
    center_box: tuple[float, float] = (-10.0, 10.0),
    shuffle: bool = True,
    random_state: Any = None,
    return_centers: bool = False,
) -> tuple[Any, ...]:
    source = random_source(random_state)
    if centers is None:
        centers = len(n_samples) if np.ndim(n_samples) else 3
    if not np.ndim(centers):
        centers = source.uniform(*center_box, size=(centers, n_features))
    centers = np.asarray(centers)
    blobs = len(centers)
    sizes = n_samples if np.ndim(n_samples) else map(len, np.array_split(range(n_samples), blobs))
    spreads = cluster_std if np.ndim(cluster_std) else [cluster_std] * blobs
    groups = [
        source.normal(centre, spread, (size, len(centre)))
        for centre, spread, size in zip(centers, spreads, sizes, strict=True)
    ]
    return *_labelled(groups, shuffle, None, source), *[centers] * return_centers


def _halves(n_samples: Any) -> tuple[int, int]:
    first, second = n_samples if np.ndim(n_samples) else (n_samples // 2, (n_samples + 1) // 2)
    return first, second


def _arc(angles: Any) -> Any:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _labelled(groups: list[Any], shuffle: bool, noise: Any, source: Any) -> tuple[Any, Any]:
    points = np.concatenate(groups)
    labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    order = source.permutation(len(points)) if shuffle else slice(None)
    points, labels = points[order], labels[order]
    return points if noise is None else points + source.normal(0, noise, points.shape), labels
