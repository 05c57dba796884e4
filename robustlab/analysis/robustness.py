"""How accuracy falls as corruption grows."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from robustlab.analysis.families import corruption_names
from robustlab.analysis.metric import metric_score
from robustlab.analysis.results import ALL, Results, Score, remembered
from robustlab.analysis.statistics import Proportion
from robustlab.corruptions import (
    CLEAN,
    CORRUPTIONS,
    SEVERITIES,
    Condition,
    Corruption,
    Step,
    in_profile,
    trained_levels,
)
from robustlab.study.scoring.breaking_points import added_levels, brackets, offset

NOISE, ROTATE = "gaussian-noise", "rotate"
_READABLE_ROWS = 24
_LANDMARKS = 4


@dataclass(frozen=True, eq=False)
class Sweep:
    """The conditions that apply one corruption alone at a fixed level, by rising level."""

    corruption: Corruption
    conditions: dict[float, Condition]
    """Includes `clean`, at the neutral level, if it was tested."""

    @property
    def stated(self) -> dict[float, Condition]:
        """Without those given as severities, unless too few would be left for a curve."""
        stated = {
            level: condition
            for level, condition in self.conditions.items()
            if not any(step.severity for step in condition.steps)
        }
        return stated if len(stated) > 2 else self.conditions


@dataclass(frozen=True, slots=True)
class BreakingPoint:
    level: float
    """Interpolated between tested levels; if not reached, the strongest level tested."""
    between: tuple[float, float] | None
    """The tested levels on either side; None if it was not reached."""
    is_close: bool = False
    """Whether those lie near enough for `level` to be quoted."""
    is_open: bool = False
    """It holds to `level`, and the samples cannot tell whether it breaks after that."""


@dataclass(frozen=True, slots=True)
class CorruptionError:
    error: Proportion
    relative: float | None
    """Divided by the baseline model's error on the same corruptions."""
    corruptions: int


@dataclass(frozen=True, eq=False)
class NoiseByAngle:
    noises: list[float]
    angles: list[float]
    conditions: dict[tuple[float, float], Condition]
    """By noise and angle."""


@remembered
def sweeps(results: Results) -> dict[str, Sweep]:
    """For each graded corruption that was tested alone."""
    found: dict[str, dict[float, Condition]] = {}
    has_clean = CLEAN in results.conditions
    for condition in results.conditions:
        if len(condition.steps) != 1 or not (step := condition.steps[0]).corruption.graded:
            continue
        level, highest = step.span(results.shape)
        levels = found.setdefault(step.name, {step.corruption.neutral: CLEAN} if has_clean else {})
        if level == highest and (level not in levels or step.level is not None):
            levels[level] = condition
    return {
        name: Sweep(CORRUPTIONS[name], dict(sorted(levels.items())))
        for name, levels in found.items()
        if len(levels) > 1
    }


def breaking_point(results: Results, model: str, sweep: Sweep) -> BreakingPoint | None:
    """Of the first repeat. A rotation counts by its size, either way round."""
    corruption, clean = sweep.corruption, metric_score(results, model, CLEAN)
    if not clean or not (start := clean.per_seed[0]):
        return None
    scores = {
        away: (condition, score)
        for level, condition in sweep.conditions.items()
        if (away := offset(corruption, level))
        and (score := metric_score(results, model, condition))
    }
    if not scores:
        return None

    def level(away: float) -> float:
        return abs(away) if corruption.period else round(corruption.neutral + away, 9)

    curve = {away: score.per_seed[0] / start for away, (_, score) in scores.items()}
    if sampled := {at: s for at, (test, s) in scores.items() if results.sample_sizes(test)}:
        # A sampled level counts as held or as broken only if its whole interval says so.
        earliest = brackets(curve | {at: score.low / start for at, score in sampled.items()})
        latest = brackets(curve | {at: score.high / start for at, score in sampled.items()})
        if not earliest:
            return BreakingPoint(level(max(curve, key=abs)), None)
        held, side = level(earliest[0].held), earliest[0].broken
        broken = next((level(each.broken) for each in latest if each.broken * side > 0), None)
        if broken is None:
            return BreakingPoint(held, None, is_open=True)
        return BreakingPoint((held + broken) / 2, (held, broken))
    if results.subset == ALL:
        curve = added_levels(results.scored(model, CLEAN)[0].extras, corruption) | curve
    if not (found := brackets(curve)):
        return BreakingPoint(level(max(curve, key=abs)), None)
    first = found[0]
    between = level(first.held), level(first.broken)
    return BreakingPoint(level(first.crossing), between, first.is_close)


@remembered
def profile(results: Results) -> dict[str, tuple[Condition, ...]]:
    """The corruptions that were tested at all five severities, with those conditions."""
    tested = set(results.conditions)
    names = dict.fromkeys(s.name for each in results.conditions for s in each.steps if s.severity)
    ladders = {
        name: tuple(Condition((Step(name, severity=severity),)) for severity in SEVERITIES)
        for name in names
    }
    return {name: ladder for name, ladder in ladders.items() if tested.issuperset(ladder)}


def mean_corruption_error(
    results: Results, model: str, *, seen: bool | None = None
) -> CorruptionError | None:
    """Over the profile, or only its corruptions that the model did, or did not, train on.

    Camera faults count only in a run that has none of the profile, whose mean they would move.
    """
    trained, tested = results.model(model).recipe.trained_on, profile(results)
    common = {name: ladder for name, ladder in tested.items() if in_profile(name)}
    ladders = [
        ladder
        for name, ladder in (common or tested).items()
        if seen in (None, bool(trained_levels(trained, name, results.shape)))
    ]
    conditions = [condition for ladder in ladders for condition in ladder]
    score = mean_score(results, model, conditions)
    if not score:
        return None
    reference = mean_score(results, results.baseline or model, conditions)
    relative = (
        (1 - score.value) / (1 - reference.value) if reference and reference.value < 1 else None
    )
    return CorruptionError(score.complement(), relative, len(ladders))


def mean_score(results: Results, model: str, conditions: Sequence[Condition]) -> Score | None:
    """Over the repeats that have every condition. Each image counts once in the interval."""
    scores = [score for each in conditions if (score := results.score(model, each))]
    by_seed = [results.correct(model, condition) for condition in conditions]
    accuracies = [
        fmean(correct[repeat.seed] / s.n for correct, s in zip(by_seed, scores, strict=True))
        for repeat in results.model(model).repeats
        if by_seed and all(repeat.seed in correct for correct in by_seed)
    ]
    if not accuracies:
        return None
    return Score.mean_of(scores, [1 / len(scores)] * len(scores), accuracies)


@remembered
def noise_by_angle(results: Results) -> NoiseByAngle | None:
    """If at least two angles were each tested with at least two levels of noise."""
    cells: dict[tuple[float, float], Condition] = {}
    for condition in results.conditions:
        names = corruption_names(condition)
        levels = {step.name: step.level for step in condition.steps}
        noise, angle = levels.get(NOISE, 0.0), levels.get(ROTATE, 0.0)
        if (
            names in ((), (NOISE,), (ROTATE,), (ROTATE, NOISE))
            and noise is not None
            and angle is not None
        ):
            cells[noise, angle] = condition
    noises, angles = ({cell[axis] for cell in cells if all(cell)} for axis in (0, 1))
    if len(noises) < 2 or len(angles) < 2:
        return None
    return NoiseByAngle(sorted({0.0, *noises}), sorted({0.0, *angles}), cells)


def weakest_conditions(results: Results, model: str) -> list[Condition]:
    """For each corruption or chain of them, the condition with the lowest score; lowest first."""
    scores = {
        c: score.value for c in results.conditions if c.steps and (score := results.score(model, c))
    }
    weakest: dict[tuple[str, ...], Condition] = {}
    for condition in sorted(scores, key=scores.__getitem__):
        weakest.setdefault(corruption_names(condition), condition)
    return list(weakest.values())


@remembered
def main_conditions(results: Results) -> tuple[Condition, ...]:
    """Those for the main table: in a long list, what the profile and the map show is left to them.

    The baseline model's three weakest spots always stay.
    """
    if len(results.conditions) <= _READABLE_ROWS or results.baseline is None:
        return results.conditions
    elsewhere = {condition for ladder in profile(results).values() for condition in ladder}
    if grid := noise_by_angle(results):
        elsewhere.update(condition for cell, condition in grid.conditions.items() if all(cell))
    weakest = weakest_conditions(results, results.baseline)
    elsewhere.difference_update([each for each in weakest if len(each.steps) == 1][:3])
    return tuple(condition for condition in results.conditions if condition not in elsewhere)


@remembered
def mean_confidence(results: Results, model: str, condition: Condition) -> float:
    """The probability of the predicted class, averaged over images and repeats."""
    repeats, rows = results.scored(model, condition), results.covered(model, condition)
    confidences = [m.predictions[condition].confidence[results.indices[rows]] for m in repeats]
    return float(np.mean(confidences, dtype=np.float64))


def trained_angles(results: Results, model: str) -> list[tuple[float, float]]:
    """The arcs, in degrees, through which training images were rotated."""
    arcs = trained_levels(results.model(model).recipe.trained_on, ROTATE, results.shape)
    merged: list[tuple[float, float]] = []
    for start, stop in sorted(arcs):
        if merged and start <= merged[-1][1]:
            start, stop = merged[-1][0], max(stop, merged.pop()[1])
        merged.append((start, min(stop, start + 360)))
    return merged


@remembered
def landmarks(results: Results) -> tuple[Condition, ...]:
    """Clean, and up to three telling corruptions: each over its range, or else at its worst."""
    if len(results.conditions) <= _LANDMARKS or results.baseline is None:
        return results.conditions
    main = main_conditions(results)
    ranges = {
        corruption_names(each): each
        for each in main
        if any(step.level_range for step in each.steps)
    }
    weakest = weakest_conditions(results, results.baseline)
    telling = [ranges.get(corruption_names(each), each) for each in weakest]
    chosen = {CLEAN, *sorted(telling, key=lambda each: each not in main)[: _LANDMARKS - 1]}
    # With one model, the worst leads, as it does in the verdict.
    order = (*[CLEAN] * (CLEAN in main), *telling) if len(results.models) == 1 else ()
    return tuple(each for each in dict.fromkeys((*order, *results.conditions)) if each in chosen)
