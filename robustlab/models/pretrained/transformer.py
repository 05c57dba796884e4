"""DINOv2's vision transformer in built-in Keras layers, from its weights."""

from itertools import count, takewhile
from math import isqrt
from typing import Any

import numpy as np
from keras import layers

from robustlab.arrays import Arrays
from robustlab.progress import Progress

PATCH = 14
_HEAD_WIDTH = 64
_NORMALISATION_EPSILON = 1e-6


def is_transformer(weights: Arrays) -> bool:
    """Variants with registers or a gated perceptron have parts that would go unused."""
    needed = {"encoder.layer.0.layer_scale1.lambda1", "encoder.layer.0.mlp.fc1.weight"}
    return needed <= weights.keys() and "embeddings.register_tokens" not in weights


class TransformerLayers:
    def __init__(self, weights: Arrays, progress: Progress) -> None:
        self._weights, self._progress = weights, progress

    def features(self, x: Any) -> Any:
        """Normalised RGB images in; the class token and the mean of the patches out."""
        x = self._tokens(x)
        blocks = (f"encoder.layer.{number}" for number in count())
        for block in takewhile(lambda block: f"{block}.norm1.weight" in self._weights, blocks):
            self._progress.check()
            x = layers.Add()([x, self._attend(self._normalise(x, f"{block}.norm1"), block)])
            y = self._dense(self._normalise(x, f"{block}.norm2"), f"{block}.mlp.fc1", "gelu")
            gain = self._weights[f"{block}.layer_scale2.lambda1"]
            x = layers.Add()([x, self._dense(y, f"{block}.mlp.fc2", gain=gain)])
        x = self._normalise(x, "layernorm")
        parts = (layers.Cropping1D(cut)(x) for cut in ((0, x.shape[1] - 1), (1, 0)))
        return layers.Concatenate()([layers.GlobalAveragePooling1D()(part) for part in parts])

    def _tokens(self, x: Any) -> Any:
        import cv2

        kernel, bias = self._kernel_and_bias("embeddings.patch_embeddings.projection")
        width = len(bias)
        patches = layers.Conv2D(width, PATCH, PATCH, kernel_initializer="zeros")
        x = _applied(patches, [kernel.swapaxes(0, 1), bias], x)
        first, places = np.split(self._weights["embeddings.position_embeddings"][0], [1])
        planes = places.T.astype(np.float32).reshape(width, isqrt(len(places)), -1)
        grid = x.shape[2], x.shape[1]
        resized = [cv2.resize(each, grid, interpolation=cv2.INTER_CUBIC).ravel() for each in planes]
        added = np.vstack([first + self._weights["embeddings.cls_token"][0], np.transpose(resized)])
        x = layers.ZeroPadding1D((1, 0))(layers.Reshape((-1, width))(x))
        # The one built-in layer that holds a bias for each token.
        adding = layers.EinsumDense("abc,cd->abd", added.shape, bias_axes="bd")
        return _applied(adding, [np.eye(width), added], x)

    def _attend(self, x: Any, block: str) -> Any:
        width, arrays = x.shape[-1], []
        heads = (width // _HEAD_WIDTH, _HEAD_WIDTH)
        for part in ("query", "key", "value"):
            kernel, bias = self._kernel_and_bias(f"{block}.attention.attention.{part}")
            arrays += [kernel.reshape(width, *heads), bias.reshape(heads)]
        kernel, bias = self._kernel_and_bias(f"{block}.attention.output.dense")
        gain = self._weights[f"{block}.layer_scale1.lambda1"]
        arrays += [(kernel * gain).reshape(*heads, width), bias * gain]
        return _applied(layers.MultiHeadAttention(*heads, kernel_initializer="zeros"), arrays, x, x)

    def _dense(self, x: Any, name: str, activation: str | None = None, gain: Any = 1) -> Any:
        kernel, bias = self._kernel_and_bias(name)
        layer = layers.Dense(len(bias), activation, kernel_initializer="zeros")
        return _applied(layer, [kernel * gain, bias * gain], x)

    def _normalise(self, x: Any, name: str) -> Any:
        layer = layers.LayerNormalization(epsilon=_NORMALISATION_EPSILON)
        return _applied(layer, self._kernel_and_bias(name), x)

    def _kernel_and_bias(self, name: str) -> list[Any]:
        return [self._weights[f"{name}.weight"].T, self._weights[f"{name}.bias"]]


def _applied(layer: layers.Layer, weights: list[Any], *inputs: Any) -> Any:
    output = layer(*inputs)
    layer.set_weights(weights)
    return output
