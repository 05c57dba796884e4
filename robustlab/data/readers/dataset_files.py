"""The registry of dataset file formats, and reading all the files of one set."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from robustlab.data.dataset import Skipped
from robustlab.data.readers.arrays import HDF5, NPY, NPZ
from robustlab.data.readers.idx import IDX
from robustlab.data.readers.parts import Part, Reader, join_images, reading, unpacked
from robustlab.data.readers.siblings import file_split, home_of, neighbours, piece, set_name
from robustlab.data.stored import UNSPLIT, Stored
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

READERS = (IDX, NPZ, NPY, HDF5)
"""The first that accepts a file reads it."""

_HEAD = 1 << 17
_MOST_FILES_TRIED = 500


def head_of(path: Path) -> bytes:
    with unpacked(path) as stream:
        return stream.read(_HEAD)


def reader_for(path: Path) -> Reader | None:
    head = head_of(path)
    return next((reader for reader in READERS if reader.accepts(head)), None)


def files_of_set(path: Path, reader: Reader) -> list[Path]:
    """`path` and its siblings, training files first, with one copy of each."""
    pieces = {piece(path): path}
    with reading(path.parent):
        others = [other for other in neighbours(path) if set_name(other) == set_name(path)]
    for other in others:
        # A damaged sibling must be heard of, so one that is named alike is not passed over.
        if piece(other) not in pieces and (
            other.suffix == path.suffix != "" or reader_for(other) is reader
        ):
            pieces[piece(other)] = other
    if reader.unmarked_is_training:
        return [pieces[key] for key in sorted(pieces, key=lambda key: (key[0] % UNSPLIT, key))]
    # Beside train.csv and test.csv, a file without a split in its name is likely both together.
    marked = file_split(path) != UNSPLIT
    return [pieces[key] for key in sorted(pieces) if (key[0] != UNSPLIT) == marked]


def read_parts(files: list[Path], reader: Reader, progress: Progress) -> list[Part]:
    parts = []
    for file in files:
        progress.update(f"Reading {file.name}")
        with reading(file.name):
            parts += reader.read(file, progress)
    if not parts:
        raise RobustLabError(
            f"{files[0].name} holds labels only. Put its file of images in the same folder."
        )
    return reader.finish(parts)


def read_set(path: Path, reader: Reader, progress: Progress) -> Stored:
    everything = read_parts(files_of_set(path, reader), reader, progress)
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


def find_set(root: Path, names: list[str], progress: Progress) -> tuple[Path, Reader, str] | None:
    """A file of the one dataset among `names`, and a note if there are others in other formats."""
    sets: dict[Reader, dict[tuple[Path, str], Path]] = defaultdict(dict)
    for name in names[:_MOST_FILES_TRIED]:
        progress.check()
        path = root / name
        with suppress(RobustLabError):
            if reader := reader_for(path):
                sets[reader].setdefault((home_of(path), set_name(path)), path)
    if not sets:
        return None
    reader = min(sets, key=READERS.index)
    first, *rivals = sets[reader].values()
    if len({name for _, name in sets[reader]}) > 1 or any(
        rival.stat().st_size != first.stat().st_size for rival in rivals
    ):
        listed = ", ".join(str(path.relative_to(root)) for path in [first, *rivals][:6])
        raise RobustLabError(f"{root.name} holds several datasets: {listed}. Open one of them.")
    others = [path.name for other in sets if other is not reader for path in sets[other].values()]
    note = f"{first.name} was read; open {' or '.join(others[:3])} to read that instead."
    return first, reader, note if others else ""


def read_folder_of_files(root: Path, names: list[str], progress: Progress) -> Stored | None:
    if not (found := find_set(root, names, progress)):
        return None
    path, reader, note = found
    stored = read_set(path, reader, progress)
    return replace(stored, notes=(note, *stored.notes)) if note else stored
