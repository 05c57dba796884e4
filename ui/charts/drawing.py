"""One chart at one size: how much room its axes get, and where its units fall."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPen, QTransform
from PySide6.QtWidgets import QGraphicsItem

from robustlab.report.charts import Axis, Tick
from robustlab.report.themes import Line

from ..widgets.text import elided
from .axes import CategoryAxis, ChartAxis
from .marks import Place, Spot, around, palette, pen, resized

_TICK_GAP = 5
_NAMES_FRACTION = 0.36
"""How much of the chart's width names may take before they are shortened."""


class Drawing(ABC):
    """Has an axis below and one on the left. Names on the left start at the top."""

    places: Place
    """How many rows and columns the arrow keys go through."""
    cursor_radius = 2.0
    pixel_ratio = 1.0
    lines_above = 0

    def __init__(self, font: QFont, size: QSizeF, x: Axis, y: Axis, aspect: float = 0) -> None:
        """With `aspect`, the plotting area is from once to that many times as wide as high."""
        self.font, self.palette = resized(font, 0.9), palette()
        self.metrics = QFontMetricsF(self.font)
        self.line = self.metrics.height()
        self._x, self._y = x, y
        self._named_x, self._named_y = (isinstance(axis, CategoryAxis) for axis in (x, y))
        self.area = area = self._lay_out(size.width(), size.height(), aspect)
        top, bottom = (y.low, y.high) if self._named_y else (y.high, y.low)
        self.transform = (
            QTransform.fromTranslate(area.left(), area.top())
            .scale(area.width() / (x.high - x.low), area.height() / (bottom - top))
            .translate(-x.low, -top)
        )

    @abstractmethod
    def items(self) -> Iterator[QGraphicsItem]:
        """pyqtgraph's, in the chart's units."""

    def annotate(self, painter: QPainter) -> None:  # noqa: B027 (optional)
        """Paints numbers over the items. A `TextItem` for each would take several times as long."""

    @abstractmethod
    def place_at(self, point: QPointF) -> Place | None: ...

    @abstractmethod
    def spot(self, place: Place) -> Spot | None: ...

    def stroke(self, colour: str, width: float = 1, line: Line | None = "solid") -> QPen:
        """For an item: as wide whatever the chart's units, and so measured in device pixels."""
        made = pen(colour, width * self.pixel_ratio, line)
        made.setCosmetic(True)
        return made

    def pixel(self, x: float, y: float) -> QPointF:
        return self.transform.map(QPointF(x, y))

    def units_at(self, point: QPointF) -> QPointF | None:
        is_inside = all(self.places) and self.area.contains(point)
        return self.transform.inverted()[0].map(point) if is_inside else None

    def widest(self, texts: Iterable[str]) -> float:
        """Measuring is slow, so of many texts only the longest are measured."""
        longest = sorted(dict.fromkeys(texts), key=len)[-20:]
        return max(map(self.metrics.horizontalAdvance, longest), default=0)

    def set_axes(self, bottom: ChartAxis, left: ChartAxis) -> None:
        area, line, (x, y) = self.area, self.line, (self._x, self._y)
        pitch = min(self._longest + 4, 2.5 * line) if self._named_x else self._longest + 4
        step = _label_step(x, area.width(), 0.85 * line if self._is_rotated else pitch)
        room = max(pitch, area.width() / max(len(x.ticks[::step]), 1) - 4)
        x = self._shortened(x, step, self._below if self._is_rotated else room)
        bottom.place(x, area, self._below + _TICK_GAP + line + 2, self.font, self._is_rotated)
        step = _label_step(y, area.height(), (0.85 if self._named_y else 1.3) * line)
        y = self._shortened(y, step, self._left)
        left.place(y, area, self._left + _TICK_GAP + line + 6, self.font, is_rotated=False)

    def _shortened(self, axis: Axis, step: int, room: float) -> Axis:
        ticks = (Tick(t.position, elided(t.label, self.font, room)) for t in axis.ticks[::step])
        return replace(axis, ticks=tuple(ticks))

    def _lay_out(self, width: float, height: float, aspect: float) -> QRectF:
        """Give the labels their room, and return what is left."""
        (x, y), line = (self._x, self._y), self.line
        below, beside = ([tick.label for tick in axis.ticks] for axis in (x, y))
        # Where only every few names can be shown they are a rough guide, and get little room.
        is_crowded = 0.85 * line * len(beside) > height
        most = 4 * line if is_crowded else math.inf
        self._left = min(self.widest(beside), _NAMES_FRACTION * width, most)
        self._longest = self.widest(below)
        left = self._left + _TICK_GAP + (line + 6 if y.title else 0)
        top, right = (1, 1) if self._named_x and self._named_y and not is_crowded else (line / 2, 8)
        top += self.lines_above * (line + 2)
        width = max(width - left - right, 1)
        reach = min(width, aspect * (height - 3 * line)) if aspect else width
        is_tight = reach / max(len(below), 1) < min(self._longest + 4, 3.5 * line)
        self._is_rotated = self._named_x and self._longest >= 2 * line and is_tight
        tallest = max(height / 4, min(4 * line, 0.4 * height))
        self._below = min(self._longest, tallest, most) if self._is_rotated else line * bool(below)
        bottom = self._below + _TICK_GAP + (line + 2 if x.title else 0)
        area = QRectF(left, top, width, max(height - top - bottom, 1))
        if aspect:
            side = min(area.width(), area.height())
            area = around(area.center(), min(width, aspect * side), side)
        return QRectF(area.toRect())


def _label_step(axis: Axis, length: float, room: float) -> int:
    """1 for every tick, or 2 for every second and so on if their labels would touch."""
    if len(ticks := axis.ticks) < 2:
        return 1
    reach = length * abs(ticks[-1].position - ticks[0].position) / (axis.high - axis.low)
    return math.ceil(room * (len(ticks) - 1) / max(reach, 1))
