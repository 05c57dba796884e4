"""Which differences between models are significant."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean
from typing import Final, Literal

import numpy as np

from robustlab.analysis.families import family_weights
from robustlab.analysis.metric import Weights, metric, metric_weights, weighted_score
from robustlab.analysis.results import Results, remembered
from robustlab.analysis.statistics import SIGNIFICANCE, holm, mid_p_mcnemar, paired_p, welch_p
from robustlab.corruptions import CLEAN, Condition

MEAN: Final = "mean"
Place = Condition | Literal["mean"]
# Shared by all questions about the baseline. It is below 5% since the tests are approximate.
_FALSE_ALARMS = 0.04


@dataclass(frozen=True, slots=True)
class Difference:
    gain: float
    """The first model's score less the second's, on the images that both were scored on."""
    p: float
    """From the paired test over images."""
    seeds_p: float | None = None
    """From Welch's test over seeds, if either recipe was repeated."""

    @property
    def is_significant(self) -> bool:
        """A real difference must outweigh both the choice of images and the choice of seed."""
        return max(self.p, self.seeds_p or 0) < SIGNIFICANCE

    @property
    def is_clear_gain(self) -> bool:
        return self.gain > 0 and self.is_significant

    @property
    def doubt(self) -> str:
        """Why it is not significant, in words."""
        return "not significant" if self.p >= SIGNIFICANCE else "not significant over seeds"


Differences = dict[tuple[str, str, Condition], Difference]


@remembered
def differences(results: Results) -> Differences:
    """Every pair of models under every condition, both ways round.

    They form one family for Holm's correction, whichever of them a table shows: those that get
    shown are picked by their results. A pair with the baseline is judged as the verdict judges it.
    """
    pairs = {
        (first, second, condition): _uncorrected(results, first, second, condition)
        for condition in results.conditions
        for first, second in combinations(results.models_under(condition), 2)
    }
    tested = {pair: difference for pair, difference in pairs.items() if difference}
    corrected, found = holm([each.p for each in tested.values()]).tolist(), {}
    for ((first, second, condition), each), p in zip(tested.items(), corrected, strict=True):
        if results.baseline in (first, second) and metric(results) == "accuracy":
            other = second if first == results.baseline else first
            p = baseline_differences(results)[other, condition].p
        found[first, second, condition] = Difference(each.gain, p, each.seeds_p)
        found[second, first, condition] = Difference(-each.gain, p, each.seeds_p)
    return found


@remembered
def baseline_differences(results: Results) -> dict[tuple[str, Place], Difference]:
    """Each other model against the baseline, in the verdict's metric.

    Clean images and the mean are tested apart, so that a long list of tests cannot hide them.
    """
    mean = corrupted_weights(results)
    questions: list[dict[Place, Weights]] = [
        {CLEAN: {CLEAN: 1}},
        {MEAN: mean} if len(mean) > 1 else {},
        {each: {each: 1} for each in mean},
    ]
    return {
        key: each for tests in questions for key, each in against_baseline(results, tests).items()
    }


def corrupted_weights(results: Results) -> Weights:
    """Of the baseline's corrupted conditions, with families weighing the same."""
    base = results.baseline or ""
    return family_weights(c for c in results.conditions if c.steps and results.scored(base, c))


def against_baseline[Key](
    results: Results, tests: Mapping[Key, Weights]
) -> dict[tuple[str, Key], Difference]:
    """One question about each model, with Holm's correction within it.

    There are up to four: is a model better overall, or worse on clean images, on the mean or on any
    one test? Each is one-sided, and gets an equal part of the chance of a false alarm.
    """
    base = results.baseline or ""
    questions = 1 + (CLEAN in results.conditions) + min(2, len({*results.conditions} - {CLEAN}))
    found = {
        (model, key): difference
        for model in results.models
        for key, weights in tests.items()
        if model != base and (difference := weighted_difference(results, model, base, weights))
    }
    factor = questions / 2 * SIGNIFICANCE / _FALSE_ALARMS
    corrected = holm([each.p * factor for each in found.values()]).tolist()
    return {key: replace(found[key], p=p) for key, p in zip(found, corrected, strict=True)}


def weighted_difference(
    results: Results, model: str, other: str, weights: Weights
) -> Difference | None:
    """One uncorrected test of a mean of the verdict's metric. None unless both have every part.

    An image's predictions under different conditions are not independent, so it counts once.
    """
    ours, theirs = (weighted_score(results, name, weights) for name in (model, other))
    if not ours or not theirs:
        return None
    parts = np.zeros(results.n)
    for condition, weight in weights.items():
        shared = results.covered(model, condition) & results.covered(other, condition)
        if not shared.any():
            return None
        a, b = (results.right(name, condition).mean(axis=0) for name in (model, other))
        parts += weight * metric_weights(results, shared) * (a - b)
    is_repeated = len(ours.per_seed) + len(theirs.per_seed) > 2
    seeds_p = welch_p(ours.per_seed, theirs.per_seed) if is_repeated else None
    return Difference(round(float(parts.sum()), 12), paired_p(parts), seeds_p)


def best_model(results: Results, condition: Condition, among: tuple[str, ...] = ()) -> str | None:
    scores = {
        model: score.value
        for model in among or results.models
        if (score := results.score(model, condition))
    }
    return max(scores, key=scores.__getitem__, default=None)


def _uncorrected(
    results: Results, first: str, second: str, condition: Condition
) -> Difference | None:
    """Repeats share their images, so they give one test: of the mean counts over pairs of seeds."""
    shared = results.covered(first, condition) & results.covered(second, condition)
    if not (n := np.count_nonzero(shared)):
        return None
    a, b = (results.right(model, condition) & shared for model in (first, second))
    both = np.count_nonzero(a & b) if len(a) == 1 else a.sum(axis=0) @ b.sum(axis=0)
    ours, theirs = ([int(np.count_nonzero(row)) for row in each] for each in (a, b))
    p = mid_p_mcnemar(*(round(fmean(each) - both / (len(a) * len(b))) for each in (ours, theirs)))
    seeds_p = welch_p(ours, theirs) if len(a) + len(b) > 2 else None
    return Difference((fmean(ours) - fmean(theirs)) / int(n), p, seeds_p)
