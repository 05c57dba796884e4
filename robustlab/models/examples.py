"""The part of a dataset that one step of the work is allowed to see."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from robustlab.data import Dataset, Split
from robustlab.data.images.spec import ImageSpec
from robustlab.data.photos import photos_at
from robustlab.images import Images, Keys, Labels, Photos

Rows = NDArray[np.intp] | slice


@dataclass(frozen=True, slots=True)
class Task:
    """What a model tells apart, and what its images look like."""

    classes: tuple[str, ...]
    spec: ImageSpec


@dataclass(frozen=True, eq=False)
class Examples:
    """One split, without a copy of its pixels.

    It is ordered by content, so results do not depend on the order or format of the files,
    and its first rows are a fair sample.
    """

    task: Task
    keys: Keys
    labels: Labels
    sources: NDArray[np.uint8]
    _dataset: Dataset
    _positions: NDArray[np.intp]

    @classmethod
    def of(cls, dataset: Dataset, *splits: Split) -> Self:
        rows = np.flatnonzero(np.isin(dataset.splits, splits))
        rows = rows[np.lexsort((dataset.sources[rows], dataset.labels[rows], dataset.keys[rows]))]
        task = Task(dataset.classes, dataset.spec)
        keys, labels, sources = dataset.keys[rows], dataset.labels[rows], dataset.sources[rows]
        return cls(task, keys, labels, sources, dataset, rows)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def places(self) -> NDArray[np.intp]:
        """Each image's place among these, in the order in which they are stored."""
        return self._positions.argsort().argsort()

    @property
    def class_order(self) -> tuple[str, ...]:
        return self._dataset.class_order

    def images(self, rows: Rows = slice(None)) -> Images:
        return self._dataset.images[self._positions[rows]]

    def photos(self, rows: Rows, side: int | None) -> Photos:
        """In their own shapes, with a shorter side of at most `side`; with none, as `images`."""
        return photos_at(self._dataset, self._positions[rows], side)
