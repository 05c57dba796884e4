"""A grid that scrolls any number of images, because it only ever looks at those in view."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from robustlab.images import Image

from ..overrides import guarded
from ..theme import GAP, theme
from .controls import PRESSES
from .pictures import draw_image
from .text import tooltip, write


@guarded
class Thumbnails(QAbstractScrollArea):
    """Not a QListView, which would call into Python for every item whenever it is laid out."""

    selected = Signal(int)
    """The user moved to this place."""
    activated = Signal(int)
    """The user clicked it, or pressed Enter on it."""

    def __init__(self, name: str, empty: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setAutoFillBackground(False)
        self._empty = empty
        self._side = self._width = 56
        self._across = 1
        self.count = 0
        self.current: int | None = None

    def show_images(
        self,
        count: int,
        image: Callable[[int], Image],
        caption: Callable[[int], str],
        explanation: Callable[[int], str],
    ) -> None:
        """Each function is given a place in the grid."""
        self.count, self._image, self._caption, self._tip = count, image, caption, explanation
        if self.current is not None and self.current >= count:
            self.current = None
        self._fit_scroll_bar()

    def clear(self) -> None:
        self.count, self.current = 0, None
        self._fit_scroll_bar()

    def set_cells(self, side: int, captions: Sequence[str] = (), across: int = 1) -> None:
        """Images are `side` pixels tall and `across` times as wide, with room for `captions`."""
        self._side, self._across = side, across
        widths = map(self.fontMetrics().horizontalAdvance, captions)
        self._width = min(3 * side, max([side * across, *widths]))
        self._fit_scroll_bar()

    def set_current(self, place: int | None) -> None:
        self.current = place
        if place is not None:
            cell, bar = self.cell(place), self.verticalScrollBar()
            below = max(0, cell.bottom() - self.viewport().height())
            bar.setValue(bar.value() + (cell.top() if cell.top() < 0 else below))
        self.viewport().update()

    def cell(self, place: int) -> QRect:
        """In the viewport's coordinates."""
        row, column = divmod(place, self._columns)
        width = self.viewport().width() // self._columns
        top = row * self._row_height - self.verticalScrollBar().value()
        return QRect(column * width, top, width, self._row_height)

    def sizeHint(self) -> QSize:
        return QSize(self._width, self._row_height)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            if not self.count:
                write(painter, self.viewport().rect(), self._empty, theme().colours.muted)
            for place in self._in_view():
                cell = self.cell(place)
                if place == self.current:
                    self._draw_selection(painter, cell)
                self._draw_cell(painter, cell, place)

    def _draw_cell(self, painter: QPainter, cell: QRect, place: int) -> None:
        colours, margin = theme().colours, (cell.width() - self._side * self._across) // 2
        box = QRect(cell.left(), cell.top() + GAP // 2, cell.width(), self._side)
        draw_image(painter, box.adjusted(margin, 0, -margin, 0), self._image(place))
        under = QRect(
            box.left() + 2, box.bottom() + 2, box.width() - 4, self.fontMetrics().height()
        )
        colour = colours.text if place == self.current else colours.muted
        write(painter, under, self._caption(place), colour)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll_bar()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = self._place_at(event.position().toPoint())
        if place is not None and event.button() == Qt.MouseButton.LeftButton:
            self._select(place)
            self.activated.emit(place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        page = self._columns * max(1, self.viewport().height() // self._row_height)
        moves: dict[int, int] = {
            Qt.Key.Key_Left: -1,
            Qt.Key.Key_Right: 1,
            Qt.Key.Key_Up: -self._columns,
            Qt.Key.Key_Down: self._columns,
            Qt.Key.Key_PageUp: -page,
            Qt.Key.Key_PageDown: page,
            Qt.Key.Key_Home: -self.count,
            Qt.Key.Key_End: self.count,
        }
        if self.count and event.key() in moves:
            wanted = 0 if self.current is None else self.current + moves[event.key()]
            self._select(min(max(wanted, 0), self.count - 1))
        elif event.key() in PRESSES and self.current is not None:
            self.activated.emit(self.current)
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (place := self._place_at(event.pos())) is not None:
            text = tooltip(self._tip(place))
            QToolTip.showText(event.globalPos(), text, self.viewport(), self.cell(place))
            return True
        return super().viewportEvent(event)

    @property
    def _columns(self) -> int:
        return max(1, self.viewport().width() // (self._width + GAP))

    @property
    def _row_height(self) -> int:
        return self._side + self.fontMetrics().height() + GAP

    def _in_view(self) -> range:
        top = self.verticalScrollBar().value()
        first, last = top // self._row_height, (top + self.viewport().height()) // self._row_height
        return range(first * self._columns, min(self.count, (last + 1) * self._columns))

    def _place_at(self, point: QPoint) -> int | None:
        return next((place for place in self._in_view() if self.cell(place).contains(point)), None)

    def _select(self, place: int) -> None:
        self.set_current(place)
        self.selected.emit(place)

    def _fit_scroll_bar(self) -> None:
        bar, height = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(0, -(-self.count // self._columns) * self._row_height - height))
        bar.setEnabled(bar.maximum() > 0)
        bar.setPageStep(height)
        bar.setSingleStep(self._row_height // 3)
        self.viewport().update()

    def _draw_selection(self, painter: QPainter, cell: QRect) -> None:
        colours = theme().colours
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(colours.accent if self.hasFocus() else colours.accent_soft)))
        painter.setBrush(QColor(colours.accent_soft))
        painter.drawRoundedRect(cell.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
