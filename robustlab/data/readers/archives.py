"""Zip and tar archives. They are unpacked into the cache, and then read as folders."""

import os
import re
import stat
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from robustlab.data import cache, limits
from robustlab.data.readers.files.parts import reading
from robustlab.data.readers.folders.class_folders import CLASS_NAMES_FILE
from robustlab.data.readers.listing import is_clutter
from robustlab.errors import RobustLabError
from robustlab.files import file_name
from robustlab.progress import Progress

_SUFFIX = re.compile(r"\.(zip|tar|tgz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_UTF8_NAMES, _ENCRYPTED = 0x800, 0x1
_CHUNK = 1 << 20

_Member = tuple[str, int, IO[bytes]]


def is_archive(head: bytes) -> bool:
    """`head` is already through gzip, bzip2 or xz."""
    return head.startswith((b"PK\3\4", b"PK\5\6")) or head[257:262] == b"ustar"


def has_archive_suffix(name: str) -> bool:
    return _SUFFIX.search(name) is not None


def unpack(archives: list[Path], progress: Progress) -> Path:
    """A folder with one archive's files, or with a subfolder for each of several."""
    entry = cache.entry_for(cache.stamps_of(archives))
    cache.in_use.append(entry)
    if not cache.is_kept(entry):
        try:
            with cache.filling(entry) as folder:
                unpacker = _Unpacker(progress)
                for archive in archives:
                    inner = _SUFFIX.sub("", archive.name) if len(archives) > 1 else ""
                    unpacker.unpack(archive, folder / inner, nested=True)
        except OSError as error:
            raise RobustLabError(f"Cannot unpack into {entry.parent}: {error.strerror}.") from error
    return entry


class _Unpacker:
    """Writes regular files only, never links, and only below the target."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.size = self.count = 0

    def unpack(self, archive: Path, target: Path, *, nested: bool) -> None:
        inner = []
        with reading(archive.name):
            members = self._zip(archive) if _is_zip(archive) else self._tar(archive)
            for name, size, stream in members:
                parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
                if ".." in parts:
                    raise RobustLabError(
                        f"{archive.name} holds {name}, which points outside the archive."
                    )
                if not parts or any(
                    is_clutter(part, is_folder=True) for part in parts if part != CLASS_NAMES_FILE
                ):
                    continue
                self.size, self.count = self.size + size, self.count + 1
                _check(archive, self.size, self.count)
                path = target.joinpath(*map(_legal, parts))
                self._write(stream, path)
                if nested and len(parts) <= 2 and has_archive_suffix(name):
                    inner.append(path)
        for path in inner:  # Kaggle wraps train.zip and test.zip in one more zip
            self.unpack(path, path.with_name(_SUFFIX.sub("", path.name)), nested=False)
            path.unlink()

    def _write(self, stream: IO[bytes], path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            while chunk := stream.read(_CHUNK):
                self.progress.check()
                file.write(chunk)

    def _zip(self, archive: Path) -> Iterator[_Member]:
        with zipfile.ZipFile(archive) as zipped:
            members = [member for member in zipped.infolist() if not member.is_dir()]
            _check(archive, sum(member.file_size for member in members), len(members))
            for done, member in enumerate(members):
                if member.flag_bits & _ENCRYPTED:
                    raise RobustLabError(f"{archive.name} needs a password. Unpack it first.")
                if not done % 64:
                    self.progress.update(f"Unpacking {archive.name}", done, len(members))
                if not stat.S_ISLNK(member.external_attr >> 16):
                    with zipped.open(member) as stream:
                        yield _zip_name(member), member.file_size, stream

    def _tar(self, archive: Path) -> Iterator[_Member]:
        size = archive.stat().st_size
        earlier: dict[str, tarfile.TarInfo] = {}
        with archive.open("rb") as file, tarfile.open(fileobj=file) as tarred:
            for done, member in enumerate(tarred):
                if not done % 64:
                    self.progress.update(f"Unpacking {archive.name}", file.tell(), size)
                # A hard link is how tar stores a second name for the same image.
                content = earlier.get(member.linkname) if member.islnk() else member
                if content and content.isfile() and (stream := tarred.extractfile(content)):
                    earlier[member.name] = content
                    yield member.name, content.size, stream
            # tarfile takes a file that stops between two members for a whole one.
            assert tarred.fileobj
            tarred.fileobj.seek(tarred.offset)
            if len(tarred.fileobj.read(tarfile.BLOCKSIZE)) < tarfile.BLOCKSIZE:
                raise EOFError("its end is missing")


def _is_zip(archive: Path) -> bool:
    with archive.open("rb") as file:
        return file.read(2) == b"PK"


def _zip_name(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 names without saying so."""
    if not member.flag_bits & _UTF8_NAMES:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _legal(part: str) -> str:
    """On Windows, a name such as C: or NUL would lead elsewhere."""
    return file_name(part) if os.name == "nt" and part != CLASS_NAMES_FILE else part


def _check(archive: Path, size: int, count: int) -> None:
    limits.check_count(count, archive.name)
    limits.check_unpacked(size, archive.name, "Unpack it yourself and open the folder.")
