"""Text tables as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from robustlab.data.classes import class_name
from robustlab.data.readers.files.parts import unpacked
from robustlab.errors import RobustLabError

DELIMITERS = "\t;|, "
"""Rarest first: a table with semicolons may well have commas too, in its numbers."""

# Most specific first.
_LABEL_HEADINGS = (
    *("label", "labels", "labelname", "classname", "class", "classes", "classlabel", "target"),
    *("category", "y", "classid", "labelid", "digit", "species", "breed", "diagnosis", "dx"),
)
_FILLED = re.compile(r'[^\s,;|"]')
_MISSING = re.compile(r"#?N/A|n/a|NaN|NULL|\?|#[A-Z/0]+[!?]")
_LONGEST_LINE = 1 << 25


@contextmanager
def _text_of(path: Path) -> Iterator[IO[str]]:
    with unpacked(path) as stream, io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
        try:
            yield text
        except UnicodeDecodeError as error:
            raise RobustLabError(
                f'{path.name} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".'
            ) from error


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that has anything in its cells, with its number."""
    with _text_of(path) as text:
        for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), 1):
            if _FILLED.search(line := line.rstrip("\n\x1a")):
                yield number, line


def cells_of(line: str, delimiter: str) -> list[str]:
    try:
        line = line.strip() if delimiter == " " else line
        row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line]
    return [cell.strip() for cell in row]


def rows_of(path: Path, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each filled row, with the number of its last line: a quoted cell may run over several."""
    with _text_of(path) as text:
        rows = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
        try:
            for row in rows:
                if any(cells := [cell.strip() for cell in row]):
                    yield rows.line_num, cells
        except csv.Error as error:
            raise RobustLabError(f"Cannot read {path.name}: {error}.") from error


def label_in(cell: str) -> str:
    """Empty where a spreadsheet marks the value as missing."""
    return "" if _MISSING.fullmatch(cell) else class_name(cell)


def heading(cell: str) -> str:
    """`File Name`, `file_name` and `FILENAME` are one heading."""
    return re.sub(r"[\W_]+", "", cell.casefold())


def label_heading(headings: dict[int, str]) -> int | None:
    """The column whose heading says most plainly that it holds the labels."""
    named = {heading(text): column for column, text in headings.items()}
    if "x" in named:  # a position
        named.pop("y", None)
    return next((named[name] for name in _LABEL_HEADINGS if name in named), None)
