"""Lighting: more, less or other light reaches the sensor. A stop is a factor of two in light."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions.corruption import Batch, Family, Floats
from robustlab.corruptions.families.textures import blobs
from robustlab.corruptions.pixels import per_image, to_channels
from robustlab.images import Images

LIGHTING = Family("Lighting")

GAMMA = 2.2
"""Light is a stored value to this power."""

_LIGHT = ((np.arange(256) / 255) ** GAMMA).astype(np.float32)

# Of a small sensor at its lowest gain, in electrons.
_FULL_WELL, _READ_NOISE = 8000, 0.6

# Stops of red, green and blue. Each keeps the brightness about the same.
_WARM, _GREEN = np.array([0.4, -0.1, -0.6]), np.array([-0.6, 0.4, -0.6])
# Lamps and skies differ in warmth more than in green.
_GREEN_PER_WARM = 0.5
_CASTS = (0.4, 0.8, 1.2, 1.7, 2.3)

_PENUMBRA = 0.08
_GLARE_RADIUS = 0.2


@LIGHTING.add(unit="stops darker", limits=(0, 10), small=(1, 2, 3, 4, 5), slider_stop=8)
def _low_light(batch: Batch) -> Floats:
    """Darkens the scene, and adds the noise of a sensor that turns up its gain."""
    factors = per_image(2**batch.levels)
    # The photo already holds the noise of the lowest gain.
    electron = (factors - 1) / _FULL_WELL
    light = _to_light(batch.images) / factors
    noise = np.sqrt(light * electron + (_READ_NOISE * electron) ** 2)
    noise *= batch.draws.normal(*batch.images.shape[1:])
    return _to_values(light + noise)


@LIGHTING.add(
    title="Over-exposure", unit="stops brighter", limits=(-10, 10), small=(0.4, 0.8, 1.2, 1.7, 2.3)
)
def _over_exposure(batch: Batch) -> Floats:
    """Lets in too much light, so that highlights burn out; at a negative level, too little."""
    return batch.images * _gains(per_image(batch.levels))


@LIGHTING.add(title="Under-exposure", unit="stops darker", limits=(0, 10), small=(1, 2, 3, 4, 5))
def _under_exposure(batch: Batch) -> Floats:
    """Darkens the image and adds no noise, as too short an exposure in good light does."""
    return batch.images * _gains(per_image(-batch.levels))


@LIGHTING.add(unit="stops between colours", limits=(0, 8), small=_CASTS)
def _colour_cast(batch: Batch) -> Floats:
    """Tints the image in a random hue, as a wrong white balance does."""
    hues = batch.draws.between(0, 2 * np.pi, 1)
    stops = np.cos(hues) * _WARM + np.sin(hues) * _GREEN_PER_WARM * _GREEN
    return _tinted(batch, stops / np.ptp(stops, axis=1, keepdims=True))


@LIGHTING.add(unit="stops of red over blue", limits=(-8, 8), small=_CASTS)
def _warm_cast(batch: Batch) -> Floats:
    """Tints every image orange, as a light bulb does, or blue at a negative level."""
    return _tinted(batch, _WARM)


@LIGHTING.add(unit="stops of green over the rest", limits=(-8, 8), small=_CASTS)
def _green_cast(batch: Batch) -> Floats:
    """Tints every image green, as a fluorescent tube does, or magenta at a negative level."""
    return _tinted(batch, _GREEN)


def _tinted(batch: Batch, stops: NDArray[np.float64]) -> Floats:
    """`stops` is for each channel at level 1. A grey image is taken for the red channel."""
    width, channels = batch.images.shape[2:]
    gains = _gains((batch.levels[:, None] * stops)[:, :channels].astype(np.float32))
    return batch.images * gains[:, None, None].repeat(width, axis=2)


@LIGHTING.add(unit="stops darker in the shade", limits=(0, 10), small=(0.8, 1.5, 2.3, 3.2, 4.2))
def _shadow(batch: Batch) -> Floats:
    """Casts a soft-edged shadow over about half of the image."""
    xs, ys = _from_centre(batch)
    directions = per_image(batch.draws.between(0, 2 * np.pi))[..., 0]
    depths = xs * np.cos(directions) + ys * np.sin(directions)
    depths += per_image(batch.draws.between(-0.25, 0.1))[..., 0]
    depths += 0.15 * blobs(batch.draws, batch.size, 4)
    return _dimmed(batch, (depths / _PENUMBRA + 0.5).clip(0, 1))


@LIGHTING.add(unit="light added, white being 1", limits=(0, 20), small=(0.25, 0.5, 1, 1.7, 2.8))
def _glare(batch: Batch) -> Floats:
    """Adds a bright spot and the haze around it, as a lamp or a reflection does."""
    xs, ys = _from_centre(batch)
    across, down = batch.draws.between(-0.8, 0.8, 2, 1, 1).astype(np.float32).swapaxes(0, 1)
    squared = (xs - across * xs.max()) ** 2 + (ys - down * ys.max()) ** 2
    # Light that scatters in a lens falls off as a power of the distance, so its haze reaches far.
    spread = 1 + squared / _GLARE_RADIUS**2
    added = per_image(batch.levels)[..., 0] / (spread * np.sqrt(spread))
    return _to_values(_to_light(batch.images) + to_channels(added, batch.images))


@LIGHTING.add(unit="stops darker in the corners", limits=(0, 16), small=(1, 2, 3, 4.5, 6))
def _vignette(batch: Batch) -> Floats:
    """Darkens the image towards its corners, as a cheap lens does."""
    xs, ys = _from_centre(batch)
    return _dimmed(batch, xs**2 + ys**2)


def _from_centre(batch: Batch) -> tuple[Floats, Floats]:
    """(W,) and (H, 1), such that the corners are at a distance of 1."""
    ys, xs = (
        ((2 * np.arange(side) + 1 - side) / np.hypot(*batch.size)).astype(np.float32)
        for side in batch.size
    )
    return xs, ys[:, None]


def _dimmed(batch: Batch, shares: Floats) -> Floats:
    """Each pixel loses its share of the level, in stops."""
    gains = to_channels(_gains(-per_image(batch.levels)[..., 0] * shares), batch.images)
    gains *= batch.images
    return gains


def _gains(stops: Floats) -> Floats:
    """What stored values are multiplied by."""
    gains: Floats = np.exp(stops * np.float32(np.log(2) / GAMMA))
    return gains


def _to_light(images: Images) -> Floats:
    light = cv2.LUT(images.reshape(len(images), -1), _LIGHT)
    return np.asarray(light, np.float32).reshape(images.shape)


def _to_values(light: Floats) -> Floats:
    # NumPy has vector code for these two on more processors than for a power.
    values: Floats = np.exp(np.log(np.maximum(light, 1e-9)) / np.float32(GAMMA))
    values *= 255
    return values
