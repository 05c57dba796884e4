"""What a chart's colours and markers stand for."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QFontMetricsF, QLinearGradient, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from robustlab.report.charts import Bars, Chart, ColourKey, Curves, HeatMap, ImageGrid
from robustlab.report.themes import Style

from ..overrides import guarded
from ..theme import GAP, theme
from ..widgets.text import write
from .marks import MARKER_ROOM, around, palette, pen, resized, write_marked

Entry = tuple[str, Style] | ColourKey

_SCALE_WIDTH = 72


def entries_of(chart: Chart) -> Sequence[Entry]:
    if isinstance(chart, Curves):
        return [(curve.label, curve.style) for curve in chart.curves if curve.label]
    if isinstance(chart, Bars) and len(chart.series) > 1:
        return [(series.label, Style(series.style.colour)) for series in chart.series]
    if isinstance(chart, HeatMap):
        return chart.keys
    return chart.legend if isinstance(chart, ImageGrid) else ()


@guarded
class Legend(QWidget):
    """Its entries flow on to as many lines as they need, which a `LegendItem`'s cannot."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: Sequence[Entry] = ()
        self._boxes: list[QRectF] = []
        self._font = resized(self.font(), 0.9)
        self._metrics = QFontMetricsF(self._font)
        theme().changed.connect(self.update)

    def set_entries(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.updateGeometry()
        self._flow()

    def sizeHint(self) -> QSize:
        width = sum(self._width(entry) + 2 * GAP for entry in self.entries)
        return QSize(round(width), self.height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._flow()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self._font)
            for entry, box in zip(self.entries, self._boxes, strict=True):
                if isinstance(entry, ColourKey):
                    self._draw_scale(painter, entry, box)
                else:
                    write_marked(painter, box, entry[0], palette().text, entry[1])

    def _draw_scale(self, painter: QPainter, key: ColourKey, box: QRectF) -> None:
        """The title, then the scale between its lowest and its highest label."""
        colours, advance = palette(), self._metrics.horizontalAdvance
        before, after = f"{key.title}   {key.ticks[0].label}", key.ticks[-1].label
        right = box.right() - advance(after) - 4
        bar = around(QPointF(right - _SCALE_WIDTH / 2, box.center().y()), _SCALE_WIDTH, 8)
        write(painter, box.adjusted(0, 0, bar.left() - box.right() - 4, 0), before, colours.muted)
        write(painter, box.adjusted(right + 4 - box.left(), 0, 0, 0), after, colours.muted)
        gradient, stops = QLinearGradient(bar.topLeft(), bar.topRight()), colours.stops(key.scale)
        for at, stop in enumerate(stops):
            gradient.setColorAt(at / (len(stops) - 1), stop)
        painter.setPen(pen(colours.grid))
        painter.setBrush(gradient)
        painter.drawRoundedRect(bar, 2, 2)

    def _width(self, entry: Entry) -> float:
        advance = self._metrics.horizontalAdvance
        if isinstance(entry, ColourKey):
            texts = f"{entry.title}   {entry.ticks[0].label}{entry.ticks[-1].label}"
            return advance(texts) + _SCALE_WIDTH + 9
        return MARKER_ROOM + min(advance(entry[0]), 20 * self._metrics.height())

    def _flow(self) -> None:
        x = y = 0.0
        line, self._boxes = self._metrics.height() + 2, []
        for entry in self.entries:
            width = min(self._width(entry), self.width())
            if x + width > self.width():
                x, y = 0, y + line
            self._boxes.append(QRectF(x, y, width, line))
            x += width + 1.5 * GAP
        self.setFixedHeight(round(y + line) if self.entries else 0)
        self.update()
