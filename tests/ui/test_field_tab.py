"""The loop from field photos to a fix, in the real window."""

import shutil

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from robustlab import evaluate
from robustlab.progress import Progress
from robustlab.study import Study, open_data_for, run_study
from tests.fixing.parts import at_night, write_parts
from tests.ui.driving import click
from ui import dialogs


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("robustlab.report.outputs.key_charts", lambda *_: [])


@pytest.fixture
def compare(window, state, settle):
    def show(folder):
        state.runs.open(folder)
        state.go_to("compare")
        settle()
        return window.pages["compare"]

    return show


@pytest.fixture
def run(tmp_path):
    study = Study().changed(
        data={"paths": [str(write_parts(tmp_path / "bench", 60, seed=0))]},
        models=["nearest-neighbours"],
        tests=["clean", "low-light@5"],
    )
    return run_study(study, open_data_for(study, Progress()), tmp_path / "run", Progress())


def test_from_a_dropped_folder_to_a_proved_fix(compare, run, state, settle, tmp_path):
    site = write_parts(tmp_path / "site", 20, seed=1, camera=at_night)
    page = compare(run.folder)
    tab = page.show_tab("Field")
    settle()
    assert tab.empty.isVisible()
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(site)])
    none = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    tab.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *none))
    settle()
    assert "In the field, on site" in page.headline.text()
    assert "darker" in tab.steps["diagnosis"].text()
    diagnosis = tab.condition.text()
    assert "low-light" in diagnosis
    kinds = [tile.captions[0].text for tile in tab.examples.view.chart.tiles]
    assert kinds[::4] == ["Field", "Simulated", "Home"]

    tab.condition.setText("drak")
    click(tab.fix)
    assert "no corruption called" in tab.problem.label.text()
    assert not state.trainer.is_busy
    tab.condition.setText(diagnosis)
    click(tab.fix)
    settle()
    assert "helped in the field" in tab.steps["fix"].text()

    shutil.rmtree(site)
    tab.refresh()
    settle()
    assert "no longer at" in tab.examples.view.chart.note


def test_the_verdict_fixes_its_weak_spots(compare, run, state, settle):
    page = compare(run.folder)
    click(page.verdict.fix)
    settle()
    assert "Use “nearest-neighbours-fixed”" in page.headline.text()
    assert "validation images" in state.runs.current.manifest.fixes[0].basis


def test_a_function_gets_its_recipe_saved(compare, messages, settle, tmp_path, monkeypatch):
    def by_brightness(images):
        return ["plate" if each[12:20, 12:20].mean() < 110 else "washer" for each in images]

    names = {"plate": "plate", "washer": "washer"}
    bench = write_parts(tmp_path / "bench", 30, seed=0, names=names)
    evaluate(by_brightness, bench, tests="low-light@5", out=tmp_path / "run")
    monkeypatch.setattr(dialogs, "open_folder", lambda *_: tmp_path)
    click(compare(tmp_path / "run").verdict.fix)
    settle()
    assert "low-light@1..5" in (tmp_path / "by_brightness-fix/transform.py").read_text()
    assert "Nothing is proved" in messages[-1].text
