"""Lighting, framing, and what a moved photo uncovers."""

import numpy as np
import pytest
from scipy import ndimage

import robustlab
from robustlab.corruptions import CORRUPTIONS, Condition, reach
from robustlab.study import SUITES
from tests.corruptions.scenes import corrupted, flat, numbered, photos

MOVES = ["rotate=90", "rotate=40", "scale=0.3", "translate=25", "shear=1.5", "perspective=60"]


def light(images):
    return (images / 255) ** 2.2


def subject_on(wall):
    """A red square in the middle of each image."""
    images = wall.copy()
    y, x = np.array(images.shape[1:3]) // 2
    images[:, y - 8 : y + 8, x - 8 : x + 8] = (250, 0, 0)
    return images


def uneven_wall(count=4):
    slope = np.linspace(120, 220, 128)[:, None] + np.linspace(0, 30, 72)[:, None, None, None]
    return np.broadcast_to(slope[:, 0], (count, 72, 128, 3)).astype(np.uint8)


@pytest.mark.parametrize(
    ("spelling", "factor"),
    [("low-light=2", 1 / 4), ("under-exposure=3", 1 / 8), ("over-exposure=1", 2)],
)
def test_a_stop_is_a_factor_of_two_in_light(spelling, factor):
    grey = flat(140, 20)
    changed = corrupted(grey, spelling, keys=numbered(grey))
    assert light(changed).mean() == pytest.approx(factor * light(grey).mean(), rel=0.03)


def test_low_light_grows_noisier_as_it_grows_darker():
    deviations = [corrupted(flat(140, 1), f"low-light@{at}").std() for at in (1, 3, 5)]
    assert 0.5 < deviations[0] < deviations[1] < deviations[2]


def test_casts_part_the_channels_by_their_level():
    grey = flat(100, 30, (8, 8, 3))
    red, _, blue = light(corrupted(grey, "warm-cast=1"))[0, 0, 0]
    assert red / blue == pytest.approx(2, rel=0.03)
    tints = np.log2(light(corrupted(grey, "colour-cast=1", keys=numbered(grey)))[:, 0, 0])
    assert np.ptp(tints, axis=1) == pytest.approx(1, abs=0.05)
    assert set(tints.argmax(axis=1)) == {0, 1, 2}


def test_a_vignette_spares_the_centre():
    dimmed = light(corrupted(flat(255, 1, (101, 151, 1)), "vignette=2"))[0, ..., 0]
    assert (dimmed[50, 75], dimmed[0, 0]) == pytest.approx((1, 1 / 4), abs=0.01)


def test_perspective_foreshortens_by_the_cosine_of_the_tilt():
    squares = np.pad(flat(255, 8, (20, 20, 1)), [(0, 0), (40, 40), (40, 40), (0, 0)])
    tilted = corrupted(squares, "perspective=60", background=(0,), keys=numbered(squares))
    assert tilted.sum(axis=(1, 2, 3)) / squares[0].sum() == pytest.approx(0.5, abs=0.03)


def test_a_crop_stays_inside_the_image():
    white = flat(255, 50, (20, 30, 1))
    assert (corrupted(white, "crop=0.5", background=(0,), keys=numbered(white)) == 255).all()


@pytest.mark.parametrize("spelling", MOVES)
def test_a_moved_photo_shows_its_subject_once_and_no_black(spelling):
    images = subject_on(uneven_wall())
    for moved in corrupted(images, spelling, keys=numbered(images)):
        assert ndimage.label(moved[..., 1] < 110)[1] == 1
        assert moved[..., 0].min() >= 120


def test_each_photo_gets_its_own_fill():
    images = subject_on(np.concatenate([flat(255, 1, (72, 128, 3)), flat(9, 1, (72, 128, 3))]))
    # Where the subject touches a plain border, it is not drawn out.
    images[:, :30, 60:68] = (250, 0, 0)
    shrunk = corrupted(images, "scale=0.5")
    assert (shrunk[0, :16] == 255).all() and (shrunk[1, :16] == 9).all()


def test_a_wide_photo_turns_as_a_camera_would():
    scene = subject_on(np.pad(uneven_wall(1), [(0, 0), (28, 28), (0, 0), (0, 0)], "edge"))
    really = np.rot90(scene, axes=(1, 2))[:, 28:100]
    assert np.abs(corrupted(scene[:, 28:100], "rotate=90").astype(int) - really).max() <= 3


def test_only_photos_have_a_new_revision_of_rotation():
    assert [CORRUPTIONS["rotate"].revision_for(each) for each in ((0,), None)] == [1, 2]


def test_the_background_swap_changes_plain_backgrounds_and_nothing_else():
    busy = photos(1, (72, 128, 3))
    images = np.concatenate([subject_on(uneven_wall(1)), busy])
    changed = (corrupted(images, "background-swap@5") != images).any(axis=3)
    assert changed[0].mean() > 0.9 and not changed[0, 29:43, 57:71].any() and not changed[1].any()
    assert reach([Condition.parse("fog@1+background-swap@1")], images, None) == {
        "background-swap": 0.5
    }


def test_the_profile_keeps_its_members_and_the_camera_suite_has_its_own():
    profile, camera = (
        {s.name for c in SUITES[n]() for s in c.steps} for n in ("profile", "camera")
    )
    assert (len(profile), len(camera), profile & camera) == (28, 9, set())


def test_the_verdict_says_when_a_background_swap_did_nothing():
    images, labels = photos(20, (64, 64, 3)), np.arange(20) % 2
    busy = corrupted(images, "gaussian-noise=40")
    found = robustlab.evaluate(
        lambda batch: np.zeros(len(batch), int), busy, labels, tests=["background-swap@5"]
    )
    assert "background-swap changes few or none" in str(found.verdict)
