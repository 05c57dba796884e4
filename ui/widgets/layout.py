"""Rows and columns on the spacing grid."""

from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from ..overrides import guarded
from ..theme import GAP

STRETCH = None
Part = QWidget | QLayout | None
"""`STRETCH` takes up the spare room."""

Margin = int | tuple[int, int, int, int]
"""All round, or left, top, right and bottom."""
Growth = Part | tuple[int, ...]
"""The part that takes the spare room, or a weight for each part."""


def row(*parts: Part, gap: int = GAP, margin: Margin = 0, grow: Growth = None) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, gap, margin, grow)


def column(*parts: Part, gap: int = GAP, margin: Margin = 0, grow: Growth = None) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, gap, margin, grow)


def _filled[Box: QBoxLayout](
    box: Box, parts: tuple[Part, ...], gap: int, margin: Margin, grow: Growth
) -> Box:
    box.setSpacing(gap)
    box.setContentsMargins(*((margin,) * 4 if isinstance(margin, int) else margin))
    return add(box, *parts, grow=grow)


def add[Box: QBoxLayout](box: Box, *parts: Part, grow: Growth = None) -> Box:
    weights = grow if isinstance(grow, tuple) else [int(part is grow) for part in parts]
    for part, weight in zip(parts, weights, strict=True):
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part, weight)
        else:
            box.addWidget(part, weight)
    return box


def form(*fields: tuple[str, QWidget]) -> QGridLayout:
    """Each field beside its label, which is also what a screen reader calls it."""
    grid = QGridLayout()
    grid.setSpacing(GAP)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setColumnStretch(1, 1)
    for place, (label, field) in enumerate(fields):
        field.setAccessibleName(field.accessibleName() or label)
        grid.addWidget(QLabel(label), place, 0)
        grid.addWidget(field, place, 1)
    return grid


def panel(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def stacked(*widgets: QWidget) -> QStackedWidget:
    stack = QStackedWidget()
    for widget in widgets:
        stack.addWidget(widget)
    return stack


@guarded
class _ScrollArea(QScrollArea):
    def focusNextPrevChild(self, forwards: bool) -> bool:
        # QScrollArea would centre a tall chart, and so hide its start.
        return QWidget.focusNextPrevChild(self, forwards)


def scrolled(layout: QLayout) -> QScrollArea:
    """`layout` in a see-through area that scrolls up and down when it must."""
    content = panel(layout)
    content.setProperty("role", "scrolled")
    area = _ScrollArea()
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def scroll_into_view(widget: QWidget, part: QRect | None = None) -> None:
    """Of what is too tall to be seen whole, the top."""
    part, area = widget.rect() if part is None else part, widget.parentWidget()
    while area and not isinstance(area, QScrollArea):
        area = area.parentWidget()
    if (
        isinstance(area, QScrollArea)
        and (content := area.widget())
        and content.isAncestorOf(widget)
    ):
        for corner in (part.bottomLeft(), part.topLeft()):
            area.ensureVisible(0, widget.mapTo(content, corner).y(), 0, 2 * GAP)


def clear(layout: QLayout) -> None:
    """Remove and delete everything in `layout`."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def lay_out_now(widget: QWidget | None) -> None:
    """Qt passes a new size up one parent at a time, and would paint the steps in between."""
    while widget is not None:
        QApplication.sendEvent(widget, QEvent(QEvent.Type.LayoutRequest))
        widget = widget.parentWidget()
