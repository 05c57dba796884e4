"""Images whose labels are in a table of file names."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from robustlab.data.classes import class_name, common_spellings
from robustlab.data.dataset import Skipped
from robustlab.data.readers.files.siblings import file_split
from robustlab.data.readers.folders.file_index import FileIndex
from robustlab.data.readers.listing import Listing, has_image_suffix
from robustlab.data.readers.stored import SPLIT_WORDS, UNSPLIT, Stored, split_named
from robustlab.data.readers.tables import (
    DELIMITERS,
    cells_of,
    heading,
    label_heading,
    label_in,
    lines_of,
    rows_of,
)
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

_SAMPLE_LINES = 200
_FILE_HEADING = re.compile(r"(file|image|img|photo)(name|id|path|file)?|path")
_SPLIT_HEADINGS = ("split", "set", "subset", "dataset", "partition", "usage")


@dataclass(frozen=True, slots=True)
class Row:
    """`file` is None where the table names a file that is not there."""

    place: str
    cell: str
    file: str | None
    label: str
    split: int


def read_rows(
    table: Path, index: FileIndex, progress: Progress, *, headed_only: bool = False
) -> list[Row]:
    """Empty if the table names none of the files or, with `headed_only`, heads no labels."""
    sample = list(islice(lines_of(table), _SAMPLE_LINES))
    if not (found := _file_column(sample, index)):
        return []
    delimiter, at = found
    rows = list(rows_of(table, delimiter))
    named = (n for n, (_, row) in enumerate(rows) if _names_file(row[at : at + 1], index))
    if (first := next(named, None)) is None:
        return []
    header = next((row for _, row in reversed(rows[:first]) if _is_header(row, at)), [])
    if headed_only and label_heading(dict(enumerate(header))) is None:
        return []
    width = max(len(header), Counter(len(row) for _, row in rows[first:]).most_common(1)[0][0])
    data = []
    for number, row in rows[first:]:
        is_remark = sum(map(bool, row)) == 1 and not _names_file(row[at : at + 1], index)
        if row == header or is_remark or not any(row[at : at + 1]):
            continue
        inner = (line for cell in row for line in cell.splitlines()[1:])
        if any(_names_file(cells_of(line, delimiter)[at : at + 1], index) for line in inner):
            raise RobustLabError(f"{table.name} has an unclosed quote before line {number:,}.")
        if any(row[len(header) or width :]) and _names_file(row[at : at + 1], index):
            raise RobustLabError(
                f"In {table.name}, line {number:,} has more values than there are columns. "
                f'Put a label that contains "{delimiter}" in double quotes.'
            )
        data.append((number, row + [""] * (width - len(row))))
    listed = [row for _, row in data if _names_file(row[at : at + 1], index)]
    columns = {n: [row[n] for row in listed] for n in range(width) if n != at}
    split_at, splits = _split_column(table, dict(enumerate(header)), columns)
    columns = {n: cells for n, cells in columns.items() if n != split_at}
    label_of = _labeller(table, dict(enumerate(header)), columns)
    result = []
    for number, row in data:
        progress.check()
        split = file_split(table) if split_at is None else splits.get(row[split_at], UNSPLIT)
        place = f"{table.name}, line {number:,}"
        file = index.find(row[at], table, split)
        result.append(Row(place, row[at], file, label_of(row), split))
    return result


def _file_column(sample: list[tuple[int, str]], index: FileIndex) -> tuple[str, int] | None:
    """The delimiter and column that name most files. Whole names beat bare numbers."""
    scores = {}
    for rank, delimiter in enumerate(DELIMITERS):
        rows = [row for _, line in sample if len(row := cells_of(line, delimiter)) > 1]
        for at in range(min(64, max(map(len, rows), default=0))):
            cells = [row[at] for row in rows if at < len(row)]
            known = {cell for cell in cells if index.knows(cell)}
            whole = sum(map(has_image_suffix, known))
            if whole or 2 * len(known) > len(cells):
                is_row_count = not cells[0]  # pandas leaves its index unheaded
                is_headed = any(_FILE_HEADING.fullmatch(heading(cell)) for cell in cells[:5])
                scores[delimiter, at] = (whole, is_headed, not is_row_count, len(known), -rank, -at)
    return max(scores, key=scores.__getitem__, default=None)


def _names_file(cell: list[str], index: FileIndex) -> bool:
    return bool(cell) and (has_image_suffix(cell[0]) or index.knows(cell[0]))


def _is_header(row: list[str], at: int) -> bool:
    return at < len(row) and sum(map(bool, row)) > 1 and not row[at].isdecimal()


def _split_column(
    table: Path, header: dict[int, str], columns: dict[int, list[str]]
) -> tuple[int | None, dict[str, int]]:
    """The column that gives the splits, if any, and what its cells stand for."""
    for at, cells in columns.items():
        splits = {cell: split_named(cell) for cell in set(cells) - {""}}
        unknown = sorted(cell for cell, split in splits.items() if split == UNSPLIT)
        is_headed = heading(header.get(at, "")) in _SPLIT_HEADINGS
        if len(unknown) == len(splits):
            continue
        if is_headed and unknown:
            raise RobustLabError(
                f'In {table.name}, the column "{header[at]}" says "{unknown[0]}". '
                "It must say train, validation or test."
            )
        if is_headed or all(cell.lower() in SPLIT_WORDS for cell in splits):
            return at, splits
    return None, {}


def _labeller(
    table: Path, header: dict[int, str], columns: dict[int, list[str]]
) -> Callable[[list[str]], str]:
    """What gives a row's label: a column headed so, the only one left, or one-hot columns."""
    at = label_heading({n: text for n, text in header.items() if n in columns})
    if at is not None:
        alike = [n for n in columns if heading(header.get(n, "")) == heading(header[at])]
        if any(columns[n] != columns[at] for n in alike):
            raise RobustLabError(f'{table.name} has two columns headed "{header[at]}". Keep one.')
    # A column that never repeats itself is a row number or a remark.
    rivals = [n for n, cells in columns.items() if any(cells) and len(set(cells)) < len(cells)]
    varied = [n for n in rivals if len(set(columns[n])) > 1] or rivals
    if at is None and len(varied) == 1:
        at = varied[0]
    if at is not None:
        return lambda row: label_in(row[at])
    if header and rivals and all({*map(class_name, columns[n])} <= {"0", "1"} for n in rivals):
        return partial(_one_hot, table, {n: header[n] for n in rivals})
    named = f" Its columns are {', '.join(filter(None, header.values()))}." if header else ""
    raise RobustLabError(
        f'It is unclear which column of {table.name} holds the labels. Head it "label".{named}'
    )


def _one_hot(table: Path, names: dict[int, str], row: list[str]) -> str:
    marked = [name for at, name in names.items() if class_name(row[at]) == "1"]
    if len(marked) > 1:
        raise RobustLabError(
            f"{table.name} marks an image as both {marked[0]} and {marked[1]}. "
            "RobustLab needs one label for each image."
        )
    return "".join(marked)


def from_rows(listing: Listing, rows: list[Row], unlisted: list[str]) -> Stored:
    """`unlisted` are the files to report if no row names them."""
    # People type `Cat` here and `cat` there; the commoner spelling names the class.
    counts = Counter(row.label for row in rows if row.file)
    spellings = common_spellings([name] for name in sorted(counts, key=lambda n: (-counts[n], n)))
    chosen: dict[str, Row] = {}
    for row in rows:
        if row.file and row.label:
            earlier = chosen.setdefault(row.file, row)
            if spellings[earlier.label] != spellings[row.label]:
                raise RobustLabError(
                    f'{row.file} is labelled both "{earlier.label}" ({earlier.place}) and '
                    f'"{row.label}" ({row.place}). RobustLab needs one label for each image.'
                )
            if earlier.split > row.split:
                chosen[row.file] = row
    if not chosen:
        raise RobustLabError(f"No image in {listing.root} has a label ({rows[0].place}).")
    reasons = dict.fromkeys(unlisted, "no table gives it a label")
    for row in rows:
        fault = "it has no label" if row.file else "there is no such file"
        reasons[row.file or row.cell] = f"{fault} ({row.place})"
    splits = [_split(file, row) for file, row in chosen.items()]
    return Stored(
        listing.select(list(chosen)),
        [spellings[row.label] for row in chosen.values()],
        np.array(splits, np.uint8),
        tuple(Skipped(file, reason) for file, reason in reasons.items() if file not in chosen),
        tuple(
            f'The label "{name}" is read as "{spelling}".'
            for name, spelling in spellings.items()
            if name != spelling
        ),
    )


def _split(file: str, row: Row) -> int:
    """Without a word from the table, a folder such as `test` decides."""
    if row.split != UNSPLIT:
        return row.split
    folders = (name for name in file.split("/")[:-1] if name != row.label)
    return next((split for name in folders if (split := split_named(name)) != UNSPLIT), UNSPLIT)
