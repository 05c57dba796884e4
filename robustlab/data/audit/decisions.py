"""What a review decided about images: the CSV file that holds it, and its effect on a dataset.

A decision names its image by a hash of the stored pixels, so it follows the image through any
move or renaming, and lapses if the image is replaced.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from robustlab.data.classes import class_name, common_spellings, some_of
from robustlab.data.dataset import LEFT_OUT, Dataset, Split
from robustlab.data.readers.listing import existing_path
from robustlab.data.readers.tables import heading, rows_of
from robustlab.data.request import DataRequest, Decision
from robustlab.errors import RobustLabError
from robustlab.files import Row, csv_text, write_text
from robustlab.images import Keys

_ID = re.compile(r"px([0-9a-f]{16})(?:-[0-9a-f]{8})?")
_ACTIONS = {"keep": "keep", "relabel": "relabel", "leaveout": "leave out"}
_ESCAPED = re.compile(r"^'(?=\s*[=+\-@])")


def image_name(dataset: Dataset, row: int) -> str:
    """Its path from the folder that was opened, led by its source if there are several."""
    is_combined = len(dataset.origins) > 1
    return f"{dataset.source_names[dataset.sources[row]]}/" * is_combined + dataset.origin(row)


def split_name(dataset: Dataset, row: int) -> str:
    return "left out" if dataset.splits[row] == LEFT_OUT else str(Split(dataset.splits[row]))


def image_ids(dataset: Dataset, rows: Iterable[int]) -> list[str]:
    """Only their names tell identical images apart, so the id of such an image covers its name."""
    keys, rows = _keys(dataset), list(rows)
    ids = {row: _ids(dataset, row) for row in np.flatnonzero(np.isin(keys, keys[rows])).tolist()}
    uses = Counter(each for own in ids.values() for each in own)
    return [next((each for each in ids[row] if uses[each] == 1), ids[row][-1]) for row in rows]


def rows_of_ids(dataset: Dataset, ids: Iterable[str]) -> dict[str, list[int]]:
    """Those of the ids that name any of the images, each with its rows."""
    wanted = {each: int(match[1], 16) for each in ids if (match := _ID.fullmatch(each))}
    is_wanted = np.isin(_keys(dataset), np.array([*wanted.values()], np.uint64))
    found = defaultdict(list)
    for row in np.flatnonzero(is_wanted).tolist():
        for each in wanted.keys() & _ids(dataset, row):
            found[each].append(row)
    return dict(found)


def reviewed(dataset: Dataset, request: DataRequest) -> Dataset:
    """With the request's decisions in place of any earlier ones. No image changes its split.

    The result's request spells them out, without file names, so that a run needs no other file.
    """
    before, decided = dataset.unreviewed or dataset, request.decided
    if request.decisions is not None:
        decided = tuple(read_decisions(request.decisions, before))
    if not decided and request.decisions is None:
        return changed(before, request=request) if dataset.unreviewed else before
    found = rows_of_ids(before, (each.id for each in decided))
    labels, splits = before.labels.copy(), before.splits.copy()
    applied = []
    for each in decided:
        if rows := found.get(each.id):
            if each.action == "leave out":
                splits[rows] = LEFT_OUT
            elif each.action == "relabel":
                labels[rows] = _class_of(before, each.label, rows[0])
            applied.append(each)
    for split in (Split.TRAIN, Split.TEST):
        if split in before.splits and split not in splits:
            raise RobustLabError(f"The decisions leave out every {split} image.")
    notes = [
        f"A review relabelled {np.count_nonzero(labels != before.labels):,} of the images and "
        f"left out {np.count_nonzero(splits == LEFT_OUT):,}."
    ]
    if lapsed := len(decided) - len(applied):
        notes.append(f"Decisions not used, as their images have changed or gone: {lapsed:,}.")
    return changed(
        before,
        labels=labels,
        splits=splits,
        notes=(*before.notes, *notes),
        request=request.model_copy(update={"decisions": None, "decided": tuple(applied)}),
        unreviewed=before,
    )


def changed(dataset: Dataset, **changes: Any) -> Dataset:
    """For changes that leave the images alone."""
    other = replace(dataset, **changes)
    vars(other)["keys"] = dataset.keys  # spares the cached property a pass over the pixels
    return other


def read_decisions(path: str | Path, dataset: Dataset) -> dict[Decision, str]:
    """Each with the name that its row gives. A row with no id goes by that name."""
    file = existing_path(path, " It should hold a review's decisions.")
    header, rows = _table(file)
    by_name: dict[str, int] = {}
    found: dict[str, tuple[Decision, str, int]] = {}
    for line, cells in rows:
        row = defaultdict(str, zip(header, (_ESCAPED.sub("", c) for c in cells), strict=False))
        place, name, identity = f"{file.name}, line {line:,}", row["image"], row["id"].lower()
        action = _ACTIONS.get(heading(row["decision"]))
        if not row["decision"]:
            continue
        if action is None:
            raise RobustLabError(
                f'{place} says "{row["decision"]}". A decision is keep, relabel or leave out.'
            )
        if action == "relabel" and not row["label"]:
            raise RobustLabError(f"{place} says relabel, but gives no label.")
        if not identity:
            by_name = by_name or {image_name(dataset, at): at for at in range(len(dataset))}
            if (at := by_name.get(name.replace("\\", "/"))) is None:
                raise RobustLabError(f'{place} has no id, and no image is called "{name}".')
            [identity] = image_ids(dataset, [at])
        if not _ID.fullmatch(identity):
            raise RobustLabError(
                f'{place} has the damaged id "{row["id"]}". Clear it to go by the image\'s name.'
            )
        label = row["label"] if action == "relabel" else ""
        decision = Decision.checked({"id": identity, "action": action, "label": label})
        earlier, called, other = found.setdefault(identity, (decision, name, line))
        if called.replace("\\", "/") != name.replace("\\", "/"):
            raise RobustLabError(f"{place} has the id of line {other:,}. Clear the copied one.")
        if earlier != decision:
            raise RobustLabError(f"{place} contradicts line {other:,}, about the same image.")
    return {decision: name for decision, name, _ in found.values()}


def write_decisions(path: Path, decisions: Mapping[Decision, str]) -> None:
    """`decisions` have the names of their images, which are there for people to read."""
    rows: list[Row] = [[name, each.action, each.label, each.id] for each, name in decisions.items()]
    # The mark tells a spreadsheet that it is UTF-8.
    write_text(path, "\ufeff" + csv_text([["image", "decision", "label", "id"], *rows]))


def _table(file: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    for delimiter in ",;\t" if file.is_file() else "":
        rows = list(rows_of(file, delimiter))
        for at, (_, cells) in enumerate(rows):
            header = list(map(heading, cells))
            if "decision" in header and {"image", "id"} & set(header):
                if twice := {"image", "decision", "label", "id"} & {
                    title for title in header if header.count(title) > 1
                }:
                    raise RobustLabError(f'{file.name} has two columns headed "{min(twice)}".')
                return header, [row for row in rows[at + 1 :] if row[1] != cells]
    raise RobustLabError(
        f'{file.name} is no CSV file of decisions: it needs the columns "image" and "decision".'
    )


def _class_of(dataset: Dataset, label: str, row: int) -> int:
    """A spreadsheet may have turned 007 into 7."""
    name = label if label in dataset.classes else class_name(label)
    name = common_spellings([dataset.classes, [name]])[name]
    if name not in dataset.classes:
        raise RobustLabError(
            f'A decision gives {dataset.origin(row)} the label "{label}", which is not a class. '
            f"The classes are {some_of(dataset.classes, 10)}."
        )
    return dataset.classes.index(name)


def _keys(dataset: Dataset) -> Keys:
    return dataset.keys if dataset.stored_keys is None else dataset.stored_keys


def _ids(dataset: Dataset, row: int) -> list[str]:
    """By its pixels; also by its path; also by its source, since two sources may share a path."""
    plain = f"px{_keys(dataset)[row]:016x}"
    names = dict.fromkeys((dataset.origin(row), image_name(dataset, row)))
    return [plain, *(f"{plain}-{xxhash.xxh32_hexdigest(name.encode())}" for name in names)]
