"""Files of named arrays: NumPy's .npz and .npy, and HDF5."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np

from robustlab.data.images.depth import Numbers
from robustlab.data.readers.files.array_names import (
    LABEL_HINT,
    Array,
    in_memory,
    named_parts,
    role_of,
)
from robustlab.data.readers.files.parts import (
    Part,
    Reader,
    reading,
    rows_a_chunk,
    stream_rows,
    unpacked,
)
from robustlab.data.readers.files.siblings import file_split, neighbours, set_name
from robustlab.data.readers.stored import UNSPLIT, split_named
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

SEVERITIES = (1, 2, 3, 4, 5)
_UNNAMED = "arr_0"


def _npy(name: str, opened: Callable[[], AbstractContextManager[IO[bytes]]]) -> Array:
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
    return Array(shape, dtype, chunks)


def _numpy_arrays(path: Path) -> dict[str, Array]:
    @contextmanager
    def member(name: str) -> Iterator[IO[bytes]]:
        with reading(path.name), zipfile.ZipFile(path) as archive, archive.open(name) as stream:
            yield stream

    with reading(path.name):
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                return {_UNNAMED: _npy(path.name, partial(unpacked, path))}
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name.endswith(".npy")]
    return {name[:-4]: _npy(f"{name} in {path.name}", partial(member, name)) for name in names}


def _read_numpy(path: Path, progress: Progress) -> list[Part]:
    """A lone array goes by its file's name. As with IDX, a labels file is read with its images."""
    arrays = _numpy_arrays(path)
    if list(arrays) != [_UNNAMED]:
        return named_parts(path, arrays)
    if role_of(path.stem) == "labels":
        return []
    for other in neighbours(path):
        if other.suffix != path.suffix or role_of(other.stem) != "labels":
            continue
        alike = (set_name(other), file_split(other)) == (set_name(path), file_split(path))
        if alike and (labels := _numpy_arrays(other).get(_UNNAMED)):
            return named_parts(path, arrays | {"y": labels})
    if shared := shared_labels_of(path):
        return _with_shared_labels(path, arrays[_UNNAMED], shared)
    return named_parts(path, arrays)


def shared_labels_of(path: Path) -> Path | None:
    """As in CIFAR-10-C, one labels.npy may serve every array in its folder."""
    labels = path.with_name("labels.npy")
    is_served = path.suffix == ".npy" and role_of(path.stem) != "labels"
    return labels if is_served and split_named(path.name) == UNSPLIT and labels.is_file() else None


def stacked_severities(count: int, labels: Numbers) -> bool:
    """Whether `count` images are one set at each severity, with its labels once or for each."""
    size, rest = divmod(count, len(SEVERITIES))
    if rest or not size or len(labels) not in (size, count):
        return False
    return bool((labels.reshape(-1, size, *labels.shape[1:]) == labels[:size]).all())


def _with_shared_labels(path: Path, images: Array, file: Path) -> list[Part]:
    labels = next(iter(_numpy_arrays(file).values())).load(file.name)
    if not images.shape or not stacked_severities(count := images.shape[0], labels):
        return named_parts(path, {_UNNAMED: images, "y": in_memory(labels)})
    photos = np.arange(count) % (count // len(SEVERITIES))
    (part,) = named_parts(path, {_UNNAMED: images, "y": in_memory(labels[photos])})
    return [replace(part, photos=photos.tolist())]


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
            arrays[key] = Array(item.shape, item.dtype, partial(chunks, key))

    arrays: dict[str, Array] = {}
    with opened() as file:
        if "model_weights" in file:
            raise RobustLabError(f"{path.name} is a Keras model, not a dataset.")
        file.visititems(note)
    return named_parts(path, arrays)


def _is_npz(path: Path, head: bytes) -> bool:
    """A zip whose first member is an array at its top level."""
    member = head[30 : 30 + int.from_bytes(head[26:28], "little")]
    return head.startswith(b"PK\3\4") and member.endswith(b".npy") and b"/" not in member


NPZ = Reader("NumPy .npz", _is_npz, _read_numpy, LABEL_HINT)
NPY = Reader(
    "NumPy .npy",
    lambda path, head: head.startswith(b"\x93NUMPY"),
    _read_numpy,
    "Put y.npy or labels.npy beside it.",
)
HDF5 = Reader(
    "HDF5", lambda path, head: head.startswith(b"\x89HDF\r\n\x1a\n"), _read_hdf5, LABEL_HINT
)
