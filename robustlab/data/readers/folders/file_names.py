"""Classes in the names of files, such as cat.12.jpg."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from robustlab.data.classes import common_spellings
from robustlab.data.dataset import Skipped
from robustlab.data.readers.copies import without_copy_mark
from robustlab.data.readers.folders.class_folders import photo_files
from robustlab.data.readers.listing import Listing, has_image_suffix
from robustlab.data.readers.stored import SPLIT_WORDS, UNSPLIT, Stored, folder_split

_WORD = re.compile(r"[^\W_]+")
_SERIAL = re.compile(r"\d+|(?=.*\d)[0-9a-f]{8,}")
# What cameras, phones and scripts call any picture.
_ANY_PICTURE = re.compile(
    r"(img|image|photo|pic|picture|dsc[nf]?|pxl|dji|gopr|p|wa|vid|mvimg|frame|scan|file|download"
    r"|sample|screenshot|screen|shot|whatsapp|at|am|pm|untitled|capture|edited|jpe?g|png)s?\d*"
)
_LEAST_NAMED = 0.8
_LEAST_A_CLASS = 3


def read_file_names(listing: Listing) -> Stored | None:
    """None unless nearly all the names in some folder fall into a few classes."""
    words = {file: _words(file) for file in photo_files(listing)}
    for label_of in _without_numbers, _without_the_last_number:
        if stored := _labelled(listing, words, label_of):
            return stored
    return None


def _words(file: str) -> list[str]:
    stem = without_copy_mark(file.rpartition("/")[2].rpartition(".")[0])
    return _WORD.findall(stem)


def _without_numbers(words: list[str]) -> list[str]:
    """cat.12, 12_cat and cat12."""
    kept = [word for word in words if not _SERIAL.fullmatch(word)]
    if len(kept) == len(words) and not any(_ANY_PICTURE.fullmatch(w.lower()) for w in kept[-1:]):
        kept = " ".join(kept).strip("0123456789").split()
    return kept


def _without_the_last_number(words: list[str]) -> list[str]:
    """3_0012 and class_3_0012, but not a date and a time."""
    is_numbered = len(words) > 1 and words[-1].isdecimal()
    numbers = [word for word in words[:-1] if word.isdecimal()]
    return words[:-1] if is_numbered and len(numbers) == 1 and len(numbers[0]) <= 2 else []


def _labelled(
    listing: Listing, words: dict[str, list[str]], label_of: Callable[[list[str]], list[str]]
) -> Stored | None:
    kept = {
        file: [word for word in label_of(own) if not _ANY_PICTURE.fullmatch(word.lower())]
        for file, own in words.items()
    }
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
    note = f'The classes are taken from the file names: {example} is "{label}".'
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
