"""Files of named arrays: NumPy's .npz and .npy, and HDF5."""

import math
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np

from robustlab.data import limits
from robustlab.data.classes import class_name
from robustlab.data.depth import Numbers
from robustlab.data.readers.parts import (
    Part,
    Reader,
    label_names,
    reading,
    rows_a_chunk,
    stream_rows,
    unpacked,
)
from robustlab.data.readers.siblings import file_split, neighbours, set_name
from robustlab.data.stored import SPLIT_WORD, UNSPLIT, split_named
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

_IMAGE_WORDS = {"x", "images", "image", "imgs", "img", "data", "features", "pixels"}
_LABEL_WORDS = {"y", "labels", "label", "target", "targets"}
_CLASS_KEYS = ("classes", "class_names", "label_names", "target_names", "list_classes")
_MOST_LABEL_BYTES = 1 << 30
_MOST_SOURCES = 255
_HINT = "Store them beside the images as y, y_train or train_labels."


@dataclass(frozen=True, slots=True)
class _Array:
    shape: tuple[int, ...]
    dtype: np.dtype[np.generic]
    chunks: Callable[[], Iterator[Numbers]]

    def load(self, name: str) -> Numbers:
        if not self.shape or math.prod(self.shape) * self.dtype.itemsize > _MOST_LABEL_BYTES:
            raise RobustLabError(f"{name} has shape {self.shape}, which cannot be labels.")
        limits.check_count(self.shape[0], name)
        return np.concatenate([np.empty((0, *self.shape[1:]), self.dtype), *self.chunks()])


def _role(key: str) -> str:
    words = set(re.findall(r"[a-z]+", SPLIT_WORD.sub(" ", key.lower())))
    if key in _CLASS_KEYS:
        return "classes"
    if words & _LABEL_WORDS or key == "arr_1":
        return "labels"
    return "images" if words & _IMAGE_WORDS or not words or key == "arr_0" else "other"


def _parts(path: Path, arrays: dict[str, _Array]) -> list[Part]:
    """Pairs images with labels by the split in their names: `x_train`, `train/data` and so on."""

    def find(role: str, split: int) -> list[str]:
        return [key for key in arrays if (_role(key), split_named(key)) == (role, split)]

    def texts(key: str) -> list[str]:
        values = arrays[key].load(f"{key} in {path.name}").ravel().tolist()
        return [value if isinstance(value, str) else class_name(value) for value in values]

    classes = next((texts(key) for key in _CLASS_KEYS if key in arrays), [])
    parts = []
    for split in sorted({split_named(key) for key in arrays}):
        stacks = [key for key in find("images", split) if len(arrays[key].shape) >= 2]
        if not stacks:
            continue
        key = max(stacks, key=lambda key: len(arrays[key].shape))
        name = path.name if split == UNSPLIT else f"{path.name}:{key}"
        labels = None
        if found := find("labels", split):
            if len(found) > 1:
                raise RobustLabError(f"{path.name} has several sets of labels: {', '.join(found)}.")
            labels = label_names(arrays[found[0]].load(name), name, classes)
        split = file_split(path) if split == UNSPLIT else split
        parts.append(Part(name, arrays[key].shape, arrays[key].chunks, labels, split))
    if not parts:
        raise RobustLabError(
            f"{path.name} has no images under a known name. Expected x and y, x_train and y_train, "
            f"or train_images and train_labels; found {', '.join(arrays) or 'nothing'}."
        )
    if len(parts) > 1 or "split" not in arrays:
        return parts
    images, splits = parts[0], texts("split")
    sources = texts("source") if "source" in arrays else []
    codes = {name: split_named(name) for name in set(splits)}
    if len(splits) != images.shape[0] or UNSPLIT in codes.values():
        raise RobustLabError(
            f"In {path.name}, split must say train, validation or test for each image."
        )
    if len(sources) != len(splits) or len(set(sources)) > _MOST_SOURCES:
        sources = []
    saved = "x" in arrays and arrays["x"].dtype == np.uint8 and {"train", "test"} <= set(codes)
    return [replace(images, splits=[codes[name] for name in splits], saved=saved, sources=sources)]


def _npy(name: str, opened: Callable[[], AbstractContextManager[IO[bytes]]]) -> _Array:
    def header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[np.generic]]:
        try:
            if np.lib.format.read_magic(stream) == (1, 0):
                return np.lib.format.read_array_header_1_0(stream)
            return np.lib.format.read_array_header_2_0(stream)
        except (TokenError, SyntaxError, TypeError) as error:
            raise ValueError("its header makes no sense") from error

    def chunks() -> Iterator[Numbers]:
        if dtype.hasobject:
            raise RobustLabError(
                f"{name} holds pickled Python objects, which could run code. "
                "Save it as plain numbers or text, for example with astype(str)."
            )
        with opened() as stream:
            header(stream)
            if by_column:
                yield np.concatenate(list(stream_rows(stream, shape[::-1], dtype))).T
            else:
                yield from stream_rows(stream, shape, dtype)

    with opened() as stream:
        shape, by_column, dtype = header(stream)
        if min(shape, default=0) < 0:
            raise ValueError("its header makes no sense")
    return _Array(shape, dtype, chunks)


def _read_npz(path: Path, progress: Progress) -> list[Part]:
    @contextmanager
    def member(name: str) -> Iterator[IO[bytes]]:
        with reading(path.name), zipfile.ZipFile(path) as archive, archive.open(name) as stream:
            yield stream

    with reading(path.name), zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
    arrays = {name[:-4]: _npy(f"{name} in {path.name}", partial(member, name)) for name in names}
    return _parts(path, arrays)


def _read_npy(path: Path, progress: Progress) -> list[Part]:
    """As with IDX, a labels file is read with its images."""
    if _role(path.stem) == "labels":
        return []
    arrays = {"x": _npy(path.name, partial(unpacked, path))}
    for other in neighbours(path):
        alike = (set_name(other), file_split(other)) == (set_name(path), file_split(path))
        if alike and other.suffix == path.suffix and _role(other.stem) == "labels":
            arrays["y"] = _npy(other.name, partial(unpacked, other))
    return _parts(path, arrays)


def _read_hdf5(path: Path, progress: Progress) -> list[Part]:
    import h5py

    @contextmanager
    def opened() -> Iterator[h5py.File]:
        with reading(path.name), h5py.File(path, "r", locking=False) as file:
            try:
                yield file
            except (KeyError, TypeError) as error:  # how h5py reports a damaged array
                raise ValueError(*error.args) from error

    def chunks(key: str) -> Iterator[Numbers]:
        with opened() as file:
            array = file[key]
            step = rows_a_chunk(array.shape)
            for start in range(0, len(array), step):
                yield array[start : start + step]

    def note(key: str, item: object) -> None:
        # External and virtual arrays would read other files than the one that was opened.
        if isinstance(item, h5py.Dataset) and item.shape and not (item.external or item.is_virtual):
            arrays[key] = _Array(item.shape, item.dtype, partial(chunks, key))

    arrays: dict[str, _Array] = {}
    with opened() as file:
        if "model_weights" in file:
            raise RobustLabError(f"{path.name} is a Keras model, not a dataset.")
        file.visititems(note)
    return _parts(path, arrays)


def _is_npz(path: Path, head: bytes) -> bool:
    """A zip whose first member is an array at its top level."""
    member = head[30 : 30 + int.from_bytes(head[26:28], "little")]
    return head.startswith(b"PK\3\4") and member.endswith(b".npy") and b"/" not in member


NPZ = Reader("NumPy .npz", _is_npz, _read_npz, _HINT)
NPY = Reader(
    "NumPy .npy",
    lambda path, head: head.startswith(b"\x93NUMPY"),
    _read_npy,
    "Put y.npy or labels.npy beside it.",
)
HDF5 = Reader("HDF5", lambda path, head: head.startswith(b"\x89HDF\r\n\x1a\n"), _read_hdf5, _HINT)
