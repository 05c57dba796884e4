"""Image files held in a column of Parquet or Arrow files, as Hugging Face saves a dataset.

They are copied end to end into one file in the cache, and then decoded like a folder's.
"""

import json
import mmap
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from robustlab import __version__
from robustlab.data import cache, limits
from robustlab.data.classes import some_of
from robustlab.data.dataset import Skipped
from robustlab.data.images.formats import looks_like_image
from robustlab.data.readers.arrow import batches_of, class_names, is_arrow
from robustlab.data.readers.files.siblings import file_split, home_of
from robustlab.data.readers.stored import ImageFiles, Stored
from robustlab.data.readers.tables import (
    SPLIT_HEADINGS,
    heading,
    label_heading,
    label_in,
    splits_in,
)
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

if TYPE_CHECKING:
    from arro3.core import Array, RecordBatch

_SHARD = re.compile(r".*\d-of-(\d+)")
_NOT_PHOTOS = re.compile("mask|seg|annot|depth|thumb")
_FILES = ("images", "index.json")


def holds_images(path: Path, head: bytes) -> bool:
    """Otherwise the file may be a table of labels. A damaged one must be heard of."""
    if not is_arrow(path, head):
        return False
    try:
        with batches_of(path) as batches:
            return any(_image_columns(batch) for _, batch in zip(range(1), batches, strict=False))
    except RobustLabError:
        return True


def read_embedded(paths: list[Path], progress: Progress) -> Stored:
    """An image without a label has the label ""."""
    stamps = cache.stamps_of(paths)
    limits.check_unpacked(sum(path.stat().st_size for path in paths), paths[0].name)
    entry = cache.entry_for(__version__, stamps)
    cache.in_use.append(entry)
    try:
        if not (cache.is_kept(entry) and all((entry / name).is_file() for name in _FILES)):
            cache.discard(entry)
            with cache.filling(entry) as folder, (folder / "images").open("wb") as target:
                (folder / "index.json").write_text(json.dumps(_extract(paths, target, progress)))
        shards = json.loads((entry / "index.json").read_bytes())
        with (entry / "images").open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError as error:
        raise RobustLabError(f"Cannot unpack into {entry.parent}: {error.strerror}.") from error

    def joined(key: str) -> list[Any]:
        return [value for shard in shards for value in shard[key]]

    names = [f"{shard['name']} #{n}" for shard in shards for n in range(len(shard["sizes"]))]
    spans = dict(zip(names, pairwise(accumulate(joined("sizes"), initial=0)), strict=True))
    return Stored(
        ImageFiles(home_of(paths[0]), names, entry.name, lambda n: content[slice(*spans[n])]),
        joined("labels"),
        np.array(joined("splits"), np.uint8),
        notes=(*dict.fromkeys(joined("notes")), *_shard_notes(paths)),
    )


def labelled_only(stored: Stored) -> Stored:
    files = stored.images
    assert isinstance(files, ImageFiles)
    if all(stored.labels):
        return stored
    shards = [name.rpartition(" #")[0] for name in files.names]
    useful = {shard for shard, label in zip(shards, stored.labels, strict=True) if label}
    if not useful:
        raise RobustLabError(
            f'{shards[0]} has images but no labels. It needs a column called "label".'
        )
    skipped = dict.fromkeys(
        Skipped(name, "it has no label") if shard in useful else Skipped(shard, "it has no labels")
        for name, shard, label in zip(files.names, shards, stored.labels, strict=True)
        if not label
    )
    return stored.only([at for at, label in enumerate(stored.labels) if label], tuple(skipped))


def _extract(paths: list[Path], target: IO[bytes], progress: Progress) -> list[dict[str, Any]]:
    shards, count, size = [], 0, 0
    for path in paths:
        sizes: list[int] = []
        columns: dict[str, list[Any]] = defaultdict(list)
        names: dict[str, dict[Any, str]] = {}
        for images in _images(path, columns, names):
            progress.update(f"Reading {path.name}", len(sizes))
            sizes += map(len, images)
            count, size = count + len(images), size + sum(map(len, images))
            limits.check_count(count, path.name)
            limits.check_unpacked(size, path.name)
            target.writelines(images)
        name = path.relative_to(home_of(path)).as_posix()
        shards.append({"name": name, "sizes": sizes, **_describe(path, len(sizes), columns, names)})
    if not size:
        raise RobustLabError(f"{paths[0].name} holds no images.")
    return shards


def _images(
    path: Path, columns: dict[str, list[Any]], names: dict[str, dict[Any, str]]
) -> Iterator[list[bytes]]:
    """Batch by batch. The other columns' values go into `columns`, and class names into `names`."""
    with batches_of(path) as batches:
        names |= class_names(batches.schema)
        column, others = "", []
        for batch in batches:
            if not column:
                column = _image_column(path, batch)
                others = [name for name in batch.column_names if not _is_bulky(batch[name], name)]
            for name in others:
                columns[name] += batch[name].to_pylist()
            yield [image or b"" for image in _contents(batch[column])]


def _contents(column: Array) -> list[Any]:
    from arro3.core import DataType, struct_field

    if DataType.is_struct(column.type):
        fields = [field.name for field in column.type.fields]
        column = struct_field(column, [fields.index("bytes")]) if "bytes" in fields else column
    return list(column.to_pylist())


def _is_bulky(column: Array, name: str) -> bool:
    """Images and embeddings, which are never labels."""
    is_label = label_heading({0: name}) is not None
    return not is_label and any(isinstance(v, bytes | list | dict) for v in column.to_pylist())


def _image_columns(batch: RecordBatch) -> list[str]:
    return [
        name
        for name in batch.column_names
        if any(isinstance(v, bytes) and looks_like_image(v) for v in _contents(batch[name]))
    ]


def _image_column(path: Path, batch: RecordBatch) -> str:
    found = _image_columns(batch)
    plain = [name for name in found if heading(name) in ("image", "img")]
    photos = plain or [name for name in found if not _NOT_PHOTOS.search(name.lower())] or found
    if len(photos) != 1:
        raise RobustLabError(
            f"{path.name} needs one column of images, but has {', '.join(photos) or 'none'}."
        )
    return photos[0]


def _describe(
    path: Path, count: int, columns: dict[str, list[Any]], names: dict[str, dict[Any, str]]
) -> dict[str, list[Any]]:
    """Each image's label and split, and any notes."""
    splits = [int(file_split(path))] * count
    for column in [column for column in columns if heading(column) in SPLIT_HEADINGS]:
        cells = ["" if value is None else str(value) for value in columns[column]]
        if meanings := splits_in(cells, column, path.name):
            splits = [meanings.get(cell, splits[0]) for cell in cells]
            del columns[column]
    if not (column := _label_column(path, columns, names)):
        return {"labels": [""] * count, "splits": splits, "notes": []}
    values = [_single(value, path) for value in columns[column]]
    labels = {value: "" if value is None else label_in(str(value)) for value in set(values)}
    if column in names:
        if not labels.keys() <= {None, *names[column]}:
            raise RobustLabError(f"{path.name} has labels beyond its class names.")
        labels |= names[column]
    is_plain = len(names) <= 1 and label_heading({0: column}) is not None
    notes = [] if is_plain else [f'The labels are from the column "{column}".']
    return {"labels": [labels[value] for value in values], "splits": splits, "notes": notes}


def _single(value: Any, path: Path) -> Any:
    if isinstance(value, list) and len(value) <= 1:
        return _single(value[0], path) if value else None
    if isinstance(value, list | dict):
        raise RobustLabError(f"{path.name} has several labels for an image. RobustLab needs one.")
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _label_column(
    path: Path, columns: dict[str, list[Any]], names: dict[str, dict[Any, str]]
) -> str:
    """One that is headed so, or else the only one with class names or with repeated values."""
    headings = dict(enumerate(columns))
    if (at := label_heading(headings)) is not None:
        return headings[at]
    rivals = [name for name in names if name in columns] or [
        name for name, values in columns.items() if 1 < len(set(map(str, values))) < len(values)
    ]
    if len(rivals) > 1:
        raise RobustLabError(
            f'It is unclear which column of {path.name} holds the labels. Call it "label". '
            f"It may be {' or '.join(rivals)}."
        )
    return rivals[0] if rivals else ""


def _shard_notes(paths: list[Path]) -> Iterator[str]:
    """On files that do not say that they belong together, or that more belong with them."""
    shards = defaultdict(list)
    for path in paths:
        match = _SHARD.match(path.name)
        shards[file_split(path), int(match[1]) if match else 0].append(path.name)
    for (_, total), names in shards.items():
        if len(names) < total:
            yield f"{names[0]} is one of {total:,} files, with only {len(names):,} here."
        elif len(names) > max(total, 1):
            yield f"These files are read as parts of one: {some_of(names)}."
