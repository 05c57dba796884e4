"""Finds the plain background behind a subject: a white sweep, a sheet of paper, a wall."""

from functools import lru_cache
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
# A border is plain if this much of it is this near to one smooth surface.
_PLAIN_SHARE, _PLAIN_WITHIN = 0.7, 6
# Any less, and the image is all background or the subject has its colour.
_LEAST_SUBJECT = 0.02
_FITTING_TOLERANCES = (40, 20, 10, _PLAIN_WITHIN)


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
    """The quadratic surface that fits the border, leaving out where the subject crosses it."""
    terms, on_border = _surface_terms(*image.shape[:2])
    border, basis = image[on_border].astype(np.float64), terms[on_border].astype(np.float64)
    errors = _largest(np.abs(border - np.median(border, axis=0)))
    for tolerance in _FITTING_TOLERANCES:
        near = errors <= tolerance
        if near.mean() < _PLAIN_SHARE / 2:
            return None
        # A border cannot tell a dome from a level surface, so the ridge keeps it level.
        ridge = np.diag([0, *[1e-3 * near.sum()] * (basis.shape[1] - 1)])
        weights = np.linalg.solve(basis[near].T @ basis[near] + ridge, basis[near].T @ border[near])
        errors = _largest(np.abs(border - basis @ weights))
    if (errors <= _PLAIN_WITHIN).mean() < _PLAIN_SHARE:
        return None
    return np.asarray(cv2.transform(terms, weights.T), np.float32).reshape(image.shape)


@lru_cache(maxsize=4)
def _surface_terms(height: int, width: int) -> tuple[Floats, NDArray[np.bool_]]:
    xs, ys = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))
    terms = np.stack([np.ones_like(xs), xs, ys, xs * ys, xs**2, ys**2], axis=2)
    return terms.astype(np.float32), np.maximum(np.abs(xs), np.abs(ys)) == 1


def _around_subject(alike: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """What can be reached from the border, so that a white label on the subject stays."""
    reached = np.pad(alike.view(np.uint8), 1, constant_values=1)
    cv2.floodFill(reached, None, (0, 0), (2,))
    outside = (reached[1:-1, 1:-1] == 2).view(np.uint8)
    return np.asarray(cv2.dilate(outside, np.ones((3, 3), np.uint8)), np.uint8)


def _largest(values: NDArray[Any]) -> NDArray[Any]:
    """Over the channels, which NumPy is slow to reduce where they come last."""
    largest: NDArray[Any] = np.ascontiguousarray(np.moveaxis(values, -1, 0)).max(axis=0)
    return largest
