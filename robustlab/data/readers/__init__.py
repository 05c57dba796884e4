"""One reader per format, behind `read_path`. The content of a file decides its format."""

from dataclasses import replace
from pathlib import Path

from robustlab.data.readers.archives import has_archive_suffix, is_archive, unpack
from robustlab.data.readers.files.registry import (
    head_of,
    read_folder_of_files,
    read_set,
    reader_for,
)
from robustlab.data.readers.folders.class_folders import UNLABELLED_FOLDERS
from robustlab.data.readers.folders.image_folders import read_image_folder, read_label_file
from robustlab.data.readers.listing import has_image_suffix, is_image, list_folder
from robustlab.data.readers.stored import UNSPLIT, NoClasses, Stored, split_named
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

_EXPECTED = (
    "RobustLab opens folders, zips and tars of images, CSV files, IDX, .npz, .npy, HDF5, LIBSVM "
    "and CIFAR batches."
)
_ADVICE = {
    **dict.fromkeys([".xlsx", ".xls", ".ods", ".numbers"], 'save it as "CSV UTF-8"'),
    **dict.fromkeys([".7z", ".rar"], "unpack it and open the folder"),
    **dict.fromkeys([".mat", ".parquet", ".pt"], "save its arrays with numpy.savez as x and y"),
}


def read_path(path: Path, progress: Progress) -> Stored:
    if path.is_dir():
        return _read_folder(path, str(path), progress)
    if is_image(path):
        raise RobustLabError(
            f"{path.name} is a single image. Open the folder that holds the class folders."
        )
    head = head_of(path)
    if not head:
        raise RobustLabError(f"{path} is empty.")
    if reader := reader_for(path):
        return read_set(path, reader, progress)
    if advice := _advice([path.name]):
        raise RobustLabError(advice)
    if head.startswith(b"version https://git-lfs"):
        raise RobustLabError(f"{path.name} only points to its data. Fetch that with git lfs pull.")
    if is_archive(head):
        return _read_folder(unpack([path], progress), str(path), progress, may_unpack=False)
    if has_archive_suffix(path.name):
        raise RobustLabError(f"{path.name} is damaged: it is not the archive that its name says.")
    if stored := read_label_file(path, progress):
        return stored
    raise RobustLabError(f"{path.name} is not a dataset in a known format. {_EXPECTED}")


def _read_folder(folder: Path, name: str, progress: Progress, may_unpack: bool = True) -> Stored:
    """`name` is what the user opened, which for an archive is not `folder`."""
    listing = list_folder(folder, progress)
    stored = read_image_folder(listing, progress) if listing.top.has_images else None
    if stored and len(set(stored.labels)) > 1:
        return replace(stored, skipped=listing.unreadable + stored.skipped)
    # Dataset files often come with a preview picture or two.
    files = listing.top.all_files()
    if found := read_folder_of_files(folder, name, files, progress):
        return found
    if stored and stored.labels[0].lower() not in UNLABELLED_FOLDERS:
        return stored  # one class, which may yet be combined with others
    archives = [folder / file for file in listing.top.files if has_archive_suffix(file)]
    if may_unpack and (len(archives) == 1 or _are_splits(archives)):
        return _read_folder(unpack(archives, progress), name, progress, may_unpack=False)
    if listing.top.has_images:
        raise NoClasses(
            f"The images in {name} have no classes. Put each class in a folder of its own, "
            "or add a CSV file with a column of file names and a column of labels. "
            f"{_advice(files)}".strip(),
            listing.select(list(filter(has_image_suffix, files)) or files),
        )
    if archives:
        raise RobustLabError(f"{name} holds several archives. Open one of them.")
    if listing.unreadable:
        first = listing.unreadable[0]
        raise RobustLabError(f"There are no images in {name}. {first.path}: {first.reason}.")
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
