import logging

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QMessageBox,
    QSlider,
)

from robustlab.models.device import DEVICE_VARIABLE, is_cpu_chosen
from robustlab.study import example_folder
from tests.ui.driving import drop, pick, saved_run, visit, write_class_folders
from ui.dialogs import choose
from ui.pages import PAGES
from ui.preferences import Preferences
from ui.shell.log import LogDialog, start_log
from ui.shell.menus import Menus
from ui.shell.window import MainWindow
from ui.theme import DARK, theme
from ui.widgets.text import tooltip

HOSTILE = ("<b>x", "$5_$10", "_a", "=1+1", "a&b%", "猫", "a very long name " * 3 + "that ends")
TABS = ("Models", "Ready-made studies", "Search", "Past runs")


def test_the_first_launch_shows_start_before_it_builds_another_page(window, state, settle):
    window.start()
    assert list(window.pages) == ["start"]
    settle()
    assert state.runs.current.folder == example_folder()


def test_size_theme_and_recent_items_are_remembered(window, state, shapes, settle):
    drop(window, shapes)
    settle()
    window.menus.actions["Dark"].trigger()
    window.resize(1280, 600)
    window.close()
    theme().set_mode("light")
    again = MainWindow(state)
    assert again.height() == 600 and theme().colours is DARK
    assert Preferences().recent == [shapes]
    again.deleteLater()


def test_a_recent_item_opens_again(window, state, shapes, settle):
    Preferences().add_recent(shapes)
    pick(window.menus.recent, "shapes")
    settle()
    assert state.draft.dataset.name == "shapes"


def test_dropping_a_run_or_a_study_opens_it(window, state, shapes, tmp_path, settle):
    run = saved_run(shapes)
    drop(window, run.folder)
    settle()
    assert state.runs.current.folder == run.folder and window.page is window.pages["compare"]
    (tmp_path / "mine.toml").write_text('models = ["mlp"]\n[data]\npaths = ["shapes"]')
    drop(window, tmp_path / "mine.toml")
    settle()
    assert (state.draft.study.name, state.draft.dataset.name) == ("mine", "shapes")
    assert window.page is window.pages["train"]


def test_one_dropped_image_goes_to_the_try_page(window, state, shapes, settle):
    state.runs.show(saved_run(shapes))
    drop(window, shapes / "bar" / "0.png")
    settle()
    assert window.page is window.pages["try"] and state.draft.dataset is None


def test_a_bad_study_file_names_its_fault(window, tmp_path, settle):
    (tmp_path / "bad.toml").write_text("modles = []")
    drop(window, tmp_path / "bad.toml")
    settle()
    assert "'modles' is not a known setting" in window.banner.label.text()


def test_shortcuts_reach_every_page(window, qtbot, settle):
    window.start()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    for number, page in enumerate(PAGES):
        QTest.keySequence(window, QKeySequence(f"Ctrl+{number}"))
        assert window.page is window.pages[page.name]
    settle()


@pytest.fixture
def toured(window, state, tmp_path, settle):
    """The window after a visit to every set-up page, on hostile class names."""
    drop(window, write_class_folders(tmp_path / "<i>a&b", HOSTILE, each=8))
    settle()
    for name in ("corrupt", "train"):
        visit(window, name)
        settle()
    for tab in TABS:
        window.page.show_tab(tab)
        settle()
    return window


def test_class_names_stay_text_and_never_widen_the_window(toured):
    browser = toured.pages["data"].browser
    listed = {browser.classes.itemText(at) for at in range(1, browser.classes.count())}
    assert listed == set(HOSTILE)
    for label in toured.findChildren(QLabel):
        assert "<" not in label.text() or label.textFormat() == Qt.TextFormat.PlainText
    assert toured.pages["data"].summary.name.text() == "<i>a&b"
    assert "&lt;b&gt;x" in tooltip(HOSTILE[0])
    assert toured.minimumSizeHint().width() <= 1280 and toured.minimumSizeHint().height() <= 640


def test_every_control_has_a_name_for_screen_readers(toured):
    for kind in (QAbstractButton, QComboBox, QSlider, QAbstractSpinBox, QLineEdit):
        for control in toured.findChildren(kind):
            is_part = control.objectName().startswith(("qt_", "Scroll"))
            text = control.text() if kind is QAbstractButton else ""
            assert is_part or text or control.isHidden() or control.accessibleName(), (
                control.parent()
            )


def test_tab_goes_through_a_page_in_reading_order(toured, qtbot):
    page = toured.page
    models = page.show_tab("Models")
    toured.activateWindow()
    page.train.setFocus()
    qtbot.waitUntil(page.train.hasFocus)
    reached = []
    for _ in range(9):
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
        reached.append(QApplication.focusWidget())
    assert reached[1:3] == [models.cards["clean"].tick, models.cards["mixed"].tick]
    assert reached[-2:] == [models.more.toggle, models.tests.new_test]


def test_a_bug_leaves_its_traceback_in_the_log(window, state, settle, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    start_log()
    state.files.submit(lambda _: {}["missing"])
    settle()
    logging.root.handlers[0].close()
    logging.captureWarnings(False)
    assert "Traceback" not in window.banner.label.text()
    window.menus.actions["Show log"].trigger()
    dialog = window.findChild(LogDialog)
    assert "KeyError: 'missing'" in dialog.text.toPlainText()
    dialog.accept()


@pytest.mark.parametrize(("key", "answer"), [("Return", None), ("Escape", None), ("", "Delete")])
def test_a_question_is_declined_unless_its_action_is_clicked(window, key, answer):
    def respond():
        box = QApplication.activeModalWidget()
        assert isinstance(box, QMessageBox)
        if key:
            QTest.keyClick(box, getattr(Qt.Key, f"Key_{key}"))
        else:
            next(button for button in box.buttons() if button.text() == "Delete").click()

    QTimer.singleShot(0, respond)
    assert choose(window, "Delete", "Sure?", "Delete") == answer


def test_pages_are_built_ahead_without_opening_any_data(window, state, qtbot, settle):
    window.start()
    qtbot.waitUntil(lambda: len(window.pages) == len(window.sidebar.buttons), timeout=60_000)
    settle()
    assert window.page is window.pages["start"]
    assert state.draft.dataset is None and state.run_data.dataset is None


def test_the_first_window_leaves_room_for_its_frame(state):
    first = MainWindow(state)
    assert first.height() <= first.screen().availableGeometry().height() - 30
    first.deleteLater()


def test_the_choice_of_the_cpu_is_remembered(window, state, monkeypatch):
    monkeypatch.setenv(DEVICE_VARIABLE, "auto")
    window.menus.actions["Use the CPU only"].trigger()
    assert is_cpu_chosen()
    monkeypatch.setenv(DEVICE_VARIABLE, "auto")
    assert Menus(window, state).actions["Use the CPU only"].isChecked() and is_cpu_chosen()
