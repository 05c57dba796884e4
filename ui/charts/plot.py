"""The pyqtgraph view of curves, bars and heat maps, for the pointer and the keyboard."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, QSize, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene, QToolTip

from robustlab.report.charts import Bars, Curves, HeatMap

from ..overrides import guarded
from ..turns import is_turn_spent
from ..widgets.controls import PRESSES
from ..widgets.layout import scroll_into_view
from ..widgets.text import tooltip
from .axes import ChartAxis
from .bars import BarsDrawing
from .curves import CurvesDrawing, PolarDrawing
from .drawing import Drawing
from .heat_map import MapDrawing
from .marks import Place, Spot, cursor_over, palette, pen

Plotted = Curves | Bars | HeatMap

_MOVES: dict[int, Place] = {
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
}


@guarded
class Plot(pg.GraphicsView):
    """Renders when it is next painted and keeps the picture, so hiding and hovering are free."""

    chosen = Signal(object)
    pointed = Signal(object)
    """The `Spot` under the pointer or the keyboard's cursor, or None."""

    def __init__(self) -> None:
        super().__init__(background=None)
        self.setAcceptDrops(False)
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.marked: Place | None = None
        self._place: Place | None = None
        self._drawing: Drawing | None = None
        self._picture: QPixmap | None = None
        self._shown: QPixmap | None = None
        self._items: list[QGraphicsItem] = []
        # Not a PlotItem, which takes longer to build than a whole chart does to draw.
        self._axes = ChartAxis("bottom"), ChartAxis("left")
        for axis in self._axes:
            self.addItem(axis)

    def set_chart(self, chart: Plotted) -> None:
        self._chart, self._drawing, self._picture = chart, None, None
        self.viewport().update()

    @property
    def drawing(self) -> Drawing:
        if self._drawing is None:
            chart, room = self._chart, (self.font(), QSizeF(self.size()))
            if isinstance(chart, Curves):
                self._drawing = (PolarDrawing if chart.polar else CurvesDrawing)(chart, *room)
            elif isinstance(chart, Bars):
                self._drawing = BarsDrawing(chart, *room)
            else:
                self._drawing = MapDrawing(chart, *room)
        return self._drawing

    def spot(self, place: Place | None) -> Spot | None:
        rows, columns = self.drawing.places
        return (
            self.drawing.spot(place) if place and place[0] < rows and place[1] < columns else None
        )

    def natural_height(self) -> int:
        chart, line = self._chart, int(self.fontMetrics().height())
        if isinstance(chart, HeatMap) and not chart.square:
            title = int(self.fontMetrics().horizontalAdvance(chart.row_title))
            return max(12 * line, title, min(len(chart.rows), 60) * (line + 5) + 3 * line)
        if isinstance(chart, Bars) and chart.horizontal:
            return min(len(chart.categories) * (len(chart.series) + 1), 100) * line + 3 * line
        is_square = isinstance(chart, HeatMap) or (isinstance(chart, Curves) and chart.polar)
        return min(int(self.width()), 26 * line) if is_square else 17 * line

    def sizeHint(self) -> QSize:
        return QSize(160, 80)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._drawing = self._picture = None
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._picture is None or self._picture.devicePixelRatio() != self.devicePixelRatioF():
            if is_turn_spent():
                self._paint_later()
                return
            self._picture = self._shown = self._rendered()
        with QPainter(self.viewport()) as painter:
            painter.drawPixmap(0, 0, self._picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            radius = self.drawing.cursor_radius
            for place, width in ((self.marked, 2.0), (self._place, 1.2)):
                if spot := self.spot(place):
                    # With a halo, which shows on cells of any colour.
                    for colour, halo in ((palette().background, 2), (palette().text, 0)):
                        painter.setPen(pen(colour, width + halo))
                        painter.drawRoundedRect(spot.box, radius, radius)

    def _paint_later(self) -> None:
        """Meanwhile the earlier chart stays, or the window would flicker."""
        QTimer.singleShot(1, self, lambda: self.viewport().update())
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), QColor(palette().background))
            if self._shown is not None:
                painter.drawPixmap(0, 0, self._shown)

    def _rendered(self) -> QPixmap:
        drawing, ratio = self.drawing, self.devicePixelRatioF()
        drawing.pixel_ratio = ratio
        drawing.set_axes(*self._axes)
        # One by one, and kept in a list: PySide loses track of who owns a group's children.
        for item in self._items:
            self.removeItem(item)
        self._items = list(drawing.items())
        for item in self._items:
            item.setTransform(drawing.transform)
            self.addItem(item)
        picture = QPixmap(self.size() * ratio)
        picture.setDevicePixelRatio(ratio)
        picture.fill(QColor(palette().background))
        with QPainter(picture) as painter:
            painter.setFont(drawing.font)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.render(painter, QRectF(self.rect()), self.rect())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            drawing.annotate(painter)
        return picture

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self.drawing.place_at(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._point_at(self.drawing.place_at(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._press(self.drawing.place_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self._point_at(self.marked or (0, 0))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._point_at(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if move := _MOVES.get(event.key()):
            (row, column), (rows, columns) = self._place or (0, 0), self.drawing.places
            if isinstance(self._chart, Bars) and self._chart.horizontal:
                move = move[1], move[0]
            place = (row + move[0]) % max(rows, 1), (column + move[1]) % max(columns, 1)
            if spot := self.spot(place):
                scroll_into_view(self, spot.box.toRect())
            self._point_at(place)
        elif event.key() in PRESSES:
            self._press(self._place)
        else:
            event.ignore()

    def _press(self, place: Place | None) -> None:
        if (spot := self.spot(place)) and spot.selection:
            QToolTip.hideText()
            self.chosen.emit(spot.selection)

    def _point_at(self, place: Place | None) -> None:
        if place == self._place:
            return
        self._place, spot = place, self.spot(place)
        self.viewport().setCursor(cursor_over(spot))
        self.setAccessibleDescription(spot.tooltip if spot else "")
        if spot:
            corner = self.mapToGlobal(spot.box.bottomRight().toPoint())
            QToolTip.showText(corner, tooltip(spot.tooltip), self)
        else:
            QToolTip.hideText()
        self.viewport().update()
        self.pointed.emit(spot)
