"""Splits from tables and lists that give no labels, such as splits.csv or meta/test.txt."""

from dataclasses import replace

import numpy as np

from robustlab.data.classes import some_of
from robustlab.data.dataset import Split
from robustlab.data.readers.folders.file_index import FileIndex
from robustlab.data.readers.folders.label_files import LabelFiles
from robustlab.data.readers.folders.table_formats import TEXT_SUFFIXES
from robustlab.data.readers.listing import Listing
from robustlab.data.readers.stored import UNSPLIT, ImageFiles, Stored, split_named
from robustlab.data.readers.tables import lines_of
from robustlab.errors import RobustLabError


def with_listed_splits(stored: Stored, listing: Listing, tables: LabelFiles) -> Stored:
    """For images that have no splits yet. The files that give them leave `tables.unused`."""
    names = [name for name in tables.tables if name in tables.unused]
    if not names or (stored.splits != UNSPLIT).any():
        return stored
    assert isinstance(stored.images, ImageFiles)
    index, files = FileIndex(listing.root, listing.top.all_files()), set(stored.images.names)
    given: dict[str | None, tuple[int, str]] = {}
    used: dict[str, None] = {}
    for name in names:
        try:
            pairs = [pair for pair in _splits_in(name, tables, index) if pair[0] in files]
        except RobustLabError as error:
            tables.unused[name] = str(error)
            continue
        for file, split in pairs:
            used[name] = None
            earlier, other = given.setdefault(file, (split, name))
            if earlier != split:  # as in the folds of a cross-validation
                note = (
                    f"The listed splits are not used: an image is {Split(earlier)} in {other} "
                    f"and {Split(split)} in {name}. Keep the lists of one division only."
                )
                return replace(stored, notes=(*stored.notes, note))
    if all(split == Split.TRAIN for split, _ in given.values()):
        return stored
    for name in used:
        del tables.unused[name]
    note = f"The splits are from {some_of([*used], 3)}."
    if unlisted := len(files) - len(given):
        note += f" Images that are not listed ({unlisted:,}) count as training images."
    splits = [given[file][0] if file in given else UNSPLIT for file in stored.images.names]
    return replace(stored, splits=np.array(splits, np.uint8), notes=(*stored.notes, note))


def _splits_in(name: str, tables: LabelFiles, index: FileIndex) -> list[tuple[str | None, int]]:
    if own := tables.tables[name]:
        return [pair for table in own for pair in table.splits(index)]
    path = tables.root / name
    if (split := split_named(path.name)) == UNSPLIT or not name.lower().endswith(TEXT_SUFFIXES):
        return []
    found = [index.find(line.strip(' "'), path, split) for _, line in lines_of(path)]
    return [(file, split) for file in found] if 2 * found.count(None) < len(found) else []
