"""Painting images: small ones are enlarged without smoothing, so that their pixels show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from robustlab.images import Image, Photos

from ..overrides import guarded
from ..theme import GAP, theme
from .text import LEFT, write

_LARGEST_PITCH = 15 * GAP
_KEEP = Qt.AspectRatioMode.KeepAspectRatio


def draw_image(painter: QPainter, box: QRect, image: Image) -> None:
    """As large as fits in `box`, and centred in it."""
    height, width, channels = image.shape
    pixels = np.ascontiguousarray(image)
    kind = QImage.Format.Format_RGB888 if channels == 3 else QImage.Format.Format_Grayscale8
    picture = QImage(pixels.data, width, height, width * channels, kind)
    target = QRect(box.topLeft(), picture.size().scaled(box.size(), _KEEP))
    target.moveCenter(box.center())
    device_size = target.size() * painter.device().devicePixelRatioF()
    if device_size.width() < 1.5 * width:
        picture = picture.scaled(device_size, _KEEP, Qt.TransformationMode.SmoothTransformation)
    painter.drawImage(target, picture)


@guarded
class Picture(QWidget):
    """One image in a square."""

    def __init__(self, side: int, name: str) -> None:
        super().__init__()
        self.setFixedSize(side, side)
        self.setAccessibleName(name)
        self.image: Image | None = None

    def show_image(self, image: Image | None) -> None:
        self.image = image
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.image is None:
                painter.fillRect(self.rect(), QColor(theme().colours.hover))
            else:
                draw_image(painter, self.rect(), self.image)


@dataclass(frozen=True, eq=False)
class PictureRow:
    """With no `images`, the row keeps its place and shows blanks."""

    title: str
    detail: str
    images: Photos | None


@guarded
class PictureRows(QWidget):
    """Titled rows of images that fill the width, and take the height that this needs."""

    resized = Signal()

    def __init__(self, name: str, rows: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self._count, self._fewest = rows, 1
        self.rows: Sequence[PictureRow] = ()
        self._captions: Sequence[str] = ()

    def show_rows(self, rows: Sequence[PictureRow], captions: Sequence[str] = ()) -> None:
        self.rows, self._captions = rows, captions
        self.update()

    @property
    def columns(self) -> int:
        return self._geometry()[0]

    def set_columns(self, fewest: int) -> None:
        """There are more where the images would otherwise grow too large."""
        self._fewest = fewest
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height() + self._count * self._geometry()[1])

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 5 * GAP * self._count)

    def _fit(self) -> None:
        self.updateGeometry()
        self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = theme().colours, self.fontMetrics().height()
        (columns, pitch), left = self._geometry(), self._title_width()
        pitch = min(pitch, (self.height() - line) // self._count)
        side, top = pitch - GAP // 2, line + GAP // 2
        with QPainter(self) as painter:
            for column, caption in enumerate(self._captions[:columns]):
                write(painter, QRect(left + column * pitch, 0, side, line), caption, colours.muted)
            for number, row in enumerate(self.rows):
                y = top + number * pitch
                title = QRect(
                    0, y + (side - line * (2 if row.detail else 1)) // 2, left - GAP, line
                )
                write(painter, title, row.title, colours.text, LEFT)
                write(painter, title.translated(0, line), row.detail, colours.muted, LEFT)
                for column in range(min(columns, len(self._captions))):
                    box = QRect(left + column * pitch, y, side, side)
                    if row.images is None:
                        painter.fillRect(box, QColor(colours.hover))
                    else:
                        draw_image(painter, box, row.images[column])

    def _title_width(self) -> int:
        return self.fontMetrics().horizontalAdvance("000 components") + 2 * GAP

    def _geometry(self) -> tuple[int, int]:
        """The number of columns and their pitch, such that they fill the width."""
        across = max(GAP, self.width() - self._title_width() + GAP // 2)
        columns = max(self._fewest, -(-across // _LARGEST_PITCH))
        return columns, across // columns
