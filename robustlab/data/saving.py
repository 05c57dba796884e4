"""Writing a dataset as the models see it, in forms that open again."""

import functools
import json
import shutil
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

import numpy as np

from robustlab.data.dataset import LEFT_OUT, Dataset, Split
from robustlab.data.images.colour import batches
from robustlab.data.readers.folders.class_folders import CLASS_NAMES_FILE
from robustlab.data.readers.listing import is_clutter
from robustlab.errors import RobustLabError
from robustlab.files import file_name, looks_empty, partial_path, writing
from robustlab.images import Image, Images
from robustlab.progress import Progress
from robustlab.threads import CORES, ahead

_WRITTEN_TOGETHER = 4
SAVED_MARK = b"Software\0RobustLab"
"""A PNG text chunk, by which a corrupted copy is known to need no matching."""


def save_npz(
    dataset: Dataset, path: Path, progress: Progress, images: Iterable[Images] | None = None
) -> None:
    """`x`, `y`, `classes` and `split`; for combined data, also each image's `source`.

    `images` are batches to save in place of the dataset's own.
    """
    kept = dataset.splits != LEFT_OUT
    columns = {
        "y": dataset.labels[kept],
        "classes": np.array(dataset.classes),
        "split": np.array([str(split) for split in Split])[dataset.splits[kept]],
    }
    if len(dataset.source_names) > 1:
        columns["source"] = np.array(dataset.source_names)[dataset.sources[kept]]
    with (
        writing(path) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        # np.savez could neither report progress nor stop.
        with archive.open("x.npy", "w", force_zip64=True) as file:
            for start, batch in _numbered(dataset, images):
                progress.update("Saving images", start, len(dataset))
                if not start:
                    if batch.shape[1:] != dataset.shape:
                        columns["unsized"] = np.array(True)
                    shape = (int(kept.sum()), *batch.shape[1:])
                    header = {"descr": "|u1", "fortran_order": False, "shape": shape}
                    np.lib.format.write_array_header_1_0(file, header)
                file.write(batch[kept[start : start + len(batch)]].tobytes())
        for name, column in columns.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, column, allow_pickle=False)


def save_folders(
    dataset: Dataset, folder: Path, progress: Progress, images: Iterable[Images] | None = None
) -> None:
    """split/class/index.png. The images appear in `folder` only once all are written."""
    partial = partial_path(folder)
    is_new = not folder.exists()
    try:
        if folder.is_file() or not looks_empty(folder):
            raise RobustLabError(f"{folder} is not an empty folder. Choose a new or empty one.")
        try:
            _write_images(dataset, images, partial, progress)
            for entry in list(partial.iterdir()):
                entry.rename(folder / entry.name)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
            if is_new and folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
    except OSError as error:
        raise RobustLabError(f"Cannot write {folder}: {error.strerror or error}.") from error


def _numbered(dataset: Dataset, images: Iterable[Images] | None) -> Iterator[tuple[int, Images]]:
    start = 0
    for batch in images or (dataset.images[rows] for rows in batches(dataset.images)):
        yield start, batch
        start += len(batch)


def _write_images(
    dataset: Dataset, images: Iterable[Images] | None, root: Path, progress: Progress
) -> None:
    import PIL.Image
    import PIL.PngImagePlugin

    mark = PIL.PngImagePlugin.PngInfo()
    mark.add(b"tEXt", SAVED_MARK)
    folders = folder_names(dataset.classes)
    digits = len(str(len(dataset)))

    def write(some: list[tuple[int, Image]]) -> int:
        for index, image in some:
            if dataset.splits[index] == LEFT_OUT:
                continue
            folder = root / str(Split(dataset.splits[index])) / folders[dataset.labels[index]]
            folder.mkdir(parents=True, exist_ok=True)
            picture = PIL.Image.fromarray(image[..., 0] if image.shape[2] == 1 else image)
            picture.save(folder / f"{index:0{digits}}.png", pnginfo=mark, compress_level=3)
        return some[0][0]

    progress.update("Saving images", 0, len(dataset))
    numbered = enumerate(chain.from_iterable(batch for _, batch in _numbered(dataset, images)))
    groups = iter(lambda: list(islice(numbered, _WRITTEN_TOGETHER)), [])
    with closing(
        ahead((functools.partial(write, some) for some in groups), min(CORES, 4))
    ) as written:
        for index in written:
            progress.update("Saving images", index, len(dataset))
    if folders != list(dataset.classes):
        names = dict(zip(folders, dataset.classes, strict=True))
        (root / CLASS_NAMES_FILE).write_text(json.dumps(names))


def folder_names(classes: tuple[str, ...]) -> list[str]:
    """Different even where the disk ignores case, and none that a reader would pass over."""
    names = [file_name(name) for name in classes]
    alike = Counter(name.casefold() for name in names)
    return [
        f"{label}-{name}" if alike[name.casefold()] > 1 or is_clutter(name) else name
        for label, name in enumerate(names)
    ]
