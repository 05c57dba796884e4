"""One way of shrinking a photo leaves it sharper, and noisier, than another.

Clean photos hardly show which a model was trained with, but corrupted ones can be points apart.
"""

from collections import defaultdict
from functools import partial

import numpy as np

from robustlab.corruptions import CLEAN, Condition, corrupt
from robustlab.models.settling.evidence import Hits, differs
from robustlab.models.settling.inputs import stored_sizes
from robustlab.models.settling.question import CandidateRow, CandidateTable
from robustlab.models.settling.trials import FIRST_LOOK, Hypothesis, Trials

_USUAL = ("area", "bilinear")
_PROBES = tuple(map(Condition.parse, ("gaussian-noise@4", "contrast@3")))
_MOST_PHOTOS = 300


def differing_interpolations(
    trials: Trials, reading: Hypothesis, *, thorough: bool
) -> CandidateTable | None:
    """Unlike the other trials, this corrupts each photo before it is resized."""
    sample, used = trials.sample, reading.input.preprocessing
    sizes = stored_sizes(sample.task.spec)
    if sizes and (np.array(sizes) <= used.shape[:2]).all():
        return None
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

    last = min(trials.most, _MOST_PHOTOS)
    if not thorough:
        last = min(last, max(trials.first, trials.affordable // 8))
    for probe in _PROBES:
        if differs(partial(hits, probe), last):
            count = known[probe].shape[1]
            clean, corrupted = (hits(each, count).mean(axis=1).tolist() for each in (CLEAN, probe))
            return CandidateTable([*map(CandidateRow, readings, clean, corrupted)], probe, count)
    return None
