"""Features that need no download: how strongly each part of an image shows each of a few patterns.

The patterns are learnt from the images themselves, without labels, by k-means on whitened patches
(Coates, Lee and Ng, 2011).
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robustlab.data.images.sizing import stretch
from robustlab.images import Floats, Images, Photos

SAMPLE = 300
"""Images that are enough to learn the patterns from."""
_SIDE, _PATCH, _CELLS, _PATTERNS = 32, 6, 3, 160
_PLACES = _SIDE - _PATCH + 1
_THRESHOLD = 0.5
_ROUNDS = 6


def learn_patterns(photos: Photos) -> Floats:
    """(values in a patch, patterns), with the whitening folded in."""
    random, patches = np.random.default_rng(0), _patches(_small(photos), step=2)
    is_marked = np.einsum("ij,ij->i", patches, patches) > 0.3 * patches.shape[1]
    patches = patches[is_marked] if is_marked.sum() > _PATTERNS else patches
    patches -= patches.mean(axis=0)
    variances, axes = np.linalg.eigh(patches.T @ patches / len(patches))
    whitening = (axes / np.sqrt(variances + 0.1)) @ axes.T
    patches, each = patches @ whitening, np.arange(len(patches))
    patterns = _unit(patches[random.integers(len(patches), size=_PATTERNS)])
    for _ in range(_ROUNDS):
        responses = patches @ patterns.T
        best = np.abs(responses).argmax(axis=1)
        strongest = responses[each, best]
        responses[:] = 0
        responses[each, best] = strongest
        patterns = _unit(patterns + responses.T @ patches)
    return np.asarray(whitening @ patterns.T, np.float32)


def patch_features(photos: Photos, patterns: Floats) -> Floats:
    """The mean response to each pattern and to its negative, in each cell of a grid."""
    cells = np.eye(_CELLS, dtype=np.float32).repeat(_PLACES // _CELLS, axis=1) * _CELLS / _PLACES
    pooling = np.kron(cells, cells)
    found = np.empty((len(photos), 2, _CELLS**2, _PATTERNS), np.float32)
    for own, image in zip(found, _small(photos), strict=True):  # one fits the processor's cache
        responses = _patches(image[None]) @ patterns
        own[0] = pooling @ np.maximum(responses, _THRESHOLD)
        own[1] = -pooling @ np.minimum(responses, -_THRESHOLD)
    features: Floats = np.sqrt((found - _THRESHOLD).clip(0))
    return features.reshape(len(found), -1)


def _small(photos: Photos) -> Images:
    return np.stack([stretch(photo, (_SIDE, _SIDE)) for photo in photos])


def _patches(images: Images, step: int = 1) -> Floats:
    """One a row, each without its own brightness and contrast."""
    windows = sliding_window_view(images.astype(np.float32), (_PATCH, _PATCH), axis=(1, 2))
    windows = windows[:, ::step, ::step].transpose(0, 1, 2, 4, 5, 3)
    patches: Floats = windows.reshape(-1, _PATCH**2 * images.shape[3])
    patches -= patches.mean(axis=1, keepdims=True)
    patches /= np.sqrt(np.einsum("ij,ij->i", patches, patches) / patches.shape[1] + 10)[:, None]
    return patches


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9), np.float32)
