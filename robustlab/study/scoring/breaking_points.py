"""Finding the level at which a model breaks, by testing further levels between the study's own.

The added levels are kept with the model's extra results. They are not among the study's tests, so
no table, ranking or check for resuming meets them.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from robustlab.arrays import Arrays
from robustlab.corruptions import CLEAN, CORRUPTIONS, Condition, Corruption, Step
from robustlab.models.model import Model
from robustlab.progress import Progress
from robustlab.study.runs.run import UNSCORED, Predictions
from robustlab.study.scoring.balance import image_weights, is_unbalanced
from robustlab.study.scoring.scorer import Scorer, Test, enter, unscored

# A model has broken once it has lost this fraction of its clean score.
BREAKING_LOSS = 0.1
_CLOSE_RATIO = 1.3
_MOST_HALVINGS = 6
# So many images measure a loss of a tenth to within about a fifth of itself.
_MOST_IMAGES = 1000
_KEY = "breaking_{}"

Curve = dict[float, float]
"""The fraction of its clean score that a model keeps, by `offset`."""


@dataclass(frozen=True, slots=True)
class Bracket:
    """Offsets on one side of the neutral level, between which a model first breaks."""

    held: float
    broken: float
    crossing: float
    """Interpolated between the two."""

    @property
    def is_close(self) -> bool:
        return abs(self.broken) <= _CLOSE_RATIO * abs(self.held)


def offset(corruption: Corruption, level: float) -> float:
    """From the level that changes nothing; for an angle, the shorter way round."""
    away = level - corruption.neutral
    return math.remainder(away, corruption.period) if corruption.period else away


def brackets(curve: Curve) -> list[Bracket]:
    """One for each side on which the model breaks, the nearest first."""
    found, limit = [], 1 - BREAKING_LOSS
    for side in (1, -1):
        held, kept = 0.0, 1.0
        for at in sorted((each for each in curve if each * side > 0), key=abs):
            if curve[at] <= limit:
                crossing = float(np.interp(limit, (curve[at], kept), (at, held)))
                found.append(Bracket(held, at, crossing))
                break
            held, kept = at, curve[at]
    return sorted(found, key=lambda bracket: abs(bracket.crossing))


def narrowed(curve: Curve, kept_at: Callable[[float], float]) -> Curve:
    """The points to add, by halving each bracket that may hold the nearest break."""
    added: Curve = {}
    for _ in range(2 * _MOST_HALVINGS):
        found = brackets(curve | added)
        nearest = min((abs(each.broken) for each in found), default=0)
        wide = [
            each
            for each in found
            if not each.is_close
            and abs(each.held) < nearest
            and sum(at * each.broken > 0 for at in added) < _MOST_HALVINGS
        ]
        if not wide:
            break
        middle = float(f"{(wide[0].held + wide[0].broken) / 2:.3g}")
        added[middle] = kept_at(middle)
    return added


def added_levels(extras: Arrays, corruption: Corruption) -> Curve:
    return dict(extras.get(_KEY.format(corruption.name), np.empty((0, 2))).tolist())


def without(extras: Arrays, condition: Condition) -> Arrays:
    """Less the added levels that new scores under that condition outdate."""
    outdated = {
        _KEY.format(name) for name in [step.name for step in condition.steps] or CORRUPTIONS
    }
    return {key: array for key, array in extras.items() if key not in outdated}


def measure(
    model: Model,
    scorer: Scorer,
    predictions: Mapping[Condition, Predictions],
    extras: Arrays,
    progress: Progress,
) -> Arrays:
    """For each corruption that has two levels or more, and no added levels among `extras` yet.

    One that was only sampled is left until it is refined: this would double its images.
    """
    if CLEAN not in predictions:
        return {}
    labels, clean = scorer.examples.labels, predictions[CLEAN].predicted
    sample = _sample(labels, clean > UNSCORED)

    def kept(predicted: NDArray[np.int16]) -> float:
        weights = image_weights(labels, (predicted > UNSCORED) & (clean > UNSCORED))
        before, after = ((weights * (each == labels)).sum() for each in (clean, predicted))
        return float(after / before) if before else 1.0

    def kept_at(corruption: Corruption, away: float) -> float:
        condition = Condition((Step(corruption.name, level=corruption.neutral + away),))
        progress.update(f"Finding where {model.recipe.name} breaks", detail=str(condition))
        found = unscored(len(labels))
        for _, rows, scores in scorer.pieces(model, [Test(sample, condition)], progress):
            enter(found, rows, scores, labels)
        return kept(found.predicted)

    sweeps: dict[str, dict[float, Predictions]] = {}
    for condition, each in predictions.items():
        if condition.attack:
            continue
        if len(condition.steps) == 1 and (step := condition.steps[0]).corruption.graded:
            level, highest = step.span(scorer.run.tested_shape)
            if level == highest and (away := offset(step.corruption, level)):
                sweeps.setdefault(step.name, {})[away] = each
    added = {
        name: narrowed(
            {away: kept(each.predicted) for away, each in levels.items()},
            partial(kept_at, CORRUPTIONS[name]),
        )
        for name, levels in sweeps.items()
        if len(levels) > 1
        and _KEY.format(name) not in extras
        and all(each.count == len(labels) for each in levels.values())
    }
    return {_KEY.format(name): np.reshape([*each.items()], (-1, 2)) for name, each in added.items()}


def _sample(labels: NDArray[np.int64], scored: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Among unbalanced classes, the rare ones keep their images."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(scored))
    if len(rows) > _MOST_IMAGES and is_unbalanced(labels):
        classes = np.unique(labels[rows])
        each = max(_MOST_IMAGES // len(classes), 1)
        return np.sort(np.concatenate([rows[labels[rows] == label][:each] for label in classes]))
    return np.sort(rows[:_MOST_IMAGES])
