"""A dataset's images in their own shapes, as a camera gave them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from robustlab.data import limits
from robustlab.data.dataset import Dataset, stored_image
from robustlab.data.images.sizing import reduced
from robustlab.data.named import is_name
from robustlab.images import Image, Images, Photos


@dataclass(frozen=True, eq=False)
class _Reread(Sequence[Image]):
    """Read only when asked for, since all of them might not fit in memory."""

    dataset: Dataset
    rows: NDArray[np.intp]
    side: int | None

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, at: int) -> Image: ...
    @overload
    def __getitem__(self, at: slice) -> list[Image]: ...
    def __getitem__(self, at: int | slice) -> Image | list[Image]:
        return self.read(self.rows[at]) if isinstance(at, slice) else self.read(self.rows[[at]])[0]

    def read(self, rows: NDArray[np.intp]) -> list[Image]:
        dataset, side, channels = self.dataset, self.side, self.dataset.shape[2]
        if side is None:
            return list(dataset.images[rows])
        stores, places = [], []
        for origins, place in map(dataset.locate, rows):
            stores.append(origins.store if origins.store and origins.store.side == side else None)
            places.append(place)
        read = {
            store: iter(store.read([p for s, p in zip(stores, places, strict=True) if s is store]))
            for store in filter(None, set(stores))
        }
        return [
            next(read[store]) if store else reduced(stored_image(dataset, row), side, channels)
            for store, row in zip(stores, rows, strict=True)
        ]


def is_resized(dataset: Dataset) -> bool:
    """Whether the working size differs from the photos' own, other than by a margin."""
    spec, request = dataset.spec, dataset.request
    if spec.kind == "photo":
        return spec.photo_side is not None
    if request is None or spec.margins or all(map(is_name, request.paths)):
        return False
    return spec.sizes != (spec.shape[:2],)


def photos_at(dataset: Dataset, rows: NDArray[np.intp], side: int | None) -> Photos:
    """With a shorter side of at most `side`; with none, at the working size."""
    if side and is_resized(dataset):
        return _Reread(dataset, rows, side)
    is_large = len(rows) * prod(dataset.shape) > limits.MOST_HELD
    return _Reread(dataset, rows, None) if is_large else dataset.images[rows]


def at_side(photos: Photos, side: int | None) -> Photos:
    """The same photos with another limit on their shorter side, if they have one."""
    return replace(photos, side=side) if isinstance(photos, _Reread) and photos.side else photos


def take(photos: Photos, rows: NDArray[np.intp]) -> Photos:
    if isinstance(photos, _Reread):
        return photos.read(photos.rows[rows])
    return photos[rows] if isinstance(photos, np.ndarray) else [photos[row] for row in rows]


def by_shape(photos: Photos, work: Callable[[Images, NDArray[np.intp]], NDArray[Any]]) -> Any:
    """`work` is given each stack of one shape, with its rows. Results keep the order."""
    if isinstance(photos, np.ndarray):
        return work(photos, np.arange(len(photos)))
    photos, groups = list(photos[:]), dict[tuple[int, ...], list[int]]()
    for row, photo in enumerate(photos):
        groups.setdefault(photo.shape, []).append(row)
    for rows in groups.values():
        results = work(np.stack([photos[row] for row in rows]), np.array(rows))
        if len(groups) == 1:
            return results
        for row, result in zip(rows, results, strict=True):
            photos[row] = result
    return photos
