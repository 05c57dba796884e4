"""Brings home and field photos to one size, and levels to the size at which a run corrupts them."""

import numpy as np

from robustlab.analysis.diagnosis.views import JPEG_BLOCK, LARGEST_PATCH
from robustlab.data.images.sizing import reduced, stretch
from robustlab.images import Image

STORED_UP_TO = 2
"""Photos of less than this many times a run's side are compared as stored, because resizing would
erase the traces of JPEG and thin out noise."""

# Sets whose sizes differ by less are taken to be of one size.
_SAME_SIZE = 1.2


def typical_side(photos: list[Image]) -> int:
    return int(np.median([min(photo.shape[:2]) for photo in photos]))


def patch_side(photos: list[Image]) -> int:
    return int(np.clip(typical_side(photos) // JPEG_BLOCK * JPEG_BLOCK, JPEG_BLOCK, LARGEST_PATCH))


def comparable(
    home: list[Image], field: list[Image], side: int | None
) -> tuple[list[Image], list[Image]]:
    """Field photos take the size and channels of home photos, as on their way to a model."""
    ours, theirs = typical_side(home), typical_side(field)
    is_same = max(ours, theirs) < _SAME_SIZE * min(ours, theirs)
    channels, most = home[0].shape[2], max(ours, theirs) * STORED_UP_TO
    if side and ours > side and (not is_same or ours >= STORED_UP_TO * side):
        home = [reduced(photo, side, channels) for photo in home]
        ours, most, is_same = side, side, False
    patch = patch_side(home)

    def sized(photo: Image, factor: float) -> Image:
        shorter = min(photo.shape[:2])
        factor = float(np.clip(shorter * factor, patch, max(most, patch))) / shorter
        height, width = (round(factor * length) for length in photo.shape[:2])
        return reduced(stretch(photo, (height, width)), max(height, width), channels)

    factor = 1 if is_same else ours / theirs
    return [sized(photo, 1) for photo in home], [sized(photo, factor) for photo in field]
