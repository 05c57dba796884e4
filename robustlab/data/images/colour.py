"""Grey, colour and transparency, and the plain colour behind a subject."""

import numpy as np
from numpy.typing import NDArray

from robustlab.images import Background, Image, Images

_LUMA = np.array([19595, 38470, 7471], np.uint32)  # ITU-R 601, in 65,536ths
_BATCH_BYTES = 1 << 22
_LIGHT_INK = 170
_PLAIN_WITHIN = 12
# Digits that fill their frame, as in USPS, leave about two thirds of the border bare.
_PLAIN_FRACTION = 0.55


def batches(images: Images) -> list[slice]:
    """Slices of a few megabytes, so that whole-array arithmetic needs little extra memory."""
    step = max(1, _BATCH_BYTES // max(1, images[:1].size))
    return [slice(start, start + step) for start in range(0, len(images), step)]


def are_grey(images: Images) -> NDArray[np.bool_]:
    """For each image, whether it has no colour, however many channels it has."""
    grey = np.ones(len(images), bool)
    if images.shape[3] == 3:
        middle = images[:, images.shape[1] // 2]
        grey = (middle[..., 1:] == middle[..., :1]).all(axis=(1, 2))
        for index in np.flatnonzero(grey):
            grey[index] = (images[index, ..., 1:] == images[index, ..., :1]).all()
    return grey


def least_channels(image: Image) -> Image:
    """One channel if the three are equal."""
    if image.shape[2] == 3 and are_grey(image[None])[0]:
        return np.ascontiguousarray(image[..., :1])
    return image


def with_channels(images: Images, channels: int) -> Images:
    if images.shape[3] == channels:
        return images
    if channels == 3:
        return images.repeat(3, axis=3)
    grey = np.empty((*images.shape[:3], 1), np.uint8)
    for batch in batches(images):
        grey[batch, ..., 0] = (images[batch] @ _LUMA + 32768) >> 16
    return grey


def opaque(image: Image) -> Image:
    """An image with an alpha channel is laid on white, or on black if its ink is light."""
    if image.shape[2] in (1, 3):
        return image
    colour, alpha = image[..., :-1], image[..., -1:]
    if alpha.min() == 255:
        return np.ascontiguousarray(colour)
    lightness = np.multiply(with_channels(colour[None], 1)[0], alpha, dtype=np.uint16).sum()
    paper = 0 if lightness > _LIGHT_INK * alpha.sum() else 255
    blend = np.multiply(colour, alpha, dtype=np.uint16)
    blend += np.multiply(255 - alpha, paper, dtype=np.uint16) + 127
    blend //= 255
    return blend.astype(np.uint8)


def borders(images: Images) -> NDArray[np.uint8]:
    """(N, pixels, C): the outermost pixels of each image."""
    sides = images[:, 0], images[:, -1], images[:, 1:-1, 0], images[:, 1:-1, -1]
    return np.concatenate(sides, axis=1)


def find_background(images: Images, fraction: float = _PLAIN_FRACTION) -> Background:
    """The colour that at least `fraction` of all border pixels have, if there is one."""
    pixels = borders(images).reshape(-1, images.shape[3])
    middle = len(pixels) // 2
    median = np.sort(pixels, axis=0, kind="stable")[middle].astype(np.int16)
    near = (np.abs(pixels - median) <= _PLAIN_WITHIN).all(axis=1)
    return tuple(median.tolist()) if near.mean() >= fraction else None
