"""Everything that a model does to an image, spelt out in built-in Keras layers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import layers, ops
from numpy.typing import NDArray

from robustlab.images import Background
from robustlab.models.classifier import Exportable
from robustlab.models.export.imported import through_imported
from robustlab.models.files.classifier import ImportedClassifier
from robustlab.models.model import Model
from robustlab.models.pca import Pca


def whole_network(model: Model, network: keras.Model) -> keras.Model:
    """Pixels on 0-255 in, a probability per class out. `network` gives the model's logits."""
    pixels = keras.Input(model.classifier.preprocessing.shape, name="pixels")
    probabilities = _probabilities(pixels, model, lambda x: layers.Softmax()(network(x)))
    return keras.Model(pixels, probabilities)


def exported_network(model: Model, threshold: float | None) -> keras.Model:
    """With a threshold there is one more output, which is 1 where the model is unsure."""
    classifier = model.classifier
    pixels = keras.Input(classifier.preprocessing.shape, name="pixels")
    if isinstance(classifier, ImportedClassifier):
        x = _probabilities(pixels, model, partial(through_imported, classifier))
    else:
        assert isinstance(classifier, Exportable)
        x = _probabilities(pixels, model, lambda x: layers.Softmax()(classifier.as_keras()(x)))
    if threshold is not None:
        is_sure = ops.greater_equal(ops.max(x, axis=1, keepdims=True), threshold)
        sure = ops.cast(is_sure, "float32")
        x = layers.Concatenate()([x * sure, 1 - sure])
    return keras.Model(pixels, x)


def _probabilities(x: Any, model: Model, classify: Callable[[Any], Any]) -> Any:
    classes, background = len(model.classes), model.task.spec.background
    if model.recipe.average_turns:
        # One batch of all four rotations, so that a converted graph holds the network once.
        rotated = [_rotated(x, quarters, background) for quarters in (1, 2, 3)]
        x = layers.Concatenate(axis=0)([x, *rotated])
    if model.pca is not None:
        x = _denoised(x, model.pca)
    x = classify(x)
    if model.recipe.outputs_per_class > 1:
        x = ops.sum(layers.Reshape((classes, -1))(x), axis=2)
    if model.recipe.average_turns:
        x = ops.mean(ops.reshape(x, (4, -1, classes)), axis=0)
    return x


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


def _rotated(x: Any, quarters: int, background: Background) -> Any:
    """What `rotate` does. No layer does that, but 90 degrees is one matrix per axis."""
    height, width, channels = x.shape[1:]
    if quarters == 2:
        steps = [("nijc,iy->nyjc", height, height, -1), ("nyjc,jx->nyxc", width, width, -1)]
    else:
        sign = 2 - quarters
        steps = [("nijc,ix->njxc", height, width, sign), ("njxc,jy->nyxc", width, height, -sign)]
    shapes = [(steps[0][2], width, channels), (height, width, channels)]
    # With the background as zero, what is read from outside the image becomes background.
    fill, ones = np.resize(background or 0, channels).tolist(), [1] * channels
    x = layers.Normalization(mean=fill, variance=ones)(x)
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
