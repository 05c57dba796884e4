"""The kinds of classifier that were trained elsewhere: a model file, and a Python object."""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, replace
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import xxhash

from robustlab.data.images.sizing import PHOTO_SIDE
from robustlab.data.images.spec import Size
from robustlab.errors import RobustLabError
from robustlab.models.classifier import Classifier
from robustlab.models.device import start_keras
from robustlab.models.examples import Task
from robustlab.models.files.options import ModelFile, ModelOptions
from robustlab.models.recipe import Recipe, register
from robustlab.models.training.history import TrainingRecord
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.options import Training
from robustlab.progress import Progress

if TYPE_CHECKING:
    from robustlab.models.files.classifier import ForeignModel
    from robustlab.models.files.vetting import VettedFile

_MOST_EVIDENCE = 2000
LEAST_EVIDENCE = 200
"""With fewer other images than this, the test images serve as evidence too."""


class NotStored(RobustLabError):
    """The run holds this model's scores, but not the model."""


class ForeignRecipe(Recipe):
    """Nothing is trained: `fit` settles how the model takes its images and orders its classes."""

    @abstractmethod
    def opened(self) -> tuple[ForeignModel, ModelOptions]: ...

    def fit(self, job: TrainingJob, progress: Progress) -> tuple[Classifier, TrainingRecord]:
        from robustlab.models.files.classifier import ImportedClassifier, RunningModel
        from robustlab.models.settling import Sample, settle

        progress.update(f"Checking {self.name}")
        (model, options), examples, rows = self.opened(), job.validation, slice(_MOST_EVIDENCE)
        running = RunningModel(model, model.start(progress))
        photos = examples.photos(rows, self.photo_side())
        labels, keys = examples.labels[rows], examples.keys[rows]
        sample = Sample(job.task, photos, labels, keys, examples.class_order)
        settled = settle(running, options, sample, progress)
        record = TrainingRecord(
            device=start_keras(progress).name if model.uses_keras else _device_of(model),
            extra_classes=settled.interface.outputs.extra_classes,
            source=self.source(),
            provenance=settled.provenance,
            notes=settled.notes,
        )
        return ImportedClassifier(running, settled.interface), record

    def source(self) -> str:
        return ""

    def describe(self, training: Training) -> str:
        return "trained elsewhere"


def _device_of(model: ForeignModel) -> str:
    """Where a function computes is its own affair."""
    return getattr(model, "device", "CPU")


@register
class FileRecipe(ForeignRecipe):
    key = "file"

    file: ModelFile

    def opened(self) -> tuple[VettedFile, ModelOptions]:
        from robustlab.models.files.vetting import check_model_file

        file = check_model_file(self.file.path)
        # Messages must tell two files of one name apart, as the study does.
        return replace(file, name=self.name) if "/" in self.name else file, self.file

    def load(self, folder: Path, training: Training, task: Task, progress: Progress) -> Classifier:
        from robustlab.models.files.classifier import ImportedClassifier

        return ImportedClassifier.load(folder, task, progress)

    def preferred_size(self, training: Training) -> Size | None:
        # A bad file is reported when it is fitted.
        with suppress(RobustLabError):
            file, _ = self.opened()
            stated = file.metadata.size
            return file.signature.size or self.file.size or (stated.value if stated else None)
        return None

    def photo_side(self) -> int:
        side = max(self.preferred_size(Training()) or (0,))
        return self.file.photo_side or max(
            PHOTO_SIDE, ceil(side / (self.file.crop_fraction or 224 / 256))
        )

    def source(self) -> str:
        from robustlab.models.files.metadata import read_class_names

        (file, _), names = self.opened(), self.file.classes
        stated = [
            getattr(getattr(file.metadata, f.name), "value", None) for f in fields(file.metadata)
        ]
        names = read_class_names(names) if isinstance(names, str) else names
        return xxhash.xxh3_128_hexdigest(repr((file.digest, stated, names)).encode())

    def check_unchanged(self, folder: Path, record: TrainingRecord) -> None:
        from robustlab.models.files.classifier import stored_copy
        from robustlab.models.files.vetting import check_model_file

        # Format 1 kept the copy alone.
        then = record.source or check_model_file(stored_copy(folder)).digest
        if then != (self.source() if record.source else self.opened()[0].digest):
            raise RobustLabError(
                f"{self.file.path}, or a file that describes it, has changed since the run in "
                f"{folder.parents[1]} tested it. Choose another folder or, to compare the two, "
                "copy it to a new name and add that with 'robustlab extend'."
            )

    def with_paths(self, change: Callable[[str], str]) -> Self:
        paths = {"path": self.file.path, "classes": self.file.classes}
        changed = {key: change(path) for key, path in paths.items() if isinstance(path, str)}
        return self.model_copy(update={"file": self.file.model_copy(update=changed)})


@register
class ObjectRecipe(ForeignRecipe):
    """Stored as a name alone. It runs only while the program that handed it over holds it."""

    key = "function"
    is_stored = False

    function: str
    options: ModelOptions = ModelOptions()
    _model: Any = None

    def holding(self, model: ForeignModel, options: ModelOptions) -> Self:
        recipe = self.model_copy(update={"options": options})
        recipe._model = model
        return recipe

    def opened(self) -> tuple[ForeignModel, ModelOptions]:
        if self._model is None:
            raise self._not_stored()
        return self._model, self.options

    def load(self, folder: Path, training: Training, task: Task, progress: Progress) -> Classifier:
        raise self._not_stored()

    def photo_side(self) -> int:
        return self.options.photo_side or max(PHOTO_SIDE, *self.options.size or (0,))

    def check_unchanged(self, folder: Path, record: TrainingRecord) -> None:
        if self._model is not None:
            raise RobustLabError(
                f"The run in {folder.parents[1]} has already tested {self.function}, and cannot "
                "tell whether that code has changed since. Choose another folder."
            )

    def _not_stored(self) -> NotStored:
        return NotStored(
            f"{self.function} is code, which never runs from a study file or a run. To test it, "
            "name it in 'robustlab test' or give it to robustlab.evaluate."
        )
