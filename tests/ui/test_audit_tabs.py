import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from sklearn.datasets import load_digits

from robustlab.data import DataRequest
from robustlab.data.dataset import LEFT_OUT
from robustlab.models.pretrained import weights
from tests.audit.scenes import write_scenes
from tests.ui.driving import choose, click, drop, pick, saved_run
from ui import dialogs


@pytest.fixture
def page(window, shapes, settle, qtbot):
    (shapes / "bar/0.png").rename(shapes / "post/bar.png")
    shutil.copy(shapes / "dot/1.png", shapes / "dot/same.png")
    drop(window, shapes)
    settle()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    return window.page


def left_out(state):
    dataset = state.draft.dataset
    return [dataset.origin(row) for row in np.flatnonzero(dataset.splits == LEFT_OUT)]


def test_a_review_by_keys_changes_the_data_and_is_offered_again(
    page, window, state, shapes, settle, tmp_path
):
    tab, files = page.audit, sorted(shapes.rglob("*"))
    page.tabs.setCurrentIndex(1)
    click(tab.empty.button)
    settle()
    assert tab.decider.second.isVisible()
    QTest.keyClick(tab.grid, "x")
    assert left_out(state) == ["dot/same.png"]
    QTest.keyClick(tab.grid, "u")
    assert state.draft.study.data.decisions is None
    QTest.keyClicks(tab.grid, "sx")
    assert left_out(state) == ["dot/1.png"]

    click(tab.kinds.buttons["Labels"])
    assert tab.decider.first.lines[2].text() == "post/bar.png"
    QTest.keyClick(tab.grid, "r")
    assert state.draft.summary.class_totals == (20, 20, 20)
    assert sorted(shapes.rglob("*")) == files

    drop(window, shapes.rename(tmp_path / "moved"))
    settle()
    assert not left_out(state) and "2 decisions" in page.offer.label.text()
    click(page.offer.button)
    settle()
    assert left_out(state) == ["dot/1.png"] and not page.offer.isVisible()
    page.tabs.setCurrentIndex(0)
    assert len(page.browser.shown) == state.draft.summary.total
    choose(page.browser.splits, "Left out")
    assert [*map(state.draft.dataset.origin, page.browser.shown)] == ["dot/1.png"]


def test_an_audit_opens_on_a_list_that_has_findings(page, window, settle, tmp_path):
    images, labels = load_digits(n_class=2, return_X_y=True)
    labels[0] = 1 - labels[0]
    np.savez(tmp_path / "one wrong label.npz", x=images[:60].reshape(-1, 8, 8), y=labels[:60])
    drop(window, tmp_path / "one wrong label.npz")
    settle()
    tab = page.audit
    page.tabs.setCurrentIndex(1)
    click(tab.empty.button)
    settle()
    assert tab.kinds.value == "Labels" and tab.items
    click(tab.kinds.buttons["Twins"])
    assert not tab.items


def test_a_new_decision_does_not_bury_an_earlier_review(page, state, shapes, settle):
    state.auditor.decide([1, 2], "leave out")
    state.draft.open_data(DataRequest(paths=(str(shapes),)))
    assert not state.auditor.decide([5], "leave out")
    settle()
    state.auditor.decide([2], "keep")
    state.auditor.decide([3], "leave out")
    settle()
    click(page.offer.button)
    settle()
    assert np.flatnonzero(state.draft.dataset.splits == LEFT_OUT).tolist() == [1, 3]
    assert not page.offer.isVisible()


def test_the_lasso_selects_images_for_a_review(page, state, settle, monkeypatch, tmp_path):
    tab, canvas = page.map, page.map.canvas
    page.tabs.setCurrentIndex(2)
    settle()
    click(tab.empty.button)
    settle()
    x = canvas.on_screen(canvas.points)[:, 0]
    cut = int(np.convolve(np.sort(x), [0.5, 0.5], "valid")[np.diff(np.sort(x)).argmax()])
    corners = [QPoint(*at) for at in ((1, 1), (cut, 1), (cut, 900), (1, 900))]
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=corners[0])
    for corner in corners:
        QTest.mouseMove(canvas, corner)
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=corners[-1])
    selected = np.flatnonzero(x < cut).tolist()
    assert tab.selected.tolist() == selected

    choose(tab.conditions, "rotate=90")
    settle()
    assert sorted(tab.moves.rows) == selected
    monkeypatch.setattr(dialogs, "save_file", lambda _, __, name, ___: tmp_path / name)
    pick(tab.save.menu(), "Save as SVG")
    settle()
    assert "under rotate=90" in (tmp_path / "map.svg").read_text()

    click(tab.review)
    page.audit.decider.to_all.setChecked(True)
    click(page.audit.decider.leave_out)
    assert np.flatnonzero(state.draft.dataset.splits == LEFT_OUT).tolist() == selected


def test_a_run_leads_to_its_audit_and_its_mistakes(window, state, shapes, settle):
    run = saved_run(shapes)
    state.runs.open(run.folder)
    state.review(run)
    settle()
    page = window.page
    assert page.audit.grid.isVisible() and state.auditor.suspects is not None
    page.tabs.setCurrentIndex(2)
    settle()
    click(page.map.empty.button)
    settle()
    choose(page.map.colours, "Mistakes of naive-bayes")
    click(
        page.map.legend.viewport(), page.map.legend.visualItemRect(page.map.legend.item(0)).center()
    )
    right = run.models[0].predictions[run.study.tests[0]].predicted == run.test.labels
    assert len(page.map.selected) == right.sum() > 0


def test_nothing_is_downloaded_unless_agreed(window, state, settle, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(weights, "needs_download", lambda _: True)
    monkeypatch.delattr(weights, "find_backbone")
    monkeypatch.setattr(dialogs, "choose", lambda *args: asked.append(args[2]) or "Do without")
    drop(window, write_scenes(tmp_path / "photos", 6))
    settle()
    window.page.tabs.setCurrentIndex(1)
    click(window.page.audit.empty.button)
    settle()
    assert "huggingface.co" in asked[0] and not state.auditor.suspects.is_pretrained


def test_a_pattern_of_groups_is_typed_on_the_data_page(page, state, settle, messages, monkeypatch):
    answers = iter(["(", r"/(1)\d"])
    monkeypatch.setattr(dialogs, "ask_text", lambda *_: next(answers))
    choose(page.summary.groups, "By file name…")
    assert "not a regular expression" in messages[-1].text
    choose(page.summary.groups, "By file name…")
    settle()
    assert page.summary.groups.currentText() == r"/(1)\d"
    assert "in the file names" in " ".join(state.draft.dataset.notes)
