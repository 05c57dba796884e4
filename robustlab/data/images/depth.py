"""Bringing pixels of any numeric range to 0-255."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[Any]

_WHITES = (255, 1023, 4095, 16383, 65535)
# Values that fall exactly between two levels must round alike from float32 and from text.
_HALF = 0.501


def pixel_range(low: float, high: float) -> tuple[float, float]:
    """The values that stand for black and white in data that spans `low` to `high`."""
    if -1.05 <= low < -0.5 and high <= 1.05:
        return -1, 1
    if low < -0.1 * abs(high):  # standardised; a lesser dip is overshoot from resizing
        return low, high if high > low else 0
    if high < 1.5:
        return 0, 1
    if high == 16:  # the range of the UCI digits, which many courses hand out
        return 0, 16
    return 0, next((white for white in _WHITES if high < white + 1), high)


def to_bytes(values: Numbers, black: float, white: float) -> NDArray[np.uint8]:
    if values.dtype == np.uint8 and (black, white) == (0, 255):
        return values
    scaled: Numbers = values.astype(np.float64 if values.itemsize > 4 else np.float32)
    scaled -= black
    scaled *= 255 / (white - black)
    scaled += _HALF
    levels: NDArray[np.uint8] = scaled.clip(0, 255, out=scaled).astype(np.uint8)
    return levels
