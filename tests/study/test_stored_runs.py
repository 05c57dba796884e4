"""Runs that users already hold must always open, and give the predictions that they stored."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from robustlab.data import DataRequest, Split, match_spec, open_dataset, read_image
from robustlab.folders import shipped_folder
from robustlab.progress import Progress
from robustlab.report import write_results
from robustlab.study import (
    example_folder,
    extend_run,
    find_recipe,
    open_model,
    open_run,
    open_search,
    run_search,
    search_folder,
)
from tests.data.photos import photograph

FORMAT_1 = Path(__file__).with_name("format-1")
WITH_FILE = FORMAT_1.with_name("format-1-file")
PUBLISHED = shipped_folder("trained") / "noise-and-rotation"


@pytest.mark.parametrize(
    "folder", [FORMAT_1, WITH_FILE, example_folder(), PUBLISHED], ids=lambda f: f.name
)
def test_a_stored_run_opens_whole(folder, tmp_path):
    run = open_run(shutil.copytree(folder, tmp_path / "copy"))
    assert run.is_complete
    write_results(run)
    assert (run.folder / "results.csv").read_text() == (folder / "results.csv").read_text()


def assert_predictions_again(run, dataset):
    assert dataset.fingerprint == run.dataset.fingerprint
    images = dataset.images[run.locate_test(dataset)][:300]
    for trained in run.models:
        model = open_model(run, trained.name, None, Progress())
        for condition, stored in list(trained.predictions.items())[
            :: 1 + len(run.study.tests) // 9
        ]:
            fresh = model.probabilities(run.as_tested(images, condition, slice(300)), Progress())
            assert np.mean(fresh.argmax(axis=1) == stored.predicted[:300]) > 0.98, condition


@pytest.mark.parametrize("folder", [FORMAT_1, WITH_FILE, example_folder()], ids=lambda f: f.name)
def test_stored_models_predict_as_they_did(folder):
    run = open_run(folder)
    assert_predictions_again(run, open_dataset(run.study.data, Progress()))


@pytest.mark.parametrize("folder", [FORMAT_1, WITH_FILE], ids=lambda f: f.name)
def test_a_run_in_format_1_is_extended_and_keeps_its_figures(folder, tmp_path):
    old = open_run(shutil.copytree(folder, tmp_path / "copy"))
    dataset = open_dataset(old.study.data, Progress())
    models, tests = [find_recipe("nearest-neighbours")], ["fog@1"]
    run = extend_run(old, dataset, Progress(), models=models, tests=tests)
    assert run.is_complete and run.study.baseline == "naive-bayes"
    write_results(run)
    before, after = ({*(f / "results.csv").read_text().splitlines()} for f in (folder, run.folder))
    assert before < after
    assert all(
        a.extras.keys() <= b.extras.keys() for a, b in zip(old.models, run.models[:-1], strict=True)
    )


def test_a_search_in_format_1_is_found_and_carried_on(home):
    folder = shutil.copytree(FORMAT_1.with_name("format-1-search"), home / "searches" / "any")
    old = open_search(folder)
    study = old.study.changed(search={"epochs": [1, 2]})
    dataset = open_dataset(study.data, Progress())
    assert search_folder(study, dataset) == folder
    trials = run_search(study, dataset, folder, Progress()).trials
    assert trials[:2] == old.trials and len(trials) > 2


def test_the_published_example_matches_mnist_and_usps(real_data):
    run = open_run(PUBLISHED)
    paths = [str(real_data / "mnist"), str(real_data / "usps" / "usps.h5")]
    request = run.study.changed(data={"paths": paths}).data
    assert_predictions_again(run, open_dataset(request, Progress()))


def test_the_published_example_reads_phone_photos(real_data):
    run = open_run(PUBLISHED)
    mnist = open_dataset(DataRequest(paths=(str(real_data / "mnist"),)), Progress())
    rows, random = mnist.indices(Split.TEST)[:100], np.random.default_rng(0)
    photos = (read_image(photograph(digit, random)) for digit in mnist.images[rows])
    matched = np.stack([match_spec(photo, run.dataset.spec) for photo in photos])
    probabilities = open_model(run, "clean", None, Progress()).probabilities(matched, Progress())
    assert np.mean(probabilities.argmax(axis=1) == mnist.labels[rows]) >= 0.95
