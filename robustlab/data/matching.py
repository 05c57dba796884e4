"""Making a new image look as the training images do."""

import numpy as np

from robustlab.data.colour import borders, with_channels
from robustlab.data.fitting import centre, resize
from robustlab.data.framing import Framing
from robustlab.data.ink import are_inverted
from robustlab.data.redrawing import lift_ink, redraw
from robustlab.images import Image, image_keys


def fit(image: Image, framing: Framing) -> Image:
    """Exactly what opening a dataset does to each of its images."""
    for margin in framing.margins:
        if image.shape[:2] == margin.size:
            image = centre(image[None], margin.canvas, margin.background)[0]
            break
    fitted: Image = with_channels(resize(image, framing.shape[:2])[None], framing.shape[2])[0]
    return fitted


def match_framing(image: Image, framing: Framing) -> Image:
    """`image` at the working shape, with the polarity, size and place of the training drawings.

    An image that could be one of the dataset's own, by its size and polarity, is only fitted.
    So is every image for a dataset of photos.
    """
    fitted = fit(image, framing)
    if framing.background is None or not framing.one_polarity:
        return fitted
    if f"{image_keys(fitted[None])[0]:x}" in framing.inverted:
        return fitted
    size, background = image.shape[:2], framing.background[0]
    is_native = size == framing.shape[:2] or size in (framing.sizes or ())
    grey = with_channels(image[None], 1)[0]
    # A margin would hide the image's own border, by which its polarity is known.
    has_margin = any(margin.size == size for margin in framing.margins)
    is_inverted = are_inverted((image if has_margin else fitted)[None], background)[0]
    is_familiar = is_native or (framing.sizes is None and not is_inverted)
    if framing.ink is None or is_familiar:
        return fit(_inverted(grey, background), framing) if is_inverted else fitted

    drawn = np.zeros(framing.shape[:2], np.float32)
    if (coverage := lift_ink(grey)) is not None:
        drawn = redraw(coverage, framing.ink, framing.shape[:2])
    levels = (background + drawn * (framing.ink.level - background)).round().astype(np.uint8)
    return levels[..., None].repeat(framing.shape[2], axis=2)


def _inverted(grey: Image, background: int) -> Image:
    """The negative, stretched so that off-white paper becomes the background."""
    far = 255 if background < 128 else 0
    negative = 255 - np.arange(256)
    paper = np.percentile(negative[borders(grey[None])], 30 if far else 70)
    levels = background + (negative - paper) * (far - background) / ((far - paper) or 1)
    table = levels.clip(min(background, far), max(background, far)).round().astype(np.uint8)
    return table[grey]
