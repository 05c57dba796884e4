"""What the tables beside a dataset's images say about each of them, besides its label."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robustlab.data.classes import printable
from robustlab.data.dataset import Dataset
from robustlab.data.named import is_name
from robustlab.data.readers.archives import has_archive_suffix, unpack
from robustlab.data.readers.folders.file_index import FileIndex
from robustlab.data.readers.folders.label_table import tables_in
from robustlab.data.readers.folders.table_formats import TABLE_SUFFIXES
from robustlab.data.readers.listing import list_folder, typed_path
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

_MOST_TABLES, _MOST_COLUMNS = 20, 100


def table_columns(
    dataset: Dataset, places: NDArray[np.intp], progress: Progress
) -> dict[str, list[str]]:
    """By heading, a cell for each of those images; empty where no table has one."""
    columns: dict[str, list[str]] = {}
    paths = dataset.request.paths if dataset.request else ()
    for source, path in enumerate(paths):
        if is_name(path) or not (root := _folder(typed_path(path), progress)):
            continue
        located = ((row, dataset.locate(place)) for row, place in enumerate(places))
        own = dataset.sources[places] == source
        rows = {origins.name(at): row for row, (origins, at) in located if own[row]}
        if not any((root / file).is_file() for file in islice(rows, 1)):
            continue  # The images lie inside a dataset file, and no table can name them.
        for file, cells in _records(root, progress):
            for heading, cell in cells.items() if file in rows else ():
                if heading not in columns and len(columns) < _MOST_COLUMNS:
                    columns[heading] = [""] * len(places)
                if heading in columns:
                    columns[heading][rows[file]] = printable(cell.strip())
    return columns


def _folder(path: Path, progress: Progress) -> Path | None:
    if path.is_dir():
        return path
    if has_archive_suffix(path.name):
        return unpack([path], progress)
    return path.parent if path.name.lower().endswith(TABLE_SUFFIXES) else None


def _records(root: Path, progress: Progress) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's file, and its other cells. Opening the data has told of any faulty table."""
    files = list_folder(root, progress).top.all_files()
    if not (names := [name for name in files if name.lower().endswith(TABLE_SUFFIXES)]):
        return
    index = FileIndex(root, files)
    for name in sorted(names, key=lambda name: name.count("/"))[:_MOST_TABLES]:
        with suppress(RobustLabError):
            for table in tables_in(root / name, index):
                headings = {n: printable(h) for n, h in enumerate(table.header) if n != table.at}
                for _, row in table.rows:
                    progress.check()
                    named = "".join(row[table.at : table.at + 1])
                    if named and (file := index.find(named, table.path, table.split)):
                        yield file, {headings[n]: c for n, c in enumerate(row) if headings.get(n)}
