"""Shrinking a photo averages its noise, by more or less as it is done. Clean photos hide that."""

import numpy as np

from robustlab.corruptions import CLEAN, Condition, corrupt
from robustlab.models.classifier import slices
from robustlab.models.settling.evidence import SAME_ACCURACY
from robustlab.models.settling.inputs import stored_sizes
from robustlab.models.settling.trials import FIRST_LOOK, Reading, Trials

NOISE = Condition.parse("gaussian-noise@3")

_USUAL = ("area", "bilinear")


def differing_interpolations(trials: Trials, reading: Reading) -> dict[Reading, float]:
    """The accuracy under `NOISE` with each usual interpolation. Empty if they agree."""
    used, sizes = reading.input.preprocessing, stored_sizes(trials.sample.task.spec)
    if used.resize == "none" or (sizes and (np.array(sizes) <= used.shape[:2]).all()):
        return {}
    readings = [reading.changed(interpolation=each) for each in _USUAL]
    found = accuracies(trials, readings, NOISE)
    return dict(zip(readings, found, strict=True)) if np.ptp(found) > SAME_ACCURACY else {}


def accuracies(
    trials: Trials, readings: list[Reading], condition: Condition = CLEAN
) -> list[float]:
    """Unlike the other trials, this corrupts each photo before it is resized."""
    sample, hits = trials.sample, np.zeros(len(readings))
    for rows in slices(trials.most, FIRST_LOOK):
        photos = [
            corrupt(photo[None], condition, seed=0, background=None, keys=key)[0]
            for photo, key in zip(sample.photos[rows], sample.keys[rows, None], strict=True)
        ]
        for at, reading in enumerate(readings):
            images = [*reading.input.preprocessing.resized(photos)]
            probabilities = trials.read(reading, trials.run(reading.input, images))
            hits[at] += (probabilities.argmax(axis=1) == sample.labels[rows]).sum()
    return [float(each) / trials.most for each in hits]
