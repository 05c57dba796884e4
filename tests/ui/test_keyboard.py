"""The window without a mouse."""

import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from robustlab.study import example_folder, open_run
from tests.ui.driving import visit
from tests.ui.results import opened, painted
from ui import dialogs
from ui.charts.view import ChartView
from ui.pages import PAGES
from ui.pages.corrupt.recipe import RecipeDialog


class Keyboard:
    def __init__(self, window, qtbot, settle):
        self.window, self._qtbot, self._settle = window, qtbot, settle
        self.enter(window)

    def enter(self, window):
        """As a window manager would."""
        window.activateWindow()
        self._qtbot.waitUntil(lambda: QApplication.activeWindow() is window)

    def press(self, *keys):
        for key in keys:
            chord = QKeySequence(key)[0]
            target = QApplication.activePopupWidget() or QApplication.focusWidget() or self.window
            QTest.keyClick(target, chord.key(), chord.keyboardModifiers())
            self._settle()

    def type(self, text):
        self.press("Ctrl+A")
        QTest.keyClicks(QApplication.focusWidget(), text)

    def tab_to(self, widget):
        for _ in range(80):
            if widget.hasFocus():
                return
            QTest.keyClick(QApplication.focusWidget() or self.window, Qt.Key.Key_Tab)
        pytest.fail(f"Tab never reaches {widget}")


@pytest.fixture
def keyboard(window, qtbot, settle):
    return Keyboard(window, qtbot, settle)


@pytest.fixture
def example(window, settle):
    return opened(window, open_run(example_folder()), "compare", settle)


def in_window(widget, box=None):
    box = box or widget.rect()
    return QRect(widget.mapTo(widget.window(), QPoint()) + box.topLeft(), box.size())


def test_from_a_folder_to_a_figure_and_a_report(
    keyboard, window, state, shapes, tmp_path, settle, messages, monkeypatch
):
    monkeypatch.setattr(dialogs, "open_folder", lambda *_: shapes)
    monkeypatch.setattr(dialogs, "save_file", lambda _, __, name, ___: tmp_path / "out" / name)
    press, tab_to = keyboard.press, keyboard.tab_to
    press("Ctrl+Shift+O")
    tab_to(window.page.browser.grid)
    press("Right")
    assert window.page.browser.close_up.lines[0].text() == "Class: dot"

    press("Ctrl+2")
    corrupt = window.page
    tab_to(corrupt.spelling)
    keyboard.type("rotate=89")
    press("Return")
    tab_to(corrupt.chain.editors[0].slider)
    press("Right")
    tab_to(corrupt.train)
    press("Return")
    keyboard.enter(dialog := window.findChild(RecipeDialog))
    tab_to(dialog.name)
    keyboard.type("turned")
    press("Return")
    keyboard.enter(window)

    train, models = window.page, window.page.tabs["Models"]
    tab_to(train.effort.buttons["standard"])
    press("Left")
    tab_to(models.more.toggle)
    press("Return")
    for name in ("naive-bayes", "turned", "clean", "mixed", "rotated", "pca-denoised"):
        tab_to(models.cards[name].tick)
        press("Space")
    tab_to(models.tests.grid)
    press("Right", "Right", "Del")
    press("Ctrl+T")
    study = state.runs.current.study
    assert ([r.name for r in study.models], study.training.effort) == (["naive-bayes"], "quick")
    assert "rotate=90" in map(str, study.tests) and "gaussian-noise=25" not in map(str, study.tests)

    tab_to(window.banner.button)
    press("Return")
    painted(window, settle)
    tab_to(window.page.panels["Overview"].curves.cards[1].view.body)
    press("Right", "Right", "Right", "Return")
    inspect = window.page
    assert str(inspect.condition.value) == "rotate=90"
    tab_to(inspect.confusion.body)
    press("Left", "Return")
    painted(window, settle)
    assert (inspect.picked.true_class, inspect.picked.predicted) == (0, 2)
    tab_to(inspect.confusion.menu_button)
    press("Return", "Down", "Down", "Down", "Return")
    tab_to(inspect.images.view.body)
    press("Right", "Return")
    tab_to(inspect.images.closer.try_it)
    press("Return")
    tab_to(window.page.input.rotation)
    assert window.page.predictions.cards[0].prediction.label == "post"
    press(*["PgDown"] * 6)
    assert (window.page.input.seen.image == inspect.images.closer.original.image).all()

    press("Ctrl+E")
    tab_to(window.page.tick_none)
    press("Return", "Tab", "Home", "Space")
    tab_to(window.page.html)
    press("Return")
    assert sorted(file.suffix for file in (tmp_path / "out").iterdir()) == [".html", ".svg"]
    assert not [message for message in messages if message.kind != "info"]
    press("Esc")
    assert window.banner.isHidden()


@pytest.mark.parametrize("name", [page.name for page in PAGES])
def test_tab_goes_round_a_page_and_a_ring_shows_each_stop(
    example, keyboard, window, qtbot, settle, name
):
    visit(window, name)
    painted(window, settle)
    entry, reached = window.sidebar.buttons[name], []
    entry.setFocus()
    while entry not in reached:
        keyboard.press("Tab")
        focus = QApplication.focusWidget()
        assert focus not in reached
        reached.append(focus)
        qtbot.waitUntil(lambda f=focus: window.ring.geometry().intersects(in_window(f)))
        assert window.ring.isVisible()
    assert len(reached) > 4
    charts = [view for view in window.page.findChildren(ChartView) if view.isVisible()]
    assert name != "compare" or example.panels["Overview"].images.view in charts
    assert name == "report" or all(view.body in reached for view in charts)


def test_changing_page_puts_the_focus_on_no_control(example, keyboard, window, settle):
    keyboard.tab_to(example.export)
    keyboard.press("Ctrl+3")
    assert not window.page.isAncestorOf(QApplication.focusWidget())
    keyboard.press("Tab")
    assert window.page.effort.buttons["standard"].hasFocus()


def test_a_control_that_goes_away_hands_the_focus_to_the_next(example, keyboard):
    overview = example.panels["Overview"]
    keyboard.tab_to(overview.train)
    overview.train.hide()
    assert overview.models.cards[0].view.menu_button.hasFocus()


def test_with_the_mouse_no_control_takes_the_focus_unasked(example, keyboard, window):
    findings = example.panels["Overview"].findings
    findings.more.setFocus()
    findings.more.hide()
    assert window.ring.isHidden() and not example.isAncestorOf(QApplication.focusWidget())


@pytest.mark.parametrize("tab", ["Scores", "Robustness"])
def test_the_page_scrolls_after_the_cursor_of_a_tall_chart(example, keyboard, window, settle, tab):
    panel = example.show_tab(tab)
    painted(window, settle)
    view = (panel.accuracy if tab == "Scores" else panel.maps.cards[0]).view
    last = len(view.chart.rows) - 1
    keyboard.tab_to(body := view.body)
    for row, keys in ((0, ()), (last, ["Down"] * last)):
        keyboard.press(*keys)
        cell = in_window(body.viewport(), body.spot((row, 0)).box.toRect())
        assert in_window(panel.area).contains(cell)


def test_enter_on_a_section_goes_to_it_and_the_arrows_scroll_its_text(
    example, keyboard, window, settle
):
    keyboard.press("Ctrl+7")
    page = window.page
    keyboard.tab_to(page.list)
    keyboard.press("End", "Return")
    painted(window, settle)
    bar = page.preview.area.verticalScrollBar()
    before = bar.value()
    keyboard.press("Up")
    assert page.preview.parts[-1].hasFocus() and 0 < bar.value() < before


def test_enter_chooses_the_step_that_the_gallery_replaces(keyboard, window):
    keyboard.press("Ctrl+2")
    page = window.page
    keyboard.tab_to(page.chain.editors[0].slider)
    keyboard.press("Return")
    keyboard.tab_to(page.gallery)
    keyboard.press("Home", "Right", "Return")
    assert str(page.chain.condition) == "shot-noise@5+gaussian-noise=60"
