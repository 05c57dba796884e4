"""Which images of a dataset to show first."""

import numpy as np
from numpy.typing import NDArray

from robustlab.data import Dataset, Split


def in_turn(dataset: Dataset, indices: NDArray[np.intp]) -> NDArray[np.intp]:
    """`indices` with the classes taking turns, so that the first screenful shows them all."""
    by_class = indices[np.argsort(dataset.labels[indices], kind="stable")]
    labels = dataset.labels[by_class]
    rank = np.arange(len(labels)) - np.searchsorted(labels, labels)
    return by_class[np.argsort(rank, kind="stable")]


def samples(dataset: Dataset, count: int, draw: int = 0) -> NDArray[np.intp]:
    """Up to `count` training images of varied classes. Each `draw` gives others."""
    order = in_turn(dataset, np.random.default_rng(draw).permutation(dataset.indices(Split.TRAIN)))
    first = draw * count % len(dataset.classes) if len(dataset.classes) > count else 0
    return np.roll(order, -first)[:count]


def showpiece(dataset: Dataset, draw: int = 0) -> int:
    """One image to stand for all. The fourth, since a 0 or a 1 looks the same when flipped."""
    return int(samples(dataset, 4, draw)[-1])
