"""Images that are unlike the rest of their class."""

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.audit.description import Description
from robustlab.analysis.audit.regression import Rows
from robustlab.data.audit.oddities import low_fence

_NEIGHBOURS, _MOST_COMPARED, _FEWEST_COMPARED = 5, 2000, 12


def find_outliers(description: Description) -> Rows:
    """The least alike first. One that is like the class predicted for it is only mislabelled."""
    dataset, embeddings = description.extractor.dataset, description.embeddings
    groups = dataset.keys if dataset.groups is None else dataset.groups
    predicted = description.probabilities.argmax(axis=1)
    fits, best = np.zeros(len(dataset), bool), np.full(len(dataset), -1.0)
    for label in range(len(dataset.classes)):
        is_own = dataset.labels == label
        rows, own = np.flatnonzero(is_own | (predicted == label)), np.flatnonzero(is_own)
        own = own[np.argsort(dataset.keys[own])[:_MOST_COMPARED]]
        if len(np.unique(groups[own])) < _FEWEST_COMPARED:
            fits[is_own] = True
            continue
        likeness = np.empty(len(rows))
        for start in range(0, len(rows), 1024):
            some = rows[start : start + 1024]
            block = embeddings[some] @ embeddings[own].T
            block[groups[some, None] == groups[own]] = -1
            nearest = np.partition(block, -_NEIGHBOURS)[:, -_NEIGHBOURS:]
            likeness[start : start + 1024] = nearest.mean(axis=1)
        fits[rows] |= likeness >= _least_likeness(likeness[is_own[rows]])
        best[rows] = np.maximum(best[rows], likeness)
    return np.flatnonzero(~fits)[np.argsort(best[~fits], kind="stable")]


def _least_likeness(of_class: NDArray[np.float64]) -> float:
    """Far below the usual; in a class of very uniform images, less far will do."""
    usual = float(np.median(of_class))
    return min(low_fence(of_class, 2.5), max(0.4 * usual, min(0.6, 1 - 6 * (1 - usual))))
