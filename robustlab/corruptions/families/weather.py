"""Weather: something comes between the camera and its subject."""

import math

import cv2
import numpy as np

from robustlab.corruptions.corruption import Batch, Family, Floats
from robustlab.corruptions.draws import normal_quantile
from robustlab.corruptions.families.kernels import streak
from robustlab.corruptions.families.textures import blobs, clouds, ice
from robustlab.corruptions.pixels import paint, per_image, to_channels

WEATHER = Family("Weather")

_SNOW, _ICE, _MUD = (255,), (226, 238, 255), (112, 80, 48)

# Flakes fall on a grid no finer than this, so they grow with larger images.
_FLAKES_ACROSS = 96


@WEATHER.add(
    unit="fog per unit of image",
    limits=(0, 20),
    small=(0.2, 0.5, 0.75, 1, 1.5),
    large=(1.5, 2, 2.5, 2.75, 3),
)
def _fog(batch: Batch) -> Floats:
    """Veils the image in uneven cloud."""
    density = clouds(batch.draws, batch.size)
    density -= density.min(axis=(1, 2), keepdims=True)
    density /= np.maximum(density.max(axis=(1, 2), keepdims=True), 1e-6)
    thickness = per_image(255 * batch.levels)
    brightest = batch.images.max(axis=(1, 2, 3), keepdims=True)
    foggy = to_channels(density, batch.images) * thickness + batch.images
    foggy *= brightest / np.maximum(brightest + thickness, 1e-6)
    return foggy


@WEATHER.add(unit="amount from 0 to 1", small=(0.15, 0.3, 0.45, 0.6, 0.8))
def _snow(batch: Batch) -> Floats:
    """Whitens the scene and streaks it with falling flakes."""
    height, width = batch.size
    coarseness = max(1, min(height, width) / _FLAKES_ACROSS)
    grid = round(height / coarseness), round(width / coarseness)
    amounts = per_image(batch.levels)[..., 0]
    # A flake fades in as the amount passes its own draw.
    flakes = (8 * (0.06 * amounts - batch.draws.bits(*grid) / np.float32(2**16)) / 0.06).clip(0, 1)
    length = 0.6 + min(grid) / 40
    masks = np.empty((len(flakes), height, width), np.float32)
    for mask, flake, degrees in zip(masks, flakes, batch.draws.between(60, 120), strict=True):
        trail = streak(length, math.radians(degrees))
        mask[...] = cv2.resize(cv2.filter2D(flake, -1, trail / trail.max()), (width, height))
    return paint(batch.images, (0.85 * masks + 0.3 * amounts).clip(0, 1), _SNOW)


@WEATHER.add(unit="opacity", small=(0.2, 0.32, 0.44, 0.56, 0.7), large=(0.35, 0.5, 0.65, 0.8, 0.95))
def _frost(batch: Batch) -> Floats:
    """Shows the image through a pane of ice crystals."""
    cover = (0.15 + ice(batch.draws, batch.size)) * per_image(batch.levels)[..., 0]
    return paint(batch.images, cover.clip(0, 1), _ICE)


@WEATHER.add(unit="fraction of area", small=(0.03, 0.07, 0.12, 0.18, 0.25))
def _spatter(batch: Batch) -> Floats:
    """Splashes the lens with drops of mud."""
    size = min(batch.size)
    across = 3 * size**0.45
    heights = blobs(batch.draws, batch.size, across)
    thresholds = normal_quantile(((1 - batch.levels) * (2**16 - 1)).astype(np.uint16))
    # This steepness makes a drop's rim about one pixel wide.
    cover = (heights - thresholds[:, None, None]) * (1 + size / across) + 0.5
    return paint(batch.images, 0.92 * cover.clip(0, 1), _MUD)
