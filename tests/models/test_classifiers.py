from dataclasses import replace

import numpy as np
import pytest

from robustlab.corruptions import Augmentation
from robustlab.data import Split
from robustlab.errors import Cancelled, RobustLabError
from robustlab.models.classical import MlpRecipe
from robustlab.models.examples import Examples
from robustlab.models.model import load_model, train_model
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.pca import fit_pca
from robustlab.models.recipe import Denoiser
from robustlab.models.training.history import Diverged, TrainingPoint
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.options import Training
from robustlab.progress import Progress
from robustlab.study import built_in_recipes, find_recipe
from tests.shapes import make_shapes

TRAINING = Training(epochs=8, batch_size=12)


def job_for(recipe, dataset=None, training=TRAINING, seed=0):
    dataset = dataset or make_shapes()
    train, validation = (Examples.of(dataset, split) for split in (Split.TRAIN, Split.VALIDATION))
    return TrainingJob(recipe, training, train, validation, seed)


@pytest.mark.parametrize("name", built_in_recipes())
def test_every_recipe_learns_and_reloads_without_pickle(name, tmp_path):
    training = TRAINING if name != "mlp" else Training()
    job = job_for(find_recipe(name), training=training)
    model, _ = train_model(job, Progress())
    images = job.validation.images()
    probabilities = model.probabilities(images, Progress())

    # Turning makes the two kinds of bar alike, but rings stay apart under every recipe.
    is_ring = job.validation.labels == 2
    assert np.mean((probabilities.argmax(axis=1) == 2) == is_ring) > 0.9
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-4)

    model.save(tmp_path)
    assert {file.suffix for file in tmp_path.iterdir()} <= {".npz", ".json"}
    again = load_model(tmp_path, job.recipe, training, job.task, Progress())
    np.testing.assert_array_equal(again.probabilities(images, Progress()), probabilities)


@pytest.mark.parametrize(
    ("network", "shape", "is_photo"),
    [
        ("compact", (8, 8, 1), False),
        ("compact", (9, 70, 3), False),
        ("compact", (50, 67, 3), True),
        ("deep", (8, 8, 3), True),
        ("deep", (28, 28, 1), False),
        ("original", (8, 11, 1), False),
    ],
)
def test_networks_adapt_to_the_images(network, shape, is_photo):
    dataset = make_shapes(10, shape, classes=("a", "b"))
    if is_photo:
        dataset = replace(dataset, spec=replace(dataset.spec, background=None))
    job = job_for(NetworkRecipe(name="m"), dataset, Training(network=network, epochs=1))
    model, _ = train_model(job, Progress())
    assert model.probabilities(dataset.images, Progress()).shape == (20, 2)


@pytest.mark.parametrize(("side", "background"), [(13, (0, 0, 0)), (28, (0, 0, 0)), (50, None)])
def test_the_equivariant_network_ignores_quarter_turns(side, background):
    dataset = make_shapes(10, (side, side, 3))
    dataset = replace(dataset, spec=replace(dataset.spec, background=background))
    model, _ = train_model(job_for(find_recipe("equivariant"), dataset), Progress())
    images = np.random.default_rng(0).integers(0, 256, (6, side, side, 3), np.uint8)
    upright = model.classifier.loaded().logits(images)
    assert np.ptp(upright, axis=0).min() > 1e-3
    for turns in (1, 2, 3):
        turned = model.classifier.loaded().logits(np.rot90(images, turns, axes=(1, 2)))
        np.testing.assert_allclose(turned, upright, rtol=1e-4, atol=1e-4)


def test_training_does_not_depend_on_what_was_trained_before():
    def weights(recipe, seed):
        model, _ = train_model(job_for(find_recipe(recipe), seed=seed), Progress())
        return np.concatenate([array.ravel() for array in model.classifier.weights])

    first, other_seed, _, again = (
        weights("mixed", 1),
        weights("mixed", 2),
        weights("rotated", 1),
        weights("mixed", 1),
    )
    np.testing.assert_array_equal(again, first)
    assert not np.allclose(other_seed, first)


def test_mixed_draws_fresh_noise_each_epoch_for_three_images_in_four():
    job = job_for(find_recipe("mixed"), make_shapes(400))
    clean = job.train.images()
    first, second = (job.draw(slice(None), epoch)[0] for epoch in (0, 1))
    assert np.mean((first != clean).any(axis=(1, 2, 3))) == pytest.approx(0.75, abs=0.05)
    assert np.mean((first != second).any(axis=(1, 2, 3))) > 0.9


def test_the_denoiser_is_fitted_on_what_the_recipe_says():
    noise = (Augmentation(condition="gaussian-noise=100"),)
    kept = {}
    for fit_on in ("clean", "corrupted"):
        recipe = NetworkRecipe(name="m", augment=noise, denoiser=Denoiser(fit_on=fit_on))
        kept[fit_on] = len(job_for(recipe).with_fitted_denoiser(Progress()).pca)
    assert kept["clean"] == len(fit_pca(job_for(recipe).train.images(), 0.8))
    assert kept["corrupted"] > 3 * kept["clean"]


@pytest.mark.parametrize("shape", [(12, 12, 1), (40, 40, 3)])
def test_pca_agrees_with_scikit_learn(shape):
    from sklearn.decomposition import PCA

    images = make_shapes(100, shape).images
    rows = images.reshape(len(images), -1).astype(float)
    reference = PCA(0.8, svd_solver="full").fit(rows)
    expected = reference.inverse_transform(reference.transform(rows)).clip(0, 255)
    pca = fit_pca(images, 0.8)
    assert len(pca) == reference.n_components_
    np.testing.assert_allclose(pca.denoise(images).reshape(rows.shape), expected, atol=0.5)


@pytest.mark.parametrize("name", ["naive-bayes", "nearest-neighbours"])
@pytest.mark.parametrize("has_blank_pixels", [False, True])
def test_classical_models_agree_with_scikit_learn(name, has_blank_pixels):
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier

    shapes = make_shapes(100)
    noise = np.random.default_rng(0).integers(0, 240, shapes.images.shape, np.uint8)
    images = shapes.images // 16 + noise
    images[:, 0] *= not has_blank_pixels
    job = job_for(find_recipe(name), replace(shapes, images=images))
    rows = (images / np.float32(255)).reshape(len(images), -1)
    train = (job.train.images() / np.float32(255)).reshape(len(job.train), -1)
    if name == "naive-bayes":
        reference = GaussianNB().fit(train.astype(float), job.train.labels)
    else:
        reference = KNeighborsClassifier(weights="distance")
        reference.fit(train.astype(np.float16).astype(float), job.train.labels)
    ours = train_model(job, Progress())[0].probabilities(images, Progress())
    np.testing.assert_allclose(ours, reference.predict_proba(rows.astype(float)), atol=1e-3)


def test_only_badly_unbalanced_classes_are_weighted():
    dataset = make_shapes(100)
    assert job_for(NetworkRecipe(name="m"), dataset).class_weights is None
    merged = replace(dataset, labels=(np.arange(300) < 30).astype(np.int64), classes=("a", "b"))
    job = job_for(NetworkRecipe(name="m"), merged)
    totals = job.class_weights * np.bincount(job.train.labels)
    assert totals[0] == pytest.approx(totals[1])


def test_cancelling_stops_at_the_next_batch():
    points = []

    def cancel_at_first_point(event):
        if isinstance(event, TrainingPoint):
            points.append(event)
            progress.cancel()

    progress = Progress(cancel_at_first_point)
    with pytest.raises(Cancelled):
        train_model(job_for(NetworkRecipe(name="m")), progress)
    assert len(points) == 1


def test_a_loss_that_is_not_a_number_is_an_error_and_spoils_no_later_training(monkeypatch):
    job = job_for(NetworkRecipe(name="m"))
    with monkeypatch.context() as patch:
        draw = TrainingJob.draw
        patch.setattr(
            TrainingJob, "draw", lambda *a: (draw(*a)[0] * np.float32("nan"), draw(*a)[1])
        )
        with pytest.raises(Diverged, match="learning rate"):
            train_model(job, Progress())
    _, record = train_model(job, Progress())
    assert record.history[-1].validation_accuracy > 0.9


def test_the_equivariant_network_refuses_oblong_images():
    job = job_for(find_recipe("equivariant"), make_shapes(10, (12, 16, 1)))
    with pytest.raises(RobustLabError, match="square"):
        train_model(job, Progress())


def test_pca_of_identical_images_gives_them_back():
    images = np.full((5, 8, 8, 1), 7, np.uint8)
    np.testing.assert_array_equal(fit_pca(images, 0.8).reconstruct(images), images)


def test_an_mlp_answers_on_the_scale_that_it_was_trained_on():
    def first_kernel_and_accuracy(white):
        job = job_for(MlpRecipe(name="m", classifier="mlp", white=white), training=Training())
        model, _ = train_model(job, Progress())
        answers = model.probabilities(job.validation.images(), Progress()).argmax(axis=1)
        return model.classifier.arrays["kernel0"].std(), np.mean(answers == job.validation.labels)

    (narrow, _), (wide, accuracy) = map(first_kernel_and_accuracy, (1, 16))
    assert wide > 8 * narrow
    assert accuracy > 0.9
