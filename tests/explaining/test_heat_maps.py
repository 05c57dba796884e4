from dataclasses import replace

import numpy as np
import pytest

from robustlab import evaluate
from robustlab.corruptions import CLEAN
from robustlab.models.gradients import all_but, gradients_of, onto_photo
from robustlab.models.heat_maps import heat_maps, maps_and_method
from robustlab.models.model import train_model
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.preprocessing import Preprocessing
from robustlab.models.recipe import Denoiser
from robustlab.progress import Progress
from robustlab.report.charts import Selection
from robustlab.report.explaining.heat_maps import scored_image_grid
from tests.explaining.marked import CLASSES, MARK, SIDE, marked_photos, save_photos
from tests.models.outside_models import job_for, split_of
from tests.shapes import make_shapes

IMAGES, LABELS = marked_photos(9, seed=5)


def peak(heat):
    return np.unravel_index(heat.argmax(), heat.shape)


@pytest.mark.parametrize("kind", ["keras", "onnx", "scores"])
def test_the_peak_is_on_the_mark_that_gives_the_class_away(kinds, kind):
    on_mark = np.zeros((SIDE, SIDE), bool)
    on_mark[MARK] = True
    for image, label in zip(IMAGES, LABELS, strict=True):
        (heat,), method = maps_and_method(kinds[kind], image, [label], Progress())
        assert on_mark[peak(heat)] and (method == "masking") == (kind != "keras")


def test_a_map_lies_over_the_part_of_a_wide_photo_that_the_model_sees(kinds):
    doubled = IMAGES[0].repeat(2, axis=0).repeat(2, axis=1)
    wide = np.pad(doubled, ((0, 0), (30, 30), (0, 0)), "edge")
    heat = heat_maps(kinds["cropping keras"], wide, [LABELS[0]], Progress())[0]
    row, column = peak(heat)
    assert 2 <= row < 12 and 66 <= column < 76
    assert not heat[:, :30].any() and not heat[:, -30:].any()


def test_a_map_lies_over_the_ink_of_a_wide_drawing_that_was_padded():
    drawing = np.zeros((20, 60, 1), np.uint8)
    drawing[2:6, 44:48] = 255
    preprocessing = Preprocessing(shape=(30, 30, 1))
    seen = preprocessing.apply([drawing])[0]
    assert np.array_equal(onto_photo(seen, drawing, preprocessing), drawing)


def test_the_clean_prediction_is_the_runs_own_though_that_took_a_larger_photo(tmp_path):
    def by_size(images):
        return np.array([min(image.shape[:2]) > 256 for image in images], int)

    data = save_photos(tmp_path, IMAGES[:3].repeat(12, axis=1).repeat(12, axis=2), LABELS[:3])
    done = evaluate({"sized": by_size}, data, tests=["clean"], classes=CLASSES)
    results, images = done.results, done.results.run.test_photos(done.dataset)
    assert (results.predictions("sized", CLEAN).predicted == 1).all()
    chosen = Selection("sized", CLEAN, image=0)
    grid = scored_image_grid(results, images, done._opened("sized"), chosen, Progress())
    assert grid.tiles[0].captions[1].text == "→ green"


def test_labels_alone_show_where_masking_changes_the_label_and_nothing_else(bring):
    def lit(images):
        return np.where(images[:, 3, 20, 0] > 200, 2, images[:, 3, 20, 1] > 200)

    red, green = heat_maps(bring(lit), IMAGES[2], [2, 1], Progress())
    assert np.abs(np.subtract(peak(red), (3, 20))).max() <= 1 and not green.any()


@pytest.fixture(scope="module")
def wrapped():
    recipe = NetworkRecipe(name="both", denoiser=Denoiser(variance=0.9), average_turns=True)
    return train_model(job_for(make_shapes(), recipe, epochs=3, batch_size=12), Progress())[0]


def test_gradients_pass_through_a_denoiser_and_averaging(wrapped):
    images = split_of(make_shapes())[0][:4].clip(20, 235)
    labels = np.zeros(4, int)
    _, slopes = gradients_of(wrapped)(images, labels, all_but(labels, 3))

    def odds(shown):
        scores = wrapped.probabilities(shown.astype(np.uint8), Progress())
        return np.log(scores[:, 1:].sum(axis=1) / scores[:, 0])

    step = np.sign(slopes)
    measured = (odds(images + step) - odds(images - step)) / 2
    assert np.allclose(measured, np.abs(slopes).sum(axis=(1, 2, 3)), rtol=0.15)


def test_the_map_changes_when_the_weights_are_randomised(wrapped):
    weights = wrapped.classifier.loaded().fresh_weights(np.random.default_rng(1))
    untrained = replace(wrapped, classifier=replace(wrapped.classifier, weights=weights))
    images, labels = split_of(make_shapes())
    changes = [
        np.abs(np.subtract(*(heat_maps(m, x, [y], Progress()) for m in (wrapped, untrained)))).max()
        for x, y in zip(images[:3], labels[:3], strict=True)
    ]
    assert np.mean(changes) > 0.4
