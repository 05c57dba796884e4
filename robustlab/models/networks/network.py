"""Keras networks built from a layout."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
from keras import layers
from numpy.typing import NDArray

from robustlab.arrays import blamed_on, read_arrays, write_arrays
from robustlab.files import write_text
from robustlab.images import Floats, Pixels
from robustlab.models.classifier import WEIGHTS, Probabilities, softmax
from robustlab.models.device import FULL, Device, predict
from robustlab.models.networks.equivariant import ROTATIONS, GroupConvolution
from robustlab.models.networks.layout import Convolution, Layout
from robustlab.models.preprocessing import Preprocessing
from robustlab.models.training.loop import Learner

Weights = Sequence[NDArray[np.float32]]

_LAYOUT = "layout.json"
# Keras's default of 0.99 has not caught up by the end of a training of a few hundred steps.
_NORMALISATION_MOMENTUM = 0.9


def build_network(layout: Layout, *, built_in_only: bool = False) -> keras.Model:
    """Pixels on 0-255 in, logits out. `built_in_only` is for a Keras without RobustLab."""
    rotations = ROTATIONS if layout.equivariant else 1

    def convolve(x: Any, block: Convolution, is_first: bool) -> Any:
        settings = (block.filters, block.size, block.stride, block.padding)
        if layout.equivariant and not built_in_only:
            x = GroupConvolution(*settings, lifting=is_first)(x)
        else:
            x = layers.Conv2D(*settings, use_bias=not block.normalise)(x)
        if block.pool:
            x = layers.MaxPooling2D()(x)
        return activate(x, block.normalise)

    def activate(x: Any, normalise: bool) -> Any:
        shape = x.shape[1:]
        if normalise and layout.equivariant:
            # The four rotations of a filter must share their statistics.
            x = layers.Reshape((shape[0], shape[1] * ROTATIONS, shape[2] // ROTATIONS))(x)
            x = layers.BatchNormalization(momentum=_NORMALISATION_MOMENTUM)(x)
            x = layers.Reshape(shape)(x)
        elif normalise:
            x = layers.BatchNormalization(momentum=_NORMALISATION_MOMENTUM)(x)
        return layers.ReLU()(x)

    pixels = keras.Input(layout.shape)
    x = layers.Rescaling(1 / layout.spread, -layout.centre / layout.spread)(pixels)
    for number, block in enumerate(layout.convolutions):
        x = convolve(x, block, is_first=number == 0)
    if layout.dense and not layout.equivariant:
        x = layers.Dense(layout.dense, use_bias=not layout.normalise_dense)(layers.Flatten()(x))
        x = activate(x, layout.normalise_dense)
    else:
        if layout.dense:
            whole = Convolution(filters=layout.dense, size=x.shape[1], padding="valid")
            x = convolve(x, whole, is_first=False)
        x = layers.GlobalAveragePooling1D()(layers.Reshape((-1, x.shape[-1] // rotations))(x))
    logits = layers.Dense(layout.outputs, dtype=FULL)(x)
    return (keras.Model if built_in_only else Learner)(pixels, logits)


class SharedNetwork:
    """The one Keras model of a layout, into which each classifier loads its weights in turn.

    Tracing a model takes TensorFlow longer than scoring a test set, and it never frees a trace.
    """

    def __init__(self, layout: Layout, device: Device, precision: str) -> None:
        self.device = device
        usual = keras.config.dtype_policy()
        keras.config.set_dtype_policy(precision)
        try:
            with device.in_use():
                self.model = build_network(layout)
        finally:
            keras.config.set_dtype_policy(usual)
        self.holder: object = None
        self._blank = self.model.get_weights()

    def fresh_weights(self, random: np.random.Generator) -> Weights:
        """Keras's default start (Glorot kernels), drawn without its global random state."""

        def glorot(shape: tuple[int, ...]) -> NDArray[np.float32]:
            limit = np.sqrt(6 / (np.prod(shape[:-2]) * sum(shape[-2:])))
            return random.uniform(-limit, limit, shape).astype(np.float32)

        return [glorot(blank.shape) if blank.ndim > 1 else blank for blank in self._blank]

    def logits(self, images: Pixels) -> NDArray[np.float32]:
        with self.device.in_use():
            return np.asarray(predict(self.model, images.astype(np.float32, copy=False)))


shared_network = lru_cache(maxsize=8)(SharedNetwork)


@dataclass(frozen=True, eq=False)
class NetworkClassifier:
    layout: Layout
    weights: Weights
    device: Device

    def loaded(self) -> SharedNetwork:
        network = shared_network(self.layout, self.device, FULL)
        if network.holder is not self:
            network.holder = None
            network.model.set_weights(self.weights)
            network.holder = self
        return network

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(shape=self.layout.shape, resize=self.layout.resize)

    def probabilities(self, inputs: Floats) -> Probabilities:
        return softmax(self.loaded().logits(inputs))

    def as_keras(self) -> keras.Model:
        copy = build_network(self.layout, built_in_only=True)
        for source, target in zip(self.loaded().model.layers, copy.layers, strict=True):
            is_group = isinstance(source, GroupConvolution)
            target.set_weights([source.full_kernel()] if is_group else source.get_weights())
        return copy

    def save(self, folder: Path) -> None:
        write_arrays(folder / WEIGHTS, {str(n): array for n, array in enumerate(self.weights)})
        write_text(folder / _LAYOUT, self.layout.model_dump_json() + "\n")

    @classmethod
    def load(cls, folder: Path, device: Device) -> Self:
        with blamed_on(folder / _LAYOUT):
            layout = Layout.model_validate_json((folder / _LAYOUT).read_bytes())
        with blamed_on(folder / WEIGHTS):
            arrays = read_arrays(folder / WEIGHTS)
            weights = [arrays[str(number)] for number in range(len(arrays))]
            classifier = cls(layout, weights, device)
            classifier.loaded()
        return classifier
