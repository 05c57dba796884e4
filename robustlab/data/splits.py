"""Train, validation and test, decided by what the images are rather than where they lie."""

import math
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from robustlab.data.dataset import Split
from robustlab.data.readers.stored import UNSPLIT
from robustlab.data.request import DataRequest
from robustlab.images import Keys

Splits = NDArray[np.uint8]

MOST_VALIDATION = 5_000
# How much of a class a large group may take, where the split would otherwise get next to nothing.
_MOST_FORCED = {Split.TEST: 1, Split.VALIDATION: 1 / 3}


def complete_splits(
    given: Splits, keys: Keys, labels: NDArray[np.int64], request: DataRequest
) -> tuple[Splits, list[str]]:
    """Keeps the splits that the data brings and draws the rest. Also returns what it did."""
    splits, notes = _usable(given), []
    if Split.VALIDATION in splits and Split.TEST not in splits:
        splits[splits == Split.VALIDATION] = Split.TEST
        notes.append("No test set was given, so the given validation images serve as one.")
    for split, fraction in (
        (Split.TEST, request.test_share),
        (Split.VALIDATION, request.validation_share),
    ):
        if split in splits or not fraction:
            continue
        rest = np.flatnonzero(splits == Split.TRAIN)
        count = math.ceil(round(fraction * len(rest), 6))
        if split == Split.VALIDATION:
            count = min(count, MOST_VALIDATION)
        if request.shuffle and request.revision > 2:
            held = rest[_draw_groups(keys[rest], labels[rest], count, _MOST_FORCED[split])]
        elif request.shuffle:
            held = rest[_draw(keys[rest], labels[rest], count)]
        else:
            held = rest[max(1, len(rest) - count) :]
        splits[held] = split
        how = "drawn evenly from the classes" if request.shuffle else "the last in order"
        cause = f"For {split}" if split in given else f"No {split} set was given, so"
        notes.append(f"{cause} {len(held):,} images are set aside, {how}.")
    return splits, notes


def without_training(given: Splits) -> tuple[Splits, list[str]]:
    """The data's own test set, or else its validation set, or else every image."""
    splits = np.where(given == UNSPLIT, np.uint8(Split.TRAIN), given)
    if Split.TEST in splits:
        return splits, []
    if Split.VALIDATION in splits:
        splits[splits == Split.VALIDATION] = Split.TEST
        return splits, ["No test set was given, so the given validation images serve as one."]
    return np.full_like(given, Split.TEST), ["Nothing is trained, so no image is set aside."]


def _usable(given: Splits) -> Splits:
    """A lone test file has nothing to be tested against, so it is split like any other data."""
    splits = np.where(given == UNSPLIT, np.uint8(Split.TRAIN), given)
    return splits if Split.TRAIN in splits else np.full_like(given, Split.TRAIN)


def _draw_groups(
    keys: Keys, labels: NDArray[np.int64], count: int, most_forced: float
) -> NDArray[np.bool_]:
    """About `count` images, in whole groups. A group has one key, and may span several classes.

    Groups are taken in the order of their keys, if that brings their classes nearer to an even
    share. A class that gets under half of its share then gives its smallest group as well.
    Every class keeps at least one.
    """
    _, group = np.unique(keys, return_inverse=True)
    totals = np.bincount(labels)
    # Rounding the running total, not each class, keeps the sum exact.
    quotas = np.diff(np.round(np.cumsum(totals) * count / len(keys)), prepend=0).clip(1)
    cells, sizes = np.unique(group * len(totals) + labels, return_counts=True)
    members: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for cell, size in zip(cells.tolist(), sizes.tolist(), strict=True):
        members[cell // len(totals)].append((cell % len(totals), size))
    total, wanted, held = totals.tolist(), quotas.tolist(), [0] * len(totals)
    drawn = np.zeros(len(members), bool)

    def take(number: int, most: float = 1) -> None:
        if all(held[label] + size < most * total[label] for label, size in members[number]):
            drawn[number] = True
            for label, size in members[number]:
                held[label] += size

    for number, own in members.items():
        gain = 0.0
        for label, size in own:
            gain += size * (wanted[label] - held[label] - size / 2) / total[label]
        if gain > 0:
            take(number)
    if ((2 * np.array(held) < quotas) & (totals > 0)).any():
        for number in np.argsort(np.bincount(group), kind="stable").tolist():
            is_wanted = any(2 * held[label] < wanted[label] for label, _ in members[number])
            if is_wanted and not drawn[number]:
                take(number, most_forced)
    return drawn[group]


def _draw(keys: Keys, labels: NDArray[np.int64], count: int) -> NDArray[np.bool_]:
    """Up to revision 2. About `count` images: the lowest keys of each class, with their copies.

    A class with two different images gives at least one and keeps at least one.
    """
    distinct, group, copies = np.unique(keys, return_inverse=True, return_counts=True)
    group_labels = np.full(len(distinct), labels.max())
    np.minimum.at(group_labels, group, labels)
    by_class = np.argsort(group_labels, kind="stable")
    drawn = np.zeros(len(distinct), bool)
    seen = 0
    for members in np.split(by_class, np.flatnonzero(np.diff(group_labels[by_class])) + 1):
        totals = np.cumsum(copies[members])
        # Rounding the running total, not each class, keeps the sum exact.
        quota = round((seen + totals[-1]) * count / len(keys)) - round(seen * count / len(keys))
        seen += totals[-1]
        taken = int(np.searchsorted(totals - copies[members] / 2, quota))
        drawn[members[: min(max(taken, 1), len(members) - 1)]] = True
    return drawn[group]


def reunite_copies(splits: Splits, given: Splits, keys: Keys, revision: int) -> int:
    """Moves drawn images to the side that their copies are on, and returns how many moved.

    Each source is split alone, so this matters where combined sources overlap, or where
    different files become one image at the working size.
    """
    _, group = np.unique(keys, return_inverse=True)
    # An image that the data placed outranks a drawn one; among equals, training wins.
    drawn = (given == UNSPLIT) | ((given == Split.TRAIN) & (splits != Split.TRAIN))
    best = np.full(group.max() + 1, 255, np.uint8)
    np.minimum.at(best, group, splits + np.uint8(len(Split)) * drawn)
    wanted = best[group] % len(Split)
    # A test set that the data brings gains none of its training images.
    is_barred = (given == Split.TRAIN) & (best[group] == Split.TEST) & (revision > 1)
    moved = drawn & (wanted != splits) & ~is_barred
    splits[moved] = wanted[moved]
    return int(moved.sum())
