"""What previews are made from: a few telling images, and a quickly fitted PCA."""

import math
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from robustlab.data import Dataset, Split
from robustlab.models.pca import Pca, fit_pca

MOST_VARIANCE = 0.99
# About this many values are fitted in a second or two.
_PCA_VALUES = 4_000_000
_FEWEST_PCA_IMAGES = 24
_fitted: WeakKeyDictionary[Dataset, Pca] = WeakKeyDictionary()


def interleaved(dataset: Dataset, indices: NDArray[np.intp]) -> NDArray[np.intp]:
    """`indices` with the classes taking turns, so that the first screenful shows them all."""
    by_class = indices[np.argsort(dataset.labels[indices], kind="stable")]
    labels = dataset.labels[by_class]
    rank = np.arange(len(labels)) - np.searchsorted(labels, labels)
    return by_class[np.argsort(rank, kind="stable")]


def samples(dataset: Dataset, count: int, draw: int = 0) -> NDArray[np.intp]:
    """Up to `count` training images of varied classes. Each `draw` gives others."""
    order = interleaved(
        dataset, np.random.default_rng(draw).permutation(dataset.indices(Split.TRAIN))
    )
    first = draw * count % len(dataset.classes) if len(dataset.classes) > count else 0
    return np.roll(order, -first)[:count]


def showpiece(dataset: Dataset, draw: int = 0) -> int:
    """One image to stand for all. The fourth, since a 0 or a 1 looks the same when flipped."""
    return int(samples(dataset, 4, draw)[-1])


def pca_sample(dataset: Dataset) -> NDArray[np.intp]:
    count = max(_FEWEST_PCA_IMAGES, _PCA_VALUES // math.prod(dataset.shape))
    # Not the draw that is on show: a small sample would rebuild its own images too well.
    return samples(dataset, count, draw=2**20)


def preview_pca(dataset: Dataset) -> Pca:
    """Fitted on `pca_sample`, once for each dataset. Slow enough to need a worker."""
    if dataset not in _fitted:
        _fitted[dataset] = fit_pca(dataset.images[pca_sample(dataset)], MOST_VARIANCE)
    return _fitted[dataset]
