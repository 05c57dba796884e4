"""A run as it is read: a study and each finished model's answers. Needs no TensorFlow."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import AliasChoices, Field, field_validator

from robustlab.corruptions import Condition, corrupt
from robustlab.data import Dataset, Split
from robustlab.data.images.spec import ImageSpec
from robustlab.errors import RobustLabError
from robustlab.folders import shipped_folder
from robustlab.images import Images, Keys
from robustlab.models.recipe import Recipe
from robustlab.models.training.history import TrainingRecord
from robustlab.settings import Settings
from robustlab.study.definition import Study

FORMAT_VERSION = 1


class DatasetRecord(Settings):
    name: str
    fingerprint: str
    classes: tuple[str, ...]
    source_names: tuple[str, ...]
    spec: ImageSpec = Field(validation_alias=AliasChoices("spec", "framing"))
    counts: dict[str, int]
    """Images per split, by the split's name."""

    @field_validator("counts")
    @classmethod
    def _check_splits(cls, counts: dict[str, int]) -> dict[str, int]:
        if set(counts) != set(map(str, Split)):
            raise ValueError("these are not the three splits")
        return counts


class Manifest(Settings):
    format: int = FORMAT_VERSION
    title: str
    created: datetime
    versions: dict[str, str]
    dataset: DatasetRecord
    study: Study


@dataclass(frozen=True, eq=False)
class ScoredImages:
    """Which images a run was tested on. Their order depends on their content alone."""

    keys: Keys
    labels: NDArray[np.int64]
    sources: NDArray[np.uint8]

    def __len__(self) -> int:
        return len(self.keys)


@dataclass(frozen=True, eq=False)
class Predictions:
    """The class answered for each test image, and the probability given to it."""

    predicted: NDArray[np.int16]
    confidence: NDArray[np.float16]


@dataclass(frozen=True, eq=False)
class StringReading:
    """Test images read as strings that share one unknown angle.

    `members` (strings, length) index the test images and `angles` (strings,) are the true turns.
    `alone` and `together` are the answers without and with the string's vote on its angle.
    """

    members: NDArray[np.int32]
    angles: NDArray[np.float32]
    inferred_angles: NDArray[np.float32]
    alone: NDArray[np.int16]
    together: NDArray[np.int16]


@dataclass(frozen=True, eq=False)
class TrainedModel:
    recipe: Recipe
    seed: int
    folder: Path
    record: TrainingRecord
    predictions: Mapping[Condition, Predictions]
    """In the study's order. Conditions are missing if adding them was interrupted."""
    strings: tuple[StringReading, ...] = ()
    """One per source and length, for a recipe that reads angles."""

    @property
    def name(self) -> str:
        return self.recipe.name


@dataclass(frozen=True, eq=False)
class Run:
    folder: Path
    manifest: Manifest
    test: ScoredImages
    models: tuple[TrainedModel, ...]
    """The finished ones, in the study's order and then by seed."""
    problems: tuple[str, ...] = ()
    """A sentence for each model that was left out because its files are damaged."""

    @property
    def title(self) -> str:
        return self.manifest.title

    @property
    def study(self) -> Study:
        return self.manifest.study

    @property
    def dataset(self) -> DatasetRecord:
        return self.manifest.dataset

    @property
    def is_example(self) -> bool:
        """Shipped with the product, and so read-only."""
        return self.folder.resolve().is_relative_to(shipped_folder("trained").resolve())

    @property
    def is_complete(self) -> bool:
        scored = sum(len(model.predictions) for model in self.models)
        return scored == len(self.study.models) * self.study.repeats * len(self.study.tests)

    def model(self, name: str, seed: int | None = None) -> TrainedModel:
        """The model of that name; with no seed, its first repeat."""
        name = self.study.recipe(name).name
        for model in self.models:
            if model.name == name and seed in (None, model.seed):
                return model
        which = f"'{name}'" if seed is None else f"'{name}' with seed {seed}"
        raise RobustLabError(" ".join([f"This run has no finished model {which}.", *self.problems]))

    def locate_test(self, dataset: Dataset) -> NDArray[np.intp]:
        """Where each test image lies in `dataset`. Matched by content, so never the wrong one."""
        order = np.argsort(dataset.keys)
        found = order[np.searchsorted(dataset.keys, self.test.keys, sorter=order) % len(order)]
        missing = np.count_nonzero(dataset.keys[found] != self.test.keys)
        if missing:
            raise RobustLabError(
                f"The data has changed since this run: {missing:,} of its {len(self.test):,} "
                f"test images are not in {dataset.name}. Locate the original data to see them."
            )
        return found

    def as_tested(self, images: Images, condition: Condition) -> Images:
        """Any of the test images, corrupted exactly as every model of this run saw them."""
        background = self.dataset.spec.background
        return corrupt(images, condition, seed=self.study.seed, background=background)
