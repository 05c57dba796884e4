"""A matplotlib figure drawn on like a page: in points, from the top left corner.

Text is measured before it is placed, so nothing is clipped and the figure is drawn only once.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from numpy.typing import ArrayLike

from robustlab.images import Image
from robustlab.report.charts import Numbers
from robustlab.report.render.lettering import (
    families,
    is_simple,
    outline,
    printable,
    width_of,
    wrap,
)
from robustlab.report.themes import PRINT, Marker, Style

TITLE, BODY, SMALL = 10.5, 8.5, 7.5
LEADING = 1.3
MARGIN = 6.0

_MARKERS: dict[Marker, tuple[str, float]] = {
    "circle": ("o", 4.6),
    "square": ("s", 4.2),
    "triangle": ("^", 5.0),
    "diamond": ("D", 4.0),
    "triangle-down": ("v", 5.0),
    "plus": ("P", 5.4),
    "star": ("*", 7.0),
}

Align = Literal["left", "center", "right"]
_BEFORE_ANCHOR: dict[Align, float] = {"left": 0, "center": 0.5, "right": 1}


class Sheet:
    """`y` is how far down it has been filled. `scale` enlarges or shrinks everything on it.

    On an `outlined` sheet simple text becomes shapes, which is far faster but cannot be edited.
    """

    def __init__(self, width: float, scale: float = 1, *, outlined: bool = False) -> None:
        self.left, self.right, self.y = MARGIN, width - MARGIN, MARGIN
        self._scale, self._outlined = scale, outlined
        self._outlines: list[tuple[Path, str]] = []
        self._figure = Figure(facecolor=PRINT.background)
        self._to_inches = Affine2D()
        self._transform = self._to_inches + self._figure.dpi_scale_trans

    @property
    def width(self) -> float:
        return self.right - self.left

    def finish(self, width: float, height: float) -> Figure:
        """On a figure of that size in inches."""
        if self._outlines:
            paths, colours = zip(*self._outlines, strict=True)
            self._add(PathCollection(paths, facecolors=colours, linewidths=0, snap=False))
        self._figure.set_size_inches(width, height)
        self._to_inches.scale(self._scale / 72, -self._scale / 72).translate(0, height)
        return self._figure

    def text(
        self,
        x: float,
        y: float,
        lines: str | Sequence[str],
        size: float = BODY,
        align: Align = "left",
        *,
        colour: str = PRINT.text,
        bold: bool = False,
        upward: bool = False,
    ) -> None:
        """Lines are centred on `y` or, if they read `upward`, on `x`."""
        lines = [lines] if isinstance(lines, str) else lines
        for number, line in enumerate(map(printable, lines)):
            baseline = ((number - (len(lines) - 1) / 2) * LEADING + 0.36) * size
            anchor = (x + baseline, y) if upward else (x, y + baseline)
            if self._outlined and is_simple(line):
                place = Affine2D().translate(-_BEFORE_ANCHOR[align] * width_of(line, 1, bold), 0)
                place.rotate_deg(90 * upward).scale(size, -size).translate(*anchor)
                self._outlines.append((place.transform_path(outline(line, bold)), colour))
                continue
            text = Text(
                *anchor,
                text=line,
                color=colour,
                fontfamily=families(line),
                fontsize=size * self._scale,
                fontweight="bold" if bold else "normal",
                horizontalalignment=align,
                rotation=90 * upward,
                rotation_mode="anchor",
                parse_math=False,
            )
            self._add(text)

    def paragraph(
        self, text: str, size: float, colour: str = PRINT.text, bold: bool = False
    ) -> None:
        lines = wrap(text, self.width, size, bold)
        height = len(lines) * size * LEADING
        self.text(self.left, self.y + height / 2, lines, size, colour=colour, bold=bold)
        self.y += height

    def legend(self, entries: Sequence[tuple[str, Style]]) -> None:
        """A style with neither line nor marker shows as a block of its colour."""
        x, step = self.left, BODY * LEADING + 2
        for label, style in entries:
            lines = wrap(label, self.width - 18, BODY)
            width = 18 + max((width_of(line, BODY) for line in lines), default=0)
            if x + width > self.right and x > self.left:
                x, self.y = self.left, self.y + step
            middle = self.y + step / 2
            if style.line or style.marker:
                self.stroke([x, x + 15], [middle, middle], style)
                self.markers([x + 7.5], [middle], style)
            else:
                self.boxes([(x + 5, middle - 4, 10, 8)], PRINT.colour(style))
            for number, line in enumerate(lines):
                self.y += step if number else 0
                self.text(x + 18, self.y + step / 2, line)
            x += width + 10
        self.y += step + 3 if entries else 0

    def line(
        self, x: ArrayLike, y: ArrayLike, colour: str = PRINT.grid, width: float = 0.6
    ) -> None:
        self._add(Line2D(x, y, color=colour, linewidth=width * self._scale, solid_capstyle="butt"))

    def stroke(self, x: ArrayLike, y: ArrayLike, style: Style) -> None:
        if style.line:
            colour, width = PRINT.colour(style), 1.4 * self._scale
            self._add(Line2D(x, y, color=colour, linewidth=width, linestyle=style.line))

    def markers(self, x: ArrayLike, y: ArrayLike, style: Style, hollow: bool = False) -> None:
        if style.marker and np.size(x):
            shape, size = _MARKERS[style.marker]
            marks = Line2D(x, y, color=PRINT.colour(style), linestyle="none", marker=shape)
            marks.set(markersize=size * self._scale, markeredgewidth=self._scale)
            marks.set_markerfacecolor(PRINT.background if hollow else PRINT.colour(style))
            self._add(marks)

    def area(self, edge: Numbers, colour: str, opacity: float) -> None:
        """`edge` is (2, points)."""
        self._add(PolyCollection([edge.T], facecolors=colour, linewidths=0, alpha=opacity))

    def boxes(self, boxes: ArrayLike, colours: str | Numbers) -> None:
        """Each is (left, top, width, height)."""
        starts, sizes = np.asarray(boxes, float).reshape(-1, 2, 1, 2).swapaxes(0, 1)
        corners = starts + sizes * [(0, 0), (1, 0), (1, 1), (0, 1)]
        self._add(PolyCollection(list(corners), facecolors=colours, linewidths=0))

    def image(self, left: float, top: float, width: float, height: float, pixels: Image) -> None:
        """Enlarged without smoothing."""
        place = TransformedBbox(Bbox.from_bounds(left, top, width, height), self._transform)
        picture = BboxImage(
            place, interpolation="nearest" if pixels.shape[0] < 2 * height else "auto"
        )
        picture.set_data(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))
        picture.set_zorder(0)
        self._figure.add_artist(picture)

    def _add(self, artist: Artist) -> None:
        artist.set_transform(self._transform)
        artist.set_zorder(0)
        self._figure.add_artist(artist)
