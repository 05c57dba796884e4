"""The formats that label tables are saved in, each read as numbered rows of text."""

import json
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

from robustlab.data import limits
from robustlab.data.readers.arrow import batches_of, class_names
from robustlab.data.readers.files.parts import reading
from robustlab.data.readers.folders.records import NamesFile, as_rows, from_xml, records_in
from robustlab.data.readers.tables import DELIMITERS, cells_of, lines_of, rows_of, text_of

Rows = list[tuple[int, list[str]]]

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_SAMPLE_ROWS = 200


@dataclass(frozen=True, slots=True)
class TableContent:
    """One way to read a sheet: `sample` is its first rows, by which to choose between ways."""

    sample: list[list[str]]
    rows: Callable[[], Rows]
    unit: str = "line"
    delimiter: str = ""


Sheets = dict[str, list[TableContent]]
"""By name, which is empty unless the file has several."""


def sheets_in(path: Path, names_file: NamesFile) -> Sheets:
    with reading(path.name, Exception):
        if not path.name.lower().endswith(TEXT_SUFFIXES):
            limits.check_table(path.stat().st_size, path.name)
        return _READERS[path.suffix.lower()](path, names_file)


def _text(path: Path, names_file: NamesFile) -> Sheets:
    lines = [line for _, line in islice(lines_of(path), _SAMPLE_ROWS)]

    def split_by(delimiter: str) -> TableContent:
        sample = [cells_of(line, delimiter) for line in lines]
        return TableContent(sample, lambda: list(rows_of(path, delimiter)), delimiter=delimiter)

    return {"": list(map(split_by, DELIMITERS))}


def _grid(rows: Iterable[list[str]], unit: str, first: int) -> list[TableContent]:
    filled = [(number, row) for number, row in enumerate(rows, first) if any(row)]
    return [TableContent([row for _, row in filled[:_SAMPLE_ROWS]], lambda: filled, unit)]


def _workbook(path: Path, names_file: NamesFile) -> Sheets:
    from python_calamine import CalamineWorkbook

    if path.suffix.lower() != ".xls":
        with zipfile.ZipFile(path) as archive:
            limits.check_table(sum(member.file_size for member in archive.infolist()), path.name)
    sheets = {}
    with CalamineWorkbook.from_path(path) as book:
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            limits.check_table(8 * sheet.height * sheet.width, path.name)
            rows = ([_cell(value) for value in row] for row in sheet.to_python())
            first = 1 + (sheet.start or (0, 0))[0]
            sheets[name if len(book.sheet_names) > 1 else ""] = _grid(rows, "row", first)
    return sheets


def _cell(value: object) -> str:
    """As the spreadsheet shows it, which stores every number as a float."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _nested(content: object, names_file: NamesFile) -> Sheets:
    return {"": _grid(as_rows(records_in(content, names_file)), "entry", 0)}


def _json(path: Path, names_file: NamesFile) -> Sheets:
    """One value, or one after another as in JSON Lines, whatever the suffix says."""
    with text_of(path) as stream:
        values = list(_json_values(stream.read()))
    is_document = len(values) == 1
    return _nested(values[0] if is_document else values, names_file)


def _json_values(text: str) -> Iterator[object]:
    decoder, end = json.JSONDecoder(), 0
    while end < len(text):
        if text[end].isspace():
            end += 1
        else:
            value, end = decoder.raw_decode(text, end)
            yield value


def _xml(path: Path, names_file: NamesFile) -> Sheets:
    return _nested(from_xml(ElementTree.parse(path).getroot()), names_file)


def _parquet(path: Path, names_file: NamesFile) -> Sheets:
    records, size = [], 0
    with batches_of(path) as batches:
        names = class_names(batches.schema)
        for batch in batches:
            size += batch.nbytes
            limits.check_table(size, path.name)
            columns = {name: batch[name].to_pylist() for name in batch.column_names}
            if any(_holds_bytes(values[0]) for values in columns.values() if values):
                return {}  # a dataset of its own
            for name in names.keys() & columns.keys():
                columns[name] = [names[name].get(value, value) for value in columns[name]]
            rows = zip(*columns.values(), strict=True)
            records += [dict(zip(columns, row, strict=True)) for row in rows]
            limits.check_count(len(records), path.name)
    return _nested(records, names_file)


def _holds_bytes(value: object) -> bool:
    return isinstance(value.get("bytes") if isinstance(value, dict) else value, bytes)


_READERS = {
    **dict.fromkeys(TEXT_SUFFIXES, _text),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _workbook),
    **dict.fromkeys([".jsonl", ".ndjson", ".manifest", ".json"], _json),
    ".parquet": _parquet,
    ".xml": _xml,
}
TABLE_SUFFIXES = tuple(_READERS)
"""Of two tables that label the same images, the one whose suffix comes first is used."""
