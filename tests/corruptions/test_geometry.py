import numpy as np
import pytest
from scipy import ndimage

from robustlab.corruptions import rotate
from tests.corruptions.scenes import corrupted, flat, numbered, photos


@pytest.mark.parametrize("shape", [(8, 8, 1), (27, 27, 1), (32, 32, 3), (224, 224, 3)], ids=str)
@pytest.mark.parametrize("quarters", [-4, -1, 1, 2, 3])
@pytest.mark.parametrize("plain", [False, True])
def test_right_angles_are_exact(shape, quarters, plain):
    images = photos(3, shape)
    background = (255,) * shape[2] if plain else None
    rotated = corrupted(images, f"rotate={90 * quarters}", background=background)
    assert np.array_equal(rotated, np.rot90(images, quarters, axes=(1, 2)))


@pytest.mark.parametrize("shape", [(28, 28, 1), (20, 70, 3)], ids=str)
@pytest.mark.parametrize(("plain", "mode"), [(False, "mirror"), (True, "grid-constant")])
def test_each_image_rotates_by_its_own_angle_as_in_scipy(shape, plain, mode):
    images, angles = photos(3, shape), [17, -45, 200.5]
    rotated = rotate(images, angles, (90,) * shape[2] if plain else None, reflect=True)
    for image, angle, result in zip(images.astype(float), angles, rotated, strict=True):
        expected = ndimage.rotate(image, angle, reshape=False, order=1, mode=mode, cval=90)
        assert np.abs(result - expected).max() < 1.5


def test_corners_take_every_channel_of_the_background():
    rotated = rotate(flat(0, 1, (32, 32, 3)), [45], (10, 20, 30))
    assert rotated[0, 0, 0].tolist() == [10, 20, 30]


def test_an_image_rotates_alike_anywhere_in_a_long_batch():
    images = photos(1, (8, 8, 1)).repeat(9000, axis=0)
    rotated = rotate(images, np.full(9000, 33.3), None)
    assert (rotated == rotated[0]).all()


def test_flips():
    images = photos(3, (20, 70, 3))
    assert np.array_equal(corrupted(images, "flip-horizontal"), images[:, :, ::-1])
    assert np.array_equal(corrupted(images, "flip-vertical"), images[:, ::-1])


def test_translation_moves_whole_pixels_in_every_direction():
    dots = flat(0)
    dots[:, 14, 14] = 255
    moved = corrupted(dots, "translate@3", background=(0,), keys=numbered(dots))
    moves = np.argwhere(moved[..., 0] == 255)[:, 1:] - 14
    assert len(moves) == len(dots)
    assert (np.abs(moves).max(axis=1) == 3).all()
    assert len(np.unique(moves, axis=0)) == 24


def test_scale_shrinks_about_the_centre():
    shrunk = corrupted(flat(255, 1), "scale=0.5", background=(0,))[0, ..., 0]
    assert np.array_equal(shrunk, np.pad(np.full((14, 14), 255), 7))
