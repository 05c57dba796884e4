"""What every classifier offers, and what only some do."""

from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from robustlab.images import Floats, Shape
from robustlab.models.preprocessing import Preprocessing

Probabilities = NDArray[np.float32]
"""(N, outputs); each row sums to one."""

WEIGHTS = "weights.npz"

# Small enough that activations stay in the processor's cache and a cancel is noticed promptly.
_BATCH_VALUES = 400_000


class Classifier(Protocol):
    @property
    def preprocessing(self) -> Preprocessing: ...

    def probabilities(self, inputs: Floats) -> Probabilities:
        """For a batch that `preprocessing` has made."""

    def save(self, folder: Path) -> None: ...


@runtime_checkable
class Enlarging(Protocol):
    """It enlarges its input inside, and so takes fewer images at a time."""

    @property
    def inner_shape(self) -> Shape: ...


@runtime_checkable
class Exportable(Protocol):
    def as_keras(self) -> Any:
        """A model of built-in Keras layers: pixels on 0-255 in, logits out."""


def slices(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def chunks(count: int, shape: Shape) -> Iterator[slice]:
    """Split `count` images into pieces that are quick to work on."""
    return slices(count, max(8, _BATCH_VALUES // prod(shape)))


def softmax(logits: NDArray[np.floating]) -> Probabilities:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities: Probabilities = (powers / powers.sum(axis=1, keepdims=True)).astype(np.float32)
    return probabilities
