"""Reads images at new positions, many in one call.

OpenCV's own warps cost a call per image and crawl wherever they cross the border. So the images
are stacked into one tall picture, and every position is brought inside its image beforehand.
"""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from robustlab.corruptions.families.surroundings import surround
from robustlab.images import Background, Images

Positions = NDArray[np.float32]
"""(N, H, W): for each pixel, the x or the y that it is read from."""

# OpenCV takes no picture with a longer side.
_LONGEST_SIDE = 2**15 - 2

# Adding this to a float32 leaves 1/128 px, so a position is as exact low in the stack as on top.
_ROUNDER = np.float32(1.5 * 2**16)


def warp(
    images: Images,
    linear: ArrayLike,
    background: Background,
    shifts: ArrayLike = 0,
    *,
    reflect: bool = False,
) -> Images:
    """Each pixel p, as (x, y) from the centre, is read from `linear @ p + shifts`.

    `linear` is (2, 2, N) and `shifts` is (2, N), or what broadcasts to them.
    """
    count, height, width, _ = images.shape
    centre = np.array([[width - 1], [height - 1]]) / 2
    matrices = np.empty((2, count, 3), np.float32)
    matrices[..., :2] = np.swapaxes(linear, 1, 2)
    matrices[..., 2] = centre + np.asarray(shifts)
    points = np.ones((3, height, width), np.float32)
    points[0], points[1] = np.arange(width) - centre[0], np.arange(height)[:, None] - centre[1]
    # Not `@`, whose rounding may change with the number of images.
    positions = np.einsum("nk,kp->np", matrices.reshape(-1, 3), points.reshape(3, -1))
    xs, ys = positions.reshape(2, count, height, width)
    return read_at(images, xs, ys, background, reflect=reflect)


def displace(images: Images, right: Positions, down: Positions, background: Background) -> Images:
    """Each pixel is read from so far to its right and below it: too near to show anything twice."""
    ys, xs = np.indices(images.shape[1:3], np.float32)
    return read_at(images, xs + right, ys + down, background, reflect=True)


def read_at(
    images: Images, xs: Positions, ys: Positions, background: Background, *, reflect: bool = False
) -> Images:
    """Interpolates linearly, and overwrites the positions.

    Outside a drawing lies its background. Outside a photo lie its surroundings, or its reflection.
    """
    per_stack = max(1, _LONGEST_SIDE // (images.shape[1] + 3))
    stacks = [slice(start, start + per_stack) for start in range(0, len(images), per_stack)]
    return np.concatenate(
        [_read_stack(images[at], xs[at], ys[at], background, reflect) for at in stacks]
    )


def _reflect(positions: Positions, last: int) -> None:
    if last == 0:
        positions.fill(0)
    while np.abs(positions, out=positions).max() > last:
        np.minimum(positions, 2 * last - positions, out=positions)


def _fade(positions: Positions, last: int, distances: NDArray[np.float32]) -> None:
    """Stretches the step from each image's edge to its frame over a distance."""
    inside = positions.clip(0, last)
    positions -= inside
    positions /= distances[:, None, None]
    positions.clip(-1, 1, out=positions)
    positions += inside


def _read_stack(
    images: Images, xs: Positions, ys: Positions, background: Background, reflect: bool
) -> Images:
    count, height, width, channels = images.shape
    if channels == 3:
        # Four channels are read in less than half the time of three.
        wide = cv2.cvtColor(images.reshape(count, -1, 3), cv2.COLOR_RGB2RGBA)
        wide_images = np.asarray(wide, np.uint8).reshape(count, height, width, 4)
        read = _read_stack(wide_images, xs, ys, background and (*background, 0), reflect)
        narrow = cv2.cvtColor(read.reshape(count, -1, 4), cv2.COLOR_RGBA2RGB)
        return np.asarray(narrow, np.uint8).reshape(images.shape)
    # Each image gets a frame of background: one pixel before it and two after.
    frame = np.full((height + 3, width + 3, channels), background or 0, np.uint8)
    stack = np.repeat(frame[None], count, axis=0)
    stack[:, 1:-2, 1:-2] = images
    distances = None if background or reflect else surround(stack[:, :-1, :-1])
    for positions, length in ((xs, width), (ys, height)):
        if background:
            positions.clip(-1, length, out=positions)
        elif distances is None:
            _reflect(positions, length - 1)
        else:
            _fade(positions, length - 1, distances)
    tops = np.arange(count, dtype=np.float32) * (height + 3) + 1
    xs += 1
    ys += _ROUNDER
    ys += (tops - _ROUNDER)[:, None, None]
    # Long rows suit OpenCV's vector code.
    row = height * width if height * width <= _LONGEST_SIDE else width
    tall = stack.reshape(-1, width + 3, channels)
    remapped = cv2.remap(tall, xs.reshape(-1, row), ys.reshape(-1, row), cv2.INTER_LINEAR)
    return np.asarray(remapped, np.uint8).reshape(images.shape)
