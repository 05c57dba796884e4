"""Lines with bands and markers, on square axes or round a circle."""

from collections.abc import Iterator

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QGraphicsItem

from robustlab.report.charts import Curve, Curves, Numbers

from .drawing import AxesDrawing, Drawing, shaded
from .marks import SYMBOLS, Place, Spot, around, faint, pen, write

_REACH = 24
"""How many pixels from a point the pointer still picks it."""


class _Lines(Drawing):
    chart: Curves

    def _plane(self, x: Numbers, y: Numbers) -> tuple[Numbers, Numbers]:
        return x, y

    def _take(self, chart: Curves) -> None:
        self.chart = chart
        self.places = len(chart.curves), max((len(c.x) for c in chart.curves), default=0)

    def items(self) -> Iterator[QGraphicsItem]:
        chart, colours = self.chart, self.palette
        for span in chart.spans:
            x = np.linspace(span.start, span.stop, 90)
            ends = np.interp((span.bottom, span.top), (0, 1), (chart.y.low, chart.y.high))
            low, high = (np.full(len(x), end) for end in ends)
            yield self._between(x, low, high, colours.colour(span.style), colours.span_opacity)
        for curve in chart.curves:
            if curve.band:
                colour = colours.colour(curve.style)
                yield self._between(curve.x, *curve.band, colour, colours.band_opacity)
        for curve in chart.curves:
            if curve.style.line:
                line = self.stroke(colours.colour(curve.style), 1.8, curve.style.line)
                yield pg.PlotCurveItem(
                    *self._plane(curve.x, curve.y), pen=line, antialias=True, connect="finite"
                )
            yield from self._markers(curve)

    def _between(
        self, x: Numbers, low: Numbers, high: Numbers, colour: str, opacity: float
    ) -> QGraphicsItem:
        corners = self._plane(np.append(x, x[::-1]), np.append(low, high[::-1]))
        return shaded(*corners, faint(colour, opacity))

    def _markers(self, curve: Curve) -> Iterator[QGraphicsItem]:
        if not curve.style.marker or not len(curve.x):
            return
        colour, (name, size) = self.palette.colour(curve.style), SYMBOLS[curve.style.marker]
        fills = [pg.mkBrush(colour), pg.mkBrush(self.palette.background)]
        yield pg.ScatterPlotItem(
            *self._plane(curve.x, curve.y),
            symbol=name,
            size=size,
            pen=self.stroke(colour, 1.3),
            brush=[fills[hollow] for hollow in curve.hollow] or fills[0],
            antialias=True,
            useCache=False,
        )

    def place_at(self, point: QPointF) -> Place | None:
        nearest, found = float(_REACH), None
        to = self.transform
        for row, curve in enumerate(self.chart.curves):
            if not curve.tooltips and not curve.selections:
                continue
            x, y = self._plane(curve.x, curve.y)
            away = np.hypot(x * to.m11() + to.dx() - point.x(), y * to.m22() + to.dy() - point.y())
            column = int(np.nan_to_num(away, nan=np.inf).argmin())
            if away[column] <= nearest:
                nearest, found = away[column], (row, column)
        return found

    def spot(self, place: Place) -> Spot | None:
        curve, at = self.chart.curves[place[0]], place[1]
        if at >= len(curve.x):
            return None
        x, y = self._plane(curve.x, curve.y)
        return Spot(
            around(self.pixel(x[at], y[at]), 15, 15),
            curve.tooltips[at] if curve.tooltips else "",
            curve.selections[at] if curve.selections else None,
        )

    def outline(self, painter: QPainter, box: QRectF) -> None:
        painter.drawEllipse(box)


class CurvesDrawing(_Lines, AxesDrawing):
    def __init__(self, chart: Curves, font: QFont, size: QSizeF) -> None:
        super().__init__(font, size, chart.x, chart.y)
        self._take(chart)


class PolarDrawing(_Lines):
    def __init__(self, chart: Curves, font: QFont, size: QSizeF) -> None:
        super().__init__(font, size)
        self._take(chart)
        self._middle = QPointF(size.width() / 2, size.height() / 2 - self.line / 2)
        self._radius = max(min(size.width() - 6 * self.line, size.height() - 4 * self.line) / 2, 1)
        self.transform.translate(self._middle.x(), self._middle.y())
        self.transform.scale(self._radius, -self._radius)

    def _plane(self, x: Numbers, y: Numbers) -> tuple[Numbers, Numbers]:
        radius = (y - self.chart.y.low) / (self.chart.y.high - self.chart.y.low)
        return -radius * np.sin(np.radians(x)), radius * np.cos(np.radians(x))

    def _towards(self, angle: float, level: float) -> QPointF:
        x, y = self._plane(np.array([angle]), np.array([level]))
        return self.pixel(x[0], y[0])

    def paint_behind(self, painter: QPainter) -> None:
        chart, middle = self.chart, self._middle
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen(self.palette.grid))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for tick in chart.y.ticks:
            radius = QLineF(middle, self._towards(0, tick.position)).length()
            painter.drawEllipse(middle, radius, radius)
        for tick in chart.x.ticks:
            spoke = QLineF(middle, self._towards(tick.position, chart.y.high))
            painter.setPen(pen(self.palette.grid))
            painter.drawLine(spoke)
            spoke.setLength(self._radius + self.line * (0.7 + 0.7 * abs(spoke.dx()) / self._radius))
            box = around(spoke.p2(), 4 * self.line, self.line)
            write(painter, box, tick.label, self.palette.muted)
        below = QRectF(0, self.size.height() - self.line, self.size.width(), self.line)
        write(painter, below, f"{chart.x.title} · outwards: {chart.y.title}", self.palette.muted)

    def paint_in_front(self, painter: QPainter) -> None:
        for tick in self.chart.y.ticks:
            centre = self._towards(-22.5, tick.position)
            box = around(centre, self.widest([tick.label]) + 2, self.line - 3)
            painter.fillRect(box, faint(self.palette.background, 0.7))
            write(painter, box, tick.label, self.palette.muted)
