import numpy as np
import onnxruntime

from robustlab import evaluate
from robustlab.study import example_folder, open_run
from tests.ui.driving import click
from tests.ui.results import opened, sticking_out
from ui import dialogs
from ui.exporting import CheckDialog, ExportDialog


def calibration_tab(window, folder, settle):
    page = opened(window, open_run(folder), "inspect", settle)
    page.show_tab(page.calibration)
    settle()
    assert not sticking_out(page.calibration)
    return page.calibration


def answered(tab):
    column = [cell.text for cell in tab.table.chart.header].index("Answered")
    return np.array([row[column].value for row in tab.table.chart.rows])


def test_a_higher_accuracy_answers_less_and_goes_into_an_export(
    window, tmp_path, settle, monkeypatch
):
    tab = calibration_tab(window, example_folder(), settle)
    tab.accuracy.setValue(50)
    assert (answered(tab) == 100).all() and "answer every image" in tab.sentence.text()
    tab.accuracy.setValue(100)
    assert answered(tab).min() < 80

    monkeypatch.setattr(dialogs, "save_file", lambda _, __, name, ___: tmp_path / name)
    click(tab.export)
    dialog = window.findChild(ExportDialog)
    assert dialog.sentence.text() == tab.sentence.text()
    click(dialog.start)
    settle()
    found = window.findChild(CheckDialog)
    assert found.view.chart.rows[0][0].text == "clean"
    found.accept()
    noise = np.random.default_rng(0).uniform(0, 255, (20, 28, 28, 1)).astype(np.float32)
    (scores,) = onnxruntime.InferenceSession(tmp_path / "clean.onnx").run(None, {"pixels": noise})
    assert scores.shape == (20, 11) and (scores.argmax(axis=1) == 10).any()


def test_a_model_that_gives_only_labels_is_said_to(window, tmp_path, settle):
    images = np.random.default_rng(0).integers(0, 256, (40, 8, 8, 1), np.uint8)

    def labels_of(batch):
        return (batch[:, 0, 0, 0] > 127).astype(int)

    evaluate(labels_of, images, labels_of(images), tests=["clean"], out=tmp_path / "run")
    tab = calibration_tab(window, tmp_path / "run", settle)
    assert tab.empty.isVisible() and "only labels" in tab.empty.label.text()
