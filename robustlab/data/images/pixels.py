"""One source's images at one size, from an array or from thousands of files."""

import json
import math
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from robustlab import __version__
from robustlab.data import cache, limits
from robustlab.data.classes import printable
from robustlab.data.dataset import Skipped
from robustlab.data.images.colour import are_grey, least_channels, with_channels
from robustlab.data.images.decoding import decode_each
from robustlab.data.images.sizing import natural_size, resize
from robustlab.data.images.spec import Size
from robustlab.data.readers.stored import ImageFiles, Stored
from robustlab.errors import RobustLabError
from robustlab.images import Image, Images, Keys, image_keys
from robustlab.progress import Progress
from robustlab.threads import CORES, ahead

_SAMPLE = 16
_FILES_A_TASK = 1024
_PIXELS_A_TASK = 1 << 22
_THREADS = min(8, CORES)
_WORTH_CACHING_BYTES = 1 << 14
_ARRAYS = ("images.npy", "keys.npy", "sizes.npy")


@dataclass(frozen=True, slots=True)
class SourcePixels:
    """`keys` and `sizes` describe the images as stored, whatever size `images` have now.

    `failures` gives the reason for each file, by its place, that is left out. `white` is the
    highest that any file of more than 8 bits suggests. `paged` has the places of the files
    that hold further pages or frames.
    """

    images: Images
    keys: Keys
    sizes: NDArray[np.int32]
    failures: dict[int, str]
    white: float = 0
    paged: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class _Plan:
    size: Size = (8, 8)
    grey: bool = True
    pads: bool = False
    white: float = 0
    files_a_task: int = 1


def stored_keys(images: Images) -> Keys:
    """As `image_keys`, but a grey image has one key whether it has one channel or three."""
    keys = image_keys(images)
    if images.shape[3] == 3:
        for index in np.flatnonzero(are_grey(images)):
            keys[index] = image_keys(images[index : index + 1, ..., :1])[0]
    return keys


def resize_all(images: Images, size: Size, pads: bool, progress: Progress) -> Images:
    if images.shape[1:3] == size:
        return images
    resized = cache.empty_images((len(images), *size, images.shape[3]), "The dataset")
    for index, image in enumerate(images):
        if not index % 64:
            progress.update("Resizing images", index, len(images))
        resized[index] = resize(image, size, pads=pads)
    return resized


def decode_files(
    files: ImageFiles, size: Size | None, grey: bool, progress: Progress, *, pads: bool = False
) -> SourcePixels:
    """The images at `size`, or at their natural size if that is None."""
    names = xxhash.xxh3_128_hexdigest("\0".join(files.names).encode(errors="surrogatepass"))
    entry = cache.entry_for(__version__, files.root.resolve(), files.stamp, names, size, grey, pads)
    if cache.is_kept(entry) and (pixels := _load(entry)):
        return pixels
    # The size and the white depend on all the files. A sample nearly always foretells both,
    # which saves a pass; where it does not, the files are decoded again.
    sample = files.names[:: max(1, len(files.names) // _SAMPLE)]
    pixels = _decode_all(replace(files, names=sample), _Plan(), progress, "Sampling images")
    plan = None
    while plan is None or (plan.size, plan.white) != (size or _natural(pixels), pixels.white):
        wanted = size or _natural(pixels)
        area = max(int(pixels.sizes.prod(axis=1).max(initial=1)), math.prod(wanted))
        plan = _Plan(
            wanted, grey, pads, pixels.white, min(1 + _PIXELS_A_TASK // area, _FILES_A_TASK)
        )
        del pixels
        pixels = _decode_all(files, plan, progress, "Reading images")
    if pixels.images.nbytes >= _WORTH_CACHING_BYTES and cache.has_room(pixels.images.nbytes):
        with suppress(OSError):  # a full or read-only disk only costs time
            _save(entry, pixels)
    return pixels


def without_failures(stored: Stored, pixels: SourcePixels) -> Stored:
    """`stored` with only the files that could be decoded, and notes on what was left out."""
    assert isinstance(stored.images, ImageFiles)
    names, notes = stored.images.names, list(stored.notes)
    if pixels.paged:
        notes.append(
            f"Only the first page or frame is used of files that have several: "
            f"{len(pixels.paged):,}, such as {printable(names[pixels.paged[0]])}."
        )
    if not pixels.failures:
        return replace(stored, notes=tuple(notes))
    failed = tuple(Skipped(names[index], reason) for index, reason in pixels.failures.items())
    kept = stored.only([at for at in range(len(names)) if at not in pixels.failures], failed)
    notes += (
        f'No image of the class "{name}" can be read, so it is left out.'
        for name in sorted(set(stored.labels) - set(kept.labels))
    )
    return replace(kept, notes=tuple(notes))


def _natural(pixels: SourcePixels) -> Size:
    return natural_size(pixels.sizes) if len(pixels.sizes) else (8, 8)


def _decode_all(files: ImageFiles, plan: _Plan, progress: Progress, stage: str) -> SourcePixels:
    root, names, size = files.root, files.names, plan.size
    images = cache.empty_images((len(names), *size, 1), str(root))
    keys, sizes = np.empty(len(names), np.uint64), np.empty((len(names), 2), np.int32)
    failures: dict[int, str] = {}
    paged: list[int] = []
    done, highest = 0, 0.0
    with closing(_tasks(files, plan, progress)) as tasks:
        for start, task in tasks:
            progress.update(stage, start, len(names))
            batch = with_channels(task.images, 1) if plan.grey else task.images
            if batch.shape[3] > images.shape[3]:
                earlier, images = images, cache.empty_images((len(names), *size, 3), str(root))
                images[:done] = earlier[:done]
                del earlier
            place = slice(done, done + len(batch))
            images[place], keys[place], sizes[place] = batch, task.keys, task.sizes
            failures |= {start + index: reason for index, reason in task.failures.items()}
            paged += (start + index for index in task.paged)
            done, highest = place.stop, max(highest, task.white)
    progress.check()
    return SourcePixels(images[:done], keys[:done], sizes[:done], failures, highest, tuple(paged))


def _tasks(
    files: ImageFiles, plan: _Plan, progress: Progress
) -> Generator[tuple[int, SourcePixels]]:
    """In order, with only a few batches in memory at a time."""
    names, step = files.names, plan.files_a_task
    starts = range(0, len(names), step)
    batches = (replace(files, names=names[start : start + step]) for start in starts)
    calls = (partial(_decode_some, some, plan, progress) for some in batches)
    with closing(ahead(calls, _THREADS)) as decoded:
        yield from zip(starts, decoded, strict=True)


def _decode_some(files: ImageFiles, plan: _Plan, progress: Progress) -> SourcePixels:
    fitted: list[Image] = []
    sizes, resized_keys, failures, paged = [], {}, {}, []
    highest = 0.0
    for index, decoded in enumerate(decode_each(files.read, files.names, plan.white)):
        progress.check()
        if isinstance(decoded, RobustLabError):
            failures[index] = str(decoded)
            continue
        image, own_white, has_more = decoded
        if has_more:
            paged.append(index)
        highest = max(highest, own_white)
        sizes.append(image.shape[:2])
        if image.shape[:2] != plan.size:
            image = least_channels(image)
            resized_keys[len(fitted)] = image_keys(image[None])[0]
            image = resize(image, plan.size, pads=plan.pads)
        fitted.append(image)
    channels = max((image.shape[2] for image in fitted), default=1)
    images = np.empty((len(fitted), *plan.size, channels), np.uint8)
    for index, image in enumerate(fitted):
        images[index] = image
    keys = stored_keys(images)
    keys[list(resized_keys)] = list(resized_keys.values())
    if are_grey(images).all():
        images = images[..., :1]
    stored_sizes = np.array(sizes, np.int32).reshape(-1, 2)
    return SourcePixels(images, keys, stored_sizes, failures, highest, tuple(paged))


def _checksum(*arrays: NDArray[np.generic]) -> str:
    return "".join(xxhash.xxh3_64_hexdigest(array.data) for array in arrays)


def _save(entry: Path, pixels: SourcePixels) -> None:
    arrays: tuple[NDArray[Any], ...] = pixels.images, pixels.keys, pixels.sizes
    with cache.filling(entry) as folder:
        for name, array in zip(_ARRAYS, arrays, strict=True):
            np.save(folder / name, array)
        facts = list(pixels.failures.items()), pixels.white, pixels.paged, _checksum(*arrays)
        (folder / "facts.json").write_text(json.dumps(facts))


def _mapped_if_large(path: Path) -> NDArray[Any]:
    return np.asarray(np.load(path, "r" if path.stat().st_size > limits.MOST_HELD else None))


def _load(entry: Path) -> SourcePixels | None:
    with suppress(OSError, ValueError, EOFError):
        failures, white, paged, checksum = json.loads((entry / "facts.json").read_text())
        images, keys, sizes = (_mapped_if_large(entry / name) for name in _ARRAYS)
        if _checksum(images, keys, sizes) == checksum:
            return SourcePixels(images, keys, sizes, dict(failures), white, tuple(paged))
    cache.discard(entry)
    return None
