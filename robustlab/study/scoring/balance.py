"""When classes are too unequal for accuracy, and how images then count."""

import numpy as np
from numpy.typing import NDArray

# The largest class has at least this many times the images of the smallest.
_IMBALANCE = 3


def is_unbalanced(labels: NDArray[np.integer]) -> bool:
    counts = np.bincount(labels)
    return bool(counts.max() >= _IMBALANCE * counts[counts > 0].min())


def image_weights(labels: NDArray[np.integer], chosen: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Each image's part in the accuracy, or the balanced accuracy, over those `chosen`."""
    weights = chosen.astype(np.float64)
    if is_unbalanced(labels):
        weights /= np.bincount(labels, weights).clip(min=1)[labels]
    weights /= weights.sum()
    return weights
