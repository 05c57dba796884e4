"""Two small views that stand for a photo, so that hundreds of conditions can be tried on it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from robustlab.images import Image, Images, Photos

GRID = 24
LARGEST_PATCH = 64
JPEG_BLOCK = 8


@dataclass(frozen=True, eq=False)
class Views:
    grids: Images
    """Single pixels from all over each photo, which show its light and colour."""
    patches: Images
    """Its middle, pixel for pixel, which shows blur, noise and compression."""

    @classmethod
    def of(cls, photos: Photos, patch: int) -> Self:
        """No photo may be smaller than `patch`."""
        grids, patches = map(_grid, photos), (_patch(photo, patch) for photo in photos)
        return cls(np.stack([*grids]), np.stack([*patches]))


def _grid(photo: Image) -> Image:
    ys, xs = (((np.arange(GRID) + 0.5) * side / GRID).astype(int) for side in photo.shape[:2])
    return np.asarray(photo.take(ys, axis=0).take(xs, axis=1))


def _patch(photo: Image, patch: int) -> Image:
    top, left = ((side - patch) // 2 // JPEG_BLOCK * JPEG_BLOCK for side in photo.shape[:2])
    return photo[top : top + patch, left : left + patch]
