"""The array types that every layer shares, and the identity of an image."""

from collections.abc import Sequence

import numpy as np
import xxhash
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""(H, W, C) with C of 1 (grey) or 3 (RGB)."""

Images = NDArray[np.uint8]
"""(N, H, W, C)."""

Pixels = NDArray[np.uint8] | NDArray[np.float32]
"""(N, H, W, C) on the 0-255 scale; floats where a recipe leaves noise unclipped."""

Photos = Images | Sequence[Image]
"""Images that may each have a height and width of their own."""

Floats = NDArray[np.float32]

Labels = NDArray[np.int64]
"""(N,): indices of classes."""

Shape = tuple[int, int, int]
"""(H, W, C)."""

Keys = NDArray[np.uint64]
"""(N,): one number per image, from which all its randomness derives."""

Background = tuple[int, ...] | None
"""The plain colour behind the subjects, one value per channel; None for photos."""


def image_keys(images: Images) -> Keys:
    """A hash of each image's pixels: the same wherever, and in whatever order, it is stored."""
    pixels = np.ascontiguousarray(images)
    return np.fromiter(map(xxhash.xxh3_64_intdigest, pixels), np.uint64, len(pixels))
