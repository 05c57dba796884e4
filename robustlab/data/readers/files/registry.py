"""The registry of dataset file formats, and reading all the files of one set."""

import filecmp
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from robustlab.data.dataset import Skipped
from robustlab.data.readers.archives import is_archive
from robustlab.data.readers.files.arrays import HDF5, NPY, NPZ
from robustlab.data.readers.files.cifar import CIFAR_BINARY, PICKLE
from robustlab.data.readers.files.idx import IDX
from robustlab.data.readers.files.libsvm import LIBSVM
from robustlab.data.readers.files.parts import Part, Reader, join_images, reading, unpacked
from robustlab.data.readers.files.pixel_table import PIXEL_TABLE
from robustlab.data.readers.files.siblings import file_split, home_of, neighbours, piece, set_name
from robustlab.data.readers.listing import has_image_suffix
from robustlab.data.readers.stored import UNSPLIT, Stored
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

READERS = (CIFAR_BINARY, IDX, NPZ, NPY, HDF5, PICKLE, LIBSVM, PIXEL_TABLE)
"""The first that accepts a file reads it."""

_HEAD = 1 << 17
_MOST_FILES_TRIED = 500


def head_of(path: Path) -> bytes:
    with unpacked(path) as stream:
        return stream.read(_HEAD)


def reader_for(path: Path) -> Reader | None:
    head = head_of(path)
    readers = (NPZ,) if is_archive(head) else READERS  # a tar shows its first member's text
    return next((reader for reader in readers if reader.accepts(path, head)), None)


def read_parts(path: Path, reader: Reader, progress: Progress, *, alone: bool) -> list[Part]:
    """The parts of `path` and, unless it is to be read `alone` or is a whole set, its siblings."""

    def read(file: Path) -> list[Part]:
        progress.update(f"Reading {file.name}")
        with reading(file.name):
            return reader.read(file, progress)

    parts = own = read(path)
    if not (own and (alone or _is_whole_set(path, own, reader))):
        found = [own if file == path else read(file) for file in _files_of_set(path, reader)]
        parts = [part for each in found if each is own or not _has_splits(each) for part in each]
    if not parts:
        raise RobustLabError(
            f"{path.name} holds labels only. Put its file of images in the same folder."
        )
    return reader.finish(parts)


def _is_for(reader: Reader, path: Path) -> bool:
    with suppress(RobustLabError):
        return reader_for(path) is reader
    return False


def _has_splits(parts: list[Part]) -> bool:
    return len(parts) > 1 or any(not isinstance(part.splits, int) for part in parts)


def _is_whole_set(path: Path, parts: list[Part], reader: Reader) -> bool:
    return _has_splits(parts) or (file_split(path) == UNSPLIT and not reader.unmarked_is_training)


def _files_of_set(path: Path, reader: Reader) -> list[Path]:
    """`path` and its siblings, training files first, with one copy of each."""
    pieces = {piece(path): path}
    with reading(path.parent):
        others = [other for other in neighbours(path) if set_name(other) == set_name(path)]
    for other in others:
        # A damaged sibling must be heard of, so one with the same suffix is not passed over.
        if piece(other) not in pieces and (other.suffix == path.suffix or _is_for(reader, other)):
            pieces[piece(other)] = other
    # Beside train.csv and test.csv, a file without a split in its name is likely both together.
    marked = file_split(path) != UNSPLIT
    kept = [key for key in pieces if reader.unmarked_is_training or (key[0] != UNSPLIT) == marked]
    return [pieces[key] for key in sorted(kept, key=lambda key: (key[0] % UNSPLIT, key))]


def read_set(path: Path, reader: Reader, progress: Progress) -> Stored:
    everything = read_parts(path, reader, progress, alone=False)
    parts = [part for part in everything if part.labels is not None]
    if not parts:
        raise RobustLabError(f"{everything[0].name} has images but no labels. {reader.label_hint}")
    images, notes = join_images(parts, progress)
    return Stored(
        images,
        [label for part in parts for label in part.labels or ()],
        np.concatenate([np.full(part.shape[0], part.splits, np.uint8) for part in parts]),
        tuple(Skipped(part.name, "it has no labels") for part in everything if part.labels is None),
        tuple(dict.fromkeys([*(note for part in parts for note in part.notes), *notes])),
        saved=len(parts) == 1 and parts[0].saved,
        sources=parts[0].sources if len(parts) == 1 else (),
    )


def find_set(
    root: Path, name: str, files: list[str], progress: Progress
) -> tuple[Path, Reader, list[Path]] | None:
    """A file of the one dataset in a folder, its reader, and any datasets in other formats."""
    sets: dict[Reader, dict[tuple[Path, str], Path]] = defaultdict(dict)
    damage = None
    for file in [file for file in files if not has_image_suffix(file)][:_MOST_FILES_TRIED]:
        progress.check()
        path = root / file
        try:
            if reader := reader_for(path):
                sets[reader].setdefault((home_of(path), set_name(path)), path)
        except RobustLabError as error:
            damage = error
    if not sets:
        if damage:
            raise damage
        return None
    reader = min(sets, key=READERS.index)
    first, *rivals = sets.pop(reader).values()
    if rivals := [path for path in rivals if not _is_inner_copy(path, first)]:
        listed = ", ".join(path.relative_to(root).as_posix() for path in [first, *rivals][:6])
        raise RobustLabError(f"{name} holds several datasets: {listed}. Open one of them.")
    return first, reader, [path for others in sets.values() for path in others.values()]


def _is_inner_copy(path: Path, of: Path) -> bool:
    with reading(path.name):
        return home_of(of) in home_of(path).parents and filecmp.cmp(path, of, shallow=False)


def read_folder_of_files(
    root: Path, name: str, files: list[str], progress: Progress
) -> Stored | None:
    if not (found := find_set(root, name, files, progress)):
        return None
    path, reader, others = found
    stored = read_set(path, reader, progress)
    if not others:
        return stored
    note = f"The {reader.name} data was read. Open {others[0].name} itself to read that instead."
    return replace(stored, notes=(note, *stored.notes))
