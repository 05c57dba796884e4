"""The Square attack (Andriushchenko, Croce, Flammarion and Hein, 2020), which needs only scores.

Labels, and the rounded scores of a quantised model, stay level for a long way, and so give it
nothing to follow. There it starts beyond the budget, where the model does respond, and draws in
each time that the model is wrong, much as RayS does (Chen and Gu, 2020).
"""

from bisect import bisect
from collections.abc import Generator
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from robustlab.images import Image

Search = Generator[Image, float, Image]
"""Yields an image, and is sent the true class's lead on it, in log odds. Returns an image within
the budget that the model gets wrong or, failing that, the photo."""

_FIRST_AREA = 0.3
# The fractions of the search at which a square's area is halved.
_HALVINGS = (0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8)
# At this lead no rival has any probability left.
_LEVEL = 80
_DRAWING_IN = 0.96
# A search from beyond the budget has further to go, and gets more rounds if it has come close.
_ROUNDS = 3


def square(
    photo: Image, budget: int, queries: int, grain: int, random: np.random.Generator
) -> Search:
    """Push one random square at a time to the limit, and keep it if the lead shrinks.

    `grain` is how many of the photo's pixels make one of the model's, along a side.
    """
    height, width, channels = photo.shape
    stripes = random.choice(np.array([-1, 1], np.int16), (width, channels))[
        np.arange(width) // grain
    ]
    signs = np.repeat(stripes[None], height, axis=0)
    # Dithering lets a reach between two whole numbers take effect.
    dither = random.uniform(0, 0.99, photo.shape).astype(np.float32)

    def moved(signs: NDArray[np.integer], reach: float, box: tuple[slice, ...] = ()) -> Image:
        image: Image = photo[box] + signs * (reach + dither[box]).astype(np.int16)
        return image.clip(0, 255).astype(np.uint8)

    reach = float(budget)
    lead = yield (best := moved(signs, reach))
    while lead > _LEVEL and reach < 255:
        reach = min(1.5 * reach, 255)
        lead = yield (best := moved(signs, reach))
    began_beyond = reach > budget
    for query in range(_ROUNDS * queries):
        if query >= queries and not (began_beyond and reach < 2 * budget):
            break
        if lead < 0:
            if reach == budget:
                break
            reach = max(_DRAWING_IN * reach, budget)
            lead = yield (best := moved(signs, reach))
            continue
        area = _FIRST_AREA / 2 ** bisect(_HALVINGS, query / queries % 1)
        side = min(max(round(sqrt(area * height * width)), grain), height, width)
        top, left, *colour = random.random(2 + channels)
        top, left = int(top * (height - side + 1)), int(left * (width - side + 1))
        box, push = (
            np.s_[top : top + side, left : left + side],
            np.where(np.less(colour, 0.5), 1, -1),
        )
        push = -push if (signs[box] == push).all() else push
        image = best.copy()
        image[box] = moved(push, reach, box)
        tried = yield image
        if tried < lead or (tried == lead and (lead <= _LEVEL or reach == 255)):
            best, lead, signs[box] = image, tried, push
    return best if lead < 0 and reach == budget else photo
