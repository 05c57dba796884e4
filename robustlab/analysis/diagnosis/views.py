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
    def of(cls, photos: Photos, patch: int, middles: Photos | None = None) -> Self:
        """Patches are cut from `middles`, if given. No photo may be smaller than `patch`."""
        patches = [middle(each, patch) for each in (photos if middles is None else middles)]
        return cls(np.stack([*map(_grid, photos)]), np.stack(patches))


def _grid(photo: Image) -> Image:
    ys, xs = (((np.arange(GRID) + 0.5) * side / GRID).astype(int) for side in photo.shape[:2])
    return np.asarray(photo.take(ys, axis=0).take(xs, axis=1))


def middle(photo: Image, patch: int) -> Image:
    """A square that starts where a block of a JPEG does."""
    top, left = (max(side - patch, 0) // 2 // JPEG_BLOCK * JPEG_BLOCK for side in photo.shape[:2])
    return photo[top : top + patch, left : left + patch]
