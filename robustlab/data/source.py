"""One of a request's paths, read and decoded at its own best size."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robustlab.data import limits
from robustlab.data.dataset import Origins
from robustlab.data.images.colour import are_grey, find_background
from robustlab.data.images.decoding import read_image
from robustlab.data.images.kind import are_drawings
from robustlab.data.images.photo_store import PhotoStore
from robustlab.data.images.pixels import (
    SourcePixels,
    decode_files,
    resize_all,
    stored_keys,
    without_failures,
)
from robustlab.data.images.sizing import natural_size
from robustlab.data.images.spec import ImageSpec, Size
from robustlab.data.readers.stored import ImageArray, ImageFiles, Stored
from robustlab.data.request import DataRequest
from robustlab.errors import RobustLabError
from robustlab.images import Image, Images, Keys, image_keys
from robustlab.progress import Progress

_SAMPLE, _DECODED_AGAIN = 201, 31


@dataclass(frozen=True, slots=True)
class Source:
    """`stored` lists only the images that could be decoded."""

    name: str
    stored: Stored
    pixels: SourcePixels
    is_padded: bool
    """Whether `pixels` were resized as drawings are."""

    @property
    def size(self) -> Size:
        """The working size that this source would have alone."""
        if self.stored.saved and not self.stored.unsized:
            return self.pixels.images.shape[1], self.pixels.images.shape[2]
        return natural_size(self.pixels.sizes)

    @property
    def is_as_stored(self) -> bool:
        return bool((self.pixels.sizes == self.pixels.images.shape[1:3]).all())

    @property
    def has_colour(self) -> bool:
        images = self.pixels.images
        return images.shape[3] == 3 and (self.stored.saved or not are_grey(images).all())

    @property
    def looks_drawn(self) -> bool:
        """By a sample that is the same whatever the order of the images."""
        places = np.argsort(self.pixels.keys)[:_SAMPLE].tolist()
        # A plain border is cheap to see, and spares most photos a second decoding.
        sample = self.pixels.images[places]
        if not find_background(sample) or not are_grey(sample).all():
            return False
        return are_drawings(
            list(sample) if self.is_as_stored else [*map(self._decoded, places[:_DECODED_AGAIN])]
        )

    def at(self, size: Size, grey: bool, pads: bool, progress: Progress) -> Images:
        """Resized straight from the stored images, never from a resized copy."""
        images, files, sizes = self.pixels.images, self.stored.images, self.pixels.sizes
        is_alike = pads == self.is_padded or (sizes[:, 0] * size[1] == sizes[:, 1] * size[0]).all()
        if (images.shape[1:3] == size and is_alike) or isinstance(files, ImageArray):
            return resize_all(images, size, pads, progress)
        pixels = decode_files(files, size, grey, progress, pads=pads)
        if not np.array_equal(pixels.keys, self.pixels.keys):
            raise RobustLabError(f"{files.root} changed while it was being read. Open it again.")
        return pixels.images

    def origins(self, spec: ImageSpec) -> Origins:
        images, keys, side = self.stored.images, self.pixels.keys, spec.photo_side
        name = images.names.__getitem__
        if isinstance(images, ImageArray):
            same = images.pixels.shape[1:] == spec.shape
            return Origins(len(keys), name, None if same else images.pixels.__getitem__)
        files = _Files(images, keys, self.pixels.white)
        sizes, channels = self.pixels.sizes, spec.shape[2]
        store = PhotoStore(files.decoded, keys, sizes, side, channels) if side else None
        return Origins(len(keys), name, files.in_full, store)

    def _decoded(self, place: int) -> Image:
        assert isinstance(self.stored.images, ImageFiles)
        return _Files(self.stored.images, self.pixels.keys, self.pixels.white).decoded(place)


def decode_source(
    name: str, stored: Stored, size: Size | None, request: DataRequest, progress: Progress
) -> Source:
    pads = request.revision < 3 or request.kind == "drawing"
    images = stored.images
    if isinstance(images, ImageArray):
        array = images.pixels
        sizes = np.broadcast_to(np.array(array.shape[1:3], np.int32), (len(array), 2))
        return Source(name, stored, SourcePixels(array, stored_keys(array), sizes, {}), pads)
    pixels = decode_files(images, size, request.colour == "grey", progress, pads=pads)
    if not len(pixels.images):
        raise RobustLabError(
            f"None of the {len(images.names):,} files in {name} can be read as an image. "
            f"The first is {images.names[0]}: {pixels.failures[0]}."
        )
    return Source(name, without_failures(stored, pixels), pixels, pads)


@dataclass(frozen=True, slots=True)
class _Files:
    """Reads a source's files again, without holding on to its pixels."""

    files: ImageFiles
    keys: Keys
    white: float

    def decoded(self, place: int) -> Image:
        """As when the dataset was opened: a large JPEG at a fraction of its size."""
        image = read_image(self._content(place), white=self.white)
        if image_keys(image[None])[0] != self.keys[place]:
            path = self.files.root / self.files.names[place]
            raise RobustLabError(f"{path} has changed since the dataset was opened.")
        return image

    def in_full(self, place: int) -> Image:
        if min((image := self.decoded(place)).shape[:2]) < limits.MOST_SIDE:
            return image
        return read_image(self._content(place), white=self.white, least_side=4 * limits.MOST_SIDE)

    def _content(self, place: int) -> bytes | Path:
        name = self.files.names[place]
        return self.files.read(name) if self.files.extract else self.files.root / name
