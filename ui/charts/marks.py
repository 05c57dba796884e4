"""What every kind of chart is drawn with: the theme's colours, markers, and places to point at."""

from dataclasses import dataclass

from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen

from robustlab.report import themes
from robustlab.report.charts import BarSeries, Curve, Selection
from robustlab.report.themes import Line, Marker, Style

from ..theme import theme
from ..widgets.text import LEFT, write

MARKER_ROOM = 14

# pyqtgraph's symbols, each with the size in pixels at which it looks as heavy as the others.
SYMBOLS: dict[Marker, tuple[str, float]] = {
    "circle": ("o", 7),
    "square": ("s", 6.5),
    "triangle": ("t1", 7.5),
    "diamond": ("d", 9),
    "triangle-down": ("t", 7.5),
    "plus": ("+", 8),
    "star": ("star", 9.5),
}
_DASHES: dict[Line | None, Qt.PenStyle] = {
    "solid": Qt.PenStyle.SolidLine,
    "dashed": Qt.PenStyle.DashLine,
    "dotted": Qt.PenStyle.DotLine,
    None: Qt.PenStyle.NoPen,
}

Place = tuple[int, int]
"""A row and a column: of a cell, or a series and one of its points."""


@dataclass(frozen=True, slots=True)
class Spot:
    """A cell, bar, point or image. `box` is in the pixels of the viewport that shows it."""

    box: QRectF
    tooltip: str
    selection: Selection | None

    @classmethod
    def of(cls, series: Curve | BarSeries, at: int, box: QRectF) -> Spot:
        tooltip = series.tooltips[at] if series.tooltips else ""
        return cls(box, tooltip, series.selections[at] if series.selections else None)


def cursor_over(spot: Spot | None) -> Qt.CursorShape:
    is_link = spot is not None and spot.selection is not None
    return Qt.CursorShape.PointingHandCursor if is_link else Qt.CursorShape.ArrowCursor


def palette() -> themes.Theme:
    return themes.DARK if theme().dark else themes.LIGHT


def faint(colour: str, opacity: float) -> QColor:
    made = QColor(colour)
    made.setAlphaF(opacity)
    return made


def pen(colour: str, width: float = 1, line: Line | None = "solid") -> QPen:
    return QPen(QColor(colour), width, _DASHES[line], j=Qt.PenJoinStyle.RoundJoin)


def resized(font: QFont, factor: float = 1, *, bold: bool = False) -> QFont:
    made = QFont(font)
    made.setPointSizeF(font.pointSizeF() * factor)
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return made


def draw_marker(painter: QPainter, centre: QPointF, style: Style) -> None:
    """A style with no marker of its own gets its dashes, or else a square."""
    name, size = SYMBOLS[style.marker or "square"]
    colour = QColor(palette().colour(style))
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(centre)
    if style.marker is None and style.line in ("dashed", "dotted"):
        painter.setPen(pen(colour.name(), 1.8, style.line))
        painter.drawLine(-5, 0, 6, 0)
    else:
        drawSymbol(painter, name, size + 1.5, pen("", line=None), colour)
    painter.restore()


def write_marked(
    painter: QPainter, box: QRectF, text: str, colour: str, style: Style | None
) -> None:
    """From the left, after the style's marker if there is one."""
    if style:
        draw_marker(painter, QPointF(box.left() + 5, box.center().y()), style)
    write(painter, box.adjusted(MARKER_ROOM * bool(style), 0, 0, 0), text, colour, LEFT)


def around(centre: QPointF, width: float, height: float) -> QRectF:
    return QRectF(centre.x() - width / 2, centre.y() - height / 2, width, height)
