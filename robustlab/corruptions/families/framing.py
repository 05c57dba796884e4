"""Framing: the camera stands elsewhere, or the subject does."""

import numpy as np

from robustlab.corruptions.corruption import Batch, Family, Floats
from robustlab.corruptions.families.backdrops import backdrop, has_backdrop
from robustlab.corruptions.families.resampling import read_at, warp
from robustlab.corruptions.families.textures import scenery
from robustlab.corruptions.pixels import per_image, to_channels
from robustlab.images import Images

FRAMING = Family("Framing")

# Keeps what lies beyond the tilted picture's horizon from coming back into view.
_NEAR_HORIZON = 0.05


@FRAMING.add(unit="degrees of tilt", limits=(0, 75), small=(12, 22, 32, 41, 50))
def _perspective(batch: Batch) -> Images:
    """Views the image at a slant, from a random side."""
    height, width = batch.size
    tilts = per_image(np.radians(batch.levels))[..., 0]
    sides = per_image(batch.draws.between(0, 2 * np.pi))[..., 0]
    right, down = np.cos(sides), np.sin(sides)
    ys, xs = (np.arange(side, dtype=np.float32) - (side - 1) / 2 for side in batch.size)
    along = xs * right + ys[:, None] * down
    # A normal lens, whose focal length is the picture's diagonal.
    nearness = np.cos(tilts) - along * (np.sin(tilts) / float(np.hypot(height, width)))
    nearness = np.maximum(nearness, _NEAR_HORIZON)
    along *= 1 - np.cos(tilts)
    xs = (xs * np.cos(tilts) + along * right) / nearness + (width - 1) / 2
    ys = (ys[:, None] * np.cos(tilts) + along * down) / nearness + (height - 1) / 2
    return read_at(batch.images, xs, ys, batch.background)


@FRAMING.add(
    unit="fraction of each side kept",
    neutral=1,
    limits=(0.05, 1),
    small=(0.92, 0.85, 0.78, 0.7, 0.62),
)
def _crop(batch: Batch) -> Images:
    """Fills the frame with a random part of the image, as a camera too close and off centre."""
    room = np.outer(np.array(batch.size[::-1]) - 1, 1 - batch.levels) / 2
    shifts = room * batch.draws.between(-1, 1, 2).T
    return warp(batch.images, np.eye(2)[..., None] * batch.levels, batch.background, shifts)


@FRAMING.add(unit="opacity of the new scene", small=(0.2, 0.4, 0.6, 0.8, 1), applies=has_backdrop)
def _background_swap(batch: Batch) -> Floats:
    """Puts a cluttered scene behind a subject on a plain background. Other images stay the same."""
    found = [backdrop(image, batch.background) for image in batch.images]
    colours, masks = map(np.stack, zip(*found, strict=True))
    # Adding the difference also takes the old colour out of the subject's soft outline.
    swapped: Floats = scenery(batch.draws, batch.images.shape[1:]) - colours
    swapped *= to_channels(masks * per_image(batch.levels)[..., 0], batch.images)
    swapped += batch.images
    return swapped
