import shutil

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from robustlab.analysis import findings
from robustlab.corruptions import Condition
from robustlab.data import DataRequest, open_dataset
from robustlab.progress import Progress
from robustlab.study import Study, example_folder, new_run_folder, open_run, run_study
from tests.ui.driving import choose, click, pick, saved_run, visit, write_class_folders
from tests.ui.results import TWO_MODELS, click_on, opened, painted, point_at, sticking_out
from ui.state import DataStatus

TURN = Condition.parse("rotate=90")


def test_the_first_view_is_whole_and_needs_no_images(window, state, settle):
    run = open_run(example_folder())
    overview = opened(window, run, "compare", settle).panels["Overview"]
    assert [len(card.view.chart.curves) for card in overview.curves.cards] == [4, 4]
    for card, model in zip(overview.models.cards, run.models, strict=True):
        right = model.predictions[overview.condition.value].predicted == run.test.labels
        assert card.view.title.text() == model.name
        assert card.figure.text().startswith(f"{right.mean():.1%}")
        assert card.visibleRegion().boundingRect() == card.rect()
    assert state.run_data.status is DataStatus.IDLE

    overview.area.ensureWidgetVisible(overview.images)
    painted(window, settle)
    assert len(overview.images.view.chart.tiles[0].captions) == 1 + len(run.models)


def test_a_point_leads_to_its_mistakes(window, settle):
    overview = opened(window, open_run(example_folder()), "compare", settle).panels["Overview"]
    click_on(overview.curves.cards[1].view, (2, 3))
    inspect = window.page
    assert (inspect.model.value, inspect.condition.value) == ("rotated", TURN)
    assert inspect.picked.mistakes_only


def test_one_click_on_a_weak_cell_adds_a_model_trained_against_it(window, state, shapes, settle):
    page = opened(window, saved_run(shapes), "compare", settle)
    table = page.show_tab("Scores").accuracy.view
    painted(window, settle)
    point_at(table, (0, 1))
    assert not table.train_button.isVisible()
    point_at(table, (1, 1))
    click(table.train_button)
    settle()
    assert [cell.text for cell in table.chart.header[1:]] == ["naive-bayes", "against rotate=90"]
    assert table.chart.rows[1][2].text.endswith("†")
    point_at(table, (1, 1))
    assert not table.train_button.isVisible()


def test_a_missing_suite_is_scored_without_training(window, state, shapes, settle):
    run = saved_run(shapes)
    weights = run.models[0].folder / "weights.npz"
    trained_at = weights.stat().st_mtime_ns
    angles = opened(window, run, "compare", settle).show_tab("Angles")
    assert not angles.maps.cards
    click(angles.offer.button)
    assert not angles.offer.button.isVisible()
    settle()
    assert np.isfinite(angles.maps.cards[0].view.chart.values).all()
    assert not angles.offer.isVisible() and weights.stat().st_mtime_ns == trained_at


def test_another_run_joins_only_if_tested_on_the_same_images(
    window, shapes, tmp_path, settle, messages
):
    # Without groups the test sets are of one size, so only their images tell them apart.
    stranger = saved_run(write_class_folders(tmp_path / "strangers", seed=1), groups="none")
    twin = saved_run(shapes, models=("nearest-neighbours",), groups="none")
    page = opened(window, saved_run(shapes, groups="none"), "compare", settle)
    pick(page.add_run.menu(), stranger.title)
    settle()
    assert "different images" in messages[-1].text and page.results.models == ("naive-bayes",)

    pick(page.add_run.menu(), twin.title)
    settle()
    click_on(page.panels["Overview"].models.cards[1].view, (0, 0))
    assert window.page.model.value == "nearest-neighbours"
    pick(visit(window, "compare").add_run.menu(), twin.title)
    settle()
    assert len(page.panels["Overview"].models.cards) == 1


def test_a_subset_holds_on_every_page(window, shapes, tmp_path, settle):
    run = saved_run(shapes, write_class_folders(tmp_path / "more", each=40, seed=1))
    choose(opened(window, run, "compare", settle).subset, "more")
    counts = visit(window, "inspect").confusion.chart.values
    assert counts.sum() == np.count_nonzero(run.test.sources == 1) < len(run.test)


def test_head_to_head_shows_exactly_what_one_model_gets_right(window, settle):
    run = open_run(example_folder())
    pair = opened(window, run, "compare", settle).show_tab("Head to head")
    choose(pair.condition, "gaussian-noise=50")
    choose(pair.first, "mixed")
    choose(pair.second, "rotated")
    painted(window, settle)
    mixed, rotated = (
        run.model(name).predictions[pair.condition.value].predicted == run.test.labels
        for name in ("mixed", "rotated")
    )
    for card, expected in ((pair.wins, mixed & ~rotated), (pair.losses, rotated & ~mixed)):
        shown = [tile.selection.image for tile in card.view.chart.tiles]
        assert shown == np.flatnonzero(expected).tolist()[: len(shown)]
        assert len(shown) == min(expected.sum(), 60)


def test_a_run_with_no_finished_model_offers_to_resume(window, shapes, settle):
    run = saved_run(shapes)
    shutil.rmtree(run.folder / "models")
    page = opened(window, run, "compare", settle)
    click(page.empty.button)
    settle()
    assert page.headline.isVisible() and page.results.models == ("naive-bayes",)


@pytest.mark.parametrize(("classes", "models", "repeats"), [(2, 1, 1), (100, 2, 1), (3, 20, 2)])
def test_every_view_fits_the_smallest_window(
    window, tmp_path, settle, messages, classes, models, repeats
):
    names = ["<b>x&y " + "w" * 53, *(f"class {at}" for at in range(1, classes))]
    study = Study(
        data=DataRequest(paths=(str(write_class_folders(tmp_path / "data", names, each=7)),)),
        models=[
            {"name": f"<i>{at} ".ljust(60, "m"), "classifier": TWO_MODELS[at % 2]}
            for at in range(models)
        ],
        tests=["clean", "gaussian-noise=50", "gaussian-noise=100", "rotate=90"],
        repeats=repeats,
    )
    data = open_dataset(study.data, Progress())
    run = run_study(study, data, new_run_folder("crowded"), Progress())
    for name in ("compare", "inspect", "try", "report"):
        page = opened(window, run, name, settle)
        tabs = getattr(page, "tabs", None)
        for at in range(tabs.count() if tabs else 1):
            if tabs and tabs.isTabVisible(at):
                tabs.setCurrentIndex(at)
            painted(window, settle)
            assert not sticking_out(page), (name, at)
            assert (window.width(), window.height()) == (1280, 720)
    assert not messages


def test_tab_goes_through_the_page_in_reading_order(window, settle):
    page = opened(window, open_run(example_folder()), "compare", settle)
    overview = page.panels["Overview"]
    page.tabs.setFocus()
    visited = []
    for _ in range(9):
        QTest.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        visited.append(window.focusWidget())
    views = [card.view for card in (*overview.curves.cards, overview.models.cards[0])]
    stops = [stop for view in views for stop in (view.menu_button, view.body)]
    assert visited == [
        *stops[:4],
        overview.findings.more,
        overview.condition,
        overview.train,
        *stops[4:],
    ]


def test_a_tab_that_comes_back_with_another_run_is_in_view(window, settle):
    opened(window, open_run(example_folder()), "compare", settle)
    published = open_run(example_folder().with_name("noise-and-rotation"))
    tabs = opened(window, published, "compare", settle).tabs
    study = tabs.count() - 1
    assert tabs.isTabVisible(study) and tabs.rect().contains(tabs.tabRect(study))


def test_findings_are_never_cut_and_the_rest_shows_on_request(window, settle):
    page = opened(window, open_run(example_folder()), "compare", settle)
    card, sentences = page.panels["Overview"].findings, findings(page.results).sentences
    text = card.text
    shown = text.text().count("<p")
    assert card.more.text() == f"Show {len(sentences) - shown} more"
    assert text.heightForWidth(text.width()) <= text.height()
    click(card.more)
    painted(window, settle)
    assert text.text().count("<p") == len(sentences)
    assert text.heightForWidth(text.width()) <= text.height()
