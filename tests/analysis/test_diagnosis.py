"""Damage is made with Pillow and NumPy, so that the diagnosis does not meet its own code."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter
from sklearn.datasets import load_digits

from robustlab.analysis.diagnosis import Diagnosis, diagnose
from robustlab.corruptions import Condition
from robustlab.errors import Cancelled, RobustLabError
from robustlab.fixing.diagnosing import closest_remedy
from robustlab.progress import Progress
from tests.corruptions.scenes import photos

SHAPE = (48, 48, 3)
HOME, OTHERS = photos(160, SHAPE)[:80], photos(160, SHAPE)[80:]


def through(change, images=OTHERS):
    return [np.asarray(change(Image.fromarray(image))) for image in images]


def noisy(images, sigmas):
    noise = np.random.default_rng(0).normal(size=np.shape(images)) * np.reshape(
        sigmas, (-1, 1, 1, 1)
    )
    return (images + noise).round().clip(0, 255).astype(np.uint8)


def middles(diagnosis):
    return {step.name: np.mean(step.span(SHAPE)) for step in diagnosis.condition.steps}


def test_blur_is_found_under_noise():
    field = noisy(through(lambda image: image.filter(ImageFilter.GaussianBlur(1.5))), 12)
    found = diagnose(HOME, field, Progress(), most=60)
    assert middles(found) == pytest.approx({"gaussian-blur": 1.5, "gaussian-noise": 12}, rel=0.2)
    assert found.explained > 0.8 and "blurred by about 1." in found.sentence
    assert len(set(found.field_rows)) == 60


def test_darker_grey_images_are_not_called_bluer():
    digits = load_digits().images[..., None]
    home = (digits[50:] * 255 / 16).round().astype(np.uint8)
    found = diagnose(home, noisy(digits[:50] * 12, 15), Progress(), background=(0,))
    assert "darker" in found.sentence
    assert not {"saturate", "warm-cast", "green-cast"} & set(middles(found))


def test_levels_that_vary_give_a_wide_range():
    (step,) = diagnose(HOME, noisy(OTHERS, np.linspace(15, 75, 80)), Progress()).condition.steps
    assert step.name == "gaussian-noise" and step.span(SHAPE) == pytest.approx((15, 75), abs=14)


def test_levels_suit_the_size_at_which_a_run_corrupts():
    found = diagnose(HOME, noisy(OTHERS, 30), Progress(), side=32)
    assert middles(found) == pytest.approx({"gaussian-noise": 20}, rel=0.15)
    assert "32 px" in found.basis


@pytest.mark.parametrize("shape", [SHAPE, (96, 96, 3)], ids=str)
def test_untouched_photos_get_no_diagnosis_at_any_size(shape):
    found = diagnose(HOME, photos(160, shape)[80:], Progress())
    assert (found.condition, found.explained) == (Condition(), 0)


def test_nothing_fits_other_things():
    stripes = np.sin(np.arange(48)[:, None] * np.linspace(0.5, 1.5, 80)).T > 0
    field = np.broadcast_to(stripes[:, None, :, None], OTHERS.shape) * np.uint8([200, 40, 90])
    found = diagnose(HOME, field, Progress())
    assert (found.outcome, found.condition, found.explained) == ("nothing-fits", Condition(), 0)


def test_a_lost_plain_background_is_named():
    on_white = np.pad(
        HOME[:30, 12:-12, 12:-12], [(0, 0), (12, 12), (12, 12), (0, 0)], constant_values=255
    )
    found = diagnose(on_white, OTHERS[:30], Progress())
    assert found.condition == Condition() and "background-swap" in found.sentence


@pytest.mark.parametrize("shape", [(8, 8, 1), (5, 40, 3)], ids=str)
def test_tiny_and_blank_images_are_no_trouble(shape):
    blank = np.zeros((20, *shape), np.uint8)
    assert diagnose(blank, blank, Progress()).outcome == "alike"


def test_too_few_photos_and_a_cancel_stop_it():
    with pytest.raises(RobustLabError, match="at least 20 field photos, and has 5"):
        diagnose(HOME, OTHERS[:5], Progress())
    progress = Progress(lambda _: progress.cancel())
    with pytest.raises(Cancelled):
        diagnose(HOME, OTHERS, progress)


def test_the_command_takes_a_folder_without_labels(tmp_path, robustlab):
    dark = through(lambda image: ImageEnhance.Brightness(image).enhance(0.5))
    for folder, images in {"data/a": HOME[:40], "data/b": HOME[40:], "field": dark}.items():
        (tmp_path / folder).mkdir(parents=True)
        for number, image in enumerate(images):
            Image.fromarray(image).save(tmp_path / folder / f"{number}.png")
    figure = tmp_path / "figure.png"
    printed = json.loads(
        robustlab("diagnose", tmp_path / "data", tmp_path / "field", "--json", "--out", figure).out
    )
    assert "darker by about 2" in printed["sentence"] and printed["explained"] > 0.8
    assert Condition.parse(printed["condition"]).steps and len(printed["field_images"]) == 80
    assert Image.open(figure).width > 500


@pytest.mark.parametrize(
    ("chain", "outcome"),
    [("fog@1", "fits"), ("fog@1+jpeg@1", "fits"), ("fog@1+jpeg@1+contrast@1", "nothing-fits")],
)
def test_a_long_chain_must_explain_more(chain, outcome):
    found = Diagnosis(
        differs=True,
        closest=Condition.parse(chain),
        closest_explained=0.65,
        faults=(),
        plain_backgrounds=(0, 0),
        reduced_to=None,
        home_count=20,
        field_rows=(),
        examples=(),
    )
    assert found.outcome == outcome
    # A fix still tries the chain, unless it imitates little of the field.
    assert closest_remedy(found) == found.closest
    assert not closest_remedy(replace(found, closest_explained=0.3)).steps
