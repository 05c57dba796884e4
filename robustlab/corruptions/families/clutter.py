"""Clutter: marks and patches that lie over the image."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions.corruption import Batch, Family, Floats, Levels
from robustlab.corruptions.pixels import Masks, paint, to_channels

CLUTTER = Family("Clutter")

_MOST_LINES = 20
_PATCH = (128,)

# Lines are laid out on an image of this size, and scaled to the real one.
_PATTERN_SIDE = 28

_Values = NDArray[np.floating[Any]]
_Wave = Callable[[_Values], _Values]


@CLUTTER.add(unit="fraction of area", small=(0.04, 0.09, 0.16, 0.25, 0.36))
def _occlusion(batch: Batch) -> Floats:
    """Hides a random part of the image behind a grey patch."""
    sides = np.sqrt(batch.levels)
    tops, lefts = batch.draws.uniform(2).T * (1 - sides)
    height, width = batch.size
    rows, columns = _band(height, tops, sides), _band(width, lefts, sides)
    return paint(batch.images, rows[:, :, None] * columns[:, None], _PATCH)


@CLUTTER.add(unit="fraction of width", small=(0.1, 0.2, 0.3, 0.4, 0.5))
def _stripe(batch: Batch) -> Floats:
    """Inverts a stripe down each side of the image."""
    inverted = 1 - _band(batch.size[1], batch.levels / 2, 1 - batch.levels)
    change = 255 - 2 * batch.images.astype(np.float32)
    return change * to_channels(inverted[:, None], batch.images) + batch.images


def _band(pixels: int, starts: Levels, lengths: Levels) -> Masks:
    """(N, pixels): each pixel's part in a band, whose start and length are fractions."""
    edges = np.arange(pixels + 1).clip(
        pixels * starts[:, None], pixels * (starts + lengths)[:, None]
    )
    return np.diff(edges).astype(np.float32)


@CLUTTER.add(title="Dotted lines", unit="lines", limits=(0, _MOST_LINES), small=(1, 2, 3, 4, 5))
def _dotted_line(batch: Batch) -> Floats:
    """Draws dotted lines across the image, as on a printed form."""
    return _draw_lines(
        batch, np.zeros_like, lambda along: (2 * _triangle(along / 4) + 0.5).clip(0, 1)
    )


@CLUTTER.add(title="Zigzags", unit="lines", limits=(0, _MOST_LINES), small=(0.5, 1, 2, 3, 4))
def _zigzag(batch: Batch) -> Floats:
    """Scribbles zigzag lines across the image."""
    return _draw_lines(batch, lambda along: 2 * _triangle(along / 8), np.ones_like)


def _triangle(cycles: _Values) -> _Values:
    """Rises and falls between -1 and 1, once a cycle."""
    heights: _Values = 4 * np.abs(cycles % 1 - 0.5) - 1
    return heights


def _draw_lines(batch: Batch, swerve: _Wave, ink: _Wave) -> Floats:
    """Lines from side to side. The level counts them, and a fraction draws part of one."""
    height, width = batch.size
    thickness = max(1, math.sqrt(min(height, width) / _PATTERN_SIDE))
    scale = max(1, min(height, width) / _PATTERN_SIDE)
    across = (np.arange(width, dtype=np.float32) + 0.5) / width
    ys = np.arange(height, dtype=np.float32)[:, None] + 0.5
    draws = batch.draws.uniform(_MOST_LINES, 3, 1, 1).astype(np.float32)
    masks = np.zeros(batch.images.shape[:3], np.float32)
    for line in range(math.ceil(batch.levels.max())):
        left, right, phase = draws[:, line].swapaxes(0, 1)
        along = across * width / scale + _PATTERN_SIDE * phase
        path = height * (0.1 + 0.8 * (left + (right - left) * across)) + scale * swerve(along)
        drawn = across < (batch.levels - line)[:, None, None]
        cover = (0.6 * thickness + 0.5 - np.abs(ys - path)).clip(0, 1) * (ink(along) * drawn)
        np.maximum(masks, cover, out=masks)
    return paint(batch.images, masks, (0,) if batch.on_light_background else (255,))
