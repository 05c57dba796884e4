"""The part of a dataset that one step of the work is allowed to see."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from robustlab.data import Dataset, Split
from robustlab.data.images.sizing import stretch
from robustlab.data.images.spec import ImageSpec, Size
from robustlab.data.photos import by_shape, photos_at
from robustlab.images import Images, Keys, Labels, Photos, Pixels
from robustlab.models.preprocessing import Resize

Rows = NDArray[np.intp] | slice
Change = Callable[[Images, Keys], Pixels]


@dataclass(frozen=True, slots=True)
class Task:
    """What a model tells apart, and what its images look like."""

    classes: tuple[str, ...]
    spec: ImageSpec

    @property
    def resize(self) -> Resize:
        """How a model that is trained here brings an image to its size."""
        return "stretch" if self.spec.kind == "photo" else "working"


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

    @property
    def is_size_chosen(self) -> bool:
        """Whether the study sets the working size, which all models then keep to."""
        return self._dataset.request is None or self._dataset.request.size is not None

    def at_size(self, size: Size) -> Self:
        """For a model that takes photos at another size than the working one."""
        spec = replace(self.task.spec, shape=(*size, self.task.spec.shape[2]))
        photo_size = self.task.spec.corrupted_shape[:2]
        return replace(self, task=Task(self.task.classes, replace(spec, photo_size=photo_size)))

    def only(self, rows: Rows) -> Self:
        return replace(
            self,
            keys=self.keys[rows],
            labels=self.labels[rows],
            sources=self.sources[rows],
            _positions=self._positions[rows],
        )

    def sample(self, count: int) -> Self:
        """At most about `count`, of which the rare classes get their full part."""
        if len(self) <= count:
            return self
        order = np.argsort(self.labels, kind="stable")
        ranks = np.empty(len(self), np.intp)
        ranks[order] = np.arange(len(self)) - np.searchsorted(
            self.labels[order], self.labels[order]
        )
        return self.only(
            np.sort(np.argsort(ranks, kind="stable")[: max(count, (ranks == 0).sum())])
        )

    def images(self, rows: Rows = slice(None)) -> Images:
        """At the task's size."""
        if self.task.spec.shape == self._dataset.shape:
            return self._dataset.images[self._positions[rows]]
        images: Images = self._resized(self.photos(rows, self.task.spec.photo_side)[:])
        return images

    def changed(self, rows: Rows, change: Change) -> Pixels:
        """As `images`, with the change made first: to the photos in their own shapes."""
        side = self.task.spec.photo_side
        return self.through(rows, side, lambda images, keys: self._resized(change(images, keys)))

    def through(self, rows: Rows, side: int | None, step: Change) -> Pixels:
        """`photos`, after a step that brings them all to one size."""
        keys = self.keys[rows]
        return np.asarray(by_shape(self.photos(rows, side), lambda some, at: step(some, keys[at])))

    def _resized(self, photos: Any) -> Any:
        shape = self.task.spec.shape
        if isinstance(photos, np.ndarray) and photos.shape[1:] == shape:
            return photos
        resized = [stretch(photo, shape[:2]) for photo in photos]
        return np.array(resized) if resized else np.empty((0, *shape), np.uint8)

    def photos(self, rows: Rows, side: int | None) -> Photos:
        """In their own shapes, with a shorter side of at most `side`; or at the working size."""
        return photos_at(self._dataset, self._positions[rows], side)
