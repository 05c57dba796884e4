from pathlib import Path

import numpy as np
import pytest
from PySide6.QtWidgets import QPushButton

from robustlab.study import example_folder, list_runs, open_run
from tests.testing.made import LABELS, MANY, save_model, save_photos, scores_in
from tests.ui.driving import choose, click, drop, pick, saved_run
from ui.model_sheet.sheet import ModelSheet


@pytest.fixture
def photos(tmp_path):
    return save_photos(tmp_path / "photos")


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path / "mine.onnx")


@pytest.fixture
def sheet_after(window, settle):
    def dropped(*paths, on=window):
        drop(on, *paths)
        settle()
        return window.findChild(ModelSheet)

    yield dropped
    for sheet in window.findChildren(ModelSheet):
        sheet.reject()


def test_from_a_drop_to_the_verdict_that_the_command_line_gives(
    window, state, settle, sheet_after, model, photos, robustlab, tmp_path
):
    window.start()
    sheet = sheet_after(model, photos)
    assert "90 test images" in sheet.about.text() and "uint8" in sheet.cards[0].notes.text()
    choose(sheet.tests, "Noise and rotation only")
    click(sheet.start)
    settle()
    assert window.page is window.pages["compare"]
    robustlab("test", model, "--data", photos, "--test", "default", "--out", tmp_path / "run")
    assert scores_in(state.runs.current.folder) == scores_in(tmp_path / "run")


def test_the_profile_is_sampled_until_it_is_refined(
    window, state, settle, sheet_after, model, robustlab, tmp_path, short_profile
):
    np.savez(many := tmp_path / "many.npz", images=MANY[0], labels=MANY[1])
    window.start()
    click(sheet_after(model, many).start)
    settle()
    robustlab("test", model, "--data", many, "--out", tmp_path / "run")
    assert scores_in(state.runs.current.folder) == scores_in(tmp_path / "run")
    click(refine := window.pages["compare"].verdict.refine)
    settle()
    assert {n for _, n in scores_in(state.runs.current.folder).values()} == {3000}
    assert not refine.isVisible()


def test_a_review_of_the_open_folder_holds_for_a_model_from_elsewhere(
    state, sheet_after, model, photos
):
    sheet_after(photos)
    state.auditor.decide([0, 1], "leave out")
    assert "88 test images" in sheet_after(model).about.text()


def test_a_model_is_tested_on_the_open_folder_and_never_on_the_example(
    state, sheet_after, model, photos, settle
):
    state.runs.show(open_run(example_folder()))
    sheet = sheet_after(model)
    assert sheet.dataset is None and not sheet.start.isEnabled()
    sheet.reject()
    settle()
    sheet_after(photos)
    assert sheet_after(model).start.text() == "Test the model on photos"


def test_an_open_question_is_answered_with_one_click(sheet_after, photos, tmp_path, settle):
    sheet = sheet_after(save_model(tmp_path / "shuffled.onnx", (LABELS + 1) % 3))
    (card,) = sheet_after(photos, on=sheet).cards
    assert card.problem.isVisible() and not sheet.start.isEnabled()
    click(next(each for each in card.findChildren(QPushButton) if each.text() == "Use this"))
    settle()
    assert sheet.start.isEnabled() and card.recipe.file.classes == ("ring", "across", "down")


@pytest.mark.parametrize(("name", "cause"), [("cut.onnx", "damaged"), ("theirs.pt", "pickle")])
def test_a_refused_model_says_why_and_leaves_nothing(sheet_after, model, photos, name, cause):
    contents = {"cut.onnx": model.read_bytes()[:900], "theirs.pt": b"\x80\x04N."}
    (bad := Path(model).with_name(name)).write_bytes(contents[name])
    sheet = sheet_after(bad, photos)
    assert cause in sheet.cards[0].problem.label.text() and not sheet.start.isEnabled()
    assert all(listed.is_example for listed in list_runs())


def test_a_model_joins_a_run_from_the_menu(window, state, sheet_after, model, photos, settle):
    state.runs.show(saved_run(photos))
    pick(window.menuBar().actions()[1].menu(), "&Add a model file")
    sheet = sheet_after(model, on=window.findChild(ModelSheet))
    click(sheet.start)
    settle()
    assert [each.name for each in state.runs.current.models] == ["naive-bayes", "mine"]


def test_data_that_is_still_opening_is_not_replaced_by_the_data_in_view(
    state, sheet_after, model, photos, shapes, settle
):
    state.runs.show(saved_run(shapes))
    (labels := model.with_name("labels.txt")).write_text("across\ndown\nring")
    sheet = sheet_after(model, labels)
    sheet.take([photos])
    sheet.take([model])
    settle()
    assert sheet.start.text() == "Test 2 models on photos" and sheet.start.isEnabled()
