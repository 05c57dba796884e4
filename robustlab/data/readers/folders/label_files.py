"""Finding the tables that label a folder's images, and saying why any other is not used."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from robustlab.data import limits
from robustlab.data.classes import some_of
from robustlab.data.readers.folders.file_index import FileIndex
from robustlab.data.readers.folders.label_table import LabelRow, LabelTable, tables_in
from robustlab.data.readers.folders.table_formats import TABLE_SUFFIXES, TEXT_SUFFIXES
from robustlab.data.readers.listing import Listing, check_fetched, has_image_suffix
from robustlab.data.readers.stored import UNSPLIT, split_named
from robustlab.data.readers.tables import encoding_of
from robustlab.errors import RobustLabError
from robustlab.progress import Progress

_SAMPLE_SUBMISSION = re.compile(r"submission|sample.?(sub|solution|answer|prediction)")
_SIDECAR = "A file for each image is not read: labels must be in a table."
_LABEL_NAME = re.compile(r"label|annot|metadata|truth|class|categor|target|(?<![a-z])gt(?![a-z])")
_ANY_CONTENT = (".txt", ".json", ".xml")
_UNREAD_SUFFIXES = (".mat", ".npy", ".pkl", ".pickle", ".yaml", ".yml", ".numbers", ".cls", ".db")
# A fault in these stops the reading even where something else gives labels.
_NEVER_PASSED_OVER = re.compile(r".*\.[ct]sv|metadata\.(jsonl|parquet)")
_OUR_HEADERS = {
    ("image", "decision", "label", "id"),
    ("image", "label", "suggested", "score"),
}
OPEN_IT = "Open it itself to use it instead."
_FEWEST_SIDECARS = 4


@dataclass(slots=True)
class LabelFiles:
    """Files go by their paths from `root`. `unused` gives the reason for each that is not used."""

    root: Path
    rows: dict[str, list[LabelRow]] = field(default_factory=dict)
    unused: dict[str, str] = field(default_factory=dict)
    faults: list[RobustLabError] = field(default_factory=list)
    """To be raised if nothing else labels the images."""
    tables: dict[str, list[LabelTable]] = field(default_factory=dict)
    """Of each file that could be read, whether it is used or not."""

    def all_rows(self) -> list[LabelRow]:
        return [row for rows in self.rows.values() for row in rows]

    def keep(self, kept: set[LabelRow], reason: Callable[[list[LabelRow]], str]) -> None:
        """Stops using the tables that have none of the rows `kept`."""
        for name in [name for name, rows in self.rows.items() if kept.isdisjoint(rows)]:
            self.unused[name] = reason(self.rows.pop(name))

    def guesses(self) -> list[str]:
        """The columns that give labels without being headed so, each with its tables."""
        tables = defaultdict(list)
        for name, rows in self.rows.items():
            for guess in sorted({row.guess for row in rows} - {""}):
                tables[guess].append(name)
        return [f"{guess} of {some_of(names, 3)}" for guess, names in tables.items()]

    def notes(self) -> Iterator[str]:
        for guess in self.guesses():
            yield f'The labels are taken from {guess}, as no column is headed "label".'
        for name in self.rows:
            is_text = name.lower().endswith(TEXT_SUFFIXES)
            if is_text and not (encoding := encoding_of(self.root / name)).startswith("utf"):
                yield f'{name} is read as {encoding}. If names look wrong, save it as "CSV UTF-8".'
        alike = defaultdict(list)
        for name in sorted(self.unused, key=lambda name: name.count("/")):
            reason, own = self.unused[name], PurePosixPath(name).name
            alike["It" + reason.removeprefix(own) if reason.startswith(own) else reason].append(
                name
            )
        for reason, names in alike.items():
            if reason == _SIDECAR:
                yield f"{reason} {len(names):,} are left out, such as {names[0]}."
            else:
                yield f"Not used for labels: {some_of(names, 3)}. {reason}"


def find_labels(
    listing: Listing, names: list[str], classes: set[str], progress: Progress, opened: str = ""
) -> LabelFiles:
    """Reads the tables among the files `names`.

    `classes` are those that the folders give, and `opened` is a table that the user chose.
    """
    found = LabelFiles(listing.root)
    if not (candidates := names if opened else _candidates(names, found.unused)):
        return found
    index = FileIndex(listing.root, listing.top.all_files())
    tables: list[tuple[str, LabelTable]] = []
    for name in candidates:
        progress.check()
        is_fetched = False
        try:
            check_fetched(listing.root / name)
            is_fetched = True
            own = tables_in(listing.root / name, index)
        except RobustLabError as error:
            if name == opened:
                raise
            found.unused[name] = str(error)
            if _looks_like_labels(name):
                _fail(found, name, error, may_stop=is_fetched)
            continue
        if name != opened and any(tuple(table.header) in _OUR_HEADERS for table in own):
            found.unused[name] = "It holds the findings of an audit, or the decisions of a review."
            continue
        found.tables[name] = own
        tables += [(name, table) for table in own]
        if not own and _looks_like_labels(name):
            found.unused[name] = "It has no column of these images' names beside one of labels."
    known, guessed, owners = set(classes), set[str](), dict[str | None, str]()
    for name, table in sorted(tables, key=lambda pair: not pair[1].is_headed):
        if name != opened and table.gives_only_splits():
            found.unused[name] = "It has no column of labels."
            continue
        try:
            rows = table.labelled(index, known or guessed, progress)
        except RobustLabError as error:
            is_guess = bool(known) and not table.is_headed
            if name == opened and not is_guess:
                raise
            _fail(found, name, error, may_stop=not is_guess)
            continue
        if reason := _objection(name, rows, known, owners):
            found.unused[name] = reason
            continue
        found.rows.setdefault(name, []).extend(rows)
        owners |= {row.file: name for row in rows if row.file and row.label}
        (known if table.is_headed else guessed).update(row.label for row in rows if row.label)
    found.rows = {name: found.rows[name] for name in candidates if name in found.rows}
    return found


def _candidates(names: list[str], unused: dict[str, str]) -> list[str]:
    """The files to read, in order. Those that need no reading go into `unused`."""
    files = [name for name in names if name.lower().endswith(TABLE_SUFFIXES + _UNREAD_SUFFIXES)]
    if not files:
        return []
    images = [name.rpartition("/")[2] for name in names if has_image_suffix(name)]
    stems = {*images, *(name.rpartition(".")[0] for name in images)}
    sidecars = {name for name in files if PurePosixPath(name).stem in stems}
    tables = []
    for name in files:
        if name in sidecars and len(sidecars) >= _FEWEST_SIDECARS:
            unused[name] = _SIDECAR
        elif not name.lower().endswith(TABLE_SUFFIXES):
            if _is_named_as_labels(name):
                unused[name] = "It is not in a format that RobustLab reads tables from."
        elif _SAMPLE_SUBMISSION.search(name.lower()):
            unused[name] = "The predictions in a sample submission are made up."
        else:
            tables.append(name)
    tables.sort(key=lambda name: max(1, TABLE_SUFFIXES.index(PurePosixPath(name).suffix.lower())))
    unused |= dict.fromkeys(tables[limits.MOST_CLASSES :], "The folder has too many tables.")
    return tables[: limits.MOST_CLASSES]


def _is_named_as_labels(name: str) -> bool:
    return _LABEL_NAME.search(PurePosixPath(name).name.lower()) is not None


def _looks_like_labels(name: str) -> bool:
    is_split = split_named(PurePosixPath(name).name) != UNSPLIT
    return is_split or _is_named_as_labels(name) or not name.lower().endswith(_ANY_CONTENT)


def _fail(found: LabelFiles, name: str, error: RobustLabError, *, may_stop: bool) -> None:
    if may_stop and _NEVER_PASSED_OVER.fullmatch(PurePosixPath(name).name.lower()):
        raise error
    found.unused[name] = str(error)
    if _is_named_as_labels(name) or not name.lower().endswith(".txt"):
        found.faults.append(error)


def _objection(
    name: str, rows: list[LabelRow], known: set[str], owners: dict[str | None, str]
) -> str:
    # So the widths in an unlabelled test.csv are not taken for classes.
    if known and not any(row.is_headed or row.label in known for row in rows):
        return f'It has no column headed "label", and none of the known classes. {OPEN_IT}'
    if not name.lower().endswith(TEXT_SUFFIXES):
        others = {owners.get(row.file, name) for row in rows}
        if rivals := [other for other in others if Path(other).suffix != Path(name).suffix]:
            return f"{min(rivals)} labels the same images."
    return ""
