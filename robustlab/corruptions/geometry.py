"""Geometry: pixels move, and what they uncover is filled with the background or reflected."""

from functools import partial

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from robustlab.corruptions.corruption import Batch, Corruption
from robustlab.images import Background, Images


def rotate(images: Images, degrees: ArrayLike, background: Background) -> Images:
    """Turns each image anticlockwise about its centre. Quarter turns of a square are exact."""
    radians = np.radians(np.broadcast_to(np.asarray(degrees, np.float64), len(images)))
    cos, sin = np.cos(radians).round(12), np.sin(radians).round(12)
    return _warp(images, np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1), background)


def _warp(
    images: Images, linear: NDArray[np.float64], background: Background, shift: ArrayLike = 0
) -> Images:
    """Each pixel p, as (x, y) from the centre, is read from `linear @ p + shift`."""
    height, width = images.shape[1:3]
    centre = np.array([width - 1, height - 1]) / 2
    offsets = centre - (linear * centre).sum(axis=2) + np.asarray(shift)
    matrices = np.concatenate([linear, offsets[..., None]], axis=2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    border = cv2.BORDER_REFLECT_101 if background is None else cv2.BORDER_CONSTANT
    fill = background or ()
    warped = np.empty(images.shape, np.uint8)
    for image, matrix, target in zip(images, matrices, warped, strict=True):
        cv2.warpAffine(image, matrix, (width, height), target, flags, border, fill)
    return warped


def _rotate(batch: Batch) -> Images:
    return rotate(batch.images, batch.levels, batch.background)


_geometry = partial(Corruption, family="Geometry")

GEOMETRY = (
    _geometry(
        name="rotate",
        title="Rotation",
        description="Turns the image anticlockwise about its centre.",
        unit="degrees",
        apply=_rotate,
        limits=(-360, 360),
        small=(10, 20, 30, 45, 60),
        slider_stop=360,
        period=360,
    ),
)
