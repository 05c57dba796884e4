"""A square to draw on, which can also hold a pasted or dropped image."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from robustlab.images import Background, Image

from ...overrides import guarded
from ...widgets.pictures import draw_image

_SIDE = 320
_STROKE = 24


@guarded
class Canvas(QWidget):
    """The left button draws and the right one rubs out. Drawing replaces a given image."""

    changed = Signal()
    replaced = Signal()
    """By another image, or by none. `changed` follows."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Drawing area")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._sheet = QImage(_SIDE, _SIDE, QImage.Format.Format_RGB888)
        self._paper, self._last = QColor("white"), QPointF()
        self._is_for_photos = False
        self.clear()

    @property
    def image(self) -> Image | None:
        if not self._is_drawn:
            return self._given
        return np.frombuffer(self._sheet.constBits(), np.uint8).reshape(_SIDE, _SIDE, 3).copy()

    @property
    def invitation(self) -> str:
        if self._is_for_photos:
            return "Paste or drop a photo,\nor press Random"
        return "Draw here,\nor paste or drop an image"

    def set_paper(self, background: Background) -> None:
        """As the dataset's own, so that a drawing starts out like its images."""
        self._is_for_photos = background is None
        paper = QColor(*(background * 3)[:3]) if background else QColor("white")
        if paper != self._paper:
            self._paper = paper
            self.clear()
        self.update()

    def clear(self) -> None:
        self.show_image(None)

    def show_image(self, image: Image | None) -> None:
        self._given, self._is_drawn = image, False
        self._sheet.fill(self._paper)
        self.update()
        self.replaced.emit()
        self.changed.emit()

    def show_frame(self, frame: Image) -> None:
        """The next of a video, which replaces nothing."""
        self._given, self._is_drawn = frame, False
        self.update()
        self.changed.emit()

    def minimumSizeHint(self) -> QSize:
        return QSize(160, 160)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._given is not None:
                draw_image(painter, self.rect(), self._given)
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self._square, self._sheet)
            painter.setPen(QColor(128, 128, 128, 90))
            painter.drawRect(self._square.adjusted(0, 0, -1, -1))
            if not self._is_drawn:
                painter.setPen(QColor("#b0b6c0" if self._paper.lightness() < 128 else "#5a6475"))
                painter.drawText(self._square, Qt.AlignmentFlag.AlignCenter, self.invitation)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last = self._on_sheet(event.position())
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        is_rubbing = bool(event.buttons() & Qt.MouseButton.RightButton)
        if is_rubbing and not self._is_drawn:
            return
        ink = QColor("white" if self._paper.lightness() < 128 else "black")
        point = self._on_sheet(event.position())
        pen = QPen(self._paper, 2 * _STROKE) if is_rubbing else QPen(ink, _STROKE)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        with QPainter(self._sheet) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pen)
            painter.drawPoint(point)
            painter.drawLine(self._last, point)
        had_image = self._given is not None
        self._last, self._given, self._is_drawn = point, None, True
        if had_image:
            self.replaced.emit()
        self.update()
        self.changed.emit()

    @property
    def _square(self) -> QRectF:
        side = min(self.width(), self.height())
        return QRectF((self.width() - side) // 2, (self.height() - side) // 2, side, side)

    def _on_sheet(self, point: QPointF) -> QPointF:
        return (point - self._square.topLeft()) * (_SIDE / self._square.width())
