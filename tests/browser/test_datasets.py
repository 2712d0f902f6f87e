"""The playground's part of scikit-learn gives the numbers that the real one does."""

import numpy as np
import pytest
from sklearn import datasets as their_datasets
from sklearn import model_selection

from autograd.browser.stand_ins import datasets, splitting


def assert_same(ours, theirs, *given, **options):
    """With a seed of its own, and with NumPy's, which must also be left in the same state."""
    for seed in (0, 7, None):
        results = []
        for function in (ours, theirs):
            np.random.seed(1337)
            results.append([*function(*given, **options, random_state=seed), np.random.rand(1)])
        for a, b in zip(*results, strict=True):
            assert type(a) is type(b) and np.asarray(a).dtype == np.asarray(b).dtype
            np.testing.assert_array_equal(a, b)


@pytest.mark.parametrize("name", ["make_moons", "make_circles"])
@pytest.mark.parametrize(
    "options",
    [{}, {"noise": 0.1}, {"n_samples": 7, "noise": 0.0}, {"n_samples": (3, 8), "shuffle": False}],
)
def test_moons_and_circles(name, options):
    extra = {"factor": 0.3} if name == "make_circles" and options else {}
    assert_same(getattr(datasets, name), getattr(their_datasets, name), **options, **extra)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_samples": 11, "n_features": 5, "centers": 4, "cluster_std": 0.3, "shuffle": False},
        {"n_samples": [3, 5], "cluster_std": [1, 2], "center_box": (0, 1), "return_centers": True},
        {"n_samples": 9, "centers": [[0, 0, 1], [2, 2, 2]]},
    ],
)
def test_blobs(options):
    assert_same(datasets.make_blobs, their_datasets.make_blobs, **options)


LABELS = np.random.RandomState(0).randint(3, size=41)


@pytest.mark.parametrize("sizes", [(None, None), (0.2, None), (None, 0.7), (7, 20), (0.3, 0.5)])
@pytest.mark.parametrize(
    "options",
    [{}, {"shuffle": False}, {"stratify": LABELS}, {"stratify": ["a", "b", "c", "d"] * 10 + ["a"]}],
)
def test_train_test_split(sizes, options):
    arrays = np.arange(82.0).reshape(41, 2), LABELS, list(range(41))
    options = options | dict(zip(["test_size", "train_size"], sizes))
    assert_same(splitting.train_test_split, model_selection.train_test_split, *arrays, **options)


@pytest.mark.parametrize(
    ("arrays", "options"),
    [([[1, 2], [1]], {}), ([[1, 2]], {"test_size": 2}), ([[1, 2, 3]], {"stratify": [0, 0, 1]})],
)
def test_a_split_that_cannot_be_made_is_refused_by_both(arrays, options):
    for split in (splitting.train_test_split, model_selection.train_test_split):
        with pytest.raises(ValueError):
            split(*arrays, **options)
