"""Everything that a model does to an image, spelt out in built-in Keras layers."""

from typing import Any

import keras
import numpy as np
from keras import layers
from numpy.typing import NDArray

from robustlab.data.images.spec import ImageSpec
from robustlab.models.model import Model
from robustlab.models.pca import Pca


def whole_network(model: Model, network: keras.Model) -> keras.Model:
    """Pixels on 0-255 in, a probability per class out. `network` gives the model's logits."""
    spec, classes = model.task.spec, len(model.task.classes)
    x = pixels = keras.Input(spec.shape, name="pixels")
    if model.pca is not None:
        x = _denoised(x, model.pca)
    x = layers.Softmax()(network(x))
    if model.recipe.outputs_per_class > 1:
        by_subclass = layers.Reshape((classes, -1))(x)
        x = layers.Flatten()(_linear(by_subclass, np.ones((by_subclass.shape[-1], 1)), np.zeros(1)))
    once = keras.Model(pixels, x)
    if not model.recipe.average_turns:
        return once
    pixels = keras.Input(spec.shape, name="pixels")
    rotated = [pixels, *(_rotated(pixels, quarters, spec) for quarters in (1, 2, 3))]
    return keras.Model(pixels, layers.Average()([once(each) for each in rotated]))


def _linear(x: Any, kernel: NDArray[np.floating], bias: NDArray[np.floating]) -> Any:
    layer = layers.Dense(len(bias), kernel_initializer="zeros", trainable=False)
    x = layer(x)
    layer.set_weights([kernel, bias])
    return x


def _denoised(x: Any, pca: Pca) -> Any:
    basis, mean = pca.components.reshape(len(pca), -1), pca.mean.ravel()
    x = _linear(layers.Flatten()(x), basis.T, -(basis @ mean.astype(np.float64)))
    x = layers.ReLU(max_value=255)(_linear(x, basis, mean))
    return layers.Reshape(pca.mean.shape)(x)


def _rotated(x: Any, quarters: int, spec: ImageSpec) -> Any:
    """What `rotate` does. No layer does that, but 90 degrees is one matrix per axis."""
    height, width, channels = spec.shape
    background = spec.background
    if quarters == 2:
        steps = [("nijc,iy->nyjc", height, height, -1), ("nyjc,jx->nyxc", width, width, -1)]
    else:
        sign = 2 - quarters
        steps = [("nijc,ix->njxc", height, width, sign), ("njxc,jy->nyxc", width, height, -sign)]
    shapes = [(steps[0][2], width, channels), spec.shape]
    # With the background as zero, what is read from outside the image becomes background.
    fill, ones = background or (0,) * channels, [1] * channels
    x = layers.Normalization(mean=list(fill), variance=ones)(x)
    for (equation, length, count, direction), shape in zip(steps, shapes, strict=True):
        layer = layers.EinsumDense(equation, shape, trainable=False)
        x = layer(x)
        layer.set_weights([_sampling(length, count, direction, reflect=background is None)])
    return layers.Normalization(mean=[-value for value in fill], variance=ones)(x)


def _sampling(length: int, count: int, direction: int, *, reflect: bool) -> NDArray[np.float64]:
    """(length, count): reads `count` pixels of a line, interpolating, centre on centre."""
    last = length - 1
    positions = last / 2 + direction * (np.arange(count) - (count - 1) / 2)
    if reflect:
        positions = last - np.abs(positions % (2 * last) - last)
    distances: NDArray[np.float64] = np.abs(positions - np.arange(length)[:, None])
    return (1 - distances).clip(min=0)
