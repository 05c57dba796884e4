"""Images whose folders name their class, and perhaps their split."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robustlab.data.classes import common_spellings, natural_key
from robustlab.data.dataset import Skipped, Split
from robustlab.data.listing import Folder, Listing, has_image_suffix
from robustlab.data.stored import SPLIT_WORDS, UNSPLIT, Stored, split_named
from robustlab.errors import RobustLabError

CLASS_NAMES_FILE = ".class-names.json"
"""Maps folder names to the class names that cannot be folder names."""

UNLABELLED_FOLDERS = {"images", "unknown", "unlabeled", "unlabelled", *SPLIT_WORDS}


@dataclass(frozen=True, slots=True)
class _Group:
    label: str
    split: int
    files: list[str]


def read_class_folders(listing: Listing) -> Stored | None:
    """None if the images are in no folders that could be classes."""
    top = listing.top
    while len(inner := _with_images(top)) == 1 and _with_images(inner[0]):
        top = inner[0]  # a wrapper
    groups = _by_split(top) or _by_class(top)
    if not groups:
        return None
    renamed = _class_names(listing.root / top.prefix)
    spellings = common_spellings(
        {renamed.get(group.label, group.label) for group in groups if group.split == split}
        for split in sorted({group.split for group in groups})
    )
    names = [name for group in groups for name in group.files]
    labels: list[str] = []
    for group in groups:
        labels += [spellings[renamed.get(group.label, group.label)]] * len(group.files)
    splits = np.repeat([group.split for group in groups], [len(group.files) for group in groups])
    notes = tuple(f'The folder "{name}" has no images, so it is no class.' for name in _bare(top))
    return Stored(
        listing.select(names), labels, splits.astype(np.uint8), _strays(listing, names), notes
    )


def _with_images(folder: Folder) -> list[Folder]:
    return [inner for inner in folder.folders if inner.has_images]


def _by_split(top: Folder) -> list[_Group]:
    """split/class/*. Among `bus` and `car`, a folder called `train` is a class."""
    folders = _with_images(top)
    named = [folder for folder in folders if split_named(folder.name) != UNSPLIT]
    splits = {split_named(folder.name) for folder in named}
    nested = {
        split_named(folder.name) != UNSPLIT for folder in folders if len(_with_images(folder)) > 1
    }
    if not (nested == {True} or len(named) == len(folders) or splits > {Split.TRAIN}):
        return []
    groups: list[_Group] = []
    for folder in sorted(named, key=lambda folder: split_named(folder.name)):
        split, known = split_named(folder.name), {group.label for group in groups}
        while len(inner := _with_images(folder)) == 1 and _with_images(inner[0]):
            if inner[0].name in known:
                break
            folder = inner[0]
        if known and len(inner) == 1 and inner[0].name.lower() in UNLABELLED_FOLDERS - known:
            continue
        groups += [_Group(each.name, split, each.all_files()) for each in inner]
    return groups


def _by_class(top: Folder) -> list[_Group]:
    """class/* at any depth, or class/split/*."""
    folders = _with_images(top)
    splits = {split_named(folder.name) for folder in folders}
    if Split.TRAIN in splits and UNSPLIT not in splits and len(splits) > 1:
        return []  # train and test are not two classes
    groups = []
    for folder in folders:
        inner = _with_images(folder)
        if inner and all(each.name.lower() in SPLIT_WORDS for each in inner):
            if any(_with_images(each) for each in inner):
                raise RobustLabError(
                    f"{top.name} holds several datasets, such as {folder.name}. Open one of them."
                )
            groups += [
                _Group(folder.name, split_named(each.name), each.all_files()) for each in inner
            ]
        else:
            groups.append(_Group(folder.name, UNSPLIT, folder.all_files()))
    return groups


def _bare(top: Folder) -> list[str]:
    return [folder.name for folder in top.folders if not folder.has_images]


def _strays(listing: Listing, used: list[str]) -> tuple[Skipped, ...]:
    everything = listing.top.all_files()
    if len(used) == len(everything):
        return ()
    strays = sorted(filter(has_image_suffix, set(everything) - set(used)), key=natural_key)
    return tuple(Skipped(name, "it is in no class's folder") for name in strays)


def _class_names(folder: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, AttributeError):
        names = json.loads((folder / CLASS_NAMES_FILE).read_bytes())
        return {name: str(label) for name, label in names.items()}
    return {}
