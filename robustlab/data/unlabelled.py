"""Reading images that have no labels: to describe them, or to predict their classes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from robustlab.data import limits
from robustlab.data.classes import printable
from robustlab.data.dataset import Skipped
from robustlab.data.images.colour import least_channels
from robustlab.data.images.decoding import decode, file_bytes
from robustlab.data.images.matching import fit, match_spec
from robustlab.data.images.pixels import decode_files
from robustlab.data.images.sizing import describe_sizes, reduced
from robustlab.data.images.spec import ImageSpec
from robustlab.data.readers.archives import is_archive, unpack
from robustlab.data.readers.files.parts import Part, Reader, join_images
from robustlab.data.readers.files.registry import (
    EMBEDDED,
    find_set,
    head_of,
    read_image_files,
    read_parts,
    reader_for,
)
from robustlab.data.readers.listing import existing_path, is_image, list_folder
from robustlab.data.readers.stored import ImageFiles
from robustlab.data.request import DataRequest
from robustlab.data.saving import SAVED_MARK
from robustlab.errors import RobustLabError
from robustlab.images import Image, Images, Photos
from robustlab.progress import Progress

Unlabelled = tuple[list[str], Photos, tuple[Skipped, ...]]

_PIECE_BYTES = 50_000_000


@dataclass(frozen=True, slots=True)
class _Target:
    spec: ImageSpec
    side: int | None
    most: int | None


def read_unlabelled(
    path: str | Path,
    spec: ImageSpec,
    progress: Progress,
    side: int | None = None,
    most: int | None = None,
) -> Unlabelled:
    """Names, images matched to `spec`, and skipped files, in input order.

    A dataset file is read without its siblings. With `side`, photos keep their own shapes instead,
    with a shorter side of at most that. Of more than `most` image files, a random so many are read.
    """
    names: list[str] = []
    pieces, skipped, size = list[Photos](), list[Skipped](), 0
    for some, photos, unread in stream_unlabelled(path, spec, progress, side, most):
        if pieces and size > limits.MOST_MEMORY:
            raise RobustLabError(
                f"Only {len(names):,} of these photos fit in memory. Give fewer at once."
            )
        names += some
        skipped += unread
        pieces.append(photos)
        size += sum(photo.nbytes for photo in photos)
    if len(pieces) == 1:
        return names, pieces[0], tuple(skipped)
    images = [photo for photos in pieces for photo in photos]
    return names, images if side else np.array(images), tuple(skipped)


def stream_unlabelled(
    path: str | Path,
    spec: ImageSpec,
    progress: Progress,
    side: int | None = None,
    most: int | None = None,
) -> Iterator[Unlabelled]:
    """The same in pieces, none without images, so that any number of files can be gone through."""
    target = _Target(spec, side, most)
    path = existing_path(path)
    if path.is_dir():
        return _from_folder(path, str(path), target, progress)
    if not is_image(path):
        if reader := reader_for(path):
            return _from_dataset_file(path, reader, target, progress, alone=True)
        if is_archive(head_of(path)):
            return _from_folder(unpack([path], progress), str(path), target, progress)
    try:
        return iter([([printable(path.name)], _matched(file_bytes(str(path)), target)[None], ())])
    except RobustLabError as error:
        raise RobustLabError(f"Cannot read {path}: {error}.") from error


def describe_unlabelled(
    files: ImageFiles, request: DataRequest, progress: Progress
) -> tuple[str, tuple[Skipped, ...]]:
    """A sentence on images that have no classes, and the files that cannot be read."""
    pixels = decode_files(files, request.size, request.colour == "grey", progress)
    skipped = tuple(Skipped(printable(files.names[at]), why) for at, why in pixels.failures.items())
    count, height, width, channels = pixels.images.shape
    if not count:
        return "No file can be read as an image.", skipped
    mode = "colour" if channels == 3 or request.colour == "colour" else "grey"
    return (
        f"{count:,} image{'s' * (count != 1)} of {describe_sizes(pixels.sizes)}, "
        f"which would be used at {width}×{height} in {mode}."
    ), skipped


def _from_folder(
    folder: Path, name: str, target: _Target, progress: Progress
) -> Iterator[Unlabelled]:
    listing = list_folder(folder, progress)
    if listing.top.has_images:
        files = listing.select(listing.top.all_files())
        return _from_image_files(files, target, progress, listing.unreadable)
    if found := find_set(folder, name, listing.top.all_files(), progress):
        path, reader, _ = found
        return _from_dataset_file(path, reader, target, progress, alone=False)
    raise RobustLabError(f"There are no images in {name}.")


def _from_dataset_file(
    path: Path, reader: Reader, target: _Target, progress: Progress, *, alone: bool
) -> Iterator[Unlabelled]:
    if reader is not EMBEDDED:
        parts = read_parts(path, reader, progress, alone=alone)
        return iter([_from_parts(parts, target, progress)])
    files = read_image_files(path, progress, alone=alone).images
    assert isinstance(files, ImageFiles)
    return _from_image_files(files, target, progress)


def _from_image_files(
    files: ImageFiles, target: _Target, progress: Progress, unreadable: tuple[Skipped, ...] = ()
) -> Iterator[Unlabelled]:
    chosen = np.sort(np.random.default_rng(0).permutation(len(files.names))[: target.most])
    images: list[Image] = []
    names: list[str] = []
    skipped, size = list(unreadable), 0

    def piece() -> Unlabelled:
        return names, images if target.side else np.array(images), tuple(skipped)

    for index, name in enumerate(files.names[at] for at in chosen):
        if not index % 16:
            progress.update("Reading images", index, len(chosen))
        progress.check()
        try:
            image = _matched(files.read(name), target)
        except RobustLabError as error:
            skipped.append(Skipped(printable(name), str(error)))
            continue
        if size > _PIECE_BYTES:
            yield piece()
            names, images, skipped, size = [], [], [], 0
        names.append(printable(name))
        images.append(image)
        size += image.nbytes
    if not names:
        raise RobustLabError(
            f"No file in {files.root} can be read as an image. "
            f"The first is {skipped[0].path}: {skipped[0].reason}."
        )
    yield piece()


def _matched(data: bytes, target: _Target) -> Image:
    spec = target.spec
    image = least_channels(decode(data, spec.white)[0])
    if target.side:
        return reduced(image, target.side, spec.shape[2])
    if image.shape[:2] == spec.shape[:2] and SAVED_MARK in data[:128]:
        return fit(image, spec)
    return match_spec(image, spec)


def _from_parts(parts: list[Part], target: _Target, progress: Progress) -> Unlabelled:
    spec = target.spec
    array, _ = join_images([_as_stack(part, spec) for part in parts], progress)
    stored = array.pixels
    names = [array.names[index] for index in range(len(stored))]
    if target.side:
        return names, [reduced(image, target.side, spec.shape[2]) for image in stored], ()
    if stored.shape[1:] == spec.shape:
        return names, stored, ()
    match = fit if stored.shape[1:3] == spec.shape[:2] else match_spec
    images = _room_for(len(stored), spec)
    for index, image in enumerate(stored):
        if not index % 64:
            progress.update("Matching images", index, len(stored))
        images[index] = match(image, spec)
    return names, images, ()


def _as_stack(part: Part, spec: ImageSpec) -> Part:
    """An array of one image is not a stack of its rows."""
    shape = part.shape
    if shape != spec.shape[:2] and not (len(shape) == 3 and shape[2] in (1, 3, 4)):
        return replace(part, labels=None)
    return Part(part.name, (1, *shape), lambda: [np.concatenate([*part.chunks()])[None]], None)


def _room_for(count: int, spec: ImageSpec) -> Images:
    limits.check_memory((count, *spec.shape), "The input", resizable=False)
    return np.empty((count, *spec.shape), np.uint8)
