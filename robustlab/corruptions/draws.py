"""Random numbers that belong to an image rather than to its place in a batch.

NumPy's generators are sequential, and seeding one per image costs more than corrupting a small
image. Here each number is a hash of (key, position), so a whole batch is a few array operations.
"""

import math
from functools import cache
from statistics import NormalDist

import cv2
import numpy as np
import xxhash
from numpy.typing import NDArray

from robustlab.images import Keys

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


class Draws:
    """One stream of random numbers per image. Every result has shape (N, *shape)."""

    def __init__(self, keys: Keys, purpose: str) -> None:
        self._keys = keys
        self._purpose = purpose
        self._calls = 0

    def uniform(self, *shape: int) -> NDArray[np.float64]:
        """Between 0, included, and 1."""
        values = (self._words(math.prod(shape)) >> np.uint64(11)) * 2.0**-53
        return values.reshape(len(self._keys), *shape)

    def between(self, low: float, high: float, *shape: int) -> NDArray[np.float64]:
        return low + (high - low) * self.uniform(*shape)

    def bits(self, *shape: int) -> NDArray[np.uint16]:
        """Uniform on 0-65535: the cheap way to a number for every pixel."""
        count = math.prod(shape)
        values = self._words(math.ceil(count / 4)).view(np.uint16)[:, :count]
        return values.reshape(len(self._keys), *shape)

    def normal(self, *shape: int) -> NDArray[np.float32]:
        return normal_quantile(self.bits(*shape))

    def signs(self) -> NDArray[np.float64]:
        return np.where(self.uniform() < 0.5, -1.0, 1.0)

    def _words(self, count: int) -> NDArray[np.uint64]:
        self._calls += 1
        salt = np.uint64(xxhash.xxh3_64_intdigest(f"{self._purpose}/{self._calls}".encode()))
        starts = _scramble(self._keys ^ salt)
        return _scramble(starts[:, None] + np.arange(1, count + 1, dtype=np.uint64) * _GOLDEN_RATIO)


def normal_quantile(bits: NDArray[np.uint16]) -> NDArray[np.float32]:
    """The standard normal value that lies as far through its distribution as `bits` does."""
    values = cv2.LUT(bits.reshape(len(bits), -1), _normal_quantiles())
    return np.asarray(values, np.float32).reshape(bits.shape)


def _scramble(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's output function (Steele, Lea and Flood, 2014), in place."""
    words ^= words >> np.uint64(30)
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= words >> np.uint64(27)
    words *= np.uint64(0x94D049BB133111EB)
    words ^= words >> np.uint64(31)
    return words


@cache
def _normal_quantiles() -> NDArray[np.float32]:
    """65,536 equally likely values, which reach 4.3 sigma: far finer than 8-bit pixels show."""
    fractions = (np.arange(2**16) + 0.5) / 2**16
    return np.fromiter(map(NormalDist().inv_cdf, fractions.tolist()), np.float32)
