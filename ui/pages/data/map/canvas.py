"""The Map on screen: zooming, moving, a picture under the pointer, and the lasso."""

import numpy as np
from PySide6.QtCore import QPointF, QRect, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from robustlab.images import Floats

from ....overrides import guarded
from ....theme import theme
from ....widgets.controls import PRESSES
from ....widgets.pictures import draw_image
from .painting import Rows, Scene, within

_HOVERED = 96
_REACH, _MOST_ZOOM = 10, 500
_Key = Qt.Key
_PANS: dict[int, tuple[int, int]] = {
    _Key.Key_Left: (60, 0),
    _Key.Key_Right: (-60, 0),
    _Key.Key_Up: (0, 60),
    _Key.Key_Down: (0, -60),
}
_ZOOMS: dict[int, float] = {
    _Key.Key_Plus: 1.5,
    _Key.Key_Equal: 1.5,
    _Key.Key_Minus: 1 / 1.5,
    _Key.Key_Home: 0,
}


@guarded
class MapCanvas(QWidget):
    lassoed = Signal(object)
    """The rows that the user selected."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Map")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.points: Floats = np.empty((0, 2), np.float32)
        self._lasso: list[QPointF] = []
        self._grabbed: QPointF | None = None
        self._hovered: int | None = None
        self._drawn: QImage | None = None
        self._zoom, self._centre = 1.0, np.full(2, 0.5, np.float32)
        theme().changed.connect(self._redraw)

    def show_scene(self, scene: Scene) -> None:
        if scene.points is not self.points:
            self._zoom, self._centre, self._hovered = 1.0, np.full(2, 0.5, np.float32), None
        self._scene, self.points = scene, scene.points
        self._redraw()

    def on_screen(self, points: Floats) -> Floats:
        middle = np.array([self.width(), self.height()], np.float32) / 2
        return np.asarray((points - self._centre) * self._scale + middle, np.float32)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not len(self.points):
            return
        self._drawn = self._drawn or self._scene.draw(
            self.size(), self.devicePixelRatioF(), self.on_screen
        )
        accent = QColor(theme().colours.accent)
        with QPainter(self) as painter:
            painter.drawImage(0, 0, self._drawn)
            if self.hasFocus():
                painter.setPen(QColor(theme().colours.accent_soft))
                painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._lasso:
                painter.setPen(QPen(accent, 1.5))
                accent.setAlpha(40)
                painter.setBrush(accent)
                painter.drawPolygon(QPolygonF(self._lasso))
            elif self._hovered is not None:
                x, y = self.on_screen(self.points[self._hovered]).astype(int).tolist()
                box = QRect(
                    min(x + 12, self.width() - _HOVERED),
                    max(0, y - _HOVERED - 12),
                    _HOVERED,
                    _HOVERED,
                )
                draw_image(painter, box, self._scene.dataset.images[self._hovered])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not event.modifiers():
            self._lasso = [event.position()]
        else:
            self._grabbed = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if self._lasso:
            self._lasso.append(at)
        elif self._grabbed is not None:
            self._pan(at.x() - self._grabbed.x(), at.y() - self._grabbed.y())
            self._grabbed = at
        else:
            self._hovered = next(iter(self._nearest(at).tolist()), None)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        outline, self._lasso, self._grabbed = QPolygonF(self._lasso), [], None
        if not outline.isEmpty():
            box = outline.boundingRect()
            is_click = max(box.width(), box.height()) < 4
            self.lassoed.emit(
                self._nearest(event.position()) if is_click else self._inside(outline)
            )
        self.update()

    def leaveEvent(self, event: object) -> None:
        self._hovered = None
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom_by(1.0015 ** event.angleDelta().y(), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _PANS:
            self._pan(*_PANS[event.key()])
        elif event.key() in _ZOOMS:
            self._zoom_by(_ZOOMS[event.key()], self.rect().toRectF().center())
        elif event.key() in PRESSES:
            self.lassoed.emit(self._inside(QPolygonF(self.rect().toRectF())))
        elif event.key() == _Key.Key_Escape:
            self.lassoed.emit(np.arange(0))
        else:
            super().keyPressEvent(event)

    @property
    def _scale(self) -> float:
        return 0.94 * self._zoom * max(1, min(self.width(), self.height()))

    def _pan(self, right: float, down: float) -> None:
        step = np.array([right, down], np.float32) / self._scale
        self._centre = (self._centre - step).clip(0, 1)
        self._redraw()

    def _zoom_by(self, factor: float, fixed: QPointF) -> None:
        before, self._zoom = self._zoom, min(max(self._zoom * factor, 1), _MOST_ZOOM)
        offset = (fixed - self.rect().toRectF().center()) * (1 - self._zoom / before)
        self._pan(offset.x(), offset.y())
        if self._zoom == 1:
            self._centre[:] = 0.5

    def _redraw(self) -> None:
        self._drawn = None
        self.update()

    def _nearest(self, at: QPointF) -> Rows:
        """One row, or none."""
        offsets = np.abs(self.on_screen(self.points) - np.array([at.x(), at.y()], np.float32))
        distances = offsets[:, 0] + offsets[:, 1]
        near = np.flatnonzero(distances < 2 * _REACH)
        return near[np.argsort(distances[near])[:1]]

    def _inside(self, outline: QPolygonF) -> Rows:
        mask = QImage(self.size(), QImage.Format.Format_Grayscale8)
        mask.fill(0)
        with QPainter(mask) as painter:
            painter.setBrush(Qt.GlobalColor.white)
            painter.setPen(Qt.GlobalColor.white)
            painter.drawPolygon(outline, Qt.FillRule.WindingFill)
        pixels = np.frombuffer(mask.constBits(), np.uint8).reshape(mask.height(), -1)
        rows, x, y = within(self.on_screen(self.points), self.width(), self.height())
        return rows[pixels[y, x] > 0]
