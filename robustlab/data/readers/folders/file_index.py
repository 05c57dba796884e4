"""Finding the file that a table means, however its name was typed."""

import re
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path
from urllib.parse import unquote

from robustlab.data.classes import class_name
from robustlab.data.readers.listing import has_image_suffix
from robustlab.data.readers.stored import UNSPLIT, split_named
from robustlab.errors import RobustLabError

_ADDRESS = re.compile(r"(?:.*[?&]d=)?([^?]*)(?:\?.*)?", re.DOTALL)
_UPLOAD_PREFIX = re.compile(r"(^|(?<=/))[0-9a-f]{8}-(?=[^/]*$)")


class FileIndex:
    """Either slash, any case, with or without folders or suffix, 7 for 007.png, or an address."""

    def __init__(self, root: Path, files: list[str]) -> None:
        self._root = root
        paths = [tuple(_parts(file)) for file in files]
        self._folders = {folder for path in paths for folder in path[-2:-1]}
        counts = Counter(paths)  # A.png and a.png may both be there
        self._paths = {p: file for p, file in zip(paths, files, strict=True) if counts[p] == 1}
        self._files: dict[str, list[str]] = defaultdict(list)
        for (*_, name), file in zip(paths, files, strict=True):
            self._files[name].append(file)
            if has_image_suffix(name):
                self._files[_loose_stem(name.rpartition(".")[0])].append(file)

    def knows(self, cell: str) -> bool:
        return bool(self._candidates(self._as_stored(cell)))

    def differ(self, one: str, other: str) -> bool:
        """Whether both cells name files, and cannot mean the same one."""
        first, second = (self._candidates(self._as_stored(cell)) for cell in (one, other))
        return bool(first and second) and set(first).isdisjoint(second)

    def find(self, cell: str, table: Path, split: int) -> str | None:
        cell = self._as_stored(cell)
        wanted = _parts(cell)
        beside = _parts(table.relative_to(self._root).as_posix())[:-1]
        typed = re.split(r"[/\\]", cell)[-1]

        if file := self._paths.get((*beside, *wanted)):
            return file

        def closeness(file: str) -> tuple[int, ...]:
            folders = _parts(file)[:-1]
            return (
                _shared(folders[::-1], wanted[-2::-1]),
                _shared(folders, beside),
                split != UNSPLIT and split in map(split_named, folders),
                typed in (Path(file).name, Path(file).stem),
            )

        # cat/1.png is never dog/1.png, although a table's leading folders may be out of date.
        files = [file for file in self._candidates(cell) if self._may_be(wanted, file)]
        if len(files) < 2:
            return files[0] if files else None
        best, second = sorted(files, key=closeness, reverse=True)[:2]
        if closeness(best) == closeness(second):
            raise RobustLabError(
                f'In {table.name}, "{cell}" could be {best} or {second}. Give its full path.'
            )
        return best

    def _as_stored(self, cell: str) -> str:
        """Label Studio gives a file's address, and puts a prefix before an upload's name."""
        if self._candidates(cell) or not ("/" in cell or "-" in cell):
            return cell
        path = unquote(_ADDRESS.sub(r"\1", cell, count=1))
        bare = _UPLOAD_PREFIX.sub("", path)
        return next(filter(self._candidates, (path, bare, bare.replace("_", " "))), cell)

    def _may_be(self, wanted: list[str], file: str) -> bool:
        folder = wanted[-2:-1]
        return not folder or folder[0] not in self._folders or _parts(file)[-2:-1] == folder

    def _candidates(self, cell: str) -> list[str]:
        name = _parts(cell)[-1]
        return self._files.get(name) or self._files.get(_loose_stem(name), [])


def _parts(path: str) -> list[str]:
    return re.split(r"[/\\]+", unicodedata.normalize("NFC", path).casefold())


def _shared(one: list[str], other: list[str]) -> int:
    """How many leading parts are the same."""
    return [*map(str.__eq__, one, other, strict=False), False].index(False)


def _loose_stem(stem: str) -> str:
    """Marked, so that it cannot be mistaken for a whole name."""
    number = class_name(stem)
    return "/" + (number.lstrip("0") if number.isdecimal() else stem)
