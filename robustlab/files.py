"""Writing files so that a crash or a full disk never leaves half of one."""

import csv
import io
import math
import os
import re
import secrets
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import xxhash

from robustlab.errors import RobustLabError

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_LONGEST_NAME_BYTES = 120
_PARTIAL = ".partial-"
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")

Row = list[str | float | None]


def partial_path(folder: Path, suffix: str = "") -> Path:
    """A hidden name for something that is still being written."""
    return folder / f"{_PARTIAL}{secrets.token_hex(4)}{suffix}"


def remove_partial_files(folder: Path) -> None:
    """Clear up after a process that was killed. No other may be writing to `folder`."""
    with suppress(OSError):
        for file in folder.glob(f"{_PARTIAL}*"):
            file.unlink()


def looks_empty(folder: Path) -> bool:
    """Hidden entries do not count: a file manager or a killed process may have left them."""
    return not any(folder.glob("[!.]*"))


@contextmanager
def writing(target: Path) -> Iterator[Path]:
    """Yield a path beside `target`, with its suffix, that replaces it once written whole."""
    partial = partial_path(target.parent, target.suffix)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise RobustLabError(f"Cannot write {target}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_text(target: Path, text: str) -> None:
    with writing(target) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def file_name(text: str) -> str:
    """`text` as one path component that is legal everywhere.

    Text that had to change gains a short hash, so different texts keep different names.
    """
    name = _FORBIDDEN.sub("_", unicodedata.normalize("NFC", text)).strip(" .")
    name = name.encode(errors="replace")[:_LONGEST_NAME_BYTES].decode(errors="ignore")
    if name and name == text and not _RESERVED_ON_WINDOWS.fullmatch(name):
        return name
    return f"{name.replace('.', '_')}-{xxhash.xxh32_hexdigest(text.encode(errors='replace'))}"


def csv_text(rows: Iterable[Row]) -> str:
    """Text that a spreadsheet would run as a formula gains a leading apostrophe."""
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(map(_field, row) for row in rows)
    return file.getvalue()


def _field(value: str | float | None) -> str:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    return "" if value is None or math.isnan(value) else f"{value:.10g}"
