"""Curves, bars and heat maps. Each is given its width, and returns the height of its plot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import axis as mpl
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from robustlab.report.charts import Axis, Bars, ColourKey, Curves, HeatMap, Numbers
from robustlab.report.render.lettering import BODY, LEADING, SMALL, TINY, scaled, width_of, wrap
from robustlab.report.themes import PRINT, Marker, Style, ink_on

_LEAST_HEIGHT = 70
_TITLE_ROOM = 20
_KEY_WIDTH, _KEY_HEIGHT = 120, 5
# Beyond this many cells a map is one picture, which keeps vector files small.
_MOST_SHAPES = 1600
_MARKERS: dict[Marker | None, tuple[str, float]] = {
    None: ("none", 0),
    "circle": ("o", 4.6),
    "square": ("s", 4.2),
    "triangle": ("^", 5.0),
    "diamond": ("D", 4.0),
    "triangle-down": ("v", 5.0),
    "plus": ("P", 5.4),
    "star": ("*", 7.0),
}


def line_style(style: Style) -> dict[str, Any]:
    """As keywords for `Axes.plot`."""
    shape, size = _MARKERS[style.marker]
    colour = PRINT.colour(style)
    return {"color": colour, "ls": style.line or "none", "marker": shape, "ms": scaled(size)}


def draw_curves(figure: Figure, chart: Curves, width: float, tallest: float) -> float:
    unit = np.pi / 180 if chart.polar else 1
    if chart.polar:
        axes = figure.add_subplot(projection="polar", theta_offset=np.pi / 2, rlabel_position=255)
        axes.spines[:].set_visible(False)
        axes.tick_params("y", labelsize=scaled(TINY), labelcolor=PRINT.muted)
        height = max(min(width - 50, 260, tallest), 150)
    else:
        axes = figure.add_subplot(ylabel=chart.y.title)
        height = _plot_height(0.2 * width + 90, tallest, chart.y.title)
    _set_scale(axes.xaxis, chart.x, unit)
    _set_scale(axes.yaxis, chart.y)
    titles = f"Angle: {chart.x.title}\nRadius: {chart.y.title}"
    axes.set_xlabel(titles if chart.polar else wrap(chart.x.title, width - 40, BODY))

    def trace(x: Numbers, *ys: Numbers) -> list[Numbers]:
        """A polar curve bends between its points, where a chord would dip toward the centre."""
        if not (chart.polar and len(x)):
            return [x, *ys]
        angles = np.union1d(x, np.arange(x[0], x[-1], 2))
        return [angles * unit, *(np.interp(angles, x, y) for y in ys)]

    def shade(x: Numbers, edges: Sequence[Numbers], style: Style, opacity: float) -> None:
        x, low, high = trace(x, *edges)
        axes.fill_between(x, low, high, color=PRINT.colour(style), alpha=opacity, lw=0)

    for span in chart.spans:
        edges = np.interp([[span.bottom] * 2, [span.top] * 2], (0, 1), axes.get_ylim())
        opacity = PRINT.span_opacity * (1 + chart.polar)
        shade(np.array([span.start, span.stop]), list(edges), span.style, opacity)
    for curve in chart.curves:
        if curve.band:
            shade(curve.x, curve.band, curve.style, PRINT.band_opacity)
        axes.plot(*trace(curve.x, curve.y), markevery=[], **line_style(curve.style))
        hollow = np.array(curve.hollow or [False] * len(curve.x), bool)
        for chosen, fill in ((hollow, PRINT.background), (~hollow, None)):
            if curve.style.marker and chosen.any():
                x, y = unit * curve.x[chosen], curve.y[chosen]
                axes.plot(x, y, lw=0, mfc=fill, clip_on=False, **line_style(curve.style))
    return height


def draw_bars(figure: Figure, chart: Bars, width: float, tallest: float) -> float:
    axes = figure.add_subplot()
    count, abreast = max(len(chart.categories), 1), max(len(chart.series), 1)
    if chart.horizontal:
        least = 4 * abreast * count
        usual = min(count * (9.5 * abreast + 2), 530)
        height = max(_plot_height(usual, tallest, chart.category_title), least)
        slot, text_room = height / count, TINY
        _set_categories(axes.yaxis, chart.categories, slot, 0.35 * width)
        _set_scale(axes.xaxis, chart.axis)
        axes.set(xlabel=chart.axis.title, ylabel=chart.category_title, ylim=(count - 0.5, -0.5))
    else:
        height = _plot_height(0.2 * width + 70, tallest, chart.axis.title)
        slot = (width - _TITLE_ROOM - _widest([t.label for t in chart.axis.ticks], SMALL)) / count
        text_room = _widest([text for series in chart.series for text in series.texts], TINY)
        _set_categories(axes.xaxis, chart.categories, slot, 100)
        _set_scale(axes.yaxis, chart.axis)
        axes.set(xlabel=chart.category_title, ylabel=chart.axis.title, xlim=(-0.5, count - 0.5))
    thickness = min(0.8 * slot / abreast, 36)
    text_size = TINY * min((thickness - 1.2) / max(text_room, 1), 1)
    for number, series in enumerate(chart.series):
        errors = np.abs(np.array(series.whiskers) - series.values) if series.whiskers else None
        look: dict[str, Any] = {
            "color": PRINT.colour(series.style),
            "xerr" if chart.horizontal else "yerr": errors,
            "error_kw": {"ecolor": PRINT.muted, "lw": scaled(min(0.5, thickness / 6))},
        }
        middles = np.arange(len(series.values)) + (number - (abreast - 1) / 2) * thickness / slot
        add = axes.barh if chart.horizontal else axes.bar
        bars = add(middles, series.values, 0.9 * thickness / slot, **look)
        if series.texts and text_size >= 5.3:
            axes.bar_label(bars, series.texts, padding=scaled(2), size=scaled(text_size))
    return height


def draw_heat_map(figure: Figure, chart: HeatMap, width: float, tallest: float) -> float:
    rows, columns, keys = max(len(chart.rows), 1), max(len(chart.columns), 1), len(chart.keys)
    room = min(0.36 * width, 150)
    labels = min(room, _widest(chart.rows, _label_size(width / rows) if chart.square else SMALL))
    side = across = width - _TITLE_ROOM - labels
    if chart.square:
        usual = max(26 * rows, 150) if tallest == np.inf else tallest - labels / 2
        height = side = min(across, max(usual, _LEAST_HEIGHT))
    else:
        usual = rows * float(np.clip(130 / rows, 13, 24))
        height = max(min(usual, tallest), 8 * rows, width_of(chart.row_title, BODY))
    beside = max((across - _KEY_WIDTH * keys) / 2, 0.1)
    ratios = (beside, *[_KEY_WIDTH] * keys, beside)
    panels = figure.add_gridspec(
        2, keys + 2, height_ratios=(height, _KEY_HEIGHT), width_ratios=ratios
    )
    axes = figure.add_subplot(panels[0, :], xlabel=chart.column_title, ylabel=chart.row_title)
    _set_categories(axes.yaxis, chart.rows, height / rows, labels)
    _set_categories(axes.xaxis, chart.columns, side / columns, labels if chart.square else room)
    _draw_cells(axes, chart, side / columns, height / rows)
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), frame_on=False)
    axes.set_aspect("equal" if chart.square else "auto")
    for at, key in enumerate(chart.keys, 1):
        _draw_key(figure.add_subplot(panels[1, at]), key, across / keys - 8)
    return height + _KEY_HEIGHT


def _draw_cells(axes: Axes, chart: HeatMap, width: float, height: float) -> None:
    colours = PRINT.paint(chart.shades, chart.scales)
    if chart.shades.size > _MOST_SHAPES:
        axes.imshow(colours)
    else:
        y, x = (np.arange(count + 1) - 0.5 for count in chart.shades.shape)
        gap = scaled(min(0.6, width / 20))
        axes.pcolormesh(x, y, colours, ec=PRINT.background, lw=gap, antialiased=True)
    if min(width, height) < 8.5:
        return
    usual = min(SMALL, height - 2, (width - 1.5) / width_of("000", 1))
    for row, column in np.ndindex(chart.shades.shape):
        text = chart.text(row, column)
        if text and (size := min(usual, (width - 1.5) / width_of(text, 1))) >= 3.5:
            label = axes.text(column, row, text, ha="center", va="center_baseline", in_layout=False)
            label.set(size=scaled(size), color=ink_on(colours[row, column]))


def _draw_key(axes: Axes, key: ColourKey, width: float) -> None:
    shades = ScalarMappable(cmap=LinearSegmentedColormap.from_list("", PRINT.stops(key.scale)))
    bar = axes.figure.colorbar(shades, axes, orientation="horizontal")
    bar.set_ticks([tick.position for tick in key.ticks], labels=[tick.label for tick in key.ticks])
    axes.set_title(
        wrap(key.title, width, TINY), size=scaled(TINY), color=PRINT.muted, pad=scaled(3)
    )
    axes.tick_params(labelsize=scaled(TINY), labelcolor=PRINT.muted, pad=scaled(2))
    axes.set_frame_on(False)


def _plot_height(usual: float, tallest: float, title: str) -> float:
    return max(min(usual, tallest), _LEAST_HEIGHT, width_of(title, BODY))


def _label_size(slot: float) -> float:
    return float(np.clip(slot / 1.1, 3, SMALL))


def _widest(texts: Sequence[str], size: float) -> float:
    return max((width_of(text, size) for text in texts), default=0)


def _set_scale(axis: mpl.Axis, scale: Axis, unit: float = 1) -> None:
    axis.set_ticks([unit * t.position for t in scale.ticks], [t.label for t in scale.ticks])
    set_limits = axis.axes.set_xlim if isinstance(axis, mpl.XAxis) else axis.axes.set_ylim
    set_limits(unit * scale.low, unit * scale.high)
    axis.grid(True)


def _set_categories(axis: mpl.Axis, labels: Sequence[str], slot: float, room: float) -> None:
    """Labels wrap to their slots, are rotated if a word is too long, and thin out if crowded."""
    below = isinstance(axis, mpl.XAxis)
    if below and (slot >= 90 or _widest(" ".join(labels).split(), SMALL) <= slot - 3):
        axis.set_ticks(
            range(len(labels)), [wrap(each, slot - 3, SMALL, limit=5) for each in labels]
        )
        return
    size = _label_size(slot)
    shown = range(0, len(labels), int(np.ceil(size / slot)))
    lines = max(int(slot / size / LEADING), 1)
    room = min(room, max(1.3 * _widest(labels, size) / lines, 75))
    texts = [wrap(labels[at], room, size, limit=lines) for at in shown]
    anchor = "top" if below else "center"
    axis.set_ticks(shown, texts, size=scaled(size), rotation=90 * below, ma="right", va=anchor)
