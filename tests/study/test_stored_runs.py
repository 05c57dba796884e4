"""Runs that users already hold must always open, and give the answers that they stored."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from robustlab.data import DataRequest, Split, match_spec, open_dataset, read_image
from robustlab.folders import shipped_folder
from robustlab.progress import Progress
from robustlab.report import write_results
from robustlab.study import example_folder, open_model, open_run
from tests.data.photos import photograph

FORMAT_1 = Path(__file__).with_name("format-1")
PUBLISHED = shipped_folder("trained") / "noise-and-rotation"


@pytest.mark.parametrize("folder", [FORMAT_1, example_folder(), PUBLISHED], ids=lambda f: f.name)
def test_a_stored_run_opens_whole(folder, tmp_path):
    run = open_run(shutil.copytree(folder, tmp_path / "copy"))
    assert run.is_complete
    write_results(run)
    assert (run.folder / "results.csv").read_text() == (folder / "results.csv").read_text()


def assert_answers_again(run, dataset):
    assert dataset.fingerprint == run.dataset.fingerprint
    images = dataset.images[run.locate_test(dataset)][:300]
    for trained in run.models:
        model = open_model(run, trained.name, None, Progress())
        for condition, stored in list(trained.predictions.items())[
            :: 1 + len(run.study.tests) // 9
        ]:
            fresh = model.probabilities(run.as_tested(images, condition), Progress())
            assert np.mean(fresh.argmax(axis=1) == stored.predicted[:300]) > 0.98, condition


@pytest.mark.parametrize("folder", [FORMAT_1, example_folder()], ids=lambda f: f.name)
def test_stored_models_answer_as_they_did(folder):
    run = open_run(folder)
    assert_answers_again(run, open_dataset(run.study.data, Progress()))


def test_the_published_example_matches_mnist_and_usps(real_data):
    run = open_run(PUBLISHED)
    paths = [str(real_data / "mnist"), str(real_data / "usps" / "usps.h5")]
    request = run.study.changed(data={"paths": paths}).data
    assert_answers_again(run, open_dataset(request, Progress()))


def test_the_published_example_reads_phone_photos(real_data):
    run = open_run(PUBLISHED)
    mnist = open_dataset(DataRequest(paths=(str(real_data / "mnist"),)), Progress())
    rows, random = mnist.indices(Split.TEST)[:100], np.random.default_rng(0)
    photos = (read_image(photograph(digit, random)) for digit in mnist.images[rows])
    matched = np.stack([match_spec(photo, run.dataset.spec) for photo in photos])
    probabilities = open_model(run, "clean", None, Progress()).probabilities(matched, Progress())
    assert np.mean(probabilities.argmax(axis=1) == mnist.labels[rows]) >= 0.95
