"""One chart laid out at one size: the plotting area, and the labels round it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QTransform
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem

from robustlab.report.charts import Axis, Tick
from robustlab.report.themes import Line

from .marks import RIGHT, Place, Spot, around, palette, pen, resized, write, write_upwards

_TICK_GAP = 5
# Names may take this share of the chart before they are shortened.
_NAMES_SHARE = 0.36
# Spare width goes to the cells of a square map, up to this ratio, so that longer numbers fit.
_WIDEST_SQUARE = 1.25


@dataclass(frozen=True, slots=True)
class Categories:
    """An axis of names, the first from 0 to 1, the second from 1 to 2, and so on."""

    title: str
    names: Sequence[str]


class Drawing(ABC):
    """`items` are pyqtgraph's, in the chart's units. Text is painted round them, in pixels."""

    places: Place
    """How many rows and columns the arrow keys go through."""

    def __init__(self, font: QFont, size: QSizeF) -> None:
        self.font, self.size, self.palette = resized(font, 0.9), size, palette()
        self.metrics = QFontMetricsF(self.font)
        self.line = self.metrics.height()
        self.transform = QTransform()
        self.pixel_ratio = 1.0

    @abstractmethod
    def items(self) -> Iterator[QGraphicsItem]: ...

    @abstractmethod
    def paint_behind(self, painter: QPainter) -> None: ...

    def paint_in_front(self, painter: QPainter) -> None:  # noqa: B027 (optional)
        pass

    @abstractmethod
    def place_at(self, point: QPointF) -> Place | None: ...

    @abstractmethod
    def spot(self, place: Place) -> Spot | None: ...

    def outline(self, painter: QPainter, box: QRectF) -> None:
        painter.drawRoundedRect(box, 2, 2)

    def stroke(self, colour: str, width: float = 1, line: Line | None = "solid") -> QPen:
        """For an item: as wide whatever the chart's units, and so measured in device pixels."""
        made = pen(colour, width * self.pixel_ratio, line)
        made.setCosmetic(True)
        return made

    def pixel(self, x: float, y: float) -> QPointF:
        return self.transform.map(QPointF(x, y))

    def widest(self, texts: Sequence[str]) -> float:
        return max(map(self.metrics.horizontalAdvance, texts), default=0)


class AxesDrawing(Drawing):
    """Has an axis below and one on the left. Names on the left start at the top."""

    def __init__(
        self,
        font: QFont,
        size: QSizeF,
        x: Axis | Categories,
        y: Axis | Categories,
        *,
        square: bool = False,
    ) -> None:
        super().__init__(font, size)
        self._x, self._y = _as_axis(x), _as_axis(y)
        self._ruled = isinstance(x, Axis), isinstance(y, Axis)
        self.area = self._lay_out(square)
        across = max(self.area.width(), 1) / (self._x.high - self._x.low)
        down = max(self.area.height(), 1) / (self._y.high - self._y.low)
        self.transform.translate(
            self.area.left(), self.area.bottom() if self._ruled[1] else self.area.top()
        )
        self.transform.scale(across, -down if self._ruled[1] else down)
        self.transform.translate(-self._x.low, -self._y.low)

    def _lay_out(self, square: bool) -> QRectF:
        """Give the labels their room, and return what is left."""
        (x, y), line = (self._x, self._y), self.line
        width, height = self.size.width(), self.size.height()
        below, beside = ([tick.label for tick in axis.ticks] for axis in (x, y))
        # Where only every few names can be shown they are a rough guide, and get little room.
        is_crowded = 0.85 * line * len(beside) > height
        most = 4 * line if is_crowded else math.inf
        self._left = min(self.widest(beside), _NAMES_SHARE * width, most)
        self._longest = self.widest(below)
        left = self._left + _TICK_GAP + (line + 6 if y.title else 0)
        top, right = (line / 2, 8) if any(self._ruled) or is_crowded else (1, 1)
        width = max(width - left - right, 1)
        reach = min(width, _WIDEST_SQUARE * (height - 3 * line)) if square else width
        pitch = reach / max(len(below), 1)
        self._upright = (
            self._ruled[0]
            or self._longest < 2 * line
            or pitch >= min(self._longest + 4, 3.5 * line)
        )
        tallest = max(height / 4, min(4 * line, 0.4 * height))
        self._below = line if self._upright else min(self._longest, tallest, most)
        bottom = self._below + _TICK_GAP + (line + 2 if x.title else 0)
        area = QRectF(left, top, width, max(height - top - bottom, 1))
        if square:
            side = min(area.width(), area.height())
            area = around(area.center(), min(width, _WIDEST_SQUARE * side), side)
        return QRectF(area.toRect())

    def paint_behind(self, painter: QPainter) -> None:
        area, muted = self.area, self.palette.muted
        xs = [(round(self.pixel(tick.position, 0).x()), tick.label) for tick in self._x.ticks]
        ys = [(round(self.pixel(0, tick.position).y()), tick.label) for tick in self._y.ticks]
        painter.setPen(pen(self.palette.grid))
        for x, _ in xs if self._ruled[0] else ():
            painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
        for y, _ in ys if self._ruled[1] else ():
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
        left, top = area.left() - _TICK_GAP - self._left, area.bottom() + _TICK_GAP - 1
        for y, text in _spaced(ys, (1.3 if self._ruled[1] else 0.85) * self.line):
            write(
                painter, QRectF(left, y - self.line / 2, self._left, self.line), text, muted, RIGHT
            )
        room = self._longest + 4 if self._ruled[0] else min(self._longest + 4, 2.5 * self.line)
        room = room if self._upright else 0.85 * self.line
        shown = _spaced(xs, room)
        for x, text in shown:
            if self._upright:
                width = max(room, area.width() / len(shown) - 4)
                write(painter, QRectF(x - width / 2, top, width, self.line), text, muted)
            else:
                box = QRectF(x - self.line / 2, top, self.line, self._below)
                write_upwards(painter, box, text, muted, RIGHT)
        self._paint_titles(painter, left - 6 - self.line / 2, top + self._below + 2 + self.line / 2)

    def _paint_titles(self, painter: QPainter, x: float, y: float) -> None:
        """Centred on the area, unless that would push them out of the chart."""
        muted, middle = self.palette.muted, self.area.center()
        width = min(self.widest([self._x.title]), self.size.width())
        height = min(self.widest([self._y.title]), self.size.height())
        across = QPointF(min(middle.x(), self.size.width() - width / 2), y)
        write(painter, around(across, width, self.line), self._x.title, muted)
        along = QPointF(x, max(middle.y(), height / 2))
        write_upwards(painter, around(along, self.line, height), self._y.title, muted)

    def units_at(self, point: QPointF) -> QPointF | None:
        return self.transform.inverted()[0].map(point) if self.area.contains(point) else None


def shaded(x: ArrayLike, y: ArrayLike, colour: QColor) -> QGraphicsItem:
    """The polygon with these corners."""
    item = QGraphicsPathItem(pg.arrayToQPath(np.asarray(x, float), np.asarray(y, float)))
    item.setPen(pen("", line=None))
    item.setBrush(colour)
    return item


def _as_axis(axis: Axis | Categories) -> Axis:
    if isinstance(axis, Axis):
        return axis
    ticks = tuple(Tick(at + 0.5, name) for at, name in enumerate(axis.names))
    return Axis(axis.title, 0, max(len(ticks), 1), ticks)


def _spaced(labels: list[tuple[int, str]], room: float) -> list[tuple[int, str]]:
    """Every label, or every second or third and so on if they would touch."""
    if len(labels) < 2:
        return labels
    pitch = max(abs(labels[-1][0] - labels[0][0]), 1) / (len(labels) - 1)
    return labels[:: max(1, math.ceil(room / pitch))]
