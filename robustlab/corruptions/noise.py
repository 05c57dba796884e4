"""Noise: each value is disturbed on its own."""

from functools import partial

from robustlab.corruptions.corruption import Batch, Corruption, Floats
from robustlab.corruptions.pixels import per_image


def _gaussian_noise(batch: Batch) -> Floats:
    noisy = batch.draws.normal(*batch.images.shape[1:])
    noisy *= per_image(batch.levels)
    noisy += batch.images
    return noisy


_noise = partial(Corruption, family="Noise")

NOISE = (
    _noise(
        name="gaussian-noise",
        title="Gaussian noise",
        description="Adds normally distributed noise to every value, as a warm sensor does.",
        unit="sigma on 0-255",
        apply=_gaussian_noise,
        limits=(0, 1000),
        small=(10.2, 15.3, 20.4, 22.95, 25.5),
        large=(20.4, 30.6, 45.9, 66.3, 96.9),
        slider_stop=200,
        additive=True,
    ),
)
