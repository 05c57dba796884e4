"""Any chart as a matplotlib figure in the print theme. Importing this loads matplotlib."""

import io
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import matplotlib.style
from matplotlib.figure import Figure

from robustlab.report.charts import Bars, Chart, Curves, HeatMap, ImageGrid, Table
from robustlab.report.render.grids import draw_heat_map, draw_image_grid, draw_table, table_width
from robustlab.report.render.lettering import FONT, wrap
from robustlab.report.render.plots import draw_bars, draw_curves
from robustlab.report.render.sheet import LEADING, MARGIN, SMALL, TITLE, Sheet
from robustlab.report.themes import PRINT, Style

_POINTS = 72
_NARROWEST = 210
_SETTINGS = {
    "font.sans-serif": [FONT, "Verdana"],
    "text.hinting": "no_hinting",
    "image.composite_image": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "robustlab",
    "pdf.fonttype": 42,
}
_NO_DATES: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}
# matplotlib's settings and fonts are shared by all threads.
_LOCK = threading.RLock()

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
logging.getLogger("fontTools").setLevel(logging.ERROR)


def render(chart: Chart, file_format: str, width: float, height: float | None, dpi: float) -> bytes:
    """As "png", "svg" or "pdf"."""
    file = io.BytesIO()
    with drawing():
        figure = draw(chart, width, height, outlined=file_format == "png")
        figure.savefig(file, format=file_format, dpi=dpi, metadata=_NO_DATES.get(file_format))
    return file.getvalue()


def without_caption(chart: Chart) -> Chart:
    """For a page that sets the title and note as text of its own."""
    return replace(chart, title="", note="")


@contextmanager
def drawing() -> Iterator[None]:
    """Shuts out other threads, and whatever the user's matplotlibrc says."""
    with _LOCK, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.style.use(["default", _SETTINGS])
        # With no font for a character installed, it is drawn as a box and there is no more to do.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def draw(
    chart: Chart, width: float, height: float | None = None, *, outlined: bool = False
) -> Figure:
    """Sizes are in inches; with no height, the chart takes what it needs. Call within `drawing`.

    A chart that cannot fit is drawn smaller as a whole, and one with room to spare, larger.
    """
    scale = max(1, min(width / 8, (height or width) / 5))
    least = table_width(chart) + 2 * MARGIN if isinstance(chart, Table) else _NARROWEST
    scale = min(scale, width * _POINTS / least)
    while True:
        sheet = Sheet(width * _POINTS / scale, scale, outlined=outlined)
        _lay_out(sheet, chart, height * _POINTS / scale if height else None)
        needed = (sheet.y + MARGIN) * scale / _POINTS
        if not height or needed <= height + 0.01:
            return sheet.finish(width, height or needed)
        scale *= min(0.95, (height / needed) ** 0.5)


def _lay_out(sheet: Sheet, chart: Chart, height: float | None) -> None:
    if chart.title:
        sheet.paragraph(chart.title, TITLE, bold=True)
        sheet.y += 4
    sheet.legend(_legend(chart))
    note = len(wrap(chart.note, sheet.width, SMALL)) * SMALL * LEADING + 4 * bool(chart.note)
    room = height - sheet.y - note - MARGIN if height else None
    usual = 0.2 * sheet.width + 125
    match chart:
        case Curves():
            draw_curves(sheet, chart, room or (min(sheet.width, 320) if chart.polar else usual))
        case Bars():
            stacked = len(chart.categories) * (9.5 * len(chart.series) + 2) + 40
            draw_bars(sheet, chart, room or (min(stacked, 560) if chart.horizontal else usual))
        case HeatMap():
            draw_heat_map(sheet, chart, room)
        case ImageGrid():
            draw_image_grid(sheet, chart)
        case Table():
            draw_table(sheet, chart)
    if chart.note:
        sheet.y += 4
        sheet.paragraph(chart.note, SMALL, PRINT.muted)


def _legend(chart: Chart) -> list[tuple[str, Style]]:
    match chart:
        case Curves():
            return [(curve.label, curve.style) for curve in chart.curves if curve.label]
        case Bars():
            return [(s.label, Style(s.style.colour, line=None)) for s in chart.series if s.label]
        case ImageGrid():
            return [(label, replace(style, line=None)) for label, style in chart.legend]
    return []
