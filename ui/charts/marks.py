"""What every kind of chart is drawn with: the theme's colours, markers, and places to point at."""

from dataclasses import dataclass

from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen, QTransform

from robustlab.report import themes
from robustlab.report.charts import Selection
from robustlab.report.themes import Line, Marker, Style

from ..theme import theme

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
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
    """A style with no marker of its own gets a square."""
    name, size = SYMBOLS[style.marker or "square"]
    shape: QPainterPath = QTransform.fromScale(size + 1.5, size + 1.5).map(Symbols[name])
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillPath(shape.translated(centre), QColor(palette().colour(style)))
    painter.restore()


def write(
    painter: QPainter, box: QRectF, text: str, colour: str, align: Qt.AlignmentFlag = CENTRE
) -> None:
    """One line. What does not fit leaves the middle, since long names tend to differ at the end."""
    metrics = QFontMetricsF(painter.font())
    painter.setPen(QColor(colour))
    shown = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, box.width() + 1)
    painter.drawText(box, align | Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip, shown)


def write_upwards(
    painter: QPainter, box: QRectF, text: str, colour: str, align: Qt.AlignmentFlag = CENTRE
) -> None:
    painter.save()
    painter.translate(box.bottomLeft())
    painter.rotate(-90)
    write(painter, QRectF(0, 0, box.height(), box.width()), text, colour, align)
    painter.restore()


def around(centre: QPointF, width: float, height: float) -> QRectF:
    return QRectF(centre.x() - width / 2, centre.y() - height / 2, width, height)
