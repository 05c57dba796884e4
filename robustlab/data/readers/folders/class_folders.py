"""Images whose folders name their class, and perhaps their split."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robustlab.data.classes import common_spellings, natural_key
from robustlab.data.dataset import Skipped, Split
from robustlab.data.readers.listing import Folder, Listing, has_image_suffix
from robustlab.data.readers.stored import SPLIT_WORDS, UNSPLIT, Stored, split_named
from robustlab.errors import RobustLabError

CLASS_NAMES_FILE = ".class-names.json"
"""Maps folder names to the class names that cannot be folder names."""

UNLABELLED_FOLDERS = {"images", "unknown", "unlabeled", "unlabelled", *SPLIT_WORDS}
_CONTAINERS = {"images", "imgs", "data", "dataset"}
_BESIDE_IMAGES = {"mask", "masks", "labels", "annotations", "segmentations", "trimaps"}


@dataclass(frozen=True, slots=True)
class _Group:
    label: str
    split: int
    files: list[str]


def read_class_folders(listing: Listing) -> Stored | None:
    """None if the images are in no folders that could be classes."""
    top = listing.top
    while inner := _dataset_within(top):
        top = inner
    groups = _by_split(top) or _by_class(top)
    if not groups:
        return None
    renamed = _class_names(listing.root / top.prefix)
    spellings = common_spellings(
        (
            {renamed.get(group.label, group.label) for group in groups if group.split == split}
            for split in sorted({group.split for group in groups})
        ),
        letters_differ=False,
    )
    names = [name for group in groups for name in group.files]
    labels: list[str] = []
    for group in groups:
        labels += [spellings[renamed.get(group.label, group.label)]] * len(group.files)
    splits = np.repeat([group.split for group in groups], [len(group.files) for group in groups])
    notes = tuple(_notes(top, set(labels)))
    return Stored(
        listing.select(names), labels, splits.astype(np.uint8), _strays(listing, names), notes
    )


def photo_files(listing: Listing) -> list[str]:
    """All the image files but the masks."""
    return list(filter(has_image_suffix, _files(listing.top)))


def _with_images(folder: Folder) -> list[Folder]:
    return [inner for inner in _without_masks(folder) if inner.has_images]


def _without_masks(folder: Folder) -> list[Folder]:
    if all(inner.name.lower() != "images" for inner in folder.folders):
        return folder.folders
    return [inner for inner in folder.folders if inner.name.lower() not in _BESIDE_IMAGES]


def _files(folder: Folder) -> list[str]:
    own = [folder.prefix + name for name in folder.files]
    return own + [name for inner in _without_masks(folder) for name in _files(inner)]


def _subfolders(folder: Folder, known: Collection[str] = ()) -> list[Folder]:
    """Those with images, below any wrappers. A `known` class is no wrapper."""
    inner = _with_images(folder)
    while len(inner) == 1 and _with_images(inner[0]) and inner[0].name not in known:
        inner = _with_images(inner[0])
    return inner


def _names(folders: list[Folder]) -> set[str]:
    return {folder.name for folder in folders}


def _has_classes(folder: Folder) -> bool:
    return len({name.lower() for name in _names(_subfolders(folder))} - set(SPLIT_WORDS)) > 1


def _dataset_within(top: Folder) -> Folder | None:
    """The subfolder that `top` only wraps, perhaps beside figures or unlabelled test images."""
    folders = _with_images(top)
    if len(folders) == 1:
        return folders[0] if _with_images(folders[0]) else None
    nested = [folder for folder in folders if len(_subfolders(folder)) > 1]
    if len(nested) != 1 or split_named(nested[0].name) != UNSPLIT:
        return None
    others = {SPLIT_WORDS.get(name.lower()) for name in _names(folders) - _names(nested)}
    return nested[0] if nested[0].name.lower() in _CONTAINERS or others == {Split.TEST} else None


def _by_split(top: Folder) -> list[_Group]:
    """split/class/*. Among `bus` and `car`, a folder called `train` is a class."""
    folders = _with_images(top)
    named = [folder for folder in folders if split_named(folder.name) != UNSPLIT]
    others = [folder for folder in folders if split_named(folder.name) == UNSPLIT]
    splits = {split_named(folder.name) for folder in named}
    # With a rival of the same build, as in valid/* and invalid/*, only the plainest names count.
    nested, rivals = (list(filter(_has_classes, some)) for some in (named, others))
    most_rivals = 1 if any(folder.name.lower() in ("train", "test") for folder in nested) else 0
    if others and not (splits > {Split.TRAIN} or (nested and len(rivals) <= most_rivals)):
        return []
    groups: list[_Group] = []
    for folder in sorted(named, key=lambda folder: split_named(folder.name)):
        known = {group.label for group in groups}
        inner = _subfolders(folder, known)
        if not (known and len(inner) == 1 and inner[0].name.lower() in UNLABELLED_FOLDERS - known):
            groups += [_Group(each.name, split_named(folder.name), _files(each)) for each in inner]
    if Split.TRAIN in splits:
        return groups
    # The same classes outside the test folder are the training set.
    known = {group.label for group in groups}
    for classes in others, *map(_subfolders, others):
        if known & _names(classes):
            return [_Group(each.name, Split.TRAIN, _files(each)) for each in classes] + groups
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
        if _is_no_class(folder, folders):
            continue
        if inner and all(each.name.lower() in SPLIT_WORDS for each in inner):
            if any(_with_images(each) for each in inner):
                raise RobustLabError(
                    f"{top.name} holds several datasets, such as {folder.name}. Open one of them."
                )
            groups += [_Group(folder.name, split_named(each.name), _files(each)) for each in inner]
        else:
            groups.append(_Group(folder.name, UNSPLIT, _files(folder)))
    return groups


def _is_no_class(folder: Folder, folders: list[Folder]) -> bool:
    """A second copy of the dataset, as Kaggle's zips often hold, or unlabelled test images."""
    inner = _names(_subfolders(folder))
    if len(inner) == len(folders) - 1 > 1 and inner == _names(folders) - {folder.name}:
        return True
    is_test = SPLIT_WORDS.get(folder.name.lower()) == Split.TEST
    return is_test and len(inner) == 1 and inner.pop().lower() in UNLABELLED_FOLDERS


def _notes(top: Folder, classes: set[str]) -> Iterator[str]:
    for folder in top.folders:
        if not folder.has_images:
            yield f'The folder "{folder.name}" has no images, so it is no class.'
    inner = [_names(_with_images(folder)) for folder in top.folders if folder.name in classes]
    if len(inner) > 1 and len(shared := set.intersection(*inner) - set(SPLIT_WORDS)) > 1:
        yield (
            f'Every class has a folder called "{min(shared, key=natural_key)}". If those inner '
            "folders are the real classes, open the folder that holds one set of them."
        )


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
