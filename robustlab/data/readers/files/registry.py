"""The registry of dataset file formats, and reading all the files of one set."""

import filecmp
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from robustlab.data.classes import some_of
from robustlab.data.dataset import Skipped, Split
from robustlab.data.readers.archives import is_archive
from robustlab.data.readers.arrow import is_arrow
from robustlab.data.readers.files.array_names import role_of
from robustlab.data.readers.files.arrays import HDF5, NPY, NPZ, shared_labels_of
from robustlab.data.readers.files.cifar import CIFAR_BINARY, PICKLE
from robustlab.data.readers.files.embedded import holds_images, labelled_only, read_embedded
from robustlab.data.readers.files.idx import IDX
from robustlab.data.readers.files.libsvm import LIBSVM
from robustlab.data.readers.files.matlab import MATLAB
from robustlab.data.readers.files.parts import Part, Reader, join_images, reading, unpacked
from robustlab.data.readers.files.pixel_table import PIXEL_TABLE
from robustlab.data.readers.files.siblings import file_split, home_of, neighbours, piece, set_name
from robustlab.data.readers.listing import has_image_suffix
from robustlab.data.readers.stored import UNSPLIT, Stored
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

EMBEDDED = Reader("Parquet or Arrow", holds_images, lambda path, progress: [])
"""Its files hold encoded images, not arrays, and so are read by `read_image_files`."""

READERS = (CIFAR_BINARY, IDX, NPZ, NPY, HDF5, PICKLE, LIBSVM, PIXEL_TABLE, MATLAB, EMBEDDED)
"""The first that accepts a file reads it."""

_HEAD = 1 << 17
_MOST_FILES_TRIED = 500
_MOST_NAMED = 20


def head_of(path: Path) -> bytes:
    with unpacked(path) as stream:
        return stream.read(_HEAD)


def reader_for(path: Path) -> Reader | None:
    head = head_of(path)
    # A tar shows its first member's text.
    readers: tuple[Reader, ...] = (NPZ,) if is_archive(head) else READERS
    if head.startswith(b"MATLAB ") or is_arrow(path, head):  # these too may begin with text
        readers = (MATLAB, EMBEDDED)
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
        others = [other for other in neighbours(path) if _holds(other, reader, labels=False)]
        remedy = "Put its file of images in the same folder."
        if others:
            remedy = f"Open a file of images, such as {others[0].name}."
        raise RobustLabError(f"{path.name} holds labels only. {remedy}")
    return reader.finish(parts)


def read_image_files(path: Path, progress: Progress, *, alone: bool) -> Stored:
    """As `read_parts`, for a file that `EMBEDDED` accepts."""
    return read_embedded([path] if alone else _files_of_set(path, EMBEDDED), progress)


def _holds(path: Path, reader: Reader, *, labels: bool) -> bool:
    return (role_of(path.stem) == "labels") == labels and _is_for(reader, path)


def _no_labels(path: Path, name: str, reader: Reader) -> RobustLabError:
    remedy = reader.label_hint
    for other in neighbours(path):
        if other != path and role_of(other.stem) == "labels":
            remedy = (
                f"{other.name} is not taken for them: labels must be in the images' format, "
                "and named alike, as y_train is to x_train or train-labels to train-images."
            )
    return RobustLabError(f"{name} has images but no labels. {remedy}")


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
    if reader is EMBEDDED:
        return labelled_only(read_image_files(path, progress, alone=False))
    everything = read_parts(path, reader, progress, alone=False)
    parts = [part for part in everything if part.labels is not None]
    if not parts:
        raise _no_labels(path, everything[0].name, reader)
    images, notes = join_images(parts, progress)
    return Stored(
        images,
        [label for part in parts for label in part.labels or ()],
        np.concatenate([np.full(part.shape[0], part.splits, np.uint8) for part in parts]),
        tuple(Skipped(part.name, "it has no labels") for part in everything if part.labels is None),
        tuple(dict.fromkeys([*(note for part in parts for note in part.notes), *notes])),
        saved=len(parts) == 1 and parts[0].saved,
        unsized=parts[0].unsized,
        sources=parts[0].sources if len(parts) == 1 else (),
        photos=parts[0].photos if len(parts) == 1 else (),
        class_order=parts[0].class_order,
    )


def find_set(
    root: Path, name: str, files: list[str], progress: Progress
) -> tuple[Path, Reader, list[Path]] | None:
    """A file of the one dataset in a folder, its reader, and any others that it outranks."""
    sets: dict[Reader, dict[tuple[Path, str], list[Path]]] = defaultdict(dict)
    damage = None
    for file in [file for file in files if not has_image_suffix(file)][:_MOST_FILES_TRIED]:
        progress.check()
        path = root / file
        try:
            if reader := reader_for(path):
                sets[reader].setdefault((home_of(path), set_name(path)), []).append(path)
        except RobustLabError as error:
            damage = error
    if not sets:
        if damage:
            raise damage
        return None
    reader = min(sets, key=READERS.index)
    own = list(sets.pop(reader).values())
    others = [paths[0] for each in sets.values() for paths in each.values()]
    shared = [[shared_labels_of(paths[0])] for paths in own]
    own = [paths for paths in own if paths not in shared]
    first, *rivals = (paths[0] for paths in own)
    if not (rivals := [path for path in rivals if not _is_inner_copy(path, first)]):
        return first, reader, others
    # Beside train and test, a file such as SVHN's extra is left out.
    everything = [first, *rivals]
    trained = [paths[0] for paths in own if Split.TRAIN in map(file_split, paths)]
    if len(trained) != 1 or len(set(map(home_of, everything))) > 1:
        raise _which(root, name, everything, reader)
    return trained[0], reader, [path for path in everything if path != trained[0]] + others


def _which(root: Path, name: str, sets: list[Path], reader: Reader) -> RobustLabError:
    by_folder = reader is NPY and all(path.name == "test_images.npy" for path in sets)
    names = [(path.parent if by_folder else path).relative_to(root).as_posix() for path in sets]
    listed = some_of(names, _MOST_NAMED)
    if by_folder or all(map(shared_labels_of, sets)):
        return RobustLabError(f"{name} holds several corruptions: {listed}. Open one of them.")
    return RobustLabError(f"{name} holds several datasets: {listed}. Open one of them.")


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
    names = some_of([other.name for other in others])
    note = f"The {reader.name} data of {path.name} was read. Left out, to open alone: {names}."
    return replace(stored, notes=(note, *stored.notes))
