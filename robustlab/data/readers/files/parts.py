"""What every reader of a dataset file returns, and how the parts become one array."""

import bz2
import gzip
import lzma
import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tarfile import TarError
from typing import IO, cast
from zipfile import BadZipFile

import numpy as np

from robustlab.data import limits
from robustlab.data.classes import class_name
from robustlab.data.images.colour import opaque
from robustlab.data.images.depth import Numbers, pixel_range, to_bytes
from robustlab.data.readers.stored import UNSPLIT, ImageArray, Positions
from robustlab.errors import Cancelled, RobustLabError
from robustlab.images import Images
from robustlab.progress import Progress

CHUNK_VALUES = 1 << 20

_BAD_BYTES = (
    *(OSError, EOFError, ValueError, RuntimeError),
    *(BadZipFile, TarError, zlib.error, lzma.LZMAError),
)
_PACKERS: dict[bytes, Callable[[Path], object]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


@dataclass(frozen=True, slots=True)
class Part:
    """Images of one `shape`, (N, ...), in any numeric type, which `chunks` yields in order.

    Nothing is allocated on the word of `shape`: memory grows only as real data arrives.
    `splits` is one value for all, or one for each image.
    """

    name: str
    shape: tuple[int, ...]
    chunks: Callable[[], Iterable[Numbers]]
    labels: Sequence[str] | None
    splits: int | Sequence[int] = UNSPLIT
    notes: tuple[str, ...] = ()
    saved: bool = False
    unsized: bool = False
    sources: Sequence[str] = ()
    photos: Sequence[int] = ()
    class_order: Sequence[str] = ()
    is_compacted: bool = False
    """Each chunk then has the least type that holds it, which says nothing of the others."""


@dataclass(frozen=True, slots=True)
class Reader:
    """`accepts` judges a file by its first unpacked bytes. `finish` sees a whole set's parts."""

    name: str
    accepts: Callable[[Path, bytes], bool]
    read: Callable[[Path, Progress], list[Part]]
    label_hint: str = ""
    """Says where the labels should have been."""
    finish: Callable[[list[Part]], list[Part]] = list
    unmarked_is_training: bool = False


@contextmanager
def reading(name: object, *also: type[Exception]) -> Iterator[None]:
    """Turns the many ways in which libraries report bad bytes into one message."""
    try:
        yield
    except RobustLabError, Cancelled, MemoryError:
        raise
    except _BAD_BYTES + also as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise RobustLabError(f"Cannot read {name}: {cause}.") from error


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, through gzip, bzip2 or xz if its first bytes say so."""
    with reading(path.name):
        with path.open("rb") as file:
            magic = file.read(6)
        packer = next((how for start, how in _PACKERS.items() if magic.startswith(start)), None)
        with cast(IO[bytes], packer(path)) if packer else path.open("rb") as stream:
            yield stream


def stream_rows(
    stream: IO[bytes], shape: tuple[int, ...], dtype: np.dtype[np.generic]
) -> Iterator[Numbers]:
    """An array of `shape` from raw bytes, a few rows at a time."""
    step = rows_a_chunk(shape)
    for start in range(0, shape[0], step):
        size = min(step, shape[0] - start) * math.prod(shape[1:]) * dtype.itemsize
        data = bytearray()
        while len(data) < size:
            if not (more := stream.read(min(size - len(data), CHUNK_VALUES))):
                raise EOFError(f"its header promises {shape[0]:,} entries")
            data += more
        yield np.frombuffer(data, dtype).reshape(-1, *shape[1:])


def rows_a_chunk(shape: tuple[int, ...]) -> int:
    return max(1, CHUNK_VALUES // max(1, math.prod(shape[1:])))


def compact(values: Numbers) -> Callable[[], Numbers]:
    """Gives `values` back. Pixels take few values, so a table waits in a byte or two for each."""
    small = values.clip(0, 255).astype(np.uint8)
    if np.array_equal(small, values):
        return lambda: small
    levels = np.unique(values)
    if len(levels) > 1 << 16:
        return lambda: values
    codes = levels.searchsorted(values).astype(np.min_scalar_type(len(levels) - 1))
    return lambda: levels[codes]


def square_shape(values: int) -> tuple[int, ...] | None:
    """The shape of a square image with so many values, grey or in colour."""
    for channels in 1, 3:
        side = math.isqrt(values // channels)
        if side >= 3 and side * side * channels == values:
            return side, side, channels
    return None


def label_names(values: Numbers, name: str, classes: Sequence[str] = ()) -> list[str]:
    """Class names from indices, names, a column of either, or one-hot rows."""
    if values.ndim == 2 and values.shape[1] > 1 and values.dtype.kind in "biuf":
        if not np.allclose(values.sum(axis=1), 1, atol=0.01):
            raise RobustLabError(f"{name} has several labels for an image. RobustLab needs one.")
        values = values.argmax(axis=1)
    if values.ndim == 0 or values.size != len(values):
        raise RobustLabError(f"The labels in {name} have shape {values.shape}, not one per image.")
    distinct, places = np.unique(values.ravel(), return_inverse=True)
    if (
        values.dtype.kind == "f"
        and not (np.isfinite(distinct) & (distinct == distinct.round())).all()
    ):
        raise RobustLabError(f"The labels in {name} are not all whole numbers or names.")
    if classes and values.dtype.kind in "iuf":
        if len(distinct) and not 0 <= distinct[0] <= distinct[-1] < len(classes):
            raise RobustLabError(f"{name} has labels beyond its {len(classes)} class names.")
        names = [classes[int(value)] for value in distinct]
    else:
        names = [class_name(value) for value in distinct.tolist()]
    return [names[place] for place in places.tolist()]


def join_images(parts: list[Part], progress: Progress) -> tuple[ImageArray, list[str]]:
    """All the parts' images, with their range decided once. Also says what was decided."""
    total = sum(part.shape[0] for part in parts)
    for part in parts:
        _check(part, parts[0], total)
    black, white = (0, 255) if parts[0].saved else _range(parts, progress)
    data, done = bytearray(), 0
    for part in parts:
        for chunk in part.chunks():
            progress.update("Reading images", done, total)
            data += np.ascontiguousarray(to_bytes(chunk, black, white)).data
            done += len(chunk)
    images = _as_images(np.frombuffer(data, np.uint8).reshape(total, *parts[0].shape[1:]))
    starts = np.cumsum([0, *(part.shape[0] for part in parts[:-1])]).tolist()
    names = Positions(tuple(part.name for part in parts), tuple(starts))
    note = f"Pixel values from {black:g} to {white:g} are scaled to 0-255."
    return ImageArray(images, names), [] if (black, white) == (0, 255) else [note]


def _check(part: Part, first: Part, total: int) -> None:
    shape = part.shape
    if not total:
        raise RobustLabError(f"{part.name} holds no images.")
    if not (
        (len(shape) == 2 and square_shape(shape[1]))
        or (len(shape) == 3 and min(shape[1:]) > 0)
        or (len(shape) == 4 and min(shape[1:]) > 0 and min(shape[1], shape[3]) <= 4)
    ):
        raise RobustLabError(
            f"{part.name} has shape {shape}, which is not a stack of images. Expected "
            "(N, height, width), (N, height, width, channels) or rows of square images."
        )
    if shape[1:] != first.shape[1:]:
        raise RobustLabError(
            f"The images in {part.name} have shape {shape[1:]}, but those in {first.name} have "
            f"{first.shape[1:]}."
        )
    limits.check_memory((total, *shape[1:]), part.name, resizable=False)
    if part.labels is not None and len(part.labels) != shape[0]:
        raise RobustLabError(
            f"{part.name} has {shape[0]:,} images but {len(part.labels):,} labels."
        )


def _range(parts: list[Part], progress: Progress) -> tuple[float, float]:
    low, high = math.inf, -math.inf
    for part in parts:
        for chunk in part.chunks():
            progress.update("Finding the range of the pixels")
            if chunk.dtype.kind not in "biuf" or not np.isfinite(chunk).all():
                raise RobustLabError(f"{part.name} has pixels that are missing or not numbers.")
            low, high = min(low, float(chunk.min())), max(high, float(chunk.max()))
            if chunk.dtype == np.uint8 and high > 16 and not part.is_compacted:
                break  # the rest of this part cannot change the range
    if not math.isfinite(high - low):
        raise RobustLabError(f"The values in {parts[0].name} are too large to be pixels.")
    return pixel_range(low, high)


def _as_images(array: Images) -> Images:
    if array.ndim == 2:
        array = _from_rows(array)
    elif array.ndim == 3:
        array = array[..., None]
    elif array.shape[3] > 4:
        array = array.transpose(0, 2, 3, 1)
    if array.shape[3] in (2, 4):
        return np.stack([opaque(image) for image in array])
    return np.ascontiguousarray(array)


def _from_rows(rows: Images) -> Images:
    """Colour comes as three planes or pixel by pixel; the right reading is the smoother one."""
    shape = square_shape(rows.shape[1])
    assert shape
    interleaved = rows.reshape(-1, *shape)
    planes = rows.reshape(-1, shape[2], *shape[:2]).transpose(0, 2, 3, 1)

    def roughness(images: Images) -> int:
        sample = images[:: max(1, len(images) // 200)].astype(np.int16)
        return sum(int(np.abs(np.diff(sample, axis=axis)).sum()) for axis in (1, 2))

    return min(interleaved, planes, key=roughness)
