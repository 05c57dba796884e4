"""Images that are blank, nearly black, nearly white or blurred, judged against the others."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robustlab.data.dataset import Dataset
from robustlab.data.photos import photos_at
from robustlab.images import Image
from robustlab.progress import Progress

_BATCH = 256
_FLAT, _FAINT = 3, 32
"""Ranges of grey, on 0-255, that show nothing and next to nothing."""


@dataclass(frozen=True, slots=True)
class Oddity:
    row: int
    reason: str


def find_oddities(dataset: Dataset, progress: Progress) -> tuple[list[Oddity], NDArray[np.float64]]:
    """The worst of each kind first. Also gives each image's mean brightness."""
    count = len(dataset)
    photos, measures = (
        photos_at(dataset, np.arange(count), dataset.photo_side),
        np.empty((count, 4)),
    )
    for start in range(0, count, _BATCH):
        progress.update("Looking for odd images", start, count)
        measures[start : start + _BATCH] = list(map(_measure, photos[start : start + _BATCH]))
    brightness, darkest, lightest, sharpness = measures.T
    spread, depth = lightest - darkest, 255 - darkest
    # Night photos are all dark, and scans of paper all light.
    kinds = (
        ("blank", spread, spread < np.clip(np.median(spread) / 4, 1, _FLAT)),
        ("nearly black", lightest, lightest < min(_FAINT, np.median(lightest) / 3)),
        ("nearly white", depth, depth < min(_FAINT, np.median(depth) / 3)),
        (
            "blurred",
            sharpness,
            sharpness < min(low_fence(sharpness, 3), np.median(sharpness) - 1),
        ),
    )
    found: dict[int, Oddity] = {}
    for reason, values, is_odd in kinds:
        for row in np.flatnonzero(is_odd)[np.argsort(values[is_odd], kind="stable")].tolist():
            found.setdefault(row, Oddity(row, reason))
    return list(found.values()), brightness


def low_fence(values: NDArray[np.float64], deviations: float) -> float:
    """So many deviations below the median, by a measure that odd values cannot inflate."""
    median = np.median(values)
    return float(median - deviations * 1.4826 * np.median(np.abs(values - median)))


def _measure(photo: Image) -> tuple[float, float, float, float]:
    """Mean, least and greatest grey, and the logarithm of the finest detail over the coarser."""
    import cv2

    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) if photo.shape[2] == 3 else photo[..., 0]
    exact = grey.astype(np.float32)
    soft = cv2.GaussianBlur(exact, (5, 5), 1)
    fine = cv2.norm(exact, soft, cv2.NORM_L2SQR)
    coarse = cv2.norm(soft, cv2.GaussianBlur(soft, (11, 11), 2.5), cv2.NORM_L2SQR)
    least, greatest, _, _ = cv2.minMaxLoc(soft)  # smoothed, so that a hot pixel does not count
    return cv2.mean(grey)[0], least, greatest, float(np.log((fine + 1) / (coarse + 1)))
