"""Array moves that the families of corruptions share."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions.corruption import Floats, Levels
from robustlab.images import Images


def per_image(values: Levels) -> NDArray[np.float32]:
    """(N,) as (N, 1, 1, 1), to broadcast over images."""
    return values.astype(np.float32).reshape(-1, 1, 1, 1)


def to_bytes(values: Images | Floats) -> Images:
    """Rounded and clipped to 0-255."""
    if values.dtype == np.uint8:
        return np.asarray(values, np.uint8)
    # OpenCV saturates in one pass where NumPy takes three.
    rows = values.reshape(len(values), -1)
    rounded = cv2.addWeighted(rows, 1, rows, 0, 0, dtype=cv2.CV_8U)
    return np.asarray(rounded, np.uint8).reshape(values.shape)
