"""Finds the plain background behind a subject: a white sweep, a sheet of paper, a wall."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions.corruption import Floats
from robustlab.corruptions.pixels import Masks
from robustlab.images import Background, Image

# On 0-255, from the background's colour: up to the first a pixel is background, and from the second
# it is subject.
_ALIKE, _UNLIKE = 10, 36
# At this size, neighbours on a wall differ by no more than this, however unevenly it is lit.
_SIDE, _SMOOTH = 64, 12
_NEIGHBOURS = np.ones((3, 3), np.uint8)
# Fractions of the border.
_PLAIN_SHARE, _LEAST_PIECE = 0.7, 0.12
# Any less, and the image is all background or the subject has its colour.
_LEAST_SUBJECT = 0.02


def has_backdrop(image: Image, background: Background) -> bool:
    return bool(backdrop(image, background)[1].any())


def backdrop(image: Image, background: Background) -> tuple[Floats, Masks]:
    """Its colour at every pixel, and how much of it shows there: nothing, if it is not plain."""
    nothing = np.zeros(image.shape, np.float32), np.zeros(image.shape[:2], np.float32)
    colours = _wall(image) if background is None else np.full(image.shape, background, np.float32)
    if colours is None:
        return nothing
    distances = _largest(np.abs(image - colours))
    if background is not None:
        return colours, 1 - distances / max(distances.max(), _UNLIKE)
    shown = ((_UNLIKE - distances) / (_UNLIKE - _ALIKE)).clip(0, 1)
    shown *= _around_subject(distances < (_ALIKE + _UNLIKE) / 2)
    return (colours, shown) if shown.mean() < 1 - _LEAST_SUBJECT else nothing


def _wall(image: Image) -> Floats | None:
    """The smooth regions that make up most of the border, continued behind the subject."""
    small = cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    small = small.reshape(_SIDE, _SIDE, -1)
    ranges = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, _NEIGHBOURS).reshape(small.shape)
    smooth = (_largest(ranges) <= _SMOOTH).view(np.uint8)
    regions = np.asarray(cv2.connectedComponents(smooth, connectivity=4)[1], np.intp)
    border = np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])
    shares = np.bincount(border, minlength=regions.max() + 1) / len(border)
    # Region 0 is all that is not smooth. A small one is the subject, where it leaves the frame.
    shares[0] = 0
    is_wall = shares >= _LEAST_PIECE
    if shares[is_wall].sum() < _PLAIN_SHARE:
        return None
    weights = is_wall[regions].astype(np.float32)[..., None]
    weighted = np.dstack([small * weights, weights])
    # The nearest of the wall counts most, and the farther only where there is none near.
    sums = weighted.mean(axis=(0, 1)) * 1e-4 + sum(
        weight * cv2.GaussianBlur(weighted, (0, 0), sigma) for sigma, weight in ((1, 1), (4, 0.02))
    )
    colours = cv2.resize(sums[..., :-1] / sums[..., -1:], image.shape[1::-1])
    return np.asarray(colours, np.float32).reshape(image.shape)


def _around_subject(alike: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """What can be reached from the border, so that a white label on the subject stays."""
    reached = np.pad(alike.view(np.uint8), 1, constant_values=1)
    cv2.floodFill(reached, None, (0, 0), (2,))
    outside = (reached[1:-1, 1:-1] == 2).view(np.uint8)
    return np.asarray(cv2.dilate(outside, _NEIGHBOURS), np.uint8)


def _largest(values: NDArray[Any]) -> NDArray[Any]:
    """Over the channels, which NumPy is slow to reduce where they come last."""
    largest: NDArray[Any] = np.ascontiguousarray(np.moveaxis(values, -1, 0)).max(axis=0)
    return largest
