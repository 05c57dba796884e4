"""One way of shrinking a photo leaves it sharper, and noisier, than another.

Clean photos hardly show which a model was trained with, but corrupted ones can be points apart.
"""

import numpy as np

from robustlab.corruptions import CLEAN, Condition, corrupt
from robustlab.models.classifier import slices
from robustlab.models.settling.evidence import SAME_ACCURACY
from robustlab.models.settling.inputs import stored_sizes
from robustlab.models.settling.question import CandidateRow, CandidateTable
from robustlab.models.settling.trials import FIRST_LOOK, Hypothesis, Trials

_USUAL = ("area", "bilinear")
_CONDITIONS = (CLEAN, *map(Condition.parse, ("contrast@3", "gaussian-noise@4")))
_MOST_PHOTOS = 300


def differing_interpolations(trials: Trials, reading: Hypothesis) -> CandidateTable | None:
    """Unlike the other trials, this corrupts each photo before it is resized."""
    sample, used = trials.sample, reading.input.preprocessing
    sizes = stored_sizes(sample.task.spec)
    if sizes and (np.array(sizes) <= used.shape[:2]).all():
        return None
    readings = [reading.changed(interpolation=each) for each in _USUAL]
    count = min(trials.most, _MOST_PHOTOS)
    accuracies = np.zeros((len(_CONDITIONS), len(readings)))
    for rows in slices(count, FIRST_LOOK):
        photos = [*zip(sample.photos[rows], sample.keys[rows, None], strict=True)]
        for row, condition in zip(accuracies, _CONDITIONS, strict=True):
            seen = [
                corrupt(photo[None], condition, seed=0, background=None, keys=key)[0]
                for photo, key in photos
            ]
            for at, each in enumerate(readings):
                scores = trials.run(each.input, [*each.input.preprocessing.resized(seen)])
                row[at] += (trials.read(each, scores).argmax(axis=1) == sample.labels[rows]).sum()
    accuracies /= count
    gaps = np.ptp(accuracies, axis=1)
    if gaps.max() <= SAME_ACCURACY:
        return None
    worst = 1 + int(gaps[1:].argmax())
    found = map(CandidateRow, readings, accuracies[0].tolist(), accuracies[worst].tolist())
    return CandidateTable([*found], _CONDITIONS[worst], count)
