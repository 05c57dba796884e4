"""Generated patterns: smooth random fields, scenery and ice."""

from collections.abc import Callable
from functools import cache, lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions.draws import Draws

Fields = NDArray[np.float32]
"""(N, H, W), with a mean of about 0 and a deviation of about 1."""

_Spectrum = Callable[[NDArray[np.float64]], NDArray[np.float64]]

_THINGS = 40
_PANE_SIDE = 768
_IMAGES_ACROSS_PANE = 3


def clouds(draws: Draws, size: tuple[int, int]) -> Fields:
    """Fractal noise: the finer the detail, the fainter."""
    return _field(draws, size, min(max(*size, 2), 64), lambda waves: np.maximum(waves, 3) ** -1.8)


def blobs(draws: Draws, size: tuple[int, int], across: float) -> Fields:
    """Smooth hills and hollows, of which about `across` span the image."""
    return _field(draws, size, int(2 * across), lambda waves: np.exp(-((waves / across) ** 2)))


def scenery(draws: Draws, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """(N, H, W, C) on 0-255: overlapping things of many sizes and muted colours, unevenly lit."""
    height, width, channels = shape
    centres = draws.uniform(_THINGS, 2) * (width, height)
    # The large ones come first, and so lie behind.
    sizes = np.geomspace(0.9, 0.08, _THINGS)[:, None] * draws.between(0.15, 1, _THINGS, 2)
    angles = draws.between(0, 90, _THINGS) * (draws.uniform(_THINGS) < 0.5)
    colours = draws.between(30, 220, _THINGS, 1) + draws.between(-25, 25, _THINGS, channels)
    scenes = np.empty((len(centres), *shape), np.uint8)
    for scene, *things in zip(
        scenes, centres, sizes * max(height, width), angles, colours, strict=True
    ):
        scene[...] = things[-1].mean(axis=0)
        for centre, size, angle, colour in zip(*(each.tolist() for each in things), strict=True):
            corners = cv2.boxPoints((centre, size, angle)).astype(np.int32)
            cv2.fillConvexPoly(scene, corners, colour, cv2.LINE_AA)
        cv2.GaussianBlur(scene, (0, 0), max(height, width) / 200, dst=scene)
    light = 1 + 0.15 * clouds(draws, (height, width))
    return np.asarray(scenes * light[..., None], np.float32).clip(0, 255)


def _field(draws: Draws, size: tuple[int, int], count: int, spectrum: _Spectrum) -> Fields:
    """A sum of `count` by `count` cosine waves with random heights."""
    waves = np.arange(count, dtype=np.float64)
    heights = spectrum(np.hypot(waves[:, None], waves))
    heights[0, 0] = 0
    # Cosines peak together at both ends, so the image is cut from the middle.
    rows, columns = (
        np.cos(np.pi * np.outer(0.1 + 0.8 * (np.arange(side) + 0.5) / max(size), waves))
        for side in size
    )
    heights /= np.sqrt((np.outer((rows**2).mean(0), (columns**2).mean(0)) * heights**2).sum())
    random_heights = draws.normal(count, count) * heights.astype(np.float32)
    # Not `@`: its threads took twenty times as long while the other cores were busy.
    lines = np.einsum("nij,jx->nix", random_heights, columns.T.astype(np.float32, order="C"))
    fields = np.einsum(
        "yi,ip->yp", rows.astype(np.float32), lines.swapaxes(0, 1).reshape(count, -1)
    )
    return np.ascontiguousarray(fields.reshape(size[0], -1, size[1]).swapaxes(0, 1))


def ice(draws: Draws, size: tuple[int, int]) -> NDArray[np.float32]:
    """(N, H, W) from 0 to 1: a random part of a frosted pane for each image."""
    pane = _scaled_pane(max(size) * _IMAGES_ACROSS_PANE)
    views = np.lib.stride_tricks.sliding_window_view(pane, size)
    tops, lefts = (draws.uniform(2) * views.shape[:2]).astype(int).T
    return np.asarray(views[tops, lefts] / np.float32(255), np.float32)


@lru_cache(maxsize=2)
def _scaled_pane(side: int) -> NDArray[np.uint8]:
    method = cv2.INTER_AREA if side < _PANE_SIDE else cv2.INTER_LINEAR
    scaled = cv2.resize(_pane(), (side, side), interpolation=method)
    # Shrinking averages the needles away, so their contrast is restored.
    stretched = np.interp(np.arange(256), np.percentile(scaled, (2, 99)), (0, 255))
    return stretched.astype(np.uint8).take(np.asarray(scaled, np.uint8))


@cache
def _pane() -> NDArray[np.uint8]:
    """Ferns of ice over a haze. Each needle sprouts shorter ones, at 60 degrees as ice does."""
    draws = Draws(np.zeros(1, np.uint64), "pane")
    ferns, sprouts = 170, 12
    # Points and directions are complex numbers.
    roots = draws.between(0, _PANE_SIDE, ferns, 2)[0] @ np.array([1, 1j])
    needles = draws.between(50, 150, ferns)[0] * np.exp(2j * np.pi * draws.uniform(ferns)[0])
    crystals = np.zeros((_PANE_SIDE, _PANE_SIDE), np.uint8)
    for brightness in (255, 210, 130):
        ends = np.stack([roots, roots + needles], axis=1)
        layer = np.zeros_like(crystals)
        lines = np.stack([ends.real, ends.imag], axis=2).astype(np.int32)
        cv2.polylines(layer, list(lines), False, brightness, 1, cv2.LINE_AA)
        np.maximum(crystals, layer, out=crystals)
        along = draws.uniform(len(roots), sprouts)[0]
        rotations = np.exp(1j * np.pi / 3 * (-1) ** np.arange(sprouts))
        roots = (roots[:, None] + along * needles[:, None]).ravel()
        needles = (needles[:, None] * rotations * 0.35 * (1.1 - along)).ravel()
    glow = cv2.GaussianBlur(crystals, (0, 0), 6)
    haze = 35 + 14 * clouds(draws, (_PANE_SIDE, _PANE_SIDE))[0] + 6 * draws.normal(*glow.shape)[0]
    pane: NDArray[np.uint8] = (0.6 * crystals + 0.7 * glow + haze).clip(0, 255).astype(np.uint8)
    return pane
