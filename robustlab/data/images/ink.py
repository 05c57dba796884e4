"""Measuring a set of drawings: which way round, how large, where, and in what strokes."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from robustlab.data.images.colour import are_grey, batches, borders, with_channels
from robustlab.data.images.spec import ImageSpec, Ink
from robustlab.images import Images, Keys

Coverage = NDArray[np.float32]
"""(H, W): 0 on bare paper and 1 under full ink."""

_DARK_BELOW, _LIGHT_ABOVE = 64, 160
_MOST_INVERTED = 200
_MOST_INVERTED_FRACTION = 0.02
# Stroke width over extent is about 0.13 in MNIST and over 0.3 in filled shapes.
_THICKEST_STROKE = 0.27
_MOST_SPREAD = 0.12


@dataclass(frozen=True, slots=True)
class Strokes:
    """One drawing's measurements, in pixels; as in `Ink`."""

    box: tuple[slice, slice]
    stroke: float
    softness: float
    mass_centre: tuple[float, float]
    box_centre: tuple[float, float]
    extent: int


def measure(coverage: Coverage) -> Strokes:
    """`coverage` must not be blank."""
    inked = coverage >= coverage.max() / 2
    rows, columns = np.flatnonzero(inked.any(axis=1)), np.flatnonzero(inked.any(axis=0))
    padded = np.pad(coverage, 1)
    outline = float(np.hypot(np.diff(padded, axis=0)[:, 1:], np.diff(padded, axis=1)[1:]).sum())
    area = float(coverage.sum())
    return Strokes(
        (slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)),
        2 * area / outline,
        # Across an edge blurred by sigma, c(1 - c) adds up to sigma over the root of pi.
        math.sqrt(math.pi) * float((coverage * (1 - coverage)).sum()) / outline,
        (
            float(coverage.sum(axis=1) @ np.arange(coverage.shape[0])) / area,
            float(coverage.sum(axis=0) @ np.arange(coverage.shape[1])) / area,
        ),
        ((rows[0] + rows[-1]) / 2, (columns[0] + columns[-1]) / 2),
        int(max(np.ptp(rows), np.ptp(columns))) + 1,
    )


def are_inverted(images: Images, background: int) -> NDArray[np.bool_]:
    """Dark marks on light paper where `background` is dark, or the reverse.

    Noise, fog or glare may lighten a dark background, but they leave the ink lighter still.
    """
    grey = with_channels(images, 1)
    grey = grey if background < 128 else 255 - grey
    low, paper = np.percentile(borders(grey)[..., 0], [40, 70], axis=1, method="nearest")
    inverted: NDArray[np.bool_] = (paper > 127) & (paper - low < 48)
    for index in np.flatnonzero(inverted):
        darkest, lightest = np.percentile(grey[index], [0.5, 99.5])
        inverted[index] = paper[index] - darkest > max(16, 2 * (lightest - paper[index]))
    return inverted


def describe_ink(spec: ImageSpec, parts: list[Images], keys: Keys, sample: Images) -> ImageSpec:
    """`spec` with what matching needs, if the images are grey on a dark or light background.

    `parts` are all the images, in the order of `keys`, without any margins.
    """
    if spec.background is None or not are_grey(sample).all():
        return spec
    background = spec.background[0]
    if _DARK_BELOW <= background <= _LIGHT_ABOVE:
        return spec
    odd = np.concatenate(
        [are_inverted(part[batch], background) for part in parts for batch in batches(part)]
    )
    inverted = np.unique(keys[odd]).tolist()
    if len(inverted) > min(_MOST_INVERTED, max(1, _MOST_INVERTED_FRACTION * len(keys))):
        return spec  # the models learn both polarities
    return replace(
        spec,
        one_polarity=True,
        inverted=tuple(f"{key:x}" for key in inverted),
        ink=_typical_ink(sample[..., 0], background),
    )


def _typical_ink(sample: NDArray[np.uint8], background: int) -> Ink | None:
    """None unless the drawings are strokes of about one size in one place.

    Otherwise size or place may be what tells the classes apart, and must not be changed.
    """
    sign = 1 if background < 128 else -1
    marks = (sign * (sample.astype(np.float32) - background)).clip(0)
    peaks = marks.max(axis=(1, 2))
    drawings = [measure(mark / peak) for mark, peak in zip(marks, peaks, strict=True) if peak > 32]
    if not drawings:
        return None
    extents = np.array([drawing.extent for drawing in drawings])
    by_mass = np.array([drawing.mass_centre for drawing in drawings])
    by_box = np.array([drawing.box_centre for drawing in drawings])
    centres = min(by_mass, by_box, key=_spread)
    extent = float(np.median(extents))
    stroke = float(np.median([drawing.stroke for drawing in drawings]))
    # Twice the spread is allowed in size, since combined sets may differ in it.
    if stroke > _THICKEST_STROKE * extent or (
        max(_spread(extents) / 2, _spread(centres)) > _MOST_SPREAD * extent
    ):
        return None
    row, column = centres.mean(axis=0).round(2).tolist()
    return Ink(
        extent=extent,
        stroke=round(stroke, 2),
        level=background + sign * float(np.median(peaks)),
        centre=(row, column),
        by_mass=centres is by_mass,
        softness=round(float(np.median([drawing.softness for drawing in drawings])), 2),
    )


def _spread(values: NDArray[np.float64]) -> float:
    """The widest interquartile range of any column."""
    return float(np.ptp(np.percentile(values, [25, 75], axis=0), axis=0).max())
