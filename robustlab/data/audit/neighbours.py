"""Each descriptor's nearest others, mirrored or not, in a time proportional to their number."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from robustlab.data.audit.thumbnails import SYMMETRIC
from robustlab.images import Floats
from robustlab.progress import Progress

NEIGHBOURS = 5
_TREES = 3
_SAMPLE = 512
_BLOCK = 1 << 17
"""Similarities at a time: few enough to stay in the processor's cache."""

Rows = NDArray[np.intp]


def nearest(descriptors: Floats, leaf: int, progress: Progress) -> tuple[Rows, Floats]:
    """(N, NEIGHBOURS) rows and similarities, the nearest first. A missing one scores -1.

    Exact for up to three times `leaf` descriptors. More are cut at random into parts of that
    size, three times over, and compared within their parts.
    """
    count = len(descriptors)
    if count <= _TREES * leaf:
        return _nearest_of_all(descriptors, progress)
    rows = np.empty((count, _TREES, NEIGHBOURS), np.intp)
    similarities = np.empty(rows.shape, np.float32)
    random = np.random.default_rng(0)
    symmetric = np.ascontiguousarray(descriptors[:, :SYMMETRIC])
    for tree in range(_TREES):
        for part in _parts(symmetric, np.arange(count), round(count / leaf), random):
            found, similarities[part, tree] = _nearest_of_all(descriptors[part], progress)
            rows[part, tree] = part[found]
    for tree in range(1, _TREES):
        for earlier in rows[:, :tree].reshape(count, -1).T:
            similarities[:, tree][rows[:, tree] == earlier[:, None]] = -1
    best = np.argsort(-similarities.reshape(count, -1), axis=1, kind="stable")[:, :NEIGHBOURS]
    best += _TREES * NEIGHBOURS * np.arange(count)[:, None]
    return rows.take(best), similarities.take(best)


def nearest_among(some: Floats, others: Floats, progress: Progress) -> Rows:
    return np.concatenate([block.argmax(axis=1) for _, block in _blocks(some, others, progress)])


def nearest_outside(descriptors: Floats, sets: Rows, progress: Progress) -> tuple[Rows, Floats]:
    """For each that is not in the largest of the `sets`, the nearest in a sample of other sets."""
    rows, similarities = np.zeros(len(sets), np.intp), np.full(len(sets), -1, np.float32)
    asked = np.flatnonzero(sets != np.bincount(sets).argmax())
    sample = np.arange(0, len(sets), 1 + len(sets) // _SAMPLE)
    for some, block in _blocks(descriptors[asked], descriptors[sample], progress):
        at = asked[some]
        block[sets[at, None] == sets[sample]] = -1
        rows[at], similarities[at] = sample[block.argmax(axis=1)], block.max(axis=1)
    return rows, similarities


def _parts(points: Floats, rows: Rows, count: int, random: np.random.Generator) -> Iterator[Rows]:
    """`count` equal parts. Each cut is across a direction in which the points spread widely."""
    if count == 1:
        yield rows
        return
    own = points[rows]
    sample = own[random.integers(len(rows), size=32)]
    sample -= sample.mean(axis=0)
    direction = sample[0] @ sample.T @ sample
    cut = len(rows) * (count // 2) // count
    order = rows[np.argsort(own @ direction, kind="stable")]
    yield from _parts(points, order[:cut], count // 2, random)
    yield from _parts(points, order[cut:], count - count // 2, random)


def _nearest_of_all(descriptors: Floats, progress: Progress) -> tuple[Rows, Floats]:
    count = len(descriptors)
    rows = np.empty((count, NEIGHBOURS), np.intp)
    similarities = np.empty(rows.shape, np.float32)
    for some, block in _blocks(descriptors, descriptors, progress):
        each = np.arange(len(block))
        block[each, some.start + each] = -1
        for rank in range(NEIGHBOURS):  # several times faster than a partition
            rows[some, rank] = best = block.argmax(axis=1)
            similarities[some, rank] = block[each, best]
            block[each, best] = -1
    return rows, similarities


def _blocks(some: Floats, others: Floats, progress: Progress) -> Iterator[tuple[slice, Floats]]:
    """The similarities of `some` to all the `others`, a few rows at a time."""
    kept, negated = others[:, :SYMMETRIC].T.copy(), others[:, SYMMETRIC:].T.copy()
    step = max(64, _BLOCK // len(others))
    for start in range(0, len(some), step):
        progress.check()
        rows = slice(start, start + step)
        block = some[rows, SYMMETRIC:] @ negated
        np.abs(block, out=block)  # whichever way round fits better
        block += some[rows, :SYMMETRIC] @ kept
        yield rows, block
