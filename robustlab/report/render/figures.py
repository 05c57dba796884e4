"""Any chart as a matplotlib figure in the print theme. Importing this loads matplotlib."""

import io
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from robustlab.folders import shipped_folder
from robustlab.report.charts import Bars, Chart, Curves, HeatMap, ImageGrid, Table
from robustlab.report.render.grids import draw_image_grid, draw_table, table_width
from robustlab.report.render.lettering import BODY, SMALL, TITLE, families, scaled, width_of, wrap
from robustlab.report.render.plots import draw_bars, draw_curves, draw_heat_map, line_style
from robustlab.report.themes import PRINT

_POINTS, _MARGIN, _GAP, _NARROWEST = 72, 6, 4, 210
_STYLE = shipped_folder("resources") / "report" / "figures.mplstyle"
_IN_POINTS = matplotlib.rc_params_from_file(_STYLE, use_default_template=False).find_all(
    "size$|width$|labelpad|major.pad"
)
_COLOURS = {"axes.edgecolor": PRINT.muted, "grid.color": PRINT.grid} | dict.fromkeys(
    ("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), PRINT.text
)
# No dates, so that the same chart gives the same file. Harder compression saves a PNG only 2%.
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": dict.fromkeys(("Date", "Creator", "Format", "Type"))},
    "pdf": {"metadata": {"CreationDate": None}},
}
# matplotlib's settings and fonts are shared by all threads.
_LOCK = threading.RLock()

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
logging.getLogger("fontTools").setLevel(logging.ERROR)


def render(chart: Chart, file_format: str, width: float, height: float | None, dpi: float) -> bytes:
    """As "png", "svg" or "pdf"."""
    file = io.BytesIO()
    with drawing():
        figure = draw(chart, width, height)
        for text in figure.findobj(Text) if file_format == "png" else ():
            # FreeType raises on letters under half a pixel tall.
            text.set_fontsize(max(float(text.get_fontsize()), 0.6 * _POINTS / dpi))
        figure.savefig(file, format=file_format, dpi=dpi, **_SAVING[file_format])
    return file.getvalue()


def without_caption(chart: Chart) -> Chart:
    """For a page that sets the title and note as text of its own."""
    return replace(chart, title="", note="")


@contextmanager
def drawing() -> Iterator[None]:
    """Shuts out other threads, and whatever the user's matplotlibrc says."""
    with _LOCK, matplotlib.style.context(["default", _STYLE, _COLOURS]), warnings.catch_warnings():
        # With no font for a character installed, it is drawn as a box and there is no more to do.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def draw(chart: Chart, width: float, height: float | None = None) -> Figure:
    """Sizes are in inches; with no height, the chart takes what it needs. Call within `drawing`.

    A chart that cannot fit is drawn smaller as a whole, and one with room to spare, larger.
    """
    narrowest = table_width(chart) + 2 * _MARGIN if isinstance(chart, Table) else _NARROWEST
    scale = min(max(1, min(width / 8, (height or width) / 5)), width * _POINTS / narrowest)
    while True:
        matplotlib.style.use({name: length * scale for name, length in _IN_POINTS.items()})
        # At this resolution a pixel is a point before scaling, the unit of every length here.
        figure = Figure((width, height or width), dpi=_POINTS / scale)
        plot_height = _fill(figure, chart, 0.55 * figure.bbox.height if height else np.inf)
        for text in figure.findobj(Text):
            text.set_fontfamily(families(text.get_text()))
        needed = (plot_height + _surroundings(figure)) / figure.dpi
        if not height or needed <= height:
            break
        # Tiles flow into the width that shrinking frees, so they need less of it.
        scale *= min(0.95, (height / needed) ** (0.5 if isinstance(chart, ImageGrid) else 1))
    figure.set_figheight(height or needed)
    # Constrained layout misjudges the margins of axes that keep their shape, so that comes last.
    aspect = figure.axes[0].get_aspect()
    figure.axes[0].set_aspect("auto")
    across, down = _MARGIN / figure.dpi, _GAP / figure.dpi
    ConstrainedLayoutEngine(w_pad=across, h_pad=down, wspace=0, hspace=0).execute(figure)
    figure.axes[0].set_aspect(aspect)
    return figure


def _fill(figure: Figure, chart: Chart, tallest: float) -> float:
    """Returns the height that the axes need, which is over `tallest` only if it must be."""
    width = figure.bbox.width - 2 * _MARGIN
    _add_heading(figure, chart, width)
    if chart.note:
        note, left = wrap(chart.note, width, SMALL), _MARGIN / figure.bbox.width
        figure.supxlabel(note, x=left, ha="left", size=scaled(SMALL), color=PRINT.muted)
    match chart:
        case Curves():
            return draw_curves(figure, chart, width, tallest)
        case Bars():
            return draw_bars(figure, chart, width, tallest)
        case HeatMap():
            return draw_heat_map(figure, chart, width, tallest)
        case ImageGrid():
            return draw_image_grid(figure, chart, width)
        case Table():
            return draw_table(figure, chart, width)


def _surroundings(figure: Figure) -> float:
    """The height that constrained layout will keep for the captions and each row's labels."""
    heights = [each.get_window_extent().height for each in (*figure.legends, *figure.texts)]
    for axes in figure.axes[:2]:  # The plot, and the first of any colour bars side by side below.
        labelled = axes.get_tightbbox(for_layout_only=True) or axes.bbox
        heights.append(labelled.height - axes.bbox.height)
    return sum(heights) + 2 * _GAP * len(heights)


def _add_heading(figure: Figure, chart: Chart, width: float) -> None:
    """The title heads the legend, which has as many columns as fit."""
    entries = [(wrap(label, width - 20, BODY), key) for label, key in _legend(chart) if label]
    if not (entries or chart.title):
        return
    widths = np.array([width_of(label, BODY) + 28 for label, _ in entries])
    counts = range(1, len(entries) + 1)
    fitting = (n for n in counts if sum(map(max, np.array_split(widths, n))) <= width + 8)
    figure.legend(
        [key for _, key in entries],
        [label for label, _ in entries],
        loc="outside upper left",
        ncols=max(fitting, default=1),
        title=wrap(chart.title, width, TITLE, bold=True),
        title_fontproperties={"size": scaled(TITLE), "weight": "bold"},
        alignment="left",
    )


def _legend(chart: Chart) -> list[tuple[str, Artist]]:
    match chart:
        case Curves():
            return [(c.label, Line2D([], [], **line_style(c.style))) for c in chart.curves]
        case Bars():
            return [(s.label, Patch(facecolor=PRINT.colour(s.style))) for s in chart.series]
        case ImageGrid():
            return [(name, Line2D([], [], lw=0, **line_style(s))) for name, s in chart.legend]
    return []
