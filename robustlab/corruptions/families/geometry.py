"""Geometry: pixels move, and what they uncover is filled with the background or surroundings."""

from functools import partial

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from robustlab.corruptions.corruption import SMALL, Batch, Family, Levels
from robustlab.corruptions.families.resampling import displace, warp
from robustlab.corruptions.families.textures import blobs
from robustlab.corruptions.pixels import chunks, per_image
from robustlab.images import Background, Images

GEOMETRY = Family("Geometry")
_uncovering = partial(GEOMETRY.add, photo_revisions=1)

_UNCHANGED = np.eye(2)[..., None]
_BENDS_ACROSS = 7
_MNIST_SHIFTS = tuple(pixels * (SMALL / 28) for pixels in range(1, 6))


def rotate(
    images: Images, degrees: ArrayLike, background: Background, *, reflect: bool = False
) -> Images:
    """Rotates each image anticlockwise about its centre. Right angles are exact for a square.

    With `reflect`, photos are filled by reflection, which an export can do too.
    """
    matrices = _rotations(np.broadcast_to(np.asarray(degrees, np.float64), len(images)))
    rotated = np.empty(images.shape, np.uint8)
    for chunk in chunks(np.arange(len(images)), images):
        rotated[chunk] = warp(images[chunk], matrices[..., chunk], background, reflect=reflect)
    return rotated


def _rotations(degrees: Levels) -> NDArray[np.float64]:
    radians = np.radians(degrees)
    cos, sin = np.cos(radians).round(12), np.sin(radians).round(12)
    return np.array([[cos, -sin], [sin, cos]])


@_uncovering(
    title="Rotation",
    unit="degrees",
    limits=(-360, 360),
    small=(10, 20, 30, 45, 60),
    slider_stop=360,
    period=360,
)
def _rotate(batch: Batch) -> Images:
    """Rotates the image anticlockwise about its centre."""
    return warp(batch.images, _rotations(batch.levels), batch.background)


@_uncovering(unit="px sideways per row", limits=(0, 5), small=(0.2, 0.4, 0.6, 0.8, 1))
def _shear(batch: Batch) -> Images:
    """Slants the image to the left or the right."""
    slants = np.multiply.outer([[0, 1], [0, 0]], batch.levels * batch.draws.signs())
    return warp(batch.images, _UNCHANGED + slants, batch.background)


@_uncovering(
    unit="size factor",
    neutral=1,
    limits=(0.1, 10),
    small=(0.9, 0.8, 0.7, 0.6, 0.5),
    slider_stop=0.25,
)
def _scale(batch: Batch) -> Images:
    """Shrinks the subject within its frame, or enlarges it at a level above 1."""
    return warp(batch.images, _UNCHANGED / batch.levels, batch.background)


@_uncovering(
    title="Translation", unit="px", limits=(0, 1000), small=_MNIST_SHIFTS, proportional=True
)
def _translate(batch: Batch) -> Images:
    """Moves the image off centre in a random direction."""
    # The shorter move is in whole pixels, so that a whole level adds no blur.
    longer = batch.levels * batch.draws.signs()
    shorter = np.rint(np.floor(batch.levels) * batch.draws.between(-1, 1))
    shifts = np.where(batch.draws.signs() > 0, [longer, shorter], [shorter, longer])
    return warp(batch.images, _UNCHANGED, batch.background, shifts)


@GEOMETRY.add(unit="sigma in px", limits=(0, 200), small=(0.4, 0.7, 1, 1.3, 1.6), proportional=True)
def _elastic(batch: Batch) -> Images:
    """Bends the image smoothly, as if it were printed on rubber."""
    sigmas = per_image(batch.levels)[..., 0]
    right, down = (sigmas * blobs(batch.draws, batch.size, _BENDS_ACROSS) for _ in range(2))
    return displace(batch.images, right, down, batch.background)


@GEOMETRY.add(title="Horizontal flip", unit="fraction of images")
def _flip_horizontal(batch: Batch) -> Images:
    """Mirrors the image from left to right."""
    rows = cv2.flip(batch.images.reshape(-1, *batch.images.shape[2:]), 1)
    return batch.by_chance(np.asarray(rows, np.uint8).reshape(batch.images.shape))


@GEOMETRY.add(title="Vertical flip", unit="fraction of images")
def _flip_vertical(batch: Batch) -> Images:
    """Mirrors the image from top to bottom."""
    return batch.by_chance(batch.images[:, ::-1])
