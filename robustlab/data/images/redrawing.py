"""Lifting a drawing off its paper, and drawing it again as a dataset's own are drawn."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from robustlab.data.images.colour import borders
from robustlab.data.images.ink import Coverage, measure
from robustlab.data.images.sizing import stretch
from robustlab.data.images.spec import Ink, Size
from robustlab.images import Image

_LONGEST_SIDE = 1000
_THUMBNAIL = 64
_FAINTEST_INK = 0.07
_INK_FROM, _INK_FULL = 0.25, 0.8
_FINE_EXTENT = 160
_THINNEST = 0.85
_SPECK = 0.02
_NEARBY = 0.35


def lift_ink(grey: Image) -> Coverage | None:
    """The drawing alone, whatever the paper, the light and the polarity. None if there is none."""
    scale = min(1, _LONGEST_SIDE / max(grey.shape))
    size = max(1, round(grey.shape[0] * scale)), max(1, round(grey.shape[1] * scale))
    page = stretch(grey, size)[..., 0]
    if not _is_dark_on_light(page):
        page = 255 - page
    is_scene = min(size) > _THUMBNAIL
    if is_scene:
        page = np.asarray(cv2.GaussianBlur(page, (0, 0), max(size) / _LONGEST_SIDE), np.uint8)
    paper = _paper(page) if is_scene else np.percentile(borders(page[None, ..., None]), 70)
    # Light multiplies, so a ratio finds the same ink in a shadow as outside it.
    darkness = ((paper - page.astype(np.float32)) / np.maximum(paper, 32)).astype(np.float32)
    if is_scene:
        darkness -= np.median(darkness[::4, ::4])  # grain lifts the estimate of the paper
    if darkness.max() < _FAINTEST_INK:
        return None
    # A speck or the edge of the page may be darker than a pencil, so the drawing is found first.
    near = _main_drawing(darkness > max(0.3 * float(darkness.max()), _FAINTEST_INK / 2), darkness)
    full = np.percentile(darkness[near], 90)
    near = cv2.dilate(near.view(np.uint8), np.ones((3, 3), np.uint8), iterations=2).view(bool)
    coverage: Coverage = ((darkness / full - _INK_FROM) / (_INK_FULL - _INK_FROM)).clip(0, 1) * near
    return coverage.astype(np.float32)


def _is_dark_on_light(page: NDArray[np.uint8]) -> bool:
    if min(page.shape) <= _THUMBNAIL:
        return bool(page.mean() < np.median(borders(page[None, ..., None])))
    level = np.median(page[::4, ::4])
    if not 48 < level < 176:
        return bool(level > 128)
    # Grey paper in poor light, or a blackboard: ink is what stands out from its surroundings.
    # Pen on paper is the commoner case, and it wins a close call.
    small = stretch(page[..., None], (256, 256))[..., 0]
    contrast = np.log1p(small, dtype=np.float32) - np.log1p(
        cv2.medianBlur(small, 63), dtype=np.float32
    )
    darkest, lightest = np.percentile(contrast, [0.02, 99.98])
    return bool(lightest < -2 * darkest)


def _paper(page: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The page without its strokes. A closing follows shadows and edges, where a blur would not."""
    reach = min(page.shape) // 6
    padded = np.pad(page, reach, mode="edge")
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((2 * reach + 1,) * 2, np.uint8))
    return closed[reach:-reach, reach:-reach].astype(np.float32)


def _main_drawing(marked: NDArray[np.bool_], darkness: Coverage) -> NDArray[np.bool_]:
    """The heaviest mark, with those near it: the bar of a 5, but not a blot in the corner."""
    count, marks, stats, _ = cv2.connectedComponentsWithStats(marked.view(np.uint8))
    weights = np.bincount(marks[marked].astype(np.intp), darkness[marked], count)
    starts, ends = stats[:, :2], stats[:, :2] + stats[:, 2:4]
    if min(marked.shape) > _THUMBNAIL:
        weights[(starts == 0).any(axis=1) | (ends == marked.shape[::-1]).any(axis=1)] /= 20
    kept = np.arange(count) == weights.argmax()
    while True:
        start, end = starts[kept].min(axis=0), ends[kept].max(axis=0)
        gaps = np.maximum(starts - end, start - ends).max(axis=1)
        joins = ~kept & (gaps <= _NEARBY * (end - start).max()) & (weights > _SPECK * weights.max())
        if not joins.any():
            return np.asarray(kept[marks])
        kept |= joins


def redraw(coverage: Coverage, ink: Ink, size: Size) -> Coverage:
    """At `size`, with the extent, place, softness and at least nearly the stroke of `ink`."""
    fine = _thickened(_cropped(coverage), _THINNEST * ink.stroke / ink.extent)
    strokes = measure(fine)
    # Placed on a canvas several times too large and then averaged, so that nothing aliases.
    zoom = math.ceil(_FINE_EXTENT / ink.extent)
    scale = zoom * ink.extent / strokes.extent
    anchor = strokes.mass_centre if ink.by_mass else strokes.box_centre
    top, left = (zoom * (ink.centre[axis] + 0.5) - 0.5 - scale * anchor[axis] for axis in (0, 1))
    placing = np.array([[scale, 0, left], [0, scale, top]])
    canvas = cv2.warpAffine(fine, placing, (size[1] * zoom, size[0] * zoom))
    drawn = np.asarray(cv2.resize(canvas, size[::-1], interpolation=cv2.INTER_AREA), np.float32)
    if not drawn.any():
        return drawn
    missing = ink.softness**2 - measure(drawn).softness ** 2
    if missing > 0.05:
        drawn = np.asarray(cv2.GaussianBlur(drawn, (0, 0), math.sqrt(missing)), np.float32)
    return drawn / float(drawn.max())


def _cropped(coverage: Coverage) -> Coverage:
    """The drawing at `_FINE_EXTENT`, with room around it."""
    strokes = measure(coverage)
    room = strokes.extent // 6 + 1
    rows, columns = (slice(side.start, side.stop + 2 * room) for side in strokes.box)
    crop = np.pad(coverage, room)[rows, columns]
    scale = _FINE_EXTENT / strokes.extent
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    fine = np.asarray(cv2.resize(crop, None, fx=scale, fy=scale, interpolation=how), np.float32)
    return (fine / min(1, float(fine.max()))).clip(0, 1)


def _thickened(fine: Coverage, fraction: float) -> Coverage:
    """With strokes of at least `fraction` of the extent, which itself grows as they do."""
    radius = round((fraction * _FINE_EXTENT - measure(fine).stroke) / (1 - fraction) / 2)
    if radius < 1:
        return fine
    pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    return np.asarray(cv2.dilate(fine, pen), np.float32)
