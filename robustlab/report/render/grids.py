"""Heat maps, grids of images and tables on a sheet."""

import numpy as np

from robustlab.report.charts import Cell, ColourKey, HeatMap, ImageGrid, Table
from robustlab.report.render.lettering import width_of, wrap
from robustlab.report.render.plots import TITLE_ROOM, draw_titles, in_a_row, stacked
from robustlab.report.render.sheet import BODY, LEADING, SMALL, Sheet
from robustlab.report.themes import PRINT, ink_on

# Beyond this many cells a map is one picture, which keeps vector files small.
_MOST_SHAPES = 1600
_KEY_HEIGHT = 33
_MARKER_ROOM = 9
_PADDING = 5


def draw_heat_map(sheet: Sheet, chart: HeatMap, height: float | None) -> None:
    rows, columns = max(len(chart.rows), 1), max(len(chart.columns), 1)
    room, top = 0.36 * sheet.width, sheet.y + 2
    cell_width = cell_height = sheet.width
    largest = max(26, 150 / columns) if chart.square and height is None else sheet.width
    # Labels wrap to suit the cells, and cells take what the labels leave: settle by repeating.
    for _ in range(3):
        row_names = stacked(chart.rows, cell_height, room)
        left = sheet.left + TITLE_ROOM + row_names.depth
        cell_width = min(cell_width, (sheet.right - left) / columns, largest)
        column_names = in_a_row(chart.columns, cell_width, room)
        if height is None:
            cell_height = cell_width if chart.square else float(np.clip(130 / rows, 13, 24))
        else:
            spare = height - column_names.depth - TITLE_ROOM - _KEY_HEIGHT - 2
            cell_height = max(spare, 70, 0 if chart.square else 8 * rows) / rows
        if chart.square:
            cell_width = cell_height = min(cell_width, cell_height)
    spare_width = sheet.right - left - cell_width * columns
    margin, sheet.left = sheet.left, sheet.left + spare_width / 2
    left += spare_width / 2
    _draw_cells(sheet, chart, left, top, cell_width, cell_height)
    bottom = top + cell_height * rows
    row_names.beside(sheet, left, top, cell_height)
    column_names.below(sheet, left, bottom, cell_width)
    sheet.y = bottom + column_names.depth
    middle = max((top + bottom) / 2, top + width_of(chart.row_title, BODY) / 2)
    draw_titles(sheet, chart.column_title, chart.row_title, left + cell_width * columns / 2, middle)
    sheet.left = margin
    _draw_keys(sheet, chart.keys, left + cell_width * columns / 2)


def draw_image_grid(sheet: Sheet, chart: ImageGrid) -> None:
    if not chart.tiles:
        return
    gap, size = 4, 7.0
    captions = [caption for tile in chart.tiles for caption in tile.captions]
    widest = max(
        (width_of(c.text, size) + _MARKER_ROOM * bool(c.style) for c in captions), default=0
    )
    columns = chart.columns or max(int((sheet.width + gap) / (np.clip(widest, 40, 84) + gap)), 1)
    width = (sheet.width + gap) / columns - gap
    for first in range(0, len(chart.tiles), columns):
        top = sheet.y + 2
        for column, tile in enumerate(chart.tiles[first : first + columns]):
            left = sheet.left + column * (width + gap)
            zoom = min(width / tile.image.shape[1], 64 / tile.image.shape[0])
            tall, wide = (zoom * side for side in tile.image.shape[:2])
            sheet.image(left, top, wide, tall, tile.image)
            y = top + tall + 2
            for caption in tile.captions:
                indent = _MARKER_ROOM * bool(caption.style)
                if caption.style:
                    sheet.markers([left + 3], [y + size * LEADING / 2], caption.style)
                for line in wrap(caption.text, width - indent, size, limit=4):
                    colour = PRINT.tone(caption.tone)
                    sheet.text(left + indent, y + size * LEADING / 2, line, size, colour=colour)
                    y += size * LEADING
            sheet.y = max(sheet.y, y + gap)


def table_width(table: Table) -> float:
    """What it needs if only long words and names wrap."""
    return sum(_column_widths(table))


def draw_table(sheet: Sheet, table: Table) -> None:
    widths = np.array(_column_widths(table))
    edges = sheet.left + np.cumsum([0, *widths]) * sheet.width / widths.sum()

    sheet.y += 2
    rules = [sheet.y]
    for number, row in enumerate((table.header, *table.rows)):
        wrapped = [
            wrap(cell.text, room - _extras(cell), BODY, cell.strong or not number)
            for cell, room in zip(row, np.diff(edges), strict=True)
        ]
        height = max(map(len, wrapped)) * BODY * LEADING + 5
        middle = sheet.y + height / 2
        for column, (cell, lines) in enumerate(zip(row, wrapped, strict=True)):
            left, right, bold = edges[column], edges[column + 1], cell.strong or not number
            if cell.shade is not None:
                sheet.boxes([(left, sheet.y, right - left, height)], PRINT.tint(cell.shade))
            wide = max((width_of(line, BODY, bold) for line in lines), default=0)
            x = left + _PADDING
            if column >= table.label_columns:
                x += (right - left - wide - _extras(cell)) / 2
            if cell.style:
                sheet.markers([x + 3], [middle], cell.style)
                x += _MARKER_ROOM
            sheet.text(x, middle, lines, bold=bold)
            if cell.detail:
                sheet.text(x + wide + 4, middle + 0.6, cell.detail, 6.5, colour=PRINT.muted)
        sheet.y += height
        rules.append(sheet.y)
    for y in rules:
        colour = PRINT.text if y in (*rules[:2], rules[-1]) else PRINT.grid
        sheet.line([sheet.left, sheet.right], [y, y], colour)
    sheet.y += 2


def _extras(cell: Cell) -> float:
    detail = width_of(cell.detail, 6.5) + 4 if cell.detail else 0
    return 2 * _PADDING + _MARKER_ROOM * bool(cell.style) + detail


def _column_widths(table: Table) -> list[float]:
    def needs(cell: Cell, limit: float, bold: bool) -> float:
        return min(width_of(cell.text, BODY, bold), limit) + _extras(cell)

    return [
        max([needs(heading, 90, True), *(needs(cell, 170, cell.strong) for cell in cells)])
        for heading, *cells in zip(table.header, *table.rows, strict=True)
    ]


def _draw_cells(
    sheet: Sheet, chart: HeatMap, left: float, top: float, width: float, height: float
) -> None:
    colours = PRINT.paint(chart.shades, chart.scales)
    rows, columns = chart.shades.shape
    if chart.shades.size > _MOST_SHAPES:
        sheet.image(left, top, width * columns, height * rows, colours)
    else:
        gap = min(0.6, width / 20)
        boxes = [
            (left + column * width, top + row * height, width - gap, height - gap)
            for row, column in np.ndindex(rows, columns)
        ]
        sheet.boxes(boxes, colours.reshape(-1, 3) / 255)
    if min(width, height) < 8.5:
        return
    texts = {at: text for at in np.ndindex(rows, columns) if (text := chart.text(*at))}
    usual = min(SMALL, height - 2, (width - 1.5) / width_of("000", 1))
    for (row, column), text in texts.items():
        if (size := min(usual, (width - 1.5) / width_of(text, 1))) >= 3.5:
            x, y = left + (column + 0.5) * width - 0.3, top + (row + 0.5) * height - 0.3
            sheet.text(x, y, text, size, "center", colour=ink_on(colours[row, column]))


def _draw_keys(sheet: Sheet, keys: tuple[ColourKey, ...], middle: float) -> None:
    slot = min(sheet.width / max(len(keys), 1), 110 if len(keys) > 1 else 160)
    start = min(max(middle - slot * len(keys) / 2, sheet.left), sheet.right - slot * len(keys))
    for number, key in enumerate(keys):
        left, width = start + number * slot + 8, slot - 16
        ramp = PRINT.paint([np.linspace(0, 1, 128)], key.scale)
        sheet.text(left + width / 2, sheet.y + 9, key.title, 6.5, "center", colour=PRINT.muted)
        sheet.image(left, sheet.y + 15, width, 5, ramp)
        for tick in key.ticks:
            half = width_of(tick.label, 6.5) / 2
            x = float(np.clip(left + tick.position * width, left + half, left + width - half))
            sheet.text(x, sheet.y + 26, tick.label, 6.5, "center", colour=PRINT.muted)
    sheet.y += _KEY_HEIGHT
