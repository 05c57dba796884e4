"""Deciding what labels a folder's images: tables, the names of its subfolders, or both."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from robustlab.data.classes import common_spellings, some_of
from robustlab.data.dataset import Split
from robustlab.data.readers.files.siblings import file_split, set_name
from robustlab.data.readers.folders.class_folders import read_class_folders
from robustlab.data.readers.folders.file_names import read_file_names
from robustlab.data.readers.folders.group_columns import with_listed_groups
from robustlab.data.readers.folders.label_files import OPEN_IT, LabelFiles, find_labels
from robustlab.data.readers.folders.label_table import LabelRow, from_rows
from robustlab.data.readers.listing import Listing, has_image_suffix, list_folder
from robustlab.data.readers.stored import UNSPLIT, ImageFiles, Stored, split_named
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

_BATCH = re.compile(
    r"((.*[ _-])?images?[ _-])?(batch|part|shard|chunk|folder|images?|imgs?)[ _-]?\d+",
    re.IGNORECASE,
)


def read_image_folder(listing: Listing, progress: Progress) -> tuple[Stored | None, LabelFiles]:
    """None if neither a table nor a folder labels the images."""
    by_folder = read_class_folders(listing)
    files = listing.top.all_files()
    classes = set(by_folder.labels if by_folder else ())
    are_batches = len(classes) > 1 and all(map(_BATCH.fullmatch, classes))
    if len(classes) < 2 or are_batches:
        classes = set()
    # A table may give 7 for the folder 007.
    known = classes | {name.lstrip("0") or "0" for name in classes if name.isdecimal()}
    tables = find_labels(listing, files, known, progress)
    if not tables.rows:
        if by_folder and not classes and tables.faults and _BATCH.fullmatch(by_folder.labels[0]):
            raise tables.faults[0]
        by_name = read_file_names(listing) if are_batches else None
        if by_name and by_folder and _disagree(by_name, by_folder):
            return by_name, tables
        return by_folder, tables
    if by_folder and classes and (stored := _mostly_by_folder(listing, by_folder, tables)):
        return stored, tables
    stored = from_rows(listing, tables.all_rows(), list(filter(has_image_suffix, files)))
    if not any(row.is_headed for row in tables.all_rows()):
        _check_guess(stored, read_file_names(listing), tables)
    note = f"The labels are from {some_of([*tables.rows], 3)}, not from the names of the folders."
    notes = (note, *stored.notes) if classes or are_batches else stored.notes
    return replace(stored, notes=notes), tables


def _check_guess(by_table: Stored, by_name: Stored | None, tables: LabelFiles) -> None:
    if by_name and _disagree(by_table, by_name):
        guessed, named = (some_of(sorted(set(each.labels)), 3) for each in (by_table, by_name))
        raise RobustLabError(
            f"The classes could be {named}, from the file names, or {guessed}, from "
            f'{tables.guesses()[0]}. To use the table, head its labels "label" or open it itself. '
            "To use the file names, move the table out of the folder."
        )


def _disagree(first: Stored, second: Stored) -> bool:
    """Whether they group the images that both have differently, under whatever names."""
    assert isinstance(first.images, ImageFiles) and isinstance(second.images, ImageFiles)
    labels = dict(zip(first.images.names, first.labels, strict=True))
    others = zip(second.images.names, second.labels, strict=True)
    pairs = {(labels[file], label) for file, label in others if file in labels}
    return not _is_one_to_one(pairs)


def _is_one_to_one(pairs: Collection[tuple[str | None, str]]) -> bool:
    return len(pairs) == len(dict(pairs)) == len({label for _, label in pairs})


def _mostly_by_folder(listing: Listing, by_folder: Stored, tables: LabelFiles) -> Stored | None:
    """The folders' classes, with what the tables add to them. None if the tables outrank them."""
    assert isinstance(by_folder.images, ImageFiles)
    folders = dict(zip(by_folder.images.names, by_folder.labels, strict=True))
    rows = [row for row in tables.all_rows() if row.file and row.label]
    groups = [set(by_folder.labels), {row.label for row in rows}]
    spellings = common_spellings(groups, letters_differ=False)
    containers = _containers(folders, rows, spellings)
    folders = {file: label for file, label in folders.items() if label not in containers}
    classes = set(folders.values())
    outside = [row for row in rows if row.file not in folders]
    labels = Counter(spellings[row.label] for row in outside)
    matching = sum(labels[name] for name in classes)
    extends = len(labels) > 1 and 2 * matching > len(outside)

    headed = [row for row in rows if row.is_headed]
    inside = [row for row in headed if row.file in folders]
    if 2 * len(inside) >= len(folders):
        if not _only_repeat(by_folder, folders, headed):
            tables.keep(set(headed), lambda _: 'It has no column headed "label".')
            return None
    elif not extends and 2 * len(headed) >= len(folders) and Split.TRAIN not in by_folder.splits:
        return None

    tables.keep(set(outside if extends else ()), lambda own: _why(own, folders))
    if not extends:
        return by_folder
    kept = by_folder.only([at for at, label in enumerate(by_folder.labels) if label in classes])
    added = [replace(row, label=spellings[row.label]) for row in tables.all_rows()]
    added = [row for row in added if row.file not in folders]
    lost = [file for file in by_folder.images.names if file not in folders]
    return _joined(kept, from_rows(listing, added, lost), some_of([*tables.rows], 3))


def _containers(
    folders: dict[str, str], rows: list[LabelRow], spellings: dict[str, str]
) -> set[str]:
    """Folders such as test or batch1, whose images a table divides among the other classes."""
    given = defaultdict(list)
    for row in rows:
        if row.file in folders:
            given[folders[row.file]].append(spellings[row.label])
    sizes = Counter(folders.values())
    return {
        name
        for name, labels in given.items()
        if 2 * len(labels) >= sizes[name] and name not in labels
        if len(set(labels) & sizes.keys() - given.keys()) > 1
        or (split_named(name) != UNSPLIT and len(set(labels) & sizes.keys()) > 1)
    }


def _only_repeat(by_folder: Stored, folders: dict[str, str], rows: list[LabelRow]) -> bool:
    """Whether the rows add nothing to the folders, under whatever names."""
    pairs = {(folders.get(row.file or ""), row.label) for row in rows}
    labels = {label for _, label in pairs}
    one_to_one = _is_one_to_one(pairs)
    adds_splits = any(row.split != UNSPLIT for row in rows) and UNSPLIT in by_folder.splits
    return len(labels) == 1 or (one_to_one and None not in dict(pairs) and not adds_splits)


def _why(rows: list[LabelRow], folders: dict[str, str]) -> str:
    """The reason for which the folders are used and a table with these rows is not."""
    inside = [row for row in rows if row.file in folders and row.label]
    if not inside:
        return "Its labels are not the classes that the folders name."
    if not inside[0].is_headed:
        return f'It has no column headed "label", so the folders name the classes. {OPEN_IT}'
    if 2 * len(inside) < len(folders):
        return f"It labels under half of the images, so the folders name the classes. {OPEN_IT}"
    return f"The folders already give its images their classes. {OPEN_IT}"


def _joined(first: Stored, second: Stored, tables: str) -> Stored:
    assert isinstance(first.images, ImageFiles) and isinstance(second.images, ImageFiles)
    settled = {*second.images.names, *(file.path for file in second.skipped)}
    note = f"{len(second.labels):,} images are labelled by {tables}, and the rest by their folders."
    return Stored(
        replace(first.images, names=[*first.images.names, *second.images.names]),
        [*first.labels, *second.labels],
        np.concatenate([first.splits, second.splits]),
        (*(file for file in first.skipped if file.path not in settled), *second.skipped),
        (note, *first.notes, *second.notes),
    )


def read_label_file(table: Path, progress: Progress) -> Stored:
    """A table that was opened itself, with those of the other splits."""
    listing = list_folder(table.parent, progress)
    names = [table.name]
    for other in map(table.with_name, listing.top.files):
        is_alike = other.suffix.lower() == table.suffix.lower() and set_name(other) == set_name(
            table
        )
        if is_alike and len({file_split(table), file_split(other)} - {UNSPLIT}) == 2:
            names.append(other.name)
    tables = find_labels(listing, names, set(), progress, opened=table.name)
    if not (rows := tables.all_rows()):
        raise RobustLabError(
            f"{table.name} holds neither images nor labels for images in {table.parent}. "
            "If the images are elsewhere, open a folder that holds both them and the table."
        )
    homes = {row.file.rpartition("/")[0] for row in rows if row.file}
    images = filter(has_image_suffix, listing.top.all_files())
    stored = from_rows(listing, rows, [file for file in images if file.rpartition("/")[0] in homes])
    stored = with_listed_groups(stored, listing, tables)
    return replace(stored, notes=(*stored.notes, *tables.notes()))
