"""What the labelled photos say for and against a reading."""

from dataclasses import dataclass
from math import hypot, log, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc, log_softmax

from robustlab.corruptions import CLEAN, Condition
from robustlab.models.settling.scalings import rarity
from robustlab.models.settling.trials import Hypothesis, Trials

PROBES = tuple(
    map(Condition.parse, ("contrast@4", "brightness@4", "contrast@2", "fog@3", "shot-noise@3"))
)
"""A wrong scaling shows most where the range of tones changes."""

DECISIVE = 3.0
"""A difference in doubt that stands for odds of twenty to one."""

_DECISIVE_EARLY = 7.0
_STAGES = (32, 128)
_TEMPERATURES = np.geomspace(1 / 16, 256, 37)
_WRONG_LABELS, _SMOOTHING = 0.02, 0.002
# Trained networks are often over-confident, and seldom much under-confident.
_LOG_TEMPERATURE_BELOW, _LOG_TEMPERATURE_ABOVE = 0.4, 0.6
# A wrong scaling can fit this much better than the true one, however many photos there are.
_SLACK, _RELATIVE_SLACK = 0.015, 0.03
_BGR_RARITY = 2.0
SAME_ACCURACY = 0.025
_BY_LUCK = 0.002


@dataclass(frozen=True, eq=False)
class Fit:
    losses: NDArray[np.float64]
    """Each photo's cross-entropy at the best temperature."""
    temperature: float

    @property
    def miscalibration(self) -> float:
        """A ReLU network predicts much the same under any gain, but not as confidently."""
        usual = _LOG_TEMPERATURE_ABOVE if self.temperature > 1 else _LOG_TEMPERATURE_BELOW
        return (log(self.temperature) / usual) ** 2 / 2

    def behind(self, other: "Fit", *, slack: bool) -> float:
        """Half the square of the standard errors by which it is worse."""
        gaps = self.losses - other.losses
        allowed = _SLACK + _RELATIVE_SLACK * other.losses.mean() if slack else _SLACK / 3
        error = hypot(gaps.std() / sqrt(len(gaps)), allowed)
        return float(max(gaps.mean(), 0) / error) ** 2 / 2


def fit(trials: Trials, reading: Hypothesis, count: int) -> Fit:
    logs = np.log(np.maximum(trials.probabilities(reading, count), trials.resolution, dtype=float))
    labels, fits = trials.sample.labels[:count], []
    for temperature in _TEMPERATURES:
        tempered = log_softmax(logs / temperature, axis=1)
        right = np.exp(tempered[np.arange(count), labels])
        losses = -np.log((1 - _WRONG_LABELS) * right + _WRONG_LABELS / logs.shape[1])
        # Smoothing keeps a model that makes no mistakes from being asked for total certainty.
        fits.append((losses.mean() - _SMOOTHING * tempered.mean(), Fit(losses, temperature)))
    return min(fits, key=lambda pair: pair[0])[1]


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


def narrowed(trials: Trials, readings: list[Hypothesis]) -> dict[Hypothesis, float]:
    """The doubts of those that last longest. Only readings that are still open see more photos."""
    for count in (each for each in _STAGES if each < trials.most):
        found = doubts(trials, readings, count)
        readings = [reading for reading in found if found[reading] < _DECISIVE_EARLY]
        if len(readings) == 1:
            return {readings[0]: 0}
    return doubts(trials, readings, trials.most)


def disagreement(trials: Trials, one: Hypothesis, other: Hypothesis) -> Condition | None:
    """A condition under which it matters which of the two is used."""
    for condition in (*PROBES, CLEAN):
        if abs(trials.accuracy(one, condition) - trials.accuracy(other, condition)) > SAME_ACCURACY:
            return condition
    return None


def beats_chance(trials: Trials, reading: Hypothesis, count: int) -> bool:
    """By a clear lead, as even an untrained network sorts images a little by their looks."""
    classes, labels = len(reading.order.outputs), trials.sample.labels[:count]
    predictions = trials.probabilities(reading, count).argmax(axis=1)
    frequencies = np.bincount(labels, minlength=len(reading.order.names)) / count
    chance = frequencies[predictions].mean() if len(set(labels)) > 1 else 1 / classes
    hits = int((predictions == labels).sum())
    lead = min(max(chance, 0.01), 0.1, (1 - chance) / 2)
    return bool(bdtrc(hits - 1, count, chance) < 0.01 and hits / count >= chance + lead)


def clearly_better(hits: NDArray[np.bool_], than: NDArray[np.bool_]) -> bool:
    """By a sign test on the photos that only one of the two gets right."""
    gained, lost = int((hits & ~than).sum()), int((than & ~hits).sum())
    return gained > lost and bool(bdtrc(gained - 1, gained + lost, 0.5) < _BY_LUCK)
