import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from robustlab.corruptions import CORRUPTIONS, Condition, corrupt
from robustlab.data import DataRequest, open_dataset
from robustlab.progress import Progress
from robustlab.study import recipe_against
from tests.corruptions.scenes import photos
from tests.ui.driving import click, click_thumbnail, drop, pick, saved_run, type_in, visit
from ui import dialogs
from ui.pages.corrupt.chain import ChainEditor
from ui.pages.corrupt.recipe import RecipeDialog


@pytest.fixture
def page(window, shapes, settle):
    drop(window, shapes)
    settle()
    page = visit(window, "corrupt")
    settle()
    return page


def test_the_rows_show_what_would_be_scored(page, state, settle):
    type_in(page.spelling, "rotate=90 + gaussian noise=20")
    for level in range(20, 81):
        page.chain.editors[1].slider.setValue(level)
    settle()
    assert page.spelling.text() == "rotate=90+gaussian-noise=80"
    original, corrupted, denoised = (row.images for row in page.rows.rows)
    background = state.draft.dataset.background
    expected = corrupt(
        original, Condition.parse(page.spelling.text()), seed=0, background=background
    )
    assert np.array_equal(corrupted, expected)
    assert np.array_equal(denoised, page.pca.kept.reconstruct(expected))


def test_steps_are_added_moved_varied_and_removed(page):
    type_in(page.spelling, "gaussian-noise=20")
    pick(page.chain.add_button.menu(), "Geometry", "Rotation")
    QTest.qWait(1)
    click(page.chain.editors[1].earlier)
    QTest.keyClick(page.chain.editors[0].slider, Qt.Key.Key_End)
    page.chain.editors[0].varied.click()
    assert page.spelling.text() == "rotate=any+gaussian-noise=20"
    for _ in range(2):
        page.chain.editors[0].remove.click()
    assert page.spelling.text() == "clean" and not page.add_test.isEnabled()


@pytest.mark.parametrize("corruption", CORRUPTIONS.values(), ids=CORRUPTIONS)
def test_every_slider_runs_from_no_change_to_its_stop(corruption):
    chain = ChainEditor(Condition())
    chain.append(corruption)
    slider, scale = chain.editors[0].slider, corruption.slider((28, 28, 1))
    slider.setValue(0)
    assert chain.active.level == corruption.neutral
    slider.setValue(slider.maximum())
    assert chain.active.level == pytest.approx(scale.stop)


def test_a_misspelt_condition_is_explained_and_the_chain_stays(page, messages):
    before = page.chain.condition
    type_in(page.spelling, "rotat=90")
    assert "Did you mean rotate?" in messages[-1].text and page.chain.condition == before


def test_the_gallery_and_the_severities_change_the_active_step(page, settle):
    type_in(page.spelling, "rotate=90")
    click_thumbnail(page.gallery, list(CORRUPTIONS).index("fog"))
    settle()
    click_thumbnail(page.severities, 1)
    assert page.spelling.text() == "fog@2"


def test_the_threshold_sets_how_many_components_are_kept(page, state, settle):
    click(page.view.buttons[1])
    page.pca.threshold.setValue(50)
    few = page.pca.components.count
    page.pca.threshold.setValue(95)
    settle()
    assert 0 < few < page.pca.components.count == len(page.pca.kept)
    assert page.rows.rows[2].detail == f"{len(page.pca.kept)} components"
    click(page.pca.use)
    assert state.draft.study.recipe("pca-95").denoiser.variance == 0.95


def test_data_of_another_size_gets_its_own_denoiser(page, state, settle, messages):
    state.draft.open_data(DataRequest(paths=("digits-8x8",)))
    settle()
    assert [row.images.shape[1:] for row in page.rows.rows] == [(8, 8, 1)] * 3
    assert not messages


def test_a_new_test_joins_the_next_study_and_a_run_on_the_same_data(page, state, shapes, settle):
    state.runs.show(saved_run(shapes))
    type_in(page.spelling, "fog@3")
    click(page.add_test)
    settle()
    assert str(state.draft.study.tests[-1]) == "fog@3"
    assert Condition.parse("fog@3") in state.runs.current.models[0].predictions


def test_a_recipe_takes_its_probability_and_levels_from_the_dialog(page, window, state):
    type_in(page.spelling, "rotate=40+fog@3")
    click(page.train)
    dialog = page.findChild(RecipeDialog)
    assert not dialog.train.isVisible()
    dialog.name.setText("mine")
    dialog.steps[0].fraction.setValue(30)
    dialog.steps[0].low.setValue(10)
    click(dialog.add)
    turn, fog = state.draft.study.recipe("mine").augment
    assert (str(turn.one_of[0]), turn.probability) == ("rotate=10..40", 0.3)
    assert fog == recipe_against(Condition.parse("fog@3")).augment[0]
    assert window.page.tabs["Models"].cards["mine"].tick.isChecked()


def test_a_corrupted_copy_opens_again_and_replaces_nothing(
    page, state, tmp_path, settle, monkeypatch
):
    monkeypatch.setattr(dialogs, "open_folder", lambda *_: tmp_path / "out")
    type_in(page.spelling, "rotate=90")
    for _ in range(2):
        click(page.export)
        settle()
    copies = sorted((tmp_path / "out").iterdir())
    assert [copy.name for copy in copies] == ["shapes rotate=90", "shapes rotate=90 (2)"]
    copy = open_dataset(DataRequest(paths=(str(copies[0]),)), Progress())
    turned = np.rot90(state.draft.dataset.images, axes=(1, 2))
    assert {image.tobytes() for image in copy.images} == {image.tobytes() for image in turned}


def test_a_ready_made_condition_loses_its_name_when_changed_and_takes_another(page, state):
    pick(page.ready_made.menu(), "night")
    assert page.condition == Condition.parse("night")
    page.chain.editors[0].remove.click()
    assert not page.name.text()
    page.name.setText("Dock & yard")
    click(page.add_test)
    assert state.draft.study.tests[-1] == Condition(
        Condition.parse("night").steps[1:], "Dock & yard"
    )


def test_a_name_with_another_meaning_is_refused(page, state, messages):
    tests = state.draft.study.tests
    page.name.setText("clean")
    click(page.add_test)
    assert "another name" in messages[-1].text and state.draft.study.tests == tests


def test_large_photos_are_shown_in_their_own_shape_with_their_size(page, state, tmp_path, settle):
    for number, photo in enumerate(photos(12, (300, 600, 3))):
        (tmp_path / "wide" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(photo).save(tmp_path / "wide" / "ab"[number % 2] / f"{number}.jpg")
    state.draft.open_data(DataRequest(paths=(str(tmp_path / "wide"),)))
    type_in(page.spelling, "background-swap@3")
    settle()
    assert page.rows.rows[1].images[0].shape == (256, 512, 3)
    assert "256 px" in page.note.text() and "plain background" in page.note.text()
