"""Noise: each value is disturbed on its own."""

import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions.corruption import Batch, Family, Floats
from robustlab.corruptions.draws import normal_quantile
from robustlab.corruptions.pixels import per_image
from robustlab.images import Images

NOISE = Family("Noise")

# Below this mean a Poisson count is summed exactly, and 16 terms reach past the rarest draw.
_FEW_PHOTONS, _TERMS = 4, 16


@NOISE.add(
    unit="sigma on 0-255",
    limits=(0, 1000),
    small=(10.2, 15.3, 20.4, 22.95, 25.5),
    large=(20.4, 30.6, 45.9, 66.3, 96.9),
    slider_stop=200,
    additive=True,
)
def _gaussian_noise(batch: Batch) -> Floats:
    """Adds normally distributed noise to every value, as a warm sensor does."""
    noisy = batch.draws.normal(*batch.images.shape[1:])
    noisy *= per_image(batch.levels)
    noisy += batch.images
    return noisy


@NOISE.add(
    unit="sigma at white on 0-255",
    limits=(0, 1000),
    # 255 / sqrt(photons at white), so that no noise is 0 rather than infinity.
    small=(11.4, 16.13, 25.5, 29.44, 36.06),
    large=(32.92, 51, 73.61, 114, 147.2),
    slider_stop=200,
)
def _shot_noise(batch: Batch) -> Floats:
    """Counts too few photons, as in dim light, so bright parts are the noisiest."""
    # The floor keeps the count finite in float32; a sigma of 0.01 rounds away anyway.
    photons_per_level = per_image(255 / np.maximum(batch.levels, 0.01) ** 2)
    bits = batch.draws.bits(*batch.images.shape[1:])
    return _poisson_quantile(batch.images * photons_per_level, bits) / photons_per_level


def _poisson_quantile(means: Floats, bits: NDArray[np.uint16]) -> Floats:
    """By the normal expansion of Giles (2016), and by summing where counts are low."""
    z = normal_quantile(bits)
    squared, root = z * z, np.sqrt(np.maximum(means, _FEW_PHOTONS))
    counts: Floats = np.floor(means + root * z + (squared + 2) * (1 / 6 - z / (72 * root)))

    few = np.flatnonzero(means < _FEW_PHOTONS)
    mean = means.ravel()[few]
    remaining = (bits.ravel()[few] + np.float32(0.5)) / 2**16
    chance, count = np.exp(-mean), np.zeros(len(few), np.uint8)
    for photons in range(1, _TERMS + 1):
        remaining -= chance
        count += remaining > 0
        # The floor avoids subnormal numbers, which are slow.
        chance = np.maximum(chance * mean / photons, 1e-20)
    counts.put(few, count)
    return counts


@NOISE.add(
    unit="fraction of values",
    small=(0.01, 0.02, 0.03, 0.05, 0.07),
    large=(0.03, 0.06, 0.09, 0.17, 0.27),
    slider_stop=0.5,
)
def _impulse_noise(batch: Batch) -> Images:
    """Sets random values to black or white, as dead pixels and bit errors do."""
    bits = batch.draws.bits(*batch.images.shape[1:])
    struck = (bits < per_image(batch.levels * 2**16)).view(np.uint8)
    extremes = (bits.astype(np.uint8) & 1) * 255
    return np.asarray(batch.images * (1 - struck) + extremes * struck, np.uint8)


@NOISE.add(
    unit="sigma of the gain",
    limits=(0, 10),
    small=(0.06, 0.1, 0.12, 0.16, 0.2),
    large=(0.15, 0.2, 0.35, 0.45, 0.6),
    slider_stop=1,
    additive=True,
)
def _speckle_noise(batch: Batch) -> Floats:
    """Multiplies every value by its own random gain, as in radar and ultrasound."""
    gains = batch.draws.normal(*batch.images.shape[1:])
    gains *= per_image(batch.levels)
    gains += 1
    gains *= batch.images
    return gains
