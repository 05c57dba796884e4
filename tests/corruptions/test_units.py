"""A level means what its unit says."""

import colorsys
import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from robustlab.corruptions import CORRUPTIONS, SEVERITIES
from tests.corruptions.scenes import corrupted, flat, numbered, photos


@pytest.mark.parametrize(
    ("name", "side", "levels"),
    [
        ("gaussian-noise", 32, 255 * np.array([0.04, 0.06, 0.08, 0.09, 0.10])),
        ("shot-noise", 224, 255 / np.sqrt([60, 25, 12, 5, 3])),
        ("gaussian-blur", 8, [0.4, 0.6, 0.7, 0.8, 1]),
        ("gaussian-blur", 224, [1, 2, 3, 4, 6]),
        ("gaussian-blur", 448, [2, 4, 6, 8, 12]),
        ("jpeg", 448, [25, 18, 15, 10, 7]),
        ("translate", 28, [1, 2, 3, 4, 5]),
    ],
)
def test_severities_follow_the_image_size(name, side, levels):
    found = [CORRUPTIONS[name].level_at(severity, (side, 2 * side, 3)) for severity in SEVERITIES]
    assert found == pytest.approx(levels, rel=1e-3)


def test_gaussian_blur_matches_scipy():
    images = photos(3, (32, 32, 3))
    expected = ndimage.gaussian_filter(images.astype(float), 1.5, mode="mirror", axes=(1, 2))
    assert np.abs(corrupted(images, "gaussian-blur=1.5") - expected).max() < 1


def test_defocus_spreads_a_point_over_a_disc():
    point = flat(0, 1, (15, 15, 1))
    point[0, 7, 7] = 255
    spread = corrupted(point, "defocus-blur=4")[0, ..., 0]
    distances = np.hypot(*(np.indices((15, 15)) - 7))
    assert (spread[distances <= 3] == round(255 / (np.pi * 4**2))).all()
    assert not spread[distances >= 5].any()


def test_brightness_shifts_the_value_of_hsv():
    images = photos(2, (8, 8, 3))
    brighter = corrupted(images, "brightness=0.3").reshape(-1, 3)
    for pixel, result in zip(images.reshape(-1, 3) / 255, brighter, strict=True):
        hue, saturation, value = colorsys.rgb_to_hsv(*pixel)
        expected = colorsys.hsv_to_rgb(hue, saturation, min(1, value + 0.3))
        assert result == pytest.approx(255 * np.array(expected), abs=0.51)


def test_contrast_scales_the_spread_and_keeps_the_mean():
    images = photos(3, (32, 32, 3))
    faded = corrupted(images, "contrast=0.4")
    assert faded.std(axis=(1, 2)) == pytest.approx(0.4 * images.std(axis=(1, 2)), rel=0.02)
    assert faded.mean(axis=(1, 2)) == pytest.approx(images.mean(axis=(1, 2)), abs=0.3)


def test_jpeg_matches_pillow():
    images, file = photos(1, (32, 32, 3)), io.BytesIO()
    Image.fromarray(images[0]).save(file, "JPEG", quality=30)
    expected = np.asarray(Image.open(file), float)
    assert np.abs(corrupted(images, "jpeg=30")[0] - expected).mean() < 0.5


def test_pixelate_averages_blocks():
    images = photos(3, (32, 32, 3))
    blocks = images.reshape(3, 8, 4, 8, 4, 3).mean(axis=(2, 4))
    expected = blocks.repeat(4, axis=1).repeat(4, axis=2)
    assert np.abs(corrupted(images, "pixelate=0.25") - expected).max() <= 1


@pytest.mark.parametrize("name", ["occlusion", "spatter", "stripe", "invert"])
def test_the_fraction_asked_is_covered(name):
    images = flat(0, 600)
    whole = corrupted(images, f"{name}=1", keys=numbered(images)).mean()
    part = corrupted(images, f"{name}=0.3", keys=numbered(images)).mean()
    assert part / whole == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize("name", ["dotted-line", "zigzag"])
@pytest.mark.parametrize("paper", [0, 255])
def test_lines_show_on_either_background(name, paper):
    drawn = corrupted(flat(paper, 1), f"{name}=1", background=(paper,))
    assert np.abs(drawn.astype(int) - paper).max() > 200
