"""Which images belong together, and so must lie on one side of a split."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from robustlab.data.audit.clusters import components
from robustlab.data.audit.neighbours import Rows
from robustlab.data.audit.twins import Twins, find_twins
from robustlab.data.images.pixels import decode_files
from robustlab.data.readers.copies import originals
from robustlab.data.readers.stored import ImageFiles
from robustlab.data.request import DataRequest
from robustlab.data.source import Source
from robustlab.errors import RobustLabError
from robustlab.images import Images, Keys, Labels
from robustlab.progress import Progress


@dataclass(frozen=True, slots=True)
class Groups:
    """A number for each image, equal within a group.

    `likely` groups are for drawing splits, where one too many does no harm, and `sure` ones for
    reporting leaks. `notes` say where they come from.
    """

    likely: Rows
    sure: Rows
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, count: int, twins: Twins, notes: Sequence[str] = ()) -> Groups:
        likely, sure = twins.pairs, twins.pairs[twins.is_sure]
        return cls(components(count, *likely.T), components(count, *sure.T), tuple(notes))


def source_groups(
    source: Source, labels: Labels, request: DataRequest, progress: Progress
) -> Groups:
    """By near-copies, by names that mark copies, and by a column or the request's pattern."""
    count, keys = len(labels), source.pixels.keys
    twins = find_twins(partial(_at_own_size, source, progress), keys, labels, progress)
    twins += _links(originals(source.stored))
    sizes = np.bincount(components(count, *twins.pairs.T))
    notes = []
    if sizes.max() > 1:
        notes.append(
            f"{sizes[sizes > 1].sum():,} images are copies or near-copies of another. A drawn "
            f"split keeps them together, in groups of up to {sizes.max():,}."
        )
    names, place = _named_groups(source, request.groups)
    if names:
        twins += _links([name or row for row, name in enumerate(names)])
        named = len(set(names) - {""})
        lacking = f" Images in none: {names.count(''):,}." if "" in names else ""
        notes.append(f"A drawn split keeps whole each of the {named:,} groups in {place}.{lacking}")
    elif request.groups != "auto":
        notes.append("The pattern of groups is not used, as these images have no file names.")
    return Groups.of(count, twins, notes)


def combined_groups(
    parts: list[Groups], images: Images, keys: Keys, labels: Labels, progress: Progress
) -> Groups:
    """Each source's groups, joined where sources hold copies of each other's images."""
    if len(parts) == 1:
        return parts[0]
    counts = [len(part.sure) for part in parts]
    sources, starts = np.arange(len(parts)).repeat(counts), np.cumsum([0, *counts[:-1]])
    twins = find_twins(lambda: images, keys, labels, progress)
    twins = twins[np.not_equal(*sources[twins.pairs.T])]
    for part, start in zip(parts, starts, strict=True):
        for numbers, is_sure in (part.likely, False), (part.sure, True):
            pairs = start + np.stack([numbers, np.arange(len(numbers))], axis=1)
            twins += Twins(pairs, np.full(len(pairs), is_sure))
    return Groups.of(len(keys), twins)


def group_keys(groups: Rows, keys: Keys) -> Keys:
    """One key for all of a group, whatever their order. An image on its own keeps its key."""
    _, distinct = np.unique(keys, return_index=True)
    sums = np.zeros(len(groups), np.uint64)
    # Not the least key: large groups would have the lowest, and always be drawn first.
    np.add.at(sums, groups[distinct], keys[distinct])
    return sums[groups]


def _at_own_size(source: Source, progress: Progress) -> Images:
    """So that a split does not change with the working size."""
    files, images = source.stored.images, source.pixels.images
    if not isinstance(files, ImageFiles) or (
        images.shape[1:3] == source.size and not source.is_padded
    ):
        return images
    return decode_files(files, source.size, True, progress).images


def _named_groups(source: Source, pattern: str) -> tuple[list[str], str]:
    """Each image's group, or "" for none, and what names them."""
    files, column = source.stored.images, source.stored.groups
    if not isinstance(files, ImageFiles):
        return [], ""
    if pattern == "auto":
        return ([column.of.get(n, "") for n in files.names], column.place) if column else ([], "")
    matches = map(re.compile(pattern).search, files.names)
    names = ["/".join(match.groups("") or [match[0]]) if match else "" for match in matches]
    if not any(names):
        raise RobustLabError(
            f"The pattern of groups, {pattern}, matches no file in {source.name}. "
            f"It is a regular expression, and is looked for in paths such as {files.names[0]}."
        )
    return names, "the file names"


def _links(values: Sequence[Hashable]) -> Twins:
    """From each row to the first with the same value."""
    firsts: dict[Hashable, int] = {}
    pairs = [(firsts.setdefault(value, row), row) for row, value in enumerate(values)]
    return Twins(np.array(pairs, np.intp).reshape(-1, 2), np.ones(len(pairs), bool))
