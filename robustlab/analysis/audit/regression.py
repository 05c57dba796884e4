"""Predictions for every image from a classifier that saw neither it nor its twins.

Ridge regression has these in closed form, so one fit takes the place of a fold for each image.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robustlab.images import Floats, Labels
from robustlab.progress import Progress

Rows = NDArray[np.intp]

_STAGE = "Predicting each label"
_BATCH, _SAMPLE = 2048, 4096
_PENALTIES = (0.03, 0.1, 0.3, 1, 3, 10, 30)
_SHARPNESSES = np.geomspace(0.1, 40, 40).tolist()


@dataclass(frozen=True, eq=False)
class Basis:
    """The principal axes of standardised features, the widest first, with their sums of squares."""

    mean: Floats
    scale: Floats
    axes: Floats
    energies: Floats

    def standardised(self, features: NDArray[np.floating]) -> Floats:
        return np.asarray((features - self.mean) * self.scale, np.float32)


def find_basis(features: NDArray[np.float16], widths: list[int], progress: Progress) -> Basis:
    """Each kind of feature takes `widths` columns in turn, and gets an equal say."""
    count, width = features.shape
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    spreads = features[:: 1 + count // _SAMPLE].astype(np.float32).std(axis=0)
    scales = []
    for spread in np.split(spreads, np.cumsum(widths)[:-1]):
        scale = 1 / (spread + 0.3 * spread.mean() + 1e-6)  # nearly constant ones stay small
        scales.append(scale / (np.linalg.norm(scale * spread) + 1e-6) / len(widths) ** 0.5)
    scale = np.concatenate(scales)
    if count < width:
        whole = (features - mean) * scale
        energies, vectors = np.linalg.eigh(whole @ whole.T)
        axes = whole.T @ (vectors / np.sqrt(energies.clip(1e-4)))
    else:
        products = np.zeros((width, width), np.float32)
        for start in range(0, count, _BATCH):
            progress.update("Finding the principal axes", start, count)
            batch = (features[start : start + _BATCH] - mean) * scale
            products += batch.T @ batch
        energies, axes = progress.wait_for(lambda: np.linalg.eigh(products))
    return Basis(
        mean, scale.astype(np.float32), np.ascontiguousarray(axes[:, ::-1]), energies[::-1].clip(0)
    )


def out_of_sample(
    features: NDArray[np.float16], basis: Basis, labels: Labels, groups: Rows, progress: Progress
) -> Floats:
    """(N, classes) probabilities. The images of one of the `groups` are left out together."""
    count, prior = len(labels), (np.bincount(labels) / len(labels)).astype(np.float32)

    def targets(rows: Rows | slice) -> Floats:
        return np.asarray((labels[rows, None] == np.arange(len(prior))) - prior, np.float32)

    moments = np.zeros((features.shape[1], len(prior)), np.float32)
    for start in range(0, count, _BATCH):
        progress.check()
        some = slice(start, start + _BATCH)
        moments += basis.standardised(features[some]).T @ targets(some)
    moments = basis.axes.T @ moments

    def errors(rows: Rows, points: Floats, penalty: float) -> Floats:
        shrunk = points / (basis.energies + np.float32(penalty))
        residuals = targets(rows) - shrunk @ moments
        leverages = np.einsum("ij,ij->i", shrunk, points) + 1 / count
        found: Floats = residuals / (1 - leverages).clip(1e-4)[:, None]
        for own in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(groups[rows])) + 1):
            if len(own) > 1:
                hat = shrunk[own] @ points[own].T + 1 / count
                found[own] = np.linalg.solve(1.0001 * np.eye(len(own)) - hat, residuals[own])
        return found

    scores, penalty = np.empty((count, len(prior)), np.float32), 0.0
    for done, rows in _whole_groups(groups):
        progress.update(_STAGE, done, count)
        points = basis.standardised(features[rows]) @ basis.axes
        if not penalty:
            losses = [np.square(errors(rows, points, each)).sum() for each in _PENALTIES]
            penalty = _PENALTIES[int(np.argmin(losses))]
        scores[rows] = targets(rows) - errors(rows, points, penalty)
    return _probabilities(scores, labels)


def _whole_groups(groups: Rows) -> Iterator[tuple[int, Rows]]:
    """Batches in a random order, each with the number of rows before it."""
    shuffled = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
    order, start = np.argsort(shuffled, kind="stable"), 0
    ordered = shuffled[order]
    while start < len(order):
        last = ordered[min(start + _BATCH, len(order)) - 1]
        # A group too large to solve for is left out in parts.
        end = min(int(np.searchsorted(ordered, last, "right")), start + 2 * _BATCH)
        yield start, order[start:end]
        start = end


def _probabilities(scores: Floats, labels: Labels) -> Floats:
    """With all classes equally likely, or the labels of a rare class would all look wrong."""
    from scipy.special import softmax

    counts, each = np.bincount(labels), np.arange(len(labels))
    scores /= np.sqrt(counts.clip(1) / counts.mean(), dtype=np.float32)
    sample = each[:: 1 + len(each) // _SAMPLE]

    def loss(sharpness: float) -> float:
        given = softmax(scores[sample] * sharpness, axis=1)[np.arange(len(sample)), labels[sample]]
        # Some labels are wrong, and must not flatten everything.
        return float(-np.log(0.98 * given + 0.02 / len(counts)).mean())

    return np.asarray(softmax(scores * min(_SHARPNESSES, key=loss), axis=1), np.float32)
