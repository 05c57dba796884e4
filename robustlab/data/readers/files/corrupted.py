"""Published corrupted test sets, laid out as CIFAR-10-C or MNIST-C."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robustlab.data.readers.archives import unpack
from robustlab.data.readers.files.arrays import SEVERITIES, shared_labels_of, stacked_severities
from robustlab.data.readers.files.parts import reading
from robustlab.data.readers.listing import existing_path, list_folder
from robustlab.errors import RobustLabError
from robustlab.images import Images
from robustlab.progress import Progress


@dataclass(frozen=True, slots=True)
class CorruptedSet:
    """One corruption at one severity, which is None where the files hold only one."""

    corruption: str
    severity: int | None
    count: int
    images_file: Path
    labels_file: Path

    def load(self) -> tuple[Images, NDArray[np.int64]]:
        """Read-only, memory-mapped images and their class numbers, in the clean set's order."""
        start = self.count * ((self.severity or 1) - 1)
        images = _mapped(self.images_file)[start : start + self.count]
        labels = _mapped(self.labels_file).ravel()[: self.count].astype(np.int64)
        return images.reshape(*images.shape[:3], -1).view(np.uint8), labels


def corrupted_sets(path: str | Path, progress: Progress) -> list[CorruptedSet]:
    """The sets in a folder or archive, by corruption and then severity. No pixel is read.

    Either each `NAME.npy` goes with `labels.npy`, or each `NAME/test_images.npy` with its
    `test_labels.npy`.
    """
    path = existing_path(path)
    root = path if path.is_dir() else unpack([path], progress)
    sets: dict[tuple[str, int], CorruptedSet] = {}
    for file in map(root.joinpath, list_folder(root, progress).top.all_files()):
        if file.name == "test_images.npy":
            found = _sets_in(file.parent.name, file, file.with_name("test_labels.npy"), False)
        elif file.suffix == ".npy" and (labels := shared_labels_of(file)):
            found = _sets_in(file.stem, file, labels, True)
        else:
            continue
        for each in found:
            if sets.setdefault((each.corruption, each.severity or 0), each) is not each:
                raise RobustLabError(
                    f"{path} holds several sets called {each.corruption}. Name one's folder."
                )
    if not sets:
        raise RobustLabError(
            f"{path} holds no corrupted test sets. Expected NAME.npy with labels.npy, "
            "or NAME/test_images.npy with NAME/test_labels.npy."
        )
    return [sets[key] for key in sorted(sets)]


def _sets_in(
    name: str, images_file: Path, labels_file: Path, may_stack: bool
) -> list[CorruptedSet]:
    images, labels = _mapped(images_file), _mapped(labels_file)
    if images.dtype != np.uint8 or images.ndim < 3 or images.shape[3:] not in ((), (1,), (3,)):
        raise RobustLabError(
            f"{images_file} holds {images.dtype} of shape {images.shape}. "
            "Expected uint8 of shape (N, height, width, 1 or 3)."
        )
    if labels.dtype.kind not in "iu" or labels.shape[1:] not in ((), (1,)):
        raise RobustLabError(f"{labels_file} does not hold one class number for each image.")
    if may_stack and stacked_severities(len(images), labels.ravel()):
        count = len(images) // len(SEVERITIES)
        return [CorruptedSet(name, level, count, images_file, labels_file) for level in SEVERITIES]
    if not 0 < len(images) == labels.size:
        raise RobustLabError(
            f"{images_file} has {len(images):,} images but {labels.size:,} labels."
        )
    return [CorruptedSet(name, None, len(images), images_file, labels_file)]


def _mapped(path: Path) -> NDArray[np.generic]:
    with reading(path, Exception):
        return np.asarray(np.lib.format.open_memmap(path, "r"))
