"""Which classes and images one model gets wrong under one condition."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.results import Results
from robustlab.analysis.robustness import ROTATE
from robustlab.analysis.statistics import Proportion
from robustlab.corruptions import CLEAN, FLIPS, Condition, Step

Counts = NDArray[np.int64]

# A class is swapped with another when this fraction of it, beyond chance, is predicted so.
SWAP_FRACTION = 0.2


@dataclass(frozen=True, slots=True)
class ClassScore:
    precision: Proportion
    recall: Proportion


@dataclass(frozen=True, slots=True)
class ConfusedPair:
    true_class: int
    predicted: int
    count: int
    rate: Proportion
    """Of the true class's images."""


@dataclass(frozen=True, slots=True)
class Swap:
    """`first` is predicted as `second` under the condition, and the reverse when it is undone."""

    condition: Condition
    first: int
    second: int
    forward: Proportion
    backward: Proportion


def confusion(results: Results, model: str, condition: Condition) -> Counts:
    """(true class, predicted class)."""
    rows, columns = len(results.classes), len(results.predictable)
    predicted = results.predictions(model, condition).predicted.clip(max=rows)
    cells = (results.labels.astype(np.intp) * columns + predicted)[
        results.covered(model, condition)
    ]
    return np.bincount(cells, minlength=rows * columns).reshape(rows, columns)


def class_sizes(results: Results, model: str, condition: Condition) -> Counts:
    labels = results.labels[results.covered(model, condition)]
    return np.bincount(labels, minlength=len(results.classes))


def errors_per_class(results: Results, model: str, condition: Condition) -> Counts:
    wrong = results.covered(model, condition) & ~results.right(model, condition)[0]
    return np.bincount(results.labels[wrong], minlength=len(results.classes))


def class_scores(results: Results, model: str, condition: Condition) -> list[ClassScore]:
    counts = confusion(results, model, condition)
    return [
        ClassScore(Proportion.of(right, given), Proportion.of(right, present))
        for right, given, present in zip(
            counts.diagonal(), counts.sum(0)[: len(counts)], counts.sum(1), strict=True
        )
    ]


def balanced_accuracy(results: Results, model: str, condition: Condition) -> Proportion:
    """Mean recall over the classes present; the interval is for the equivalent sample size."""
    sizes = class_sizes(results, model, condition)
    present = sizes > 0
    recall = 1 - errors_per_class(results, model, condition)[present] / sizes[present]
    equivalent = round(len(recall) ** 2 / (1 / sizes[present]).sum())
    return Proportion.of(recall.mean() * equivalent, equivalent)


def confused_pairs(
    results: Results, model: str, condition: Condition, limit: int = 10
) -> list[ConfusedPair]:
    """The commonest mistakes first."""
    counts = confusion(results, model, condition)
    sizes = counts.sum(axis=1)
    np.fill_diagonal(counts, 0)
    cells = np.argwhere(counts)
    order = np.argsort(-counts[counts > 0], kind="stable")[:limit]
    return [
        ConfusedPair(
            true,
            predicted,
            int(counts[true, predicted]),
            Proportion.of(counts[true, predicted], sizes[true]),
        )
        for true, predicted in cells[order].tolist()
    ]


def find_images(
    results: Results,
    model: str,
    condition: Condition,
    *,
    true_class: int | None = None,
    predicted: int | None = None,
    mistakes_only: bool = False,
) -> NDArray[np.intp]:
    """Indices into the run's test images, the most confident prediction first."""
    predictions = results.predictions(model, condition)
    chosen = results.covered(model, condition).copy()
    if mistakes_only:
        chosen &= predictions.predicted != results.labels
    if true_class is not None:
        chosen &= results.labels == true_class
    if predicted is not None:
        chosen &= predictions.predicted.clip(max=len(results.classes)) == predicted
    order = np.argsort(-predictions.confidence[chosen], kind="stable")
    return results.indices[np.flatnonzero(chosen)[order]]


def only_right_in(
    results: Results, model: str, other: str, condition: Condition
) -> NDArray[np.intp]:
    """Indices of the test images that `model` gets right and `other` gets wrong."""
    wrong = results.covered(other, condition) & ~results.right(other, condition)[0]
    return results.indices[np.flatnonzero(results.right(model, condition)[0] & wrong)]


def telling_images(results: Results, condition: Condition, limit: int) -> NDArray[np.intp]:
    """Test images on which the models disagree, then those that all get wrong, then the rest.

    Classes alternate, so that one weak class does not fill the list.
    """
    models = results.models_under(condition)
    right = np.array([results.right(name, condition)[0] for name in models]).reshape(-1, results.n)
    kind = np.where(right.all(axis=0), 2, ~right.any(axis=0))
    groups = kind * len(results.classes) + results.labels
    order = np.argsort(groups, kind="stable")
    place = np.arange(results.n) - np.searchsorted(groups[order], groups[order])
    order = order[np.lexsort((place, kind[order]))]
    for name in models:
        order = order[results.covered(name, condition)[order]]
    return results.indices.take(order[:limit])


def rotations_and_flips(results: Results) -> list[Condition]:
    return [
        condition
        for condition in results.conditions
        if len(condition.steps) == 1
        and (step := condition.steps[0]).level is not None
        and (step.level % 360 != 0 if step.name == ROTATE else step.name in FLIPS)
    ]


def swapped_classes(results: Results, model: str) -> list[Swap]:
    """Pairs that a rotation or flip exchanges far more often than upright, the clearest first."""
    tested = [each for each in rotations_and_flips(results) if results.scored(model, each)]
    upright = _rates(confusion(results, model, CLEAN)) if results.scored(model, CLEAN) else 0
    size = len(results.classes)
    least = np.maximum(upright, 1 / size) + SWAP_FRACTION
    clearest: dict[frozenset[int], Swap] = {}
    for condition in tested:
        forward = confusion(results, model, condition)
        undone = [each for each in tested if _undoes(each.steps[0], condition.steps[0])]
        backward = confusion(results, model, undone[0] if undone else condition)
        there, back = ((_rates(counts) >= least) & (counts >= 3) for counts in (forward, backward))
        for first, second in np.argwhere(there[:, :size] & back[:, :size].T).tolist():
            rates = (
                Proportion.of(forward[first, second], forward[first].sum()),
                Proportion.of(backward[second, first], backward[second].sum()),
            )
            swap, pair = Swap(condition, first, second, *rates), frozenset((first, second))
            if first != second:
                clearest[pair] = max(clearest.get(pair, swap), swap, key=_clarity)
    return sorted(clearest.values(), key=_clarity, reverse=True)


def _rates(counts: Counts) -> NDArray[np.float64]:
    rates: NDArray[np.float64] = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    return rates


def _clarity(swap: Swap) -> float:
    return min(swap.forward.value, swap.backward.value)


def _undoes(step: Step, other: Step) -> bool:
    total = (step.level or 0) + (other.level or 0)
    return step.name == other.name == ROTATE and total % 360 == 0
