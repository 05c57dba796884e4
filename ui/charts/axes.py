"""pyqtgraph's axis, showing the ticks of a chart description."""

import html
from collections.abc import Sequence
from typing import Any, Self

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QPainter

from robustlab.report.charts import Axis, Tick

from ..widgets.text import RIGHT, elided
from .marks import palette

_OVERHANG = 400
"""pyqtgraph drops a label that reaches further than this beyond the ends of its axis."""


class CategoryAxis(Axis):
    """An axis of names, the first from 0 to 1, the second from 1 to 2, and so on."""

    @classmethod
    def of(cls, title: str, names: Sequence[str]) -> Self:
        ticks = tuple(Tick(at + 0.5, name) for at, name in enumerate(names))
        return cls(title, 0, max(len(ticks), 1), ticks)


class ChartAxis(pg.AxisItem):
    """Adds rotated labels, which long names need and pyqtgraph lacks. Numbers get grid lines."""

    def __init__(self, side: str) -> None:
        super().__init__(side, pen=pg.mkPen(None))
        self._shown: object = None
        self.enableAutoSIPrefix(False)
        self.setStyle(tickTextOffset=4, hideOverlappingLabels=_OVERHANG)
        self.label.document().setDocumentMargin(0)
        self.setZValue(-1)

    def place(self, axis: Axis, area: QRectF, depth: float, font: QFont, is_rotated: bool) -> None:
        """Along `area`. The title is centred on it, unless that would push it out of the chart."""
        chart, ratio = self.getViewWidget().size(), self.getViewWidget().devicePixelRatioF()
        # pyqtgraph keeps its picture of the axis, which often serves for the next chart too.
        wanted = axis, area, depth, font, is_rotated, chart, ratio, palette()
        if wanted == self._shown:
            return
        self._shown, self._is_rotated = wanted, is_rotated
        is_left, is_named = self.orientation == "left", isinstance(axis, CategoryAxis)
        self.setTicks([[(tick.position, tick.label) for tick in axis.ticks]])
        self.setTickPen(palette().grid, width=ratio)
        self.setTextPen(palette().muted)
        self.label.setFont(font)
        title = elided(axis.title, font, chart.height() if is_left else chart.width())
        self.setLabel(html.escape(title))
        self.setRange(*((axis.high, axis.low) if is_left and is_named else (axis.low, axis.high)))
        across = area.width() if is_left else area.height()
        self.setStyle(tickFont=font, tickLength=-int(across), tickAlpha=0 if is_named else 255)
        length, line = self.label.boundingRect().size().toTuple()
        if is_left:
            self.setWidth(depth)
            self.setGeometry(area.left() - depth, area.top(), depth, area.height())
            self.label.setPos(0, max((area.height() + length) / 2, length - area.top()))
        else:
            self.setHeight(depth)
            self.setGeometry(area.left(), area.bottom(), area.width(), depth)
            start = min((area.width() - length) / 2, chart.width() - area.left() - length)
            self.label.setPos(start, depth - line)

    def drawPicture(self, painter: QPainter, axis: Any, grid: Any, labels: Any) -> None:
        super().drawPicture(painter, axis, grid, () if self._is_rotated else labels)
        painter.rotate(-90)
        for box, _, text in labels if self._is_rotated else ():
            end = QRectF(-box.top(), box.center().x(), 0, 0)
            painter.drawText(end, RIGHT | Qt.TextFlag.TextDontClip, text)
