"""Which readings the labelled photos rule out, and whether those that are left differ."""

from math import sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc, log_softmax

from robustlab.corruptions import CLEAN, Condition
from robustlab.models.settling.trials import Reading, Trials

PROBES = tuple(map(Condition.parse, ("contrast@4", "brightness@4", "fog@3", "gaussian-noise@3")))

_TEMPERATURES = np.geomspace(1 / 3, 3, 9)
_SAME_ACCURACY = 0.025


def losses(trials: Trials, reading: Reading, count: int) -> NDArray[np.float64]:
    """Cross-entropy, forgiving mild over- or under-confidence but not total certainty."""
    logs = np.log(np.maximum(trials.probabilities(reading, count), 1e-30, dtype=float))
    tempered = log_softmax(logs / _TEMPERATURES[:, None, None], axis=2)
    right = tempered[:, np.arange(count), trials.sample.labels[:count]]
    each: NDArray[np.float64] = -(right + 0.01 * tempered.mean(axis=2))
    return np.asarray(each[each.mean(axis=1).argmin()])


def plausible(trials: Trials, readings: list[Reading], most: int) -> list[Reading]:
    """The likeliest first."""
    for count in sorted({min(most, each) for each in (32, 128, most)}):
        loss = {reading: losses(trials, reading, count) for reading in readings}
        readings = sorted(readings, key=lambda reading: loss[reading].mean())
        best = loss[readings[0]]
        gaps = [loss[reading] - best for reading in readings]
        readings = [
            reading
            for reading, gap in zip(readings, gaps, strict=True)
            if gap.mean() - 3 * gap.std() / sqrt(count) <= 0.05 + 0.1 * best.mean()
        ]
        if len(readings) == 1:
            break
    return readings


def agree(trials: Trials, one: Reading, other: Reading, count: int) -> bool:
    return all(
        abs(trials.hits(one, count, probe).mean() - trials.hits(other, count, probe).mean())
        <= _SAME_ACCURACY
        for probe in (CLEAN, *PROBES)
    )


def beats_chance(trials: Trials, reading: Reading, count: int) -> bool:
    """By a clear lead, as even an untrained network sorts images a little by their looks."""
    probabilities, labels = trials.probabilities(reading, count), trials.sample.labels[:count]
    predictions = probabilities.argmax(axis=1)
    chance = (np.bincount(labels, minlength=probabilities.shape[1]) / count)[predictions].mean()
    hits = int((predictions == labels).sum())
    lead = min(chance, 0.1, (1 - chance) / 2)
    return bool(bdtrc(hits - 1, count, chance) < 0.005 and hits / count >= chance + lead)
