"""One of a request's paths, read and decoded at its own best size."""

from dataclasses import dataclass

import numpy as np

from robustlab.data import limits
from robustlab.data.dataset import Origins
from robustlab.data.images.colour import are_grey
from robustlab.data.images.decoding import read_image
from robustlab.data.images.pixels import (
    SourcePixels,
    decode_files,
    resize_all,
    stored_keys,
    without_failures,
)
from robustlab.data.images.sizing import natural_size
from robustlab.data.images.spec import Size
from robustlab.data.readers.stored import ImageArray, ImageFiles, Stored
from robustlab.errors import RobustLabError
from robustlab.images import Image, Images, image_keys
from robustlab.progress import Progress


@dataclass(frozen=True, slots=True)
class Source:
    """`stored` lists only the images that could be decoded."""

    name: str
    stored: Stored
    pixels: SourcePixels

    @property
    def size(self) -> Size:
        """The working size that this source would have alone."""
        if self.stored.saved:
            return self.pixels.images.shape[1], self.pixels.images.shape[2]
        return natural_size(self.pixels.sizes)

    @property
    def is_as_stored(self) -> bool:
        return bool((self.pixels.sizes == self.pixels.images.shape[1:3]).all())

    @property
    def has_colour(self) -> bool:
        images = self.pixels.images
        return images.shape[3] == 3 and (self.stored.saved or not are_grey(images).all())

    def at(self, size: Size, grey: bool, progress: Progress) -> Images:
        """Resized straight from the stored images, never from a resized copy."""
        images, files = self.pixels.images, self.stored.images
        if images.shape[1:3] == size or isinstance(files, ImageArray):
            return resize_all(images, size, progress)
        pixels = decode_files(files, size, grey, progress)
        if not np.array_equal(pixels.keys, self.pixels.keys):
            raise RobustLabError(f"{files.root} changed while it was being read. Open it again.")
        return pixels.images

    def origins(self, shape: tuple[int, ...]) -> Origins:
        """For a dataset whose images have `shape`."""
        images, keys, white = self.stored.images, self.pixels.keys, self.pixels.white
        name = images.names.__getitem__
        if isinstance(images, ImageArray):
            same = images.pixels.shape[1:] == shape
            return Origins(len(keys), name, None if same else images.pixels.__getitem__)
        return Origins(len(keys), name, lambda at: _reread(images, name(at), int(keys[at]), white))


def decode_source(
    name: str, stored: Stored, size: Size | None, grey: bool, progress: Progress
) -> Source:
    images = stored.images
    if isinstance(images, ImageArray):
        array = images.pixels
        sizes = np.broadcast_to(np.array(array.shape[1:3], np.int32), (len(array), 2))
        return Source(name, stored, SourcePixels(array, stored_keys(array), sizes, {}))
    pixels = decode_files(images, size, grey, progress)
    if not len(pixels.images):
        raise RobustLabError(
            f"None of the {len(images.names):,} files in {name} can be read as an image. "
            f"The first is {images.names[0]}: {pixels.failures[0]}."
        )
    return Source(name, without_failures(stored, pixels), pixels)


def _reread(files: ImageFiles, name: str, key: int, white: float) -> Image:
    path = files.root / name
    source = files.read(name) if files.extract else path
    image = read_image(source, white=white)
    if image_keys(image[None])[0] != key:
        raise RobustLabError(f"{path} has changed since the dataset was opened.")
    if min(image.shape[:2]) < limits.MOST_SIDE:
        return image
    return read_image(source, white=white, least_side=4 * limits.MOST_SIDE)
