"""Geometry: pixels move, and what they uncover is filled with the background or reflected."""

from functools import partial

import cv2
import numpy as np
from numpy.typing import ArrayLike

from robustlab.corruptions.corruption import SMALL, Batch, Corruption
from robustlab.corruptions.families.resampling import displace, warp
from robustlab.corruptions.families.switches import switch
from robustlab.corruptions.families.textures import blobs
from robustlab.corruptions.pixels import chunks, per_image
from robustlab.images import Background, Images

_UNCHANGED = np.eye(2)[..., None]
_BENDS_ACROSS = 7
_MNIST_PIXEL = SMALL / 28


def rotate(images: Images, degrees: ArrayLike, background: Background) -> Images:
    """Rotates each image anticlockwise about its centre. Right angles are exact for a square."""
    radians = np.radians(np.broadcast_to(np.asarray(degrees, np.float64), len(images)))
    cos, sin = np.cos(radians).round(12), np.sin(radians).round(12)
    matrices = np.array([[cos, -sin], [sin, cos]])
    rotated = np.empty(images.shape, np.uint8)
    for chunk in chunks(np.arange(len(images)), images):
        rotated[chunk] = warp(images[chunk], matrices[..., chunk], background)
    return rotated


def _rotate(batch: Batch) -> Images:
    return rotate(batch.images, batch.levels, batch.background)


def _shear(batch: Batch) -> Images:
    slants = np.multiply.outer([[0, 1], [0, 0]], batch.levels * batch.draws.signs())
    return warp(batch.images, _UNCHANGED + slants, batch.background)


def _scale(batch: Batch) -> Images:
    return warp(batch.images, _UNCHANGED / batch.levels, batch.background)


def _translate(batch: Batch) -> Images:
    # The shorter move is in whole pixels, so that a whole level adds no blur.
    longer = batch.levels * batch.draws.signs()
    shorter = np.rint(np.floor(batch.levels) * batch.draws.between(-1, 1))
    shifts = np.where(batch.draws.signs() > 0, [longer, shorter], [shorter, longer])
    return warp(batch.images, _UNCHANGED, batch.background, shifts)


def _elastic(batch: Batch) -> Images:
    sigmas = per_image(batch.levels)[..., 0]
    right, down = (sigmas * blobs(batch.draws, batch.size, _BENDS_ACROSS) for _ in range(2))
    return displace(batch.images, right, down, batch.background)


def _mirror(images: Images) -> Images:
    rows = images.reshape(-1, *images.shape[2:])
    return np.asarray(cv2.flip(rows, 1), np.uint8).reshape(images.shape)


_FAMILY = "Geometry"
_geometry = partial(Corruption, family=_FAMILY)

GEOMETRY = (
    _geometry(
        name="rotate",
        title="Rotation",
        description="Rotates the image anticlockwise about its centre.",
        unit="degrees",
        apply=_rotate,
        limits=(-360, 360),
        small=(10, 20, 30, 45, 60),
        slider_stop=360,
        period=360,
    ),
    _geometry(
        name="shear",
        title="Shear",
        description="Slants the image to the left or the right.",
        unit="px sideways per row",
        apply=_shear,
        limits=(0, 5),
        small=(0.2, 0.4, 0.6, 0.8, 1),
    ),
    _geometry(
        name="scale",
        title="Scale",
        description="Shrinks the subject within its frame, or enlarges it at a level above 1.",
        unit="size factor",
        apply=_scale,
        neutral=1,
        limits=(0.1, 10),
        small=(0.9, 0.8, 0.7, 0.6, 0.5),
        slider_stop=0.25,
    ),
    _geometry(
        name="translate",
        title="Translation",
        description="Moves the image off centre in a random direction.",
        unit="px",
        apply=_translate,
        limits=(0, 1000),
        small=(
            _MNIST_PIXEL,
            2 * _MNIST_PIXEL,
            3 * _MNIST_PIXEL,
            4 * _MNIST_PIXEL,
            5 * _MNIST_PIXEL,
        ),
        proportional=True,
    ),
    _geometry(
        name="elastic",
        title="Elastic",
        description="Bends the image smoothly, as if it were printed on rubber.",
        unit="sigma in px",
        apply=_elastic,
        limits=(0, 200),
        small=(0.4, 0.7, 1, 1.3, 1.6),
        proportional=True,
    ),
    switch(
        _mirror,
        family=_FAMILY,
        name="flip-horizontal",
        title="Horizontal flip",
        description="Mirrors the image from left to right.",
    ),
    switch(
        partial(np.flip, axis=1),
        family=_FAMILY,
        name="flip-vertical",
        title="Vertical flip",
        description="Mirrors the image from top to bottom.",
    ),
)
