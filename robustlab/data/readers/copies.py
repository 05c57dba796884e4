"""Images that were made from one photo, and so must stay on one side of a drawn split."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from robustlab.data.readers.stored import ImageFiles, Stored
from robustlab.images import Keys

_COPY_MARK = re.compile(
    r"(_[a-z]{3,4})?\.rf\.[0-9a-z]+$"  # Roboflow
    r"|\.[a-z]{3,4}_[0-9a-f-]{36}$"  # Augmentor
    r"|([ _-]+(aug(mented)?|[hv]?flip(ped|lr|tb|ud)?|rot(ated?)?|mirror(ed)?|copy)([ _-]?\d+)?)+$"
)
_MARK_HINTS = (".rf.", "_original_", "aug", "flip", "rot", "mirror", "copy")


def originals(stored: Stored) -> Sequence[int]:
    """A number for each image, equal for the versions of one photo. Empty if there are none."""
    return stored.photos or _photos_by_name(stored)


def split_keys(stored: Stored, keys: Keys) -> tuple[Keys, list[str]]:
    """For revision 2: one key for all the versions of a photo. Also says if there are any."""
    photos = originals(stored)
    if len(set(photos)) == len(photos):
        return keys, []
    groups = [np.unique(values, return_inverse=True)[1] for values in (photos, keys)]
    joined, earlier = keys, None
    while earlier is None or (joined != earlier).any():  # identical images link their photos
        earlier = joined
        for group in groups:
            least = np.full_like(keys, keys.max())
            np.minimum.at(least, group, joined)
            joined = least[group]
    return joined, [
        f"The {len(photos):,} images are versions of {len(set(photos)):,} originals. "
        "The versions of one stay together when a split is drawn."
    ]


def _photos_by_name(stored: Stored) -> list[int]:
    if not isinstance(stored.images, ImageFiles):
        return []
    everything = "\n".join(stored.images.names).lower()
    if not any(hint in everything for hint in _MARK_HINTS):
        return []
    marked, photos = set(), []
    for name, label in zip(stored.images.names, stored.labels, strict=True):
        stem, marks = _COPY_MARK.subn("", name.lower().rpartition("/")[2].rpartition(".")[0])
        photos.append((label, stem.rpartition("_original_")[2]))
        if marks:
            marked.add(photos[-1])
    # In cat_aug_1, cat_aug_2 and so on, the stem is the class and not a photo.
    versions, sizes = Counter(photos), Counter(stored.labels)
    first: dict[tuple[str, str], int] = {}
    return [
        first.setdefault(photo, index)
        if photo in marked and 2 * versions[photo] <= sizes[photo[0]]
        else index
        for index, photo in enumerate(photos)
    ]


def without_copy_mark(stem: str) -> str:
    return stem[: match.start()] if (match := _COPY_MARK.search(stem.lower())) else stem
