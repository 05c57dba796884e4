"""Blur kernels that change smoothly with their size, below one pixel too."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Kernel = NDArray[np.float32]
"""Odd in both directions, centred, and summing to 1."""

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))

# Beyond this radius in px, a soft rim is as good as sampling the disc, and far cheaper.
_WIDE_DISC = 3


@lru_cache(maxsize=8)
def disc(radius: float) -> Kernel:
    if radius > _WIDE_DISC:
        offsets = np.arange(-math.ceil(radius), math.ceil(radius) + 1, dtype=np.float32)
        cover = (radius + 0.5 - np.sqrt(offsets**2 + offsets[:, None] ** 2)).clip(0, 1)
        return np.asarray(cover / cover.sum(), np.float32)
    # A sunflower's spiral spreads points evenly; mirroring it keeps the centre in place.
    steps = np.arange(max(64, math.ceil(50 * radius**2))) + 0.5
    distances, angles = radius * np.sqrt(steps / len(steps)), steps * _GOLDEN_ANGLE
    kernel = _spread(distances * np.cos(angles), distances * np.sin(angles), np.ones(len(steps)))
    kernel = kernel + kernel[::-1]
    return (kernel + kernel[:, ::-1]) / 4


def streak(sigma: float, radians: float) -> Kernel:
    """Half a Gaussian, trailing away from the centre in one direction."""
    sigmas = np.linspace(0, 2.5, max(16, math.ceil(5 * sigma)))
    reach = sigma * sigmas
    return _spread(reach * math.cos(radians), reach * math.sin(radians), np.exp(-(sigmas**2) / 2))


def _spread(
    xs: NDArray[np.float64], ys: NDArray[np.float64], weights: NDArray[np.float64]
) -> Kernel:
    """Divides each point's weight among the four pixels around it."""
    half_width, half_height = int(np.abs(xs).max()) + 1, int(np.abs(ys).max()) + 1
    width, height = 2 * half_width + 1, 2 * half_height + 1
    (left, across), (top, down) = np.divmod(xs, 1), np.divmod(ys, 1)
    corner = ((top + half_height) * width + left + half_width).astype(int)
    cells = corner + np.array([[0], [1], [width], [width + 1]])
    parts = np.array([1 - down, down])[:, None] * np.array([1 - across, across]) * weights
    kernel = np.bincount(cells.ravel(), parts.ravel(), width * height) / weights.sum()
    return np.asarray(kernel.reshape(height, width), np.float32)
