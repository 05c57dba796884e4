import numpy as np
import pytest
from scipy import stats

from tests.corruptions.scenes import corrupted, flat, in_training, numbered


def noise(spelling, value=128, **options):
    images = flat(value)
    return corrupted(images, spelling, keys=numbered(images), **options).astype(float) - value


@pytest.mark.parametrize("sigma", [1, 25, 100, 159.4])
def test_gaussian_noise_is_normal_with_the_sigma_asked(sigma):
    values = in_training(flat(0), f"gaussian-noise={sigma}").astype(float).ravel()
    assert values.std() == pytest.approx(sigma, rel=0.01)
    assert stats.kstest(values / sigma, "norm").pvalue > 0.001
    assert np.abs(values).max() > 4 * sigma


def test_clipped_noise_is_the_unclipped_noise_rounded():
    unclipped, clipped = (
        in_training(flat(128), "gaussian-noise=100", clip=clip) for clip in (False, True)
    )
    assert np.array_equal(clipped, np.rint(unclipped).clip(0, 255))


def test_noise_is_independent_between_images_pixels_and_seeds():
    values = noise("gaussian-noise=20").reshape(200, -1)
    assert np.abs(np.triu(np.corrcoef(values), 1)).max() < 5 / np.sqrt(784)
    assert np.abs(np.triu(np.corrcoef(values.T), 1)).max() < 5.5 / np.sqrt(200)
    reseeded = noise("gaussian-noise=20", seed=1)
    assert abs(np.corrcoef(values.ravel(), reseeded.ravel())[0, 1]) < 0.01


@pytest.mark.parametrize(("sigma", "value"), [(51, 5), (51, 38), (51, 45), (51, 110), (17, 100)])
def test_shot_noise_counts_are_poisson(sigma, value):
    photons_per_level = 255 / sigma**2
    counts = np.rint((noise(f"shot-noise={sigma}", value) + value) * photons_per_level)
    steps = np.arange(counts.max())
    measured = (counts.reshape(-1, 1) <= steps).mean(axis=0)
    assert measured == pytest.approx(stats.poisson.cdf(steps, value * photons_per_level), abs=0.005)


def test_impulse_noise_strikes_the_fraction_asked():
    changes = noise("impulse-noise=0.2")
    fractions = [np.mean(changes == change) for change in (-128, 0, 127)]
    assert fractions == pytest.approx([0.1, 0.8, 0.1], abs=0.005)


def test_speckle_noise_grows_with_brightness():
    assert noise("speckle-noise=0.2", 100).std() == pytest.approx(20, rel=0.01)
    assert not noise("speckle-noise=0.2", 0).any()
