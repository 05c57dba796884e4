"""Saving a whole dataset under a condition."""

from collections.abc import Iterator
from pathlib import Path

from robustlab.corruptions import Condition, corrupt
from robustlab.data import Dataset, save_folders, save_npz, stored_image
from robustlab.data.images.colour import batches, with_channels
from robustlab.data.images.sizing import stretch
from robustlab.images import Images, Shape
from robustlab.progress import Progress


def save_corrupted(
    dataset: Dataset, condition: Condition, seed: int, path: Path, progress: Progress
) -> None:
    """To a folder or an .npz file. Photos keep their own size, as far as that can hold them."""
    spec, as_arrays = dataset.spec, path.suffix.lower() == ".npz"
    shape: Shape | None = spec.shape
    if dataset.photo_side and not (dataset.request and dataset.request.size):
        is_uniform = spec.sizes is not None and len(spec.sizes) == 1
        shape = None if not as_arrays else _own_shape(dataset) if is_uniform else shape
    images = _corrupted(dataset, condition, seed, shape, progress)
    (save_npz if as_arrays else save_folders)(dataset, path, progress, images)


def _own_shape(dataset: Dataset) -> Shape:
    height, width, _ = stored_image(dataset, 0).shape
    return height, width, dataset.shape[2]


def _corrupted(
    dataset: Dataset, condition: Condition, seed: int, shape: Shape | None, progress: Progress
) -> Iterator[Images]:
    has_photos = dataset.photo_side is not None
    singly = (slice(row, row + 1) for row in range(len(dataset)))
    for rows in singly if has_photos else batches(dataset.images):
        images = stored_image(dataset, rows.start)[None] if has_photos else dataset.images[rows]
        images = corrupt(
            with_channels(images, dataset.shape[2]),
            condition,
            seed=seed,
            background=dataset.background,
            keys=dataset.keys[rows],
            progress=progress,
        )
        is_right = images.shape[1:] == shape
        yield images if shape is None or is_right else stretch(images[0], shape[:2])[None]
