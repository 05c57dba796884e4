"""The order in which a sampled test takes its images, and how precise its score then is."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions.draws import Draws
from robustlab.images import Keys

FIRST_IMAGES = 250
# With fewer sampled images than this in a typical stratum, the spread within one is not known.
_LEAST_IN_STRATUM = 4
_MOST_BANDS = 4
# Added to the sum of squares, as Wilson's interval adds to the counts: a small sample often shows
# no image that departs from its stratum. It also covers the rounding of each stratum's share.
_UNSEEN_DEPARTURES = 2


@dataclass(frozen=True, eq=False)
class Sample:
    """Each stratum has its own share of any number of first images, so every image is as likely
    to be taken, and a plain count over them needs no weights."""

    order: NDArray[np.intp]
    strata: NDArray[np.intp]
    """For each image: its source, its class, and how well one model did on it when clean."""

    @classmethod
    def drawn(
        cls,
        keys: Keys,
        groups: NDArray[np.integer],
        right: NDArray[np.bool_],
        confidence: NDArray[np.floating],
        seed: int,
    ) -> Self:
        """`groups` differ by source and class. `right` and `confidence` are on clean images."""
        kinds, groups = np.unique(groups, return_inverse=True)
        bands = int(np.clip(FIRST_IMAGES // (_LEAST_IN_STRATUM * len(kinds)), 1, _MOST_BANDS))
        band = np.zeros(len(keys), np.intp)
        if bands > 1:
            # The mistakes are one band, and the rest are divided by confidence.
            sureness = _places(groups[right], confidence[right], 0.0)
            band[right] = 1 + (sureness * (bands - 1)).astype(np.intp)
        strata = np.unique(groups * bands + band, return_inverse=True)[1]
        # Drawn from each image's hash, so that runs of other models take mostly the same images.
        # Copies of one image differ by their number, or they would all be taken together.
        copy = _ranks(keys, strata).astype(np.uint64)
        luck = Draws(keys + copy, f"{seed}/sample").uniform()
        starts = np.random.default_rng(seed).random(strata.max() + 1)
        return cls(np.argsort(_places(strata, luck, starts[strata]), kind="stable"), strata)

    def first(self, count: int) -> NDArray[np.bool_]:
        chosen = np.zeros(len(self.order), bool)
        chosen[self.order[:count]] = True
        return chosen


@dataclass(frozen=True, slots=True)
class Spread:
    """The variance of one image's score, and the part of it that its stratum leaves open."""

    total: float
    within: float

    @classmethod
    def of(cls, scores: NDArray[np.generic], strata: NDArray[np.intp]) -> Self:
        values, counts = scores.astype(np.float64), np.bincount(strata)
        total, present = float(values.var()), np.count_nonzero(counts)
        if len(values) < _LEAST_IN_STRATUM * present:
            return cls(total, total)
        means = np.bincount(strata, values) / counts.clip(min=1)
        squares = float(np.square(values - means[strata]).sum()) + _UNSEEN_DEPARTURES
        return cls(total, min(total, squares / (len(values) - present)))

    def variance(self, n: int, among: int) -> float:
        """Of the mean of `n` images sampled from a test set, which is itself a sample."""
        return self.total / among + self.within * (1 / n - 1 / among)

    def efficiency(self, n: int, among: int) -> float:
        """How many images of a simple random sample each of these is worth."""
        return self.total / n / self.variance(n, among) if self.total else 1.0

    def images_for(self, variance: float, among: int) -> int:
        room = variance - (self.total - self.within) / among
        return among if room * among <= self.within else int(np.ceil(self.within / room))


def _places(
    groups: NDArray[np.integer], by: NDArray[np.floating], start: NDArray[np.float64] | float
) -> NDArray[np.float64]:
    """How far through its own group each lies, from 0 up to 1."""
    places: NDArray[np.float64] = (_ranks(groups, by) + start) / np.bincount(groups)[groups]
    return places


def _ranks(groups: NDArray[np.integer], by: NDArray[np.number]) -> NDArray[np.intp]:
    order, ranks = np.lexsort((by, groups)), np.empty(len(groups), np.intp)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks
