"""The part of a dataset that one step of the work is allowed to see."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from robustlab.data import Dataset, Split
from robustlab.data.images.spec import ImageSpec
from robustlab.images import Images, Keys, Labels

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
    _pixels: Images
    _positions: NDArray[np.intp]

    @classmethod
    def of(cls, dataset: Dataset, split: Split) -> Self:
        rows = dataset.indices(split)
        rows = rows[np.lexsort((dataset.sources[rows], dataset.labels[rows], dataset.keys[rows]))]
        task = Task(dataset.classes, dataset.spec)
        keys, labels, sources = dataset.keys[rows], dataset.labels[rows], dataset.sources[rows]
        return cls(task, keys, labels, sources, dataset.images, rows)

    def __len__(self) -> int:
        return len(self.keys)

    def images(self, rows: Rows = slice(None)) -> Images:
        return self._pixels[self._positions[rows]]
