"""A pretrained network that turns images into features, and remembers those it has made."""

from collections import OrderedDict, deque
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path

import keras
import numpy as np
import safetensors.numpy
import xxhash
from keras import layers
from numpy.typing import NDArray

from robustlab.arrays import blamed_on
from robustlab.errors import Cancelled
from robustlab.images import Floats, Pixels, Shape
from robustlab.models.device import predict, start_keras
from robustlab.models.preprocessing import SCALINGS
from robustlab.models.pretrained.architectures import BackboneLayers
from robustlab.models.pretrained.onnx_twin import onnx_twin
from robustlab.models.pretrained.transformer import PATCH, is_transformer
from robustlab.progress import Progress
from robustlab.threads import across_cores

Features = NDArray[np.float32]

# The network shrinks an image 32 times, so little would be left of a smaller one.
_LEAST_SIDE = 96
_REMEMBERED_BYTES = 250_000_000


class Backbone:
    def __init__(
        self, content: bytes, image_shape: Shape, progress: Progress, *, is_tuned: bool = False
    ) -> None:
        self.content, self.digest = content, sha256(content).hexdigest()
        self.image_shape = image_shape
        height, width, channels = image_shape
        growth = max(1, _LEAST_SIDE / max(height, width))
        weights = safetensors.numpy.load(content)
        self._is_transformer = is_transformer(weights)
        # A transformer would leave out the rows and columns that fill no whole patch.
        step = PATCH if self._is_transformer else 1
        rows, columns = (step * max(1, round(side * growth / step)) for side in (height, width))
        self.input_shape = (rows, columns, 3)
        x = pixels = keras.Input(image_shape)
        if (rows, columns) != (height, width):
            x = layers.Resizing(rows, columns)(x)
        if channels == 1:
            x = layers.Concatenate()([x] * 3)
        centre, spread = SCALINGS["imagenet"]
        x = layers.Normalization(mean=centre, variance=[each**2 for each in spread])(x)
        features = BackboneLayers(weights, progress, folds=not is_tuned).features(x)
        self.network = keras.Model(pixels, features, name="backbone")
        self._remembered: OrderedDict[int, Features] = OrderedDict()
        self._remembered_bytes = 0
        self.is_tuned = is_tuned

    def copy(self, progress: Progress) -> Backbone:
        """One whose weights may be changed, until its first features are asked for."""
        return Backbone(self.content, self.image_shape, progress, is_tuned=True)

    def features(self, images: Pixels) -> Features:
        """Keras's last digits can depend on an image's company, so its batches stay whole."""
        images = np.ascontiguousarray(images, np.float32)
        pieces = np.split(images, len(images)) if self._twin else [images]
        keys = [xxhash.xxh3_128_intdigest(piece.data) for piece in pieces]
        new = {k: piece for k, piece in zip(keys, pieces, strict=True) if k not in self._remembered}
        if new:
            made = across_cores(self._twin or partial(predict, self.network), [*new.values()])
            self._remembered.update(zip(new, made, strict=True))
            self._remembered_bytes += sum(each.nbytes for each in made)
        for key in keys:
            self._remembered.move_to_end(key)
        features = np.concatenate([self._remembered[key] for key in keys])
        while self._remembered_bytes > _REMEMBERED_BYTES:
            self._remembered_bytes -= self._remembered.popitem(last=False)[1].nbytes
        return features

    @cached_property
    def _twin(self) -> Callable[[Floats], Features] | None:
        if self._is_transformer or start_keras(Progress()).is_gpu:
            return None
        return onnx_twin(self.network)


# Two, so that a trial of fine-tuning does not cost the other backbone its features.
_latest: deque[Backbone] = deque(maxlen=2)


def open_backbone(path: Path, image_shape: Shape, progress: Progress) -> Backbone:
    """The same object for as long as the same weights and shape are asked for."""
    with blamed_on(path):
        content = path.read_bytes()
    for kept in _latest:
        if (kept.image_shape, kept.content) == (image_shape, content):
            return kept
    progress.update("Loading the pretrained network")
    with blamed_on(path), suppress(Cancelled):
        _latest.append(Backbone(content, image_shape, progress))
    progress.check()
    return _latest[-1]
