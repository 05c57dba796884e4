"""What the readers return: one source's images as stored, before sizing and splitting."""

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robustlab.data.dataset import Skipped, Split
from robustlab.data.images.decoding import file_bytes
from robustlab.errors import RobustLabError
from robustlab.images import Images

UNSPLIT = 255
"""In place of a `Split`, where the data does not say."""

SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], Split.TRAIN),
    **dict.fromkeys(["val", "valid", "validation", "dev", "eval"], Split.VALIDATION),
    **dict.fromkeys(["test", "testing", "t10k", "evaluation", "holdout"], Split.TEST),
}
SPLIT_WORD = re.compile(rf"(?<![a-z])({'|'.join(SPLIT_WORDS)})(?:set|data|images)?(?![a-z])")


def in_words(name: str) -> str:
    """`mnistVal` as `mnist val`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()


def split_named(name: str) -> int:
    """The split that a name such as `Train`, `seg_test` or `mnistVal.csv` stands for."""
    splits = {SPLIT_WORDS[word] for word in SPLIT_WORD.findall(in_words(name))}
    return splits.pop() if len(splits) == 1 else UNSPLIT


def folder_split(file: str, label: str = "") -> int:
    """The split of the first folder on the way to `file` that names one, and not its class."""
    folders = (name for name in file.split("/")[:-1] if name != label)
    return next((split for name in folders if (split := split_named(name)) != UNSPLIT), UNSPLIT)


@dataclass(frozen=True, slots=True)
class ImageFiles:
    """Images that are not decoded yet. `stamp` changes whenever a file under `root` does.

    `extract` gives the content of those that lie inside another file.
    """

    root: Path
    names: Sequence[str]
    stamp: str
    extract: Callable[[str], bytes] | None = None

    def read(self, name: str) -> bytes:
        return self.extract(name) if self.extract else file_bytes(f"{self.root}/{name}")


class NoClasses(RobustLabError):
    """There are images, `files`, but nothing labels them."""

    def __init__(self, message: str, files: ImageFiles) -> None:
        super().__init__(message)
        self.files = files


@dataclass(frozen=True, slots=True)
class Positions:
    """Names the images of dataset files by where they lie: `starts` has each part's first."""

    parts: tuple[str, ...]
    starts: tuple[int, ...]

    def __getitem__(self, index: int) -> str:
        part = bisect_right(self.starts, index) - 1
        return f"{self.parts[part]} #{index - self.starts[part]}"


@dataclass(frozen=True, slots=True)
class ImageArray:
    pixels: Images
    names: Positions


@dataclass(frozen=True, slots=True)
class GroupColumn:
    """`of` gives the person, patient or clip of each file that has one."""

    place: str
    of: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Stored:
    """`labels` has each image's class name, and `splits` its `Split` or `UNSPLIT`.

    `saved` marks a file of RobustLab's own, whose size and splits are final; if combined,
    `sources` has each image's source name. `photos` numbers each image's original, where the
    format says that some are versions of one.
    """

    images: ImageFiles | ImageArray
    labels: Sequence[str]
    splits: NDArray[np.uint8]
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    saved: bool = False
    unsized: bool = False
    """It was saved with photos at their own size, which is therefore not final."""
    sources: Sequence[str] = ()
    photos: Sequence[int] = ()
    class_order: Sequence[str] = ()
    """The classes as the file numbers them, if it does."""
    groups: GroupColumn | None = None

    def only(self, kept: list[int], skipped: tuple[Skipped, ...] = ()) -> Stored:
        """With the image files at the places `kept`. `skipped` says why the others go."""
        assert isinstance(self.images, ImageFiles)
        return replace(
            self,
            images=replace(self.images, names=[self.images.names[index] for index in kept]),
            labels=[self.labels[index] for index in kept],
            splits=self.splits[kept],
            skipped=(*self.skipped, *skipped),
        )
