"""The figure that models are judged by: accuracy or, for unequal classes, balanced accuracy."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.results import Results, Score, remembered
from robustlab.analysis.statistics import Floats
from robustlab.corruptions import Condition
from robustlab.study.scoring.balance import image_weights, is_unbalanced

Metric = Literal["accuracy", "balanced accuracy"]
Weights = Mapping[Condition, float]
"""Each condition's part in a mean. They add up to 1."""


def class_counts(results: Results) -> NDArray[np.intp]:
    """The images of each class that has any."""
    counts = np.bincount(results.labels)
    return counts[counts > 0]


@remembered
def metric(results: Results) -> Metric:
    return "balanced accuracy" if is_unbalanced(results.labels) else "accuracy"


def chance(results: Results) -> float:
    """The best score to be had without looking at the images."""
    counts = class_counts(results)
    return float(counts.max() / counts.sum()) if metric(results) == "accuracy" else 1 / len(counts)


def metric_weights(results: Results, images: NDArray[np.bool_]) -> Floats:
    """Each image's part in the metric over those chosen."""
    if metric(results) == "accuracy":
        return images / np.count_nonzero(images)
    return image_weights(results.labels, images)


def effective_size(weights: Floats) -> int:
    """How many equally weighted images would measure as precisely."""
    return round(1 / float(np.square(weights).sum()))


def score_on(
    results: Results, model: str, condition: Condition, images: NDArray[np.bool_]
) -> Score | None:
    """The metric on those of `images` that were scored. Its `n` is the effective size."""
    if not results.scored(model, condition):
        return None
    if not (images := images & results.covered(model, condition)).any():
        return None
    weights = metric_weights(results, images)
    n = effective_size(weights)
    # Rounded, so that a model that gets every image right scores exactly 1.
    counts = (n * (results.right(model, condition) * weights).sum(axis=1)).round(7)
    return Score.over_seeds(counts.tolist(), n)


@remembered
def metric_score(results: Results, model: str, condition: Condition) -> Score | None:
    if metric(results) == "accuracy":
        return results.score(model, condition)
    return score_on(results, model, condition, np.ones(results.n, bool))


def weighted_score(results: Results, model: str, weights: Weights) -> Score | None:
    """The mean of the metric, if every condition was scored. Each image counts once in `n`."""
    scores = [score for each in weights if (score := metric_score(results, model, each))]
    if not weights or len(scores) < len(weights):
        return None
    seeds = min(len(score.per_seed) for score in scores)
    means = np.array([*weights.values()]) @ [score.per_seed[:seeds] for score in scores]
    return Score.mean_of(scores, [*weights.values()], means.tolist())
