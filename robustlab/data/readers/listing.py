"""Walking a folder: the files that matter, in natural order."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import xxhash

from robustlab.data.classes import natural_key
from robustlab.data.dataset import Skipped
from robustlab.data.images.formats import IMAGE_SUFFIXES, SIGNATURE_BYTES, looks_like_image
from robustlab.data.limits import check_count
from robustlab.data.readers.stored import ImageFiles
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

_CLUTTER = re.compile(
    r"\.|~\$|(__MACOSX|__pycache__|@eaDir|\$RECYCLE\.BIN|(eh)?Thumbs\.db|desktop\.ini|Icon\r"
    r"|(read_?me|licen[cs]e(?!/))(\.(txt|md|rst|html|pdf))?|readme\..*\.txt)/?$",
    re.IGNORECASE,
)
_DEEPEST = 64
_LFS_POINTER = b"version https://git-lfs"


@dataclass(frozen=True, slots=True)
class Folder:
    """`prefix` is the path from the root, with forward slashes; empty for the root itself."""

    name: str
    prefix: str
    files: list[str]
    folders: list[Folder]
    has_images: bool
    """Here or in any folder below."""

    def all_files(self) -> list[str]:
        """Paths from the root: this folder's files, then each subfolder's."""
        names = [self.prefix + name for name in self.files]
        for folder in self.folders:
            names += folder.all_files()
        return names


@dataclass(frozen=True, slots=True)
class Listing:
    root: Path
    top: Folder
    stamp: str
    unreadable: tuple[Skipped, ...]

    def select(self, names: list[str]) -> ImageFiles:
        return ImageFiles(self.root, names, self.stamp)


def typed_path(text: str | Path, folder: Path = Path()) -> Path:
    """Absolute, with ~ expanded. Unlike pathlib's, this takes ~draft for a plain name."""
    return (folder / os.path.expanduser(text)).absolute()  # noqa: PTH111


def existing_path(text: str | Path, hint: str = "") -> Path:
    path = typed_path(text)
    try:
        if str(text).strip() and (path.is_dir() or path.is_file()):
            return path
    except OSError as error:
        raise RobustLabError(f"Cannot read {text}: {error.strerror}.") from error
    raise RobustLabError(
        f"There is no file or folder at {str(text).strip() or 'an empty path'}.{hint}"
    )


def is_clutter(name: str, *, is_folder: bool = False) -> bool:
    """A folder called `license` may well be a class of documents."""
    return _CLUTTER.match(name + "/" * is_folder) is not None


def has_image_suffix(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def is_image(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return looks_like_image(file.read(SIGNATURE_BYTES))
    except OSError:
        return False


def check_fetched(path: Path) -> None:
    """A clone made without Git LFS has a few lines of text in place of each large file."""
    with suppress(OSError), path.open("rb") as file:
        if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
            raise RobustLabError(
                f"{path.name} only points to its data. Fetch that with git lfs pull."
            )


def list_folder(root: Path, progress: Progress) -> Listing:
    walk = _Walk(root, progress)
    top = walk.visit(root, "", (root.resolve(),))
    return Listing(root, top, walk.digest.hexdigest(), tuple(walk.unreadable))


class _Walk:
    def __init__(self, root: Path, progress: Progress) -> None:
        self.root = root
        self.progress = progress
        self.count = 0
        self.digest = xxhash.xxh3_128()
        self.unreadable: list[Skipped] = []

    def visit(self, path: Path, prefix: str, ancestors: tuple[Path, ...]) -> Folder:
        if len(ancestors) > _DEEPEST:
            raise RobustLabError(f"{self.root} has folders nested more than {_DEEPEST} deep.")
        files, names = self._entries(path, prefix)
        folders = []
        for name in names:
            real = (path / name).resolve()
            if any(ancestor.is_relative_to(real) for ancestor in ancestors):
                raise RobustLabError(
                    f"{path / name} is a link back to {real}, which makes a loop. Remove the link."
                )
            folders.append(self.visit(path / name, f"{prefix}{name}/", (*ancestors, real)))
        has_images = (
            any(folder.has_images for folder in folders)
            or any(map(has_image_suffix, files))
            or any(is_image(path / name) for name in files[:8])
        )
        return Folder(path.name, prefix, files, folders, has_images)

    def _entries(self, path: Path, prefix: str) -> tuple[list[str], list[str]]:
        files, folders, stamps = [], [], []
        self.progress.update("Finding files", self.count)
        try:
            with os.scandir(path) as entries:
                for entry in entries:
                    name = entry.name
                    if _CLUTTER.match(name) and is_clutter(name, is_folder=entry.is_dir()):
                        continue
                    self.count += 1
                    if not self.count % 4096:
                        check_count(self.count, str(self.root))
                        self.progress.update("Finding files", self.count)
                    try:
                        status = entry.stat()
                    except OSError as error:
                        reason = "the link is broken or loops" if entry.is_symlink() else error
                        self.unreadable.append(Skipped(prefix + name, str(reason)))
                        continue
                    if entry.is_file():
                        files.append(name)
                        # The change time catches a copy that keeps size and modification time.
                        stamps.append(
                            (name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                        )
                    elif entry.is_dir():
                        folders.append(name)
        except OSError as error:
            if not prefix:
                raise RobustLabError(f"Cannot read {path}: {error.strerror}.") from error
            self.unreadable.append(Skipped(prefix, str(error.strerror).lower()))
        self.digest.update(repr((prefix, stamps)).encode())
        return sorted(files, key=natural_key), sorted(folders, key=natural_key)
