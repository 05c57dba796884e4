import numpy as np
import PIL.Image
import pytest

from robustlab.corruptions import Condition
from tests.explaining import marked
from tests.ui.driving import choose, click, click_thumbnail, saved_run, visit
from tests.ui.results import TWO_MODELS, click_on, opened, painted, sticking_out
from ui import dialogs


@pytest.fixture
def run(tmp_path):
    """A third of the red photos are dark, and have the mark of the blue ones."""
    images, labels = marked.marked_photos(450)
    is_dark = (labels == 2) & (np.arange(len(images)) < 150)
    images[is_dark, *marked.MARK] = marked.COLOURS[0]
    for split, rows in (("train", np.flatnonzero(~is_dark)[::6]), ("test", slice(1, None, 2))):
        shown = np.where(is_dark[:, None, None, None], images - np.minimum(images, 75), images)
        marked.save_photos(tmp_path / "data" / split, shown[rows], labels[rows])
    return saved_run(tmp_path / "data", models=["naive-bayes"], tests=["clean", "fog@1"])


def test_a_group_leads_to_its_images_and_one_of_those_to_its_heat_maps(window, run, settle):
    page = opened(window, run, "inspect", settle)
    choose(page.condition, "clean")
    page.show_tab(page.groups)
    painted(window, settle)
    first = page.groups.view.chart.rows[0]
    assert [cell.text for cell in first[:2]] == ["red", "Dark"]
    click_on(page.groups.view, (0, 1))
    painted(window, settle)
    tiles = page.images.view.chart.tiles
    assert {tile.selection.image for tile in tiles} == set(first[0].selection.among)

    click_thumbnail(page.images.view.body, 1)
    click(page.images.closer.why)
    painted(window, settle)
    photo, true, wrong = page.heat_maps.view.chart.tiles
    assert np.array_equal(photo.image, tiles[1].image) and not sticking_out(page)
    assert true.captions[1].text.startswith("red") and wrong.captions[1].text.startswith("blue")

    choose(page.condition, "fog@1")
    assert not page.heat_maps.view.isVisible()
    painted(window, settle)
    assert len(page.heat_maps.view.chart.tiles) == 6 and page.picked.among is None

    report = visit(window, "report")
    settle()
    report.heat_maps.setChecked(True)
    settle()
    assert {"groups", "heat-maps"} <= {section.key for section in report.chosen}


def test_models_can_be_attacked_and_the_images_seen_and_saved(
    window, state, shapes, settle, tmp_path, monkeypatch
):
    monkeypatch.setattr("robustlab.models.attacks.attacking.QUERIES", 30)
    monkeypatch.setattr("ui.pages.compare.tabs.USUAL_ATTACKS", ["attack=90"])
    monkeypatch.setattr("robustlab.study.scoring.attacks.MOST_IMAGES", 8)
    run = saved_run(shapes, models=TWO_MODELS)
    tab = opened(window, run, "compare", settle).show_tab("Robustness")
    click(tab.attack_offer.button)
    painted(window, settle)
    assert not tab.attack_offer.isVisible()

    page = visit(window, "inspect")
    choose(page.condition, "attack=90")
    painted(window, settle)
    assert page.score.text().startswith("≤") and not page.train.isVisible()
    click_thumbnail(page.images.view.body, 0)
    closer = page.images.closer
    assert np.abs(closer.tested.image.astype(int) - closer.original.image).max() == 90
    assert [name for name in TWO_MODELS if name in closer.predictions.text()] == [page.model.value]

    monkeypatch.setattr(dialogs, "open_folder", lambda *_: tmp_path / "out")
    click(page.save)
    settle()
    saved = [np.atleast_3d(PIL.Image.open(path)) for path in (tmp_path / "out").rglob("*.png")]
    assert (
        len(saved) == state.comparison.results.score("naive-bayes", Condition.parse("attack=90")).n
    )
    assert any(np.array_equal(image, closer.tested.image) for image in saved)

    page.tabs.setCurrentIndex(1)
    painted(window, settle)
    assert page.by_condition.chart.rows[-1] == "attack=90 (of 8)"
    choose(page.model, "nearest-neighbours")
    page.show_tab(page.calibration)
    painted(window, settle)
    assert {each.label for each in page.calibration.answered.chart.curves} - {""} == {
        "clean images"
    }
