"""timm's ResNets, MobileNetV3 and EfficientNet-B0 in built-in Keras layers, from their weights."""

from itertools import count, takewhile
from typing import Any

import numpy as np
from keras import layers

from robustlab.arrays import Arrays
from robustlab.errors import RobustLabError
from robustlab.models.pretrained.transformer import TransformerLayers, is_transformer
from robustlab.progress import Progress

_NORMALISATION_EPSILON = 1e-5
_STATISTICS = ("weight", "bias", "running_mean", "running_var")
_EFFICIENTNET_DEPTHS, _EFFICIENTNET_STRIDES = (1, 2, 2, 3, 3, 4, 1), (1, 2, 2, 2, 1, 2, 1)
_MOBILENETS = {
    (1, 2, 3, 2, 3, 1): ((2, 2, 2, 1, 2), 2),
    (1, 2, 3, 4, 2, 3, 1): ((1, 2, 2, 2, 1, 2), 3),
}
"""By the blocks in each stage, what the weights do not tell: the stages' strides, and how many
stages use ReLU."""


class BackboneLayers:
    """Folding batch normalisation into the kernels is quicker, but leaves their channels on
    scales so unlike that no one learning rate suits them."""

    def __init__(self, weights: Arrays, progress: Progress, *, folds: bool) -> None:
        self._weights, self._progress, self._folds = weights, progress, folds

    def features(self, x: Any) -> Any:
        """Normalised RGB images in, one row of features each out."""
        if is_transformer(self._weights):
            return TransformerLayers(self._weights, self._progress).features(x)
        if self._is_resnet():
            return self._resnet(x)
        depths = tuple(takewhile(bool, (len(self._blocks(f"blocks.{n}")) for n in count())))
        if depths == _EFFICIENTNET_DEPTHS:
            return self._efficientnet(x)
        if depths in _MOBILENETS:
            return self._mobilenet(x, *_MOBILENETS[depths])
        raise RobustLabError(
            "The backbone's weights are not for an architecture that RobustLab builds: timm's "
            "ResNet-18, -34 or -50, MobileNetV3 or EfficientNet-B0, or DINOv2."
        )

    def _efficientnet(self, x: Any) -> Any:
        x = self._convolve(x, "conv_stem", "bn1", "silu", stride=2)
        for stage, stride in enumerate(_EFFICIENTNET_STRIDES):
            for number, block in enumerate(self._blocks(f"blocks.{stage}")):
                x = self._inverted(x, block, "silu", stride if number == 0 else 1)
        return layers.GlobalAveragePooling2D()(self._convolve(x, "conv_head", "bn2", "silu"))

    def _is_resnet(self) -> bool:
        """Variants with attention or a deeper stem have parts that would go unused."""
        parts = {name.split(".")[2] for name in self._weights if name.startswith("layer")}
        plain = {"conv1", "bn1", "conv2", "bn2", "conv3", "bn3", "downsample"}
        return "conv1.weight" in self._weights and bool(parts) and parts <= plain

    def _resnet(self, x: Any) -> Any:
        x = self._convolve(x, "conv1", "bn1", "relu", stride=2)
        # After a ReLU nothing is negative, so padding with zeros leaves each maximum as it is.
        x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))
        for stage in range(1, 5):
            for number, block in enumerate(self._blocks(f"layer{stage}")):
                x = self._residual(x, block, stride=2 if stage > 1 and number == 0 else 1)
        return layers.GlobalAveragePooling2D()(x)

    def _residual(self, x: Any, block: str, stride: int) -> Any:
        depth = 3 if f"{block}.conv3.weight" in self._weights else 2
        y = x
        for n in range(1, depth + 1):
            activation, step = "relu" if n < depth else None, stride if n == depth - 1 else 1
            y = self._convolve(y, f"{block}.conv{n}", f"{block}.bn{n}", activation, step)
        if f"{block}.downsample.0.weight" in self._weights:
            x = self._convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", None, stride)
        return layers.ReLU()(layers.Add()([x, y]))

    def _mobilenet(self, x: Any, strides: tuple[int, ...], plain_stages: int) -> Any:
        x = self._convolve(x, "conv_stem", "bn1", "hard_swish", stride=2)
        for stage, stride in enumerate(strides):
            activation = "relu" if stage < plain_stages else "hard_swish"
            for number, block in enumerate(self._blocks(f"blocks.{stage}")):
                x = self._inverted(x, block, activation, stride if number == 0 else 1)
        last = f"blocks.{len(strides)}.0"
        x = self._convolve(x, f"{last}.conv", f"{last}.bn1", "hard_swish")
        x = layers.GlobalAveragePooling2D(keepdims=True)(x)
        return layers.Flatten()(self._convolve(x, "conv_head", None, "hard_swish"))

    def _inverted(self, x: Any, block: str, activation: str, stride: int) -> Any:
        norms = (f"{block}.bn{n}" for n in count(1))
        expands = f"{block}.conv_pwl.weight" in self._weights
        y = self._convolve(x, f"{block}.conv_pw", next(norms), activation) if expands else x
        y = self._convolve(y, f"{block}.conv_dw", next(norms), activation, stride)
        if f"{block}.se.conv_reduce.weight" in self._weights:
            inner, outer = ("silu", "sigmoid") if activation == "silu" else ("relu", "hard_sigmoid")
            gate = layers.GlobalAveragePooling2D(keepdims=True)(y)
            gate = self._convolve(gate, f"{block}.se.conv_reduce", None, inner)
            gate = self._convolve(gate, f"{block}.se.conv_expand", None, outer)
            y = layers.Multiply()([y, gate])
        y = self._convolve(y, f"{block}.conv_pw{'l' * expands}", next(norms), None)
        return layers.Add()([x, y]) if stride == 1 and x.shape[-1] == y.shape[-1] else y

    def _blocks(self, stage: str) -> list[str]:
        def exists(block: str) -> bool:
            return f"{block}.bn1.weight" in self._weights

        return list(takewhile(exists, (f"{stage}.{number}" for number in count())))

    def _convolve(
        self, x: Any, name: str, norm: str | None, activation: str | None, stride: int = 1
    ) -> Any:
        self._progress.check()
        kernel = self._weights[f"{name}.weight"].astype(np.float32)
        statistics = [self._weights[f"{norm}.{part}"] for part in _STATISTICS] if norm else []
        is_apart = bool(norm) and not self._folds
        biases = [] if norm else [self._weights[f"{name}.bias"]]
        if norm and self._folds:
            kernel, *biases = _folded(kernel, statistics)
        filters, _, size, _ = kernel.shape
        # With a stride, Keras's "same" pads on one side only, and PyTorch on both.
        if stride > 1 and size > 1:
            x = layers.ZeroPadding2D(size // 2)(x)
        settings = {
            "strides": stride,
            "padding": "valid" if stride > 1 else "same",
            "activation": None if is_apart else activation,
            "use_bias": bool(biases),
        }
        if name.endswith("conv_dw"):
            layer = layers.DepthwiseConv2D(size, depthwise_initializer="zeros", **settings)
            kernel = kernel.transpose(2, 3, 0, 1)
        else:
            layer = layers.Conv2D(filters, size, kernel_initializer="zeros", **settings)
            kernel = kernel.transpose(2, 3, 1, 0)
        x = layer(x)
        layer.set_weights([kernel, *biases])
        if not is_apart:
            return x
        # Frozen, it keeps to the stored statistics, which a few photos could not replace.
        layer = layers.BatchNormalization(epsilon=_NORMALISATION_EPSILON, trainable=False)
        x = layer(x)
        layer.set_weights(statistics)
        return layers.Activation(activation)(x) if activation else x


def _folded(kernel: Any, statistics: list[Any]) -> tuple[Any, Any]:
    """The kernel and bias with the batch normalisation worked in."""
    gain, shift, mean, variance = (each.astype(np.float32) for each in statistics)
    scale = gain / np.sqrt(variance + _NORMALISATION_EPSILON)
    return kernel * scale[:, None, None, None], shift - mean * scale
