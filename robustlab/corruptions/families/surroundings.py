"""What lies just outside a photo, for a camera that turns or moves to see."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robustlab.images import Images

# A border is plain if this much of it is this near to one colour, on 0-255.
_PLAIN_SHARE, _PLAIN_WITHIN = 0.6, 3
_SAMPLES = 32

# As fractions of the shorter side: how widely an edge is blurred, and how far out that takes over.
_BLUR, _FADE = 0.12, 0.08


def surround(framed: Images) -> NDArray[np.float32]:
    """Paints the one-pixel frame around each photo, and gives the px over which to fade to it.

    A plain border goes on in its colour. Any other goes on as it is at each place, out of focus:
    sky stays sky and an arm stays an arm, but nothing appears twice.
    """
    photos = framed[:, 1:-1, 1:-1]
    height, width = photos.shape[1:3]
    edges = [photos[:, 0], photos[:, -1], photos[:, :, 0], photos[:, :, -1]]
    stride = max(1, 2 * (height + width) // _SAMPLES)
    border = np.concatenate([edge[:, ::stride] for edge in edges], axis=1)
    border = border.transpose(2, 0, 1).astype(np.int16, order="C")
    colours = np.sort(border)[..., border.shape[2] // 2, None]
    alike = np.abs(border - colours).max(axis=0) <= _PLAIN_WITHIN
    plain = alike.mean(axis=1) >= _PLAIN_SHARE

    reach = 2 * round(_BLUR * min(height, width) / 2) + 1
    sides = [framed[:, 0, 1:-1], framed[:, -1, 1:-1], framed[:, 1:-1, 0], framed[:, 1:-1, -1]]
    for side, edge in zip(sides, edges, strict=True):
        side[...] = cv2.blur(np.ascontiguousarray(edge), (reach, 1)).reshape(edge.shape)
        side[plain] = colours.transpose(1, 2, 0)[plain]
    for y, inner_y in ((0, 1), (-1, -2)):
        for x, inner_x in ((0, 1), (-1, -2)):
            framed[:, y, x] = (framed[:, y, inner_x].astype(np.uint16) + framed[:, inner_y, x]) // 2
    return np.where(plain, 1, max(1, _FADE * min(height, width))).astype(np.float32)
