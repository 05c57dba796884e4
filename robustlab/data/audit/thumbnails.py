"""Small grey versions of images, and the short descriptors by which their twins are found."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from robustlab.images import Floats, Images
from robustlab.progress import Progress

SIDE = 32
_BATCH_BYTES = 1 << 20

_DOWN, _ACROSS = np.mgrid[:9, :9].reshape(2, -1)
_FREQUENCY = np.hypot(_DOWN, _ACROSS)
_KEPT = np.flatnonzero((_FREQUENCY > 0) & (_FREQUENCY <= 8.5))
_KEPT = _KEPT[np.argsort(_ACROSS[_KEPT] % 2, kind="stable")]
SYMMETRIC = int(np.count_nonzero(_ACROSS[_KEPT] % 2 == 0))
"""Mirroring an image keeps this many of its descriptor's values, and negates the rest."""


def thumbnails(images: Images) -> Floats:
    """(N, SIDE, SIDE), in grey on 0-255."""
    return _resampler(images.shape[1]) @ _grey(images) @ _resampler(images.shape[2]).T


def descriptors(images: Images, rows: NDArray[np.intp], progress: Progress) -> Floats:
    """The low frequencies of each row's image, at unit length; all zero if it is blank.

    Their dot product is a correlation, which brightness, contrast and size do not change.
    """
    cosines = np.cos(np.pi * np.outer(np.arange(9), np.arange(SIDE) + 0.5) / SIDE)
    cosines[0] /= np.sqrt(2)
    down, across = (cosines.astype(np.float32) @ _resampler(side) for side in images.shape[1:3])
    found = np.empty((len(rows), len(_KEPT)), np.float32)
    step = max(1, _BATCH_BYTES // images[0].size)
    for start in range(0, len(rows), step):
        progress.check()
        spectra = down @ (_grey(images[rows[start : start + step]]) @ across.T.copy())
        found[start : start + step] = spectra.reshape(len(spectra), -1)[:, _KEPT]
    # The very lowest frequencies are strong in any photo, and tell little about which it is.
    found *= np.sqrt(_FREQUENCY[_KEPT], dtype=np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", found, found))
    found /= np.where(lengths > SIDE, lengths, np.inf)[:, None]
    return found


def _grey(images: Images) -> Floats:
    import cv2

    if images.shape[3] == 1:
        return images[..., 0].astype(np.float32)
    stacked = cv2.cvtColor(images.reshape(len(images), -1, 3), cv2.COLOR_RGB2GRAY)
    return stacked.reshape(images.shape[:3]).astype(np.float32)


@cache
def _resampler(side: int) -> Floats:
    """The (SIDE, side) matrix that resizes one axis."""
    import cv2

    how = cv2.INTER_AREA if side > SIDE else cv2.INTER_LINEAR
    matrix = cv2.resize(np.eye(side, dtype=np.float32), (side, SIDE), interpolation=how)
    return np.asarray(matrix, np.float32)
