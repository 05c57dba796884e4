import tracemalloc

import numpy as np
import pytest

from robustlab.corruptions import Augmentation, augment
from robustlab.errors import Cancelled
from robustlab.progress import Progress
from tests.corruptions.scenes import corrupted, flat, in_training, numbered, photos


def augmented(images, *augmentations, seed=0, keys=None, **options):
    recipe = [Augmentation(**fields) for fields in augmentations]
    keys = numbered(images) if keys is None else keys
    return augment(images, recipe, seed=seed, background=None, keys=keys, **options)


def test_clean_gives_a_copy():
    images = photos(3, (28, 28, 1))
    result = corrupted(images, "clean")
    assert np.array_equal(result, images)
    assert not np.shares_memory(result, images)


def test_a_step_draws_the_same_whatever_else_is_in_the_chain():
    images = photos(48, (28, 28, 1))
    keys = numbered(images)
    rotated = corrupted(images, "rotate=any", keys=keys)
    chained = corrupted(images, "rotate=any+gaussian-noise=100", keys=keys)
    assert np.array_equal(chained, corrupted(rotated, "gaussian-noise=100", keys=keys))


def test_the_level_scales_the_same_noise():
    weak, strong = (in_training(flat(0, 1), f"gaussian-noise={s}") for s in (10, 40))
    assert strong == pytest.approx(4 * weak)


def test_a_repeated_step_draws_afresh():
    images = flat(128)
    twice = corrupted(images, "gaussian-noise=9+gaussian-noise=12", keys=numbered(images))
    assert twice.std() == pytest.approx(15, rel=0.02)


def test_a_range_is_drawn_uniformly_for_each_image():
    images = flat(0, 2000)
    noisy = in_training(images, "gaussian-noise=20..100")
    quartiles = np.percentile(noisy.std(axis=(1, 2, 3)), [25, 50, 75])
    assert quartiles == pytest.approx([40, 60, 80], abs=3)


def test_only_noise_at_the_end_is_left_unclipped():
    images = photos(3, (28, 28, 1))
    spelling = "gaussian-noise=100+contrast=3"
    result = in_training(images, spelling)
    assert result.dtype == np.float32
    assert np.array_equal(result, in_training(images, spelling, clip=True))


def test_cancelling_stops_within_a_chunk():
    class CancelsOnThirdLook(Progress):
        looks = 0

        def check(self):
            self.looks += 1
            self.cancelled = self.looks == 3
            super().check()

    with pytest.raises(Cancelled):
        corrupted(flat(0, 2000), "fog@1", progress=CancelsOnThirdLook())


def test_working_memory_does_not_grow_with_the_images():
    images = flat(0, 30_000)
    tracemalloc.start()
    corrupted(images, "rotate=any+gaussian-noise=50")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < images.nbytes + 15e6


def test_augment_picks_by_probability_and_then_evenly():
    choice = {"one_of": ["brightness=0.2", "brightness=0.4", "invert"], "probability": 0.75}
    values = augmented(flat(0, 4000, (8, 8, 1)), choice)[:, 0, 0, 0]
    fractions = [np.mean(values == value) for value in (0, 51, 102, 255)]
    assert fractions == pytest.approx([0.25] * 4, abs=0.025)


def test_augmentations_apply_in_order_and_independently():
    halves = [{"condition": name, "probability": 0.5} for name in ("brightness=0.2", "invert")]
    values = augmented(flat(0, 4000, (8, 8, 1)), *halves)[:, 0, 0, 0]
    fractions = [np.mean(values == value) for value in (0, 51, 204, 255)]
    assert fractions == pytest.approx([0.25] * 4, abs=0.025)


def test_augment_depends_on_seed_and_key_alone():
    images = photos(48, (32, 32, 3))
    keys, seed = numbered(images), 2**63 - 1
    mix = {"one_of": ["rotate=any+gaussian-noise=0..100", "fog@1..5"], "probability": 0.8}
    whole = augmented(images, mix, seed=seed)
    assert np.array_equal(augmented(images[::-3], mix, seed=seed, keys=keys[::-3]), whole[::-3])
    assert not np.array_equal(augmented(images, mix, seed=seed - 1), whole)


def test_training_noise_is_not_the_test_noise():
    images = flat(128)
    training = augmented(images, {"condition": "gaussian-noise=50"}, clip=False)
    testing = corrupted(images, "gaussian-noise=50", keys=numbered(images))
    assert training.std() == pytest.approx(50, rel=0.01)
    assert abs(np.corrcoef(training.ravel(), testing.ravel())[0, 1]) < 0.01
