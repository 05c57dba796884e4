"""Grids of images, and tables. matplotlib has neither flowing tiles nor cells of mixed text."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from robustlab.report.charts import Cell, ImageGrid, Table
from robustlab.report.render.lettering import BODY, LEADING, TINY, scaled, width_of, wrap
from robustlab.report.render.plots import line_style
from robustlab.report.themes import PRINT, Style

_MARKER_ROOM = 9
_PADDING = 5


def draw_image_grid(figure: Figure, chart: ImageGrid, width: float) -> float:
    axes, gap, size, bottom = figure.add_subplot(), 4, 7.0, 1.0
    captions = [caption for tile in chart.tiles for caption in tile.captions]
    widest = max([40, *(width_of(c.text, size) + _MARKER_ROOM * bool(c.style) for c in captions)])
    columns = chart.columns or max(int((width + gap) / (min(widest, 84) + gap)), 1)
    room = (width + gap) / columns - gap
    tallest, size = (room, BODY) if chart.large else (64, size)
    for first in range(0, len(chart.tiles), columns):
        top = bottom
        for column, tile in enumerate(chart.tiles[first : first + columns]):
            left, shape = column * (room + gap), np.array(tile.image.shape[:2])
            tall, wide = shape * min(tallest / shape[0], room / shape[1])
            axes.imshow(
                np.broadcast_to(tile.image, (*shape, 3)),
                extent=(left, left + wide, top + tall, top),
                interpolation="nearest" if shape[0] < 2 * tall else "auto",
            )
            y = top + tall + 2 + size * LEADING / 2
            for caption in tile.captions:
                x = _mark(axes, left, y, caption.style)
                for line in wrap(caption.text, left + room - x, size, limit=4).splitlines():
                    _write(axes, x, y, line, size, PRINT.tone(caption.tone))
                    y += size * LEADING
            bottom = max(bottom, y)
    return _finish(axes, width, bottom)


def table_width(table: Table) -> float:
    """What it needs if only long words and names wrap."""
    return sum(_column_widths(table))


def draw_table(figure: Figure, table: Table, width: float) -> float:
    axes, rules = figure.add_subplot(), [0.0]
    widths = np.array(_column_widths(table)) * width / table_width(table)
    for number, row in enumerate((table.header, *table.rows)):
        texts = [
            wrap(cell.text, room - _extras(cell), BODY, cell.strong or not number)
            for cell, room in zip(row, widths, strict=True)
        ]
        height = (max(text.count("\n") for text in texts) + 1) * BODY * LEADING + 5
        top, middle = rules[-1], rules[-1] + height / 2
        for column, (cell, text) in enumerate(zip(row, texts, strict=True)):
            left, bold = widths[:column].sum(), cell.strong or not number
            if cell.shade is not None:
                axes.add_artist(
                    Rectangle((left, top), widths[column], height, fc=PRINT.tint(cell.shade))
                )
            wide = width_of(text, BODY, bold)
            indent = (widths[column] - wide - _extras(cell)) / 2 * (column >= table.label_columns)
            x = _mark(axes, left + _PADDING + indent, middle, cell.style)
            _write(axes, x, middle, text, BODY, PRINT.text, bold)
            if cell.detail:
                _write(axes, x + wide + 4, middle + 0.6, cell.detail, TINY, PRINT.muted)
        rules.append(top + height)
    colours = [PRINT.text if y in (*rules[:2], rules[-1]) else PRINT.grid for y in rules]
    axes.hlines(rules, 0, width, colours, lw=scaled(0.6), clip_on=False)
    return _finish(axes, width, rules[-1])


def _extras(cell: Cell) -> float:
    detail = width_of(cell.detail, TINY) + 4 if cell.detail else 0
    return 2 * _PADDING + _MARKER_ROOM * bool(cell.style) + detail


def _column_widths(table: Table) -> list[float]:
    def needs(cell: Cell, limit: float, bold: bool) -> float:
        return min(width_of(cell.text, BODY, bold), limit) + _extras(cell)

    return [
        max([needs(heading, 90, True), *(needs(cell, 170, cell.strong) for cell in cells)])
        for heading, *cells in zip(table.header, *table.rows, strict=True)
    ]


def _mark(axes: Axes, x: float, y: float, style: Style | None) -> float:
    """Returns where the text after the marker starts."""
    if style:
        axes.plot(x + 3, y, clip_on=False, **line_style(style))
    return x + _MARKER_ROOM * bool(style)


def _write(
    axes: Axes, x: float, y: float, text: str, size: float, colour: str, bold: bool = False
) -> None:
    """Centred on `y` by baselines, so that neighbours line up whatever their letters."""
    baseline = y + size * (0.36 + LEADING * text.count("\n") / 2)
    axes.text(x, baseline, text, size=scaled(size), c=colour, weight="bold" if bold else "normal")


def _finish(axes: Axes, width: float, height: float) -> float:
    """The axes' units are points from the top left, and nothing drawn lies outside them."""
    axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal", anchor="NW", xticks=[], yticks=[])
    axes.set_axis_off()
    for artist in axes.get_children():
        artist.set_in_layout(False)
    return height
