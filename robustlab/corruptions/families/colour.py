"""Light and colour: values change where they stand."""

from functools import reduce

import cv2
import numpy as np

from robustlab.corruptions.corruption import Batch, Family, Floats
from robustlab.corruptions.pixels import per_image, to_channels, to_grey
from robustlab.images import Images

COLOUR = Family("Light and colour")


@COLOUR.add(
    unit="fraction of full range added",
    limits=(-1, 1),
    small=(0.05, 0.1, 0.15, 0.2, 0.3),
    large=(0.1, 0.2, 0.3, 0.4, 0.5),
    slider_stop=1,
)
def _brightness(batch: Batch) -> Floats:
    """Lightens the image, or darkens it at a negative level."""
    # Shifts HSV's value, the largest channel, and keeps hue and saturation.
    values = reduce(np.maximum, np.moveaxis(batch.images, 3, 0)).astype(np.float32)
    shifted = (values + per_image(255 * batch.levels)[..., 0]).clip(0, 255)
    # Written as a distance below the value, so that black turns grey.
    brighter = batch.images - to_channels(values, batch.images)
    brighter *= to_channels(shifted / np.maximum(values, 1), batch.images)
    brighter += to_channels(shifted, batch.images)
    return brighter


@COLOUR.add(
    unit="contrast factor",
    neutral=1,
    limits=(0, 10),
    small=(0.75, 0.5, 0.4, 0.3, 0.15),
    large=(0.4, 0.3, 0.2, 0.1, 0.05),
)
def _contrast(batch: Batch) -> Floats:
    """Fades the image towards its mean colour."""
    width, channels = batch.images.shape[2:]
    means = np.array([cv2.mean(image)[:channels] for image in batch.images], np.float32)
    return _stretch(batch, means[:, None, None].repeat(width, axis=2))


@COLOUR.add(
    title="Saturation", unit="saturation factor", neutral=1, limits=(0, 20), small=(1.5, 2, 3, 4, 6)
)
def _saturate(batch: Batch) -> Floats:
    """Makes colours garish, and drives a grey image towards black and white."""
    if batch.images.shape[3] == 1:
        return _stretch(batch, np.full((1, 1, 1, 1), 127.5, np.float32))
    return _stretch(batch, to_channels(to_grey(batch.images), batch.images))


def _stretch(batch: Batch, centres: Floats) -> Floats:
    """Multiplies each value's distance from its centre by the level."""
    stretched = batch.images - centres
    stretched *= per_image(batch.levels)
    stretched += centres
    return stretched


@COLOUR.add(unit="fraction of images")
def _invert(batch: Batch) -> Images:
    """Turns the image into its negative."""
    return batch.by_chance(~batch.images)
