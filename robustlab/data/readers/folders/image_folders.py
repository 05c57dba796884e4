"""Deciding where a folder's labels are: in a table, or in the names of its subfolders."""

import re
from pathlib import Path

from robustlab.data.readers.files.siblings import file_split, set_name
from robustlab.data.readers.folders.class_folders import read_class_folders
from robustlab.data.readers.folders.file_index import FileIndex
from robustlab.data.readers.folders.label_table import Row, from_rows, read_rows
from robustlab.data.readers.listing import Listing, has_image_suffix, list_folder
from robustlab.data.readers.stored import UNSPLIT, ImageFiles, Stored
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_SAMPLE_SUBMISSION = re.compile(r"submission|sample.?(sub|solution|answer|prediction)")
_MOST_TABLES = 30


def read_image_folder(listing: Listing, progress: Progress) -> Stored | None:
    """None if nothing labels the images."""
    by_folder = read_class_folders(listing)
    files = listing.top.all_files()
    has_classes = by_folder is not None and len(set(by_folder.labels)) > 1
    tables = _tables(files, (".csv", ".tsv") if has_classes else _TABLE_SUFFIXES)
    if not tables:
        return by_folder
    index = FileIndex(listing.root, files)
    rows = _read_tables([listing.root / table for table in tables], index, progress, has_classes)
    images = list(filter(has_image_suffix, files))
    if not rows or (has_classes and by_folder and _folders_suffice(by_folder, rows)):
        return by_folder
    return from_rows(listing, rows, images)


def _read_tables(
    tables: list[Path], index: FileIndex, progress: Progress, headed_only: bool = False
) -> list[Row]:
    """Where some table heads its labels, one that does not must hold the same labels.

    So the widths in an unlabelled test.csv are not taken for classes.
    """
    faults: dict[Path, RobustLabError] = {}

    def read(table: Path, headed_only: bool) -> list[Row]:
        try:
            return read_rows(table, index, progress, headed_only=headed_only)
        except RobustLabError as error:
            faults[table] = error
            return []

    found = {table: read(table, True) for table in tables}
    labels = {row.label for rows in found.values() for row in rows} - {""}
    for table in tables:
        if not (headed_only or found[table] or table in faults):
            guessed = read(table, False)
            if not labels or any(row.label in labels for row in guessed):
                found[table] = guessed
            elif table in faults:
                del faults[table]
    rows = [row for rows in found.values() for row in rows]
    # Beside a good table, a stray text file need not make sense.
    for table, fault in faults.items():
        if table.suffix.lower() != ".txt" or not rows:
            raise fault
    return rows


def read_label_file(table: Path, progress: Progress) -> Stored | None:
    """A table that was opened itself, with its siblings. None if it is no table."""
    if not table.name.lower().endswith(_TABLE_SUFFIXES):
        return None
    listing = list_folder(table.parent, progress)
    files = listing.top.all_files()
    index = FileIndex(listing.root, files)
    tables = [table]
    for name in _tables(listing.top.files, (table.suffix.lower(),)):
        other = table.with_name(name)
        splits = {file_split(table), file_split(other)}
        if set_name(other) == set_name(table) and len(splits - {UNSPLIT}) == 2:
            tables.append(other)
    if not (rows := _read_tables(tables, index, progress)):
        raise RobustLabError(
            f"{table.name} has neither rows of pixels nor labels for images in {table.parent}. "
            "If the images are elsewhere, open a folder that holds both them and the table."
        )
    homes = {row.file.rpartition("/")[0] for row in rows if row.file}
    beside = [file for file in files if has_image_suffix(file) and file.rpartition("/")[0] in homes]
    return from_rows(listing, rows, beside)


def _tables(files: list[str], suffixes: tuple[str, ...]) -> list[str]:
    """A sample submission has the look of labels, but its predictions are made up."""
    tables = [file for file in files if file[-4:].lower() in suffixes]
    tables = [table for table in tables if not _SAMPLE_SUBMISSION.search(table.lower())]
    return sorted(tables, key=lambda table: table.lower().endswith(".txt"))[:_MOST_TABLES]


def _folders_suffice(by_folder: Stored, rows: list[Row]) -> bool:
    """Whether the table covers few of the images, or only repeats what the folders say."""
    assert isinstance(by_folder.images, ImageFiles)
    folders = dict(zip(by_folder.images.names, by_folder.labels, strict=True))
    labelled = [row for row in rows if row.file and row.label]
    if 2 * len(labelled) < len(folders):
        return True
    pairs = {(folders.get(row.file or ""), row.label) for row in labelled}
    one_to_one = len(pairs) == len(dict(pairs)) == len({label for _, label in pairs})
    adds_splits = any(row.split != UNSPLIT for row in rows) and UNSPLIT in by_folder.splits
    return one_to_one and None not in dict(pairs) and not adds_splits
