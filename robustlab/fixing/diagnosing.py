"""Diagnosing a field set, on images that are then kept out of the scores that judge it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.diagnosis import Diagnosis, diagnose, home_photos
from robustlab.analysis.diagnosis.diagnosing import FEWEST_PHOTOS, MOST_PHOTOS
from robustlab.analysis.diagnosis.sizes import STORED_UP_TO
from robustlab.corruptions import CLEAN, Condition
from robustlab.data import Dataset
from robustlab.images import Labels
from robustlab.progress import Progress
from robustlab.study.fields.reading import FieldImages
from robustlab.study.fields.records import DiagnosisRecord, FieldRecord, FieldSet

_OTHER_BACKGROUNDS = "background-swap@1..5"
_WORTH_TRAINING_ON = 0.5
_TOO_FEW = f"A diagnosis takes {FEWEST_PHOTOS} photos from the field, and as many from home."


def _rows_to_diagnose(labels: Labels | None, groups: NDArray[np.intp]) -> NDArray[np.intp]:
    """Half of each class's groups are held out, to judge any fix, if enough photos remain."""
    if labels is None:
        return np.arange(min(len(groups), MOST_PHOTOS))
    _, firsts, group = np.unique(groups, return_index=True, return_inverse=True)
    labels, depth = labels[firsts], np.empty(len(firsts))
    for label, size in zip(*np.unique(labels, return_counts=True), strict=True):
        depth[labels == label] = (np.arange(size) + 0.5) / size
    rank = np.argsort(np.argsort(depth, kind="stable"))[group]
    rows = np.argsort(rank, kind="stable")[: max((rank < len(firsts) // 2).sum(), FEWEST_PHOTOS)]
    # One photo of each group comes before a second of any.
    turn = np.arange(len(rows)) - np.searchsorted(rank[rows], rank[rows])
    return rows[np.argsort(turn, kind="stable")[:MOST_PHOTOS]]


def diagnosed(
    name: str,
    images: FieldImages,
    dataset: Dataset,
    side: int | None,
    tests: Sequence[Condition],
    progress: Progress,
) -> FieldSet:
    keys, groups, larger = images.keys, images.groups(progress), side and STORED_UP_TO * side
    rows = _rows_to_diagnose(images.labels, groups)
    home, found = home_photos(dataset, larger), None
    if min(len(rows), len(home)) >= FEWEST_PHOTOS:
        photos = images.photos(larger, rows)[:]
        found = diagnose(home, photos, progress, background=dataset.background, side=side)
    record = FieldRecord(
        name=name,
        path=str(images.path),
        fingerprint=images.fingerprint,
        count=len(keys),
        is_labelled=images.labels is not None,
        diagnosis=_recorded(found, name, tests) if found else None,
        notes=images.notes if found else (*images.notes, _TOO_FEW),
        doubts=images.doubts,
    )
    labels = np.zeros(len(keys), np.int64) if images.labels is None else images.labels
    return FieldSet(record, keys, labels, np.isin(groups, groups[rows]) & bool(found))


def _recorded(found: Diagnosis, field: str, tests: Sequence[Condition]) -> DiagnosisRecord:
    condition = _named(found.condition, field, tests)
    return DiagnosisRecord(
        outcome=found.outcome,
        condition=condition,
        closest=found.closest,
        remedy=condition if condition.steps else closest_remedy(found),
        explained=found.explained,
        sentence=found.sentence,
        basis=found.basis,
    )


def closest_remedy(found: Diagnosis) -> Condition:
    """Where nothing fits. A chain that falls short as an account may still be worth learning."""
    if found.lost_plain_background:
        return Condition.parse(_OTHER_BACKGROUNDS)
    return found.closest if found.closest_explained >= _WORTH_TRAINING_ON else CLEAN


def _named(condition: Condition, field: str, tests: Sequence[Condition]) -> Condition:
    """After the field set. The tests of its earlier diagnoses stay, under their own names."""
    if not condition.steps:
        return condition
    names = chain([f"like {field}"], (f"like {field} ({number})" for number in count(2)))
    named = (replace(condition, name=name) for name in names)
    return next(c for c in named if c in tests or not any(t.is_called(c.name) for t in tests))
