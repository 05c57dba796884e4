"""Bars with whiskers, side by side in their categories."""

from collections.abc import Iterator

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QGraphicsItem

from robustlab.report.charts import Bars

from ..widgets.text import LEFT, write
from .axes import CategoryAxis
from .drawing import Drawing
from .marks import Place, Spot, around

_FILLED = 0.78
"""The fraction of a category that its bars take."""


class BarsDrawing(Drawing):
    def __init__(self, chart: Bars, font: QFont, size: QSizeF) -> None:
        names = CategoryAxis.of(chart.category_title, chart.categories)
        x, y = (chart.axis, names) if chart.horizontal else (names, chart.axis)
        super().__init__(font, size, x, y)
        self.chart = chart
        self.places = len(chart.series), len(chart.categories)
        self._thickness = _FILLED / max(len(chart.series), 1)

    def items(self) -> Iterator[QGraphicsItem]:
        across, along = ("y", "x") if self.chart.horizontal else ("x", "y")
        for row, series in enumerate(self.chart.series):
            known = np.isfinite(series.values)
            if not known.any():
                continue
            starts = self._start(row) + np.flatnonzero(known)
            edges = {
                f"{across}0": starts + 0.04 * self._thickness,
                f"{across}1": starts + 0.96 * self._thickness,
                f"{along}0": self.chart.axis.low,
                f"{along}1": series.values[known],
            }
            colour = self.palette.colour(series.style)
            yield pg.BarGraphItem(**edges, brush=colour, pen=self.stroke(colour, line=None))
            if series.whiskers:
                ends = {
                    across: (starts + self._thickness / 2).repeat(2),
                    along: np.column_stack(series.whiskers)[known].ravel(),
                }
                yield pg.PlotCurveItem(**ends, connect="pairs", pen=self.stroke(self.palette.muted))

    def annotate(self, painter: QPainter) -> None:
        room = self._box(0, self._thickness, 0, 0)
        texts = [text for series in self.chart.series for text in series.texts]
        if self.chart.horizontal:
            has_room = room.height() >= 0.8 * self.line
        else:
            has_room = room.width() >= self.widest(texts) + 1
        for row, series in enumerate(self.chart.series if has_room else ()):
            tips = series.whiskers[1] if series.whiskers else series.values
            for column, (text, tip) in enumerate(zip(series.texts, tips, strict=False)):
                if not np.isfinite(tip):
                    continue
                start = self._start(row) + column
                end = self._box(start, start + self._thickness, tip, tip).center()
                if self.chart.horizontal:
                    box = QRectF(end.x() + 4, end.y() - self.line / 2, 6 * self.line, self.line)
                    write(painter, box, text, self.palette.text, LEFT)
                else:
                    box = around(end - QPointF(0, self.line / 2), room.width(), self.line)
                    write(painter, box, text, self.palette.text)

    def place_at(self, point: QPointF) -> Place | None:
        if (units := self.units_at(point)) is None:
            return None
        column, within = divmod(units.y() if self.chart.horizontal else units.x(), 1)
        row = int((within - self._start(0)) // self._thickness)
        return min(max(row, 0), self.places[0] - 1), min(int(column), self.places[1] - 1)

    def spot(self, place: Place) -> Spot | None:
        series, at = self.chart.series[place[0]], place[1]
        if not np.isfinite(series.values[at]):
            return None
        start = self._start(place[0]) + at
        bar = self._box(start, start + self._thickness, self.chart.axis.low, series.values[at])
        return Spot.of(series, at, bar.adjusted(-1, -1, 1, 1))

    def _start(self, row: int) -> float:
        return (1 - _FILLED) / 2 + row * self._thickness

    def _box(self, start: float, stop: float, low: float, high: float) -> QRectF:
        if self.chart.horizontal:
            return QRectF(self.pixel(low, start), self.pixel(high, stop)).normalized()
        return QRectF(self.pixel(start, low), self.pixel(stop, high)).normalized()
