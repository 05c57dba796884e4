import shutil

import numpy as np
import pytest

from robustlab.data import DataRequest
from robustlab.images import image_keys
from robustlab.study import example_folder, find_recipe, list_runs, open_run
from robustlab.study.runs.run_folder import write_manifest
from tests.ui.driving import saved_run, write_class_folders
from ui import dialogs
from ui.charts.missing_images import MissingImages
from ui.state import DataStatus


@pytest.fixture
def run(state, shapes):
    state.runs.show(saved_run(shapes))
    return state.runs.current


def load(state, settle):
    state.run_data.request()
    settle()
    return state.run_data


def test_images_load_only_on_request_and_in_the_order_of_the_predictions(run, state, settle):
    settle()
    assert state.run_data.status is DataStatus.IDLE
    assert np.array_equal(image_keys(load(state, settle).test_images), run.test.keys)


def test_moved_data_is_located_and_remembered(run, state, shapes, settle, monkeypatch):
    moved = shapes.rename(shapes.with_name("elsewhere"))
    offer = MissingImages(state)
    assert load(state, settle).status is DataStatus.MOVED
    assert str(shapes) in offer.label.text() and offer.button.text() == "Locate the data…"
    monkeypatch.setattr(dialogs, "open_folder", lambda *_: moved)
    offer.locate_folder()
    settle()
    assert state.run_data.status is DataStatus.READY
    assert open_run(run.folder).study.data.paths == (str(moved),)
    assert state.runs.current.study.data.paths == (str(moved),)


def test_combined_sets_that_both_moved_are_located_in_turn(state, shapes, tmp_path, settle):
    other = write_class_folders(tmp_path / "other", seed=1)
    state.runs.show(saved_run(shapes, other))
    (tmp_path / "new").mkdir()
    moved = [folder.rename(tmp_path / "new" / folder.name) for folder in (shapes, other)]
    state.run_data.locate(moved[0])
    settle()
    assert str(other) in state.run_data.sentence
    state.run_data.locate(moved[1])
    settle()
    assert state.runs.current.study.data.paths == tuple(map(str, moved))


def test_opening_the_same_images_as_data_serves_the_run_too(run, state, shapes, settle):
    moved = shapes.rename(shapes.with_name("elsewhere"))
    assert load(state, settle).status is DataStatus.MOVED
    state.draft.open_data(DataRequest(paths=(str(moved),)))
    settle()
    assert state.run_data.dataset is state.draft.dataset


def test_changed_data_never_stands_in_for_the_images_that_were_tested(run, state, shapes, settle):
    shutil.rmtree(shapes)
    write_class_folders(shapes, seed=1)
    data = load(state, settle)
    assert data.status is DataStatus.CHANGED and data.test_images is None
    assert "has changed" in data.sentence


def test_locating_the_wrong_data_leaves_the_run_as_it_was(run, state, shapes, tmp_path, settle):
    shutil.rmtree(shapes)
    state.run_data.locate(write_class_folders(tmp_path / "wrong", seed=1))
    settle()
    assert state.run_data.status is DataStatus.CHANGED
    assert open_run(run.folder).study == run.study


def test_a_download_is_offered_and_never_started_unasked(run, state, settle):
    study = run.study.changed(data={"paths": ["mnist", "usps"]})
    write_manifest(run.folder, run.manifest.model_copy(update={"study": study}))
    state.runs.show(open_run(run.folder))
    assert load(state, settle).status is DataStatus.NEEDS_DOWNLOAD
    assert "MNIST and USPS (20 MB)" in state.run_data.sentence


def test_data_that_needs_a_download_can_be_located_instead(
    state, shapes, tmp_path, settle, monkeypatch
):
    other = write_class_folders(tmp_path / "other", seed=1)
    run = saved_run(shapes, other)
    study = run.study.changed(data={"paths": ["mnist", "usps"]})
    write_manifest(run.folder, run.manifest.model_copy(update={"study": study}))
    state.runs.show(open_run(run.folder))
    offer = MissingImages(state)
    load(state, settle)
    wrong = write_class_folders(tmp_path / "wrong", seed=2)
    for name, folder in (("MNIST", shapes), ("USPS", wrong), ("MNIST", shapes), ("USPS", other)):
        assert offer.button.text() == "Download" and offer.locate.isVisibleTo(offer)
        assert offer.locate.text() == f"Locate {name}…"
        monkeypatch.setattr(dialogs, "open_folder", lambda *_, folder=folder: folder)
        offer.locate_folder()
        settle()
    assert np.array_equal(image_keys(state.run_data.test_images), run.test.keys)


def test_images_of_a_run_that_was_left_meanwhile_are_dropped(run, state, settle):
    state.run_data.request()
    state.runs.show(open_run(example_folder()))
    settle()
    assert state.run_data.test_images is None
    assert len(load(state, settle).test_images) == len(state.runs.current.test) != len(run.test)


def test_quick_additions_to_an_example_land_in_one_copy(run, state, settle, monkeypatch):
    monkeypatch.setattr(type(run), "is_example", property(lambda own: own.folder == run.folder))
    state.extend(models=[find_recipe("nearest-neighbours")])
    state.extend(tests=["invert"])
    settle()
    [copy] = [e.folder for e in list_runs() if not e.is_example and e.folder != run.folder]
    assert state.runs.current.folder == copy
    assert [len(model.predictions) for model in state.runs.current.models] == [3, 3]
    assert open_run(run.folder).study == run.study


def test_extending_a_run_whose_data_is_gone_says_so(run, state, shapes, settle, messages):
    shutil.rmtree(shapes)
    state.extend(tests=["fog@1"])
    settle()
    assert "no longer at" in messages[-1].text and messages[-1].action == "Get the images"
    assert open_run(run.folder).study == run.study


def test_where_an_examples_data_was_located_is_remembered(
    run, state, shapes, settle, messages, monkeypatch
):
    monkeypatch.setattr(type(run), "is_example", property(lambda own: own.folder == run.folder))
    moved = shapes.rename(shapes.with_name("elsewhere"))
    state.run_data.locate(moved)
    settle()
    assert open_run(run.folder).study == run.study
    state.runs.show(None)
    state.runs.show(run)
    state.extend(tests=["fog@1"])
    settle()
    assert not messages and load(state, settle).status is DataStatus.READY
