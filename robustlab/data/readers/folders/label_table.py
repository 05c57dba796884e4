"""Images whose labels are in a table of file names."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from robustlab.data.classes import class_name, common_spellings
from robustlab.data.dataset import Skipped
from robustlab.data.readers.files.siblings import file_split
from robustlab.data.readers.folders.file_index import FileIndex
from robustlab.data.readers.folders.records import SEVERAL
from robustlab.data.readers.folders.split_columns import split_columns
from robustlab.data.readers.folders.table_formats import Rows, TableContent, sheets_in
from robustlab.data.readers.listing import Listing, has_image_suffix
from robustlab.data.readers.stored import SPLIT_WORDS, UNSPLIT, Stored, folder_split, split_named
from robustlab.data.readers.tables import cells_of, heading, label_heading, label_in
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

_FILE_HEADING = re.compile(r"(file|image|img|photo|picture)(name|id|path|file|no|number)?|path")
_ID_HEADING = re.compile(r"id|idcode|name|fname")
_ROW_HEADING = re.compile(r"index|idx|unnamed\d+|level0|indexlevel0|row(id|no|num|number)?")


@dataclass(frozen=True, slots=True)
class LabelRow:
    """`file` is None where the table names a file that is not there.

    `is_headed` says whether the table calls the label one, or its column was guessed.
    `guess` names the column if its heading is not one for labels.
    """

    place: str
    cell: str
    file: str | None
    label: str
    split: int
    is_headed: bool
    guess: str


@dataclass(frozen=True, slots=True)
class LabelTable:
    """`rows` start with the first that names a file, which they do in the column `at`.

    `rival` is a column that fits as well and names other files.
    """

    path: Path
    name: str
    split: int
    reading: TableContent
    header: list[str]
    rows: Rows
    at: int
    rival: int | None

    @property
    def is_headed(self) -> bool:
        return label_heading(dict(enumerate(self.header))) is not None

    def labelled(self, index: FileIndex, known: set[str], progress: Progress) -> list[LabelRow]:
        """`known` are classes by which to tell the column of labels, if none is headed so."""
        at, header, is_headed = self.at, dict(enumerate(self.header)), self.is_headed
        data = self._data(index)
        columns = self._columns(data, index)
        split_at, split_of = split_columns(self.name, header, columns, self.split)
        if split_at == columns.keys():  # alone, is_valid tells good from bad
            split_at, split_of = split_columns(self.name, {}, columns, self.split)
        columns = {n: cells for n, cells in columns.items() if n not in split_at}
        label_at, label_of = _labeller(self.name, header, columns, known)
        guess = "the columns of 0 and 1" if label_at is None else self._column(label_at)
        guess = guess if label_heading(header) is None else ""
        result = []
        for number, row in data:
            progress.check()
            split = split_of(row)
            place = f"{self.name}, {self.reading.unit} {number:,}"
            if SEVERAL in (label := label_of(row)):
                raise RobustLabError(
                    f"{place} has several labels: {', '.join(label.split(SEVERAL)[:5])}. "
                    "RobustLab needs one label for each image."
                )
            file = index.find(row[at], self.path, split)
            result.append(LabelRow(place, row[at], file, label, split, is_headed, guess))
        return result

    def splits(self, index: FileIndex) -> list[tuple[str | None, int]]:
        """Each file that the table puts in a split, with that split."""
        data = self._data(index)
        columns = self._columns(data, index)
        _, split_of = split_columns(self.name, dict(enumerate(self.header)), columns, self.split)
        given = ((row[self.at], split_of(row)) for _, row in data)
        return [(index.find(cell, self.path, s), s) for cell, s in given if s != UNSPLIT]

    def cells(self, at: int, index: FileIndex) -> list[tuple[str | None, str]]:
        """Each row's file, with its cell in the column `at`."""
        rows = (row for _, row in self._data(index))
        return [(index.find(row[self.at], self.path, self.split), row[at]) for row in rows]

    def gives_only_splits(self) -> bool:
        others = {
            cell.lower() for _, row in self.rows for n, cell in enumerate(row) if n != self.at
        }
        return not self.is_headed and others - {""} <= SPLIT_WORDS.keys()

    def _columns(self, data: Rows, index: FileIndex) -> dict[int, list[str]]:
        """All but the file names."""
        listed = [row for _, row in data if _names_file(row[self.at : self.at + 1], index)]
        return {n: [row[n] for row in listed] for n in range(len(listed[0])) if n != self.at}

    def _column(self, at: int) -> str:
        title = "".join(self.header[at : at + 1])
        return f'column "{title}"' if title else f"column {at + 1}"

    def _data(self, index: FileIndex) -> Rows:
        """Without remarks and repeated headers, and all of one width."""
        if self.rival is not None:
            raise RobustLabError(
                f"In {self.name}, both {self._column(self.at)} and {self._column(self.rival)} "
                'could name the images. Head only the right one "file".'
            )
        at, header, delimiter = self.at, self.header, self.reading.delimiter
        width = max(len(header), Counter(len(row) for _, row in self.rows).most_common(1)[0][0])
        data = []
        for number, row in self.rows:
            is_remark = sum(map(bool, row)) == 1 and not _names_file(row[at : at + 1], index)
            if row == header or is_remark or not any(row[at : at + 1]):
                continue
            inner = (line for cell in row for line in cell.splitlines()[1:] if delimiter)
            if any(_names_file(cells_of(line, delimiter)[at : at + 1], index) for line in inner):
                raise RobustLabError(f"{self.name} has an unclosed quote before line {number:,}.")
            if any(row[len(header) or width :]) and _names_file(row[at : at + 1], index):
                raise RobustLabError(
                    f"In {self.name}, line {number:,} has more values than there are columns. "
                    f'Put a label that contains "{delimiter}" in double quotes.'
                )
            data.append((number, (row + [""] * width)[:width]))
        return data


def tables_in(path: Path, index: FileIndex) -> list[LabelTable]:
    """One for each sheet of the file that names any of the images."""
    tables = []
    for sheet, readings in sheets_in(path, lambda text: _names_file([text], index)).items():
        if not (found := _file_column(readings, index)):
            continue
        reading, at, rival = found
        rows = reading.rows()
        named = (n for n, (_, row) in enumerate(rows) if _names_file(row[at : at + 1], index))
        if (first := next(named, None)) is None:
            continue
        header = next((row for _, row in reversed(rows[:first]) if _is_header(row, at)), [])
        name = f"{path.name} ({sheet})" if sheet else path.name
        split = file_split(path) if split_named(sheet) == UNSPLIT else split_named(sheet)
        tables.append(LabelTable(path, name, split, reading, header, rows[first:], at, rival))
    return tables


def _file_column(
    readings: list[TableContent], index: FileIndex
) -> tuple[TableContent, int, int | None] | None:
    """The reading and column that name the files, and any rival. Whole names beat bare numbers."""
    scores = {}
    for rank, reading in enumerate(readings):
        rows = [row for row in reading.sample if len(row) > 1]
        for at in range(min(64, max(map(len, rows), default=0))):
            cells = [row[at] for row in rows if at < len(row)]
            known = [cell for cell in cells if index.knows(cell)]
            whole, fitness = sum(map(has_image_suffix, set(known))), _fitness(cells, known)
            if whole or 2 * len(known if fitness > 0 else set(known)) > len(cells):
                scores[rank, at] = (whole, fitness, len(set(known)), -rank, -at)
    if not scores:
        return None
    rank, at = max(scores, key=scores.__getitem__)
    rivals = (
        other
        for (own, other), score in scores.items()
        if own == rank and score[:2] == scores[rank, at][:2]
        for row in readings[rank].sample
        if len(row) > max(at, other) and index.differ(row[at], row[other])
    )
    return readings[rank], at, next(rivals, None)


def _fitness(cells: list[str], known: list[str]) -> int:
    """How plainly a column is one of file names. Any small number names a file such as 7.png."""
    titles = [heading(cell) for cell in cells[:5]]
    if any(map(_FILE_HEADING.fullmatch, titles)):
        return 2
    if any(map(_ID_HEADING.fullmatch, titles)):
        return 1
    if len(set(known)) < 0.9 * len(known):
        return -2  # an age or a width
    counts_rows = any(cells == [str(n + first) for n in range(len(cells))] for first in (0, 1))
    is_unheaded = not titles[0]  # as pandas leaves its index
    return -1 if counts_rows or is_unheaded or any(map(_ROW_HEADING.fullmatch, titles)) else 0


def _names_file(cell: list[str], index: FileIndex) -> bool:
    return bool(cell) and (has_image_suffix(cell[0]) or index.knows(cell[0]))


def _is_header(row: list[str], at: int) -> bool:
    return at < len(row) and sum(map(bool, row)) > 1 and not row[at].isdecimal()


def _labeller(
    table: str, header: dict[int, str], columns: dict[int, list[str]], known: set[str]
) -> tuple[int | None, Callable[[list[str]], str]]:
    """The column of labels, if it is a single one, and what gives a row's label.

    A column headed so, the only one left, the only one of `known` classes, or one-hot columns.
    """
    at = label_heading({n: text for n, text in header.items() if n in columns})
    if at is not None:
        alike = [n for n in columns if heading(header.get(n, "")) == heading(header[at])]
        if any(columns[n] != columns[at] for n in alike):
            raise RobustLabError(f'{table} has two columns headed "{header[at]}". Keep one.')
    # A column that never repeats itself is a row number or a remark.
    rivals = [n for n, cells in columns.items() if any(cells) and len(set(cells)) < len(cells)]
    varied = [n for n in rivals if len(set(columns[n])) > 1] or rivals
    familiar = [n for n, cells in columns.items() if {*map(label_in, cells)} - {""} <= known]
    familiar = [n for n in familiar if len(set(columns[n])) > 1]
    if at is None:
        at = next((some[0] for some in (varied, familiar) if len(some) == 1), None)
    if at is not None:
        return at, lambda row: label_in(row[at])
    if header and rivals and all({*map(class_name, columns[n])} <= {"0", "1"} for n in rivals):
        return None, partial(_one_hot, table, {n: header[n] for n in rivals})
    named = f" Its columns are {', '.join(filter(None, header.values()))}." if header else ""
    raise RobustLabError(
        f'{table} does not say which column holds the labels. Head it "label".{named}'
    )


def _one_hot(table: str, names: dict[int, str], row: list[str]) -> str:
    marked = [name for at, name in names.items() if class_name(row[at]) == "1"]
    if len(marked) > 1:
        raise RobustLabError(
            f"{table} marks an image as both {marked[0]} and {marked[1]}. "
            "RobustLab needs one label for each image."
        )
    return "".join(marked)


def from_rows(listing: Listing, rows: list[LabelRow], unlisted: list[str]) -> Stored:
    """`unlisted` are the files to report if no row names them."""
    # People type `Cat` here and `cat` there; the commoner spelling names the class.
    counts = Counter(row.label for row in rows if row.file)
    spellings = common_spellings([name] for name in sorted(counts, key=lambda n: (-counts[n], n)))
    chosen: dict[str, LabelRow] = {}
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
    splits = [
        folder_split(file, row.label) if row.split == UNSPLIT else row.split
        for file, row in chosen.items()
    ]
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
