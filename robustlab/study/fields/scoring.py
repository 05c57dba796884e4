"""Putting a run's field sets through its models."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robustlab.data import Dataset
from robustlab.errors import RobustLabError
from robustlab.models.classifier import slices
from robustlab.models.model import Model
from robustlab.progress import Notice, Progress
from robustlab.study.fields.reading import FieldImages, open_field
from robustlab.study.fields.records import FieldRecord, FieldSet
from robustlab.study.runs import run_folder
from robustlab.study.runs.run import Run, TrainedModel
from robustlab.study.scoring.scorer import enter, unscored

_PHOTOS_A_BLOCK, _IMAGES_A_BLOCK = 32, 1024


@dataclass(frozen=True, eq=False)
class NewField:
    """What the run will keep of a field set, and its images."""

    field: FieldSet
    images: FieldImages


def store_fields(folder: Path, fields: Iterable[NewField]) -> None:
    """Each takes the place of any namesake. The run must be locked."""
    for new in fields:
        run_folder.write_field(folder, new.field)
        manifest = run_folder.read_manifest(folder)
        records = {each.name: each for each in (*manifest.fields, new.field.record)}
        update = {"fields": tuple(records.values())}
        run_folder.write_manifest(folder, manifest.model_copy(update=update))


def reopen_field(record: FieldRecord, dataset: Dataset, progress: Progress) -> FieldImages:
    if not Path(record.path).exists():
        raise RobustLabError(f"The field set '{record.name}' is no longer at {record.path}.")
    images = open_field(record.path, dataset, progress)
    if images.fingerprint != record.fingerprint:
        raise RobustLabError(f"The field set '{record.name}' has changed since it was added.")
    return images


class FieldScorer:
    """A set that has gone or changed is passed over, so that the rest of the work is not lost."""

    def __init__(
        self, run: Run, dataset: Dataset, new: Iterable[NewField], progress: Progress
    ) -> None:
        self._run, self._dataset, self._progress = run, dataset, progress
        self._images: dict[str, FieldImages | None] = {e.field.name: e.images for e in new}

    def missing(self, model: TrainedModel | None) -> list[FieldSet]:
        """Those that the model, which may be unfinished, lacks and can be scored on."""
        if model and not model.recipe.is_stored:
            return []
        known = model.in_field if model else {}
        return [each for each in self._run.fields if each.name not in known and self._open(each)]

    def score(self, model: Model, fields: Iterable[FieldSet], folder: Path) -> None:
        side = model.clean_side(self._run.manifest.revisions.photo_side)
        for field in fields:
            images, count = self._open(field), field.record.count
            assert images
            photos, predictions = images.photos(side), unscored(count)
            for block in slices(count, _PHOTOS_A_BLOCK if side else _IMAGES_A_BLOCK):
                stage = f"Testing {model.recipe.name} on {field.name}"
                self._progress.update(stage, block.start, count)
                scores = model.probabilities(photos[block], self._progress)
                enter(predictions, np.arange(count)[block], scores, field.labels)
            run_folder.write_field_predictions(folder, field.record, predictions)

    def _open(self, field: FieldSet) -> FieldImages | None:
        if field.name not in self._images:
            try:
                self._images[field.name] = reopen_field(field.record, self._dataset, self._progress)
            except RobustLabError as error:
                self._images[field.name] = None
                self._progress.emit(Notice(f"{error} Add it again to score new models on it."))
        return self._images[field.name]
