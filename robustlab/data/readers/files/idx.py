"""IDX, the format of MNIST, Fashion-MNIST and EMNIST: one file of images and one of labels."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from robustlab.data import limits
from robustlab.data.images.depth import Numbers
from robustlab.data.readers.files.parts import Part, Reader, label_names, stream_rows, unpacked
from robustlab.data.readers.files.siblings import file_split, neighbours, set_name
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def _has_magic(head: bytes) -> bool:
    return len(head) >= 4 and head[:2] == b"\0\0" and head[2] in _TYPES and 1 <= head[3] <= 4


def _header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[np.generic]]:
    magic = stream.read(4)
    if not _has_magic(magic) or len(sizes := stream.read(4 * magic[3])) < 4 * magic[3]:
        raise EOFError("its header is incomplete")
    return struct.unpack(f">{magic[3]}I", sizes), np.dtype(_TYPES[magic[2]])


def _shape(path: Path) -> tuple[int, ...]:
    with unpacked(path) as stream:
        return _header(stream)[0]


def _rows(path: Path) -> Iterator[Numbers]:
    with unpacked(path) as stream:
        yield from stream_rows(stream, *_header(stream))
        if stream.read(1):  # reaching the end is also what checks a packed file's checksum
            raise ValueError("it is longer than its header says")


def _read(path: Path, progress: Progress) -> list[Part]:
    """A labels file gives no part of its own: it is read with its images."""
    shape = _shape(path)
    if len(shape) == 1:
        return []
    if "emnist" not in path.name.lower() or len(shape) != 3:
        return [Part(path.name, shape, lambda: _rows(path), _labels(path), file_split(path))]
    return [
        Part(
            path.name,
            (shape[0], shape[2], shape[1]),
            lambda: (chunk.swapaxes(1, 2) for chunk in _rows(path)),
            _labels(path),
            file_split(path),
            ("EMNIST stores its images transposed; they are set upright.",),
        )
    ]


def _labels(images: Path) -> list[str] | None:
    for path in neighbours(images):
        if (set_name(path), file_split(path)) != (set_name(images), file_split(images)):
            continue
        with unpacked(path) as stream:
            if not _has_magic(stream.read(4)) or len(shape := _shape(path)) != 1:
                continue
        limits.check_count(shape[0], path.name)
        if not shape[0]:
            raise RobustLabError(f"{path.name} holds no labels.")
        characters = _characters(images)
        labels = label_names(np.concatenate(list(_rows(path))), path.name)
        return [characters.get(label, label) for label in labels]
    return None


def _characters(images: Path) -> dict[str, str]:
    """EMNIST's mapping file gives each label's character code."""
    mapping = images.with_name(f"{set_name(images)}-mapping.txt")
    if not mapping.is_file():
        return {}
    with unpacked(mapping) as stream:
        pairs = re.findall(rb"(?m)^(\d+) (\d{2,3})\b", stream.read(1 << 16))
    return {label.decode(): chr(int(code)) for label, code in pairs}


IDX = Reader(
    "IDX", lambda path, head: _has_magic(head), _read, "Put its labels file in the same folder."
)
