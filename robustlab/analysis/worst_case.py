"""Accuracy over a range, where an image counts only if it is right at every level."""

import numpy as np

from robustlab.analysis.metric import effective_size
from robustlab.analysis.results import Results, Score
from robustlab.analysis.robustness import Sweep
from robustlab.study.balance import image_weights


def worst_case(results: Results, model: str, sweep: Sweep) -> Score | None:
    """The run's metric, on the images that were scored at every level. None if a level lacks it."""
    conditions = sweep.conditions.values()
    repeats = results.model(model).repeats
    if any(len(results.scored(model, each)) < len(repeats) for each in conditions):
        return None
    covered = np.all([results.covered(model, each) for each in conditions], axis=0)
    if not covered.any():
        return None
    right = np.all([results.right(model, each) for each in conditions], axis=0)
    weights = image_weights(results.labels, covered)
    n = effective_size(weights)
    return Score.over_seeds((n * (right * weights).sum(axis=1)).round(7).tolist(), n)
