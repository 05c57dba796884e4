"""Heat maps, with each cell's number where there is room for it."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter
from PySide6.QtWidgets import QGraphicsItem

from robustlab.report.charts import HeatMap
from robustlab.report.themes import ink_on

from ..widgets.text import CENTRE, write
from .axes import CategoryAxis
from .drawing import Drawing
from .marks import Place, Spot, pen, resized

# Numbers shrink to this fraction of the labels' size, and then of their width, or are left out.
_SMALLEST_TEXT = 0.75
_NARROWEST_TEXT = 0.7
# Spare width goes to the cells of a square map, up to this ratio, so that longer numbers fit.
_WIDEST_SQUARE = 1.25
# With more rows, the axis below may be out of view, so short column names stand above too.
_MANY_ROWS = 12


class MapDrawing(Drawing):
    def __init__(self, chart: HeatMap, font: QFont, size: QSizeF) -> None:
        columns = CategoryAxis.of(chart.column_title, chart.columns)
        rows = CategoryAxis.of(chart.row_title, chart.rows)
        self.lines_above = int(len(chart.rows) > _MANY_ROWS and len(chart.columns) <= 5)
        super().__init__(font, size, columns, rows, _WIDEST_SQUARE * chart.square)
        self.chart = chart
        self.places = len(chart.rows), len(chart.columns)
        self._colours = self.palette.paint(chart.shades, chart.scales)

    def items(self) -> Iterator[QGraphicsItem]:
        if all(self.places):
            yield pg.ImageItem(self._colours, axisOrder="row-major", autoLevels=False)

    def annotate(self, painter: QPainter) -> None:
        cell = self._cell((0, 0))
        if self.lines_above:
            self._paint_headings(painter, cell)
        if min(cell.width(), cell.height()) >= 8:
            painter.setPen(pen(self.palette.background))
            rows, columns = self.places
            gaps = [QLineF(0, row, columns, row) for row in range(1, rows)]
            gaps += [QLineF(column, 0, column, rows) for column in range(1, columns)]
            painter.drawLines([self.transform.map(gap).toLine() for gap in gaps])
        if cell.height() >= _SMALLEST_TEXT * self.line:
            self._paint_numbers(painter, cell)

    def _paint_headings(self, painter: QPainter, cell: QRectF) -> None:
        painter.setFont(self.font)
        box = QRectF(cell.left(), cell.top() - self.line - 2, cell.width(), self.line)
        for column, name in enumerate(self.chart.columns):
            text = f"{self.chart.column_title} {name}" if len(name) == 1 else name
            text = text if self.widest([text]) < cell.width() else name
            write(painter, box.translated(column * cell.width(), 0), text, self.palette.muted)

    def _paint_numbers(self, painter: QPainter, cell: QRectF) -> None:
        texts = {at: text for at in np.ndindex(self.places) if (text := self.chart.text(*at))}
        widest = self.widest(texts.values()) or 1
        room = cell.width() - 3
        if room / widest < _SMALLEST_TEXT * _NARROWEST_TEXT:
            return
        fit = min(
            max(room / widest, _SMALLEST_TEXT),
            cell.height() / self.line,
            1.1 if cell.height() > 1.5 * self.line else 0.95,
        )
        font, flags = resized(self.font, fit), CENTRE | Qt.TextFlag.TextDontClip
        advance = QFontMetricsF(font).horizontalAdvance
        for place, text in texts.items():
            font.setStretch(min(round(100 * (room + 1) / advance(text)), 100))
            painter.setFont(font)
            painter.setPen(_ink(self._colours[place].tobytes()))
            painter.drawText(self._cell(place).translated(0.5, 0.5), flags, text)

    def place_at(self, point: QPointF) -> Place | None:
        if (units := self.units_at(point)) is None:
            return None
        return min(int(units.y()), self.places[0] - 1), min(int(units.x()), self.places[1] - 1)

    def spot(self, place: Place) -> Spot:
        return Spot(self._cell(place), self.chart.tooltip(*place), self.chart.selection(*place))

    def _cell(self, place: Place) -> QRectF:
        return self.transform.mapRect(QRectF(place[1], place[0], 1, 1))


@cache
def _ink(colour: bytes) -> QColor:
    return QColor(ink_on(np.frombuffer(colour, np.uint8)))
