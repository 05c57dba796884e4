"""Digital: what storing and processing do to an image."""

from functools import partial

import cv2
import numpy as np

from robustlab.corruptions.corruption import Batch, Corruption, Floats
from robustlab.corruptions.pixels import map_images, per_image, to_channels, to_grey
from robustlab.images import Image, Images


def _jpeg(batch: Batch) -> Images:
    def compress(image: Image, quality: float) -> Image:
        grey = image.shape[2] == 1
        stored = image if grey else cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
        _, encoded = cv2.imencode(".jpg", stored, (cv2.IMWRITE_JPEG_QUALITY, round(quality)))
        mode = cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR_RGB
        return np.asarray(cv2.imdecode(encoded, mode), np.uint8)

    return map_images(compress, batch.images, batch.levels.tolist())


def _pixelate(batch: Batch) -> Images:
    height, width = batch.size

    def pixelate(image: Image, factor: float) -> Image:
        blocks = max(1, int(width * factor)), max(1, int(height * factor))
        small = cv2.resize(image, blocks, interpolation=cv2.INTER_AREA)
        large = cv2.resize(small, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        return np.asarray(large, np.uint8)

    return map_images(pixelate, batch.images, batch.levels.tolist())


def _edges(batch: Batch) -> Floats:
    def trace(grey: Image) -> Image:
        return np.asarray(cv2.Canny(cv2.GaussianBlur(grey, (3, 3), 0), 60, 140), np.uint8)

    lines = map_images(trace, to_grey(batch.images))
    drawing = to_channels(~lines if batch.on_light_background else lines, batch.images)
    return (drawing - batch.images) * per_image(batch.levels) + batch.images


_digital = partial(Corruption, family="Digital")

DIGITAL = (
    _digital(
        name="jpeg",
        title="JPEG compression",
        description="Saves the image as a low-quality JPEG and opens it again.",
        unit="quality",
        apply=_jpeg,
        neutral=100,
        limits=(1, 100),
        small=(80, 65, 58, 50, 40),
        large=(25, 18, 15, 10, 7),
        slider_stop=1,
    ),
    _digital(
        name="pixelate",
        title="Pixelate",
        description="Shrinks the image and enlarges it again in blocks.",
        unit="resolution factor",
        apply=_pixelate,
        neutral=1,
        limits=(0.01, 1),
        small=(0.95, 0.9, 0.85, 0.75, 0.65),
        large=(0.6, 0.5, 0.4, 0.3, 0.25),
        slider_stop=0.1,
    ),
    _digital(
        name="edges",
        title="Edges",
        description="Fades the image into a line drawing of its edges.",
        unit="share of line drawing",
        apply=_edges,
        limits=(0, 1),
        small=(0.2, 0.4, 0.6, 0.8, 1),
    ),
)
