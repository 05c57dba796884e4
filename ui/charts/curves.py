"""Lines with bands and markers, on square axes or round a circle."""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QSizeF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem

from robustlab.report.charts import Axis, Curve, Curves, Numbers

from ..widgets.text import write
from .drawing import Drawing
from .marks import SYMBOLS, Place, Spot, around, faint

_REACH = 24
"""How many pixels from a point the pointer still picks it."""


class CurvesDrawing(Drawing):
    cursor_radius = 7.5

    def __init__(self, chart: Curves, font: QFont, size: QSizeF) -> None:
        self.chart = chart
        self.places = len(chart.curves), max((len(c.x) for c in chart.curves), default=0)
        super().__init__(font, size, *self._axes(font, size), aspect=int(chart.polar))

    def _axes(self, font: QFont, size: QSizeF) -> tuple[Axis, Axis]:
        return self.chart.x, self.chart.y

    def _plane(self, x: ArrayLike, y: ArrayLike) -> tuple[Numbers, Numbers]:
        return np.asarray(x, float), np.asarray(y, float)

    def _point(self, x: float, y: float) -> QPointF:
        return self.pixel(*map(float, self._plane(x, y)))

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
                pen = self.stroke(colours.colour(curve.style), 1.8, curve.style.line)
                yield self._line(curve.x, curve.y, pen)
        markers = [marker for curve in chart.curves for marker in self._markers(curve)]
        yield pg.ScatterPlotItem(markers, antialias=True, useCache=False)

    def _line(self, x: ArrayLike, y: ArrayLike, pen: QPen) -> pg.PlotCurveItem:
        return pg.PlotCurveItem(*self._plane(x, y), pen=pen, antialias=True, connect="finite")

    def _between(
        self, x: Numbers, low: Numbers, high: Numbers, colour: str, opacity: float
    ) -> QGraphicsItem:
        corners = self._plane(np.append(x, x[::-1]), np.append(low, high[::-1]))
        polygon = QGraphicsPathItem(pg.arrayToQPath(*corners))
        polygon.setPen(Qt.PenStyle.NoPen)
        polygon.setBrush(faint(colour, opacity))
        return polygon

    def _markers(self, curve: Curve) -> Iterator[dict[str, object]]:
        if curve.style.marker:
            colour, (symbol, size) = self.palette.colour(curve.style), SYMBOLS[curve.style.marker]
            look = {"symbol": symbol, "size": size, "pen": self.stroke(colour, 1.3)}
            for x, y, hollow in zip_longest(*self._plane(curve.x, curve.y), curve.hollow):
                yield look | {"pos": (x, y), "brush": self.palette.background if hollow else colour}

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
        return Spot.of(curve, at, around(self._point(curve.x[at], curve.y[at]), 15, 15))


class PolarDrawing(CurvesDrawing):
    """A circle of radius 1 on bare axes, whose grid is made of items."""

    def _axes(self, font: QFont, size: QSizeF) -> tuple[Axis, Axis]:
        line = QFontMetricsF(font).height()
        diameter = max(min(size.width() - 5 * line, size.height() - 4.5 * line), 1)
        reach = 1 + 2.5 * line / diameter  # Leaves room for the angles.
        title = f"{self.chart.x.title} · outwards: {self.chart.y.title}"
        return Axis(title, -reach, reach, ()), Axis("", -reach, reach, ())

    def _plane(self, x: ArrayLike, y: ArrayLike) -> tuple[Numbers, Numbers]:
        radius = (np.asarray(y) - self.chart.y.low) / (self.chart.y.high - self.chart.y.low)
        return -radius * np.sin(np.radians(x)), radius * np.cos(np.radians(x))

    def items(self) -> Iterator[QGraphicsItem]:
        x, y = self.chart.x, self.chart.y
        rings = [
            (angle, tick.position) for tick in y.ticks for angle in (*range(0, 361, 5), np.nan)
        ]
        spokes = [(tick.position, level) for tick in x.ticks for level in (y.low, y.high, np.nan)]
        angles, levels = np.transpose(rings + spokes)
        yield self._line(angles, levels, self.stroke(self.palette.grid))
        yield from super().items()

    def annotate(self, painter: QPainter) -> None:
        for tick in self.chart.x.ticks:
            spoke = QLineF(self.pixel(0, 0), self._point(tick.position, self.chart.y.high))
            spoke.setLength(spoke.length() + 0.7 * self.line * (1 + abs(spoke.unitVector().dx())))
            box = around(spoke.p2(), 4 * self.line, self.line)
            write(painter, box, tick.label, self.palette.muted)
        for tick in self.chart.y.ticks:
            centre = self._point(-22.5, tick.position)
            box = around(centre, self.widest([tick.label]) + 2, self.line - 3)
            painter.fillRect(box, faint(self.palette.background, 0.7))
            write(painter, box, tick.label, self.palette.muted)
