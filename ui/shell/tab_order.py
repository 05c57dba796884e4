"""Tab follows the layout. Qt's own order is that of creation, and pages are built piecemeal."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QLayout, QWidget


def move_focus(root: QWidget, *, forwards: bool) -> None:
    current = root.focusWidget()
    stops = [widget for widget in _in_order(root) if widget is current or _is_stop(widget)]
    place = stops.index(current) if current in stops else -1
    reasons = Qt.FocusReason
    reason = reasons.TabFocusReason if forwards else reasons.BacktabFocusReason
    stops[(place + (1 if forwards else -1)) % len(stops)].setFocus(reason)


def _is_stop(widget: QWidget) -> bool:
    # Of buttons that exclude each other, Tab reaches the chosen one and the arrows the rest.
    if isinstance(widget, QAbstractButton) and widget.group() and not widget.isChecked():
        return False
    takes_tab = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
    return bool(takes_tab) and widget.isEnabled() and widget.focusProxy() is None


def _in_order(widget: QWidget) -> Iterator[QWidget]:
    yield widget
    children = widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    ordered = [*_laid_out(widget.layout()), *sorted(children, key=QWidget.y)]
    for child in dict.fromkeys(ordered):
        if child.isVisible() and not child.isWindow():
            yield from _in_order(child)


def _laid_out(layout: QLayout | None) -> Iterator[QWidget]:
    for place in range(layout.count() if layout else 0):
        if layout and (item := layout.itemAt(place)):
            widget = item.widget()
            yield from [widget] if widget else _laid_out(item.layout())
