"""What was understood of a dataset, in the words that the window and the command line share."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from robustlab.data.audit.scenes import scene_warnings
from robustlab.data.classes import some_of
from robustlab.data.dataset import LEFT_OUT, Dataset, Skipped, Split
from robustlab.images import Images, Shape

_BALANCED_WITHIN = 1.5
_KINDS = {"photo": "photos", "drawing": "drawings on a plain ground"}
_TWIN = "a duplicate, a near-copy or others of the same group"
_EXAMPLES = re.compile(r", such as .*(?=\.$)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Summary:
    name: str
    classes: tuple[str, ...]
    shape: Shape
    counts: dict[Split, tuple[int, ...]]
    """Images of each class, in the order of `classes`."""
    sources: dict[str, int]
    duplicates: int
    """Test images with a copy, a near-copy or one of their group in training or validation."""
    validation_duplicates: int
    """The same of validation images and training."""
    conflicts: int
    """Images that have a copy under another label."""
    gaps: tuple[str, ...]
    """A sentence for each split or source that lacks some classes."""
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]
    blank: tuple[str, ...] = ()
    """The images whose pixels are all one colour."""
    trains: bool = True
    """If not, the working size and the other splits do not matter."""
    kind: str | None = None
    scenes: tuple[str, ...] = ()
    """The warning about classes that show one scene, if any do."""

    @property
    def total(self) -> int:
        return sum(self.class_totals)

    @property
    def class_totals(self) -> tuple[int, ...]:
        return tuple(map(sum, zip(*self.counts.values(), strict=True)))

    @property
    def split_totals(self) -> dict[Split, int]:
        return {split: sum(counts) for split, counts in self.counts.items()}

    @property
    def size(self) -> str:
        """Width by height."""
        return f"{self.shape[1]}×{self.shape[0]}"

    @property
    def colour_mode(self) -> str:
        return "colour" if self.shape[2] == 3 else "grey"

    @property
    def imbalance(self) -> float:
        """The largest class over the smallest."""
        return max(self.class_totals) / max(1, min(self.class_totals))

    @property
    def headline(self) -> str:
        return (
            f"{self.total:,} images in {len(self.classes):,} classes, "
            f"at {self.size} in {self.colour_mode}."
        )

    @property
    def split_sentence(self) -> str:
        train, validation, test = self.split_totals.values()
        return f"{train:,} for training, {validation:,} for validation and {test:,} for testing."

    @property
    def balance(self) -> str:
        totals = self.class_totals
        least, most = min(totals), max(totals)
        if self.imbalance <= _BALANCED_WITHIN:
            each = f"{least:,}" if least == most else f"{least:,} to {most:,}"
            return f"The classes are balanced, with {each} images each."
        return (
            f'The classes are unbalanced: "{self.classes[totals.index(most)]}" has {most:,} images '
            f'and "{self.classes[totals.index(least)]}" has {least:,}.'
        )

    @property
    def warnings(self) -> tuple[str, ...]:
        """What may make scores misleading, or the dataset other than its owner thinks."""
        counted = (
            (self.duplicates, "test image", f"{_TWIN} in another split, which flatters scores"),
            (self.validation_duplicates, "validation image", f"{_TWIN} in the training set"),
            (self.conflicts, "image", "an identical copy under another label"),
            (len(self.skipped), "file", "been skipped"),
        )
        sentences = (
            f"1 {noun} has {what}." if count == 1 else f"{count:,} {noun}s have {what}."
            for count, noun, what in counted
            if count
        )
        return (*self.scenes, *self.gaps, *sentences, *self._blank_warning)

    @property
    def _blank_warning(self) -> tuple[str, ...]:
        if not self.blank:
            return ()
        subject = "1 image is" if len(self.blank) == 1 else f"{len(self.blank):,} images are"
        return (f"{subject} blank, with one constant colour: {some_of(self.blank)}.",)

    @property
    def sentences(self) -> tuple[str, ...]:
        if not self.trains:
            tested = f"{self.split_totals[Split.TEST]:,} test images"
            return (f"{tested} in {len(self.classes):,} classes.", *self.notes, *self.warnings)
        return (
            self.headline,
            *([f"They are treated as {_KINDS[self.kind]}."] if self.kind else []),
            *(self.split_sentence, self.balance, *self.notes, *self.warnings),
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "classes": list(self.classes),
            "shape": list(self.shape),
            "kind": self.kind,
            "counts": {
                str(split): dict(zip(self.classes, counts, strict=True))
                for split, counts in self.counts.items()
            },
            "sources": self.sources,
            "duplicates": self.duplicates,
            "skipped": [{"path": file.path, "reason": file.reason} for file in self.skipped],
            "blank": list(self.blank),
            "warnings": list(self.warnings),
            "notes": list(self.notes),
        }


def summarise(dataset: Dataset) -> Summary:
    labels, classes = dataset.labels, dataset.classes
    is_used = dataset.splits != LEFT_OUT
    counts = {
        split: tuple(np.bincount(labels[dataset.splits == split], minlength=len(classes)).tolist())
        for split in Split
    }
    places = {f"The {split} set": counts[split] for split in Split if any(counts[split])}
    sources, scenes = {}, scene_warnings(dataset.notes)
    for index, name in enumerate(dataset.source_names):
        own = np.bincount(labels[is_used & (dataset.sources == index)], minlength=len(classes))
        places[name], sources[name] = tuple(own.tolist()), int(own.sum())
    return Summary(
        dataset.name,
        classes,
        dataset.shape,
        counts,
        sources,
        duplicates=int(dataset.leaks().sum()),
        validation_duplicates=int(dataset.leaks(Split.VALIDATION).sum()),
        conflicts=conflicts(dataset),
        gaps=tuple(_gap(place, classes, own) for place, own in places.items() if 0 in own),
        skipped=dataset.skipped,
        notes=tuple(note for note in dataset.notes if note not in scenes),
        blank=tuple(dataset.origin(row) for row in _blank(dataset.images) if is_used[row]),
        trains=dataset.request is None or dataset.request.train,
        kind=dataset.spec.kind,
        scenes=scenes,
    )


def conflicts(dataset: Dataset) -> int:
    """How many images have a copy under another label."""
    is_used = dataset.splits != LEFT_OUT
    labels = dataset.labels[is_used]
    _, first, group = np.unique(dataset.keys[is_used], return_index=True, return_inverse=True)
    return int(np.isin(group, group[labels != labels[first][group]]).sum())


def without_files(note: str) -> str:
    """A note for a run, which is shared. Files are often named after the people in them."""
    return _EXAMPLES.sub("", note)


def _blank(images: Images) -> list[int]:
    middle = images[:, images.shape[1] // 2]
    suspects: list[int] = np.flatnonzero((middle == middle[:, :1]).all(axis=(1, 2))).tolist()
    return [index for index in suspects if (images[index] == images[index, 0, 0]).all()]


def _gap(place: str, classes: tuple[str, ...], counts: tuple[int, ...]) -> str:
    missing = [f'"{name}"' for name, count in zip(classes, counts, strict=True) if not count]
    return f"{place} has no images of {some_of(missing)}."
