"""Heat maps, with each cell's number where there is room for it."""

from collections.abc import Iterator

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter
from PySide6.QtWidgets import QGraphicsItem

from robustlab.report.charts import HeatMap
from robustlab.report.themes import ink_on

from .drawing import AxesDrawing, Categories
from .marks import CENTRE, Place, Spot, resized

# Numbers shrink to this share of the labels' size, and then of their width, or are left out.
_SMALLEST_TEXT = 0.75
_NARROWEST_TEXT = 0.7


class MapDrawing(AxesDrawing):
    def __init__(self, chart: HeatMap, font: QFont, size: QSizeF) -> None:
        columns = Categories(chart.column_title, chart.columns)
        rows = Categories(chart.row_title, chart.rows)
        super().__init__(font, size, columns, rows, square=chart.square)
        self.chart = chart
        self.places = len(chart.rows), len(chart.columns)
        self._colours = self.palette.paint(chart.shades, chart.scales)

    def items(self) -> Iterator[QGraphicsItem]:
        if all(self.places):
            yield pg.ImageItem(self._colours, axisOrder="row-major", autoLevels=False)

    def paint_in_front(self, painter: QPainter) -> None:
        cell, area = self._cell((0, 0)), self.area
        if min(cell.width(), cell.height()) >= 8:
            gap = QColor(self.palette.background)
            for row in range(1, self.places[0]):
                painter.fillRect(
                    QRectF(area.left(), self.pixel(0, row).y() - 0.4, area.width(), 1), gap
                )
            for column in range(1, self.places[1]):
                painter.fillRect(
                    QRectF(self.pixel(column, 0).x() - 0.4, area.top(), 1, area.height()), gap
                )
        if cell.height() >= _SMALLEST_TEXT * self.line:
            self._paint_numbers(painter, cell)

    def _paint_numbers(self, painter: QPainter, cell: QRectF) -> None:
        texts = {at: text for at in np.ndindex(self.places) if (text := self.chart.text(*at))}
        widest = self.widest(sorted(texts.values(), key=len)[-3:]) or 1
        room = cell.width() - 3
        if room / widest < _SMALLEST_TEXT * _NARROWEST_TEXT:
            return
        fit = min(
            max(room / widest, _SMALLEST_TEXT),
            cell.height() / self.line,
            1.1 if cell.height() > 1.5 * self.line else 0.95,
        )
        font = resized(self.font, fit)
        advance = QFontMetricsF(font).horizontalAdvance
        for (row, column), text in texts.items():
            font.setStretch(min(round(100 * (room + 1) / advance(text)), 100))
            painter.setFont(font)
            painter.setPen(QColor(ink_on(self._colours[row, column])))
            box = self._cell((row, column)).translated(0.5, 0.5)
            painter.drawText(box, CENTRE | Qt.TextFlag.TextDontClip, text)

    def place_at(self, point: QPointF) -> Place | None:
        if (units := self.units_at(point)) is None or not all(self.places):
            return None
        return min(int(units.y()), self.places[0] - 1), min(int(units.x()), self.places[1] - 1)

    def spot(self, place: Place) -> Spot:
        return Spot(self._cell(place), self.chart.tooltip(*place), self.chart.selection(*place))

    def _cell(self, place: Place) -> QRectF:
        return self.transform.mapRect(QRectF(place[1], place[0], 1, 1))
