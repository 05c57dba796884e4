"""Text tables as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from robustlab.data.readers.parts import unpacked
from robustlab.errors import RobustLabError

DELIMITERS = "\t;|, "
"""Rarest first: a table with semicolons may well have commas too, in its numbers."""

# Most specific first.
_LABEL_HEADINGS = (
    *("label", "labels", "labelname", "classname", "class", "classes", "classlabel", "target"),
    *("category", "y", "classid", "labelid", "digit", "species", "breed", "diagnosis", "dx"),
)
_FILLED = re.compile(r'[^\s,;|"]')
_LONGEST_LINE = 1 << 25


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that has anything in its cells, with its number."""
    with unpacked(path) as stream, io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
        try:
            for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), 1):
                if _FILLED.search(line := line.rstrip("\n\x1a")):
                    yield number, line
        except UnicodeDecodeError as error:
            raise RobustLabError(
                f'{path.name} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".'
            ) from error


def cells_of(line: str, delimiter: str) -> list[str]:
    try:
        line = line.strip() if delimiter == " " else line
        row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line]
    return [cell.strip() for cell in row]


def heading(cell: str) -> str:
    """`File Name`, `file_name` and `FILENAME` are one heading."""
    return re.sub(r"[\W_]+", "", cell.casefold())


def label_heading(headings: dict[int, str]) -> int | None:
    """The column whose heading says most plainly that it holds the labels."""
    named = {heading(text): column for column, text in headings.items()}
    return next((named[name] for name in _LABEL_HEADINGS if name in named), None)
