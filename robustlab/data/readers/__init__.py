"""One reader per format, behind `read_path`. The content of a file decides its format."""

from pathlib import Path

from robustlab.data.listing import list_folder
from robustlab.data.readers.class_folders import read_class_folders
from robustlab.data.readers.dataset_files import read_folder_of_files, read_set, reader_for
from robustlab.data.stored import Stored
from robustlab.errors import RobustLabError
from robustlab.progress import Progress


def read_path(path: Path, progress: Progress) -> Stored:
    if path.is_dir():
        listing = list_folder(path, progress)
        if listing.top.has_images:
            return read_class_folders(listing)
        if stored := read_folder_of_files(path, listing.top.all_files(), progress):
            return stored
    elif reader := reader_for(path):
        return read_set(path, reader, progress)
    raise RobustLabError(f"There are no images in {path}.")
