"""Text tables as spreadsheets save them, and the meaning of any table's headings."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from robustlab.data.classes import class_name
from robustlab.data.readers.files.parts import unpacked
from robustlab.data.readers.stored import SPLIT_WORDS, UNSPLIT, split_named
from robustlab.errors import RobustLabError

DELIMITERS = "\t;|, "
"""Rarest first: a table with semicolons may well have commas too, in its numbers."""

# Most specific first.
_LABEL_HEADINGS = (
    *("label", "labels", "labelname", "classname", "class", "classes", "classlabel", "target"),
    *("category", "y", "classid", "labelid", "digit", "species", "breed", "diagnosis", "dx"),
    *("finelabel", "choice"),
)
SPLIT_HEADINGS = ("split", "set", "subset", "dataset", "partition", "usage")
_FILLED = re.compile(r'[^\s,;|"]')
_MISSING = re.compile(r"#?N/A|n/a|NaN|NULL|\?|#[A-Z/0]+[!?]")
_LONGEST_LINE = 1 << 25
_SAMPLE_BYTES = 1 << 24


def encoding_of(path: Path) -> str:
    # Statistical detectors misread short tables, even valid UTF-8. This one tries these in order.
    from bs4.dammit import UnicodeDammit

    with unpacked(path) as stream:
        sample = stream.read(_SAMPLE_BYTES) + stream.readline(_LONGEST_LINE)
    return UnicodeDammit(sample, user_encodings=["utf-8", "cp1252"]).original_encoding or "utf-8"


@contextmanager
def text_of(path: Path) -> Iterator[IO[str]]:
    with unpacked(path) as stream, io.TextIOWrapper(stream, encoding_of(path)) as text:
        try:
            if text.read(1) != "\ufeff":
                text.seek(0)
            yield text
        except UnicodeDecodeError as error:
            raise RobustLabError(
                f'{path.name} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".'
            ) from error


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that has anything in its cells, with its number."""
    with text_of(path) as text:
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
    with text_of(path) as text:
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


def splits_in(cells: list[str], title: str, table: str) -> dict[str, int]:
    """What each of a column's cells stands for, if it gives the splits."""
    splits = {cell: split_named(cell) for cell in set(cells) - {""}}
    unknown = sorted(cell for cell, split in splits.items() if split == UNSPLIT)
    is_headed = heading(title) in SPLIT_HEADINGS
    if len(unknown) == len(splits):
        return {}
    if is_headed and unknown:
        raise RobustLabError(
            f'In {table}, the column "{title}" says "{unknown[0]}". '
            "It must say train, validation or test."
        )
    return splits if is_headed or all(cell.lower() in SPLIT_WORDS for cell in splits) else {}


def label_heading(headings: dict[int, str]) -> int | None:
    """The column whose heading says most plainly that it holds the labels."""
    named = {heading(text): column for column, text in headings.items()}
    if "x" in named:  # a position
        named.pop("y", None)
    return next((named[name] for name in _LABEL_HEADINGS if name in named), None)
