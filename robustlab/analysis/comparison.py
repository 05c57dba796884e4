"""Which differences between models are more than noise."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from robustlab.analysis.results import Results, remembered
from robustlab.analysis.statistics import SIGNIFICANCE, holm, mid_p_mcnemar, p_across_seeds
from robustlab.corruptions import Condition


@dataclass(frozen=True, slots=True)
class Difference:
    gain: float
    """The first model's accuracy less the second's."""
    p: float
    """Corrected for every test in its table."""

    @property
    def within_noise(self) -> bool:
        return self.p >= SIGNIFICANCE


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
    tests = [_test(results, *pair) for pair in pairs]
    corrected = holm([p for _, p in tests]).tolist()
    found = {}
    for (first, second, condition), (gain, _), p in zip(pairs, tests, corrected, strict=True):
        found[first, second, condition] = Difference(gain, p)
        found[second, first, condition] = Difference(-gain, p)
    return found


def best_model(results: Results, condition: Condition, among: tuple[str, ...] = ()) -> str | None:
    scores = {
        model: score.value
        for model in among or results.models
        if (score := results.score(model, condition))
    }
    return max(scores, key=scores.__getitem__, default=None)


def _test(results: Results, first: str, second: str, condition: Condition) -> tuple[float, float]:
    a, b = results.right(first, condition), results.right(second, condition)
    gain = np.count_nonzero(a) / a.size - np.count_nonzero(b) / b.size
    if len(a) == len(b) == 1:
        only_a, only_b = int(np.count_nonzero(a > b)), int(np.count_nonzero(a < b))
        return float(gain), mid_p_mcnemar(only_a, only_b)
    return float(gain), p_across_seeds(a, b)
