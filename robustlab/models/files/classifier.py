"""A classifier that was trained elsewhere, given its images the way that it expects them."""

import json
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from robustlab.arrays import blamed_on
from robustlab.files import write_text
from robustlab.images import Floats
from robustlab.models.classifier import Probabilities, slices, softmax
from robustlab.models.examples import Task
from robustlab.models.files.metadata import Metadata
from robustlab.models.files.signature import Signature, Unusable
from robustlab.models.files.statistics import InputStatistics
from robustlab.models.files.vetting import RUNNABLE_SUFFIXES, Runtime, VettedFile, check_model_file
from robustlab.models.preprocessing import Preprocessing
from robustlab.progress import Progress
from robustlab.settings import Settings
from robustlab.threads import across_cores

Scores = NDArray[np.float64]
"""(N, outputs), just as the model gave them."""

_STORED = "imported.json"


class ForeignModel(Protocol):
    """A vetted file, or an object that the user's own program has handed over."""

    @property
    def name(self) -> str: ...
    @property
    def signature(self) -> Signature: ...
    @property
    def metadata(self) -> Metadata: ...
    @property
    def uses_keras(self) -> bool: ...
    @property
    def network(self) -> Any:
        """The Keras model, or None if it is not one."""

    def start(self, progress: Progress) -> Runtime: ...
    def first_normalisation(self) -> InputStatistics | None: ...
    def blamed(self) -> AbstractContextManager[None]: ...
    def save(self, folder: Path) -> object: ...


class Outputs(Settings):
    """How a model's scores become probabilities."""

    order: tuple[int, ...]
    """The model's output for each of the data's classes, and then for each of `extra_classes`."""
    extra_classes: tuple[str, ...] = ()
    """Those that only the model has. To predict one is a mistake."""
    logits: bool

    def probabilities(self, scores: Scores) -> Probabilities:
        """The model's highest score always stays the highest."""
        if scores.shape[1] == 1:
            scores = np.hstack([np.zeros_like(scores) if self.logits else 1 - scores, scores])
        if scores.shape[1] != len(self.order):
            raise Unusable(f"gave {scores.shape[1]:,} scores an image, not {len(self.order):,}")
        if not self.logits:
            lowest = np.minimum(scores.min(axis=1, keepdims=True), 0)
            scores = np.log(scores - lowest + np.finfo(np.float32).tiny)
        return softmax(scores)[:, self.order]


class Interface(Settings):
    """Everything between a photo and its probabilities, other than the model itself."""

    preprocessing: Preprocessing
    channels_first: bool
    outputs: Outputs


@dataclass(frozen=True, eq=False)
class RunningModel:
    model: ForeignModel
    runtime: Runtime = field(repr=False)

    def scores(self, inputs: Floats, *, channels_first: bool) -> Scores:
        with self.model.blamed():
            batches = self._batches(self.arranged(inputs, channels_first=channels_first))
            # Keras and a user's own code must stay on the thread that started them.
            is_free = isinstance(self.model, VettedFile) and not self.model.uses_keras
            parts = across_cores(self.runtime, batches) if is_free else map(self.runtime, batches)
            scores = np.concatenate([*parts])
        return scores[: len(inputs)].astype(np.float64)

    def arranged(self, inputs: Floats, *, channels_first: bool) -> NDArray[Any]:
        """From (N, H, W, C) to the model's own layout and type."""
        signature = self.model.signature
        if channels_first:
            inputs = inputs.transpose(0, 3, 1, 2)
        if signature.is_flat:
            inputs = inputs.reshape(len(inputs), -1)
        elif len(signature.axes) == 2:
            inputs = inputs[..., 0]
        values = np.rint(inputs) if signature.dtype == "uint8" else inputs
        return values.astype(signature.dtype, order="C")

    def _batches(self, inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """A model with a fixed batch size gets its last batch filled up with repeats."""
        size = self.model.signature.batch or len(inputs)
        parts, shape = (inputs[rows] for rows in slices(len(inputs), size)), inputs.shape[1:]
        return [part if len(part) == size else np.resize(part, (size, *shape)) for part in parts]


@dataclass(frozen=True, eq=False)
class ImportedClassifier:
    running: RunningModel
    interface: Interface

    @property
    def preprocessing(self) -> Preprocessing:
        return self.interface.preprocessing

    @property
    def extra_classes(self) -> tuple[str, ...]:
        return self.interface.outputs.extra_classes

    def probabilities(self, inputs: Floats) -> Probabilities:
        scores = self.running.scores(inputs, channels_first=self.interface.channels_first)
        with self.running.model.blamed(), np.errstate(invalid="ignore"):
            return self.interface.outputs.probabilities(scores)

    def save(self, folder: Path) -> None:
        self.running.model.save(folder)
        write_text(folder / _STORED, self.interface.model_dump_json() + "\n")

    @classmethod
    def load(cls, folder: Path, task: Task, progress: Progress) -> Self:
        # A run may have come from anyone, so its copy is trusted no more than a new file.
        file = check_model_file(stored_copy(folder))
        with blamed_on(folder / _STORED):
            table = json.loads((folder / _STORED).read_bytes())
            if "feeding" in table:
                table = _from_format_1(table, file.signature, task)
            interface = Interface.model_validate(table)
            classes = len(task.classes) + len(interface.outputs.extra_classes)
            if sorted(interface.outputs.order) != list(range(classes)):
                raise ValueError("the order does not match the classes")
        return cls(RunningModel(file, file.start(progress)), interface)


def stored_copy(folder: Path) -> Path:
    copies = [folder / f"model{suffix}" for suffix in RUNNABLE_SUFFIXES]
    return next((copy for copy in copies if copy.exists()), copies[0])


def _from_format_1(table: dict[str, Any], signature: Signature, task: Task) -> dict[str, Any]:
    feeding, reading = table["feeding"], table["reading"]
    names = task.classes if reading["class_order"] == "natural" else sorted(task.classes)
    shape = signature.shape_for(task.spec.shape)
    return {
        "preprocessing": {"shape": shape, "scaling": feeding["scaling"]},
        "channels_first": feeding["channels_first"],
        "outputs": {"order": [*map(names.index, task.classes)], "logits": reading["logits"]},
    }
