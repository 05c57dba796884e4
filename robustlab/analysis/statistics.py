"""Intervals and tests. Importing scipy.stats would double the window's start-up time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

SIGNIFICANCE = 0.05
_Z = 1.959963984540054


@dataclass(frozen=True, slots=True)
class Proportion:
    """A fraction of `n` images with its 95% interval. All three are NaN if `n` is 0."""

    value: float
    low: float
    high: float
    n: int

    @classmethod
    def of(cls, count: float, n: int, efficiency: float = 1) -> Self:
        """With Wilson's interval. Each image is worth `efficiency` of a simple random sample."""
        if not n:
            return cls(math.nan, math.nan, math.nan, 0)
        value, worth = float(count) / int(n), n * efficiency
        centre = (value * worth + _Z**2 / 2) / (worth + _Z**2)
        reach = _Z * math.sqrt(worth * value * (1 - value) + _Z**2 / 4) / (worth + _Z**2)
        low = float(centre - reach) if count > 0 else 0.0
        high = float(centre + reach) if count < n else 1.0
        return cls(value, low, high, int(n))

    def complement(self) -> Proportion:
        return Proportion(1 - self.value, 1 - self.high, 1 - self.low, self.n)


def mid_p_mcnemar(only_first: int, only_second: int) -> float:
    """Two-sided, from the numbers of images that only one of two models gets right."""
    fewer, total = min(only_first, only_second), only_first + only_second
    if only_first == only_second:
        return 1.0
    chances = _binomial(np.arange(fewer + 1), total, 0.5)
    return float(2 * chances.sum() - chances[-1])


def welch_p(first: Sequence[float], second: Sequence[float]) -> float:
    """Two-sided. A sample of one is taken to vary as much as the other, which needs two or more."""
    from scipy.special import stdtr

    gap = fmean(first) - fmean(second)
    repeated = [sample for sample in (first, second) if len(sample) > 1]
    weights = [1 / len(first), 1 / len(second)]
    parts = [
        (weight * float(np.var(sample, ddof=1)), len(sample) - 1)
        for weight, sample in zip(
            weights if len(repeated) == 2 else [sum(weights)], repeated, strict=True
        )
    ]
    if (variance := sum(part for part, _ in parts)) < 1e-24:
        return float(math.isclose(gap, 0, abs_tol=1e-12))
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    return float(2 * stdtr(freedom, -abs(gap) / math.sqrt(variance)))


def paired_p(parts: Floats) -> float:
    """Two-sided, from each image's part in a difference between two means.

    The parts are counted in the unit that gives them their true variance, and then tested as
    McNemar's counts. If all are the same size, it is exactly his test.
    """
    sizes = np.abs(parts)
    if sizes.max() < 1e-15:
        return 1.0
    unit = np.square(sizes).sum() / sizes.sum()
    return mid_p_mcnemar(*(round(sizes[side].sum() / unit) for side in (parts > 0, parts < 0)))


def above_chance_p(score: Proportion, chance: float) -> float:
    """One-sided: the binomial probability that guessing scores as much."""
    if chance >= 1:
        return 1.0
    return float(
        _binomial(np.arange(round(score.value * score.n), score.n + 1), score.n, chance).sum()
    )


def holm(p_values: ArrayLike) -> Floats:
    """Corrected for making all these tests at once."""
    raw = np.asarray(p_values, float)
    order = np.argsort(raw)
    corrected = np.empty_like(raw)
    corrected[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return corrected.clip(max=1)


def _binomial(counts: NDArray[np.intp], total: int, chance: float) -> Floats:
    log_factorials = _log_factorials(1 << int(total).bit_length())
    log_choices = log_factorials[total] - log_factorials[counts] - log_factorials[total - counts]
    logs: Floats = log_choices + counts * math.log(chance) + (total - counts) * math.log1p(-chance)
    return np.exp(logs)


@cache
def _log_factorials(size: int) -> Floats:
    return np.array([math.lgamma(number + 1) for number in range(size)])
