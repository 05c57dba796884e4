"""Choosing the working size, and bringing images to it."""

import math
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from robustlab.data.images.colour import find_background, least_channels, with_channels
from robustlab.data.images.spec import Size
from robustlab.data.limits import LEAST_SIDE, MOST_SIDE
from robustlab.images import Image, Images

DEFAULT_WORKING_SIDE = 64
"""Trains from scratch in minutes on a CPU."""
PHOTO_SIDE = 256
"""A photo keeps this shorter side at least, which is what most pipelines first resize it to."""
_LARGEST_KEPT = 96 * 96
_BARE_BORDER = 0.9


def count_sizes(sizes: NDArray[np.int32]) -> Counter[Size]:
    """How often each (height, width) is a row of `sizes`, the smallest first."""
    codes, counts = np.unique(sizes @ np.array([1 << 32, 1]), return_counts=True)
    distinct = (divmod(code, 1 << 32) for code in codes.tolist())
    return Counter(dict(zip(distinct, counts.tolist(), strict=True)))


def describe_sizes(sizes: NDArray[np.int32]) -> str:
    """Follows "images of"."""
    if sizes.min() >= MOST_SIDE:  # large JPEGs are decoded at a fraction of their size
        return "over a megapixel"
    return f"{sizes[0, 1]}×{sizes[0, 0]}" if (sizes == sizes[0]).all() else "mixed sizes"


def natural_size(sizes: NDArray[np.int32]) -> Size:
    """The working size for images whose (height, width) are the rows of `sizes`."""
    (((height, width), count),) = count_sizes(sizes).most_common(1)
    if 2 * count <= len(sizes) or height * width > _LARGEST_KEPT:
        area = float(np.median(sizes.prod(axis=1)))
        side = math.sqrt(area) if area <= DEFAULT_WORKING_SIDE**2 else DEFAULT_WORKING_SIDE
        aspect = float(np.median(sizes[:, 1] / sizes[:, 0]))
        stretch = 1 if 0.5 < aspect < 2 else math.sqrt(aspect)
        height, width = 4 * round(side / stretch / 4), 4 * round(side * stretch / 4)
    return min(max(height, LEAST_SIDE), MOST_SIDE), min(max(width, LEAST_SIDE), MOST_SIDE)


def resize(image: Image, size: Size, *, pads: bool = True) -> Image:
    """Nothing is cropped. With `pads`, a subject on a bare background keeps its shape."""
    if image.shape[:2] == size:
        return image
    image = least_channels(image)
    if pads and (padded := padding(image, size)):
        return np.asarray(centre(stretch(image, padded[0])[None], size, padded[1])[0])
    return stretch(image, size)


def padding(image: Image, size: Size) -> tuple[Size, tuple[int, ...]] | None:
    """The size at which `resize` centres the image, and the colour around it, if it pads."""
    height, width = image.shape[:2]
    scale = min(size[0] / height, size[1] / width)
    inner = max(1, round(height * scale)), max(1, round(width * scale))
    background = inner != size and find_background(image[None], _BARE_BORDER)
    return (inner, background) if background else None


def stretch(image: Image, size: Size) -> Image:
    import cv2

    # Area averaging keeps thin strokes, but OpenCV uses it only when neither side grows.
    shrunk = min(size[0], image.shape[0]), min(size[1], image.shape[1])
    resized = cv2.resize(image, shrunk[::-1], interpolation=cv2.INTER_AREA)
    if shrunk != size:
        resized = cv2.resize(resized, size[::-1], interpolation=cv2.INTER_LINEAR)
    return np.asarray(resized, image.dtype).reshape(*size, -1)


def reduced(photo: Image, side: int, channels: int) -> Image:
    """With a shorter side of at most `side`: never enlarged, and never out of proportion."""
    if min(photo.shape[:2]) > side:
        photo = stretch(photo, tuple(reduced_sizes(np.array([photo.shape[:2]]), side)[0].tolist()))
    converted: Image = with_channels(photo[None], channels)[0]
    return converted


def reduced_sizes(sizes: NDArray[np.integer], side: int) -> NDArray[np.int64]:
    scales = np.minimum(1, side / sizes.min(axis=1, keepdims=True))
    result: NDArray[np.int64] = np.rint(sizes * scales).astype(np.int64)
    return result


def typical_size(sizes: NDArray[np.integer]) -> Size:
    """The median by shorter side, and then by width."""
    height, width = sizes[np.lexsort((*sizes.T, sizes.min(axis=1)))[len(sizes) // 2]].tolist()
    return height, width


def centre(images: Images, size: Size, background: tuple[int, ...]) -> Images:
    count, height, width, channels = images.shape
    canvas = np.empty((count, *size, max(channels, len(background))), np.uint8)
    canvas[:] = background
    top, left = (size[0] - height) // 2, (size[1] - width) // 2
    canvas[:, top : top + height, left : left + width] = images
    return canvas
