"""A row of pixels for each image: Kaggle's CSVs, and USPS as text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from operator import call
from pathlib import Path

import numpy as np

from robustlab.data import limits
from robustlab.data.images.depth import Numbers
from robustlab.data.images.formats import IMAGE_SUFFIXES
from robustlab.data.readers.files.parts import Part, Reader, compact, rows_a_chunk, square_shape
from robustlab.data.readers.files.siblings import file_split
from robustlab.data.readers.stored import UNSPLIT, split_named
from robustlab.data.readers.tables import (
    DELIMITERS,
    cells_of,
    heading,
    label_heading,
    label_in,
    lines_of,
)
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_QUOTED_DECIMAL_COMMA = re.compile(r'"([-+]?\d+),(\d+)"')
_NOT_LABELS = re.compile(r"|unnamed\d+|(image|row)?(id|index|no|number)|(file|image)(name|path)?")
_NOT_TEXT_ROWS = re.compile(
    r"[\xef\xbb\xbf\xff\xfe\s]*(\[\s*[\[{]|\{|<)|\xd0\xcf"
)  # JSON, XML, .xls
_FEWEST_COLUMNS = 9
_SAMPLE_LINES = 40
_HINT = 'It needs a column headed "label", or one more column than pixels, first or last.'


@dataclass(frozen=True, slots=True)
class _Layout:
    """`numbers` are the pixel columns; if `unheaded_label`, the label is at one end of them."""

    delimiter: str
    first_line: int
    header: str | None
    numbers: list[int]
    width: int
    label: int | None
    split: int | None
    unheaded_label: bool


def _accepts(path: Path, head: bytes) -> bool:
    text = head.replace(b"\0", b"").decode("latin-1")  # enough to see digits in any encoding
    if _NOT_TEXT_ROWS.match(text):
        return False
    lines = text.splitlines()[:_SAMPLE_LINES]
    cells = max((re.split(r'[\s,;|"]+', line) for line in lines), key=_count_numbers, default=[])
    lists_files = len(cells) < 64 and any(cell.lower().endswith(IMAGE_SUFFIXES) for cell in cells)
    is_wide = len(cells) > 5000  # its header alone may fill `head`
    return (is_wide or _count_numbers(cells) >= max(_FEWEST_COLUMNS, 0.7 * len(cells))) and (
        not lists_files
    )


def _count_numbers(cells: list[str]) -> int:
    return sum(_NUMBER.fullmatch(cell) is not None for cell in cells)


def _is_data(cells: list[str]) -> bool:
    """pandas heads unnamed columns 0, 1, 2 and so on."""
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    counts_up = any(numbers == [str(start + n) for n in range(len(numbers))] for start in (0, 1))
    return len(numbers) >= max(_FEWEST_COLUMNS, sum(map(bool, cells)) / 2) and not counts_up


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """One cell headed `pixels`, with spaces between its values, is spread over columns."""
    lines = lines_of(path)
    start = list(islice(lines, 2))
    header, first = (cells_of(line, ",") for _, line in [*start, (0, " "), (0, " ")][:2])
    at = next((at for at, text in enumerate(header) if heading(text) == "pixels"), None)
    if at is None or len(header) != len(first):
        yield from chain(start, lines)
        return
    header[at : at + 1] = (f"pixel{n}" for n in range(len(first[at].split())))
    yield start[0][0], ",".join(header)
    for number, line in chain(start[1:], lines):
        cells = enumerate(cells_of(line, ","))
        yield number, ",".join(",".join(c.split()) if n == at else f'"{c}"' for n, c in cells)


def _layout(path: Path) -> _Layout:
    sample = list(islice(_lines(path), _SAMPLE_LINES))
    for delimiter in DELIMITERS:
        rows = [cells_of(line, delimiter) for _, line in sample]
        first = next((index for index, row in enumerate(rows) if _is_data(row)), None)
        if first is not None:
            break
    else:
        raise RobustLabError(f"{path.name} has no rows of pixels.")
    width = len(rows[first])
    data = [row for row in rows[first:] if len(row) == width]
    above = [index for index in range(first) if sum(map(bool, rows[index])) >= _FEWEST_COLUMNS]
    headings = dict(enumerate(rows[above[0]][:width])) if above else {}
    if above and len(rows[above[0]]) == width - 1:  # R gives its column of row names no heading
        headings = dict(enumerate(["", *rows[above[0]]]))

    columns = dict(enumerate(zip(*data, strict=True)))
    numbers = [at for at, cells in columns.items() if 2 * _count_numbers(list(cells)) > len(cells)]
    numbered = [at for at in numbers if _is_pixel_heading(headings.get(at, ""))]
    if len(numbered) >= _FEWEST_COLUMNS:
        numbers = _in_heading_order(numbered, headings)
    others = {at: headings.get(at, "?") for at in set(columns) - set(numbers) if any(columns[at])}
    split = next(
        (at for at in others if all(split_named(cell) != UNSPLIT for cell in columns[at])), None
    )
    others = {
        at: text
        for at, text in others.items()
        if at != split and (text == "?" or not _NOT_LABELS.fullmatch(heading(text)))
    }
    label = label_heading(others)
    if label is None and len(others) > 1:
        raise RobustLabError(
            f'{path.name} has several columns that may be labels. Head one "label".'
        )
    label = next(iter(others), None) if label is None else label
    unheaded_label = label is None and not square_shape(len(numbers))
    if not square_shape(len(numbers) - unheaded_label):
        raise RobustLabError(
            f"{path.name} has {len(numbers):,} columns of numbers on line {sample[first][0]}, "
            "which is not a square image (such as 784 for 28×28) with or without a label."
        )
    header = sample[above[0]][1] if above else None
    return _Layout(
        delimiter, sample[first][0], header, numbers, width, label, split, unheaded_label
    )


def _is_pixel_heading(text: str) -> bool:
    return bool(re.search(r"\d", text)) and not _NOT_LABELS.fullmatch(heading(text))


def _in_heading_order(columns: list[int], headings: dict[int, str]) -> list[int]:
    """pixel2 comes before pixel10, even if a tool has sorted the columns as text."""
    names = [re.fullmatch(r"(\D*)(\d+)", heading(headings[at])) for at in columns]
    if not all(names) or len({name[1] for name in names if name}) > 1:
        return columns
    return [at for _, at in sorted(zip((int(n[2]) for n in names if n), columns, strict=True))]


def _read(path: Path, progress: Progress) -> list[Part]:
    layout = _layout(path)
    texts: dict[int, list[str]] = {at: [] for at in {*range(layout.width)} - {*layout.numbers}}
    chunks, count = [], 0
    lines = _data_lines(path, layout)
    while batch := list(islice(lines, rows_a_chunk((0, layout.width)))):
        progress.update(f"Reading {path.name}", count)
        count += len(batch)
        # Beside its final byte, a pixel waits in one more or, as a decimal, in up to four.
        each = 5 if "." in batch[0][1] else 2
        limits.check_memory((count, len(layout.numbers), each), path.name, resizable=False)
        chunks.append(compact(_parse(batch, layout, texts, path.name)))
    labels = None if layout.label is None else list(map(label_in, texts[layout.label]))
    if labels and "" in labels:
        raise RobustLabError(f"In {path.name}, image {labels.index('') + 1:,} has no label.")
    if layout.unheaded_label:
        ends = np.concatenate([chunk()[:, [0, 1, -2, -1]] for chunk in chunks])
        is_first = _is_label_first(ends.astype(np.float64), path.name)
        labels = [str(int(value)) for value in ends[:, 0 if is_first else -1].tolist()]
        for index, chunk in enumerate(chunks):
            chunks[index] = compact(chunk()[:, 1:] if is_first else chunk()[:, :-1])
    splits = (
        file_split(path) if layout.split is None else list(map(split_named, texts[layout.split]))
    )
    shape = count, len(layout.numbers) - layout.unheaded_label
    return [Part(path.name, shape, lambda: map(call, chunks), labels, splits, is_compacted=True)]


def _data_lines(path: Path, layout: _Layout) -> Iterator[tuple[int, str]]:
    for number, line in _lines(path):
        is_remark = line.startswith("#") and len(line) < 2 * len(layout.numbers)
        if number < layout.first_line or line == layout.header or is_remark:
            continue
        if layout.delimiter != "," and "," in line:
            line = _DECIMAL_COMMA.sub(".", line)
        yield number, _QUOTED_DECIMAL_COMMA.sub(r"\1.\2", line) if '"' in line else line


def _parse(
    batch: list[tuple[int, str]], layout: _Layout, texts: dict[int, list[str]], name: str
) -> Numbers:
    """The pixel columns. The cells of the other columns are added to `texts`."""

    def keep(cells: list[str], cell: str) -> int:
        cells.append(cell.strip().strip('"'))
        return 0

    converters: dict[int | str, Callable[[str], int]] = {
        at: partial(keep, cells) for at, cells in texts.items()
    }
    try:
        table = np.loadtxt(
            [line for _, line in batch],
            np.float32,
            comments=None,
            delimiter=layout.delimiter.strip(" ") or None,
            converters=converters,
            quotechar='"',
            ndmin=2,
        )
        if table.shape == (len(batch), layout.width) and np.isfinite(table).all():
            return table.take(layout.numbers, axis=1)
    except ValueError:
        pass
    raise RobustLabError(f"In {name}, {_first_fault(batch, layout)}.")


def _first_fault(batch: list[tuple[int, str]], layout: _Layout) -> str:
    for number, line in batch:
        cells = cells_of(line, layout.delimiter)
        if len(cells) != layout.width:
            return (
                f"line {number:,} does not have the {layout.width:,} values "
                f"of line {layout.first_line:,}, but {len(cells):,}"
            )
        for at in layout.numbers:
            if not _NUMBER.fullmatch(cells[at]):
                return f'line {number:,} has "{cells[at]}" in column {at + 1:,}, not a pixel value'
    return f"the lines from {batch[0][0]:,} on are not rows of pixels"


def _is_label_first(ends: Numbers, name: str) -> bool:
    """`ends` are the first two columns and the last two."""
    first, last = _label_likeness(ends[:, 0], ends[:, 1]), _label_likeness(ends[:, 3], ends[:, 2])
    if max(first, last) <= 2 * min(first, last):
        raise RobustLabError(
            f"In {name}, it is unclear whether the first or the last column holds the labels. "
            'Add a header row with "label" over that column.'
        )
    return first > last


def _label_likeness(column: Numbers, neighbour: Numbers) -> float:
    """Labels are a few whole numbers, each used often. A corner pixel follows its neighbour."""
    values, counts = np.unique(column, return_counts=True)
    if (values != values.round()).any():
        return 0
    varied = 1 - counts.max() / len(column)
    repeated = 1 - (len(values) - 1) / len(column)
    dense = len(values) / (np.ptp(values) + 1)
    unlike = (column != neighbour).mean()
    if varied and neighbour.std():
        unlike *= 1 - 0.9 * np.corrcoef(column, neighbour)[0, 1] ** 2
    return float(varied * repeated * dense * unlike)


PIXEL_TABLE = Reader("pixel CSV", _accepts, _read, _HINT)
