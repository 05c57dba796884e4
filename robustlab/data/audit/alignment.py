"""Whether two images agree in their fine detail, once one is laid exactly over the other.

Look-alikes share an outline. Only copies also share their creases, specks and background.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from robustlab.data.audit.thumbnails import SIDE
from robustlab.images import Floats

_STEPS = 4
_MIDDLE = (SIDE - 1) / 2
# A copy is often moved or stretched, and seldom sheared.
_STIFFNESS = np.diag(np.array([1, 30, 1, 30, 1, 1], np.float32)) / 1000
_UNITS = np.array([2 / SIDE, 2 / SIDE, 1], np.float32)
_NOISE = 4
"""The variance of detail that is too faint to count."""


def detail_agreement(first: Floats, second: Floats) -> Floats:
    """A correlation for each pair of thumbnails. Takes up to a thousand pairs."""
    moved, inside = _warp(second, _transforms(first, second), _points(1))
    details = (_unit(_detail(each.reshape(first.shape)) * inside) for each in (first, moved))
    agreement: Floats = np.einsum("ij,ij->i", *details)
    return agreement


def _transforms(first: Floats, second: Floats) -> Floats:
    """(N, 2, 3): the affine maps from `first` into `second`, by Lucas and Kanade's method."""
    count, points = len(first), _points(2)
    template, image = (_blur(each, 1.2) - _blur(each, 6) for each in (first, second))
    target = template[:, 1::2, 1::2].reshape(count, -1)
    length = target.std(axis=1)[:, None, None] * (SIDE / 2) + 1e-6
    slopes = np.stack([np.gradient(template, axis=axis)[:, 1::2, 1::2] for axis in (2, 1)], 1)
    slopes = slopes.reshape(count, 2, -1) / length
    jacobian = (slopes[:, :, None] * (points * _UNITS[:, None])).reshape(count, 6, -1)
    solver = np.linalg.inv(jacobian @ jacobian.transpose(0, 2, 1) + _STIFFNESS) @ jacobian
    target, transforms = _unit(target), np.tile(np.eye(2, 3, dtype=np.float32), (count, 1, 1))
    for _ in range(_STEPS):
        moved, inside = _warp(image, transforms, points)
        moved = _unit(moved)
        gain = np.einsum("ij,ij->i", moved, target).clip(0.3)[:, None]
        step = solver @ ((moved / gain - target) * inside)[..., None]
        transforms -= transforms[:, :, :2] @ (step.reshape(count, 2, 3) * _UNITS)
    return transforms


def _warp(images: Floats, transforms: Floats, points: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Each image's values at the transformed points, and which of those lie inside it."""
    import cv2

    wanted = (transforms.reshape(-1, 3) @ points).reshape(len(images), 2, -1) + _MIDDLE
    held = wanted.clip(0, SIDE - 1)
    inside = np.abs(held - wanted) <= 0.5
    tops = SIDE * np.arange(len(images), dtype=np.float32)[:, None]
    values = cv2.remap(images.reshape(-1, SIDE), held[:, 0], held[:, 1] + tops, cv2.INTER_LINEAR)
    return np.asarray(values, np.float32), inside[:, 0] & inside[:, 1]


def _detail(images: Floats) -> Floats:
    """With the same contrast everywhere, so that a strong outline does not outweigh the rest."""
    fine = _blur(images, 0.5) - _blur(images, 1)
    even: Floats = fine / np.sqrt(_blur(fine * fine, 2) + _NOISE)
    return even.reshape(len(images), -1)


def _unit(rows: Floats) -> Floats:
    centred: Floats = rows - rows.mean(axis=1, keepdims=True)
    centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred))[:, None] + 1e-6
    return centred


def _blur(images: Floats, sigma: float) -> Floats:
    kernel = _gaussian(sigma)
    return kernel @ (images.reshape(-1, SIDE) @ kernel.T).reshape(images.shape)


@cache
def _gaussian(sigma: float) -> Floats:
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(SIDE), np.arange(SIDE)) / sigma) ** 2)
    weights[weights < 1e-6] = 0  # denormal numbers are slow to multiply
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


@cache
def _points(step: int) -> Floats:
    """(3, P): x, y and 1 for every `step`th pixel, from the middle."""
    y, x = np.mgrid[step // 2 : SIDE : step, step // 2 : SIDE : step].reshape(2, -1) - _MIDDLE
    return np.stack([x, y, np.ones_like(x)]).astype(np.float32)
