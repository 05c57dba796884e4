"""Where Tab takes the keyboard's focus, and the ring that shows it."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QLayout,
    QStackedWidget,
    QTabBar,
    QWidget,
)

from ..overrides import guarded
from ..theme import theme
from ..widgets.layout import scroll_into_view

_DIRECT = Qt.FindChildOption.FindDirectChildrenOnly
_UNPLACED = 1_000_000
_RING_ROOM = 3


@guarded
class FocusRing(QWidget):
    """Lies over the window, from a press of Tab until the mouse is used."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        # A widget is not told when a parent of it scrolls or moves.
        self._watch = QTimer(self, interval=30)
        self._watch.timeout.connect(self._follow)

    @property
    def is_on(self) -> bool:
        return self._watch.isActive()

    def turn_on(self) -> None:
        self._watch.start()
        self.raise_()
        self._follow()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme().colours.accent), 2))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 7, 7)

    def _follow(self) -> None:
        if QApplication.mouseButtons():
            self._watch.stop()
        focus, box = self.window().focusWidget(), QRect()
        if self.is_on and focus and focus.hasFocus() and not isinstance(focus, QStackedWidget):
            box = _shown_part(focus)
        self.setGeometry(box.adjusted(-_RING_ROOM, -_RING_ROOM, _RING_ROOM, _RING_ROOM))
        self.setVisible(not box.isEmpty())


def move_focus(root: QWidget, *, forwards: bool) -> None:
    """As the layout goes. Qt's own order is that of creation, and pages are built piecemeal."""
    current = root.focusWidget()
    stops = [each for each in _in_order(root, current) if each is current or _is_stop(each)]
    place = stops.index(current) if current in stops else -1
    reasons = Qt.FocusReason
    reason = reasons.TabFocusReason if forwards else reasons.BacktabFocusReason
    if stops:
        stop = stops[(place + (1 if forwards else -1)) % len(stops)]
        scroll_into_view(stop)
        stop.setFocus(reason)


def _shown_part(widget: QWidget) -> QRect:
    """In the window's coordinates."""
    box = widget.rect()
    if isinstance(widget, QTabBar):
        box = widget.tabRect(widget.currentIndex()).adjusted(-2, 2, -14, -8)
    while not widget.isWindow() and (parent := widget.parentWidget()):
        box, widget = box.translated(widget.pos()) & parent.rect(), parent
    return box


def _is_stop(widget: QWidget) -> bool:
    # Of buttons that exclude each other, Tab reaches the chosen one and the arrows the rest.
    if isinstance(widget, QAbstractButton) and widget.group() and not widget.isChecked():
        return False
    takes_tab = bool(widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value)
    return takes_tab and widget.isVisible() and widget.isEnabled() and not widget.focusProxy()


def _in_order(widget: QWidget, current: QWidget | None) -> Iterator[QWidget]:
    """What is in view, and `current` even if it has just been hidden."""
    yield widget
    shown = [
        child
        for child in widget.findChildren(QWidget, options=_DIRECT)
        if not child.isWindow() and (child.isVisible() or (current and child.isAncestorOf(current)))
    ]
    for child in sorted(shown, key=lambda child: _place(child, widget) or (_UNPLACED, child.y())):
        yield from _in_order(child, current)


def _place(child: QWidget, owner: QObject) -> tuple[int, ...]:
    """Its index in each of the layouts around it, from the outermost in."""
    # Not through `itemAt`, whose Python wrappers can outlive the items.
    for layout in owner.findChildren(QLayout, options=_DIRECT):
        own = (index,) if (index := layout.indexOf(child)) >= 0 else _place(child, layout)
        if own:
            return (owner.indexOf(layout), *own) if isinstance(owner, QLayout) else own
    return ()
