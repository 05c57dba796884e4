"""The colours and markers of every chart, on screen and in print."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

Marker = Literal["circle", "square", "triangle", "diamond", "triangle-down", "plus", "star"]
Line = Literal["solid", "dashed", "dotted"]
Rgb = NDArray[np.uint8]

_MARKERS: tuple[Marker, ...] = get_args(Marker)
# Okabe and Ito's four that hold 3:1 contrast on light and dark, then six more that do.
_SERIES = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7"),
    *("#B58500", "#8465D9", "#2B9BC4", "#D6336C", "#7A8F1F", "#9C6B4E"),
)


@dataclass(frozen=True, slots=True)
class Style:
    """`colour` counts through the series colours; None is a neutral grey."""

    colour: int | None = 0
    marker: Marker | None = None
    line: Line | None = "solid"


def model_style(position: int) -> Style:
    """Ten colours against seven markers: the first 70 models all differ."""
    return Style(position, _MARKERS[position % len(_MARKERS)])


class Scale(IntEnum):
    RIGHT = 0
    WRONG = 1
    DIFFERENCE = 2
    """Better at 0, no change at 0.5, worse at 1."""


@dataclass(frozen=True, slots=True)
class Theme:
    background: str
    text: str
    muted: str
    grid: str
    right: str
    wrong: str
    right_scale: tuple[str, ...]
    wrong_scale: tuple[str, ...]
    band_opacity: float = 0.18
    span_opacity: float = 0.22

    def colour(self, style: Style) -> str:
        return self.muted if style.colour is None else _SERIES[style.colour % len(_SERIES)]

    def tone(self, tone: Literal["plain", "muted", "right", "wrong"]) -> str:
        return self.text if tone == "plain" else str(getattr(self, tone))

    def stops(self, scale: Scale) -> tuple[str, ...]:
        """Evenly spaced from shade 0 to shade 1."""
        if scale == Scale.DIFFERENCE:
            return self.right_scale[:0:-1] + self.wrong_scale
        return self.right_scale if scale == Scale.RIGHT else self.wrong_scale

    def paint(self, shades: ArrayLike, scales: ArrayLike) -> Rgb:
        """(..., 3) colours for shades from 0 to 1. NaN is left as the background."""
        levels, which = np.broadcast_arrays(np.asarray(shades, float), scales)
        colours = np.empty((*levels.shape, 3), np.uint8)
        colours[...] = _rgb(self.background)
        for scale in Scale:
            chosen = (which == scale) & ~np.isnan(levels)
            stops = np.array([_rgb(stop) for stop in self.stops(scale)])
            knots = np.linspace(0, 1, len(stops))
            channels = [np.interp(levels[chosen], knots, channel) for channel in stops.T]
            colours[chosen] = np.rint(np.stack(channels, axis=-1))
        return colours

    def tint(self, shade: float) -> str:
        """A table cell's background, faint enough for ordinary text. Higher is worse."""
        fraction = 0.3 * min(max(shade, 0.0), 1.0)
        ends = zip(_rgb(self.background), _rgb(self.wrong), strict=True)
        return "#" + bytes(round(plain + fraction * (full - plain)) for plain, full in ends).hex()


def ink_on(colour: Rgb) -> str:
    """Black or white, whichever has more contrast with a painted cell."""
    luminance = (colour / 255) ** 2.2 @ (0.2126, 0.7152, 0.0722)
    return "#000000" if luminance > 0.2 else "#FFFFFF"


def _rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


_BLUES = ("#F5F7FA", "#C9DFF0", "#7FB5DC", "#2F80BD", "#0B4F8A")
_ORANGES = ("#F5F7FA", "#FBD9BC", "#F3A367", "#D9631A", "#962F05")

LIGHT = Theme("#FFFFFF", "#1C2330", "#626C7C", "#E3E7ED", "#007A59", "#C2410C", _BLUES, _ORANGES)
PRINT = Theme("#FFFFFF", "#111111", "#5A6270", "#DFE2E7", "#007A59", "#C2410C", _BLUES, _ORANGES)
DARK = Theme(
    background="#1E222A",
    text="#E6E9EF",
    muted="#9AA3B2",
    grid="#343A46",
    right="#3CCB9B",
    wrong="#FF8A50",
    right_scale=("#272C36", "#21466A", "#1F69A4", "#4596D3", "#8CC4EE"),
    wrong_scale=("#272C36", "#673C25", "#A8511B", "#E57A2C", "#FFB877"),
    band_opacity=0.25,
    span_opacity=0.3,
)
