"""A run as it is read: a study and each finished model's predictions. Needs no TensorFlow."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt, field_validator

from robustlab.arrays import Arrays
from robustlab.corruptions import Condition, corrupt
from robustlab.data import CorruptedSet, Dataset, Split
from robustlab.data.dataset import LEFT_OUT
from robustlab.data.images.colour import with_channels
from robustlab.data.images.spec import ImageSpec
from robustlab.data.photos import by_shape, photos_at
from robustlab.data.summary import conflicts, without_files
from robustlab.errors import RobustLabError
from robustlab.folders import shipped_folder
from robustlab.images import Images, Keys, Photos, Shape
from robustlab.models.examples import Rows, Task
from robustlab.models.recipe import Recipe
from robustlab.models.training.history import TrainingRecord
from robustlab.progress import Progress
from robustlab.settings import Settings
from robustlab.study.benchmark import stored_sets
from robustlab.study.definition import Study, recounted
from robustlab.study.fields.records import FieldRecord, FieldSet, FixRecord
from robustlab.study.network_trial import NetworkTrial
from robustlab.study.runs.sample import Sample

FORMAT_VERSION = 2
UNSCORED = -1
"""The prediction for an image that a test leaves out."""


class SourceRecord(Settings):
    name: str
    class_counts: dict[str, tuple[int, ...]] | None = None
    """The images of each class, by split. Format 1 did not keep them."""
    is_field: bool = False
    """A set from the field: scored on its own, and no part of the test set."""


class DatasetRecord(Settings):
    name: str
    fingerprint: str
    classes: tuple[str, ...]
    sources: tuple[SourceRecord, ...]
    spec: ImageSpec
    counts: dict[str, int]
    """Images per split, by the split's name."""
    notes: tuple[str, ...] = ()
    """What was decided or found while the data was read."""
    skipped: int = 0
    """Files that could not be read, or had no label."""
    conflicts: int = 0
    """Images that have a copy under another label."""
    relabelled_tests: int = 0
    """Test images whose label a review changed."""
    left_out_tests: int = 0

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        def class_counts(source: int, split: Split) -> tuple[int, ...]:
            labels = dataset.labels[(dataset.sources == source) & (dataset.splits == split)]
            return tuple(np.bincount(labels, minlength=len(dataset.classes)).tolist())

        before = dataset.unreviewed or dataset
        was_test = before.splits == Split.TEST
        return cls(
            name=dataset.name,
            fingerprint=dataset.fingerprint,
            classes=dataset.classes,
            sources=tuple(
                SourceRecord(name=name, class_counts={str(s): class_counts(at, s) for s in Split})
                for at, name in enumerate(dataset.source_names)
            ),
            spec=dataset.spec,
            counts={str(split): len(dataset.indices(split)) for split in Split},
            notes=tuple(map(without_files, dataset.notes)),
            skipped=len(dataset.skipped),
            conflicts=conflicts(dataset),
            relabelled_tests=int((was_test & (dataset.labels != before.labels)).sum()),
            left_out_tests=int((was_test & (dataset.splits == LEFT_OUT)).sum()),
        )

    def describes(self, dataset: Dataset) -> bool:
        """Whether it has these images, prepared in this way."""
        return (dataset.fingerprint, dataset.spec.kind) == (self.fingerprint, self.spec.kind)

    @property
    def task(self) -> Task:
        return Task(self.classes, self.spec)

    @field_validator("counts")
    @classmethod
    def _check_splits(cls, counts: dict[str, int]) -> dict[str, int]:
        if set(counts) != set(map(str, Split)):
            raise ValueError("these are not the three splits")
        return counts


class Revisions(Settings):
    """How the run's images were made. Each model's record has its training method's revision."""

    photo_side: int | None = None
    """Photos were corrupted in their own shapes, after reduction to at most this shorter side.
    If None, they were corrupted at the working size."""
    photo_shape: Shape | None = None
    """That of a typical photo, then."""
    corruptions: dict[str, int] = Field(default_factory=dict)
    probes: dict[str, str] = Field(default_factory=dict)
    """For each condition, a hash of a few corrupted images, which a library's change shows in."""
    reach: dict[str, float] = Field(default_factory=dict)
    """For a corruption that leaves some images alone: the fraction of a sample that it changes."""

    def of(self, condition: Condition) -> list[int | None]:
        return [self.photo_side, *(self.corruptions.get(step.name, 1) for step in condition.steps)]


class Manifest(Settings):
    format: int = FORMAT_VERSION
    title: str
    created: datetime
    versions: dict[str, str]
    revisions: Revisions = Revisions()
    dataset: DatasetRecord
    study: Study
    network_trial: NetworkTrial | None = None
    fields: tuple[FieldRecord, ...] = ()
    fixes: tuple[FixRecord, ...] = ()
    sample_sizes: dict[str, PositiveInt] = Field(default_factory=dict)
    """The images that each test needs, by its spelling, if it is sampled or once was."""

    def with_sample_sizes(self, sizes: Mapping[Condition, int]) -> Self:
        spelt = {condition.spelling: size for condition, size in sizes.items()}
        return self.model_copy(update={"sample_sizes": spelt})

    def recounted(self) -> Self:
        return self.model_copy(update={"title": recounted(self.study, self.title)})


@dataclass(frozen=True, eq=False)
class ScoredImages:
    """The test set, in an order that depends on its content alone."""

    keys: Keys
    labels: NDArray[np.int64]
    sources: NDArray[np.uint8]
    leaked: NDArray[np.bool_] | None = None
    """Which have a copy among the training or validation images. Format 1 did not keep it."""
    positions: NDArray[np.intp] | None = None
    """Each one's place in the test set as it is stored, which a benchmark's arrays follow."""

    def __len__(self) -> int:
        return len(self.keys)


@dataclass(frozen=True, eq=False)
class Predictions:
    """One entry for each of the run's images, under one condition."""

    predicted: NDArray[np.int16]
    """The most probable class, or `UNSCORED`."""
    confidence: NDArray[np.float16]
    """The probability of that class."""
    rank: NDArray[np.int16] | None = None
    """How many classes came before the true one, for top-k accuracy. Format 1 did not keep it."""

    @property
    def covered(self) -> NDArray[np.bool_]:
        return self.predicted > UNSCORED

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.covered))


@dataclass(frozen=True, eq=False)
class TrainedModel:
    recipe: Recipe
    seed: int
    folder: Path
    record: TrainingRecord
    predictions: Mapping[Condition, Predictions]
    """In the study's order. Conditions are missing if adding them was interrupted."""
    extras: Arrays = field(default_factory=dict)
    """What `Recipe.extra_results` gave."""
    in_field: Mapping[str, Predictions] = field(default_factory=dict)
    """On each field set that it has been scored on, by name."""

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
    """A sentence for each model or field set that was left out because its files are damaged."""
    fields: tuple[FieldSet, ...] = ()
    sample: Sample | None = None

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
    def tested_shape(self) -> Shape:
        """The shape that a condition's levels refer to."""
        return self.manifest.revisions.photo_shape or self.dataset.spec.shape

    @property
    def is_example(self) -> bool:
        """Shipped with the product, and so read-only."""
        return self.folder.resolve().is_relative_to(shipped_folder("trained").resolve())

    @cached_property
    def sample_sizes(self) -> dict[Condition, int]:
        """Every image, for a test that has been asked for in full since it was sampled."""
        planned, sampled = self.manifest.sample_sizes, set(self.study.sampled)
        return {
            test: min(size, len(self.test)) if test in sampled else len(self.test)
            for test in self.study.tests
            if (size := planned.get(test.spelling))
        }

    @property
    def sampled(self) -> list[Condition]:
        """The tests that leave some images out, until the run is refined."""
        return [test for test, size in self.sample_sizes.items() if size < len(self.test)]

    def lacking(self, model: TrainedModel | None) -> list[Condition]:
        """The tests on which a model, or one that is yet to be made, is still to be scored."""
        known, sizes = model.predictions if model else {}, self.sample_sizes
        return [
            test
            for test in self.study.tests
            if test not in known or (test in sizes and known[test].count < sizes[test])
        ]

    @cached_property
    def is_complete(self) -> bool:
        has_all = len(self.models) == len(self.study.models) * self.study.repeats
        return has_all and not any(map(self.lacking, self.models))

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

    def way_of_making(self, condition: Condition) -> object:
        """Equal for two runs only if their images under that condition may be paired."""
        benchmark = Path(self.study.benchmark or "").name if condition.steps else ""
        return benchmark, self.manifest.revisions.of(condition)

    def _stored_set(self, condition: Condition) -> CorruptedSet | None:
        folder = self.study.benchmark
        return stored_sets(folder).get(condition) if folder and condition.steps else None

    def test_photos(self, dataset: Dataset) -> Photos:
        """Uncorrupted, in the order of the predictions."""
        return photos_at(dataset, self.locate_test(dataset), self.manifest.revisions.photo_side)

    def as_tested(
        self, photos: Photos, condition: Condition, rows: Rows, progress: Progress | None = None
    ) -> Photos:
        """The test photos at `rows`, corrupted exactly as every model of this run saw them."""
        condition = condition.before_attack
        if (stored := self._stored_set(condition)) and self.test.positions is not None:
            images: Images = stored.load()[0][self.test.positions[rows]]
            return with_channels(images, self.dataset.spec.shape[2])
        background, keys = self.dataset.spec.background, self.test.keys[rows]

        def corrupted(images: Images, at: NDArray[np.intp]) -> Images:
            return corrupt(
                images,
                condition,
                seed=self.study.seed,
                background=background,
                keys=keys[at],
                progress=progress,
            )

        changed: Photos = by_shape(photos, corrupted)
        return changed
