"""Classes in the names of files, such as cat.12.jpg."""

import re
from collections import Counter, defaultdict

import numpy as np

from robustlab.data.classes import common_spellings
from robustlab.data.dataset import Skipped
from robustlab.data.readers.copies import without_copy_mark
from robustlab.data.readers.folders.class_folders import photo_files
from robustlab.data.readers.listing import Listing, has_image_suffix
from robustlab.data.readers.stored import SPLIT_WORDS, UNSPLIT, Stored, folder_split

_WORD = re.compile(r"[^\W_]+")
_SERIAL = re.compile(r"\d+|(?=.*\d)[0-9a-f]{8,}")
# What cameras, phones and scripts call any picture. Only the codes are never part of a class.
_CODE = re.compile(r"(img|dsc[nf]?|pxl|gopr|mvimg|jpe?g|png)s?\d*", re.IGNORECASE)
_STOCK = re.compile(r"(dji|wa|vid|screenshot|whatsapp|untitled|edited)s?\d*", re.IGNORECASE)
_ANY_PICTURE = re.compile(
    rf"{_CODE.pattern}|{_STOCK.pattern}"
    r"|(image|photo|pic|picture|p|frame|scan|file|download|sample|shot|at|am|pm|capture)s?\d*",
    re.IGNORECASE,
)
_SCREEN_SHOT = re.compile(r"(?<=screen)[ _-](?=shot)", re.IGNORECASE)
_LEAST_NAMED = 0.8
_LEAST_A_CLASS = 3


def read_file_names(listing: Listing) -> Stored | None:
    """None unless nearly all the names in some folder fall into a few classes."""
    if has_dicom(listing):
        return None
    words = {file: _words(file) for file in photo_files(listing)}
    by_last = {file: _without_the_last_number(own) for file, own in words.items()}
    return _labelled(listing, _without_serials(words)) or _labelled(listing, by_last)


def has_dicom(listing: Listing) -> bool:
    """DICOM files are often named after patients, who must not become classes."""
    return any(file.lower().endswith((".dcm", ".dicom")) for file in photo_files(listing))


def _words(file: str) -> list[str]:
    stem = without_copy_mark(file.rpartition("/")[2].rpartition(".")[0])
    return _WORD.findall(_SCREEN_SHOT.sub("", stem))


def _without_serials(words: dict[str, list[str]]) -> dict[str, list[str]]:
    """cat.12, 12_cat and cat12 are cat, and stage_1_012 is stage_1."""
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for file, own in words.items():
        alike[tuple("" if _SERIAL.fullmatch(word) else word for word in own)].append(file)
    kept = {}
    for shape, files in alike.items():
        numbers = {at: {words[f][at] for f in files} for at, word in enumerate(shape) if not word}
        class_at = None if _is_any_picture([*filter(None, shape)]) else _class_number(numbers)
        for file in files:
            own = [word for at, word in enumerate(words[file]) if shape[at] or at == class_at]
            kept[file] = own if numbers else " ".join(own).strip("0123456789").split()
    return {file: kept[file] for file in words}


def _class_number(numbers: dict[int, set[str]]) -> int | None:
    """Of two numbers, the place of the one that varies less, given the values at each place.

    A long one is a date, and one right after the serial number counts crops or copies.
    """
    if len(numbers) != 2:
        return None
    longest = {at: max(map(len, values)) for at, values in numbers.items()}
    other, serial = sorted(numbers, key=lambda at: (len(numbers[at]), longest[at], -at))
    return other if longest[other] <= 3 and other != serial + 1 else None


def _is_any_picture(words: list[str]) -> bool:
    """photo, and WhatsApp Image at PM, but not picture_frame."""
    is_stock = len(words) < 2 or any(_CODE.fullmatch(w) or _STOCK.fullmatch(w) for w in words)
    return is_stock and all(map(_ANY_PICTURE.fullmatch, words))


def _without_camera_words(words: dict[str, list[str]]) -> dict[str, list[str]]:
    """They go where they are the whole name or in every name, so scan_error is not error."""
    named = {file: own for file, own in words.items() if not _is_any_picture(own)}
    counts = Counter(word for own in named.values() for word in set(map(str.lower, own)))
    common = {w for w, count in counts.items() if count == len(named) and _ANY_PICTURE.fullmatch(w)}
    return {
        file: [w for w in named.get(file, ()) if w.lower() not in common and not _CODE.fullmatch(w)]
        for file in words
    }


def _without_the_last_number(words: list[str]) -> list[str]:
    """3_0012 and class_3_0012, but not a date and a time."""
    is_numbered = len(words) > 1 and words[-1].isdecimal()
    numbers = [word for word in words[:-1] if word.isdecimal()]
    return words[:-1] if is_numbered and len(numbers) == 1 and len(numbers[0]) <= 2 else []


def _labelled(listing: Listing, words: dict[str, list[str]]) -> Stored | None:
    kept = _without_camera_words(words)
    # Among `bus` and `car`, a name that says only `train` is a class.
    has_splits = all(_split_in(own) != UNSPLIT for own in kept.values() if own)
    names = {
        file: "_".join(word for word in own if not (has_splits and word.lower() in SPLIT_WORDS))
        for file, own in kept.items()
        if len(own) != 1 or _split_in(own) in (UNSPLIT, SPLIT_WORDS["train"])
    }
    spellings = common_spellings([name] for name, _ in Counter(names.values()).most_common())
    counts = Counter(spellings[name] for name in names.values() if name)
    labels = {file: spellings[n] for file, n in names.items() if n and counts[spellings[n]] > 1}
    homes = {file.rpartition("/")[0] for file in labels}
    beside = sum(file.rpartition("/")[0] in homes for file in names)
    classes = len(set(labels.values()))
    if classes < 2 or len(labels) < max(_LEAST_NAMED * beside, _LEAST_A_CLASS * classes):
        return None
    splits = [_split_in(kept[file]) if has_splits else folder_split(file) for file in labels]
    example, label = next(iter(labels.items()))
    note = f'The classes are taken from the file names, such as {example} for "{label}".'
    skipped = (
        Skipped(file, "its name gives no class" if file in words else "it is in a folder of masks")
        for file in filter(has_image_suffix, listing.top.all_files())
        if file not in labels
    )
    return Stored(
        listing.select(list(labels)),
        list(labels.values()),
        np.array(splits, np.uint8),
        tuple(skipped),
        (note,),
    )


def _split_in(words: list[str]) -> int:
    return next((SPLIT_WORDS[w] for w in map(str.lower, words) if w in SPLIT_WORDS), UNSPLIT)
