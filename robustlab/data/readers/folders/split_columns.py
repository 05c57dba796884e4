"""The columns of a table that say which split each image is in."""

import re
from collections.abc import Callable
from functools import partial

from robustlab.data.classes import class_name
from robustlab.data.dataset import Split
from robustlab.data.readers.stored import SPLIT_WORDS, UNSPLIT
from robustlab.data.readers.tables import heading, splits_in
from robustlab.errors import RobustLabError

_FLAG_HEADING = re.compile(rf"is({'|'.join(SPLIT_WORDS)})(set|image|img)?")
_YES = {"1", "true", "yes"}
_NO = {"0", "false", "no", ""}


def split_columns(
    table: str, header: dict[int, str], columns: dict[int, list[str]], default: int
) -> tuple[set[int], Callable[[list[str]], int]]:
    """The columns, and what gives a row's split: its name, or flags such as fastai's is_valid."""
    named = {at: splits_in(cells, header.get(at, ""), table) for at, cells in columns.items()}
    if (own := next((at for at in named if named[at]), None)) is not None:
        return {own}, lambda row: named[own].get(row[own], UNSPLIT)
    flags = {}
    for at, cells in columns.items():
        if match := _FLAG_HEADING.fullmatch(heading(header.get(at, ""))):
            values = set(map(_flag, cells))
            if values <= _YES | _NO and values & _YES and values & _NO:
                flags[at] = SPLIT_WORDS[match[1]]
    if not flags or default not in (UNSPLIT, Split.TRAIN):
        return set(), lambda row: default
    unflagged = (Split.TRAIN, Split.TEST, Split.VALIDATION)
    rest = next((split for split in unflagged if split not in flags.values()), UNSPLIT)
    return set(flags), partial(_flagged, table, flags, rest)


def _flag(cell: str) -> str:
    return class_name(cell).lower()


def _flagged(table: str, flags: dict[int, Split], rest: int, row: list[str]) -> int:
    splits = sorted({split for at, split in flags.items() if _flag(row[at]) in _YES})
    if len(splits) > 1:
        raise RobustLabError(f"{table} marks an image as both {splits[0]} and {splits[1]}.")
    return splits[0] if splits else rest
