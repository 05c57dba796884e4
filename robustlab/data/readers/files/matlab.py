"""MATLAB's .mat files, such as SVHN's."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from robustlab.data import limits
from robustlab.data.images.depth import Numbers
from robustlab.data.readers.files.array_names import LABEL_HINT, in_memory, named_parts, role_of
from robustlab.data.readers.files.parts import Part, Reader, reading, square_shape
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

_Shapes = dict[str, tuple[int, ...]]

_HEADER = 128
_SCIPY = re.compile(rb"Platform: (posix|nt)")
_VALUE_BYTES = {"double": 8, "single": 4, "logical": 1} | {
    f"{sign}int{bits}": bits // 8 for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_SVHN_SHAPE = (32, 32, 3)
_SVHN_LABELS = set(map(str, range(1, 11)))


def _shapes(path: Path) -> _Shapes:
    """Of the numeric arrays, once it is known that they fit in memory."""
    import h5py
    from scipy.io import matlab

    if h5py.is_hdf5(path):  # version 7.3
        with h5py.File(path, "r", locking=False) as file:
            found = [
                (key, item.shape[::-1], item.dtype.itemsize)
                for key in file
                if isinstance(file.get(key, getlink=True), h5py.HardLink)
                if isinstance(item := file[key], h5py.Dataset) and item.dtype.kind in "biuf"
                if not (item.external or item.is_virtual)
            ]
    else:
        _check_length(path)
        listed = matlab.whosmat(path)
        found = [
            (k, shape, _VALUE_BYTES[kind]) for k, shape, kind in listed if kind in _VALUE_BYTES
        ]
    size = sum(math.prod(shape) * each for _, shape, each in found)
    limits.check_memory((1, size), path.name, resizable=False)
    return {key: shape for key, shape, _ in found}


def _check_length(path: Path) -> None:
    """SciPy lists the arrays before a cut as if they were all."""
    with path.open("rb") as file:
        is_little = file.read(_HEADER).endswith(b"IM")
        while len(tag := file.read(8)) == 8:
            file.seek(int.from_bytes(tag[4:], "little" if is_little else "big"), 1)
        if tag or not _HEADER < file.tell() <= path.stat().st_size:
            raise EOFError("its end is missing")


def _values(path: Path) -> dict[str, Numbers]:
    import h5py
    from scipy.io import matlab

    keys = list(_shapes(path))
    if h5py.is_hdf5(path):
        with h5py.File(path, "r", locking=False) as file:
            return {key: file[key][()].T for key in keys}
    content = matlab.loadmat(path, variable_names=keys)
    return {key: content[key] for key in keys}


def _images_first(images: Numbers, counts: set[int]) -> Numbers:
    """MATLAB counts images along the last axis, but files written from Python along the first."""
    first, last = images.shape[0] in counts, images.shape[-1] in counts
    if first == last:
        shape = images.shape
        last = shape[2] <= 4 if images.ndim == 4 else images.ndim == 3 and shape[0] == shape[1]
    return np.moveaxis(images, -1, 0) if last else images


def _read(path: Path, progress: Progress) -> list[Part]:
    with reading(path.name, Exception):
        values = _values(path)
        with path.open("rb") as file:
            is_from_python = _SCIPY.search(file.read(_HEADER)) is not None
    labels = [array for key, array in values.items() if role_of(key) == "labels"]
    counts = {max(array.shape, default=0) for array in labels}
    notes: tuple[str, ...] = ()
    for key in [key for key, array in values.items() if _is_stack(key, array.shape)]:
        images = values[key] = _images_first(values[key], counts)
        if images.ndim == 2 and (shape := square_shape(images.shape[1])):
            order = (
                "row by row, as in Python" if is_from_python else "column by column, as in MATLAB"
            )
            notes = (f"The pixels are taken to be listed {order}; if not, images are transposed.",)
            if not is_from_python:
                values[key] = images.reshape(-1, *shape[::-1]).transpose(0, 3, 2, 1)
    parts = named_parts(path, {key: in_memory(array) for key, array in values.items()})
    if set(values) == {"X", "y"} and _is_svhn(parts[0]) and not notes:
        digits = ["0" if label == "10" else label for label in parts[0].labels or ()]
        note = "As in SVHN, the label 10 is read as the digit 0."
        return [replace(parts[0], labels=digits, notes=(note,))]
    return [replace(part, notes=notes) for part in parts]


def _is_svhn(part: Part) -> bool:
    return part.shape[1:] == _SVHN_SHAPE and {"10"} <= {*(part.labels or ())} <= _SVHN_LABELS


def _is_stack(key: str, shape: tuple[int, ...]) -> bool:
    return role_of(key) == "images" and len(shape) >= 2 and min(shape[:2]) > 1


def _accepts(path: Path, head: bytes) -> bool:
    """Many datasets keep only annotations in .mat files. A damaged one must be heard of."""
    if not head.startswith(b"MATLAB "):
        return False
    try:
        with reading(path.name, Exception):
            return any(_is_stack(key, shape) for key, shape in _shapes(path).items())
    except RobustLabError:
        return True


MATLAB = Reader("MATLAB", _accepts, _read, LABEL_HINT)
