import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from robustlab.models.device import start_keras
from robustlab.models.model import train_model
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.training.batches import ImportanceSampler, feed
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.options import Training
from robustlab.papers.strings import AngleRecipe
from robustlab.progress import Progress
from tests.models.test_classifiers import job_for
from tests.shapes import make_shapes


def rounds_with(mastered, unsure, skips_settled=True):
    rounds = ImportanceSampler(
        mastered + unsure, np.random.default_rng(0), skips_settled=skips_settled
    )
    right = np.repeat(np.float32([0.95, 0.1]), [mastered, unsure])
    rounds.note(np.arange(len(right)), right)
    return rounds


def test_a_round_holds_the_unsure_images_and_a_few_of_the_rest_which_stand_for_all():
    rows, stands_for = rounds_with(9000, 1000).next(10)
    assert len(set(rows)) == len(rows)
    assert np.count_nonzero(rows >= 9000) > 900
    assert 500 < np.count_nonzero(rows < 9000) < 800
    assert stands_for.sum() == pytest.approx(10_000, rel=0.1)


def test_no_mastered_image_is_left_out_for_good():
    rounds = rounds_with(200, 20)
    assert set(np.concatenate([rounds.next(4)[0] for _ in range(300)])) == set(range(220))


def test_without_skipping_a_round_is_every_image():
    rows, stands_for = rounds_with(90, 10, skips_settled=False).next(10)
    assert sorted(rows) == list(range(100)) != list(rows)
    assert set(stands_for) == {1}


@pytest.mark.parametrize("threads", [1, 4])
def test_training_accuracy_speaks_for_the_skipped_images_too(threads):
    job = job_for(NetworkRecipe(name="m"))
    labels = job.train.labels
    rounds = ImportanceSampler(len(labels), np.random.default_rng(0), skips_settled=True)
    batches = feed(job, job.draw, rounds, 6, threads)
    totals, shown = np.zeros(3), []
    for step, batch in zip(range(1500), batches, strict=False):
        # A learner that just misses class 0 and is sure of the others.
        marks = batch.mark(np.float32([[0.45, 0.55, 0], [0, 1, 0], [0, 0, 1]])[batch.targets])
        if step > 200:
            totals += marks
            shown.extend(batch.targets)
    batches.close()
    assert np.mean(np.equal(shown, 0)) > 0.8
    assert totals[1] / totals[2] == pytest.approx(np.mean(labels != 0), abs=0.08)


def test_a_round_that_is_filled_up_to_a_batch_still_stands_for_the_whole_set():
    rounds = rounds_with(180, 20)
    drawn = [rounds.next(128) for _ in range(200)]
    unsure = sum(stands_for[rows >= 180].sum() for rows, stands_for in drawn)
    assert unsure / sum(stands_for.sum() for _, stands_for in drawn) == pytest.approx(0.1, abs=0.01)


def test_wrong_labels_do_not_take_over_the_training():
    job = job_for(NetworkRecipe(name="m"), make_shapes(400), Training(epochs=8, batch_size=12))
    truth = job.train.labels
    is_wrong = np.arange(len(truth)) % 10 == 0
    train = replace(job.train, labels=np.where(is_wrong, (truth + 1) % 3, truth))
    model, _ = train_model(replace(job, train=train), Progress())
    answers = model.probabilities(train.images(is_wrong), Progress()).argmax(axis=1)
    assert np.mean(answers == truth[is_wrong]) > 0.5


def test_a_handful_of_images_gets_enough_steps_to_settle():
    job = job_for(NetworkRecipe(name="m"), make_shapes(25), Training(effort="quick"))
    model, _ = train_model(job, Progress())
    assert model.probabilities(job.train.images(), Progress()).max(axis=1).mean() > 0.85


def test_only_a_thorough_training_is_jittered_and_not_at_its_end(monkeypatch):
    def jittered_draws(effort):
        draw, seen = TrainingJob.draw, []
        with monkeypatch.context() as patch:
            patch.setattr(
                TrainingJob, "draw", lambda *a: seen.append(a[0].recipe.augment) or draw(*a)
            )
            training = Training(effort=effort, network="original", epochs=8, batch_size=12)
            _, record = train_model(job_for(NetworkRecipe(name="m"), training=training), Progress())
        return [bool(augment) for augment in seen], " ".join(record.notes)

    draws, notes = jittered_draws("thorough")
    assert (draws[0], draws[-1], "shifted" in notes) == (True, False, True)
    draws, notes = jittered_draws("standard")
    assert (any(draws), notes) == (False, "")


def test_an_angle_to_read_belongs_to_its_image():
    job = job_for(AngleRecipe(name="m", reads_angle=True))
    rows = np.arange(20)
    np.testing.assert_array_equal(job.draw(rows, 0)[1], job.draw(rows[::-1], 0)[1][::-1])


@pytest.mark.parametrize("shape", [(3, 3, 16, 8), (40, 12), (6, 20)])
def test_orthogonalising_evens_out_a_gradient_and_keeps_its_directions(shape):
    start_keras(Progress())
    from robustlab.models.networks.muon import orthogonalised

    def as_matrix(kernel):
        return np.reshape(kernel, (-1, shape[-1]))

    noise = as_matrix(np.random.default_rng(0).normal(size=shape))
    left, _, right = np.linalg.svd(noise, full_matrices=False)
    gradient = (left * np.geomspace(1, 0.02, len(right))) @ right
    evened = as_matrix(orthogonalised(gradient.reshape(shape).astype(np.float32)))
    strengths = left.T @ evened @ right.T
    np.testing.assert_allclose(strengths, np.diag(np.diag(strengths)), atol=1e-2)
    assert 0.1 < np.diag(strengths).min() <= np.diag(strengths).max() < 2


def test_a_network_does_not_depend_on_the_batches_of_those_before_it():
    """In a new process, since a trace that any earlier test left would hide the difference."""
    script = """
import sys, xxhash
from robustlab.models.model import train_model
from robustlab.models.training.options import Training
from robustlab.progress import Progress
from robustlab.study import find_recipe
from tests.models.test_classifiers import job_for, make_shapes
for size in sys.argv[1:]:
    training = Training(epochs=2, batch_size=int(size))
    job = job_for(find_recipe("mixed"), make_shapes(shape=(28, 28, 1)), training)
    weights = train_model(job, Progress())[0].classifier.weights
print(xxhash.xxh64_hexdigest(b"".join(each.tobytes() for each in weights)))
"""
    alone, after = (
        subprocess.check_output(
            [sys.executable, "-c", script, *sizes], cwd=Path(__file__).parents[2]
        )
        for sizes in (["32"], ["16", "32"])
    )
    assert alone == after


def test_keras_is_never_given_a_single_image(monkeypatch):
    model, _ = train_model(job_for(NetworkRecipe(name="m")), Progress())
    network, images, sizes = model.classifier.loaded().model, make_shapes().images[:3], []
    together, predict = model.probabilities(images, Progress()), network.predict_on_batch
    monkeypatch.setattr(network, "predict_on_batch", lambda x: sizes.append(len(x)) or predict(x))
    np.testing.assert_allclose(model.probabilities(images[:1], Progress()), together[:1], atol=1e-5)
    assert sizes == [2]
