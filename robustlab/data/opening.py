"""From a request to a dataset: read each source, combine them at one size, and split."""

import re
from collections.abc import Hashable, Iterable
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robustlab.data import limits
from robustlab.data.audit.decisions import changed, reviewed
from robustlab.data.audit.groups import Groups, combined_groups, group_keys, source_groups
from robustlab.data.audit.scenes import one_scene_notes
from robustlab.data.classes import common_spellings, encode, natural_key, printable
from robustlab.data.combining import combine
from robustlab.data.dataset import Dataset, Skipped, Split
from robustlab.data.named import NAMED_DATASETS, NamedDataset, is_name
from robustlab.data.readers import read_path
from robustlab.data.readers.copies import split_keys
from robustlab.data.readers.files.siblings import home_of, set_name
from robustlab.data.readers.listing import existing_path
from robustlab.data.readers.stored import UNSPLIT, ImageFiles, Stored, folder_split, split_named
from robustlab.data.request import DataRequest
from robustlab.data.source import Source, decode_source
from robustlab.data.splits import Splits, complete_splits, reunite_copies, without_training
from robustlab.errors import RobustLabError
from robustlab.images import Keys
from robustlab.progress import Progress

_PACKING = re.compile(r"(\.tar)?\.(gz|bz2|xz)$", re.IGNORECASE)


def open_dataset(request: DataRequest, progress: Progress) -> Dataset:
    places = list(map(_place, request.paths))  # a mistyped path is named before any long work
    _refuse_repeats(places)
    _refuse_split_folders(places)
    return dataset_of(_read_each_once(places, progress), request, progress)


def dataset_of(found: dict[str, Stored], request: DataRequest, progress: Progress) -> Dataset:
    """From what was read of each source, by its name."""
    size = request.size if len(found) == 1 else None
    sources = [
        decode_source(name, stored, size, request, progress) for name, stored in found.items()
    ]
    classes, labels = _match_classes(sources)
    skipped = _skipped(sources)
    name = " + ".join(source.name for source in sources)
    _check_classes(name, classes, labels if request.train else labels[:0], skipped)
    own_groups = _groups(sources, labels, request, progress)
    splits, notes = _split(sources, labels, own_groups, request)
    images, keys, spec, size_notes = combine(sources, request, progress)
    groups = combined_groups(own_groups, images, keys, labels, progress) if own_groups else None
    if request.shuffle and request.train:
        if groups:
            joined = group_keys(groups.likely, keys)
            notes += _redraw_overlapping(sources, splits, joined, labels, request)
        for kinds in (keys, joined) if groups else (keys,):
            notes += _keep_copies_together(sources, splits, kinds, request)
    source_names, source_of = _source_column(sources)
    dataset = Dataset(
        images,
        labels,
        classes,
        splits,
        source_of,
        source_names,
        spec,
        skipped,
        (*notes, *(size_notes if request.train or spec.margins else ())),
        tuple(source.origins(spec) for source in sources),
        request,
        tuple(map(printable, sources[0].stored.class_order)) if len(sources) == 1 else (),
        np.concatenate([source.pixels.keys for source in sources]),
        groups.sure if groups else None,
        stored_sizes=np.concatenate([source.pixels.sizes for source in sources]),
    )
    vars(dataset)["keys"] = keys  # spares the cached property a second pass over the pixels
    if request.train and (splits == Split.TEST).all():
        raise RobustLabError(
            f"{dataset.name} holds only test sets, so there is nothing to train on."
        )
    for split in Split.TRAIN, Split.TEST:
        if request.train and split not in splits:
            raise RobustLabError(
                f"{dataset.name} has too few different images to make a {split} set. "
                "Each class needs at least two that are not copies of each other, nor of one "
                'group. If they only look alike, set groups to "none".'
            )
    if warned := one_scene_notes(dataset, progress):
        dataset = changed(dataset, notes=(*dataset.notes, *warned))
    return reviewed(dataset, request)


def _place(path: str) -> NamedDataset | Path:
    if is_name(path):
        return NAMED_DATASETS[path.lower()]
    hint = "" if Path(path).parent.name else f" Datasets by name: {', '.join(NAMED_DATASETS)}."
    return existing_path(path, hint)


def _read_each_once(places: list[NamedDataset | Path], progress: Progress) -> dict[str, Stored]:
    """By source name. train.csv and test.csv each bring the other, and so are one source."""
    found: dict[Hashable, tuple[str, Stored]] = {}
    for place in places:
        if isinstance(place, Path):
            stored = read_path(place, progress, combined=len(places) > 1)
        else:
            stored = place.read(progress)
        identity = _files_read(place, stored) if len(places) > 1 else None
        found.setdefault(identity, (_stem(place), stored))
    names, sets = zip(*found.values(), strict=True)
    return dict(zip(_unique(names), sets, strict=True))


def _files_read(place: NamedDataset | Path, stored: Stored) -> Hashable:
    images = stored.images
    if isinstance(images, ImageFiles):
        return images.root, frozenset(zip(images.names, stored.labels, strict=True))
    if isinstance(place, NamedDataset):
        return place.name
    return home_of(place) if place.is_file() else place, images.names


def _refuse_split_folders(places: list[NamedDataset | Path]) -> None:
    """Combined, each would be split afresh, and test images would be trained on."""
    folders = [place for place in places if isinstance(place, Path) and place.is_dir()]
    for one, other in combinations(folders, 2):
        splits = {split_named(one.name), split_named(other.name)} - {UNSPLIT}
        if (one.parent, set_name(one)) == (other.parent, set_name(other)) and len(splits) == 2:
            raise RobustLabError(
                f"{one.name} and {other.name} are splits of one dataset. "
                f"Open the folder that holds them: {one.parent}"
            )


def _refuse_repeats(places: list[NamedDataset | Path]) -> None:
    real = [place.resolve() if isinstance(place, Path) else place.name for place in places]
    if repeated := next((place for place in real if real.count(place) > 1), None):
        raise RobustLabError(f"{repeated} is given twice. Name each dataset once.")


def _stem(place: NamedDataset | Path) -> str:
    if isinstance(place, NamedDataset):
        return place.name
    name = place.resolve().name if place.name == ".." else place.name
    stem = name if place.is_dir() else Path(_PACKING.sub("", name)).stem
    return printable(stem) or "data"


def _unique(names: Iterable[str]) -> list[str]:
    taken = ["all"]  # the name of all sources together in results
    for name in names:
        candidate, number = name, 1
        while candidate in taken:
            number += 1
            candidate = f"{name}-{number}"
        taken.append(candidate)
    return taken[1:]


def _match_classes(sources: list[Source]) -> tuple[tuple[str, ...], NDArray[np.int64]]:
    groups = [set(source.stored.labels) for source in sources]
    spellings = common_spellings(groups)
    classes = tuple(sorted(set(spellings.values()), key=natural_key))
    places = {name: place for place, name in enumerate(classes)}
    codes = {spelling: places[name] for spelling, name in spellings.items()}
    return classes, np.concatenate([encode(source.stored.labels, codes) for source in sources])


def _check_classes(
    name: str, classes: tuple[str, ...], labels: NDArray[np.int64], skipped: tuple[Skipped, ...]
) -> None:
    lost = ""
    if skipped:
        lost = f" Files skipped: {len(skipped):,}, such as {skipped[0].path} ({skipped[0].reason})."
    if len(classes) == 1:
        raise RobustLabError(
            f'{name} has only one class, "{classes[0]}". A classifier needs at least two.{lost}'
        )
    if len(classes) > limits.MOST_CLASSES:
        raise RobustLabError(
            f"{name} has {len(classes):,} classes, and the limit is {limits.MOST_CLASSES:,}. "
            "Check that the labels are classes, not numbers or names of single images."
        )
    lonely = [f'"{classes[label]}"' for label in np.flatnonzero(np.bincount(labels) == 1)]
    if lonely:
        others = f" (as do {len(lonely) - 1:,} more)" if len(lonely) > 1 else ""
        raise RobustLabError(
            f"In {name}, the class {lonely[0]} has only one image{others}. A class needs one to "
            f"train on and one to test: add images or remove the class.{lost}"
        )


def _groups(
    sources: list[Source], labels: NDArray[np.int64], request: DataRequest, progress: Progress
) -> list[Groups]:
    """Each source's, or none if nothing can leak or the request does without them."""
    has_training = request.train or any(Split.TRAIN in s.stored.splits for s in sources)
    if request.revision < 3 or request.groups == "none" or not has_training:
        return []
    own = np.split(labels, np.cumsum([len(source.stored.labels) for source in sources])[:-1])
    return [source_groups(*each, request, progress) for each in zip(sources, own, strict=True)]


def _split(
    sources: list[Source], labels: NDArray[np.int64], groups: list[Groups], request: DataRequest
) -> tuple[Splits, list[str]]:
    parts, notes, start = [], [], 0
    for place, source in enumerate(sources):
        splits, said = source.stored.splits, list(source.stored.notes)
        own_labels = labels[start : start + len(splits)]
        if _is_test_set(source) and len(sources) > 1 and request.revision > 1:
            splits = np.full_like(splits, Split.TEST)
            said.append("It is a test set, so none of it is trained on.")
        elif not request.train:
            splits, drawn = without_training(splits)
            said += drawn
        elif not source.stored.saved:
            keys, versions = source.pixels.keys, list[str]()
            if groups:
                keys = group_keys(groups[place].likely, keys)
                versions += groups[place].notes if request.shuffle else ()
            elif request.revision == 2:
                keys, versions = split_keys(source.stored, keys)
            splits, drawn = complete_splits(splits, keys, own_labels, request)
            said += drawn + versions if drawn else []
        parts.append(splits)
        notes += [f"{source.name}: {note}" for note in said] if len(sources) > 1 else said
        start += len(splits)
    return np.concatenate(parts), notes


def _is_test_set(source: Source) -> bool:
    """By the names of its files or, if those say nothing, by its own."""
    given = set(np.unique(source.stored.splits).tolist())
    if given == {UNSPLIT} and isinstance(files := source.stored.images, ImageFiles):
        given = set(map(folder_split, files.names, source.stored.labels, strict=True))
    return given == {Split.TEST} or (given == {UNSPLIT} and split_named(source.name) == Split.TEST)


def _redraw_overlapping(
    sources: list[Source],
    splits: Splits,
    keys: Keys,
    labels: NDArray[np.int64],
    request: DataRequest,
) -> list[str]:
    """Sources that overlap widely are split as one, or training would take their test images."""
    counts = [len(source.stored.splits) for source in sources]
    is_drawn = [(s.stored.splits == UNSPLIT).all() and not _is_test_set(s) for s in sources]
    if sum(is_drawn) < 2:
        return []
    rows = np.flatnonzero(np.repeat(is_drawn, counts))
    cells = (labels * len(sources) + np.arange(len(sources)).repeat(counts))[rows]
    keys, is_test = keys[rows], splits[rows] == Split.TEST
    is_lost = is_test & np.isin(keys, keys[~is_test])
    if (2 * np.bincount(cells, is_lost) <= np.bincount(cells, is_test)).all():
        return []
    splits[rows], _ = complete_splits(np.full_like(splits[rows], UNSPLIT), keys, cells, request)
    return ["The sources hold many copies of each other's images, so they were split as one."]


def _keep_copies_together(
    sources: list[Source], splits: Splits, keys: Keys, request: DataRequest
) -> list[str]:
    parts = [source.stored.splits for source in sources]
    if request.revision > 2:
        # Beside a source's own test set, its unmarked images are its training set.
        parts = [
            np.where((p == UNSPLIT) & (Split.TEST in p), np.uint8(Split.TRAIN), p) for p in parts
        ]
    given = np.concatenate(parts)
    if len(sources) > 1 and request.revision > 1:
        counts = [len(source.stored.splits) for source in sources]
        given[np.repeat(list(map(_is_test_set, sources)), counts)] = Split.TEST
    moved = reunite_copies(splits, given, keys, request.revision)
    return [f"Images moved to the split that holds their copies: {moved:,}."] if moved else []


def _skipped(sources: list[Source]) -> tuple[Skipped, ...]:
    return tuple(
        Skipped(f"{source.name}/" * (len(sources) > 1) + printable(file.path), file.reason)
        for source in sources
        for file in source.stored.skipped
    )


def _source_column(sources: list[Source]) -> tuple[tuple[str, ...], NDArray[np.uint8]]:
    """Combined data that was saved and is opened alone falls into its own sources again."""
    if len(sources) == 1 and (saved := sources[0].stored.sources):
        names = list(dict.fromkeys(saved))
        codes = encode(saved, {name: place for place, name in enumerate(names)})
        return tuple(_unique(names)), codes.astype(np.uint8)
    counts = [len(source.stored.labels) for source in sources]
    places = np.arange(len(sources), dtype=np.uint8)
    return tuple(source.name for source in sources), places.repeat(counts)
