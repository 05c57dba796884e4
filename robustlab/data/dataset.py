"""Labelled images at one working size, split three ways."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import xxhash
from numpy.typing import NDArray

from robustlab.data.classes import printable
from robustlab.data.images.photo_store import PhotoStore
from robustlab.data.images.spec import ImageSpec
from robustlab.data.request import DataRequest
from robustlab.images import Background, Image, Images, Keys, Shape, image_keys

_PROPER_NAMES = {
    name.lower(): name
    for name in ("MNIST", "Fashion-MNIST", "EMNIST", "USPS", "CIFAR-10", "CIFAR-100")
}


class Split(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2

    def __str__(self) -> str:
        return self.name.lower()


LEFT_OUT = len(Split)
"""In place of a `Split`, for an image that a review has taken out. It keeps its row."""


@dataclass(frozen=True, slots=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class Origins:
    """Where `count` consecutive images came from. Both functions take a place among those.

    `stored` is None if they are stored just as the models see them.
    """

    count: int
    name: Callable[[int], str]
    stored: Callable[[int], Image] | None
    store: PhotoStore | None = None
    """The quick way to photos that come from files."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Every array has one entry per image.

    `labels` index `classes`, `splits` hold `Split` values and `sources` index `source_names`.
    `notes` are sentences on what was decided or found while reading.
    """

    images: Images
    labels: NDArray[np.int64]
    classes: tuple[str, ...]
    splits: NDArray[np.uint8]
    sources: NDArray[np.uint8]
    source_names: tuple[str, ...]
    spec: ImageSpec
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    origins: tuple[Origins, ...] = ()
    request: DataRequest | None = None
    """What was opened, unless it was made in memory."""
    class_order: tuple[str, ...] = ()
    """The classes as the dataset's own file numbers them, if it does."""
    stored_keys: Keys | None = None
    """Of the images as stored, and so the same at any working size."""
    groups: NDArray[np.intp] | None = None
    """Equal for near-copies, and for the images of one person or clip."""
    unreviewed: Dataset | None = None
    """The same before a review's decisions changed labels and splits, if any did."""
    stored_sizes: NDArray[np.int32] | None = None
    """(N, 2): each image's height and width before resizing."""

    def __len__(self) -> int:
        return len(self.images)

    @property
    def name(self) -> str:
        """For titles and sentences. Results go by `source_names`."""
        return " + ".join(_PROPER_NAMES.get(name, name) for name in self.source_names)

    @property
    def shape(self) -> Shape:
        return self.spec.shape

    @property
    def background(self) -> Background:
        return self.spec.background

    @property
    def photo_side(self) -> int | None:
        return self.spec.photo_side

    def indices(self, split: Split) -> NDArray[np.intp]:
        return np.flatnonzero(self.splits == split)

    def leaks(self, split: Split = Split.TEST) -> NDArray[np.bool_]:
        """Which images of `split` have a copy, or one of their group, in an earlier split."""
        own, earlier = self.splits == split, self.splits < split
        kinds = (each for each in (self.keys, self.groups) if each is not None)
        leaks: NDArray[np.bool_] = own & np.any([np.isin(k, k[earlier]) for k in kinds], axis=0)
        return leaks

    def origin(self, index: int) -> str:
        """The image's file name, or its position in its file."""
        origins, place = self.locate(index)
        return printable(origins.name(place))

    def locate(self, index: int) -> tuple[Origins, int]:
        place = int(index)
        for origins in self.origins:
            if place < origins.count:
                return origins, place
            place -= origins.count
        return Origins(len(self), "#{}".format, None), int(index)

    @cached_property
    def keys(self) -> Keys:
        return image_keys(self.images)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any pixel, label, split or source, but not with order or location."""
        rows = np.stack(
            [self.keys, self.labels, self.splits, self.sources], dtype=np.uint64, casting="unsafe"
        )
        digest = xxhash.xxh3_128(repr((self.classes, self.shape)).encode())
        digest.update(rows[:, np.lexsort(rows)].tobytes())
        return digest.hexdigest()


def stored_image(dataset: Dataset, index: int) -> Image:
    """The image before resizing. Raises `RobustLabError` if its file has changed or gone."""
    origins, place = dataset.locate(index)
    image: Image = dataset.images[index] if origins.stored is None else origins.stored(place)
    return image
