"""The whole job, through the real window."""

from xml.etree import ElementTree

import numpy as np
import pytest

from robustlab.corruptions import Condition
from tests.ui.driving import choose, click, drop, pick, type_in, visit
from ui import dialogs
from ui.charts.view import ChartView
from ui.shell.window import MainWindow
from ui.state import AppState


@pytest.mark.draws_figures
def test_from_a_folder_of_pngs_to_a_figure_and_back(
    window, state, shapes, tmp_path, qtbot, settle, messages, monkeypatch
):
    window.start()
    monkeypatch.setattr(dialogs, "open_folder", lambda *_: shapes)
    window.menus.actions["Open folder…"].trigger()
    settle()
    assert window.page.summary.headline.text() == "60 images in 3 classes"

    corrupt = visit(window, "corrupt")
    type_in(corrupt.spelling, "rotate=0")
    corrupt.chain.editors[0].slider.setValue(90)
    settle()
    original, rotated, _ = (row.images for row in corrupt.rows.rows)
    assert np.array_equal(rotated, np.rot90(original, axes=(1, 2)))

    train = visit(window, "train")
    click(train.effort.buttons["quick"])
    click(train.train)
    settle()
    run = state.runs.current
    assert [model.name for model in run.models] == ["clean", "mixed", "rotated", "pca-denoised"]
    assert (run.folder / "results.csv").is_file() and any((run.folder / "figures").iterdir())
    assert {curve.label for curve in train.activity.loss.chart.curves} >= {"clean", "rotated"}
    assert window.strip.device.text() == state.trainer.device.name

    click(window.banner.button)
    settle()
    compare = window.pages["compare"]
    assert compare.isVisible() and compare.headline.text()

    # A rotation by 90° makes bars into posts, which a model of upright images must mistake.
    inspect = visit(window, "inspect")
    choose(inspect.model, "clean")
    inspect.condition.set_value(Condition.parse("rotate=90"))
    choose(inspect.condition, inspect.condition.currentText())
    settle()
    predicted = run.model("clean").predictions[Condition.parse("rotate=90")].predicted
    bar, mistake = 0, int(np.bincount(predicted[run.test.labels == 0]).argmax())
    plot = inspect.confusion.body
    click(plot.viewport(), plot.spot((bar, mistake)).box.center().toPoint())
    qtbot.wait(50)
    settle()
    expected = np.flatnonzero((run.test.labels == bar) & (predicted == mistake))
    tiles = {tile.selection.image: tile.image for tile in inspect.images.view.chart.tiles}
    assert mistake != bar and sorted(tiles) == expected.tolist()
    for index, image in tiles.items():
        assert np.array_equal(image, np.rot90(state.run_data.test_images[index]))

    visit(window, "compare")
    chart = next(view for view in compare.findChildren(ChartView) if view.isVisible())
    monkeypatch.setattr(dialogs, "save_file", lambda *_: tmp_path / "figure.svg")
    pick(chart.menu(), "Save as SVG")
    settle()
    assert "pca-denoised" in "".join(
        ElementTree.parse(tmp_path / "figure.svg").getroot().itertext()
    )
    assert not [message for message in messages if message.kind != "info"]

    window.close()
    restarted = MainWindow(AppState())
    restarted.start()
    qtbot.waitUntil(lambda: restarted.state.runs.current is not None)
    assert restarted.state.runs.current.folder == run.folder
    restarted.close()
    restarted.deleteLater()


def test_the_window_stays_usable_during_training_and_cancel_keeps_finished_models(
    window, state, shapes, qtbot, settle
):
    drop(window, shapes)
    settle()
    state.draft.edit(models=["naive-bayes", "clean"], training={"epochs": 10_000})
    click(visit(window, "train").train)
    qtbot.waitUntil(lambda: "Training clean, epoch" in window.strip.stage.text(), timeout=120_000)
    qtbot.waitUntil(lambda: window.strip.left.text().endswith("left"), timeout=60_000)

    corrupt = visit(window, "corrupt")
    type_in(corrupt.spelling, "invert")
    rows = corrupt.rows
    qtbot.waitUntil(
        lambda: bool(rows.rows) and np.array_equal(rows.rows[1].images, ~rows.rows[0].images)
    )
    assert visit(window, "compare").headline.isVisible() and state.trainer.is_busy

    click(window.strip.cancel)
    settle()
    run = state.runs.current
    assert [model.name for model in run.models] == ["naive-bayes"] and not run.is_complete
    assert (run.folder / "results.csv").is_file()
    assert window.banner.message is None
