"""A grid of images with lines of captions under each."""

from PySide6.QtCore import QRect, QRectF, QSize, QTimer, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QResizeEvent

from robustlab.report.charts import Caption, ImageGrid

from ..overrides import guarded
from ..theme import GAP
from ..widgets.pictures import draw_image
from ..widgets.text import write
from ..widgets.thumbnails import Thumbnails
from .marks import MARKER_ROOM, palette, resized, write_marked

_SMALL_SIDE, _LARGE_SIDE, _WIDEST_IMAGE = 56, 96, 240
_WIDEST_CAPTION = 160


@guarded
class TileGrid(Thumbnails):
    chosen = Signal(object)
    end_reached = Signal()
    """The last rows are in view."""

    def __init__(self) -> None:
        super().__init__("Images")
        self._grid = ImageGrid(title="", tiles=())
        self._lines = 0
        self.activated.connect(self._on_activated)
        self.verticalScrollBar().valueChanged.connect(self._check_end)

    def set_chart(self, grid: ImageGrid) -> None:
        """A longer grid of the same title keeps the place that was scrolled to."""
        if grid.title != self._grid.title or len(grid.tiles) < self.count:
            self.clear()
        self._grid, tiles = grid, grid.tiles
        height, width, _ = tiles[0].image.shape if tiles else (1, 1, 1)
        self._side = _side_for(height, width)
        image_width = self._side * width // height
        self._lines = max((len(tile.captions) for tile in tiles), default=0)
        captions = {caption for tile in tiles[:200] for caption in tile.captions}
        widest = max(map(self._caption_width, captions), default=0)
        self._width = max(image_width, min(widest, _WIDEST_CAPTION))
        self._enlarge()
        self.show_images(len(tiles), lambda at: tiles[at].image, str, lambda at: tiles[at].tooltip)
        QTimer.singleShot(0, self, self._check_end)

    def natural_height(self) -> int:
        return min(max(-(-self.count // self._columns), 1), 3) * self._row_height

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._enlarge()
        super().resizeEvent(event)

    def _enlarge(self) -> None:
        """Large tiles fill the width, as far as all their rows then stay in view."""
        grid, room = self._grid, self.viewport().size()
        if grid.large and grid.columns and grid.tiles:
            height, width, _ = grid.tiles[0].image.shape
            rows, captions = -(-len(grid.tiles) // grid.columns), self._row_height - self._side
            self._width = max(room.width() // grid.columns - GAP, 1)
            fitting = min(self._width * height // width, room.height() // rows - captions)
            self._side = max(fitting, _LARGE_SIDE)

    def _check_end(self) -> None:
        bar = self.verticalScrollBar()
        if self.count and bar.maximum() - bar.value() < bar.pageStep():
            self.end_reached.emit()

    def sizeHint(self) -> QSize:
        return QSize(160, 80)

    def _draw_cell(self, painter: QPainter, cell: QRect, place: int) -> None:
        tile = self._grid.tiles[place]
        line, inner = self.fontMetrics().height(), cell.adjusted(2, GAP // 2, -2, 0)
        draw_image(painter, QRect(inner.left(), inner.top(), inner.width(), self._side), tile.image)
        marked = [self._caption_width(caption) for caption in tile.captions if caption.style]
        indent = max(inner.width() - max(marked, default=0), 0) / 2
        for number, caption in enumerate(tile.captions):
            box = QRectF(
                inner.left(), inner.top() + self._side + 3 + number * line, inner.width(), line
            )
            colour = palette().tone(caption.tone)
            # Colour alone would not tell wrong from right for everyone.
            painter.setFont(resized(self.font(), bold=caption.tone == "wrong"))
            if caption.style:
                write_marked(
                    painter, box.adjusted(indent, 0, 0, 0), caption.text, colour, caption.style
                )
            else:
                write(painter, box, caption.text, colour)

    def _caption_width(self, caption: Caption) -> int:
        metrics = QFontMetrics(resized(self.font(), bold=caption.tone == "wrong"))
        return metrics.horizontalAdvance(caption.text) + MARKER_ROOM * bool(caption.style)

    @property
    def _columns(self) -> int:
        fitting, wanted = super()._columns, self._grid.columns
        # Halving keeps tiles that belong together on one row.
        return fitting if wanted is None else wanted if wanted <= fitting else max(wanted // 2, 1)

    @property
    def _row_height(self) -> int:
        return self._side + self._lines * self.fontMetrics().height() + 2 * GAP

    def _on_activated(self, place: int) -> None:
        if selection := self._grid.tiles[place].selection:
            self.chosen.emit(selection)


def _side_for(height: int, width: int) -> int:
    """Small images are enlarged a whole number of times, which keeps their pixels square."""
    side = (
        _LARGE_SIDE
        if height > _SMALL_SIDE
        else min(-(-_SMALL_SIDE // height) * height, _LARGE_SIDE)
    )
    return max(min(side, _WIDEST_IMAGE * height // width), 1)
