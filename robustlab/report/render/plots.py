"""Curves and bars on a sheet. Each fills `height` if it can, and takes more if it must."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from robustlab.report.charts import Axis, Bars, Curve, Curves, Numbers
from robustlab.report.render.lettering import width_of, wrap
from robustlab.report.render.sheet import BODY, LEADING, SMALL, Sheet
from robustlab.report.themes import PRINT

_LEAST_PLOT = 90
_SMALLEST_LETTERS = 3.2
TITLE_ROOM = 15
_GAP = 4

Projection = Callable[[ArrayLike, ArrayLike], Numbers]


@dataclass(frozen=True, slots=True)
class Categories:
    """Labels along one side of a plot, each in an equal slot. `depth` is the room they take."""

    labels: dict[int, list[str]]
    size: float
    depth: float
    upward: bool = False

    def beside(self, sheet: Sheet, right: float, top: float, slot: float) -> None:
        for at, lines in self.labels.items():
            sheet.text(right - _GAP, top + (at + 0.5) * slot, lines, self.size, "right")

    def below(self, sheet: Sheet, left: float, top: float, slot: float) -> None:
        for at, lines in self.labels.items():
            x, y = left + (at + 0.5) * slot, top + _GAP
            if self.upward:
                sheet.text(x, y, lines, self.size, "right", upward=True)
            else:
                sheet.text(x, y + len(lines) * self.size * LEADING / 2, lines, self.size, "center")


def stacked(labels: Sequence[str], slot: float, room: float) -> Categories:
    """Across their slots. Where there are too many to read, only every so many is named."""
    size = float(np.clip(slot / 1.1, _SMALLEST_LETTERS, SMALL))
    every, limit = int(np.ceil(size / slot)), max(int(slot / size / LEADING), 1)
    widest = max((width_of(label, size) for label in labels), default=0)
    room = min(room, max(1.3 * widest / limit, 75))
    shown = {at: wrap(labels[at], room, size, limit=limit) for at in range(0, len(labels), every)}
    depth = max((width_of(line, size) for lines in shown.values() for line in lines), default=0)
    return Categories(shown, size, depth + _GAP, upward=True)


def in_a_row(labels: Sequence[str], slot: float, room: float) -> Categories:
    """Level if their words fit the slots, and otherwise reading upward."""
    words = (word for label in labels for word in label.split())
    if slot < 90 and any(width_of(word, SMALL) > slot - 2 for word in words):
        return stacked(labels, slot, room)
    shown = {at: wrap(label, slot - 2, SMALL, limit=5) for at, label in enumerate(labels)}
    return Categories(
        shown, SMALL, max(map(len, shown.values()), default=0) * SMALL * LEADING + _GAP
    )


def draw_titles(sheet: Sheet, across: str, down: str, x: float, y: float) -> None:
    """The two axis titles, centred on x and y; the first goes under all that is drawn so far."""
    sheet.text(sheet.left + BODY / 2, y, down, align="center", upward=True)
    half = width_of(across, BODY) / 2
    sheet.text(min(x, sheet.right - half), sheet.y + TITLE_ROOM / 2 + 1, across, align="center")
    sheet.y += TITLE_ROOM


def draw_curves(sheet: Sheet, chart: Curves, height: float) -> None:
    project = (_polar_frame if chart.polar else _frame)(sheet, chart, height)

    def trace(x: Numbers, y: Numbers) -> Numbers:
        """A polar curve bends between its points, where a chord would dip toward the centre."""
        if chart.polar and len(x):
            angles = np.union1d(x, np.arange(x[0], x[-1], 2))
            x, y = angles, np.interp(angles, x, y)
        return project(x, y)

    def shade(x: Numbers, low: Numbers, high: Numbers, colour: str, opacity: float) -> None:
        sheet.area(np.hstack([trace(x, low), trace(x, high)[:, ::-1]]), colour, opacity)

    for span in chart.spans:
        low, high = np.interp(
            [[span.bottom] * 2, [span.top] * 2], (0, 1), (chart.y.low, chart.y.high)
        )
        ends = np.array([span.start, span.stop])
        shade(ends, low, high, PRINT.colour(span.style), PRINT.span_opacity * (1 + chart.polar))
    for curve in chart.curves:
        if curve.band:
            shade(curve.x, *curve.band, PRINT.colour(curve.style), PRINT.band_opacity)
    for curve in chart.curves:
        x, y = trace(curve.x, curve.y)
        sheet.stroke(x, y, curve.style)
        _draw_markers(sheet, curve, project)


def draw_bars(sheet: Sheet, chart: Bars, height: float) -> None:
    count, abreast = max(len(chart.categories), 1), max(len(chart.series), 1)
    top = sheet.y + _GAP
    if chart.horizontal:
        slot = max((height - TITLE_ROOM - 18) / count, 4 * abreast, _LEAST_PLOT / count)
        names = stacked(chart.categories, slot, 0.35 * sheet.width)
        left, bottom = sheet.left + TITLE_ROOM + names.depth, top + slot * count
        reach = _scale_across(sheet, chart.axis, left, top, bottom)
        names.beside(sheet, left, top, slot)
        titles = (chart.axis.title, chart.category_title)
    else:
        left = _left_of(sheet, chart.axis)
        slot = (sheet.right - left) / count
        names = in_a_row(chart.categories, slot, max(0.35 * height, 100))
        bottom = top + max(height - names.depth - TITLE_ROOM - _GAP, _LEAST_PLOT)
        reach = _scale_up(sheet, chart.axis, left, top, bottom)
        names.below(sheet, left, bottom, slot)
        sheet.y = bottom + names.depth
        titles = (chart.category_title, chart.axis.title)
    draw_titles(sheet, *titles, (left + sheet.right) / 2, (top + bottom) / 2)

    thickness = min(0.8 * slot / abreast, 36)
    texts = [text for series in chart.series for text in series.texts]
    needed = SMALL if chart.horizontal else max((width_of(t, 6.5) for t in texts), default=0)
    order: slice = slice(None, None, -1 if chart.horizontal else 1)
    for number, series in enumerate(chart.series):
        for at in np.flatnonzero(~np.isnan(series.values)).tolist():
            middle = (top if chart.horizontal else left) + (at + 0.5) * slot
            middle += (number - (abreast - 1) / 2) * thickness
            base, end = reach([0, series.values[at]])
            corner, size = [middle - 0.45 * thickness, base], [0.9 * thickness, end - base]
            sheet.boxes(corner[order] + size[order], PRINT.colour(series.style))
            if series.whiskers:
                start, end = reach([ends[at] for ends in series.whiskers])
                x, y = ([middle, middle], [start, end])[order]
                sheet.line(x, y, PRINT.muted, min(0.5, thickness / 6))
            if series.texts and needed <= thickness + 0.5:
                if chart.horizontal:
                    sheet.text(end + 3, middle, series.texts[at], 6.5)
                else:
                    sheet.text(middle, end - 5, series.texts[at], 6.5, "center")


def _draw_markers(sheet: Sheet, curve: Curve, project: Projection) -> None:
    hollow = np.array(curve.hollow or [False] * len(curve.x), bool)
    for is_hollow in (True, False):
        x, y = project(curve.x, curve.y)[:, hollow == is_hollow]
        sheet.markers(x, y, curve.style, is_hollow)


def _frame(sheet: Sheet, chart: Curves, height: float) -> Projection:
    left, top = _left_of(sheet, chart.y), sheet.y + _GAP
    bottom = top + max(height - TITLE_ROOM - 18, _LEAST_PLOT, width_of(chart.y.title, BODY) - 20)
    up = _scale_up(sheet, chart.y, left, top, bottom)
    across = _scale_across(sheet, chart.x, left, top, bottom)
    draw_titles(sheet, chart.x.title, chart.y.title, (left + sheet.right) / 2, (top + bottom) / 2)
    return lambda x, y: np.array([across(x), up(y)])


def _polar_frame(sheet: Sheet, chart: Curves, height: float) -> Projection:
    rim = 16
    radius = min(max(height - 2 * TITLE_ROOM, 180), sheet.width - 2 * rim) / 2 - rim
    centre = np.array([[(sheet.left + sheet.right) / 2], [sheet.y + rim + radius]])

    def at(degrees: ArrayLike, distance: ArrayLike) -> Numbers:
        angles = np.radians(np.atleast_1d(degrees))
        return np.asarray(centre - np.array([np.sin(angles), np.cos(angles)]) * distance, float)

    def project(x: ArrayLike, y: ArrayLike) -> Numbers:
        return at(x, np.interp(np.asarray(y, float), (chart.y.low, chart.y.high), (0, radius)))

    for tick in chart.x.ticks:
        x, y = at([tick.position] * 2, [0, radius])
        sheet.line(x, y)
        x, y = at(tick.position, radius + 9 + 5 * abs(np.sin(np.radians(tick.position))))
        sheet.text(x[0], y[0], tick.label, SMALL, "center")
    for tick in chart.y.ticks:
        x, y = project(np.linspace(0, 360, 121), tick.position)
        sheet.line(x, y)
        x, y = project(255, tick.position)
        sheet.text(x[0] + 3, y[0], tick.label, 6.5, colour=PRINT.muted)
    sheet.y += 2 * (radius + rim) + _GAP
    for line in (f"Angle: {chart.x.title}", f"Radius: {chart.y.title}"):
        sheet.text(centre[0, 0], sheet.y + BODY / 2, line, align="center")
        sheet.y += BODY * LEADING
    return project


def _left_of(sheet: Sheet, axis: Axis) -> float:
    widest = max((width_of(tick.label, SMALL) for tick in axis.ticks), default=0)
    return sheet.left + TITLE_ROOM + widest + _GAP


def _scale_up(
    sheet: Sheet, axis: Axis, left: float, top: float, bottom: float
) -> Callable[[ArrayLike], Numbers]:
    place = _linear(axis, bottom, top)
    for tick in axis.ticks:
        y = float(place(tick.position))
        sheet.line([left, sheet.right], [y, y])
        sheet.text(left - _GAP, y, tick.label, SMALL, "right")
    sheet.line([left, sheet.right], [bottom, bottom], PRINT.muted)
    return place


def _scale_across(
    sheet: Sheet, axis: Axis, left: float, top: float, bottom: float
) -> Callable[[ArrayLike], Numbers]:
    place = _linear(axis, left, sheet.right)
    for tick in axis.ticks:
        x = float(place(tick.position))
        sheet.line([x, x], [top, bottom])
        x = min(x, sheet.right + 3 - width_of(tick.label, SMALL) / 2)
        sheet.text(x, bottom + 8, tick.label, SMALL, "center")
    sheet.line([left, left], [top, bottom], PRINT.muted)
    sheet.y = bottom + 14
    return place


def _linear(axis: Axis, start: float, stop: float) -> Callable[[ArrayLike], Numbers]:
    ends = (axis.low, axis.high)
    return lambda values: np.asarray(np.interp(np.asarray(values, float), ends, (start, stop)))
