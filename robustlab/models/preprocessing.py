"""From photos to a classifier's input."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from robustlab.data.images.colour import with_channels
from robustlab.data.images.sizing import resize, stretch
from robustlab.images import Floats, Image, Photos, Pixels, Shape
from robustlab.settings import Settings

Channels = Literal["rgb", "bgr"]
Resize = Literal["working", "stretch", "crop", "none"]
Interpolation = Literal["area", "bilinear", "bicubic", "lanczos", "nearest"]
CropFraction = Annotated[float, Field(gt=0, le=1)]

SCALINGS: dict[str, tuple[list[float], list[float]]] = {
    "0..1": ([0], [255]),
    "0..255": ([0], [1]),
    "-1..1": ([127.5], [127.5]),
    "imagenet": ([123.675, 116.28, 103.53], [58.395, 57.12, 57.375]),
    "caffe": ([103.939, 116.779, 123.68], [1, 1, 1]),
}
"""The centre and spread in (pixel - centre) / spread, in the model's own order of channels."""


def centre_and_spread(scaling: str) -> Floats:
    """(2, 1 or 3), for pixels on 0-255. `scaling` is a name, or "means/deviations" on 0..1."""
    if scaling in SCALINGS:
        return np.array(SCALINGS[scaling], np.float32)
    try:
        means, deviations = ([*map(float, part.split(","))] for part in scaling.split("/"))
        both: Floats = (255 * np.array(np.broadcast_arrays(means, deviations))).astype(np.float32)
        if both.shape[1] in (1, 3) and np.isfinite(both).all() and both[1].min() > 0:
            return both
    except ValueError:
        pass
    raise ValueError(
        f"'{scaling}' is not a scaling. Write {', '.join(SCALINGS)}, or means and deviations on "
        "0..1, as in 0.1307/0.3081 or 0.49,0.48,0.45/0.25,0.24,0.26"
    )


def spelt(means: Sequence[float], deviations: Sequence[float]) -> str:
    """The scaling with those means and deviations on 0..1, by its name if it has one."""
    both = 255 * np.array(np.broadcast_arrays(means, deviations))
    for name in SCALINGS:
        if np.allclose(both, centre_and_spread(name), rtol=1e-5, atol=1e-4):
            return name
    return "/".join(",".join(f"{value:.7g}" for value in part) for part in (means, deviations))


def _checked(scaling: str) -> str:
    plain = "".join(scaling.lower().split())
    centre_and_spread(plain)
    return plain


Scaling = Annotated[str, AfterValidator(_checked)]


class Preprocessing(Settings):
    shape: Shape
    resize: Resize = "working"
    """`working` stretches, but pads a subject on a bare background. `none` keeps any size."""
    crop_fraction: CropFraction = 1
    """Of the largest central box that has the model's proportions."""
    interpolation: Interpolation = "area"
    channels: Channels = "rgb"
    scaling: Scaling = "0..255"

    def apply(self, photos: Photos | Pixels) -> Floats:
        """(N, *shape). With no resizing, the photos must all have one size."""
        images = self.resized(photos)
        if self.channels == "bgr":
            images = images[..., ::-1]
        if self.scaling == "0..255":
            return images.astype(np.float32, copy=False)
        centre, spread = centre_and_spread(self.scaling)
        if images.shape[3] == 1:
            centre, spread = centre.mean(), spread.mean()
        scaled: Floats = (images - centre) / spread
        return scaled

    def resized(self, photos: Photos | Pixels) -> Pixels:
        """What the model sees, as RGB or grey on 0-255."""
        if isinstance(photos, np.ndarray):
            if photos.shape[1:] == self.shape and self.crop_fraction == 1:
                return photos
            photos = photos if photos.dtype == np.uint8 else np.rint(photos).astype(np.uint8)
        resized = (self._resized(photo)[None] for photo in photos)
        return np.concatenate([with_channels(image, self.shape[2]) for image in resized])

    def _resized(self, photo: Image) -> Image:
        (height, width), size = photo.shape[:2], self.shape[:2]
        if self.resize in ("working", "none"):
            return resize(photo, size) if self.resize == "working" else photo
        top = left = 0.0
        if self.resize == "crop":
            scale = self.crop_fraction * min(height / size[0], width / size[1])
            top, left = max(0, height - scale * size[0]) / 2, max(0, width - scale * size[1]) / 2
        if self.interpolation == "area":
            rows, columns = int(top), int(left)
            return stretch(photo[rows : height - rows, columns : width - columns], size)
        import PIL.Image

        picture = PIL.Image.fromarray(photo[..., 0] if photo.shape[2] == 1 else photo)
        method = PIL.Image.Resampling[self.interpolation.upper()]
        box = (left, top, width - left, height - top)
        return np.asarray(picture.resize(size[::-1], method, box)).reshape(*size, -1)
