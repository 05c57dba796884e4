"""Drawing the Map. NumPy writes the dots into an image, so any number of them stay smooth."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPoint, QPointF, QRect, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from robustlab.data import Dataset
from robustlab.images import Floats
from robustlab.report.map_figure import Colouring, Moves

from ....charts.marks import palette
from ....theme import theme
from ....widgets.pictures import draw_image

Rows = NDArray[np.intp]
OnScreen = Callable[[Floats], Floats]

_MOST_PICTURES, _PICTURE = 400, 36


class Scene:
    """With a selection or with moves, all other dots are faded."""

    def __init__(
        self,
        dataset: Dataset,
        points: Floats,
        colouring: Colouring,
        selected: Rows,
        moves: Moves | None,
    ) -> None:
        self.dataset, self.points, self._colouring, self._moves = dataset, points, colouring, moves
        self._is_bright = np.full(len(points), not len(selected) and not moves)
        self._is_bright[selected] = not moves
        # Drawn in a random order, or the last class would cover the others.
        self._order = np.lexsort((dataset.keys, colouring.kinds >= 0, self._is_bright))
        self._ordered = points[self._order]

    def draw(self, size: QSize, ratio: float, on_screen: OnScreen) -> QImage:
        kinds = self._colouring.kinds
        width, height = round(size.width() * ratio), round(size.height() * ratio)
        surface = QColor(theme().colours.surface)
        colours = list(map(QColor, self._colouring.colours(palette())))
        table = np.array([[_faded(c, surface).rgb(), c.rgb()] for c in colours], np.uint32)
        places, x, y = within(on_screen(self._ordered) * ratio, width, height)
        rows = self._order[places]
        radius = max(1, round(ratio * min(3.4, 130 / max(1, len(rows)) ** 0.5)))
        pixels = np.full((height + 2 * radius, width + 2 * radius), surface.rgb(), np.uint32)
        down, across = np.mgrid[: 2 * radius + 1, : 2 * radius + 1]
        disc = (down * pixels.shape[1] + across)[
            np.hypot(down - radius, across - radius) < radius + 0.3
        ]
        dots = (y * pixels.shape[1] + x)[:, None] + disc
        pixels.reshape(-1)[dots] = table[kinds[rows], self._is_bright[rows].astype(int)][:, None]
        whole = QImage(pixels.data, *pixels.shape[::-1], QImage.Format.Format_RGB32)
        image = whole.copy(radius, radius, width, height)
        image.setDevicePixelRatio(ratio)
        with QPainter(image) as painter:
            if self._moves:
                self._draw_moves(painter, self._moves, colours, on_screen)
            elif len(rows) <= _MOST_PICTURES:
                self._draw_pictures(painter, rows[::-1], colours, on_screen)
        return image

    def _draw_pictures(
        self, painter: QPainter, rows: Rows, colours: list[QColor], on_screen: OnScreen
    ) -> None:
        """As many of `rows` as have room, in that order."""
        centres = on_screen(self.points[rows]).astype(int)
        while len(rows):
            row, box = rows[0], QRect(0, 0, _PICTURE, _PICTURE)
            box.moveCenter(QPoint(*centres[0].tolist()))
            painter.setOpacity(1 if self._is_bright[row] else 0.25)
            painter.fillRect(box.adjusted(-2, -2, 2, 2), colours[self._colouring.kinds[row]])
            draw_image(painter, box, self.dataset.images[row])
            is_clear = np.abs(centres - centres[0]).max(axis=1) > _PICTURE + 4
            rows, centres = rows[is_clear], centres[is_clear]

    def _draw_moves(
        self, painter: QPainter, moves: Moves, colours: list[QColor], on_screen: OnScreen
    ) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        ends = np.c_[on_screen(self.points[moves.rows]), on_screen(moves.points)]
        kinds = self._colouring.kinds[moves.rows]
        for opacity, width in (0.3, 0), (1, 6):
            painter.setOpacity(opacity)
            for kind, line in zip(kinds.tolist(), ends.tolist(), strict=True):
                painter.setPen(QPen(colours[kind], width, c=Qt.PenCapStyle.RoundCap))
                if width:
                    painter.drawPoint(QPointF(*line[2:]))
                else:
                    painter.drawLine(QLineF(*line))


def within(points: Floats, width: int, height: int) -> tuple[Rows, Rows, Rows]:
    """The places, x and y of those that lie in a picture of that size."""
    x, y = points.T
    places = np.flatnonzero((x >= 0) & (x < width) & (y >= 0) & (y < height))
    return places, x[places].astype(np.intp), y[places].astype(np.intp)


def _faded(colour: QColor, surface: QColor) -> QColor:
    pairs = (
        (colour.red(), surface.red()),
        (colour.green(), surface.green()),
        (colour.blue(), surface.blue()),
    )
    return QColor(*((own + 3 * under) // 4 for own, under in pairs))
