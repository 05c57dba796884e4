"""Blur: each pixel is mixed with its neighbours."""

import math
from functools import partial

import cv2
import numpy as np

from robustlab.corruptions.corruption import Batch, Family, Levels
from robustlab.corruptions.families.kernels import Kernel, disc, streak
from robustlab.corruptions.families.resampling import displace, warp
from robustlab.corruptions.pixels import map_images, per_image
from robustlab.images import Image, Images

BLUR = Family("Blur")
_by_sigma = partial(BLUR.add, unit="sigma in px", in_pixels=True)

_ZOOM_PASSES = 4
_GLASS_SCATTER_PER_SIGMA = 2


def _smooth(images: Images, sigmas: Levels) -> Images:
    def smooth(image: Image, sigma: float) -> Image:
        taps = cv2.getGaussianKernel(2 * math.ceil(3 * sigma) + 1, max(sigma, 0.01), cv2.CV_32F)
        return np.asarray(cv2.sepFilter2D(image, -1, taps, taps), np.uint8)

    return map_images(smooth, images, sigmas.tolist())


def _convolve(image: Image, kernel: Kernel) -> Image:
    return np.asarray(cv2.filter2D(image, -1, kernel), np.uint8)


@_by_sigma(limits=(0, 100), small=(0.4, 0.6, 0.7, 0.8, 1), large=(1, 2, 3, 4, 6))
def _gaussian_blur(batch: Batch) -> Images:
    """Softens the image evenly in all directions."""
    return _smooth(batch.images, batch.levels)


@BLUR.add(
    unit="radius in px",
    limits=(0, 100),
    small=(0.3, 0.4, 0.5, 1, 1.5),
    large=(3, 4, 6, 8, 10),
    in_pixels=True,
)
def _defocus_blur(batch: Batch) -> Images:
    """Spreads each point over a disc, as a lens out of focus does."""
    return map_images(_convolve, batch.images, map(disc, batch.levels.tolist()))


@_by_sigma(limits=(0, 200), small=(1, 1.5, 2, 2.25, 2.5), large=(3, 5, 8, 12, 15))
def _motion_blur(batch: Batch) -> Images:
    """Smears the image within 45 degrees of level, as a moving camera does."""
    directions = np.radians(batch.draws.between(-45, 45) + 90 * (1 + batch.draws.signs()))
    return map_images(_convolve, batch.images, map(streak, batch.levels, directions, strict=True))


@BLUR.add(
    unit="largest zoom factor",
    neutral=1,
    limits=(1, 4),
    small=(1.06, 1.11, 1.16, 1.21, 1.26),
    large=(1.11, 1.16, 1.21, 1.26, 1.31),
)
def _zoom_blur(batch: Batch) -> Images:
    """Smears the image outwards, as a camera rushing at its subject does."""
    # Each pass averages the result with a zoom of itself, so four give the mean of sixteen zooms.
    mean = batch.images
    for doubling in range(_ZOOM_PASSES):
        factors = batch.levels ** (2**doubling / (2**_ZOOM_PASSES - 1))
        zoomed = warp(mean, np.eye(2)[..., None] / factors, batch.background)
        rows = cv2.addWeighted(
            mean.reshape(len(mean), -1), 0.5, zoomed.reshape(len(mean), -1), 0.5, 0
        )
        mean = np.asarray(rows, np.uint8).reshape(mean.shape)
    return mean


@_by_sigma(limits=(0, 30), small=(0.12, 0.15, 0.2, 0.27, 0.4), large=(0.7, 0.9, 1, 1.1, 1.5))
def _glass_blur(batch: Batch) -> Images:
    """Blurs and shuffles nearby pixels, as frosted glass does."""
    scatter = per_image(batch.levels * _GLASS_SCATTER_PER_SIGMA)
    right, down = np.rint(batch.draws.normal(2, *batch.size) * scatter).swapaxes(0, 1)
    scattered = displace(_smooth(batch.images, batch.levels), right, down, batch.background)
    # A second blur as strong as the first would undo more than the next severity adds.
    return _smooth(scattered, 0.4 * np.sqrt(batch.levels))
