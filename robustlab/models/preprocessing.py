"""From photos to a classifier's input."""

from typing import Literal

import numpy as np

from robustlab.data.images.colour import with_channels
from robustlab.data.images.sizing import resize
from robustlab.images import Floats, Pixels, Shape
from robustlab.settings import Settings

Scaling = Literal["0..1", "0..255", "-1..1", "imagenet"]

SCALINGS: dict[Scaling, tuple[list[float], list[float]]] = {
    "0..1": ([0], [255]),
    "0..255": ([0], [1]),
    "-1..1": ([127.5], [127.5]),
    "imagenet": ([123.675, 116.28, 103.53], [58.395, 57.12, 57.375]),
}
"""The centre and spread in (pixel - centre) / spread, for all channels or for each."""


class Preprocessing(Settings):
    shape: Shape
    scaling: Scaling = "0..255"

    def apply(self, images: Pixels) -> Floats:
        """Images of any one shape in, (N, *shape) out."""
        images = self.resized(images)
        if self.scaling == "0..255":
            return images.astype(np.float32, copy=False)
        centre, spread = np.array(SCALINGS[self.scaling], np.float32)
        if images.shape[3] == 1:
            centre, spread = centre.mean(), spread.mean()
        scaled: Floats = (images - centre) / spread
        return scaled

    def resized(self, images: Pixels) -> Pixels:
        if images.shape[1:] == self.shape:
            return images
        whole = np.rint(images).astype(np.uint8) if images.dtype != np.uint8 else images
        resized = (resize(image, self.shape[:2])[None] for image in whole)
        return np.concatenate([with_channels(image, self.shape[2]) for image in resized])
