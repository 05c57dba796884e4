"""Opening a field set, with or without labels, for the models of a run on other data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import overload

import numpy as np
import xxhash
from numpy.typing import NDArray

from robustlab.data import DataRequest, Dataset, ImageSpec, NoClasses, Split, match_spec
from robustlab.data.audit.clusters import components
from robustlab.data.audit.twins import find_twins
from robustlab.data.classes import printable
from robustlab.data.dataset import Origins
from robustlab.data.images.colour import with_channels
from robustlab.data.images.sizing import reduced
from robustlab.data.readers import read_path
from robustlab.data.readers.files.registry import reader_for
from robustlab.data.readers.listing import existing_path
from robustlab.data.readers.stored import UNSPLIT, ImageArray, Positions, Stored
from robustlab.data.source import Source, decode_source
from robustlab.data.unlabelled import read_unlabelled
from robustlab.errors import RobustLabError
from robustlab.images import Image, Images, Keys, Labels, image_keys
from robustlab.models.examples import Rows
from robustlab.progress import Progress
from robustlab.study.fields.labels import UNKNOWN, match_labels


@dataclass(frozen=True, eq=False)
class FieldImages:
    """In the order of their keys, so that the first rows are a fair sample."""

    path: Path
    keys: Keys
    """At the run's working size, as those of its own images are."""
    labels: Labels | None
    notes: tuple[str, ...]
    doubts: tuple[str, ...]
    _source: Source
    _places: NDArray[np.intp]
    _spec: ImageSpec

    @property
    def fingerprint(self) -> str:
        labels = b"" if self.labels is None else self.labels.tobytes()
        return xxhash.xxh3_64_hexdigest(self.keys.tobytes() + labels)

    def photos(self, side: int | None, rows: Rows = slice(None)) -> Sequence[Image]:
        """In their own shapes or, with no `side`, matched to the run's images."""
        spec = replace(self._spec, photo_side=side)
        return _Photos(self._source, self._source.origins(spec), self._places[rows], spec)

    def groups(self, progress: Progress) -> NDArray[np.intp]:
        """A number for each image, equal among near-copies such as the frames of a clip."""
        labels = np.zeros(len(self.keys), np.int64) if self.labels is None else self.labels

        def images() -> Images:
            return self._source.pixels.images[self._places]

        twins = find_twins(images, self.keys, labels, progress)
        return components(len(labels), *twins.pairs.T)


@dataclass(frozen=True, eq=False)
class _Photos(Sequence[Image]):
    """Read only when asked for, since all of them might not fit in memory."""

    source: Source
    origins: Origins
    places: NDArray[np.intp]
    spec: ImageSpec

    def __len__(self) -> int:
        return len(self.places)

    @overload
    def __getitem__(self, at: int) -> Image: ...
    @overload
    def __getitem__(self, at: slice) -> list[Image]: ...
    def __getitem__(self, at: int | slice) -> Image | list[Image]:
        places = np.atleast_1d(self.places[at]).tolist()
        store = self.origins.store
        photos = store.read(places) if store else [*map(self._matched, places)]
        return photos if isinstance(at, slice) else photos[0]

    def _matched(self, place: int) -> Image:
        image = (self.origins.stored or self.source.pixels.images.__getitem__)(place)
        side, channels = self.spec.photo_side, self.spec.shape[2]
        return reduced(image, side, channels) if side else match_spec(image, self.spec)


def open_field(path: str | Path, home: Dataset, progress: Progress) -> FieldImages:
    """All of its images, whatever their split, but for those that would make its score wrong."""
    path, spec = existing_path(path).absolute(), home.spec
    name, size, pads = printable(path.name), spec.shape[:2], spec.kind != "photo"
    stored, notes = _read(path, spec, progress)
    request = DataRequest(kind="drawing" if pads else "photo")
    source = decode_source(name, stored, size, request, progress)
    keys = image_keys(with_channels(source.at(size, False, pads, progress), spec.shape[2]))
    labels, doubts = _labels(source.stored.labels, home.classes, notes)
    kept = np.full(len(keys), True) if labels is None else labels != UNKNOWN
    if skipped := source.stored.skipped:
        notes.append(f"Files skipped: {len(skipped):,} ({skipped[0].reason}).")
    is_seen = kept & np.isin(keys, home.keys[home.splits < Split.TEST])
    if is_seen.sum() == kept.sum():
        raise RobustLabError(
            f"Every image in {name} is one of the run's own training or validation images. "
            "A field set is made of other photos, from where the model is used."
        )
    if is_seen.any():
        doubts.append(f"{is_seen.sum():,} images are left out, as the training data has them too.")
    places = np.flatnonzero(kept & ~is_seen)
    places = places[np.lexsort((keys[places] if labels is None else labels[places], keys[places]))]
    labels = None if labels is None else labels[places]
    return FieldImages(
        path, keys[places], labels, tuple(notes), tuple(doubts), source, places, spec
    )


def _read(path: Path, spec: ImageSpec, progress: Progress) -> tuple[Stored, list[str]]:
    """Without labels, it has an empty one for each image."""

    def splits(count: int) -> NDArray[np.uint8]:
        return np.full(count, UNSPLIT, np.uint8)

    try:
        return read_path(path, progress, combined=True), []
    except NoClasses as error:
        count = len(error.files.names)
        return Stored(error.files, [""] * count, splits(count)), []
    except RobustLabError:
        if not (path.is_file() and reader_for(path)):
            raise
    images = np.asarray(read_unlabelled(path, spec, progress)[1])
    array = ImageArray(images, Positions((path.name,), (0,)))
    note = "No labels could be read from it."
    return Stored(array, [""] * len(images), splits(len(images))), [note]


def _labels(
    given: Sequence[str], classes: Sequence[str], notes: list[str]
) -> tuple[Labels | None, list[str]]:
    """With the doubts that they raise. It adds to `notes`."""
    if not any(given):
        return None, []
    matched = match_labels(given, classes)
    unknown = int((matched.labels == UNKNOWN).sum())
    if unknown == len(given):
        return None, [
            f"It counts as unlabelled, since none of {matched.unknown} is one of the run's "
            f"classes, which are {matched.missing}."
        ]
    if matched.respelt:
        notes.append(f"Its classes were matched by name, reading {matched.respelt}.")
    doubts = []
    if unknown:
        doubts.append(
            f"{unknown:,} images are left out, as the run has no class {matched.unknown}."
        )
    if matched.missing:
        doubts.append(
            f"It has no images of {matched.missing}, so it is compared with the test images of "
            "its own classes."
        )
    return matched.labels, doubts
