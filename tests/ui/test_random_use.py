"""Seeded random clicks and keys. ROBUSTLAB_RANDOM_STEPS and ROBUSTLAB_RANDOM_SEED widen it."""

import os
import random

import pytest
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QComboBox, QMenu, QWidget

from robustlab.data import named
from robustlab.errors import RobustLabError
from ui import dialogs
from ui.pages import PAGES

STEPS = int(os.environ.get("ROBUSTLAB_RANDOM_STEPS", 300))
MOVES = ("Left", "Right", "Up", "Down", "Home", "End", "PageDown", "Tab")
KEYS = [Qt.Key[f"Key_{name}"] for name in (*MOVES, "Space", "Return", "Escape", "Delete", *"05T")]


@pytest.fixture
def dice(shapes, tmp_path, monkeypatch):
    """Also answers every dialog, and stands in for the network, the desktop and the trash."""
    dice = random.Random(int(os.environ.get("ROBUSTLAB_RANDOM_SEED", 0)))
    places = [None, shapes, shapes / "bar" / "0.png", tmp_path / "missing"]

    def offline(*_):
        raise RobustLabError("There is no network.")

    def save_file(_, __, name, kinds):
        return dice.choice([None, (tmp_path / name).with_suffix(dice.choice(list(kinds)))])

    monkeypatch.setattr(dialogs, "save_file", save_file)
    monkeypatch.setattr(dialogs, "open_file", lambda *_: dice.choice(places))
    monkeypatch.setattr(dialogs, "open_folder", lambda *_: dice.choice([None, tmp_path / "out"]))
    monkeypatch.setattr(dialogs, "choose", lambda *_: None)
    monkeypatch.setattr(dialogs, "confirm", lambda *_: dice.random() < 0.5)
    monkeypatch.setattr(dialogs, "ask_text", lambda *_: dice.choice([None, " ", "<b>", "fog@2"]))
    monkeypatch.setattr(named, "fetch", offline)
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda _: True)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    return dice


def act(window, dice):
    top = QApplication.activePopupWidget() or QApplication.activeModalWidget() or window
    if isinstance(top, QMenu):
        top.setActiveAction(dice.choice([None, *top.actions()]))
        QTest.keyClick(top, Qt.Key.Key_Return if top.activeAction() else Qt.Key.Key_Escape)
    elif isinstance(choice := top.parent(), QComboBox):
        # By key: Qt ignores clicks on a list that has only just dropped down.
        choice.view().setCurrentIndex(choice.model().index(dice.randint(-1, choice.count()), 0))
        QTest.keyClick(choice.view(), dice.choice([Qt.Key.Key_Return, Qt.Key.Key_Escape]))
    elif top is window and dice.random() < 0.06:
        window.state.go_to(dice.choice(PAGES).name)
    elif top is window and dice.random() < 0.01:
        dice.choice([a for text, a in window.menus.actions.items() if text != "Quit"]).trigger()
    else:
        scope = window.page if top is window and dice.random() < 0.9 else top
        usable = [
            widget
            for widget in scope.findChildren(QWidget)
            if widget.isVisible() and widget.isEnabled() and widget.focusPolicy().value
        ]
        poke(dice.choice(usable or [top]), dice)


def poke(widget, dice):
    if dice.random() < 0.3:
        widget.setFocus()
        QTest.keyClick(widget, dice.choice(KEYS))
        return
    if isinstance(widget, QAbstractScrollArea):
        widget = widget.viewport()
    point = QPoint(dice.randint(0, widget.width()), dice.randint(0, widget.height()))
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=point)


@pytest.mark.timeout(300 + STEPS)
def test_random_use_raises_nothing_even_during_training(window, state, dice, settle, caplog):
    window.start()
    state.draft.ensure_data()
    settle()
    window.menus.actions["Start training"].trigger()
    visited = set()
    state.page_requested.connect(lambda name: visited.add(name))
    loop, left = QEventLoop(), iter(range(STEPS))

    def step():
        # Queued first, so that it goes on inside any menu that this step opens.
        if next(left, None) is not None:
            QTimer.singleShot(3, step)
            act(window, dice)
        elif top := QApplication.activePopupWidget() or QApplication.activeModalWidget():
            QTimer.singleShot(3, step)
            top.close()
        else:
            loop.quit()

    QTimer.singleShot(0, step)
    loop.exec()
    state.stop()
    assert state.is_idle and len(visited) > len(PAGES) / 2
    assert not [record for record in caplog.records if record.name == "ui.worker"]
