"""One way of shrinking a photo leaves it sharper, and noisier, than another.

Clean photos hardly show which a model was trained with, but corrupted ones can be points apart.
"""

from collections import defaultdict
from functools import partial
from typing import get_args

import numpy as np

from robustlab.corruptions import CLEAN, Condition, corrupt
from robustlab.models.preprocessing import Interpolation
from robustlab.models.settling.evidence import Hits, differs
from robustlab.models.settling.inputs import stored_sizes
from robustlab.models.settling.normalisation import Moments
from robustlab.models.settling.question import CandidateRow, CandidateTable
from robustlab.models.settling.trials import FIRST_LOOK, Hypothesis, Trials

_USUAL = ("area", "bilinear")
_PROBES = tuple(map(Condition.parse, ("gaussian-noise@4", "contrast@4", "fog@3")))
_MOST_PHOTOS = 300
_CLOSE_FIT, _CLEAR_LEAD = 0.04, 1.5


def shrinks(trials: Trials, reading: Hypothesis) -> bool:
    sizes, used = stored_sizes(trials.sample.task.spec), reading.input.preprocessing
    return used.resize != "none" and (not sizes or bool((np.array(sizes) > used.shape[:2]).any()))


def remembered_interpolation(trials: Trials, reading: Hypothesis) -> Hypothesis | None:
    """The one, if any, that alone reproduces how sharp its batch normalisation found the images."""
    readings = [reading.changed(interpolation=each) for each in get_args(Interpolation)]
    if not trials.can_afford(len(readings), _MOST_PHOTOS):
        return None
    if (stored := trials.running.model.first_normalisation()) is None:
        return None
    scaling = reading.input.preprocessing.scaling
    misfits = [Moments.measure(stored, trials, each.input).misfit(scaling) for each in readings]
    least, second, *_ = sorted(misfits)
    is_clear = least <= _CLOSE_FIT and second >= _CLEAR_LEAD * least
    return readings[misfits.index(least)] if is_clear else None


def differing_interpolations(
    trials: Trials, reading: Hypothesis, *, thorough: bool
) -> CandidateTable | None:
    """Unlike the other trials, this corrupts each photo before it is resized."""
    sample = trials.sample
    readings = [reading.changed(interpolation=each) for each in _USUAL]
    known: dict[Condition, Hits] = defaultdict(lambda: np.empty((len(readings), 0), bool))

    def hits(condition: Condition, count: int) -> Hits:
        while (done := known[condition].shape[1]) < count:
            rows = slice(done, min(count, done + FIRST_LOOK))
            seen = [
                corrupt(photo[None], condition, seed=0, background=None, keys=key)[0]
                for photo, key in zip(sample.photos[rows], sample.keys[rows, None], strict=True)
            ]
            scores = [trials.run(r.input, [*r.input.preprocessing.resized(seen)]) for r in readings]
            found = [trials.read(reading, each).argmax(axis=1) for each in scores]
            known[condition] = np.hstack([known[condition], found == sample.labels[rows]])
        return known[condition][:, :count]

    probes, last = _PROBES, min(trials.most, _MOST_PHOTOS)
    if not (thorough or trials.can_afford(len(readings) * len(probes), last)):
        probes, last = probes[:1], trials.first
    for probe in probes:
        if differs(partial(hits, probe), last):
            count = known[probe].shape[1]
            clean, corrupted = (hits(each, count).mean(axis=1).tolist() for each in (CLEAN, probe))
            return CandidateTable(
                [*map(CandidateRow, readings, clean, corrupted, strict=True)], probe, count
            )
    return None
