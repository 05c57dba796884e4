"""Accuracy over a range, where an image counts only if it is right at every level."""

import numpy as np

from robustlab.analysis.metric import effective_size, metric_weights
from robustlab.analysis.results import Results, Score
from robustlab.analysis.robustness import Sweep, sweeps
from robustlab.corruptions import Condition


def level_ranges(results: Results) -> list[Sweep]:
    """Each corruption's tested levels, and those of them within a test such as `rotate=-30..30`."""
    found: dict[frozenset[Condition], Sweep] = {}
    steps = [each.steps[0] for each in results.conditions if len(each.steps) == 1]
    for name, sweep in sweeps(results).items():
        spans = [step.span(results.shape) for step in steps if step.name == name]
        for part in (sweep, *(_within(sweep, low, high) for low, high in spans if low < high)):
            if sum(bool(each.steps) for each in part.conditions.values()) > 1:
                found.setdefault(frozenset(part.conditions.values()), part)
    return list(found.values())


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
    weights = metric_weights(results, covered)
    n = effective_size(weights)
    return Score.over_seeds((n * (right * weights).sum(axis=1)).round(7).tolist(), n)


def _within(sweep: Sweep, low: float, high: float) -> Sweep:
    """An angle is given as it falls in the range, so 330 may become -30."""
    period, inside = sweep.corruption.period, {}
    for level, condition in sweep.conditions.items():
        if low <= (level := low + (level - low) % period if period else level) <= high:
            inside[level] = condition
    return Sweep(sweep.corruption, dict(sorted(inside.items())))
