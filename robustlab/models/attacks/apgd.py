"""Auto-PGD (Croce and Hein, 2020): gradient steps that are halved when they stop paying.

The momentum is kept in the gradient, not in the position as in the paper: that averages out the
noise from rounding to 8 bits, which otherwise costs most of the gain at a budget of 1.
"""

from collections.abc import Generator

import numpy as np
from numpy.typing import NDArray

from robustlab.images import Floats, Image
from robustlab.models.gradients import TINY

Search = Generator[tuple[Image, NDArray[np.bool_]], tuple[Floats, Floats], Image]
"""Yields an image and the rival classes, and is sent its logits and its gradient. Returns an image
that the model gets wrong or, failing that, the photo."""

_STEPS, _TARGETED_STEPS, _TARGETS = 20, 10, 3
_MOMENTUM = 0.75
_PAYING = 0.75
_CHECKPOINTS = (0.22, 0.41, 0.57, 0.7, 0.8, 0.87, 0.93)
# A class is aimed at only if the first search took this much of the true class's lead.
_PROMISING = 0.8


def apgd(photo: Image, label: int, classes: int, budget: int) -> Search:
    """Against all other classes at once, and then against each of the likeliest alone."""
    others = np.arange(classes) != label
    found, first, closest = yield from _climb(photo, label, others, budget, _STEPS)
    if found is None and classes > 2 and closest <= (1 - _PROMISING) * _lead(first, label):
        for target in [each for each in np.argsort(-first) if each != label][:_TARGETS]:
            rival = np.arange(classes) == target
            found, _, _ = yield from _climb(photo, label, rival, budget, _TARGETED_STEPS)
            if found is not None:
                break
    return photo if found is None else found


def _climb(
    photo: Image, label: int, rivals: NDArray[np.bool_], budget: int, steps: int
) -> Generator[
    tuple[Image, NDArray[np.bool_]], tuple[Floats, Floats], tuple[Image | None, Floats, float]
]:
    """A mistaken image if it finds one, the photo's logits, and the least lead that it saw.

    The search moves in fractions, but the model is only ever shown whole 8-bit values.
    """
    point, heading = photo.astype(np.float32), np.zeros(photo.shape, np.float32)
    low, high = (point - budget).clip(min=0), (point + budget).clip(max=255)
    size, checkpoints = 2.0 * budget, {round(steps * each) for each in _CHECKPOINTS}
    best, last, closest = -np.inf, -np.inf, np.inf
    gains: list[bool] = []
    for step in range(steps + 1):
        image = np.rint(point).astype(np.uint8)
        logits, gradient = yield image, rivals
        if not step:
            first = logits
        closest = min(closest, _lead(logits, label))
        if closest < 0:
            return image, first, closest
        loss = np.logaddexp.reduce(logits[rivals]) - logits[label]
        gains.append(loss > last)
        if (last := loss) > best:
            best, at_best = loss, (point, gradient)
        if step in checkpoints:
            if np.mean(gains) < _PAYING:
                size, (point, gradient) = size / 2, at_best
            gains.clear()
        heading = _MOMENTUM * heading + gradient / (np.abs(gradient).mean() + TINY)
        point = (point + size * np.sign(heading)).clip(low, high)
    return None, first, closest


def _lead(logits: Floats, label: int) -> float:
    return float(logits[label] - np.delete(logits, label).max())
