"""A classifier that was trained elsewhere, fed its images the way it expects them."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from robustlab.arrays import blamed_on
from robustlab.data.images.colour import with_channels
from robustlab.data.images.sizing import resize
from robustlab.files import write_text
from robustlab.images import Pixels, Shape
from robustlab.models.classifier import Probabilities, softmax
from robustlab.models.examples import Task
from robustlab.models.files.signature import check_outputs
from robustlab.models.files.vetting import Runtime, VettedFile, check_model_file
from robustlab.models.recipe import ClassOrder, Scaling
from robustlab.models.scaling import scale
from robustlab.progress import Progress
from robustlab.settings import Settings

Scores = NDArray[np.float64]
"""(N, outputs), just as the model gave them."""

_STORED = "imported.json"


class Feeding(Settings):
    scaling: Scaling
    channels_first: bool


class Reading(Settings):
    class_order: ClassOrder
    logits: bool

    def probabilities(self, scores: Scores, classes: tuple[str, ...]) -> Probabilities:
        """In the order of `classes`. The model's highest score always stays the highest."""
        if scores.shape[1] == 1:
            scores = np.hstack([np.zeros_like(scores) if self.logits else 1 - scores, scores])
        if not self.logits:
            lowest = np.minimum(scores.min(axis=1, keepdims=True), 0)
            scores = np.log(scores - lowest + np.finfo(np.float32).tiny)
        shares = softmax(scores)
        if self.class_order == "natural":
            return shares
        places = {name: place for place, name in enumerate(sorted(classes))}
        return shares[:, [places[name] for name in classes]]


class _Stored(Settings):
    format: str
    feeding: Feeding
    reading: Reading


@dataclass(frozen=True, eq=False)
class RunningFile:
    file: VettedFile
    task: Task
    runtime: Runtime = field(repr=False)

    @property
    def input_shape(self) -> Shape:
        return self.file.signature.shape_for(self.task.spec.shape)

    def scores(self, images: Pixels, feeding: Feeding) -> Scores:
        inputs = self._arranged(self._fitted(images), feeding)
        size = self.file.signature.batch or len(inputs)
        # A model with a fixed batch size gets its last batch filled up with repeats.
        padded = np.resize(inputs, (len(inputs) + -len(inputs) % size, *inputs.shape[1:]))
        with self.file.blamed():
            batches = np.split(padded, len(padded) // size)
            scores = np.concatenate([self.runtime(batch).reshape(size, -1) for batch in batches])
            check_outputs(scores.shape[1], len(self.task.classes))
        return scores[: len(inputs)].astype(np.float64)

    def _fitted(self, images: Pixels) -> Pixels:
        height, width, channels = shape = self.input_shape
        if images.shape[1:] == shape:
            return images
        whole = np.rint(images).astype(np.uint8) if images.dtype != np.uint8 else images
        resized = (resize(image, (height, width))[None] for image in whole)
        return np.concatenate([with_channels(image, channels) for image in resized])

    def _arranged(self, images: Pixels, feeding: Feeding) -> NDArray[Any]:
        signature = self.file.signature
        values = scale(images, feeding.scaling)
        if feeding.channels_first:
            values = values.transpose(0, 3, 1, 2)
        if signature.is_flat:
            values = values.reshape(len(values), -1)
        elif len(signature.axes) == 2:
            values = values[..., 0]
        return (np.rint(values) if signature.dtype == "uint8" else values).astype(signature.dtype)


@dataclass(frozen=True, eq=False)
class ImportedClassifier:
    running: RunningFile
    feeding: Feeding
    reading: Reading

    @property
    def input_shape(self) -> Shape:
        return self.running.input_shape

    def probabilities(self, images: Pixels) -> Probabilities:
        scores = self.running.scores(images, self.feeding)
        return self.reading.probabilities(scores, self.running.task.classes)

    def save(self, folder: Path) -> None:
        file = self.running.file
        file.save(folder)
        stored = _Stored(format=file.format, feeding=self.feeding, reading=self.reading)
        write_text(folder / _STORED, stored.model_dump_json() + "\n")

    @classmethod
    def load(cls, folder: Path, task: Task, progress: Progress) -> Self:
        with blamed_on(folder / _STORED):
            stored = _Stored.model_validate_json((folder / _STORED).read_bytes())
        # A run may have come from anyone, so its copy is trusted no more than a new file.
        file = check_model_file(folder / f"model.{stored.format}")
        return cls(RunningFile(file, task, file.start(progress)), stored.feeding, stored.reading)


def check_fits(path: str, classes: int) -> None:
    """Refuse at once a file that is unusable or, if it says, made for another number of classes."""
    file = check_model_file(path)
    with file.blamed():
        check_outputs(file.signature.outputs or classes, classes)


def differs_from_copy(file: Path, folder: Path) -> bool:
    """Whether the model saved in `folder` was another file. False if either is missing."""
    with suppress(OSError):
        return any(copy.read_bytes() != file.read_bytes() for copy in folder.glob("model.*"))
    return False
