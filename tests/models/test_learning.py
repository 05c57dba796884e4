import numpy as np
import pytest

from robustlab.models.device import start_keras
from robustlab.models.feeding import Rounds, feed
from robustlab.models.recipe import Recipe
from robustlab.progress import Progress
from tests.models.test_classifiers import lesson_for


def rounds_with(mastered, unsure, skips_mastered=True):
    rounds = Rounds(mastered + unsure, np.random.default_rng(0), skips_mastered=skips_mastered)
    right = np.repeat(np.float32([0.96, 0.3]), [mastered, unsure])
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
    rows, stands_for = rounds_with(90, 10, skips_mastered=False).next(10)
    assert sorted(rows) == list(range(100)) != list(rows)
    assert set(stands_for) == {1}


@pytest.mark.parametrize("threads", [1, 4])
def test_training_accuracy_speaks_for_the_skipped_images_too(threads):
    lesson = lesson_for(Recipe(name="m"))
    labels = lesson.train.labels
    rounds = Rounds(len(labels), np.random.default_rng(0), skips_mastered=True)
    batches = feed(lesson, lesson.draw, rounds, 6, threads)
    totals, shown = np.zeros(3), []
    for step, batch in zip(range(1500), batches, strict=False):
        # A learner that gets class 0 wrong and is sure of the others.
        marks = batch.mark(np.eye(3, dtype=np.float32)[np.maximum(batch.targets, 1)])
        if step > 200:
            totals += marks
            shown.extend(batch.targets)
    batches.close()
    assert np.mean(np.equal(shown, 0)) > 0.8
    assert totals[1] / totals[2] == pytest.approx(np.mean(labels != 0), abs=0.08)


@pytest.mark.parametrize("shape", [(3, 3, 16, 8), (40, 12), (6, 20)])
def test_orthogonalising_evens_out_a_gradient_and_keeps_its_directions(shape):
    start_keras(Progress())
    from robustlab.models.muon import orthogonalised

    def as_matrix(kernel):
        return np.reshape(kernel, (-1, shape[-1]))

    noise = as_matrix(np.random.default_rng(0).normal(size=shape))
    left, _, right = np.linalg.svd(noise, full_matrices=False)
    gradient = (left * np.geomspace(1, 0.02, len(right))) @ right
    evened = as_matrix(orthogonalised(gradient.reshape(shape).astype(np.float32)))
    strengths = left.T @ evened @ right.T
    np.testing.assert_allclose(strengths, np.diag(np.diag(strengths)), atol=1e-2)
    assert 0.1 < np.diag(strengths).min() <= np.diag(strengths).max() < 2
