"""What holds for every corruption. A new one is tested by being registered."""

import gzip
from itertools import pairwise

import numpy as np
import pytest

from robustlab.corruptions import CORRUPTIONS, SEVERITIES, Condition, Step
from tests.corruptions.scenes import corrupted, flat, photos

# Each shape with a number of images.
SAMPLES = {(8, 8, 1): 96, (8, 8, 3): 96, (28, 28, 1): 48, (32, 32, 3): 48, (200, 300, 3): 3}

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(params=CORRUPTIONS.values(), ids=CORRUPTIONS)
def corruption(request):
    return request.param


@pytest.fixture(params=SAMPLES, ids=str)
def images(request):
    return photos(SAMPLES[request.param], request.param)


def on_white(images):
    """For what changes only subjects on a plain background."""
    margin = images.shape[1] // 4
    subjects = images[:, margin:-margin, margin:-margin] // 2
    return np.pad(
        subjects, [(0, 0), (margin, margin), (margin, margin), (0, 0)], constant_values=255
    )


def distortion(images, spelling):
    return np.sqrt(np.mean((corrupted(images, spelling).astype(float) - images) ** 2))


def test_keeps_shape_and_type(corruption, images):
    result = corrupted(images, f"{corruption.name}@3")
    assert (result.shape, result.dtype) == (images.shape, np.uint8)


def test_neutral_level_changes_nothing(corruption, images):
    assert np.array_equal(corrupted(images, f"{corruption.name}={corruption.neutral}"), images)


@pytest.mark.parametrize("plain", [False, True])
def test_order_and_batch_size_make_no_difference(corruption, images, plain):
    spelling = f"{corruption.name}@1..5" if corruption.graded else f"{corruption.name}=0.5"
    background = (200,) * images.shape[3] if plain else None
    whole = corrupted(images, spelling, background=background)
    pieces = np.split(images[::-1], [1, 2, 9])
    again = np.concatenate([corrupted(piece, spelling, background=background) for piece in pieces])
    assert np.array_equal(again[::-1], whole)


def test_seed_makes_a_difference(corruption):
    images = on_white(photos(48, (32, 32, 3)))
    spelling = f"{corruption.name}@1..5" if corruption.graded else f"{corruption.name}=0.5"
    assert not np.array_equal(corrupted(images, spelling), corrupted(images, spelling, seed=1))


def assert_distortion_grows(corruption, images):
    severities = SEVERITIES if corruption.graded else [1]
    distortions = [distortion(images, f"{corruption.name}@{severity}") for severity in severities]
    assert all(milder < stronger for milder, stronger in pairwise([0, *distortions])), distortions


def test_distortion_grows_with_severity(corruption, images):
    assert_distortion_grows(corruption, on_white(images) if corruption.applies else images)


def test_distortion_grows_on_mnist(corruption, real_data):
    with gzip.open(real_data / "mnist" / "t10k-images-idx3-ubyte.gz") as file:
        digits = np.frombuffer(file.read(16 + 100 * 28 * 28), np.uint8, offset=16)
    assert_distortion_grows(corruption, digits.reshape(-1, 28, 28, 1))


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 5, 3), (9, 2, 1), (8, 8, 3)], ids=str)
def test_extreme_levels_work_on_odd_images(corruption, shape):
    images = np.concatenate([flat(0, 1, shape), flat(255, 1, shape), photos(2, shape)])
    nearly_neutral = corruption.neutral + (1e-9 if corruption.neutral == 0 else -1e-9)
    for level in (*corruption.limits, float(np.clip(nearly_neutral, *corruption.limits))):
        assert corrupted(images, str(Step(corruption.name, level))).shape == images.shape


@pytest.mark.parametrize("side", [8, 28, 32, 100, 224, 1000])
def test_slider_runs_from_neutral_past_every_severity(corruption, side):
    shape = (side, side, 3)
    start, stop, step = corruption.slider(shape)
    assert start == corruption.neutral
    assert corruption.limits[0] <= stop <= corruption.limits[1]
    assert 20 <= abs(stop - start) / step <= 400
    fractions = [(corruption.level_at(s, shape) - start) / (stop - start) for s in SEVERITIES]
    assert fractions[0] > 0 and fractions[-1] <= 1
    assert len(set(fractions)) == (5 if corruption.graded else 1)
    assert fractions == sorted(fractions)


def test_spelling_reads_back(corruption):
    condition = Condition((Step(corruption.name, severity=2),))
    assert Condition.parse(str(condition)) == condition
