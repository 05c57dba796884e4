"""Bringing a run on to a result page, and pointing at its charts."""

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from tests.ui.driving import click, visit

TWO_MODELS = ("naive-bayes", "nearest-neighbours")


def opened(window, run, page, settle):
    window.state.runs.open(run.folder)
    settle()
    shown = visit(window, page)
    painted(window, settle)
    return shown


def painted(window, settle):
    """Wait for what is only fetched once it has been painted."""
    for _ in range(3):
        window.grab()
        settle()


def point_at(view, place):
    point = view.body.spot(place).box.center().toPoint()
    QTest.mouseMove(view.body.viewport(), point)
    return point


def click_on(view, place):
    click(view.body.viewport(), point_at(view, place))


def sticking_out(page):
    """The widgets that reach sideways beyond their parent, and so are clipped."""
    return [
        widget
        for widget in page.findChildren(QWidget)
        if widget.isVisible()
        and not widget.isWindow()
        and (widget.x() < 0 or widget.geometry().right() >= widget.parentWidget().width())
    ]
