"""Classes that show one scene: a single recording, or whatever a fixed camera sees.

No split can keep such a class's near-copies apart, and the pixels cannot tell the two cases.
"""

import numpy as np
import xxhash
from numpy.typing import NDArray

from robustlab.arrays import Arrays
from robustlab.data.audit.neighbours import nearest_among
from robustlab.data.audit.remembering import remembered
from robustlab.data.audit.thumbnails import descriptors
from robustlab.data.audit.twins import WORTH_CACHING, similarities
from robustlab.data.classes import some_of
from robustlab.data.dataset import Dataset, Split
from robustlab.progress import Progress

_ADVICE = (
    "That is to be expected of a fixed camera. If they are frames of one recording, the scores "
    "show what was memorised: test on another recording."
)
_METHOD = 1
_SAME = 0.85
"""Noisy frames of one clip are more similar than this, and products shot alike are less so."""
_MOST_TESTED, _MOST_TRAINED = 15, 1000


def one_scene_notes(dataset: Dataset, progress: Progress) -> tuple[str, ...]:
    """One sentence, if most test images of any class are nearly the same as training images."""
    # Any two drawings of a simple mark agree, and no camera took them.
    if dataset.spec.kind != "photo" or dataset.groups is None:
        return ()
    is_tested = (dataset.splits == Split.TEST) & ~dataset.leaks()

    def search() -> Arrays:
        return {"likeness": np.array(_likeness(dataset, is_tested, progress))}

    identity = "scenes", _METHOD, dataset.fingerprint, xxhash.xxh3_64_hexdigest(is_tested.tobytes())
    found = remembered(identity, search) if len(dataset) >= WORTH_CACHING else search()
    names = [f'"{dataset.classes[label]}"' for label in np.flatnonzero(found["likeness"] >= _SAME)]
    if not names:
        return ()
    which = some_of(names, 3)
    return (f"Most test images of {which} are nearly the same as training images. {_ADVICE}",)


def scene_warnings(notes: tuple[str, ...]) -> tuple[str, ...]:
    """Those of a dataset's or a run's notes."""
    return tuple(note for note in notes if note.endswith(_ADVICE))


def _likeness(dataset: Dataset, is_tested: NDArray[np.bool_], progress: Progress) -> list[float]:
    """For each class, how similar a typical test image is to its nearest training image."""
    order, found = np.argsort(dataset.keys), [0.0] * len(dataset.classes)
    tested, trained = order[is_tested[order]], order[dataset.splits[order] == Split.TRAIN]
    for label in range(len(found)):
        tests = tested[dataset.labels[tested] == label][:_MOST_TESTED]
        others = trained[dataset.labels[trained] == label][:_MOST_TRAINED]
        if len(tests) > 1 and len(others):
            asked, known = (descriptors(dataset.images, rows, progress) for rows in (tests, others))
            pairs = np.c_[tests, others[nearest_among(asked, known, progress)]]
            found[label] = float(np.median(similarities(dataset.images, pairs, progress)))
    return found
