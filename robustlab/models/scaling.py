"""The usual ways in which networks expect their pixels."""

import numpy as np
from numpy.typing import NDArray

from robustlab.images import Pixels
from robustlab.models.recipe import Scaling

SCALINGS: dict[Scaling, tuple[list[float], list[float]]] = {
    "0..1": ([0], [255]),
    "0..255": ([0], [1]),
    "-1..1": ([127.5], [127.5]),
    "imagenet": ([123.675, 116.28, 103.53], [58.395, 57.12, 57.375]),
}
"""The centre and spread in (pixel - centre) / spread, for all channels or for each."""


def scale(images: Pixels, scaling: Scaling) -> NDArray[np.float32]:
    centre, spread = np.array(SCALINGS[scaling], np.float32)
    if images.shape[3] == 1:
        centre, spread = centre.mean(), spread.mean()
    scaled: NDArray[np.float32] = (images - centre) / spread
    return scaled
