"""What every kind of classifier offers."""

from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from robustlab.images import Pixels, Shape

Probabilities = NDArray[np.float32]
"""(N, outputs); each row sums to one."""

WEIGHTS = "weights.npz"
ANGLE_BINS = 12
"""A model that reads angles has one output per class and bin, with bins varying fastest."""

# Small enough that activations stay in the processor's cache and a cancel is noticed promptly.
_CHUNK_VALUES = 400_000


class Classifier(Protocol):
    def probabilities(self, images: Pixels) -> Probabilities: ...

    def save(self, folder: Path) -> None: ...


def chunks(count: int, shape: Shape) -> Iterator[slice]:
    """Split `count` images into pieces that are quick to work on."""
    size = max(8, _CHUNK_VALUES // prod(shape))
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def softmax(logits: NDArray[np.floating]) -> Probabilities:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares: Probabilities = (powers / powers.sum(axis=1, keepdims=True)).astype(np.float32)
    return shares
