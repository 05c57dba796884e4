"""How many images each sampled test needs, from the scores so far. All models get the same."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions import Condition
from robustlab.study.runs.run import Predictions, ScoredImages
from robustlab.study.runs.sample import FIRST_IMAGES, Sample, Spread
from robustlab.study.scoring.balance import image_weights, is_unbalanced

Sizes = dict[Condition, int]
Scores = Mapping[Condition, Predictions]

# How far a 95% interval may reach either way: any test's, a weak spot's, and a close comparison's.
REACH, WEAK_SPOT_REACH, COMPARISON_REACH = 0.03, 0.015, 0.01
_Z = 1.96
# A comparison ends early only beyond p = 0.001, which keeps its test valid (Haybittle and Peto).
_DECISIVE_Z = 3.3
_WEAKEST, _WEAKEST_CORRUPTIONS, _MOST_CONTENDERS = 5, 3, 10
_LEAST_IN_SOURCE, _LEAST_IN_RARE_CLASS = 100, 10
_STEP = 50


def draw_sample(test: ScoredImages, clean: Predictions, seed: int) -> Sample:
    groups = test.labels * (int(test.sources.max()) + 1) + test.sources
    return Sample.drawn(test.keys, groups, clean.predicted == test.labels, clean.confidence, seed)


def first_size(test: ScoredImages) -> int:
    """A small test set is scored whole, as is one that a fair sample would not represent."""
    shares = [_LEAST_IN_SOURCE / np.unique_counts(test.sources).counts.min()]
    if is_unbalanced(test.labels):
        shares.append(_LEAST_IN_RARE_CLASS / np.unique_counts(test.labels).counts.min())
    size = _rounded(max(FIRST_IMAGES, max(shares) * len(test)), len(test))
    return len(test) if 2 * size >= len(test) else size


def next_sizes(sizes: Sizes, models: Sequence[Scores], test: ScoredImages, sample: Sample) -> Sizes:
    """The same again once they are enough. `models` begins with the baseline."""
    wanted, among = dict(sizes), len(test)
    chosen = {size: sample.first(size) for size in set(sizes.values())}
    weights = {size: image_weights(test.labels, images) for size, images in chosen.items()}
    parts = []
    for scores in models:
        right = {each: scores[each].predicted == test.labels for each in sizes}
        figures = [
            _Figure.of(each, right[each], weights[size], test, sample)
            for each, size in sizes.items()
        ]
        needs = [(each.condition, each.images_for(REACH)) for each in figures]
        needs += [
            (each.condition, min(2 * each.n, each.images_for(WEAK_SPOT_REACH)))
            for each in _contenders(figures)
        ]
        for condition, need in needs:
            # A few more images are not worth another round.
            if need > 1.1 * sizes[condition]:
                wanted[condition] = max(wanted[condition], _rounded(need, among))
        parts.append(sum(right[each] * weights[size] for each, size in sizes.items()) / len(sizes))
    least = min(sizes.values())
    if any(_is_close(np.subtract(each, parts[0])) for each in parts[1:]):
        wanted = {each: max(size, _rounded(2 * least, among)) for each, size in wanted.items()}
    return wanted


@dataclass(frozen=True, slots=True)
class _Figure:
    condition: Condition
    value: float
    spread: Spread
    n: int
    among: int

    @classmethod
    def of(
        cls,
        condition: Condition,
        right: NDArray[np.bool_],
        weights: NDArray[np.float64],
        test: ScoredImages,
        sample: Sample,
    ) -> _Figure:
        chosen, value = weights > 0, float(weights[right].sum())
        n = int(np.count_nonzero(chosen))
        spread = Spread.of(right[chosen], sample.strata[chosen])
        if is_unbalanced(test.labels):
            # Balanced accuracy rests on the rare classes, and its interval claims no gain.
            variance = max(spread.total, value * (1 - value) * n * float(np.square(weights).sum()))
            spread = Spread(variance, variance)
        return cls(condition, value, spread, n, len(test))

    @property
    def reach(self) -> float:
        return _Z * sqrt(self.spread.variance(self.n, self.among))

    def images_for(self, reach: float) -> int:
        return self.spread.images_for((reach / _Z) ** 2, self.among)


def _contenders(figures: Sequence[_Figure]) -> Iterator[_Figure]:
    """Those that may be among the weakest tests, and the worst of each weakest corruption."""
    rising = sorted(figures, key=lambda each: each.value)
    bar = max(each.value + each.reach for each in rising[:_WEAKEST])
    yield from (each for each in rising[:_MOST_CONTENDERS] if each.value - each.reach <= bar)
    worst: dict[tuple[str, ...], _Figure] = {}
    for each in rising:
        worst.setdefault(tuple(step.name for step in each.condition.steps), each)
    yield from list(worst.values())[:_WEAKEST_CORRUPTIONS]


def _is_close(parts: NDArray[np.float64]) -> bool:
    """From each image's part in the difference between two models' means."""
    error = sqrt(np.square(parts).sum())
    return _Z * error > COMPARISON_REACH and abs(float(parts.sum())) < _DECISIVE_Z * error


def _rounded(size: float, among: int) -> int:
    return min(among, _STEP * ceil(size / _STEP))
