"""What the labelled photos say for and against a reading."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import hypot, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from robustlab.corruptions import CLEAN, Condition
from robustlab.models.settling.scalings import rarity
from robustlab.models.settling.trials import FIRST_LOOK, Hypothesis, Trials, stages

Hits = NDArray[np.bool_]

PROBES = tuple(
    map(Condition.parse, ("contrast@4", "brightness@4", "contrast@2", "fog@3", "shot-noise@3"))
)
"""A wrong scaling shows most where the range of tones changes."""

_DECISIVE = 3.0
"""A difference in doubt that stands for odds of twenty to one."""

_DECISIVE_EARLY, _HOPELESS = 7.0, 12.0
_TEMPERATURES = np.geomspace(1 / 16, 256, 61)
# The log odds against each. Trained networks are often over-confident, some of them by far, and
# seldom much under-confident.
_UNLIKELY = np.maximum(
    (np.log(_TEMPERATURES).clip(max=0) / 0.27) ** 2 / 2, 2.4 * np.log(_TEMPERATURES / 1.15)
)
_WRONG_LABELS, _SMOOTHING = 0.02, 0.002
# A wrong scaling can fit this much better than the true one, however many photos there are.
_SLACK, _RELATIVE_SLACK = 0.015, 0.03
_BGR_RARITY = 2.0
_SAME_ACCURACY, _EARLY_ERRORS = 0.025, 2
_BY_LUCK = 0.002


@dataclass(frozen=True, eq=False)
class Fit:
    losses: NDArray[np.float64]
    """Each photo's cross-entropy at the best temperature."""
    miscalibration: float
    """The log odds against its temperature. A wrong gain changes confidence more than labels."""

    def behind(self, other: Fit, *, slack: bool) -> float:
        """Half the square of the standard errors by which it is worse."""
        gaps = self.losses - other.losses
        allowed = _SLACK + _RELATIVE_SLACK * other.losses.mean() if slack else _SLACK / 3
        error = hypot(gaps.std() / sqrt(len(gaps)), allowed)
        return float(max(gaps.mean(), 0) / error) ** 2 / 2


def fit(trials: Trials, reading: Hypothesis, count: int) -> Fit:
    logs = np.log(np.maximum(trials.probabilities(reading, count), trials.resolution, dtype=float))
    logs -= logs.max(axis=1, keepdims=True)
    totals = np.log([np.exp(logs / each).sum(axis=1) for each in _TEMPERATURES])
    temperatures = _TEMPERATURES[:, None]
    right = np.exp(logs[np.arange(count), trials.sample.labels[:count]] / temperatures - totals)
    losses = -np.log((1 - _WRONG_LABELS) * right + _WRONG_LABELS / logs.shape[1])
    # Smoothing keeps a model that makes no mistakes from being asked for total certainty.
    totalled = (losses - _SMOOTHING * (logs.mean(axis=1) / temperatures - totals)).sum(axis=1)
    best = totalled.argmin()
    return Fit(losses[best], (totalled - totalled[best] + _UNLIKELY).min())


def doubts(trials: Trials, readings: list[Hypothesis], count: int) -> dict[Hypothesis, float]:
    """Roughly the log odds against each reading, beside the likeliest, which comes first."""
    fits = {reading: fit(trials, reading, count) for reading in readings}
    found = {}
    for reading, own in fits.items():
        used = reading.input.preprocessing
        behind = max(
            own.behind(fits[other], slack=other.input.preprocessing.scaling != used.scaling)
            for other in readings
        )
        is_rare_order = used.channels == "bgr" and used.scaling != "caffe"
        found[reading] = (
            behind + own.miscalibration + rarity(used.scaling) + _BGR_RARITY * is_rare_order
        )
    ranked = sorted(found, key=found.__getitem__)
    return {reading: found[reading] - found[ranked[0]] for reading in ranked}


def narrowed(trials: Trials, readings: list[Hypothesis]) -> list[Hypothesis]:
    """Those that stay open, the likeliest first. Only they see more photos, if those come cheap."""
    if len(readings) > 1:
        # So few photos say nothing of calibration.
        fits = {reading: fit(trials, reading, trials.glance) for reading in readings}
        best = min(fits.values(), key=lambda each: each.losses.mean())
        readings = [each for each in readings if fits[each].behind(best, slack=True) < _HOPELESS]
    for count in stages(trials.first, trials.most):
        if len(readings) == 1 or not trials.can_afford(len(readings), count):
            break
        found = doubts(trials, readings, count)
        limit = _DECISIVE if count == trials.most else _DECISIVE_EARLY
        readings = [reading for reading in found if found[reading] < limit]
    return readings


def differs(hits: Callable[[int], Hits], last: int) -> bool:
    """Whether two accuracies differ. `hits` gives (2, count), for up to `last` photos."""
    for count in stages(FIRST_LOOK, last):
        one, other = hits(count)
        gap, error = abs(int(one.sum()) - int(other.sum())), sqrt((one != other).sum())
        if gap - _EARLY_ERRORS * error > _SAME_ACCURACY * count:
            return True
    return gap > max(_SAME_ACCURACY * last, 1)


def disagreement(trials: Trials, one: Hypothesis, other: Hypothesis) -> Condition | None:
    """A condition under which it matters which of the two is used."""

    def hits(condition: Condition, count: int) -> Hits:
        return np.stack([trials.hits(each, count, condition) for each in (one, other)])

    conditions = (*PROBES, CLEAN)
    return next((each for each in conditions if differs(partial(hits, each), trials.most)), None)


def beats_chance(trials: Trials, reading: Hypothesis, count: int) -> bool:
    """By a clear lead, as even an untrained network sorts images a little by their looks."""
    classes, labels = len(reading.order.outputs), trials.sample.labels[:count]
    predictions = trials.probabilities(reading, count).argmax(axis=1)
    frequencies = np.bincount(labels, minlength=len(reading.order.names)) / count
    chance = frequencies[predictions].mean() if len(set(labels)) > 1 else 1 / classes
    hits = int((predictions == labels).sum())
    lead = min(max(chance, 0.01), 0.1, (1 - chance) / 2)
    return bool(bdtrc(hits - 1, count, chance) < 0.01 and hits / count >= chance + lead)


def clearly_better(hits: Hits, than: Hits) -> bool:
    """By a sign test on the photos that only one of the two gets right."""
    gained, lost = int((hits & ~than).sum()), int((than & ~hits).sum())
    return gained > lost and bool(bdtrc(gained - 1, gained + lost, 0.5) < _BY_LUCK)
