"""Array moves that the families of corruptions share."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions.corruption import Floats, Levels
from robustlab.images import Images

# On small images OpenCV's threads gain nothing, and spin on the cores that training needs.
cv2.setNumThreads(1)

# Few enough for the working arrays to stay in the processor's cache.
_VALUES_PER_CHUNK = 2**18

Masks = NDArray[np.float32]
"""(N, H, W), or what broadcasts to it: how much of each pixel is covered, from 0 to 1."""


def chunks(rows: NDArray[np.intp], images: Images | Floats) -> Iterator[NDArray[np.intp]]:
    """The rows, as many at a time as suits images of this size."""
    size = max(1, _VALUES_PER_CHUNK // math.prod(images.shape[1:]))
    return (rows[start : start + size] for start in range(0, len(rows), size))


def per_image(values: Levels) -> NDArray[np.float32]:
    """(N,) as (N, 1, 1, 1), to broadcast over images."""
    return values.astype(np.float32).reshape(-1, 1, 1, 1)


def map_images(
    change: Callable[..., NDArray[Any]], images: Images, *arguments: Iterable[Any]
) -> Images:
    """`change(image, *its arguments)` for each image. OpenCV may drop a single channel's axis."""
    changed = np.empty(images.shape, np.uint8)
    for target, image, *values in zip(changed, images, *arguments, strict=True):
        target[...] = change(image, *values).reshape(image.shape)
    return changed


def to_bytes(values: Images | Floats) -> Images:
    """Rounded and clipped to 0-255."""
    if values.dtype == np.uint8:
        return np.asarray(values, np.uint8)
    # OpenCV saturates in one pass where NumPy takes three.
    rows = values.reshape(len(values), -1)
    rounded = cv2.addWeighted(rows, 1, rows, 0, 0, dtype=cv2.CV_8U)
    return np.asarray(rounded, np.uint8).reshape(values.shape)


def to_grey(images: Images) -> NDArray[np.uint8]:
    """(N, H, W)."""
    if images.shape[3] == 1:
        return images[..., 0]
    grey = cv2.cvtColor(images.reshape(len(images), -1, 3), cv2.COLOR_RGB2GRAY)
    return np.asarray(grey, np.uint8).reshape(images.shape[:3])


def to_channels(planes: NDArray[Any], like: Images) -> Floats:
    """(N, H, W) repeated for each channel, as NumPy is slow to broadcast along an axis of 3."""
    rows = np.broadcast_to(planes, like.shape[:3]).astype(np.float32).reshape(len(like), -1)
    if like.shape[3] == 3:
        rows = np.asarray(cv2.cvtColor(rows, cv2.COLOR_GRAY2RGB), np.float32)
    return rows.reshape(like.shape)


def paint(images: Images, masks: Masks, colour: tuple[int, ...]) -> Floats:
    """Covers the images with a colour, given as RGB or as one grey level."""
    width, channels = images.shape[2:]
    row = np.full((1, 1, width, len(colour)), colour, np.uint8)
    if len(colour) != channels:
        row = to_grey(row)[..., None].repeat(channels, axis=3)
    painted: Floats = row.astype(np.float32) - images
    painted *= to_channels(masks, images)
    painted += images
    return painted
