"""Numbers that describe how a photo was taken, more than what it shows.

Most are logarithms or roots of shares, so that a difference of 0.05 is slight in any of them.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.diagnosis.views import GRID, JPEG_BLOCK, Views
from robustlab.corruptions.pixels import to_grey
from robustlab.images import Images

Statistics = NDArray[np.float64]
"""(N, D): a row for each photo."""

Planes = NDArray[np.float32]
Columns = Iterator[NDArray[Any]]

# Added to values before a logarithm, so that shades of black do not count as far apart.
_BLACK = 12
_QUANTILES = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
# In cycles per pixel.
_BANDS = (0.02, 0.045, 0.08, 0.125, 0.18, 0.25, 0.33, 0.42, 0.52, 0.71)
# The variance that rounding to whole values adds.
_ROUNDING = 1 / 12
_COEFFICIENT_SIZES = (1.5, 3, 6, 12, 24, 48)


def describe(views: Views) -> Statistics:
    # One channel, unlike a mix, shows noise alike whether or not the channels share it.
    green = np.ascontiguousarray(views.patches[..., views.patches.shape[3] // 2])
    columns = [
        *_tones(views.grids),
        *_layout(views.grids),
        *_colours(views.grids),
        *_spectrum(green.astype(np.float32)),
        *_grain(green),
        *_compression(to_grey(views.patches).astype(np.float32)),
    ]
    return np.column_stack(columns).astype(np.float64)


def _tones(grids: Images) -> Columns:
    values = _sorted(grids[..., grids.shape[3] // 2])
    yield np.log(values[:, (np.array(_QUANTILES) * GRID**2).astype(int)] + _BLACK)
    yield np.log(values.mean(axis=1) + _BLACK)
    yield np.log(values.std(axis=1) + 2)
    yield np.sqrt(_mean(grids >= 250))
    yield np.sqrt(_mean(grids <= 5))


def _layout(grids: Images) -> Columns:
    cells = np.log(_pooled(to_grey(grids).astype(np.float32), 3) + _BLACK)
    cells -= cells.mean(axis=(1, 2), keepdims=True)
    line = np.linspace(-1, 1, cells.shape[1])
    rings = np.digitize(np.hypot(line, line[:, None]), (0.5, 0.9, 1.2))
    for ring in (0, 2, 3):
        yield cells[:, rings == ring].mean(axis=1)
    across, down = _mean(cells * line), _mean(cells * line[:, None])
    yield from (across, down, np.sqrt(np.hypot(across, down)))
    yield np.log((_rms(_pooled(cells, 2)) + 0.01) / (_rms(cells) + 0.01))


def _colours(grids: Images) -> Columns:
    if grids.shape[3] == 1:
        return
    planes = np.moveaxis(grids, 3, 0).astype(np.float32, order="C")
    # Noise would pass for colour, but it is what two halves of a cell's points do not share.
    (r, g, b), (r2, g2, b2) = (
        [np.log(_pooled(plane[:, half::2].repeat(2, axis=1), 4) + _BLACK) for plane in planes]
        for half in (0, 1)
    )
    grey = r + g + b + r2 + g2 + b2
    bright = grey >= np.quantile(grey, 0.8, axis=(1, 2), keepdims=True)
    for one, other in ((r - b, r2 - b2), (g - (r + b) / 2, g2 - (r2 + b2) / 2)):
        tint, shared = (one + other) / 2, _mean(one * other) - _mean(one) * _mean(other)
        yield _mean(tint)
        yield _mean(tint * bright) / _mean(bright)
        yield np.log(np.sqrt(shared.clip(min=0)) + 0.02) / 2
    tops = [np.log(_sorted(grids[..., channel])[:, -6] + _BLACK) for channel in range(3)]
    yield from (tops[0] - tops[1], tops[2] - tops[1])


def _spectrum(planes: Planes) -> Columns:
    """The amplitude in each band, and how far the middle bands favour one direction."""
    window, bands, doubled_angles = _frequencies(planes.shape[1])
    waves = np.fft.rfft2((planes - planes.mean(axis=(1, 2), keepdims=True)) * window)
    power = (waves.real**2 + waves.imag**2).reshape(len(planes), -1) + np.float32(_ROUNDING)
    yield np.log(np.einsum("np,bp->nb", power, bands)) / 2
    directed = np.einsum("np,kp->nk", np.log(power), doubled_angles)
    yield np.hypot(directed[:, ::2], directed[:, 1::2])


@cache
def _frequencies(side: int) -> tuple[Planes, Planes, Planes]:
    """A window, and weights that average over each band and over directions."""
    window = np.outer(*[np.hanning(side + 2)[1:-1]] * 2)
    points = (np.fft.rfftfreq(side) + 1j * np.fft.fftfreq(side)[:, None]).ravel()
    band = np.digitize(np.abs(points), _BANDS)
    bands = [band == each for each in range(1, len(_BANDS)) if (band == each).any()]
    turns = np.exp(2j * np.angle(points)) * (points.real > 0)
    rings = [(band >= first) & (band < first + 3) for first in (2, 5)]
    directions = [
        ring * (part - part[ring].mean()) / ring.sum()
        for ring in rings
        for part in (turns.real, turns.imag)
    ]
    return (
        (window / np.sqrt((window**2).sum())).astype(np.float32),
        np.array([each / each.sum() for each in bands], np.float32),
        np.array(directions, np.float32),
    )


def _grain(planes: NDArray[np.uint8]) -> Columns:
    """What sets kinds of noise apart from each other, and blocks from smooth slopes."""
    count, side, _ = planes.shape
    smooth = cv2.medianBlur(planes.reshape(-1, side), 3).reshape(planes.shape)[:, 1:-1]
    grain = np.abs(planes[:, 1:-1].astype(np.float32) - smooth)
    yield np.log(_mean(grain) + 0.1)
    yield np.log(_rms(grain) + 0.2)
    yield np.sqrt(_mean(grain > 60))
    bright = smooth > _mean(smooth).reshape(count, 1, 1)
    light, dark = (_mean(grain * part) / (_mean(part) + 1e-3) for part in (bright, ~bright))
    yield np.log((light + 0.3) / (dark + 0.3))
    both_ways = np.concatenate([planes, planes.swapaxes(1, 2)], axis=1)
    steps = np.abs(np.diff(both_ways.astype(np.float32), axis=2))
    yield _mean(steps == 0)
    by_line = np.sort(steps.reshape(count, 2, side, -1).mean(axis=2))
    yield _mean((by_line[..., side // 8] + 0.1) / (by_line.mean(axis=2) + 0.1))


def _compression(planes: Planes) -> Columns:
    """JPEG empties small coefficients of its own blocks, but not of blocks that straddle them."""
    shifted = np.roll(planes, JPEG_BLOCK // 2, axis=(1, 2))
    own, straddling = _coefficients(planes), _coefficients(shifted)
    for size in _COEFFICIENT_SIZES:
        yield 3 * (_mean(own < size) - _mean(straddling < size))


def _coefficients(planes: Planes) -> Planes:
    """The sizes of each block's eight slowest cosine waves."""
    count, side, _ = planes.shape
    waves = np.arange(3)[:, None] * (np.arange(JPEG_BLOCK) + 0.5) * np.pi / JPEG_BLOCK
    cosines = (np.cos(waves) * [[8**-0.5], [0.5], [0.5]]).astype(np.float32)
    rows = cosines @ planes.reshape(-1, JPEG_BLOCK, side)
    both = (rows.reshape(count, -1, JPEG_BLOCK) @ cosines.T).reshape(count, -1, 3, side // 8, 3)
    sizes: Planes = np.abs(both.swapaxes(2, 3).reshape(count, -1, 9)[..., 1:])
    return sizes


def _pooled(planes: Planes, by: int) -> Planes:
    count, side, _ = planes.shape
    size = (side // by, count * side // by)
    pooled = cv2.resize(planes.reshape(-1, side), size, interpolation=cv2.INTER_AREA)
    return np.asarray(pooled, np.float32).reshape(count, side // by, -1)


def _sorted(values: NDArray[Any]) -> Planes:
    return np.sort(values.reshape(len(values), -1).astype(np.float32))


def _mean(values: NDArray[Any]) -> Planes:
    means: Planes = values.reshape(len(values), -1).mean(axis=1, dtype=np.float32)
    return means


def _rms(values: Planes) -> Planes:
    return np.sqrt(_mean(values * values))
