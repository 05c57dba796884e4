"""Tables whose cells carry a marker, a tint and an interval."""

from collections.abc import Iterable
from itertools import product
from operator import attrgetter

from PySide6.QtCore import QEvent, QModelIndex, QPoint, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QStandardItem,
    QStandardItemModel,
)
from PySide6.QtWidgets import QHeaderView, QTableView

from robustlab.report.charts import SEEN_MARK, Cell, Table

from ..overrides import guarded
from ..theme import GAP
from ..widgets.controls import PRESSES
from ..widgets.layout import scroll_into_view
from ..widgets.text import LEFT, RIGHT, tooltip, write
from .marks import MARKER_ROOM, Place, Spot, cursor_over, palette, pen, resized, write_marked

_ROOT = QModelIndex()
_NARROWEST_NAME = 10
"""In heights of a line."""
_MOST_ROWS_UNSCROLLED = 40


@guarded
class TableView(QTableView):
    """When the columns would not fit side by side, intervals go under their numbers."""

    chosen = Signal(object)
    pointed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._table = Table(title="", header=(), rows=())
        self._cells = QStandardItemModel(self)
        self._place: Place | None = None
        self._sizes: list[tuple[float, float, float]] = []
        self._stacked = False
        self._fonts = resized(self.font()), resized(self.font(), bold=True)
        self._small = resized(self.font(), 0.85)
        self.setHorizontalHeader(_Header(self))
        self.setModel(self._cells)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(0)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setShowGrid(False)
        self.setMouseTracking(True)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(self._press)

    def set_chart(self, table: Table) -> None:
        self._table, self._place = table, None
        self._cells.clear()
        for column, heading in enumerate(table.header):
            self._cells.setHorizontalHeaderItem(column, _item(heading))
        for cells in table.rows:
            self._cells.appendRow([*map(_item, cells)])
        self._sizes = [
            (
                self._measure(self._fonts[0], [heading]),
                self._measure(self._fonts[1], cells),
                self._measure(self._small, [cell for cell in cells if not cell.style], "detail"),
            )
            for heading, *cells in zip(table.header, *table.rows, strict=True)
        ]
        self._size_columns()

    def spot(self, place: Place | None) -> Spot | None:
        if place is None:
            return None
        cell = self._table.rows[place[0]][place[1]]
        box = QRectF(self.visualRect(self._cells.index(*place)))
        return Spot(box, cell.tooltip, cell.selection)

    def natural_height(self) -> int:
        rows = min(self._cells.rowCount(), _MOST_ROWS_UNSCROLLED)
        is_wide = self.horizontalHeader().length() > self.width()
        scroll_bar = self.horizontalScrollBar().sizeHint().height() if is_wide else 0
        header = self.horizontalHeader().sizeHint().height()
        return header + rows * self.verticalHeader().defaultSectionSize() + scroll_bar

    def sizeHint(self) -> QSize:
        return QSize(160, 80)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_columns()
        super().resizeEvent(event)

    def indexAt(self, point: QPoint, /) -> QModelIndex:
        index = super().indexAt(point)
        return index.siblingAtColumn(0) if point.x() < self.columnWidth(0) else index

    def paintEvent(self, event: QPaintEvent) -> None:
        rows = _in_view(self.verticalHeader(), self.viewport().height())
        columns = _in_view(self.horizontalHeader(), self.viewport().width())
        with QPainter(self.viewport()) as painter:
            # The first column names the rows, so it stays while the others scroll under it.
            for place in product(rows, sorted({0, *columns}, reverse=True)):
                box = QRectF(self.visualRect(self._cells.index(*place)))
                box.moveLeft(box.left() if place[1] else 0)
                self._draw_cell(painter, box, place)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self.indexAt(event.position().toPoint()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(_ROOT)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.viewport().update()
        self.horizontalHeader().viewport().update()
        self._point_at(_ROOT)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in PRESSES:
            self._press(self.currentIndex())
        elif event.text():
            # Copying and letters are the chart's, not a search among the cells.
            event.ignore()
        else:
            super().keyPressEvent(event)
            scroll_into_view(self.viewport(), self.visualRect(self.currentIndex()))
            self._point_at(self.currentIndex())

    def draw_heading(self, painter: QPainter, box: QRectF, column: int) -> None:
        cell, colours = self._table.header[column], palette()
        self._rule(painter, box, colours.background)
        inner = box.adjusted(GAP, 0, -GAP, 0)
        if column >= self._table.label_columns:
            inner.setLeft(max(inner.left(), inner.center().x() - self._sizes[column][0] / 2))
        painter.setFont(self._fonts[0])
        colour = colours.text if cell.style else colours.muted
        write_marked(painter, inner, cell.text, colour, cell.style)

    def _draw_cell(self, painter: QPainter, box: QRectF, place: Place) -> None:
        table, colours = self._table, palette()
        cell = table.rows[place[0]][place[1]]
        self._rule(painter, box, colours.tint(cell.shade or 0))
        painter.setFont(self._fonts[cell.strong])
        inner = box.adjusted(GAP, 0, -GAP, 0)
        if place[1] < table.label_columns:
            write_marked(painter, inner, cell.text, colours.text, cell.style)
        else:
            self._draw_number(painter, inner, cell, place[1])
        is_current = self.hasFocus() and self.currentIndex() == self._cells.index(*place)
        if is_current or (place == self._place and cell.selection):
            painter.setPen(pen(colours.text if is_current else colours.muted))
            painter.drawRect(box.adjusted(0, 0, -1, -1))

    def _draw_number(self, painter: QPainter, box: QRectF, cell: Cell, column: int) -> None:
        _, number, detail = self._sizes[column]
        if self._stacked:
            half = box.height() / 2 - 2
            write(painter, box.adjusted(0, 2, 0, -half * bool(detail)), cell.text, palette().text)
            painter.setFont(self._small)
            write(painter, box.adjusted(0, half, 0, -2), cell.detail, palette().muted)
            return
        left = box.center().x() - (number + (detail and detail + GAP)) / 2
        digits = cell.text.rstrip(SEEN_MARK)
        mark = QFontMetricsF(self._fonts[1]).horizontalAdvance(SEEN_MARK)
        first = QRectF(left - mark, box.top(), number, box.height())
        write(painter, first, digits, palette().text, RIGHT)
        write(painter, first.translated(number, 0), cell.text[len(digits) :], palette().text, LEFT)
        painter.setFont(self._small)
        second = QRectF(left + number + GAP, box.top() + 1, detail, box.height())
        write(painter, second, cell.detail, palette().muted, LEFT)

    def _rule(self, painter: QPainter, box: QRectF, fill: str) -> None:
        painter.fillRect(box, QColor(fill))
        painter.fillRect(box.adjusted(0, box.height() - 1, 0, 0), QColor(palette().grid))

    def _measure(self, font: QFont, cells: Iterable[Cell], part: str = "text") -> float:
        text, advance = attrgetter(part), QFontMetricsF(font).horizontalAdvance
        longest = sorted(cells, key=lambda cell: len(text(cell)))[-8:]
        widths = [advance(text(cell)) + MARKER_ROOM * bool(cell.style) for cell in longest]
        return max(widths, default=0)

    def _size_columns(self) -> None:
        room, line = self.viewport().width(), self.fontMetrics().height()
        beside = [max(head, text + GAP + detail) + 2 * GAP for head, text, detail in self._sizes]
        self._stacked = sum(beside) > room and any(detail for *_, detail in self._sizes)
        widths = [max(each) + 2 * GAP for each in self._sizes] if self._stacked else beside
        if (excess := sum(widths) - room) > 0:
            # Long names give way, as far as they stay readable, before the table scrolls.
            slack = [max(width - _NARROWEST_NAME * line, 0) for width in widths]
            cut = min(excess / (sum(slack) or 1), 1)
            widths = [width - cut * each for width, each in zip(widths, slack, strict=True)]
        spare = max(room - sum(widths), 0) / max(len(widths), 1)
        for column, width in enumerate(widths):
            self.setColumnWidth(column, int(width + spare))
        self.verticalHeader().setDefaultSectionSize(2 * line + 6 if self._stacked else line + 11)

    def _point_at(self, index: QModelIndex) -> None:
        place = (index.row(), index.column()) if index.isValid() else None
        if place != self._place:
            self._place, spot = place, self.spot(place)
            self.viewport().setCursor(cursor_over(spot))
            self.viewport().update()
            self.pointed.emit(spot)

    def _press(self, index: QModelIndex) -> None:
        spot = self.spot((index.row(), index.column()) if index.isValid() else None)
        if spot and spot.selection:
            self.chosen.emit(spot.selection)


def _in_view(header: QHeaderView, length: int) -> range:
    first, last = header.logicalIndexAt(0), header.logicalIndexAt(length - 1)
    return range(max(first, 0), last + 1 if last >= 0 else header.count())


def _item(cell: Cell) -> QStandardItem:
    """What screen readers and tooltips see."""
    item = QStandardItem(f"{cell.text} {cell.detail}".strip())
    item.setToolTip(tooltip(cell.tooltip or cell.text))
    return item


@guarded
class _Header(QHeaderView):
    def __init__(self, view: TableView) -> None:
        super().__init__(Qt.Orientation.Horizontal, view)
        self.setSectionResizeMode(self.ResizeMode.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height() + 12)

    def paintSection(self, painter: QPainter, rect: QRect, column: int) -> None:
        view = self.parent()
        assert isinstance(view, TableView)
        view.draw_heading(painter, QRectF(rect), column)
        if self.offset():
            view.draw_heading(painter, QRectF(0, 0, self.sectionSize(0), rect.height()), 0)
