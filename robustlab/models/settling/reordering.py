"""Whether a model would do clearly better with its outputs in another order."""

import numpy as np
from numpy.typing import NDArray

from robustlab.images import Labels
from robustlab.models.settling.classes import ClassOrder
from robustlab.models.settling.evidence import clearly_better
from robustlab.models.settling.trials import Hypothesis, Trials

_FOLDS = 5
_LEAST_LOST = 2


def is_in_order(trials: Trials, reading: Hypothesis) -> bool:
    """Whether swapping any two classes would lose photos, which the first few often show."""
    classes = len(reading.order.outputs)
    for count in (*range(trials.first, trials.few, 2 * trials.glance), trials.few):
        counts = np.zeros((classes, len(reading.order.names)), np.int16)
        np.add.at(counts, (trials.sample.labels[:count], _predictions(trials, reading, count)), 1)
        lost = counts.diagonal()[:, None] - counts[:, :classes]
        if (lost + lost.T)[np.triu_indices(classes, 1)].min(initial=_LEAST_LOST) >= _LEAST_LOST:
            return True
    return False


def cross_fitted_hits(trials: Trials, reading: Hypothesis, count: int) -> NDArray[np.bool_]:
    """Each photo is judged by the order that suits the other photos, so noise gains nothing."""
    predictions, labels = _predictions(trials, reading, count), trials.sample.labels[:count]
    hits, folds = np.zeros(count, bool), np.arange(count) % _FOLDS
    for held in (folds == fold for fold in range(_FOLDS)):
        columns = _assignment(reading.order, predictions[~held], labels[~held])
        hits[held] = predictions[held] == columns[labels[held]]
    return hits


def better_order(trials: Trials, reading: Hypothesis, count: int) -> ClassOrder | None:
    if not clearly_better(cross_fitted_hits(trials, reading, count), trials.hits(reading, count)):
        return None
    order, labels = reading.order, trials.sample.labels[:count]
    columns = _assignment(order, _predictions(trials, reading, count), labels)
    outputs = np.array([*order.outputs, *order.extra])[columns].tolist()
    if tuple(outputs) == order.outputs:
        return None
    if order.source is None:
        return ClassOrder.unnamed(
            outputs, trials.sample.task.classes, len(order.names), "reordered"
        )
    moved = dict(zip(outputs, trials.sample.task.classes, strict=True))
    names = tuple(moved.get(at, name) for at, name in enumerate(order.names))
    return ClassOrder(tuple(outputs), names, "reordered")


def _predictions(trials: Trials, reading: Hypothesis, count: int) -> Labels:
    return np.asarray(trials.probabilities(reading, count).argmax(axis=1))


def _assignment(order: ClassOrder, predictions: Labels, labels: Labels) -> Labels:
    """The column of the probabilities that suits each class. In a tie, classes stay in place."""
    from scipy.optimize import linear_sum_assignment

    counts = np.eye(len(order.outputs), len(order.names)) / 2
    np.add.at(counts, (labels, predictions), 1)
    # An output that is named as something else is no candidate for one of the data's classes.
    open_columns = len(order.outputs) if order.source else None
    return np.asarray(linear_sum_assignment(counts[:, :open_columns], maximize=True)[1])
