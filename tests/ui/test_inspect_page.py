import numpy as np
import pytest

from robustlab.corruptions import Condition
from robustlab.report.charts import Selection
from robustlab.study import example_folder, open_run
from robustlab.study.runs.run_folder import write_manifest
from tests.ui.driving import choose, click, click_thumbnail, pick, saved_run
from tests.ui.results import click_on, opened, painted
from ui import dialogs
from ui.state import DataStatus

ROTATION = Condition.parse("rotate=90")


@pytest.fixture
def run():
    return open_run(example_folder())


@pytest.fixture
def page(window, run, settle):
    made = opened(window, run, "inspect", settle)
    choose(made.condition, "rotate=90")
    painted(window, settle)
    return made


@pytest.fixture
def wrong(run):
    return run.model("clean").predictions[ROTATION].predicted != run.test.labels


def shown(page):
    return sorted(tile.selection.image for tile in page.images.view.chart.tiles)


def test_a_cell_gives_exactly_its_images_as_they_were_tested(page, run, window, state, settle):
    predicted = run.model("clean").predictions[ROTATION].predicted
    commonest = int(np.bincount(predicted[run.test.labels == 7]).argmax())
    click_on(page.confusion, (7, commonest))
    painted(window, settle)
    assert shown(page) == np.flatnonzero((run.test.labels == 7) & (predicted == commonest)).tolist()
    for tile in page.images.view.chart.tiles:
        assert np.array_equal(
            tile.image, np.rot90(state.run_data.test_images[tile.selection.image])
        )


def test_a_bar_gives_the_mistakes_of_its_class(page, run, wrong, window, settle):
    click_on(page.errors, (0, 3))
    painted(window, settle)
    assert shown(page) == np.flatnonzero(wrong & (run.test.labels == 3)).tolist()
    click(page.images.all_mistakes)
    painted(window, settle)
    assert len(set(run.test.labels[shown(page)])) > 1


def test_the_grid_of_conditions_changes_the_condition(page, window, settle):
    page.tabs.setCurrentIndex(1)
    painted(window, settle)
    click_on(page.by_condition, (page.by_condition.chart.rows.index("rotate=180"), 6))
    assert (str(page.condition.value), page.picked.true_class) == ("rotate=180", 6)


def test_scrolling_reaches_every_mistake_and_the_csv_has_them_all(
    page, wrong, window, settle, tmp_path, monkeypatch
):
    assert len(shown(page)) < wrong.sum()
    monkeypatch.setattr(dialogs, "save_file", lambda *_: tmp_path / "mistakes.csv")
    pick(page.images.view.menu(), "Save data")
    settle()
    assert len((tmp_path / "mistakes.csv").read_text("utf-8").splitlines()) == 1 + wrong.sum()

    bar = page.images.view.body.verticalScrollBar()
    for _ in range(3):
        bar.setValue(bar.maximum())
        painted(window, settle)
    assert shown(page) == np.flatnonzero(wrong).tolist()
    scrolled_to = bar.value()
    click(page.units.buttons[True])
    painted(window, settle)
    assert bar.value() == scrolled_to > 0


def test_an_image_can_be_seen_closely_and_tried(page, window, state, settle):
    index = page.images.view.chart.tiles[2].selection.image
    click_thumbnail(page.images.view.body, 2)
    closer, original = page.images.closer, state.run_data.test_images[index]
    assert np.array_equal(closer.original.image, original)
    assert np.array_equal(closer.tested.image, np.rot90(original))
    click(closer.try_it)
    assert np.array_equal(window.page.input.canvas.image, original)


def test_an_image_from_another_page_opens_with_its_cell(page, run, window, state, settle):
    state.inspect(Selection(condition=ROTATION, image=5))
    painted(window, settle)
    assert 5 in shown(page) and set(run.test.labels[shown(page)]) == {run.test.labels[5]}
    assert page.images.closer.isVisible()


def test_moved_data_leaves_the_charts_and_can_be_located(
    page, window, shapes, tmp_path, settle, monkeypatch
):
    click_thumbnail(page.images.view.body, 0)
    run = saved_run(shapes)
    moved = shapes.rename(tmp_path / "elsewhere")
    opened(window, run, "inspect", settle)
    assert page.confusion.chart.rows == ("bar", "dot", "post")
    assert not page.images.view.isVisible() and not page.images.closer.isVisible()
    assert page.images.missing.button.text().startswith("Locate")

    monkeypatch.setattr(dialogs, "open_folder", lambda *_: moved)
    page.images.missing.locate_folder()
    painted(window, settle)
    assert page.images.view.isVisible()
    assert {tile.image.shape for tile in page.images.view.chart.tiles} == {run.dataset.spec.shape}


def test_images_that_need_a_download_are_offered_and_not_fetched(window, state, shapes, settle):
    run = saved_run(shapes)
    study = run.study.changed(data={"paths": ["usps"]})
    write_manifest(run.folder, run.manifest.model_copy(update={"study": study}))
    page = opened(window, run, "inspect", settle)
    assert page.confusion.isVisible() and page.images.missing.button.text() == "Download"
    assert state.run_data.status is DataStatus.NEEDS_DOWNLOAD
