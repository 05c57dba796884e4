"""What a chart shows, worked out in full, so that screen and file cannot disagree.

All text is plain: no renderer may read it as markup. Accuracies are in percent.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions import Condition
from robustlab.images import Image
from robustlab.report.themes import Scale, Style

Numbers = NDArray[np.float64]

SEEN_MARK = "†"
SEEN_NOTE = f"{SEEN_MARK} seen in training"


@dataclass(frozen=True, slots=True)
class Selection:
    """What a click picks. A field left empty keeps its current value, or filters nothing."""

    model: str | None = None
    condition: Condition | None = None
    true_class: int | None = None
    predicted: int | None = None
    mistakes_only: bool = False
    image: int | None = None
    """An index into the run's test images."""
    subset: str | None = None
    among: tuple[int, ...] | None = None
    """Only these of the run's test images."""


@dataclass(frozen=True, slots=True)
class Tick:
    position: float
    label: str


@dataclass(frozen=True, slots=True)
class Axis:
    """`title` includes the unit. `low` and `high` are the range to show, margins included."""

    title: str
    low: float
    high: float
    ticks: tuple[Tick, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class _Captioned:
    title: str
    note: str = ""
    """Small print below the chart: n, what bands and marks mean."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Curve:
    """The tuples hold one entry per point, or are empty."""

    label: str
    style: Style
    x: Numbers
    y: Numbers
    name: str = ""
    """What its data is saved under, if not its label."""
    band: tuple[Numbers, Numbers] | None = None
    hollow: tuple[bool, ...] = ()
    """Markers are hollow where the model never met the condition in training."""
    tooltips: tuple[str, ...] = ()
    selections: tuple[Selection, ...] = ()


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of x, shaded faintly in the style's colour.

    It covers `bottom` to `top` of the y axis's height (of the radius, if polar), from 0 to 1.
    """

    start: float
    stop: float
    style: Style
    bottom: float = 0.0
    top: float = 1.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Curves(_Captioned):
    """A curve with an empty label stays out of the legend.

    If `polar`, x is degrees anticlockwise from the top and y is the radius, with `y.low` at the
    centre. A curve that goes all the way round already ends where it began, at x + 360.
    """

    x: Axis
    y: Axis
    curves: tuple[Curve, ...]
    spans: tuple[Span, ...] = ()
    polar: bool = False


@dataclass(frozen=True, slots=True)
class ColourKey:
    """The legend of one colour scale. Tick positions are shades, from 0 to 1."""

    scale: Scale
    title: str
    ticks: tuple[Tick, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class HeatMap(_Captioned):
    """Arrays are (rows, columns), row 0 at the top. `Theme.paint` turns shades into colours."""

    row_title: str
    column_title: str
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    values: Numbers
    shades: Numbers
    """From 0 to 1; NaN where nothing was measured."""
    scales: NDArray[np.uint8]
    """Each cell's `Scale`."""
    keys: tuple[ColourKey, ...]
    text: Callable[[int, int], str]
    """For a row and a column. Drawn only where the cells are large enough."""
    tooltip: Callable[[int, int], str]
    selection: Callable[[int, int], Selection | None]
    square: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class BarSeries:
    """One value per category, NaN where there is none. The tuples match it, or are empty."""

    label: str
    style: Style
    values: Numbers
    whiskers: tuple[Numbers, Numbers] | None = None
    texts: tuple[str, ...] = ()
    """Drawn at the ends of the bars, where there is room."""
    tooltips: tuple[str, ...] = ()
    selections: tuple[Selection, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Bars(_Captioned):
    """Series stand side by side in each category. Horizontal bars start at the top."""

    category_title: str
    categories: tuple[str, ...]
    axis: Axis
    series: tuple[BarSeries, ...]
    horizontal: bool = False


@dataclass(frozen=True, slots=True)
class Caption:
    """One line under an image. `style` puts that model's marker before it."""

    text: str
    tone: Literal["plain", "muted", "right", "wrong"] = "plain"
    style: Style | None = None


@dataclass(frozen=True, eq=False)
class Tile:
    image: Image
    captions: tuple[Caption, ...] = ()
    tooltip: str = ""
    selection: Selection | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class ImageGrid(_Captioned):
    """Tiles in reading order. With none, `note` says why."""

    tiles: tuple[Tile, ...]
    columns: int | None = None
    """None lets the tiles flow to the width available."""
    legend: tuple[tuple[str, Style], ...] = ()
    caption_titles: tuple[str, ...] = ()
    """What each line under an image is, for saving them as data."""
    large: bool = False
    """The images fill their `columns`, instead of being thumbnails."""


@dataclass(frozen=True, slots=True)
class Cell:
    """`text` includes any seen mark. `detail`, such as an interval, is drawn smaller."""

    text: str
    detail: str = ""
    strong: bool = False
    style: Style | None = None
    """Puts that model's marker before the text."""
    shade: float | None = None
    """A background from `Theme.tint`."""
    tooltip: str = ""
    selection: Selection | None = None
    value: float | None = None
    """The number behind the text, if there is one."""
    interval: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Table(_Captioned):
    header: tuple[Cell, ...]
    rows: tuple[tuple[Cell, ...], ...]
    label_columns: int = 1
    """So many leading columns hold words and align left; the others hold numbers."""


Chart = Curves | HeatMap | Bars | ImageGrid | Table
