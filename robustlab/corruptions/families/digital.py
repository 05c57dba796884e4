"""Digital: what storing and processing do to an image."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions.corruption import Batch, Family, Floats
from robustlab.corruptions.pixels import map_images, per_image, to_channels, to_grey
from robustlab.images import Image, Images

DIGITAL = Family("Digital")


@DIGITAL.add(
    title="JPEG compression",
    unit="quality",
    neutral=100,
    limits=(1, 100),
    small=(80, 65, 58, 50, 40),
    large=(25, 18, 15, 10, 7),
    slider_stop=1,
)
def _jpeg(batch: Batch) -> Images:
    """Saves the image as a low-quality JPEG and opens it again."""

    def compress(image: Image, quality: float) -> Image:
        grey = image.shape[2] == 1
        stored = image if grey else cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
        _, encoded = cv2.imencode(".jpg", stored, (cv2.IMWRITE_JPEG_QUALITY, round(quality)))
        mode = cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR_RGB
        return np.asarray(cv2.imdecode(encoded, mode), np.uint8)

    return map_images(compress, batch.images, batch.levels.tolist())


@DIGITAL.add(
    unit="resolution factor",
    neutral=1,
    limits=(0.01, 1),
    small=(0.95, 0.9, 0.85, 0.75, 0.65),
    large=(0.6, 0.5, 0.4, 0.3, 0.25),
    slider_stop=0.1,
)
def _pixelate(batch: Batch) -> Images:
    """Averages the image into coarse blocks, as a low resolution does."""
    height, width = batch.size

    # Rounding the number of blocks at random keeps severities apart on tiny images.
    wanted = np.outer(batch.levels, (width, height))
    counts = np.maximum(1, wanted + batch.draws.uniform(1)).astype(int)
    pixelated = np.empty_like(batch.images)
    for across, down in set(map(tuple, counts.tolist())):
        alike = (counts == (across, down)).all(axis=1)
        pixelated[alike] = _average_blocks(batch.images[alike], across, down)
    return pixelated


def _average_blocks(images: Images, across: int, down: int) -> Images:
    """Blocks are whole pixels: shrinking and enlarging would also shift the image about."""
    count, _, width, channels = images.shape
    # NumPy is fast on long rows only, so the columns take their turn as rows.
    strips, heights = _average_rows(images.swapaxes(0, 1), down)
    blocks, widths = _average_rows(cv2.transpose(strips.reshape(-1, width, channels)), across)
    widened = np.asarray(cv2.transpose(blocks.repeat(widths, axis=0)), np.uint8)
    return widened.reshape(down, count, width, channels).swapaxes(0, 1).repeat(heights, axis=1)


def _average_rows(picture: NDArray[Any], count: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The means of `count` bands of rows, and the bands' heights, which differ by 1 at most."""
    borders = (np.arange(count + 1) * len(picture) + count // 2) // count
    heights = borders[1:] - borders[:-1]
    means = np.empty((count, *picture.shape[1:]), np.uint8)
    for height in set(heights.tolist()):
        bands = np.flatnonzero(heights == height)
        rows = picture.take(borders[bands] + np.arange(height)[:, None], axis=0)
        if height > 1:
            sums = rows.sum(axis=0, dtype=np.uint16 if height < 256 else np.uint32)
            rows = (sums + height // 2) // height
        means[bands] = rows
    return means, heights


@DIGITAL.add(unit="fraction of line drawing", small=(0.2, 0.4, 0.6, 0.8, 1))
def _edges(batch: Batch) -> Floats:
    """Fades the image into a line drawing of its edges."""

    def trace(grey: Image) -> Image:
        return np.asarray(cv2.Canny(cv2.GaussianBlur(grey, (3, 3), 0), 60, 140), np.uint8)

    lines = map_images(trace, to_grey(batch.images))
    drawing = to_channels(~lines if batch.on_light_background else lines, batch.images)
    drawing -= batch.images
    drawing *= per_image(batch.levels)
    drawing += batch.images
    return drawing
