"""Telling drawings from photos. In doubt they are photos, since those are never redrawn."""

from collections.abc import Sequence

import numpy as np

from robustlab.data.images.colour import are_grey, find_background
from robustlab.images import Image

# Up to this side, most of a stroke is its soft edge, and cut-out icons count as drawings too.
_SMALL_SIDE = 48
_FAINT, _FULL = 0.08, 0.7
_MOST_SHADE, _MOST_SHADE_IF_SMALL = 0.7, 5
_LEAST_CONTRAST = 32


def are_drawings(sample: Sequence[Image]) -> bool:
    """Whether most are grey marks of one tone on plain paper. They are given as stored."""
    return 2 * sum(map(_is_drawing, sample)) > len(sample)


def _is_drawing(image: Image) -> bool:
    paper = find_background(image[None], fraction=0.4)
    if paper is None or not are_grey(image[None])[0]:
        return False
    marks = np.abs(image[..., 0].astype(np.int16) - paper[0])
    if (peak := marks.max()) < _LEAST_CONTRAST:
        return False
    ink = np.count_nonzero(marks >= _FULL * peak)
    shade = np.count_nonzero(marks > _FAINT * peak) - ink
    is_small = min(image.shape[:2]) <= _SMALL_SIDE
    return bool(shade <= ink * (_MOST_SHADE_IF_SMALL if is_small else _MOST_SHADE))
