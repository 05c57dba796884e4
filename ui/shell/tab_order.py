"""Tab follows the layout. Qt's own order is that of creation, and pages are built piecemeal."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QAbstractButton, QLayout, QWidget

_DIRECT = Qt.FindChildOption.FindDirectChildrenOnly
_UNPLACED = 1_000_000


def move_focus(root: QWidget, *, forwards: bool) -> None:
    current = root.focusWidget()
    stops = [widget for widget in _in_order(root) if widget is current or _is_stop(widget)]
    place = stops.index(current) if current in stops else -1
    reasons = Qt.FocusReason
    reason = reasons.TabFocusReason if forwards else reasons.BacktabFocusReason
    if stops:
        stops[(place + (1 if forwards else -1)) % len(stops)].setFocus(reason)


def _is_stop(widget: QWidget) -> bool:
    # Of buttons that exclude each other, Tab reaches the chosen one and the arrows the rest.
    if isinstance(widget, QAbstractButton) and widget.group() and not widget.isChecked():
        return False
    takes_tab = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
    return bool(takes_tab) and widget.isEnabled() and widget.focusProxy() is None


def _in_order(widget: QWidget) -> Iterator[QWidget]:
    yield widget
    children = widget.findChildren(QWidget, options=_DIRECT)
    shown = [child for child in children if child.isVisible() and not child.isWindow()]
    for child in sorted(shown, key=lambda child: _place(child, widget) or (_UNPLACED, child.y())):
        yield from _in_order(child)


def _place(child: QWidget, owner: QObject) -> tuple[int, ...]:
    """Its index in each of the layouts around it, from the outermost in."""
    # Not through `itemAt`, whose Python wrappers can outlive the items.
    for layout in owner.findChildren(QLayout, options=_DIRECT):
        own = (index,) if (index := layout.indexOf(child)) >= 0 else _place(child, layout)
        if own:
            return (owner.indexOf(layout), *own) if isinstance(owner, QLayout) else own
    return ()
