import json
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QPushButton

from robustlab.analysis import verdict
from robustlab.corruptions import Condition
from robustlab.study import ModelStarted, example_folder, open_run
from tests.analysis.made_runs import made_run
from tests.ui.driving import click, saved_run, visit
from tests.ui.results import TWO_MODELS, opened, painted, sticking_out
from ui import dialogs
from ui.model_sheet.sheet import ModelSheet
from ui.shell.pace import paced


def tick_only(page, spelling):
    click(page.verdict.matters)
    dialog = QApplication.activeModalWidget()
    dialog.everything.setCheckState(0, Qt.CheckState.Unchecked)
    assert not dialog.rank.isEnabled()
    dialog.items[Condition.parse(spelling)].setCheckState(0, Qt.CheckState.Checked)
    click(dialog.rank)


def test_the_first_launch_opens_on_start_which_leads_to_the_example(window, settle):
    window.start()
    settle()
    assert window.page is window.pages["start"] and not sticking_out(window.page)
    click(window.page.example.button)
    settle()
    assert window.page.headline.text() == verdict(window.page.results).headline


def test_a_recent_run_opens_from_start_and_the_next_launch_opens_on_it(window, settle, shapes):
    run = saved_run(shapes)
    page = visit(window, "start")
    settle()
    click(page.recent.findChildren(QPushButton)[0])
    settle()
    assert window.page.results.run.folder == run.folder
    window.pages.clear()
    window.start()
    assert window.page is window.pages["compare"]


def test_the_doors_take_a_model_and_a_folder(window, settle, shapes, monkeypatch):
    monkeypatch.setattr(dialogs, "open_folder", lambda *_: shapes)
    page = visit(window, "start")
    click(page.test.button)
    window.findChild(ModelSheet).reject()
    click(page.train.button)
    settle()
    assert window.page is window.pages["data"] and len(window.state.draft.dataset.classes) == 3


def test_ticking_a_test_changes_the_verdict_and_a_weak_spot_leads_to_inspect(window, settle):
    page = opened(window, open_run(example_folder()), "compare", settle)
    spot = verdict(page.results).weak_spots[0]
    click(page.verdict.spots[0])
    assert (window.state.focus.model, window.state.focus.condition) == (spot.model, spot.condition)
    tick_only(visit(window, "compare"), "rotate=90")
    settle()
    assert page.headline.text().startswith("Use “rotated”")
    assert not open_run(example_folder()).study.matters


def test_ticks_are_kept_in_the_run_and_its_verdict(window, settle, shapes):
    run = saved_run(shapes, models=TWO_MODELS)
    tick_only(opened(window, run, "compare", settle), "rotate=90")
    settle()
    assert open_run(run.folder).study.matters == (Condition.parse("rotate=90"),)
    assert json.loads((run.folder / "verdict.json").read_text())["tests"] == ["rotate=90"]


def test_doubts_stand_on_top_and_unbalanced_classes_get_no_plain_accuracy(window, settle):
    run = made_run(classes=("ok", "defect"), labels=[0] * 380 + [1] * 20, tests=["clean", "fog@3"])
    window.state.runs.show(replace(run, folder=example_folder()))
    page = visit(window, "compare")
    painted(window, settle)
    assert "always predicting “ok”" in page.verdict.doubts[1].text()
    assert "balanced accuracy" in page.panels["Overview"].curves.cards[0].view.chart.title


def test_time_left_covers_the_models_still_to_come():
    pace = paced(None, ModelStarted("a", 0, later=2), now=0)
    assert pace.seconds_left(None, now=1) is None
    assert pace.seconds_left(6, now=4) == pytest.approx(26)
    assert paced(pace, ModelStarted("b", 0, later=1), now=20).seconds_left(3, 25) == 35
