"""A dataset's images in their own shapes, as a camera gave them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from robustlab.data.dataset import Dataset, stored_image
from robustlab.data.images.colour import with_channels
from robustlab.data.images.sizing import stretch
from robustlab.data.named import is_name
from robustlab.images import Image, Images, Photos


@dataclass(frozen=True, eq=False)
class _Reread(Sequence[Image]):
    """Read only when asked for, since all of them might not fit in memory."""

    dataset: Dataset
    rows: NDArray[np.intp]
    side: int

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, at: int) -> Image: ...
    @overload
    def __getitem__(self, at: slice) -> list[Image]: ...
    def __getitem__(self, at: int | slice) -> Image | list[Image]:
        if isinstance(at, slice):
            return [self[each] for each in range(len(self))[at]]
        return reduced(stored_image(self.dataset, self.rows[at]), self.side, self.dataset.shape[2])


def is_resized(dataset: Dataset) -> bool:
    """Whether the working size differs from the photos' own, other than by a margin."""
    spec, request = dataset.spec, dataset.request
    if request is None or spec.margins or all(map(is_name, request.paths)):
        return False
    return spec.sizes != (spec.shape[:2],)


def photos_at(dataset: Dataset, rows: NDArray[np.intp], side: int | None) -> Photos:
    """With a shorter side of at most `side`; with none, at the working size."""
    return _Reread(dataset, rows, side) if side and is_resized(dataset) else dataset.images[rows]


def reduced(photo: Image, side: int, channels: int) -> Image:
    """Never enlarged, and never out of proportion."""
    height, width = photo.shape[:2]
    if (scale := side / min(height, width)) < 1:
        photo = stretch(photo, (round(height * scale), round(width * scale)))
    converted: Image = with_channels(photo[None], channels)[0]
    return converted


def take(photos: Photos, rows: NDArray[np.intp]) -> Photos:
    return photos[rows] if isinstance(photos, np.ndarray) else [photos[row] for row in rows]


def by_shape(photos: Photos, work: Callable[[Images, NDArray[np.intp]], NDArray[Any]]) -> Any:
    """`work` is given each stack of one shape, with its rows. Results keep the order."""
    if isinstance(photos, np.ndarray):
        return work(photos, np.arange(len(photos)))
    photos, groups = list(photos), dict[tuple[int, ...], list[int]]()
    for row, photo in enumerate(photos):
        groups.setdefault(photo.shape, []).append(row)
    for rows in groups.values():
        results = work(np.stack([photos[row] for row in rows]), np.array(rows))
        if len(groups) == 1:
            return results
        for row, result in zip(rows, results, strict=True):
            photos[row] = result
    return photos
