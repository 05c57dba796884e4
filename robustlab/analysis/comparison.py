"""Which differences between models are more than noise."""

from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

import numpy as np

from robustlab.analysis.results import Results, remembered
from robustlab.analysis.statistics import SIGNIFICANCE, holm, mid_p_mcnemar, welch_p
from robustlab.corruptions import Condition


@dataclass(frozen=True, slots=True)
class Difference:
    gain: float
    """The first model's accuracy less the second's."""
    p: float
    """From the paired test over images, corrected for every test in its table."""
    seeds_p: float | None = None
    """From Welch's test over seeds, if either recipe was repeated."""

    @property
    def within_noise(self) -> bool:
        """A real difference must outweigh both the choice of images and the choice of seed."""
        return max(self.p, self.seeds_p or 0) >= SIGNIFICANCE

    @property
    def is_clear_gain(self) -> bool:
        return self.gain > 0 and not self.within_noise

    @property
    def noise(self) -> str:
        """Which kind it is within, in words."""
        return "within noise" if self.p >= SIGNIFICANCE else "within seed noise"


Differences = dict[tuple[str, str, Condition], Difference]


@remembered
def differences(results: Results, conditions: tuple[Condition, ...]) -> Differences:
    """Every pair of models under each condition, both ways round.

    All pairs count toward the correction, since the pair that gets shown is picked by its result.
    """
    pairs = [
        (first, second, condition)
        for condition in conditions
        for first, second in combinations(results.models_under(condition), 2)
    ]
    corrected = holm([_paired_p(results, *pair) for pair in pairs]).tolist()
    found = {}
    for (first, second, condition), p in zip(pairs, corrected, strict=True):
        a, b = (
            [count / results.n for count in results.correct(name, condition).values()]
            for name in (first, second)
        )
        gain, seeds_p = fmean(a) - fmean(b), welch_p(a, b) if len(a) + len(b) > 2 else None
        found[first, second, condition] = Difference(gain, p, seeds_p)
        found[second, first, condition] = Difference(-gain, p, seeds_p)
    return found


def best_model(results: Results, condition: Condition, among: tuple[str, ...] = ()) -> str | None:
    scores = {
        model: score.value
        for model in among or results.models
        if (score := results.score(model, condition))
    }
    return max(scores, key=scores.__getitem__, default=None)


def _paired_p(results: Results, first: str, second: str, condition: Condition) -> float:
    """Repeats share their images, so they give one test: of the mean counts over pairs of seeds."""
    a, b = results.right(first, condition), results.right(second, condition)
    both = np.count_nonzero(a & b) if len(a) == 1 else a.sum(axis=0) @ b.sum(axis=0)
    both_right = both / (len(a) * len(b))
    only_a, only_b = (round(np.count_nonzero(each) / len(each) - both_right) for each in (a, b))
    return mid_p_mcnemar(only_a, only_b)
