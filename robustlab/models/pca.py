"""Denoising by keeping only the main directions in which images vary."""

from dataclasses import dataclass
from math import ceil, prod

import numpy as np
from numpy.typing import NDArray

from robustlab.images import Images, Pixels

# Decomposing a matrix of this side takes about half a second.
_LARGEST_MATRIX = 1600
_ROUNDING_ERROR = 1e-6
# More than this many values in all would slow the fit down without changing it much.
_SAMPLE_VALUES = 20_000_000
_FEWEST_SAMPLES = 256


@dataclass(frozen=True, eq=False)
class Pca:
    """`mean` is (H, W, C) and `components` (K, H, W, C); `variance` holds each one's fraction."""

    mean: NDArray[np.float32]
    components: NDArray[np.float32]
    variance: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.components)

    def keeping(self, fraction: float) -> Pca:
        """The fewest leading components that hold `fraction` of the variance."""
        count = _count_holding(self.variance, fraction)
        return Pca(self.mean, self.components[:count], self.variance[:count])

    def denoise(self, images: Pixels) -> NDArray[np.float32]:
        """Rebuild the images from the components and clip them to 0-255."""
        basis = self.components.reshape(len(self), -1)
        rebuilt = (images - self.mean).reshape(len(images), -1) @ basis.T @ basis
        rebuilt += self.mean.ravel()
        return np.clip(rebuilt, 0, 255, out=rebuilt).reshape(images.shape)

    def reconstruct(self, images: Pixels) -> Images:
        """The denoised images, rounded for display."""
        return np.rint(self.denoise(images)).astype(np.uint8)


def pca_sample(count: int, shape: tuple[int, ...]) -> slice:
    """Which of `count` images a fit looks at: an even sample, if there are many."""
    wanted = max(_FEWEST_SAMPLES, _SAMPLE_VALUES // prod(shape))
    if prod(shape) > _LARGEST_MATRIX:
        wanted = min(wanted, _LARGEST_MATRIX)
    return slice(None, None, ceil(count / wanted))


def fit_pca(images: Pixels, fraction: float) -> Pca:
    """Fit the components that hold `fraction` of the variance of `images`.

    It decomposes the smaller of the two product matrices. scikit-learn offers that only for tall
    data, and on a few hundred photos its SVD takes seconds in which nothing can be cancelled.
    """
    shape = images.shape[1:]
    samples = images[pca_sample(len(images), shape)].astype(np.float32).reshape(-1, prod(shape))
    mean = samples.mean(axis=0, dtype=np.float64).astype(np.float32)
    samples -= mean
    is_tall = len(samples) >= samples.shape[1]
    powers, vectors = np.linalg.eigh(samples.T @ samples if is_tall else samples @ samples.T)
    powers, vectors = powers[::-1], vectors.T[::-1]
    if powers[0] <= 0:
        return Pca(mean.reshape(shape), np.zeros((1, *shape), np.float32), np.ones(1, np.float32))
    powers = powers[powers > powers[0] * _ROUNDING_ERROR]
    variance = powers / powers.sum()
    count = min(len(powers), _count_holding(variance, fraction))
    components = vectors[:count].copy()
    if not is_tall:
        components = components @ samples / np.sqrt(powers[:count, None])
    return Pca(mean.reshape(shape), components.reshape(count, *shape), variance[:count])


def _count_holding(variance: NDArray[np.float32], fraction: float) -> int:
    return int(np.searchsorted(np.cumsum(variance), fraction)) + 1
