"""One reader per format, behind `read_path`. The content of a file decides its format."""

from dataclasses import replace
from pathlib import Path

from robustlab.data.classes import printable
from robustlab.data.readers.archives import has_archive_suffix, is_archive, unpack
from robustlab.data.readers.files.registry import (
    head_of,
    read_folder_of_files,
    read_set,
    reader_for,
)
from robustlab.data.readers.folders.class_folders import UNLABELLED_FOLDERS
from robustlab.data.readers.folders.file_names import has_dicom, read_file_names
from robustlab.data.readers.folders.group_columns import with_listed_groups
from robustlab.data.readers.folders.image_folders import read_image_folder, read_label_file
from robustlab.data.readers.folders.label_files import LabelFiles
from robustlab.data.readers.folders.split_lists import with_listed_splits
from robustlab.data.readers.folders.table_formats import TABLE_SUFFIXES
from robustlab.data.readers.listing import check_fetched, has_image_suffix, is_image, list_folder
from robustlab.data.readers.stored import UNSPLIT, NoClasses, Stored, split_named
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

_EXPECTED = (
    "RobustLab opens folders, zips and tars of images, label tables, Parquet, Arrow, pixel CSVs, "
    "IDX, .npz, .npy, HDF5, .mat, LIBSVM and CIFAR batches."
)
_MOST_TRIED = 20
_ADVICE = {
    ".numbers": 'save it as "CSV UTF-8"',
    **dict.fromkeys([".7z", ".rar"], "unpack it and open the folder"),
    ".pt": "save its arrays with numpy.savez as x and y",
    ".mat": "it has no stack of images under a known name, such as X or images",
    **dict.fromkeys([".parquet", ".arrow"], "none of its columns holds image files"),
}


def read_path(path: Path, progress: Progress, *, combined: bool = False) -> Stored:
    """If it is `combined` with other data, a folder may hold a single class."""
    if path.is_dir():
        return _read_folder(path, str(path), progress, combined)
    if is_image(path):
        raise RobustLabError(
            f"{path.name} is a single image. Open the folder that holds the class folders."
        )
    head = head_of(path)
    if not head:
        raise RobustLabError(f"{path} is empty.")
    if reader := reader_for(path):
        return read_set(path, reader, progress)
    check_fetched(path)
    if path.name.lower().endswith(TABLE_SUFFIXES):
        return read_label_file(path, progress)
    if advice := _advice([path.name]):
        raise RobustLabError(advice)
    if is_archive(head):
        return _read_folder(unpack([path], progress), str(path), progress, combined, False)
    if has_archive_suffix(path.name):
        raise RobustLabError(f"{path.name} is damaged: it is not the archive that its name says.")
    raise RobustLabError(f"{path.name} is not a dataset in a known format. {_EXPECTED}")


def _read_folder(
    folder: Path, name: str, progress: Progress, combined: bool, may_unpack: bool = True
) -> Stored:
    """`name` is what the user opened, which for an archive is not `folder`."""
    listing = list_folder(folder, progress)
    stored, tables = None, LabelFiles(folder)
    if listing.top.has_images:
        stored, tables = read_image_folder(listing, progress)

    def finished(stored: Stored) -> Stored:
        stored = with_listed_groups(with_listed_splits(stored, listing, tables), listing, tables)
        notes = tuple(map(printable, (*stored.notes, *tables.notes())))
        return replace(stored, skipped=listing.unreadable + stored.skipped, notes=notes)

    if stored and len(set(stored.labels)) > 1:
        return finished(stored)
    # Dataset files often come with a preview picture or two.
    files = listing.top.all_files()
    if found := read_folder_of_files(folder, name, files, progress):
        return found
    is_one_class = stored and stored.labels[0].lower() not in UNLABELLED_FOLDERS
    if stored and is_one_class and (combined or tables.rows):
        return finished(stored)
    archives = [folder / file for file in listing.top.files if has_archive_suffix(file)]
    if may_unpack and not is_one_class and (len(archives) == 1 or _are_splits(archives)):
        return _read_folder(unpack(archives, progress), name, progress, combined, False)
    if tables.faults:
        raise tables.faults[0]
    if found := read_file_names(listing) or (stored if is_one_class else None):
        return finished(found)
    if listing.top.has_images:
        remedy = "add a CSV file with a column of file names and a column of labels"
        if tables.unused:
            remedy = "give a table a column of file names and a column of labels"
        said = [f"The images in {name} have no classes.", *map(printable, tables.notes())]
        if has_dicom(listing):
            said.append("The names of DICOM files are not read as classes: they may be patients'.")
        raise NoClasses(
            f"{' '.join(said)} Put each class in a folder of its own, or {remedy}.",
            listing.select(list(filter(has_image_suffix, files)) or files),
        )
    if archives:
        raise RobustLabError(f"{name} holds several archives. Open one of them.")
    if listing.unreadable:
        first = listing.unreadable[0]
        raise RobustLabError(f"There are no images in {name}. {first.path}: {first.reason}.")
    for file in files[:_MOST_TRIED]:
        check_fetched(folder / file)
    cause = (_advice(files) or _EXPECTED) if files else "It is empty."
    raise RobustLabError(f"There are no images in {name}. {cause}")


def _advice(files: list[str]) -> str:
    """What to do about the first of `files` that is in a common format with no reader."""
    for file in files:
        if advice := _ADVICE.get(Path(file).suffix.lower()):
            return f"RobustLab cannot read {file}: {advice}."
    return ""


def _are_splits(archives: list[Path]) -> bool:
    return bool(archives) and all(split_named(path.name) != UNSPLIT for path in archives)
