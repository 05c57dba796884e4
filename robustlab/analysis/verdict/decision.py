"""The figures behind a verdict, and the rules that choose a model from them."""

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.comparison import (
    MEAN,
    Difference,
    against_baseline,
    baseline_differences,
    corrupted_weights,
)
from robustlab.analysis.families import corruption_names, family_weights
from robustlab.analysis.metric import (
    chance,
    effective_size,
    metric_score,
    metric_weights,
    weighted_score,
)
from robustlab.analysis.results import Results, Score, remembered
from robustlab.analysis.statistics import SIGNIFICANCE, above_chance_p
from robustlab.analysis.verdict.value import Regression, Standing, WeakSpot
from robustlab.corruptions import CLEAN, Condition
from robustlab.study.scoring.breaking_points import BREAKING_LOSS

# With fewer images a 95% interval is up to 35 points wide, and no model is recommended.
FEWEST_IMAGES = 30


def score(results: Results, model: str, condition: Condition) -> Score:
    found = metric_score(results, model, condition)
    assert found
    return found


def baseline(results: Results) -> str:
    assert results.baseline
    return results.baseline


def leaked(results: Results) -> NDArray[np.bool_]:
    known = results.run.test.leaked
    return np.zeros(results.n, bool) if known is None else known[results.indices]


def evidence(results: Results, images: NDArray[np.bool_] | None = None) -> int:
    """The effective number of test images, or of those chosen."""
    images = np.ones(results.n, bool) if images is None else images
    return effective_size(metric_weights(results, images)) if images.any() else 0


def has_evidence(results: Results) -> bool:
    return evidence(results, ~leaked(results)) >= FEWEST_IMAGES


def shared_tests(results: Results, *models: str) -> list[Condition]:
    return [c for c in results.conditions if all(results.scored(model, c) for model in models)]


@remembered
def ranked_tests(results: Results) -> tuple[Condition, ...]:
    """Those that matter, or else all, as far as every model was scored on them."""
    tests = shared_tests(results, *results.models) or shared_tests(results, baseline(results))
    matters = set(results.run.study.matters)
    return tuple([test for test in tests if test in matters] or tests)


@remembered
def standings(results: Results) -> tuple[Standing, ...]:
    weights, found = family_weights(ranked_tests(results)), []
    corrupted = family_weights(each for each in results.conditions if each.steps)
    # One-sided, with two looks at each model.
    limit = SIGNIFICANCE / 2 / (2 * len(results.models))
    for model in results.models:
        if overall := weighted_score(results, model, weights):
            clean = metric_score(results, model, CLEAN)
            p = min(above_chance_p(each, chance(results)) for each in (overall, clean) if each)
            mean = weighted_score(results, model, corrupted)
            found.append(Standing(model, overall, clean, mean, p < limit))
    return tuple(sorted(found, key=lambda standing: -standing.overall.value))


def standing(results: Results, model: str) -> Standing:
    return next(each for each in standings(results) if each.model == model)


@remembered
def recommended(results: Results) -> str | None:
    """The best model that significantly beats the baseline; failing that, the baseline."""
    fit = [each.model for each in standings(results) if each.beats_chance]
    if not fit or not has_evidence(results):
        return None
    if results.baseline not in fit:
        return fit[0]
    gains = overall_gains(results)
    return next((m for m in fit if m in gains and gains[m].is_clear_gain), results.baseline)


@remembered
def judged(results: Results) -> Results:
    """What the verdict rests on: without the leaked images, if they would change the choice."""
    if not leaked(results).any() or not has_evidence(results):
        return results
    rest = Results(results.runs, results.subset, without_leaks=True)
    return rest if standings(rest) and recommended(rest) != recommended(results) else results


@remembered
def overall_gains(results: Results) -> dict[str, Difference]:
    """Of each other model over the baseline."""
    tests = {MEAN: family_weights(ranked_tests(results))}
    return {model: gain for (model, _), gain in against_baseline(results, tests).items()}


@remembered
def regressions(results: Results) -> tuple[Regression, ...]:
    found = []
    for (model, place), each in baseline_differences(results).items():
        if each.gain < 0 and each.is_significant:
            weights = corrupted_weights(results) if place == MEAN else {place: 1.0}
            ours, theirs = (weighted_score(results, m, weights) for m in (model, baseline(results)))
            assert ours and theirs
            found.append(Regression(model, place, ours.value, theirs.value, each.p))
    return tuple(sorted(found, key=lambda each: (results.models.index(each.model), -each.loss)))


def judged_tests(results: Results, model: str) -> list[Condition]:
    """The model's corrupted conditions that matter, the lowest score first."""
    tests = shared_tests(results, model)
    matters = set(results.run.study.matters).intersection(tests)
    chosen = (each for each in tests if each.steps and (each in matters or not matters))
    return sorted(chosen, key=lambda each: score(results, model, each).value)


@remembered
def weak_spots(results: Results, model: str) -> tuple[WeakSpot, ...]:
    if not (clean := metric_score(results, model, CLEAN)):
        return ()
    spots: dict[tuple[str, ...], WeakSpot] = {}
    for condition in judged_tests(results, model):
        there = score(results, model, condition)
        if there.high < clean.low and there.value <= (1 - BREAKING_LOSS) * clean.value:
            images = int(results.covered(model, condition).sum())
            spot = WeakSpot(model, condition, there.value, clean.value, images)
            spots.setdefault(corruption_names(condition), spot)
    return tuple(spots.values())


def all_weak_spots(results: Results) -> tuple[WeakSpot, ...]:
    models = [each.model for each in standings(results) if each.beats_chance]
    models.sort(key=lambda model: model != recommended(results))
    return tuple(spot for model in models for spot in weak_spots(results, model))
