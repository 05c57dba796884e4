"""Making a new image look as the training images do."""

import numpy as np

from robustlab.data.images.colour import borders, with_channels
from robustlab.data.images.ink import are_inverted
from robustlab.data.images.sizing import centre, resize
from robustlab.data.images.spec import ImageSpec
from robustlab.images import Image, image_keys


def fit(image: Image, spec: ImageSpec) -> Image:
    """Exactly what opening a dataset does to each of its images."""
    for margin in spec.margins:
        if image.shape[:2] == margin.size:
            image = centre(image[None], margin.canvas, margin.background)[0]
            break
    resized = resize(image, spec.shape[:2], pads=spec.kind != "photo")
    fitted: Image = with_channels(resized[None], spec.shape[2])[0]
    return fitted


def match_spec(image: Image, spec: ImageSpec) -> Image:
    """`image` at the working shape, with the polarity, size and place of the training drawings.

    An image that could be one of the dataset's own, by its size and polarity, is only fitted.
    So is every image for a dataset of photos.
    """
    fitted = fit(image, spec)
    if spec.background is None or not spec.one_polarity:
        return fitted
    if f"{image_keys(fitted[None])[0]:x}" in spec.inverted:
        return fitted
    size, background = image.shape[:2], spec.background[0]
    is_native = size == spec.shape[:2] or size in (spec.sizes or ())
    grey = with_channels(image[None], 1)[0]
    # A margin would hide the image's own border, by which its polarity is known.
    has_margin = any(margin.size == size for margin in spec.margins)
    is_inverted = are_inverted((image if has_margin else fitted)[None], background)[0]
    is_familiar = is_native or (spec.sizes is None and not is_inverted)
    if spec.ink is None or is_familiar:
        return fit(_inverted(grey, background), spec) if is_inverted else fitted

    from robustlab.data.images.redrawing import lift_ink, redraw  # loads OpenCV

    drawn = np.zeros(spec.shape[:2], np.float32)
    if (coverage := lift_ink(grey)) is not None:
        drawn = redraw(coverage, spec.ink, spec.shape[:2])
    levels = (background + drawn * (spec.ink.level - background)).round().astype(np.uint8)
    return levels[..., None].repeat(spec.shape[2], axis=2)


def _inverted(grey: Image, background: int) -> Image:
    """The negative, stretched so that off-white paper becomes the background."""
    far = 255 if background < 128 else 0
    negative = 255 - np.arange(256)
    paper = np.percentile(negative[borders(grey[None])], 30 if far else 70)
    levels = background + (negative - paper) * (far - background) / ((far - paper) or 1)
    table = levels.clip(min(background, far), max(background, far)).round().astype(np.uint8)
    return table[grey]
